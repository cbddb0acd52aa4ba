"""Selects a logistic model's variables, by Perlis's wrapper search or Wang's stepwise search.

A variable is a tuple of column indices, which are added and removed together.
"""

import heapq
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from cds_service.learning.arrays import FloatArray, IndexArray, iter_test_masks
from cds_service.learning.training.logistic_risk.logistic import (
    compute_deviance,
    fit_subsets,
    standardize_columns,
)

Variable = tuple[int, ...]
_MAX_STALE_EXPANSIONS = 5


def flatten_variables(variables: Sequence[Variable]) -> list[int]:
    return [*variable for variable in variables]


def select_by_wrapper(
    x: FloatArray,
    y: FloatArray,
    candidates: Sequence[Variable],
    forced_variables: Sequence[Variable],
    fold_indices: IndexArray,
) -> list[Variable]:
    """Runs a best-first forward search on cross-validated deviance.

    Stops after `_MAX_STALE_EXPANSIONS` consecutive expansions without improvement.
    """
    x = standardize_columns(x)[0]
    splits = [
        (x[~test_mask], y[~test_mask], x[test_mask], y[test_mask])
        for test_mask in iter_test_masks(fold_indices)
    ]

    def compute_cv_deviances(
        subsets: Sequence[Sequence[Variable]], parent: Sequence[Variable]
    ) -> FloatArray:
        deviances = np.zeros(len(subsets))
        for x_train, y_train, x_test, y_test in splits:
            initial_weights = fit_subsets(x_train, y_train, [flatten_variables(parent)])[0]
            weights = fit_subsets(
                x_train, y_train, [flatten_variables(subset) for subset in subsets], initial_weights
            )
            deviances += compute_deviance(weights[:, :1] + weights[:, 1:] @ x_test.T, y_test)
        return deviances

    root = tuple(sorted(forced_variables))
    best_entry = (float(compute_cv_deviances([root], root)[0]), root)
    queue, visited_subsets, stale_count = [best_entry], {root}, 0
    while queue and stale_count < _MAX_STALE_EXPANSIONS:
        _, parent = heapq.heappop(queue)
        children = sorted(
            {tuple(sorted({*parent, variable})) for variable in candidates} - visited_subsets
        )
        visited_subsets.update(children)
        for child in zip(compute_cv_deviances(children, parent).tolist(), children, strict=True):
            heapq.heappush(queue, child)
        stale_count += 1
        if queue and queue[0][0] < best_entry[0] - 1e-3:
            best_entry, stale_count = queue[0], 0
    return list(best_entry[1])


def compute_likelihood_ratio_p_values(
    x: FloatArray, y: FloatArray, base_variables: Sequence[Variable], candidates: Sequence[Variable]
) -> FloatArray:
    """Returns the likelihood-ratio p-value of adding each candidate. `x` must be standardized."""
    base_weights = fit_subsets(x, y, [flatten_variables(base_variables)])
    weights = np.vstack(
        [
            base_weights,
            fit_subsets(
                x,
                y,
                [flatten_variables([*base_variables, candidate]) for candidate in candidates],
                base_weights[0],
            ),
        ]
    )
    deviances = compute_deviance(weights[:, :1] + weights[:, 1:] @ x.T, y)
    return np.asarray(
        chdtrc(
            [len(candidate) for candidate in candidates],
            np.maximum(deviances[0] - deviances[1:], 0),
        )
    )


def select_stepwise(
    x: FloatArray,
    y: FloatArray,
    candidates: Sequence[Variable],
    forced_variables: Sequence[Variable],
    screen_p: float,
    enter_p: float,
) -> list[Variable]:
    """Screens each variable univariately, then alternates forward and backward steps."""
    x = standardize_columns(x)[0]
    univariate_p_values = compute_likelihood_ratio_p_values(x, y, [], candidates)
    screened_variables = [
        variable
        for variable, p_value in zip(candidates, univariate_p_values, strict=True)
        if p_value < screen_p
    ]
    selected_variables, visited_states = list(forced_variables), set()
    while (state := frozenset(selected_variables)) not in visited_states:
        visited_states.add(state)
        if unselected_variables := [
            variable for variable in screened_variables if variable not in selected_variables
        ]:
            p_value = compute_likelihood_ratio_p_values(
                x, y, selected_variables, unselected_variables
            )
            if p_value.min() < enter_p:
                selected_variables.append(unselected_variables[p_value.argmin()])
        removal_candidates = [
            (
                compute_likelihood_ratio_p_values(
                    x,
                    y,
                    [
                        remaining_variable
                        for remaining_variable in selected_variables
                        if remaining_variable != variable
                    ],
                    [variable],
                )[0],
                variable,
            )
            for variable in selected_variables
            if variable not in forced_variables
        ]
        if removal_candidates and max(removal_candidates)[0] >= enter_p:
            selected_variables.remove(max(removal_candidates)[1])
    return selected_variables


def select_interactions(
    x: FloatArray,
    y: FloatArray,
    selected_variables: Sequence[Variable],
    p_threshold: float,
    max_count: int,
) -> list[tuple[int, int]]:
    """Returns the column pairs whose product improves the fit, in order of forward selection."""
    pair_groups = [
        [(left, right) for left in variable for right in earlier_variable]
        for index, variable in enumerate(selected_variables)
        for earlier_variable in selected_variables[:index]
    ]
    column_pairs = [*group for group in pair_groups]
    x_expanded = standardize_columns(
        np.column_stack([x, *(x[:, left] * x[:, right] for left, right in column_pairs)])
    )[0]
    candidates = [
        tuple(x.shape[1] + column_pairs.index(pair) for pair in group) for group in pair_groups
    ]
    added_interactions: list[Variable] = []
    while candidates and len(added_interactions) < max_count:
        p_values = compute_likelihood_ratio_p_values(
            x_expanded, y, [*selected_variables, *added_interactions], candidates
        )
        if p_values.min() >= p_threshold:
            break
        added_interactions.append(candidates.pop(p_values.argmin()))
    return [column_pairs[column - x.shape[1]] for column in flatten_variables(added_interactions)]
