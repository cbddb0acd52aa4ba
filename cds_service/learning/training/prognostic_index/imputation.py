"""Random forest imputation as in missForest, fitted to the training rows only."""

import numpy as np
from numpy.random import Generator
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from cds_service.learning.arrays import BoolArray, FloatArray, compute_column_means

_MAX_ITERATIONS = 10


def impute_with_forests(
    x: FloatArray,
    train_mask: BoolArray,
    categorical_mask: BoolArray,
    tree_count: int,
    rng: Generator,
) -> FloatArray:
    """Imputes the NaNs in every row. `categorical_mask` marks the columns of level indices.

    scikit-learn's IterativeImputer has one estimator for all columns, and would average levels.
    """
    missing_mask = np.isnan(x)
    initial_values = compute_column_means(x[train_mask])
    for column in np.flatnonzero(categorical_mask).tolist():
        initial_values[column] = np.bincount(
            x[train_mask & ~missing_mask[:, column], column].astype(int), minlength=1
        ).argmax()
    x_imputed = np.where(missing_mask, initial_values, x)
    missing_counts = missing_mask[train_mask].sum(axis=0)
    columns = [
        column
        for column in np.argsort(missing_counts, kind="stable").tolist()
        if missing_mask[:, column].any()
        and missing_counts[column] < train_mask.sum()
        and x.shape[1] > 1
    ]
    scale = np.maximum(x_imputed[train_mask].std(axis=0), 1e-12)
    # Draw a seed for every column, so that NaNs in test rows cannot change the training rows.
    seeds = [int(rng.integers(2**31)) for _ in range(x.shape[1])]
    previous_change = np.inf
    for _ in range(_MAX_ITERATIONS):
        x_updated = x_imputed.copy()
        for column in columns:
            forest_class = (
                RandomForestClassifier if categorical_mask[column] else RandomForestRegressor
            )
            forest = forest_class(tree_count, max_features="sqrt", random_state=seeds[column])
            predictors, observed_mask = (
                np.delete(x_updated, column, axis=1),
                train_mask & ~missing_mask[:, column],
            )
            forest.fit(predictors[observed_mask], x[observed_mask, column])
            x_updated[missing_mask[:, column], column] = forest.predict(
                predictors[missing_mask[:, column]]
            )
        differences = np.where(
            categorical_mask, x_updated != x_imputed, (x_updated - x_imputed) / scale
        )
        change = (differences[train_mask] ** 2).sum()
        if change >= previous_change:
            break
        x_imputed, previous_change = x_updated, change
        if change == 0:
            break
    return x_imputed


def estimate_imputation_error(
    x: FloatArray, categorical_mask: BoolArray, tree_count: int, rng: Generator
) -> dict[str, float | None]:
    """Masks cells of the complete rows at the table's missing rate, and scores their imputation."""
    x_complete = x[~np.isnan(x).any(axis=1)]
    removed_mask = rng.random(x_complete.shape) < np.isnan(x).mean()
    if len(x_complete) < 20:
        return {"nrmse": None, "falsely_classified": None}
    train_mask = np.ones(len(x_complete), dtype=bool)
    x_imputed = impute_with_forests(
        np.where(removed_mask, np.nan, x_complete), train_mask, categorical_mask, tree_count, rng
    )
    errors = ((x_imputed - x_complete) / np.maximum(x_complete.std(axis=0), 1e-12))[
        removed_mask & ~categorical_mask
    ]
    misclassified_mask = (x_imputed != x_complete)[removed_mask & categorical_mask]
    return {
        "nrmse": float(np.sqrt(np.mean(errors**2))) if len(errors) else None,
        "falsely_classified": float(misclassified_mask.mean()) if len(misclassified_mask) else None,
    }
