"""Times, counts and logs every request."""

import time

from flask import Flask, Response, request

from cds_service.web.observability.request_labels import summarize_request
from cds_service.web.observability.request_log import log_request, record_scoring
from cds_service.web.runtime import Runtime

# A key of the WSGI environment: the demo nests requests, and nested requests share `flask.g`.
_START_TIME_KEY = "cds_service.start_time"


def register_instrumentation(app: Flask, runtime: Runtime) -> None:
    runtime.scorer.listeners += [runtime.metrics.count_scoring, record_scoring]

    @app.before_request
    def start_timer() -> None:
        request.environ[_START_TIME_KEY] = time.perf_counter()

    @app.after_request
    def record_request(response: Response) -> Response:
        duration_seconds = time.perf_counter() - request.environ[_START_TIME_KEY]
        summary = summarize_request(
            response.status_code, duration_seconds, runtime.content.services
        )
        runtime.metrics.count_request(summary)
        log_request(summary)
        return response
