"""The state and urgency of the `progress` finding, and the outcomes of trials.

Each `scores` argument maps days ago to a PHQ-9 total: `{60: 20, 0: 15}` is 20, then 15 today.
"""

from copy import deepcopy
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cds_service import assess_bundle
from cds_service.demo.charts import build_concept
from cds_service.domain.chart import Gap
from cds_service.domain.findings.safety_issues import EarlyDiscontinuation
from cds_service.domain.gap_reasons import GapReason
from cds_service.population.assessment.worklist_reasons import list_worklist_reasons
from tests.support.charts import (
    BUPROPION_300,
    SERTRALINE_25,
    SERTRALINE_50,
    SERTRALINE_100,
    VENLAFAXINE_150,
    assess_chart,
    build_empty_chart,
    get_findings_by_code,
    get_progress_text,
)
from tests.support.orders import assess_drafts, get_order_findings
from tests.support.reasons_and_steps import get_step_kinds, select_reasons

CPT_SYSTEM, HCPCS_SYSTEM = "http://www.ama-assn.org/go/cpt", "urn:oid:2.16.840.1.113883.6.285"
EPDS, PHQ_2, PREGNANCY, AUVELITY = "99046-5", "55758-7", "77386006", "2611266"
FOR_PAIN = {"reasonCode": [{"text": "Fibromyalgia"}]}
FOR_DEPRESSION = {"reasonCode": [{"text": "Major depression"}]}


def build_scored(scores, **demographics):
    """Returns a chart with `scores` and a diagnosis on the day of the earliest score."""
    chart = build_empty_chart(**demographics).add_condition("F32.1", days_ago=max(scores))
    for days_ago, total in scores.items():
        chart.add_phq9(total, days_ago=days_ago, item9=0)
    return chart


def build_treated(scores, *, tablets_per_day=1, **demographics):
    return build_scored(scores, **demographics).add_drug(
        SERTRALINE_50, days_ago=max(scores), tablets_per_day=tablets_per_day
    )


def build_switched(scores):
    return (
        build_scored(scores)
        .add_drug(SERTRALINE_50, days_ago=140, duration_days=70)
        .add_drug(VENLAFAXINE_150, days_ago=70)
    )


def build_collaborative_care(scores, code="99493", system=CPT_SYSTEM):
    chart = build_scored(scores)
    for days_ago in range(max(scores), -1, -30):
        fields = {"status": "completed", "performedDateTime": chart.format_date(days_ago=days_ago)}
        chart.add_resource("Procedure", fields | {"code": build_concept(system, code)})
    return chart


def build_postpartum(*, latest_epds):
    return (
        build_empty_chart()
        .add_condition("F53.0", days_ago=60)
        .add_drug(SERTRALINE_50, days_ago=60)
        .add_observation(EPDS, 11, days_ago=60)
        .add_observation(EPDS, latest_epds, days_ago=0)
    )


def build_zuranolone(scores, *, duration_days=None):
    return build_scored(scores).add_named_drug(
        "zuranolone 25 mg capsule",
        days_ago=max(scores),
        duration_days=duration_days,
        tablets_per_day=2,
    )


def build_dose_increase(scores, *, increased_days_ago):
    return build_treated(scores).add_drug(SERTRALINE_100, days_ago=increased_days_ago)


def build_with_statements(scores, *statements):
    """Returns a chart with a MedicationStatement for each `(days_ago, text)` in `statements`."""
    chart = build_scored(scores)
    for days_ago, text in statements:
        fields = {
            "dateAsserted": chart.format_date(days_ago=days_ago),
            "medicationCodeableConcept": {"text": text},
        }
        chart.add_resource("MedicationStatement", {"status": "active"} | fields)
    return chart


