"""Sends an assessment request to the hook workers, and waits for its reply."""

import uuid

from msgspec import json

from cds_service.workers.assessment_request import AssessmentRequest
from cds_service.workers.hooks import QUEUE_NAME, TASK_NAME, create_hooks_app, create_redis_client

# BLPOP can exceed its timeout by 0.1 seconds, so the socket timeout must be longer.
_BLPOP_MARGIN_SECONDS = 0.15


class TaskClient:
    def __init__(self, broker_url: str, fingerprint: str, timeout_seconds: float) -> None:
        self._app = create_hooks_app(broker_url, timeout_seconds)
        self._redis = create_redis_client(broker_url, timeout_seconds + _BLPOP_MARGIN_SECONDS)
        self._fingerprint, self._timeout_seconds = fingerprint, timeout_seconds

    def send_request(self, request: AssessmentRequest) -> bytes | str | None:
        """Returns the worker's reply, which is empty if the task failed, or None on timeout."""
        reply_key = f"depression-cds:reply:{uuid.uuid4().hex}"
        self._app.send_task(
            TASK_NAME,
            (reply_key, self._fingerprint, json.encode(request).decode()),
            expires=max(1, self._timeout_seconds),
            ignore_result=True,
            # Celery copies these into logs and events. By default they would quote the chart.
            argsrepr="(...)",
            kwargsrepr="{}",
        )
        key_and_reply = self._redis.blpop([reply_key], timeout=self._timeout_seconds)
        return key_and_reply[1] if isinstance(key_and_reply, tuple | list) else None

    def purge_queue(self) -> None:
        self._redis.delete(QUEUE_NAME)
