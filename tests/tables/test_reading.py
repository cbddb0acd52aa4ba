"""Ragged rows, quotes, file names and column types, in the reader that every command shares."""

import csv
import io
import os
import random
from datetime import date, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from cds_service.domain.errors import InputError
from cds_service.tables.reading import read_table
from cds_service.tables.scoring import score_table
from cds_service.tables.writing import write_csv
from tests.support.charts import PERLIS_MODEL_ID

HEADER = "id,note,age,sex\n"


@pytest.fixture
def read_csv_text(tmp_path):
    def write_and_read(text):
        (tmp_path / "table.csv").write_text(text, newline="")
        return read_table(tmp_path / "table.csv", ["id", "age"])

    return write_and_read


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,x,40,f\nb,40,f\n", r"row 3: fewer cells than the header has \(3, not 4\)"),
        (HEADER + "a,x,40,5,\nb,x,40,\n", r"row 2: more cells than the header has \(5, not 4\)"),
        (HEADER + "a,x,40,5,", "row 2: more cells"),
        (HEADER + "a,x,40,5,\n", "row 2: more cells"),
        (HEADER + "a,x,40,5,\nb,x,40,f\n", "row 2: more cells"),
        (HEADER + "a,x,40,f,,,,z\n", "row 2: more cells"),
        (HEADER + "a,x,y,40,\nb,40,f\n", "row 2: more cells"),
        (HEADER + '"a","x,y",40\n', "row 2: fewer cells"),
        (HEADER + "a,x,40,f\nExported in June\n", "row 3: fewer cells"),
        ('"Two\nlines"\n\n' + HEADER + 'a,"x\ny",40,f\n\nb,40,f\n', "row 6: fewer cells"),
        ("id,note,age,sex,\na,x,40,f,\nb,40,f,\n", "row 3: fewer cells"),
        (HEADER + 'a,"x,40,f\nb,y,50,m\nc,6 ft",60,m\n', "row 2: a cell begins with a quote"),
        (HEADER + 'a,"x,40,f\nb,6 ft",60,m\n', "row 2: a cell begins with a quote"),
        (HEADER + 'a,",40,f\nb,",60,m\n', "row 2: a cell begins with a quote"),
        (HEADER + '"a,1","x,40,f\n"b,2",y",60,m\n', "row 2: a cell begins with a quote"),
        (HEADER + 'a,x,40,f\nb,"y,50,m\nc,z,60,m\n', "row 3: a cell begins with a quote"),
        (HEADER + 'a,"fine" he says,40,f\n', "row 2: a cell begins with a quote"),
    ],
)
def test_an_ambiguous_row_is_refused_with_its_number(
    read_csv_text, text, message, separator, line_end
):
    with pytest.raises(InputError, match=message):
        read_csv_text(text.replace(",", separator).replace("\n", line_end))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("5'10\" tall", "5'10\" tall"),
        ('6"', '6"'),
        ('says "fine"', 'says "fine"'),
        ('"5\'10"" tall"', "5'10\" tall"),
        ('"tired, sad, slow, cold"', "tired, sad, slow, cold"),
        ('"tired, sad, slow\n\ncold"', "tired, sad, slow\n\ncold"),
        ("", None),
    ],
)
def test_a_cell_with_quotes_stays_in_its_row(read_csv_text, cell, expected, line_end):
    table = read_csv_text(f"{HEADER}a,{cell},40,f\n\nb,{cell},50,\n".replace("\n", line_end))

    assert table.cells.select("id", "note", "age").rows() == [
        ("a", expected, "40"),
        ("b", expected, "50"),
    ]
    assert table.row_numbers.to_list() == [2, 4]


@pytest.mark.parametrize("text", ["id,age,\na,40,\n", "id,age,,\na,40\n", "id,age\n,,,,\na,40\n-"])
def test_separators_that_cannot_shift_a_value_are_ignored(read_csv_text, text):
    assert read_csv_text(text).cells.rows() == [("a", "40")]


