"""The `worker` command."""

import os
import sys
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer
lazy from redis import AuthenticationError, RedisError

from cds_service.domain.errors import InputError
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.logs import LoggingSettings, configure_logs
lazy from cds_service.population.job import run_job_step
lazy from cds_service.settings import Settings
lazy from cds_service.workers import batch, hooks
lazy from cds_service.workers.assessment_request import compute_fingerprint

app = typer.Typer()


class QueueName(StrEnum):
    HOOKS = "hooks"
    BATCH = "batch"


@app.command(name="worker")
def run_worker(queue: Annotated[QueueName, typer.Option()] = QueueName.HOOKS) -> None:
    """Run a Celery worker against CDS_BROKER_URL."""
    settings, content = Settings.load(), load_site_content()
    if not settings.broker_url:
        raise InputError("Set CDS_BROKER_URL, for example to redis://127.0.0.1:6379/0.")
    configure_logs(LoggingSettings.load())
    _check_password(settings.broker_url)
    typer.echo(f"Working on the {queue} queue", err=True)
    if queue == QueueName.HOOKS:
        hooks.run_worker(settings.broker_url, content)
    else:
        if sys.platform != "win32":
            # Lowest priority, so that hook calls on the same host are scheduled first.
            os.nice(19)
        # Cache the fingerprint now, so that it matches the loaded code after an upgrade on disk.
        compute_fingerprint(content)
        batch.run_worker(settings.broker_url, partial(run_job_step, content))


def _check_password(broker_url: str) -> None:
    """Raises InputError for a wrong password. Celery retries other connection errors."""
    try:
        hooks.create_redis_client(broker_url, timeout_seconds=3).ping()
    except AuthenticationError:
        raise InputError("Redis refuses the password. Correct CDS_BROKER_URL.") from None
    except RedisError:
        typer.echo("Redis does not answer yet at CDS_BROKER_URL. Waiting for it.", err=True)
