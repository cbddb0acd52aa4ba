"""Finds the medical record number (MRN) in a Patient resource."""

from datetime import date

from cds_service.fhir.datatypes import Concept, Element, Period
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.json_decoding import DECODE_ERRORS


class _Identifier(Element):
    type: Concept | None = None
    value: str = ""
    use: str = ""
    period: Period | None = None


class _IdentifierProjection(Element):
    identifier: tuple[_Identifier, ...] = ()


def find_record_number(patient_json: bytes) -> str | None:
    try:
        identifiers = decode(patient_json, _IdentifierProjection).identifier
    except DECODE_ERRORS:
        return None
    for identifier in identifiers:
        type_names = (
            {identifier.type.text, *(coding.code for coding in identifier.type.coding)}
            if identifier.type
            else ()
        )
        if (
            identifier.value
            and ("MR" in type_names or "MRN" in type_names)
            and _is_current(identifier)
        ):
            return identifier.value
    return None


def _is_current(identifier: _Identifier) -> bool:
    """Checks against today's date, not `as_of`, because staff look the patient up now."""
    try:
        last_day = Calendar(None).parse_last_day(identifier.period.end if identifier.period else "")
    except ValueError:
        return False
    return identifier.use.lower() != "old" and (last_day or date.max) >= date.today()
