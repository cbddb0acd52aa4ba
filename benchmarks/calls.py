"""Sends a fixed list of requests, unthrottled or at a constant rate, and times each one."""

import http.client
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from statistics import quantiles
from typing import NamedTuple


class LatencyResult(NamedTuple):
    requests_per_second: float
    latencies_ms: list[float]
    fallback_count: int

    def get_percentile_ms(self, percentile):
        return quantiles(self.latencies_ms, n=100, method="inclusive")[percentile - 1]

    def __str__(self):
        decimal_places = 0 if self.requests_per_second >= 10 else 1
        return (
            f"{self.requests_per_second:.{decimal_places}f}/s "
            f"(p50 {self.get_percentile_ms(50):.1f} ms, p99 {self.get_percentile_ms(99):.1f} ms)"
        )


def send_requests(port, path, calls, *, connection_count=2, requests_per_second=None):
    """Posts each `(body, headers)` pair in `calls`, and returns a `LatencyResult`.

    With `requests_per_second`, latency is measured from each request's scheduled time, so that a
    stall counts against every request that it delays.
    """
    indices, start_time = count(), time.perf_counter()

    def run_connection(_):
        connection, samples = http.client.HTTPConnection("127.0.0.1", port, timeout=60), []
        while (index := next(indices)) < len(calls):
            scheduled_time = (
                start_time + index / requests_per_second
                if requests_per_second
                else time.perf_counter()
            )
            time.sleep(max(scheduled_time - time.perf_counter(), 0))
            body, headers = calls[index]
            connection.request("POST", path, body, {"Content-Type": "application/json"} | headers)
            response = connection.getresponse()
            response_body = response.read()
            assert response.status == 200, response_body
            is_fallback = response.headers.get("X-Scored-By") == "fallback"
            samples.append(((time.perf_counter() - scheduled_time) * 1000, is_fallback))
        return samples

    with ThreadPoolExecutor(connection_count) as executor:
        samples = [*batch for batch in executor.map(run_connection, range(connection_count))]
    latencies_ms, fallback_flags = zip(*samples, strict=True)
    elapsed_seconds = time.perf_counter() - start_time
    return LatencyResult(len(calls) / elapsed_seconds, list(latencies_ms), sum(fallback_flags))
