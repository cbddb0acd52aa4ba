"""What an export lacks is unknown: an entire resource type, or files that its manifest lists."""

import gzip
import json

import pytest

from cds_service.assessment import assess
from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import CBT, SERTRALINE_50
from cds_service.domain.errors import InputError
from cds_service.population.assessment.chart_loading import iter_charts
from cds_service.schema.assessment import Assessment
from tests.support.population import (
    TODAY,
    compute_expected_rows,
    list_chart_resources,
    read_csv_rows,
    read_patient_rows,
    read_summary_json,
    run_population_in_process,
    write_ndjson,
)

DEPRESSED_CHART = (
    SimulatedChart(TODAY, "ill")
    .add_condition("F32.1", days_ago=90)
    .add_phq9(18, days_ago=90, item9=0)
    .add_phq9(17, days_ago=5)
    .add_drug(SERTRALINE_50, days_ago=90)
    .add_procedure(CBT, days_ago=20)
    .add_answers({"education_years": 12}, days_ago=9)
)
WELL_CHART = SimulatedChart(TODAY, "well").add_observation("55758-7", 0, days_ago=10)
RESOURCES_BY_TYPE = {}
for resource in list_chart_resources(DEPRESSED_CHART, WELL_CHART):
    RESOURCES_BY_TYPE.setdefault(resource["resourceType"], []).append(resource)


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


def write_export(tmp_path, omitted_type=""):
    for index, (resource_type, resources) in enumerate(RESOURCES_BY_TYPE.items()):
        if resource_type != omitted_type:
            write_ndjson(
                tmp_path / "export", *resources, name=f"part-{index}", omit_other_types=True
            )
    return tmp_path / "export"


def write_manifest(directory, *, omitted_type="", query="", has_counts=True, **extra_file_counts):
    output = [
        {"type": resource_type, "url": f"https://ehr.example/{resource_type}/{index}"}
        | ({"count": len(RESOURCES_BY_TYPE[resource_type])} if has_counts else {})
        for resource_type in RESOURCES_BY_TYPE.keys() - {omitted_type}
        for index in range(1 + extra_file_counts.get(resource_type, 0))
    ]
    request = f"https://ehr.example/$export?{query}"
    manifest = {"transactionTime": "2026-06-01T00:00:00Z", "request": request, "output": output}
    (directory / "status").write_text(json.dumps(manifest, indent=1))
    return directory


@pytest.mark.parametrize(
    ("resource_type", "warned_patient_ids"),
    [
        ("Patient", {"ill", "well"}),
        ("Condition", {"ill", "well"}),
        ("Observation", {"ill", "well"}),
        ("MedicationRequest", {"ill"}),
        ("Procedure", {"ill"}),
        ("QuestionnaireResponse", {"ill"}),
    ],
)
def test_an_absent_type_makes_the_results_incomplete(
    resource_type, warned_patient_ids, tmp_path, output_directory, content
):
    result = run_population_in_process(
        source := write_export(tmp_path, omitted_type=resource_type), output_directory
    )

    rows = read_patient_rows(output_directory)
    assert result.exit_code == 3
    report_header = (output_directory / "report.html").read_text().partition("<h1>")[0]
    assert f"no {resource_type} resources" in report_header
    assert warned_patient_ids == {
        patient_id for patient_id, row in rows.items() if "incompletedata" in row["findings"]
    }
    # Absent forms are added to rows alone, so that `cohort` does not exclude every chart.
    for chart in () if resource_type == "QuestionnaireResponse" else iter_charts(source, content):
        findings = Assessment.from_domain(assess(chart, content, TODAY), content).findings
        if chart.patient_id in rows:
            expected_summaries = "\n".join(finding.summary for finding in findings)
            assert rows[chart.patient_id]["summaries"] == expected_summaries
        else:
            assert {finding.indicator for finding in findings} <= {"info"}


def test_without_orders_failed_trials_are_unknown_and_no_patient_is_untreated(
    tmp_path, output_directory
):
    source = write_manifest(
        write_export(tmp_path, "MedicationRequest"), omitted_type="MedicationRequest"
    )
    (source / "MedicationRequest.ndjson").touch()

    assert run_population_in_process(source, output_directory).exit_code == 3
    assert read_patient_rows(output_directory)["ill"]["failed_trials"] is None
    assert read_summary_json(output_directory)["reasons"]["untreated"] == 0


