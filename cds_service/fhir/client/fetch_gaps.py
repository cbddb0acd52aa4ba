"""Converts a failed request for a prefetch key into a gap."""

from typing import Literal

from cds_service.domain.chart import Gap, Notice
from cds_service.domain.gap_reasons import GapReason
from cds_service.http.transport import FetchError


class NotPrefetchedError(FetchError):
    def __init__(self) -> None:
        super().__init__("the hook request has no value for a prefetch key")


def build_fetch_gap(
    prefetch_key: str,
    kind: Literal["unavailable", "partial"],
    error: FetchError,
    *,
    notice: Notice = "",
) -> Gap:
    if isinstance(error, NotPrefetchedError):
        return Gap(prefetch_key, kind, GapReason.NOT_SENT, notice=notice)
    return Gap(
        prefetch_key, kind, GapReason.REQUEST_FAILED, parameters=(str(error),), notice=notice
    )
