"""The indicator and text of the `selfharm` finding, and its effect on other findings."""

import re

import pytest

from tests.support.charts import (
    build_empty_chart,
    build_perlis_chart,
    build_treated_chart,
    get_findings_by_code,
)
from tests.support.orders import get_order_findings
from tests.support.reasons_and_steps import has_continuation_step


def build_positive_answer(*, days_ago):
    return build_empty_chart().add_phq9(12, days_ago=days_ago, item9=1)


NEGATIVE_SCREEN = [0, 0]
INDICATOR_CASES = {
    "30 days ago": (build_positive_answer(days_ago=30), "critical"),
    "31 days ago": (build_positive_answer(days_ago=31), "warning"),
    "365 days ago": (build_positive_answer(days_ago=365), "warning"),
    "366 days ago": (build_positive_answer(days_ago=366), None),
    "on an unfinished form": (
        build_empty_chart().add_form("phq-9", [None] * 8 + [2], days_ago=1, status="in-progress"),
        "critical",
    ),
    "entered in error": (
        build_empty_chart().add_observation("44260-8", 2, days_ago=1, status="entered-in-error"),
        None,
    ),
    "undated": (
        build_empty_chart()
        .add_observation("44260-8", 1, days_ago=0, effectiveDateTime=None)
        .add_phq9(2, days_ago=1, item9=0),
        "warning",
    ),
    "dated only by last month": (
        build_empty_chart().add_observation("44260-8", 1, days_ago=0, effectiveDateTime="2026-05"),
        "critical",
    ),
    "on the EPDS": (build_empty_chart().add_observation("epds.10", 1, days_ago=1), "critical"),
    "on the QIDS-SR": (build_empty_chart().add_observation("65513-4", 1, days_ago=1), "critical"),
    "on the HAM-D": (build_empty_chart().add_observation("ham-d-17.3", 2, days_ago=1), "critical"),
    "lowered two days later by another instrument": (
        build_positive_answer(days_ago=5).add_observation("65513-4", 0, days_ago=3),
        "warning",
    ),
    "not lowered the next day, with no times": (
        build_positive_answer(days_ago=5).add_phq9(9, days_ago=4, item9=0),
        "critical",
    ),
    "lowered, on day 30": (
        build_positive_answer(days_ago=30).add_phq9(3, days_ago=1, item9=0),
        "warning",
    ),
    "lowered, on day 31": (
        build_positive_answer(days_ago=31).add_phq9(3, days_ago=1, item9=0),
        None,
    ),
    "not lowered by an earlier negative": (
        build_positive_answer(days_ago=31).add_phq9(3, days_ago=40, item9=0),
        "warning",
    ),
    "positive again after a negative": (
        build_positive_answer(days_ago=20)
        .add_phq9(3, days_ago=10, item9=0)
        .add_phq9(9, days_ago=2, item9=1),
        "critical",
    ),
    "not cleared on the same day": (
        build_positive_answer(days_ago=5).add_observation("65513-4", 0, days_ago=5),
        "critical",
    ),
    "not cleared by a total": (
        build_positive_answer(days_ago=5).add_phq9(0, days_ago=1),
        "critical",
    ),
    "not cleared by a PHQ-2": (
        build_positive_answer(days_ago=5).add_form("phq-2", [0, 0], days_ago=1),
        "critical",
    ),
    "a same-day C-SSRS with no time": (
        build_positive_answer(days_ago=5).add_form("c-ssrs", NEGATIVE_SCREEN, days_ago=5),
        "critical",
    ),
    "a C-SSRS the next day": (
        build_positive_answer(days_ago=5).add_form("c-ssrs", NEGATIVE_SCREEN, days_ago=4),
        "warning",
    ),
    "C-SSRS lifetime behaviour alone": (
        build_empty_chart().add_form("c-ssrs", [0, 0, 0, 0, 0, 1, 0], days_ago=1),
        None,
    ),
    "C-SSRS intent is not lowered by a negative": (
        build_empty_chart()
        .add_form("c-ssrs", [1, 1, 1, 1], days_ago=9)
        .add_phq9(3, days_ago=1, item9=0),
        "critical",
    ),
    "an attempt is not lowered by a negative": (
        build_empty_chart().add_condition("T14.91XA", days_ago=30).add_phq9(3, days_ago=1, item9=0),
        "critical",
    ),
    "an attempt on day 31": (
        build_empty_chart().add_condition("T14.91XA", days_ago=31).add_phq9(3, days_ago=1, item9=0),
        "warning",
    ),
    "an attempt on day 365": (
        build_empty_chart()
        .add_condition("T14.91XA", days_ago=365)
        .add_phq9(3, days_ago=1, item9=0),
        "warning",
    ),
    "an attempt on day 366": (build_empty_chart().add_condition("T14.91XA", days_ago=366), None),
    "a resolved attempt": (
        build_empty_chart().add_condition("T14.91XA", days_ago=30, status="resolved"),
        "critical",
    ),
    "an attempt before a negative C-SSRS": (
        build_empty_chart()
        .add_condition("T14.91XA", days_ago=9)
        .add_form("c-ssrs", NEGATIVE_SCREEN, days_ago=1),
        "critical",
    ),
    "a C-SSRS plan on day 365": (
        build_empty_chart()
        .add_form("c-ssrs", [1, 1, 1, 1, 1], days_ago=365)
        .add_form("c-ssrs", NEGATIVE_SCREEN, days_ago=1),
        "warning",
    ),
    "ideation before a negative": (
        build_empty_chart().add_condition("R45.851", days_ago=5).add_phq9(3, days_ago=1, item9=0),
        "warning",
    ),
    "resolved ideation on day 30": (
        build_empty_chart().add_condition("R45.851", days_ago=30, status="resolved"),
        "warning",
    ),
    "resolved ideation on day 31": (
        build_empty_chart().add_condition("R45.851", days_ago=31, status="resolved"),
        None,
    ),
    "active ideation on day 31": (
        build_empty_chart().add_condition("R45.851", days_ago=31),
        "warning",
    ),
    "two PHQ-9s on one day, one of 20": (
        build_empty_chart().add_phq9(20, days_ago=3).add_form("phq-9", [1] * 8, days_ago=3),
        "warning",
    ),
    "PHQ-9 of 20, then a negative item 9": (
        build_empty_chart().add_phq9(20, days_ago=3).add_observation("44260-8", 0, days_ago=2),
        None,
    ),
    "recorded ideation": (build_empty_chart().add_condition("R45.851", days_ago=3), "critical"),
    "a history code": (build_empty_chart().add_condition("Z91.51", days_ago=3), None),
    "PHQ-9 of 19 with no item 9": (build_empty_chart().add_phq9(19, days_ago=3), None),
    "PHQ-9 of 20 with no item 9": (build_empty_chart().add_phq9(20, days_ago=3), "warning"),
    "PHQ-9 of 20 with item 9 at zero": (
        build_empty_chart().add_phq9(20, days_ago=3, item9=0),
        None,
    ),
    "PHQ-9 of 25 implies a positive item 9": (
        build_empty_chart().add_phq9(25, days_ago=3),
        "critical",
    ),
    "PHQ-9 of 25 with item 9 at zero": (
        build_empty_chart().add_phq9(25, days_ago=3, item9=0),
        "critical",
    ),
    "a stated 25 that its items refute": (
        build_empty_chart().add_answers(
            {f"phq-9.{item_number}": 0 for item_number in range(1, 10)} | {"phq-9.total": 25},
            days_ago=3,
        ),
        None,
    ),
    "a preliminary 25": (
        build_empty_chart().add_observation("44261-6", 25, days_ago=1, status="preliminary"),
        "critical",
    ),
    "an undated 25": (
        build_empty_chart().add_observation("44261-6", 25, days_ago=1, effectiveDateTime=None),
        "warning",
    ),
    "EPDS of 27": (build_empty_chart().add_observation("99046-5", 27, days_ago=1), None),
    "EPDS of 28": (build_empty_chart().add_observation("99046-5", 28, days_ago=1), "critical"),
    "a severe form that skips item 9": (
        build_empty_chart().add_form("phq-9", [3] * 8, days_ago=1),
        "warning",
    ),
    "not cleared by a screen with an unread answer": (
        build_positive_answer(days_ago=5).add_answers(
            {"c-ssrs.1": 0, "c-ssrs.2": 0, "c-ssrs.7": "?"}, days_ago=1
        ),
        "critical",
    ),
    "not moved to an old panel's date": (
        build_empty_chart()
        .add_observation("44260-8", 1, days_ago=1)
        .add_observation(
            "44249-1", None, days_ago=400, hasMember=[{"reference": "Observation/p1-1"}]
        ),
        "critical",
    ),
    "not moved to an old form's date": (
        build_empty_chart()
        .add_form("phq-9", [1], days_ago=400)
        .add_observation(
            "44260-8", 1, days_ago=1, derivedFrom=[{"reference": "QuestionnaireResponse/p1-1"}]
        ),
        "critical",
    ),
    "an old entry with a new onset": (
        build_empty_chart().add_condition("R45.851", days_ago=900, onsetDateTime="2026-05-30"),
        "critical",
    ),
    "an opioid overdose": (build_empty_chart().add_condition("T40.2X2A", days_ago=3), "critical"),
    "an accidental opioid overdose": (
        build_empty_chart().add_condition("T40.2X1A", days_ago=3),
        None,
    ),
    "hanging": (build_empty_chart().add_condition("T71.162A", days_ago=3), "critical"),
    "an attempt on the full C-SSRS": (
        build_empty_chart().add_observation("93255-8", True, days_ago=3),
        "critical",
    ),
}


