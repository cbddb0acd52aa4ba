"""Builds one patient's Chart from the resources in a ChartReader."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from operator import attrgetter
from typing import Any

from cds_service.domain.chart import (
    Chart,
    Diagnosis,
    Gap,
    Intolerance,
    MappedProcedure,
    Person,
    Prescription,
)
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import MEDICATION_RECORD_TYPES, RESOURCE_TYPES
from cds_service.domain.values import PartialDate
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Reference
from cds_service.fhir.decoding import PARSE_ERRORS
from cds_service.fhir.parsing.answers.form_lookup import NO_FORM
from cds_service.fhir.parsing.answers.parser import VOID_STATUSES, AnswerReader, get_effective_date
from cds_service.fhir.parsing.conditions.parser import read_diagnoses, read_procedure, read_request
from cds_service.fhir.parsing.medications.allergies import read_intolerances
from cds_service.fhir.parsing.medications.ingredients import UnknownDrugError
from cds_service.fhir.parsing.medications.parser import (
    get_record_or_start_date,
    may_have_been_given,
)
from cds_service.fhir.parsing.patient import read_person
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.parsing.record_dates import RecordDateParser
from cds_service.json_decoding import DECODE_ERRORS

_MAX_FORM_DATE_DIFFERENCE_DAYS = 30
_MAX_PANEL_DATE_DIFFERENCE_DAYS = 1
_get_source = attrgetter("source")


class ChartBuilder:
    def __init__(
        self, reader: ChartReader, patient_id: str, *, accepts_missing_subject: bool
    ) -> None:
        """If `accepts_missing_subject`, assigns resources with no subject to `patient_id`."""
        self._reader, self._patient_id = reader, patient_id
        self._accepts_missing_subject = accepts_missing_subject
        self._content, self._calendar = reader.content, reader.calendar
        self.patient_ids = reader.get_merged_ids(patient_id)
        self._patient_reference = f"Patient/{patient_id}"
        self._gaps = list(reader.gaps)
        self._other_patient_resource_count = 0
        self._resolve_reference = reader.resolve_reference

    def build_chart(self, gaps: Iterable[Gap]) -> Chart:
        self._gaps += gaps
        for gap, subject in self._reader.malformed_records:
            if not (subject and subject.reference) or self._is_patient_reference(subject):
                self._gaps.append(gap)
        person = self._read_person()
        self._date_parser = RecordDateParser(self._reader, person.birth_date, self._gaps)
        answer_reader = self._read_answers()
        diagnoses, text_diagnoses = self._read_diagnoses(person.birth_date)
        prescriptions = sorted(self._read_prescriptions(), key=_get_source)
        procedures = sorted(self._read_procedures(), key=_get_source)
        intolerances = sorted(self._read_intolerances(), key=_get_source)
        requests = sorted(self._read_requests(), key=_get_source)
        return Chart(
            patient_id=self._patient_id,
            person=person,
            answers=self._date_parser.repair_answers(answer_reader.answers),
            diagnoses=tuple(diagnoses),
            prescriptions=tuple(prescriptions),
            procedures=tuple(procedures),
            gaps=tuple(sorted({*self._gaps, *answer_reader.gaps})),
            other_patient_resource_count=self._other_patient_resource_count,
            intolerances=tuple(intolerances),
            requested_procedures=tuple(requests),
            text_answers=self._date_parser.repair_answers(answer_reader.text_answers),
            text_diagnoses=tuple(text_diagnoses),
        )

    def _select_patient_resources(self, resource_type: str) -> Iterator[tuple[str, Any]]:
        """Yields the patient's (source, resource) pairs, and reports or counts the others."""
        if not (resource_by_source := self._reader.resources.get(resource_type)):
            return
        records: Iterable[tuple[str, Any]] = resource_by_source.items()
        if conflicting_sources := self._reader.versions.conflicting_sources:
            # The current version is unknown, so read all: a warning in any version is kept.
            get_conflicting_versions = self._reader.versions.get_conflicting_versions
            records = [
                (source, version)
                for source, preferred_version in records
                for version in (preferred_version, *get_conflicting_versions(source))
            ]
        for source, resource in records:
            subject = resource.subject
            if subject is None or not subject.reference:
                if self._accepts_missing_subject:
                    yield source, resource
                else:
                    self._report_unreadable(resource_type, source, GapReason.SUBJECT_MISSING)
            elif subject.reference == self._patient_reference or self._is_patient_reference(
                subject
            ):
                if source in conflicting_sources:
                    self._report_unreadable(resource_type, source, GapReason.DUPLICATE_ID)
                yield source, resource
            elif self._is_unresolvable_subject(subject):
                self._report_unreadable(resource_type, source, GapReason.SUBJECT_MISSING)
            else:
                self._other_patient_resource_count += 1

    def _is_patient_reference(self, subject: Reference) -> bool:
        return self._reader.resolve_subject_id(subject) in self.patient_ids

    def _is_unresolvable_subject(self, subject: Reference) -> bool:
        """Returns whether `subject` is a search, a contained Patient or an unknown URN."""
        subject_id = self._reader.resolve_subject_id(subject)
        if self._resolve_reference(subject.reference).startswith("urn:"):
            return f"Patient/{subject_id}" not in self._reader.resources["Patient"]
        return "?" in subject.reference or subject_id.startswith(("#", "patient/"))

    def _report_unreadable(
        self, resource_type: str, source: str, reason: GapReason = GapReason.MALFORMED_FIELD
    ) -> None:
        self._gaps.append(
            Gap(RESOURCE_TYPES[resource_type].source, "unreadable", reason, resource=source)
        )

    def _report_unknown_drug(
        self,
        resource_type: str,
        source: str,
        error: UnknownDrugError,
        record_date: PartialDate | None,
        is_active: bool,
    ) -> None:
        day = record_date.first_day if record_date else date.min
        self._gaps.append(
            Gap(
                RESOURCE_TYPES[resource_type].source,
                "unrecognised",
                error.reason,
                parameters=error.parameters,
                resource=source,
                day=day,
                is_active_drug=is_active,
            )
        )

    def _read_person(self) -> Person:
        patients = self._reader.resources["Patient"]
        patient_sources = sorted(patients.keys() & {f"Patient/{id_}" for id_ in self.patient_ids})
        self._other_patient_resource_count += len(patients) - len(patient_sources)
        if not patient_sources:
            return Person()
        source = (
            self._patient_reference
            if self._patient_reference in patient_sources
            else patient_sources[0]
        )
        if source in self._reader.versions.conflicting_sources:
            self._report_unreadable("Patient", source, GapReason.DUPLICATE_ID)
        try:
            return read_person(patients[source], self._content, self._calendar)
        except PARSE_ERRORS:
            self._report_unreadable("Patient", source)
            return Person()

    def _read_answers(self) -> AnswerReader:
        answer_reader, forms = AnswerReader(self._content), self._reader.index_forms()
        dates: dict[str, PartialDate | None] = {}
        for source, response in self._select_patient_resources("QuestionnaireResponse"):
            if response.status not in VOID_STATUSES:
                record_date = dates[source] = self._date_parser.read_date(
                    "QuestionnaireResponse", source, response.authored
                )
                try:
                    form = self._reader.find_form(response, forms)
                except DECODE_ERRORS:
                    form = NO_FORM
                    self._report_unreadable("QuestionnaireResponse", source)
                answer_reader.add_response(response, form, source, record_date)

        observations = [
            (
                source,
                observation,
                self._date_parser.read_date("Observation", source, get_effective_date(observation)),
            )
            for source, observation in self._select_patient_resources("Observation")
            if observation.status not in VOID_STATUSES
        ]
        dates |= {source: record_date for source, _, record_date in observations}
        dated_observations = []
        panel_dates: dict[str, PartialDate | None] = {}
        for source, observation, record_date in observations:
            if observation.derived_from:
                parent_dates = (
                    dates.get(self._resolve_reference(parent.reference))
                    for parent in observation.derived_from
                )
                record_date = _select_answer_date(
                    record_date,
                    next(filter(None, parent_dates), None),
                    _MAX_FORM_DATE_DIFFERENCE_DAYS,
                )
            dated_observations.append((source, observation, record_date))
            for member in observation.has_member:
                is_contained = member.reference.startswith("#")
                prefix = source.partition("#")[0] if is_contained else ""
                panel_dates[prefix + self._resolve_reference(member.reference)] = record_date
        for source, observation, record_date in dated_observations:
            if source in panel_dates:
                record_date = _select_answer_date(
                    record_date, panel_dates[source], _MAX_PANEL_DATE_DIFFERENCE_DAYS
                )
            answer_reader.add_observation(observation, source, record_date)
        answer_reader.report_empty_panels()
        return answer_reader

    def _read_diagnoses(
        self, birth_date: PartialDate | None
    ) -> tuple[list[Diagnosis], list[Diagnosis]]:
        """Returns the coded diagnoses, and the diagnoses matched only by text."""
        coded_diagnoses: list[Diagnosis] = []
        text_diagnoses: list[Diagnosis] = []
        for source, condition in self._select_patient_resources("Condition"):
            try:
                coded_matches, text_matches = read_diagnoses(
                    condition, source, self._content, self._calendar, birth_date
                )
            except PARSE_ERRORS:
                self._report_unreadable("Condition", source)
                # Retry with fewer fields: a bad date must not hide bipolar illness or an attempt.
                minimal_condition = resources.Condition(code=condition.code)
                with suppress(*PARSE_ERRORS):
                    self._calendar.parse_date(condition.recorded_date)
                    minimal_condition = resources.Condition(
                        code=condition.code, recorded_date=condition.recorded_date
                    )
                coded_matches, text_matches = read_diagnoses(
                    minimal_condition, source, self._content, self._calendar, birth_date
                )
            coded_diagnoses += map(self._date_parser.repair_diagnosis, coded_matches)
            text_diagnoses += map(self._date_parser.repair_diagnosis, text_matches)
        return sorted(coded_diagnoses, key=_get_source), sorted(text_diagnoses, key=_get_source)

    def _read_prescriptions(self) -> Iterator[Prescription]:
        records = [
            (resource_type, source, record)
            for resource_type in MEDICATION_RECORD_TYPES
            for source, record in self._select_patient_resources(resource_type)
        ]
        if not records:
            return
        prescription_parser = self._reader.create_prescription_parser()
        for resource_type, source, record in records:
            if not may_have_been_given(record):
                continue
            try:
                prescriptions = prescription_parser.parse_record(record, source)
                if any(
                    self._date_parser.is_future(prescription.authored_date)
                    for prescription in prescriptions
                ):
                    raise ValueError("the record is dated in the future")
                yield from prescriptions
            except UnknownDrugError as error:
                record_date = self._date_parser.read_date(
                    resource_type, source, get_record_or_start_date(record)
                )
                self._report_unknown_drug(
                    resource_type, source, error, record_date, is_active=record.status == "active"
                )
            except PARSE_ERRORS:
                self._report_unreadable(resource_type, source)
                yield from prescription_parser.parse_undated_record(record, source)

    def _read_intolerances(self) -> Iterator[Intolerance]:
        for source, allergy in self._select_patient_resources("AllergyIntolerance"):
            date_text = allergy.recorded_date or allergy.onset_date_time
            record_date = self._date_parser.read_date("AllergyIntolerance", source, date_text)
            try:
                yield from read_intolerances(allergy, source, record_date, self._content)
            except UnknownDrugError as error:
                self._report_unknown_drug(
                    "AllergyIntolerance", source, error, record_date, is_active=True
                )

    def _read_requests(self) -> Iterator[MappedProcedure]:
        for source, request in self._select_patient_resources("ServiceRequest"):
            if request.status == "draft" or request.intent == "proposal":
                continue
            try:
                if mapped_request := read_request(request, source, self._content, self._calendar):
                    yield mapped_request
            except PARSE_ERRORS:
                self._report_unreadable("ServiceRequest", source)

    def _read_procedures(self) -> Iterator[MappedProcedure]:
        for source, procedure in self._select_patient_resources("Procedure"):
            try:
                if mapped_procedure := read_procedure(
                    procedure, source, self._content, self._calendar
                ):
                    yield mapped_procedure
            except PARSE_ERRORS:
                self._report_unreadable("Procedure", source)


def _select_answer_date(
    own_date: PartialDate | None, parent_date: PartialDate | None, max_difference_days: int
) -> PartialDate | None:
    """Returns the date of an answer's form or panel, `parent_date`, if there is one.

    Returns `own_date` instead if the two differ by more than `max_difference_days`.
    """
    if (
        own_date
        and parent_date
        and abs((own_date.first_day - parent_date.first_day).days) > max_difference_days
    ):
        return own_date
    return parent_date or own_date