UNIMPROVED_SCORES, STATEMENT_TEXT = {200: 20, 100: 19, 0: 19}, "sertraline 100 mg daily"
# Each case is a chart, its state, its indicator and a substring of the card's text.
STATE_CASES = {
    "a relapse, 8 days after a dose increase": (
        build_dose_increase({120: 24, 60: 5, 8: 12, 0: 12}, increased_days_ago=8),
        "not_improving",
        "info",
        "Give the recent change",
    ),
    "a relapse, 41 days after a dose increase": (
        build_dose_increase({120: 24, 60: 5, 41: 12, 0: 12}, increased_days_ago=41),
        "not_improving",
        "info",
        "12 → 12",
    ),
    "a relapse, 42 days after a dose increase": (
        build_dose_increase({120: 24, 60: 5, 42: 12, 0: 12}, increased_days_ago=42),
        "not_improving",
        "warning",
        "change or augment",
    ),
    "a relapse, down 20% since a dose increase": (
        build_dose_increase({120: 24, 60: 5, 42: 15, 0: 12}, increased_days_ago=42),
        "responding",
        "info",
        "24 → 12",
    ),
    "halved, and unchanged since a dose increase": (
        build_dose_increase({120: 24, 42: 12, 0: 12}, increased_days_ago=42),
        "responding",
        "info",
        "24 → 12",
    ),
    "halved on the first drug, and unchanged on the second": (
        build_switched({140: 24, 70: 12, 0: 12}),
        "not_improving",
        "info",
        "12 → 12",
    ),
    "a relapse that worsens after a dose increase": (
        build_dose_increase({170: 22, 110: 6, 23: 12, 0: 16}, increased_days_ago=23),
        "not_improving",
        "info",
        "12 → 16",
    ),
    "up by 5, to 9": (build_treated({90: 20, 30: 4, 0: 9}), "responding", "info", "20 → 9"),
    "up by 5, to 10": (build_treated({90: 20, 30: 5, 0: 10}), "relapse", "warning", "5 → 10"),
    "a response that varies within the mild range": (
        build_treated({180: 15, 90: 5, 30: 7, 0: 8}),
        "partial_response",
        "info",
        "Continue, aiming for remission",
    ),
    "a second drug is shown from the score that it is graded by": (
        build_switched({140: 20, 70: 13, 0: 12}),
        "not_improving",
        "warning",
        "13 → 12",
    ),
    "a failed drug beside an add-on at a low dose for 42 days": (
        build_treated({150: 20, 50: 19, 0: 19}).add_named_drug("bupropion XL 150 mg", days_ago=42),
        "not_improving",
        "warning",
        "Review the dose",
    ),
    "a failed drug beside an add-on at a low dose for 41 days": (
        build_treated({150: 20, 50: 19, 0: 19}).add_named_drug("bupropion XL 150 mg", days_ago=41),
        "not_improving",
        "info",
        "Review the dose",
    ),
    "halved on the first drug, and up to 10 on the second": (
        build_switched({140: 24, 70: 8, 0: 10}),
        "not_improving",
        "info",
        "8 → 10",
    ),
    "halved on the first drug, and up to 9 on the second": (
        build_switched({140: 24, 70: 8, 0: 9}),
        "responding",
        "info",
        "24 → 9",
    ),
    "halved since a dose increase": (
        build_dose_increase({140: 12, 70: 24, 0: 7}, increased_days_ago=70),
        "responding",
        "info",
        "24 → 7",
    ),
    "halved since an augmentation": (
        build_treated({140: 12, 70: 24, 0: 7}).add_named_drug("aripiprazole 5 mg", days_ago=70),
        "responding",
        "info",
        "24 → 7",
    ),
    "down 29% since a dose increase, above the baseline": (
        build_dose_increase({140: 12, 35: 24, 0: 17}, increased_days_ago=35),
        "partial_response",
        "warning",
        "24 → 17",
    ),
    "reported 84 days ago, and again today": (
        build_with_statements(UNIMPROVED_SCORES, (84, STATEMENT_TEXT), (0, STATEMENT_TEXT)),
        "not_improving",
        "warning",
        "on sertraline, start date unknown",
    ),
    "reported 83 days ago": (
        build_with_statements(UNIMPROVED_SCORES, (83, STATEMENT_TEXT)),
        "symptomatic",
        "info",
        "On record, with no start date",
    ),
    "reported at a new dose 83 days ago": (
        build_with_statements(
            UNIMPROVED_SCORES, (200, "sertraline 50 mg daily"), (83, STATEMENT_TEXT)
        ),
        "symptomatic",
        "info",
        "Confirm the start date",
    ),
    "a reported sedative dose": (
        build_with_statements(UNIMPROVED_SCORES, (200, "trazodone 50 mg nightly")),
        "symptomatic",
        "info",
        "treatment unclear",
    ),
    "up 5 on a drug reported today": (
        build_with_statements({200: 24, 100: 7, 50: 9, 0: 12}, (0, STATEMENT_TEXT)),
        "relapse",
        "warning",
        "7 → 12",
    ),
    "up 4 on a drug reported today": (
        build_with_statements({200: 24, 100: 8, 50: 9, 0: 12}, (0, STATEMENT_TEXT)),
        "responding",
        "info",
        "24 → 12",
    ),
    "unchanged in week 5, and now day 84": (
        build_treated({84: 20, 49: 20}),
        "not_improving",
        "warning",
        "the score is overdue",
    ),
    "unchanged in week 5, and now day 83": (
        build_treated({83: 20, 48: 20}),
        "not_improving",
        "info",
        "Measure",
    ),
    "improving in week 5, and now day 84": (
        build_treated({84: 20, 49: 16}),
        "improving",
        "info",
        "Measure",
    ),
    "halved 28 days after zuranolone": (
        build_zuranolone({42: 22, 0: 8}),
        "responding",
        "info",
        "after zuranolone",
    ),
    "halved 29 days after zuranolone": (
        build_zuranolone({43: 22, 0: 8}),
        "untreated",
        "info",
        "no current",
    ),
    "unchanged after zuranolone": (
        build_zuranolone({20: 22, 3: 21}),
        "not_improving",
        "warning",
        "agree the next treatment",
    ),
    "a relapse after zuranolone": (
        build_zuranolone({40: 22, 26: 5, 12: 8, 0: 11}),
        "relapse",
        "warning",
        "5 → 11",
    ),
    "down 20%": (build_treated({60: 20, 0: 16}), "not_improving", "warning", "not responding"),
    "down 25%": (build_treated({60: 20, 0: 15}), "partial_response", "warning", "partial"),
    "down 45%": (build_treated({60: 20, 0: 11}), "partial_response", "warning", "partial"),
    "down 50%": (build_treated({60: 20, 0: 10}), "responding", "info", "Continue"),
    "down 25% in week 3": (build_treated({21: 20, 0: 15}), "partial_response", "info", "Continue"),
    "halved on the second drug": (
        build_switched({140: 12, 70: 24, 0: 7}),
        "responding",
        "info",
        "24 → 7",
    ),
    "down 25% on the second drug, above the baseline": (
        build_switched({140: 12, 70: 24, 0: 18}),
        "partial_response",
        "warning",
        "24 → 18",
    ),
    "down 4% on the second drug, above the baseline": (
        build_switched({140: 12, 70: 24, 0: 23}),
        "worse",
        "warning",
        "12 → 23",
    ),
    "up 5 from the best, to 10": (
        build_treated({70: 24, 40: 5, 20: 8, 0: 10}),
        "relapse",
        "warning",
        "5 → 10",
    ),
    "up 4 from the best, to 10": (
        build_treated({70: 24, 40: 6, 20: 8, 0: 10}),
        "responding",
        "info",
        "Continue",
    ),
    "up 6 from the best, to 9": (
        build_treated({70: 24, 40: 3, 20: 6, 0: 9}),
        "responding",
        "info",
        "Continue",
    ),
    "improving since a dose increase for a relapse": (
        build_treated({150: 24, 100: 5, 40: 20, 0: 11}).add_drug(SERTRALINE_100, days_ago=40),
        "responding",
        "info",
        "Continue",
    ),
    "a relapse on the HAM-D": (
        build_empty_chart()
        .add_condition("F32.1", days_ago=70)
        .add_drug(SERTRALINE_50, days_ago=70)
        .add_observation("ham-d-17.total", 30, days_ago=70)
        .add_observation("ham-d-17.total", 8, days_ago=30)
        .add_observation("ham-d-17.total", 14, days_ago=0),
        "relapse",
        "warning",
        "8 → 14",
    ),
    "halved to 10 on day 83": (build_treated({83: 24, 0: 10}), "responding", "info", "Continue"),
    "halved to 10 on day 84": (
        build_treated({84: 24, 0: 10}),
        "symptomatic",
        "warning",
        "12 weeks",
    ),
    "halved to 9 on day 84": (build_treated({84: 24, 0: 9}), "responding", "info", "Continue"),
    "halved to 10, 83 days after a dose increase": (
        build_treated({120: 24, 0: 10}).add_drug(SERTRALINE_100, days_ago=83),
        "responding",
        "info",
        "Continue",
    ),
    "12 weeks at too low a dose": (
        build_scored({84: 20, 0: 19}).add_drug(SERTRALINE_25, days_ago=84),
        "not_improving",
        "warning",
        "minimum",
    ),
    "worse 31 days ago": (build_treated({70: 12, 31: 22}), "worse", "warning", "score is overdue"),
    "worse 181 days ago": (build_treated({220: 12, 181: 22}), "worse", "warning", "suicide risk"),
    "worse 365 days ago": (build_treated({400: 12, 365: 22}), "worse", "warning", "suicide risk"),
    "worse in a lapsed episode": (build_treated({400: 12, 366: 22}), "unmeasured", "info", "due"),
    "failed 181 days ago": (
        build_treated({250: 20, 181: 19}),
        "not_improving",
        "warning",
        "overdue",
    ),
    "responding 181 days ago": (build_treated({250: 20, 181: 8}), "unmeasured", "info", "Measure"),
    "failed, and the order has since ended": (
        build_scored({70: 20, 10: 19}).add_drug(SERTRALINE_50, days_ago=70, duration_days=65),
        "untreated",
        "warning",
        "failed",
    ),
    "worse, then a positive PHQ-2": (
        build_treated({220: 12, 181: 22}).add_observation(PHQ_2, 6, days_ago=0),
        "worse",
        "warning",
        "PHQ-2 6",
    ),
    "an unreadable dose on day 41": (
        build_treated({41: 20, 0: 19}, tablets_per_day=None),
        "not_improving",
        "info",
        "Confirm the dose",
    ),
    "an unreadable dose on day 42": (
        build_treated({42: 20, 0: 19}, tablets_per_day=None),
        "not_improving",
        "warning",
        "Confirm the dose",
    ),
    "failed, then an unreadable renewal": (
        build_treated({60: 20, 0: 19}).add_drug(SERTRALINE_50, days_ago=3, tablets_per_day=None),
        "not_improving",
        "warning",
        "Confirm the dose",
    ),
    "failed, on a drug with no minimum dose": (
        build_scored({60: 20, 0: 19}).add_named_drug("agomelatine 25 mg", days_ago=60),
        "not_improving",
        "warning",
        "dose has been adequate",
    ),
    "worse in pregnancy": (
        build_treated({70: 12, 0: 22}).add_condition(PREGNANCY, days_ago=30),
        "worse",
        "warning",
        "suicide risk",
    ),
    "failed in pregnancy": (
        build_treated({70: 20, 0: 19}).add_condition(PREGNANCY, days_ago=30),
        "not_improving",
        "warning",
        "Do not stop an antidepressant abruptly",
    ),
    "responding in pregnancy": (
        build_treated({70: 20, 0: 8}).add_condition(PREGNANCY, days_ago=30),
        "responding",
        "info",
        "specialist",
    ),
    "a first episode on a drug for pain": (
        build_scored({0: 16})
        .add_phq9(2, days_ago=100)
        .add_named_drug("duloxetine 60 mg", days_ago=300, **FOR_PAIN),
        "symptomatic",
        "info",
        "another reason",
    ),
    "collaborative care": (
        build_collaborative_care({70: 16, 0: 7}),
        "responding",
        "info",
        "of collaborative care",
    ),
    "collaborative care as G2214": (
        build_collaborative_care({70: 16, 0: 15}, "G2214", HCPCS_SYSTEM),
        "not_improving",
        "warning",
        "Review",
    ),
    "psychotherapy that failed, then lapsed": (
        build_scored({170: 16, 100: 15})
        .add_procedure("75516001", days_ago=170)
        .add_procedure("75516001", days_ago=120)
        .add_procedure("75516001", days_ago=100),
        "not_improving",
        "warning",
        "Review attendance",
    ),
    "stopped early, then a positive PHQ-2": (
        build_scored({150: 18, 70: 3})
        .add_drug(SERTRALINE_50, days_ago=150, duration_days=100)
        .add_observation(PHQ_2, 5, days_ago=0),
        "remission",
        "warning",
        "Positive depression screen",
    ),
    "general care management": (
        build_collaborative_care({70: 16, 0: 15}, "99484"),
        "untreated",
        "info",
        "no current",
    ),
    "EPDS 11 to 9": (
        build_postpartum(latest_epds=9),
        "screen_negative",
        "info",
        "cannot show remission",
    ),
    "EPDS 11 to 0": (
        build_postpartum(latest_epds=0),
        "screen_negative",
        "info",
        "Measure with a PHQ-9",
    ),
    "EPDS 11 to 10": (build_postpartum(latest_epds=10), "not_improving", "warning", "EPDS 11 → 10"),
    "a negative EPDS after a failed trial": (
        build_treated({70: 20, 10: 19}).add_observation(EPDS, 9, days_ago=0),
        "not_improving",
        "warning",
        "→ 19",
    ),
    "a negative EPDS in remission": (
        build_treated({70: 20, 10: 3}).add_observation(EPDS, 2, days_ago=0),
        "remission",
        "info",
        "22 May 2026",
    ),
    "a negative EPDS and a remission code": (
        build_postpartum(latest_epds=3).add_condition("F32.5", days_ago=0),
        "remission",
        "info",
        "in remission",
    ),
    "PHQ-2s alone": (
        build_empty_chart()
        .add_condition("F32.1", days_ago=200)
        .add_drug(SERTRALINE_50, days_ago=200)
        .add_observation(PHQ_2, 6, days_ago=0),
        "unmeasured",
        "info",
        "major depression. On sertraline 50 mg",
    ),
    "remitted during zuranolone": (
        build_zuranolone({10: 20, 0: 3}),
        "remission",
        "info",
        "Complete the 14-day course",
    ),
    "remitted after zuranolone, still marked active": (
        build_zuranolone({45: 20, 28: 4}),
        "remission",
        "info",
        "zuranolone, ended 1 May 2026",
    ),
    "one Auvelity tablet a day": (
        build_scored({60: 20, 0: 19}).add_drug(AUVELITY, days_ago=60),
        "not_improving",
        "info",
        "is 210 mg",
    ),
}


