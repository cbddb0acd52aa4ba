"""The `population` command on small exports, valid and damaged."""

import gzip
import json
import os
from collections import Counter
from datetime import datetime

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from cds_service import assess_bundle
from cds_service.assessment import assess
from cds_service.bulk_data.export_files import iter_resources
from cds_service.cli.app import app
from cds_service.content.terminology import RXNORM
from cds_service.demo.charts import SimulatedChart, build_bundle, build_concept
from cds_service.demo.patients import CBT, SERTRALINE_50, build_demo_patients
from cds_service.domain.errors import InputError
from cds_service.population import job
from cds_service.population.assessment import partition_assessment
from cds_service.population.assessment.chart_loading import iter_charts
from cds_service.schema.assessment import Assessment
from tests.support.fhir_validation import assert_valid_fhir
from tests.support.population import (
    TODAY,
    compute_expected_rows,
    list_chart_resources,
    read_csv_rows,
    read_output_files,
    read_patient_rows,
    read_summary_json,
    run_population_in_process,
    write_ndjson,
)
from tests.support.processes import run_command

DEMO_CHARTS = [demo_patient.chart for demo_patient in build_demo_patients(TODAY)]


def build_depressed_chart(patient_id="ill"):
    return (
        SimulatedChart(TODAY, patient_id)
        .add_condition("F32.1", days_ago=60)
        .add_phq9(18, days_ago=60, item9=0)
    )


def build_well_chart(patient_id="well"):
    return SimulatedChart(TODAY, patient_id).add_observation("55758-7", 0, days_ago=10)


def build_referencing_chart(patient_id="ill", medication_id="m"):
    """Returns a depressed chart whose order names its drug only by a Medication reference."""
    reference = {"reference": f"Medication/{medication_id}"}
    return build_depressed_chart(patient_id).add_drug(
        "", days_ago=30, medicationCodeableConcept=None, medicationReference=reference
    )


def write_charts(directory, *charts, **options):
    return write_ndjson(directory, *list_chart_resources(*charts), **options)


@pytest.fixture
def source(tmp_path):
    return tmp_path / "export"


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


def test_results_are_owner_only_and_no_work_file_remains(source, output_directory):
    write_charts(source, build_depressed_chart(), build_well_chart())
    result = run_population_in_process(source, output_directory)

    assert result.exit_code == 0
    assert [row["patient"] for row in read_csv_rows(output_directory / "patients.csv")] == ["ill"]
    assert {path.name for path in output_directory.iterdir()} - {".lock"} == {
        *"patients.csv patients.parquet RiskAssessment.ndjson report.html summary.json".split()
    }
    assert not any(
        path.stat().st_mode & 0o077 for path in (output_directory, *output_directory.iterdir())
    )


def test_risk_assessments_are_valid_and_marked_as_simulated(source, output_directory):
    write_charts(source, *DEMO_CHARTS)
    run_population_in_process(source, output_directory)

    risks = list(
        map(json.loads, (output_directory / "RiskAssessment.ndjson").read_text().splitlines())
    )

    assert "Patient/marcus" in {risk["subject"]["reference"] for risk in risks}
    assert {risk["meta"]["security"][0]["code"] for risk in risks} == {"HTEST"}
    assert_valid_fhir(*risks)


def write_scattered_files(source):
    lines = [
        json.dumps(resource).encode() for resource in reversed(list_chart_resources(*DEMO_CHARTS))
    ]
    (source / "deep").mkdir()
    (source / "deep/part-0").write_bytes(gzip.compress(b"\n".join(lines[::2])))
    (source / "B.TXT").write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(lines[1::2]) + b"\r\n")
    (source / "LICENSE").write_text("Not a record.")
    (source / "log.ndjson").write_text('{"eventDetail": {"resourceType": "Patient"}}\n' * 5)
    (source / "empty.ndjson").touch()


def write_duplicate_resources(source):
    write_ndjson(source, *list_chart_resources(*DEMO_CHARTS), *list_chart_resources(*DEMO_CHARTS))
    write_charts(source, *DEMO_CHARTS, name="again.ndjson")


