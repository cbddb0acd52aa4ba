"""Generates the OpenAPI description from the types that the routes decode and encode."""

from typing import Any

from msgspec import json

from cds_service import __version__
from cds_service.content.catalog import Content
from cds_service.schema.assessment import Assessment
from cds_service.schema.predictions import Prediction
from cds_service.web.api.inputs import build_score_request_type
from cds_service.web.api.messages import AssessQuery, ModelList, OperationOutcome

Schema = dict[str, Any]

_ERROR_DESCRIPTIONS = {
    400: "The body or a parameter is malformed.",
    401: "No trusted JWT was sent.",
    404: "No model has this id.",
    413: "The body is past a size limit.",
    422: "The body holds no patient, several or not the one named, or `as_of` is implausible.",
    500: "The service failed.",
}
_FHIR_MEDIA_TYPES = ("application/json", "application/fhir+json")
_FHIR_DOCUMENT = {
    "type": "object",
    "description": "A FHIR R4 Bundle of any type, or one resource.",
    "required": ["resourceType"],
    "properties": {"resourceType": {"type": "string", "examples": ["Bundle"]}},
    "examples": [
        {
            "resourceType": "Bundle",
            "type": "collection",
            "entry": [
                {"resource": {"resourceType": "Patient", "id": "p1", "birthDate": "1980-02-01"}},
                {
                    "resource": {
                        "resourceType": "Observation",
                        "status": "final",
                        "subject": {"reference": "Patient/p1"},
                        "code": {"coding": [{"system": "http://loinc.org", "code": "44261-6"}]},
                        "effectiveDateTime": "2026-05-20",
                        "valueInteger": 14,
                    }
                },
            ],
        }
    ],
}
_JWT_SECURITY_SCHEME = {
    "type": "http",
    "scheme": "bearer",
    "bearerFormat": "JWT",
    "description": "A CDS Hooks client JWT, used once, whose `aud` is the endpoint's URL.",
}


def describe_api(content: Content, public_url: str | None, *, authenticated: bool) -> Schema:
    types = (Assessment, Prediction, ModelList, OperationOutcome, build_score_request_type(content))
    (assessment, prediction, models, outcome, score_request), schemas = json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )

    def describe_responses(description: str, schema: Schema, *error_statuses: int) -> Schema:
        statuses = sorted({*error_statuses, 500, *([401] if authenticated else [])})
        return {"200": {"description": description, "content": _describe_json_content(schema)}} | {
            str(status): {
                "description": _ERROR_DESCRIPTIONS[status],
                "content": _describe_json_content(outcome),
            }
            for status in statuses
        }

    assess_operation = {
        "operationId": "assess",
        "summary": "Assess one patient's chart",
        "parameters": _describe_query_parameters(),
        "requestBody": {
            "required": True,
            "content": {media_type: {"schema": _FHIR_DOCUMENT} for media_type in _FHIR_MEDIA_TYPES},
        },
        "responses": describe_responses(
            "Probabilities are 0 to 1, unrounded.", assessment, 400, 413, 422
        ),
    }
    model_ids = {"type": "string", "enum": list(content.models)}
    score_operation = {
        "operationId": "score",
        "summary": "Run a model on inputs that are already in hand",
        "description": "An input that is null or left out is unknown, and gives a range. "
        "Whether the model applies to the patient is not checked.",
        "parameters": [{"name": "model", "in": "path", "required": True, "schema": model_ids}],
        "requestBody": {"required": True, "content": _describe_json_content(score_request)},
        "responses": describe_responses("The estimate, or its range.", prediction, 400, 404, 413),
    }
    list_operation = {
        "operationId": "listModels",
        "summary": "List the models and their inputs",
        "responses": describe_responses("Every model, released or not.", models),
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "depression-cds",
            "version": __version__,
            "description": "Depression decision support. Not clinically validated.",
        },
        "servers": [{"url": (public_url or "").rstrip("/") or "/"}],
        "paths": {
            "/api/v1/assess": {"post": assess_operation},
            "/api/v1/models": {"get": list_operation},
            "/api/v1/models/{model}/score": {"post": score_operation},
        },
        "components": {"schemas": schemas, "securitySchemes": {"clientJwt": _JWT_SECURITY_SCHEME}},
        "security": [{"clientJwt": []}] if authenticated else [],
    }


def _describe_json_content(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _describe_query_parameters() -> list[Schema]:
    fields = json.schema(AssessQuery)["$defs"][AssessQuery.__name__]["properties"]
    return [
        {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
        for name, schema in fields.items()
    ]
