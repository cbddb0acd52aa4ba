"""Prometheus metrics. Every label takes one of a few fixed values, and none is about a patient."""

import os
from collections.abc import Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from cds_service import __version__
from cds_service.web.observability.metrics_directory import DIRECTORY_VARIABLE
from cds_service.web.observability.request_labels import RequestSummary
from cds_service.workers.assessment_request import AssessmentRequest
from cds_service.workers.scorer import ScoringLocation

_DURATION_BUCKETS_SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)


class Metrics:
    def __init__(self, content_version: str) -> None:
        self._content_version = content_version
        registry = self._registry = CollectorRegistry()

        def create_counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(name, description, labels, registry=registry)

        self._requests = create_counter(
            "cds_requests", "Requests answered.", "method", "route", "service", "status"
        )
        self._durations = Histogram(
            "cds_request_seconds",
            "Time taken to answer a request.",
            ("route", "service"),
            registry=registry,
            buckets=_DURATION_BUCKETS_SECONDS,
        )
        scorings = create_counter("cds_scorings", "Charts scored, by where that was done.", "place")
        self._scorings = {
            location: scorings.labels(location) for location in get_args(ScoringLocation)
        }
        self._gaps = create_counter(
            "cds_chart_gaps", "Charts with a source that was not read whole.", "source", "kind"
        )
        self._dropped = create_counter(
            "cds_other_patient_resources", "Resources dropped for being about someone else."
        )

    def count_request(self, summary: RequestSummary) -> None:
        method, route, service, status, seconds = summary
        self._requests.labels(method, route, service, status).inc()
        self._durations.labels(route, service).observe(seconds)

    def count_scoring(
        self, assessment_request: AssessmentRequest, location: ScoringLocation
    ) -> None:
        self._scorings[location].inc()
        for source, kind in {(gap.source, gap.kind) for gap in assessment_request.chart.gaps}:
            self._gaps.labels(source, kind).inc()
        self.count_dropped_resources(assessment_request.chart.other_patient_resource_count)

    def count_dropped_resources(self, resource_count: int) -> None:
        if resource_count:
            self._dropped.inc(resource_count)

    def render_text(self, dependencies: Mapping[str, bool]) -> bytes:
        """Returns the metrics, summed over all web processes, including those that have exited."""
        registry = CollectorRegistry()
        if DIRECTORY_VARIABLE in os.environ:
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        else:
            registry.register(self._registry)
        registry.register(_StatusCollector(self._content_version, dependencies))
        return generate_latest(registry)


class _StatusCollector(Collector):
    """Collects the gauges that are computed at scrape time: versions and dependency status."""

    def __init__(self, content_version: str, dependencies: Mapping[str, bool]) -> None:
        self._content_version, self._dependencies = content_version, dependencies

    def collect(self) -> list[Metric]:
        build_gauge = GaugeMetricFamily(
            "cds_build_info", "What runs.", labels=("version", "content")
        )
        build_gauge.add_metric((__version__, self._content_version), 1)
        dependency_gauge = GaugeMetricFamily(
            "cds_dependency_up", "1 if it answers.", labels=("dependency",)
        )
        for name, is_up in self._dependencies.items():
            dependency_gauge.add_metric((name,), is_up)
        return [build_gauge, dependency_gauge]