@pytest.mark.parametrize(
    ("chart", "expected_indicator"), INDICATOR_CASES.values(), ids=INDICATOR_CASES
)
def test_the_indicator_depends_on_the_record_its_age_and_later_answers(chart, expected_indicator):
    finding = get_findings_by_code(chart).get("selfharm")
    assert (finding and finding.indicator) == expected_indicator


def test_a_severe_total_alone_says_that_the_answer_is_unavailable():
    findings = get_findings_by_code(build_empty_chart().add_phq9(22, days_ago=3))
    assert "unavailable" in findings["selfharm"].summary


@pytest.mark.parametrize(("display", "should_warn"), [("Never", False), ("Yes, quite often", True)])
def test_the_self_harm_item_of_the_epds_is_read_by_its_loinc_code(display, should_warn):
    answer = {"coding": [{"system": "http://loinc.org", "code": "unlisted", "display": display}]}
    chart = build_empty_chart().add_observation(
        "71353-7", None, days_ago=2, valueCodeableConcept=answer
    )
    assert list(get_findings_by_code(chart)) == ["selfharm"] * should_warn


def build_timed_chart(*answers):
    chart = build_empty_chart()
    for code, value, instant in answers:
        chart.add_observation(code, value, days_ago=0, effectiveDateTime=instant)
    return chart


