"""An unmapped question about self-harm is reported unless it was answered no."""

import pytest

from cds_service.content.loading import load_content
from cds_service.content.terminology import ICD_10_CM, LOINC, SNOMED
from cds_service.demo.charts import build_concept
from cds_service.domain.errors import ContentError
from tests.support.charts import build_empty_chart, get_findings_by_code
from tests.support.questions import (
    QUESTION_BUILDERS,
    add_text_observation,
    build_component,
    build_response,
    build_text_observation,
)

SUICIDAL_THOUGHTS = build_concept(SNOMED, "6471006")
PAST_ATTEMPT = build_concept(SNOMED, "161474000")


def build_coded_value(system, code):
    return {"valueCodeableConcept": build_concept(system, code)}


POSSIBLE_DISCLOSURES = [
    *(
        ("Suicidal ideation", answer)
        for answer in (
            "No plan, passive thoughts daily",
            "Denies intent; has thoughts daily",
            "No intent",
            "Without plan",
            "Denies plan",
            "Plan - none",
            "No plan to kill herself",
            "No change",
            "No change in suicidal thoughts",
            "Not today",
            "Does not deny suicidal thoughts",
            "Denies, though wife found a note",
            "Denies SI, has a gun",
            "At risk for suicide",
            "Lifetime, yes; past month, no",
            "Not low",
        )
    ),
    ("Have you done anything to try to commit suicide?", "Yes"),
    ("Suicidal behavior: done anything or prepared", "Yes"),
    ("Have you given any thought to suicide?", "Yes"),
    ("Suicidal ideation since last assessment date", "Yes"),
    ("Suicidal ideation assessed", "Present"),
    ("Suicide attempt date", "2026-05-20"),
    ("Have you told a friend you feel suicidal?", "Yes"),
    ("Have you or has anyone in your family had suicidal thoughts", "Yes"),
    ("Has your child talked about suicide?", "Yes"),
    ("Did you hurt yourself?", "Yes"),
    ("SI", "Yes"),
    ("Current SI/HI", "Passive"),
    ("Reason for visit", "SI"),
    ("Note", "Intentional overdose"),
    ("Note", "No psychosis, suicidal ideation with plan"),
    ("Note", "Suicidal after fight with spouse"),
    ("Note", "Brought in by mother after suicide attempt"),
    ("Nursing comments", "No eye contact, voicing suicidal thoughts"),
    ("Have you wished you were dead?", "Yes"),
    ("Have you done anything to end your life?", build_coded_value(LOINC, "LA33-6")),
    ("Thoughts of KILLING  YOURSELF", True),
    ("Would your family be better off if you were dead?", "Y"),
    ("Thoughts of harming yourself or a family member", "Sometimes"),
    ("Pensamientos de que estaría mejor muerto(a)", "Varios días"),
    ("Suicide risk level", "High"),
    ("Suicide risk level", "Low to moderate"),
    ("Suicide risk level", build_coded_value("urn:local", "B")),
    ("Fall and suicide risk", "High"),
    ("SUICIDAL_IDEATION", 1),
    ("Suicidal ideation", {"valueQuantity": {"value": 2}}),
    ("Suicidal ideation", "Passive, no plan"),
    ("Suicidal ideation", "No plan, but daily thoughts"),
    ("Suicidal ideation", "Almost never"),
    ("Suicidal ideation", "Not sure"),
    ("Suicidal ideation", "+"),
    ("Suicidal ideation", "No reason to live"),
    ("Suicidal ideation", {"dataAbsentReason": build_concept("", "masked")}),
    ("If no, any suicidal thoughts before?", "Yes"),
    ("Non-suicidal self-injury", "Yes"),
    ("No. of suicide attempts", 1),
    ("Denies suicidal ideation", False),
    ("Suicide screening done", "Positive"),
    ("C-SSRS screen", "Positive"),
    ("PHQ item 9", 2),
    ("PHQ-9 item 9", "Often"),
    ("PHQ-9 item 9", 4),
    ("Chief complaint", "Suicidal thoughts, no plan"),
    ("Chief complaint", "No pain. Suicide attempt last night"),
    ("Chief complaint", "Denies pain but is suicidal"),
    ("Thought content", {"valueCodeableConcept": SUICIDAL_THOUGHTS}),
    ("Problem", build_coded_value(ICD_10_CM, "R45.851")),
]
NON_DISCLOSURES = [
    *(
        ("Suicidal ideation", answer)
        for answer in (
            "Past month, no",
            "Lifetime, no",
            "WDL",
            "Within defined limits",
            "Nil",
            "Not evident",
            "Deferred",
            "Not needed",
            "Pt. adamantly denies",
            "Denies any SI/HI at this time",
            "Denied ideation, plan, and intent",
            "No, not in the past 2 weeks",
            "Denies SI, contracts for safety",
            "Pt sleeping, unable to assess",
        )
    ),
    *(
        ("Note", answer)
        for answer in (
            "Thought content does not include homicidal or suicidal ideation",
            "not currently suicidal",
            "Patient doesn't have suicidal thoughts",
            "Call 988 if suicidal thoughts occur",
            "Seek emergency care for any suicidal thoughts",
            "Warned about risk of suicidal thoughts",
            "non-suicidal",
            "Sí",
            "SI",
        )
    ),
    ("Suicide plan", "No plan"),
    ("Suicide risk", "No risk factors identified"),
    ("Suicide risk level", "Low - routine care"),
    ("Suicide screening indicated?", "Yes"),
    ("Suicidal ideation assessed", "Yes"),
    ("Have you fallen and hurt yourself in the past year?", "Yes"),
    ("Has a close relative ever attempted suicide?", "Yes"),
    ("SI", 0.7),
    ("SI joint tenderness", "Yes"),
    ("Thought content", "No SI/HI, no delusions"),
    ("Chief complaint", "Cough"),
    *(
        ("Suicidal ideation", answer)
        for answer in (
            *(None, "", " ", False, 0, "0", "No", "N", "N/A", "none", "Negative", "Declined"),
            *("0-->not at all", "Not at all (0)", "Denies", "Patient denies suicidal ideation"),
            *("Suicidal ideation: denied", "No, never", {"valueQuantity": {"value": 0}}),
            *(build_coded_value(LOINC, "LA32-8"), build_coded_value(SNOMED, "373067005")),
            {"dataAbsentReason": {"text": "not asked"}},
        )
    ),
    *(("Suicide risk level", answer) for answer in ("No risk", "Low", "Low risk", "Risk: low")),
    ("Pensamientos de que estaría mejor muerto(a)", "Ningún día"),
    ("Thoughts that you would be better off dead", "No"),
    ("Thoughts that you would be better off dead", False),
    ("Suicidal ideation", "Not endorsed"),
    ("Suicidal ideation", "--"),
    ("Family history of suicide", True),
    ("Family history", "Suicide attempt"),
    ("Did you live with anyone who was suicidal?", "Yes"),
    ("Denies suicidal ideation", True),
    ("No suicidal ideation", "Yes"),
    ("No. of suicide attempts", 0),
    ("Suicide screening done", "Yes"),
    ("Suicide screening done", "Negative, no high-risk features"),
    ("Suicide screening", "Completed"),
    ("C-SSRS risk assessment completed", True),
    ("Suicide safety plan reviewed", True),
    ("Suicide hotline leaflet", "Given"),
    ("Patient education", "Warning signs: suicidal thoughts"),
    ("Did you hurt yourself when you fell?", "Yes"),
    ("PHQ-9 item 10: how difficult have these problems made it?", "Very difficult"),
    ("PHQ-9 item 8", 3),
    ("ASQ-3 communication", 45),
    ("End of life care preference", "Comfort"),
    ("Want to die at home", "Yes"),
    ("Screening tool", "C-SSRS"),
    ("Review of systems", "Denies chest pain, dyspnea or suicidal ideation"),
    ("Review of systems", "Suicidal ideation: none"),
    ("Background", "Her brother attempted suicide"),
    ("Problem", {"valueCodeableConcept": PAST_ATTEMPT | {"text": "H/O: attempted suicide"}}),
]


