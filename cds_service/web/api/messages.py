"""The API's request and response types, other than assessments and predictions."""

from datetime import date
from typing import Annotated, Literal, Self

from msgspec import UNSET, Meta, Struct, UnsetType

from cds_service.content.catalog import Content


class AssessQuery(Struct, forbid_unknown_fields=True):
    as_of: Annotated[
        date | UnsetType, Meta(description="Ignore anything later. Today by default.")
    ] = UNSET
    patient: Annotated[
        Annotated[str, Meta(min_length=1)] | UnsetType,
        Meta(description="Which id, if the Bundle holds several patients."),
    ] = UNSET


class ModelSummary(Struct):
    id: str
    title: str
    outcome: str
    citation: str
    unavailable: Annotated[str | None, Meta(description="Why it cannot be scored, if so.")]
    inputs: tuple[str, ...]

    @classmethod
    def from_content(cls, model_id: str, content: Content) -> Self:
        model = content.models[model_id]
        input_names = tuple(name for name in model.input_names if not content.is_withheld(name))
        return cls(
            model_id, model.title, model.outcome, model.citation, model.unavailable, input_names
        )


class ModelList(Struct):
    models: list[ModelSummary]


class Issue(Struct):
    severity: Literal["error"]
    code: str
    diagnostics: str


class OperationOutcome(Struct, rename="camel"):
    """A refusal or a failure. It says nothing about the patient."""

    resource_type: Literal["OperationOutcome"]
    issue: list[Issue]