POSITIVE_AT_9_PM = ("44260-8", 3, "2026-05-28T21:00:00-05:00")


@pytest.mark.parametrize(
    ("codes", "instant", "expected_indicator"),
    [
        (["44260-8"], "2026-05-29T00:00:00Z", "critical"),  # two hours earlier
        (["44260-8"], "2026-05-30T01:59:59Z", "critical"),  # one second under 24 hours
        (["44260-8"], "2026-05-30T02:00:00Z", "warning"),
        (["44260-8"], "2026-05-29T21:00:00-05:00", "warning"),
        (["93246-7", "93247-5"], "2026-05-29T01:59:00Z", "critical"),  # one minute earlier
        (["93246-7", "93247-5"], "2026-05-28T20:00:00-05:00", "critical"),
        (["93246-7", "93247-5"], "2026-05-28T21:05:00-05:00", "warning"),
        (["93246-7", "93247-5"], "2026-05-27T23:30:00-12:00", "critical"),
        (["93246-7"], "2026-05-31T09:00:00Z", "critical"),  # an incomplete screen
    ],
)
def test_a_negative_answer_is_ordered_by_instant(codes, instant, expected_indicator):
    chart = build_timed_chart(POSITIVE_AT_9_PM, *((code, 0, instant) for code in codes))
    assert get_findings_by_code(chart)["selfharm"].indicator == expected_indicator


def test_a_lowered_card_shows_both_answers():
    chart = build_empty_chart().add_phq9(23, days_ago=5, item9=3).add_phq9(20, days_ago=1, item9=0)
    finding = get_findings_by_code(chart)["selfharm"]

    assert finding.summary == "Positive self-harm answer on the PHQ-9 on 27 May 2026"
    assert "item 9 was: nearly every day" in finding.detail
    assert "on the PHQ-9 on 31 May 2026, was negative" in finding.detail


@pytest.mark.parametrize(
    ("code", "value", "expected_text"),
    [
        ("44260-8", 1, "item 9 was: several days"),
        ("44260-8", 2, "item 9 was: more than half the days"),
        ("epds.10", 2, "item 10 was: sometimes"),
        ("65513-4", 2, "item 12 was: 2 of 3"),
    ],
)
def test_the_card_says_how_often_the_thoughts_occurred(code, value, expected_text):
    chart = build_empty_chart().add_observation(code, value, days_ago=1)
    assert expected_text in get_findings_by_code(chart)["selfharm"].detail


def test_an_attempt_is_still_reported_after_many_later_answers():
    chart = build_empty_chart().add_condition("T14.91XA", days_ago=200)
    for days_ago in range(1, 8):
        chart.add_phq9(12, days_ago=days_ago, item9=1)
    assert "Suicide attempt on 13 Nov 2025" in get_findings_by_code(chart)["selfharm"].detail