@pytest.mark.parametrize(
    ("chart", "state", "indicator", "expected_text"), STATE_CASES.values(), ids=STATE_CASES
)
def test_the_scores_and_treatment_determine_the_state_and_indicator(
    chart, state, indicator, expected_text
):
    assert assess_chart(chart).course.progress.state == state
    assert get_findings_by_code(chart)["progress"].indicator == indicator
    assert expected_text in get_progress_text(chart)


def build_on_duloxetine(*, days_ago, **reason):
    return build_scored({70: 16, 0: 15}).add_named_drug(
        "duloxetine 60 mg", days_ago=days_ago, **reason
    )


def build_reason_code(code):
    return {"reasonCode": [build_concept("http://hl7.org/fhir/sid/icd-10-cm", code)]}


FOR_UNREAD_REASON = {"reasonReference": [{"reference": "Condition/absent"}]}
TRIAL_OUTCOME_CASES = {
    "12 to 12 on the second drug": (
        build_switched({140: 24, 70: 12, 0: 12}),
        ["responded", "unresolved"],
    ),
    "a rise after the stop": (
        build_scored({140: 20, 75: 6, 60: 13}).add_drug(
            SERTRALINE_50, days_ago=140, duration_days=70
        ),
        ["responded"],
    ),
    "a rise before the stop": (
        build_scored({140: 20, 90: 6, 75: 13}).add_drug(
            SERTRALINE_50, days_ago=140, duration_days=70
        ),
        ["failed"],
    ),
    "a second drug from one mild score to another": (
        build_switched({140: 12, 70: 8, 0: 7}),
        ["failed", "unresolved"],
    ),
    "15 to 12 on the second drug": (
        build_switched({140: 24, 70: 15, 0: 12}),
        ["failed", "responded"],
    ),
    "24 to 12 since an increase": (
        build_dose_increase({140: 12, 70: 24, 0: 12}, increased_days_ago=70),
        ["responded"],
    ),
    "24 to 13 since an increase": (
        build_dose_increase({140: 12, 70: 24, 0: 13}, increased_days_ago=70),
        ["failed"],
    ),
    **{
        f"for {code}": (build_on_duloxetine(days_ago=200, **build_reason_code(code)), [outcome])
        for code, outcome in (("F39", "failed"), ("Z79.899", "failed"), ("F41.1", "unresolved"))
    },
    **{
        f"for {text}": (build_on_duloxetine(days_ago=200, reasonCode=[{"text": text}]), [outcome])
        for text, outcome in (
            ("Mood disorder", "failed"),
            ("Medication refill", "failed"),
            ("Pain management", "unresolved"),
        )
    },
    "an unread reason, 30 days before": (
        build_on_duloxetine(days_ago=100, **FOR_UNREAD_REASON),
        ["failed"],
    ),
    "an unread reason, 31 days before": (
        build_on_duloxetine(days_ago=101, **FOR_UNREAD_REASON),
        ["unresolved"],
    ),
    "24 to 12 on the second drug": (
        build_switched({140: 12, 70: 24, 0: 12}),
        ["failed", "responded"],
    ),
    "24 to 13 on the second drug": (build_switched({140: 12, 70: 24, 0: 13}), ["failed", "failed"]),
    "for pain, from before the episode": (
        build_on_duloxetine(days_ago=71, **FOR_PAIN),
        ["unresolved"],
    ),
    "for pain, from the episode's first day": (
        build_on_duloxetine(days_ago=70, **FOR_PAIN),
        ["failed"],
    ),
    "for depression, from before the episode": (
        build_on_duloxetine(days_ago=71, **FOR_DEPRESSION),
        ["failed"],
    ),
    "for pain, then 42 days for depression": (
        build_on_duloxetine(days_ago=300, **FOR_PAIN).add_named_drug(
            "duloxetine 60 mg", days_ago=42, **FOR_DEPRESSION
        ),
        ["failed"],
    ),
    "continued into a relapse": (build_treated({300: 20, 200: 2, 5: 16}), ["relapsed"]),
    "stopped at the relapse": (
        build_scored({300: 20, 200: 2, 5: 16}).add_drug(
            SERTRALINE_50, days_ago=300, duration_days=297
        ),
        ["relapsed"],
    ),
    "raised at the relapse": (
        build_treated({300: 20, 200: 2, 5: 16}).add_drug(SERTRALINE_100, days_ago=5),
        ["early"],
    ),
    "zuranolone through day 14": (build_zuranolone({30: 20, 15: 19}, duration_days=13), ["failed"]),
    "zuranolone through day 13": (
        build_zuranolone({30: 20, 15: 19}, duration_days=12),
        ["inadequate"],
    ),
    "Auvelity twice a day": (
        build_scored({60: 20, 0: 19}).add_drug(AUVELITY, days_ago=60, tablets_per_day=2),
        ["failed"],
    ),
    "Auvelity after bupropion": (
        build_scored({90: 20, 20: 19, 0: 19})
        .add_drug(BUPROPION_300, days_ago=90, duration_days=70)
        .add_drug(AUVELITY, days_ago=20, tablets_per_day=2),
        ["failed", "early"],
    ),
}


