"""The CDS Hooks feedback route."""

from flask import Blueprint, Response, g, request

from cds_service.application.hooks.feedback import parse_feedback, record_feedback
from cds_service.application.hooks.request import get_service
from cds_service.store.feedback import FeedbackStore
from cds_service.web.access import Access, declare_access
from cds_service.web.responses import build_json_response
from cds_service.web.runtime import Runtime


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint = Blueprint("feedback", __name__)
    store = FeedbackStore(runtime.database)

    @blueprint.post("/cds-services/<service_id>/feedback")
    @declare_access(Access.CLIENT_JWT)
    def receive_feedback(service_id: str) -> Response:
        get_service(service_id, runtime.content)
        feedback_items = parse_feedback(request.get_data(cache=False))
        record_feedback(feedback_items, g.issuer, store, runtime.limiter.release_slot_while_waiting)
        return build_json_response({"received": len(feedback_items)})

    return blueprint
