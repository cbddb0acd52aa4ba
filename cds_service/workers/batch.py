"""Runs the steps of a population job in Celery workers, which share its work directory.

A message contains only the directory's path and the step's name, and Redis may lose it. A step is
complete when its file exists. A worker holds a lease while it runs a step; a step that is not
complete, leased or queued is sent again.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from celery import Celery
from kombu.entity import Queue
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from cds_service.domain.errors import InputError
from cds_service.workers.celery_app import create_celery_app, start_worker

QUEUE_NAME = "batch"
STEP_TASK_NAME, PING_TASK_NAME = "depression-cds.population", "depression-cds.ping"
LEASE_SECONDS = 6
_RESULT_POLL_SECONDS, _BROKER_POLL_SECONDS, _TIMEOUT_SECONDS = 0.05, 1.0, 5
_IDLE_WARNING_SECONDS = 15
_KEY_TTL_SECONDS = 3600
_MAX_ATTEMPT_COUNT = 5
_log = logging.getLogger(__name__)


def _create_batch_app(broker_url: str) -> Celery:
    app = create_celery_app("depression-cds-batch", broker_url, Queue(QUEUE_NAME), _TIMEOUT_SECONDS)
    app.conf.worker_prefetch_multiplier = 1
    return app


def _create_lease_client(broker_url: str) -> Redis:
    return Redis.from_url(
        broker_url, socket_timeout=_TIMEOUT_SECONDS, socket_connect_timeout=_TIMEOUT_SECONDS
    )


def _build_key(run_id: str, name: str) -> str:
    return f"depression-cds:batch:{run_id}:{name}"


@contextmanager
def _renew_lease_in_background(redis: Redis, lease_key: str) -> Generator[None]:
    stop_event = threading.Event()

    def renew_until_stopped() -> None:
        while not stop_event.wait(LEASE_SECONDS / 4):
            with suppress(RedisError):
                redis.set(lease_key, 1, ex=LEASE_SECONDS)

    threading.Thread(target=renew_until_stopped, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()


def _describe_step_failure(step: str, error: Exception) -> str:
    """Returns the text of an InputError only, because other errors can quote a chart."""
    if isinstance(error, InputError):
        return str(error)
    reason = error.strerror if isinstance(error, OSError) else type(error).__name__
    return f"A worker failed on the step {step}: {reason}."


def run_worker(broker_url: str, perform_step: Callable[[str, str], None]) -> None:
    """Runs one step at a time in this process. For more capacity, start more processes."""
    app, redis = _create_batch_app(broker_url), _create_lease_client(broker_url)

    def run_step(run_id: str, work_directory: str, step: str) -> None:
        lease_key, attempts_key = _build_key(run_id, step), _build_key(run_id, f"{step}:attempts")
        if not redis.set(lease_key, 1, ex=LEASE_SECONDS, nx=True):
            return
        try:
            redis.set(attempts_key, 0, ex=_KEY_TTL_SECONDS, nx=True)
            if redis.incr(attempts_key) > _MAX_ATTEMPT_COUNT:
                raise InputError(
                    f"Step {step!r} exceeded MAX_ATTEMPT_COUNT={_MAX_ATTEMPT_COUNT}: each worker "
                    "exited before completing it. Check the workers' memory limit."
                )
            with _renew_lease_in_background(redis, lease_key):
                perform_step(work_directory, step)
        except RedisError:
            raise
        except Exception as error:
            message = _describe_step_failure(step, error)
            _log.warning(message)
            redis.set(_build_key(run_id, "failure"), message, ex=_KEY_TTL_SECONDS)

    def answer_ping(key: str) -> None:
        redis.set(key, 1, ex=_TIMEOUT_SECONDS)

    app.task(name=STEP_TASK_NAME, shared=False)(run_step)
    app.task(name=PING_TASK_NAME, shared=False)(answer_ping)
    start_worker(app)


def is_batch_worker_available(broker_url: str, timeout_seconds: float) -> bool:
    key, deadline = _build_key(uuid.uuid4().hex, "ping"), time.monotonic() + timeout_seconds
    with _create_batch_app(broker_url) as app, _create_lease_client(broker_url) as redis:
        app.send_task(PING_TASK_NAME, (key,), queue=QUEUE_NAME, expires=timeout_seconds)
        while not (has_reply := redis.exists(key)) and time.monotonic() < deadline:
            time.sleep(_RESULT_POLL_SECONDS)
    return bool(has_reply)


class WorkerRunner:
    def __init__(self, broker_url: str, idle_timeout_seconds: float) -> None:
        self._app, self._redis = _create_batch_app(broker_url), _create_lease_client(broker_url)
        self._idle_timeout_seconds, self._run_id = idle_timeout_seconds, uuid.uuid4().hex

    def run_steps(self, work_directory: Path, steps: Sequence[str]) -> Iterator[str]:
        """Sends `steps` to the workers, and yields each one when it is complete."""
        # Every step starts as suspected lost, so that the first poll sends it.
        pending_steps, suspected_lost_steps = dict.fromkeys(steps), set(steps)
        last_activity_time, next_poll_time, is_first_poll = time.monotonic(), 0.0, True
        is_broker_reachable = has_warned = False
        while pending_steps:
            for step in [step for step in pending_steps if (work_directory / step).exists()]:
                del pending_steps[step]
                last_activity_time = time.monotonic()
                yield step
            if pending_steps and time.monotonic() >= next_poll_time:
                try:
                    leased_steps, queue_length = self._poll_broker(list(pending_steps))
                    unclaimed_steps = pending_steps.keys() - leased_steps
                    if queue_length and not is_first_poll:
                        unclaimed_steps = set()  # Any of them may still be in the queue.
                    # Resend only a step that is unclaimed in two consecutive polls, because it is
                    # briefly neither queued nor leased when a worker receives it.
                    lost_steps = unclaimed_steps & suspected_lost_steps
                    self._send_steps(
                        work_directory, [step for step in pending_steps if step in lost_steps]
                    )
                    suspected_lost_steps = unclaimed_steps - lost_steps
                    is_first_poll, is_broker_reachable = False, True
                    if leased_steps:
                        last_activity_time = time.monotonic()
                except RedisError, OperationalError:
                    is_broker_reachable = False
                next_poll_time = time.monotonic() + _BROKER_POLL_SECONDS
                idle_seconds = time.monotonic() - last_activity_time
                cause = (
                    "No worker takes this job: start `depression-cds worker --queue batch`"
                    if is_broker_reachable
                    else "Redis at CDS_BROKER_URL does not answer"
                )
                if idle_seconds > self._idle_timeout_seconds:
                    raise InputError(f"{cause}. Then run the same command to resume.")
                if idle_seconds > _IDLE_WARNING_SECONDS and not has_warned:
                    _log.warning(
                        "%s. Waiting up to %.0f seconds.", cause, self._idle_timeout_seconds
                    )
                    has_warned = True
            # Each iteration makes one `stat` call to the file server per pending step.
            if pending_steps:
                time.sleep(_RESULT_POLL_SECONDS * (1 + len(pending_steps) // 50))

    def _poll_broker(self, steps: Sequence[str]) -> tuple[set[str], int]:
        """Returns the leased steps and the queue length. Raises InputError if a step failed."""
        pipeline = self._redis.pipeline()
        pipeline.llen(QUEUE_NAME)
        pipeline.mget([_build_key(self._run_id, name) for name in ("failure", *steps)])
        queue_length, (failure, *leases) = pipeline.execute()
        if failure:
            raise InputError(failure.decode())
        return {step for step, lease in zip(steps, leases, strict=True) if lease}, queue_length

    def _send_steps(self, work_directory: Path, steps: Sequence[str]) -> None:
        for step in steps:
            self._app.send_task(
                STEP_TASK_NAME, (self._run_id, str(work_directory), step), queue=QUEUE_NAME
            )

    def close(self) -> None:
        self._app.close()
        self._redis.close()
