"""A patient's worklist reasons follow from their findings."""

import pytest

from cds_service.advice.rendering.finding_text import render_finding
from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import SERTRALINE_50
from cds_service.population.assessment.next_steps import list_next_steps
from cds_service.population.assessment.worklist_reasons import list_worklist_reasons
from tests.support.orders import assess_drafts
from tests.support.population import TODAY


def build_baseline_chart(*, days_ago=70, **demographics):
    return (
        SimulatedChart(TODAY, **demographics)
        .add_condition("F32.1", days_ago=days_ago)
        .add_phq9(18, days_ago=days_ago, item9=0)
    )


def build_sertraline_chart(*, days_ago=70, **demographics):
    return build_baseline_chart(days_ago=days_ago, **demographics).add_drug(
        SERTRALINE_50, days_ago=days_ago
    )


CASES = {
    "responding": (build_sertraline_chart().add_phq9(7, days_ago=3), []),
    "no response": (build_sertraline_chart().add_phq9(17, days_ago=3), ["not-improving"]),
    "worse": (build_sertraline_chart().add_phq9(24, days_ago=3, item9=0), ["not-improving"]),
    "no response, and no follow-up since": (
        build_sertraline_chart(days_ago=170).add_phq9(17, days_ago=110),
        ["not-improving", "overdue"],
    ),
    "a relapse": (
        build_sertraline_chart()
        .add_phq9(5, days_ago=40)
        .add_phq9(8, days_ago=20)
        .add_phq9(10, days_ago=3),
        ["not-improving"],
    ),
    "worse 31 days ago": (
        build_sertraline_chart().add_phq9(24, days_ago=31, item9=0),
        ["not-improving", "overdue"],
    ),
    "no response, with an unreadable dose": (
        build_baseline_chart()
        .add_drug(SERTRALINE_50, days_ago=70, tablets_per_day=None)
        .add_phq9(19, days_ago=3),
        ["not-improving"],
    ),
    "no response, with an unreadable dose and no baseline": (
        SimulatedChart(TODAY)
        .add_condition("F32.1", days_ago=70)
        .add_drug(SERTRALINE_50, days_ago=70, tablets_per_day=None)
        .add_phq9(19, days_ago=3),
        ["not-improving"],
    ),
    "no response in week 4": (
        SimulatedChart(TODAY)
        .add_condition("F32.1", days_ago=28)
        .add_drug(SERTRALINE_50, days_ago=28, tablets_per_day=None)
        .add_phq9(19, days_ago=3),
        ["review"],
    ),
    "a partial response in week 3": (
        build_sertraline_chart(days_ago=21).add_phq9(12, days_ago=3),
        [],
    ),
    "a partial response in week 10": (
        build_sertraline_chart().add_phq9(12, days_ago=3),
        ["review"],
    ),
    "never measured again": (build_sertraline_chart(), ["overdue"]),
    "lost to follow-up": (build_baseline_chart(days_ago=300), ["overdue"]),
    "untreated": (build_baseline_chart(days_ago=5), ["untreated"]),
    "screened": (SimulatedChart(TODAY).add_phq9(14, days_ago=5), ["undiagnosed"]),
    "self-harm": (build_sertraline_chart().add_phq9(7, days_ago=3, item9=1), ["unsafe"]),
    "an MAOI with an SSRI": (
        build_sertraline_chart()
        .add_phq9(7, days_ago=3)
        .add_named_drug("phenelzine 15 mg", days_ago=60),
        ["unsafe"],
    ),
    "St John's wort": (
        build_sertraline_chart()
        .add_phq9(7, days_ago=3)
        .add_named_drug("St John's wort 300 mg", days_ago=60),
        ["unsafe"],
    ),
    "bupropion with bulimia": (
        build_baseline_chart()
        .add_named_drug("bupropion 300 mg daily", days_ago=70)
        .add_phq9(7, days_ago=3)
        .add_condition("F50.2", days_ago=900),
        ["unsafe"],
    ),
    "two bupropion products": (
        build_baseline_chart()
        .add_named_drug("Wellbutrin 300 mg", days_ago=70)
        .add_named_drug("Zyban 150 mg", days_ago=60)
        .add_phq9(7, days_ago=3),
        ["unsafe"],
    ),
    "aged 20, with a new antidepressant": (build_sertraline_chart(days_ago=5, age=20), ["unsafe"]),
    "bipolar": (
        build_sertraline_chart().add_phq9(7, days_ago=3).add_condition("F31.9", days_ago=900),
        ["review"],
    ),
    "long-term remission": (
        build_baseline_chart(days_ago=1500)
        .add_phq9(2, days_ago=1400)
        .add_condition("F32.5", days_ago=1400),
        [],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_chart_has_its_expected_worklist_reasons(name, content):
    chart, expected = CASES[name]

    assessment = assess_drafts(chart, live=False, content=content)

    assert list_worklist_reasons(assessment, content) == expected


def test_next_steps_name_a_safety_issue_that_the_summary_omits(content):
    chart, _ = CASES["St John's wort"]

    assessment = assess_drafts(chart, live=False, content=content)
    texts = [render_finding(finding, content) for finding in assessment.findings]

    safety_step, treatment_step = list_next_steps(assessment, texts, content)

    assert "St John's wort" in safety_step
    assert treatment_step.startswith("Continue, aiming for remission, and")
