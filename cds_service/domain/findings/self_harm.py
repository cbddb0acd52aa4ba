"""The reasons and next steps about self-harm."""

from datetime import date
from typing import Literal

from msgspec import Struct

from cds_service.domain.findings.base import NextStep, Reason, StableValue
from cds_service.domain.values import PartialDate


class SelfHarmRecord(Reason, frozen=True, tag="self_harm_record"):
    kind: Literal["answer", "implied", "condition", "unanswered", "lifetime"]
    subject: str
    """An instrument or a condition group."""
    effective_date: PartialDate | None
    """Without its time of day."""
    total: float | None = None
    """The score that implies a positive answer, or that lacks the answer."""
    is_minimum_total: bool = False
    """The form is incomplete, so its score is `total` or more."""


class SelfHarmAnswer(Reason, frozen=True, tag="self_harm_answer"):
    """The highest positive item of the headline record, which says how often thoughts occurred."""

    slot: str
    value: float


class UrgentScreen(Reason, frozen=True, tag="urgent_screen"):
    """A dedicated screen shows intent, a plan or recent behaviour."""


class SelfHarmFollowUp(Reason, frozen=True, tag="self_harm_follow_up"):
    """What came after a record. Only a `negative` sets `instrument` and `effective_date`."""

    kind: Literal["negative", "unordered_screen", "resolved"]
    instrument: str = ""
    effective_date: PartialDate | None = None


class LatestRecord(Struct, frozen=True, gc=False):
    kind: str
    subject: str
    day: date | None


class SelfHarmHistory(Reason, frozen=True, tag="self_harm_history"):
    """Not displayed. It changes with each new answer, but not with the age of an answer."""

    latest_records: tuple[LatestRecord, ...]
    """The latest of each kind and subject, and any that is undated."""
    record_count: int
    """Also changed by a positive answer that is filed late, and so is not the latest."""

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        records = tuple((record.kind, record.subject, record.day) for record in self.latest_records)
        return records, self.record_count


class PastSelfHarm(Reason, frozen=True, tag="past_self_harm"):
    """The latest record, on the `progress` finding, once none gives a `selfharm` finding."""

    record: SelfHarmRecord
    follow_up: SelfHarmFollowUp | None


class PastSelfHarmTime(Reason, frozen=True, tag="past_self_harm_time"):
    """Not displayed: the time of `PastSelfHarm`, for a finding that has no `ProgressBasis`."""

    effective_date: PartialDate | None

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return (
            (
                self.effective_date.first_day,
                self.effective_date.last_day,
                self.effective_date.epoch_seconds,
            )
            if self.effective_date
            else ()
        )


SelfHarmStepKind = Literal["critical", "unanswered", "undated", "attempt", "screened", "warning"]


class AssessSelfHarm(NextStep, frozen=True, tag="assess_self_harm"):
    kind: SelfHarmStepKind


class RecheckSelfHarm(NextStep, frozen=True, tag="recheck_self_harm"):
    """Ask again at the next review of mood."""

    reason: PastSelfHarm
