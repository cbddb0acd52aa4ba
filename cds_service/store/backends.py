"""Dialect-specific connection, locking and timeout handling for SQLite and PostgreSQL."""

import os
import sqlite3
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Insert,
    Table,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError

from cds_service.domain.errors import InputError
from cds_service.store.schema import IncompatibleDatabaseError

_POOL_SIZE = 8
_LOCK_TIMEOUT_SECONDS = 10
BATCH_TIMEOUT_SECONDS = 2
# A checkpoint blocks writers, including hook calls, while it waits for readers.
_CHECKPOINT_TIMEOUT_MS = 20
_CHECKPOINT_RETRY_SECONDS = 0.25
_MIGRATION_LOCK_ID = 0x636473
_INVALID_URL_MESSAGE = (
    "CDS_DATABASE_URL: use sqlite:////path/to/file.db or postgresql://user@host/database."
)


def _create_engine(url: URL, **connect_args: object) -> Engine:
    return create_engine(
        url,
        connect_args=connect_args,
        isolation_level="AUTOCOMMIT",
        skip_autocommit_rollback=True,
        hide_parameters=True,
        pool_size=_POOL_SIZE,
        max_overflow=-1,
        pool_use_lifo=True,
    )


def _configure_sqlite_connection(connection: sqlite3.Connection, _pool_entry: object) -> None:
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute("PRAGMA secure_delete=ON")
    # Every write invalidates the other connections' page caches, so a large one only uses memory.
    connection.execute("PRAGMA cache_size=-256")


class SqliteBackend:
    build_insert = staticmethod(sqlite.insert)
    can_read_while_busy = True
    """In WAL mode a SELECT succeeds while another connection holds the write lock."""

    def __init__(self, path: Path, timeout_seconds: float) -> None:
        self._path, self._timeout_seconds, self._inode = str(path), timeout_seconds, 0
        # With `mode=rw`, only `begin_migration` creates the file, so it is always owner-only.
        url = URL.create("sqlite", database=path.as_uri(), query={"uri": "true", "mode": "rw"})
        # Each batch size is a separate statement, and a cached statement retains its last rows.
        self.engine = _create_engine(url, timeout=timeout_seconds, cached_statements=8)
        event.listen(self.engine, "connect", _configure_sqlite_connection)
        # Lets SQLAlchemy send a list of rows as one INSERT, so with one commit.
        self.engine.dialect.use_insertmanyvalues_wo_returning = True

    def build_batch_insert(self, table: Table) -> Insert:
        """Returns an INSERT that skips duplicates.

        It uses OR IGNORE because SQLAlchemy batches ON CONFLICT only with RETURNING, which would
        make this thread wait for the GIL at each returned row while it holds the write lock.
        """
        return sqlite.insert(table).prefix_with("OR IGNORE")

    @contextmanager
    def begin_migration(self) -> Generator[Connection]:
        """Creates the file if needed, and yields a connection that holds the write lock."""
        Path(self._path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{self._path}.lock", _LOCK_TIMEOUT_SECONDS, mode=0o600):
            if not os.path.exists(self._path):
                # A deleted database leaves these behind, and they would corrupt the new one.
                for suffix in ("-wal", "-shm"):
                    Path(self._path + suffix).unlink(missing_ok=True)
                Path(self._path).touch(0o600)
            # A file that was restored or created by hand has the umask's mode.
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    file = Path(os.path.realpath(self._path) + suffix)
                    if (mode := file.stat().st_mode) & 0o077 and file.is_file():
                        file.chmod(mode & 0o700)
            self._inode = os.stat(self._path).st_ino
            with self.open_connection() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.exec_driver_sql("COMMIT")

    @contextmanager
    def open_connection(self) -> Generator[Connection]:
        """Yields a connection with a long `busy_timeout`, which never returns to the pool."""
        with self.engine.connect() as connection:
            try:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_LOCK_TIMEOUT_SECONDS * 1000}")
                yield connection
            finally:
                connection.invalidate()

    @contextmanager
    def configure_batch_write(self, connection: Connection, is_durable: bool) -> Generator[None]:
        """Increases `busy_timeout` within the block and, if `is_durable`, syncs each commit."""

        def set_pragmas(timeout_seconds: float, synchronous: str) -> None:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={round(timeout_seconds * 1000)}")
            connection.exec_driver_sql(f"PRAGMA synchronous={synchronous}")

        set_pragmas(
            max(self._timeout_seconds, BATCH_TIMEOUT_SECONDS), "FULL" if is_durable else "NORMAL"
        )
        try:
            yield
        finally:
            set_pragmas(self._timeout_seconds, "NORMAL")

    def vacuum_file(self, connection: Connection, max_bytes: float) -> None:
        """Removes the copies that `secure_delete` misses when a row moves between pages."""
        if os.stat(self._path).st_size <= max_bytes:
            connection.exec_driver_sql("VACUUM")

    def truncate_wal(self, connection: Connection, timeout_seconds: float) -> bool:
        deadline = time.monotonic() + timeout_seconds
        connection.exec_driver_sql(f"PRAGMA busy_timeout={_CHECKPOINT_TIMEOUT_MS}")
        while True:
            # This mode copies most pages, without blocking writers.
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            if not is_busy or time.monotonic() >= deadline:
                return not is_busy
            time.sleep(_CHECKPOINT_RETRY_SECONDS)

    def run_with_timeout[T](self, operation: Callable[[], T], timeout_seconds: float | None) -> T:
        """Calls `operation` directly: only a lock delays SQLite, and `busy_timeout` limits that."""
        inode, result = self._inode, operation()
        # SQLite reports no error when it writes to a deleted file.
        if os.stat(self._path).st_ino != inode:
            raise FileNotFoundError
        return result


