"""Array types, random streams, cross-validation folds, mean imputation and column scaling."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
IndexArray = NDArray[np.integer[Any]]
StringArray = NDArray[np.str_]


def create_rng(seed: int, *spawn_key: int) -> Generator:
    """Returns an independent generator per task, so results do not depend on the core count."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=spawn_key))


def assign_stratified_folds(strata: NDArray[Any], fold_count: int, rng: Generator) -> IndexArray:
    """Returns each row's fold index, with every stratum divided evenly among the folds."""
    order = np.lexsort((rng.random(len(strata)), strata))
    fold_indices = np.empty(len(strata), dtype=np.intp)
    fold_indices[order] = np.arange(len(strata)) % fold_count
    return fold_indices


def iter_test_masks(fold_indices: IndexArray) -> Iterator[BoolArray]:
    return (fold_indices == fold for fold in np.unique(fold_indices))


def compute_column_means(x: FloatArray) -> FloatArray:
    observed_mask = ~np.isnan(x)
    return np.asarray(
        np.where(observed_mask, x, 0).sum(axis=0) / np.maximum(observed_mask.sum(axis=0), 1)
    )


def impute_means(x_train: FloatArray, x_test: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Fills NaNs in both arrays with the column means of `x_train`, to prevent leakage."""
    means = compute_column_means(x_train)
    return np.where(np.isnan(x_train), means, x_train), np.where(np.isnan(x_test), means, x_test)


def compute_scale(x: FloatArray, axis: int = 0) -> FloatArray:
    """Returns the sample standard deviation, or 1 for a constant, so it is safe to divide by."""
    standard_deviation = x.std(axis=axis, ddof=1)
    return np.where(standard_deviation > 1e-10 * np.abs(x).max(axis=axis), standard_deviation, 1.0)


def compute_permutation_p_value(observed_statistic: float, null_statistics: FloatArray) -> float:
    return float((1 + np.sum(~(null_statistics < observed_statistic))) / (1 + len(null_statistics)))
