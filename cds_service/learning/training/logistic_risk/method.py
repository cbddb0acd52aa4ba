"""`logistic-risk`: selection, interactions and shrinkage, all repeated inside the folds."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from cds_service.content.inputs import normalize_name
from cds_service.learning.arrays import (
    BoolArray,
    FloatArray,
    assign_stratified_folds,
    compute_scale,
    create_rng,
    impute_means,
    iter_test_masks,
)
from cds_service.learning.design_matrix import build_linear_output
from cds_service.learning.metrics import compute_hosmer_lemeshow
from cds_service.learning.training.interface import MethodResult, TrainingContext
from cds_service.learning.training.logistic_risk import report, selection
from cds_service.learning.training.logistic_risk.logistic import (
    LogisticFit,
    apply_shrinkage,
    fit_logistic,
)
from cds_service.learning.training.logistic_risk.selection import Variable, flatten_variables
from cds_service.learning.training.settings import RiskSettings

TermColumns = tuple[int, ...]
"""The indices of the design matrix columns whose product is a term."""
_MAX_SVM_ROW_COUNT = 3000


class _FoldResult(NamedTuple):
    terms: list[TermColumns]
    fit: LogisticFit
    test_risks: dict[str, FloatArray]
    """The predicted risks of the test rows, by classifier."""


@dataclass(frozen=True)
class _RiskTrainer:
    x: FloatArray
    y: FloatArray
    terms: list[TermColumns]
    variables: list[Variable]
    """Each variable is a tuple of indices into `terms`."""
    forced_variables: list[Variable]
    settings: RiskSettings
    seed: int

    def select_terms(self, x: FloatArray, y: FloatArray) -> list[TermColumns]:
        settings, term_matrix, selected_variables = (
            self.settings,
            _build_term_matrix(x, self.terms),
            self.variables,
        )
        if settings.selection == "wrapper":
            fold_indices = assign_stratified_folds(
                y, settings.inner_folds, create_rng(self.seed, 1)
            )
            selected_variables = selection.select_by_wrapper(
                term_matrix, y, self.variables, self.forced_variables, fold_indices
            )
        elif settings.selection == "stepwise":
            p_thresholds = settings.screen_p, settings.enter_p
            selected_variables = selection.select_stepwise(
                term_matrix, y, self.variables, self.forced_variables, *p_thresholds
            )
        terms = [self.terms[column] for column in sorted(flatten_variables(selected_variables))]
        if settings.interactions:
            interaction_limits = settings.screen_p, settings.max_interactions
            pairs = selection.select_interactions(
                term_matrix, y, selected_variables, *interaction_limits
            )
            terms += [self.terms[left] + self.terms[right] for left, right in pairs]
        return terms

    def fit_fold(self, train_mask: BoolArray) -> _FoldResult:
        (x, x_test), y = impute_means(self.x[train_mask], self.x[~train_mask]), self.y[train_mask]
        terms = self.select_terms(x, y)
        fit = fit_logistic(_build_term_matrix(x, terms), y)
        if self.settings.shrinkage:
            fit = apply_shrinkage(fit, _build_term_matrix(x, terms), y)
        if not len(x_test):
            return _FoldResult(terms, fit, {})
        baseline_terms = [self.terms[column] for column in flatten_variables(self.forced_variables)]
        risks = {
            "logistic": fit.predict_risk(_build_term_matrix(x_test, terms)),
            "baseline": fit_logistic(_build_term_matrix(x, baseline_terms), y).predict_risk(
                _build_term_matrix(x_test, baseline_terms)
            ),
        }
        used_columns = [column for column in sorted(set().union(*terms)) if np.ptp(x[:, column])]
        for name in self.settings.compare:
            risks[name] = _predict_with_classifier(
                name, x[:, used_columns], y, x_test[:, used_columns], self.seed
            )
        return _FoldResult(terms, fit, risks)


def _build_term_matrix(x: FloatArray, terms: list[TermColumns]) -> FloatArray:
    return np.array([x[:, term].prod(axis=1) for term in terms]).reshape(len(terms), len(x)).T


def _predict_with_classifier(
    name: str, x: FloatArray, y: FloatArray, x_test: FloatArray, seed: int
) -> FloatArray:
    """Returns the risks from one of Perlis's comparison classifiers, on the selected variables."""
    if not x.shape[1]:
        return np.full(len(x_test), y.mean())
    x, x_test = ((matrix - x.mean(axis=0)) / compute_scale(x) for matrix in (x, x_test))
    if name == "svm":
        sample_mask = (
            assign_stratified_folds(y, -(-len(y) // _MAX_SVM_ROW_COUNT), create_rng(seed, 2)) == 0
        )
        sample_mask |= np.isin(
            np.arange(len(y)), [np.flatnonzero(y == label)[:3] for label in (0, 1)]
        )
        model, x, y = (
            CalibratedClassifierCV(SVC(), cv=3, ensemble=False),
            x[sample_mask],
            y[sample_mask],
        )
    elif name == "random-forest":
        model = RandomForestClassifier(20, max_depth=8, random_state=seed)
    else:
        model = GaussianNB(var_smoothing=0.01)
    return np.asarray(model.fit(x, y).predict_proba(x_test)[:, 1])


def train_logistic_risk(context: TrainingContext, settings: RiskSettings) -> MethodResult:
    y, names = context.dataset.outcome, context.design.names
    trainer, warnings = _build_trainer(context, settings)
    test_masks = list(
        iter_test_masks(assign_stratified_folds(y, settings.folds, create_rng(context.seed, 0)))
    )
    train_masks = [np.ones(len(y), dtype=bool), *(~test_mask for test_mask in test_masks)]
    final_result, *fold_results = context.runner.run_tasks(
        "Selecting and fitting", trainer.fit_fold, train_masks
    )
    risks = {name: np.empty(len(y)) for name in fold_results[0].test_risks}
    for test_mask, fold_result in zip(test_masks, fold_results, strict=True):
        for name, risk in fold_result.test_risks.items():
            risks[name][test_mask] = risk

    def list_selected_inputs(fold_result: _FoldResult) -> list[str]:
        return list(
            dict.fromkeys(
                context.design.inputs[column] for term in fold_result.terms for column in term
            )
        )

    terms = (tuple(names[column] for column in term) for term in final_result.terms)
    slopes: dict[str | tuple[str, ...], float] = dict(
        zip(terms, final_result.fit.slopes, strict=True)
    )
    output = build_linear_output("Risk", "logit", final_result.fit.intercept, slopes)
    statistics = report.RiskStatistics(
        events=int(y.sum()),
        auc={name: report.estimate_cross_validated_auc(risk, y) for name, risk in risks.items()},
        hosmer_lemeshow=compute_hosmer_lemeshow(risks["logistic"], y, in_sample=False),
        reclassification={
            name: report.estimate_reclassification(risk, risks["logistic"], y, settings.risk_bands)
            for name, risk in risks.items()
            if name != "logistic"
        },
        selected=list_selected_inputs(final_result),
        folds_selected=dict(
            Counter(
                *list_selected_inputs(fold_result) for fold_result in fold_results
            ).most_common()
        ),
        model_chi2=final_result.fit.chi_square,
        df=len(final_result.terms),
        heuristic_shrinkage=final_result.fit.heuristic_shrinkage,
    )
    if final_result.fit.is_penalized:
        warnings.append(
            "Some predictors repeat others or split the outcome perfectly, so the coefficients "
            "come from a weakly penalised fit."
        )
    if (events_per_term := min(y.sum(), len(y) - y.sum()) / len(trainer.terms)) < 10:
        warnings.append(
            f"There are {events_per_term:.1f} events for each candidate term. With under 10, the "
            "selection and the coefficients are unstable."
        )
    return MethodResult(
        outputs={"risk": output} if output.terms else {},
        skill=bool(output.terms) and statistics.auc["logistic"].low > 0.5,
        performance=[report.summarize_performance(statistics)],
        sections=report.build_sections(statistics, output, risks["logistic"], y, settings),
        statistics=vars(statistics),
        warnings=warnings,
    )


def _build_trainer(
    context: TrainingContext, settings: RiskSettings
) -> tuple[_RiskTrainer, list[str]]:
    column_input_indices = context.column_input_indices
    terms: list[TermColumns] = [(column,) for column in range(len(column_input_indices))]
    variables = {
        normalize_name(name): tuple(np.flatnonzero(column_input_indices == input_index).tolist())
        for input_index, name in enumerate(context.input_names)
    }
    forced_variables = [
        variables[name] for name in {*map(normalize_name, settings.always)} & variables.keys()
    ]
    # A squared term enters with its linear term, or the fit would depend on the variable's origin.
    for name in sorted({*map(normalize_name, settings.squares)} & variables.keys()):
        if len(linear_variable := variables[name]) == 1:
            variables[name] = (*linear_variable, len(terms))
            forced_variables = [
                variables[name] if variable == linear_variable else variable
                for variable in forced_variables
            ]
            terms.append(linear_variable * 2)
    warnings = [
        f"The setting `{key}` names {name}, which is not among the predictors."
        for key, names in (("always", settings.always), ("squares", settings.squares))
        for name in names
        if normalize_name(name) not in variables
    ]
    x, y = context.design.matrix, context.dataset.outcome
    return _RiskTrainer(
        x, y, terms, [*variables.values()], sorted(forced_variables), settings, context.seed
    ), warnings
