"""No input crashes or hangs the reader or a hook route.

For a longer search with a new seed: TEST_FUZZ_EXAMPLES=20000 pytest tests/faults/test_fuzz.py
"""

import json
import os
import signal
from contextlib import contextmanager, suppress
from datetime import date

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cds_service import assess_bundle
from cds_service.demo.charts import build_bundle
from cds_service.domain.errors import InputError
from cds_service.domain.resource_types import SOURCE_TYPES
from cds_service.fhir.client.fhir_client import FhirClient
from tests.support.feedback import FEEDBACK_PATH, build_feedback_body
from tests.support.hooks import create_test_client, remove_prefetch, request_cards
from tests.support.json_mutations import (
    LONE_SURROGATE,
    apply_mutations,
    apply_splice,
    generate_mutations,
    generate_splices,
)
from tests.support.varied_charts import (
    build_full_hook_request,
    build_recovered_chart,
    build_varied_drugs_chart,
    build_varied_forms_chart,
)

EXAMPLE_COUNT = int(os.environ.get("TEST_FUZZ_EXAMPLES", "0"))
fuzz_settings = settings(max_examples=EXAMPLE_COUNT or 80, derandomize=not EXAMPLE_COUNT)
HANG_CPU_SECONDS = 20
UNCONTACTED_BASE_URL = "http://127.0.0.1/fhir"
CHART_BUILDERS = [build_varied_drugs_chart, build_varied_forms_chart, build_recovered_chart]


@contextmanager
def limit_cpu_time():
    """Fails the test after HANG_CPU_SECONDS of CPU time, which other processes do not affect."""
    previous_handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("This input hangs."))
    signal.setitimer(signal.ITIMER_PROF, HANG_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)


@pytest.fixture(scope="module")
def client():
    return create_test_client()


def assert_valid_response(client, path, body):
    """Asserts a 200 or a diagnosed 4xx. `tests.support.hooks` validates the cards of a 200."""
    with limit_cpu_time():
        response = client.post(path, data=body)
    assert response.status_code in (200, 400, 412), response.text
    assert response.status_code == 200 or response.json["issue"][0]["diagnostics"]


@pytest.mark.parametrize(
    ("build_chart", "hook", "finding"),
    [
        (build_varied_drugs_chart, "patient-view", "progress"),
        (build_varied_drugs_chart, "order-sign", "maoi"),
        (build_varied_forms_chart, "order-select", "trdrisk"),
        (build_recovered_chart, "patient-view", "recurrencerisk"),
    ],
)
def test_a_mutated_hook_request_returns_cards_or_diagnostics(client, build_chart, hook, finding):
    body, path = build_full_hook_request(build_chart(), hook), f"/cds-services/depression-{hook}"
    assert finding in request_cards(client, body)

    @fuzz_settings
    @given(generate_mutations(body))
    def check_mutations(mutations):
        assert_valid_response(client, path, json.dumps(apply_mutations(body, mutations)))

    check_mutations()


def test_a_mutated_request_envelope_returns_cards_or_diagnostics(client):
    body = build_full_hook_request(build_varied_drugs_chart(), "order-select")
    authorization = {"access_token": "t", "patient": "p1"}
    envelope = remove_prefetch(body, UNCONTACTED_BASE_URL) | {"fhirAuthorization": authorization}
    path = "/cds-services/depression-order-select"

    @fuzz_settings
    @given(generate_mutations(envelope), generate_splices(body))
    def check_mutations(mutations, splice):
        mutated_body = apply_mutations(envelope, mutations) | {"prefetch": body["prefetch"]}
        assert_valid_response(client, path, json.dumps(mutated_body))
        assert_valid_response(client, path, apply_splice(body, splice))

    check_mutations()