def write_single_bundle(source):
    (source / "all.json").write_text(
        json.dumps(build_bundle(list_chart_resources(*DEMO_CHARTS)), indent=2, sort_keys=True)
    )


def write_transaction_bundles(source):
    for chart in DEMO_CHARTS:
        document = chart.to_bundle()
        document["entry"][0]["fullUrl"] = url = f"urn:uuid:not-the-id-{chart.id}"
        text = json.dumps(document).replace(f"Patient/{chart.id}", url)
        (source / f"{chart.id}.json").write_text(text)


@pytest.mark.parametrize(
    "write_export",
    [
        write_scattered_files,
        write_duplicate_resources,
        write_single_bundle,
        write_transaction_bundles,
    ],
)
def test_the_file_layout_of_an_export_changes_no_row(
    write_export, source, output_directory, content
):
    source.mkdir()
    write_export(source)

    assert run_population_in_process(source, output_directory).exit_code == 0
    expected_rows = compute_expected_rows((chart.to_bundle() for chart in DEMO_CHARTS), content)
    assert read_patient_rows(output_directory) == expected_rows
    assert read_summary_json(output_directory)["patients"] == len(DEMO_CHARTS)


@pytest.mark.parametrize("slice_step", [1, -1])
@pytest.mark.parametrize(
    ("older_meta", "newer_meta"),
    [
        ({"lastUpdated": "2026-05-31T10:00:00Z"}, {"lastUpdated": "2026-05-31T08:00:00-05:00"}),
        ({"versionId": "9"}, {"versionId": "10"}),
    ],
)
def test_the_latest_version_of_a_duplicate_resource_is_used(
    slice_step, older_meta, newer_meta, source, output_directory
):
    versions = [
        SimulatedChart(TODAY, "ill").add_observation(
            "44261-6", total, days_ago=1, id="x", meta=meta
        )
        for total, meta in ((21, older_meta), (12, newer_meta))
    ]
    write_ndjson(
        source,
        *list_chart_resources(build_depressed_chart()),
        *(version.resources[0] for version in versions[::slice_step]),
    )

    run_population_in_process(source, output_directory)

    assert read_csv_rows(output_directory / "patients.csv")[0]["score"] == "12"


@pytest.mark.parametrize("slice_step", [1, -1])
def test_a_positive_answer_in_either_of_two_undated_versions_is_kept(
    slice_step, source, output_directory
):
    chart = (
        build_well_chart()
        .add_observation("44260-8", 0, days_ago=1, id="x")
        .add_observation("44260-8", 2, days_ago=1, id="x")
    )
    write_ndjson(source, *list_chart_resources(build_depressed_chart(), chart)[::slice_step])

    run_population_in_process(source, output_directory)

    assert read_patient_rows(output_directory)["well"]["findings"] == "selfharm;incompletedata"


@pytest.mark.parametrize("slice_step", [1, -1])
def test_the_latest_version_of_a_shared_medication_is_used(slice_step, source, content):
    drugs = [
        {
            "resourceType": "Medication",
            "id": "m",
            "meta": {"versionId": version_id},
            "code": {"text": name},
        }
        for version_id, name in (("1", "fluoxetine"), ("2", "sertraline"))
    ]
    write_ndjson(
        source,
        *list_chart_resources(build_referencing_chart()),
        *drugs[::slice_step],
    )

    (chart,) = iter_charts(source, content)

    assert [prescription.ingredient for prescription in chart.prescriptions] == ["sertraline"]