@pytest.mark.parametrize(
    ("chart", "expected"), TRIAL_OUTCOME_CASES.values(), ids=TRIAL_OUTCOME_CASES
)
def test_a_trial_outcome_depends_on_its_scores_duration_and_indication(chart, expected):
    assert [trial.outcome for trial in assess_chart(chart).course.trials] == expected


@pytest.mark.parametrize("attempt_days_ago", [30, 31])
@pytest.mark.parametrize("total", [14, 8, 2])
def test_a_risk_assessment_replaces_routine_advice_after_an_attempt(total, attempt_days_ago):
    chart = build_treated({21: 20, 0: total}).add_condition("T14.91XA", days_ago=attempt_days_ago)
    finding = get_findings_by_code(chart)["progress"]

    assert finding.summary.startswith("Assess self-harm before judging progress")
    assert finding.detail.count("**") == 2
    assert "Do not stop the current treatment" in finding.detail


@pytest.mark.parametrize(("attempt_days_ago", "is_offered"), [(30, False), (31, True)])
def test_no_model_questionnaire_is_offered_beside_a_critical_card(attempt_days_ago, is_offered):
    chart = build_treated({200: 20, 100: 2, 0: 2}).add_condition(
        "T14.91XA", days_ago=attempt_days_ago
    )
    finding = get_findings_by_code(chart)["progress"]
    assert ("SF-12" in finding.detail, bool(finding.actions)) == (is_offered, is_offered)