@pytest.mark.parametrize(("name", "value"), POSSIBLE_DISCLOSURES, ids=str)
def test_a_possible_disclosure_is_reported_in_every_representation(name, value):
    for build_chart in QUESTION_BUILDERS:
        findings = get_findings_by_code(build_chart(name, value))
        assert list(findings) == ["incompletedata"], build_chart
        assert "a question about self-harm is not mapped" in findings["incompletedata"].detail


@pytest.mark.parametrize(("name", "value"), NON_DISCLOSURES, ids=str)
def test_a_negative_or_unrelated_answer_gives_no_card_in_any_representation(name, value):
    for build_chart in QUESTION_BUILDERS:
        assert get_findings_by_code(build_chart(name, value)) == {}, build_chart


@pytest.mark.parametrize(
    ("code", "value", "expected"),
    [
        (SUICIDAL_THOUGHTS, True, ["incompletedata"]),
        (SUICIDAL_THOUGHTS, None, ["incompletedata"]),
        (SUICIDAL_THOUGHTS, False, []),
        (SUICIDAL_THOUGHTS, {"dataAbsentReason": {"text": "unknown"}}, []),
        (PAST_ATTEMPT, None, []),
        (build_concept("urn:local", "6471006"), True, []),
        (build_concept(LOINC, "94037-9"), True, ["incompletedata"]),
        (build_concept(LOINC, "94037-9"), None, []),
        (build_concept("urn:local", "suicidal_ideation"), True, ["incompletedata"]),
    ],
)
def test_a_code_with_no_display_can_be_a_finding_or_a_question(code, value, expected):
    chart = add_text_observation(build_empty_chart(), "", value, code=code)
    assert list(get_findings_by_code(chart)) == expected


