"""Times a hook call without prefetch, against a scripted FHIR server with 100 ms of latency.

Depth is the length of the longest sequence of FHIR requests that do not overlap in time.
"""

import json
import time
from contextlib import ExitStack
from datetime import date
from statistics import median

import requests

from benchmarks.bench_hooks import HOOK_PATH
from benchmarks.rows import Row
from cds_service.content.terminology import RXNORM
from cds_service.demo.charts import SimulatedChart, build_concept
from tests.support.charts import SERTRALINE_50
from tests.support.fhir_servers import EpicServer, OracleServer, ScriptedFhirServer
from tests.support.hooks import remove_prefetch
from tests.support.processes import COMMAND, reserve_port, start_process

SERVER_DELAY_SECONDS, CALL_COUNT = 0.1, 20
MAX_DEPTH, MAX_LATENCY_MS = 2, 300
SERVER_CLASSES = {
    "plain": ScriptedFhirServer,
    "Epic-shaped": EpicServer,
    "Oracle-shaped": OracleServer,
}
PROBLEM_LIST_CATEGORY = [
    build_concept("http://terminology.hl7.org/CodeSystem/condition-category", "problem-list-item")
]
SERTRALINE = {"resourceType": "Medication", "id": "m", "code": build_concept(RXNORM, SERTRALINE_50)}


def build_single_page_chart():
    """Returns a chart whose `medicationReference` costs a second round trip without `_include`."""
    chart = SimulatedChart(date.today()).add_condition(
        "F32.1", days_ago=140, category=PROBLEM_LIST_CATEGORY
    )
    for days_ago in range(140, 0, -7):
        chart.add_phq9(18, days_ago=days_ago, item9=0)
    reference = {"reference": "Medication/m"}
    return chart.add_drug(
        "", days_ago=140, medicationCodeableConcept=None, medicationReference=reference
    )


def instrument_server(server, spans):
    """Patches `server` to append each request's `(start_time, end_time)` to `spans`."""
    original_handler = server.handle_request

    def handle_and_record(request):
        start_time, response = time.perf_counter(), original_handler(request)
        spans.append((start_time, time.perf_counter()))
        return response

    server.handle_request = handle_and_record
    return server


def compute_depth(spans):
    depth, previous_end_time = 0, 0
    for start_time, end_time in sorted(spans, key=lambda span: span[1]):
        if start_time >= previous_end_time:
            depth, previous_end_time = depth + 1, end_time
    return depth


def run_benchmark(directory):
    chart, port, spans, session = build_single_page_chart(), reserve_port(), [], requests.Session()

    def measure_hook(body):
        spans.clear()
        start_time = time.perf_counter()
        response = session.post(f"http://127.0.0.1:{port}{HOOK_PATH}", json.dumps(body), timeout=60)
        latency_ms = (time.perf_counter() - start_time) * 1000
        return latency_ms, compute_depth(spans), response.text

    def measure_fetch(server):
        body = remove_prefetch(chart.build_hook_request(), server.base_url)
        latency_ms, depth, response_text = measure_hook(body)
        assert "sertraline 50 mg" in response_text, response_text
        assert "incompletedata" not in response_text, response_text
        return latency_ms, depth

    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(
                instrument_server(
                    server_class(chart, SERTRALINE, delay_seconds=SERVER_DELAY_SECONDS), spans
                ).start()
            )
            for name, server_class in SERVER_CLASSES.items()
        }
        settings = {
            "CDS_FHIR_SERVERS": ",".join(server.base_url for server in servers.values()),
            "CDS_DATABASE_URL": f"sqlite:///{directory / 'cds.db'}",
            "CDS_FHIR_DEADLINE_SECONDS": "30",
        }
        arguments = [*COMMAND, "serve", "--no-auth", "--port", port]
        stack.enter_context(start_process(arguments, directory / "serve.log", port, **settings))
        measure_hook(chart.build_hook_request())  # Warm-up.
        for name, server in servers.items():
            # The first call detects which searches the server rejects.
            first_latency_ms, first_depth = measure_fetch(server)
            samples = [measure_fetch(server) for _ in range(CALL_COUNT)]
            latencies_ms, depths = zip(*samples, strict=True)
            is_goal_met = (
                max(first_depth, *depths) <= MAX_DEPTH
                and max(first_latency_ms, *latencies_ms) < MAX_LATENCY_MS
            )
            yield Row(
                f"Hook with no prefetch, {name} FHIR server taking 100 ms",
                f"{max(depths)} deep, median {median(latencies_ms):.0f} ms, "
                f"slowest {max(latencies_ms):.0f} ms "
                f"(first call: {first_depth} deep, {first_latency_ms:.0f} ms)",
                f"{MAX_DEPTH} deep, under {MAX_LATENCY_MS} ms",
                "met" if is_goal_met else "missed",
            )
