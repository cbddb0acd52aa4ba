"""`population` from a FHIR base to its report."""

import json

import pytest
import requests

from cds_service.auth.signing_keys import build_public_jwks, generate_key, write_keys
from cds_service.demo.charts import SimulatedChart, build_bundle
from cds_service.domain.errors import InputError
from tests.support.bulk_server import (
    FORM_SEARCH_PATH,
    KICK_OFF_PATH,
    STATUS_PATH,
    BulkServer,
    build_error_response,
    build_http_response,
)
from tests.support.population import (
    TODAY,
    UNRELATED_ORDER,
    compute_expected_rows,
    list_chart_resources,
    read_patient_rows,
    read_summary_json,
    run_population_in_process,
)
from tests.support.processes import COMMAND, start_process, start_sekmet, wait_until
from tests.support.scripted_server import start_scripted_server


def build_depressed_chart(patient_id):
    return (
        SimulatedChart(TODAY, patient_id)
        .add_condition("F32.1", days_ago=90)
        .add_phq9(18, days_ago=90, item9=0)
    )


@pytest.fixture
def signing_key(tmp_path, monkeypatch):
    signing_key = generate_key("ES384")
    write_keys(tmp_path / "key.json", [signing_key])
    monkeypatch.setenv("CDS_BACKEND_CLIENT_ID", "cds")
    monkeypatch.setenv("CDS_BACKEND_KEY", str(tmp_path / "key.json"))
    return signing_key


@pytest.fixture
def server(signing_key, monkeypatch):
    with BulkServer().start() as server:
        monkeypatch.setenv("CDS_FHIR_SERVERS", server.base_url)
        resources = list_chart_resources(build_depressed_chart("a"), build_depressed_chart("b"))
        for resource_type in ("Patient", "Condition", "Observation"):
            server.add_file(
                resource_type,
                resource_type,
                [resource for resource in resources if resource["resourceType"] == resource_type],
            )
        server.add_file("orders", "MedicationRequest", [UNRELATED_ORDER])
        yield server


