"""A Condition's text or display is matched to condition groups by phrase."""

import csv

import pytest

from cds_service.content.loading import load_content
from cds_service.content.terminology import ICD_10_CM, SNOMED
from cds_service.domain.errors import ContentError
from cds_service.fhir.datatypes import Coding, Concept
from cds_service.fhir.parsing.conditions.diagnosis_text import is_depression_concept
from cds_service.fhir.parsing.conditions.parser import classify_condition
from tests.support.charts import (
    PERLIS_MODEL_ID,
    QIDS_16,
    TODAY,
    assess_chart,
    build_empty_chart,
    get_findings_by_code,
)


def match_groups(content, text, *codings):
    _, text_matches = classify_condition(Concept(codings, text), content)
    return {text_match.group for text_match in text_matches}


TEXTS_BY_GROUPS = {
    "suicide_attempt": [
        "Suicide attempt by overdose",
        "ATTEMPTED SUICIDE",
        "Evaluation for suicide attempt",
        "Attempted hanging",
        "Suicide attempt, high lethality",
        "Ingestion of bleach with intent to die",
        "Suicide attempt found by husband",
        "Brought in by mother with suicide attempt",
        "History of suicide attempt last week",
        "History of hypertension, suicide attempt",
        "History of suicide attempt; suicide attempt yesterday",
        "Suicide attempt, negative drug screen",
    ],
    "suicide_attempt_history": [
        "history of suicide attempt",
        "PMH suicide attempt",
        "Suicide attempt as a teenager",
        "Suicide attempt 12 years ago",
        "H/O: attempted suicide",
        "Hx of suicide attempt with overdose",
        "Suicide attempt, history of",
        "Suicide attempt, sequela",
        "History of depression and suicide attempt",
        "Personal history of suicidal behavior",
    ],
    "self_harm": [
        "Intentional acetaminophen overdose",
        "Non-suicidal self-injury",
        "Self-inflicted laceration of wrist",
        "Intentional ingestion of acetaminophen",
        "Overdose of mother's oxycodone, intentional",
        "Intentional warfarin overdose",
    ],
    "overdose": [
        "Overdose",
        "History of suicide attempt. Overdose today",
        "s/p overdose",
        "Insulin overdose",
        "Tylenol OD",
    ],
    "self_harm_history": ["History of self-harm", "Previous overdose"],
    "self_harm_ideation": ["Thoughts of self harm", "Thoughts of taking an overdose"],
    "suicide_risk": [
        "At high risk for suicide",
        "Risk for suicide",
        "Suicide risk",
        "Moderate suicide risk",
        "Positive suicide screen",
        "Positive screening for suicidal ideation",
        "Abnormal Columbia suicide screen",
    ],
    "suicidal_ideation": [
        "Suicidal ideation without plan",
        "Suicidal ideation, denies plan",
        "Suicidal ideation, no suicide attempt",
        "Suicidal thoughts no intent",
        "Passive SI",
        "SI",
        "Wants to die",
        "Verbalizes wanting to end her life",
        "History of depression and suicidal ideation",
        "No psychosis, suicidal ideation without plan or intent",
        "No HI, +suicidal ideation",
        "Homeless, no supports, suicidal",
        "Not taking meds, now suicidal",
        "Husband passed away, having thoughts of suicide",
        "Wife is concerned about suicidal ideation",
        "Loss of husband with suicidal ideation",
        "Child with suicidal ideation",
        "In the past week suicidal",
        "Not sleeping and suicidal",
        "Denies self-harm but reports suicidal ideation",
        "Conflict with father, suicidal ideation",
        "Screening positive for suicidal ideation",
        "Family history of suicide; suicidal ideation",
    ],
    "bipolar_mania": [
        "Bipolar I disorder",
        "bi-polar",
        "Bipolar disorder, hip pain",
        "Maternal bipolar disorder",
        "Bipolar depression",
        "Manic depression",
        "History of mania",
        "Bipolar disorder, not otherwise specified",
        "Bipolar disorder, no current mania",
    ],
    "seizure_disorder": [
        "Epilepsy",
        "Seizures",
        "Hx of seizure",
        "Epilepsy, not intractable",
        "Epilepsy and psychogenic seizures",
    ],
    "anorexia_bulimia": ["Bulimia"],
    "pregnancy": [
        "Pregnant",
        "Pregnancy with history of cesarean section",
        "Pregnancy test positive",
        "12 weeks gestation",
        "Nausea in pregnancy",
        "History of miscarriage, currently pregnant",
    ],
    "pregnancy_ended": ["Miscarriage", "Ectopic pregnancy"],
    "depression_unspecified": [
        "depression, no psychosis",
        "Anxiety and depression",
        "Postpartum depression",
        "Depression, family history of bipolar disorder",
        "Depression after mother's suicide attempt",
        "Depression, denies suicidal ideation",
        "Depression; r/o bipolar",
        "Depression w/o suicidal ideation",
    ],
    "mdd": ["MDD", "Major depressive disorder, recurrent severe without psychotic features"],
    "mdd suicidal_ideation": [
        "MDD without psychotic features, with suicidal ideation",
        "MDD without psychotic features / suicidal ideation",
        "MDD with SI",
    ],
    "self_harm suicidal_ideation": ["Non-suicidal self-injury with suicidal ideation"],
    "mdd psychosis": ["Major depression with psychotic features"],
    "": [
        "Family history of suicide",
        "Family history of depression, bipolar disorder and suicide attempt",
        "FHx: bipolar",
        "Father: suicide attempt",
        "Brother - suicide attempt",
        "Mother: depression, bipolar disorder",
        "Uncle attempted suicide",
        "Sister w/ suicide attempt",
        "Son died from overdose",
        "Grief after son's overdose",
        "Child with epilepsy",
        "Denies any current suicidal ideation",
        "No past or current suicidal ideation",
        "No known current suicidal ideation",
        "Denies hopelessness, suicidal ideation, homicidal ideation",
        "No SI, HI, self-harm",
        "No homicidal and suicidal ideation",
        "Doesn't feel suicidal",
        "SI (-)",
        "Suicide risk: low",
        "Screening for suicide risk",
        "Warfarin overdose",
        "Vitamin D overdose",
        "Opioid overdose reversal kit",
        "Mild LV systolic depression",
        "Active SI dysfunction",
        "Pacemaker, bipolar lead",
        "Mother with bipolar disorder",
        "Bipolar disorder in mother",
        "Bipolar disorder (father)",
        "Suicide attempt by brother",
        "denies suicidal ideation",
        "Denies mania, self-harm or suicidal ideation",
        "No current suicidal ideation",
        "No recent suicide attempt",
        "No personal history of seizures",
        "No history of suicide attempt",
        "Suicidal ideation: denied",
        "Suicidal ideation - none",
        "Not suicidal",
        "Denies SI, HI, and self-harm",
        "Wife is pregnant",
        "Pregnancy, unconfirmed",
        "Non-suicidal",
        "Negative for suicidal ideation",
        "History of suicidal ideation",
        "Suicide risk assessment",
        "Low risk for suicide",
        "Rule out bipolar disorder",
        "Bipolar disorder, ruled out",
        "bipolar hemiarthroplasty",
        "Trichotillomania",
        "ST depression",
        "ST-segment depression",
        "respiratory depression",
        "Depressed skull fracture",
        "depression screening",
        "Encounter for screening for depression",
        "Positive depression screening",
        "At risk for depression",
        "accidental overdose",
        "Overdose of heroin, unintentional",
        "At risk for opioid overdose",
        "Febrile seizure",
        "Psychogenic non-epileptic seizures",
        "Seizure prophylaxis",
        "pregnancy test negative",
        "Negative pregnancy test",
        "Not pregnant",
        "Planning pregnancy",
        "History of diabetes in pregnancy",
        "Past pregnancy history of miscarriage",
        "Anorexia",
        "SI joint pain",
        "Dementia without behavioral disturbance, psychotic disturbance, and anxiety",
    ],
}


