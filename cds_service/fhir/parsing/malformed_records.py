"""Builds the gap for a resource that could not be decoded."""

import re
from contextlib import suppress
from typing import NamedTuple

from msgspec import Raw

from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import RESOURCE_TYPES
from cds_service.fhir.datatypes import Reference
from cds_service.fhir.decoding import decode
from cds_service.fhir.projections import SubjectProjection, TypeProjection
from cds_service.json_decoding import DECODE_ERRORS, NestingError

_ERROR_PATH = re.compile(r" - at `\$\.([\w.\[\]]+)`$")


class MalformedRecord(NamedTuple):
    gap: Gap
    subject: Reference | None
    """The reference to the patient, if that could be decoded."""


def inspect_malformed_record(
    raw: bytes | Raw, source_key: str, error: Exception
) -> MalformedRecord | None:
    """Returns None for a resource type that is not read.

    `source_key` is the gap's source unless the resource type identifies one.
    """
    resource, subject = "", None
    with suppress(*DECODE_ERRORS):
        header = decode(raw, TypeProjection)
        if resource_type := RESOURCE_TYPES.get(header.resource_type):
            source_key = resource_type.source
        elif header.resource_type not in ("Bundle", "OperationOutcome"):
            return None
        resource = f"{header.resource_type}/{header.id}"
        references = decode(raw, SubjectProjection)
        subject = references.subject or references.patient
    reason, parameters = _classify_error(error)
    gap = Gap(source_key, "unreadable", reason, parameters=parameters, resource=resource)
    return MalformedRecord(gap, subject)


def _classify_error(error: Exception) -> tuple[GapReason, tuple[str, ...]]:
    if isinstance(error, NestingError | RecursionError):
        return GapReason.NESTED_RECORD, ()
    # The message can quote the chart, so only its JSON path is kept.
    if match := _ERROR_PATH.search(str(error)):
        return GapReason.MALFORMED_RECORD_AT_PATH, (match[1],)
    return GapReason.MALFORMED_RECORD, ()
