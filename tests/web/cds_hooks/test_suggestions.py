"""Card suggestions are valid FHIR, and omitted if already ordered or recently accepted."""

from collections.abc import Callable
from copy import deepcopy
from datetime import date
from typing import NamedTuple

import pytest

from cds_service.demo.charts import build_bundle
from cds_service.store.database import open_database
from cds_service.store.settings import StoreSettings
from tests.support.charts import SERTRALINE_100, build_perlis_chart
from tests.support.feedback import build_current_chart, post_override
from tests.support.fhir_validation import assert_valid_fhir
from tests.support.hooks import create_test_client, post_hook, request_cards

ESCITALOPRAM_10 = "349332"
PSYCHIATRY_LABEL, CBT_LABEL = "Refer to psychiatry", "Refer for cognitive behavioural therapy"
PHQ9_LABEL, SAVE_RISK_LABEL = "Request the PHQ-9", "Save this risk to the chart"


def build_depressed_chart():
    return (
        build_current_chart()
        .add_condition("F32.1", days_ago=200)
        .add_phq9(19, days_ago=200, item9=0)
    )


def build_overdue_chart():
    return build_depressed_chart().add_drug(SERTRALINE_100, days_ago=200)


def build_resistant_chart():
    chart = (
        build_depressed_chart()
        .add_drug(SERTRALINE_100, days_ago=200, duration_days=90)
        .add_phq9(18, days_ago=115, item9=0)
    )
    return chart.add_drug(ESCITALOPRAM_10, days_ago=100).add_phq9(18, days_ago=5, item9=0)


def build_not_improving_chart():
    return build_overdue_chart().add_phq9(18, days_ago=5, item9=0)


def build_positive_screen_chart():
    return build_current_chart().add_observation("55758-7", 4, days_ago=3)


def build_high_risk_chart():
    return build_perlis_chart(date.today())


def build_self_harm_chart():
    return build_current_chart().add_phq9(14, days_ago=2, item9=2)


def build_bipolar_chart():
    return build_current_chart().add_condition("F31.9", days_ago=900)


def build_epilepsy_chart():
    return build_depressed_chart().add_condition("G40.909", days_ago=900)


class Scenario(NamedTuple):
    finding_code: str
    build_chart: Callable
    drug: str | None = None  # The draft order's drug; None calls patient-view.


SCENARIOS = {
    "not improving": Scenario("progress", build_not_improving_chart),
    "overdue": Scenario("progress", build_overdue_chart),
    "positive screen": Scenario("progress", build_positive_screen_chart),
    "resistant": Scenario("trdcriteria", build_resistant_chart),
    "at risk": Scenario("trdrisk", build_high_risk_chart),
    "self-harm": Scenario("selfharm", build_self_harm_chart),
    "maoi": Scenario("maoi", build_not_improving_chart, drug="phenelzine"),
    "bipolar": Scenario("bipolar", build_bipolar_chart, drug="sertraline"),
    "bupropion": Scenario("bupropion", build_epilepsy_chart, drug="bupropion"),
    "duplicate": Scenario("duplicate", build_not_improving_chart, drug="fluoxetine"),
    "prior trial": Scenario("priortrial", build_resistant_chart, drug="sertraline"),
}


@pytest.fixture
def client(content, tmp_path, monkeypatch):
    monkeypatch.setenv("CDS_DATABASE_URL", f"sqlite:///{tmp_path / 'cds.db'}")
    monkeypatch.setenv("CDS_DATABASE_WAIT_SECONDS", "20")
    assert open_database(StoreSettings.load()).is_writable()
    return create_test_client(content)


def build_request(chart, drug=None, *extra_drafts):
    drafts = [chart.build_named_draft(drug), *extra_drafts] if drug else []
    body = chart.build_hook_request("order-sign" if drug else "patient-view", drafts)
    if orders := [
        resource for resource in chart.resources if resource["resourceType"] == "ServiceRequest"
    ]:
        body["prefetch"]["serviceRequests"] = build_bundle(orders)
    return body


def request_suggestions(client, body):
    """Posts the hook request `body`, and returns (card, suggestion) pairs."""
    cards = post_hook(client, body).json["cards"]
    return [(card, suggestion) for card in cards for suggestion in card.get("suggestions", ())]


