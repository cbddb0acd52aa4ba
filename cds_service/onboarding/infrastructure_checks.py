"""Checks the database, the broker and the workers."""

from collections.abc import Iterator

from redis import AuthenticationError, Redis, RedisError

from cds_service.content.catalog import Content
from cds_service.onboarding.checks import CheckResult
from cds_service.store.database import StoreError, get_database_file, open_database
from cds_service.store.expiring import ExpiringStore
from cds_service.store.settings import CardLogSettings, StoreSettings
from cds_service.workers.batch import is_batch_worker_available
from cds_service.workers.hooks import create_redis_client
from cds_service.workers.scorer import Scorer, WorkerMismatchError

_TIMEOUT_SECONDS = 3


def check_database(settings: StoreSettings) -> Iterator[CheckResult]:
    try:
        ExpiringStore(open_database(settings)).put_value("doctor", b"", 1)
    except StoreError as error:
        remedy = "Check CDS_DATABASE_URL, the password, and that this user may write there."
        yield CheckResult("FAIL", "Database", f"{error} {remedy}")
    else:
        name = get_database_file(settings) or "PostgreSQL"
        yield CheckResult("ok", "Database", f"{name} takes writes, and its schema is current.")


def check_silent_mode(settings: CardLogSettings) -> Iterator[CheckResult]:
    if settings.silent_mode:
        yield CheckResult("note", "Silent mode", "No card is shown, not even a critical one.")


def check_broker(broker_url: str | None, content: Content) -> Iterator[CheckResult]:
    if not broker_url:
        yield CheckResult("ok", "Broker", "None is set, so the web processes do the scoring.")
        return
    try:
        redis = create_redis_client(broker_url, _TIMEOUT_SECONDS)
        redis.ping()
    except AuthenticationError:
        yield CheckResult("FAIL", "Broker", "Redis refuses the password. Correct CDS_BROKER_URL.")
        return
    except RedisError, ValueError:
        yield CheckResult(
            "FAIL", "Broker", "Redis does not answer. Start it, or correct CDS_BROKER_URL."
        )
        return
    yield _check_persistence(redis)
    yield _check_hook_workers(broker_url, content)
    if is_batch_worker_available(broker_url, _TIMEOUT_SECONDS):
        yield CheckResult("ok", "Batch workers", "One answers.")
    else:
        remedy = "`population` needs `depression-cds worker --queue batch`."
        yield CheckResult("note", "Batch workers", f"None is free. {remedy}")


def _check_persistence(redis: Redis) -> CheckResult:
    remedy = 'Run it with --save "" --appendonly no'
    try:
        persistence_options = redis.config_get("save") | redis.config_get("appendonly")
    except RedisError:
        return CheckResult("note", "Broker", f"Redis answers, but hides its settings. {remedy}.")
    if persistence_options != {"save": "", "appendonly": "no"}:
        return CheckResult("FAIL", "Broker", f"Redis can write charts to disk. {remedy}.")
    return CheckResult("ok", "Broker", "Redis answers, and keeps nothing on disk.")


def _check_hook_workers(broker_url: str, content: Content) -> CheckResult:
    error = Scorer(content, broker_url, _TIMEOUT_SECONDS).check_workers()
    if error is None:
        return CheckResult("ok", "Hook workers", "One answers, with this code and content.")
    remedy = "Start `depression-cds worker`."
    if isinstance(error, WorkerMismatchError):
        remedy = "Restart the workers with this release and this CDS_SITE."
    return CheckResult("FAIL", "Hook workers", f"{str(error).capitalize()}. {remedy}")
