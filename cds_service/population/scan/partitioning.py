"""Selects the relevant resources of an export, and assigns each one to a patient."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import NamedTuple

from msgspec import Struct, json

from cds_service.bulk_data.export_files import iter_bundle_resources
from cds_service.content.catalog import Content
from cds_service.content.terminology import INTERNAL_CODE_SYSTEM
from cds_service.domain.resource_types import REFERENCED_TYPES, RESOURCE_TYPES
from cds_service.fhir import resources as r
from cds_service.fhir.datatypes import Element, Reference, to_relative_reference
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.answers.instrument_names import ITEM_9_WORDING, list_name_patterns
from cds_service.fhir.parsing.answers.question_patterns import TRIGGER_LISTS, list_phrase_patterns
from cds_service.fhir.parsing.answers.self_harm_questions import get_self_harm_codes
from cds_service.fhir.parsing.base_urls import get_base_url
from cds_service.fhir.parsing.patient_merges import find_survivors, get_replacements
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.parsing.relevance import find_relevant_type
from cds_service.fhir.parsing.type_names import is_misspelled_type
from cds_service.fhir.projections import TypeProjection
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.population.scan.line_filter import LineFilter
from cds_service.population.scan.operation_outcomes import ExportErrors

# Sentinel values of `SpillRecord.owner`. None of them is a valid FHIR id.
NO_OWNER, SHARED_OWNER, DELETION_OWNER, MERGE_OWNER = "", "/shared", "/deleted", "/merged"
_TYPE_PATTERN = re.compile(rb'\s*\{\s*"resourceType"\s*:\s*"(\w+)"')
_ID_PATTERN = re.compile(rb'"id"\s*:\s*"([\w.-]+)"')
_SUBJECT_PATTERN = re.compile(
    rb'"(?:subject|patient)"\s*:\s*(?:\{[^{}]*?"reference"\s*:\s*)?"([^"\\]+)"'
)
_CODE_PATTERN = re.compile(rb'"code"\s*:\s*"([^"]*)"')
_CONTAINED_KEY = b'"contained"'


class SpillRecord(Struct, array_like=True, gc=False):
    """A resource that the scan retained, with its owner and its location in the export."""

    owner: str
    """A patient id, or one of the `*_OWNER` sentinels."""
    reference: str
    """`Type/id`, or empty for a resource without an id."""
    raw_json: bytes
    """The resource. For MERGE_OWNER, the result of `_resolve_links` for the Patient."""
    full_url: str
    file_index: int
    offset: int


class ExtraResources(NamedTuple):
    """The resources that a measure needs beyond the mappings: those of `types` with `codes`."""

    types: frozenset[str] = frozenset()
    codes: frozenset[str] = frozenset()


class _ResourceHeader(TypeProjection):
    subject: Reference | None = None
    patient: Reference | None = None


_HEADER_DECODER = json.Decoder(_ResourceHeader)


class _EntryRequest(Element):
    method: str = ""
    url: str = ""


class _TransactionEntry(Element):
    request: _EntryRequest | None = None


class _TransactionBundle(Element):
    entry: tuple[_TransactionEntry, ...] | None = None


@cache
def get_line_filter(content: Content, extra_resources: ExtraResources) -> LineFilter:
    types = {*RESOURCE_TYPES, *extra_resources.types, "Bundle", "OperationOutcome"}
    # An Observation is selected by its code or wording, and never by its type alone.
    types.discard("Observation")
    literals = {
        system if system == INTERNAL_CODE_SYSTEM else code
        for system, code in content.slot_by_coding
    }
    if "Observation" in extra_resources.types:
        literals |= extra_resources.codes
    literals |= {code for _, code in get_self_harm_codes(content)}
    phrases = [pattern for _, pattern, _ in list_name_patterns(content)]
    phrases += [ITEM_9_WORDING, *list_phrase_patterns(content, *TRIGGER_LISTS)]
    return LineFilter(types, literals, phrases)


class ResourcePartitioner:
    """Passes each relevant resource to `write_record`, with its owner.

    Relevance is decided by the chart reader's own code, so that a job and a card cannot differ.
    """

    def __init__(
        self,
        content: Content,
        extra_resources: ExtraResources,
        write_record: Callable[[SpillRecord], None],
    ) -> None:
        self._content, self._write_record = content, write_record
        self._extra_types = extra_resources.types
        self._extra_codes = {code.encode() for code in extra_resources.codes}
        self._resolve_subject_id = ChartReader(content, Calendar(None)).resolve_subject_id
        self.seen_types: set[str] = set()
        self.errors = ExportErrors()
        self.has_unbundled_patient = False
        """Some Patient was outside a single-patient Bundle."""
        self.base_urls: set[str] = set()
        """The base URLs of absolute subject references. Two suffice to show that they differ."""
        self.file_index = 0
        """The index in `JobPlan.files` of the file being read. The caller sets it."""

    def add_resource(
        self,
        raw_json: bytes,
        offset: int,
        full_url: str = "",
        bundle_owner: str = NO_OWNER,
        ids_by_url: Mapping[str, str] = frozendict(),
        is_entry: bool = False,
    ) -> None:
        """Adds one resource. The arguments after `offset` apply to Bundle entries.

        `bundle_owner` is the patient of a single-patient Bundle, who owns its entries that have no
        subject. `ids_by_url` maps the full URLs of the Bundle's Patients to their ids.
        """
        try:
            header = _HEADER_DECODER.decode(raw_json)
        except DECODE_ERRORS:
            self._add_malformed_json(raw_json, offset, bundle_owner, ids_by_url)
            return
        type_name = header.resource_type
        self.seen_types.add(type_name)
        if type_name == "Patient":
            owner = header.id = _get_patient_id(header.id, full_url)
            self.has_unbundled_patient |= not bundle_owner
            if linked_patient := _read_linked_patient(raw_json, owner):
                links = json.encode(_resolve_links(linked_patient, ids_by_url))
                self._write_record(
                    SpillRecord(MERGE_OWNER, f"Patient/{owner}", links, "", self.file_index, offset)
                )
        elif type_name == "Bundle" and is_entry:
            self._add_unexpanded_bundle(raw_json, offset, bundle_owner, ids_by_url)
            return
        elif type_name == "Bundle":
            self._add_bundle(raw_json, offset)
            return
        elif type_name == "OperationOutcome" and not bundle_owner:
            self._add_export_outcome(raw_json, offset)
            return
        elif type_name in REFERENCED_TYPES:
            owner = bundle_owner or SHARED_OWNER
        elif self._is_relevant(type_name, raw_json):
            owner = self._resolve_owner(header.subject or header.patient, bundle_owner, ids_by_url)
            if _CONTAINED_KEY in raw_json:
                self._add_container(header, raw_json, offset, full_url, owner, ids_by_url)
                return
        else:
            subject = header.subject or header.patient
            if subject and is_misspelled_type(type_name, RESOURCE_TYPES):
                owner = self._resolve_owner(subject, bundle_owner, ids_by_url)
                self._write_unidentified_record(owner, _build_placeholder(offset), offset)
            return
        reference = f"{type_name}/{header.id}" if header.id else ""
        self._write_record(
            SpillRecord(owner, reference, raw_json, full_url, self.file_index, offset)
        )

    def _write_unidentified_record(self, owner: str, raw_json: bytes, offset: int) -> None:
        """Writes a record that has no `reference` and no `full_url`."""
        self._write_record(SpillRecord(owner, "", raw_json, "", self.file_index, offset))

    def _add_export_outcome(self, raw_json: bytes, offset: int) -> None:
        try:
            decode(raw_json, r.OperationOutcome)
            outcomes = list(self.errors.add_outcome(raw_json, self._content))
        except DECODE_ERRORS:
            outcomes = [(NO_OWNER, _build_placeholder(offset))]
        for owner, outcome in outcomes:
            self._write_unidentified_record(owner, outcome, offset)

    def _add_container(
        self,
        header: _ResourceHeader,
        raw_json: bytes,
        offset: int,
        full_url: str,
        container_owner: str,
        ids_by_url: Mapping[str, str],
    ) -> None:
        """Writes a copy for `container_owner` and for each patient of a contained resource."""
        owners = self._find_owners(raw_json, header.resource_type, container_owner, ids_by_url)
        owners.add(container_owner)
        reference = f"{header.resource_type}/{header.id}" if header.id else ""
        for owner in (owners - {NO_OWNER}) or {NO_OWNER}:
            self._write_record(
                SpillRecord(owner, reference, raw_json, full_url, self.file_index, offset)
            )

    def _resolve_owner(
        self, subject: Reference | None, default_owner: str, ids_by_url: Mapping[str, str]
    ) -> str:
        """Returns the patient id in `subject`, and adds its base URL to `base_urls`."""
        if subject is None or not subject.reference:
            return default_owner
        if len(self.base_urls) < 2 and (base_url := get_base_url(subject.reference)):
            self.base_urls.add(base_url)
        owner = ids_by_url.get(subject.reference) or self._resolve_subject_id(subject)
        # These characters remain in a reference to another type, a search or a contained resource.
        return NO_OWNER if "/" in owner or "?" in owner or "#" in owner else owner

    def _is_relevant(self, type_name: str, raw_json: bytes) -> bool:
        if type_name in RESOURCE_TYPES:
            try:
                if find_relevant_type(raw_json, self._content):
                    return True
            except DECODE_ERRORS:
                return True
        elif type_name == "OperationOutcome":
            return self._affects_chart(raw_json)
        elif _CONTAINED_KEY in raw_json and self._affects_chart(raw_json):
            return True
        # A JSON escape could hide one of `_extra_codes` from `_CODE_PATTERN`.
        return type_name in self._extra_types and (
            b"\\u00" in raw_json
            or not self._extra_codes.isdisjoint(_CODE_PATTERN.findall(raw_json))
        )

    def _affects_chart(self, raw_json: bytes) -> bool:
        """Returns True if `ChartReader` stores a resource or reports a fault for `raw_json`."""
        reader = ChartReader(self._content, Calendar(None))
        reader.add_resource(raw_json)
        return bool(reader.malformed_records or reader.gaps or any(reader.resources.values()))

    def _add_bundle(self, raw_json: bytes, offset: int) -> None:
        try:
            decode(raw_json, r.Bundle)
            may_have_deletions = b'"DELETE"' in raw_json
            entries = decode(raw_json, _TransactionBundle).entry if may_have_deletions else None
        except DECODE_ERRORS:
            self._add_malformed_json(raw_json, offset, NO_OWNER, {})
            return
        for request in (entry.request for entry in entries or ()):
            if request and request.method == "DELETE":
                reference = to_relative_reference(request.url)
                self._write_record(
                    SpillRecord(DELETION_OWNER, reference, b"", "", self.file_index, offset)
                )
        resources = list(iter_bundle_resources(raw_json))
        ids_by_url, owners = self._find_bundle_patients(resources)
        bundle_owner = next(iter(owners)) if len(owners) == 1 else NO_OWNER
        for resource, full_url in resources:
            self.add_resource(resource, offset, full_url, bundle_owner, ids_by_url, is_entry=True)

    def _add_unexpanded_bundle(
        self, raw_json: bytes, offset: int, bundle_owner: str, ids_by_url: Mapping[str, str]
    ) -> None:
        """Reports a Bundle that is malformed or nested past MAX_BUNDLE_DEPTH as unreadable.

        `iter_bundle_resources` expands every other nested Bundle.
        """
        try:
            decode(raw_json, r.Bundle)
        except DECODE_ERRORS:
            self._add_malformed_json(raw_json, offset, bundle_owner, ids_by_url)
            return
        for owner in self._find_owners(raw_json, "Bundle", bundle_owner, ids_by_url):
            self._write_unidentified_record(owner, _build_placeholder(offset), offset)

    def _find_bundle_patients(
        self, resources: Collection[tuple[bytes, str]]
    ) -> tuple[dict[str, str], set[str]]:
        """Returns a Bundle's Patient ids by full URL, and all its owners' ids after merges."""
        ids_by_url, patient_json_by_id, subjects = {}, {}, {}
        for raw_json, full_url in resources:
            try:
                header = _HEADER_DECODER.decode(raw_json)
            except DECODE_ERRORS:
                continue
            if header.resource_type == "Patient":
                ids_by_url[full_url] = patient_id = _get_patient_id(header.id, full_url)
                patient_json_by_id[patient_id] = raw_json
            elif header.resource_type in RESOURCE_TYPES and (
                subject := header.subject or header.patient
            ):
                subjects[subject.reference] = subject
        owners = patient_json_by_id.keys() | {
            self._resolve_owner(subject, NO_OWNER, ids_by_url) for subject in subjects.values()
        }
        survivor_ids = find_survivors(
            *get_replacements(patient, _resolve_links(patient, ids_by_url))
            for patient_id, raw_json in patient_json_by_id.items()
            if (patient := _read_linked_patient(raw_json, patient_id))
        )
        return ids_by_url, {survivor_ids.get(owner, owner) for owner in owners} - {NO_OWNER}

    def _add_malformed_json(
        self, raw_json: bytes, offset: int, bundle_owner: str, ids_by_url: Mapping[str, str]
    ) -> None:
        """Writes `raw_json` for each patient whom it references, so that their chart has a gap."""
        type_name = match[1].decode() if (match := _TYPE_PATTERN.match(raw_json)) else ""
        # A truncated line can be joined to the next resource, whose type may be relevant.
        is_irrelevant = (
            type_name not in (*RESOURCE_TYPES, "Bundle", "")
            and raw_json.count(b'"resourceType"') == 1
        )
        if is_irrelevant or not raw_json.strip() or not self._affects_chart(raw_json):
            return
        owners = self._find_owners(raw_json, type_name, bundle_owner, ids_by_url)
        if len(owners) > 1:
            raw_json = _build_placeholder(offset)  # Avoids copying a whole Bundle per owner.
        for owner in owners:
            self._write_unidentified_record(owner, raw_json, offset)

    def _find_owners(
        self, raw_json: bytes, type_name: str, default_owner: str, ids_by_url: Mapping[str, str]
    ) -> set[str]:
        """Returns the ids of the patients whom `raw_json` references, without parsing it."""
        subjects = [
            Reference(reference.decode(errors="replace"))
            for reference in set(_SUBJECT_PATTERN.findall(raw_json))
        ]
        if type_name == "Patient" and (match := _ID_PATTERN.search(raw_json)):
            subjects.append(Reference(match[1].decode()))
        owners = {self._resolve_owner(subject, default_owner, ids_by_url) for subject in subjects}
        return owners or {default_owner}


def _read_linked_patient(raw_json: bytes, patient_id: str) -> r.Patient | None:
    """Returns the Patient if it is well formed and has a `link`."""
    if b'"link"' not in raw_json:
        return None
    try:
        patient = decode(raw_json, r.Patient)
    except DECODE_ERRORS:
        return None  # `ChartReader` reports it in the assessment stage.
    patient.id = patient_id
    return patient if patient.link else None


def _resolve_links(patient: r.Patient, ids_by_url: Mapping[str, str]) -> dict[str, str]:
    """Maps each link of `patient` that is a key of `ids_by_url` to its `Patient/id`."""
    urls = (link.reference for link in patient.link or ())
    return {url: f"Patient/{ids_by_url[url]}" for url in urls if url and url in ids_by_url}


def _build_placeholder(offset: int) -> bytes:
    """Returns invalid JSON, distinct for each `offset`, that `ChartReader` reports as malformed."""
    return b"{%d" % offset


def _get_patient_id(resource_id: str, full_url: str) -> str:
    return resource_id or full_url.rpartition("/")[2].removeprefix("urn:uuid:")
