"""A card's suggestions, override reasons and SMART link."""

import json
from uuid import uuid4

import pytest
from msgspec.structs import replace

from cds_service.application.hooks.cards import CardBuilder
from cds_service.domain.chart import Draft, Prescription
from cds_service.domain.results import Action
from tests.support.card_rules import assert_valid_cards
from tests.support.charts import PERLIS_MODEL_ID, PERLIS_RISK, WANG_MODEL_ID, build_perlis_chart
from tests.support.fhir_validation import assert_valid_fhir
from tests.support.orders import assess_drafts

CARD_UUID = "4e0a3a1e-3283-4575-ab82-028d55fe2719"


@pytest.fixture(scope="module")
def build_card(content):
    sources = ("MedicationRequest/d", "MedicationRequest/unnamed-1")
    drafts = [
        Draft(source, True, prescription=Prescription("phenelzine", source, None))
        for source in sources
    ]
    assessment = assess_drafts(build_perlis_chart())
    [risk_finding] = (finding for finding in assessment.findings if finding.code == "trdrisk")
    warning = replace(risk_finding, indicator="warning")
    builder = CardBuilder(assessment, drafts, content, "https://cds.example.org/x")

    def build_card_with_actions(*actions, **fields):
        suggestion_uuids = {action: str(uuid4()) for action in actions}
        return builder.build_card(replace(warning, **fields), CARD_UUID, suggestion_uuids)

    return build_card_with_actions


def get_first_actions(card):
    return [suggestion["actions"][0] for suggestion in card["suggestions"]]


def test_every_suggested_resource_is_valid_fhir_about_the_patient(build_card, content):
    requests = [
        Action("request_questionnaire", instrument_id) for instrument_id in content.instruments
    ]
    card = build_card(
        Action("refer_psychiatry"),
        Action("refer_cbt"),
        Action("save_risk", PERLIS_MODEL_ID),
        *requests,
    )
    resources = [action["resource"] for action in get_first_actions(card)]
    psychiatry_referral, cbt_referral, risk, *form_requests = resources
    phq9_request = form_requests[list(content.instruments).index("phq-9")]

    assert_valid_cards({"cards": [card]})
    assert_valid_fhir(*resources)
    assert {resource["subject"]["reference"] for resource in resources} == {"Patient/p1"}
    for resource, expected_code in [
        (psychiatry_referral, "183524004"),
        (cbt_referral, "228557008"),
        (phq9_request, "44249-1"),
    ]:
        assert resource["code"]["coding"][0]["code"] == expected_code
    assert risk["prediction"][0]["probabilityDecimal"] == pytest.approx(PERLIS_RISK * 100, abs=1e-4)


def test_a_draft_removal_suggestion_names_the_drug_and_the_order(build_card):
    assert get_first_actions(build_card(Action("remove_draft", "MedicationRequest/d"))) == [
        {
            "type": "delete",
            "description": "Remove the phenelzine order",
            "resourceId": "MedicationRequest/d",
        }
    ]


def test_an_action_that_the_ehr_cannot_apply_is_not_suggested(build_card):
    card = build_card(
        Action("remove_draft", "MedicationRequest/unnamed-1"), Action("save_risk", WANG_MODEL_ID)
    )

    assert not {"suggestions", "selectionBehavior"} & set(card)


def test_warnings_offer_override_reasons_and_every_card_links_to_the_app(build_card):
    indicators_with_reasons = [
        indicator
        for indicator in ("info", "warning", "critical")
        if "overrideReasons" in build_card(indicator=indicator)
    ]
    [link] = build_card()["links"]

    assert indicators_with_reasons == ["warning", "critical"]
    assert (link["type"], link["url"]) == ("smart", "https://cds.example.org/x/smart/launch")
    assert json.loads(link["appContext"]) == {"patient": "p1", "finding": "trdrisk"}


@pytest.mark.parametrize(
    "invalid_fields",
    [
        {"summary": "x" * 140},
        {"detail": ""},
        {"indicator": "hard-stop"},
        {"selectionBehavior": "at-most-one"},
        {"overrideReasons": [{"code": "a", "system": "urn:a"}]},
        {"links": [{"label": "a", "type": "smart", "url": "/smart/launch"}]},
    ],
    ids=lambda invalid_fields: next(iter(invalid_fields)),
)
def test_the_card_rules_reject_an_invalid_card(build_card, invalid_fields):
    with pytest.raises(AssertionError):
        assert_valid_cards({"cards": [build_card(Action("refer_cbt")) | invalid_fields]})
