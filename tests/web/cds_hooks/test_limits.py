"""Size, nesting, pagination and concurrency limits of hook calls, and Markdown escaping."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
import requests
from markdown_it import MarkdownIt
from werkzeug import Response

from cds_service.demo.charts import SimulatedChart, build_bundle
from cds_service.fhir.client.chart_fetching import MAX_PAGE_COUNT
from cds_service.fhir.client.references import MAX_REFERENCE_COUNT
from cds_service.http.transport import FetchError
from cds_service.web.concurrency_limiter import MAX_STALLED_REQUESTS, ConcurrencyLimiter
from tests.support.card_rules import assert_valid_cards
from tests.support.charts import SERTRALINE_50
from tests.support.fhir_servers import ScriptedFhirServer
from tests.support.hooks import (
    create_test_client,
    post_hook,
    prepare_fetching_call,
    remove_prefetch,
    request_cards,
)
from tests.support.nesting import build_nested_response
from tests.support.processes import COMMAND, reserve_port, start_process, wait_until

PATIENT_VIEW_PATH = "/cds-services/depression-patient-view"


@pytest.fixture(scope="module")
def chart_and_servers():
    """A chart, a FHIR server that blocks on Patient reads, and one that responds at once."""
    chart = SimulatedChart(date.today()).add_phq9(18, days_ago=2, item9=2)

    def block_patient_reads(request):
        if "Patient" in request.path:
            blocking_server.block_until_shutdown()

    blocking_server = ScriptedFhirServer(chart, interceptor=block_patient_reads)
    with blocking_server.start(), ScriptedFhirServer(chart).start() as healthy_server:
        yield chart, blocking_server, healthy_server


@pytest.fixture(scope="module")
def hook_url(tmp_path_factory, chart_and_servers):
    """The patient-view URL of a `serve` subprocess."""
    port, log_path = reserve_port(), tmp_path_factory.mktemp("serve") / "log"
    settings = {
        "CDS_FHIR_SERVERS": ",".join(server.base_url for server in chart_and_servers[1:]),
        "CDS_FHIR_DEADLINE_SECONDS": "120",
        "CDS_MAX_BODY_BYTES": "1000000",
    }
    with start_process(
        [*COMMAND, "serve", "--no-auth", "--port", port], log_path, port, **settings
    ):
        yield f"http://127.0.0.1:{port}{PATIENT_VIEW_PATH}"


def get_finding_codes(response):
    assert_valid_cards(response.json())
    return [card["source"]["topic"]["code"] for card in response.json()["cards"]]


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_at_the_size_limit_is_accepted_and_one_byte_more_returns_413(
    hook_url, healthy_chart, is_chunked
):
    def post_padded_body(byte_count):
        body = json.dumps(healthy_chart.build_hook_request()).ljust(byte_count).encode()
        return requests.post(hook_url, data=iter([body]) if is_chunked else body, timeout=90)

    assert get_finding_codes(post_padded_body(1_000_000)) == []
    response = post_padded_body(1_000_001)
    assert response.status_code == 413
    assert "CDS_MAX_BODY_BYTES" in response.text


def test_a_record_is_parsed_to_a_depth_of_1000_and_reported_beyond(hook_url, healthy_chart):
    def post_nested_record(depth):
        body = json.dumps(healthy_chart.build_hook_request() | {"prefetch": prefetch})
        body = body.replace('"RECORD"', build_nested_response(depth))
        return requests.post(hook_url, data=body, timeout=90)

    prefetch = healthy_chart.build_hook_request()["prefetch"] | {
        "questionnaireResponses": build_bundle(["RECORD"])
    }

    assert get_finding_codes(post_nested_record(1000)) == ["selfharm"]
    for depth in (1001, 2001):
        assert get_finding_codes(post_nested_record(depth)) == ["incompletedata"]
    for depth in (1001, 80_000):
        assert "nested too deeply (the limit is 1,000 levels)" in post_nested_record(depth).text


def test_calls_blocked_on_one_server_do_not_block_other_calls(hook_url, chart_and_servers):
    chart, blocking_server, healthy_server = chart_and_servers

    def request_finding_codes(body):
        return get_finding_codes(requests.post(hook_url, json=body, timeout=90))

    with ThreadPoolExecutor(10) as executor:
        body = remove_prefetch(chart.build_hook_request(), blocking_server.base_url)
        futures = [executor.submit(request_finding_codes, body) for _ in range(10)]
        wait_until(lambda: len(blocking_server.get_requests("Patient")) == 10, "ten waiting calls")
        assert "selfharm" in request_finding_codes(chart.build_hook_request())
        assert "selfharm" in request_finding_codes(
            remove_prefetch(chart.build_hook_request(), healthy_server.base_url)
        )
        assert not any(future.done() for future in futures)
        blocking_server.shutdown_event.set()
        assert all("incompletedata" not in future.result() for future in futures)


def test_the_limiter_rejects_only_calls_to_a_stalled_server():
    wait_for_server = ConcurrencyLimiter().release_slot_while_waiting
    waiting_contexts = [
        wait_for_server("slow", stall_seconds=0) for _ in range(MAX_STALLED_REQUESTS)
    ]
    for context in waiting_contexts:
        context.__enter__()
    with (
        pytest.raises(FetchError, match="too many calls"),
        wait_for_server("slow", stall_seconds=0),
    ):
        pass
    with wait_for_server("slow", stall_seconds=600), wait_for_server("other", stall_seconds=0):
        waiting_contexts.pop().__exit__(None, None, None)
    with wait_for_server("slow", stall_seconds=0):
        pass


def test_a_call_that_the_limiter_rejects_returns_412(healthy_chart, monkeypatch):
    def raise_fetch_error(*_):
        raise FetchError("too many calls")

    monkeypatch.setattr(ConcurrencyLimiter, "release_slot_while_waiting", raise_fetch_error)
    with ScriptedFhirServer(healthy_chart).start() as server:
        client, body = prepare_fetching_call(server, healthy_chart)
        response = post_hook(client, body)
        assert response.status_code == 412
        assert "too many calls" in response.json["issue"][0]["diagnostics"]
        prefetched_body = healthy_chart.build_hook_request() | {"fhirServer": server.base_url}
        assert request_cards(client, prefetched_body) == {}
    assert server.request_log == []


def test_an_unpaged_chart_takes_two_round_trips(at_risk_chart):
    """Barriers hold each response until every request of the same round trip has arrived."""
    for medication_id in ("m1", "m2"):
        reference = {"reference": f"Medication/{medication_id}"}
        at_risk_chart.add_drug(
            "", days_ago=3, medicationCodeableConcept=None, medicationReference=reference
        )
    at_risk_chart.add_answers({"q": 1}, days_ago=1, questionnaire="Questionnaire/q")
    with ScriptedFhirServer(SimulatedChart(date.today())).start() as counting_server:
        request_cards(*prepare_fetching_call(counting_server, at_risk_chart))
    search_barrier = threading.Barrier(len(counting_server.request_log))
    read_barrier = threading.Barrier(3)  # Two Medications and one Questionnaire.

    def wait_for_batch(request):
        is_read = not request.args and "Patient" not in request.path
        (read_barrier if is_read else search_barrier).wait(timeout=20)

    with ScriptedFhirServer(at_risk_chart, interceptor=wait_for_batch).start() as server:
        assert "selfharm" in request_cards(*prepare_fetching_call(server, at_risk_chart))
    assert not search_barrier.broken
    assert not read_barrier.broken
    assert len(server.request_log) == len(counting_server.request_log) + 3


@pytest.mark.parametrize(
    ("page_count", "is_partial"), [(MAX_PAGE_COUNT, False), (MAX_PAGE_COUNT + 1, True)]
)
def test_pages_are_read_up_to_the_limit(healthy_chart, page_count, is_partial):
    for _ in range(page_count):
        healthy_chart.add_observation("44261-6", 2, days_ago=1)
    with ScriptedFhirServer(healthy_chart).start() as server:
        server.page_size = 1
        cards = request_cards(*prepare_fetching_call(server, healthy_chart))
    assert ["too many pages" in card["detail"] for card in cards.values()] == [True] * is_partial


def test_references_are_read_up_to_the_limit_and_the_drafts_first(at_risk_chart):
    def build_medication_fields(medication_id):
        reference = {"reference": f"Medication/{medication_id}"}
        return {"medicationCodeableConcept": None, "medicationReference": reference}

    for index in range(MAX_REFERENCE_COUNT + 5):
        at_risk_chart.add_drug("", days_ago=3, **build_medication_fields(index))
    body = at_risk_chart.build_hook_request(
        "order-sign", [at_risk_chart.build_draft("", **build_medication_fields("z"))]
    )
    with ScriptedFhirServer(at_risk_chart).start() as server:
        client, _ = prepare_fetching_call(server, at_risk_chart)
        cards = request_cards(client, body | {"fhirServer": server.base_url})
    assert "incompletedata" in cards
    assert len(server.request_log) == MAX_REFERENCE_COUNT
    assert server.get_requests("Medication/z")


def test_a_compressed_response_is_read_up_to_the_decompressed_size_limit(healthy_chart):
    def compress_conditions(request):
        body = (
            json.dumps(build_bundle([])).ljust(padded_byte_count).encode()
            if "Condition" in request.path
            else b""
        )
        return body and Response(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})

    with ScriptedFhirServer(healthy_chart, interceptor=compress_conditions).start() as server:
        padded_byte_count = 2**20
        assert request_cards(*prepare_fetching_call(server, healthy_chart)) == {}
        padded_byte_count = 33 * 2**20
        assert "too large" in post_hook(*prepare_fetching_call(server, healthy_chart)).text


def test_too_many_entries_or_drafts_are_refused(healthy_chart):
    client, body = create_test_client(), healthy_chart.build_hook_request()
    body["prefetch"]["conditions"]["entry"] = [{}] * 100_001
    assert "100,000 entries" in post_hook(client, body).json["issue"][0]["diagnostics"]
    body = healthy_chart.build_hook_request("order-sign", [{}] * 1001)
    assert post_hook(client, body).status_code == 413


@pytest.mark.parametrize("hook", ["patient-view", "order-sign"])
def test_chart_text_never_becomes_markup(at_risk_chart, hook):
    markup = "\n# [x](http://localhost/planted) <img src=planted> ![](planted) www.planted.test"
    at_risk_chart.add_drug(SERTRALINE_50, days_ago=60)
    at_risk_chart.add_drug("", days_ago=9, medicationCodeableConcept={"text": f"Prozac {markup}"})
    at_risk_chart.add_observation("44261-6", markup, days_ago=3)
    at_risk_chart.add_observation("44261-6", 9, days_ago=3, effectiveDateTime=markup)
    at_risk_chart.add_answers({markup: markup, "phq-9.9": markup}, days_ago=1, questionnaire=markup)
    at_risk_chart.add_condition("F31.9", days_ago=9)
    draft = at_risk_chart.build_draft(
        "", medicationCodeableConcept={"text": f"phenelzine {markup}"}
    )
    for index, resource in enumerate([*at_risk_chart.resources, draft]):
        resource["id"] = f"{index}{markup.replace('/', '')}"
        for coding in resource.get("code", {}).get("coding", ()):
            coding["display"] = markup
    cards = request_cards(create_test_client(), at_risk_chart.build_hook_request(hook, [draft]))
    assert {"selfharm", "incompletedata"} <= cards.keys()
    for card in cards.values():
        blocks = MarkdownIt().parse(f"{card['summary']}\n\n{card['detail']}")
        for token in (node for block in blocks for node in (block, *(block.children or ()))):
            assert token.type not in ("html_inline", "html_block", "image", "heading_open")
            assert "planted" not in str(token.attrs)
        assert "www.planted" not in card["detail"]
