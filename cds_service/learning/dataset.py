"""Reads a site's table of patients and outcomes, for training or validation."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cds_service.content.base import format_suggestion
from cds_service.content.catalog import Content
from cds_service.content.inputs import Input, normalize_name
from cds_service.content.models import Model, Treatment
from cds_service.domain.errors import InputError
from cds_service.learning.freesurfer import read_freesurfer_directory
from cds_service.prediction.blocks import Array
from cds_service.tables.reading import Table, read_table
from cds_service.tables.records import UNKNOWN_MARKERS
from cds_service.tables.values import ANY_NUMBER, parse_input_column

MIN_PATIENT_COUNT = 20
MIN_EVENT_COUNT = 10
BOOLEAN_INPUT = Input(label="Yes or no")


@dataclass(frozen=True)
class Dataset:
    """The table rows that have an outcome and, if there is an arm column, an arm."""

    table: Table
    ids: list[str]
    outcome: Array
    """0 or 1 for a binary outcome."""
    arms: NDArray[np.str_] | None
    """Each row's arm label, in lower case."""
    follow_up: tuple[Array, Array] | None
    """For a longitudinal outcome: the months, and the scores with shape (rows, months)."""
    reserved_headings: frozenset[str]
    """The headings of the id, outcome and arm columns."""
    dropped_row_count: int
    simulated: bool

    def __len__(self) -> int:
        return len(self.ids)

    def read_column(self, name: str, spec: Input = ANY_NUMBER) -> Array:
        """Returns the column as numbers or level indices, with NaN for a missing value."""
        return parse_input_column(self.table, get_required_column(self.table, name), spec)

    def get_treatments(self, arm_treatments: Mapping[str, Treatment]) -> NDArray[np.str_]:
        """Returns `cbt` or `medication` for each row, by looking up its arm label."""
        if self.arms is None:
            raise InputError("Treatment choice needs --arm, the column of treatments received.")
        treatment_by_label = {"cbt": "cbt", "medication": "medication"}
        treatment_by_label |= {
            _normalize_arm_label(label): treatment for label, treatment in arm_treatments.items()
        }
        if unknown_labels := sorted(set(self.arms.tolist()) - treatment_by_label.keys()):
            raise InputError(
                f"{self.table.path}: the arm {unknown_labels[0][:40]!r} is not known to be CBT or "
                f"medication. {format_suggestion(unknown_labels[0], treatment_by_label)}"
            )
        return np.array([treatment_by_label[label] for label in self.arms])


def read_dataset(
    path: Path, *, id_column: str, outcome: str, arm: str | None = None, binary: bool
) -> Dataset:
    """Reads `path`: a table, or a directory with one outcome table and FreeSurfer tables.

    `outcome` is a column heading, or a list of headings with months, as in `bdi_3@3,bdi_8@8`.
    """
    months_by_column = {} if binary else _parse_longitudinal_outcome(outcome)
    names = [id_column, *(months_by_column or [outcome]), *([arm] if arm else [])]
    if len(set(map(normalize_name, names))) < len(names):
        raise InputError("--id, --outcome and --arm must name different columns.")
    if path.is_dir():
        table = read_freesurfer_directory(path, id_column, names[1], _normalize_ids)
    else:
        table = read_table(path, names)
    columns = {name: get_required_column(table, name) for name in names}
    ids = _read_ids(table, columns[id_column])

    follow_up = None
    if months_by_column:
        months = np.array(list(months_by_column.values()))
        scores = np.column_stack(
            [parse_input_column(table, columns[name], ANY_NUMBER) for name in months_by_column]
        )
        outcomes = np.array([compute_time_weighted_mean(months, row) for row in scores])
    else:
        outcomes = parse_input_column(
            table, columns[outcome], BOOLEAN_INPUT if binary else ANY_NUMBER
        )
    retained_mask = ~np.isnan(outcomes)
    arms = None
    if arm:
        labels = np.array(
            [_normalize_arm_label(text or "") for text in columns[arm]], dtype=np.str_
        )
        retained_mask &= ~np.isin(labels, list(UNKNOWN_MARKERS))
        arms = labels[retained_mask]
    if months_by_column:
        follow_up = (months, scores[retained_mask])
    check_outcome(
        outcomes[retained_mask], binary=binary, description=f"{path}: patients with an outcome"
    )

    simulated_column = table.find_column("simulated")
    return Dataset(
        table=Table(
            table.path, table.cells.filter(retained_mask), table.row_numbers.filter(retained_mask)
        ),
        ids=ids.filter(retained_mask).to_list(),
        outcome=outcomes[retained_mask],
        arms=arms,
        follow_up=follow_up,
        reserved_headings=frozenset(column.name for column in columns.values()),
        dropped_row_count=int((~retained_mask).sum()),
        simulated=simulated_column is not None
        and bool((parse_input_column(table, simulated_column, BOOLEAN_INPUT) == 1).any()),
    )


