"""The feedback route, and the `feedback` commands on the card log that it writes."""

import json

import pytest

from tests.contract import charts
from tests.contract.documented import OVERRIDE_REASON_SYSTEM
from tests.contract.support import (
    read_csv,
    run_command,
    select_fields,
    start_service,
    wait_until,
)

REASON = {"system": OVERRIDE_REASON_SYSTEM, "code": "specialist"}
COMMENT = "Seen by psychiatry last week"
REPORT_COLUMNS = """
    finding indicator raised patients shown silenced silent accepted overridden calls
    raised_per_100_calls accepted_percent overridden_percent reasons
"""
LIST_COLUMNS = """
    uuid at issuer service clinician patient finding indicator state summary outcome reason comment
"""


def get_self_harm_card(service, patient_id, resources=charts.PAST_SELF_HARM):
    chart = charts.build_chart(*resources, patient_id=patient_id)
    return service.get_cards(charts.build_hook_request(chart)).get("selfharm")


def run_feedback(service, *arguments, **settings):
    database_url = service.settings["CDS_DATABASE_URL"]
    return run_command("feedback", *arguments, CDS_DATABASE_URL=database_url, **settings).stdout


def export_csv(service, directory, *arguments):
    run_feedback(service, *arguments, "--out", directory / "export.csv")
    return read_csv(directory / "export.csv")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with start_service(tmp_path_factory.mktemp("feedback"), "--no-auth") as client:
        yield client


@pytest.fixture(scope="module")
def overridden_card(service):
    """Logs five calls: p1 and p2 override a warning, which is then silenced; p3 accepts a card."""
    cards = [get_self_harm_card(service, patient_id) for patient_id in ("p1", "p2")]
    reason = {"reason": REASON, "userComment": COMMENT}
    responses = [
        service.send_feedback(cards[0], "overridden", overrideReason=reason),
        service.send_feedback(cards[1], "overridden", overrideReasons=reason),
    ]
    assert [get_self_harm_card(service, patient_id) for patient_id in ("p1", "p2")] == [None, None]
    accepted_card = get_self_harm_card(service, "p3", charts.RECENT_SELF_HARM)
    suggestions = [{"id": accepted_card["suggestions"][0]["uuid"]}]
    responses.append(
        service.send_feedback(accepted_card, "accepted", acceptedSuggestions=suggestions)
    )
    assert [response.status_code for response in responses] == [200] * 3
    wait_until(
        lambda: accepted_card["uuid"] in run_feedback(service, "list"),
        "the card log",
        timeout_seconds=30,
    )
    return cards[0]


def test_invalid_feedback_gets_400_with_the_field_name(service, overridden_card):
    response = service.send_feedback(overridden_card, "ignored")

    assert response.status_code == 400
    assert "outcome" in response.json()["issue"][0]["diagnostics"]


@pytest.mark.usefixtures("overridden_card")
def test_report_has_the_documented_columns_and_counts(service, tmp_path):
    period = ["--since", charts.format_date(days_ago=2), "--until", charts.format_date(days_ago=-2)]

    columns, rows = export_csv(service, tmp_path, "report", *period)

    expected_columns = REPORT_COLUMNS.split()
    assert columns[: len(expected_columns)] == expected_columns
    counts = {
        (row["finding"], row["indicator"]): [float(row[name]) for name in expected_columns[2:-1]]
        for row in rows
    }
    assert counts["selfharm", "warning"] == [4, 2, 2, 2, 0, 0, 2, 5, 80, 0, 100]
    assert counts["selfharm", "critical"] == [1, 1, 1, 0, 0, 1, 0, 5, 20, 100, 0]


def test_list_has_the_documented_columns_and_values(service, overridden_card, tmp_path):
    filters = ["--patient", "p1", "--finding", "selfharm"]

    columns, (silenced_row, shown_row) = export_csv(service, tmp_path, "list", *filters)

    expected = {
        "uuid": overridden_card["uuid"],
        "service": "depression-patient-view",
        "clinician": "Practitioner/1",
        "state": "shown",
        "outcome": "overridden",
        "reason": "specialist",
        "comment": COMMENT,
    }
    assert columns[: len(LIST_COLUMNS.split())] == LIST_COLUMNS.split()
    assert select_fields(shown_row, expected) == expected
    assert silenced_row["state"] == "silenced"


@pytest.mark.usefixtures("overridden_card")
def test_list_is_newest_first_and_reads_epic_override_reasons(service, tmp_path):
    _, rows = export_csv(service, tmp_path, "list", "--finding", "selfharm", "--limit", 4)

    assert [row["patient"] for row in rows] == ["p3", "p2", "p1", "p2"]
    assert rows[-1]["reason"] == "specialist"


def test_explain_json_has_the_documented_fields(service, overridden_card):
    output = run_feedback(service, "explain", overridden_card["uuid"], "--format", "json")

    explanation = json.loads(output)
    expected_call = {"patient": "p1", "service": "depression-patient-view", "state": "shown"}
    expected_feedback = {"outcome": "overridden", "reason": "specialist", "comment": COMMENT}
    assert select_fields(explanation, expected_call) == expected_call
    assert explanation["card"]["summary"] == overridden_card["summary"]
    assert select_fields(explanation["feedback"][0], expected_feedback) == expected_feedback
    assert explanation["inputs"]


def test_silent_mode_logs_a_card_that_purge_deletes(tmp_path):
    with start_service(tmp_path, CDS_NO_AUTH="true", CDS_SILENT_MODE="true") as silent_service:
        assert get_self_harm_card(silent_service, "p1", charts.RECENT_SELF_HARM) is None
        rows = wait_until(
            lambda: export_csv(silent_service, tmp_path, "list")[1], "the log", timeout_seconds=30
        )
    assert {row["state"] for row in rows} == {"silent"}

    run_feedback(silent_service, "purge", CDS_RETENTION_DAYS="0.0000001")

    assert rows[0]["uuid"] not in run_feedback(silent_service, "list")
