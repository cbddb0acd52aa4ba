"""Times the patient page, excluding the FHIR fetch, and the response to a changed answer."""

import os
from datetime import date
from statistics import quantiles
from time import perf_counter
from unittest.mock import patch

from benchmarks.hook_bodies import simulate_chart
from benchmarks.rows import Row
from cds_service.demo.patients import DemoPatient
from cds_service.web.demo.app import create_demo_app
from cds_service.web.demo.patient_repository import DemoPatientRepository
from tests.support.app_pages import build_incomplete_chart, extract_hidden_fields
from tests.support.long_chart import build_ten_year_chart

REPEAT_COUNT = 40
MAX_PAGE_MS, MAX_ANSWER_MS = 150, 50


def measure_latency(label, send_request, *, limit_ms=None, repeat_count=REPEAT_COUNT):
    """Returns a row with the median and p95 of `send_request(index)`, after one warm-up call."""
    latencies_ms = []
    for index in range(repeat_count + 1):
        start_time = perf_counter()
        response = send_request(index)
        latencies_ms.append((perf_counter() - start_time) * 1000)
        assert response.status_code == 200, response.text
    cut_points = quantiles(latencies_ms[1:], n=20, method="inclusive")
    median_ms, p95_ms = cut_points[9], cut_points[18]
    result = f"{'within' if p95_ms <= limit_ms else 'OVER'} {limit_ms} ms" if limit_ms else ""
    return Row(label, f"median {median_ms:.0f} ms, p95 {p95_ms:.0f} ms", result=result)


def measure_chart(app, repository, chart_name, chart):
    """Yields three rows. The page's time includes parsing, encrypting and storing the chart."""
    repository.patients.append(DemoPatient(chart_name, chart))
    client = app.test_client()
    path = client.get(f"/patients/{chart.id}/launch").location
    yield measure_latency(
        f"Patient page, {chart_name}", lambda _: client.get(path), limit_ms=MAX_PAGE_MS
    )
    form = extract_hidden_fields(client.get(path).text)

    def post_answers(index):
        answers = {"education_years": index % 31, "sf-12.pcs": 20 + index, "phq-9.1": index % 4}
        return client.post(path, data=form | answers)

    yield measure_latency(f"Changed answer, {chart_name}", post_answers, limit_ms=MAX_ANSWER_MS)
    yield measure_latency(
        f"Timeline image, {chart_name}", lambda _: client.get(f"{path}all-wide.svg"), repeat_count=8
    )


def run_benchmark(directory):
    repository = DemoPatientRepository()
    with patch.dict(os.environ, CDS_DATABASE_URL=f"sqlite:///{directory / 'app.db'}"):
        app = create_demo_app(repository)
    yield from measure_chart(app, repository, "typical chart", build_incomplete_chart())
    yield from measure_chart(
        app, repository, "ten-year chart", build_ten_year_chart(date.today(), seed=1)
    )
    yield from measure_chart(
        app, repository, "6,000 resources", simulate_chart(resource_count=6000, seed=3)
    )
