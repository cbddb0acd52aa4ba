"""Builds the QuestionnaireResponse and the score Observations of a completed form."""

from collections.abc import Iterator

from cds_service.content.catalog import Content
from cds_service.content.terminology import ABSENT_REASON, DECLINED
from cds_service.domain.course import Score
from cds_service.fhir.parsing.corrections import REPLACES_EXTENSION, REPLACES_TAG
from cds_service.fhir.serialization.elements import build_optional_string
from cds_service.fhir.serialization.questionnaires import (
    Resource,
    build_answer_coding,
    build_canonical_url,
    build_slot_codings,
    get_item_type,
)
from cds_service.forms.completed_form import CompletedForm
from cds_service.forms.definitions import Question

_SURVEY_CATEGORY = {
    "system": "http://terminology.hl7.org/CodeSystem/observation-category",
    "code": "survey",
}


def build_questionnaire_response(
    completed_form: CompletedForm, patient_id: str, content: Content
) -> Resource:
    response: Resource = {
        "resourceType": "QuestionnaireResponse",
        "questionnaire": build_canonical_url(completed_form.form.id),
        "status": "completed",
        "subject": {"reference": f"Patient/{patient_id}"},
        "authored": completed_form.timestamp,
        "item": [
            {
                "linkId": name,
                **build_optional_string("text", question.text),
                "answer": [_build_answer(question, completed_form.values[name], content)],
            }
            for name, question in completed_form.form.questions.items()
            if name in completed_form.values
        ],
    }
    if replaced_sources := _list_replaced_sources(completed_form, "QuestionnaireResponse"):
        tags = [{"system": REPLACES_TAG, "code": source} for source in replaced_sources]
        response |= {"status": "amended", "meta": {"tag": tags}}
    return response


def _list_replaced_sources(completed_form: CompletedForm, resource_type: str) -> list[str]:
    sources = completed_form.replaced_entry.sources if completed_form.replaced_entry else ()
    return [source for source in sources if source.startswith(f"{resource_type}/")]


def _build_answer(question: Question, text: str, content: Content) -> Resource:
    if text == DECLINED:
        return {"extension": [{"url": ABSENT_REASON, "valueCode": "asked-declined"}]}
    question_type = get_item_type(question)
    if question_type == "choice":
        return {"valueCoding": build_answer_coding(question, text, content)}
    if question_type == "boolean":
        return {"valueBoolean": text == "true"}
    return (
        {"valueInteger": int(text)} if question_type == "integer" else {"valueDecimal": float(text)}
    )


def build_score_observations(
    completed_form: CompletedForm,
    score: Score,
    response_reference: str,
    patient_id: str,
    content: Content,
) -> Iterator[tuple[str, Resource]]:
    """Yields the slot and Observation of each total and subscale in `score`."""
    instrument = content.instruments[score.instrument]
    for scale in instrument.scales:
        if (value := score.get_value(scale)) is None:
            continue
        slot = f"{score.instrument}.{scale}"
        # An entered score is not rounded: a value that differs from the QuestionnaireResponse's
        # would be parsed as a second administration.
        quantity_value = float(completed_form.values.get(slot, round(value, 2)))
        quantity = {
            "value": int(quantity_value) if quantity_value.is_integer() else quantity_value,
            "unit": "score",
            "system": "http://unitsofmeasure.org",
            "code": "{score}",
        }
        observation: Resource = {
            "resourceType": "Observation",
            "status": "final",
            "category": [{"coding": [_SURVEY_CATEGORY]}],
            "code": {
                "coding": build_slot_codings(slot, content),
                **build_optional_string("text", content.all_inputs[slot].label),
            },
            "subject": {"reference": f"Patient/{patient_id}"},
            "effectiveDateTime": completed_form.timestamp,
            "valueQuantity": quantity,
            "derivedFrom": [{"reference": response_reference}],
        }
        if replaced_sources := _list_replaced_sources(completed_form, "Observation"):
            observation["status"] = "corrected"
            observation["extension"] = [
                {"url": REPLACES_EXTENSION, "valueReference": {"reference": source}}
                for source in replaced_sources
            ]
        yield slot, observation
