"""Environment variables for another program's Celery do not redirect tasks."""

from datetime import date

import pytest
from redis import Redis

from cds_service.demo.population import write_export
from tests.support.charts import build_perlis_chart
from tests.support.hooks import create_test_client, post_hook
from tests.support.processes import (
    COMMAND,
    reserve_port,
    run_command,
    start_process,
    start_redis_server,
    wait_until,
)

URL_VARIABLES = (
    "CELERY_BROKER_URL",
    "CELERY_BROKER_READ_URL",
    "CELERY_BROKER_WRITE_URL",
    "CELERY_RESULT_BACKEND",
    "BROKER_URL",
    "RESULT_BACKEND",
)
MODULE_VARIABLES = (
    "CELERY_CONFIG_MODULE",
    "CELERY_LOADER",
    "CELERY_APP",
    "CONFIG_MODULE",
    "LOADER",
    "APP",
    "DJANGO_SETTINGS_MODULE",
)


@pytest.fixture
def foreign_variables(tmp_path):
    """Fails the test if anything connects to the other program's Redis."""
    port = reserve_port()
    url = f"redis://127.0.0.1:{port}/0"
    with start_redis_server(tmp_path, port), Redis.from_url(url) as redis:
        expected_connection_count = redis.info()["total_connections_received"]
        yield dict.fromkeys(URL_VARIABLES, url) | dict.fromkeys(MODULE_VARIABLES, "other.program")
        assert redis.info()["total_connections_received"] == expected_connection_count


def test_hooks_use_only_cds_broker_url(broker_url, foreign_variables, tmp_path, monkeypatch):
    for name, value in foreign_variables.items():
        monkeypatch.setenv(name, value)
    with start_process([*COMMAND, "worker"], tmp_path / "worker.log", CDS_BROKER_URL=broker_url):
        client = create_test_client(broker_url=broker_url, worker_wait_seconds=5)
        body = build_perlis_chart(date.today()).build_hook_request()

        wait_until(lambda: post_hook(client, body).headers["X-Scored-By"] == "worker", "the worker")


def test_batch_jobs_use_only_cds_broker_url(broker_url, foreign_variables, tmp_path):
    write_export(tmp_path / "export", patient_count=3, seed=1, as_of=date.today())
    settings = foreign_variables | {"CDS_BROKER_URL": broker_url}

    with start_process(
        [*COMMAND, "worker", "--queue", "batch"], tmp_path / "worker.log", **settings
    ):
        result = run_command("population", "export", "--out", "out", cwd=tmp_path, **settings)

    assert result.returncode == 0, result.stderr
