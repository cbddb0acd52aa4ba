"""The Celery configuration that both queues share."""

import os

from celery import Celery, signals
from kombu.entity import Queue


def create_celery_app(name: str, broker_url: str, queue: Queue, timeout_seconds: float) -> Celery:
    # CELERY_* variables override the configuration at every connection, and no option disables
    # that. If set for another program, they would send charts to that program's broker.
    for variable in [key for key in os.environ if key.startswith("CELERY_")]:
        os.environ.pop(variable, None)
    # The only built-in fixup loads the project that DJANGO_SETTINGS_MODULE names.
    app = Celery(name, broker=broker_url, set_as_current=False, fixups=[])
    app.conf.update(
        task_queues=[queue],
        task_default_queue=queue.name,
        task_publish_retry=False,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        # Affects only tasks with acks_late, which no task here sets. False is deprecated.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_timeout": timeout_seconds,
            "socket_connect_timeout": timeout_seconds,
            "max_retries": 0,
            # Celery redelivers only after an hour. Hook calls fall back to in-process scoring
            # instead, and a batch step is resent when its lease expires.
            "ack_emulation": False,
        },
    )
    return app


def start_worker(app: Celery) -> None:
    """Runs the worker without `worker_main`, which reads BROKER_URL, RESULT_BACKEND and APP."""
    # Celery replaces a worker's log handlers unless this signal has a receiver.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    app.Worker(
        pool_cls="solo",
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
