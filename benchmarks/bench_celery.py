"""Times a hook call with JWTs, Redis and one Celery worker, against HealthChain's typed route.

Then measures latency at half of that rate, while a batch worker runs population jobs continuously.
No measurement sends a chart twice. CPU time is the sum of the web process, the worker and Redis.
"""

import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import date
from itertools import count

import requests

from benchmarks.bench_hooks import HOOK_PATH, PEER_COMMAND
from benchmarks.calls import send_requests
from benchmarks.hook_bodies import build_hook_bodies
from benchmarks.load import get_cpu_seconds
from benchmarks.rows import Row
from cds_service.demo.population import write_export
from tests.support.jwts import JwtIssuer
from tests.support.processes import (
    COMMAND,
    reserve_port,
    start_process,
    start_redis_server,
    wait_until,
)

CALL_COUNT_BY_RESOURCE_COUNT = {60: 1000, 600: 500, 6000: 50}
WARM_UP_CALL_COUNT = 6
# With fewer connections, the web process idles while the worker scores, understating throughput.
CONNECTION_COUNT = 4
MAX_P99_MS = 50
# A fallback call bypasses Celery, so a run with more fallbacks than this misses the goal.
MAX_FALLBACK_FRACTION = 0.01
BATCH_PATIENT_COUNT = 10_000


@contextmanager
def run_batch_jobs(directory, broker_url, batch_worker):
    """Runs `population` jobs consecutively on `batch_worker` until the context exits."""
    stop_event, idle_cpu_seconds = threading.Event(), get_cpu_seconds(batch_worker)
    log_path = directory / "jobs.log"

    def run_job_loop():
        for index in count():
            output_directory = directory / f"out{index}"
            arguments = [*COMMAND, "population", directory / "export", "--out", output_directory]
            with start_process(arguments, log_path, CDS_BROKER_URL=broker_url) as process:
                while process.poll() is None:
                    if stop_event.wait(0.05):
                        return
                assert process.returncode == 0, log_path.read_text()

    thread = threading.Thread(target=run_job_loop)
    thread.start()
    try:
        wait_until(lambda: get_cpu_seconds(batch_worker) > idle_cpu_seconds + 0.2, "the batch job")
        yield
        assert thread.is_alive(), "the batch job failed"
    finally:
        stop_event.set()
        thread.join()


def measure_calls(
    processes, port, path, calls, *, connection_count=CONNECTION_COUNT, requests_per_second=None
):
    """Returns a `LatencyResult`, and the CPU utilisation of `processes` (1 is one core)."""
    send_requests(port, path, calls[:WARM_UP_CALL_COUNT], connection_count=connection_count)
    start_cpu_seconds, start_time = sum(map(get_cpu_seconds, processes)), time.perf_counter()
    result = send_requests(
        port,
        path,
        calls[WARM_UP_CALL_COUNT:],
        connection_count=connection_count,
        requests_per_second=requests_per_second,
    )
    cpu_seconds = sum(map(get_cpu_seconds, processes)) - start_cpu_seconds
    return result, cpu_seconds / (time.perf_counter() - start_time)


def format_result(result, cpu_utilisation):
    return f"{result}, {1000 * cpu_utilisation / result.requests_per_second:.1f} ms CPU"


def run_benchmark(directory):
    service_port, peer_port, redis_port = reserve_port(), reserve_port(), reserve_port()
    issuer = JwtIssuer(directory, alg="RS384")
    broker_url = f"redis://127.0.0.1:{redis_port}/0"
    settings = issuer.build_environment() | {
        "CDS_BROKER_URL": broker_url,
        "CDS_DATABASE_URL": f"sqlite:///{directory}/cards.db",
    }
    write_export(
        directory / "export", patient_count=BATCH_PATIENT_COUNT, seed=1, as_of=date.today()
    )
    bodies = {
        resource_count: build_hook_bodies(resource_count, call_count + WARM_UP_CALL_COUNT)
        for resource_count, call_count in CALL_COUNT_BY_RESOURCE_COUNT.items()
    }

    def sign_calls(resource_count):
        return [(body, issuer.build_auth_headers(HOOK_PATH)) for body in bodies[resource_count]]

    with ExitStack() as stack:

        def start_component(*arguments, port=None):
            process = start_process(arguments, directory / "log", port, directory, **settings)
            return stack.enter_context(process)

        service_processes = [
            stack.enter_context(start_redis_server(directory, redis_port)),
            start_component(*COMMAND, "worker"),
            start_component(*COMMAND, "serve", "--port", service_port, port=service_port),
        ]
        batch_worker = start_component(*COMMAND, "worker", "--queue", "batch")
        peer_process = start_component(*PEER_COMMAND, peer_port, "typed", port=peer_port)
        readiness_url = f"http://127.0.0.1:{service_port}/readyz?strict"
        wait_until(lambda: requests.get(readiness_url, timeout=60).ok, "the worker")

        peak_rates = {}
        for resource_count, call_count in CALL_COUNT_BY_RESOURCE_COUNT.items():
            result, utilisation = measure_calls(
                service_processes, service_port, HOOK_PATH, sign_calls(resource_count)
            )
            peer_bodies = bodies[resource_count][: WARM_UP_CALL_COUNT + call_count // 8]
            peer_result, peer_utilisation = measure_calls(
                [peer_process], peer_port, f"/cds{HOOK_PATH}", [(body, {}) for body in peer_bodies]
            )
            peak_rates[resource_count] = result.requests_per_second
            yield Row(
                f"Hook through Celery with an RS384 JWT, {resource_count:,} resources",
                f"{format_result(result, utilisation)}, "
                f"{result.fallback_count} of {call_count} fell back",
                f"HealthChain typed: {format_result(peer_result, peer_utilisation)}",
                f"{result.requests_per_second / peer_result.requests_per_second:.1f}x",
            )
        with run_batch_jobs(directory, broker_url, batch_worker):
            for resource_count, call_count in CALL_COUNT_BY_RESOURCE_COUNT.items():
                result, utilisation = measure_calls(
                    [batch_worker],
                    service_port,
                    HOOK_PATH,
                    sign_calls(resource_count),
                    connection_count=16,
                    requests_per_second=peak_rates[resource_count] / 2,
                )
                is_goal_met = (
                    result.get_percentile_ms(99) < MAX_P99_MS
                    and result.fallback_count <= MAX_FALLBACK_FRACTION * call_count
                )
                yield Row(
                    f"The same at half load with a batch job, {resource_count:,} resources",
                    f"{result}, {result.fallback_count} of {call_count} fell back; "
                    f"batch worker {utilisation:.0%} busy",
                    f"p99 under {MAX_P99_MS} ms",
                    "met" if is_goal_met else "missed",
                )
