"""CMS159, depression remission at twelve months. This implementation is not certified."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from cds_service.content.catalog import Content
from cds_service.domain.chart import Answer
from cds_service.domain.values import Interval
from cds_service.measures.cms159_records import (
    DateRange,
    MeasureEvents,
    load_value_sets,
    parse_measure_events,
)

RESOURCE_TYPES = frozenset(
    {"Patient", "Encounter", "Condition", "Observation", "Procedure", "ServiceRequest"}
)
_MIN_AGE = 12
_INDEX_SCORE_THRESHOLD, _REMISSION_THRESHOLD = 9, 5
_VISIT_LOOKBACK, _ANNIVERSARY_MARGIN = timedelta(7), timedelta(60)


class MeasureResult(NamedTuple):
    denominator: bool
    """True if the patient is in the denominator before exclusions."""
    excluded: bool = False
    numerator: bool = False


def list_scan_codes() -> frozenset[str]:
    """Returns the codes that, with the PHQ-9 codes, identify every resource the measure reads."""
    relevant_value_sets = (
        codes
        for name, codes in load_value_sets().items()
        if name not in ("answer_yes", "inpatient")
    )
    return frozenset(*codes for systems in relevant_value_sets for codes in systems.values())


def evaluate_measure(resources: Iterable[bytes], year: int, content: Content) -> MeasureResult:
    """Evaluates the measure on one patient's `resources`, given as JSON in any order."""
    events = parse_measure_events(resources, content)
    identification_period = DateRange(date(year - 2, 11, 1), date(year - 1, 10, 31))
    index_day = _find_index_day(events, identification_period)
    if not (
        index_day
        and events.birth_date
        and relativedelta(index_day, events.birth_date.last_day).years >= _MIN_AGE
    ):
        return MeasureResult(denominator=False)
    anniversary = index_day + relativedelta(years=1)
    follow_up_period = DateRange(
        anniversary - _ANNIVERSARY_MARGIN, anniversary + _ANNIVERSARY_MARGIN
    )
    if _is_excluded(events, DateRange(identification_period.first, follow_up_period.last)):
        return MeasureResult(denominator=True, excluded=True)
    return MeasureResult(denominator=True, numerator=_has_remitted(events, follow_up_period))


def _find_index_day(events: MeasureEvents, identification_period: DateRange) -> date | None:
    windows = [
        DateRange(visit.first - _VISIT_LOOKBACK, visit.last)
        for visit in events.visits
        if identification_period.contains_day(visit.last)
        and any(map(visit.has_overlap, events.depression))
    ]
    days = (
        score_date.first_day
        for score_date, total in events.totals
        if _get_total_range(total).low > _INDEX_SCORE_THRESHOLD
        and any(
            window.contains_day(score_date.first_day) and window.contains_day(score_date.last_day)
            for window in windows
        )
    )
    return min(days, default=None)


def _is_excluded(events: MeasureEvents, period: DateRange) -> bool:
    return (
        (events.death_date is not None and events.death_date <= period.last)
        or any(illness.first <= period.last for illness in events.other_illness)
        or any(map(period.has_overlap, events.end_of_life))
    )


def _has_remitted(events: MeasureEvents, follow_up_period: DateRange) -> bool:
    """Returns whether the period's last total shows remission. In a tie the higher one is used."""
    totals = [
        (score_date.first_day, score_date.epoch_seconds, _get_total_range(total).high)
        for score_date, total in events.totals
        if follow_up_period.contains_day(score_date.first_day)
        and follow_up_period.contains_day(score_date.last_day)
    ]
    return bool(totals) and max(totals)[-1] < _REMISSION_THRESHOLD


def _get_total_range(total: Answer) -> Interval:
    """Returns the possible values of `total`, unbounded if it is unreadable or invalid."""
    return total.value if isinstance(total.value, Interval) else Interval(0, float("inf"))
