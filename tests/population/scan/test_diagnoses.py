"""The scan and the cohort, on diagnoses that have no mapped code."""

from cds_service.clinical.model_applicability import NO_DIAGNOSIS_REASON
from cds_service.content.terminology import SNOMED
from cds_service.demo.charts import build_concept
from cds_service.learning.cohorts.builder import build_cohort
from cds_service.population.assessment.chart_loading import iter_charts
from tests.support.charts import PERLIS_MODEL_ID, QIDS_16, SERTRALINE_100, TODAY, build_empty_chart
from tests.support.population import list_chart_resources, write_ndjson


def test_the_scan_keeps_a_pregnancy_status_and_a_text_diagnosis(tmp_path, content):
    chart = build_empty_chart().add_resource("Condition", {"code": {"text": "Bipolar disorder"}})
    for index in range(200):
        chart.add_observation("8867-4", 70, days_ago=index)
        if index == 100:
            chart.add_observation(
                "82810-3", None, days_ago=5, valueCodeableConcept=build_concept(SNOMED, "77386006")
            )
    source = write_ndjson(tmp_path / "export", *list_chart_resources(chart))
    (loaded_chart,) = iter_charts(source, content)
    assert [answer.value for answer in loaded_chart.answers] == [frozenset({"pregnant"})]
    assert [diagnosis.group for diagnosis in loaded_chart.text_diagnoses] == ["bipolar_mania"]


def test_a_text_diagnosis_does_not_enter_a_cohort(tmp_path, content):
    chart = (
        build_empty_chart()
        .add_condition("F32.1", days_ago=1200)
        .add_form("qids-sr", QIDS_16, days_ago=1200)
    )
    chart.add_drug(SERTRALINE_100, days_ago=1200, duration_days=84)
    chart.add_observation("qids-sr.total", 3, days_ago=1150)

    def count_exclusions():
        source = write_ndjson(tmp_path / "export", *list_chart_resources(chart))
        charts = iter_charts(source, content)
        return build_cohort(PERLIS_MODEL_ID, charts, content, TODAY).exclusion_counts

    assert not count_exclusions()
    chart.resources[0]["code"] = {"text": "Major depressive disorder"}
    assert count_exclusions() == {NO_DIAGNOSIS_REASON: 1}
