"""`nested-classifiers`: Beliveau's repeated nested cross-validation, and an external test."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.stats import rankdata

from cds_service.content.inputs import normalize_name
from cds_service.learning.arrays import (
    FloatArray,
    assign_stratified_folds,
    compute_permutation_p_value,
    compute_scale,
    create_rng,
    impute_means,
    iter_test_masks,
)
from cds_service.learning.combat import harmonize_batch
from cds_service.learning.design_matrix import build_linear_output
from cds_service.learning.metrics import IntervalEstimate
from cds_service.learning.training.interface import (
    SIGNIFICANCE_LEVEL,
    MethodResult,
    TrainingContext,
    can_reject_null,
)
from cds_service.learning.training.nested_classifiers import report
from cds_service.learning.training.nested_classifiers.classifiers import (
    GRID_PREDICTORS,
    Hyperparameters,
    build_parameter_grid,
    fit_elastic_net_grid,
)
from cds_service.learning.training.nested_classifiers.report import (
    ExternalEvaluation,
    InternalEvaluation,
)
from cds_service.learning.training.settings import ClassifierName, ClassifierSettings

_EARLY_STOP_EXCEEDANCE_COUNT = 10


def compute_aucs(scores: FloatArray, y: FloatArray) -> FloatArray:
    """Returns the AUC along the last axis, for many sets of scores or outcomes at once."""
    event_counts = y.sum(axis=-1)
    rank_sums = (rankdata(scores, axis=-1) * y).sum(axis=-1)
    return np.asarray(
        (rank_sums - event_counts * (event_counts + 1) / 2)
        / (event_counts * (y.shape[-1] - event_counts))
    )


def _impute_and_scale(x_train: FloatArray, x_test: FloatArray) -> tuple[FloatArray, FloatArray]:
    x_train, x_test = impute_means(x_train, x_test)
    center, scale = x_train.mean(axis=0), compute_scale(x_train)
    return (x_train - center) / scale, (x_test - center) / scale


@dataclass(frozen=True)
class _ClassifierTrainer:
    name: ClassifierName
    x: FloatArray
    y: FloatArray
    settings: ClassifierSettings
    seed: int

    def predict_grid(
        self,
        x: FloatArray,
        y: FloatArray,
        x_test: FloatArray,
        grid: list[Hyperparameters],
        rng: Generator,
    ) -> FloatArray:
        x, x_test = _impute_and_scale(x, x_test)
        return GRID_PREDICTORS[self.name](x, y, x_test, grid, int(rng.integers(2**31)))

    def tune_parameters(self, x: FloatArray, y: FloatArray, rng: Generator) -> Hyperparameters:
        grid = build_parameter_grid(self.name, self.settings)
        if len(grid) == 1:
            return grid[0]
        fold_count = int(min(self.settings.inner_folds, y.sum(), len(y) - y.sum()))
        auc_sums = sum(
            compute_aucs(
                self.predict_grid(x[~test_mask], y[~test_mask], x[test_mask], grid, rng),
                y[test_mask],
            )
            for test_mask in iter_test_masks(assign_stratified_folds(y, fold_count, rng))
        )
        return grid[int(np.argmax(np.round(auc_sums, 9)))]

    def predict_nested_cv(self, y: FloatArray, rng: Generator) -> FloatArray:
        x, scores = self.x, np.empty(len(y))
        for test_mask in iter_test_masks(assign_stratified_folds(y, self.settings.folds, rng)):
            best_parameters = self.tune_parameters(x[~test_mask], y[~test_mask], rng)
            scores[test_mask] = self.predict_grid(
                x[~test_mask], y[~test_mask], x[test_mask], [best_parameters], rng
            )[0]
        return scores

    def run_repeat(self, repeat_index: int) -> FloatArray:
        return self.predict_nested_cv(self.y, create_rng(self.seed, 0, repeat_index))

    def compute_permuted_auc(self, permutation_index: int) -> float:
        rng = create_rng(self.seed, 1, permutation_index)
        y = rng.permutation(self.y)
        return float(compute_aucs(self.predict_nested_cv(y, rng), y))

    def tune_on_all_rows(self) -> Hyperparameters:
        return self.tune_parameters(self.x, self.y, create_rng(self.seed, 2))


def train_nested_classifiers(
    context: TrainingContext, settings: ClassifierSettings
) -> MethodResult:
    x, y, names = context.design.matrix, context.dataset.outcome, context.design.names
    create_trainer = partial(_ClassifierTrainer, x=x, y=y, settings=settings, seed=context.seed)
    trainers = [create_trainer(name) for name in dict.fromkeys(settings.classifiers)]
    x_imputed = impute_means(x, x)[0]
    imaging_columns = _find_imaging_columns(context, settings)
    reference = {
        names[index]: (x_imputed[:, index].mean(), x_imputed[:, index].std())
        for index in imaging_columns
    }

    external: dict[str, ExternalEvaluation] = {}
    if context.external:
        x_external = context.external.matrix.copy()
        if imaging_columns:
            x_external[:, imaging_columns] = harmonize_batch(
                x_external[:, imaging_columns], *zip(*reference.values(), strict=True)
            )
        evaluate_trainer = partial(_evaluate_externally, x_external, context.external.outcome)
        results = context.runner.run_tasks("Testing externally", evaluate_trainer, trainers)
        external = {trainer.name: result for trainer, result in zip(trainers, results, strict=True)}
    internal: dict[str, InternalEvaluation] = {
        trainer.name: _evaluate_internally(context, trainer) for trainer in trainers
    }

    best_parameters = create_trainer("elastic-net").tune_on_all_rows()
    coefficients = fit_elastic_net_grid(
        _impute_and_scale(x, x)[0], y, [best_parameters], tolerance=1e-8
    )[0]
    slopes = coefficients[1:] / compute_scale(x_imputed)
    intercept = coefficients[0] - slopes @ x_imputed.mean(axis=0)
    output = build_linear_output(
        "Response", "logit", intercept, dict(zip(names, slopes, strict=True))
    )
    # Bonferroni correction for testing several classifiers.
    significance_level = SIGNIFICANCE_LEVEL / len(trainers)
    untested_names = [
        trainer.name
        for trainer in trainers
        if not can_reject_null(settings.get_permutation_count(trainer.name), significance_level)
    ]
    significant_names = [
        name for name, evaluation in internal.items() if (evaluation.p or 1) < significance_level
    ]
    statistics = report.ClassifierStatistics(
        internal=internal,
        internal_skill=bool(significant_names),
        external=external,
        external_skill=any(evaluation.p < significance_level for evaluation in external.values())
        if external
        else None,
        harmonized=list(reference),
        elastic_net=best_parameters,
    )
    return MethodResult(
        outputs={"response": output} if output.terms else {},
        skill=any(
            not external or external[name].p < significance_level for name in significant_names
        ),
        performance=report.summarize_performance(statistics),
        sections=report.build_sections(
            statistics, dict(zip(names, coefficients[1:], strict=True)), settings
        ),
        statistics=vars(statistics),
        warnings=[
            f"Too few shuffles to give a p below {significance_level:.4f}, and so to show skill: "
            f"{', '.join(untested_names)}."
        ]
        * bool(untested_names),
        is_tested=len(untested_names) < len(trainers),
        harmonization=reference,
    )


def _find_imaging_columns(context: TrainingContext, settings: ClassifierSettings) -> list[int]:
    """Returns the undeclared numeric columns, except age and two-valued codes such as sex."""
    clinical_names = {"age", *map(normalize_name, settings.not_harmonized)}
    return [
        index
        for index, (name, column) in enumerate(
            zip(context.design.names, context.design.matrix.T, strict=True)
        )
        if name in context.design.columns
        and normalize_name(name) not in clinical_names
        and len(np.unique(column[~np.isnan(column)])) > 2
    ]


def _evaluate_internally(
    context: TrainingContext, trainer: _ClassifierTrainer
) -> InternalEvaluation:
    name, y, settings = trainer.name, trainer.y, trainer.settings
    scores = np.array(
        context.runner.run_tasks(f"{name}: repeats", trainer.run_repeat, range(settings.repeats))
    )
    aucs = compute_aucs(scores, y)

    def should_stop(null_aucs: list[float]) -> bool:
        return int((np.array(null_aucs) >= aucs.mean()).sum()) >= _EARLY_STOP_EXCEEDANCE_COUNT

    permutation_indices = range(settings.get_permutation_count(name))
    null_aucs = context.runner.run_tasks(
        f"{name}: shuffles", trainer.compute_permuted_auc, permutation_indices, should_stop
    )
    # Besag and Clifford's (1991) p-value, for a test that stopped early.
    p_value = (
        _EARLY_STOP_EXCEEDANCE_COUNT / len(null_aucs)
        if should_stop(null_aucs)
        else compute_permutation_p_value(aucs.mean(), np.array(null_aucs))
    )
    return InternalEvaluation(
        auc=float(aucs.mean()),
        auc_sd=float(aucs.std(ddof=1)) if len(aucs) > 1 else None,
        p=p_value if null_aucs else None,
        shuffles=len(null_aucs),
        rates=report.compute_classification_rates(scores, y),
        roc=report.compute_mean_roc(scores, y),
    )


def _evaluate_externally(
    x_test: FloatArray, outcome: FloatArray, trainer: _ClassifierTrainer
) -> ExternalEvaluation:
    rng, resample_count = create_rng(trainer.seed, 3), trainer.settings.bootstraps
    scores = trainer.predict_grid(trainer.x, trainer.y, x_test, [trainer.tune_on_all_rows()], rng)[
        0
    ]
    # Stratify the bootstrap, so that every resample contains both classes.
    class_rows = [np.flatnonzero(outcome == value) for value in (0, 1)]
    bootstrap_indices = np.hstack(
        [rng.choice(row_indices, (resample_count, len(row_indices))) for row_indices in class_rows]
    )
    low, high = np.quantile(
        compute_aucs(scores[bootstrap_indices], outcome[bootstrap_indices]), [0.025, 0.975]
    )
    observed_auc = float(compute_aucs(scores, outcome))
    null_aucs = compute_aucs(scores, rng.permuted(np.tile(outcome, (resample_count, 1)), axis=1))
    return ExternalEvaluation(
        patients=len(outcome),
        auc=IntervalEstimate(observed_auc, float(low), float(high)),
        p=compute_permutation_p_value(observed_auc, null_aucs),
        rates=report.compute_classification_rates(scores[None], outcome),
    )
