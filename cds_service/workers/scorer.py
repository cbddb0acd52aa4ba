"""Runs assessments in a worker, and falls back to this process on a timeout or failure."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from msgspec import json
from msgspec.structs import replace

from cds_service.content.catalog import Content
from cds_service.domain.results import Assessment
from cds_service.workers.assessment_request import (
    PROBE_REQUEST,
    AssessmentRequest,
    compute_fingerprint,
)
lazy from cds_service.workers.task_client import TaskClient

ScoringLocation = Literal["worker", "process", "fallback"]
_TIMEOUT_MESSAGE = "no worker answered in time"
_THREAD_COUNT = 6
_FAILURE_THRESHOLD = 3
_PROBE_INTERVAL_SECONDS = 1.0
_log = logging.getLogger(__name__)


class RemoteScoringError(Exception):
    """No worker returned an assessment. The message is safe to show and log."""


class WorkerMismatchError(RemoteScoringError):
    """A worker sent an empty reply: its fingerprint differs, or its assessment failed."""


class Scorer:
    def __init__(self, content: Content, broker_url: str | None, timeout_seconds: float) -> None:
        self._content = content
        self._remote_scorer = (
            _RemoteScorer(content, broker_url, timeout_seconds) if broker_url else None
        )
        self.listeners: list[Callable[[AssessmentRequest, ScoringLocation], None]] = []

    def score_request(self, request: AssessmentRequest) -> tuple[Assessment, ScoringLocation]:
        assessment, location = self._score_with_fallback(request)
        for listener in self.listeners:
            listener(request, location)
        return assessment, location

    def check_workers(self) -> RemoteScoringError | None:
        """Returns the reason that no worker scores `PROBE_REQUEST`, or None if one does."""
        if self._remote_scorer is None:
            return RemoteScoringError("no broker is set")
        return self._remote_scorer.check_workers()

    def _score_with_fallback(
        self, request: AssessmentRequest
    ) -> tuple[Assessment, ScoringLocation]:
        if self._remote_scorer is None:
            return request.run_assessment(self._content), "process"
        if assessment := self._remote_scorer.request_assessment(request):
            return assessment, "worker"
        return request.run_assessment(self._content), "fallback"


class _RemoteScorer:
    """Sends requests to the workers, behind a circuit breaker.

    `_FAILURE_THRESHOLD` consecutive failures open the breaker, and a successful probe closes it.
    Celery's timeouts cannot enforce a deadline, so each request is sent from an executor thread.
    """

    def __init__(self, content: Content, broker_url: str, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._client = TaskClient(broker_url, compute_fingerprint(content), timeout_seconds)
        self._executor = ThreadPoolExecutor(_THREAD_COUNT, thread_name_prefix="broker")
        self._thread_semaphore = threading.Semaphore(_THREAD_COUNT)
        self._failure_count, self._next_probe_time = 0, 0.0

    def request_assessment(self, request: AssessmentRequest) -> Assessment | None:
        if self._failure_count >= _FAILURE_THRESHOLD:
            self._start_background_probe()
            return None
        try:
            assessment = self._send_with_timeout(
                replace(request, chart=replace(request.chart, patient_id=""))
            )
        except RemoteScoringError as error:
            self._failure_count += 1
            if self._failure_count == _FAILURE_THRESHOLD:
                _log.warning("Scoring in process, because %s", error)
            return None
        self._failure_count = 0
        return replace(assessment, patient_id=request.chart.patient_id)

    def check_workers(self) -> RemoteScoringError | None:
        try:
            self._send_with_timeout(PROBE_REQUEST)
        except RemoteScoringError as error:
            return error
        return None

    def _start_background_probe(self) -> None:
        """Probes with an empty chart, so that no hook call blocks and no patient data is queued."""
        is_probe_due = time.monotonic() >= self._next_probe_time
        if is_probe_due and self._thread_semaphore.acquire(blocking=False):
            self._next_probe_time = time.monotonic() + _PROBE_INTERVAL_SECONDS
            self._executor.submit(self._send_request, PROBE_REQUEST)

    def _send_with_timeout(self, request: AssessmentRequest) -> Assessment:
        if not self._thread_semaphore.acquire(blocking=False):
            raise RemoteScoringError(_TIMEOUT_MESSAGE)
        try:
            return self._executor.submit(self._send_request, request).result(self._timeout_seconds)
        except RemoteScoringError:
            raise
        except TimeoutError:
            raise RemoteScoringError(_TIMEOUT_MESSAGE) from None
        except Exception as error:
            raise RemoteScoringError(f"the broker failed with {type(error).__name__}") from None

    def _send_request(self, request: AssessmentRequest) -> Assessment:
        try:
            reply = self._client.send_request(request)
            if reply is None:
                if request is PROBE_REQUEST:
                    # Each message resets the queue's TTL, so probes would keep old charts in Redis.
                    self._client.purge_queue()
                raise TimeoutError
        finally:
            self._thread_semaphore.release()
        if not reply:
            raise WorkerMismatchError("a worker runs other code or content, or failed")
        if request is PROBE_REQUEST and self._failure_count >= _FAILURE_THRESHOLD:
            self._failure_count = 0
            _log.info("Scoring in workers again, because a probe succeeded")
        return json.decode(reply, type=Assessment)
