"""A positive self-harm answer in any representation is either read or reported as unread."""

import pytest

from cds_service.content.loading import load_content
from cds_service.content.terminology import LOINC, SNOMED
from cds_service.demo.charts import build_bundle, build_concept
from tests.support.charts import (
    PERLIS_MODEL_ID,
    TODAY,
    assess_chart,
    build_empty_chart,
    get_findings_by_code,
    get_score_totals,
)


def build_item9_chart(value=None, **fields):
    return build_empty_chart().add_observation("44260-8", value, days_ago=1, **fields)


def build_coded_answer_chart(question, system, answer):
    return build_empty_chart().add_observation(
        question, None, days_ago=1, valueCodeableConcept=build_concept(system, answer)
    )


def replace_last_code(chart, code):
    chart.resources[-1]["code"] = code
    return chart


def build_question_chart(text, answer):
    item = {"linkId": "q", "text": text, "answer": [answer]}
    return build_empty_chart().add_answers({}, days_ago=1, item=[item])


def build_form_chart(answers, **fields):
    return build_empty_chart().add_answers(answers, days_ago=1, **fields)


def build_panel_chart(value=None, **fields):
    return build_empty_chart().add_observation("44249-1", value, days_ago=1, **fields)


def build_condition_chart(code):
    return replace_last_code(build_empty_chart().add_condition("R45.851", days_ago=1), code)


def build_deceased_chart(death_date):
    chart = build_item9_chart(2)
    chart.patient["deceasedDateTime"] = death_date
    return chart


PANEL_AND_ITEM = {"coding": [{"system": LOINC, "code": code} for code in ("44249-1", "44260-8")]}
POSITIVE_ITEM_9 = build_item9_chart(2, id="m").resources[0]
POSITIVE_CHARTS = {
    "numbered answer text": build_item9_chart("2 - More than half the days."),
    "a bare code": build_item9_chart(valueCode="LA6570-1"),
    "a lower bound": build_item9_chart(valueRange={"low": {"value": 1}}),
    "https": replace_last_code(build_item9_chart(2), build_concept("https://loinc.org", "44260-8")),
    "no system": replace_last_code(build_item9_chart(2), {"coding": [{"code": "44260-8"}]}),
    "item and panel codings": replace_last_code(build_item9_chart(2), PANEL_AND_ITEM),
    "contained in its panel": build_panel_chart(
        contained=[POSITIVE_ITEM_9], hasMember=[{"reference": "#m"}]
    ),
    "reworded": build_question_chart(
        "Thoughts you would be better off dead", {"valueString": "Several days"}
    ),
    "an uppercase linkId": build_form_chart({"PHQ-9.9": 1}),
    "EPDS code": build_coded_answer_chart("71353-7", LOINC, "LA10082-8"),
    "EPDS answer text": build_empty_chart().add_observation(
        "71353-7", "Yes, quite often", days_ago=1
    ),
    "high risk": build_coded_answer_chart("93374-7", LOINC, "LA9193-9"),
    "moderate risk": build_coded_answer_chart("93374-7", LOINC, "LA6751-7"),
    "risk on the panel": build_empty_chart().add_observation("93373-9", "High risk", days_ago=1),
    "SNOMED CT's yes": build_coded_answer_chart("93247-5", SNOMED, "373066001"),
    "the WHO's ICD-10": build_condition_chart(
        build_concept("http://hl7.org/fhir/sid/icd-10", "R45.851")
    ),
    "a diagnosis with no system": build_condition_chart({"coding": [{"code": "R45.851"}]}),
    "a death in 9999": build_deceased_chart(death_date="9999-12-31"),
    "a death before birth": build_deceased_chart(death_date="1900-01-01"),
}
UNREADABLE_CHARTS = {
    "a ratio": build_item9_chart(valueRatio={"numerator": {"value": 2}}),
    "a range from zero": build_item9_chart(valueRange={"low": {"value": 0}, "high": {"value": 2}}),
    "masked": build_item9_chart(dataAbsentReason={"coding": [{"code": "masked"}]}),
    "a value with dataAbsentReason": build_item9_chart(2, dataAbsentReason={"text": "unknown"}),
    "a code that is a string": replace_last_code(build_item9_chart(2), "44260-8"),
    "a misspelt type": build_item9_chart(2, resourceType="observation"),
    "only another patient's answers": build_item9_chart(2, subject={"reference": "Patient/p2"}),
    "an unresolved subject": build_item9_chart(2, subject={"reference": "urn:uuid:1"}),
    "a subject by search": build_item9_chart(2, subject={"reference": "Patient?identifier=a|1"}),
    "absent members": build_panel_chart(hasMember=[{"reference": "Observation/gone"}]),
    "an interpretation alone": build_panel_chart("Severe"),
    "a form identified by name": build_form_chart({"q9": 2}, questionnaire="urn:forms/PHQ_9"),
    "a form identified by code": build_form_chart({"q9": 2}, questionnaire=f"{LOINC}/q/44249-1"),
    "a form identified by its answers": build_form_chart({"q9": "Nearly every day"}),
    "an unmapped question": build_question_chart(
        "Any thoughts of suicide?", {"valueBoolean": True}
    ),
    "a skipped item": build_empty_chart().add_form("phq-9", [2] * 7 + [None, 0], days_ago=1),
}
NO_CARD_CHARTS = {
    "an unmapped question answered no": build_question_chart(
        "Any thoughts of suicide?", {"valueBoolean": False}
    ),
    "another form": build_form_chart({"pain": "Not at all"}, questionnaire="urn:forms/pain"),
    "a declined answer": build_item9_chart(dataAbsentReason={"text": "declined"}),
    "another patient's answer beside the patient's": build_item9_chart(
        2, subject={"reference": "Patient/p2"}
    ).add_phq9(2, days_ago=1),
    "a skipped item, since rescored": build_empty_chart()
    .add_form("phq-9", [2] * 7, days_ago=9)
    .add_phq9(2, days_ago=1),
    "a plausible death date": build_deceased_chart(death_date="2026-06-01"),
}


