"""Selects a table's predictor columns, and reads the same columns from an external table."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from cds_service.content.base import format_suggestion
from cds_service.content.catalog import Content
from cds_service.content.inputs import normalize_name
from cds_service.domain.errors import InputError
from cds_service.learning.dataset import Dataset
from cds_service.learning.design_matrix import DesignMatrix, build_design_matrix
from cds_service.learning.prediction import RANGES_COLUMN
from cds_service.learning.training.interface import ExternalTestSet
from cds_service.tables.values import ANY_NUMBER

MAX_PATIENT_COUNT = 100_000
MAX_PREDICTOR_COUNT = 1000
_MIN_LEVEL_PATIENT_COUNT = 3
_METADATA_COLUMNS = {
    "index_date",
    RANGES_COLUMN,
    "simulated",
    "group_sex",
    "group_race",
    "group_age",
}
# R and pandas save row numbers in an unnamed column, which leaks the outcome of a sorted table.
_UNNAMED_COLUMN_PATTERN = re.compile(r"unnamed:_\d+|\.\.\.\d+|__index_level_\d+__")


def select_predictors(
    dataset: Dataset,
    content: Content,
    include_patterns: Sequence[str],
    exclude_patterns: Sequence[str],
) -> DesignMatrix:
    path = dataset.table.path
    headings = (
        _match_headings(dataset, include_patterns)
        if include_patterns
        else _list_candidate_headings(dataset)
    )
    excluded_headings = set(_match_headings(dataset, exclude_patterns))
    headings = [heading for heading in headings if heading not in excluded_headings]
    if not headings:
        raise InputError(f"{path} has no column left to predict from.")
    if len(dataset) > MAX_PATIENT_COUNT or len(headings) > MAX_PREDICTOR_COUNT:
        raise InputError(
            f"{path} has {len(dataset):,} patients and {len(headings):,} predictors. "
            f"Training takes at most {MAX_PATIENT_COUNT:,} and {MAX_PREDICTOR_COUNT:,}."
        )
    design = build_design_matrix(dataset, content, headings)
    # Drop inputs that are over 50% missing, since most of their values would be imputed.
    missing_rates = dict(zip(design.inputs, np.isnan(design.matrix).mean(axis=0), strict=True))
    sparse_inputs = {
        name: "unknown for most patients"
        for name, missing_rate in missing_rates.items()
        if missing_rate > 0.5
    }
    if not sparse_inputs:
        return design
    if len(sparse_inputs) == len(missing_rates):
        raise InputError(f"{path}: every predictor is unknown for most patients.")
    reduced_design = build_design_matrix(
        dataset, content, [name for name in missing_rates if name not in sparse_inputs]
    )
    reduced_design.unused_columns.update(design.unused_columns | sparse_inputs)
    return reduced_design


def list_predictor_warnings(design: DesignMatrix) -> list[str]:
    """Returns warnings about unused columns, and about levels rare enough to be typing errors."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in design.unused_columns.items():
        names_by_reason.setdefault(reason, []).append(name)
    warnings = [
        f"Not used ({reason}): {', '.join(names)}." for reason, names in names_by_reason.items()
    ]
    for name, spec in design.columns.items():
        if not spec.range:
            indicator_columns = design.matrix[:, np.array(design.inputs) == name]
            level_counts = [
                (indicator_columns.sum(axis=1) == 0).sum(),
                *np.nansum(indicator_columns, axis=0),
            ]
            if min(level_counts) < _MIN_LEVEL_PATIENT_COUNT:
                warnings.append(
                    f"The column {name} has a value that fewer than {_MIN_LEVEL_PATIENT_COUNT} "
                    "patients share. Correct it if it is misspelt, or merge it with another."
                )
    return warnings


def _list_candidate_headings(dataset: Dataset) -> list[str]:
    return [
        heading
        for heading in dataset.table.cells.columns
        if heading not in dataset.reserved_headings
        and normalize_name(heading) not in _METADATA_COLUMNS
        and not _UNNAMED_COLUMN_PATTERN.fullmatch(normalize_name(heading))
    ]


def _match_headings(dataset: Dataset, patterns: Sequence[str]) -> list[str]:
    """Returns matching headings in table order. `*` never matches the id, outcome or arm."""
    all_headings, matched_headings = dataset.table.cells.columns, set()
    for pattern in patterns:
        glob_pattern = normalize_name(pattern).replace("[", "[[]")
        candidate_headings = (
            _list_candidate_headings(dataset) if "*" in glob_pattern else all_headings
        )
        matches = [
            heading
            for heading in candidate_headings
            if fnmatchcase(normalize_name(heading), glob_pattern)
        ]
        if not matches:
            raise InputError(
                f"{dataset.table.path} has no column {pattern}. "
                f"{format_suggestion(pattern, all_headings)}"
            )
        matched_headings.update(matches)
    return [heading for heading in all_headings if heading in matched_headings]


def build_external_test_set(
    external_dataset: Dataset, training_dataset: Dataset, design: DesignMatrix, content: Content
) -> ExternalTestSet:
    if overlap_count := len(set(external_dataset.ids) & set(training_dataset.ids)):
        raise InputError(
            f"{external_dataset.table.path}: {overlap_count} of its ids are also in the training "
            "table. An external test needs other patients."
        )
    specs, columns = content.all_inputs | design.columns, []
    for name, input_name in zip(design.names, design.inputs, strict=True):
        spec = specs[input_name]
        values = external_dataset.read_column(input_name, ANY_NUMBER if spec.range else spec)
        if np.isnan(values).all():
            raise InputError(f"{external_dataset.table.path}: the column {input_name} is empty.")
        if feature := design.features.get(name):
            level_values = np.array([feature.levels.get(level, 0.0) for level in spec.levels])
            values = np.where(
                np.isnan(values), np.nan, level_values[np.nan_to_num(values).astype(int)]
            )
        columns.append(values)
    return ExternalTestSet(np.column_stack(columns), external_dataset.outcome)
