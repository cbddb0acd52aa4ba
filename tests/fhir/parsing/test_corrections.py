"""A corrected or amended Observation supersedes the final one of the same instant."""

import pytest

from tests.support.charts import assess_chart, build_empty_chart, get_findings_by_code

TOTAL, ITEM_9 = "44261-6", "44260-8"
YESTERDAY = build_empty_chart().format_date(days_ago=1)
INSTANT = f"{YESTERDAY}T09:00:00Z"


def build_chart(code, *, values, second_status="corrected", times=(INSTANT, INSTANT)):
    """Returns a chart with two Observations of `code`, of which the first has status `final`."""
    chart = build_empty_chart()
    for value, time, status in zip(values, times, ("final", second_status), strict=True):
        chart.add_observation(code, value, days_ago=1, effectiveDateTime=time, status=status)
    return chart


CORRECTION_CASES = {
    "corrected": (build_chart(TOTAL, values=(21, 12)), 12),
    "amended": (build_chart(TOTAL, values=(21, 12), second_status="amended"), 12),
    "both final": (build_chart(TOTAL, values=(21, 12), second_status="final"), 21),
    "another offset": (
        build_chart(TOTAL, values=(21, 12), times=(INSTANT, f"{YESTERDAY}T11:00:00+02:00")),
        12,
    ),
    "a second later": (
        build_chart(TOTAL, values=(21, 12), times=(INSTANT, f"{YESTERDAY}T09:00:01Z")),
        21,
    ),
    "no time": (build_chart(TOTAL, values=(21, 12), times=(YESTERDAY, YESTERDAY)), 21),
    "no value": (build_chart(TOTAL, values=(21, None)), 21),
    "an impossible value": (build_chart(TOTAL, values=(21, 45)), 21),
}


@pytest.mark.parametrize(
    ("chart", "expected_total"), CORRECTION_CASES.values(), ids=CORRECTION_CASES
)
def test_a_correction_supersedes_the_final_value_of_the_same_instant(chart, expected_total):
    scores = assess_chart(chart).scores
    assert [score.total for score in scores if score.counted] == [expected_total]


@pytest.mark.parametrize("status", ["corrected", "amended", "final"])
def test_an_unlinked_zero_does_not_erase_a_positive_answer(status):
    chart = build_chart(ITEM_9, values=(2, 0), second_status=status)
    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"


def test_a_corrected_total_keeps_the_self_harm_finding():
    chart = build_chart(TOTAL, values=(21, 12)).add_observation(
        ITEM_9, 2, days_ago=1, effectiveDateTime=INSTANT
    )
    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"


def test_a_corrected_impossible_value_is_no_longer_a_gap():
    assert assess_chart(build_chart(TOTAL, values=(45, 15))).gaps == ()
