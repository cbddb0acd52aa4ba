"""Reads a CSV, TSV, xlsx or Parquet table as text, and detects its header row."""

import csv
import io
import re
import zipfile
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from cds_service.content.inputs import normalize_name
from cds_service.domain.errors import InputError
from cds_service.tables.records import (
    CONTENT_PATTERN,
    has_content,
    has_trailing_separator,
    read_records,
)

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_ROW_COUNT, _HEADER_SEARCH_BYTES = 50, 2**20
_ROW_NUMBER_COLUMN = "\0row"
# The row count that a SQL client prints beneath its result.
_SQL_FOOTER = re.compile(rb"\n\(?\d+ rows?( affected| selected)?[).]\s*\Z")
_FOOTER_SEARCH_BYTES = 200
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\b[^<>]*) t="e"')


@dataclass(frozen=True)
class Table:
    path: Path
    cells: pl.DataFrame
    """String columns under the file's own headings, with empty rows removed."""
    row_numbers: pl.Series
    """The 1-based number of each row, as a spreadsheet shows it."""

    def find_column(self, name: str) -> pl.Series | None:
        """Returns the column `name` or None, ignoring letter case, spaces and hyphens."""
        matching_headings = [
            heading
            for heading in self.cells.columns
            if normalize_name(heading) == normalize_name(name)
        ]
        if len(matching_headings) > 1:
            raise InputError(f"{self.path}: two columns are named {name}. Keep one.")
        return self.cells[matching_headings[0]] if matching_headings else None

    def slice_rows(self, start_index: int, row_count: int) -> Table:
        return Table(
            self.path,
            self.cells.slice(start_index, row_count),
            self.row_numbers.slice(start_index, row_count),
        )


def read_table(path: Path, expected_columns: Collection[str]) -> Table:
    """Reads the table whose header is the leading row that matches most `expected_columns`."""
    expected_names = set(map(normalize_name, expected_columns))
    try:
        # Given a path, Polars expands globs and `~`, and refuses a name that is not UTF-8.
        if not (data := path.read_bytes()):
            raise InputError(f"{path} is empty.")
        if path.suffix.lower() == ".parquet":
            body = pl.DataFrame([_cast_to_text(column) for column in pl.read_parquet(data)])
            header, header_index = list(body.columns), 0
            _find_header([[header]], expected_names, path)
        elif path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
            header, header_index, body = _read_workbook(data, expected_names, path)
        else:
            header, header_index, body = _read_delimited_text(data, expected_names, path)
    except InputError:
        raise
    except Exception as error:  # Each format's reader has exceptions of its own.
        if re.search("utf-?8", str(error)):
            raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
        cause = error.strerror if isinstance(error, OSError) else str(error).partition("\n")[0]
        raise InputError(f"{path} cannot be read as a table: {cause}.") from None
    return _build_table(path, header, header_index, body)


def _cast_to_text(column: pl.Series) -> pl.Series:
    """Casts any data type to strings, since `score` copies unused columns to its output."""
    if column.dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):
            return column.cast(pl.String)
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype.is_nested():
        texts = [None if value is None else str(value) for value in column.to_list()]
        return pl.Series(column.name, texts, pl.String)
    return column.cast(pl.String)


def _read_workbook(
    data: bytes, expected_names: set[str], path: Path
) -> tuple[list[str], int, pl.DataFrame]:
    sheets = pl.read_excel(
        _mark_error_cells_as_text(data) if path.suffix.lower() in (".xlsx", ".xlsm") else data,
        sheet_id=0,
        has_header=False,
        infer_schema_length=0,
        drop_empty_rows=False,
        raise_if_empty=False,
        # By default leading empty rows are skipped, which shifts the row numbers in errors.
        read_options={"skip_rows": 0},
    )
    leading_rows_by_sheet = {
        name: [[cell or "" for cell in row] for row in sheet.head(_HEADER_SEARCH_ROW_COUNT).rows()]
        for name, sheet in sheets.items()
    }
    match_count_by_sheet = {
        name: max(_count_matching_headings(row, expected_names) for row in [[], *leading_rows])
        for name, leading_rows in leading_rows_by_sheet.items()
    }
    best_sheet, *tied_sheets = (
        name
        for name in match_count_by_sheet
        if match_count_by_sheet[name] == max(match_count_by_sheet.values())
    )
    _, header_index = _find_header([leading_rows_by_sheet[best_sheet]], expected_names, path)
    if tied_sheets:
        raise InputError(
            f"{path}: the sheets {best_sheet} and {tied_sheets[0]} both look like the table. "
            "Keep one."
        )
    return (
        leading_rows_by_sheet[best_sheet][header_index],
        header_index,
        sheets[best_sheet].slice(header_index + 1),
    )