def test_rows_of_an_authenticated_export_from_a_real_server_equal_assess(
    signing_key, tmp_path, monkeypatch, content
):
    unsafe_chart = build_depressed_chart("unsafe").add_phq9(18, days_ago=2, item9=2)
    drug_fields = {
        "medicationCodeableConcept": None,
        "medicationReference": {"reference": "Medication/m"},
    }
    treated_chart = (
        build_depressed_chart("treated")
        .add_drug("", days_ago=90, **drug_fields)
        .add_phq9(17, days_ago=3, item9=0)
    )
    drug = {"resourceType": "Medication", "id": "m", "code": {"text": "sertraline 100 mg tablet"}}
    members = [
        {"entity": {"reference": f"Patient/{chart.id}"}} for chart in (unsafe_chart, treated_chart)
    ]
    group = {"resourceType": "Group", "id": "g", "type": "person", "actual": True}
    resources = [
        drug,
        *list_chart_resources(unsafe_chart, treated_chart, build_depressed_chart("outsider")),
        group | {"member": members},
    ]

    with start_scripted_server(
        lambda _: build_http_response(build_public_jwks([signing_key]))
    ) as jwks_url:
        clients = [{"client_id": "cds", "jwks_url": jwks_url}]
        auth = {"types": ["smart", "basic"], "users": {"loader": "test"}, "smart_clients": clients}
        with start_sekmet(tmp_path, f"server_auth: {json.dumps(auth)}") as base_url:
            for resource in resources:
                url = f"{base_url}/{resource['resourceType']}/{resource['id']}"
                response = requests.put(url, json=resource, auth=("loader", "test"), timeout=60)
                assert response.ok, response.text
            assert requests.get(f"{base_url}/Group/g/$export", timeout=60).status_code == 401
            monkeypatch.setenv("CDS_FHIR_SERVERS", base_url)
            arguments = (base_url, tmp_path / "out", "--group", "g", "--measure-year", 2025)
            # sekmet guards its status URL, and DELETE on it, with wildcard scopes.
            with pytest.raises(InputError, match=r"403 .* Check CDS_BACKEND_SCOPE"):
                run_population_in_process(*arguments)
            monkeypatch.setenv("CDS_BACKEND_SCOPE", "system/*.rds")
            result = run_population_in_process(*arguments)

    treated_chart.resources.append(drug)
    rows = read_patient_rows(tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert rows == compute_expected_rows(
        [unsafe_chart.to_bundle(), treated_chart.to_bundle()], content
    )
    assert "selfharm" in rows["unsafe"]["findings"]
    assert "sertraline" in rows["treated"]["summaries"]
    assert '"treated"' in (tmp_path / "out/report.html").read_text()
    assert "Resuming the export." in result.output
    assert "could not be deleted" not in result.output
    assert not list((tmp_path / "out").glob(".work*"))


@pytest.mark.parametrize(("severity", "exit_code"), [("error", 3), ("information", 0)])
def test_an_error_file_makes_the_report_partial(server, tmp_path, severity, exit_code):
    issue = {"severity": severity, "code": "processing", "diagnostics": "about Jane Doe"}
    outcome = {"resourceType": "OperationOutcome", "issue": [issue]}
    server.add_file("e", "OperationOutcome", [outcome], "error")
    result = run_population_in_process(server.base_url, tmp_path / "out", "--group", "g")

    assert result.exit_code == exit_code
    assert read_summary_json(tmp_path / "out")["complete"] == (exit_code == 0)
    assert set(read_patient_rows(tmp_path / "out")) == {"a", "b"}
    assert "Jane" not in result.output


def test_deleted_patients_are_omitted_and_absent_types_are_named(server, tmp_path):
    entry = {"request": {"method": "DELETE", "url": "Patient/b"}}
    deletions = {"resourceType": "Bundle", "type": "transaction", "entry": [entry]}
    server.add_file("d", "Bundle", [deletions], "deleted")
    result = run_population_in_process(server.base_url, tmp_path / "out", "--group", "g")

    assert (result.exit_code, set(read_patient_rows(tmp_path / "out"))) == (0, {"a"})
    assert "QuestionnaireResponse" in " ".join(read_summary_json(tmp_path / "out")["notes"])


def test_a_self_harm_answer_in_a_form_that_was_not_exported_is_found(server, tmp_path):
    def build_form(patient_id):
        return (
            SimulatedChart(TODAY, patient_id).add_answers({"phq-9.9": 2}, days_ago=1).resources[0]
        )

    def search_forms(request):
        if "page" in request.args:
            return build_http_response(json.dumps(build_bundle([build_form("b")]), indent=2))
        if "patient" not in request.args:
            return build_error_response(400, "required")
        next_links = [{"relation": "next", "url": "?page=2"}] * (request.args["patient"] == "b")
        return build_http_response(build_bundle([build_form("outsider")]) | {"link": next_links})

    server.queued_responses[FORM_SEARCH_PATH] = [search_forms] * 9
    result = run_population_in_process(server.base_url, tmp_path / "out", "--group", "g")

    rows = read_patient_rows(tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert {patient_id: "selfharm" in row["findings"] for patient_id, row in rows.items()} == {
        "a": False,
        "b": True,
    }


def test_a_missing_file_is_flagged_in_the_report_and_the_exit_code(server, tmp_path):
    server.manifest_entries["output"].append({"type": "Observation", "url": "/files/lost"})

    result = run_population_in_process(server.base_url, tmp_path / "out", "--group", "g")

    assert result.exit_code == 3
    assert "could not be downloaded" in (tmp_path / "out/report.html").read_text()


def test_a_killed_command_resumes_its_export_and_the_next_run_starts_a_new_one(server, tmp_path):
    server.queued_responses[STATUS_PATH] = [build_http_response("", 202, Retry_After="1")] * 1000
    settings = {
        "CDS_FHIR_SERVERS": server.base_url,
        "CDS_BACKEND_CLIENT_ID": "cds",
        "CDS_BACKEND_KEY": str(tmp_path / "key.json"),
    }
    arguments = ["population", server.base_url, "--group", "g", "--out", tmp_path / "out"]
    with start_process([*COMMAND, *arguments], tmp_path / "log", **settings):
        wait_until(lambda: server.get_requests(STATUS_PATH), "the first poll")
    server.queued_responses.clear()

    for kick_off_count in (1, 2):
        result = run_population_in_process(server.base_url, tmp_path / "out", "--group", "g")

        assert result.exit_code == 0
        assert (len(server.get_requests(KICK_OFF_PATH)), server.has_export) == (
            kick_off_count,
            False,
        )
