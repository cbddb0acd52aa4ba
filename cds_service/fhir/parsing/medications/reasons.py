"""Reads a drug record's indication, its stop reasons and its adherence."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from cds_service.content.catalog import Content
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Concept, Dosage, Reference
from cds_service.fhir.decoding import find_contained_resource
from cds_service.fhir.parsing.conditions.diagnosis_text import is_depression_concept
from cds_service.fhir.parsing.medications.sigs import OTHER_INDICATION
from cds_service.fhir.projections import TypeProjection

# FHIR's suspected allergy and intolerance; SNOMED CT's drug intolerance and adverse drug reaction.
_INTOLERANCE_CODES = frozenset({"salg", "sintol", "59037007", "62014003"})
_INTOLERANCE = re.compile(
    r"intoleran|(?:not|n't|unable to|poorly) tolerat|side.effect|adverse|allerg"
    r"|nausea|vomit|diarrh|\brash\b|\bhives\b|sexual|anorgasm|libido|erectile|weight gain|sedation"
    r"|drows|dizz|akathisia|hyponatr|serotonin syndrome|\bqtc?\b|anaphyla|angio.?o?edema"
)
_NEGATED_INTOLERANCE = re.compile(rf"\b(?:no|without|denies) (?:\w+ )?(?:{_INTOLERANCE.pattern})")
# SNOMED CT: total and partial non-compliance, non-compliance with drug therapy or a regimen, uses
# less than prescribed, drugs not taken or completed, and does not take medication.
_NON_ADHERENCE_CODES = frozenset(
    {"275927006", "275928001", "702565001", "129834002", "448176008", "266710000", "715036001"}
)
_NON_ADHERENCE = re.compile(
    r"non.?(?:adheren|complian)|poor (?:adheren|complian)"
    r"|(?:never|not|n't) (?:start|tak|took|fill|pick|adheren|complian)"
)
_ADHERENCE_URL = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-medication-adherence"
# Reasons that name no other condition, so the drug may still be for depression.
_NO_INDICATION = re.compile(
    r"\b(?:phq|patient health questionnaire|mood\b|blues\b|suicid)"  # Related to depression.
    r"|^(?:unknown|unspecified|other|none|n/a)$"  # A placeholder.
    r"|^(?:encounter for )?(?:other )?(?:"  # An administrative reason.
    r"(?:(?:medication|med|rx|prescription) )?(?:refills?|renewal|management)"
    r"|(?:issue of )?repeat prescription"
    r"|long.term (?:\(current\) )?(?:drug therapy|use of (?:other )?medications?))$"
)
# ICD-10-CM: unspecified mood disorder, repeat prescription, and other long-term drug therapy.
_NO_INDICATION_CODES = frozenset({"F39", "Z760", "Z79899"})


def read_indication(
    record: resources.DrugRecord,
    dosages: Sequence[Dosage],
    resolve_reference: Callable[[str], str],
    conditions: Mapping[str, resources.Condition],
    content: Content,
) -> Literal["depression", "other", "unread"] | None:
    """Classifies the indication from `reasonCode`, `reasonReference` and the sigs in `dosages`.

    Returns "unread" if the only reason is a Condition missing from `conditions`, and None if no
    reason is an indication.
    """
    texts = [dosage.text for dosage in dosages if dosage.text]
    reasons, has_unread_condition = list(record.reason_code), False
    for reference in record.reason_reference:
        target = resolve_reference(reference.reference)
        if condition := conditions.get(target) or _find_contained_condition(record, reference):
            reasons.append(condition.code)
            continue
        # An Observation's display is not an indication by itself, so it is matched like a sig.
        if reference.reference.startswith("#") or target.startswith("Observation/"):
            texts.append(reference.display)
        elif reference.display:
            reasons.append(Concept(text=reference.display))
        else:
            has_unread_condition = has_unread_condition or target.startswith(("Condition/", "urn:"))
    if any(
        is_depression_concept(reason, content)
        for reason in (*reasons, *(Concept(text=text) for text in texts))
    ):
        return "depression"
    if any(_is_indication(reason, content) for reason in reasons):
        return "other"
    if any(map(OTHER_INDICATION.search, texts)):
        return "other"
    return "unread" if has_unread_condition else None


def _find_contained_condition(
    record: resources.DrugRecord, reference: Reference
) -> resources.Condition | None:
    projection = find_contained_resource(record.contained, reference.reference, TypeProjection)
    is_condition = projection and projection.resource_type == "Condition"
    return (
        find_contained_resource(record.contained, reference.reference, resources.Condition)
        if is_condition
        else None
    )


def _is_indication(reason: Concept, content: Content) -> bool:
    if any(
        coding.code.upper().replace(".", "") in _NO_INDICATION_CODES for coding in reason.coding
    ):
        return False
    if reason.names:
        return not any(map(_NO_INDICATION.search, reason.names))
    return any(
        content.systems.get(coding.system, coding.system) in content.conditions
        for coding in reason.coding
    )


def is_non_adherent(record: resources.DrugRecord, stop_reasons: Sequence[Concept]) -> bool:
    """Returns whether the ordered dose was not taken, so that the trial cannot have failed."""
    return any(
        any(coding.code in _NON_ADHERENCE_CODES for coding in concept.coding)
        or any(map(_NON_ADHERENCE.search, concept.names))
        for concept in (*stop_reasons, *_find_latest_adherence(record))
    )


def _find_latest_adherence(record: resources.DrugRecord) -> list[Concept]:
    """Returns the values of the US Core adherence extensions that have the latest date."""
    extensions = record.extension if isinstance(record, resources.MedicationRequest) else ()
    reports = [
        (
            max((part.value_date_time for part in extension.extension), default=""),
            extension.extension,
        )
        for extension in extensions
        if extension.url == _ADHERENCE_URL
    ]
    latest_date = max((asserted_date for asserted_date, _ in reports), default="")
    return [
        part.value_codeable_concept
        for asserted_date, parts in reports
        for part in parts
        if asserted_date == latest_date
        and part.url == "medicationAdherence"
        and part.value_codeable_concept
    ]


def is_not_tolerated(stop_reasons: Sequence[Concept]) -> bool:
    return any(
        any(coding.code.lower() in _INTOLERANCE_CODES for coding in reason.coding)
        or any(
            _INTOLERANCE.search(name) and not _NEGATED_INTOLERANCE.search(name)
            for name in reason.names
        )
        for reason in stop_reasons
    )
