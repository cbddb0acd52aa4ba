"""Checks that the resources of a hook call belong to `context.patientId`."""

from msgspec import Raw

from cds_service.application.errors import InvalidRequestError
from cds_service.application.hooks.request import HookRequest
from cds_service.fhir.client.pages import MAX_ENTRY_COUNT
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.projections import SubjectProjection, TypeProjection
from cds_service.fhir.resources import Bundle, BundleEntry
from cds_service.json_decoding import DECODE_ERRORS


def validate_patient_id(call: HookRequest) -> None:
    patient, authorization = call.context.patient, call.fhir_authorization
    prefetched_ids = _list_patient_ids((call.prefetch or {}).get("patient", Raw()))
    if prefetched_ids and patient not in prefetched_ids:
        raise InvalidRequestError(
            "The Patient resource is not the one that `context.patientId` names."
        )
    authorized_patient = authorization.patient if authorization else None
    if authorized_patient and authorized_patient.removeprefix("Patient/") != patient:
        raise InvalidRequestError("`fhirAuthorization.patient` is not `context.patientId`.")


def _list_patient_ids(raw_resource: Raw) -> list[str]:
    try:
        entries = (decode(raw_resource, Bundle).entry or ())[:MAX_ENTRY_COUNT]
        headers = [
            decode(resource, TypeProjection)
            for resource in (raw_resource, *(entry.resource for entry in entries))
        ]
    except DECODE_ERRORS:
        return []  # Chart loading reports the decode error as a gap.
    return [header.id for header in headers if header.resource_type == "Patient" and header.id]


def split_drafts(drafts: Bundle, patient: str, reader: ChartReader) -> tuple[Bundle, Bundle]:
    """Returns the drafts of `patient`, and the drafts of other patients."""
    patient_entries: list[BundleEntry] = []
    other_patient_entries: list[BundleEntry] = []
    for entry in drafts.entry or ():
        if _is_for_other_patient(entry.resource, patient, reader):
            other_patient_entries.append(entry)
        else:
            patient_entries.append(entry)
    return Bundle("Bundle", tuple(patient_entries)), Bundle("Bundle", tuple(other_patient_entries))


def _is_for_other_patient(raw_resource: Raw, patient: str, reader: ChartReader) -> bool:
    try:
        subject = decode(raw_resource, SubjectProjection).subject
    except DECODE_ERRORS:
        return False
    if not subject:
        return False
    is_patient_reference = reader.resolve_reference(subject.reference).startswith("Patient/")
    return is_patient_reference and reader.resolve_subject_id(subject) != patient
