"""Backward elimination by AIC, on many resamples at once.

Removing a column is a rank-one update of the inverse cross-product matrix (the sweep operator),
so no model is refitted.
"""

import numpy as np
from numpy.random import Generator

from cds_service.learning.arrays import BoolArray, FloatArray, IndexArray, compute_scale

_MAX_BATCH_CELLS = 4_000_000


def draw_bootstrap_indices(row_count: int, resample_count: int, rng: Generator) -> IndexArray:
    return rng.integers(row_count, size=(resample_count, row_count))


def eliminate_backward(
    x: FloatArray, y: FloatArray, resample_indices: IndexArray, column_variables: IndexArray
) -> tuple[BoolArray, FloatArray]:
    """Returns, for each resample, the mask of retained variables and each column's slope.

    `column_variables` holds each column's 0-based variable index. The indicator columns of a
    categorical variable are removed together.
    """
    scale = compute_scale(x)
    table = np.column_stack([(x - x.mean(axis=0)) / scale, y])
    batches = np.array_split(
        resample_indices,
        min(len(resample_indices), 1 + len(resample_indices) * table.size // _MAX_BATCH_CELLS),
    )
    retained_mask, slopes = zip(
        *(_eliminate_batch(table[batch], column_variables) for batch in batches), strict=True
    )
    return np.concatenate(retained_mask), np.concatenate(slopes) / scale


def _eliminate_batch(
    tables: FloatArray, column_variables: IndexArray
) -> tuple[BoolArray, FloatArray]:
    resample_count, row_count, column_count = tables.shape
    tables -= tables.mean(axis=1, keepdims=True)
    sweep_matrices = tables.mT @ tables
    # Skip a column that is constant in the resample, or collinear with earlier columns.
    in_model_mask = np.zeros((resample_count, column_count - 1), dtype=bool)
    for column in range(column_count - 1):
        in_model_mask[:, column] = sweep_matrices[:, column, column] > 1e-8 * row_count
        _sweep_column(sweep_matrices, np.flatnonzero(in_model_mask[:, column]), column)
    variable_columns = [
        np.flatnonzero(column_variables == variable_index)
        for variable_index in range(column_variables.max() + 1)
    ]
    first_columns = [columns[0] for columns in variable_columns]
    active_resamples = np.arange(resample_count)
    while len(active_resamples):
        state, active_columns = sweep_matrices[active_resamples], in_model_mask[active_resamples]
        inverse, slopes = -state[:, :-1, :-1], np.where(active_columns, state[:, :-1, -1], 0)
        rss_increase = (
            slopes**2 / np.where(active_columns, inverse.diagonal(axis1=1, axis2=2), 1)
        )[:, first_columns]
        removed_df = active_columns[:, first_columns].astype(float)
        for variable_index, columns in enumerate(variable_columns):
            if len(columns) > 1:
                pair_mask = active_columns[:, columns, None] & active_columns[:, None, columns]
                block = np.where(
                    pair_mask, inverse[:, columns][:, :, columns], np.eye(len(columns))
                )
                variable_slopes = slopes[:, columns, None]
                rss_increase[:, variable_index] = (
                    variable_slopes * np.linalg.solve(block, variable_slopes)
                ).sum(axis=(1, 2))
                removed_df[:, variable_index] = active_columns[:, columns].sum(axis=1)
        rss = np.maximum(state[:, -1, -1:], 1e-12)
        aic_change = np.where(
            removed_df > 0,
            row_count * np.log1p(np.abs(rss_increase) / rss) - 2 * removed_df,
            np.inf,
        )
        improvement_mask = aic_change.min(axis=1) < 0
        active_resamples, weakest_variables = (
            active_resamples[improvement_mask],
            aic_change.argmin(axis=1)[improvement_mask],
        )
        for column, variable_index in enumerate(column_variables):
            affected_resamples = active_resamples[
                (weakest_variables == variable_index) & in_model_mask[active_resamples, column]
            ]
            _sweep_column(sweep_matrices, affected_resamples, column)
            in_model_mask[affected_resamples, column] = False
    retained_mask = np.column_stack(
        [in_model_mask[:, columns].any(axis=1) for columns in variable_columns]
    )
    return retained_mask, np.where(in_model_mask, sweep_matrices[:, :-1, -1], 0)


def _sweep_column(sweep_matrices: FloatArray, resample_indices: IndexArray, column: int) -> None:
    """Sweeps `column` into or out of the model. A removed column's row is not read again."""
    if len(resample_indices):
        matrices = sweep_matrices[resample_indices]
        pivot = matrices[:, column, column, None].copy()
        ratio = matrices[:, column] / pivot
        matrices -= matrices[:, column, :, None] * ratio[:, None]
        matrices[:, column] = matrices[:, :, column] = ratio
        matrices[:, column, column] = -1 / pivot[:, 0]
        sweep_matrices[resample_indices] = matrices
