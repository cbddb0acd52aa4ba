"""Every stored call, card and feedback row reads back as 356fbd3 printed it in `expected/`."""

import json
from operator import itemgetter

import pytest

from tests.upgrade.support import STORED, read_csv, read_ndjson, select_fields

CALL_AND_CARD_COUNTS = {
    "sqlite": (6, 14),
    "authenticated-sqlite": (15, 24),
    "authenticated-postgresql": (15, 24),
}


@pytest.fixture(params=CALL_AND_CARD_COUNTS)
def database(request):
    return request.param


def test_list_gives_every_card(create_installation, database):
    expected = sorted(read_csv(STORED / "expected" / database / "list.csv"), key=itemgetter("uuid"))

    rows = create_installation(database).export_csv("feedback", "list")

    assert len(rows) == CALL_AND_CARD_COUNTS[database][1]
    assert select_fields(sorted(rows, key=itemgetter("uuid")), expected) == expected


def test_explain_gives_every_card_with_its_call_feedback_and_inputs(create_installation, database):
    expected = read_ndjson(STORED / "expected" / database / "explain.ndjson")
    card_ids = [explanation["card"]["uuid"] for explanation in expected]

    explanations = create_installation(database).explain_cards(card_ids)

    assert len(explanations) == CALL_AND_CARD_COUNTS[database][1]
    assert select_fields(explanations, expected) == expected


def test_report_counts_every_call_and_outcome(create_installation, database):
    get_key = itemgetter("finding", "indicator")
    expected = sorted(read_csv(STORED / "expected" / database / "report.csv"), key=get_key)

    rows = create_installation(database).export_csv("feedback", "report")

    assert int(rows[0]["calls"]) == CALL_AND_CARD_COUNTS[database][0]
    assert select_fields(sorted(rows, key=get_key), expected) == expected


def test_report_prints_totals_and_override_reasons(installation):
    output = installation.run_command("feedback", "report").stdout

    assert "Calls answered: 6. Cards raised: 14." in output
    assert "Override reasons for progress, warning: specialist (1)" in output


@pytest.mark.parametrize("database", ["authenticated-sqlite", "authenticated-postgresql"])
def test_report_counts_feedback_without_a_logged_card(create_installation, database):
    output = create_installation(database).run_command("feedback", "report").stdout
    assert "not in the log: 1." in output


def test_explain_prints_the_comment_and_the_chart(installation):
    card_id = "9b280031-96dc-4b2f-884c-f5ce88021380"

    output = installation.run_command("feedback", "explain", card_id, "--format", "json").stdout

    comments = [outcome["comment"] for outcome in json.loads(output)["feedback"]]
    assert comments == ["Seen by Dr Müller\nlast week"]
    assert "1980-02-01" in output


def test_explain_prints_a_stored_card_as_text(installation):
    card_id = "a0ff3c92-062c-4fa1-b72f-3be132187f79"

    output = installation.run_command("feedback", "explain", card_id).stdout

    assert "MAOI interaction: do not give phenelzine with sertraline, which is current" in output
    assert "Remove the phenelzine order" in output
