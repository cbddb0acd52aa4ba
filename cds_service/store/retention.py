"""Deletes and erases rows that are past their retention period."""

import math
import time
from typing import NamedTuple

from sqlalchemy import delete, select

from cds_service.store.database import Database
from cds_service.store.settings import DAY_SECONDS, CardLogSettings
from cds_service.store.tables import calls, cards, expiring, feedback

# Short transactions with pauses between them, so that hooks can still write.
_BATCH_SIZE = 500
_PAUSE_SECONDS = 0.03
# VACUUM blocks writers, and a feedback request retries for only three seconds.
_MAX_AUTOMATIC_VACUUM_BYTES = 100 * 2**20
_READER_TIMEOUT_SECONDS = 10


class PurgeResult(NamedTuple):
    row_counts: dict[str, int]
    """The number of deleted rows, by table name."""
    is_erased: bool
    """False if another connection's transaction keeps their bytes in the SQLite files."""


def purge_old_rows(
    database: Database,
    settings: CardLogSettings,
    *,
    is_automatic: bool,
    has_previous_purge_failed: bool = False,
) -> PurgeResult:
    """Deletes old rows, and erases their bytes from the SQLite files.

    If `is_automatic`, it vacuums only a small file, and only if rows were deleted or if
    `has_previous_purge_failed`: that purge may have deleted rows without vacuuming.
    """
    row_counts = _delete_old_rows(database, settings)
    if not is_automatic or has_previous_purge_failed or any(row_counts.values()):
        database.vacuum_file(_MAX_AUTOMATIC_VACUUM_BYTES if is_automatic else math.inf)
    return PurgeResult(row_counts, database.truncate_wal(_READER_TIMEOUT_SECONDS))


def _delete_old_rows(database: Database, settings: CardLogSettings) -> dict[str, int]:
    """Returns the deleted row count of each table. Feedback within `override_days` is kept."""
    now = time.time()
    logged_before = now - settings.retention_days * DAY_SECONDS
    received_before = min(logged_before, now - settings.override_days * DAY_SECONDS)
    row_counts = {}
    for key, is_old in (
        (expiring.c.key, expiring.c.expires < now),
        (feedback.c.id, feedback.c.received < received_before),
        (cards.c.uuid, cards.c.at < logged_before),
        (calls.c.id, calls.c.at < logged_before),
    ):
        batch_delete = delete(key.table).where(
            is_old, key.in_(select(key).where(is_old).limit(_BATCH_SIZE))
        )
        row_counts[key.table.name] = 0
        while True:
            with database.open_connection() as connection:
                row_count = connection.execute(batch_delete).rowcount
            row_counts[key.table.name] += row_count
            if row_count < _BATCH_SIZE:
                break
            time.sleep(_PAUSE_SECONDS)
    return row_counts
