"""The CDS Hooks 2.0 routes."""

from flask import Blueprint, Response, g, request

from cds_service.application.errors import MissingDataError
from cds_service.application.hooks.card_delivery import CardDelivery
from cds_service.application.hooks.handler import HookHandler
from cds_service.application.hooks.request import get_service, parse_call
from cds_service.fhir.client.searches import build_prefetch_template, get_requested_keys
from cds_service.web.access import Access, declare_access
from cds_service.web.responses import build_json_response
from cds_service.web.runtime import Runtime


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint, content = Blueprint("hooks", __name__), runtime.content
    delivery = CardDelivery(content, runtime.database, runtime.settings)
    service_definitions = [
        {
            "id": service_id,
            "hook": service.hook,
            "title": service.title,
            "description": service.description,
            "prefetch": {
                key: build_prefetch_template(key, content)
                for key in get_requested_keys(service.prefetch, content)
            },
        }
        for service_id, service in content.services.items()
    ]

    handler = HookHandler(
        content,
        runtime.scorer,
        delivery,
        runtime.settings.fhir_deadline_seconds,
        runtime.limiter.release_slot_while_waiting,
        runtime.settings.observation_categories,
    )

    @blueprint.get("/cds-services")
    @declare_access(
        Access.ANONYMOUS_CLIENT if runtime.settings.open_discovery else Access.CLIENT_JWT
    )
    def list_services() -> Response:
        return build_json_response({"services": service_definitions})

    @blueprint.post("/cds-services/<service_id>")
    @declare_access(Access.CLIENT_JWT)
    def call_service(service_id: str) -> Response:
        service = get_service(service_id, content)
        call = parse_call(request.get_data(cache=False), service)
        g.hook_instance = call.hook_instance
        # `public_url` is unset only without authentication, where `Host` must be loopback.
        public_url = runtime.settings.public_url or request.root_url.rstrip("/")
        try:
            result = handler.handle_call(
                call,
                service_id,
                issuer=g.issuer,
                fhir_servers=g.fhir_servers,
                public_url=public_url,
            )
        except MissingDataError as error:
            runtime.metrics.count_dropped_resources(error.dropped_draft_count)
            raise
        runtime.metrics.count_dropped_resources(result.dropped_draft_count)
        response = build_json_response({"cards": result.cards})
        if result.scoring_location:
            response.headers["X-Scored-By"] = result.scoring_location
        return response

    return blueprint
