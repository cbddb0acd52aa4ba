"""Evaluates a model for one patient or a table, using the same blocks for both."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from cds_service.content.catalog import Content
from cds_service.content.models import Model
from cds_service.domain.results import Contribution, Estimate, Prediction
from cds_service.domain.values import AllowedValues, Interval
from cds_service.prediction.blocks import Array, Block, split_into_blocks

_TOLERANCE = 1e-12
_CHUNK_ROW_COUNT = 16_384
INVERSE_LINKS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda total: total,
    "logit": lambda total: 1 / (1 + np.exp(np.minimum(-total, 700))),
    # The outcome was fitted as a square root, which cannot be negative.
    "square": lambda total: np.maximum(total, 0) ** 2,
}


class OutputRanges(NamedTuple):
    """One output's range for each row. `estimate` is NaN if the inputs do not determine it."""

    estimate: Array
    low: Array
    high: Array


class _BlockSummary(NamedTuple):
    extremes: Array
    questions: tuple[tuple[float, str], ...]
    contributions: tuple[Contribution, ...]


@cache
def get_evaluator(content: Content, model_id: str) -> ModelEvaluator:
    return ModelEvaluator(content.models[model_id], content)


class ModelEvaluator:
    def __init__(self, model: Model, content: Content) -> None:
        self.model = model
        specs = content.all_inputs | model.columns
        self.inputs = {name: specs[name] for name in model.input_names}
        self._blocks = split_into_blocks(self.model, self.inputs)
        self._intercepts = np.array([output.intercept for output in self.model.outputs.values()])
        self._zeros = np.zeros((2, len(model.outputs), 1, 1))
        self.withheld_inputs = {
            name for name in self.inputs if name not in model.columns and content.is_withheld(name)
        }
        # A block has few distinct input states, and they recur across patients.
        self._get_block_summary = lru_cache(maxsize=8192)(self._summarise_block)

    def predict(self, values: Mapping[str, AllowedValues]) -> Prediction:
        """Returns the prediction for one patient. An input not in `values` is unknown."""
        values = {name: value for name, value in values.items() if name not in self.withheld_inputs}
        summaries = [
            self._get_block_summary(block, tuple(map(values.get, block.inputs)))
            for block in self._blocks
        ]
        ranges = self._compute_output_ranges(
            sum((summary.extremes for summary in summaries), self._zeros)
        )
        outputs = {
            name: Estimate(
                None if np.isnan(estimate[0]) else estimate.item(), low.item(), high.item()
            )
            for name, (estimate, low, high) in ranges.items()
        }
        primary_output = next(iter(outputs.values()))
        questions = sorted(*summary.questions for summary in summaries)
        return Prediction(
            "bounded" if primary_output.estimate is None else "estimated",
            primary_output.estimate,
            primary_output.low,
            primary_output.high,
            missing_inputs=tuple(name for _, name in questions if name not in self.withheld_inputs),
            outputs=outputs,
            contributions=tuple(*summary.contributions for summary in summaries),
        )

    def predict_table(
        self, columns: Mapping[str, Array], row_count: int
    ) -> dict[str, OutputRanges]:
        """Returns each output's ranges for `columns`, which hold numbers or level indexes.

        NaN or a missing column means unknown.
        """
        unknown_column = np.full(row_count, np.nan)
        usable_columns = {
            name: column for name, column in columns.items() if name not in self.withheld_inputs
        }
        results = np.empty((len(self.model.outputs), 3, row_count))
        for start in range(0, row_count, _CHUNK_ROW_COUNT):
            row_slice = slice(start, start + _CHUNK_ROW_COUNT)
            chunk = {
                name: usable_columns.get(name, unknown_column)[row_slice] for name in self.inputs
            }
            ranges = self._compute_output_ranges(
                self._compute_chunk_extremes(chunk, len(unknown_column[row_slice]))
            )
            results[..., row_slice] = list(ranges.values())
        return {
            name: OutputRanges(*result)
            for name, result in zip(self.model.outputs, results, strict=True)
        }

    def _compute_chunk_extremes(self, columns: Mapping[str, Array], row_count: int) -> Array:
        """Returns the extremes of each row. The first axis has length 1 if no input is unknown."""
        total = np.zeros(
            (1, len(self.model.outputs), 1 + len(self.model.other_readings), row_count)
        )
        for block in self._blocks:
            block_columns = [columns[name] for name in block.inputs]
            if any(np.isnan(column).any() for column in block_columns):
                total = total + _compute_table_extremes(block, block_columns)
                continue
            for bound in total:
                block.add_terms_to(bound, block_columns)
        return total

    def _compute_output_ranges(self, extremes: Array) -> dict[str, OutputRanges]:
        ranges_by_output = {}
        for output_index, (name, output) in enumerate(self.model.outputs.items()):
            bounds = extremes[:, output_index] + self._intercepts[output_index]
            lows, highs = bounds[0], bounds[-1]
            is_determined = (highs - lows).max(axis=0) <= _TOLERANCE
            totals = np.array([lows[0], lows.min(axis=0), highs.max(axis=0)])
            estimate, low, high = INVERSE_LINKS[output.link](totals)
            ranges_by_output[name] = OutputRanges(
                np.where(is_determined, estimate, np.nan), low, high
            )
        return ranges_by_output

    def _summarise_block(
        self, block: Block, values: tuple[AllowedValues | None, ...]
    ) -> _BlockSummary:
        candidates = [
            self._list_candidate_values(name, knots, value)[None]
            for name, knots, value in zip(block.inputs, block.knots, values, strict=True)
        ]
        grid = block.evaluate_grid(candidates)
        reference = [
            self._list_candidate_values(
                name, knots, self.inputs[name].parse_value(self.model.reference_patient[name])
            )[0]
            for name, knots in zip(block.inputs, block.knots, strict=True)
        ]
        shares = zip(block.inputs, block.compute_contributions(candidates, reference), strict=True)
        return _BlockSummary(
            _compute_extremes(grid),
            _rank_questions(block, grid[0, :, 0]),
            tuple(
                Contribution(name, float(share.min()), float(share.max())) for name, share in shares
            ),
        )

    def _list_candidate_values(
        self, name: str, knots: Array, allowed: AllowedValues | None
    ) -> Array:
        if allowed is None:
            return knots
        if isinstance(allowed, Interval):
            return np.unique(np.clip(knots, allowed.low, allowed.high))
        return np.array(sorted(map(self.inputs[name].levels.index, allowed)), dtype=np.float64)


