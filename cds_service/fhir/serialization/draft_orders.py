"""Builds the draft orders that cards suggest, as FHIR R4 ServiceRequests."""

from datetime import date
from functools import cache
from typing import Any

from cds_service.content.catalog import Content
from cds_service.content.terminology import SNOMED
from cds_service.fhir.serialization.elements import build_coding, build_optional_string
from cds_service.fhir.serialization.questionnaires import build_slot_codings

_SNOMED_CONCEPT_BY_REFERRAL_KIND = {
    "refer_psychiatry": ("183524004", "Referral to psychiatry service"),
    "refer_cbt": ("228557008", "Cognitive and behavioral therapy"),
}


def build_referral_request(kind: str, patient_id: str, authored_on: date) -> dict[str, Any]:
    code, display = _SNOMED_CONCEPT_BY_REFERRAL_KIND[kind]
    coding = build_coding(SNOMED, code, display)
    return _build_service_request({"coding": [coding], "text": display}, patient_id, authored_on)


def build_questionnaire_request(
    instrument_id: str, patient_id: str, authored_on: date, content: Content
) -> dict[str, Any]:
    return _build_service_request(
        _build_instrument_concept(instrument_id, content), patient_id, authored_on
    )


@cache
def _build_instrument_concept(instrument_id: str, content: Content) -> dict[str, Any]:
    return {
        "coding": build_slot_codings(instrument_id, content),
        **build_optional_string("text", content.instruments[instrument_id].name),
    }


def _build_service_request(
    concept: dict[str, Any], patient_id: str, authored_on: date
) -> dict[str, Any]:
    return {
        "resourceType": "ServiceRequest",
        "status": "draft",
        "intent": "proposal",
        "code": concept,
        "subject": {"reference": f"Patient/{patient_id}"},
        # Without `authoredOn`, later assessments would treat the order as pending indefinitely.
        "authoredOn": str(authored_on),
    }
