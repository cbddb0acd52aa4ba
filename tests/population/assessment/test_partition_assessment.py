"""Which patients are listed, and the order of unreadable records."""

from cds_service.demo.charts import SimulatedChart
from cds_service.population.assessment import partition_assessment
from tests.support.population import (
    TODAY,
    list_chart_resources,
    read_csv_rows,
    read_patient_rows,
    run_population_in_process,
    write_ndjson,
)


def test_an_absent_response_type_does_not_change_which_patients_are_listed(tmp_path):
    unfinished_chart = SimulatedChart(TODAY, "unfinished").add_condition("J01.90", days_ago=5)
    # Four PHQ-9 items that sum to 12, and a later total that is matched by its text alone.
    for item_code in ("44259-0", "44254-1", "44251-7", "44258-2"):
        unfinished_chart.add_observation(item_code, 3, days_ago=20)
    total_fields = {"status": "final", "code": {"text": "PHQ-9 total score"}, "valueInteger": 2}
    unfinished_chart.add_resource(
        "Observation",
        total_fields | {"effectiveDateTime": unfinished_chart.format_date(days_ago=2)},
    )
    well_chart = SimulatedChart(TODAY, "well").add_phq9(2, days_ago=10)
    source = write_ndjson(tmp_path / "export", *list_chart_resources(unfinished_chart, well_chart))
    (source / "QuestionnaireResponse.ndjson").unlink()

    run_population_in_process(source, tmp_path / "out")

    assert list(read_patient_rows(tmp_path / "out")) == ["unfinished"]


def test_the_order_of_unreadable_records_does_not_depend_on_their_wording(tmp_path, monkeypatch):
    chart = SimulatedChart(TODAY).add_condition("F32.1", days_ago=60)
    for days_ago in (1, 2):
        chart.add_observation("44261-6", 20, days_ago=days_ago, valueQuantity="twenty")
    reason_texts = iter(["z: first record", "a: second record"])
    monkeypatch.setattr(partition_assessment, "describe_gap", lambda _gap: next(reason_texts))
    source = write_ndjson(tmp_path / "export", chart.to_bundle())

    run_population_in_process(source, tmp_path / "out")

    reasons = [row["reason"] for row in read_csv_rows(tmp_path / "out/unreadable.csv")]
    assert reasons == ["z: first record", "a: second record"]