def test_a_drug_precaution_removes_the_advice_not_to_stop():
    chart = build_treated({21: 20, 0: 8}).add_named_drug("fluoxetine 20 mg", days_ago=21)
    chart.add_condition("T14.91XA", days_ago=0)
    assert get_step_kinds(chart) == {"risk_first"}


@pytest.mark.parametrize(
    ("kind", "notice", "expected", "should_ask_drugs"),
    [
        ("unavailable", "", "ordered", True),
        ("partial", "", "ordered", True),
        ("unavailable", "routine", "on record", True),
        ("partial", "routine", "on record", False),
        ("unavailable", "expected", "on record", False),
    ],
)
def test_untreated_summary_claims_only_what_was_read(kind, notice, expected, should_ask_drugs):
    chart = build_scored({0: 16})
    gap = Gap(
        "medicationStatements",
        kind,
        GapReason.REQUEST_FAILED,
        parameters=("HTTP 500",),
        notice=notice,
    )
    finding = get_order_findings(chart, gaps=[gap])["progress"]
    assert f"no current treatment {expected}:" in finding.summary
    assert ("First ask what is being taken" in finding.detail) == should_ask_drugs


def test_a_fixed_course_is_neither_renewed_nor_continued():
    chart = build_zuranolone({10: 20, 0: 3}, duration_days=14)
    assert select_reasons(chart, EarlyDiscontinuation) == []
    assert get_step_kinds(chart) == {"complete_course"}


