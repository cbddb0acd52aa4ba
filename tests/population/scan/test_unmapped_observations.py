"""The scan keeps the Observations that `assess` reads by their text."""

from cds_service.content.terminology import SNOMED
from cds_service.demo.charts import SimulatedChart, build_concept
from tests.support.population import (
    TODAY,
    compute_expected_rows,
    list_chart_resources,
    read_patient_rows,
    run_population_in_process,
    write_ndjson,
)
from tests.support.questions import add_text_observation

OBSERVATIONS = {
    "total": ("Phq9 Total", 19),
    "item": ("Thoughts you would be BETTER OFF DEAD", "Several days"),
    "question": ("Any step to end\nyour life?", True),
    "value": ("Thought content", {"valueCodeableConcept": build_concept(SNOMED, "6471006")}),
    "denied": ("Suicidal ideation", "Denies"),
    "relative": ("Family history of suicide", True),
}


def test_rows_equal_assess_among_unrelated_observations(tmp_path, content):
    charts = []
    for patient_id, (name, value) in OBSERVATIONS.items():
        chart = SimulatedChart(TODAY, patient_id).add_condition("I10", days_ago=100)
        for days_ago in range(40):
            chart.add_observation("8867-4", 70, days_ago=days_ago)
        add_text_observation(chart, name, value).add_observation("8867-4", 70, days_ago=1)
        charts.append(chart)
    source = write_ndjson(tmp_path / "export", *list_chart_resources(*charts))

    run_population_in_process(source, tmp_path / "out")

    rows = read_patient_rows(tmp_path / "out")
    assert rows.keys() == {"total", "item", "question", "value"}
    assert rows == compute_expected_rows([chart.to_bundle() for chart in charts], content)
