"""Times the API without JWTs or a broker: `assess` on 600 and 6,000 resources, and `score`."""

import json
import random

from benchmarks.calls import send_requests
from benchmarks.hook_bodies import simulate_chart
from benchmarks.rows import Row
from tests.support.processes import COMMAND, reserve_port, start_process

CHART_COUNT_BY_RESOURCE_COUNT = {600: 200, 6000: 20}


def simulate_inputs(seed):
    rng = random.Random(seed)
    item_names = ("qids_middle_insomnia", "qids_late_insomnia", "qids_energy")
    return {name: rng.randint(0, 3) for name in item_names} | {
        "qids_total": rng.randint(6, 27),
        "education_years": rng.randint(8, 20),
        "ptsd": rng.random() < 0.2,
    }


def run_benchmark(directory):
    port = reserve_port()

    def measure_route(path, bodies):
        calls = [(json.dumps(body).encode(), {}) for body in bodies]
        send_requests(port, path, calls[:5])  # Warm-up.
        return send_requests(port, path, calls * 3)

    with start_process([*COMMAND, "serve", "--no-auth", "--port", port], directory / "log", port):
        small_result, large_result = (
            measure_route(
                "/api/v1/assess",
                (simulate_chart(resource_count, seed).to_bundle() for seed in range(chart_count)),
            )
            for resource_count, chart_count in CHART_COUNT_BY_RESOURCE_COUNT.items()
        )
        score_bodies = ({"inputs": simulate_inputs(seed)} for seed in range(1000))
        score_result = measure_route("/api/v1/models/trd-perlis-2013/score", score_bodies)
    scaling = f"{small_result.requests_per_second / large_result.requests_per_second:.1f}x the time"
    yield Row("API assess, 600 resources", str(small_result))
    yield Row("API assess, 6,000 resources", str(large_result), "10x the time", scaling)
    yield Row("API score", str(score_result))
