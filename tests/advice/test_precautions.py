"""The precautions of the `progress` finding."""

import pytest

from cds_service.demo.patients import CITALOPRAM_40, ESCITALOPRAM_10
from cds_service.domain.findings.safety_issues import (
    DoseAboveAgeLimit,
    DuplicateReuptakeInhibitor,
    MaoiInteraction,
    SuicidalityReviewDue,
)
from tests.support.charts import (
    BUPROPION_300,
    SERTRALINE_50,
    SERTRALINE_100,
    build_diagnosed_chart,
    build_empty_chart,
    build_treated_chart,
    get_findings_by_code,
    get_progress_text,
)
from tests.support.reasons_and_steps import has_continuation_step, select_reasons

OCD_REASON_CODE = [{"text": "Obsessive-compulsive disorder"}]


def build_on_citalopram_40(*, age):
    return build_diagnosed_chart(days_ago=30, age=age).add_drug(CITALOPRAM_40, days_ago=30)


def build_maoi_after_fluoxetine(*, stopped_days_ago):
    return (
        build_diagnosed_chart(days_ago=100)
        .add_named_drug("fluoxetine", days_ago=100, duration_days=100 - stopped_days_ago)
        .add_named_drug("phenelzine", days_ago=3)
    )


def build_ssri_switch(*, remaining_overlap_days):
    return (
        build_diagnosed_chart(days_ago=90)
        .add_drug(SERTRALINE_50, days_ago=90, duration_days=90 + remaining_overlap_days)
        .add_drug(ESCITALOPRAM_10, days_ago=5)
    )


# Each case is a chart and a substring of its card's text.
REPORTED_CASES = {
    "citalopram 40 mg at 61": (build_on_citalopram_40(age=61), "above the 20 mg limit"),
    "a first drug at 24": (
        build_treated_chart(days_ago=5, age=24),
        "review suicidality by 10 Jun 2026",
    ),
    "at 24, the review is late": (build_treated_chart(days_ago=15, age=24), "review was due"),
    "an overlap of 43 more days": (
        build_ssri_switch(remaining_overlap_days=43),
        "More than one SSRI",
    ),
    "an SSRI with an MAOI": (
        build_treated_chart(days_ago=30).add_named_drug("Nardil", days_ago=10),
        "MAOI interaction",
    ),
    "an MAOI 34 days after fluoxetine": (
        build_maoi_after_fluoxetine(stopped_days_ago=34),
        "does not wash out",
    ),
    "no diagnosis, citalopram 40 mg": (
        build_empty_chart(age=70).add_drug(CITALOPRAM_40, days_ago=30),
        "limit",
    ),
    "no diagnosis, a first drug at 20": (
        build_empty_chart(age=20).add_drug(SERTRALINE_50, days_ago=5),
        "suicidal",
    ),
    "no diagnosis, two SSRIs": (
        build_empty_chart()
        .add_drug(SERTRALINE_50, days_ago=90)
        .add_drug(ESCITALOPRAM_10, days_ago=60),
        "More than one SSRI",
    ),
    "a drug for OCD with an MAOI": (
        build_empty_chart()
        .add_drug(SERTRALINE_50, days_ago=5, reasonCode=OCD_REASON_CODE)
        .add_named_drug("rasagiline", days_ago=90),
        "MAOI interaction",
    ),
    "another drug's dose has its own date": (
        build_treated_chart(days_ago=90)
        .add_drug(SERTRALINE_100, days_ago=40)
        .add_drug(BUPROPION_300, days_ago=20),
        "Also on sertraline 100 mg since 22 Apr 2026",
    ),
    "a screen names the drug": (
        build_empty_chart().add_drug(SERTRALINE_50, days_ago=90).add_phq9(14, days_ago=2),
        "On sertraline 50 mg",
    ),
    "signed, to start next week": (
        build_diagnosed_chart(days_ago=3).add_drug(
            SERTRALINE_50, days_ago=-7, duration_days=30, authoredOn="2026-06-01"
        ),
        "yet to start: sertraline",
    ),
}
# Each case is a chart and the type of precaution that it must not have.
UNREPORTED_CASES = {
    "citalopram 40 mg at 60": (build_on_citalopram_40(age=60), DoseAboveAgeLimit),
    "citalopram 20 mg at 80": (
        build_diagnosed_chart(days_ago=30, age=80).add_named_drug("citalopram 20 mg", days_ago=30),
        DoseAboveAgeLimit,
    ),
    "a first drug at 25": (build_treated_chart(days_ago=5, age=25), SuicidalityReviewDue),
    "at 24, already asked": (
        build_treated_chart(days_ago=15, age=24).add_phq9(15, days_ago=2, item9=0),
        SuicidalityReviewDue,
    ),
    "a cross-taper that ends in 42 days": (
        build_ssri_switch(remaining_overlap_days=42),
        DuplicateReuptakeInhibitor,
    ),
    "an MAOI 35 days after fluoxetine": (
        build_maoi_after_fluoxetine(stopped_days_ago=35),
        MaoiInteraction,
    ),
}


@pytest.mark.parametrize(("chart", "expected_text"), REPORTED_CASES.values(), ids=REPORTED_CASES)
def test_the_progress_text_reports_precautions_and_current_drugs(chart, expected_text):
    assert expected_text in get_progress_text(chart)


@pytest.mark.parametrize(("chart", "issue_type"), UNREPORTED_CASES.values(), ids=UNREPORTED_CASES)
def test_a_precaution_is_absent_outside_its_criteria(chart, issue_type):
    assert select_reasons(chart, issue_type) == []


def test_a_drug_for_ocd_with_no_depression_gives_no_progress_finding():
    chart = build_empty_chart(age=20).add_drug(
        SERTRALINE_50, days_ago=5, reasonCode=OCD_REASON_CODE
    )
    assert "progress" not in get_findings_by_code(chart)


def test_an_ended_drug_is_not_continued():
    chart = (
        build_diagnosed_chart(days_ago=150)
        .add_drug(SERTRALINE_50, days_ago=150, duration_days=100)
        .add_phq9(8, days_ago=5)
    )
    assert not has_continuation_step(chart)


def test_an_untreated_remission_of_over_a_year_gives_no_progress_finding():
    chart = build_diagnosed_chart(days_ago=900).add_phq9(2, days_ago=800).add_phq9(1, days_ago=9)
    assert "progress" not in get_findings_by_code(chart)


def test_a_current_maoi_interaction_removes_the_advice_to_continue():
    chart = (
        build_diagnosed_chart(days_ago=60)
        .add_named_drug("phenelzine 15 mg", days_ago=60, tablets_per_day=4)
        .add_phq9(8, days_ago=0)
    )
    assert has_continuation_step(chart)
    assert "Continue" in get_findings_by_code(chart)["progress"].detail

    finding = get_findings_by_code(chart.add_named_drug("tramadol 50 mg", days_ago=1))["progress"]

    assert not has_continuation_step(chart)
    assert finding.summary not in finding.detail


def test_a_current_maoi_interaction_is_the_summary():
    chart = (
        build_treated_chart(days_ago=56)
        .add_phq9(8, days_ago=0)
        .add_named_drug("Nardil", days_ago=10)
    )
    finding = get_findings_by_code(chart)["progress"]
    assert finding.summary == "MAOI interaction: phenelzine and sertraline are both current"
    assert "PHQ-9 18 → 8" in finding.detail
