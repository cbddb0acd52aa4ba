"""Adds CORS headers to responses from the hooks and the API, for CDS_CORS_ORIGINS."""

import re
from collections.abc import Sequence

from flask import Flask, Response
from flask_cors import cross_origin

from cds_service.web.access import is_client_request


def register_cors(app: Flask, origins: Sequence[str]) -> None:
    if not origins:
        return

    # The decorator, because flask-cors's `CORS` extension selects requests by path pattern.
    @cross_origin(
        # flask-cors guesses whether a string is a pattern, and matches patterns by prefix.
        origins=[re.compile(rf"{re.escape(origin)}\Z") for origin in origins],
        methods=["GET", "POST"],
        allow_headers=["Authorization", "Content-Type"],
        always_send=False,
        automatic_options=False,
        max_age=600,
    )
    def add_cors_headers(response: Response) -> Response:
        return response

    @app.after_request
    def apply_cors(response: Response) -> Response:
        return add_cors_headers(response) if is_client_request() else response
