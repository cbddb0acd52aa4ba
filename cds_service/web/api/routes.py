"""The routes of the JSON API and of its OpenAPI description."""

from flask import Blueprint, Response, request
from msgspec import ValidationError, convert
from werkzeug.exceptions import BadRequest, UnprocessableEntity

from cds_service.application.bundle_assessment import NotFhirError, read_chart
from cds_service.domain.errors import InputError
from cds_service.prediction.evaluator import get_evaluator
from cds_service.schema.assessment import Assessment
from cds_service.schema.predictions import Prediction
from cds_service.web.access import Access, declare_access
from cds_service.web.api.inputs import parse_score_request
from cds_service.web.api.messages import AssessQuery, ModelList, ModelSummary
from cds_service.web.api.openapi import describe_api
from cds_service.web.models.model_card import find_model
from cds_service.web.responses import build_json_response
from cds_service.web.runtime import Runtime
from cds_service.workers.assessment_request import AssessmentRequest


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint, content, settings = Blueprint("api", __name__), runtime.content, runtime.settings

    @blueprint.post("/api/v1/assess")
    @declare_access(Access.CLIENT_JWT)
    def assess_chart() -> Response:
        query, documents = _parse_query(), [("The body", request.get_data(cache=False))]
        try:
            chart, as_of = read_chart(
                documents, content, query.as_of or None, query.patient or None
            )
        except NotFhirError as error:
            raise BadRequest(str(error)) from None
        except InputError as error:
            raise UnprocessableEntity(str(error)) from None
        assessment, scoring_location = runtime.scorer.score_request(AssessmentRequest(chart, as_of))
        response = build_json_response(Assessment.from_domain(assessment, content))
        response.headers["X-Scored-By"] = scoring_location
        return response

    @blueprint.get("/api/v1/models")
    @declare_access(Access.CLIENT_JWT)
    def list_models() -> Response:
        return build_json_response(
            ModelList([ModelSummary.from_content(key, content) for key in content.models])
        )

    @blueprint.post("/api/v1/models/<model_id>/score")
    @declare_access(Access.CLIENT_JWT)
    def score_model(model_id: str) -> Response:
        model = find_model(model_id, content)
        try:
            inputs = parse_score_request(request.get_data(cache=False), content)
        except InputError as error:
            raise BadRequest(str(error)) from None
        if model.unavailable:
            return build_json_response(Prediction("unavailable", reason=model.unavailable))
        return build_json_response(
            Prediction.from_domain(get_evaluator(content, model_id).predict(inputs))
        )

    @blueprint.get("/openapi.json")
    @declare_access(Access.PUBLIC)
    def get_openapi_description() -> Response:
        return build_json_response(
            describe_api(content, settings.public_url, authenticated=not settings.no_auth)
        )

    return blueprint


def _parse_query() -> AssessQuery:
    """Rejects unknown and repeated parameters: ignoring a misspelt `as_of` would assess today."""
    parameters = {
        name: values[0] if len(values) == 1 else values for name, values in request.args.lists()
    }
    try:
        return convert(parameters, AssessQuery)
    except ValidationError as error:
        raise BadRequest(
            f"The query takes `as_of` (YYYY-MM-DD) and `patient`, once each: {str(error)[:200]}."
        ) from None
