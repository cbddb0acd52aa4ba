"""Derives the days that each order, fill or statement of one drug covers."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.domain.chart import Prescription
from cds_service.domain.course import TrialEnding


class Supply(NamedTuple):
    """The days that one record covers."""

    start: date
    end: date
    """For an undated stop, the latest possible day of the stop."""
    ending: TrialEnding
    is_ongoing: bool
    record: Prescription

    @property
    def confirmed_end(self) -> date:
        return self.start if self.ending == "undated" else self.end


def compute_latest_end(
    record: Prescription, content: Content, as_of: date
) -> tuple[date, TrialEnding]:
    """Returns the last day that `record` can cover by itself, and the evidence for that day."""
    if record.end:
        return record.end, "stopped"
    lapse_days = content.rule_values[
        "fill_lapses_days" if record.kind == "fill" else "order_lapses_days"
    ]
    record_day = max(filter(None, (record.start, record.authored_date)), default=as_of)
    end_day = record.supply_end or record_day + timedelta(lapse_days)
    if record.status == "active":
        return end_day, "ran_out" if record.supply_end else "lapsed"
    if record.supply_end and record.status == "completed":
        return end_day, "ran_out"
    return min(end_day, record.latest_stop_date or as_of, as_of), "undated"


def find_supplies(
    records: Sequence[Prescription], switch_days: Sequence[date], content: Content, as_of: date
) -> list[Supply]:
    """Returns the supplies of one drug's `records`, oldest first.

    `switch_days` are the sorted days on which any antidepressant was ordered.
    """
    supplies = [
        _to_supply(record, record.start, content, as_of)
        for record in records
        if record.start and record.start <= as_of
    ]
    if supplies:
        supplies += _build_report_supplies(records, supplies, content, as_of)
    supplies.sort(
        key=lambda supply: (
            supply.start,
            supply.end,
            supply.is_ongoing,
            supply.record.daily_mg or 0,
            supply.record.kind,
        )
    )
    if len(records) == 1 and records[0].status == "active":
        return supplies
    start_days = [supply.start for supply in supplies]
    supplies = [
        _infer_undated_stop(supply, start_days, switch_days, content)
        if supply.ending == "undated"
        else supply
        for supply in supplies
    ]
    # A product for another indication, such as Zyban, does not supersede the antidepressant.
    for has_other_indication in {record.has_other_indication for record in records}:
        supplies = _end_superseded_orders(supplies, has_other_indication)
    return _apply_stops(supplies, records, content, as_of)


def _to_supply(record: Prescription, start_day: date, content: Content, as_of: date) -> Supply:
    end_day, ending = compute_latest_end(record, content, as_of)
    is_ongoing = record.status == "active" and end_day >= as_of
    return Supply(start_day, max(end_day, start_day), ending, is_ongoing, record)


def _build_report_supplies(
    records: Sequence[Prescription], dated_supplies: Sequence[Supply], content: Content, as_of: date
) -> list[Supply]:
    """Returns supplies, from `authored_date`, for reports with no start that extend the others."""
    cutoff_day = min(
        max(supply.end for supply in dated_supplies)
        + timedelta(content.rule_values["refill_gap_days"]),
        as_of,
    )
    return [
        _to_supply(record, record.authored_date, content, as_of)
        for record in records
        if record.start is None and record.status == "active" and record.kind != "proposal"
        if record.authored_date and record.authored_date <= cutoff_day
    ]


def find_undated_records(
    records: Sequence[Prescription], supplies: Sequence[Supply], content: Content, as_of: date
) -> list[Prescription]:
    """Returns the active records with no start that have not lapsed or been stopped since."""
    stop_statements = [
        record for record in records if record.kind == "statement" and record.status != "active"
    ]
    end_days = (
        *(supply.end for supply in supplies),
        *(record.end or record.latest_stop_date for record in stop_statements),
    )
    last_end_day = max(filter(None, end_days), default=date.min)
    return [
        record
        for record in records
        if record.start is None
        and record.status == "active"
        and (record.authored_date or date.max) > last_end_day
        and compute_latest_end(record, content, as_of)[0] >= as_of
    ]


def _infer_undated_stop(
    supply: Supply, start_days: Sequence[date], switch_days: Sequence[date], content: Content
) -> Supply:
    """Moves an undated stop to the next order, if that came soon or as the supply ran out."""
    next_days = (
        days[index]
        for days in (start_days, switch_days)
        if (index := bisect_right(days, supply.start)) < len(days)
    )
    next_order_day = min(next_days, default=None)
    refill_gap = timedelta(content.rule_values["refill_gap_days"])
    if next_order_day is None or next_order_day > supply.end + refill_gap:
        return supply
    days_to_next_order = (next_order_day - supply.start).days
    is_replaced_soon = days_to_next_order <= content.rule_values["replaced_within_days"]
    is_exhausted = (
        supply.record.supply_end and next_order_day >= supply.record.supply_end - refill_gap
    )
    end_day = min(next_order_day, supply.end)
    return supply._replace(
        end=end_day, ending="replaced" if is_replaced_soon or is_exhausted else "undated"
    )


def _end_superseded_orders(supplies: list[Supply], has_other_indication: bool) -> list[Supply]:
    """Ends each order at the next one, unless that only extends a dated supply at the same dose."""
    next_order: Supply | None = None
    nearest_order: Supply | None = None
    stopped_order_start = date.max
    for index in reversed(range(len(supplies))):
        supply = supplies[index]
        if (
            supply.record.kind != "order"
            or supply.record.has_other_indication != has_other_indication
        ):
            continue
        if nearest_order is None or nearest_order.start > supply.start:
            next_order, nearest_order = nearest_order, supply
            if next_order and next_order.record.status == "stopped":
                stopped_order_start = next_order.start
        if next_order:
            is_dose_changed = next_order.record.daily_mg != supply.record.daily_mg
            end_day = (
                next_order.start
                if is_dose_changed or supply.ending == "lapsed"
                else stopped_order_start
            )
            if end_day <= supply.end and supply.ending != "undated":
                supplies[index] = supply._replace(end=end_day, ending="stopped", is_ongoing=False)
    return supplies


def _apply_stops(
    supplies: list[Supply], records: Sequence[Prescription], content: Content, as_of: date
) -> list[Supply]:
    """Shortens `supplies` to the stops on record.

    A stopped order ends the fills and statements before it. A reported stop ends every supply.
    """
    if all(record.kind == "order" for record in records):
        return supplies
    orders = [order for order in supplies if order.record.kind == "order"]
    order_stops = sorted(
        (order.end, order.ending)
        for order in orders
        if order.record.status == "stopped" and (order.record.end or order is orders[-1])
    )
    statements = [
        statement
        for statement in records
        if statement.kind == "statement" and statement.status != "active"
    ]
    reported_stops = sorted(
        compute_latest_end(statement, content, as_of) for statement in statements
    )
    # A statement with an undated stop may refer to an earlier dose, so it does not end an order.
    dated_stops = sorted(
        compute_latest_end(statement, content, as_of)
        for statement in statements
        if statement.end or (statement.status == "stopped" and statement.latest_stop_date)
    )
    last_order = max(orders, key=lambda order: order.end, default=None)
    # The statement of an old dose often ends a day or two after the new dose's order.
    margin = timedelta(content.rule_values["started_together_days"])
    for index, supply in enumerate(supplies):
        record = supply.record
        record_day = max(supply.start, record.authored_date or supply.start)
        applicable_stops = dated_stops if record.kind == "order" else reported_stops
        stops = _list_next_stop(applicable_stops, record_day + margin)
        if record.kind != "order":
            stops += _list_next_stop(order_stops, record_day)
        if last_order and _is_report_ended_by_order(last_order, record, record_day):
            stops.append((last_order.end, last_order.ending))
        if not stops:
            continue
        stop_day, ending = min(stops)
        if stop_day <= supply.end:
            # A drug that was supplied before an undated stop may or may not have been taken.
            is_planned_stop = (
                last_order is not None
                and last_order.is_ongoing
                and (stop_day, ending) == (last_order.end, last_order.ending)
            )
            is_ongoing = supply.is_ongoing and is_planned_stop
            supplies[index] = supply._replace(end=stop_day, ending=ending, is_ongoing=is_ongoing)
    return supplies


def _list_next_stop(
    stops: list[tuple[date, TrialEnding]], day: date
) -> list[tuple[date, TrialEnding]]:
    """Returns a list of the first of the sorted `stops` on or after `day`, or an empty list."""
    index = bisect_left(stops, (day,))
    return stops[index : index + 1]


def _is_report_ended_by_order(order: Supply, record: Prescription, record_day: date) -> bool:
    """Returns whether the end of `order` also ends the statement or reported drug `record`.

    A medication list copies an order, and is seldom updated when that order ends.
    """
    has_end = order.record.end or order.record.status == "completed"
    return bool(has_end) and record.kind in ("statement", "reported") and record_day <= order.end