@pytest.mark.parametrize("resource_type", ["Procedure", "QuestionnaireResponse"])
def test_an_export_can_show_that_there_are_no_forms_or_procedures(
    resource_type, tmp_path, output_directory
):
    source = write_export(tmp_path, resource_type)
    for query, exit_code in (
        ("", 0),
        (f"_type=Patient%2C{resource_type}", 0),
        ("_type=Patient", 3),
    ):
        write_manifest(source, omitted_type=resource_type, query=query)
        assert run_population_in_process(source, output_directory).exit_code == exit_code

    (source / f"{resource_type}.000.ndjson").touch()

    assert run_population_in_process(source, output_directory).exit_code == 0
    assert "incompletedata" not in read_patient_rows(output_directory)["ill"]["findings"]


def test_a_single_patient_bundle_is_a_complete_chart(tmp_path, output_directory, content):
    document = (
        SimulatedChart(TODAY, "ill")
        .add_condition("F32.1", days_ago=9)
        .add_phq9(18, days_ago=9)
        .to_bundle()
    )
    source = write_ndjson(tmp_path / "export", document, omit_other_types=True)

    result = run_population_in_process(source, output_directory)

    assert result.exit_code == 0
    assert "no MedicationRequest resources" in result.stderr
    assert read_patient_rows(output_directory) == compute_expected_rows([document], content)


@pytest.mark.parametrize("has_counts", [True, False])
def test_renamed_and_gzipped_files_satisfy_their_manifest(
    has_counts, tmp_path, output_directory, content
):
    source = write_manifest(write_export(tmp_path), has_counts=has_counts)
    (source / "part-1").write_bytes(gzip.compress((source / "part-1").read_bytes().rstrip()))

    assert run_population_in_process(source, output_directory).exit_code == 0
    expected_rows = compute_expected_rows(
        [DEPRESSED_CHART.to_bundle(), WELL_CHART.to_bundle()], content
    )
    assert read_patient_rows(output_directory) == expected_rows


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"Condition": 1}, "lists Condition resources: 2. Found: 1."),
        ({"Condition": 2000}, "lists Condition resources: 2,001. Found: 1."),
        ({"Condition": 1, "has_counts": False}, "lists Condition files: 2. Found: 1."),
        ({"query": "_since=2026-05-01T00:00:00Z"}, "only what had changed"),
    ],
)
def test_a_directory_with_less_than_its_manifest_lists_is_incomplete(
    options, problem, tmp_path, output_directory, content
):
    source = write_manifest(write_export(tmp_path), **options)

    result = run_population_in_process(source, output_directory)

    assert (result.exit_code, read_summary_json(output_directory)["unreadable"]) == (3, 0)
    assert problem in result.stderr
    with pytest.raises(InputError, match=problem):
        list(iter_charts(source, content))


def test_files_in_another_directory_do_not_satisfy_a_manifest(tmp_path, output_directory):
    for site in "ab":
        (tmp_path / "sites" / site).mkdir(parents=True)
    write_export(tmp_path / "sites/a")
    write_manifest(write_export(tmp_path / "sites/b", omitted_type="Condition"))

    result = run_population_in_process(tmp_path / "sites", output_directory)

    assert "in b/export lists Condition resources: 1. Found: 0." in result.stderr


@pytest.mark.parametrize(
    ("text", "exit_code"),
    [
        ('{"output": [{"type": "Patient", "url": "a", "count": "n/a"}]}', 3),
        ('{"output": [{"type": "Patient", "url": "a"},', 3),
        ('{"event": "done", "manifest": {"output": []}}\n' * 2, 0),
        ('12:00 received {"output": []}', 0),
    ],
)
def test_a_malformed_manifest_is_reported_and_a_log_file_is_ignored(
    text, exit_code, tmp_path, output_directory
):
    (write_export(tmp_path) / "status").write_text(text)

    result = run_population_in_process(tmp_path / "export", output_directory)

    assert (result.exit_code, "malformed manifest" in result.stderr) == (exit_code, bool(exit_code))


@pytest.mark.parametrize(
    ("text", "is_named", "is_incomplete"),
    [("", False, False), (None, True, False), ("<html>Not found</html>", True, True)],
    ids=["empty", "absent", "damaged"],
)
def test_unread_statements_are_named_in_the_rows(
    text, is_named, is_incomplete, tmp_path, output_directory
):
    source = write_export(tmp_path)
    if text is not None:
        (source / "MedicationStatement.ndjson").write_text(text)

    run_population_in_process(source, output_directory)

    [row] = [
        row for row in read_csv_rows(output_directory / "patients.csv") if row["patient"] == "ill"
    ]
    assert ("incomplete" in row["reasons"]) == is_incomplete
    assert ("Not checked: reported medications." in row["next_steps"]) == is_named