@pytest.mark.parametrize(
    ("text", "groups"),
    [(text, groups) for groups, texts in TEXTS_BY_GROUPS.items() for text in texts],
)
def test_text_alone_gives_its_groups(content, text, groups):
    assert match_groups(content, text) == set(groups.split())
    assert match_groups(content, "", Coding("urn:local", "7", text)) == set(groups.split())


@pytest.mark.parametrize(
    ("coding", "text", "groups"),
    [
        (Coding(SNOMED, "55680006", "Drug overdose"), "Drug overdose", ""),
        (Coding(SNOMED, "55680006", "Drug overdose"), "Intentional overdose", "self_harm"),
        (Coding(ICD_10_CM, "T40.2X1A"), "Opioid overdose", ""),
        (Coding(ICD_10_CM, "F06.33", "Mood disorder with manic features"), "", ""),
        (Coding(ICD_10_CM, "F39"), "Bipolar disorder", "bipolar_mania"),
        (Coding(ICD_10_CM, "O99.342"), "Bipolar disorder in pregnancy", "bipolar_mania"),
        (Coding(ICD_10_CM, "F32.2"), "Depression with suicidal ideation", "suicidal_ideation"),
        (Coding(ICD_10_CM, "F32.9"), "Major depression with psychotic features", "psychosis"),
        (Coding(ICD_10_CM, "F32.3"), "Major depression with psychotic features", ""),
        (Coding(ICD_10_CM, "Z91.51"), "Suicide attempt", ""),
        (Coding(ICD_10_CM, "Z91.51"), "Suicide attempt yesterday", "suicide_attempt"),
        (Coding(ICD_10_CM, "T14.91XA"), "Suicide attempt yesterday", ""),
        (Coding(ICD_10_CM, "Z81.8"), "Suicide attempt", ""),
        (Coding(ICD_10_CM, "T42.4X4A"), "Overdose, undetermined intent", ""),
    ],
)
def test_text_beside_a_standard_code_counts_only_when_explicit(content, coding, text, groups):
    assert match_groups(content, text, coding) == set(groups.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Depression", True),
        ("Depressed mood", True),
        ("History of MDD", True),
        ("Bipolar depression", True),
        ("Do not crush or chew, for depression", True),
        ("Neuropathic pain, not for depression", False),
        ("Insomnia, no depression", False),
        ("Hold for respiratory depression", False),
    ],
)
def test_a_drug_reason_is_matched_by_the_condition_phrases(content, text, expected):
    assert is_depression_concept(Concept(text=text), content) is expected


