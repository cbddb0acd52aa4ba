"""Discovery, hook calls, and fetching the sources that prefetch lacks."""

import json
import time
from datetime import date

import pytest
from werkzeug import Response

from cds_service.demo.charts import SimulatedChart, build_bundle
from cds_service.logs import JsonFormatter
from tests.support.charts import SERTRALINE_50, build_perlis_chart
from tests.support.fhir_servers import build_operation_outcome
from tests.support.hooks import create_test_client, post_hook, remove_prefetch, request_cards
from tests.support.scripted_server import start_scripted_server

TIMEOUT_OUTCOME = build_operation_outcome("error", "timeout")


@pytest.fixture(scope="module")
def client():
    return create_test_client()


@pytest.fixture
def chart():
    return build_perlis_chart(date.today())


def test_discovery_lists_three_services_and_prefetches_the_mapped_codes(client):
    services = {service["id"]: service for service in client.get("/cds-services").json["services"]}
    assert services.keys() == {
        f"depression-{hook}" for hook in ("patient-view", "order-select", "order-sign")
    }
    prefetch = services["depression-patient-view"]["prefetch"]
    assert prefetch["patient"] == "Patient/{{context.patientId}}"
    assert "http://loinc.org|44261-6" in prefetch["observations"]


@pytest.mark.parametrize("hook", ["patient-view", "order-select", "order-sign"])
def test_each_hook_returns_the_risk_card(client, chart, hook):
    body = chart.build_hook_request(hook, [chart.build_draft(SERTRALINE_50)])
    assert "22 in 100" in request_cards(client, body)["trdrisk"]["summary"]


def test_an_unrelated_or_dangling_selection_gets_no_card(client, chart):
    unrelated_draft = chart.build_draft(
        "x", "other", medicationCodeableConcept={"text": "Lisinopril 10 mg"}
    )
    body = chart.build_hook_request(
        "order-select", [unrelated_draft, chart.build_draft(SERTRALINE_50)]
    )
    assert request_cards(client, body) == {}
    body["context"]["selections"] = ["MedicationRequest/none"]
    assert request_cards(client, body) == {}


@pytest.mark.parametrize("user", ["Patient/p1", "RelatedPerson/r"])
def test_patients_and_relatives_get_no_card(client, chart, user):
    body = chart.build_hook_request()
    body["context"]["userId"] = user
    assert request_cards(client, body) == {}


def test_a_positive_answer_dated_tomorrow_is_accepted_as_clock_skew(client):
    body = SimulatedChart(date.today()).add_phq9(12, days_ago=-1, item9=2).build_hook_request()
    assert request_cards(client, body)["selfharm"]["indicator"] == "critical"


@pytest.mark.parametrize("key", ["patient", "conditions", "observations"])
@pytest.mark.parametrize(
    "value", ["absent", TIMEOUT_OUTCOME, [], {"resourceType": "Bundle", "entry": 3}]
)
def test_an_unavailable_required_source_returns_412(client, chart, key, value):
    body = chart.build_hook_request()
    body["prefetch"][key] = value
    if value == "absent":
        del body["prefetch"][key]
    response = post_hook(client, body)
    assert response.status_code == 412
    assert key in response.json["issue"][0]["diagnostics"]


def test_a_safety_finding_is_returned_instead_of_a_412(client, chart):
    body = chart.add_phq9(15, days_ago=1, item9=2).build_hook_request()
    body["prefetch"]["conditions"] = TIMEOUT_OUTCOME
    assert list(request_cards(client, body)) == ["selfharm", "incompletedata"]


def test_a_null_prefetch_is_empty_but_a_failed_prefetch_is_unknown(client, chart):
    body = chart.build_hook_request()
    body["prefetch"]["medicationRequests"] = None
    assert "incompletedata" not in request_cards(client, body)
    body["prefetch"]["medicationRequests"] = TIMEOUT_OUTCOME
    assert "medications" in request_cards(client, body)["incompletedata"]["summary"]


def test_a_next_link_that_cannot_be_followed_marks_the_source_partial(client):
    body = SimulatedChart(date.today()).build_hook_request()
    assert request_cards(client, body) == {}
    body["prefetch"]["observations"]["link"] = [{"relation": "next", "url": "Observation?page=2"}]
    assert list(request_cards(client, body)) == ["incompletedata"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "truncated"),
        (b"[]", "object"),
        (b'{"hook": "patient-view", "hookInstance": "1", "context": {"userId": "u"}}', "patientId"),
        (
            b'{"hook":"order-sign","hookInstance":"1","context":{"userId":"u","patientId":"p"}}',
            "order-sign",
        ),
    ],
)
def test_a_bad_request_names_its_cause(client, body, cause):
    response = client.post("/cds-services/depression-patient-view", data=body)
    assert response.status_code == 400
    assert cause in response.json["issue"][0]["diagnostics"]


