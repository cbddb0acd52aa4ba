"""The Celery application and task that score hook calls.

There is no result backend: it would retain patient data for a day, and its minimum timeout is 1 s.
The task pushes its reply on a short-lived Redis list.
"""

import gc
import logging

from celery import Celery
from kombu.entity import Queue
from msgspec import json
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from cds_service.content.catalog import Content
from cds_service.logs import get_error_fields
from cds_service.workers.assessment_request import AssessmentRequest, compute_fingerprint
from cds_service.workers.celery_app import create_celery_app, start_worker

QUEUE_NAME = "hooks"
TASK_NAME = "depression-cds.assess"
_FAILURE_REPLY = b""
_KEY_TTL_SECONDS = 5
_WORKER_TIMEOUT_SECONDS = 5
# A script is one command: redis-py's overhead per command exceeds Redis's time for both.
_PUSH_REPLY_SCRIPT = (
    f"redis.call('RPUSH', KEYS[1], ARGV[1]) redis.call('EXPIRE', KEYS[1], {_KEY_TTL_SECONDS})"
)
_log = logging.getLogger(__name__)


def create_redis_client(broker_url: str, timeout_seconds: float) -> Redis:
    retry = Retry(NoBackoff(), 0)
    return Redis.from_url(
        broker_url,
        socket_timeout=timeout_seconds,
        socket_connect_timeout=timeout_seconds,
        retry=retry,
    )


def create_hooks_app(broker_url: str, timeout_seconds: float) -> Celery:
    queue = Queue(QUEUE_NAME, expires=_KEY_TTL_SECONDS)
    app = create_celery_app("depression-cds", broker_url, queue, timeout_seconds)
    # Each priority step is a separate Redis list to poll, and to PEXPIRE with every message.
    app.conf.broker_transport_options["priority_steps"] = [0]
    return app


def _register_task(app: Celery, redis: Redis, content: Content) -> None:
    send_reply = redis.register_script(_PUSH_REPLY_SCRIPT)
    fingerprint = compute_fingerprint(content)

    def score_request(reply_key: str, expected_fingerprint: str, request_json: str) -> None:
        reply = _FAILURE_REPLY
        if expected_fingerprint == fingerprint:
            try:
                reply = json.encode(
                    json.decode(request_json, type=AssessmentRequest).run_assessment(content)
                )
            except Exception as error:
                _log.error("Scoring failed", extra={"fields": get_error_fields(error)})
        else:
            _log.warning("Rejected a task: the web service runs other code or content")
        send_reply([reply_key], [reply])

    app.task(name=TASK_NAME, shared=False, resultrepr_maxsize=0)(score_request)


def run_worker(broker_url: str, content: Content) -> None:
    """Runs one task at a time in this process. For more capacity, start more processes."""
    app = create_hooks_app(broker_url, _WORKER_TIMEOUT_SECONDS)
    _register_task(app, create_redis_client(broker_url, _WORKER_TIMEOUT_SECONDS), content)
    # Otherwise a full garbage collection would scan every loaded module, and delay a task.
    gc.freeze()
    start_worker(app)
