"""Limits the body size and the concurrency of POST requests to the hooks and the API."""

from flask import Flask, g, request
from werkzeug.exceptions import RequestEntityTooLarge

from cds_service.web.access import is_client_request
from cds_service.web.runtime import Runtime


def register_admission(app: Flask, runtime: Runtime) -> None:
    @app.before_request
    def acquire_slot() -> None:
        if request.method == "POST" and is_client_request():
            # Read the body first, so that a slow upload does not hold a slot.
            _read_body(runtime.settings.max_body_bytes)
            g.has_slot = runtime.limiter.slots.acquire()

    @app.teardown_request
    def release_slot(_: BaseException | None) -> None:
        if g.pop("has_slot", False):
            runtime.limiter.slots.release()


def _read_body(max_bytes: int) -> None:
    """Reads the body into the request's cache, or raises 413 if it exceeds `max_bytes`."""
    # Werkzeug silently truncates a chunked body at its limit, so allow one more byte to detect it.
    request.max_content_length = max_bytes + 1
    if (request.content_length or 0) > max_bytes or len(request.get_data()) > max_bytes:
        raise RequestEntityTooLarge(f"The body is over {max_bytes:,} bytes (CDS_MAX_BODY_BYTES).")
