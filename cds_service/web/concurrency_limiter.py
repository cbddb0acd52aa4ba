"""Limits the requests that compute at once, and those that block on one stalled server."""

import threading
import time
from collections import defaultdict
from collections.abc import Generator
from contextlib import contextmanager

from cds_service.http.transport import FetchError

THREAD_COUNT = 48
MAX_ACTIVE_REQUESTS = 4
"""More threads than this only contend for the GIL, which raises tail latency."""
MAX_STALLED_REQUESTS = 16


class ConcurrencyLimiter:
    def __init__(self) -> None:
        self.slots = threading.Semaphore(MAX_ACTIVE_REQUESTS)
        self._wait_start_times: dict[str, list[float]] = defaultdict(list)
        self._lock = threading.Lock()

    @contextmanager
    def release_slot_while_waiting(self, server: str, stall_seconds: float) -> Generator[None]:
        """Releases the caller's slot while it blocks on `server`, and reacquires it afterwards.

        Raises FetchError if MAX_STALLED_REQUESTS are blocked on `server` and the oldest has waited
        longer than `stall_seconds`, so that one server cannot occupy every thread.
        """
        now = time.monotonic()
        with self._lock:
            start_times = self._wait_start_times[server]
            if len(start_times) >= MAX_STALLED_REQUESTS and now - start_times[0] > stall_seconds:
                raise FetchError("too many calls are already waiting for the FHIR server")
            start_times.append(now)
        self.slots.release()
        try:
            yield
        finally:
            with self._lock:
                start_times.remove(now)
            self.slots.acquire()
