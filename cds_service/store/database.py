"""Database access with timeouts, a circuit breaker and background reconnection."""

import logging
import os
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import Connection, Executable, Row, Table
from sqlalchemy.exc import SQLAlchemyError

from cds_service.store.backends import BATCH_TIMEOUT_SECONDS, create_backend, get_sqlite_path
from cds_service.store.schema import IncompatibleDatabaseError, migrate_schema
from cds_service.store.settings import StoreSettings
from cds_service.store.tables import expiring

SqlParameters = Mapping[str, Any]
_BATCH_SIZE = 100
_RECONNECT_INTERVAL_SECONDS = 0.25
_STARTUP_TIMEOUT_SECONDS = 30
_RETRY_TIMEOUT_SECONDS = 3
_RETRY_INTERVAL_SECONDS = 0.05
_BUSY_CAUSE = "it is busy, or did not answer in time"
_SQLITE_CAUSES = {
    "SQLITE_BUSY": _BUSY_CAUSE,
    "SQLITE_CANTOPEN": "its file cannot be opened",
    "SQLITE_FULL": "its disk is full",
    "SQLITE_NOTADB": "its file is not a database",
}
_DATABASE_ERRORS = (SQLAlchemyError, OSError, IncompatibleDatabaseError)
_log = logging.getLogger(__name__)


class StoreError(Exception):
    """The database is unavailable. The message contains no row value, URL or password."""


class Database:
    """A SQLAlchemy engine behind a circuit breaker.

    One failed operation opens the breaker: later calls raise `StoreError` immediately, until a
    background thread has reconnected and checked the schema.
    """

    def __init__(self, url: str, timeout_seconds: float) -> None:
        self._backend = create_backend(url, timeout_seconds)
        self._engine, self._timeout_seconds = self._backend.engine, timeout_seconds
        self.build_insert = self._backend.build_insert
        self._outage_cause: str | None = "it is still starting"
        self._reconnect_lock, self._first_attempt_done = threading.Lock(), threading.Event()
        self._outage_start_time = 0.0
        insert = self.build_insert(expiring)
        updated_columns = {"expires": insert.excluded.expires}
        self._probe_statement = insert.on_conflict_do_update(
            index_elements=["key"], set_=updated_columns
        )
        self._start_reconnect_thread()
        self._first_attempt_done.wait(_STARTUP_TIMEOUT_SECONDS)

    def fetch_rows(
        self, statement: Executable, parameters: SqlParameters
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        """Returns the rows of a SELECT or a RETURNING clause, within the timeout."""
        can_bypass_breaker = self._backend.can_read_while_busy and statement.is_select
        if not (can_bypass_breaker and self._outage_cause == _BUSY_CAUSE):
            self._raise_if_unavailable()
        return self._run_operation(
            lambda connection: connection.execute(statement, parameters).all(),
            self._timeout_seconds,
        )

    def execute_write(self, statement: Executable, parameters: SqlParameters) -> int:
        """Returns the number of rows that `statement` changed, within the timeout."""
        self._raise_if_unavailable()
        # SQLAlchemy otherwise discards the row count of an INSERT.
        options = {"preserve_rowcount": True}
        return self._run_operation(
            lambda connection: (
                connection.execute(statement, parameters, execution_options=options).rowcount
            ),
            self._timeout_seconds,
        )

    def insert_rows(self, table: Table, rows: Sequence[SqlParameters], is_durable: bool) -> None:
        """Inserts `rows`, skipping duplicates so that a failed call can be retried.

        If `is_durable`, each batch has a timeout, and is synced to disk before this returns.
        """
        statement, column_names = self._backend.build_batch_insert(table), table.c.keys()

        def insert_batch(connection: Connection, batch: Sequence[SqlParameters]) -> None:
            parameters = [_to_insert_parameters(row, column_names) for row in batch]
            with self._backend.configure_batch_write(connection, is_durable):
                connection.execute(statement, parameters)

        timeout_seconds = max(self._timeout_seconds, BATCH_TIMEOUT_SECONDS) if is_durable else None
        for start in range(0, len(rows), _BATCH_SIZE):
            self._raise_if_unavailable()
            self._run_operation(
                partial(insert_batch, batch=rows[start : start + _BATCH_SIZE]), timeout_seconds
            )

    def retry_until_timeout[T](self, operation: Callable[[], T]) -> T:
        """Retries `operation` on `StoreError` until the outage exceeds `_RETRY_TIMEOUT_SECONDS`."""
        start_time = time.monotonic()
        while True:
            try:
                return operation()
            except StoreError:
                deadline = min(start_time, self._outage_start_time) + _RETRY_TIMEOUT_SECONDS
                if time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_INTERVAL_SECONDS)

    @contextmanager
    def open_connection(self) -> Generator[Connection]:
        """Yields a connection for reports and maintenance, without the request timeout."""
        self._raise_if_unavailable()
        try:
            with self._backend.open_connection() as connection:
                yield connection
        except _DATABASE_ERRORS as error:
            raise StoreError(f"The database is unavailable: {_describe_error(error)}.") from None

    def vacuum_file(self, max_bytes: float) -> None:
        """Rebuilds a SQLite file of up to `max_bytes` from its live rows. Blocks writers."""
        with self.open_connection() as connection:
            self._backend.vacuum_file(connection, max_bytes)

    def truncate_wal(self, timeout_seconds: float) -> bool:
        """Truncates SQLite's WAL. Until this succeeds, deleted rows remain in SQLite's files.

        Returns False if another connection's transaction lasts longer than `timeout_seconds`.
        """
        with self.open_connection() as connection:
            return self._backend.truncate_wal(connection, timeout_seconds)

    def is_writable(self) -> bool:
        """Probes with a write, because reads still succeed on a full or read-only database."""
        parameters = {"key": "", "value": b"", "expires": time.time()}
        try:
            self.execute_write(self._probe_statement, parameters)
        except StoreError:
            return False
        return True

    def _raise_if_unavailable(self) -> None:
        if cause := self._outage_cause:
            raise StoreError(f"The database is unavailable: {cause}.")

    def _run_operation[T](
        self, operation: Callable[[Connection], T], timeout_seconds: float | None
    ) -> T:
        def run_with_connection() -> T:
            with self._engine.connect() as connection:
                return operation(connection)

        try:
            return self._backend.run_with_timeout(run_with_connection, timeout_seconds)
        except _DATABASE_ERRORS as error:
            cause = _describe_error(error)
            self._start_reconnect_thread(cause)
            raise StoreError(f"The database is unavailable: {cause}.") from None

    def _start_reconnect_thread(self, cause: str | None = None) -> None:
        if self._reconnect_lock.acquire(blocking=False):
            self._outage_start_time = time.monotonic()
            if cause:
                self._record_outage(cause)
            threading.Thread(
                target=self._reconnect_until_available, name="database-reconnect", daemon=True
            ).start()

    def _record_outage(self, cause: str) -> None:
        if cause != self._outage_cause:
            _log.warning("The database is unavailable: %s", cause)
        self._outage_cause = cause

    def _reconnect_until_available(self) -> None:
        while True:
            try:
                self._engine.dispose()
                with self._backend.begin_migration() as connection:
                    migrate_schema(connection)
                # A read may have connected meanwhile, to a file that has since been replaced.
                self._engine.dispose()
                break
            except Exception as error:  # If this thread exited, the breaker would never close.
                self._record_outage(_describe_error(error))
                self._first_attempt_done.set()
                time.sleep(_RECONNECT_INTERVAL_SECONDS)
        if self._first_attempt_done.is_set():
            _log.info("The database is available again")
        self._outage_cause = None
        self._reconnect_lock.release()
        self._first_attempt_done.set()


