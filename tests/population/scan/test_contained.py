"""The scan keeps a container for the patient whose resources it holds."""

import pytest

from cds_service.demo.charts import SimulatedChart
from cds_service.population.scan.partitioning import ExtraResources, ResourcePartitioner
from tests.support.bulk_server import encode_ndjson
from tests.support.population import (
    TODAY,
    list_chart_resources,
    read_patient_rows,
    run_population_in_process,
    write_ndjson,
)

SUBJECT = {"subject": {"reference": "Patient/a"}}
(ITEM_9,) = SimulatedChart(TODAY, "a").add_observation("44260-8", 2, days_ago=3).resources
(PULSE,) = SimulatedChart(TODAY, "a").add_observation("8867-4", 70, days_ago=3).resources
UNOWNED_ITEM_9 = {key: value for key, value in ITEM_9.items() if key != "subject"}


@pytest.mark.parametrize(
    "container",
    [
        {"resourceType": "DiagnosticReport", "contained": [ITEM_9], **SUBJECT},
        {"resourceType": "DiagnosticReport", "contained": [UNOWNED_ITEM_9], **SUBJECT},
        {"resourceType": "DiagnosticReport", "contained": [ITEM_9]},
        {"resourceType": "Encounter", "contained": [ITEM_9], **SUBJECT},
        PULSE | {"contained": [ITEM_9]},
    ],
)
def test_a_contained_answer_reaches_only_its_patient(container, tmp_path):
    patients = list_chart_resources(
        SimulatedChart(TODAY, "a"), SimulatedChart(TODAY, "b").add_condition("J01.90", days_ago=5)
    )
    lines = [*patients, *[PULSE] * 50, container | {"id": "container"}, *[PULSE] * 50]
    source = write_ndjson(tmp_path / "export", *lines)

    result = run_population_in_process(source, tmp_path / "out")

    findings = {
        patient_id: row["findings"]
        for patient_id, row in read_patient_rows(tmp_path / "out").items()
    }
    assert (result.exit_code, findings) == (0, {"a": "selfharm"})


def test_a_container_of_unrelated_resources_is_not_kept(content):
    kept_resources, report = (
        [],
        {"resourceType": "DiagnosticReport", "contained": [PULSE], **SUBJECT},
    )

    ResourcePartitioner(content, ExtraResources(), kept_resources.append).add_resource(
        encode_ndjson([report]), 0
    )

    assert kept_resources == []
