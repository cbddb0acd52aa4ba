"""An unmapped total or self-harm item is read from its name, if the name is unambiguous."""

import pytest

from tests.support.charts import (
    assess_chart,
    build_empty_chart,
    get_findings_by_code,
    get_score_totals,
)
from tests.support.questions import (
    QUESTION_BUILDERS,
    add_text_observation,
    build_component,
    build_response,
)


def build_quantity(value, **fields):
    return {"valueQuantity": {"value": value, **fields}}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("PHQ-9 total score", 17, ("phq-9", 17)),
        ("PHQ-9 total score", 0, ("phq-9", 0)),
        ("PHQ-9 total score", 24, ("phq-9", 24)),
        ("R PHQ9_TOTAL", "12", ("phq-9", 12)),
        ("PHQ-9", build_quantity(12, unit="{score}"), ("phq-9", 12)),
        ("Patient Health Questionnaire 2 item (PHQ-2) total score [Reported]", 6, ("phq-2", 6)),
        ("PHQ-9 modified for teens: total", 11, ("phq-9-teen", 11)),
        ("Edinburgh Postnatal Depression Scale total", 14, ("epds", 14)),
        ("GAD-7 score", 21, ("gad-7", 21)),
        ("HAMA total", 30, ("ham-a", 30)),
    ],
    ids=str,
)
def test_an_unambiguously_named_total_is_a_score_in_every_representation(name, value, expected):
    for build_chart in QUESTION_BUILDERS:
        assert get_score_totals(build_chart(name, value)) == [expected], build_chart


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PHQ-9 total score", 28),
        ("PHQ-9 total score", -1),
        ("PHQ-9 total score", 12.5),
        ("PHQ-9 total score", "Moderate"),
        ("PHQ-9 total score", True),
        ("PHQ-9 total score", build_quantity(20, unit="%")),
        ("PHQ-9 total score", build_quantity(20, unit="T-score")),
        ("PHQ-9 total score", build_quantity(20, comparator=">")),
        ("PHQ-9 interpretation", 3),
        ("PHQ-9 severity", 3),
        ("PHQ-9 % change", 20),
        ("PHQ-9 T-score", 20),
        ("PHQ-9 target score", 12),
        ("Previous PHQ-9 score", 20),
        ("Days since PHQ-9", 20),
        ("Caregiver PHQ-9 score", 20),
        ("Mood total severity score [Observed PHQ-9 CMS]", 20),
        ("PHQ-8 total", 20),
        ("PHQ-15 total", 20),
        ("PHQ total", 20),
        ("HAM-D total", 20),
        ("BDI score", 20),
        ("HAMA", 30),
        ("GAD-65 antibody", 20),
    ],
    ids=str,
)
def test_an_invalid_value_or_ambiguous_name_gives_no_score_and_no_card(name, value):
    for build_chart in QUESTION_BUILDERS:
        result = assess_chart(build_chart(name, value))
        assert (result.scores, result.findings) == ((), ()), build_chart


@pytest.mark.parametrize(
    "name", ["PHQ-9 item 9", "R PHQ9 Q09", "PHQ-9 suicidal thoughts", "EPDS item 10", "C-SSRS Q2"]
)
def test_a_self_harm_item_from_text_warns_if_positive(name):
    for build_chart in QUESTION_BUILDERS:
        findings = get_findings_by_code(build_chart(name, 1))
        assert list(findings) == ["selfharm"]
        assert findings["selfharm"].indicator == "warning"
        assert "from text" in findings["selfharm"].summary.lower()
        assert get_findings_by_code(build_chart(name, 0)) == {}


def test_a_negative_item_from_text_does_not_lower_a_coded_positive():
    chart = build_empty_chart().add_observation("44260-8", 2, days_ago=5)
    add_text_observation(chart, "PHQ-9 item 9", 0)

    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"


@pytest.mark.parametrize("build_chart", [build_component, build_response])
def test_the_parent_name_identifies_the_instrument(build_chart):
    assert get_score_totals(build_chart("Total score", 14, "PHQ-9")) == [("phq-9", 14)]
    assert get_score_totals(build_chart("Depression", 2, "PHQ-9")) == []
    assert get_score_totals(build_chart("Total score", 14, "AUDIT")) == []
    assert list(get_findings_by_code(build_chart("Item 9", 2, "PHQ-9"))) == ["selfharm"]


def test_a_link_id_is_a_total_only_if_it_contains_a_word_for_total():
    item_chart = build_empty_chart().add_answers({"phq2": 3, "phq9": 0}, days_ago=1)
    total_chart = build_empty_chart().add_answers({"phq9_total": 12}, days_ago=1)

    assert get_score_totals(item_chart) == []
    assert get_score_totals(total_chart) == [("phq-9", 12)]


def test_a_display_that_contradicts_the_text_gives_no_score():
    code = {"text": "PHQ-9", "coding": [{"code": "7", "display": "PHQ-9 interpretation"}]}

    assert get_score_totals(add_text_observation(build_empty_chart(), "", 3, code=code)) == []
