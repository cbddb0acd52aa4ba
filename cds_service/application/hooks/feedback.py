"""Decodes and records CDS Hooks feedback."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, json

from cds_service.application.errors import InvalidRequestError, StorageUnavailableError
from cds_service.application.waiting import WaitGuard
from cds_service.http.transport import FetchError
from cds_service.json_decoding import DECODE_ERRORS, check_nesting, describe_decode_error
from cds_service.store.database import StoreError
from cds_service.store.feedback import FeedbackItem, FeedbackStore

_STALL_THRESHOLD_SECONDS = 1

FeedbackId = Annotated[str, Meta(min_length=1, max_length=200)]
CodingText = Annotated[str, Meta(max_length=1024)]


class ReasonCoding(Struct):
    system: CodingText | None = None
    code: CodingText | None = None


class OverrideReason(Struct, rename="camel"):
    reason: ReasonCoding | None = None
    user_comment: Annotated[str, Meta(max_length=20_000)] | None = None
    extension: dict[str, Any] | None = None


class AcceptedSuggestion(Struct):
    id: FeedbackId


class CardFeedback(Struct, rename="camel"):
    card: FeedbackId
    outcome: Literal["accepted", "overridden"]
    outcome_timestamp: datetime | None = None
    accepted_suggestions: list[AcceptedSuggestion] | None = None
    override_reason: OverrideReason | None = None
    override_reasons: OverrideReason | list[OverrideReason] | None = None
    """Epic's name for `override_reason`."""


class FeedbackRequest(Struct):
    feedback: Annotated[list[CardFeedback], Meta(max_length=1000)]


def parse_feedback(body: bytes) -> list[CardFeedback]:
    try:
        check_nesting(body)
        return json.decode(body, type=FeedbackRequest).feedback
    except DECODE_ERRORS as error:
        cause = describe_decode_error(error)
        raise InvalidRequestError(f"The body is not CDS Hooks feedback: {cause}.") from None


def record_feedback(
    items: Sequence[CardFeedback], issuer: str, store: FeedbackStore, wait_guard: WaitGuard
) -> None:
    try:
        # Hooks must not queue behind feedback that is waiting for the database.
        with wait_guard("database", _STALL_THRESHOLD_SECONDS):
            store.record_feedback(issuer, [_to_feedback_item(item) for item in items])
    except StoreError, FetchError:
        raise StorageUnavailableError(
            "The feedback could not be stored. Send all of it again."
        ) from None


def _to_feedback_item(item: CardFeedback) -> FeedbackItem:
    reason_field = item.override_reason or item.override_reasons or OverrideReason()
    override_reason = reason_field[0] if isinstance(reason_field, list) else reason_field
    coding = override_reason.reason or ReasonCoding()
    # An extension may hold free text, so it joins the comment, which `feedback report` omits.
    extension = (
        json.encode(override_reason.extension).decode() if override_reason.extension else None
    )
    timestamp = None
    if outcome_time := item.outcome_timestamp:
        timestamp = outcome_time.replace(tzinfo=outcome_time.tzinfo or UTC).timestamp()
    return FeedbackItem(
        item.card.lower(),
        item.outcome,
        timestamp,
        tuple(sorted(suggestion.id.lower() for suggestion in item.accepted_suggestions or ())),
        coding.system,
        coding.code,
        " ".join(filter(None, (override_reason.user_comment, extension))) or None,
    )
