"""US Core's extensions that identify a form, and additional LOINC codes for instruments."""

import pytest
from msgspec import json

from cds_service.content.loading import load_content
from cds_service.content.terminology import LOINC
from cds_service.demo.charts import build_concept
from cds_service.fhir.dates import Calendar
from cds_service.fhir.parsing.reader import ChartReader
from tests.support.charts import (
    assess_chart,
    build_empty_chart,
    get_findings_by_code,
    get_score_totals,
)

URI_EXTENSION = (
    "http://hl7.org/fhir/us/core/StructureDefinition/us-core-extension-questionnaire-uri"
)
DISPLAY_EXTENSION = "http://hl7.org/fhir/StructureDefinition/display"
INTAKE_FORM_URL = "https://example.org/forms/intake.pdf"
POST_ACUTE_ITEMS = [
    *("54637-4", "54639-0", "54641-6", "54643-2", "54645-7"),
    *("54647-3", "54649-9", "54651-5", "54653-1"),
]


def build_extension_chart(url, **value):
    return build_empty_chart().add_answers(
        {"x": 3}, days_ago=1, _questionnaire={"extension": [{"url": url, **value}]}
    )


def add_coded_answer(chart, question, answer):
    return chart.add_observation(
        question, None, days_ago=1, valueCodeableConcept=build_concept(LOINC, answer)
    )


@pytest.mark.parametrize(
    ("url", "value", "expected"),
    [
        (URI_EXTENSION, {"valueUri": "https://example.org/forms/phq-9.pdf"}, ["incompletedata"]),
        (URI_EXTENSION, {"valueUri": "https://loinc.org/44249-1/"}, ["incompletedata"]),
        (URI_EXTENSION, {"valueUri": "https://example.org/forms/asq-3.pdf"}, []),
        (DISPLAY_EXTENSION, {"valueString": "Patient Health Questionnaire-9"}, ["incompletedata"]),
        (DISPLAY_EXTENSION, {"valueString": "Patient Health Questionnaire-15"}, []),
        ("urn:other", {"valueUri": "https://example.org/forms/phq-9.pdf"}, []),
    ],
)
def test_an_extension_identifies_the_form(url, value, expected):
    assert list(get_findings_by_code(build_extension_chart(url, **value))) == expected


@pytest.mark.parametrize("canonical", ["", "Questionnaire/7"])
def test_a_site_form_mapping_applies_to_the_questionnaire_uri(write_overlay, canonical):
    content = load_content(write_overlay(f"forms: {{'{INTAKE_FORM_URL}': {{x: phq-9.9}}}}"))
    chart = build_extension_chart(URI_EXTENSION, valueUri=INTAKE_FORM_URL)
    chart.resources[0]["questionnaire"] = canonical

    assert get_findings_by_code(chart, content=content)["selfharm"].indicator == "critical"


def test_a_supplied_questionnaire_is_found_by_the_uri():
    item = {"linkId": "x", "code": build_concept(LOINC, "44260-8")["coding"]}
    chart = build_extension_chart(URI_EXTENSION, valueUri=INTAKE_FORM_URL)
    chart.add_resource("Questionnaire", {"url": INTAKE_FORM_URL, "item": [item], "subject": None})

    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"


def test_the_questionnaire_uri_is_never_fetched(content):
    reader = ChartReader(content, Calendar(None))
    reader.add_resource(
        json.encode(build_extension_chart(URI_EXTENSION, valueUri=INTAKE_FORM_URL).to_bundle())
    )

    assert reader.resources["QuestionnaireResponse"]
    assert reader.find_missing_questionnaires("p1") == set()


def test_the_post_acute_phq9_is_scored_from_its_frequency_items():
    answers = ["LA11000-9"] * 2 + ["LA10999-3"] * 3 + ["LA10998-5"] * 3 + ["LA10997-7"]
    chart = build_empty_chart()
    for question, answer in zip(POST_ACUTE_ITEMS, answers, strict=True):
        add_coded_answer(chart, question, answer)

    assert get_score_totals(chart) == [("phq-9", 2 * 3 + 3 * 2 + 3 * 1)]
    assert "selfharm" not in get_findings_by_code(chart)


def test_only_the_post_acute_total_that_the_patient_reported_is_a_score():
    reported_chart = build_empty_chart().add_observation("54654-9", 14, days_ago=1)
    observed_chart = build_empty_chart().add_observation("54677-0", 14, days_ago=1)

    assert get_score_totals(reported_chart) == [("phq-9", 14)]
    assert get_score_totals(observed_chart) == []


@pytest.mark.parametrize(("answer", "expected"), [("No", []), ("Yes", ["incompletedata"])])
def test_a_post_acute_presence_item_is_not_read_as_a_frequency(answer, expected):
    text = "Thoughts that you would be better off dead in last 2 weeks.presence"
    item = {"linkId": "/54652-3", "text": text, "answer": [{"valueString": answer}]}
    chart = build_empty_chart().add_answers({}, days_ago=1, item=[item])

    assert list(get_findings_by_code(chart)) == expected


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("54653-1", "LA10998-5", [("selfharm", "critical")]),
        ("54653-1", "LA10997-7", []),
        ("54652-3", "LA10996-9", []),
        *((code, "LA33-6", [("selfharm", "critical")]) for code in ("115566-2", "115571-2")),
        ("115568-8", "LA32-8", []),
        ("115569-6", "LA33-6", [("incompletedata", "warning")]),
        ("93258-2", "LA33-6", [("incompletedata", "warning")]),
        ("93258-2", "LA32-8", []),
    ],
)
def test_additional_self_harm_items_are_recognized_by_code(question, answer, expected):
    findings = get_findings_by_code(add_coded_answer(build_empty_chart(), question, answer))

    assert [(code, finding.indicator) for code, finding in findings.items()] == expected


def test_an_items_answer_is_not_a_total():
    result = assess_chart(add_coded_answer(build_empty_chart(), "44261-6", "LA6569-3"))

    assert result.scores == ()
    assert [finding.code for finding in result.findings] == ["incompletedata"]
