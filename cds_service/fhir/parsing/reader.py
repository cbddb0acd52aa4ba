"""Collects the relevant resources, entry by entry, and resolves their references."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from hashlib import blake2s
from typing import Any

from msgspec import Raw
from msgspec.structs import asdict

from cds_service.content.catalog import Content
from cds_service.domain.chart import Gap
from cds_service.domain.errors import InputError
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import FILE_SOURCE, MEDICATION_RECORD_TYPES, RESOURCE_TYPES
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Reference, to_relative_reference
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import GENERATED_ID_PREFIX, decode, decode_resource
from cds_service.fhir.parsing.answers.form_items import FormDefinition
from cds_service.fhir.parsing.answers.form_lookup import NO_FORM, find_form, index_forms
from cds_service.fhir.parsing.answers.parser import AnswerReader
from cds_service.fhir.parsing.base_urls import get_base_url, select_base_url
from cds_service.fhir.parsing.contained import extract_contained_resources, has_contained_key
from cds_service.fhir.parsing.drafts import MALFORMED_DRAFT, DraftOrder, DraftsResult, read_drafts
from cds_service.fhir.parsing.duplicate_versions import VersionIndex
from cds_service.fhir.parsing.malformed_records import MalformedRecord, inspect_malformed_record
from cds_service.fhir.parsing.medications.ingredients import find_unresolved_reference
from cds_service.fhir.parsing.medications.parser import PrescriptionParser
from cds_service.fhir.parsing.operation_outcomes import read_outcome_gaps
from cds_service.fhir.parsing.patient_merges import find_survivors, get_replacements
from cds_service.fhir.parsing.relevance import find_relevant_type
from cds_service.fhir.parsing.resource_structs import RESOURCE_STRUCTS
from cds_service.fhir.parsing.type_names import is_misspelled_type
from cds_service.fhir.projections import SubjectProjection, TypeProjection
from cds_service.json_decoding import DECODE_ERRORS, MAX_BUNDLE_DEPTH

_TYPE_NAME = re.compile("[A-Z][a-z][A-Za-z]+")


class ChartReader:
    """Accepts resources in any order, because references are resolved on demand."""

    def __init__(self, content: Content, calendar: Calendar) -> None:
        self.content, self.calendar = content, calendar
        self.resources: dict[str, dict[str, Any]] = defaultdict(dict)
        self.subjects: dict[tuple[str, str], set[str]] = defaultdict(set)
        """The subject references that were read, by source key and resource type."""
        self.base_url = ""
        """The base URL of the FHIR server that the resources come from, or "" if unknown."""
        self._full_urls: dict[str, str] = {}
        self._drafts: list[tuple[str, DraftOrder]] = []
        self.versions = VersionIndex()
        self._draft_gaps: list[Gap] = []
        self.gaps: list[Gap] = []
        self.malformed_records: list[MalformedRecord] = []

    def report_gap(self, gap: Gap) -> None:
        self.gaps.append(gap)

    def add_resource(
        self, raw: bytes | Raw, source_key: str = FILE_SOURCE, full_url: str = "", depth: int = 0
    ) -> None:
        """Adds a resource or a Bundle. Errors are reported as gaps under `source_key`."""
        try:
            resource_type = find_relevant_type(raw, self.content)
            if resource_type is None:
                return
            if resource_type in RESOURCE_TYPES:
                resource: Any = decode_resource(raw, RESOURCE_STRUCTS[resource_type])
                source = _build_source(resource_type, resource.id, full_url, raw)
                self._store_resource(resource_type, source, resource, raw, source_key)
                if full_url:
                    self._full_urls[full_url] = source
            elif resource_type == "Bundle" and depth < MAX_BUNDLE_DEPTH:
                self._add_raw_bundle(raw, source_key, depth + 1)
            elif resource_type == "Bundle":
                self.report_gap(Gap(source_key, "unreadable", GapReason.NESTED_BUNDLES))
            elif resource_type == "OperationOutcome":
                outcome = decode(raw, resources.OperationOutcome)
                self.gaps += read_outcome_gaps(outcome, source_key, self.content.site)
            elif not _TYPE_NAME.fullmatch(resource_type) or _is_misspelled_record(
                resource_type, raw
            ):
                self.report_gap(Gap(source_key, "unreadable", GapReason.INVALID_RESOURCE_TYPE))
            # Add contained resources last, so that a malformed one cannot discard its container.
            if resource_type != "Bundle" and has_contained_key(raw):
                self._add_contained(raw, source_key, full_url)
        except DECODE_ERRORS as error:
            self._report_malformed_record(raw, source_key, error)

    def _store_resource(
        self, resource_type: str, source: str, resource: Any, raw: bytes | Raw, source_key: str
    ) -> None:
        self.resources[resource_type][source] = self.versions.add_version(source, resource, raw)
        if (subject := getattr(resource, "subject", None)) and subject.reference:
            self.subjects[source_key, resource_type].add(subject.reference)

    def _add_contained(self, container: bytes | Raw, source_key: str, full_url: str) -> None:
        """Stores each contained resource as `Type/id#id`, with the version of `container`."""
        header = decode(container, TypeProjection)
        prefix = _build_source(header.resource_type, header.id, full_url, container)
        for index, raw in enumerate(extract_contained_resources(container)):
            try:
                if resource_type := find_relevant_type(raw, self.content):
                    resource: Any = decode(raw, RESOURCE_STRUCTS[resource_type])
                    source = f"{prefix}#{resource.id or index}"
                    self._store_resource(resource_type, source, resource, container, source_key)
            except DECODE_ERRORS as error:
                self._report_malformed_record(raw, source_key, error)

    def add_bundle(self, bundle: resources.Bundle, source_key: str, depth: int = 1) -> None:
        for entry in bundle.entry or ():
            if entry.resource:
                self.add_resource(entry.resource, source_key, entry.full_url, depth)
            elif entry.resource_type:
                self.report_gap(Gap(source_key, "unreadable", GapReason.ENTRY_WITHOUT_RESOURCE))
            elif entry.response and entry.response.status.startswith(("4", "5")):
                self.report_gap(Gap(source_key, "partial", GapReason.BATCH_REQUEST_FAILED))

    def _add_raw_bundle(self, raw: bytes | Raw, source_key: str, depth: int) -> None:
        try:
            bundle = decode(raw, resources.Bundle)
        except DECODE_ERRORS as error:
            self._report_malformed_record(raw, source_key, error)
            entries = []
            for raw_entry in decode(raw, resources.RawBundleEntries).entry or ():
                with suppress(*DECODE_ERRORS):
                    entries.append(decode(raw_entry, resources.BundleEntry))
            bundle = resources.Bundle("Bundle", tuple(entries))
        if depth > 1 and bundle.next_url:
            self.report_gap(Gap(source_key, "partial", GapReason.BUNDLE_PAGE_MISSING))
        self.add_bundle(bundle, source_key, depth)

    def add_drafts(self, bundle: resources.Bundle) -> None:
        for entry in bundle.entry or ():
            try:
                header = decode(entry.resource, TypeProjection)
                source = _build_source(
                    header.resource_type, header.id, entry.full_url, entry.resource
                )
                if header.resource_type == "MedicationRequest":
                    if find_relevant_type(entry.resource, self.content):
                        self._drafts.append((source, self._decode_medication_draft(entry.resource)))
                elif header.resource_type == "ServiceRequest":
                    if find_relevant_type(entry.resource, self.content):
                        self._drafts.append(
                            (source, decode(entry.resource, resources.ServiceRequest))
                        )
                elif header.resource_type == "Medication":
                    self.add_resource(entry.resource, "medicationRequests", entry.full_url)
                if entry.full_url:
                    self._full_urls[entry.full_url] = source
            except DECODE_ERRORS:
                self._draft_gaps.append(MALFORMED_DRAFT)

    def _decode_medication_draft(self, raw: Raw) -> resources.MedicationRequest:
        try:
            return decode_resource(raw, resources.MedicationRequest)
        except DECODE_ERRORS:
            # Keep the drug, so that an MAOI is still checked if its dosage is malformed.
            minimal_request = decode(raw, resources.MinimalMedicationRequest)
            self._draft_gaps.append(MALFORMED_DRAFT)
            return resources.MedicationRequest(**asdict(minimal_request))

    def _report_malformed_record(self, raw: bytes | Raw, source_key: str, error: Exception) -> None:
        if record := inspect_malformed_record(raw, source_key, error):
            self.malformed_records.append(record)

    def list_patient_ids(self) -> list[str]:
        """Returns the ids of the Patients read or, if there are none, of the resources' subjects.

        Merged Patients count once, under the surviving id.
        """
        if self.resources["Patient"]:
            survivors = self.find_survivors()
            ids = (source.removeprefix("Patient/") for source in self.resources["Patient"])
            return sorted({survivors.get(id_, id_) for id_ in ids})
        return sorted(
            {*self.resolve_subject_ids(references) for references in self.subjects.values()}
        )

    def get_merged_ids(self, patient_id: str) -> frozenset[str]:
        """Returns `patient_id` and every id that was merged with it."""
        survivors = self.find_survivors()
        survivor = survivors.get(patient_id, patient_id)
        return frozenset(
            {
                survivor,
                *(id_ for id_, replacing_id in survivors.items() if replacing_id == survivor),
            }
        )

    def find_survivors(self) -> dict[str, str]:
        """Maps each retired id to the id that replaced it."""
        linked_patients = [
            patient for patient in self.resources["Patient"].values() if patient.link
        ]
        if not linked_patients:
            return {}
        base_url = self.base_url or self._infer_base_url()
        return find_survivors(
            *get_replacements(patient, self._full_urls, base_url) for patient in linked_patients
        )

    def _infer_base_url(self) -> str:
        """Returns the base URL common to Patient URLs and subject references, or else ""."""
        urls = {*references for references in self.subjects.values()}.union(self._full_urls)
        return select_base_url(set(map(get_base_url, urls)))

    def get_only_patient_id(self) -> str:
        patient_ids = self.list_patient_ids()
        if len(patient_ids) == 1:
            return patient_ids[0]
        if not patient_ids:
            raise InputError("No Patient, and no readable resource about one, was found.")
        raise InputError(
            f"Found {len(patient_ids)} patients, and this takes one. Name one by its id."
        )

    def resolve_subject_id(self, subject: Reference) -> str:
        reference = self.resolve_reference(subject.reference)
        return reference.removeprefix("Patient/").removeprefix("urn:uuid:")

    def resolve_subject_ids(self, references: Iterable[str]) -> set[str]:
        return {self.resolve_subject_id(Reference(reference)) for reference in references}

    def resolve_reference(self, reference: str) -> str:
        return self._full_urls.get(reference) or to_relative_reference(reference)

    def index_medications(self) -> dict[str, resources.Medication]:
        """Returns the Medications by `Type/id` and by full URL.

        A Medication with conflicting versions is omitted, so its drug is reported as unidentified.
        """
        all_medications = self.resources["Medication"]
        if not all_medications:
            return {}
        medications = {
            source: medication
            for source, medication in all_medications.items()
            if not self.versions.get_conflicting_versions(source)
        }
        return medications | {
            url: medications[source]
            for url, source in self._full_urls.items()
            if source in medications
        }

    def find_missing_medications(self) -> set[str]:
        """Returns the references to Medications that have not been read."""
        records = [
            *self.resources[resource_type].values() for resource_type in MEDICATION_RECORD_TYPES
        ]
        records += [draft for _, draft in self._drafts if isinstance(draft, resources.DrugRecord)]
        medications = self.index_medications()
        return set(
            filter(None, (find_unresolved_reference(record, medications) for record in records))
        )

    def create_prescription_parser(self) -> PrescriptionParser:
        return PrescriptionParser(
            self.content,
            self.calendar,
            self.index_medications(),
            self.resources["Condition"],
            self.resolve_reference,
        )

    def find_missing_questionnaires(self, patient_id: str) -> set[str]:
        """Returns the URLs of the unread Questionnaires that the patient's answers need."""
        missing_urls, forms = set(), self.index_forms()
        for source, response in self.resources["QuestionnaireResponse"].items():
            url = response.questionnaire
            is_about_patient = (
                response.subject and self.resolve_subject_id(response.subject) == patient_id
            )
            if is_about_patient and url and url not in missing_urls and not url.startswith("#"):
                is_form_missing = self.find_form(response, forms) is NO_FORM
                if is_form_missing and not AnswerReader(self.content).add_response(
                    response, NO_FORM, source, None
                ):
                    missing_urls.add(url)
        return missing_urls

    def index_forms(self) -> dict[str, FormDefinition]:
        terminologies = [
            *self.resources["ValueSet"].values(),
            *self.resources["CodeSystem"].values(),
        ]
        return index_forms(self.resources["Questionnaire"], terminologies, self.content)

    def find_form(
        self, response: resources.QuestionnaireResponse, forms: dict[str, FormDefinition]
    ) -> FormDefinition:
        return find_form(response, forms, self.resolve_reference, self.content)

    def read_drafts(self, selections: Collection[str] | None = None) -> DraftsResult:
        """Returns the mapped unsigned orders, and gaps for those that could not be read.

        If `selections` is None, every order is selected.
        """
        selected_sources = (
            None if selections is None else set(map(self.resolve_reference, selections))
        )
        drafts, gaps = read_drafts(
            self._drafts, selected_sources, self.create_prescription_parser()
        )
        return drafts, self._draft_gaps + gaps


def _is_misspelled_record(resource_type: str, raw: bytes | Raw) -> bool:
    if not is_misspelled_type(resource_type, RESOURCE_TYPES):
        return False
    references = decode(raw, SubjectProjection)
    return bool(references.subject or references.patient)


def _build_source(resource_type: str, resource_id: str, full_url: str, raw: bytes | Raw) -> str:
    """Returns `Type/id`. A missing id becomes a content hash, so that duplicates count once."""
    stated_id = resource_id or full_url.rpartition("/")[2].removeprefix("urn:uuid:")
    if stated_id:
        return f"{resource_type}/{stated_id}"
    return f"{resource_type}/{GENERATED_ID_PREFIX}{blake2s(raw, digest_size=6).hexdigest()}"
