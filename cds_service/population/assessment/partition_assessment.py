"""The assessment step: assesses the patients of one partition."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.assessment import assess
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart, Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import FILE_SOURCE
from cds_service.domain.results import Finding
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.identifiers import find_record_number
from cds_service.fhir.projections import TypeProjection
from cds_service.fhir.serialization.risk_assessment import build_risk_assessments
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.logs import get_error_fields
from cds_service.population.assessment.chart_loading import (
    iter_patient_records,
    load_export_chart,
    select_latest_versions,
)
from cds_service.population.assessment.measure_evaluation import MeasureRow, build_measure_row
from cds_service.population.assessment.rows import PatientRow, build_failure_row, build_row
from cds_service.population.assessment.shared_resources import SharedResourceStore
from cds_service.population.assessment.skippable_charts import can_skip_assessment
from cds_service.population.assessment.statistics import PopulationCounters
from cds_service.population.plan import JobPlan
from cds_service.population.scan.partitioning import NO_OWNER, SpillRecord

_log = logging.getLogger(__name__)
# HL7's security label for test data.
_TEST_DATA_LABEL = {"system": "http://terminology.hl7.org/CodeSystem/v3-ActReason", "code": "HTEST"}


class UnreadableRecord(Struct, array_like=True, gc=False):
    file_index: int
    offset: int
    patient_id: str
    reason: str


class PartitionResult(Struct):
    rows: list[PatientRow] = []
    risk_assessments: list[bytes] = []
    measure_rows: list[MeasureRow] = []
    unreadable_records: list[UnreadableRecord] = []
    counts: dict[str, dict[str, int]] = {}
    """The contents of the partition's `PopulationCounters`."""


def assess_partition(
    plan: JobPlan,
    partition_index: int,
    work_directory: Path,
    spill_names: Iterable[str],
    content: Content,
) -> PartitionResult:
    with closing(SharedResourceStore(work_directory, content)) as store:
        assessor = _PartitionAssessor(plan, store, content)
        for owner, records in iter_patient_records(
            work_directory, spill_names, partition_index, store
        ):
            assessor.add_records(owner, records)
    assessor.result.counts = {name: dict(counter) for name, counter in assessor.counters.items()}
    return assessor.result


def _should_list_patient(finding: Finding) -> bool:
    """Returns False for a source that the export lacks, which the summary reports once."""
    return (finding.code, finding.indicator) != ("incompletedata", "info")


def _add_gaps(chart: Chart, gaps: Sequence[Gap]) -> Chart:
    return replace(chart, gaps=tuple(sorted({*chart.gaps, *gaps}))) if gaps else chart


def _select_patient_resources(patient_id: str, records: Sequence[SpillRecord]) -> list[bytes]:
    """Returns the latest Patient or, if the export lacks a merge's survivor, the retired ones."""
    reference = f"Patient/{patient_id}"
    resources = select_latest_versions(
        record for record in records if record.reference == reference
    )
    return resources or select_latest_versions(
        record for record in records if record.reference.startswith("Patient/")
    )


def _find_record_number(patient_resources: Iterable[bytes]) -> str | None:
    return next(filter(None, map(find_record_number, patient_resources)), None)


class _PartitionAssessor:
    def __init__(self, plan: JobPlan, store: SharedResourceStore, content: Content) -> None:
        self._plan, self._store, self._content = plan, store, content
        self._calendar = Calendar(
            content.time_zone, plan.as_of if plan.is_live else None, plan.as_of
        )
        self.result, self.counters = PartitionResult(), PopulationCounters()
        self._totals, self._phase_counts = self.counters["totals"], self.counters["phases"]

    def add_records(self, owner: str, records: Sequence[SpillRecord]) -> None:
        if owner == NO_OWNER:
            self._add_unowned_records(records)
            return
        patient_resources = _select_patient_resources(owner, records)
        is_simulated = any(b'"HTEST"' in resource for resource in patient_resources)
        self._totals["patients"] += 1
        self._totals["simulated_patients"] += is_simulated
        try:
            self._assess_patient(owner, records, patient_resources, is_simulated)
        except Exception as error:
            # One chart must not fail the partition. Omit the error's text: it may quote the chart.
            log_fields = get_error_fields(error)
            _log.error("An assessment failed with %(error)s at %(frames)s", log_fields)
            self._totals["failed_assessments"] += 1
            row = build_failure_row(owner, _find_record_number(patient_resources), self._content)
            self.result.rows.append(row)

    def _assess_patient(
        self,
        patient_id: str,
        records: Sequence[SpillRecord],
        patient_resources: Sequence[bytes],
        is_simulated: bool,
    ) -> None:
        content, result, as_of = self._content, self.result, self._plan.as_of
        load_result = load_export_chart(patient_id, records, self._store, content, self._calendar)
        for record, gap in load_result.unreadable_records:
            result.unreadable_records.append(
                UnreadableRecord(record.file_index, record.offset, patient_id, describe_gap(gap))
            )
        self._totals["patients_missing_medications"] += load_result.has_missing_medication
        year = self._plan.measure_year
        if year and any(record.reference == f"Patient/{patient_id}" for record in records):
            result.measure_rows.append(build_measure_row(patient_id, records, year, content))
        if can_skip_assessment(load_result.chart, content):
            self._phase_counts["none"] += 1
            return
        chart = _add_gaps(load_result.chart, self._store.export_gaps.notices)
        assessment = assess(chart, content, as_of)
        if assessment.phase != "none" or any(map(_should_list_patient, assessment.findings)):
            # This needs a second assessment. With these gaps, `merge_text_findings` can replace
            # the finding that lists the patient, so that result cannot decide who is listed.
            if listed_patient_gaps := self._store.export_gaps.listed_patient_gaps:
                assessment = assess(_add_gaps(chart, listed_patient_gaps), content, as_of)
            row = build_row(assessment, _find_record_number(patient_resources), content)
            metadata = {"meta": {"security": [_TEST_DATA_LABEL]}} if is_simulated else {}
            result.risk_assessments += [
                json.encode(resource | metadata)
                for resource in build_risk_assessments(assessment, content)
            ]
            self.counters.add_assessment(assessment, content)
            result.rows.append(row)
        self._phase_counts[assessment.phase] += 1

    def _add_unowned_records(self, records: Sequence[SpillRecord]) -> None:
        for record in records:
            try:
                decode(record.raw_json, TypeProjection)
                reason = describe_gap(Gap(FILE_SOURCE, "unreadable", GapReason.SUBJECT_MISSING))
            except DECODE_ERRORS:
                reason = "a record is malformed, and names no patient"
                self._totals["unowned_malformed_records"] += 1
            self._totals["unowned_records"] += 1
            self._totals["unowned_clinical_records"] += self._has_clinical_data(record)
            self.result.unreadable_records.append(
                UnreadableRecord(record.file_index, record.offset, NO_OWNER, reason)
            )

    def _has_clinical_data(self, record: SpillRecord) -> bool:
        """Returns True if `record` has a mapped answer or diagnosis, unlike an anonymous survey."""
        try:
            fields = json.decode(record.raw_json, type=dict[str, Raw])
        except DECODE_ERRORS:
            return False
        # Without its subject, the record loads into the chart of an arbitrary patient.
        fields.pop("subject", None)
        records = [replace(record, raw_json=json.encode(fields))]
        chart = load_export_chart(
            "anyone", records, self._store, self._content, self._calendar
        ).chart
        return bool(chart.answers or chart.diagnoses)
