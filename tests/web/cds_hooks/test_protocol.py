"""The CDS Hooks specification's rules, and its own and Inferno's example requests."""

import json
import re
from datetime import date
from urllib.parse import parse_qs

import pytest
import requests
from werkzeug.exceptions import default_exceptions

from cds_service.demo.charts import SimulatedChart, build_bundle
from cds_service.web.responses import build_error_response
from tests.support.charts import SERTRALINE_50, build_perlis_chart
from tests.support.fhir_servers import (
    ScriptedFhirServer,
    build_fhir_response,
    build_operation_outcome,
)
from tests.support.fhir_validation import assert_valid_fhir, find_empty_values
from tests.support.hooks import (
    create_test_client,
    post_hook,
    prepare_fetching_call,
    put_resources,
    request_cards,
)

PATIENT_VIEW_PATH = "/cds-services/depression-patient-view"
EXPECTED_RESPONSES = {
    "cds-hooks-spec/request-patient-view.json": (200, "selfharm"),
    # Written for a draft of the specification, before `draftOrders`.
    "cds-hooks-spec/request-opioid-guideline.json": (400, "context.draftOrders"),
    "cds-hooks-spec/request-with-extension.json": (400, "patientId"),
    # A diet and an antibiotic. Three have a malformed dose, and Inferno's name another patient.
    "cds-hooks-spec/context-order-select-r4.json": (200, '{"cards":[]}'),
    "cds-hooks-spec/context-order-sign-r4.json": (200, '{"cards":[]}'),
    "inferno-crd/order_select_hook_request.json": (200, '{"cards":[]}'),
    "inferno-crd/order_sign_hook_request.json": (200, '{"cards":[]}'),
    "inferno-crd/encounter_start_hook_request.json": (404, "No such service"),
}


@pytest.fixture(scope="module")
def client():
    return create_test_client()


@pytest.fixture(scope="module")
def post_example(shared_directory, fhir_server_url):
    """Returns a function that posts an example request, with `fhirServer` set to sekmet."""
    for patient_id in ("1288992", "example"):
        chart = (
            SimulatedChart(date.today(), patient_id)
            .add_condition("F32.1", days_ago=5)
            .add_phq9(18, days_ago=2, item9=2)
        )
        # The search returns every patient's QuestionnaireResponses, and a result with only
        # other patients' would be reported as incomplete data.
        chart.add_answers({"education_years": 12}, days_ago=2)
        put_resources(fhir_server_url, chart.patient, *chart.resources)
    client = create_test_client(fhir_servers=fhir_server_url, fhir_deadline_seconds=60)

    def post_example_file(name, transform_text=lambda text: text):
        body = json.loads(transform_text((shared_directory / "data/fhir" / name).read_text()))
        if hook_match := re.search("context-(order-[a-z]+)", name):
            body |= {"hook": hook_match[1], "hookInstance": "d1577c69-dfbe-44ad-ba6d-3e05e953b2ea"}
        return post_hook(client, body | {"fhirServer": fhir_server_url})

    return post_example_file


def test_every_example_request_has_an_expected_response(shared_directory):
    paths = (shared_directory / "data/fhir").glob("*/*.json")
    names = {f"{path.parent.name}/{path.name}" for path in paths}
    example_pattern = "cds-hooks-spec/(request|context)|inferno-crd/"
    assert {name for name in names if re.match(example_pattern, name)} == EXPECTED_RESPONSES.keys()


@pytest.mark.parametrize("name", EXPECTED_RESPONSES)
def test_each_example_request_gets_its_expected_response(post_example, name):
    expected_status, expected_text = EXPECTED_RESPONSES[name]
    response = post_example(name)
    assert (response.status_code, expected_text in response.text) == (expected_status, True), (
        response.text
    )
    # That example's token covers only Patient and Observation.
    lacks_scopes = name == "cds-hooks-spec/request-patient-view.json"
    assert ("incompletedata" in response.text) == lacks_scopes, response.text


@pytest.mark.parametrize("name", [name for name in EXPECTED_RESPONSES if "order" in name])
def test_an_order_example_changed_to_an_antidepressant_gets_a_critical_card(post_example, name):
    def substitute_sertraline(text):
        assert "617993" in text
        return re.sub('"Amoxicillin[^"]*"', '"Sertraline"', text.replace("617993", SERTRALINE_50))

    assert post_example(name, substitute_sertraline).json["cards"][0]["indicator"] == "critical"