@pytest.mark.parametrize(
    "text",
    [
        "id,age,note\na,40,x,\nb,50,,\n",
        "id;age\na;40;\nb;50;\n",
        'Title\r\nid,age,"the\r\nnote"\r\na,40,x,\r\nb,50,z,',
        'id,age,note\na,40,"one\nsleep, appetite, mood"\nb,50,z\n',
        'note,id,age\n"one, two, three\nfour",a,40\nz,b,50\n',
        "id,age\na,40\nb,50\n\n(2 rows affected)\n",
        "id,age\r\na,40\r\nb,50\r\n(2 rows)",
        "id;age\na;40;\nb;50;\n2 rows selected.\n",
    ],
)
def test_an_irregular_file_whose_values_cannot_have_shifted_columns_is_read(read_csv_text, text):
    assert read_csv_text(text).cells.select("id", "age").rows() == [("a", "40"), ("b", "50")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,weight,age\na,70,5,\nb,80,5,\n", "row 2: more cells.*add one to the header"),
        ("id,weight,age,note\na,70,5,40,\nb,80,5,unknown,\n", "row 2: more cells"),
        ("id,age,note\na,40,x,\nb,50,5,x,\n", "more cells"),
        ("id,age,note\n" + "a,40,x,\n" * 60 + "b,50,5,x\n", "row 62: more cells"),
        ('id,age,note\na,40,"fine\nb,NA,6 ft"\n', "row 2: a cell begins with a quote"),
        ('id,age,note\na,40,"fine\nb,,6 ft"\n', "row 2: a cell begins with a quote"),
        ("id,age\na,40\nb\n", "row 3: fewer cells.*remove any footer"),
    ],
)
def test_a_file_whose_values_could_have_shifted_columns_is_refused(read_csv_text, text, message):
    with pytest.raises(InputError, match=message):
        read_csv_text(text)


@pytest.mark.parametrize("column_count", [300, 301, 3000])
def test_a_ragged_row_is_found_in_a_wide_table(read_csv_text, column_count):
    header, row = ",".join(["id", *map(str, range(1, column_count))]), ["1"] * column_count
    text = f"{header}\n{','.join(row)}\n"

    assert read_csv_text(text).cells.shape == (1, column_count)
    with pytest.raises(InputError, match="row 3: fewer cells"):
        read_csv_text(text + ",".join(row[1:]))


@pytest.mark.parametrize("ragged_row", ["a,x,40,5,\n", "a,40,f\n"])
@pytest.mark.parametrize("index", [0, 123_456, 300_000])
def test_one_ragged_row_is_found_in_a_long_table(read_csv_text, ragged_row, index):
    rows = ["a,x,40,f\n"] * 300_000
    rows.insert(index, ragged_row)

    with pytest.raises(InputError, match=f"row {index + 2}: "):
        read_csv_text(HEADER + "".join(rows))


def test_the_output_of_a_csv_writer_round_trips(read_csv_text):
    generator, output = random.Random(1), io.StringIO()
    rows = [
        (str(index), "x" + "".join(generator.choices('ab,"\n é', k=5)), "40", "f", "g", "h", "i")
        for index in range(2000)
    ]
    csv.writer(output).writerows([("id", "note", "age", *"abcd"), *rows])

    assert read_csv_text(output.getvalue()).cells.rows() == rows


@pytest.mark.parametrize("name", ["export[1]", "export*", "export?", os.fsdecode(b"export\xe9")])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx", ".xls"])
def test_a_file_name_is_not_a_glob_pattern(tmp_path, name, suffix):
    method = {".csv": "write_csv", ".parquet": "write_parquet"}.get(suffix, "write_excel")
    for stem, patient_id in ((name, "expected"), ("export1", "other")):
        with (tmp_path / (stem + suffix)).open("wb") as file:
            getattr(pl.DataFrame({"id": [patient_id]}), method)(file)

    assert read_table(tmp_path / (name + suffix), ["id"]).cells.rows() == [("expected",)]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pl.Series([timedelta(days=2), None]), "P2D"),
        (pl.Series([[1, 2], None]), "[1, 2]"),
        (pl.Series([[1, 2], None], dtype=pl.Array(pl.Int8, 2)), "[1, 2]"),
        (pl.Series([{"codes": ["a"]}, None]), "{'codes': ['a']}"),
        (pl.Series([b"\xff\x00", None]), "ff00"),
        (pl.Series([b"text", None]), "text"),
        (pl.Series([date(2026, 6, 1), None]), "2026-06-01"),
        (pl.Series([time(9, 30), None]), "09:30:00"),
        (pl.Series([Decimal("1.50"), None]), "1.50"),
        (pl.Series(["a", None], dtype=pl.Categorical), "a"),
        (pl.Series([None, None]), ""),
    ],
    ids=lambda parameter: str(getattr(parameter, "dtype", "")),
)
def test_an_unused_parquet_column_of_any_type_is_copied(tmp_path, content, column, expected):
    pl.DataFrame({"extra": column, "qids_total": [20, 10]}).write_parquet(tmp_path / "t.parquet")
    output = io.BytesIO()

    write_csv(score_table(PERLIS_MODEL_ID, tmp_path / "t.parquet", content).table, output)

    _, *rows = csv.reader(output.getvalue().decode().splitlines())
    assert [row[:3] for row in rows] == [[expected, "20", "bounded"], ["", "10", "bounded"]]


def test_a_parquet_list_is_not_a_value_of_an_input(tmp_path, content):
    pl.DataFrame({"qids_total": [[20]]}).write_parquet(tmp_path / "t.parquet")

    with pytest.raises(InputError, match=r"column qids_total: '\[20\]' is not a number"):
        score_table(PERLIS_MODEL_ID, tmp_path / "t.parquet", content)