def test_an_unhandled_exception_returns_500_and_its_message_is_not_logged_or_returned(
    client, chart, monkeypatch, caplog
):
    def raise_error(*_):
        # Joined at run time, so that a logged source line cannot contain the message.
        raise RuntimeError("".join(["chart", "text"]))

    monkeypatch.setattr("cds_service.workers.assessment_request.assess", raise_error)
    response = post_hook(client, chart.build_hook_request())
    assert response.status_code == 500
    log_text = "".join(map(JsonFormatter().format, caplog.records))
    assert "RuntimeError" in log_text
    assert "charttext" not in response.text + log_text


def start_fhir_server(chart, transform_response=lambda request, payload: payload):
    def handle_request(request):
        resource_type = request.path.split("/")[1]
        matching_resources = [
            resource for resource in chart.resources if resource["resourceType"] == resource_type
        ]
        payload = transform_response(
            request,
            chart.patient if resource_type == "Patient" else build_bundle(matching_resources),
        )
        return payload if isinstance(payload, Response) else Response(json.dumps(payload))

    return start_scripted_server(handle_request)


def request_cards_without_prefetch(chart, base_url, **settings):
    client = create_test_client(fhir_servers=base_url, **settings)
    return request_cards(client, remove_prefetch(chart.build_hook_request(), base_url))


def test_the_newest_score_on_page_two_is_read(chart):
    newest_chart = SimulatedChart(date.today())
    newest_chart.add_observation("44260-8", 2, days_ago=0, id="newest")

    def add_second_page(request, payload):
        if "page" in request.args:
            return build_bundle(newest_chart.resources)
        link = {"relation": "next", "url": f"{request.host_url}Observation?page=2"}
        return payload | {"link": [link]} if request.path == "/Observation" else payload

    with start_fhir_server(chart, add_second_page) as base_url:
        cards = request_cards_without_prefetch(chart, base_url)
    assert "selfharm" in cards
    assert "incompletedata" not in cards


def test_a_pagination_loop_marks_the_source_partial(chart):
    def add_cyclic_next_link(request, payload):
        link = {"relation": "next", "url": f"{request.host_url}Procedure?again"}
        return payload | {"link": [link]} if request.path == "/Procedure" else payload

    with start_fhir_server(chart, add_cyclic_next_link) as base_url:
        cards = request_cards_without_prefetch(chart, base_url)
    assert "too many pages" in cards["incompletedata"]["detail"]


def test_a_source_that_misses_the_deadline_is_unknown(chart):
    def delay_medication_requests(request, payload):
        time.sleep(6 if request.path == "/MedicationRequest" else 0)
        return payload

    with start_fhir_server(chart, delay_medication_requests) as base_url:
        cards = request_cards_without_prefetch(chart, base_url, fhir_deadline_seconds=2)
    assert "in time" in cards["incompletedata"]["detail"]
    assert "trdrisk" in cards


def test_a_server_that_is_not_listed_is_never_contacted(client, chart):
    request_log = []

    def record_request(request, payload):
        request_log.append(request)
        return payload

    with start_fhir_server(chart, record_request) as base_url:
        response = post_hook(client, remove_prefetch(chart.build_hook_request(), base_url))
    assert response.status_code == 412
    assert request_log == []


def test_a_questionnaire_is_read_once_and_cached():
    item = {"linkId": "q9", "code": [{"system": "http://loinc.org", "code": "44260-8"}]}
    questionnaire = {"resourceType": "Questionnaire", "url": "urn:local:intake", "item": [item]}
    chart = SimulatedChart(date.today()).add_answers(
        {"q9": 2}, days_ago=1, questionnaire=questionnaire["url"]
    )
    requested_urls = []

    def serve_questionnaire(request, payload):
        if request.path != "/Questionnaire":
            return payload
        requested_urls.append(request.args["url"])
        return build_bundle([questionnaire])

    with start_fhir_server(chart, serve_questionnaire) as base_url:
        client = create_test_client(fhir_servers=base_url)
        for _ in range(2):
            body = chart.build_hook_request() | {"fhirServer": base_url}
            assert "selfharm" in request_cards(client, body)
    assert requested_urls == ["urn:local:intake"]
