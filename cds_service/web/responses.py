"""Builds JSON responses, and converts exceptions to OperationOutcome responses."""

import logging

from flask import Response
from msgspec import json
from werkzeug.exceptions import HTTPException, InternalServerError

from cds_service.application.errors import UseCaseError
from cds_service.logs import get_error_fields
from cds_service.web.errors import to_http_exception
from cds_service.web.observability.request_log import get_caller_fields

_ISSUE_CODES = {
    400: "invalid",
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    412: "incomplete",
    413: "too-costly",
    415: "not-supported",
    422: "processing",
    429: "throttled",
    503: "transient",
}
_log = logging.getLogger(__name__)


def build_json_response(body: object, status: int = 200) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(json.encode(body), status, headers, content_type="application/json")


def convert_error(error: Exception) -> HTTPException:
    """Returns `error` as an HTTPException whose description is safe to show.

    An unexpected error is logged without its message, which may quote the chart.
    """
    if isinstance(error, UseCaseError):
        return to_http_exception(error)
    if isinstance(error, HTTPException):
        return error
    _log.error("Unhandled error", extra={"fields": get_caller_fields() | get_error_fields(error)})
    return InternalServerError("The service failed, so nothing is known about this patient.")


def build_error_response(error: Exception) -> Response:
    http_error = convert_error(error)
    status = http_error.code or 500
    issue = {
        "severity": "error",
        "code": _ISSUE_CODES.get(status, "exception"),
        "diagnostics": http_error.description,
    }
    response = build_json_response({"resourceType": "OperationOutcome", "issue": [issue]}, status)
    response.headers.extend(
        (name, value) for name, value in http_error.get_headers() if name != "Content-Type"
    )
    return response
