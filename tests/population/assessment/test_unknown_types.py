"""A type that was not granted, or that failed, is unknown for each patient it could concern."""

import gzip
import shutil
from urllib.parse import parse_qs

import pytest

from cds_service.auth.signing_keys import generate_key, write_keys
from cds_service.bulk_data import download
from cds_service.demo.charts import SimulatedChart, build_bundle
from cds_service.demo.patients import CBT, SERTRALINE_50
from cds_service.domain.errors import InputError
from cds_service.population import runner
from tests.support.bulk_server import (
    FORM_SEARCH_PATH,
    KICK_OFF_PATH,
    BulkServer,
    build_error_response,
    build_http_response,
    encode_ndjson,
)
from tests.support.population import (
    TODAY,
    list_chart_resources,
    read_patient_rows,
    read_summary_json,
    run_population_in_process,
    write_ndjson,
)
from tests.support.processes import run_command

DEPRESSED_CHART = (
    SimulatedChart(TODAY, "ill")
    .add_condition("F32.1", days_ago=30)
    .add_phq9(18, days_ago=30, item9=0)
    .add_phq9(8, days_ago=5)
    .add_drug(SERTRALINE_50, days_ago=30)
    .add_procedure(CBT, days_ago=20)
    .add_answers({"education_years": 12}, days_ago=9)
)
RESOURCES = list_chart_resources(
    DEPRESSED_CHART, SimulatedChart(TODAY, "well").add_observation("55758-7", 0, days_ago=10)
)
EXPORTED_TYPES = list(dict.fromkeys(resource["resourceType"] for resource in RESOURCES))
OPTIONAL_TYPES = ["MedicationStatement", "ServiceRequest", "AllergyIntolerance"]
ALL_PATIENTS, TREATED_PATIENTS = {"ill", "well"}, {"ill"}
AFFECTED_PATIENTS_BY_TYPE = {
    "Condition": ALL_PATIENTS,
    "Observation": ALL_PATIENTS,
    "QuestionnaireResponse": ALL_PATIENTS,
    "MedicationRequest": TREATED_PATIENTS,
    "Procedure": TREATED_PATIENTS,
}


def select_type(resource_type):
    return [resource for resource in RESOURCES if resource["resourceType"] == resource_type]


def format_scope(*, omitted_types=()):
    types = [*EXPORTED_TYPES, *OPTIONAL_TYPES, "Medication", "Questionnaire", "Group"]
    return " ".join(
        f"system/{resource_type}.rs"
        for resource_type in types
        if resource_type not in omitted_types
    )


def omit_type(server, resource_type):
    server.manifest_entries["output"] = [
        entry for entry in server.manifest_entries["output"] if entry["type"] != resource_type
    ]


def add_error(server, **issue):
    outcome = {"resourceType": "OperationOutcome", "issue": [{"severity": "error"} | issue]}
    server.add_file("errors", "OperationOutcome", [outcome], "error")


def run_and_list_warned_patients(source, output_directory, *options):
    """Runs `population`. Returns its exit code and the ids of patients with `incompletedata`."""
    result = run_population_in_process(source, output_directory, *options)
    assert read_summary_json(output_directory)["complete"] == (result.exit_code == 0)
    rows = read_patient_rows(output_directory)
    return result.exit_code, {
        patient_id for patient_id in rows if "incompletedata" in rows[patient_id]["findings"]
    }


@pytest.fixture
def server(tmp_path, monkeypatch):
    write_keys(tmp_path / "key.json", [generate_key("ES384")])
    with BulkServer().start() as server:
        monkeypatch.setenv("CDS_FHIR_SERVERS", server.base_url)
        monkeypatch.setenv("CDS_BACKEND_CLIENT_ID", "cds")
        monkeypatch.setenv("CDS_BACKEND_KEY", str(tmp_path / "key.json"))
        for resource_type in EXPORTED_TYPES:
            server.add_file(resource_type, resource_type, select_type(resource_type))
        yield server


@pytest.fixture
def run_export(server, tmp_path, monkeypatch):
    """Also assesses a copy of the downloaded directory, which must give the same result."""

    def download_and_copy(*arguments):
        export = download.download_export(*arguments)
        shutil.copytree(export.directory, tmp_path / "copy")
        return export

    def run_both_sources():
        monkeypatch.setattr(runner, "download_export", download_and_copy)
        result = run_and_list_warned_patients(server.base_url, tmp_path / "out", "--group", "g")
        assert run_and_list_warned_patients(tmp_path / "copy", tmp_path / "copy-out") == result
        return result

    return run_both_sources


