"""Feedback on cards with version 1 keys. The version 1 code generated every UUID here."""

import pytest
from sqlalchemy import select, text

from cds_service.store.database import open_database
from cds_service.store.settings import StoreSettings
from cds_service.store.tables import cards as cards_table
from cds_service.store.tables import feedback
from tests.support.feedback import (
    FEEDBACK_PATH,
    build_current_chart,
    build_epilepsy_chart,
    build_feedback_body,
    format_timestamp,
    post_override,
)
from tests.support.hooks import create_test_client, request_cards
from tests.support.processes import wait_until

PROGRESS_CARD = {"uuid": "a611305d-4cff-46c3-b909-cd926c63c43c"}
PROGRESS_CARD_WITHOUT_REGIMEN = {"uuid": "a611305d-baae-4d86-970a-0a43953f1e1d"}
DUPLICATE_CARD = {"uuid": "a611305d-b512-47d5-b690-8e370934e77c"}
SELF_HARM_CARD = {"uuid": "a611305d-27cc-494c-837a-e6adf4ff8cbc"}
SCREEN_SUGGESTION = {"id": "a611305d-c1d3-4544-a686-86db6dae4edd"}
ITEM_9 = "44260-8"


def build_duplicate_call(draft_name):
    chart = build_current_chart().add_named_drug(
        "fluoxetine 20 mg", days_ago=100, tablets_per_day=None
    )
    return chart.build_hook_request("order-sign", [chart.build_named_draft(draft_name)])


def add_undated_answer(chart):
    return chart.add_observation(ITEM_9, 1, days_ago=0, effectiveDateTime=None)


def fetch_values(column):
    with open_database(StoreSettings.load()).open_connection() as connection:
        return connection.scalars(select(column).where(column.is_not(None))).all()


def wait_for_conversion():
    wait_until(lambda: fetch_values(feedback.c.converted_key), "the conversion", timeout_seconds=30)


@pytest.mark.parametrize(
    ("card", "code", "call", "changed_call"),
    [
        (
            PROGRESS_CARD,
            "progress",
            build_epilepsy_chart().build_hook_request(),
            build_epilepsy_chart()
            .add_named_drug("bupropion 300 mg", days_ago=0)
            .build_hook_request(),
        ),
        (
            DUPLICATE_CARD,
            "duplicate",
            build_duplicate_call("sertraline 50 mg"),
            build_duplicate_call("sertraline 100 mg"),
        ),
        (
            SELF_HARM_CARD,
            "selfharm",
            add_undated_answer(build_current_chart()).build_hook_request(),
            add_undated_answer(add_undated_answer(build_current_chart())).build_hook_request(),
        ),
    ],
    ids=["current regimen", "drafted regimen", "self-harm answers"],
)
def test_override_silences_the_same_facts_before_and_after_conversion(
    database_url, content, card, code, call, changed_call
):
    client = create_test_client(content)
    current_id = request_cards(client, call)[code]["uuid"]
    post_override(client, card)

    assert code in request_cards(client, changed_call)
    assert code not in request_cards(client, call)
    wait_for_conversion()
    assert fetch_values(feedback.c.converted_key) == [current_id.rpartition("-")[0]]
    assert code in request_cards(client, changed_call)
    assert code not in request_cards(client, call)


@pytest.mark.parametrize(("change_days_ago", "is_shown"), [(6, False), (5, False), (4, True)])
def test_override_with_no_regimen_ends_with_a_later_dose_change(
    database_url, content, change_days_ago, is_shown
):
    client, chart = create_test_client(content), build_epilepsy_chart()
    post_override(
        client, PROGRESS_CARD_WITHOUT_REGIMEN, outcomeTimestamp=format_timestamp(days_ago=5)
    )
    assert "progress" not in request_cards(client, chart.build_hook_request())
    wait_for_conversion()

    chart.add_named_drug("bupropion 300 mg", days_ago=change_days_ago)

    assert ("progress" in request_cards(client, chart.build_hook_request())) == is_shown


@pytest.mark.parametrize("old_card", [PROGRESS_CARD, PROGRESS_CARD_WITHOUT_REGIMEN])
@pytest.mark.parametrize("accepted_version", [1, 2])
def test_later_acceptance_ends_an_override_of_the_other_version(
    database_url, content, old_card, accepted_version
):
    client, call = create_test_client(content), build_epilepsy_chart().build_hook_request()
    new_card = request_cards(client, call)["progress"]
    accepted_card, overridden_card = (
        (old_card, new_card) if accepted_version == 1 else (new_card, old_card)
    )
    post_override(client, overridden_card, outcomeTimestamp=format_timestamp(days_ago=1))
    assert "progress" not in request_cards(client, call)

    client.post(FEEDBACK_PATH, json=build_feedback_body(accepted_card, "accepted"))

    assert "progress" in request_cards(client, call)


def test_accepted_suggestion_is_not_offered_again(database_url, content):
    client = create_test_client(content)
    call = add_undated_answer(build_current_chart()).build_hook_request()
    assert "suggestions" in request_cards(client, call)["selfharm"]

    acceptance = build_feedback_body(
        SELF_HARM_CARD, "accepted", acceptedSuggestions=[SCREEN_SUGGESTION]
    )
    client.post(FEEDBACK_PATH, json=acceptance)

    assert "suggestions" not in request_cards(client, call)["selfharm"]


def test_failure_to_store_a_conversion_loses_no_override_or_log_entry(sqlite_url, content, caplog):
    client = create_test_client(content, database_wait_seconds=20)
    call = build_epilepsy_chart().build_hook_request()
    post_override(client, PROGRESS_CARD)
    with open_database(StoreSettings.load()).open_connection() as connection:
        connection.execute(
            text("CREATE TRIGGER t BEFORE UPDATE ON feedback BEGIN SELECT RAISE(FAIL, ''); END")
        )

    assert "progress" not in request_cards(client, call)
    wait_until(
        lambda: "Cannot store converted override keys" in caplog.text,
        "the failure",
        timeout_seconds=30,
    )
    assert fetch_values(cards_table.c.state) == ["silenced"]

    with open_database(StoreSettings.load()).open_connection() as connection:
        connection.execute(text("DROP TRIGGER t"))
    assert "progress" not in request_cards(client, call)
    wait_for_conversion()
