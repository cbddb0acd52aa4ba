"""LoParo's rule: a PLS regression for each arm, their standardised difference, two cut-points.

Arm index 0 is CBT. A separate rule is fitted for each row of `outcomes`.
"""

from typing import NamedTuple

import numpy as np

from cds_service.learning.arrays import BoolArray, FloatArray, IndexArray, compute_scale
from cds_service.learning.metrics import find_youden_cut_point
from cds_service.learning.training.settings import ChoiceSettings
from cds_service.learning.training.treatment_choice import pls

RECOMMENDATIONS = np.array(["cbt", "either", "medication"])


class TrialData(NamedTuple):
    x: FloatArray
    outcomes: FloatArray
    arm_indices: IndexArray
    fold_indices: IndexArray


class ChoiceRules(NamedTuple):
    intercepts: FloatArray
    """With shape (outcomes, 3): the difference, CBT and medication."""
    slopes: FloatArray
    """With shape (outcomes, 3, columns)."""
    cut_points: FloatArray
    """With shape (outcomes, 2)."""
    errors: list[FloatArray]
    """For each arm, the cross-validated error with shape (outcomes, components)."""

    def predict(self, x: FloatArray) -> FloatArray:
        return np.asarray(self.slopes @ x.T + self.intercepts[..., None])

    def recommend_arms(self, x: FloatArray) -> IndexArray:
        """Returns indices into `RECOMMENDATIONS`, with shape (outcomes, rows)."""
        difference = self.predict(x)[:, 0]
        return 1 - (difference < self.cut_points[:, :1]) + (difference > self.cut_points[:, 1:])


def fit_rules(trial_data: TrialData, settings: ChoiceSettings) -> ChoiceRules:
    x, outcomes, arm_indices, fold_indices = trial_data
    arm_sizes, outcome_indices = np.bincount(arm_indices), np.arange(len(outcomes))
    intercepts, slopes = (
        np.zeros((len(outcome_indices), 3)),
        np.zeros((len(outcome_indices), 3, x.shape[1])),
    )
    held_out_predictions, errors = np.zeros((len(outcome_indices), 2, len(x))), []
    for arm_index, arm_size in enumerate(arm_sizes):
        arm_mask = arm_indices == arm_index
        max_component_count = min(
            settings.max_components,
            x.shape[1],
            int(arm_size - np.bincount(fold_indices[arm_mask]).max()) - 1,
        )
        cv_predictions = pls.cross_validate(
            x[arm_mask],
            outcomes[:, arm_mask],
            fold_indices[arm_mask],
            max_component_count,
            settings.scale,
        )
        errors.append(pls.compute_rmse(cv_predictions, outcomes[:, arm_mask]))
        component_counts = select_component_counts(errors[-1])
        path = pls.fit_path(
            x[arm_mask], outcomes[:, arm_mask], int(component_counts.max()), settings.scale
        )
        intercept, slope = path.get_coefficients(component_counts)
        # Derive the cut-points from held-out predictions, so that no row's outcome leaks into them.
        predicted = slope @ x.T + intercept[:, None]
        predicted[:, arm_mask] = cv_predictions[outcome_indices, component_counts - 1]
        treatment_index, arm_weight = (1, arm_size / arm_sizes[1:].sum()) if arm_index else (0, 1.0)
        intercepts[:, treatment_index + 1] += arm_weight * intercept
        slopes[:, treatment_index + 1] += arm_weight * slope
        held_out_predictions[:, treatment_index] += arm_weight * predicted
    weights, centers = (
        np.array([1, -1]) / compute_scale(held_out_predictions, axis=2),
        held_out_predictions.mean(axis=2),
    )
    intercepts[:, 0] = (weights * (intercepts[:, 1:] - centers)).sum(axis=1)
    slopes[:, 0] = (weights[..., None] * slopes[:, 1:]).sum(axis=1)
    differences = (weights[..., None] * (held_out_predictions - centers[..., None])).sum(axis=1)
    cut_points = [
        _find_cut_points(difference, outcome <= settings.remission_at_most, arm_indices == 0)
        for difference, outcome in zip(differences, outcomes, strict=True)
    ]
    return ChoiceRules(intercepts, slopes, np.array(cut_points), errors)


def select_component_counts(errors: FloatArray) -> IndexArray:
    """Returns the smallest number of components that has the minimum error."""
    return np.asarray((errors <= errors.min(axis=1, keepdims=True) * (1 + 1e-9)).argmax(axis=1) + 1)


def _find_cut_points(
    difference: FloatArray, remitted_mask: BoolArray, cbt_mask: BoolArray
) -> list[float]:
    """Returns both cut-points, sorted: if they cross, both treatments work between them."""
    return sorted(
        sign * find_youden_cut_point(sign * difference[row_mask], remitted_mask[row_mask]).threshold
        if 0 < remitted_mask[row_mask].sum() < row_mask.sum()
        else 0.0
        for sign, row_mask in ((-1, cbt_mask), (1, ~cbt_mask))
    )


def rank_inputs(slopes: FloatArray, x: FloatArray, column_input_indices: IndexArray) -> IndexArray:
    """Returns input indices in descending order of their contribution to the difference."""
    return np.argsort(
        -np.bincount(column_input_indices, (slopes * x.std(axis=0)) ** 2), kind="stable"
    )


def refit_on_top_inputs(
    full_rules: ChoiceRules,
    trial_data: TrialData,
    column_input_indices: IndexArray,
    item_count: int | None,
    settings: ChoiceSettings,
) -> ChoiceRules:
    """Refits each rule on its `item_count` highest-ranked inputs."""
    if item_count is None or item_count > column_input_indices.max():
        return full_rules
    short_rules, slopes = [], np.zeros_like(full_rules.slopes)
    for outcome_index, outcome in enumerate(trial_data.outcomes):
        column_mask = np.isin(
            column_input_indices,
            rank_inputs(full_rules.slopes[outcome_index, 0], trial_data.x, column_input_indices)[
                :item_count
            ],
        )
        short_rules.append(
            fit_rules(
                trial_data._replace(x=trial_data.x[:, column_mask], outcomes=outcome[None]),
                settings,
            )
        )
        slopes[outcome_index][:, column_mask] = short_rules[-1].slopes[0]
    intercepts, cut_points = (
        np.vstack([rules.intercepts for rules in short_rules]),
        np.vstack([rules.cut_points for rules in short_rules]),
    )
    return ChoiceRules(intercepts, slopes, cut_points, short_rules[0].errors)