@pytest.mark.parametrize(("code", "should_warn"), [(PREGNANCY, True), ("F31.9", False)])
def test_stopping_early_in_remission_warns_unless_bipolar(code, should_warn):
    chart = build_treated({100: 20, 10: 3}).add_condition(code, days_ago=20)
    stop_draft = chart.build_draft(SERTRALINE_50, status="stopped")
    assert ("progress" in get_order_findings(chart, stop_draft)) == should_warn


@pytest.mark.parametrize(("elapsed_days", "is_resistant"), [(180, True), (181, True), (366, False)])
def test_resistance_lasts_until_the_episode_lapses(elapsed_days, is_resistant):
    chart = build_switched({140: 20, 70: 19, 0: 19})
    assessment = assess_bundle(chart.to_bundle(), as_of=chart.today + timedelta(elapsed_days))
    assert ("trdcriteria" in {finding.code for finding in assessment.findings}) == is_resistant


def build_resistant():
    chart = build_scored({200: 20, 130: 19, 40: 19}).add_drug(
        SERTRALINE_50, days_ago=200, duration_days=70
    )
    return chart.add_drug(VENLAFAXINE_150, days_ago=130)


def build_augmented(*, duration_days=None):
    return build_resistant().add_named_drug(
        "aripiprazole 5 mg", days_ago=120, duration_days=duration_days
    )


