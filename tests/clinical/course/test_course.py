"""The phase, episodes, baseline and trial counts of the course."""

import pytest

from tests.support.charts import (
    BUPROPION_300,
    SERTRALINE_25,
    SERTRALINE_50,
    SERTRALINE_100,
    VENLAFAXINE_150,
    assess_chart,
    build_diagnosed_chart,
    build_empty_chart,
    build_treated_chart,
)


def build_unscored(*, days_ago):
    """Returns a chart with a diagnosis of major depression and no score."""
    return build_empty_chart().add_condition("F32.1", days_ago=days_ago)


PHASE_CASES = {
    "an empty chart": (build_empty_chart(), "none"),
    "premenstrual dysphoria is not depression": (
        build_empty_chart().add_condition("F32.81", days_ago=5),
        "none",
    ),
    "PHQ-9 of 9 with no diagnosis": (build_empty_chart().add_phq9(9, days_ago=5), "none"),
    "PHQ-9 of 10 with no diagnosis": (build_empty_chart().add_phq9(10, days_ago=365), "suspected"),
    "a positive screen over a year old": (build_empty_chart().add_phq9(10, days_ago=366), "none"),
    "a positive screen, then a negative": (
        build_empty_chart().add_phq9(14, days_ago=50).add_observation("55758-7", 0, days_ago=5),
        "none",
    ),
    "PHQ-2 of 3": (build_empty_chart().add_observation("55758-7", 3, days_ago=5), "suspected"),
    "PHQ-2 of 3, then a negative PHQ-9 that day": (
        build_empty_chart().add_observation("55758-7", 3, days_ago=5).add_phq9(6, days_ago=5),
        "none",
    ),
    "EPDS of 10": (build_empty_chart().add_observation("99046-5", 10, days_ago=5), "suspected"),
    "an undated score": (
        build_empty_chart().add_observation("44261-6", 15, days_ago=0, effectiveDateTime=None),
        "none",
    ),
    "a new diagnosis": (build_unscored(days_ago=180), "acute"),
    "an old diagnosis, never measured": (build_unscored(days_ago=181), "unmeasured"),
    "an old diagnosis with a recent score": (
        build_unscored(days_ago=900).add_phq9(12, days_ago=10),
        "acute",
    ),
    "PHQ-9 of 5 is not remission": (
        build_unscored(days_ago=90).add_phq9(15, days_ago=90).add_phq9(5, days_ago=5),
        "acute",
    ),
    "PHQ-9 of 4 is remission": (
        build_unscored(days_ago=90).add_phq9(15, days_ago=90).add_phq9(4, days_ago=5),
        "remission",
    ),
    "a full-remission code": (
        build_unscored(days_ago=400).add_condition("F32.5", days_ago=100),
        "remission",
    ),
    "partial remission is not remission": (
        build_unscored(days_ago=400).add_condition("F32.4", days_ago=100),
        "acute",
    ),
    "a score overrides a remission code": (
        build_unscored(days_ago=400).add_phq9(16, days_ago=30).add_condition("F32.5", days_ago=5),
        "acute",
    ),
    "a score overrides a repeated diagnosis": (
        build_unscored(days_ago=200).add_phq9(2, days_ago=30).add_condition("F32.1", days_ago=5),
        "remission",
    ),
    "residual symptoms after an episode": (
        build_unscored(days_ago=300)
        .add_phq9(15, days_ago=300)
        .add_phq9(3, days_ago=200)
        .add_phq9(9, days_ago=5),
        "remission",
    ),
    "a relapse": (
        build_unscored(days_ago=300)
        .add_phq9(15, days_ago=300)
        .add_phq9(3, days_ago=200)
        .add_phq9(10, days_ago=5),
        "acute",
    ),
    "a resolved diagnosis": (
        build_empty_chart().add_condition("F32.1", days_ago=900, status="resolved"),
        "remission",
    ),
    "a future abatement": (
        build_empty_chart().add_condition(
            "F32.1", days_ago=30, status="resolved", abatementDateTime="2026-09-01"
        ),
        "acute",
    ),
    "a diagnosis recorded tomorrow": (
        build_empty_chart().add_condition("F32.1", days_ago=-1, onsetDateTime="2026-01-01"),
        "none",
    ),
}


@pytest.mark.parametrize(("chart", "expected_phase"), PHASE_CASES.values(), ids=PHASE_CASES)
def test_the_diagnoses_and_scores_determine_the_phase(chart, expected_phase):
    assert assess_chart(chart).phase == expected_phase


