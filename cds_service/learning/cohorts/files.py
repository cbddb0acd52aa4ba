"""Writes a cohort's table, and a summary that counts the excluded patients by reason."""

import io
from collections.abc import Iterator
from pathlib import Path

import msgspec
import polars as pl

from cds_service.atomic_files import write_output_files
from cds_service.domain.errors import InputError
from cds_service.learning.artifacts import create_output_directory
from cds_service.learning.cohorts.builder import Cell, Cohort
from cds_service.tables.writing import write_csv

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_MAX_LISTED_NAMES = 8


def check_output_path(output_path: Path) -> None:
    if output_path.suffix.lower() not in (*_SEPARATORS, ".parquet") or output_path.is_dir():
        raise InputError("--out must name a .csv, .tsv or .parquet file.")
    create_output_directory(output_path.parent)


def write_cohort(cohort: Cohort, output_path: Path) -> None:
    """Writes the table to `output_path`, and `NAME.summary.json` in the same directory."""
    table = pl.DataFrame([_build_series(name, cells) for name, cells in cohort.columns.items()])
    summary = {
        "patients": cohort.patient_count,
        "included": cohort.included_count,
        "excluded": dict(cohort.exclusion_counts.most_common()),
        "undated": dict(cohort.undated_counts),
        "empty": _count_missing_values(cohort),
    }
    encoded_table = io.BytesIO()
    if separator := _SEPARATORS.get(output_path.suffix.lower()):
        write_csv(table.sort("patient"), encoded_table, separator)
    else:
        table.sort("patient").write_parquet(encoded_table)
    encoded_summary = msgspec.json.format(msgspec.json.encode(summary)) + b"\n"
    write_output_files(
        {
            output_path: encoded_table.getvalue(),
            output_path.with_suffix(".summary.json"): encoded_summary,
        }
    )


def describe_cohort(cohort: Cohort) -> Iterator[str]:
    yield f"{cohort.included_count:,} of {cohort.patient_count:,} patients are in the cohort."
    if cohort.exclusion_counts:
        yield "Excluded:"
    for reason, count in cohort.exclusion_counts.most_common():
        yield f"{count:>9,}  {reason}"
    if cohort.undated_counts:
        fields = ", ".join(f"{name} ({count:,})" for name, count in cohort.undated_counts.items())
        yield f"Undated, so as exported and perhaps not as on the index date: {fields}."
    if empty_inputs := [
        name
        for name, missing_count in _count_missing_values(cohort).items()
        if missing_count == cohort.included_count
    ]:
        overflow_text = (
            f" and {len(empty_inputs) - _MAX_LISTED_NAMES} more"
            if len(empty_inputs) > _MAX_LISTED_NAMES
            else ""
        )
        listed_names = ", ".join(empty_inputs[:_MAX_LISTED_NAMES])
        yield f"Empty for every patient: {listed_names}{overflow_text}."
    if "true" in cohort.columns["simulated"]:
        yield "The export holds simulated patients. No model from this table can be released."


def _count_missing_values(cohort: Cohort) -> dict[str, int]:
    return {
        name: missing_count
        for name in cohort.inputs
        if (missing_count := cohort.columns[name].count(None))
    }


def _build_series(name: str, cells: list[Cell]) -> pl.Series:
    non_null_cells = [cell for cell in cells if cell is not None]
    if not non_null_cells or isinstance(non_null_cells[0], str):
        return pl.Series(name, cells, pl.String)
    numbers = pl.Series(name, cells, pl.Float64)
    return numbers.cast(pl.Int64) if (numbers == numbers.round()).all() else numbers