def request_labels(client, body):
    return [suggestion["label"] for _, suggestion in request_suggestions(client, body)]


def request_suggested_resources(client, body):
    actions = (suggestion["actions"][0] for _, suggestion in request_suggestions(client, body))
    return [action["resource"] for action in actions if action["type"] == "create"]


def accept_suggestions(client, body):
    for card, suggestion in request_suggestions(client, body):
        post_override(
            client, card, result="accepted", acceptedSuggestions=[{"id": suggestion["uuid"]}]
        )


def test_every_kind_of_card_suggests_valid_fhir(client):
    resources, suggested_labels = [], set()
    for finding_code, build_chart, drug in SCENARIOS.values():
        body = build_request(build_chart(), drug)
        assert finding_code in request_cards(client, body)
        resources += request_suggested_resources(client, body)
        suggested_labels |= set(request_labels(client, body))

    assert {
        PSYCHIATRY_LABEL,
        CBT_LABEL,
        PHQ9_LABEL,
        SAVE_RISK_LABEL,
        "Remove the phenelzine order",
    } <= suggested_labels
    assert {resource["subject"]["reference"] for resource in resources} == {"Patient/p1"}
    assert_valid_fhir(*resources)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_suggestion_that_was_applied_is_not_offered_again(client, scenario):
    _, build_chart, drug = SCENARIOS[scenario]
    chart = build_chart()
    suggestions = request_suggestions(client, build_request(chart, drug))
    orders = [
        resource | {"id": f"new{index}"}
        for index, resource in enumerate(
            request_suggested_resources(client, build_request(chart, drug))
        )
        if resource["resourceType"] == "ServiceRequest"
    ]
    signed_chart = deepcopy(chart)
    for order in orders:
        signed_chart.add_resource("ServiceRequest", order | {"status": "active", "intent": "order"})

    assert suggestions
    assert len({str(resource["code"]) for resource in orders}) == len(orders)
    bodies = [build_request(signed_chart, drug)]
    if drug:
        bodies.append(build_request(chart, drug, *orders))
    for body in bodies:
        suggested_codes = [
            resource.get("code") for resource in request_suggested_resources(client, body)
        ]
        assert not [order for order in orders if order["code"] in suggested_codes]


@pytest.mark.parametrize("scenario", ["maoi", "bipolar", "bupropion"])
def test_removing_the_draft_is_offered_every_time_and_clears_the_card(client, scenario):
    finding_code, build_chart, drug = SCENARIOS[scenario]
    body = build_request(build_chart(), drug)
    accept_suggestions(client, body)
    [removal] = request_cards(client, body)[finding_code]["suggestions"][0]["actions"]

    assert (removal["type"], removal["resourceId"]) == ("delete", "MedicationRequest/draft")
    assert finding_code not in request_cards(client, build_request(build_chart(), "lisinopril"))


@pytest.mark.parametrize(
    ("scenario", "label"),
    [("resistant", PSYCHIATRY_LABEL), ("overdue", PHQ9_LABEL), ("at risk", SAVE_RISK_LABEL)],
)
def test_an_accepted_suggestion_is_suppressed_for_that_user_without_prefetched_orders(
    client, scenario, label
):
    body = build_request(SCENARIOS[scenario].build_chart())
    colleague_body = body | {"context": body["context"] | {"userId": "Practitioner/other"}}
    finding_codes = set(request_cards(client, body))
    accept_suggestions(client, body)

    assert set(request_cards(client, body)) == finding_codes
    assert label not in request_labels(client, body)
    assert request_labels(client, colleague_body).count(label) == 1


def test_a_questionnaire_that_was_answered_can_be_requested_again(client):
    accept_suggestions(client, build_request(build_overdue_chart()))

    answered_chart = build_overdue_chart().add_phq9(17, days_ago=190, item9=0)
    assert PHQ9_LABEL in request_labels(client, build_request(answered_chart))


def test_a_critical_card_keeps_its_suggestions_after_they_are_accepted(client):
    body = build_request(build_self_harm_chart())
    accept_suggestions(client, body)

    assert request_cards(client, body)["selfharm"]["suggestions"]
