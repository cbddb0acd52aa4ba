"""The state and next step in the text of the `progress` finding."""

import pytest

from cds_service.demo.patients import CBT
from tests.support.charts import (
    SERTRALINE_25,
    SERTRALINE_50,
    SERTRALINE_100,
    VENLAFAXINE_150,
    build_diagnosed_chart,
    build_empty_chart,
    build_treated_chart,
    get_findings_by_code,
    get_progress_text,
)
from tests.support.reasons_and_steps import get_step_kinds

NINETY_DAY_SUPPLY = {"expectedSupplyDuration": {"value": 90, "code": "d"}}


def build_weekly_therapy(*, days_ago):
    chart = build_diagnosed_chart(days_ago=days_ago)
    for session_days_ago in range(days_ago, 0, -7):
        chart.add_procedure(CBT, days_ago=session_days_ago)
    return chart


# Each case is a chart, the prefix of its summary and a substring of its next step.
NEXT_STEP_CASES = {
    "PHQ-9 of 10, no diagnosis": (
        build_empty_chart().add_phq9(10, days_ago=3),
        "Positive",
        "Assess for depression",
    ),
    "PHQ-2 of 3": (
        build_empty_chart().add_observation("55758-7", 3, days_ago=3),
        "Positive",
        "Follow up with a PHQ-9",
    ),
    "postpartum EPDS of 13": (
        build_empty_chart().add_observation("99046-5", 13, days_ago=3),
        "Positive",
        "Assess for",
    ),
    "untreated": (
        build_diagnosed_chart(days_ago=3),
        "Depression, with no current",
        "Agree a treatment",
    ),
    "untreated and mild": (
        build_diagnosed_chart(days_ago=20).add_phq9(9, days_ago=0),
        "Depression, with no current",
        "Discuss options",
    ),
    "13 days on a drug": (
        build_treated_chart(days_ago=13),
        "Depression, too early",
        "within 2 weeks of starting",
    ),
    "14 days, not measured since": (
        build_treated_chart(days_ago=14),
        "Depression, too early",
        "Measure with a PHQ-9",
    ),
    "week 3, down 17%": (
        build_treated_chart(days_ago=21).add_phq9(15, days_ago=0),
        "Depression not responding",
        "Review dose",
    ),
    "week 3, down 22%": (
        build_treated_chart(days_ago=21).add_phq9(14, days_ago=0),
        "Depression improving",
        "Continue, and",
    ),
    "day 41, no better": (
        build_treated_chart(days_ago=41).add_phq9(17, days_ago=0),
        "Depression not responding",
        "too early",
    ),
    "day 42, no better": (
        build_treated_chart(days_ago=42).add_phq9(17, days_ago=0),
        "Depression not responding",
        "change or aug",
    ),
    "halved": (
        build_treated_chart(days_ago=60).add_phq9(9, days_ago=0),
        "Depression responding",
        "aiming for remission",
    ),
    "a point short of halved": (
        build_treated_chart(days_ago=60).add_phq9(10, days_ago=0),
        "Depression, part",
        "change or augment",
    ),
    "up 4 points": (
        build_treated_chart(days_ago=21).add_phq9(22, days_ago=0),
        "Depression not responding",
        "Review dose",
    ),
    "up 5 points": (
        build_treated_chart(days_ago=21).add_phq9(23, days_ago=0),
        "Depression worse",
        "Review at this visit",
    ),
    "a score 30 days old": (
        build_treated_chart(days_ago=90).add_phq9(17, days_ago=30),
        "Depression not",
        "change or augment",
    ),
    "a score 31 days old": (
        build_treated_chart(days_ago=90).add_phq9(17, days_ago=31),
        "Depression not",
        "change or augment",
    ),
    "a response 31 days old": (
        build_treated_chart(days_ago=90).add_phq9(8, days_ago=31),
        "Depression resp",
        "Measure with a PHQ-9",
    ),
    "no score for 181 days": (
        build_treated_chart(days_ago=181),
        "Depression score due",
        "Measure with a PHQ-9",
    ),
    "too low a dose": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(SERTRALINE_25, days_ago=60)
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "The usual minimum is 50 mg",
    ),
    "dose unknown": (
        build_diagnosed_chart(days_ago=41)
        .add_drug(SERTRALINE_50, days_ago=41, tablets_per_day=None)
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "Confirm the dose",
    ),
    "dose raised 27 days ago": (
        build_treated_chart(days_ago=70)
        .add_drug(SERTRALINE_100, days_ago=27)
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "Give the recent change 4 weeks",
    ),
    "dose raised 28 days ago": (
        build_treated_chart(days_ago=70)
        .add_drug(SERTRALINE_100, days_ago=28)
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "change or augment",
    ),
    "aripiprazole added last week": (
        build_treated_chart(days_ago=70)
        .add_named_drug("aripiprazole 5 mg tablet", days_ago=7)
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "Give the recent change 4 weeks",
    ),
    "179 days in remission": (
        build_treated_chart(days_ago=240).add_phq9(3, days_ago=179).add_phq9(2, days_ago=5),
        "Depression in remission",
        "Continue the same dose until at least 2 Jun 2026",
    ),
    "180 days in remission": (
        build_treated_chart(days_ago=240).add_phq9(3, days_ago=180).add_phq9(2, days_ago=5),
        "Depression in remission",
        "maintenance or a gradual stop",
    ),
    "stopped soon after remission": (
        build_diagnosed_chart(days_ago=150)
        .add_drug(SERTRALINE_50, days_ago=150, duration_days=100)
        .add_phq9(3, days_ago=70)
        .add_phq9(3, days_ago=5),
        "Depression in remission",
        "discuss restarting",
    ),
    "remitted with no drug": (
        build_diagnosed_chart(days_ago=90).add_phq9(3, days_ago=5),
        "Depression in remission",
        "signs of relapse",
    ),
    "residual symptoms": (
        build_diagnosed_chart(days_ago=400).add_phq9(3, days_ago=300).add_phq9(7, days_ago=5),
        "Residual",
        "Review the symptoms",
    ),
    "the drug ended, still ill": (
        build_diagnosed_chart(days_ago=90)
        .add_drug(SERTRALINE_50, days_ago=90, duration_days=30)
        .add_phq9(16, days_ago=0),
        "Depression, with no current",
        "Ask what is being taken",
    ),
    "CBT for 41 days": (
        build_weekly_therapy(days_ago=41).add_phq9(17, days_ago=0),
        "Depression, too early",
        "Keep on",
    ),
    "CBT for 42 days": (
        build_weekly_therapy(days_ago=42).add_phq9(17, days_ago=0),
        "Depression not",
        "Review attendance",
    ),
    "relapse after years": (
        build_diagnosed_chart(days_ago=2000)
        .add_drug(SERTRALINE_50, days_ago=2000, duration_days=300)
        .add_phq9(2, days_ago=1900)
        .add_phq9(16, days_ago=2),
        "Depression, with no current",
        "A new episode from 30 May 2026",
    ),
    "relapse during maintenance": (
        build_treated_chart(days_ago=700)
        .add_drug(SERTRALINE_50, days_ago=400)
        .add_drug(SERTRALINE_50, days_ago=100)
        .add_phq9(2, days_ago=600)
        .add_phq9(16, days_ago=2),
        "Depression relapse: PHQ-9 2 → 16",
        "Review at this visit",
    ),
    "mild symptoms after remission on the drug": (
        build_empty_chart()
        .add_condition("F32.0", days_ago=90)
        .add_phq9(11, days_ago=90)
        .add_drug(SERTRALINE_50, days_ago=90)
        .add_phq9(4, days_ago=40)
        .add_phq9(7, days_ago=0),
        "Depression, not in remission",
        "Symptoms have returned",
    ),
    "months on a drug, and a first score of 6": (
        build_empty_chart()
        .add_condition("F33.1", days_ago=300)
        .add_drug(SERTRALINE_50, days_ago=300)
        .add_phq9(6, days_ago=1),
        "Depression, not in remission",
        "cannot show how much",
    ),
    "a baseline of 3 cannot show failure": (
        build_empty_chart()
        .add_condition("F32.0", days_ago=60)
        .add_phq9(3, days_ago=60)
        .add_drug(SERTRALINE_50, days_ago=60)
        .add_phq9(6, days_ago=1),
        "Depression, not in remission",
        "cannot show how much",
    ),
    "a remission code carried forward": (
        build_treated_chart(days_ago=60)
        .add_phq9(17, days_ago=3)
        .add_condition("F32.5", days_ago=1),
        "Depression not responding",
        "change or augment",
    ),
    "postpartum depression": (
        build_treated_chart(days_ago=60, code="F53.0", age=29).add_phq9(8, days_ago=0),
        "Depression responding",
        "aiming for remission",
    ),
    "aged 17": (
        build_treated_chart(days_ago=60, age=17).add_phq9(17, days_ago=0),
        "Depression not",
        "Seek specialist review",
    ),
    "aged 18": (
        build_treated_chart(days_ago=60, age=18).add_phq9(17, days_ago=0),
        "Depression not",
        "change or augment",
    ),
    "pregnant": (
        build_treated_chart(days_ago=60)
        .add_condition("77386006", days_ago=100)
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "Seek specialist review",
    ),
    "a pregnancy left active for years": (
        build_treated_chart(days_ago=60)
        .add_condition("77386006", days_ago=900)
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "change or augment",
    ),
    "bipolar illness, resolved": (
        build_treated_chart(days_ago=60)
        .add_condition("F31.9", days_ago=3000, status="resolved")
        .add_phq9(17, days_ago=0),
        "Depression not responding",
        "Seek specialist review",
    ),
    "psychotic depression": (
        build_treated_chart(days_ago=60, code="F32.3").add_phq9(17, days_ago=0),
        "Depression not",
        "Seek special",
    ),
    "worse than when the second drug began": (
        build_diagnosed_chart(days_ago=90)
        .add_drug(SERTRALINE_50, days_ago=90, duration_days=69)
        .add_phq9(11, days_ago=21)
        .add_drug(VENLAFAXINE_150, days_ago=21)
        .add_phq9(14, days_ago=0),
        "Depression not responding",
        "The score was 11 when venlafaxine began",
    ),
    "better than when the second drug began": (
        build_diagnosed_chart(days_ago=90)
        .add_drug(SERTRALINE_50, days_ago=90, duration_days=69)
        .add_phq9(20, days_ago=21)
        .add_drug(VENLAFAXINE_150, days_ago=21)
        .add_phq9(16, days_ago=0),
        "Depression improving",
        "Continue, and",
    ),
    "trazodone with no dose does not hide a failed trial": (
        build_treated_chart(days_ago=60)
        .add_named_drug("trazodone", days_ago=10, tablets_per_day=None)
        .add_phq9(17, days_ago=0),
        "Depression not responding: PHQ-9 18 → 17; 8 weeks on sertraline",
        "change or augment",
    ),
    "in remission, and the supply has run out": (
        build_diagnosed_chart(days_ago=91)
        .add_drug(SERTRALINE_50, days_ago=91, dispenseRequest=NINETY_DAY_SUPPLY)
        .add_phq9(3, days_ago=20),
        "Depression in remission since 12 May 2026: PHQ-9 18 → 3; sertraline not renewed",
        "Ask whether it is still taken",
    ),
    "bipolar depression": (
        build_empty_chart().add_condition("F31.32", days_ago=30).add_phq9(18, days_ago=2),
        "Positive depression screen: PHQ-9 18 on 30 May 2026, with bipolar illness",
        "mixed symptoms",
    ),
    "an unidentified drug is not no treatment": (
        build_diagnosed_chart(days_ago=20).add_drug("99999999", days_ago=20),
        "Depression, not in remission",
        "Check the medication list",
    ),
}


@pytest.mark.parametrize(
    ("chart", "summary_prefix", "step_text"), NEXT_STEP_CASES.values(), ids=NEXT_STEP_CASES
)
def test_the_progress_text_gives_the_state_and_the_next_step(chart, summary_prefix, step_text):
    text = get_progress_text(chart)
    assert text.startswith(summary_prefix)
    assert step_text in text
    assert len(text.splitlines()[0]) < 140
    has_change_step = not get_step_kinds(chart).isdisjoint({"change", "resistant"})
    assert has_change_step == ("change or aug" in step_text)


def test_the_summary_gives_scores_weeks_drug_and_dose():
    chart = build_treated_chart(days_ago=56).add_phq9(8, days_ago=0)
    summary = get_findings_by_code(chart)["progress"].summary
    assert summary == "Depression responding: PHQ-9 18 → 8; 8 weeks on sertraline 50 mg"
