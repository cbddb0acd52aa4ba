"""Hook calls convert the override keys that 356fbd3 stored, and rewording then ends none."""

from dataclasses import replace
from datetime import UTC, datetime
from operator import itemgetter

import pytest
import sqlalchemy
import yaml

from tests.support.processes import run_command, wait_until
from tests.support.rewording import write_reworded_overlay
from tests.upgrade.support import STORED, get_finding_codes, read_csv, read_ndjson, select_fields

CALLS = {call["name"]: call for call in read_ndjson(STORED / "authenticated/calls.ndjson")}
CODES_BY_CALL_NAME = {
    **dict.fromkeys(["progress", "tenant", "override-29-days-old"], "progress"),
    **{code: code for code in ("selfharm", "trdrisk", "trdcriteria")},
    **{code: code for code in ("duplicate", "bipolar", "priortrial")},
}
DAY_SECONDS = 86_400


def replay_call(client, name):
    return client.get_cards(CALLS[name]["request"], CALLS[name]["caller"])


def list_shown_calls(client):
    """Returns the names of the calls whose overridden card is shown."""
    return [
        name
        for name, code in CODES_BY_CALL_NAME.items()
        if code in get_finding_codes(replay_call(client, name))
    ]


def resolve_url(installation):
    url = installation.database_url.replace("sqlite:///", f"sqlite:///{installation.directory}/")
    return url.replace("postgresql://", "postgresql+psycopg://")


def fetch_scalar(installation, query):
    engine = sqlalchemy.create_engine(resolve_url(installation), poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        return connection.exec_driver_sql(query).scalar()


@pytest.fixture(scope="module", params=["authenticated-sqlite", "authenticated-postgresql"])
def database(request):
    return request.param


@pytest.fixture
def converted_installation(create_installation, database, content):
    """An installation that has answered each overridden call, and has then been reworded."""
    installation = create_installation(database)
    with installation.start_server(authenticated=True) as client:
        assert list_shown_calls(client) == []
        # The server is killed on exit, and stores conversions in the background.
        query = "SELECT count(converted_key) FROM feedback"
        wait_until(
            lambda: fetch_scalar(installation, query) == len(CODES_BY_CALL_NAME),
            "conversion",
            timeout_seconds=30,
        )
    # Drop the stored overlay's own wording, so that all of it is replaced.
    hooks_path = installation.directory / "site/hooks/local.yaml"
    hooks_path.write_text(
        yaml.safe_dump({"services": yaml.safe_load(hooks_path.read_text())["services"]})
    )
    write_reworded_overlay(installation.directory / "site", content, "placeholders-kept")
    return installation


def test_converted_overrides_survive_rewording_until_accepted(converted_installation, database):
    stored_rows = read_csv(STORED / "expected" / database / "list.csv")
    [old_card_id] = (row["uuid"] for row in stored_rows if row["finding"] == "priortrial")
    accepted_at = datetime.fromtimestamp(converted_installation.timestamp, UTC).isoformat()
    acceptance = {"card": old_card_id, "outcome": "accepted", "outcomeTimestamp": accepted_at}

    with converted_installation.start_server(authenticated=True) as client:
        assert list_shown_calls(client) == []
        assert all(
            "Lorem" in card["summary"] for card in replay_call(client, "override-31-days-old")
        )
        client.post_json(
            "/cds-services/depression-order-sign/feedback",
            {"feedback": [acceptance]},
            CALLS["priortrial"]["caller"],
        )
        assert list_shown_calls(client) == ["priortrial"]


def test_conversion_changes_neither_the_log_nor_expiry(converted_installation, database):
    installation = converted_installation
    expected_explanations = read_ndjson(STORED / "expected" / database / "explain.ndjson")
    expected_rows = read_csv(STORED / "expected" / database / "list.csv")
    expected_report = read_csv(STORED / "expected" / database / "report.csv")
    card_ids = [explanation["card"]["uuid"] for explanation in expected_explanations]
    get_counts = itemgetter("finding", "indicator", "accepted", "overridden")

    assert fetch_scalar(installation, "SELECT version_num FROM alembic_version") >= "0002"
    explanations = installation.explain_cards(card_ids)
    assert select_fields(explanations, expected_explanations) == expected_explanations
    rows = {row["uuid"]: row for row in installation.export_csv("feedback", "list")}
    assert [select_fields(rows[row["uuid"]], row) for row in expected_rows] == expected_rows
    report = installation.export_csv("feedback", "report")
    assert set(map(get_counts, expected_report)) <= set(map(get_counts, report))

    later_installation = replace(installation, timestamp=installation.timestamp + 2 * DAY_SECONDS)
    with later_installation.start_server(authenticated=True) as client:
        assert list_shown_calls(client) == ["override-29-days-old"]

    expired_installation = replace(
        installation, timestamp=installation.timestamp + 40 * DAY_SECONDS
    )
    variables = expired_installation.variables | {"CDS_RETENTION_DAYS": "1"}
    purge = run_command("feedback", "purge", cwd=installation.directory, **variables)
    assert "Feedback: 15." in purge.stdout
    assert fetch_scalar(installation, "SELECT count(*) FROM feedback") == 0
