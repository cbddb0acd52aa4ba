"""Tests feedback and overrides through the hook and feedback routes."""

import json
import time

import pytest
from sqlalchemy import select

from cds_service.content.loading import load_content
from cds_service.store.database import open_database
from cds_service.store.settings import StoreSettings
from cds_service.store.tables import feedback
from tests.support.charts import build_perlis_chart
from tests.support.feedback import (
    FEEDBACK_PATH,
    PATIENT_VIEW_PATH,
    build_current_chart,
    build_feedback_body,
    build_self_harm_warning_chart,
    format_timestamp,
    post_override,
)
from tests.support.hooks import create_test_client, request_cards
from tests.support.jwts import JwtIssuer, write_trust_file

OTHER_USER_CONTEXT = {"userId": "Practitioner/other", "patientId": "p1"}


def fetch_feedback_rows(*columns):
    with open_database(StoreSettings.load()).open_connection() as connection:
        return [tuple(row) for row in connection.execute(select(*feedback.c[columns]))]


def test_an_override_silences_that_card_for_that_clinician_and_patient_only(database_url, content):
    client, body = create_test_client(content), build_self_harm_warning_chart().build_hook_request()
    initial_cards = request_cards(client, body)
    post_override(client, initial_cards["selfharm"])
    other_user_body = body | {"context": OTHER_USER_CONTEXT}

    # A second application instance, called before the card log is flushed.
    later_cards = request_cards(create_test_client(content), body)
    assert set(initial_cards) - set(later_cards) == {"selfharm"}
    assert "selfharm" in request_cards(client, other_user_body)
    assert "selfharm" in request_cards(
        client, build_self_harm_warning_chart("p2").build_hook_request()
    )


def test_a_critical_card_is_never_silenced(database_url, content):
    client = create_test_client(content)
    body = build_current_chart().add_phq9(14, days_ago=2, item9=2).build_hook_request()
    card = request_cards(client, body)["selfharm"]
    post_override(client, card)

    assert card["indicator"] == request_cards(client, body)["selfharm"]["indicator"] == "critical"


@pytest.mark.parametrize("days_ago", [40, 200], ids=["later", "filed late"])
def test_a_new_positive_answer_ends_the_override(sqlite_url, content, days_ago):
    client, chart = create_test_client(content), build_self_harm_warning_chart()
    post_override(client, request_cards(client, chart.build_hook_request())["selfharm"])
    body = chart.add_observation("29463-7", 70, days_ago=1).build_hook_request()
    assert "selfharm" not in request_cards(client, body)

    body = chart.add_phq9(12, days_ago=days_ago, item9=1).build_hook_request()
    card = request_cards(client, body)["selfharm"]
    assert card["indicator"] == "warning"


ITEM_9, UNDATED = "44260-8", {"effectiveDateTime": None}


@pytest.mark.parametrize(
    ("initial_answers", "changed_answers"),
    [
        # Each answer is (value, days_ago, extra fields).
        ([(1, 0, UNDATED)], [(1, 0, UNDATED), (1, 0, UNDATED)]),
        ([(1, 40, {})], [(1, 40, {}), (3, 40, {})]),
        ([(1, 40, {})], [(3, 40, {})]),
        ([(1, 40, {}), (1, 300, {})], [(1, 40, {}), (1, 60, {})]),
    ],
    ids=["undated again", "same day", "amended", "one filed late and one removed"],
)
def test_any_added_or_amended_positive_answer_ends_the_override(
    sqlite_url, content, initial_answers, changed_answers
):
    def get_cards(answers):
        chart = build_current_chart()
        for value, days_ago, fields in answers:
            chart.add_observation(ITEM_9, value, days_ago=days_ago, **fields)
        return request_cards(client, chart.build_hook_request())

    client = create_test_client(content)
    post_override(client, get_cards(initial_answers)["selfharm"])

    assert "selfharm" not in get_cards(initial_answers)
    assert "selfharm" in get_cards(changed_answers)


@pytest.mark.parametrize(("days_ago", "is_shown"), [(29, False), (31, True)])
def test_an_override_expires_thirty_days_after_its_timestamp(
    database_url, content, days_ago, is_shown
):
    client, body = create_test_client(content), build_self_harm_warning_chart().build_hook_request()
    card = request_cards(client, body)["selfharm"]
    post_override(client, card, outcomeTimestamp=format_timestamp(days_ago=days_ago))

    assert ("selfharm" in request_cards(client, body)) == is_shown


def test_a_future_timestamp_does_not_extend_an_override(sqlite_url, content):
    client = create_test_client(content)
    post_override(client, {"uuid": "a"}, outcomeTimestamp=format_timestamp(days_ago=-400))

    assert fetch_feedback_rows("at")[0][0] <= time.time()


def test_a_later_acceptance_ends_an_override_that_is_received_after_it(database_url, content):
    client, body = create_test_client(content), build_self_harm_warning_chart().build_hook_request()
    card = request_cards(client, body)["selfharm"]
    client.post(
        FEEDBACK_PATH,
        json=build_feedback_body(card, "accepted", outcomeTimestamp=format_timestamp(days_ago=1)),
    )
    post_override(client, card, outcomeTimestamp=format_timestamp(days_ago=2))

    assert "selfharm" in request_cards(client, body)


