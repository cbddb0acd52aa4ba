"""Publishes the forms as Questionnaires, so that a patient portal can collect the answers."""

from urllib.parse import quote

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from cds_service.fhir.serialization.questionnaires import (
    Resource,
    build_canonical_url,
    build_questionnaire,
)
from cds_service.forms.definitions import get_forms
from cds_service.web.access import Access, declare_access
from cds_service.web.responses import build_json_response
from cds_service.web.runtime import Runtime


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint, content = Blueprint("questionnaires", __name__), runtime.content

    @blueprint.get("/fhir/Questionnaire")
    @declare_access(Access.PUBLIC)
    def search_questionnaires() -> Response:
        url = request.args.get("url", "").partition("|")[0]
        search_url = f"{runtime.settings.public_url or request.url_root.rstrip('/')}{request.path}"
        entries = [
            {"fullUrl": f"{search_url}/{form.id}", "resource": build_questionnaire(form, content)}
            for form in get_forms(content).values()
            if form.questions and url in ("", build_canonical_url(form.id))
        ]
        # FHIR requires the `self` link to list the search parameters that were applied.
        link = {
            "relation": "self",
            "url": f"{search_url}?url={quote(url, safe='')}" if url else search_url,
        }
        bundle = {
            "resourceType": "Bundle",
            "type": "searchset",
            "total": len(entries),
            "link": [link],
        }
        return _build_fhir_response(bundle | ({"entry": entries} if entries else {}))

    @blueprint.get("/fhir/Questionnaire/<form_id>")
    @declare_access(Access.PUBLIC)
    def read_questionnaire(form_id: str) -> Response:
        forms = get_forms(content)
        if form_id not in forms:
            raise NotFound(f"No such Questionnaire. Use one of: {', '.join(forms)}.")
        return _build_fhir_response(build_questionnaire(forms[form_id], content))

    return blueprint


def _build_fhir_response(resource: Resource) -> Response:
    response = build_json_response(resource)
    response.mimetype = "application/fhir+json"
    return response
