"""Deleted rows leave no bytes in the SQLite file or its WAL."""

import random
import re
import sqlite3
import stat
import subprocess
import time
from contextlib import closing

import pytest
from typer.testing import CliRunner

from cds_service.cli.app import app
from cds_service.domain.errors import InputError
from cds_service.store import card_log, retention, tables
from cds_service.store.card_log import CardLog
from cds_service.store.database import Database, StoreError, get_database_file, open_database
from cds_service.store.expiring import ExpiringStore
from cds_service.store.settings import DAY_SECONDS, CardLogSettings, StoreSettings
from tests.support.processes import wait_until


@pytest.fixture
def database(sqlite_url, monkeypatch):
    monkeypatch.setenv("CDS_RETENTION_DAYS", "7")
    monkeypatch.setenv("CDS_DATABASE_WAIT_SECONDS", "20")
    return open_database(StoreSettings.load())


@pytest.fixture
def second_connection(database):
    """An open connection, which stops SQLite from deleting the WAL."""
    with closing(
        sqlite3.connect(get_database_file(StoreSettings.load()), autocommit=True)
    ) as connection:
        connection.execute("SELECT * FROM calls").fetchall()
        yield connection


def find_markers():
    """Reads in another process: closing a file here would release SQLite's POSIX locks."""
    files = sorted(get_database_file(StoreSettings.load()).parent.iterdir())
    data = subprocess.run(["cat", *files], capture_output=True).stdout
    return {marker.decode() for marker in re.findall(rb"marker-\d{5}", data)}


def add_calls(database, ages_in_days):
    generator = random.Random(1)
    rows = [
        dict.fromkeys(tables.calls.c.keys(), "")
        | {"id": f"{index:05}", "at": time.time() - age * DAY_SECONDS}
        | {"patient": f"marker-{index:05}", "inputs": bytes(generator.choice([0, 300, 900, 5000]))}
        for index, age in enumerate(ages_in_days)
    ]
    database.insert_rows(tables.calls, rows, is_durable=False)


def run_purge():
    return CliRunner().invoke(app, ["feedback", "purge"], catch_exceptions=False).output


@pytest.mark.usefixtures("second_connection")
def test_the_purge_command_erases_old_calls_and_expired_sessions(database):
    add_calls(database, [8, 6])
    ExpiringStore(database).put_value("session", b"marker-99999", ttl_seconds=-1)
    assert len(find_markers()) == 3

    assert "Calls: 1." in run_purge()
    assert find_markers() == {"marker-00001"}


@pytest.mark.usefixtures("second_connection")
def test_the_service_erases_old_calls(database):
    add_calls(database, [8, 6])

    CardLog(database, CardLogSettings.load(), "", "").record_call("issuer", "service", None)

    wait_until(lambda: find_markers() == {"marker-00001"}, "the purge", timeout_seconds=30)


@pytest.mark.usefixtures("second_connection")
def test_the_expiring_store_erases_expired_sessions(database):
    ExpiringStore(database).put_value("expired", b"marker-00000", ttl_seconds=-1)

    ExpiringStore(database).put_value("live", b"marker-00001", ttl_seconds=600)

    wait_until(lambda: find_markers() == {"marker-00001"}, "the sweep", timeout_seconds=30)


@pytest.mark.parametrize("is_automatic", [True, False])
@pytest.mark.usefixtures("second_connection")
def test_a_row_that_moved_between_pages_leaves_no_copy(database, is_automatic):
    ages = random.Random(2).choices([10.5, 9.5, 8.5, 1], k=3000)
    add_calls(database, ages)

    for days in (10, 9, 8):
        retention.purge_old_rows(
            database, CardLogSettings(retention_days=days), is_automatic=is_automatic
        )

        assert find_markers() == {
            f"marker-{index:05}" for index, age in enumerate(ages) if age < days
        }


def test_the_service_retries_a_failed_vacuum(database, monkeypatch):
    add_calls(database, [8])
    attempts = []

    def fail_first_vacuum(max_bytes):
        attempts.append(max_bytes)
        if len(attempts) == 1:
            raise StoreError("The database is unavailable: its disk is full.")

    def record_call_and_check_retry():
        log.record_call("issuer", "service", None)
        return len(attempts) > 1

    monkeypatch.setattr(database, "vacuum_file", fail_first_vacuum)
    monkeypatch.setattr(card_log, "_PURGE_RETRY_SECONDS", 0)
    log = CardLog(database, CardLogSettings.load(), "", "")

    wait_until(record_call_and_check_retry, "the second VACUUM", timeout_seconds=30)


def test_a_reader_that_blocks_the_erasure_is_reported(database, second_connection, monkeypatch):
    monkeypatch.setattr(retention, "_READER_TIMEOUT_SECONDS", 0.3)
    add_calls(database, [8])
    second_connection.execute("BEGIN")
    second_connection.execute("SELECT * FROM calls").fetchall()

    with pytest.raises(InputError, match="still in the SQLite file"):
        run_purge()
    assert find_markers() == {"marker-00000"}
    second_connection.execute("COMMIT")
    assert "Calls: 0." in run_purge()
    assert not find_markers()


def test_a_restored_file_and_its_wal_become_owner_only(tmp_path):
    (file := tmp_path / "restored.db").touch()
    file.chmod(0o666)

    add_calls(Database(f"sqlite:///{file}", timeout_seconds=20), [1])

    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("*.db*")}
    assert "restored.db-wal" in modes
    assert set(modes.values()) == {0o600}
