"""Model-based recursive partitioning of a mean, and a forest's permutation importance.

A node splits on the variable with the greatest parameter instability (Zeileis, Hothorn and
Hornik 2008). The nodes of all trees at one depth are processed together, as rows of a mask.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import chdtrc

from cds_service.learning.arrays import BoolArray, FloatArray, IndexArray

_TRIM_FRACTION = 0.1
_MAX_BATCH_CELLS = 100_000


class TreeParameters(NamedTuple):
    alpha: float
    min_node_size: int
    categorical_mask: BoolArray
    """True for a variable that holds level indices, and False for a numeric one."""


class _TreeLevel(NamedTuple):
    """The nodes at one depth. The n-th split node has children 2n and 2n + 1 at the next depth."""

    mean: FloatArray
    variable: IndexArray
    """-1 in a leaf."""
    goes_left: BoolArray
    """With shape (nodes, rows): whether the row's value of `variable` goes to the left child."""


def compute_instability(
    values: FloatArray,
    is_categorical: bool,
    y: FloatArray,
    node_masks: BoolArray,
    min_node_size: int,
) -> tuple[FloatArray, FloatArray]:
    """Returns the instability statistic and p-value of one variable in each node."""
    order = np.argsort(values, kind="stable")
    values, y, node_masks = values[order], y[order], node_masks[:, order]
    node_sizes = node_masks.sum(axis=1, keepdims=True)
    residual = np.where(node_masks, y - (node_masks @ y)[:, None] / node_sizes, 0)
    variance = np.maximum((residual**2).mean(axis=1) * len(y) / node_sizes[:, 0], 1e-300)
    if is_categorical:
        level_indicators = (values[:, None] == np.unique(values)).astype(float)
        counts = node_masks @ level_indicators
        statistic = ((residual @ level_indicators) ** 2 / np.maximum(counts, 1)).sum(
            axis=1
        ) / variance
        df = (counts > 0).sum(axis=1) - 1
        return statistic, np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), 1)
    min_child_size = np.maximum(np.ceil(_TRIM_FRACTION * node_sizes), min_node_size)
    left_counts = node_masks.cumsum(axis=1)
    candidate_mask = (left_counts >= min_child_size) & (left_counts <= node_sizes - min_child_size)
    fluctuation_process = (
        residual.cumsum(axis=1) ** 2
        * node_sizes
        / np.maximum(left_counts * (node_sizes - left_counts), 1)
    )
    statistic = (fluctuation_process * candidate_mask).max(axis=1) / variance
    varying_mask = (
        values[node_masks.argmax(axis=1)] < values[::-1][node_masks[:, ::-1].argmax(axis=1)]
    )
    log_span = 2 * np.log(np.maximum((node_sizes - min_child_size) / min_child_size, 1))[:, 0]
    return statistic, np.where(varying_mask, _compute_max_statistic_p_value(statistic, log_span), 1)


def _compute_max_statistic_p_value(statistic: FloatArray, log_span: FloatArray) -> FloatArray:
    """Returns Miller and Siegmund's (1982) p-value of a maximally selected chi-square."""
    z = np.sqrt(np.maximum(statistic, 1))
    tail = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * ((z - 1 / z) * log_span + 4 / z)
    return np.where(log_span > 0, np.where(statistic > 1, tail, 1), chdtrc(1, statistic))


def find_best_split(
    values: FloatArray,
    is_categorical: bool,
    y: FloatArray,
    node_masks: BoolArray,
    min_node_size: int,
) -> BoolArray:
    """Returns each node's left-child mask by least squares: all False if no split is allowed."""
    levels, level_indices = np.unique(values, return_inverse=True)
    order = np.argsort(level_indices, kind="stable")
    starts = np.searchsorted(level_indices[order], np.arange(len(levels)))
    counts = np.add.reduceat(node_masks[:, order].astype(float), starts, axis=1)
    sums = np.add.reduceat((node_masks * y)[:, order], starts, axis=1)
    # For least squares, the best partition of levels is a cut in the order of their means.
    sort_keys = (
        sums / np.maximum(counts, 1) if is_categorical else np.broadcast_to(levels, counts.shape)
    )
    level_order = np.argsort(sort_keys, axis=1, kind="stable")
    left_counts, left_sums = (
        np.take_along_axis(array, level_order, axis=1).cumsum(axis=1) for array in (counts, sums)
    )
    right_counts = left_counts[:, -1:] - left_counts
    allowed_mask = (left_counts >= min_node_size) & (right_counts >= min_node_size)
    explained_squares = left_sums**2 / np.maximum(left_counts, 1) + (
        left_sums[:, -1:] - left_sums
    ) ** 2 / np.maximum(right_counts, 1)
    cut_indices = np.where(
        allowed_mask.any(axis=1), np.where(allowed_mask, explained_squares, -1).argmax(axis=1), -1
    )
    return np.asarray((np.argsort(level_order, axis=1) <= cut_indices[:, None])[:, level_indices])


