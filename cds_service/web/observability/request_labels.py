"""The values that logs and metrics record for a request. None is text that the caller controls."""

from collections.abc import Container
from typing import NamedTuple

from flask import request

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})


class RequestSummary(NamedTuple):
    method: str
    route: str
    """The URL rule, because the path or query can hold a patient id or an authorization code."""
    service: str
    status: int
    duration_seconds: float


def summarize_request(
    status: int, duration_seconds: float, service_ids: Container[str]
) -> RequestSummary:
    service_id = (request.view_args or {}).get("service_id", "")
    return RequestSummary(
        request.method if request.method in _METHODS else "other",
        request.url_rule.rule if request.url_rule else "unmatched",
        service_id if service_id in service_ids else "",
        status,
        duration_seconds,
    )
