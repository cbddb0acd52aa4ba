"""Writes tables that are safe to open in a spreadsheet."""

from collections.abc import Collection
from pathlib import Path
from typing import IO

import polars as pl

from cds_service.domain.errors import InputError

_FORMULA_PATTERN = r"^\s*[=+\-@]|^[\t\r]"


def _escape_formulas(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String or not (is_formula := column.str.contains(_FORMULA_PATTERN)).any():
        return column
    is_formula &= column.cast(pl.Float64, strict=False).is_null()
    return ("'" + column).zip_with(is_formula.fill_null(False), column).alias(column.name)


def write_csv(
    frame: pl.DataFrame,
    target: IO[bytes],
    separator: str = ",",
    validated_columns: Collection[str] = (),
) -> None:
    """Writes `frame`, prefixing an apostrophe to text that a spreadsheet would run as a formula.

    `validated_columns` hold only numbers and fixed words, and are not escaped.
    """
    escaped_frame = pl.DataFrame(
        [
            column if column.name in validated_columns else _escape_formulas(column)
            for column in frame
        ]
    )
    escaped_frame.columns = _escape_formulas(pl.Series(frame.columns)).to_list()
    escaped_frame.lazy().sink_csv(target, separator=separator)


def check_csv_name(output_path: Path) -> None:
    """Raises InputError if the extension of `output_path` names a format other than CSV."""
    if output_path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json"):
        raise InputError(f"--out writes CSV. Name it {output_path.with_suffix('.csv')}.")
