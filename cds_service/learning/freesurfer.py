"""Joins a directory's FreeSurfer or FastSurfer tables to its outcome table."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from cds_service.domain.errors import InputError
from cds_service.tables.reading import Table, read_table
from cds_service.tables.values import ANY_NUMBER, parse_input_column

IdNormalizer = Callable[[pl.Series], pl.Series]
_SUFFIXES = (".csv", ".tsv", ".txt", ".table", ".xlsx", ".parquet")
# aparcstats2table and asegstats2table use the table type as the subject column's heading.
_SUBJECT_HEADINGS = (
    "Measure:volume",
    *(
        f"{hemisphere}.{atlas}.{measure}"
        for hemisphere in ("lh", "rh")
        for atlas in ("aparc", "aparc.a2009s", "aparc.DKTatlas", "aparc.DKTatlas.mapped")
        for measure in ("thickness", "area", "volume")
    ),
)


def read_freesurfer_directory(
    directory: Path, id_column: str, outcome: str, normalize_ids: IdNormalizer
) -> Table:
    """Left-joins the scan tables to the outcome table, on ids passed through `normalize_ids`."""
    files = sorted(path for path in directory.glob("[!.~]*") if path.suffix.lower() in _SUFFIXES)
    tables = [read_table(file, [id_column, outcome, *_SUBJECT_HEADINGS]) for file in files]
    outcome_tables = [table for table in tables if table.find_column(outcome) is not None]
    if len(outcome_tables) != 1:
        raise InputError(
            f"{directory} holds {len(outcome_tables)} tables with the column {outcome}. Give a "
            "table, or a directory with one table of outcomes and its FreeSurfer tables."
        )
    (outcome_table,) = outcome_tables
    if (ids := outcome_table.find_column(id_column)) is None:
        return outcome_table
    joined_table = outcome_table
    for table in tables:
        if table is not outcome_table:
            key_column = (
                table.cells[:, 0]
                if (scan_ids := table.find_column(id_column)) is None
                else scan_ids
            )
            # With --subjectsfile, a subject may be written as the path of its directory.
            subjects = key_column.str.strip_chars_end("/ ").str.replace(r"^.*/", "")
            row_indices = _match_subject_rows(
                normalize_ids(ids), normalize_ids(subjects), table, outcome_table
            )
            scans = Table(
                table.path,
                table.cells.drop(key_column.name)[row_indices],
                table.row_numbers[row_indices],
            )
            joined_table = _append_scan_columns(joined_table, scans)
    return joined_table


def _match_subject_rows(
    ids: pl.Series, subjects: pl.Series, scan_table: Table, outcome_table: Table
) -> pl.Series:
    if (duplicate_mask := ~subjects.is_first_distinct()).any():
        raise InputError(
            f"{scan_table.path}, row {scan_table.row_numbers.filter(duplicate_mask)[0]}: this "
            "subject has an earlier row. Keep one scan for each patient."
        )
    if (missing_mask := ~ids.is_in(subjects.to_list())).any():
        raise InputError(
            f"{outcome_table.path}, row {outcome_table.row_numbers.filter(missing_mask)[0]}: "
            f"{scan_table.path.name} has no subject with this id ({missing_mask.sum()} such rows). "
            "Correct or remove them."
        )
    return ids.replace_strict(subjects, range(len(subjects)), return_dtype=pl.Int64)


def _append_scan_columns(joined_table: Table, scans: Table) -> Table:
    new_columns = []
    for column in scans.cells:
        # Parse before joining, so that an error names the invalid cell's source file and row.
        values = parse_input_column(scans, column, ANY_NUMBER)
        if (existing_column := joined_table.find_column(column.name)) is None:
            new_columns.append(column)
        # Each table repeats eTIV and BrainSegVolNotVent, perhaps rounded.
        elif not np.allclose(
            values,
            parse_input_column(joined_table, existing_column, ANY_NUMBER),
            rtol=1e-4,
            equal_nan=True,
        ):
            raise InputError(
                f"{scans.path}: {column.name} differs from the column of that name in another "
                "table of the directory. Rename or remove one."
            )
    return Table(
        joined_table.path, joined_table.cells.hstack(new_columns), joined_table.row_numbers
    )