@pytest.mark.parametrize(("days_ago", "is_shown"), [(31, True), (365, True), (366, False)])
@pytest.mark.parametrize(
    "build_chart", [build_empty_chart, lambda: build_treated_chart(days_ago=20)]
)
def test_a_lowered_answer_keeps_a_line_in_progress(build_chart, days_ago, is_shown):
    chart = (
        build_chart()
        .add_observation("44260-8", 2, days_ago=days_ago)
        .add_observation("44260-8", 0, days_ago=10)
    )

    findings = get_findings_by_code(chart)

    text = "".join(finding.summary + finding.detail for finding in findings.values())
    assert ("Positive self-harm answer on the PHQ-9" in text) == is_shown
    assert ("on 22 May 2026, was negative" in text) == is_shown
    assert {(code, finding.indicator) for code, finding in findings.items()} <= {
        ("progress", "info")
    }


REASSURANCE_PATTERN = re.compile(
    r"responding|improving|in remission|as usual|early signs|gradual stop"
)
REASSURING_CHARTS = {
    "responding": lambda: build_treated_chart(days_ago=60).add_phq9(8, days_ago=1),
    "improving": lambda: build_treated_chart(days_ago=20).add_phq9(14, days_ago=1),
    "in remission": lambda: build_treated_chart(days_ago=90).add_phq9(2, days_ago=30),
    "on maintenance": lambda: (
        build_treated_chart(days_ago=300).add_phq9(2, days_ago=250).add_phq9(2, days_ago=1)
    ),
    "off treatment": lambda: (
        build_empty_chart()
        .add_condition("F32.1", days_ago=200)
        .add_phq9(15, days_ago=200)
        .add_phq9(2, days_ago=100)
    ),
    "a low risk of resistance": build_perlis_chart,
}


@pytest.mark.parametrize("build_chart", REASSURING_CHARTS.values(), ids=REASSURING_CHARTS)
@pytest.mark.parametrize("days_ago", [0, 200])
def test_no_finding_reassures_while_a_self_harm_finding_is_shown(build_chart, days_ago):
    def get_card_text(chart):
        return " ".join(
            finding.summary + finding.detail for finding in get_findings_by_code(chart).values()
        )

    assert REASSURANCE_PATTERN.search(get_card_text(build_chart()))

    attempt_chart = build_chart().add_condition("T14.91XA", days_ago=days_ago)
    text = get_card_text(attempt_chart)

    assert not REASSURANCE_PATTERN.search(text)
    assert "Assess suicide risk first" in text
    assert not has_continuation_step(attempt_chart)


@pytest.mark.parametrize(
    ("chart", "drug", "should_warn"),
    [
        (build_empty_chart().add_condition("T14.91XA", days_ago=4000), "amitriptyline 25 mg", True),
        (build_empty_chart().add_condition("Z91.51", days_ago=3), "nortriptyline 50 mg", True),
        (
            build_empty_chart().add_form("c-ssrs", [0, 0, 0, 0, 0, 1, 0], days_ago=900),
            "amitriptyline 25 mg",
            True,
        ),
        (build_empty_chart().add_condition("Z91.51", days_ago=3), "sertraline 50 mg", False),
        (build_empty_chart().add_condition("Z91.51", days_ago=3), "doxepin 5% cream", False),
        (build_positive_answer(days_ago=400), "amitriptyline 25 mg", False),
    ],
)
def test_an_order_toxic_in_overdose_warns_after_self_harm_at_any_time(chart, drug, should_warn):
    findings = get_order_findings(chart, chart.build_named_draft(drug))
    indicators = [
        finding.indicator for finding in findings.values() if "overdose" in finding.summary
    ]
    assert indicators == ["warning"] * should_warn


def test_a_same_day_screen_with_no_time_is_shown_and_not_requested_again():
    chart = build_positive_answer(days_ago=5).add_form("c-ssrs", NEGATIVE_SCREEN, days_ago=5)
    finding = get_findings_by_code(chart)["selfharm"]

    assert "no time shows that it came later" in finding.detail
    assert finding.actions == ()


@pytest.mark.parametrize(
    ("time", "expected_indicator"), [("00:00:00", "critical"), ("00:00:01", "warning")]
)
def test_a_screen_at_the_same_instant_is_not_later(time, expected_indicator):
    chart = build_empty_chart().add_observation(
        "44260-8", 1, days_ago=0, effectiveDateTime="2026-05-30T00:00:00Z"
    )
    chart.add_form("c-ssrs", NEGATIVE_SCREEN, days_ago=0, authored=f"2026-05-30T{time}Z")

    assert get_findings_by_code(chart)["selfharm"].indicator == expected_indicator
