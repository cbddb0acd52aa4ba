"""Beliveau's four classifiers. Each predicts for its whole hyperparameter grid in one call.

All weight a class by one minus its frequency, and return scores from 0 to 1.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from xgboost import DMatrix, train

from cds_service.learning.arrays import FloatArray
from cds_service.learning.training.settings import ClassifierSettings

Hyperparameters = dict[str, float]
GridPredictor = Callable[
    [FloatArray, FloatArray, FloatArray, Sequence[Hyperparameters], int], FloatArray
]
"""Maps (x_train, y_train, x_test, grid, seed) to scores with shape (grid points, test rows)."""


def build_parameter_grid(name: str, settings: ClassifierSettings) -> list[Hyperparameters]:
    """Returns the hyperparameter grid, simplest model first, since the first best one is chosen."""
    step_count = settings.elastic_net_steps
    search_spaces: dict[str, dict[str, Sequence[float]]] = {
        "elastic-net": {
            "penalty": np.geomspace(0.3, 0.003, step_count).tolist(),
            "l1_ratio": np.linspace(0.1, 1, step_count).tolist(),
        },
        "random-forest": {"mtry": settings.forest_mtry, "trees": sorted(settings.forest_trees)},
        "svm": {"cost": settings.svm_costs},
        "boosting": {
            "depth": settings.boosting_depths,
            "rate": settings.boosting_rates,
            "columns": settings.boosting_column_shares,
            "rows": settings.boosting_row_shares,
            "rounds": sorted(settings.boosting_rounds),
        },
    }
    return [
        dict(zip(search_spaces[name], point, strict=True))
        for point in product(*search_spaces[name].values())
    ]


def compute_sample_weights(y: FloatArray) -> FloatArray:
    weights = np.where(y == 1, 1 - y.mean(), y.mean())
    return np.asarray(weights / weights.mean())


def fit_elastic_net_grid(
    x: FloatArray, y: FloatArray, grid: Sequence[Hyperparameters], tolerance: float
) -> FloatArray:
    """Returns the intercept and slopes, in a row per grid point. The objective is glmnet's.

    Accelerated proximal gradient descent solves the whole grid at once. scikit-learn's
    LogisticRegression (saga, warm start, tol=1e-4) gives the same model but takes 40 times as long:
    0.52 s against 0.013 s for the default 100 points on 63 rows and 38 columns.
    """
    design = np.column_stack([np.ones(len(y)), x])
    weighted_design = design * (compute_sample_weights(y) / len(y))[:, None]
    step_size = 4 / np.linalg.eigvalsh(design.T @ weighted_design)[-1]
    penalty, l1_ratio = (
        np.array([[point[key]] for point in grid]) for key in ("penalty", "l1_ratio")
    )
    slope_mask = np.arange(design.shape[1]) > 0
    l1_threshold, l2_shrinkage = (
        step_size * penalty * l1_ratio * slope_mask,
        1 + step_size * penalty * (1 - l1_ratio) * slope_mask,
    )
    coefficients = np.zeros(l1_threshold.shape)
    active_indices, iterate, extrapolated_iterate, momentum_steps = (
        np.arange(len(grid)),
        coefficients.copy(),
        coefficients.copy(),
        np.zeros_like(penalty),
    )
    for _ in range(2000):
        for _ in range(10):
            next_iterate = (
                extrapolated_iterate
                - step_size * (expit(extrapolated_iterate @ design.T) - y) @ weighted_design
            )
            next_iterate = (
                next_iterate - np.clip(next_iterate, -l1_threshold, l1_threshold)
            ) / l2_shrinkage
            correction, change = next_iterate - extrapolated_iterate, next_iterate - iterate
            # Restart the momentum when it opposes the descent direction.
            momentum_steps = (momentum_steps + 1) * (
                np.einsum("ij,ij->i", correction, change) >= 0
            )[:, None]
            iterate, extrapolated_iterate = (
                next_iterate,
                next_iterate + momentum_steps / (momentum_steps + 3) * change,
            )
        coefficients[active_indices] = iterate
        unconverged_mask = np.abs(correction).max(axis=1) > tolerance * step_size
        (
            active_indices,
            iterate,
            extrapolated_iterate,
            momentum_steps,
            l1_threshold,
            l2_shrinkage,
        ) = (
            state[unconverged_mask]
            for state in (
                active_indices,
                iterate,
                extrapolated_iterate,
                momentum_steps,
                l1_threshold,
                l2_shrinkage,
            )
        )
        if not len(active_indices):
            break
    return coefficients


def _predict_elastic_net(
    x: FloatArray, y: FloatArray, x_test: FloatArray, grid: Sequence[Hyperparameters], seed: int
) -> FloatArray:
    coefficients = fit_elastic_net_grid(x, y, grid, tolerance=2e-4)
    return np.asarray(expit(coefficients[:, :1] + coefficients[:, 1:] @ x_test.T))


def _predict_random_forest(
    x: FloatArray, y: FloatArray, x_test: FloatArray, grid: Sequence[Hyperparameters], seed: int
) -> FloatArray:
    """Returns random forest scores. Each smaller forest is a prefix of the largest one's trees.

    RandomForestClassifier (warm start) clones and validates every tree, and takes 5 times as long:
    0.67 s against 0.14 s for 600 trees on 63 rows and 38 columns. For a 0/1 outcome, squared
    error gives the same splits as Gini impurity.
    """
    train_matrix, test_matrix = (
        np.ascontiguousarray(matrix, dtype=np.float32) for matrix in (x, x_test)
    )
    weights, max_tree_count = compute_sample_weights(y), int(max(point["trees"] for point in grid))
    bootstrap_counts = np.random.default_rng(seed).multinomial(
        len(y), np.full(len(y), 1 / len(y)), max_tree_count
    )
    cumulative_votes = {}
    for mtry in {int(point["mtry"]) for point in grid}:
        random_state = np.random.RandomState(seed)
        tree = DecisionTreeRegressor(max_features=min(mtry, x.shape[1]), random_state=random_state)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree_predictions = [
                tree.fit(train_matrix, y, weights * sample_counts, check_input=False).tree_.predict(
                    test_matrix
                )[:, 0]
                for sample_counts in bootstrap_counts
            ]
        cumulative_votes[mtry] = np.cumsum(tree_predictions, axis=0)
    return np.array(
        [
            cumulative_votes[int(point["mtry"])][int(point["trees"]) - 1] / point["trees"]
            for point in grid
        ]
    )


def _predict_svm(
    x: FloatArray, y: FloatArray, x_test: FloatArray, grid: Sequence[Hyperparameters], seed: int
) -> FloatArray:
    pca = PCA(0.95, svd_solver="full").fit(x)
    x, x_test = pca.transform(x), pca.transform(x_test)
    models = (SVC(C=point["cost"]).fit(x, y, compute_sample_weights(y)) for point in grid)
    return np.asarray(expit([model.decision_function(x_test) for model in models]))


def _predict_boosting(
    x: FloatArray, y: FloatArray, x_test: FloatArray, grid: Sequence[Hyperparameters], seed: int
) -> FloatArray:
    train_matrix, test_matrix = (
        DMatrix(x, y, weight=compute_sample_weights(y), nthread=1),
        DMatrix(x_test, nthread=1),
    )
    xgboost_names = {
        "depth": "max_depth",
        "rate": "eta",
        "columns": "colsample_bytree",
        "rows": "subsample",
    }
    fixed_parameters = {
        "objective": "binary:logistic",
        "tree_method": "exact",
        "nthread": 1,
        "seed": seed,
    }
    max_round_count = int(max(point["rounds"] for point in grid))
    parameter_sets = [
        frozendict(
            {xgboost_name: point[grid_name] for grid_name, xgboost_name in xgboost_names.items()}
        )
        for point in grid
    ]
    boosters = {
        parameters: train(fixed_parameters | parameters, train_matrix, max_round_count)
        for parameters in dict.fromkeys(parameter_sets)
    }
    return np.array(
        [
            boosters[parameters].predict(test_matrix, iteration_range=(0, int(point["rounds"])))
            for parameters, point in zip(parameter_sets, grid, strict=True)
        ],
        dtype=float,
    )


GRID_PREDICTORS: dict[str, GridPredictor] = {
    "elastic-net": _predict_elastic_net,
    "random-forest": _predict_random_forest,
    "svm": _predict_svm,
    "boosting": _predict_boosting,
}
