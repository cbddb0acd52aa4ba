"""Measures the maximum latency during each fault, under constant load and default settings."""

import time
from collections import Counter

from benchmarks.rows import Row
from tests.support.deployment import Deployment

FAULT_SECONDS = 5
FAULT_INJECTORS = {
    "Redis frozen": lambda deployment: deployment.suspend_component("redis"),
    "Redis killed": lambda deployment: deployment.kill_component("redis"),
    "Worker killed": lambda deployment: deployment.kill_component("worker"),
    "Database locked": lambda deployment: deployment.lock_database(),
    "FHIR server hung": lambda deployment: deployment.block_fhir_requests(),
    "FHIR server absent": lambda deployment: deployment.kill_component("fhir"),
}


def run_benchmark(directory):
    with (
        Deployment(directory, web_process_count=1).start() as deployment,
        deployment.generate_traffic(client_count=8, pause_seconds=0.1) as traffic,
    ):
        traffic.wait_until_healthy()
        for fault_name, inject_fault in FAULT_INJECTORS.items():
            with inject_fault(deployment):
                start_time = time.monotonic()
                time.sleep(FAULT_SECONDS)
                end_time = time.monotonic()
            traffic.wait_until_healthy()
            recovery_seconds = time.monotonic() - end_time
            calls = [
                call for call in traffic.get_calls_since(start_time) if call.start_time < end_time
            ]
            max_latencies = ", ".join(
                f"{kind} {max(call.seconds for call in calls if call.kind == kind) * 1000:.0f} ms"
                for kind in ("prefetched", "fetched", "feedback")
            )
            result_counts = Counter(call.result for call in calls)
            lost_feedback = (
                traffic.get_acknowledged_card_ids() - deployment.read_feedback_card_ids()
            )
            yield Row(
                f"{fault_name} for {FAULT_SECONDS} s",
                f"Slowest: {max_latencies}; healthy {recovery_seconds:.1f} s after",
                "no wrong card, no feedback lost",
                f"{result_counts['wrong']} wrong, {len(lost_feedback)} lost, of {len(calls)} calls",
            )
