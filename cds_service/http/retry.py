"""The retry policy for outbound HTTP requests."""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Protocol, runtime_checkable

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

MAX_ATTEMPT_COUNT = 6
MAX_BACKOFF_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 900


@runtime_checkable
class RequestFailure(Protocol):
    """The attributes that an exception needs for `retry_with_backoff` to consider it."""

    status: int | None
    is_transient: bool
    retry_after_seconds: float | None


def retry_once[T](send: Callable[[], T], should_retry: Callable[[BaseException], bool]) -> T:
    """Calls `send`, and calls it again without delay if `should_retry` accepts its exception."""
    return _build_retrying(should_retry, max_attempt_count=2)(send)


def retry_with_backoff[T](
    send: Callable[[], T], sleep: Callable[[float], None], statuses: Collection[int] | None = None
) -> T:
    """Calls `send` up to MAX_ATTEMPT_COUNT times, waiting for `Retry-After` or else the back-off.

    Every transient failure is retried by default. For a request that is not idempotent, pass the
    `statuses` that show that the server did not process it: no other failure is then retried.
    """

    def should_retry(error: BaseException) -> bool:
        return (
            isinstance(error, RequestFailure)
            and (error.is_transient if statuses is None else error.status in statuses)
            and (error.retry_after_seconds or 0) <= MAX_RETRY_AFTER_SECONDS
        )

    retrying = _build_retrying(should_retry, MAX_ATTEMPT_COUNT, wait=_get_wait_seconds, sleep=sleep)
    return retrying(send)


def compute_delay_seconds(attempt_index: int, retry_after_seconds: float | None) -> float:
    """Returns `retry_after_seconds` if set, or else a back-off that doubles from 1 second."""
    return retry_after_seconds or min(2.0 ** min(attempt_index, 10), MAX_BACKOFF_SECONDS)


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """Returns the `Retry-After` delay in seconds, at least 1, or None if absent or malformed."""
    text = headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        seconds = (
            int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
        )
        return max(float(seconds), 1)
    return None


def _build_retrying(
    should_retry: Callable[[BaseException], bool], max_attempt_count: int, **options: Any
) -> Retrying:
    return Retrying(
        retry=retry_if_exception(should_retry),
        stop=stop_after_attempt(max_attempt_count),
        reraise=True,
        **options,
    )


def _get_wait_seconds(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    retry_after_seconds = error.retry_after_seconds if isinstance(error, RequestFailure) else None
    return compute_delay_seconds(state.attempt_number - 1, retry_after_seconds)
