"""Real processes serve continuous traffic while one component fails and recovers.

Each fault lasts until calls have begun and ended within it, so a call that blocked on the failed
component would fail the test. `python -m benchmarks faults` times them.
"""

import time

import pytest
from werkzeug import Response

from tests.support.processes import wait_until

# On a busy machine a healthy FHIR server or database can miss its deadline too.
ACCEPTABLE_RESULTS = {
    "prefetched": {"correct"},
    "fetched": {"correct", "incomplete", "412"},
    "feedback": {"stored", "503"},
}


@pytest.fixture
def traffic(deployment):
    with deployment.generate_traffic() as generator:
        generator.wait_until_healthy()
        yield generator


def assert_recovers(deployment, traffic, extra_results=(), stored_since=0):
    traffic.wait_until_healthy()
    for kind, acceptable_results in ACCEPTABLE_RESULTS.items():
        assert traffic.get_results(kind) <= {*acceptable_results, *extra_results}, kind
    assert traffic.get_acknowledged_card_ids(stored_since) <= deployment.read_feedback_card_ids()
    assert "Unhandled error" not in (deployment.directory / "web.log").read_text()


@pytest.mark.parametrize("component", ["redis", "worker"])
@pytest.mark.parametrize("fault", ["suspend_component", "kill_component"])
def test_cards_are_unchanged_when_redis_or_the_worker_fails(deployment, traffic, fault, component):
    with getattr(deployment, fault)(component):
        calls = traffic.wait_for_calls(15, result="correct", scored_by="fallback")
    assert "worker" not in {call.scored_by for call in calls}
    assert_recovers(deployment, traffic)


def test_killed_web_processes_are_replaced(deployment, traffic):
    for web_process in deployment.find_web_processes():
        web_process.kill()

        def is_replaced(web_process=web_process):
            assert deployment.processes["web"].poll() is None, "the parent process exited"
            return len(set(deployment.find_web_processes()) - {web_process}) == 2

        wait_until(is_replaced, "a new web process")
        traffic.wait_for_calls(3, result="stored")
    assert_recovers(deployment, traffic, extra_results=["dropped"])


def test_a_locked_or_deleted_database_does_not_affect_cards(deployment, traffic):
    with deployment.lock_database():
        calls = traffic.wait_for_calls(10, kind="feedback")
    assert {call.result for call in calls if call.kind == "feedback"} == {"503"}
    assert_recovers(deployment, traffic)

    deployment.database.unlink()
    removal_time = time.monotonic()
    assert_recovers(deployment, traffic, stored_since=removal_time)


def _respond_with_html(_):
    return Response("<html>Down for maintenance</html>")


@pytest.mark.parametrize(
    ("fault", "expected_results"),
    [
        (lambda deployment: deployment.block_fhir_requests(), {"412"}),
        (
            lambda deployment: deployment.block_fhir_requests("MedicationRequest"),
            {"incomplete", "412"},
        ),
        (
            lambda deployment: deployment.intercept_fhir_requests(lambda _: Response(status=500)),
            {"412"},
        ),
        (lambda deployment: deployment.intercept_fhir_requests(_respond_with_html), {"412"}),
        (
            lambda deployment: deployment.intercept_fhir_requests(
                lambda request: deployment.fhir.build_patient_response(
                    _get_resource_type(request), request, 1
                )
            ),
            {"412"},
        ),
        (lambda deployment: deployment.kill_component("fhir"), {"412"}),
    ],
    ids=["hung", "hung on orders", "failing", "not FHIR", "another patient", "absent"],
)
def test_a_fhir_server_fault_yields_412_or_incompletedata(
    deployment, traffic, fault, expected_results
):
    with fault(deployment):
        calls = traffic.wait_for_calls(3, kind="fetched")
    assert {call.result for call in calls if call.kind == "fetched"} <= expected_results
    assert_recovers(deployment, traffic)


def _get_resource_type(request):
    return request.path.split("/")[1]