def test_every_resource_type_reaches_the_chart(source, content):
    chart = (
        build_depressed_chart()
        .add_named_drug("Zoloft 50 mg tablet", days_ago=50)
        .add_allergy("bupropion", days_ago=400)
    )
    chart.add_service_request("phq-9", days_ago=2).add_procedure(CBT, days_ago=20)
    date_text = chart.format_date(days_ago=9)
    for resource_type, name, status_fields in (
        ("MedicationStatement", "Nardil", {"status": "active", "dateAsserted": date_text}),
        ("MedicationDispense", "Prozac", {"status": "completed", "whenHandedOver": date_text}),
    ):
        chart.add_resource(
            resource_type, {"medicationCodeableConcept": {"text": name}, **status_fields}
        )
    unrelated_observations = (
        build_depressed_chart().add_observation("8867-4", 70, days_ago=1, id="pulse").resources[-1:]
    )
    write_ndjson(
        source, *unrelated_observations, *list_chart_resources(chart)[::-1], *unrelated_observations
    )

    (loaded_chart,) = iter_charts(source, content)

    expected_assessment = assess_bundle(chart.to_bundle(), as_of=TODAY, content=content)
    assessment = Assessment.from_domain(assess(loaded_chart, content, TODAY), content)
    ingredients = {prescription.ingredient for prescription in loaded_chart.prescriptions}
    assert assessment == expected_assessment
    assert ingredients == {"sertraline", "phenelzine", "fluoxetine"}
    assert len(loaded_chart.intolerances) == 1
    assert len(loaded_chart.requested_procedures) == len(loaded_chart.procedures) == 1


def test_deleted_resources_and_patients_are_omitted(source, output_directory):
    chart = build_depressed_chart().add_observation("44260-8", 3, days_ago=1, id="mistake")
    urls = ("Observation/mistake", "Patient/gone")
    entries = [{"request": {"method": "DELETE", "url": url}} for url in urls]
    deletions = {"resourceType": "Bundle", "type": "transaction", "entry": entries}
    write_ndjson(source, deletions, *list_chart_resources(chart, build_depressed_chart("gone")))

    run_population_in_process(source, output_directory)

    assert list(read_patient_rows(output_directory)) == ["ill"]
    assert "selfharm" not in read_patient_rows(output_directory)["ill"]["findings"]


def test_medications_and_forms_are_shared_among_patients(source, content):
    drug = {"resourceType": "Medication", "id": "m", "code": build_concept(RXNORM, SERTRALINE_50)}
    item = {"linkId": "last", "code": build_concept("http://loinc.org", "44260-8")["coding"]}
    form = {"resourceType": "Questionnaire", "id": "q", "url": "urn:form", "item": [item]}
    charts = [
        build_referencing_chart(name).add_answers({"last": 2}, days_ago=1, questionnaire="urn:form")
        for name in "ab"
    ]
    write_ndjson(source, *list_chart_resources(*charts), drug, form)

    loaded_charts = list(iter_charts(source, content))

    assert [chart.prescriptions[0].ingredient for chart in loaded_charts] == ["sertraline"] * 2
    assert [
        Counter(answer.slot for answer in chart.answers)["phq-9.9"] for chart in loaded_charts
    ] == [2, 2]


def test_a_medication_id_is_resolved_within_each_patients_bundle(source, content):
    documents = [
        build_bundle(
            [
                *list_chart_resources(build_referencing_chart(name, medication_id="1")),
                {"resourceType": "Medication", "id": "1", "code": {"text": name}},
            ]
        )
        for name in ("fluoxetine", "sertraline")
    ]
    write_ndjson(source, *documents)

    charts = list(iter_charts(source, content))

    assert {chart.patient_id: chart.prescriptions[0].ingredient for chart in charts} == {
        "fluoxetine": "fluoxetine",
        "sertraline": "sertraline",
    }


def test_a_missing_medication_is_reported(source, output_directory):
    write_charts(source, build_referencing_chart())

    result = run_population_in_process(source, output_directory)

    assert "name a Medication that the export lacks: 1" in result.stderr
    assert "incompletedata" in read_patient_rows(output_directory)["ill"]["findings"]


