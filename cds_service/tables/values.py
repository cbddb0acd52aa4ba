"""Parses a column of text into a model input's values."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cds_service.content.inputs import Input, normalize_name
from cds_service.domain.errors import InputError
from cds_service.tables.reading import Table
from cds_service.tables.records import UNKNOWN_MARKERS

# A single comma in `1,234` may be a decimal or a thousands separator, so it is rejected.
_AMBIGUOUS_COMMA_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GROUPED_NUMBER_PATTERN = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[\s',]|\.(?=.*[.,]))\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?"
)
_SAMPLE_ROW_COUNT = 200
ANY_NUMBER = Input(label="Number", range=(-1e100, 1e100))


def parse_input_column(table: Table, column: pl.Series, spec: Input) -> NDArray[np.float64]:
    """Returns the numbers or level indexes in `column`, with NaN for unknown."""
    values = (
        _cast_numbers(column, spec.range) if spec.range else _parse_sampled_levels(column, spec)
    )
    if (is_unparsed := np.isnan(values)).sum() == column.null_count():
        return values
    # A column has few distinct strings, so each is parsed once.
    unparsed_cells = column.filter(is_unparsed)
    texts = unparsed_cells.unique().drop_nulls()
    parsed_values = [parse_cell(text, spec) for text in texts]
    if invalid_texts := [
        text for text, value in zip(texts, parsed_values, strict=True) if value is None
    ]:
        expected = "a number" if spec is ANY_NUMBER else spec.expected_description
        index = column.is_in(invalid_texts).arg_true()[0]
        raise create_cell_error(table, column, index, f"is not {expected}")
    values = values.copy()
    values[is_unparsed] = unparsed_cells.replace_strict(
        texts, parsed_values, default=None, return_dtype=pl.Float64
    )
    return values


def create_cell_error(table: Table, column: pl.Series, index: int, cause: str) -> InputError:
    return InputError(
        f"{table.path}, row {table.row_numbers[index]}, column {column.name}: "
        f"{column[index][:40]!r} {cause}. Correct it, or leave it empty if unknown."
    )


def _cast_numbers(column: pl.Series, limits: tuple[float, float]) -> NDArray[np.float64]:
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    is_out_of_range = (numbers < limits[0]) | (numbers > limits[1])
    return np.where(is_out_of_range, np.nan, numbers) if is_out_of_range.any() else numbers


def _parse_sampled_levels(column: pl.Series, spec: Input) -> NDArray[np.float64]:
    """Returns level indexes for cells whose text occurs in the first rows, and NaN for others.

    Casting to an Enum of a sample takes half the time of `unique` and `replace_strict`.
    """
    texts = column.head(_SAMPLE_ROW_COUNT).drop_nulls().unique()
    level_indexes = pl.Series([parse_cell(text, spec) for text in texts], dtype=pl.Float64)
    codes = column.cast(pl.Enum(texts), strict=False).to_physical()
    return level_indexes.gather(codes).to_numpy()


def parse_cell(text: str, spec: Input) -> float | None:
    """Returns the number or level index in `text`, NaN if it is unknown, or None if invalid."""
    text = text.strip().removeprefix("'")
    if normalize_name(text) in UNKNOWN_MARKERS:
        return np.nan
    if spec.range is None:
        level = spec.find_level(text.removesuffix(".0"))
        return None if level is None else float(spec.levels.index(level))
    text = text.replace("\N{MINUS SIGN}", "-")
    if "_" in text or _AMBIGUOUS_COMMA_PATTERN.fullmatch(text):
        return None
    if grouped_match := _GROUPED_NUMBER_PATTERN.fullmatch(text):
        text = text.replace(grouped_match["mark"], "")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if spec.range[0] <= number <= spec.range[1] else None