def test_the_specifications_incomplete_prefetch_example_returns_412(
    shared_directory, client, healthy_chart
):
    fragment = json.loads(
        (shared_directory / "data/fhir/cds-hooks-spec/prefetch-fragment.json").read_text()
    )
    assert post_hook(client, healthy_chart.build_hook_request() | fragment).status_code == 412


def test_discovery_uses_only_the_specifications_query_subset(client):
    discovery = client.get("/cds-services").json
    assert not list(find_empty_values(discovery))
    for service in discovery["services"]:
        assert {"hook", "id", "description", "title"} <= service.keys()
        for template in service["prefetch"].values():
            assert re.findall("{{(.*?)}}", template) == ["context.patientId"]
            assert parse_qs(template.partition("?")[2]).keys() <= {"patient", "code", "category"}


def test_prefetch_from_the_discovery_templates_produces_the_expected_cards(client, fhir_server_url):
    chart = build_perlis_chart(date.today(), "templates").add_observation("phq-9.9", 2, days_ago=1)
    put_resources(fhir_server_url, chart.patient, *chart.resources)
    [patient_view_service] = [
        service
        for service in client.get("/cds-services").json["services"]
        if service["id"] in PATIENT_VIEW_PATH
    ]
    prefetch = {
        key: requests.get(
            f"{fhir_server_url}/{template.replace('{{context.patientId}}', chart.id)}"
        ).json()
        for key, template in patient_view_service["prefetch"].items()
    }
    cards = request_cards(client, chart.build_hook_request() | {"prefetch": prefetch})
    assert "22 in 100" in cards["trdrisk"]["summary"]
    assert "selfharm" in cards


def test_a_card_that_breaks_the_rules_fails_any_test(client, at_risk_chart, monkeypatch):
    monkeypatch.setattr("tests.support.card_rules._REQUIRED_FIELDS", {"a field that no card has"})
    with pytest.raises(pytest.fail.Exception, match="break a rule"):
        post_hook(client, at_risk_chart.build_hook_request())


def test_errors_and_search_results_are_valid_fhir(client):
    errors = [
        build_error_response(exception_class()).json
        for exception_class in default_exceptions.values()
    ]
    full_bundle, empty_bundle = (
        client.get(f"/fhir/Questionnaire?{query}").json for query in ("a=1", "url=x")
    )
    assert_valid_fhir(*errors, full_bundle, empty_bundle)
    assert full_bundle["link"] == [
        {"relation": "self", "url": "http://localhost/fhir/Questionnaire"}
    ]
    assert all(
        client.get(entry["fullUrl"]).json == entry["resource"] for entry in full_bundle["entry"]
    )


@pytest.mark.parametrize(
    "invalid_fields", [{"status": "done"}, {"subject": {"reference": "Basic/1"}}]
)
def test_fhir_validation_rejects_invalid_codes_and_references(invalid_fields):
    risk = {
        "resourceType": "RiskAssessment",
        "status": "final",
        "subject": {"reference": "Patient/1"},
    }
    with pytest.raises(AssertionError, match=next(iter(invalid_fields))):
        assert_valid_fhir(risk | invalid_fields)


@pytest.mark.parametrize("field", ["hook", "hookInstance", "context"])
def test_a_call_without_a_required_field_is_refused(client, healthy_chart, field):
    body = {
        name: value for name, value in healthy_chart.build_hook_request().items() if name != field
    }
    response = client.post(PATIENT_VIEW_PATH, json=body)
    assert (response.status_code, field in response.text) == (400, True)


def test_optional_and_unknown_fields_do_not_change_the_finding_codes(client, at_risk_chart):
    body = at_risk_chart.build_hook_request() | {
        "extension": {"a": 1},
        "fhirAuthorization": None,
        "future": [],
    }
    body["context"] |= {"encounterId": "e1", "userId": "PractitionerRole/1"}
    body["prefetch"]["unasked"] = "123"
    expected_codes = request_cards(client, at_risk_chart.build_hook_request()).keys()
    assert request_cards(client, body).keys() == expected_codes


def test_order_sign_checks_an_order_with_active_status(client, at_risk_chart):
    order = at_risk_chart.build_draft(SERTRALINE_50, status="active", dosageInstruction=None)
    body = at_risk_chart.build_hook_request("order-sign", [order])
    assert "selfharm" in request_cards(client, body)