def test_unreadable_lines_are_listed_and_their_patients_warned(source, output_directory, content):
    mistyped_chart = build_well_chart("typed").add_observation(
        "44261-6", 20, days_ago=1, valueQuantity="twenty"
    )
    observation = build_well_chart("cut").add_phq9(20, days_ago=1).resources[1]
    truncated_observation = json.dumps(observation).encode()[:-30]
    truncated_encounter = b'{"resourceType":"Encounter","subject":{"reference":"Patient/well"},"sta'
    unrelated_observations = (
        build_well_chart().add_observation("8867-4", 70, days_ago=1).resources[1:] * 2000
    )
    lines = [
        *list_chart_resources(build_depressed_chart(), build_well_chart(), build_well_chart("cut")),
        truncated_observation,
        truncated_encounter,
        *unrelated_observations,
        b'"code":"44260-8"}',
        *list_chart_resources(mistyped_chart),
    ]
    write_ndjson(source, *lines)

    result = run_population_in_process(source, output_directory)

    unreadable_locations = [
        (row["file"], row["line"], row["patient"])
        for row in read_csv_rows(output_directory / "unreadable.csv")
    ]
    assert unreadable_locations == [
        ("all.ndjson", "9", "cut"),
        ("all.ndjson", "2011", ""),
        ("all.ndjson", "2014", "typed"),
    ]
    assert (result.exit_code, read_summary_json(output_directory)["unreadable"]) == (3, 3)
    assert "may be anyone's: 1" in result.stderr
    assert read_patient_rows(output_directory).keys() == {"ill", "cut", "typed"}
    assert read_patient_rows(output_directory)["cut"]["findings"] == "incompletedata"
    expected_rows = compute_expected_rows([mistyped_chart.to_bundle()], content)
    assert read_patient_rows(output_directory)["typed"] == expected_rows["typed"]


NDJSON_BYTES = b"".join(
    json.dumps(resource).encode() + b"\n"
    for resource in list_chart_resources(build_depressed_chart("other"))
)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (NDJSON_BYTES[:-20], "is cut short"),
        (gzip.compress(NDJSON_BYTES)[:-20], "is cut short"),
        (gzip.compress(NDJSON_BYTES)[:-8] + b"12345678", "is damaged"),
        (
            json.dumps(build_depressed_chart("other").to_bundle(), indent=1).encode()[:-200],
            "is cut short",
        ),
        (NDJSON_BYTES.decode().encode("utf-16"), "is not UTF-8"),
        (b"<html>Your session has expired</html>", "is not FHIR JSON"),
        (
            json.dumps(list_chart_resources(build_depressed_chart("other"))).encode(),
            "is a JSON array",
        ),
        (NDJSON_BYTES.replace(b"\n", b"\r"), "ends its lines with CR"),
        (b'{"resource": %s}\n' % NDJSON_BYTES.splitlines()[1], "holds records, but not as FHIR"),
        (NDJSON_BYTES.replace(b"resourceType", b"resource_type"), "holds records, but not as FHIR"),
    ],
    ids=[
        "truncated NDJSON",
        "truncated gzip",
        "gzip checksum",
        "truncated Bundle",
        "UTF-16",
        "HTML",
        "JSON array",
        "CR line endings",
        "wrapped resource",
        "no resourceType",
    ],
)
def test_a_damaged_file_is_reported_and_other_files_are_assessed(
    data, cause, source, output_directory
):
    write_charts(source, build_depressed_chart())
    (source / "more.ndjson").write_bytes(data)

    result = run_population_in_process(source, output_directory)

    assert (result.exit_code, read_summary_json(output_directory)["complete"]) == (3, False)
    assert f"more.ndjson {cause}" in result.stderr
    report_header = (output_directory / "report.html").read_text().partition("<h1>")[0]
    assert f"more.ndjson {cause}" in report_header
    assert read_patient_rows(output_directory)["ill"]["phase"] == "acute"


@pytest.mark.parametrize("spelling", ["CONDITION", " Condition.", "Condítion"])
def test_a_misspelled_resource_type_is_reported(spelling, source, output_directory):
    write_ndjson(
        source, build_depressed_chart("other").resources[0] | {"resourceType": spelling}, name="odd"
    )
    write_charts(source, build_depressed_chart())

    result = run_population_in_process(source, output_directory)

    assert result.exit_code == 3
    assert 'must be exactly "Condition"' in result.stderr


