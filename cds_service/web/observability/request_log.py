"""Writes one log line for each request."""

import logging
import re
from typing import Any

from flask import g, has_request_context

from cds_service.web.observability.request_labels import RequestSummary
from cds_service.workers.assessment_request import AssessmentRequest
from cds_service.workers.scorer import ScoringLocation

_PROBE_ROUTES = frozenset({"/healthz", "/readyz", "/metrics"})
_UUID = re.compile(r"(urn:uuid:)?[0-9a-fA-F-]{8,40}")
_log = logging.getLogger("cds_service.request")


def get_caller_fields() -> dict[str, Any]:
    """Returns the log fields that identify the current request and its caller."""
    fields = {name: g.get(name) for name in ("issuer", "refusal") if g.get(name)}
    # A hookInstance that is not a UUID could hold patient data.
    if instance := g.get("hook_instance"):
        fields["hookInstance"] = instance if _UUID.fullmatch(instance) else "not a UUID"
    return fields


def record_scoring(assessment_request: AssessmentRequest, location: ScoringLocation) -> None:
    if has_request_context():
        unavailable_sources = {
            gap.source for gap in assessment_request.chart.gaps if gap.kind == "unavailable"
        }
        g.scoring = {"scored_by": location} | (
            {"unavailable": sorted(unavailable_sources)} if unavailable_sources else {}
        )


def log_request(summary: RequestSummary) -> None:
    method, route, service, status, seconds = summary
    level = logging.INFO
    if status >= 400:
        level = logging.ERROR if status >= 500 else logging.WARNING
    if status == 200 and route in _PROBE_ROUTES:
        return
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    if service:
        fields["service"] = service
    fields |= get_caller_fields() | g.get("scoring", {})
    _log.log(level, "request", extra={"fields": fields})