def test_mutated_feedback_is_stored_or_rejected(monkeypatch):
    monkeypatch.setenv("CDS_DATABASE_WAIT_SECONDS", "60")
    override_reason = {
        "reason": {"system": "s", "code": "c"},
        "userComment": "x",
        "extension": {"a": 1},
    }
    body = build_feedback_body(
        {"uuid": "0b6c1f0e-5d0a-4f5e-9d55-3c1f6a7b8c9d"},
        outcomeTimestamp="2026-06-01T10:00:00Z",
        acceptedSuggestions=[{"id": "s"}],
        overrideReasons=[override_reason],
    )
    client = create_test_client()

    @fuzz_settings
    @given(generate_mutations(body), generate_splices(body))
    def check_mutations(mutations, splice):
        assert_valid_response(client, FEEDBACK_PATH, json.dumps(apply_mutations(body, mutations)))
        assert_valid_response(client, FEEDBACK_PATH, apply_splice(body, splice))

    check_mutations()


def test_mutated_fhir_responses_yield_cards_or_diagnostics(monkeypatch):
    """`FhirClient.get` is replaced, so that a mutated link causes no network request."""
    chart = build_varied_drugs_chart().add_answers(
        {"q": 1}, days_ago=1, questionnaire="Questionnaire/q"
    )
    body = build_full_hook_request(chart, "order-sign")
    medication = body["context"]["draftOrders"]["entry"].pop()["resource"]
    item = {"linkId": "q", "code": [{"system": "http://loinc.org", "code": "44260-8"}]}
    valid_responses = {
        SOURCE_TYPES[key]: page for key, page in body["prefetch"].items() if key in SOURCE_TYPES
    } | {
        "Medication": medication,
        "Questionnaire": {"resourceType": "Questionnaire", "id": "q", "item": [item]},
        "page2": build_bundle([]) | {"total": 0},
    }
    valid_responses["Condition"]["link"] = [{"relation": "next", "url": "page2"}]
    responses = dict(valid_responses)

    def get_response_body(_, location):
        return json.dumps(responses.get(location.partition("?")[0].partition("/")[0])).encode()

    monkeypatch.setattr(FhirClient, "get", get_response_body)
    monkeypatch.setattr("cds_service.fhir.client.references._questionnaire_cache", _DisabledCache())
    client = create_test_client(fhir_servers=UNCONTACTED_BASE_URL, fhir_deadline_seconds=60)
    body = remove_prefetch(body, UNCONTACTED_BASE_URL)
    assert {"maoi", "bupropion", "selfharm"} <= request_cards(client, body).keys()

    @fuzz_settings
    @given(
        st.sampled_from(sorted(valid_responses)).flatmap(
            lambda key: generate_mutations({key: valid_responses[key]})
        )
    )
    def check_mutations(mutations):
        responses.clear()
        responses.update(apply_mutations(valid_responses, mutations))
        assert_valid_response(client, "/cds-services/depression-order-sign", json.dumps(body))

    check_mutations()


class _DisabledCache(dict):
    def __setitem__(self, key, value):
        pass


@pytest.mark.parametrize("build_chart", CHART_BUILDERS)
def test_mutating_other_records_never_hides_a_self_harm_answer(build_chart):
    chart = build_chart()
    other_records = build_bundle(chart.resources)
    chart.add_observation("44260-8", 2, days_ago=0)
    disclosure = chart.resources.pop() | {"id": "disclosure"}

    @fuzz_settings
    @given(generate_mutations(other_records["entry"]))
    def check_mutations(mutations):
        mutated_json = json.dumps(
            other_records | {"entry": apply_mutations(other_records["entry"], mutations)}
        )
        assume(json.dumps(LONE_SURROGATE) not in mutated_json)  # rejected as invalid JSON
        with limit_cpu_time():
            result = assess_bundle(chart.patient, disclosure, mutated_json, patient=chart.id)
        assert "selfharm" in [finding.code for finding in result.findings]

    check_mutations()


def test_a_mutated_bundle_is_assessed_or_raises_input_error():
    bundle = build_varied_forms_chart().to_bundle()

    @fuzz_settings
    @given(generate_mutations(bundle), generate_splices(bundle))
    def check_mutations(mutations, splice):
        for document in (
            json.dumps(apply_mutations(bundle, mutations)),
            apply_splice(bundle, splice),
        ):
            with limit_cpu_time(), suppress(InputError):
                assert assess_bundle(document, as_of=date.today()).as_of == date.today()

    check_mutations()
