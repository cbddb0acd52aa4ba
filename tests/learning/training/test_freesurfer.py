"""Tests reading a directory of tables in the aparcstats2table and asegstats2table formats."""

import polars as pl
import pytest

from cds_service.domain.errors import InputError
from cds_service.learning.dataset import read_dataset

SUBJECT_NUMBERS = range(1, 25)


def write_tsv(path, *rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


@pytest.fixture
def study_directory(tmp_path):
    """A directory of tables in different subject orders, with one scan that has no outcome."""
    outcomes = [(f"sub-{number:02}", 20 + number, number % 2) for number in SUBJECT_NUMBERS]
    write_tsv(tmp_path / "participants.tsv", ("participant", "age", "response"), *outcomes)
    write_tsv(
        tmp_path / "lh.thickness.txt",
        ("lh.aparc.DKTatlas.mapped.thickness", "lh_cuneus_thickness", "eTIV"),
        *(
            (f"sub-{number:02}", 2 + number / 100, 1.5e6 + number)
            for number in [99, *reversed(SUBJECT_NUMBERS)]
        ),
    )
    write_tsv(
        tmp_path / "aseg.table",
        ("Measure:volume", "Left-Hippocampus", "eTIV"),
        *(
            (f"sub-{number:02}", 4000 + number, 1.5e6 + number)
            for number in sorted(SUBJECT_NUMBERS, key=str)
        ),
    )
    return tmp_path


def read_study(directory):
    return read_dataset(directory, id_column="participant", outcome="response", binary=True)


def replace_in_file(file, old_text, new_text):
    file.write_text(file.read_text().replace(old_text, new_text))


@pytest.mark.parametrize("id_prefix", ["sub-", "SUB-", "/data/subjects/sub-"])
def test_scans_are_joined_by_normalized_subject_id(study_directory, id_prefix):
    replace_in_file(study_directory / "aseg.table", "sub-", id_prefix)

    dataset = read_study(study_directory)

    assert dataset.read_column("Left-Hippocampus").tolist() == [
        4000 + number for number in SUBJECT_NUMBERS
    ]
    assert dataset.read_column("lh_cuneus_thickness").tolist() == [
        2 + number / 100 for number in SUBJECT_NUMBERS
    ]
    assert dataset.outcome.tolist() == [number % 2 for number in SUBJECT_NUMBERS]
    assert len(dataset.table.cells.columns) == 6


def test_id_without_its_leading_zero_still_matches(study_directory):
    for file in study_directory.iterdir():
        replace_in_file(file, "sub-", "")
    replace_in_file(study_directory / "participants.tsv", "\n0", "\n")

    assert read_study(study_directory).read_column("Left-Hippocampus").tolist() == [
        4000 + number for number in SUBJECT_NUMBERS
    ]


@pytest.mark.parametrize(
    ("file_name", "old_text", "new_text", "message"),
    [
        ("aseg.table", "sub-03", "sub-77", "participants.tsv, row 4: aseg.table has no subject"),
        ("aseg.table", "sub-10", "sub-01", "aseg.table, row 3: this subject has an earlier row"),
        ("aseg.table", "4001", "failed", "aseg.table, row 2, column Left-Hippocampus"),
        ("aseg.table", "Left-Hippocampus", "lh_cuneus_thickness", "lh_cuneus_thickness differs"),
        ("participants.tsv", "response", "result", "0 tables with the column response"),
    ],
)
def test_error_names_the_invalid_file(study_directory, file_name, old_text, new_text, message):
    replace_in_file(study_directory / file_name, old_text, new_text)

    with pytest.raises(InputError, match=message):
        read_study(study_directory)


def test_real_scans_read_the_same_from_a_directory_as_from_one_table(read_public_table, tmp_path):
    full_table = read_public_table("ixi_desikan_thickness").with_columns(pl.col("sex") - 1)
    full_table = full_table.rename({"participant_id": "participant", "sex": "response"})
    full_table.select("participant", "age", "response").write_csv(tmp_path / "outcomes.csv")
    for hemisphere in ("lh", "rh"):
        subjects = pl.col("participant").alias(f"{hemisphere}.aparc.thickness")
        hemisphere_table = full_table.select(
            subjects, f"^{hemisphere}_.*$", "BrainSegVolNotVent", "eTIV"
        ).reverse()
        hemisphere_table.write_csv(tmp_path / f"{hemisphere}.txt", separator="\t")

    dataset = read_study(tmp_path)

    for column in full_table.drop("participant"):
        assert dataset.read_column(column.name).tolist() == column.to_list()