def compute_permutation_importance(
    x: FloatArray,
    y: FloatArray,
    parameters: TreeParameters,
    tree_count: int,
    subsample: float,
    rng: Generator,
) -> FloatArray:
    """Returns the mean increase in out-of-bag squared error when each variable is permuted."""
    error_increase_sums = np.zeros(x.shape[1])
    batch_size = max(_MAX_BATCH_CELLS // len(y), 1)
    for batch_start in range(0, tree_count, batch_size):
        shape = (min(batch_size, tree_count - batch_start), len(y))
        shuffled_rows = rng.random(shape).argsort(axis=1)
        in_bag_rows, out_of_bag_rows = np.split(shuffled_rows, [round(subsample * len(y))], axis=1)
        root_masks = np.zeros(shape, dtype=bool)
        np.put_along_axis(root_masks, in_bag_rows, True, axis=1)
        tree_levels, split_variable_mask = _grow_trees(x, y, root_masks, parameters, rng)
        baseline_errors = (
            (
                _predict_trees(tree_levels, np.arange(len(out_of_bag_rows)), out_of_bag_rows)
                - y[out_of_bag_rows]
            )
            ** 2
        ).mean(axis=1)
        tree_indices, variable_indices = np.nonzero(split_variable_mask)
        predicted = _predict_trees(
            tree_levels,
            tree_indices,
            out_of_bag_rows[tree_indices],
            variable_indices,
            rng.permuted(out_of_bag_rows[tree_indices], axis=1),
        )
        error_increases = ((predicted - y[out_of_bag_rows[tree_indices]]) ** 2).mean(
            axis=1
        ) - baseline_errors[tree_indices]
        error_increase_sums += np.bincount(
            variable_indices, error_increases, len(error_increase_sums)
        )
    return error_increase_sums / tree_count


def _grow_trees(
    x: FloatArray, y: FloatArray, node_masks: BoolArray, parameters: TreeParameters, rng: Generator
) -> tuple[list[_TreeLevel], BoolArray]:
    variable_count = x.shape[1]
    tree_levels, tree_indices = [], np.arange(len(node_masks))
    split_variable_mask = np.zeros((len(node_masks), variable_count), dtype=bool)
    while len(node_masks):
        node_sizes = node_masks.sum(axis=1)
        candidate_mask = rng.random((len(node_masks), variable_count)).argsort(axis=1) < max(
            variable_count // 3, 1
        )
        candidate_mask &= (node_sizes >= 2 * parameters.min_node_size)[:, None]
        p_values = np.ones(candidate_mask.shape)
        for variable_index in np.flatnonzero(candidate_mask.any(axis=0)):
            node_selector = candidate_mask[:, variable_index]
            p_values[node_selector, variable_index] = compute_instability(
                x[:, variable_index],
                bool(parameters.categorical_mask[variable_index]),
                y,
                node_masks[node_selector],
                parameters.min_node_size,
            )[1]
        split_variables = np.where(
            p_values.min(axis=1) < parameters.alpha, p_values.argmin(axis=1), -1
        )
        goes_left = np.zeros_like(node_masks)
        for variable_index in np.unique(split_variables[split_variables >= 0]):
            node_selector = split_variables == variable_index
            goes_left[node_selector] = find_best_split(
                x[:, variable_index],
                bool(parameters.categorical_mask[variable_index]),
                y,
                node_masks[node_selector],
                parameters.min_node_size,
            )
        split_mask = goes_left.any(axis=1)
        tree_levels.append(
            _TreeLevel(
                node_masks @ y / node_sizes, np.where(split_mask, split_variables, -1), goes_left
            )
        )
        split_variable_mask[tree_indices[split_mask], split_variables[split_mask]] = True
        child_masks = np.stack([goes_left[split_mask], ~goes_left[split_mask]], axis=1)
        node_masks, tree_indices = (
            (node_masks[split_mask, None] & child_masks).reshape(-1, len(y)),
            tree_indices[split_mask].repeat(2),
        )
    return tree_levels, split_variable_mask


def _predict_trees(
    tree_levels: list[_TreeLevel],
    tree_indices: IndexArray,
    rows: IndexArray,
    permuted_variables: IndexArray | None = None,
    donor_rows: IndexArray | None = None,
) -> FloatArray:
    """Predicts each tree's rows, reading its `permuted_variables` entry from `donor_rows`."""
    predicted = np.empty(rows.shape)
    batch_indices, column_indices = np.indices(rows.shape).reshape(2, -1)
    node_indices = tree_indices[batch_indices]
    for tree_level in tree_levels:
        predicted[batch_indices, column_indices] = tree_level.mean[node_indices]
        internal_mask = tree_level.variable[node_indices] >= 0
        batch_indices, column_indices, node_indices = (
            batch_indices[internal_mask],
            column_indices[internal_mask],
            node_indices[internal_mask],
        )
        row_indices = rows[batch_indices, column_indices]
        if permuted_variables is not None and donor_rows is not None:
            row_indices = np.where(
                tree_level.variable[node_indices] == permuted_variables[batch_indices],
                donor_rows[batch_indices, column_indices],
                row_indices,
            )
        node_indices = (
            2 * (np.cumsum(tree_level.variable >= 0) - 1)[node_indices]
            + ~tree_level.goes_left[node_indices, row_indices]
        )
    return predicted