def _to_insert_parameters(row: SqlParameters, column_names: Sequence[str]) -> SqlParameters:
    """Returns a value for every column, without NUL characters, which PostgreSQL rejects."""
    return {
        name: value.replace("\0", "\ufffd") if isinstance(value := row.get(name), str) else value
        for name in column_names
    }


def _describe_error(error: Exception) -> str:
    """Returns the cause of `error` without the statement's error text, which can quote a row."""
    error = getattr(error, "orig", None) or error
    if isinstance(error, IncompatibleDatabaseError):
        return str(error)
    if isinstance(error, TimeoutError):
        return _BUSY_CAUSE
    if isinstance(error, OSError):
        return error.strerror or "its file was replaced"
    if error_name := getattr(error, "sqlite_errorname", None):
        return _SQLITE_CAUSES.get("_".join(error_name.split("_")[:2]), str(error_name))
    if type(error).__name__ == "OperationalError" and not getattr(error, "sqlstate", None):
        # A refused connection has no SQLSTATE. The reason names at most a user and a database.
        reason = str(error).partition("FATAL:")[2].strip().partition("\n")[0]
        return reason or "no connection could be made or kept"
    return type(error).__name__


@cache
def _get_cached_database(url: str, timeout_seconds: float, process_id: int) -> Database:
    """Takes `process_id` only as a cache key, so that a forked process opens its own pool."""
    return Database(url, timeout_seconds)


def _resolve_url(settings: StoreSettings) -> str:
    default_path = user_data_path("depression-cds", appauthor=False) / "cds.db"
    return settings.database_url or f"sqlite:///{default_path}"


def open_database(settings: StoreSettings) -> Database:
    """Returns this process's `Database`. If the database is unavailable, its methods raise."""
    return _get_cached_database(_resolve_url(settings), settings.database_wait_seconds, os.getpid())


def check_database_url(settings: StoreSettings) -> None:
    """Raises InputError if the URL is unsupported, without connecting."""
    create_backend(_resolve_url(settings), settings.database_wait_seconds)


def get_database_file(settings: StoreSettings) -> Path | None:
    """Returns the SQLite file's path, or None for PostgreSQL."""
    return get_sqlite_path(_resolve_url(settings))


def open_existing_database(settings: StoreSettings) -> Database:
    """Raises StoreError for a missing SQLite file, so that a mistyped path is reported."""
    if (file := get_database_file(settings)) and not file.exists():
        raise StoreError(f"There is no database at {file}, or its directory is not readable.")
    return open_database(settings)