@pytest.mark.parametrize("chart", POSITIVE_CHARTS.values(), ids=POSITIVE_CHARTS)
def test_a_positive_answer_is_read(chart):
    findings = get_findings_by_code(chart)

    assert list(findings) == ["selfharm"]
    assert findings["selfharm"].indicator == "critical"
    assert ("phq-9", 2) not in get_score_totals(chart)


@pytest.mark.parametrize("chart", UNREADABLE_CHARTS.values(), ids=UNREADABLE_CHARTS)
def test_an_unreadable_answer_is_reported(chart):
    assert list(get_findings_by_code(chart)) == ["incompletedata"]


@pytest.mark.parametrize("chart", NO_CARD_CHARTS.values(), ids=NO_CARD_CHARTS)
def test_a_chart_with_no_positive_or_unreadable_answer_gets_no_card(chart):
    assert get_findings_by_code(chart) == {}


def test_an_unread_self_harm_answer_is_named_on_the_card():
    chart = build_coded_answer_chart("71353-7", "urn:local", "4")
    assert "self-harm answer was not read" in get_findings_by_code(chart)["incompletedata"].detail


@pytest.mark.parametrize(
    "fields",
    [
        {"entry": [{"response": {"status": "500 Internal Server Error"}}]},
        {"entry": [POSITIVE_ITEM_9]},
        {"total": 5},
        {
            "entry": [
                {"resource": build_bundle([]) | {"link": [{"relation": "next", "url": "urn:2"}]}}
            ]
        },
    ],
)
def test_a_bundle_that_lacks_results_is_not_an_empty_chart(fields):
    result = assess_chart(build_empty_chart(), build_bundle([]) | fields)
    assert [finding.code for finding in result.findings] == ["incompletedata"]


def test_a_malformed_entry_is_reported_and_the_other_entries_are_read():
    result = assess_chart(
        build_empty_chart(), build_bundle([]) | {"entry": [None, {"resource": POSITIVE_ITEM_9}]}
    )
    assert [finding.code for finding in result.findings] == ["selfharm", "incompletedata"]


def test_a_status_is_found_after_a_local_coding():
    status = {"coding": [{"system": "urn:local", "code": "9"}, {"code": "refuted"}]}
    chart = build_empty_chart().add_condition("F33.1", days_ago=5, verificationStatus=status)
    assert assess_chart(chart).phase == "none"


@pytest.mark.parametrize(("status", "is_ptsd_known"), [("active", True), ("resolved", False)])
def test_only_an_active_ptsd_diagnosis_substitutes_for_the_ptsd_screen(status, is_ptsd_known):
    chart = (
        build_empty_chart()
        .add_condition("F33.1", days_ago=5)
        .add_condition("F43.10", days_ago=3000, status=status)
    )
    assert ("ptsd" in assess_chart(chart).predictions[PERLIS_MODEL_ID].inputs) == is_ptsd_known


def test_an_overlay_can_map_a_code_under_a_system_alias(write_overlay):
    oid = "urn:oid:2.16.840.1.113883.6.96"
    content = load_content(
        write_overlay(f"conditions: {{'{oid}': {{1: {{group: suicide_risk}}}}}}")
    )
    chart = replace_last_code(
        build_empty_chart().add_condition("1", days_ago=1), build_concept(oid, "1")
    )
    assert "selfharm" in get_findings_by_code(chart, content=content)


@pytest.mark.parametrize(
    ("record_ages_days", "expected_suffix"),
    [([3], "(29 May 2026)."), ([3, 9], "(2 records, the latest on 29 May 2026).")],
)
def test_the_card_gives_the_date_and_count_of_unread_scores(record_ages_days, expected_suffix):
    chart = build_empty_chart()
    for days_ago in record_ages_days:
        chart.add_observation("44261-6", 72, days_ago=days_ago)
    assert get_findings_by_code(chart)["incompletedata"].detail.endswith(expected_suffix)


def test_hour_24_is_malformed_and_does_not_move_an_answer_to_tomorrow():
    chart = build_empty_chart().add_observation(
        "44260-8", 2, days_ago=0, effectiveDateTime=f"{TODAY}T24:00:00Z"
    )

    assert {"selfharm", "incompletedata"} <= get_findings_by_code(chart).keys()