@pytest.mark.parametrize("build_chart", [build_component, build_response])
@pytest.mark.parametrize(
    ("heading", "name", "expected"),
    [
        ("Family history", "Suicide attempt", []),
        ("Personal and family history", "Suicide attempt", ["incompletedata"]),
        ("Friends and family", "Have you wished you were dead?", ["incompletedata"]),
        ("Family history", "Have you had suicidal thoughts?", ["incompletedata"]),
        ("Intimate partner violence and safety", "Suicidal thoughts", ["incompletedata"]),
        ("Questions for the mother", "Suicidal thoughts", ["incompletedata"]),
        ("C-SSRS", "Interpreter used", []),
    ],
)
def test_a_heading_determines_the_subject_of_a_question(build_chart, heading, name, expected):
    assert list(get_findings_by_code(build_chart(name, True, heading))) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"days_ago": 365}, ["incompletedata"]),
        ({"days_ago": 366}, []),
        ({"status": "preliminary"}, ["incompletedata"]),
        ({"status": "entered-in-error"}, []),
    ],
)
def test_only_a_valid_record_of_the_last_365_days_is_reported(fields, expected):
    chart = add_text_observation(build_empty_chart(), "Suicidal", True, **fields)
    assert list(get_findings_by_code(chart)) == expected


def test_a_malformed_value_of_an_unrelated_observation_gives_no_card():
    value = {"valueCodeableConcept": "clear", "valueString": 7}
    assert get_findings_by_code(build_text_observation("Urine appearance", value)) == {}


def test_an_overlay_adds_phrases_and_keeps_the_default_phrases(write_overlay):
    overlay = "self_harm_questions: {german: {topics: [suizid*], negations: [nein]}}"
    content = load_content(write_overlay(overlay))
    german_positive_chart = build_text_observation("Suizidgedanken", "Ja")
    german_negative_chart = build_text_observation("Suizidgedanken", "Nein")
    english_positive_chart = build_text_observation("Suicidal thoughts", "Yes")

    assert "incompletedata" in get_findings_by_code(german_positive_chart, content=content)
    assert "incompletedata" in get_findings_by_code(english_positive_chart, content=content)
    assert get_findings_by_code(german_negative_chart, content=content) == {}
    assert get_findings_by_code(german_positive_chart) == {}


def test_a_phrase_that_would_match_everything_is_refused(write_overlay):
    with pytest.raises(ContentError, match="at least one letter"):
        load_content(write_overlay("self_harm_questions: {local: {topics: ['*']}}"))
