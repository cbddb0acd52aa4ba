"""The `score` command and `score_table`: table formats, cell parsing and output errors."""

import io
import subprocess

import polars as pl
import pytest
import xlsxwriter

from cds_service.domain.errors import InputError
from cds_service.tables.scoring import score_table
from cds_service.tables.values import ANY_NUMBER, parse_cell
from cds_service.tables.writing import write_csv
from tests.support.charts import PERLIS_MODEL_ID, PERLIS_RISK
from tests.support.patient_tables import simulate_complete_rows
from tests.support.processes import COMMAND

HEADER = (
    "id,qids_total,qids_middle_insomnia,qids_late_insomnia,qids_energy,sex,education_years,"
    "marital_status,race_black,ptsd,episodes,witnessed_trauma,experienced_trauma,"
    "psychosis_screen,family_impact"
)
ROW = "007,16,2,1,2,female,14,married,false,false,2,false,true,false,3"
CLEAN_CSV = f"{HEADER}\n{ROW}\n"
CSV_VARIANTS = {
    "clean": CLEAN_CSV,
    "semicolons and a decimal comma": CLEAN_CSV.replace(",", ";").replace(";14;", ";14,0;"),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "Excel": "\ufeff" + CLEAN_CSV.upper().replace("\n", "\r\n"),
    "old Mac line ends": CLEAN_CSV.replace("\n", "\r"),
    "doubled line ends": "Title\r\r\n" + CLEAN_CSV.replace("\n", "\r\r\n"),
    "a title of two lines": f'"Clinic list,\nJune"\n{CLEAN_CSV}',
    "a title and empty rows": f"Clinic list, June\n\n{HEADER}\n,,,\n{ROW}\n\n",
    "a rule under the header": f"{HEADER}\n,-,-,-\n---,---\n{ROW}\n```\n",
    "title-case header and abbreviated values": HEADER.replace("_", " ").title()
    + f"\n{ROW.replace('false', ' No').replace('female', 'F')}",
}


def score_csv_text(tmp_path, content, text):
    (tmp_path / "table.csv").write_text(text, newline="")
    return score_table(PERLIS_MODEL_ID, tmp_path / "table.csv", content).table


@pytest.mark.parametrize("text", CSV_VARIANTS.values(), ids=CSV_VARIANTS)
def test_every_csv_variant_gives_the_same_risk(tmp_path, content, text):
    table = score_csv_text(tmp_path, content, text)
    assert table["estimate"].to_list() == pytest.approx([PERLIS_RISK], abs=1e-6)
    assert table[0, 0] == "007"


@pytest.mark.parametrize(
    ("name", "write_method"), [("t.xlsx", "write_excel"), ("t.parquet", "write_parquet")]
)
def test_workbooks_and_parquet_are_read(tmp_path, content, name, write_method):
    getattr(pl.read_csv(CLEAN_CSV.encode()), write_method)(tmp_path / name)
    table = score_table(PERLIS_MODEL_ID, tmp_path / name, content).table
    assert table["estimate"].to_list() == pytest.approx([PERLIS_RISK], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            CLEAN_CSV + "\n" + ROW.replace(",16,", ",28,"),
            "row 4, column qids_total: '28' is not a number from 0 to 27",
        ),
        (CLEAN_CSV.replace("female", "2"), "one of female, male"),
        (CLEAN_CSV.replace("true", "-1"), "column experienced_trauma: '-1' is not"),
        (
            CLEAN_CSV.replace("\n", f"\n,points{',' * 13}\n", 1),
            "row 2, column qids_total: 'points'",
        ),
        (CLEAN_CSV + ROW + ",1", "row 3: more cells"),
        (CLEAN_CSV.replace(",16,", ",1_6,"), "'1_6' is not a number"),
        (CLEAN_CSV.replace(",16,", ",inf,"), "'inf' is not a number"),
        ("a,b\n1,2", "no header row"),
        ("sex,Sex\nmale,male", "two columns"),
    ],
)
def test_an_invalid_table_is_refused_with_the_cause_and_location(tmp_path, content, text, cause):
    with pytest.raises(InputError, match=cause):
        score_csv_text(tmp_path, content, text)


def test_a_formula_is_escaped_in_the_output(tmp_path, content):
    output = io.BytesIO()
    write_csv(score_csv_text(tmp_path, content, "note,sex\n=1+1,male\n-3,male"), output)
    assert [line.split(b",")[0] for line in output.getvalue().splitlines()] == [
        b"note",
        b"'=1+1",
        b"-3",
    ]


