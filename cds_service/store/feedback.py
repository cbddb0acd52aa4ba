"""Stores clinicians' feedback on cards. Each method may raise `StoreError`."""

import time
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from typing import Literal, NamedTuple

from msgspec import Struct, json
from sqlalchemy import bindparam, select, update

from cds_service.store.card_ids import get_advice_prefix, get_audience_prefix
from cds_service.store.database import Database
from cds_service.store.tables import feedback

# At equal timestamps `accepted` sorts last, so it takes precedence and no card is silenced.
OLDEST_FIRST = (feedback.c.at, feedback.c.outcome.desc())
_SELECT_RECENT = (
    select(*feedback.c["id", "card", "converted_key", "outcome", "at", "suggestions"])
    .where(
        feedback.c.audience == bindparam("audience"),
        feedback.c.issuer == bindparam("issuer"),
        feedback.c.at > bindparam("since"),
    )
    .order_by(*OLDEST_FIRST)
)
_UPDATE_CONVERTED_KEY = (
    update(feedback)
    .where(feedback.c.id == bindparam("row_id"))
    .values(converted_key=bindparam("key"))
)


class FeedbackItem(Struct, frozen=True):
    """One card's outcome. The row id is a hash of its JSON, so the field names must not change."""

    card: str
    outcome: Literal["accepted", "overridden"]
    at: float | None
    suggestions: tuple[str, ...] = ()
    reason_system: str | None = None
    reason: str | None = None
    comment: str | None = None


class CardOutcome(NamedTuple):
    row_id: str
    key: str
    """The advice key in the card's UUID."""
    converted_key: str | None
    is_override: bool
    timestamp: float


class RecentFeedback(NamedTuple):
    outcomes: Sequence[CardOutcome] = ()
    """Oldest first."""
    accepted_keys: Collection[str] = ()
    """The advice keys of accepted suggestions."""


class FeedbackStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record_feedback(self, issuer: str, items: Sequence[FeedbackItem]) -> None:
        """Writes `items` to disk before returning. The call is idempotent."""
        now = time.time()
        rows = [
            {
                "id": sha256(json.encode((issuer, item))).hexdigest(),
                "issuer": issuer,
                "card": item.card,
                "audience": get_audience_prefix(item.card),
                "outcome": item.outcome,
                # A timestamp in the future must not extend an override.
                "at": now if item.at is None else min(item.at, now),
                "received": now,
                "suggestions": json.encode(item.suggestions).decode(),
                "reason_system": item.reason_system,
                "reason": item.reason,
                "comment": item.comment,
            }
            for item in items
        ]
        self._database.retry_until_timeout(
            lambda: self._database.insert_rows(feedback, rows, is_durable=True)
        )

    def get_recent_feedback(
        self, issuer: str, audience: str, max_age_seconds: float
    ) -> RecentFeedback:
        since = time.time() - max_age_seconds
        parameters = {"audience": get_audience_prefix(audience), "issuer": issuer, "since": since}
        rows = self._database.fetch_rows(_SELECT_RECENT, parameters)
        outcomes: list[CardOutcome] = []
        accepted_keys: set[str] = set()
        for row_id, card_id, converted_key, outcome, timestamp, suggestion_ids in rows:
            key, is_override = get_advice_prefix(card_id), outcome == "overridden"
            outcomes.append(CardOutcome(row_id, key, converted_key, is_override, timestamp))
            if not is_override:
                accepted_keys.update(map(get_advice_prefix, json.decode(suggestion_ids)))
        return RecentFeedback(outcomes, accepted_keys)

    def record_converted_keys(self, keys_by_row_id: Mapping[str, str]) -> None:
        """Writes without the request timeout. A failure does not open the circuit breaker."""
        parameters = [{"row_id": row_id, "key": key} for row_id, key in keys_by_row_id.items()]
        with self._database.open_connection() as connection:
            connection.execute(_UPDATE_CONVERTED_KEY, parameters)
