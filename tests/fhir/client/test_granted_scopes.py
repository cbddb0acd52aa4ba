"""A server may answer a search outside the token's scope with an empty Bundle."""

import pytest

from cds_service.demo.charts import build_bundle
from tests.support.charts import SERTRALINE_50
from tests.support.fhir_servers import ScriptedFhirServer, build_fhir_response
from tests.support.hooks import post_hook, prepare_fetching_call, request_cards

RESOURCE_TYPES = """Patient Condition Observation QuestionnaireResponse Questionnaire
    MedicationRequest Medication Procedure MedicationStatement ServiceRequest
    AllergyIntolerance""".split()


def build_authorization(withheld_type=None, categories=None):
    scopes = [
        f"patient/{resource_type}.rs"
        for resource_type in RESOURCE_TYPES
        if resource_type != withheld_type
    ]
    scopes += [
        f"patient/{withheld_type}.rs?category={category}" for category in (categories or "").split()
    ]
    return {"fhirAuthorization": {"access_token": "t", "scope": " ".join(scopes)}}


def get_indicators(chart, authorization, *, is_order=False):
    with ScriptedFhirServer(chart).start() as server:
        client, body = prepare_fetching_call(server, chart)
        if is_order:
            order_call = chart.build_hook_request("order-sign", [chart.build_draft(SERTRALINE_50)])
            body |= {"hook": "order-sign", "context": order_call["context"]}
        cards = request_cards(client, body | authorization)
    return {code: card["indicator"] for code, card in cards.items()}


@pytest.mark.parametrize(
    ("withheld_type", "categories", "view_indicator", "order_indicator"),
    [
        (None, None, None, None),
        ("AllergyIntolerance", None, None, "info"),
        ("MedicationStatement", None, None, "info"),
        ("MedicationRequest", None, "info", "warning"),
        ("QuestionnaireResponse", None, "warning", "warning"),
        ("Observation", "laboratory", "warning", "warning"),
        ("Observation", "survey", "warning", "warning"),
        ("Observation", "survey social-history", None, "info"),
        ("Condition", "problem-list-item health-concern", "warning", "warning"),
        ("Condition", "problem-list-item health-concern encounter-diagnosis", None, None),
    ],
)
def test_an_empty_result_outside_the_granted_scope_is_reported_as_incomplete(
    healthy_chart, withheld_type, categories, view_indicator, order_indicator
):
    authorization = build_authorization(withheld_type, categories)

    assert get_indicators(healthy_chart, authorization).get("incompletedata") == view_indicator
    order_indicators = get_indicators(healthy_chart, authorization, is_order=True)
    assert order_indicators.get("incompletedata") == order_indicator


@pytest.mark.parametrize("withheld_type", ["Observation", "Condition"])
def test_a_required_type_outside_the_grant_gives_412(healthy_chart, withheld_type):
    with ScriptedFhirServer(healthy_chart).start() as server:
        client, body = prepare_fetching_call(server, healthy_chart)
        response = post_hook(client, body | build_authorization(withheld_type))

    assert response.status_code == 412
    assert f"no scope for {withheld_type}" in response.text


def test_resources_outside_the_granted_scope_are_read_and_marked_partial(at_risk_chart):
    indicators = get_indicators(at_risk_chart, build_authorization("Observation"))

    assert (indicators["selfharm"], indicators["incompletedata"]) == ("critical", "warning")


def test_prefetched_data_is_complete_regardless_of_the_granted_scope(at_risk_chart):
    with ScriptedFhirServer(at_risk_chart).start() as server:
        client, _ = prepare_fetching_call(server, at_risk_chart)
        body = at_risk_chart.build_hook_request() | {"fhirServer": server.base_url}
        del body["prefetch"]["procedures"]
        cards = request_cards(client, body | build_authorization("Observation"))

    assert "selfharm" in cards
    assert "incompletedata" not in cards


@pytest.mark.parametrize(("withheld_type", "is_partial"), [(None, False), ("Observation", True)])
def test_a_next_page_outside_the_grant_is_partial(healthy_chart, withheld_type, is_partial):
    with ScriptedFhirServer(
        healthy_chart, interceptor=lambda _: build_fhir_response(build_bundle([]))
    ).start() as server:
        client, _ = prepare_fetching_call(server, healthy_chart)
        body = healthy_chart.build_hook_request() | {"fhirServer": server.base_url}
        body["prefetch"]["observations"]["link"] = [
            {"relation": "next", "url": f"{server.base_url}/2"}
        ]
        cards = request_cards(client, body | build_authorization(withheld_type))

    assert ("incompletedata" in cards) == is_partial


def test_a_questionnaire_outside_the_grant_is_unread_and_not_cached(healthy_chart):
    item = {"linkId": "q1", "answer": [{"valueInteger": 2}]}
    form = {
        "status": "completed",
        "authored": healthy_chart.format_date(days_ago=1),
        "questionnaire": "urn:local:form",
    }
    healthy_chart.add_resource("QuestionnaireResponse", form | {"item": [item]})
    with ScriptedFhirServer(healthy_chart).start() as server:
        client, body = prepare_fetching_call(server, healthy_chart)
        cards_without_scope = request_cards(client, body | build_authorization("Questionnaire"))
        cards_with_scope = request_cards(client, body | build_authorization())

    assert "no scope for Questionnaire" in cards_without_scope["incompletedata"]["detail"]
    assert cards_with_scope == {}
    response_search_count = len(server.get_requests("QuestionnaireResponse"))
    assert len(server.get_requests("Questionnaire")) - response_search_count == 2
