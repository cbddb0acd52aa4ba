"""A record matched by text can add to what coded records show, and cannot lower it."""

from tests.support.charts import (
    assess_chart,
    build_empty_chart,
    build_treated_chart,
    get_findings_by_code,
)
from tests.support.questions import add_text_observation


def test_a_low_text_score_does_not_change_the_coded_course():
    chart = build_treated_chart(days_ago=70).add_phq9(17, days_ago=5)
    expected = assess_chart(chart)

    assessment = assess_chart(add_text_observation(chart, "PHQ-9 score", 2, days_ago=1))

    assert (assessment.phase, assessment.failed_trials) == ("acute", 1)
    assert assessment.findings == expected.findings


def test_a_negative_text_screen_does_not_cancel_a_coded_positive_screen():
    chart = build_empty_chart().add_phq9(18, days_ago=9)
    add_text_observation(chart, "PHQ-2 score", 0, days_ago=1)

    assert assess_chart(chart).phase == "suspected"


def test_a_high_text_score_ends_a_coded_remission():
    chart = build_treated_chart(days_ago=70).add_phq9(3, days_ago=20)
    assessment = assess_chart(add_text_observation(chart, "PHQ-9 score", 19, days_ago=1))

    assert assessment.phase == "acute"
    assert assessment.findings[0].summary.endswith("(from text: confirm)")


def test_a_text_denial_does_not_lower_a_coded_answer():
    chart = build_empty_chart().add_phq9(4, days_ago=100, item9=1)
    expected = get_findings_by_code(chart)

    add_text_observation(chart, "PHQ-9 item 9", 0, days_ago=5)

    assert get_findings_by_code(chart) == expected


def test_a_text_attempt_is_named_on_a_critical_card_of_coded_records():
    chart = build_empty_chart().add_phq9(4, days_ago=9, item9=1)
    chart.add_resource(
        "Condition",
        {"code": {"text": "Suicide attempt"}, "recordedDate": chart.format_date(days_ago=2)},
    )

    finding = get_findings_by_code(chart)["selfharm"]

    assert finding.indicator == "critical"
    assert "Suicide attempt on 30 May 2026 (from text: confirm)" in finding.detail


def test_a_later_text_score_does_not_hide_an_unfinished_form_beside_another_gap():
    chart = build_empty_chart()
    # Four PHQ-9 items, which add up to 12.
    for item_code in ("44259-0", "44254-1", "44251-7", "44258-2"):
        chart.add_observation(item_code, 3, days_ago=20)
    chart.add_observation("44261-6", 20, days_ago=30, valueQuantity="malformed")
    add_text_observation(chart, "PHQ-9 total score", 2, days_ago=2)

    assert "already adds up to 12" in get_findings_by_code(chart)["incompletedata"].detail