def _mark_error_cells_as_text(data: bytes) -> bytes:
    """Retypes error cells such as #DIV/0! as text, since `read_excel` reads them as empty."""
    output_buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source_archive,
        zipfile.ZipFile(output_buffer, "w") as output_archive,
    ):
        for name in source_archive.namelist():
            member_data = source_archive.read(name)
            if b' t="e"' in member_data:
                member_data = _ERROR_CELL.sub(rb'\1 t="str"', member_data)
            output_archive.writestr(name, member_data)
    return output_buffer.getvalue()


def _read_delimited_text(
    data: bytes, expected_names: set[str], path: Path
) -> tuple[list[str], int, pl.DataFrame]:
    if b"\n" not in data[:_HEADER_SEARCH_BYTES].rstrip():
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data = data.removeprefix(BOM_UTF8)
    if footer := _SQL_FOOTER.search(data, max(len(data) - _FOOTER_SEARCH_BYTES, 0)):
        data = data[: footer.start() + 1]
    lines = data[:_HEADER_SEARCH_BYTES].split(b"\n")[:_HEADER_SEARCH_ROW_COUNT]
    leading_lines = [text.decode().replace("\r", "") + "\n" for text in lines]
    candidate_parses = [
        list(csv.reader(leading_lines, delimiter=delimiter)) for delimiter in _SEPARATORS
    ]
    parse_index, header_index = _find_header(candidate_parses, expected_names, path)
    rows, separator = candidate_parses[parse_index], _SEPARATORS[parse_index]
    header = rows[header_index]
    # Drop the header's trailing empty cells if the first record does not have them.
    records = list(filter(has_content, rows[header_index + 1 :]))
    first_record = records[0] if records else header
    if not "".join(header[len(first_record) :]).strip():
        header = header[: len(first_record)]
    # A quoted cell above the header can span lines.
    title_line_count = header_index + sum(
        cell.count("\n") for row in rows[:header_index] for cell in row
    )
    data = data[sum(len(text) + 1 for text in lines[:title_line_count]) :]
    input_indexes = [
        index for index, name in enumerate(header) if normalize_name(name) in expected_names
    ]
    if has_trailing_separator(records, separator, len(header), input_indexes[-1]):
        header_lines = lines[title_line_count:][: 1 + "".join(header).count("\n")]
        header_end = len(b"\n".join(header_lines).rstrip(b"\r"))
        data, header = data[:header_end] + separator.encode() + data[header_end:], [*header, ""]
    body = read_records(data, separator, len(header), input_indexes, header_index + 1, path)
    return header, header_index, body.slice(1)


def _count_matching_headings(row: Sequence[str], expected_names: set[str]) -> int:
    return len(expected_names.intersection(map(normalize_name, row)))


def _find_header(
    candidate_parses: Iterable[Sequence[Sequence[str]]], expected_names: set[str], path: Path
) -> tuple[int, int]:
    """Returns the indexes of the parse and the row that match the most `expected_names`."""
    candidates = [
        (-_count_matching_headings(row, expected_names), header_index, -len(row), parse_index)
        for parse_index, rows in enumerate(candidate_parses)
        for header_index, row in enumerate(rows)
    ]
    negated_match_count, header_index, _, parse_index = min(candidates, default=(0, 0, 0, 0))
    if not negated_match_count:
        names_text = ", ".join(islice(sorted(expected_names), 25))
        raise InputError(f"{path} has no header row that names any of: {names_text}.")
    return parse_index, header_index


def _build_table(path: Path, header: Sequence[str], header_index: int, body: pl.DataFrame) -> Table:
    is_nonempty_row = pl.any_horizontal(
        pl.all().exclude(_ROW_NUMBER_COLUMN).str.contains(CONTENT_PATTERN).fill_null(False)
    )
    body = body.with_row_index(_ROW_NUMBER_COLUMN, offset=header_index + 2)
    # An empty row has an empty first cell, so most files can skip the check of every column.
    if body[:, 1].has_nulls() or not body[:, 1].str.contains(CONTENT_PATTERN).all():
        body = body.filter(is_nonempty_row)
    row_numbers, cells = body[_ROW_NUMBER_COLUMN], {}
    for index, (heading, column) in enumerate(
        zip(header, body.drop(_ROW_NUMBER_COLUMN), strict=True)
    ):
        heading = heading.strip()
        if heading in cells:
            raise InputError(f"{path}: two columns are named {heading}. Keep one.")
        if heading:
            cells[heading] = column
        elif column.count() and (is_nonempty := column.str.strip_chars().fill_null("") != "").any():
            if any(later_heading.strip() for later_heading in header[index:]):
                cells[f"Unnamed: {index}"] = column
                continue
            row_number = row_numbers.filter(is_nonempty)[0]
            raise InputError(
                f"{path}, row {row_number}: more cells than the header has. "
                "Quote any cell that holds the separator."
            )
    return Table(path, pl.DataFrame(cells), row_numbers)