@pytest.mark.parametrize("scope", [None, "system/*.read", format_scope()])
def test_a_full_grant_is_complete(server, run_export, scope):
    server.granted_scope = scope

    assert run_export() == (0, set())


@pytest.mark.parametrize("resource_type", AFFECTED_PATIENTS_BY_TYPE)
def test_a_type_that_was_not_granted_is_unknown(server, run_export, resource_type, tmp_path):
    server.granted_scope = format_scope(omitted_types=[resource_type])
    omit_type(server, resource_type)
    server.queued_responses[FORM_SEARCH_PATH] = [build_http_response(build_bundle([]))]

    assert run_export() == (3, AFFECTED_PATIENTS_BY_TYPE[resource_type])
    problems = read_summary_json(tmp_path / "out")["problems"]
    assert f"covers no {resource_type} resources" in problems[0]


@pytest.mark.parametrize("resource_type", ["Observation", "Condition"])
def test_a_type_granted_for_one_category_is_partial(server, run_export, resource_type):
    category_scope = f"system/{resource_type}.rs?category=laboratory"
    server.granted_scope = f"{format_scope(omitted_types=[resource_type])} {category_scope}"

    assert run_export() == (3, ALL_PATIENTS)


def test_without_a_scope_for_patient_no_export_starts(server, run_export):
    server.granted_scope = format_scope(omitted_types=["Patient"])

    with pytest.raises(InputError, match="no scope for Patient"):
        run_export()
    assert not server.get_requests(KICK_OFF_PATH)


@pytest.mark.parametrize("resource_type", AFFECTED_PATIENTS_BY_TYPE)
@pytest.mark.parametrize("fault", ["missing", "count mismatch", "truncated", "html", "not FHIR"])
def test_a_failed_or_damaged_file_leaves_its_type_partial(server, run_export, resource_type, fault):
    entry_fields = (
        {"count": 1 + len(select_type(resource_type))} if fault == "count mismatch" else {}
    )
    server.add_file("second", resource_type, select_type(resource_type), **entry_fields)
    if fault == "missing":
        del server.files["/files/second"]
    elif fault != "count mismatch":
        server.files["/files/second"] = {
            "truncated": gzip.compress(encode_ndjson(select_type(resource_type)))[:-20],
            "html": b"<html>Sign in</html>",
            "not FHIR": b'{"error": "denied"}',
        }[fault]

    assert run_export() == (3, AFFECTED_PATIENTS_BY_TYPE[resource_type])


def test_an_empty_file_is_not_a_failure(server, run_export):
    server.add_file("second", "Observation", [])

    assert run_export() == (0, set())


@pytest.mark.parametrize(
    ("issue", "expected"),
    [
        ({"diagnostics": "Something failed"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "Could not export:\nObservations"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "Could not export Procedure"}, (3, TREATED_PATIENTS)),
        ({"diagnostics": "Could not export Encounter"}, (3, set())),
        ({"diagnostics": "Failed to export DocumentReference/123"}, (3, set())),
        ({"diagnostics": "Resource type Immunization is not supported"}, (3, set())),
        ({"diagnostics": "Could not export Immunization or Procedure"}, (3, TREATED_PATIENTS)),
        ({"diagnostics": "Stopped at Immunization/1", "severity": "fatal"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "Could not export Group/g"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "Could not export DiagnosticReport/1"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "Communication failed: NullPointerException"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "Could not export Patient/well."}, (3, {"well"})),
        ({"diagnostics": "Stopped at Patient/well", "code": "timeout"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "No Observation export", "code": "not-supported"}, (3, ALL_PATIENTS)),
        ({"diagnostics": "No MedicationStatement export", "code": "not-supported"}, (0, set())),
        ({"diagnostics": "Exported Observation", "severity": "information"}, (0, set())),
    ],
)
def test_an_error_concerns_the_patient_or_type_that_it_names(server, run_export, issue, expected):
    add_error(server, **issue)

    assert run_export() == expected