def test_fhir_xml_is_not_skipped_as_holding_no_records(source, output_directory):
    write_ndjson(source, b'<Bundle xmlns="http://hl7.org/fhir"/>', name="more.xml")
    write_charts(source, build_depressed_chart())

    result = run_population_in_process(source, output_directory)

    assert result.exit_code == 3


@pytest.mark.parametrize(
    "resource_type", ["", "Conditon", "Observatio", "Observation ", "ENCOUNTR", None]
)
def test_a_line_with_an_unknown_resource_type_warns_its_patient(
    resource_type, source, output_directory
):
    untyped_resource = build_depressed_chart("well").resources[0] | {"resourceType": resource_type}
    unrelated_observations = (
        build_well_chart().add_observation("8867-4", 70, days_ago=1).resources[1:] * 20
    )
    care_plans = [
        untyped_resource | {"resourceType": "CarePlan", "subject": {"reference": "Patient/ill"}}
    ]
    write_ndjson(
        source,
        *list_chart_resources(build_depressed_chart(), build_well_chart()),
        *unrelated_observations,
        untyped_resource,
        *care_plans,
        *unrelated_observations,
    )

    run_population_in_process(source, output_directory)

    assert [row["patient"] for row in read_csv_rows(output_directory / "unreadable.csv")] == [
        "well"
    ]
    assert read_patient_rows(output_directory)["well"]["findings"] == "incompletedata"


def test_a_line_without_a_type_among_conditions_warns_its_patient(source, output_directory):
    untyped_resource = build_depressed_chart("well").resources[0]
    conditions = build_depressed_chart().resources[:1] * 5
    del untyped_resource["resourceType"]
    write_ndjson(source, *conditions, untyped_resource, *conditions, name="conditions")
    write_charts(source, build_depressed_chart(), build_well_chart())

    run_population_in_process(source, output_directory)

    assert read_patient_rows(output_directory)["well"]["findings"] == "incompletedata"


@pytest.mark.parametrize("subject", [{"identifier": {"value": "7"}}, {"reference": "Patient?a=7"}])
@pytest.mark.parametrize(("question", "exit_code"), [("phq-9.9", 3), ("parking", 0)])
def test_an_answer_with_an_unresolved_subject_makes_the_report_partial(
    subject, question, exit_code, source, output_directory
):
    form = build_well_chart().add_answers({question: 3}, days_ago=1).resources[-1]
    form["subject"] = subject
    write_ndjson(source, *list_chart_resources(build_depressed_chart()), form)

    result = run_population_in_process(source, output_directory)

    assert result.exit_code == exit_code


def test_a_patient_known_only_by_full_url_keeps_record_number_and_measure_row(
    source, output_directory
):
    document = build_depressed_chart().to_bundle()
    document["entry"][0] = {
        "fullUrl": "urn:uuid:ill",
        "resource": {
            "resourceType": "Patient",
            "identifier": [{"type": {"text": "MRN"}, "value": "77"}],
        },
    }
    write_ndjson(source, document)

    run_population_in_process(source, output_directory, "--measure-year", 2025)

    assert read_csv_rows(output_directory / "patients.csv")[0]["record_number"] == "77"
    assert [row["patient"] for row in read_csv_rows(output_directory / "cms159.csv")] == ["ill"]


@pytest.mark.parametrize(("year", "is_provisional"), [(2025, False), (2026, True)])
def test_the_measure_reports_missing_encounters_and_a_provisional_year(
    year, is_provisional, source, output_directory
):
    write_charts(source, build_depressed_chart())
    result = run_population_in_process(source, output_directory, "--measure-year", year)

    assert "no Encounter resources" in result.stderr
    assert f"CMS159 for {year}, not certified: 0 of 0" in result.stdout
    assert ("CMS159 is provisional" in result.stderr) == is_provisional