# Each case is the chart at the override, the current chart and whether their facts are equal.
REGIMEN_CHANGE_CASES = {
    "a renewal": (build_resistant(), build_resistant().add_drug(VENLAFAXINE_150, days_ago=2), True),
    "an augmenter's renewal": (
        build_augmented(),
        build_augmented().add_named_drug("aripiprazole 5 mg", days_ago=2),
        True,
    ),
    "an unrelated drug": (
        build_resistant(),
        build_resistant().add_named_drug("tramadol", days_ago=2),
        True,
    ),
    "a lower dose": (
        build_resistant(),
        build_resistant().add_named_drug("venlafaxine 75 mg", days_ago=2, duration_days=30),
        False,
    ),
    "a higher dose": (
        build_resistant(),
        build_resistant().add_drug(VENLAFAXINE_150, days_ago=29, tablets_per_day=2),
        False,
    ),
    "another antidepressant": (
        build_resistant(),
        build_resistant().add_drug(BUPROPION_300, days_ago=2),
        False,
    ),
    "a new augmenter": (
        build_resistant(),
        build_resistant().add_named_drug("lithium 300 mg", days_ago=2),
        False,
    ),
    "an augmenter's dose": (
        build_augmented(),
        build_augmented().add_named_drug("aripiprazole 10 mg", days_ago=2),
        False,
    ),
    "an augmenter's stop": (build_augmented(), build_augmented(duration_days=118), False),
}


