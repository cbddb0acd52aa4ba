"""Reads CSV records, and checks the quoting and cell count of each.

Polars pads a short record, and pairs any two quotes. Either moves values to another column or
patient without an error.
"""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl

from cds_service.domain.errors import InputError

# Matches a cell with content. A row of only dashes is a header underline, and not a patient.
CONTENT_PATTERN = r"[^\s[:punct:]]"
UNKNOWN_MARKERS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "unknown", "declined", "."})
_VALUE_WORDS = UNKNOWN_MARKERS | {"yes", "no", "y", "n", "true", "false"}
_NUMBER_PATTERN = re.compile(r"\s*[+-]?\d+([.,]\d+)?\s*")
_QUOTED_CELL_PATTERN = r'"(?:[^"]|"")*"'
# The regular expression grows with the cell count, and Polars limits its size.
_MAX_MATCHED_CELLS = 300


def read_records(
    data: bytes,
    separator: str,
    cell_count: int,
    input_indexes: Sequence[int],
    header_row_number: int,
    path: Path,
) -> pl.DataFrame:
    """Returns every record as text, or raises an InputError that names the row.

    `data` begins with the header, which is row `header_row_number`. `input_indexes` are the columns
    that the caller reads.
    """
    schema = {str(index): pl.String for index in range(cell_count)}
    parse_csv = partial(pl.read_csv, separator=separator, has_header=False, schema=schema)
    check_records = partial(
        _check_records, data, separator, cell_count, input_indexes, header_row_number, path
    )
    # Polars rejects a long record, except at the end of unterminated data, and pads a short one
    # with null. So most files without quotes need no second pass.
    if b'"' not in data and data.endswith(b"\n"):
        with suppress(pl.exceptions.PolarsError):
            records = parse_csv(data, truncate_ragged_lines=False)
            if records[:, -1].has_nulls():
                check_records()
            return records
    # A row without content may have any number of cells.
    return parse_csv(check_records(), extra_columns="ignore", truncate_ragged_lines=True)


def _check_records(
    data: bytes,
    separator: str,
    cell_count: int,
    input_indexes: Sequence[int],
    header_row_number: int,
    path: Path,
) -> bytes:
    """Returns `data` in RFC 4180's quoting."""
    line_series = pl.read_lines(data).to_series()
    if not (irregular_indexes := _find_irregular_lines(line_series, separator, cell_count)):
        return data
    lines: list[str] = line_series.to_list()
    replacements: dict[int, str | None] = {}
    next_index = continuation_count = 0
    for index in irregular_indexes:
        if index < next_index:
            continue
        location = f"{path}, row {header_row_number + index - continuation_count}"
        remaining_lines = (
            lines[line_index].replace("\r", "") + "\n" for line_index in range(index, len(lines))
        )
        reader = csv.reader(remaining_lines, delimiter=separator, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            raise _create_quote_error(location) from None
        next_index = index + reader.line_num
        continuation_count += reader.line_num - 1
        # Two unpaired quotes can merge several complete rows into one valid record.
        if reader.line_num > 1 and all(
            _can_be_row(lines[line_index], separator, cells, input_indexes)
            for line_index in (index, next_index - 1)
        ):
            raise _create_quote_error(location)
        if index and len(cells) != cell_count and has_content(cells):
            raise _create_cell_count_error(location, len(cells), cell_count)
        if '"' in lines[index]:
            replacements |= dict.fromkeys(range(index, next_index))
            replacements[index] = _format_record(cells, separator)
    if not replacements:
        return data
    text: str = (
        line_series.scatter(list(replacements), list(replacements.values())).str.join("\n").item()
    )
    return text.encode()


def has_content(cells: Sequence[str]) -> bool:
    return any(character.isalnum() for character in "".join(cells))


def _create_cell_count_error(location: str, cell_count: int, expected_count: int) -> InputError:
    counts = f"({cell_count}, not {expected_count}), so its values may be in the wrong columns"
    if cell_count < expected_count:
        return InputError(
            f"{location}: fewer cells than the header has {counts}. "
            "Keep the separator of each empty cell, and remove any footer."
        )
    return InputError(
        f"{location}: more cells than the header has {counts}. "
        "Quote any cell that holds the separator. If each row ends in an extra separator, "
        "add one to the header too."
    )


def _find_irregular_lines(lines: pl.Series, separator: str, cell_count: int) -> list[int]:
    """Returns the indexes of the lines that are neither blank nor one well-formed record."""
    line, escaped_separator = pl.col(lines.name), pl.escape_regex(separator)
    cell_pattern = f'(?:{_QUOTED_CELL_PATTERN}|[^"{escaped_separator}]*)'
    indexed_lines = lines.to_frame().lazy().with_row_index()
    if cell_count <= _MAX_MATCHED_CELLS:
        record_pattern = (
            f"^{cell_pattern}(?:{escaped_separator}{cell_pattern}){{{cell_count - 1}}}$"
        )
        indexed_lines = indexed_lines.filter(~line.str.contains(record_pattern)).collect().lazy()
    return (
        indexed_lines.filter(line.str.contains(f'{CONTENT_PATTERN}|"')).collect()["index"].to_list()
    )


def _can_be_row(
    line: str, separator: str, record: Sequence[str], input_indexes: Sequence[int]
) -> bool:
    """Returns whether `line` of `record` is a full row if its unpaired quotes are literal."""
    cells = re.sub(_QUOTED_CELL_PATTERN, "", line).split(separator)
    return len(cells) == len(record) and not any(
        _is_text_replacing_number(cells[index], record[index])
        for index in input_indexes
        if index < len(cells)
    )


def _is_text_replacing_number(cell: str, value: str) -> bool:
    """Returns whether `value` is a number and `cell` is text that no numeric column accepts."""
    word = cell.strip(' "\r').lower()
    is_text = word[:1].isalpha() and word not in _VALUE_WORDS and not re.search(r"\d", word)
    return is_text and bool(_NUMBER_PATTERN.fullmatch(value))


def has_trailing_separator(
    rows: Sequence[Sequence[str]], separator: str, cell_count: int, last_input_index: int
) -> bool:
    """Returns whether every row has one extra empty cell that a split cell does not explain."""
    if not rows or any(len(row) != cell_count + 1 or row[-1].strip() for row in rows):
        return False
    # A split cell would have moved the last input's value into the next column.
    if any(
        _is_text_replacing_number(row[last_input_index + 1], row[last_input_index]) for row in rows
    ):
        return True
    # A decimal comma or a "last, first" name can split a cell in every row.
    return separator != "," and len(rows) > 1


def _format_record(cells: Sequence[str], separator: str) -> str:
    output = io.StringIO()
    csv.writer(output, delimiter=separator, lineterminator="\n").writerow(cells)
    return output.getvalue().removesuffix("\n")


def _create_quote_error(location: str) -> InputError:
    return InputError(
        f'{location}: a cell begins with a quote (") but does not end with one. '
        "Remove the quote, or quote the whole cell and double each quote inside it."
    )