# Each case is a chart, its failed trial count and its unresolved trial count.
TRIAL_COUNT_CASES = {
    "42 days without response": (
        build_treated_chart(days_ago=42).add_phq9(15, days_ago=0),
        1,
        0,
    ),
    "41 days is too early": (
        build_treated_chart(days_ago=41).add_phq9(15, days_ago=0),
        0,
        0,
    ),
    "improved by 50%": (build_treated_chart(days_ago=60).add_phq9(9, days_ago=0), 0, 0),
    "improved by just under 50%": (
        build_treated_chart(days_ago=60).add_phq9(10, days_ago=0),
        1,
        0,
    ),
    "below the minimum dose": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(SERTRALINE_25, days_ago=60)
        .add_phq9(15, days_ago=0),
        0,
        0,
    ),
    "dose unknown": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(SERTRALINE_50, days_ago=60, tablets_per_day=None)
        .add_phq9(15, days_ago=0),
        0,
        1,
    ),
    "never measured again": (build_treated_chart(days_ago=60), 0, 1),
    "27 days at a raised dose": (
        build_treated_chart(days_ago=70)
        .add_drug(SERTRALINE_100, days_ago=27)
        .add_phq9(15, days_ago=0),
        0,
        0,
    ),
    "28 days at a raised dose": (
        build_treated_chart(days_ago=70)
        .add_drug(SERTRALINE_100, days_ago=28)
        .add_phq9(15, days_ago=0),
        1,
        0,
    ),
    "remission on the drug, then a rise": (
        build_treated_chart(days_ago=70).add_phq9(4, days_ago=30).add_phq9(15, days_ago=0),
        0,
        0,
    ),
    "refills are one trial": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(SERTRALINE_50, days_ago=60, duration_days=30)
        .add_drug(SERTRALINE_50, days_ago=30, duration_days=30)
        .add_phq9(15, days_ago=0),
        1,
        0,
    ),
    "two drugs started together": (
        build_treated_chart(days_ago=60)
        .add_drug(BUPROPION_300, days_ago=60)
        .add_phq9(15, days_ago=0),
        1,
        0,
    ),
    "no baseline": (
        build_unscored(days_ago=60).add_drug(SERTRALINE_50, days_ago=60).add_phq9(10, days_ago=0),
        1,
        0,
    ),
    "two consecutive trials": (
        build_diagnosed_chart(days_ago=120)
        .add_drug(SERTRALINE_50, days_ago=120, duration_days=60)
        .add_phq9(16, days_ago=60)
        .add_drug(VENLAFAXINE_150, days_ago=60)
        .add_phq9(15, days_ago=0),
        2,
        0,
    ),
    "a new episode inherits no trial": (
        build_diagnosed_chart(days_ago=400)
        .add_drug(SERTRALINE_50, days_ago=400, duration_days=60)
        .add_phq9(16, days_ago=340)
        .add_phq9(2, days_ago=200)
        .add_phq9(15, days_ago=5),
        0,
        0,
    ),
}


@pytest.mark.parametrize(
    ("chart", "failed_count", "unresolved_count"), TRIAL_COUNT_CASES.values(), ids=TRIAL_COUNT_CASES
)
def test_only_adequate_trials_of_the_current_episode_count_as_failed(
    chart, failed_count, unresolved_count
):
    assessment = assess_chart(chart)
    assert (assessment.failed_trials, assessment.unresolved_trials) == (
        failed_count,
        unresolved_count,
    )


def test_the_baseline_is_the_highest_score_around_the_start_of_treatment():
    chart = build_unscored(days_ago=140).add_drug(SERTRALINE_50, days_ago=100)
    chart.add_phq9(24, days_ago=131).add_phq9(14, days_ago=130)
    chart.add_phq9(17, days_ago=86).add_phq9(22, days_ago=85)
    assert assess_chart(chart).course.baseline.total == 17


@pytest.mark.parametrize(("remission_days", "episode_count"), [(59, 1), (60, 2)])
def test_an_episode_ends_after_60_days_of_remission(remission_days, episode_count):
    chart = (
        build_diagnosed_chart(days_ago=200)
        .add_phq9(3, days_ago=remission_days)
        .add_phq9(14, days_ago=0)
    )
    assert len(assess_chart(chart).course.episodes) == episode_count


def test_a_deceased_patient_has_no_phase_and_no_finding():
    chart = build_diagnosed_chart(days_ago=20).add_phq9(20, days_ago=5, item9=3)
    chart.patient["deceasedDateTime"] = chart.format_date(days_ago=1)
    assessment = assess_chart(chart)
    assert (assessment.phase, assessment.findings) == ("none", ())


def test_two_conditions_for_one_episode_are_not_a_recurrence():
    chart = (
        build_empty_chart()
        .add_condition("36923009", days_ago=40)
        .add_condition("370143000", days_ago=30)
        .add_phq9(15, days_ago=30)
    )
    assert len(assess_chart(chart).course.episodes) == 1