def _compute_extremes(grid: Array) -> Array:
    """Returns the minimum and maximum, with shape (2, outputs, readings, rows)."""
    axes = tuple(range(3, grid.ndim))
    return np.array([grid.min(axis=axes), grid.max(axis=axes)])


def _compute_table_extremes(block: Block, columns: Sequence[Array]) -> Array:
    missing_masks = [np.isnan(column) for column in columns]
    incomplete_rows = np.logical_or.reduce(missing_masks)
    if not incomplete_rows.any():
        return _compute_extremes(block.evaluate_grid([column[:, None] for column in columns]))
    extremes = _compute_table_extremes(block, [np.nan_to_num(column) for column in columns])
    candidates = [
        np.where(is_missing[incomplete_rows, None], knots, column[incomplete_rows, None])
        for column, is_missing, knots in zip(columns, missing_masks, block.knots, strict=True)
    ]
    extremes[..., incomplete_rows] = _compute_extremes(block.evaluate_grid(candidates))
    return extremes


def _rank_questions(block: Block, grid: Array) -> tuple[tuple[float, str], ...]:
    """Returns (sort key, name) for each input that can still change the output.

    The key is the negated mean reduction in the output's range from knowing that input.
    """
    axes = range(1, grid.ndim)
    width = np.ptp(grid, axis=tuple(axes))
    questions = []
    for axis, name in zip(axes, block.inputs, strict=True):
        if np.ptp(grid, axis=axis).max() > _TOLERANCE:
            remaining_width = np.ptp(
                grid, axis=tuple(other_axis for other_axis in axes if other_axis != axis)
            ).mean(axis=1)
            questions.append((-float((width - remaining_width).max()), name))
    return tuple(questions)
