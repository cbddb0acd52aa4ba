"""The CDS Hooks services: ids, prefetch keys, finding codes and suggestions."""

import pytest

from tests.contract import charts
from tests.contract.charts import (
    SNOMED,
    build_chart,
    build_condition,
    build_hook_request,
    build_order,
)
from tests.contract.documented import (
    DEFAULT_PREFETCH_KEYS,
    OBSERVATION_SYSTEM,
    OVERRIDE_REASON_SYSTEM,
    SERVICE_HOOKS,
)
from tests.contract.support import start_service

SERTRALINE = "sertraline 50 mg tablet"
PHENELZINE = "phenelzine 15 mg tablet"
SERTRALINE_ALLERGY = {"resourceType": "AllergyIntolerance", "code": {"text": "sertraline"}}
# From each finding code to a chart's resources and the card's indicator.
CHART_FINDINGS = {
    "selfharm": (charts.RECENT_SELF_HARM, "critical"),
    "progress": (charts.ONE_FAILED_TRIAL, "warning"),
    "trdcriteria": (charts.TWO_FAILED_TRIALS, "warning"),
    "trdrisk": (charts.PERLIS_COMPLETE, "info"),
    "recurrencerisk": (charts.REMISSION, "info"),
    "incompletedata": ([*charts.UNTREATED, charts.build_phq9(140, days_ago=1)], "warning"),
}
# From each finding code to a chart's resources, the draft order and the card's indicator.
ORDER_FINDINGS = {
    "maoi": ([build_order(PHENELZINE, days_ago=30)], SERTRALINE, "critical"),
    "bupropion": ([build_condition("F50.2", days_ago=400)], "bupropion 150 mg tablet", "critical"),
    "bipolar": ([build_condition("F31.9", days_ago=400)], SERTRALINE, "warning"),
    "duplicate": ([build_order("escitalopram 10 mg tablet", days_ago=30)], SERTRALINE, "warning"),
    "priortrial": ([SERTRALINE_ALLERGY], SERTRALINE, "warning"),
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with start_service(tmp_path_factory.mktemp("hooks"), "--no-auth") as client:
        yield client


def get_suggested_actions(service, resources, draft=None):
    cards = service.get_cards(build_hook_request(build_chart(*resources), draft)).values()
    suggestions = [suggestion for card in cards for suggestion in card.get("suggestions", [])]
    return [action for suggestion in suggestions for action in suggestion["actions"]]


def get_requested_codes(service, resources):
    created_resources = [
        action.get("resource", {}) for action in get_suggested_actions(service, resources)
    ]
    return {
        (coding["system"], coding["code"])
        for resource in created_resources
        if (resource.get("resourceType"), resource.get("status")) == ("ServiceRequest", "draft")
        for coding in resource["code"]["coding"]
    }


@pytest.mark.parametrize(("service_id", "hook"), SERVICE_HOOKS.items())
def test_discovery_lists_the_service(service, service_id, hook):
    services = {entry["id"]: entry for entry in service.get_json("/cds-services")["services"]}

    assert services[service_id]["hook"] == hook
    assert services[service_id]["prefetch"].keys() >= DEFAULT_PREFETCH_KEYS


def test_request_with_only_the_default_prefetch_keys_gets_its_card(service):
    body = build_hook_request(build_chart(*charts.RECENT_SELF_HARM))
    populated_prefetch = {key: body["prefetch"][key] for key in ("patient", "observations")}
    body["prefetch"] = dict.fromkeys(DEFAULT_PREFETCH_KEYS) | populated_prefetch

    card = service.get_cards(body)["selfharm"]

    assert card["indicator"] == "critical"
    assert 0 < len(card["summary"]) < 140
    assert f"{service.url}/smart/launch" in [link["url"] for link in card["links"]]


def test_well_patient_gets_no_card(service):
    assert (
        service.get_cards(build_hook_request(build_chart(charts.build_phq9(1, days_ago=3)))) == {}
    )


@pytest.mark.parametrize("code", CHART_FINDINGS)
def test_chart_finding_has_its_code_and_indicator(service, code):
    resources, indicator = CHART_FINDINGS[code]

    card = service.get_cards(build_hook_request(build_chart(*resources)))[code]

    assert card["indicator"] == indicator
    assert card["source"]["topic"]["system"] == "urn:depression-cds:finding"


@pytest.mark.parametrize("hook", ["order-select", "order-sign"])
@pytest.mark.parametrize("code", ORDER_FINDINGS)
def test_order_finding_has_its_code_and_indicator(service, code, hook):
    resources, draft, indicator = ORDER_FINDINGS[code]

    cards = service.get_cards(build_hook_request(build_chart(*resources), draft, hook))

    assert cards[code]["indicator"] == indicator


@pytest.mark.parametrize(
    "fields",
    [
        {"resourceType": "MedicationStatement", "status": "active", "dateAsserted": None},
        {"resourceType": "MedicationDispense", "status": "completed", "whenHandedOver": None},
    ],
    ids=["medicationStatements", "medicationDispenses"],
)
def test_optional_medication_prefetch_key_is_read(service, fields):
    record = {name: value or charts.format_date(days_ago=5) for name, value in fields.items()}
    chart = build_chart(record | {"medicationCodeableConcept": {"text": PHENELZINE}})

    assert "maoi" in service.get_cards(build_hook_request(chart, SERTRALINE))


@pytest.mark.parametrize(
    ("resources", "coding"),
    [
        (charts.TWO_FAILED_TRIALS, (SNOMED, "183524004")),
        (charts.ONE_FAILED_TRIAL, (SNOMED, "228557008")),
        (charts.RECENT_SELF_HARM, (OBSERVATION_SYSTEM, "c-ssrs")),
    ],
    ids=["psychiatry", "cbt", "questionnaire"],
)
def test_service_request_is_suggested_unless_prefetched(service, resources, coding):
    signed_request = {
        "resourceType": "ServiceRequest",
        "status": "active",
        "intent": "order",
        "code": charts.build_concept(*coding),
        "authoredOn": charts.format_date(days_ago=0),
    }

    assert coding in get_requested_codes(service, resources)
    assert coding not in get_requested_codes(service, [*resources, signed_request])


def test_unsafe_draft_has_a_delete_suggestion(service):
    actions = get_suggested_actions(service, *ORDER_FINDINGS["maoi"][:2])

    deleted_references = [action["resourceId"] for action in actions if action["type"] == "delete"]
    assert "MedicationRequest/draft" in deleted_references


def test_risk_has_a_save_suggestion(service):
    actions = get_suggested_actions(service, charts.PERLIS_COMPLETE)

    assert "RiskAssessment" in [action["resource"]["resourceType"] for action in actions]


@pytest.mark.parametrize("resources", [charts.RECENT_SELF_HARM, charts.PAST_SELF_HARM])
def test_critical_and_warning_cards_offer_the_override_reasons(service, resources):
    card = service.get_cards(build_hook_request(build_chart(*resources)))["selfharm"]

    codes = ["addressed", "benefit", "specialist", "declined", "inaccurate", "other"]
    offered_reasons = {(reason["system"], reason["code"]) for reason in card["overrideReasons"]}
    assert offered_reasons >= {(OVERRIDE_REASON_SYSTEM, code) for code in codes}


@pytest.mark.parametrize(
    ("status", "section", "changes"),
    [
        (400, "context", {"patientId": "p2"}),
        (400, "context", {"userId": "P" * 1025}),
        (412, "prefetch", {"conditions": {"resourceType": "OperationOutcome"}}),
        (
            413,
            "context",
            {"draftOrders": charts.build_bundle([build_order("a", days_ago=0)] * 1001)},
        ),
    ],
)
def test_invalid_hook_request_gets_the_documented_status(service, status, section, changes):
    body = build_hook_request(build_chart(), SERTRALINE)
    body[section] |= changes

    assert service.call_hook(body).status_code == status
