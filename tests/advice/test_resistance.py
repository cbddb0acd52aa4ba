"""The `trdcriteria` finding."""

import pytest

from tests.support.charts import (
    BUPROPION_300,
    SERTRALINE_50,
    VENLAFAXINE_150,
    assess_chart,
    build_diagnosed_chart,
    build_empty_chart,
    build_treated_chart,
    get_findings_by_code,
)


def build_after_sertraline(**fields):
    return (
        build_diagnosed_chart(days_ago=120)
        .add_drug(SERTRALINE_50, days_ago=120, duration_days=60, **fields)
        .add_phq9(17, days_ago=61)
    )


def build_two_failed_trials():
    return build_after_sertraline().add_drug(VENLAFAXINE_150, days_ago=60).add_phq9(16, days_ago=0)


RESISTANCE_CASES = {
    "two failed trials": (build_two_failed_trials(), True),
    "the second trial is 41 days old": (
        build_after_sertraline().add_drug(VENLAFAXINE_150, days_ago=41).add_phq9(16, days_ago=0),
        False,
    ),
    "the second trial is 42 days old": (
        build_after_sertraline().add_drug(VENLAFAXINE_150, days_ago=42).add_phq9(16, days_ago=0),
        True,
    ),
    "a response to the second drug": (
        build_after_sertraline().add_drug(VENLAFAXINE_150, days_ago=60).add_phq9(9, days_ago=0),
        False,
    ),
    "the first drug was not tolerated": (
        build_after_sertraline(status="stopped", statusReason={"text": "not tolerated"})
        .add_drug(VENLAFAXINE_150, days_ago=60)
        .add_phq9(16, days_ago=0),
        False,
    ),
    "two drugs started together": (
        build_treated_chart(days_ago=60)
        .add_drug(BUPROPION_300, days_ago=53)
        .add_phq9(17, days_ago=0),
        False,
    ),
    "bupropion added later": (
        build_treated_chart(days_ago=120)
        .add_drug(BUPROPION_300, days_ago=60)
        .add_phq9(17, days_ago=0),
        True,
    ),
    "bipolar illness": (build_two_failed_trials().add_condition("F31.9", days_ago=500), False),
}


@pytest.mark.parametrize(("chart", "is_resistant"), RESISTANCE_CASES.values(), ids=RESISTANCE_CASES)
def test_resistance_requires_two_adequate_failed_trials_in_unipolar_depression(chart, is_resistant):
    assert ("trdcriteria" in get_findings_by_code(chart)) == is_resistant


def test_resistance_lists_its_trials_and_replaces_the_risk():
    assessment = assess_chart(build_two_failed_trials())
    assert "- Sertraline 50 mg: 8 weeks from 1 Feb 2026" in assessment.findings[0].detail
    assert "- Venlafaxine 150 mg: 8 weeks from 2 Apr 2026, ongoing" in assessment.findings[0].detail
    assert assessment.predictions["trd-perlis-2013"].status == "not-applicable"


@pytest.mark.parametrize(("total", "is_mild"), [(9, True), (10, False)])
def test_resistance_reports_mild_illness_below_a_phq9_of_10(total, is_mild):
    chart = (
        build_empty_chart()
        .add_condition("F32.0", days_ago=120)
        .add_phq9(11, days_ago=120)
        .add_drug(SERTRALINE_50, days_ago=120, duration_days=60)
        .add_phq9(11, days_ago=61)
        .add_drug(VENLAFAXINE_150, days_ago=60)
        .add_phq9(total, days_ago=0)
    )
    finding = get_findings_by_code(chart)["trdcriteria"]
    assert ("is mild" in finding.detail) == is_mild
