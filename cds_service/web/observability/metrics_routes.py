"""The route that Prometheus scrapes."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from cds_service.web.access import Access, declare_access
from cds_service.web.observability.health_routes import probe_dependencies
from cds_service.web.runtime import Runtime


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint = Blueprint("metrics", __name__)

    @blueprint.get("/metrics")
    @declare_access(Access.PUBLIC)
    def get_metrics() -> Response:
        body = runtime.metrics.render_text(probe_dependencies(runtime))
        return Response(body, content_type=CONTENT_TYPE_PLAIN_0_0_4)

    return blueprint
