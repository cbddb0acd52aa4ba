"""Builds FHIR R4 RiskAssessments from predictions."""

from collections.abc import Mapping
from typing import Any

from dateutil.relativedelta import relativedelta

from cds_service.content.catalog import Content
from cds_service.domain.results import Assessment
from cds_service.fhir.decoding import is_resolvable_reference
from cds_service.fhir.serialization.elements import build_coding, build_optional_string

MODEL_SYSTEM = "urn:depression-cds:model"


def build_risk_assessments(assessment: Assessment, content: Content) -> list[dict[str, Any]]:
    """Returns a RiskAssessment for each model that predicted a probability."""
    return [
        build_risk_assessment(assessment, model_id, content)
        for model_id in assessment.predictions
        if has_risk_estimate(assessment, model_id, content)
    ]


def has_risk_estimate(assessment: Assessment, model_id: str, content: Content) -> bool:
    return bool(assessment.predictions[model_id].outputs) and content.models[model_id].is_risk


def build_risk_assessment(
    assessment: Assessment,
    model_id: str,
    content: Content,
    unsaved_references: Mapping[str, str] = frozendict(),
) -> dict[str, Any]:
    """Returns the RiskAssessment of `model_id`.

    `unsaved_references` maps the source of an unsaved form to its reference in `basis`.
    """
    model, model_prediction = content.models[model_id], assessment.predictions[model_id]
    risk = next(iter(model_prediction.outputs.values()))
    prediction_element: dict[str, Any] = {}
    if outcome := build_optional_string("text", model.outcome):
        prediction_element["outcome"] = outcome
    rationale_sentences = []
    if risk.estimate is None:
        prediction_element["probabilityRange"] = {
            "low": _build_percent_quantity(risk.low),
            "high": _build_percent_quantity(risk.high),
        }
        missing_labels = "; ".join(
            content.all_inputs[name].label for name in model_prediction.missing_inputs
        )
        rationale_sentences.append(
            f"The range allows for these unknowns: {missing_labels or 'race'}."
        )
    else:
        prediction_element["probabilityDecimal"] = _build_percent_quantity(risk.estimate)["value"]
        if risk.low < risk.high:
            range_text = f"{risk.low:.1%} to {risk.high:.1%}"
            rationale_sentences.append(f"Other readings of the paper give {range_text}.")
    if inferred_count := model_prediction.inferred_count:
        rationale_sentences.append(
            f"Inputs that rest on a proxy or an assumption: {inferred_count}."
        )
    if content.uses_race(model):
        rationale_sentences.append("The model uses race.")
    if rationale_sentences:
        prediction_element["rationale"] = " ".join(rationale_sentences)
    if model.horizon_years:
        horizon_end = assessment.as_of + relativedelta(years=model.horizon_years)
        prediction_element["whenPeriod"] = {"start": str(assessment.as_of), "end": str(horizon_end)}
    resource: dict[str, Any] = {
        "resourceType": "RiskAssessment",
        "status": "final",
        "subject": {"reference": f"Patient/{assessment.patient_id}"},
        "occurrenceDateTime": str(assessment.as_of),
        "method": {
            "coding": [build_coding(MODEL_SYSTEM, model_id)],
            **build_optional_string("text", model.citation),
        },
        "prediction": [prediction_element],
    }
    # A contained resource can be referenced only through its container.
    sources = {
        source.partition("#")[0]
        for value in model_prediction.inputs.values()
        for source in value.sources
    }
    # A source that is not `Type/id`, or whose resource had no id, cannot be referenced.
    references = {source for source in sources if is_resolvable_reference(source)}
    references |= {unsaved_references[source] for source in sources & unsaved_references.keys()}
    if references:
        resource["basis"] = [{"reference": reference} for reference in sorted(references)]
    return resource


def _build_percent_quantity(probability: float) -> dict[str, Any]:
    value = round(probability * 100, 4)
    return {"value": value, "unit": "%", "system": "http://unitsofmeasure.org", "code": "%"}
