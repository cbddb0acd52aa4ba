"""A hook call never uses another patient's resources, token or draft orders."""

import re
from datetime import date

import pytest

from cds_service.demo.charts import SimulatedChart, build_bundle
from tests.support.charts import SERTRALINE_50
from tests.support.fhir_servers import ScriptedFhirServer, build_fhir_response
from tests.support.hooks import create_test_client, post_hook, prepare_fetching_call, request_cards


def get_dropped_count(client):
    metrics = client.get("/metrics").text
    return float(re.search(r"^cds_other_patient_resources_total (\S+)", metrics, re.M)[1])


@pytest.fixture
def client():
    return create_test_client()


@pytest.fixture
def other_patient_chart():
    return (
        SimulatedChart(date.today(), "p2")
        .add_condition("F33.2", days_ago=4)
        .add_phq9(24, days_ago=1, item9=3)
    )


@pytest.mark.parametrize("hook", ["patient-view", "order-sign"])
@pytest.mark.parametrize(
    "wrap_patient", [lambda patient: patient, lambda patient: build_bundle([patient])]
)
def test_a_prefetched_patient_that_differs_from_the_context_is_rejected(
    healthy_chart, other_patient_chart, hook, wrap_patient
):
    with ScriptedFhirServer(healthy_chart).start() as server:
        client, _ = prepare_fetching_call(server, healthy_chart)
        body = healthy_chart.build_hook_request(hook) | {"fhirServer": server.base_url}
        body["prefetch"] = {"patient": wrap_patient(other_patient_chart.patient)}
        response = post_hook(client, body)
    assert response.status_code == 400
    assert "context.patientId" in response.text
    assert server.request_log == []


def test_a_token_for_another_patient_is_refused(client, healthy_chart):
    for patient_id, expected_status in (("p1", 200), ("p2", 400)):
        authorization = {"access_token": "t", "patient": patient_id}
        body = healthy_chart.build_hook_request() | {"fhirAuthorization": authorization}
        assert post_hook(client, body).status_code == expected_status


def test_a_server_that_answers_with_another_patient_is_a_412(healthy_chart, other_patient_chart):
    def return_other_patient(request):
        return request.path.endswith("/Patient/p1") and build_fhir_response(
            other_patient_chart.patient
        )

    with ScriptedFhirServer(healthy_chart, interceptor=return_other_patient).start() as server:
        assert post_hook(*prepare_fetching_call(server, healthy_chart)).status_code == 412


def test_resources_of_another_patient_are_dropped_and_counted(healthy_chart, other_patient_chart):
    chart = healthy_chart.add_phq9(2, days_ago=1, item9=0)
    with ScriptedFhirServer(chart, *other_patient_chart.resources[1:]).start() as server:
        client, body = prepare_fetching_call(server, healthy_chart)
        assert request_cards(client, body) == {}
    assert get_dropped_count(client) == 2


def test_a_source_with_only_another_patients_resources_yields_incompletedata(
    client, healthy_chart, other_patient_chart
):
    body = healthy_chart.build_hook_request()
    other_prefetch = other_patient_chart.build_hook_request()["prefetch"]
    body["prefetch"]["observations"] = other_prefetch["observations"]
    cards = request_cards(client, body)
    assert list(cards) == ["incompletedata"]
    assert "another patient" in cards["incompletedata"]["detail"]


def test_a_draft_for_another_patient_is_not_checked_against_the_chart(
    client, healthy_chart, other_patient_chart
):
    body = healthy_chart.add_condition("F31.9", days_ago=100).build_hook_request(
        "order-sign", [other_patient_chart.build_draft(SERTRALINE_50)]
    )
    cards = request_cards(client, body)
    assert get_dropped_count(client) == 1
    assert list(cards) == ["incompletedata"]
    assert "another patient" in cards["incompletedata"]["detail"]


def test_an_unrelated_draft_for_another_patient_is_only_counted(
    client, at_risk_chart, other_patient_chart
):
    body = at_risk_chart.build_hook_request(
        "order-sign", [other_patient_chart.build_named_draft("Amoxicillin 500 MG")]
    )
    assert request_cards(client, body) == {}
    assert get_dropped_count(client) == 1


def test_a_draft_for_another_patient_is_counted_when_the_call_is_a_412(
    client, healthy_chart, other_patient_chart
):
    body = healthy_chart.build_hook_request(
        "order-sign", [other_patient_chart.build_draft(SERTRALINE_50)]
    )
    del body["prefetch"]["conditions"]
    assert post_hook(client, body).status_code == 412
    assert get_dropped_count(client) == 1


@pytest.mark.parametrize("patient_id", ["..", "p1,p2", "p1/$everything", "Patient/", "p1?x", "a b"])
def test_a_patient_id_cannot_change_a_query(client, healthy_chart, patient_id):
    body = healthy_chart.build_hook_request()
    body["context"]["patientId"] = patient_id
    assert "one Patient's id" in post_hook(client, body).json["issue"][0]["diagnostics"]


def test_reserved_characters_in_a_patient_id_are_url_encoded():
    chart = SimulatedChart(date.today(), "a&code=b%2C").add_phq9(12, days_ago=1, item9=1)
    with ScriptedFhirServer(chart).start() as server:
        assert "selfharm" in request_cards(*prepare_fetching_call(server, chart))
    assert {request.args["patient"] for request in server.get_requests("Observation")} == {chart.id}


def test_one_source_about_another_patient_is_not_hidden_by_a_second_of_its_type(healthy_chart):
    body = healthy_chart.build_hook_request()
    other_chart = SimulatedChart(date.today(), "other").add_phq9(21, days_ago=3)
    body["prefetch"]["observations"] = build_bundle(other_chart.resources)
    body["prefetch"]["surveyObservations"] = build_bundle(
        healthy_chart.add_phq9(2, days_ago=3).resources[-1:]
    )

    assert request_cards(create_test_client(), body)["incompletedata"]["indicator"] == "warning"