def test_a_stale_source_directory_is_noted(source, output_directory):
    write_charts(source, build_depressed_chart())
    arguments = ["population", str(source), "--out", str(output_directory)]
    assert "newest file" not in CliRunner().invoke(app, arguments).stderr

    for path in source.iterdir():
        os.utime(path, (datetime(2020, 3, 4, 12).timestamp(),) * 2)

    assert "newest file was written on 2020-03-04" in CliRunner().invoke(app, arguments).stderr


def test_a_file_added_during_the_scan_stops_the_job(source, output_directory, monkeypatch):
    def add_file_and_scan(*arguments, scan_ranges=job.scan_ranges):
        write_charts(source, build_depressed_chart("late"), name="late.ndjson")
        return scan_ranges(*arguments)

    monkeypatch.setattr(job, "scan_ranges", add_file_and_scan)

    write_charts(source, build_depressed_chart())
    with pytest.raises(InputError, match="changed while it was read"):
        run_population_in_process(source, output_directory)


def test_a_resumed_job_detects_a_file_replaced_with_the_same_size_and_mtime(
    source, output_directory, monkeypatch
):
    def raise_input_error(*_):
        raise InputError("stopped")

    write_charts(source, build_depressed_chart("old"))
    os.utime(source / "all.ndjson", (0, 0))
    with monkeypatch.context() as patch:
        patch.setattr(job, "assess_partition", raise_input_error)
        with pytest.raises(InputError, match="stopped"):
            run_population_in_process(source, output_directory)
    write_charts(source, build_depressed_chart("new"))
    os.utime(source / "all.ndjson", (0, 0))

    run_population_in_process(source, output_directory)

    assert list(read_patient_rows(output_directory)) == ["new"]


def test_unrelated_observations_are_enough_to_show_that_the_type_was_exported(
    source, output_directory
):
    chart = (
        SimulatedChart(TODAY)
        .add_observation("8867-4", 70, days_ago=1)
        .add_condition("J01.90", days_ago=5)
    )
    write_charts(source, chart)

    result = run_population_in_process(source, output_directory)

    assert result.exit_code == 0
    assert read_csv_rows(output_directory / "patients.csv") == []


def test_a_servers_error_file_makes_the_export_partial(source, output_directory):
    error = {
        "resourceType": "OperationOutcome",
        "issue": [{"severity": "error", "code": "timeout"}],
    }
    write_ndjson(source, *list_chart_resources(build_depressed_chart()), error)

    result = run_population_in_process(source, output_directory)

    assert result.exit_code == 3


def test_an_exception_on_one_chart_gives_a_row_with_an_unknown_phase(
    source, output_directory, monkeypatch, caplog
):
    def assess_or_raise(chart, *arguments, original_assess=partition_assessment.assess):
        return original_assess(chart, *arguments) if chart.patient_id == "ill" else int("secret")

    monkeypatch.setattr(partition_assessment, "assess", assess_or_raise)
    write_charts(source, build_depressed_chart(), build_depressed_chart("well"))

    result = run_population_in_process(source, output_directory)

    assert result.exit_code == 3
    phases = {
        patient_id: row["phase"] for patient_id, row in read_patient_rows(output_directory).items()
    }
    assert phases == {"ill": "acute", "well": "unknown"}
    assert "ValueError" in caplog.text
    assert "secret" not in caplog.text


def test_csv_cells_are_escaped_against_formula_injection(source, output_directory):
    chart = build_depressed_chart("-A1")
    chart.patient["identifier"] = [{"type": {"text": "MRN"}, "value": "=HYPERLINK(1)"}]
    write_charts(source, chart)

    run_population_in_process(source, output_directory)

    (row,) = read_csv_rows(output_directory / "patients.csv")
    assert (row["patient"], row["record_number"]) == ("'-A1", "'=HYPERLINK(1)")


