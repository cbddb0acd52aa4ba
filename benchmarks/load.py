"""Measures a loopback server's throughput and CPU time over a fixed duration."""

import http.client
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import psutil

CONNECTION_COUNT = 2
WARM_UP_SECONDS = 0.5


class ThroughputResult(NamedTuple):
    requests_per_second: float
    cpu_ms_per_request: float

    def __str__(self):
        return f"{self.requests_per_second:.0f}/s ({self.cpu_ms_per_request:.1f} ms CPU)"


def get_cpu_seconds(process):
    """Returns the user and system time of `process` and its running descendants."""
    root = psutil.Process(process.pid)
    return sum(sum(member.cpu_times()[:2]) for member in (root, *root.children(recursive=True)))


def post_hook(connection, path, body):
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    response_body = response.read()
    assert response.status == 200, response_body
    assert b'"cards"' in response_body, response_body


def measure_throughput(process, port, path, bodies, duration_seconds=3):
    body_cycle = itertools.cycle(bodies)

    def run_connection(duration_seconds):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        request_count, deadline = 0, time.perf_counter() + duration_seconds
        while time.perf_counter() < deadline:
            post_hook(connection, path, next(body_cycle))
            request_count += 1
        return request_count

    run_connection(WARM_UP_SECONDS)
    start_cpu_seconds, start_time = get_cpu_seconds(process), time.perf_counter()
    with ThreadPoolExecutor(CONNECTION_COUNT) as executor:
        request_count = sum(executor.map(run_connection, [duration_seconds] * CONNECTION_COUNT))
    return ThroughputResult(
        request_count / (time.perf_counter() - start_time),
        (get_cpu_seconds(process) - start_cpu_seconds) * 1000 / request_count,
    )
