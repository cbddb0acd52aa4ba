"""`prognostic-index`: van Bronswijk's two-step selection, and a regression on a square root."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cds_service.domain.errors import InputError
from cds_service.learning.arrays import (
    BoolArray,
    FloatArray,
    IndexArray,
    assign_stratified_folds,
    compute_permutation_p_value,
    create_rng,
    iter_test_masks,
)
from cds_service.learning.design_matrix import build_linear_output
from cds_service.learning.metrics import estimate_correlation
from cds_service.learning.training.interface import (
    SIGNIFICANCE_LEVEL,
    MethodResult,
    TrainingContext,
    can_reject_null,
)
from cds_service.learning.training.prognostic_index import model_forest, report
from cds_service.learning.training.prognostic_index.elimination import (
    draw_bootstrap_indices,
    eliminate_backward,
)
from cds_service.learning.training.prognostic_index.follow_up import compute_spline_means
from cds_service.learning.training.prognostic_index.imputation import (
    estimate_imputation_error,
    impute_with_forests,
)
from cds_service.learning.training.settings import PrognosisSettings
from cds_service.prediction.evaluator import INVERSE_LINKS


class SelectionResult(NamedTuple):
    """Arrays with an entry per variable. The frequencies are NaN if the forest screened it out."""

    importance: FloatArray
    inclusion_frequency: FloatArray
    positive_share: FloatArray
    selected_mask: BoolArray


@dataclass(frozen=True)
class _PrognosisTrainer:
    """Fits the index. `variables` holds numbers or level indices, with a column per input."""

    variables: FloatArray
    categorical_mask: BoolArray
    column_input_indices: IndexArray
    settings: PrognosisSettings
    seed: int

    def encode_indicators(self, variables: FloatArray) -> FloatArray:
        level_indices = (
            np.arange(len(self.column_input_indices))
            - np.searchsorted(self.column_input_indices, self.column_input_indices)
            + 1
        )
        repeated_columns = variables[:, self.column_input_indices]
        return np.where(
            self.categorical_mask[self.column_input_indices],
            repeated_columns == level_indices,
            repeated_columns,
        )

    def select_variables(
        self,
        variables: FloatArray,
        sqrt_outcome: FloatArray,
        tree_count: int,
        resample_count: int,
        rng: Generator,
    ) -> SelectionResult:
        settings = self.settings
        parameters = model_forest.TreeParameters(
            settings.alpha, settings.min_node, self.categorical_mask
        )
        importances = model_forest.compute_permutation_importance(
            variables, sqrt_outcome, parameters, tree_count, settings.subsample, rng
        )
        screened_mask = importances > abs(min(importances.min(), 0))
        inclusion_frequency, positive_share = np.full((2, len(importances)), np.nan)
        if screened_mask.any():
            column_mask = screened_mask[self.column_input_indices]
            _, first_columns, column_variables = np.unique(
                self.column_input_indices[column_mask], True, True
            )
            resample_indices = draw_bootstrap_indices(len(sqrt_outcome), resample_count, rng)
            retained_mask, slopes = eliminate_backward(
                self.encode_indicators(variables)[:, column_mask],
                sqrt_outcome,
                resample_indices,
                column_variables,
            )
            inclusion_frequency[screened_mask] = retained_mask.mean(axis=0)
            positive_share[screened_mask] = (slopes[:, first_columns] > 0).sum(
                axis=0
            ) / retained_mask.sum(axis=0).clip(1)
        return SelectionResult(
            importances,
            inclusion_frequency,
            positive_share,
            inclusion_frequency >= settings.keep_share,
        )

    def fit_regression(
        self, variables: FloatArray, sqrt_outcome: FloatArray, selected_mask: BoolArray
    ) -> tuple[float, FloatArray]:
        x, column_mask = self.encode_indicators(variables), selected_mask[self.column_input_indices]
        slopes = np.zeros(len(column_mask))
        slopes[column_mask] = np.linalg.lstsq(
            (x - x.mean(axis=0))[:, column_mask], sqrt_outcome - sqrt_outcome.mean()
        )[0]
        return float(sqrt_outcome.mean() - x.mean(axis=0) @ slopes), slopes

    def predict(
        self,
        x_imputed: FloatArray,
        sqrt_outcome: FloatArray,
        train_mask: BoolArray,
        selected_mask: BoolArray,
    ) -> FloatArray:
        intercept, slopes = self.fit_regression(
            x_imputed[train_mask], sqrt_outcome[train_mask], selected_mask
        )
        return INVERSE_LINKS["square"](
            intercept + self.encode_indicators(x_imputed[~train_mask]) @ slopes
        )

    def impute_and_select(
        self, sqrt_outcome: FloatArray, task: tuple[int, BoolArray]
    ) -> tuple[FloatArray, SelectionResult]:
        (task_index, train_mask), settings = task, self.settings
        rng = create_rng(self.seed, 1, task_index)
        x_imputed = impute_with_forests(
            self.variables, train_mask, self.categorical_mask, settings.imputation_trees, rng
        )
        ensemble_sizes = settings.trees, settings.bootstraps
        return x_imputed, self.select_variables(
            x_imputed[train_mask], sqrt_outcome[train_mask], *ensemble_sizes, rng
        )

    def compute_permuted_correlation(
        self,
        sqrt_outcome: FloatArray,
        folds: list[tuple[BoolArray, FloatArray]],
        permutation_index: int,
    ) -> float:
        """Runs the nested procedure with a smaller forest. Permutation 0 is the real outcome."""
        rng, predicted = create_rng(self.seed, 2, permutation_index), np.empty(len(sqrt_outcome))
        sqrt_outcome = rng.permutation(sqrt_outcome) if permutation_index else sqrt_outcome
        ensemble_sizes = self.settings.permutation_trees, self.settings.permutation_bootstraps
        for train_mask, x_imputed in folds:
            selected_mask = self.select_variables(
                x_imputed[train_mask], sqrt_outcome[train_mask], *ensemble_sizes, rng
            ).selected_mask
            predicted[~train_mask] = self.predict(
                x_imputed, sqrt_outcome, train_mask, selected_mask
            )
        return estimate_correlation(predicted, sqrt_outcome**2).value


def train_prognostic_index(context: TrainingContext, settings: PrognosisSettings) -> MethodResult:
    y = _compute_outcome(context, settings)
    sqrt_outcome, trainer = np.sqrt(y), _build_trainer(context, settings)
    train_masks = [
        ~test_mask
        for test_mask in iter_test_masks(
            assign_stratified_folds(y * 0, settings.folds, create_rng(context.seed, 0))
        )
    ]
    tasks = list(enumerate([np.ones(len(y), dtype=bool), *train_masks]))
    (x_imputed, final_selection), *fold_results = context.runner.run_tasks(
        "Selecting", partial(trainer.impute_and_select, sqrt_outcome), tasks
    )
    nested_predictions, post_selection_predictions = np.empty((2, len(y)))
    for train_mask, (x_fold, selection) in zip(train_masks, fold_results, strict=True):
        nested_predictions[~train_mask] = trainer.predict(
            x_fold, sqrt_outcome, train_mask, selection.selected_mask
        )
        post_selection_predictions[~train_mask] = trainer.predict(
            x_fold, sqrt_outcome, train_mask, final_selection.selected_mask
        )
    p_value = None
    if settings.permutations:
        folds = [
            (train_mask, x_fold)
            for train_mask, (x_fold, _) in zip(train_masks, fold_results, strict=True)
        ]
        compute_correlation = partial(trainer.compute_permuted_correlation, sqrt_outcome, folds)
        observed_correlation, *null_correlations = context.runner.run_tasks(
            "Shuffling outcomes", compute_correlation, range(settings.permutations + 1)
        )
        p_value = compute_permutation_p_value(observed_correlation, np.array(null_correlations))

    intercept, slopes = trainer.fit_regression(
        x_imputed, sqrt_outcome, final_selection.selected_mask
    )
    slopes_by_name: dict[str | tuple[str, ...], float] = dict(
        zip(context.design.names, slopes, strict=True)
    )
    output = build_linear_output("Mean score over follow-up", "square", intercept, slopes_by_name)
    selection_counts = np.sum([selection.selected_mask for _, selection in fold_results], axis=0)
    statistics = report.PrognosisStatistics(
        nested=report.compute_agreement(nested_predictions, y),
        after_selection=report.compute_agreement(post_selection_predictions, y),
        permutation_p=p_value,
        selected=[
            name
            for name, is_selected in zip(
                context.input_names, final_selection.selected_mask, strict=True
            )
            if is_selected
        ],
        candidates=[
            report.VariableStatistics(
                context.input_names[index],
                final_selection.importance[index],
                final_selection.inclusion_frequency[index],
                final_selection.positive_share[index],
                selection_counts[index],
            )
            for index in np.argsort(-final_selection.importance, kind="stable")
        ],
        imputation_error=estimate_imputation_error(
            trainer.variables,
            trainer.categorical_mask,
            settings.imputation_trees,
            create_rng(context.seed, 3),
        ),
    )
    return MethodResult(
        outputs={"prognosis": output} if output.terms else {},
        skill=bool(
            output.terms
            and p_value
            and p_value < SIGNIFICANCE_LEVEL
            and statistics.nested.correlation.low > 0
        ),
        performance=[report.summarize_performance(statistics)],
        sections=report.build_sections(statistics, output, nested_predictions, y, settings),
        statistics=vars(statistics),
        is_tested=can_reject_null(settings.permutations),
    )


def _compute_outcome(context: TrainingContext, settings: PrognosisSettings) -> FloatArray:
    dataset, path = context.dataset, context.dataset.table.path
    if dataset.outcome.min() < 0:
        raise InputError(
            f"{path}, row {dataset.table.row_numbers[int(dataset.outcome.argmin())]}: the outcome "
            "is negative. The index predicts a score, not a change in one."
        )
    min_subsample_size = round(
        settings.subsample * (len(dataset) - -(-len(dataset) // settings.folds))
    )
    if min_subsample_size < 2 * settings.min_node:
        raise InputError(
            f"{path} has {len(dataset)} patients with an outcome, so a tree inside a fold gets "
            f"{min_subsample_size} and cannot split into two nodes of {settings.min_node}. "
            f"Add patients, or use --set min_node={min_subsample_size // 3}."
        )
    if settings.area == "trapezoid":
        return dataset.outcome
    if dataset.follow_up is None:
        raise InputError("A spline needs each score, as in --outcome bdi_3@3,bdi_5@5,bdi_8@8.")
    return compute_spline_means(*dataset.follow_up)


def _build_trainer(context: TrainingContext, settings: PrognosisSettings) -> _PrognosisTrainer:
    x, column_input_indices = context.design.matrix, context.column_input_indices
    blocks = [
        x[:, column_input_indices == input_index]
        for input_index in range(column_input_indices.max() + 1)
    ]
    variables = np.column_stack([block @ np.arange(1, block.shape[1] + 1) for block in blocks])
    binary_mask = (np.isin(variables, (0, 1)) | np.isnan(variables)).all(axis=0)
    return _PrognosisTrainer(
        variables,
        binary_mask | (np.bincount(column_input_indices) > 1),
        column_input_indices,
        settings,
        context.seed,
    )