def test_a_failed_form_search_affects_only_its_patient(server, run_export):
    def search_forms(request):
        is_found = request.args.get("patient") == "ill"
        return (
            build_http_response(build_bundle([]))
            if is_found
            else build_error_response(404, "not-found")
        )

    omit_type(server, "QuestionnaireResponse")
    server.queued_responses[FORM_SEARCH_PATH] = [search_forms] * 9

    assert run_export() == (3, {"well"})


def refuse_type(server, resource_type):
    def handle_kick_off(request):
        is_refused = resource_type in request.args.get("_type", "").split(",")
        return build_error_response(400, "not-supported") if is_refused else None

    server.queued_responses[KICK_OFF_PATH] = [handle_kick_off] * 20


def test_forms_that_can_be_neither_exported_nor_searched_are_unknown(server, run_export):
    omit_type(server, "QuestionnaireResponse")
    refuse_type(server, "QuestionnaireResponse")

    assert run_export() == (3, TREATED_PATIENTS)


def test_the_overlay_can_declare_that_a_site_has_no_forms(tmp_path, write_overlay):
    resources = [
        resource for resource in RESOURCES if resource["resourceType"] != "QuestionnaireResponse"
    ]
    source = write_ndjson(tmp_path / "export", *resources, omit_other_types=True)
    overlay = write_overlay("site: {absent_sources: [questionnaireResponses]}")

    arguments = ["population", source, "--out", tmp_path / "out", "--as-of", TODAY]
    result = run_command(*arguments, CDS_SITE=overlay)

    assert (result.returncode, set(read_patient_rows(tmp_path / "out"))) == (0, {"ill"})


def test_an_ungranted_questionnaire_affects_the_patients_who_answered_it(server, run_export):
    chart = SimulatedChart(TODAY, "well").add_answers(
        {"last": 2}, days_ago=1, questionnaire="urn:form", id="q"
    )
    server.add_file("form", "QuestionnaireResponse", chart.resources)
    server.granted_scope = format_scope(omitted_types=["Questionnaire"])
    server.queued_responses["/fhir/Questionnaire"] = [build_http_response(build_bundle([]))]

    assert run_export() == (3, {"well"})


@pytest.mark.parametrize("resource_type", OPTIONAL_TYPES)
@pytest.mark.parametrize("cause", ["not granted", "refused"])
def test_an_absent_optional_type_is_only_noted(server, run_export, resource_type, cause, tmp_path):
    if cause == "refused":
        refuse_type(server, resource_type)
    else:
        server.granted_scope = format_scope(omitted_types=[resource_type])

    assert run_export() == (0, set())
    notes = read_summary_json(tmp_path / "out")["notes"]
    assert f"Not checked: the export holds no {resource_type} resources." in notes
    last_query = parse_qs(server.get_requests(KICK_OFF_PATH)[-1].query)
    assert "Observation" in last_query["_type"][0].split(",")


def test_optional_types_are_exported_by_default(server, run_export, tmp_path):
    run_export()

    requested_types = parse_qs(server.get_requests(KICK_OFF_PATH)[0].query)["_type"][0].split(",")
    assert set(requested_types) >= set(OPTIONAL_TYPES)
    notes = " ".join(read_summary_json(tmp_path / "out")["notes"])
    assert [resource_type for resource_type in OPTIONAL_TYPES if resource_type in notes] == []


@pytest.mark.parametrize(
    ("name", "expected"), [("Procedure.2.ndjson", TREATED_PATIENTS), ("rest.ndjson", ALL_PATIENTS)]
)
def test_a_truncated_file_affects_every_type_unless_named_for_one(tmp_path, name, expected):
    source = write_ndjson(tmp_path / "export", *RESOURCES)
    (source / name).write_bytes(encode_ndjson(select_type("Procedure") * 2)[:-20])

    assert run_and_list_warned_patients(source, tmp_path / "out") == (3, expected)


def test_one_patients_damaged_bundle_concerns_no_other_patient(tmp_path):
    source = write_ndjson(tmp_path / "export", DEPRESSED_CHART.to_bundle(), omit_other_types=True)
    (source / "other.json.gz").write_bytes(gzip.compress(b"{")[:-9])

    assert run_and_list_warned_patients(source, tmp_path / "out") == (3, set())
