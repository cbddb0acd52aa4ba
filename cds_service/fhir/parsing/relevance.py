"""Decides from a resource's type and codes alone whether it must be decoded in full."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from msgspec import Raw, json

from cds_service.content.catalog import Content
from cds_service.domain.resource_types import MEDICATION_RECORD_TYPES
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Coding, Concept, Element
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.answers.form_items import find_coded_slot
from cds_service.fhir.parsing.answers.instrument_names import find_text_slot
from cds_service.fhir.parsing.answers.self_harm_questions import (
    classify_question,
    has_self_harm_finding,
)
from cds_service.fhir.parsing.conditions.parser import (
    classify_condition,
    find_procedure_group,
    find_request_group,
)
from cds_service.fhir.parsing.contained import extract_contained_resources
from cds_service.fhir.parsing.medications.allergies import may_be_mapped_allergen
from cds_service.fhir.parsing.medications.ingredients import may_be_mapped_drug
from cds_service.fhir.projections import RawValueProjection, RelevanceProjection, TypeProjection
from cds_service.json_decoding import DECODE_ERRORS


class _RawCodedValue(RawValueProjection, omit_defaults=True):
    code: Raw = Raw()


class _RawReaction(Element, omit_defaults=True):
    substance: Raw = Raw()


class _RawRelevanceProjection(_RawCodedValue):
    """The fields of `RelevanceProjection`, as unparsed JSON."""

    resource_type: Raw = Raw()
    component: tuple[_RawCodedValue, ...] = ()
    medication_codeable_concept: Raw = Raw()
    medication_reference: Raw = Raw()
    reason_code: Raw = Raw()
    reaction: tuple[_RawReaction, ...] = ()
    contained: Raw = Raw()


_extract_fields = json.Decoder(_RawRelevanceProjection).decode
_encode_fields = json.Encoder().encode
_MAX_CACHE_KEY_BYTES = 2048
_NULL = Raw(b"null")


def find_relevant_type(raw: bytes | Raw, content: Content) -> str | None:
    """Returns the resource's type, or None if neither it nor a contained resource is relevant.

    Raises one of `DECODE_ERRORS`.
    """
    # Charts repeat the same few codes, so the result is cached by the JSON of the coded fields.
    fields = _extract_fields(raw)
    is_container = bool(fields.contained)
    if is_container:
        fields.contained = _NULL
    projection_json = _encode_fields(fields)
    is_cacheable = len(projection_json) <= _MAX_CACHE_KEY_BYTES
    check_relevance = _check_relevance_cached if is_cacheable else _check_relevance
    resource_type = check_relevance(projection_json, content)
    if not resource_type and is_container and has_relevant_contained(raw, content):
        return decode(raw, TypeProjection).resource_type
    return resource_type


def has_relevant_contained(raw: bytes | Raw, content: Content) -> bool:
    return any(find_relevant_type(member, content) for member in extract_contained_resources(raw))


def _check_relevance(projection_json: bytes, content: Content) -> str | None:
    projection = decode(projection_json, RelevanceProjection)
    is_relevant = _RELEVANCE_FILTERS.get(projection.resource_type)
    return (
        projection.resource_type
        if is_relevant is None or is_relevant(projection, content)
        else None
    )


_check_relevance_cached = lru_cache(maxsize=8192)(_check_relevance)


def _read_code(projection: RelevanceProjection) -> Concept:
    """Returns `projection.code` as a Concept, so that a malformed mapped code is reported."""
    if isinstance(projection.code, Concept):
        return projection.code
    if isinstance(projection.code, str):
        return Concept((Coding(code=projection.code),))
    return Concept(tuple(projection.code or ()))


def _is_relevant_observation(projection: RelevanceProjection, content: Content) -> bool:
    question = _read_code(projection)
    return _is_relevant_answer(question, projection, content) or any(
        _is_relevant_answer(component.code or Concept(), component, content, question)
        for component in projection.component
    )


def _is_relevant_condition(projection: RelevanceProjection, content: Content) -> bool:
    concept = _read_code(projection)
    if isinstance(projection.code, str):
        concept = Concept(concept.coding, projection.code)
    return any(classify_condition(concept, content))


def _is_relevant_procedure(projection: RelevanceProjection, content: Content) -> bool:
    return bool(find_procedure_group(_read_code(projection).coding, content))


def _is_relevant_request(projection: RelevanceProjection, content: Content) -> bool:
    return bool(find_request_group(_read_code(projection).coding, content))


def _is_relevant_medication_record(projection: RelevanceProjection, content: Content) -> bool:
    drug, reason = bytes(projection.medication_codeable_concept), bytes(projection.reason_code)
    return bool(projection.medication_reference) or may_be_mapped_drug(drug, reason, content)


def _is_relevant_allergy(projection: RelevanceProjection, content: Content) -> bool:
    allergen = projection.code if isinstance(projection.code, Concept) else None
    return may_be_mapped_allergen(allergen, projection.reaction, content)


# Every resource of a type that has no filter is relevant.
_RELEVANCE_FILTERS: dict[str, Callable[[RelevanceProjection, Content], bool]] = {
    "Observation": _is_relevant_observation,
    "Condition": _is_relevant_condition,
    "Procedure": _is_relevant_procedure,
    "ServiceRequest": _is_relevant_request,
    "AllergyIntolerance": _is_relevant_allergy,
    **dict.fromkeys(MEDICATION_RECORD_TYPES, _is_relevant_medication_record),
}


def _is_relevant_answer(
    question: Concept, values: RawValueProjection, content: Content, parent: Concept | None = None
) -> bool:
    if find_coded_slot(question.coding, content) or find_text_slot(question, parent, content):
        return True
    if (kind := classify_question(question, content)) != "unrelated":
        return kind != "excluded"
    with suppress(*DECODE_ERRORS):
        concept, text = values.value_codeable_concept, values.value_string
        value_element = resources.ValueElement(
            value_codeable_concept=decode(concept, Concept) if concept else None,
            value_string=json.decode(text, type=str | None) if text else None,
        )
        return has_self_harm_finding(value_element, content)
    return False
