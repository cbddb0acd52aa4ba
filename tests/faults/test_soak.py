"""A short soak. `python -m benchmarks.soak` makes 100,000 calls, and reports whole processes."""

import gc
import sys
import threading

import pytest

from tests.support.hooks import create_test_client, request_cards
from tests.support.numbered_patients import NumberedPatient
from tests.support.processes import wait_until


def test_no_concurrent_response_mixes_patients(deployment):
    with deployment.generate_traffic(client_count=16, pause_seconds=0, fetch_every=8) as traffic:
        traffic.wait_for_calls(300, kind="prefetched")
        traffic.wait_for_calls(10, kind="fetched", result="correct")
    assert traffic.get_results("prefetched") == {"correct"}
    assert traffic.get_results("fetched") <= {"correct", "incomplete", "412"}
    assert traffic.get_acknowledged_card_ids()
    assert traffic.get_acknowledged_card_ids() <= deployment.read_feedback_card_ids()


@pytest.mark.parametrize("other_number", [0, 3, 9, 33, 641])
def test_classify_cards_detects_another_patients_card(other_number):
    own_cards, other_cards = (
        request_cards(create_test_client(), NumberedPatient(number).chart.build_hook_request())
        for number in (1, other_number)
    )
    assert NumberedPatient(1).classify_cards([*own_cards.values()]) == "correct"
    mixed_cards = [own_cards["selfharm"], other_cards["progress"]]
    assert NumberedPatient(1).classify_cards(mixed_cards) == "wrong"


def test_hook_calls_do_not_leak_memory():
    client, call_count = create_test_client(), 300

    def count_blocks_after_calls(numbers):
        for number in numbers:
            request_cards(client, NumberedPatient(number).chart.build_hook_request())
        wait_until(
            lambda: "card-log" not in [thread.name for thread in threading.enumerate()], "the log"
        )
        gc.collect()
        return sys.getallocatedblocks()

    # The same scores and dates again under new ids, so that only per-patient state can grow.
    initial_block_count = count_blocks_after_calls(range(call_count))
    assert count_blocks_after_calls(range(640, 640 + call_count)) - initial_block_count < call_count
