"""Tests the vectorized routines against libraries, reference loops and analytic values."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from statsmodels.discrete.discrete_model import Logit

from benchmarks.peers import plain_statistics
from cds_service.domain.errors import InputError
from cds_service.learning.combat import harmonize_batch
from cds_service.learning.training.logistic_risk.logistic import (
    apply_shrinkage,
    fit_logistic,
    fit_subsets,
)
from cds_service.learning.training.logistic_risk.report import estimate_reclassification
from cds_service.learning.training.nested_classifiers.classifiers import (
    GRID_PREDICTORS,
    fit_elastic_net_grid,
)
from cds_service.learning.training.nested_classifiers.method import compute_aucs
from cds_service.learning.training.prognostic_index import model_forest
from cds_service.learning.training.prognostic_index.elimination import (
    draw_bootstrap_indices,
    eliminate_backward,
)
from cds_service.learning.training.prognostic_index.follow_up import compute_spline_means
from cds_service.learning.training.prognostic_index.imputation import impute_with_forests
from cds_service.learning.training.settings import ChoiceSettings
from cds_service.learning.training.treatment_choice import pls
from cds_service.learning.training.treatment_choice.rule import TrialData, fit_rules


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def classification_data(rng):
    x = rng.normal(size=(200, 6))
    return x, (rng.random(200) < expit(x[:, 0] - x[:, 1] - 1)).astype(float)


@pytest.mark.parametrize(("column_count", "scale"), [(60, False), (60, True), (12, False)])
def test_pls_of_several_outcomes_matches_scikit_learn(rng, column_count, scale):
    x = rng.normal(size=(40, column_count)) * rng.uniform(0.5, 3, column_count)
    outcomes, folds = rng.normal(size=(3, 40)), np.arange(40) % 5

    actual = pls.cross_validate(x, outcomes, folds, 12, scale)

    expected = [plain_statistics.predict_pls(x, y, folds, 12, scale) for y in outcomes]
    assert actual == pytest.approx(np.array(expected), abs=1e-8)


def test_pls_with_more_components_than_the_rank_equals_least_squares(rng):
    x = rng.normal(size=(30, 2))
    x = np.column_stack([x, x.sum(axis=1), np.ones(30)])

    predicted = pls.fit_path(x, (1 + x[:, 0])[None], 4).predict(x)

    assert predicted[0, 3] == pytest.approx(1 + x[:, 0])


def test_the_rule_recommends_the_treatment_with_the_lower_score(rng):
    x, arm = rng.normal(size=(300, 1)), np.arange(300) % 3
    y = 7 + np.where(arm == 0, 3, -3) * x[:, 0]

    choice_rules = fit_rules(TrialData(x, y[None], arm, np.arange(300) % 5), ChoiceSettings())

    x_test = np.array([[-1.0], [1.0]])
    assert choice_rules.predict(x_test)[0, 1:] == pytest.approx(np.array([[4, 10], [10, 4]]))
    assert choice_rules.predict(x)[0, 0] == pytest.approx(2 * (x[:, 0] - x.mean()) / x.std(ddof=1))
    assert choice_rules.recommend_arms(x_test).tolist() == [[0, 2]]
    # Remission on either treatment depends only on the sign of x.
    assert choice_rules.cut_points[0] == pytest.approx(
        choice_rules.predict(np.zeros((1, 1)))[0, 0, 0], abs=0.1
    )


def test_elimination_removes_categorical_levels_together_as_statsmodels_does(rng):
    level = rng.integers(4, size=60)
    x = np.column_stack([rng.normal(size=(60, 3)), level[:, None] == [1, 2, 3], level * 0 + 1.0])
    x[:, -1] = rng.normal(size=60)
    y = 0.3 * x[:, 0] + 0.6 * x[:, 4] + rng.normal(size=60)
    column_variables, resample_indices = (
        np.array([0, 1, 2, 3, 3, 3, 4]),
        draw_bootstrap_indices(60, 40, rng),
    )

    retained_mask, _ = eliminate_backward(x, y, resample_indices, column_variables)

    assert 0 < retained_mask[:, 3].mean() < 1
    assert (
        retained_mask
        == [
            plain_statistics.eliminate_backward_by_aic(x[rows], y[rows], column_variables)
            for rows in resample_indices
        ]
    ).all()


def test_elimination_skips_constant_and_collinear_columns(rng):
    x = rng.normal(size=(50, 1))
    y = 2 * x[:, 0] + rng.normal(0, 0.1, 50)
    x = np.column_stack([np.ones(50), x, 3 * x])

    retained_mask, slopes = eliminate_backward(
        x, y, draw_bootstrap_indices(50, 10, rng), np.arange(3)
    )

    assert (retained_mask == [False, True, False]).all()
    assert slopes[:, 1] == pytest.approx(2, abs=0.1)


def test_importance_of_a_step_function_matches_the_analytic_value(rng):
    """Permuting misroutes half of the rows, and one root node in three samples the variable."""
    step = (np.arange(400) % 2).astype(float)
    x = np.column_stack([np.zeros(400), step, np.zeros(400)])
    parameters = model_forest.TreeParameters(0.1, 15, np.array([False, True, False]))

    importances = model_forest.compute_permutation_importance(
        x, 4 * step, parameters, 1500, 0.632, rng
    )

    assert importances == pytest.approx([0, 4**2 / 2 / 3, 0], rel=0.1)


def test_deep_tree_fits_a_piecewise_constant_function(rng):
    """If the tree finds every step, permuting raises the squared error by twice the variance."""
    x = (np.arange(400) % 4).astype(float)[:, None]
    y = np.array([0.0, 5, 1, 9])[x[:, 0].astype(int)]

    for is_categorical in (True, False):
        parameters = model_forest.TreeParameters(0.1, 15, np.array([is_categorical]))
        importances = model_forest.compute_permutation_importance(x, y, parameters, 200, 0.632, rng)
        assert importances[0] == pytest.approx(2 * y.var(), rel=0.03)


def test_a_natural_spline_gives_month_11_a_negative_weight():
    months, importances = np.array([8.0, 9, 10, 11, 12, 24]), np.full((3, 6), 10.0)
    importances[1, 3], importances[2, 2] = 11, np.nan

    assert compute_spline_means(months, importances) == pytest.approx([10, 10 - 1.6, 10], abs=0.05)


def test_imputation_uses_other_columns_and_does_not_leak_held_out_rows(rng):
    signal = rng.normal(size=80)
    x = np.column_stack([signal, signal + 10, 2.0 * (signal > 0)])
    x_missing, train_mask = x.copy(), np.arange(80) < 60
    extreme_rows = np.flatnonzero(np.abs(signal) > 0.5)
    x_missing[extreme_rows[::8], 1] = x_missing[extreme_rows[1::8], 2] = np.nan
    x_changed = np.where(train_mask[:, None], x_missing, 2.0)
    categorical_mask = np.array([False, False, True])

    x_imputed, x_changed_imputed = (
        impute_with_forests(matrix, train_mask, categorical_mask, 10, np.random.default_rng(0))
        for matrix in (x_missing, x_changed)
    )

    assert np.abs(x_imputed - x)[extreme_rows[::8], 1].mean() < 0.4
    assert (x_imputed[:, 2] == x[:, 2]).all()
    assert (x_imputed[train_mask] == x_changed_imputed[train_mask]).all()


def test_subset_fits_match_statsmodels(classification_data):
    x, y = classification_data
    subsets = [[], [0], [3], [0, 1, 5]]

    for subset, actual in zip(subsets, fit_subsets(x, y, subsets), strict=True):
        expected = Logit(y, np.column_stack([np.ones(200), x[:, subset]])).fit(disp=False).params
        assert actual[actual != 0] == pytest.approx(expected, abs=1e-3)


def test_rare_level_without_events_gets_a_nonzero_risk(classification_data):
    _, y = classification_data
    rare_mask = np.isin(np.arange(200), np.flatnonzero(y == 0)[:3])

    fit = fit_logistic(rare_mask[:, None].astype(float), y)

    assert fit.is_penalized
    assert 0.02 < fit.predict_risk(np.ones((1, 1)))[0] < y.mean()


def test_shrinkage_preserves_the_event_rate(classification_data):
    x, y = classification_data
    fit = fit_logistic(x, y)

    shrunk_fit = apply_shrinkage(fit, x, y)

    assert shrunk_fit.slopes == pytest.approx(fit.slopes * (fit.chi_square - 6) / fit.chi_square)
    assert shrunk_fit.predict_risk(x).mean() == pytest.approx(y.mean())


def test_net_reclassification_matches_a_worked_example():
    y = np.array([1, 1, 1, 1, 0, 0])
    old_risks, new_risks = np.array(
        [[0.1, 0.3, 0.6, 0.3, 0.3, 0.1], [0.3, 0.6, 0.4, 0.4, 0.1, 0.15]]
    )

    improvement = estimate_reclassification(old_risks, new_risks, y, (0.2, 0.5))

    assert improvement.by_bands.value == pytest.approx((2 - 1) / 4 + 1 / 2)
    assert improvement.continuous.value == pytest.approx((3 - 1) / 4 + 0)


def test_the_elastic_net_grid_matches_scikit_learn(classification_data):
    x, y = classification_data
    grid = [{"penalty": 0.05, "l1_ratio": 0.9}, {"penalty": 0.005, "l1_ratio": 0.2}]

    for point, actual in zip(grid, fit_elastic_net_grid(x, y, grid, 1e-9), strict=True):
        expected = LogisticRegression(
            alpha=200 * point["penalty"],
            l1_ratio=point["l1_ratio"],
            solver="saga",
            class_weight="balanced",
            tol=1e-9,
            max_iter=10_000,
            random_state=0,
        ).fit(x, y)
        assert actual == pytest.approx([*expected.intercept_, *expected.coef_[0]], abs=1e-5)


def test_a_smaller_forest_is_the_same_alone_or_within_a_grid(classification_data):
    x, y = classification_data
    small_forest, large_forest = ({"mtry": 2, "trees": tree_count} for tree_count in (10, 30))

    grid_scores = GRID_PREDICTORS["random-forest"](
        x[:150], y[:150], x[150:], [small_forest, large_forest], 1
    )

    assert (
        grid_scores[0]
        == GRID_PREDICTORS["random-forest"](x[:150], y[:150], x[150:], [small_forest], 1)[0]
    ).all()
    assert len(np.unique(grid_scores[1])) > 10


def test_vectorized_aucs_match_scikit_learn(classification_data):
    x, y = classification_data
    tied_scores = x.T.round()

    assert compute_aucs(tied_scores, y) == pytest.approx(
        [roc_auc_score(y, row_scores) for row_scores in tied_scores]
    )


def test_combat_preserves_nans_and_constants_and_rejects_a_single_patient(rng):
    x_batch = np.column_stack([rng.normal(5, 2, (50, 4)), np.full(50, 7.0)])
    x_batch[0, 0] = np.nan

    x_harmonized = harmonize_batch(x_batch, np.zeros(5), np.ones(5))

    assert np.isnan(x_harmonized).sum() == 1
    assert np.nanmean(x_harmonized, axis=0) == pytest.approx([0, 0, 0, 0, 7], abs=0.3)
    with pytest.raises(InputError, match="needs at least 10"):
        harmonize_batch(x_batch[:1], np.zeros(5), np.ones(5))


def test_combat_refuses_a_value_that_prevents_convergence(rng):
    matrix = rng.normal(size=(20, 4))
    matrix[0, 0] = 1e60

    with pytest.raises(InputError, match="did not converge"):
        harmonize_batch(matrix, np.zeros(4), np.ones(4))
