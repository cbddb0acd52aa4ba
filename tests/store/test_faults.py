"""Hooks still return cards while the database is unavailable, and the store then recovers."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest
import requests
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from cds_service.domain.errors import InputError
from cds_service.store import tables
from cds_service.store.database import Database, StoreError, open_database
from cds_service.store.expiring import ExpiringStore
from cds_service.store.reports import get_card_explanation
from cds_service.store.schema import MIGRATIONS_DIRECTORY
from cds_service.store.settings import StoreSettings
from cds_service.web.concurrency_limiter import MAX_ACTIVE_REQUESTS
from tests.support.feedback import (
    FEEDBACK_PATH,
    PATIENT_VIEW_PATH,
    build_feedback_body,
    build_self_harm_warning_chart,
    post_override,
)
from tests.support.hooks import create_test_client, request_cards
from tests.support.processes import COMMAND, reserve_port, start_process, wait_until


def get_database_path(url):
    return Path(url.removeprefix("sqlite:///"))


def is_logged(card):
    try:
        return get_card_explanation(open_database(StoreSettings.load()), card["uuid"])
    except StoreError:
        return False


def assert_cards_and_recovery(fault, content):
    client, body = create_test_client(content), build_self_harm_warning_chart().build_hook_request()
    wait_until(open_database(StoreSettings.load()).is_writable, "the database")
    with fault:
        card = request_cards(client, body)["selfharm"]
        response = client.post(FEEDBACK_PATH, json=build_feedback_body(card))
        assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
        assert "selfharm" in request_cards(client, body)

    wait_until(
        lambda: client.post(FEEDBACK_PATH, json=build_feedback_body(card)).status_code == 200,
        "recovery",
    )
    wait_until(lambda: "selfharm" not in request_cards(client, body), "the override")
    wait_until(lambda: is_logged(card), "the card from the outage")


@contextmanager
def lock_database(url):
    with closing(sqlite3.connect(get_database_path(url), timeout=60)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def test_a_locked_database_loses_no_card_and_recovers(sqlite_url, content):
    assert_cards_and_recovery(lock_database(sqlite_url), content)


def test_a_brief_lock_loses_no_override_and_rejects_no_feedback(sqlite_url, content, monkeypatch):
    monkeypatch.setattr("cds_service.store.database._RETRY_TIMEOUT_SECONDS", 60)
    client, body = create_test_client(content), build_self_harm_warning_chart().build_hook_request()
    post_override(client, request_cards(client, body)["selfharm"])

    with ThreadPoolExecutor(MAX_ACTIVE_REQUESTS) as executor:
        with lock_database(sqlite_url):
            assert not open_database(StoreSettings.load()).is_writable()
            item = build_feedback_body({"uuid": "a"})
            posts = [
                executor.submit(client.post, FEEDBACK_PATH, json=item)
                for _ in range(MAX_ACTIVE_REQUESTS)
            ]
            assert not wait(posts, timeout=0.5).done
            assert "selfharm" not in request_cards(client, body)
            assert not any(post.done() for post in posts)
        assert {post.result().status_code for post in posts} == {200}


@pytest.fixture
def postgres_url(postgres_cluster, monkeypatch):
    monkeypatch.setenv("CDS_DATABASE_URL", postgres_cluster.create_database())


def test_a_sql_ascii_database_stores_non_ascii_text(postgres_cluster, content, monkeypatch):
    url = postgres_cluster.create_database("TEMPLATE template0 LOCALE 'C' ENCODING 'SQL_ASCII'")
    monkeypatch.setenv("CDS_DATABASE_URL", url)
    client = create_test_client(content)
    card = request_cards(client, build_self_harm_warning_chart().build_hook_request())["selfharm"]
    post_override(client, card, overrideReason={"userComment": "18 → 9"})
    wait_until(lambda: is_logged(card), "the card log")

    assert (
        get_card_explanation(open_database(StoreSettings.load()), card["uuid"])["feedback"][0][
            "comment"
        ]
        == "18 → 9"
    )


def test_the_error_names_an_unsupported_encoding_or_a_missing_database(postgres_cluster):
    latin1_url = postgres_cluster.create_database("TEMPLATE template0 LOCALE 'C' ENCODING 'LATIN1'")

    for url, cause in ((latin1_url, "encoding is LATIN1"), (f"{latin1_url}x", 'x" does not exist')):
        database = Database(url, timeout_seconds=20)
        with pytest.raises(StoreError, match=cause):
            ExpiringStore(database).claim_key("a", ttl_seconds=1)


def test_a_read_only_database_fails_the_readiness_probe(postgres_cluster):
    url = postgres_cluster.create_database()
    assert Database(url, timeout_seconds=20).is_writable()

    read_only_url = f"{url}?options=-cdefault_transaction_read_only%3Don"
    assert not Database(read_only_url, timeout_seconds=20).is_writable()


def test_a_stopped_database_loses_no_card_and_recovers(postgres_cluster, postgres_url, content):
    @contextmanager
    def stop_server():
        postgres_cluster.stop()
        try:
            yield
        finally:
            postgres_cluster.start()

    assert_cards_and_recovery(stop_server(), content)


def test_a_suspended_database_loses_no_card_and_recovers(postgres_cluster, postgres_url, content):
    @contextmanager
    def suspend_server():
        server = psutil.Process(postgres_cluster.pid)
        server.suspend()
        children = server.children()
        try:
            for child in children:
                child.suspend()
            yield
        finally:
            for process in (*children, server):
                process.resume()

    assert_cards_and_recovery(suspend_server(), content)


@pytest.mark.parametrize("pattern", ["cds.db", "*"])
def test_a_deleted_database_is_recreated_with_owner_only_files(sqlite_url, content, pattern):
    client, second_database = create_test_client(content), Database(sqlite_url, timeout_seconds=0.2)
    for file in list(get_database_path(sqlite_url).parent.glob(pattern)):
        file.unlink()

    wait_until(
        lambda: (
            client.post(FEEDBACK_PATH, json=build_feedback_body({"uuid": "a"})).status_code == 200
        ),
        "recovery",
    )
    with closing(sqlite3.connect(get_database_path(sqlite_url))) as connection:
        assert connection.execute("SELECT card FROM feedback").fetchall() == [("a",)]
    card = request_cards(client, build_self_harm_warning_chart().build_hook_request())["selfharm"]
    wait_until(lambda: is_logged(card), "a new database")
    wait_until(second_database.is_writable, "the second instance to reconnect")
    assert get_card_explanation(second_database, card["uuid"])
    assert {
        file.stat().st_mode & 0o077 for file in get_database_path(sqlite_url).parent.iterdir()
    } == {0}


def test_a_non_database_file_is_never_overwritten(sqlite_url, content):
    get_database_path(sqlite_url).parent.mkdir()
    get_database_path(sqlite_url).write_text("notes " * 100)
    card = request_cards(
        create_test_client(content), build_self_harm_warning_chart().build_hook_request()
    )["selfharm"]

    assert not open_database(StoreSettings.load()).is_writable()
    assert get_database_path(sqlite_url).read_text() == "notes " * 100
    get_database_path(sqlite_url).unlink()
    wait_until(lambda: is_logged(card), "a new database")


def test_the_migrations_build_the_schema_that_the_code_uses(database_url):
    with open_database(StoreSettings.load()).open_connection() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    assert ScriptDirectory(str(MIGRATIONS_DIRECTORY)).get_current_head() == tables.REVISION


def test_an_unknown_schema_revision_is_rejected(sqlite_url):
    with open_database(StoreSettings.load()).open_connection() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    database = Database(sqlite_url, timeout_seconds=0.2)

    with pytest.raises(StoreError, match="later release"):
        ExpiringStore(database).get_value("a")
    get_database_path(sqlite_url).unlink()
    wait_until(database.is_writable, "a new database")


def test_concurrently_started_processes_migrate_once(database_url):
    script = (
        "import alembic.command, sys\n"
        "from cds_service.store.database import open_database\n"
        "from cds_service.store.expiring import ExpiringStore\n"
        "from cds_service.store.settings import StoreSettings\n"
        "print(flush=True); sys.stdin.read()\n"
        "print(ExpiringStore(open_database(StoreSettings.load())).claim_key('first', 60))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()

    assert sorted(worker.stdout.read().strip() for worker in workers) == ["False", "False", "True"]
    assert [worker.wait() for worker in workers] == [0, 0, 0]


def test_server_processes_share_overrides_and_flush_the_log_at_shutdown(database_url, tmp_path):
    port = reserve_port()
    command = [*COMMAND, "serve", "--no-auth", "--port", port, "--workers", 2]

    def post_json(path, body):
        return requests.post(f"http://127.0.0.1:{port}{path}", json=body, timeout=60).json()

    with start_process(command, tmp_path / "serve.log", port) as server:
        for index in range(10):
            body = build_self_harm_warning_chart(f"p{index}").build_hook_request()
            [card] = post_json(PATIENT_VIEW_PATH, body)["cards"]
            assert post_json(FEEDBACK_PATH, build_feedback_body(card)) == {"received": 1}
            assert post_json(PATIENT_VIEW_PATH, body) == {"cards": []}
        server.terminate()
        server.wait(60)

    assert get_card_explanation(open_database(StoreSettings.load()), card["uuid"])["feedback"]


def test_the_default_file_is_private_and_not_in_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("CDS_DATABASE_URL")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))

    assert open_database(StoreSettings.load()).is_writable()
    [file] = tmp_path.rglob("cds.db")
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize(
    "url", ["cds.db", "sqlite://", "mysql://u:password@h/d", "postgresql://h:x/d"]
)
def test_an_invalid_url_is_rejected_without_being_quoted(url):
    with pytest.raises(InputError, match=r"^CDS_DATABASE_URL: use sqlite:.*database\.$"):
        open_database(StoreSettings(database_url=url))
