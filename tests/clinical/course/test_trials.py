"""Which orders count as a drug trial, and the outcome of each trial."""

import pytest

from cds_service.demo.charts import build_concept
from cds_service.demo.patients import QUETIAPINE_50
from tests.support.charts import (
    BUPROPION_300,
    SERTRALINE_50,
    TRAZODONE_50,
    assess_chart,
    build_diagnosed_chart,
    build_treated_chart,
)

FOR_DEPRESSION = [{"text": "Major depression"}]


def build_stopped_trial(status_reason):
    return (
        build_diagnosed_chart(days_ago=100)
        .add_drug(
            SERTRALINE_50,
            days_ago=100,
            duration_days=60,
            status="stopped",
            statusReason=status_reason,
        )
        .add_phq9(17, days_ago=41)
    )


def build_two_orders(*, gap_days):
    return (
        build_diagnosed_chart(days_ago=150)
        .add_drug(SERTRALINE_50, days_ago=150, duration_days=30)
        .add_drug(SERTRALINE_50, days_ago=120 - gap_days, duration_days=30)
    )


# Each case is a chart and the outcome of each of its trials.
TRIAL_CASES = {
    "bedtime trazodone 50 mg": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(TRAZODONE_50, days_ago=60)
        .add_phq9(17, days_ago=0),
        [],
    ),
    "trazodone 50 mg for depression": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(TRAZODONE_50, days_ago=60, reasonCode=FOR_DEPRESSION)
        .add_phq9(17, days_ago=0),
        [],
    ),
    "trazodone 200 mg": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(TRAZODONE_50, days_ago=60, tablets_per_day=4)
        .add_phq9(17, days_ago=0),
        ["failed"],
    ),
    "nortriptyline 50 mg for depression": (
        build_diagnosed_chart(days_ago=60)
        .add_named_drug("nortriptyline 50 mg", days_ago=60, reasonCode=FOR_DEPRESSION)
        .add_phq9(17, days_ago=0),
        ["early"],
    ),
    "amitriptyline 25 mg": (
        build_diagnosed_chart(days_ago=60)
        .add_named_drug("amitriptyline 25 mg", days_ago=60)
        .add_phq9(17, days_ago=0),
        [],
    ),
    "amitriptyline 100 mg": (
        build_diagnosed_chart(days_ago=60)
        .add_named_drug("amitriptyline 100 mg", days_ago=60)
        .add_phq9(17, days_ago=0),
        ["failed"],
    ),
    "amitriptyline 100 mg for migraine": (
        build_diagnosed_chart(days_ago=60).add_named_drug(
            "amitriptyline 100 mg", days_ago=60, reasonCode=[{"text": "Migraine"}]
        ),
        [],
    ),
    "Zyban, for smoking": (
        build_diagnosed_chart(days_ago=60)
        .add_named_drug("Zyban 150 mg", days_ago=60, tablets_per_day=2)
        .add_phq9(17, days_ago=0),
        [],
    ),
    "Zyban beside bupropion for depression": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(BUPROPION_300, days_ago=60)
        .add_named_drug("Zyban 150 mg", days_ago=50)
        .add_phq9(8, days_ago=0),
        ["responded"],
    ),
    "quetiapine alone": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(QUETIAPINE_50, days_ago=60)
        .add_phq9(17, days_ago=0),
        [],
    ),
    "a cancelled order": (
        build_diagnosed_chart(days_ago=60)
        .add_drug(SERTRALINE_50, days_ago=60, status="cancelled")
        .add_phq9(17, days_ago=0),
        [],
    ),
    "stopped for side effects": (build_stopped_trial({"text": "Side effects"}), ["intolerant"]),
    "stopped, coded as intolerance": (
        build_stopped_trial(build_concept("urn:any", "SINTOL")),
        ["intolerant"],
    ),
    "stopped as ineffective": (
        build_stopped_trial({"text": "Ineffective, no side effects"}),
        ["failed"],
    ),
    "stopped for a named side effect": (
        build_stopped_trial({"text": "Sexual dysfunction"}),
        ["intolerant"],
    ),
    "stopped, with no nausea": (
        build_stopped_trial({"text": "No benefit; denies nausea"}),
        ["failed"],
    ),
    "stopped as never taken": (
        build_stopped_trial({"text": "Patient never started"}),
        ["unresolved"],
    ),
    "stopped for non-adherence": (build_stopped_trial({"text": "Non-compliance"}), ["unresolved"]),
    "mirtazapine for sleep and depression": (
        build_diagnosed_chart(days_ago=60)
        .add_named_drug(
            "mirtazapine 30 mg",
            days_ago=60,
            dosageInstruction=[{"text": "1 qhs for sleep and depression"}],
        )
        .add_phq9(17, days_ago=0),
        ["failed"],
    ),
    "an allergy recorded as it ended": (
        build_diagnosed_chart(days_ago=100)
        .add_drug(SERTRALINE_50, days_ago=100, duration_days=60)
        .add_phq9(17, days_ago=41)
        .add_allergy("Zoloft", days_ago=40),
        ["intolerant"],
    ),
    "stopped on an unknown day": (
        build_diagnosed_chart(days_ago=100)
        .add_drug(SERTRALINE_50, days_ago=100, status="stopped")
        .add_phq9(17, days_ago=0),
        ["unresolved"],
    ),
    "a gap of 30 days": (build_two_orders(gap_days=30).add_phq9(17, days_ago=60), ["failed"]),
    "a gap of 31 days": (
        build_two_orders(gap_days=31).add_phq9(17, days_ago=59),
        ["inadequate", "inadequate"],
    ),
    "an order left active since an old episode": (
        build_treated_chart(days_ago=3000).add_phq9(2, days_ago=2900).add_phq9(17, days_ago=0),
        [None],
    ),
}


@pytest.mark.parametrize(("chart", "expected_outcomes"), TRIAL_CASES.values(), ids=TRIAL_CASES)
def test_dose_indication_and_stop_reason_determine_the_trials_and_outcomes(
    chart, expected_outcomes
):
    assert [trial.outcome for trial in assess_chart(chart).course.trials] == expected_outcomes
