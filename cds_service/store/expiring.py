"""A key-value store with TTLs, shared by all processes. Each method may raise `StoreError`."""

import threading
import time
from contextlib import suppress
from functools import partial
from hashlib import sha256

from sqlalchemy import Executable, bindparam, delete, select

from cds_service.store.database import Database, StoreError
from cds_service.store.tables import expiring

_SWEEP_INTERVAL_SECONDS = 1.0
_MAX_SWEEP_ROW_COUNT = 5000
_TRUNCATE_WAL_INTERVAL_SECONDS = 60


class ExpiringStore:
    def __init__(self, database: Database) -> None:
        key, value, expires = expiring.c
        insert, is_expired = database.build_insert(expiring), expires <= bindparam("now")
        updated_columns = {"value": insert.excluded.value, "expires": insert.excluded.expires}
        is_unexpired_match = (key == bindparam("key")) & ~is_expired
        is_in_sweep_batch = key.in_(select(key).where(is_expired).limit(_MAX_SWEEP_ROW_COUNT))
        build_upsert = partial(
            insert.on_conflict_do_update, index_elements=[key], set_=updated_columns
        )
        self._put_statement = build_upsert()
        self._claim_statement = build_upsert(where=is_expired)
        self._get_statement = select(value).where(is_unexpired_match)
        self._pop_statement = delete(expiring).where(is_unexpired_match).returning(value)
        self._sweep_statement = delete(expiring).where(is_in_sweep_batch, is_expired)
        self._database, self._next_sweep_time, self._next_truncation_time = database, 0.0, 0.0

    def put_value(self, key: str, value: bytes, ttl_seconds: float) -> None:
        self._database.retry_until_timeout(
            lambda: self._write_value(self._put_statement, key, value, ttl_seconds)
        )

    def claim_key(self, key: str, ttl_seconds: float) -> bool:
        """Returns True to exactly one caller, across all processes, until the claim expires.

        Unlike the other methods it never retries, because hook calls wait for it.
        """
        return self._write_value(self._claim_statement, key, b"", ttl_seconds)

    def get_value(self, key: str) -> bytes | None:
        return self._fetch_value(self._get_statement, key)

    def pop_value(self, key: str) -> bytes | None:
        """Returns and deletes the value atomically, so that only one caller receives it."""
        return self._fetch_value(self._pop_statement, key)

    def _fetch_value(self, statement: Executable, key: str) -> bytes | None:
        rows = self._database.retry_until_timeout(
            lambda: self._database.fetch_rows(
                statement, {"key": _hash_key(key), "now": time.time()}
            )
        )
        return rows[0].value if rows else None

    def _write_value(self, upsert: Executable, key: str, value: bytes, ttl_seconds: float) -> bool:
        """Returns whether `upsert` inserted or updated a row."""
        now = time.time()
        if now >= self._next_sweep_time:
            self._delete_expired_rows(now)
        parameters = {
            "key": _hash_key(key),
            "value": value,
            "expires": now + ttl_seconds,
            "now": now,
        }
        return self._database.execute_write(upsert, parameters) > 0

    def _delete_expired_rows(self, now: float) -> None:
        self._next_sweep_time = now + _SWEEP_INTERVAL_SECONDS
        deleted_count = self._database.execute_write(self._sweep_statement, {"now": now})
        # A process that serves only the SMART app never runs the card log's purge.
        if deleted_count and now >= self._next_truncation_time:
            self._next_truncation_time = now + _TRUNCATE_WAL_INTERVAL_SECONDS
            threading.Thread(target=self._truncate_wal, name="purge", daemon=True).start()

    def _truncate_wal(self) -> None:
        with suppress(StoreError):
            self._database.truncate_wal(_SWEEP_INTERVAL_SECONDS)


def _hash_key(key: str) -> str:
    """Returns the SHA-256 of `key`, which is often a secret and may have any length."""
    return sha256(key.encode(errors="surrogatepass")).hexdigest()