def test_an_overlay_adds_a_phrase_rule_and_keeps_the_default_rules(write_overlay):
    rule = "condition_phrases: {local: {group: bipolar_mania, phrases: [TAB tipo 1]}}"
    content = load_content(write_overlay(rule))
    assert match_groups(content, "tab tipo1") == match_groups(content, "Mania") == {"bipolar_mania"}
    assert match_groups(content, "No TAB tipo 1") == set()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{group: bipolar, phrases: [tab]}", "not a known group"),
        ("{group: mdd, phrases: ['(a+)+']}", "not a phrase"),
        ("{group: mdd, phrases: []}", "at least 1"),
    ],
)
def test_a_malformed_rule_is_refused(write_overlay, rule, message):
    with pytest.raises(ContentError, match=message):
        load_content(write_overlay(f"condition_phrases: {{local: {rule}}}"))


def build_text_condition_chart(text, *, days_ago):
    chart = build_empty_chart()
    fields = {"code": {"text": text}, "recordedDate": chart.format_date(days_ago=days_ago)}
    return chart.add_resource("Condition", fields)


def test_a_text_attempt_is_a_warning_to_confirm():
    attempt_chart = build_text_condition_chart("Suicide attempt", days_ago=4)
    denial_chart = build_text_condition_chart("Denies suicidal ideation", days_ago=4)

    finding = get_findings_by_code(attempt_chart)["selfharm"]

    assert finding.indicator == "warning"
    assert "from text" in finding.summary.lower()
    assert get_findings_by_code(denial_chart) == {}


def test_an_overdose_with_no_stated_intent_is_not_called_intentional():
    chart = build_text_condition_chart("Drug overdose", days_ago=4)
    finding = get_findings_by_code(chart)["selfharm"]
    assert finding.indicator == "warning"
    assert finding.summary.startswith("Overdose (intent not stated)")


@pytest.mark.parametrize(
    ("template", "years_ago", "expected"),
    [
        ("Suicide attempt {}", 2, []),
        ("Suicide attempt {}", 1, ["selfharm"]),
        ("Suicide attempt by hanging in March {}", 9, []),
        ("s/p overdose ({})", 9, []),
        ("Overdose of {} mg", 9, ["selfharm"]),
        ("Suicide attempt, prior attempt in {}", 9, ["selfharm"]),
        ("Suicide attempt {} and yesterday", 9, ["selfharm"]),
    ],
)
def test_self_harm_dated_to_an_earlier_year_is_history(template, years_ago, expected):
    chart = build_text_condition_chart(template.format(TODAY.year - years_ago), days_ago=4)
    assert list(get_findings_by_code(chart)) == expected


def test_a_text_diagnosis_is_not_a_model_input():
    text_chart = build_text_condition_chart("Major depression", days_ago=5)
    coded_chart = build_empty_chart().add_condition("F32.9", days_ago=5)

    text_result = assess_chart(text_chart.add_form("qids-sr", QIDS_16, days_ago=5))
    coded_result = assess_chart(coded_chart.add_form("qids-sr", QIDS_16, days_ago=5))

    assert text_result.phase == coded_result.phase == "acute"
    assert text_result.predictions[PERLIS_MODEL_ID].status == "not-applicable"
    assert coded_result.predictions[PERLIS_MODEL_ID].status != "not-applicable"


def test_the_reference_displays_match_their_groups(content, shared_directory):
    with (shared_directory / "reference/terminology/conditions.csv").open() as file:
        rows = list(csv.DictReader(file))
    for group in ("bipolar_mania", "mdd", "anorexia_bulimia", "suicidal_ideation"):
        displays = [row["display"] for row in rows if row["group"] == group]
        assert displays
        assert [display for display in displays if not match_groups(content, display)] == []
