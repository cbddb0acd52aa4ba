"""Reads the card log. Each function may raise `StoreError`."""

import zlib
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from msgspec import json
from sqlalchemy import ColumnElement, Join, Subquery, and_, case, distinct, func, select

from cds_service.store.database import Database
from cds_service.store.feedback import OLDEST_FIRST
from cds_service.store.tables import calls, cards, feedback

ReportRow = dict[str, Any]


class ReportPeriod(NamedTuple):
    start: float = 0
    end: float = 1e12

    def build_filter(self, time_column: ColumnElement[Any]) -> ColumnElement[bool]:
        return and_(time_column >= self.start, time_column < self.end)


class UsageReport(NamedTuple):
    call_count: int
    findings: list[ReportRow]
    unmatched_feedback_count: int
    """The number of feedback rows that match no logged card of the same issuer."""


def _join_latest_feedback() -> tuple[Join, Subquery]:
    """Returns the join of cards, calls and each card's latest feedback, and that subquery."""
    card_columns = (feedback.c.issuer, feedback.c.card)
    next_id = func.lead(feedback.c.id).over(partition_by=card_columns, order_by=OLDEST_FIRST)
    ordered_feedback = select(feedback, next_id.label("next_id")).subquery()
    is_latest = ordered_feedback.c.next_id.is_(None)
    latest_feedback = select(ordered_feedback).where(is_latest).subquery()
    join_condition = and_(
        latest_feedback.c.card == cards.c.uuid, latest_feedback.c.issuer == calls.c.issuer
    )
    card_join = cards.join(calls, calls.c.id == cards.c.call)
    return card_join.outerjoin(latest_feedback, join_condition), latest_feedback


def build_usage_report(database: Database, period: ReportPeriod) -> UsageReport:
    card_join, latest_feedback = _join_latest_feedback()
    group_columns = (cards.c.finding, cards.c.indicator)
    count_columns = [
        func.count().label("raised"),
        func.count(distinct(calls.c.issuer + " " + calls.c.patient)).label("patients"),
        *(
            func.count(case((cards.c.state == state, 1))).label(state)
            for state in ("shown", "silenced", "silent")
        ),
        *(
            func.count(case((latest_feedback.c.outcome == outcome, 1))).label(outcome)
            for outcome in ("accepted", "overridden")
        ),
    ]
    group_query = (
        select(*group_columns)
        .select_from(card_join)
        .where(period.build_filter(cards.c.at))
        .group_by(*group_columns)
    )
    reason_query = group_query.add_columns(latest_feedback.c.reason, func.count()).group_by(
        latest_feedback.c.reason
    )
    matching_card_query = select(cards.c.uuid).join(calls, calls.c.id == cards.c.call)
    matching_card_query = matching_card_query.where(
        cards.c.uuid == feedback.c.card, calls.c.issuer == feedback.c.issuer
    )
    call_count_query = select(func.count()).where(period.build_filter(calls.c.at))
    unmatched_count_query = (
        select(func.count())
        .select_from(feedback)
        .where(period.build_filter(feedback.c.received), ~matching_card_query.exists())
    )
    with database.open_connection() as connection:
        reason_counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for finding, indicator, reason, count in connection.execute(
            reason_query.where(latest_feedback.c.outcome == "overridden")
        ):
            reason_counts[finding, indicator][reason or "none given"] = count
        rows = connection.execute(
            group_query.add_columns(*count_columns).order_by(*group_columns)
        ).mappings()
        return UsageReport(
            findings=[
                {**row, "reasons": reason_counts[row["finding"], row["indicator"]]} for row in rows
            ],
            call_count=connection.scalar(call_count_query) or 0,
            unmatched_feedback_count=connection.scalar(unmatched_count_query) or 0,
        )


def list_logged_cards(
    database: Database,
    period: ReportPeriod,
    patient: str | None,
    finding: str | None,
    max_row_count: int | None,
) -> list[ReportRow]:
    """Returns the matching cards with their latest feedback, newest first."""
    card_join, latest_feedback = _join_latest_feedback()
    query = select(
        *cards.c["uuid", "at"],
        *calls.c["issuer", "service", "clinician", "patient"],
        *cards.c["finding", "indicator", "state", "body"],
        *latest_feedback.c["outcome", "reason", "comment"],
    )
    query = query.select_from(card_join).where(period.build_filter(cards.c.at))
    if patient:
        query = query.where(calls.c.patient == patient)
    if finding:
        query = query.where(cards.c.finding == finding)
    with database.open_connection() as connection:
        result = connection.execute(
            query.order_by(cards.c.at.desc()).limit(max_row_count)
        ).mappings()
        rows = [dict(row) for row in result]
    for row in rows:
        row["summary"] = json.decode(row.pop("body"))["summary"]
    return rows


def get_card_explanation(database: Database, uuid: str) -> ReportRow | None:
    """Returns the card, feedback and inputs as untyped JSON, which every release can read."""
    card_query = select(cards.c.state, cards.c.body, calls).join(calls, calls.c.id == cards.c.call)
    with database.open_connection() as connection:
        card_row = connection.execute(card_query.where(cards.c.uuid == uuid)).mappings().first()
        if card_row is None:
            return None
        feedback_query = select(*feedback.c["at", "outcome", "suggestions", "reason", "comment"])
        feedback_query = feedback_query.where(
            feedback.c.card == uuid, feedback.c.issuer == card_row["issuer"]
        )
        feedback_rows = connection.execute(feedback_query.order_by(*OLDEST_FIRST)).mappings().all()
    return {
        **{
            str(name): value
            for name, value in card_row.items()
            if name not in ("id", "body", "inputs")
        },
        "card": json.decode(card_row["body"]),
        "feedback": [
            {str(column_name): column_value for column_name, column_value in row.items()}
            | {"suggestions": json.decode(row["suggestions"])}
            for row in feedback_rows
        ],
        "inputs": json.decode(zlib.decompress(card_row["inputs"])),
    }
