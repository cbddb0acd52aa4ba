"""Loads each patient's Chart from a partition, with the same `ChartReader` as the hooks."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart, Gap
from cds_service.domain.errors import InputError
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.dates import Calendar
from cds_service.fhir.parsing.answers.form_items import FormDefinition
from cds_service.fhir.parsing.chart_loading import load_chart
from cds_service.fhir.parsing.duplicate_versions import VersionIndex
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.population.assessment.shared_resources import (
    SharedResourceStore,
    write_shared_resources,
)
from cds_service.population.plan import plan_scan
from cds_service.population.scan.partitioning import NO_OWNER, ExtraResources, SpillRecord
from cds_service.population.scan.scanner import list_file_problems, scan_ranges
from cds_service.population.scan.spill_files import read_partition


class ChartLoadResult(NamedTuple):
    chart: Chart
    unreadable_records: list[tuple[SpillRecord, Gap]]
    """Each record that could not be read in full, with the gap that it caused."""
    has_missing_medication: bool
    """An order references a Medication that the export lacks."""


class _ExportChartReader(ChartReader):
    """Adds the export's shared forms, which `store` parses once for all patients."""

    store: SharedResourceStore

    def index_forms(self) -> dict[str, FormDefinition]:
        if not self.resources["QuestionnaireResponse"]:
            return {}
        patient_forms, shared_forms = super().index_forms(), self.store.shared_forms
        return shared_forms | patient_forms if patient_forms else shared_forms


def iter_charts(source: Path, content: Content) -> Iterator[Chart]:
    """Yields every chart in `source`, in bounded memory. Raises InputError for a damaged file."""
    plan, calendar = plan_scan(source), Calendar(content.time_zone)
    with tempfile.TemporaryDirectory() as directory_name:
        work_directory = Path(directory_name)
        scans = [
            scan_ranges(plan, step_index, work_directory, content, ExtraResources())
            for step_index in range(len(plan.scan_steps))
        ]
        if problems := list_file_problems(plan, scans):
            raise InputError(problems[0])
        spill_names = write_shared_resources(work_directory, scans, plan, content)
        with closing(SharedResourceStore(work_directory, content)) as store:
            for partition_index in range(plan.partition_count):
                for owner, records in iter_patient_records(
                    work_directory, spill_names, partition_index, store
                ):
                    if owner != NO_OWNER:
                        yield load_export_chart(owner, records, store, content, calendar).chart


def iter_patient_records(
    work_directory: Path,
    spill_names: Iterable[str],
    partition_index: int,
    store: SharedResourceStore,
) -> Iterator[tuple[str, list[SpillRecord]]]:
    """Yields (owner, records), without deletions, retired patients or exact duplicates.

    All versions of a resource remain, for `ChartReader` to choose among.
    """
    records_by_owner: dict[str, dict[tuple[bytes, str], SpillRecord]] = defaultdict(dict)
    for spill_name in spill_names:
        for record in read_partition(work_directory / spill_name, partition_index):
            if record.reference not in store.deleted_references:
                duplicate_key = record.raw_json, record.full_url
                records_by_owner[record.owner].setdefault(duplicate_key, record)
    for owner in sorted(records_by_owner):
        if f"Patient/{owner}" not in store.deleted_references and not store.is_retired(owner):
            yield owner, list(records_by_owner.pop(owner).values())


def select_latest_versions(records: Iterable[SpillRecord]) -> list[bytes]:
    """Returns the JSON of the latest version of each resource."""
    versions = VersionIndex()
    latest_json: dict[str | bytes, bytes] = {}
    for record in records:
        reference, raw_json = record.reference, record.raw_json
        if reference:
            latest_json[reference] = versions.add_version(reference, raw_json, raw_json)
        else:
            latest_json[raw_json] = raw_json
    return list(latest_json.values())


def load_export_chart(
    patient_id: str,
    records: Sequence[SpillRecord],
    store: SharedResourceStore,
    content: Content,
    calendar: Calendar,
) -> ChartLoadResult:
    reader = _ExportChartReader(content, calendar)
    reader.store, reader.base_url = store, store.base_url
    reader.gaps += store.export_gaps.chart_gaps
    unreadable_records: list[tuple[SpillRecord, Gap]] = []
    for record in records:
        reader.add_resource(record.raw_json, full_url=record.full_url)
        if len(reader.malformed_records) > len(unreadable_records):
            unreadable_records.append((record, reader.malformed_records[-1].gap))
    if store.export_gaps.has_lost_questionnaires and reader.find_missing_questionnaires(patient_id):
        reader.report_gap(
            Gap("questionnaireResponses", "partial", GapReason.QUESTIONNAIRE_NOT_EXPORTED)
        )
    has_missing_medication = False
    for reference in sorted(reader.find_missing_medications()):
        medication_versions = store.find_medication_versions(reference)
        has_missing_medication |= not medication_versions
        for raw_json, full_url in medication_versions:
            reader.add_resource(raw_json, full_url=full_url)
    chart = load_chart(reader, patient_id, "export")
    if chart.gaps:
        # Add the records that were decoded, but that `load_chart` could not interpret.
        gaps_by_reference = {gap.resource: gap for gap in chart.gaps if gap.kind == "unreadable"}
        reported_references = {record.reference for record, _ in unreadable_records}
        unreported_references = gaps_by_reference.keys() - reported_references - {""}
        unreadable_records += [
            (record, gaps_by_reference[record.reference])
            for record in records
            if record.reference in unreported_references
        ]
    return ChartLoadResult(chart, unreadable_records, has_missing_medication)