class PostgresBackend:
    build_insert = staticmethod(postgresql.insert)
    can_read_while_busy = False

    def __init__(self, url: URL) -> None:
        defaults = {"connect_timeout": "3", "tcp_user_timeout": "5000", "keepalives_idle": "5"}
        # Otherwise a SQL_ASCII database returns bytes for text columns.
        query = {**defaults, **url.query, "client_encoding": "utf8"}
        url = url.set(drivername="postgresql+psycopg", query=query)
        try:
            self.engine = _create_engine(url)
        except ImportError:
            raise InputError(
                "For PostgreSQL, run pip install -c constraints.txt '.[postgres]' in the checkout."
            ) from None
        except ArgumentError:
            raise InputError(_INVALID_URL_MESSAGE) from None
        self._executor = ThreadPoolExecutor(_POOL_SIZE, thread_name_prefix="database")

    def build_batch_insert(self, table: Table) -> Insert:
        """Returns an INSERT that skips duplicates. RETURNING makes SQLAlchemy batch its rows."""
        return postgresql.insert(table).on_conflict_do_nothing().returning(*table.primary_key)

    @contextmanager
    def begin_migration(self) -> Generator[Connection]:
        """Checks the encoding, and yields a transaction that holds the migration lock."""
        with self.engine.execution_options(isolation_level="READ COMMITTED").begin() as connection:
            encoding = connection.scalar(select(func.current_setting("server_encoding")))
            if encoding not in ("UTF8", "SQL_ASCII"):
                raise IncompatibleDatabaseError(f"its encoding is {encoding}, and cards need UTF8")
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK_ID)))
            yield connection

    def open_connection(self) -> Connection:
        return self.engine.connect()

    def configure_batch_write(
        self, connection: Connection, is_durable: bool
    ) -> AbstractContextManager[None]:
        return nullcontext()

    def vacuum_file(self, connection: Connection, max_bytes: float) -> None:
        """Does nothing, because the server runs autovacuum."""

    def truncate_wal(self, connection: Connection, timeout_seconds: float) -> bool:
        """Returns True, because the server manages its own WAL."""
        return True

    def run_with_timeout[T](self, operation: Callable[[], T], timeout_seconds: float | None) -> T:
        if timeout_seconds is None:
            return operation()
        # No client-side setting times out a query to a suspended server, so use a thread.
        future = self._executor.submit(operation)
        try:
            return future.result(timeout_seconds)
        finally:
            future.cancel()


def _parse_url(url: str) -> URL:
    try:
        return make_url(url)
    except ArgumentError, ValueError:
        return URL.create("unknown")


def get_sqlite_path(url: str) -> Path | None:
    parsed_url = _parse_url(url)
    path = parsed_url.database
    if parsed_url.get_backend_name() == "sqlite" and path and path != ":memory:":
        return Path(path).expanduser().absolute()
    return None


def create_backend(url: str, timeout_seconds: float) -> SqliteBackend | PostgresBackend:
    if file := get_sqlite_path(url):
        return SqliteBackend(file, timeout_seconds)
    if _parse_url(url).get_backend_name() in ("postgresql", "postgres"):
        return PostgresBackend(_parse_url(url))
    raise InputError(_INVALID_URL_MESSAGE)
