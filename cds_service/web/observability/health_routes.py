"""The liveness and readiness routes."""

from flask import Blueprint, Response, request

from cds_service.web.access import Access, declare_access
from cds_service.web.responses import build_json_response
from cds_service.web.runtime import Runtime
from cds_service.workers.assessment_request import PROBE_REQUEST


def probe_dependencies(runtime: Runtime) -> dict[str, bool]:
    """Returns whether each dependency responds. The hooks return cards without any of them."""
    availability = {"database": runtime.database.is_writable()}
    if runtime.settings.broker_url:
        availability["workers"] = runtime.scorer.check_workers() is None
    return availability


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint = Blueprint("health", __name__)

    @blueprint.get("/healthz")
    @declare_access(Access.PUBLIC)
    def get_liveness() -> Response:
        return build_json_response({"status": "alive"})

    @blueprint.get("/readyz")
    @declare_access(Access.PUBLIC)
    def get_readiness() -> Response:
        # A process that cannot assess a chart raises here, and responds with 500.
        PROBE_REQUEST.run_assessment(runtime.content)
        availability = probe_dependencies(runtime)
        is_ready = all(availability.values())
        body = {
            "status": "ready" if is_ready else "degraded",
            "checks": {name: "up" if is_up else "down" for name, is_up in availability.items()},
        }
        # Every replica shares the dependencies, so a 503 by default would stop all cards.
        return build_json_response(body, 503 if "strict" in request.args and not is_ready else 200)

    return blueprint
