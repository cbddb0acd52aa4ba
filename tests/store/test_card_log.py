"""The card log, and the commands that read it."""

import csv
import json
import re
import threading
import time

import pytest
from sqlalchemy import func, select, update
from typer.testing import CliRunner

from cds_service.cli.app import app
from cds_service.domain.errors import InputError
from cds_service.store import tables
from cds_service.store.card_log import CardLog, CardLogEntry
from cds_service.store.database import open_database
from cds_service.store.settings import CardLogSettings, StoreSettings
from tests.support.charts import PERLIS_MODEL_ID, PERLIS_RISK, build_perlis_chart
from tests.support.feedback import (
    FEEDBACK_PATH,
    build_current_chart,
    build_feedback_body,
    build_self_harm_warning_chart,
    post_override,
)
from tests.support.hooks import create_test_client, request_cards
from tests.support.long_chart import build_ten_year_chart
from tests.support.processes import wait_until


def count_rows(table):
    with open_database(StoreSettings.load()).open_connection() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def wait_until_logged(call_count):
    wait_until(
        lambda: count_rows(tables.calls) == call_count and count_rows(tables.cards), "the card log"
    )
    wait_until(
        lambda: "purge" not in [thread.name for thread in threading.enumerate()], "the purge"
    )


def run_feedback_command(*arguments):
    result = CliRunner().invoke(app, ["feedback", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def export_csv_rows(output_directory, *arguments):
    (output_directory / "out.csv").touch(0o644)
    run_feedback_command(*arguments, "--out", output_directory / "out.csv")
    assert (output_directory / "out.csv").stat().st_mode & 0o777 == 0o600
    return list(csv.DictReader((output_directory / "out.csv").open()))


def test_the_report_counts_each_card_once_by_its_last_outcome(database_url, content, tmp_path):
    client = create_test_client(content)
    shown_cards = [
        request_cards(client, build_self_harm_warning_chart(f"p{index}").build_hook_request())[
            "selfharm"
        ]
        for index in range(4)
    ]
    reason = {"reason": shown_cards[0]["overrideReasons"][0], "userComment": "=1+1"}
    post_override(client, shown_cards[0], overrideReason=reason)
    post_override(client, shown_cards[0], overrideReason=reason)
    post_override(client, shown_cards[1], outcomeTimestamp="2020-01-01T00:00:00Z")
    client.post(FEEDBACK_PATH, json=build_feedback_body(shown_cards[1], "accepted"))
    post_override(client, {"uuid": "unknown-card"})
    request_cards(client, build_self_harm_warning_chart("p0").build_hook_request())
    for _ in range(5):
        request_cards(client, build_current_chart().build_hook_request())
    wait_until_logged(call_count=10)

    assert export_csv_rows(tmp_path, "report") == [
        {
            "finding": "selfharm",
            "indicator": "warning",
            "raised": "5",
            "patients": "4",
            "shown": "4",
            "silenced": "1",
            "silent": "0",
            "accepted": "1",
            "overridden": "1",
            "calls": "10",
            "raised_per_100_calls": "50.0",
            "accepted_percent": "25.0",
            "overridden_percent": "25.0",
            "reasons": "addressed (1)",
        }
    ]
    assert "1 (25%)" in run_feedback_command("report")
    assert "not in the log: 1." in run_feedback_command("report")
    assert export_csv_rows(tmp_path, "report", "--until", "2020-01-01") == []
    assert (
        len(
            export_csv_rows(
                tmp_path,
                "list",
                "--since",
                build_current_chart().today,
                "--until",
                build_current_chart().today,
            )
        )
        == 5
    )
    patient_rows = export_csv_rows(tmp_path, "list", "--patient", "p0")
    assert [(row["state"], row["comment"]) for row in patient_rows] == [
        ("silenced", ""),
        ("shown", "'=1+1"),
    ]
    assert (tmp_path / "out.csv").stat().st_mode & 0o077 == 0


def test_a_logged_card_can_be_explained(database_url, content):
    client, body = (
        create_test_client(content),
        build_perlis_chart(build_current_chart().today).build_hook_request(),
    )
    body["fhirAuthorization"] = {"access_token": "secret-token"}
    body["prefetch"]["patient"]["name"] = [{"family": "Surname"}]
    card = request_cards(client, body)["trdrisk"]
    post_override(client, card, overrideReason={"userComment": "Seen today"})
    wait_until_logged(call_count=1)
    details = json.loads(run_feedback_command("explain", card["uuid"].upper(), "--format", "json"))
    prediction = details["inputs"]["predictions"][PERLIS_MODEL_ID]

    assert (details["card"], details["content_version"]) == (card, content.version)
    assert (details["hook_instance"], details["patient"]) == (body["hookInstance"], "p1")
    assert prediction["estimate"] == pytest.approx(PERLIS_RISK, abs=1e-6)
    assert prediction["inputs"]["qids_total"]["allowed"] == {"low": 16, "high": 16}
    assert all(
        text in run_feedback_command("explain", card["uuid"])
        for text in (card["summary"], "Seen today")
    )
    assert not any(text in json.dumps(details) for text in ("secret-token", "Surname"))
    with pytest.raises(InputError, match="no such card"):
        run_feedback_command("explain", "absent")


def test_a_ten_year_chart_compresses_to_under_20_kb(sqlite_url, content):
    request_cards(
        create_test_client(content),
        build_ten_year_chart(build_current_chart().today).build_hook_request(),
    )
    wait_until_logged(call_count=1)

    with open_database(StoreSettings.load()).open_connection() as connection:
        assert connection.scalar(select(func.length(tables.calls.c.inputs))) < 20_000


def test_silent_mode_logs_cards_and_shows_none(sqlite_url, content, monkeypatch, tmp_path):
    monkeypatch.setenv("CDS_SILENT_MODE", "true")

    assert (
        request_cards(
            create_test_client(content), build_self_harm_warning_chart().build_hook_request()
        )
        == {}
    )
    wait_until_logged(call_count=1)
    [row] = export_csv_rows(tmp_path, "report")
    assert (row["silent"], row["shown"], row["overridden_percent"]) == ("1", "0", "")
    assert "self-harm" in run_feedback_command("list")


def test_the_list_filters_by_finding_and_reports_truncation(sqlite_url, content):
    client = create_test_client(content)
    for chart in (
        build_self_harm_warning_chart("a"),
        build_self_harm_warning_chart("b"),
        build_perlis_chart(build_current_chart().today),
    ):
        request_cards(client, chart.build_hook_request())
    wait_until_logged(call_count=3)
    full_output, truncated_output = (
        run_feedback_command("list", "--finding", "SelfHarm", "--limit", limit) for limit in (2, 1)
    )

    assert re.findall(r"Patient/(\w+)", full_output) == ["b", "a"]
    assert ("older cards" in full_output, "older cards" in truncated_output) == (False, True)
    with pytest.raises(InputError, match="selfharm"):
        run_feedback_command("list", "--finding", "suicide")


def test_the_rate_of_a_rare_card_is_not_rounded_to_zero(sqlite_url, content, tmp_path):
    request_cards(create_test_client(content), build_self_harm_warning_chart().build_hook_request())
    wait_until_logged(call_count=1)
    cardless_call = dict.fromkeys(tables.calls.c.keys()[2:6], "") | {"at": time.time()}
    open_database(StoreSettings.load()).insert_rows(
        tables.calls,
        [cardless_call | {"id": str(index)} for index in range(3999)],
        is_durable=False,
    )

    assert export_csv_rows(tmp_path, "report")[0]["raised_per_100_calls"] == "0.025"


def backdate_rows(days_ago):
    with open_database(StoreSettings.load()).open_connection() as connection:
        for column in (tables.calls.c.at, tables.cards.c.at, tables.feedback.c.received):
            connection.execute(
                update(column.table).values({column: time.time() - days_ago * 86400})
            )


def test_a_purge_deletes_rows_past_retention_except_active_overrides(
    database_url, content, monkeypatch
):
    client = create_test_client(content)
    post_override(
        client,
        request_cards(client, build_self_harm_warning_chart().build_hook_request())["selfharm"],
    )
    wait_until_logged(call_count=1)
    backdate_rows(days_ago=400)
    with pytest.raises(InputError, match="Set CDS_RETENTION_DAYS"):
        run_feedback_command("purge")
    monkeypatch.setenv("CDS_RETENTION_DAYS", "7")

    backdate_rows(days_ago=6)
    assert "Calls: 0. Cards: 0. Feedback: 0." in run_feedback_command("purge")
    backdate_rows(days_ago=8)
    assert "Calls: 1. Cards: 1. Feedback: 0." in run_feedback_command("purge")
    backdate_rows(days_ago=31)
    assert "Calls: 0. Cards: 0. Feedback: 1." in run_feedback_command("purge")


def test_the_service_purges_old_rows_automatically(sqlite_url, content):
    request_cards(create_test_client(content), build_self_harm_warning_chart().build_hook_request())
    wait_until_logged(call_count=1)
    old_rows = [
        {"id": str(index), "at": 1.0} | dict.fromkeys(tables.calls.c.keys()[2:6], "")
        for index in range(1200)
    ]
    open_database(StoreSettings.load()).insert_rows(tables.calls, old_rows, is_durable=False)
    request_cards(create_test_client(content), build_self_harm_warning_chart().build_hook_request())

    wait_until(lambda: count_rows(tables.calls) == 2, "the purge")


def test_the_report_fails_if_the_database_file_does_not_exist(sqlite_url):
    with pytest.raises(InputError, match="no database at"):
        run_feedback_command("report")


def test_csv_export_rejects_an_xlsx_file_name(sqlite_url, tmp_path):
    open_database(StoreSettings.load())
    with pytest.raises(InputError, match="writes CSV"):
        run_feedback_command("report", "--out", tmp_path / "report.XLSX")


def test_unserializable_inputs_do_not_block_logging_of_later_calls(sqlite_url):
    log = CardLog(open_database(StoreSettings.load()), CardLogSettings(), "code", "content")
    for build_inputs in (object, lambda: {}["missing"], *[dict] * 249):
        log.record_call("ehr", "service", CardLogEntry("hook", "doctor", "p1", build_inputs, ()))

    wait_until(lambda: count_rows(tables.calls) == 251, "the card log")


def test_inputs_are_built_in_the_writer_thread(sqlite_url):
    log = CardLog(open_database(StoreSettings.load()), CardLogSettings(), "code", "content")
    thread_names = []

    def build_inputs():
        thread_names.append(threading.current_thread().name)

    log.record_call("ehr", "service", CardLogEntry("hook", "doctor", "p1", build_inputs, ()))

    wait_until(lambda: count_rows(tables.calls) == 1, "the card log")
    assert set(thread_names) == {"card-log"}
