"""The reasons and next steps of the `incompletedata` finding."""

from typing import Literal

from cds_service.domain.chart import Gap
from cds_service.domain.findings.base import NextStep, Reason, StableValue


class UnreadRecords(Reason, frozen=True, tag="unread_records"):
    """Gaps that could change the advice, those about self-harm first."""

    gaps: tuple[Gap, ...]

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return tuple(sorted({(gap.source, gap.kind, gap.day) for gap in self.gaps}))


class UncheckedSources(Reason, frozen=True, tag="unchecked_sources"):
    """Sources that were not supplied in full, which give no warning."""

    gaps: tuple[Gap, ...]
    is_order_check: bool
    """True if a draft was not checked against `gaps`; False if they failed for this chart only."""

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return tuple(sorted({(gap.source, gap.kind) for gap in self.gaps}))


class CheckRecord(NextStep, frozen=True, tag="check_record"):
    subject: Literal[
        "self_harm_answer", "chart", "interactions", "unsent_sources", "failed_sources"
    ]