@pytest.mark.parametrize("code", ["progress", "trdcriteria"])
@pytest.mark.parametrize(
    ("original_chart", "current_chart", "has_same_facts"),
    REGIMEN_CHANGE_CASES.values(),
    ids=REGIMEN_CHANGE_CASES,
)
def test_facts_change_only_when_the_depression_regimen_changes(
    code, original_chart, current_chart, has_same_facts
):
    original_facts = get_findings_by_code(original_chart)[code].facts
    current_facts = get_findings_by_code(current_chart)[code].facts
    assert (original_facts == current_facts) == has_same_facts


@given(
    st.dictionaries(st.sampled_from([0, 10, 30, 60, 90, 130]), st.integers(0, 24), min_size=2),
    st.sampled_from(
        ["overdue", "unmeasured", "unreadable", "pregnancy", "bipolar", "minor", "screen"]
    ),
)
def test_no_other_rule_lowers_a_warning_or_removes_a_risk_review(content, scores, rule):
    chart = build_treated(scores)
    original_finding = get_findings_by_code(chart).get("progress")
    changed_chart, as_of = deepcopy(chart), chart.today
    match rule:
        case "overdue" | "unmeasured":
            as_of += timedelta(31 if rule == "overdue" else 181)
        case "unreadable":
            changed_chart = build_treated(scores, tablets_per_day=None)
        case "minor":
            changed_chart = build_treated(scores, age=16)
        case "screen":
            changed_chart.add_observation(PHQ_2, 6, days_ago=0).add_observation(EPDS, 2, days_ago=0)
        case _:
            changed_chart.add_condition(PREGNANCY if rule == "pregnancy" else "F31.9", days_ago=20)
    assessment = assess_bundle(changed_chart.to_bundle(), as_of=as_of)
    changed_finding = next(finding for finding in assessment.findings if finding.code == "progress")

    assert len(changed_finding.summary) < 140
    if original_finding.indicator == "warning":
        assert changed_finding.indicator == "warning"
        changed_chart.today = as_of
        assert list_worklist_reasons(assess_drafts(changed_chart, live=False), content)
        if "review_now" in get_step_kinds(chart):
            assert "suicide risk" in changed_finding.detail


@pytest.mark.parametrize(
    ("chart", "source", "expected"),
    [
        (
            build_empty_chart().add_condition("F32.1", days_ago=10),
            "observations",
            "scores could not be read",
        ),
        (build_empty_chart().add_phq9(15, days_ago=1), "conditions", "diagnoses could not be read"),
    ],
)
def test_an_unread_source_is_not_stated_to_be_empty(chart, source, expected):
    gap = Gap(source, "unavailable", GapReason.REQUEST_FAILED, parameters=("HTTP 500",))
    findings = get_order_findings(chart, gaps=[gap])

    assert findings["progress"].summary.endswith(expected)
