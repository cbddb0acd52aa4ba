"""Divides a table's patients by sex, race and age."""

from collections import Counter

import numpy as np
import polars as pl

from cds_service.content.inputs import normalize_name
from cds_service.learning.arrays import StringArray
from cds_service.learning.dataset import BOOLEAN_INPUT
from cds_service.tables.reading import Table
from cds_service.tables.records import UNKNOWN_MARKERS
from cds_service.tables.values import ANY_NUMBER, parse_cell

UNKNOWN_GROUP = "unknown"
_AGE_BANDS = {40: "under 40", 65: "40 to 64", np.inf: "65 or over"}
_SEX_ABBREVIATIONS = {"f": "female", "m": "male"}
_MAX_GROUP_COUNT = 8


def assign_subgroups(table: Table) -> dict[str, StringArray]:
    """Returns each row's group by sex, race and age, omitting those that have no column."""
    labels_by_attribute = {}
    if (sex := _find_first_column(table, "group_sex", "sex", "gender")) is not None:
        labels_by_attribute["sex"] = [
            _SEX_ABBREVIATIONS.get(label, label) for label in _normalize_labels(sex)
        ]
    if (race := _find_first_column(table, "group_race", "race")) is not None:
        labels_by_attribute["race"] = _normalize_labels(race)
    elif race_indicators := {
        name: [parse_cell(text or "", BOOLEAN_INPUT) for text in column]
        for name in ("black", "white")
        if (column := table.find_column(f"race_{name}")) is not None
    }:
        rows = zip(*race_indicators.values(), strict=True)
        labels_by_attribute["race"] = [
            get_race_group(dict(zip(race_indicators, row, strict=True))) for row in rows
        ]
    if (age := _find_first_column(table, "group_age", "age")) is not None:
        bands = {text: _get_age_band(text or "") for text in age.unique()}
        labels_by_attribute["age"] = [bands[text] for text in age]
    return {name: _merge_rare_labels(labels) for name, labels in labels_by_attribute.items()}


def get_race_group(answers: dict[str, float | None]) -> str:
    """Returns a group label from 1, 0 or None for each race that the models use."""
    if reported_races := [name for name, answer in answers.items() if answer == 1]:
        return " and ".join(reported_races)
    return f"not {' or '.join(answers)}" if set(answers.values()) == {0} else UNKNOWN_GROUP


def _find_first_column(table: Table, *names: str) -> pl.Series | None:
    return next((column for column in map(table.find_column, names) if column is not None), None)


def _normalize_labels(column: pl.Series) -> list[str]:
    names = {text: normalize_name(text or "").removesuffix(".0") for text in column.unique()}
    display_labels = {
        text: UNKNOWN_GROUP if name in UNKNOWN_MARKERS else name.replace("_", " ")[:40]
        for text, name in names.items()
    }
    return [display_labels[text] for text in column]


def _get_age_band(text: str) -> str:
    age = parse_cell(text, ANY_NUMBER)
    bands = (band for limit, band in _AGE_BANDS.items() if age is not None and age < limit)
    return next(bands, UNKNOWN_GROUP)


def _merge_rare_labels(labels: list[str]) -> StringArray:
    counts = Counter(labels)
    frequent_labels = set(
        sorted(counts, key=lambda label: (-counts[label], label))[:_MAX_GROUP_COUNT]
    )
    return np.array([label if label in frequent_labels else "all others" for label in labels])


def sort_group_labels(labels: StringArray) -> list[str]:
    age_bands = list(_AGE_BANDS.values())
    return sorted(
        set(labels.tolist()),
        key=lambda label: (
            age_bands.index(label) if label in age_bands else 3,
            label == UNKNOWN_GROUP,
            label,
        ),
    )
