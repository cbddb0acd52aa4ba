"""Finds which patients or resource types an export's OperationOutcomes could concern."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct, json

from cds_service.bulk_data.manifests import ANY_TYPE
from cds_service.content.catalog import Content
from cds_service.domain.chart import Gap
from cds_service.domain.resource_types import RESOURCE_TYPES, SOURCE_TYPES, SUPPLEMENTARY_TYPES
from cds_service.fhir import resources as r
from cds_service.fhir.datatypes import Element
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.parsing.type_names import is_misspelled_type

_PATIENT_ID_PATTERN = re.compile(r"\bPatient/([A-Za-z0-9.-]*[A-Za-z0-9])")
_SOURCE_TYPE_PATTERN = re.compile(rf"\b(?:{'|'.join(SOURCE_TYPES.values())}|Encounter)(?=s?\b)")
# Many type names are English words, so a one-word name counts only where it is used as a type.
_POSSIBLE_TYPE_PATTERN = re.compile(
    r"\b(?:[A-Z][a-z]+){2,}|\b[A-Z][a-z]+(?=/| resources?\b)|(?:(?<=type )|(?<=export ))[A-Z][a-z]+"
)
# An error about one of these types may affect the whole export, or the resources that it contains.
_GENERAL_TYPES = frozenset(
    {"Binary", "Bundle", "DiagnosticReport", "Group", "List", "Parameters", "Resource", "Task"}
    | {"CapabilityStatement", "OperationDefinition", "OperationOutcome", "StructureDefinition"}
)
_ESCAPED_WHITESPACE_PATTERN = re.compile(r"\\[nrt]")
# With these issue codes, the export may have stopped at the patient that the issue names.
_INTERRUPTION_CODES = ("timeout", "too-costly", "incomplete", "throttled")
_REFUSAL_CODES = ("not-supported", "forbidden", "security")


class _RawOutcome(Element):
    issue: tuple[Raw, ...] = ()


class ExportErrors(Struct):
    """Accumulates the OperationOutcomes that are outside single-patient Bundles."""

    failure_count: int = 0
    failed_types: set[str] = set()
    """May contain ANY_TYPE."""
    refused_types: set[str] = set()
    """Supplementary types that the server does not export, which does not count as a failure."""
    notices: set[Gap] = set()

    def add_outcome(self, raw_json: bytes, content: Content) -> Iterator[tuple[str, bytes]]:
        """Yields (patient id, single-issue OperationOutcome) for each patient in a failure."""
        has_failure = False
        for raw_issue in decode(raw_json, _RawOutcome).issue:
            outcome = json.encode({"resourceType": "OperationOutcome", "issue": [raw_issue]})
            reader = ChartReader(content, Calendar(None))
            reader.add_resource(outcome)
            if all(gap.is_notice for gap in reader.gaps):
                self.notices.update(reader.gaps)
                continue
            issue = decode(raw_issue, r.OutcomeIssue)
            issue_json = bytes(raw_issue).decode()
            text = _ESCAPED_WHITESPACE_PATTERN.sub(" ", issue_json).replace("\\/", "/")
            patient_ids = set(_PATIENT_ID_PATTERN.findall(text))
            types = set(_SOURCE_TYPE_PATTERN.findall(text))
            if issue.code in _REFUSAL_CODES and types and types <= SUPPLEMENTARY_TYPES:
                self.refused_types |= types
                continue
            has_failure = True
            yield from ((patient_id, outcome) for patient_id in sorted(patient_ids))
            is_interrupted = issue.severity == "fatal" or issue.code in _INTERRUPTION_CODES
            has_limited_scope = bool(patient_ids) or (
                not types and _mentions_only_unused_types(text)
            )
            if is_interrupted or not has_limited_scope:
                # If a Patient failed, that patient's resources of any type may be missing.
                self.failed_types |= types if types and "Patient" not in types else {ANY_TYPE}
        self.failure_count += has_failure


def _mentions_only_unused_types(text: str) -> bool:
    """Returns True if `text` names resource types, and none of them can affect a chart."""
    type_names = {
        name
        for name in _POSSIBLE_TYPE_PATTERN.findall(text)
        if not is_misspelled_type(name, RESOURCE_TYPES)
    }
    return bool(type_names) and type_names.isdisjoint({*RESOURCE_TYPES, *_GENERAL_TYPES})