def test_order_select_checks_only_the_selected_draft(client, at_risk_chart):
    unrelated_draft = at_risk_chart.build_draft(
        "", "1", medicationCodeableConcept={"text": "Lisinopril 10 mg"}
    )
    body = at_risk_chart.build_hook_request(
        "order-select", [unrelated_draft, at_risk_chart.build_draft(SERTRALINE_50, "2")]
    )
    assert request_cards(client, body) == {}
    body["context"]["selections"] = ["MedicationRequest/2"]
    assert "selfharm" in request_cards(client, body)


@pytest.mark.parametrize(
    ("value", "is_fetched"),
    [
        ("absent", True),
        (build_operation_outcome("error", "timeout"), True),
        (build_bundle([build_operation_outcome("error", "timeout")]), True),
        (build_bundle([{"resourceType": "Encounter"}]), True),
        (None, False),
        (build_bundle([]), False),
    ],
)
def test_only_a_missing_or_failed_prefetch_key_is_fetched(at_risk_chart, value, is_fetched):
    body = at_risk_chart.build_hook_request()
    body["prefetch"]["observations"] = value
    if value == "absent":
        del body["prefetch"]["observations"]
    with ScriptedFhirServer(at_risk_chart).start() as server:
        client, _ = prepare_fetching_call(server, at_risk_chart)
        cards = request_cards(client, body | {"fhirServer": server.base_url})
    assert ("selfharm" in cards, "incompletedata" in cards) == (is_fetched, False)
    expected_paths = {"/api/R4/Observation"} if is_fetched else set()
    assert {request.path for request in server.request_log} == expected_paths


def test_a_bundle_with_fewer_entries_than_its_total_is_partial(client, healthy_chart):
    body = healthy_chart.add_phq9(2, days_ago=1).build_hook_request()
    for total, expected in ((1, []), (2, ["incompletedata"])):
        body["prefetch"]["observations"]["total"] = total
        assert list(request_cards(client, body)) == expected


@pytest.mark.parametrize("path", ["/Observation?ct=a%2Bb%3D&n=2", "?_getpages=a-b&_offset=50"])
def test_a_next_link_is_requested_unchanged(healthy_chart, at_risk_chart, path):
    second_page = build_fhir_response(
        at_risk_chart.build_hook_request()["prefetch"]["observations"]
    )
    with ScriptedFhirServer(healthy_chart, interceptor=lambda _: second_page).start() as server:
        body = healthy_chart.build_hook_request() | {"fhirServer": server.base_url}
        body["prefetch"]["observations"]["link"] = [
            {"relation": "next", "url": server.base_url + path}
        ]
        assert "selfharm" in request_cards(prepare_fetching_call(server, healthy_chart)[0], body)
    assert [request.environ["RAW_URI"] for request in server.request_log] == [f"/api/R4{path}"]


def test_a_next_link_with_two_ports_marks_the_source_partial(healthy_chart):
    with ScriptedFhirServer(healthy_chart).start() as server:
        link = {"relation": "next", "url": f"{server.origin}:443/api/R4/Observation?page=2"}
        body = healthy_chart.build_hook_request() | {"fhirServer": server.base_url}
        body["prefetch"]["observations"]["link"] = [link]
        client, _ = prepare_fetching_call(server, healthy_chart)
        assert list(request_cards(client, body)) == ["incompletedata"]


def test_an_optional_source_is_used_when_sent_but_never_fetched(healthy_chart):
    dispense_fields = {
        "status": "completed",
        "medicationCodeableConcept": {"text": "phenelzine 15 mg"},
    }
    body = healthy_chart.build_hook_request(
        "order-sign", [healthy_chart.build_draft(SERTRALINE_50)]
    )
    dispense = healthy_chart.build_resource(
        "MedicationDispense",
        dispense_fields | {"whenHandedOver": healthy_chart.format_date(days_ago=3)},
    )
    with ScriptedFhirServer(healthy_chart, dispense).start() as server:
        client, _ = prepare_fetching_call(server, healthy_chart)
        body["fhirServer"] = server.base_url
        assert not {"maoi", "incompletedata"} & request_cards(client, body).keys()
        body["prefetch"]["medicationDispenses"] = build_bundle([dispense])
        assert "maoi" in request_cards(client, body)
    assert server.request_log == []