def check_outcome(outcome: Array, *, binary: bool, description: str) -> None:
    """Rejects too few rows or events, or a constant outcome. `description` is a plural noun."""
    if len(outcome) < MIN_PATIENT_COUNT:
        raise InputError(
            f"{description} are only {len(outcome)}. At least {MIN_PATIENT_COUNT} are needed."
        )
    if np.ptp(outcome) == 0:
        raise InputError(f"{description} all have the outcome {outcome[0]:g}. It must vary.")
    event_count = int(outcome.sum()) if binary else 0
    if binary and min(event_count, len(outcome) - event_count) < MIN_EVENT_COUNT:
        raise InputError(
            f"{description} include {event_count} with the event and {len(outcome) - event_count} "
            f"without. At least {MIN_EVENT_COUNT} of each are needed."
        )


def find_outcome_range_error(dataset: Dataset, model: Model, content: Content) -> str | None:
    """Returns a message for the first outcome outside the instrument's range, such as 999."""
    if not model.card or model.card.finding not in ("treatmentchoice", "prognosis"):
        return None
    instrument = content.instruments[model.card.instrument]
    low, high = instrument.ranges["total"]
    scores = dataset.follow_up[1] if dataset.follow_up else dataset.outcome[:, None]
    if not len(out_of_range_indices := np.argwhere((scores < low) | (scores > high))):
        return None
    row_index, visit_index = out_of_range_indices[0].tolist()
    return (
        f"{dataset.table.path}, row {dataset.table.row_numbers[row_index]}: the outcome "
        f"{scores[row_index, visit_index]:g} is not a {instrument.name} score, from {low:g} to "
        f"{high:g}. Correct it, or leave it empty if unknown."
    )


def compute_time_weighted_mean(
    times: Sequence[float] | Array, scores: Sequence[float] | Array
) -> float:
    """Returns the trapezoidal area under the observed scores, divided by their time span.

    Returns NaN unless the last score and one other are observed: a dropout has no outcome.
    """
    time_points, values = np.asarray(times, dtype=float), np.asarray(scores, dtype=float)
    observed_mask = ~np.isnan(values)
    if observed_mask.sum() < 2 or not observed_mask[-1]:
        return np.nan
    return float(
        np.trapezoid(values[observed_mask], time_points[observed_mask])
        / np.ptp(time_points[observed_mask])
    )


def get_required_column(table: Table, name: str) -> pl.Series:
    column = table.find_column(name)
    if column is None:
        raise InputError(
            f"{table.path} has no column {name}. {format_suggestion(name, table.cells.columns)}"
        )
    return column


def _normalize_arm_label(text: str) -> str:
    return normalize_name(text.strip().removeprefix("'").removesuffix(".0"))


def _parse_longitudinal_outcome(outcome: str) -> dict[str, float]:
    if "@" not in outcome:
        return {}
    parts = [part.rpartition("@") for part in outcome.split(",")]
    try:
        months_by_column = {name.strip(): float(month) for name, _, month in parts}
    except ValueError:
        months_by_column = {}
    months = set(months_by_column.values())
    if len(months) < max(len(parts), 2) or not all(0 <= month < sys.maxsize for month in months):
        raise InputError(
            "--outcome: give two or more columns, each with its own month, as in bdi_3@3,bdi_8@8."
        )
    return dict(sorted(months_by_column.items(), key=lambda item: item[1]))


def _normalize_ids(column: pl.Series) -> pl.Series:
    """Normalizes ids so that they still match after a spreadsheet drops zeros or adds ".0"."""
    return (
        column.str.strip_chars()
        .fill_null("")
        .str.to_lowercase()
        .str.replace(r"^'?(patient/)?", "")
        .str.replace(r"^0*(\d+?)([.,]0+)?$", "${1}")
    )


def _read_ids(table: Table, column: pl.Series) -> pl.Series:
    ids = _normalize_ids(column)
    if (ids == "").any():
        row = table.row_numbers.filter(ids == "")[0]
        raise InputError(f"{table.path}, row {row}: {column.name} is empty. Give each row an id.")
    if (duplicate_mask := ids.is_duplicated()).any():
        first_row, second_row = table.row_numbers.filter(ids == ids.filter(duplicate_mask)[0])[:2]
        raise InputError(
            f"{table.path}: rows {first_row} and {second_row} have the same {column.name}. "
            "Give one row for each patient."
        )
    return ids
