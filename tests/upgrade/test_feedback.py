"""Feedback that 356fbd3 stored still decides what a hook call returns.

Each request also goes to a control server with an empty database, which must return the card.
"""

from datetime import UTC, datetime

import pytest

from tests.support.processes import wait_until
from tests.upgrade.support import (
    NORTH_ISSUER,
    SOUTH_ISSUER,
    STORED,
    get_finding_codes,
    read_csv,
    read_json,
    read_ndjson,
)

CALLS = {call["name"]: call for call in read_ndjson(STORED / "authenticated/calls.ndjson")}
PSYCHIATRY_REFERRAL, CBT_REFERRAL = "183524004", "228557008"


@pytest.fixture(scope="module", params=["authenticated-sqlite", "authenticated-postgresql"])
def database(request):
    return request.param


@pytest.fixture(scope="module")
def client(create_installation, database):
    with create_installation(database).start_server(authenticated=True) as client:
        yield client


@pytest.fixture(scope="module")
def control_client(create_installation, database):
    with create_installation(database, empty=True).start_server(authenticated=True) as client:
        yield client


def replay_call(client, name):
    return client.get_cards(CALLS[name]["request"], CALLS[name]["caller"])


def get_offered_resources(cards):
    """Returns the resource types and codes of everything that the suggestions would create."""
    resources = [
        action["resource"]
        for card in cards
        for suggestion in card.get("suggestions", [])
        for action in suggestion.get("actions", [])
        if action["type"] == "create"
    ]
    codings = [
        coding for resource in resources for coding in resource.get("code", {}).get("coding", [])
    ]
    return {resource["resourceType"] for resource in resources} | {
        coding["code"] for coding in codings
    }


def test_override_from_an_anonymous_caller_silences_its_card(create_installation):
    request = read_json(STORED / "requests/3-patient-view.json")

    with create_installation(empty=True).start_server(authenticated=False) as control_client:
        control_codes = get_finding_codes(control_client.get_cards(request))
    with create_installation().start_server(authenticated=False) as client:
        codes = get_finding_codes(client.get_cards(request))

    assert "progress" in control_codes
    assert "progress" not in codes
    assert "selfharm" in codes


@pytest.mark.parametrize(
    ("name", "finding_code"),
    [
        ("progress", "progress"),
        ("tenant", "progress"),
        ("override-29-days-old", "progress"),
        ("selfharm", "selfharm"),
        ("trdrisk", "trdrisk"),
        ("trdcriteria", "trdcriteria"),
        ("duplicate", "duplicate"),
        ("bipolar", "bipolar"),
        ("priortrial", "priortrial"),
    ],
)
def test_override_silences_its_card_and_no_other(client, control_client, name, finding_code):
    control_codes = set(get_finding_codes(replay_call(control_client, name)))
    codes = set(get_finding_codes(replay_call(client, name)))

    assert control_codes - codes == {finding_code}


@pytest.mark.parametrize("name", ["override-31-days-old", "overridden-then-accepted"])
def test_expired_or_superseded_override_does_not_silence_its_card(client, name):
    assert "progress" in get_finding_codes(replay_call(client, name))


@pytest.mark.parametrize(
    ("issuer", "user_id"),
    [(NORTH_ISSUER, "Practitioner/8"), (SOUTH_ISSUER, "Practitioner/7")],
    ids=["clinician", "issuer"],
)
def test_override_does_not_apply_to_another_caller(client, issuer, user_id):
    request = CALLS["progress"]["request"]
    request = request | {"context": request["context"] | {"userId": user_id}}

    assert "progress" in get_finding_codes(client.get_cards(request, issuer))


def test_override_does_not_silence_a_new_self_harm_answer(client):
    request = CALLS["selfharm"]["request"]
    observations = request["prefetch"]["observations"]
    (entry,) = observations["entry"]
    # An earlier date leaves the latest answer, and so the card's text and indicator, unchanged.
    added_entry = {
        "resource": entry["resource"] | {"id": "added", "effectiveDateTime": "2026-10-01"}
    }
    prefetch = request["prefetch"] | {
        "observations": observations | {"entry": [entry, added_entry]}
    }

    cards = client.get_cards(request | {"prefetch": prefetch}, NORTH_ISSUER)

    assert "selfharm" in get_finding_codes(cards)


@pytest.mark.parametrize(
    ("name", "finding_code", "accepted_resources"),
    [
        (
            "accepted-referrals-and-risk",
            "trdrisk",
            {PSYCHIATRY_REFERRAL, CBT_REFERRAL, "RiskAssessment"},
        ),
        ("accepted-questionnaire", "progress", {"phq-9"}),
    ],
    ids=["referrals-and-risk", "questionnaire"],
)
def test_accepted_suggestion_is_not_offered_again(
    client, control_client, name, finding_code, accepted_resources
):
    assert accepted_resources <= get_offered_resources(replay_call(control_client, name))

    cards = replay_call(client, name)

    assert finding_code in get_finding_codes(cards)
    assert not accepted_resources & get_offered_resources(cards)


def test_stored_database_accepts_new_cards_and_feedback(client, database):
    request = CALLS["progress"]["request"]
    request = request | {"context": request["context"] | {"userId": "Practitioner/9"}}
    cards = client.get_cards(request, NORTH_ISSUER)
    card_id = cards[get_finding_codes(cards).index("progress")]["uuid"]
    outcome = {
        "card": card_id,
        "outcome": "overridden",
        "outcomeTimestamp": datetime.fromtimestamp(client.installation.timestamp, UTC).isoformat(),
    }

    path = "/cds-services/depression-patient-view/feedback"
    client.post_json(path, {"feedback": [outcome]}, NORTH_ISSUER)

    assert "progress" not in get_finding_codes(client.get_cards(request, NORTH_ISSUER))

    def get_outcomes_once_logged():
        rows = client.installation.export_csv("feedback", "list")
        outcomes = {row["uuid"]: row["outcome"] for row in rows}
        return outcomes if card_id in outcomes else None

    stored_rows = read_csv(STORED / "expected" / database / "list.csv")
    expected = {row["uuid"]: row["outcome"] for row in stored_rows} | {card_id: "overridden"}
    assert (
        expected.items()
        <= wait_until(get_outcomes_once_logged, "the card log", timeout_seconds=30).items()
    )
