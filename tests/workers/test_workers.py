"""End-to-end scoring with a real FHIR server, Redis and a Celery worker process."""

import base64
import json
import signal
from datetime import UTC, date, datetime, timedelta

import requests
from redis import Redis

from cds_service.demo.charts import SimulatedChart
from tests.support.charts import SERTRALINE_50, build_perlis_chart
from tests.support.hooks import (
    create_test_client,
    post_hook,
    put_resources,
    remove_prefetch,
    request_cards,
)
from tests.support.processes import (
    COMMAND,
    reserve_port,
    run_command,
    start_process,
    start_redis_server,
    wait_until,
)


def get_scoring_location(client):
    response = post_hook(client, build_perlis_chart(date.today()).build_hook_request())
    assert any("22 in 100" in card["summary"] for card in response.json["cards"])
    return response.headers["X-Scored-By"]


def run_hook_worker(broker, log_directory, **settings):
    return start_process(
        [*COMMAND, "worker"], log_directory / "worker.log", CDS_BROKER_URL=broker, **settings
    )


def test_a_worker_computes_the_risk_from_a_chart_on_a_fhir_server(
    fhir_server_url, broker_url, tmp_path, monkeypatch
):
    patient = build_perlis_chart(date.today(), "end-to-end")
    # This server ignores `patient=` on QuestionnaireResponse, so it sends this answer too.
    second_patient = SimulatedChart(date.today(), "neighbour").add_form(
        "phq-9", [3] * 9, days_ago=1
    )
    for chart in (patient, second_patient):
        put_resources(fhir_server_url, chart.patient, *chart.resources)
    client = create_test_client(
        broker_url=broker_url,
        fhir_servers=fhir_server_url,
        worker_wait_seconds=5,
        fhir_deadline_seconds=30,
    )
    with run_hook_worker(broker_url, tmp_path):
        wait_until(lambda: get_scoring_location(client) == "worker", "the worker")
        # Disable in-process scoring, so that an estimate can come only from the worker.
        monkeypatch.delattr("cds_service.workers.assessment_request.assess")
        for hook in ("patient-view", "order-select"):
            body = patient.build_hook_request(hook, [patient.build_draft(SERTRALINE_50)])
            cards_by_code = request_cards(client, remove_prefetch(body, fhir_server_url))
            assert "22 in 100" in cards_by_code["trdrisk"]["summary"]
            assert cards_by_code.keys().isdisjoint({"selfharm", "incompletedata"})


def test_a_served_call_is_fetched_scored_by_a_worker_and_logged(
    fhir_server_url, broker_url, tmp_path
):
    patient, port = build_perlis_chart(date.today(), "logged"), reserve_port()
    put_resources(fhir_server_url, patient.patient, *patient.resources)
    body = remove_prefetch(patient.build_hook_request(), fhir_server_url)
    settings = {
        "CDS_BROKER_URL": broker_url,
        "CDS_DATABASE_URL": f"sqlite:///{tmp_path / 'cds.db'}",
        "CDS_FHIR_SERVERS": fhir_server_url,
        "CDS_FHIR_DEADLINE_SECONDS": "30",
        "CDS_WORKER_WAIT_SECONDS": "5",
    }

    def get_cards_from_worker():
        url = f"http://127.0.0.1:{port}/cds-services/depression-patient-view"
        response = requests.post(url, json=body, timeout=90)
        return response.headers["X-Scored-By"] == "worker" and response.json()["cards"]

    def read_logged_card(uuid):
        return run_command("feedback", "explain", uuid, "--format", "json", **settings).stdout

    serve_command = [*COMMAND, "serve", "--no-auth", "--port", port]
    with (
        run_hook_worker(broker_url, tmp_path),
        start_process(serve_command, tmp_path / "serve.log", port, **settings),
    ):
        worker_cards = wait_until(get_cards_from_worker, "the worker")
        (card,) = (card for card in worker_cards if "22 in 100" in card["summary"])
        explanation_json = wait_until(lambda: read_logged_card(card["uuid"]), "the card log")

    assert json.loads(explanation_json)["card"]["summary"] == card["summary"]


def test_with_no_broker_scoring_is_in_process():
    assert get_scoring_location(create_test_client()) == "process"


def test_scoring_falls_back_during_a_redis_or_worker_outage_and_then_recovers(tmp_path):
    port = reserve_port()
    broker = f"redis://127.0.0.1:{port}/0"
    client = create_test_client(broker_url=broker, worker_wait_seconds=0.5)
    assert get_scoring_location(client) == "fallback"
    with start_redis_server(tmp_path, port), run_hook_worker(broker, tmp_path) as process:
        wait_until(lambda: get_scoring_location(client) == "worker", "the worker")
        process.send_signal(signal.SIGSTOP)
        assert get_scoring_location(client) == "fallback"
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: get_scoring_location(client) == "worker", "the worker again")


def test_a_worker_with_different_content_rejects_the_task(broker_url, tmp_path, write_overlay):
    overlay_directory = write_overlay("site: {withhold_race: true}")
    client = create_test_client(broker_url=broker_url, worker_wait_seconds=1)
    with run_hook_worker(broker_url, tmp_path, CDS_SITE=str(overlay_directory)):

        def has_rejected_task():
            assert get_scoring_location(client) == "fallback"
            return "other code or content" in (tmp_path / "worker.log").read_text()

        wait_until(has_rejected_task, "the worker's refusal")


def test_a_task_message_expires_and_has_chart_data_only_in_its_body(broker_url):
    client, redis = (
        create_test_client(broker_url=broker_url, worker_wait_seconds=1),
        Redis.from_url(broker_url),
    )
    post_hook(client, build_perlis_chart(date.today()).build_hook_request())
    message = json.loads(wait_until(lambda: redis.lindex("hooks", 0), "a queued message"))
    (_, _, request_json), _, _ = json.loads(base64.b64decode(message["body"]))
    headers = message["headers"]

    assert "qids" in request_json
    assert json.loads(request_json)["chart"]["patient_id"] == ""
    assert (headers["argsrepr"], headers["kwargsrepr"]) == ("(...)", "{}")
    assert headers["ignore_result"]
    assert datetime.fromisoformat(headers["expires"]) <= datetime.now(UTC) + timedelta(seconds=1)


def test_no_chart_stays_in_redis_during_a_worker_outage(broker_url):
    client, redis = (
        create_test_client(broker_url=broker_url, worker_wait_seconds=0.2),
        Redis.from_url(broker_url),
    )
    wait_until(lambda: get_scoring_location(client) and redis.llen("hooks"), "a chart in the queue")
    assert redis.pttl("hooks") != -1, "the queue never expires"

    # Keep calling the hook, because each probe message resets the queue's TTL.
    wait_until(
        lambda: get_scoring_location(client) and not redis.llen("hooks"),
        "an empty queue",
        timeout_seconds=30,
    )