def test_outcome_rates_exclude_patients_without_follow_up(source, output_directory):
    charts = [
        build_depressed_chart(f"p{total}").add_phq9(total, days_ago=5) for total in (3, 9, 10, 17)
    ]
    undiagnosed_chart = (
        SimulatedChart(TODAY, "screened").add_phq9(15, days_ago=60).add_phq9(11, days_ago=5)
    )
    write_charts(source, *charts, build_depressed_chart(), build_well_chart(), undiagnosed_chart)

    run_population_in_process(source, output_directory)

    assert read_summary_json(output_directory)["outcomes"] == {
        "follow_up": {"count": 4, "of": 5, "rate": 0.8},
        "response": {"count": 2, "of": 4, "rate": 0.5},
        "remission": {"count": 1, "of": 4, "rate": 0.25},
    }


def test_a_models_only_missing_input_is_listed_first(source, output_directory):
    history = {"education_years": 11, "family_impact": 6, "episodes": 3, "ptsd": False}
    history |= dict.fromkeys(("witnessed_trauma", "experienced_trauma", "psychosis_screen"), False)
    chart = SimulatedChart(TODAY, "asked", marital_status="M", race="white")
    chart.add_condition("F33.1", days_ago=9).add_phq9(18, days_ago=9)
    chart.add_answers(history, days_ago=9)
    write_charts(source, chart, build_depressed_chart())

    run_population_in_process(source, output_directory)

    first_input = read_summary_json(output_directory)["models"]["trd-perlis-2013"]["missing"][0]
    assert first_input["label"] == "QIDS-SR"
    assert (first_input["only_one_missing"], first_input["lacking"]) == (1, 2)


def test_a_failed_run_keeps_previous_results_and_a_successful_run_replaces_them(
    source, output_directory
):
    write_charts(source, build_depressed_chart())
    run_population_in_process(source, output_directory, "--measure-year", 2026)
    previous_files = read_output_files(output_directory)

    write_ndjson(source, {"resourceType": "Location"})
    with pytest.raises(InputError, match="No patient was found"):
        run_population_in_process(source, output_directory)
    assert read_output_files(output_directory) == previous_files
    write_charts(source, build_depressed_chart("next"))

    run_population_in_process(source, output_directory)
    assert list(read_patient_rows(output_directory)) == ["next"]
    assert "cms159.csv" in previous_files.keys() - read_output_files(output_directory).keys()


def test_results_inside_the_source_are_not_read_back(source):
    for _ in range(2):
        write_charts(source, build_depressed_chart())
        result = run_population_in_process(source, source / "out")

        assert result.exit_code == 0


def test_two_jobs_cannot_share_an_output_directory(source, output_directory):
    output_directory.mkdir()
    write_charts(source, build_depressed_chart())
    with FileLock(output_directory / ".lock"), pytest.raises(InputError, match="Another job"):
        run_population_in_process(source, output_directory)


def test_an_invalid_source_is_refused(source, output_directory):
    with pytest.raises(InputError, match="is not a directory or a file"):
        run_population_in_process(source, output_directory)
    write_charts(source, build_depressed_chart())
    with pytest.raises(InputError, match="--group needs a FHIR base"):
        run_population_in_process(source, output_directory, "--group", "all")


def test_simulate_is_deterministic_and_writes_valid_fhir(tmp_path):
    def run_simulate(name, seed):
        arguments = ["simulate", tmp_path / name, "--patients", 60, "--seed", seed]
        arguments += ["--as-of", TODAY]
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert "60 simulated patients" in run_simulate(name, seed).stdout
    with pytest.raises(InputError, match="is not empty"):
        run_simulate("a", 2)

    files = {name: read_output_files(tmp_path / name) for name in "abc"}
    assert files["a"] == files["b"] != files["c"]
    resources = list(map(json.loads, iter_resources(tmp_path / "a")))
    assert len({(resource["resourceType"], resource["id"]) for resource in resources}) == len(
        resources
    )
    assert_valid_fhir(
        *{(resource["resourceType"], *resource): resource for resource in resources}.values()
    )


def test_a_path_that_is_not_utf8_is_refused(tmp_path):
    source = write_ndjson(tmp_path / os.fsdecode(b"caf\xe9"))

    result = run_command("population", source, "--out", tmp_path / "out")

    assert result.returncode == 2
    assert "is not UTF-8. Rename it." in result.stderr
