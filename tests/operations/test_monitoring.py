"""Logs, metrics, health and shutdown."""

import json
import logging
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import psutil
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families
from werkzeug import Response

from cds_service.demo.charts import SimulatedChart, build_bundle
from cds_service.logs import JsonFormatter
from tests.support.charts import SERTRALINE_50, build_perlis_chart
from tests.support.hooks import create_test_client, post_hook, remove_prefetch
from tests.support.processes import COMMAND, reserve_port, start_process, wait_until
from tests.support.scripted_server import start_scripted_server

HOOK_PATH = "/cds-services/depression-patient-view"


def sum_samples(text, name, **labels):
    return sum(
        sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


@pytest.fixture
def read_log_entries(caplog):
    caplog.set_level(logging.INFO, "cds_service")
    return lambda: [json.loads(JsonFormatter().format(record)) for record in caplog.records]


def test_a_call_is_logged_with_its_hook_instance(read_log_entries):
    body = build_perlis_chart(date.today()).build_hook_request()
    post_hook(create_test_client(), body)

    entry = read_log_entries()[-1]
    assert entry["hookInstance"] == body["hookInstance"]
    assert (entry["service"], entry["status"]) == ("depression-patient-view", 200)
    assert entry["scored_by"] == "process"
    assert 0 < entry["ms"] < 60_000


def test_an_exception_returns_500_and_is_logged_without_its_message(read_log_entries, monkeypatch):
    def raise_key_error(*_):
        raise KeyError("Quillfeather")

    client = create_test_client()
    monkeypatch.setattr("cds_service.workers.assessment_request.assess", raise_key_error)
    body = build_perlis_chart(date.today()).build_hook_request()

    assert post_hook(client, body).status_code == 500
    error = next(entry for entry in read_log_entries() if "error" in entry)
    assert (error["error"], error["hookInstance"]) == ("KeyError", body["hookInstance"])
    assert error["frames"][-1].endswith(" raise_key_error")
    assert "Quillfeather" not in str(read_log_entries())
    assert client.get("/readyz").status_code == 500
    assert client.get("/healthz").status_code == 200


def test_a_librarys_arguments_stay_out_of_the_log(read_log_entries):
    logging.getLogger("celery.worker").error("Unknown task %r\nThe body was: %s", "secret", "more")

    assert read_log_entries()[-1]["message"] == "Unknown task ..."


def test_unknown_paths_and_methods_create_no_new_metric_series():
    client = create_test_client()
    for number in range(3):
        client.open(f"/nowhere/{number}", method=f"ODD{number}")
        client.post(f"/cds-services/guess-{number}")
    text = client.get("/metrics").text

    assert sum_samples(text, "cds_requests_total", method="other", route="unmatched") == 3
    assert sum_samples(text, "cds_requests_total", service="", status="404") == 6
    assert "guess-" not in text


def test_dropped_resources_and_unread_sources_are_counted():
    client, chart = create_test_client(), build_perlis_chart(date.today())
    chart.resources += (
        SimulatedChart(date.today(), "other").add_phq9(20, days_ago=1, item9=3).resources
    )
    body = chart.build_hook_request()
    del body["prefetch"]["procedures"]
    post_hook(client, body)
    text = client.get("/metrics").text

    assert sum_samples(text, "cds_other_patient_resources_total") == 2
    assert sum_samples(text, "cds_chart_gaps_total", source="procedures", kind="unavailable") == 1


def test_a_draft_order_for_another_patient_is_counted():
    client = create_test_client()
    other_patient_draft = SimulatedChart(date.today(), "other").build_draft(SERTRALINE_50)
    post_hook(
        client,
        build_perlis_chart(date.today()).build_hook_request("order-sign", [other_patient_draft]),
    )

    assert sum_samples(client.get("/metrics").text, "cds_other_patient_resources_total") == 1


def test_without_its_workers_the_service_is_degraded_and_counts_fallbacks():
    assert create_test_client().get("/readyz?strict").json == {
        "status": "ready",
        "checks": {"database": "up"},
    }
    client = create_test_client(broker_url=f"redis://127.0.0.1:{reserve_port()}/0")
    post_hook(client, build_perlis_chart(date.today()).build_hook_request())
    readiness, text = client.get("/readyz"), client.get("/metrics").text

    assert (readiness.status_code, readiness.json["status"]) == (200, "degraded")
    assert client.get("/readyz?strict").status_code == 503
    assert sum_samples(text, "cds_scorings_total", place="fallback") == 1
    assert sum_samples(text, "cds_scorings_total") == 1
    assert sum_samples(text, "cds_dependency_up") == 1


def test_without_its_database_the_service_is_degraded(monkeypatch):
    monkeypatch.setenv("CDS_DATABASE_URL", f"postgresql://cds@127.0.0.1:{reserve_port()}/cds")

    assert create_test_client().get("/readyz").json == {
        "status": "degraded",
        "checks": {"database": "down"},
    }


def test_metrics_add_up_across_processes_and_outlive_them(tmp_path):
    port, log = reserve_port(), tmp_path / "log"
    base_url = f"http://127.0.0.1:{port}"
    body = build_perlis_chart(date.today()).build_hook_request()
    serve_command = [*COMMAND, "serve", "--no-auth", "--port", port, "--workers", 2]
    with start_process(serve_command, log, port, TMPDIR=str(tmp_path)) as server:
        request_count = 0

        def get_serving_process_ids():
            entries = (json.loads(text) for text in log.read_text().splitlines() if text[0] == "{")
            return {entry["process"] for entry in entries if entry["message"] == "request"}

        def have_both_processes_responded():
            nonlocal request_count
            assert requests.post(base_url + HOOK_PATH, json=body, timeout=60).status_code == 200
            request_count += 1
            return len(get_serving_process_ids()) == 2

        def scrape_counts():
            text = requests.get(f"{base_url}/metrics", timeout=60).text
            hook = {"service": "depression-patient-view"}
            return (
                sum_samples(text, "cds_requests_total", status="200", **hook),
                sum_samples(text, "cds_request_seconds_count", **hook),
                sum_samples(text, "cds_scorings_total", place="process"),
            )

        wait_until(have_both_processes_responded, "both processes")
        assert {scrape_counts() for _ in range(8)} == {
            (request_count, request_count, request_count)
        }
        web_process = psutil.Process(get_serving_process_ids().pop())
        assert web_process in psutil.Process(server.pid).children(recursive=True)
        web_process.kill()
        wait_until(lambda: not web_process.is_running(), "the process to end")
        assert scrape_counts() == (request_count, request_count, request_count)
        server.send_signal(signal.SIGTERM)
        server.wait(60)
    assert not list(tmp_path.glob("depression-cds-metrics-*"))


def test_a_call_in_flight_is_answered_before_the_service_stops(tmp_path):
    chart, port = build_perlis_chart(date.today()), reserve_port()
    request_received, shutdown_started = threading.Event(), threading.Event()

    def respond_after_shutdown_starts(request):
        request_received.set()
        shutdown_started.wait(60)
        resource_type = request.path.split("/")[1]
        matches = [
            resource for resource in chart.resources if resource["resourceType"] == resource_type
        ]
        body = chart.patient if resource_type == "Patient" else build_bundle(matches)
        return Response(json.dumps(body), content_type="application/fhir+json")

    serve_command = [*COMMAND, "serve", "--no-auth", "--port", port]
    with (
        start_scripted_server(respond_after_shutdown_starts) as fhir,
        start_process(
            serve_command,
            tmp_path / "log",
            port,
            CDS_FHIR_SERVERS=fhir,
            CDS_FHIR_DEADLINE_SECONDS="60",
        ) as server,
        ThreadPoolExecutor() as threads,
    ):
        body = remove_prefetch(chart.build_hook_request(), fhir)
        url = f"http://127.0.0.1:{port}{HOOK_PATH}"
        response_future = threads.submit(requests.post, url, json=body, timeout=60)
        assert request_received.wait(60)
        server.send_signal(signal.SIGTERM)
        time.sleep(1)
        shutdown_started.set()

        assert "22 in 100" in response_future.result().text
        assert server.wait(60) == 0


def test_ctrl_c_stops_a_web_process_only_through_its_parent(tmp_path):
    """A process that handles both SIGINT and the parent's SIGTERM can hang until it is killed."""
    port = reserve_port()

    def get_health_status():
        return requests.get(f"http://127.0.0.1:{port}/healthz", timeout=60).status_code

    with start_process(
        [*COMMAND, "serve", "--no-auth", "--port", port], tmp_path / "log", port
    ) as server:
        assert get_health_status() == 200
        children = psutil.Process(server.pid).children()
        for child in children:
            child.send_signal(signal.SIGINT)
        assert psutil.wait_procs(children, timeout=2)[0] == []
        assert get_health_status() == 200
        os.killpg(server.pid, signal.SIGINT)

        assert server.wait(60) == 0
