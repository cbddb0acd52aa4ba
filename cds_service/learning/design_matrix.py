"""Turns a table's columns into a matrix, and coefficients on that matrix into a model's terms."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from cds_service.content.catalog import Content
from cds_service.content.inputs import BOOLEAN_LEVELS, Input, normalize_name
from cds_service.content.models import Feature, Output, Term
from cds_service.domain.errors import InputError
from cds_service.learning.dataset import BOOLEAN_INPUT, Dataset, get_required_column
from cds_service.prediction.blocks import Array
from cds_service.tables.records import UNKNOWN_MARKERS
from cds_service.tables.values import ANY_NUMBER, parse_cell

_MAX_LEVEL_COUNT = 12
# Matches malformed numbers such as (1,200), 12% or 5-, but no date or range such as 18-24.
_NUMBER_LIKE_PATTERN = re.compile(r"(?!\d+\.\d\d?\.\d+$)[(+\-\u2212$]*\d[\d.,'\s]*[%)-]?")


@dataclass(frozen=True)
class DesignMatrix:
    names: tuple[str, ...]
    """Each matrix column's name: an input, or `input=level` for a non-reference level."""
    matrix: Array
    """Unscaled, with NaN for a missing value."""
    inputs: tuple[str, ...]
    """The name of the input from which each matrix column is derived."""
    features: dict[str, Feature]
    columns: dict[str, Input]
    """The inputs that the mappings do not declare."""
    reference_patient: dict[str, str]
    """Each input's median or most frequent level."""
    unused_columns: dict[str, str]
    """The reason for excluding each unused table column, by heading."""
    unseen_levels: dict[str, list[str]]
    """The levels that do not occur in the table, by input."""


def build_design_matrix(
    dataset: Dataset, content: Content, predictor_names: Sequence[str]
) -> DesignMatrix:
    table = dataset.table
    headings = [get_required_column(table, name).name for name in predictor_names]
    if reserved_predictors := dataset.reserved_headings.intersection(headings):
        raise InputError(
            f"{min(reserved_predictors)} is the id, outcome or arm, so it cannot be a predictor."
        )
    declared_names = {normalize_name(name): name for name in content.all_inputs}
    matrix_columns: dict[str, tuple[str, Array]] = {}
    features, columns, reference_patient, unused_columns, unseen_levels = {}, {}, {}, {}, {}
    for heading in dict.fromkeys(headings):
        name = declared_names.get(normalize_name(heading), heading)
        spec = content.all_inputs.get(name)
        if spec and content.is_withheld(name):
            unused_columns[heading] = "this site withholds race"
            continue
        # Treat `sex` coded 1 and 2 as an undeclared numeric column, since the coding is unknown.
        inferred_spec = (
            None
            if spec and _is_compatible(table.cells[heading], spec)
            else _infer_input_spec(table.cells[heading])
        )
        if not (spec := inferred_spec or spec):
            unused_columns[heading] = f"text with more than {_MAX_LEVEL_COUNT} values"
            continue
        if inferred_spec and not inferred_spec.range:
            _check_distinct_levels(inferred_spec.levels, f"{table.path}, column {heading}")
        values = dataset.read_column(heading, spec)
        observed_values = values[~np.isnan(values)]
        if len(np.unique(observed_values)) < 2:
            unused_columns[heading] = "constant" if len(observed_values) else "empty"
            continue
        if spec.range:
            inferred_spec = inferred_spec and Input(
                label=heading, range=(observed_values.min(), observed_values.max())
            )
            reference_patient[name] = repr(float(np.median(observed_values)))
        else:
            reference_patient[name] = spec.levels[np.bincount(observed_values.astype(int)).argmax()]
        if inferred_spec:
            columns[name] = inferred_spec
        if spec.range or spec.levels == BOOLEAN_LEVELS:
            matrix_columns[name] = (name, values)
            continue
        unseen_levels[name] = [
            level for index, level in enumerate(spec.levels) if index not in observed_values
        ]
        for level_index in np.unique(observed_values)[1:]:
            level = spec.levels[int(level_index)]
            # An unseen level gets the column mean. With 0 it would be scored as the reference
            # level.
            unseen_level_values = dict.fromkeys(
                unseen_levels[name], float(np.mean(observed_values == level_index))
            )
            features[f"{name}={level}"] = Feature(
                input=name, levels={level: 1, **unseen_level_values}
            )
            matrix_columns[f"{name}={level}"] = (
                name,
                np.where(np.isnan(values), np.nan, values == level_index),
            )
    if not matrix_columns:
        raise InputError(f"{table.path} has no predictor column whose values vary.")
    inputs, matrix = zip(*matrix_columns.values(), strict=True)
    return DesignMatrix(
        tuple(matrix_columns),
        np.column_stack(matrix),
        inputs,
        features,
        columns,
        reference_patient,
        unused_columns,
        unseen_levels,
    )


def build_linear_output(
    label: str,
    link: Literal["identity", "logit", "square"],
    intercept: float,
    coefficients: Mapping[str | tuple[str, ...], float],
) -> Output:
    """Builds an output without its zero terms. A key is a column name, or a tuple for a product."""
    terms = tuple(
        Term(coefficient=float(value), of=(names,) if isinstance(names, str) else names)
        for names, value in coefficients.items()
        if value
    )
    return Output(label=label, link=link, intercept=float(intercept), terms=terms)


def _sample_distinct_values(column: pl.Series) -> list[str]:
    """Returns up to 200 distinct non-missing values, from which the column's type is inferred."""
    distinct_values = column.drop_nulls().unique(maintain_order=True).head(200)
    return [text for text in distinct_values if normalize_name(text) not in UNKNOWN_MARKERS]


def _is_mostly_parsable(texts: Sequence[str], spec: Input) -> bool:
    """Returns whether most values parse, so an invalid cell is reported and changes no type."""
    return 2 * sum(parse_cell(text, spec) is not None for text in texts) > len(texts)


def _is_compatible(column: pl.Series, spec: Input) -> bool:
    texts = _sample_distinct_values(column)
    return not texts or _is_mostly_parsable(texts, spec) or bool(spec.range and _is_numeric(texts))


def _is_numeric(texts: Sequence[str]) -> bool:
    """Returns whether most values look numeric. Malformed numbers count, so they are reported."""
    numeric_count = sum(
        parse_cell(text, ANY_NUMBER) is not None
        or bool(_NUMBER_LIKE_PATTERN.fullmatch(text.strip()))
        for text in texts
    )
    return 2 * numeric_count > len(texts)


def _check_distinct_levels(levels: Sequence[str], location: str) -> None:
    levels_by_normal_form: dict[str, str] = {}
    for level in levels:
        first_spelling = levels_by_normal_form.setdefault(
            unicodedata.normalize("NFKC", level).rstrip("._,;"), level
        )
        if first_spelling != level:
            raise InputError(
                f"{location}: {first_spelling[:40]!r} and {level[:40]!r} look like one value, "
                "written in two ways. Use one spelling."
            )


def _infer_input_spec(column: pl.Series) -> Input | None:
    texts = _sample_distinct_values(column)
    if not texts or _is_numeric(texts):
        return ANY_NUMBER
    if all(parse_cell(text, BOOLEAN_INPUT) is not None for text in texts):
        return Input(label=column.name)
    levels = sorted({normalize_name(text.strip().removeprefix("'")) for text in texts})
    return (
        Input(label=column.name, levels=tuple(levels)) if len(levels) <= _MAX_LEVEL_COUNT else None
    )
