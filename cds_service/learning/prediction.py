"""Runs a model on a dataset, with the evaluator that the cards use. Nothing is imputed."""

from collections.abc import Mapping

import numpy as np

from cds_service.content.catalog import Content
from cds_service.content.inputs import Input
from cds_service.content.models import Model
from cds_service.domain.errors import InputError
from cds_service.domain.values import AllowedValues, Interval
from cds_service.learning.dataset import Dataset
from cds_service.prediction.blocks import Array
from cds_service.prediction.evaluator import ModelEvaluator, OutputRanges
from cds_service.tables.values import ANY_NUMBER
lazy from cds_service.learning.combat import harmonize_batch

RANGES_COLUMN = "known_ranges"
"""The column for inputs known only as a range, as in `episodes=2..999 sex=female/male`."""


def format_range(name: str, allowed: AllowedValues) -> str:
    if isinstance(allowed, Interval):
        return f"{name}={allowed.low:g}..{allowed.high:g}"
    return f"{name}={'/'.join(sorted(allowed))}"


def predict_dataset(
    model: Model, content: Content, dataset: Dataset
) -> tuple[dict[str, OutputRanges], dict[str, Array]]:
    """Returns each output's predictions, and each input's parsed column."""
    evaluator, table = ModelEvaluator(model, content), dataset.table
    specs = {
        name: spec
        for name, spec in evaluator.inputs.items()
        if name not in evaluator.withheld_inputs
    }
    if missing_names := [name for name in specs if table.find_column(name) is None]:
        overflow_text = f" and {len(missing_names) - 8} more" if len(missing_names) > 8 else ""
        raise InputError(
            f"{table.path} has no column for {', '.join(missing_names[:8])}{overflow_text}, which "
            "the model uses."
        )
    # An undeclared column's range is only the training table's range, so do not enforce it.
    columns = {
        name: dataset.read_column(
            name, ANY_NUMBER if name in model.columns and spec.range else spec
        )
        for name, spec in specs.items()
    }
    if len(harmonization := model.harmonization) > 1:
        matrix = np.column_stack([columns[name] for name in harmonization])
        columns.update(
            zip(
                harmonization,
                harmonize_batch(matrix, *zip(*harmonization.values(), strict=True)).T,
                strict=True,
            )
        )
    outputs = evaluator.predict_table(columns, len(dataset))
    if (range_texts := table.find_column(RANGES_COLUMN)) is None:
        return outputs, columns

    undetermined_mask = np.logical_or.reduce(
        [np.isnan(ranges.estimate) for ranges in outputs.values()]
    )
    for row_index in np.flatnonzero(
        undetermined_mask & range_texts.is_not_null().to_numpy()
    ).tolist():
        try:
            values = _parse_ranges(range_texts[row_index], specs)
        except ValueError as error:
            location = (
                f"{table.path}, row {table.row_numbers[row_index]}, column {range_texts.name}"
            )
            raise InputError(f"{location}: {error}") from None
        for name, column in columns.items():
            if not np.isnan(value := column[row_index].item()):
                spec = specs[name]
                exact_value = (
                    Interval(value, value) if spec.range else frozenset({spec.levels[int(value)]})
                )
                values[name] = exact_value
        for name, result in evaluator.predict(values).outputs.items():
            estimate, low, high = outputs[name]
            estimate[row_index] = np.nan if result.estimate is None else result.estimate
            low[row_index], high[row_index] = result.low, result.high
    return outputs, columns


def _parse_ranges(text: str, specs: Mapping[str, Input]) -> dict[str, AllowedValues]:
    pairs = (part.partition("=") for part in text.lower().split())
    return {
        name: spec.parse_value(value if spec.range else tuple(value.split("/")))
        for name, _, value in pairs
        if (spec := specs.get(name))
    }