def test_a_silenced_card_does_not_count_towards_the_card_limit(sqlite_url, write_overlay, content):
    client = create_test_client(load_content(write_overlay("rules:\n  most_cards: {value: 1}\n")))
    body = build_perlis_chart(build_current_chart().today).build_hook_request()
    shown_codes = []
    while shown_cards := request_cards(client, body):
        [(code, card)] = shown_cards.items()
        assert code not in shown_codes
        shown_codes.append(code)
        post_override(client, card)

    unlimited_cards = request_cards(
        create_test_client(content), body | {"context": OTHER_USER_CONTEXT}
    )
    assert shown_codes == list(unlimited_cards)


def test_incompletedata_about_an_unavailable_source_is_never_silenced(sqlite_url, content):
    client, body = create_test_client(content), build_self_harm_warning_chart().build_hook_request()
    del body["prefetch"]["medicationRequests"]
    post_override(client, request_cards(client, body)["incompletedata"])

    assert "incompletedata" in request_cards(client, body)


def test_an_override_applies_only_to_its_own_issuer(database_url, content, tmp_path):
    first_ehr, second_ehr = JwtIssuer(tmp_path), JwtIssuer(tmp_path, "https://other.example.org")
    client = create_test_client(
        content,
        **write_trust_file(tmp_path, first_ehr.build_trust_entry(), second_ehr.build_trust_entry()),
    )

    def get_self_harm_cards(ehr):
        response_cards = ehr.post_signed(
            client, PATIENT_VIEW_PATH, build_self_harm_warning_chart().build_hook_request()
        ).json["cards"]
        return [card for card in response_cards if card["source"]["topic"]["code"] == "selfharm"]

    [card] = get_self_harm_cards(first_ehr)
    assert client.post(FEEDBACK_PATH, json=build_feedback_body(card)).status_code == 401
    second_ehr.post_signed(client, FEEDBACK_PATH, build_feedback_body(card))
    assert (len(get_self_harm_cards(first_ehr)), len(get_self_harm_cards(second_ehr))) == (1, 1)
    first_ehr.post_signed(client, FEEDBACK_PATH, build_feedback_body(card))
    assert (len(get_self_harm_cards(first_ehr)), len(get_self_harm_cards(second_ehr))) == (0, 1)


def test_repeated_specification_examples_are_stored_once(database_url, content, shared_directory):
    client = create_test_client(content)
    files = sorted((shared_directory / "data/fhir/cds-hooks-spec").glob("feedback-*.json"))
    items = [item for file in files for item in json.loads(file.read_text())["feedback"]]
    for batch in (items[:1], items, items * 150):
        assert client.post(FEEDBACK_PATH, json={"feedback": batch}).status_code == 200

    assert sorted(fetch_feedback_rows("outcome", "suggestions", "reason", "comment", "at")) == [
        ("accepted", '["e56e1945-20b3-4393-8503-a1a20fd73152"]', None, None, 1639217131),
        ("overridden", "[]", "d7ecf885", "A comment entered by the clinician.", 1607644800),
    ]


REASON = {"reason": {"system": "urn:x", "code": "r"}}


def test_every_override_reason_format_is_parsed(database_url, content):
    reason_formats = [
        ({}, (None, None)),
        ({"overrideReason": REASON, "outcomeTimestamp": "2021-12-11T10:05:31.375Z"}, ("r", None)),
        ({"overrideReason": {"userComment": "né\0"}}, (None, "né\ufffd")),
        ({"overrideReasons": REASON | {"userComment": "c"}}, ("r", "c")),
        ({"overrideReasons": [REASON], "outcomeTimestamp": None}, ("r", None)),
        ({"overrideReasons": {"extension": {"com.epic.x": "45"}}}, (None, '{"com.epic.x":"45"}')),
        ({"overrideReasons": [], "outcomeTimestamp": "0001-01-01T00:00:00"}, (None, None)),
    ]
    for index, (fields, _) in enumerate(reason_formats):
        post_override(create_test_client(content), {"uuid": str(index)}, **fields)

    rows = [row[1:] for row in sorted(fetch_feedback_rows("card", "reason", "comment"))]
    assert rows == [expected_row for _, expected_row in reason_formats]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "`feedback`"),
        (build_feedback_body({"uuid": "a"}, "ignored"), "$.feedback[0].outcome"),
        (build_feedback_body({"uuid": ""}), "$.feedback[0].card"),
        (
            build_feedback_body({"uuid": "a"}, outcomeTimestamp="today"),
            "$.feedback[0].outcomeTimestamp",
        ),
        ({"feedback": build_feedback_body({"uuid": "a"})["feedback"] * 1001}, "1000"),
    ],
)
def test_invalid_feedback_is_rejected_with_its_cause_and_not_stored(
    sqlite_url, content, body, cause
):
    response = create_test_client(content).post(FEEDBACK_PATH, json=body)

    assert response.status_code == 400
    assert cause in response.json["issue"][0]["diagnostics"]
    assert fetch_feedback_rows("id") == []
