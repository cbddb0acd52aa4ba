"""Finds periods of psychotherapy, and checks for a response to the latest one."""

from datetime import date, timedelta
from typing import NamedTuple

from cds_service.clinical.course.treatment import THERAPY_GROUPS
from cds_service.content.models import TherapyResponse
from cds_service.domain.chart import Chart
from cds_service.domain.course import Course


class TherapyPeriod(NamedTuple):
    first: date
    last: date


def find_therapy_periods(chart: Chart, rule: TherapyResponse) -> list[TherapyPeriod]:
    periods: list[TherapyPeriod] = []
    for day in sorted(
        procedure.day
        for procedure in chart.procedures
        if procedure.day and procedure.group in THERAPY_GROUPS
    ):
        if periods and (day - periods[-1].last).days <= rule.longest_break_days:
            periods[-1] = TherapyPeriod(periods[-1].first, day)
        else:
            periods.append(TherapyPeriod(day, day))
    return periods


def explain_missing_response(
    rule: TherapyResponse, chart: Chart, course: Course, as_of: date
) -> str | None:
    """Returns why the chart shows no response to psychotherapy, or None if it shows one."""
    periods = find_therapy_periods(chart, rule)
    if not periods:
        return "It is for patients who responded to psychotherapy, and none is on record."
    first_session_day, last_session_day = periods[-1]
    scores = [score for score in course.measurements if score.instrument == "bdi-ii"]
    final_score = scores[-1] if scores else None
    if (
        final_score is None
        or (as_of - final_score.day).days > rule.score_current_days
        or (final_score.day - first_session_day).days < rule.shortest_days
        or (final_score.day - last_session_day).days > rule.longest_break_days
    ):
        return "It needs a recent BDI-II from the end of psychotherapy."
    if any(
        score.day > final_score.day and score.level == "depressed" for score in course.measurements
    ):
        return "A score since the last BDI-II shows depression."
    window_start, window_end = (
        first_session_day + timedelta(offset_days) for offset_days in rule.baseline_days
    )
    baseline_total = max(
        (score.total for score in scores if window_start <= score.day <= window_end), default=None
    )
    if final_score.total < rule.below:
        return None
    if baseline_total is None and final_score.total < rule.improved_below:
        return "It needs a BDI-II from the start of psychotherapy, to show a response."
    if (
        final_score.total >= rule.improved_below
        or (baseline_total or 0) - final_score.total < rule.improved_by
    ):
        return "The BDI-II does not show a response to psychotherapy."
    return None