def test_rows_in_later_batches_are_parsed_like_the_first(tmp_path, content, monkeypatch):
    monkeypatch.setattr("cds_service.tables.scoring._BATCH_SIZE", 40_000)
    rows = CLEAN_CSV + f"{ROW}\n" * 70_000
    irregular_row = ROW.replace("female", " F").replace(",14,", ',"14,0",')

    table = score_csv_text(
        tmp_path, content, f"{rows}{irregular_row}\n{ROW.replace('female', 'NA')}"
    )

    assert table["estimate"][:-1].to_list() == pytest.approx([PERLIS_RISK] * 70_002, abs=1e-6)
    assert table["status"][-2:].to_list() == ["estimated", "bounded"]
    with pytest.raises(InputError, match="row 70003, column sex"):
        score_csv_text(tmp_path, content, rows + ROW.replace("female", "x"))


def test_a_rows_result_does_not_depend_on_missing_values_in_other_rows(tmp_path, content):
    rows = simulate_complete_rows(PERLIS_MODEL_ID, row_count=200).write_csv()
    complete_table, mixed_table = (
        score_csv_text(tmp_path, content, text) for text in (rows, f"{rows}unasked,3{',' * 13}")
    )
    assert complete_table.equals(mixed_table.head(200))


def test_a_header_alone_gives_no_rows_and_other_encodings_are_refused(tmp_path, content):
    assert score_csv_text(tmp_path, content, HEADER).shape == (0, 19)
    (tmp_path / "latin.csv").write_text(CLEAN_CSV * 60 + "é", encoding="latin-1")
    with pytest.raises(InputError, match="not UTF-8"):
        score_table(PERLIS_MODEL_ID, tmp_path / "latin.csv", content)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\N{MINUS SIGN}2,5", -2.5),
        ("1 234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234", 1.234),
        ("0,234", 0.234),
        ("1,234", None),
        ("1,234,5", None),
        ("1 2", None),
    ],
)
def test_a_number_is_parsed_only_if_its_separators_are_unambiguous(text, expected):
    assert parse_cell(text, ANY_NUMBER) == expected


def test_the_sheet_with_the_table_is_read_and_two_such_sheets_are_refused(tmp_path, content):
    def score_workbook(*sheets):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
            workbook.add_worksheet("Empty")
            workbook.add_worksheet("Notes").write(0, 0, "sex")
            for name in sheets:
                pl.read_csv(CLEAN_CSV.encode()).write_excel(workbook, name)
        table = score_table(PERLIS_MODEL_ID, tmp_path / "t.xlsx", content).table
        return table["estimate"].to_list()

    assert score_workbook("June") == pytest.approx([PERLIS_RISK], abs=1e-6)
    with pytest.raises(InputError, match="June and July"):
        score_workbook("June", "July")


def test_a_failed_formula_in_a_workbook_is_refused_as_in_a_csv_file(tmp_path, content):
    def score_workbook(error):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row("A3", ["note", "qids_total"])
            sheet.write("A4", 'a t="e"')
            sheet.write_formula("B4", "=1/0", None, error)
        return score_table(PERLIS_MODEL_ID, tmp_path / "t.xlsx", content).table.row(0)[:3]

    assert score_workbook("#N/A")[::2] == ('a t="e"', "bounded")
    with pytest.raises(InputError, match="row 4, column qids_total: '#DIV/0!'"):
        score_workbook("#DIV/0!")


def test_output_that_cannot_be_written_or_would_replace_a_workbook_is_an_error(tmp_path):
    pl.read_csv(CLEAN_CSV.encode()).write_excel(workbook_path := tmp_path / "t.xlsx")
    original_bytes, command = (
        workbook_path.read_bytes(),
        [*COMMAND, "score", PERLIS_MODEL_ID, workbook_path],
    )

    overwrite_result = subprocess.run(
        [*command, "--out", workbook_path], capture_output=True, text=True
    )
    with workbook_path.open("rb") as read_only_file:
        unwritable_result = subprocess.run(
            command, stdout=read_only_file, stderr=subprocess.PIPE, text=True
        )

    assert (overwrite_result.returncode, workbook_path.read_bytes()) == (2, original_bytes)
    assert "--out writes CSV" in overwrite_result.stderr
    assert unwritable_result.returncode
    assert "Cannot write the output" in unwritable_result.stderr
