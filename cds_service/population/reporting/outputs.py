"""Combines the partitions' results, and writes the output files."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import polars as pl
from msgspec import json
from msgspec.structs import astuple

from cds_service.atomic_files import open_private_file, write_private_file
from cds_service.bulk_data.export_files import UnreadableFileError, read_blocks
from cds_service.content.catalog import Content
from cds_service.population.assessment.partition_assessment import UnreadableRecord
from cds_service.population.assessment.rows import PatientRow
from cds_service.population.assessment.statistics import PopulationCounters
from cds_service.population.job import PopulationJob
from cds_service.population.plan import JobPlan
from cds_service.population.reporting.html_report import UnreadableRow, write_report
from cds_service.population.reporting.summary import NoPatientsError, Summary, build_summary
from cds_service.tables.writing import write_csv

_MAX_UNREADABLE_ROW_COUNT = 500_000
_SUMMARY_FILE_NAME = "summary.json"
_OPTIONAL_FILE_NAMES = ("cms159.csv", "unreadable.csv")
_NON_STRING_DTYPES = {
    "score": pl.Int64,
    "score_date": pl.Date,
    "failed_trials": pl.Int64,
    "withholds_reassurance": pl.Boolean,
}
_PREDICTION_DTYPES = {
    "status": pl.String,
    "estimate": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
}
# In `patients.csv`, the models' columns follow these.
_LEADING_COLUMNS = ("patient", "phase", "findings")
_MEASURE_COLUMNS = ("denominator", "excluded", "numerator")
_MEASURE_SCHEMA = {"patient": pl.String, **dict.fromkeys(_MEASURE_COLUMNS, pl.Int8)}
_UNREADABLE_COLUMNS = ("file", "line", "byte", "patient", "reason")


def write_outputs(
    job: PopulationJob, download_problems: Sequence[str], output_directory: Path
) -> Summary:
    staging_directory = Path(tempfile.mkdtemp(dir=job.work_directory))
    counters, patient_frames, measure_frames = PopulationCounters(), [], []
    unreadable_records: list[UnreadableRecord] = []
    with open_private_file(staging_directory / "RiskAssessment.ndjson") as risk_file:
        for step in job.list_steps("assess"):
            result = job.read_partition_result(step)
            risk_file.writelines(line + b"\n" for line in result.risk_assessments)
            patient_frames.append(_build_patient_frame(result.rows, job.content))
            measure_frames.append(pl.DataFrame(result.measure_rows, _MEASURE_SCHEMA, orient="row"))
            remaining_capacity = _MAX_UNREADABLE_ROW_COUNT - len(unreadable_records)
            unreadable_records += result.unreadable_records[:remaining_capacity]
            for name, counts in result.counts.items():
                counters[name].update(counts)
            counters["totals"].update(
                listed_patients=len(result.rows), unreadable_records=len(result.unreadable_records)
            )
            counters["reasons"].update(*row.worklist_reasons.split(";") for row in result.rows)
    patients = pl.concat(patient_frames, rechunk=False).sort("patient")
    patient_frames.clear()
    _write_private_csv(patients, staging_directory / "patients.csv")
    with open_private_file(staging_directory / "patients.parquet") as file:
        patients.write_parquet(file)
    if job.plan.measure_year:
        measure_frame = pl.concat(measure_frames).sort("patient")
        counters["cms159"].update(
            {column: int(measure_frame[column].sum()) for column in _MEASURE_COLUMNS}
        )
        _write_private_csv(measure_frame, staging_directory / "cms159.csv")
    unreadable_rows = list(_iter_unreadable_rows(unreadable_records, job.plan))
    if unreadable_rows:
        unreadable_frame = pl.DataFrame(unreadable_rows, _UNREADABLE_COLUMNS, orient="row")
        _write_private_csv(unreadable_frame, staging_directory / "unreadable.csv")

    summary = build_summary(job, counters, download_problems)
    if not summary.patient_count:
        file_losses = [*scan.file_losses for scan in job.read_scan_results()]
        causes = [*download_problems, *(loss.message for loss in file_losses)]
        cause = causes[0] if causes else "SOURCE must contain FHIR NDJSON or Bundles."
        raise NoPatientsError(f"No patient was found, so nothing was written. {cause}")
    write_report(staging_directory / "report.html", summary, patients, unreadable_rows, job.content)
    summary_json = json.format(json.encode(summary), indent=2) + b"\n"
    write_private_file(staging_directory / _SUMMARY_FILE_NAME, summary_json)
    _publish_outputs(staging_directory, output_directory)
    return summary


def _build_patient_frame(rows: Sequence[PatientRow], content: Content) -> pl.DataFrame:
    # The last field, `prediction_values`, expands to the columns of `model_schema`.
    *fixed_columns, _ = PatientRow.__struct_encode_fields__
    fixed_schema = {column: _NON_STRING_DTYPES.get(column, pl.String) for column in fixed_columns}
    model_schema = {
        f"{model_id}.{name}": dtype
        for model_id in content.models
        for name, dtype in _PREDICTION_DTYPES.items()
    }
    flat_rows = [(*astuple(row)[:-1], *row.prediction_values) for row in rows]
    frame = pl.DataFrame(flat_rows, fixed_schema | model_schema, orient="row")
    trailing_columns = [column for column in fixed_columns if column not in _LEADING_COLUMNS]
    return frame.select(*_LEADING_COLUMNS, *model_schema, *trailing_columns)


def _write_private_csv(frame: pl.DataFrame, path: Path) -> None:
    with open_private_file(path) as file:
        write_csv(frame, file)


def _iter_unreadable_rows(
    records: Sequence[UnreadableRecord], plan: JobPlan
) -> Iterator[UnreadableRow]:
    """Adds line numbers, which the scan does not track, by rereading only the affected files."""
    # Entries of one Bundle share an offset. The sort is stable, and never compares `reason`.
    sorted_records = sorted(records, key=attrgetter("file_index", "offset", "patient_id"))
    for file_index, file_records in groupby(sorted_records, key=attrgetter("file_index")):
        file = plan.files[file_index]
        blocks = read_blocks(Path(file.path))
        # `line_number` includes the newlines before `block[cursor]`.
        line_number, block_offset, block, cursor = 1, 0, b"", 0
        for record in file_records:
            with suppress(UnreadableFileError, StopIteration):
                while record.offset and record.offset >= block_offset + len(block):
                    line_number += block.count(b"\n", cursor)
                    cursor = len(block)  # Prevents a recount if `next` raises.
                    block_offset, block = next(blocks)
                    cursor = 0
            record_start = max(record.offset - block_offset, cursor)
            line_number += block.count(b"\n", cursor, record_start)
            cursor = record_start
            yield file.name, line_number, record.offset, record.patient_id, record.reason


def _publish_outputs(staging_directory: Path, output_directory: Path) -> None:
    """Replaces each file atomically.

    `summary.json` is removed first and moved last, so while it exists all files are from one run.
    """
    for name in (_SUMMARY_FILE_NAME, *_OPTIONAL_FILE_NAMES):
        (output_directory / name).unlink(missing_ok=True)
    for path in sorted(
        staging_directory.iterdir(), key=lambda path: path.name == _SUMMARY_FILE_NAME
    ):
        os.replace(path, output_directory / path.name)
