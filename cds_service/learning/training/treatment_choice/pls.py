"""Partial least squares for every number of components, and many outcomes, in one pass.

scikit-learn refits for each number of components and each outcome. In the basis of the singular
vectors, a component needs no multiplication by the data matrix, and all permuted outcomes share
one decomposition.
"""

from typing import NamedTuple

import numpy as np

from cds_service.learning.arrays import FloatArray, IndexArray, compute_scale, iter_test_masks


class PlsPath(NamedTuple):
    x_means: FloatArray
    y_means: FloatArray
    basis: FloatArray
    """With shape (rank, columns)."""
    weights: FloatArray
    """The slopes in `basis`, with shape (outcomes, components, rank)."""

    def predict(self, x: FloatArray) -> FloatArray:
        """Returns predictions with shape (outcomes, components, rows)."""
        return np.asarray(
            self.weights @ (self.basis @ (x - self.x_means).T) + self.y_means[:, None, None]
        )

    def get_coefficients(self, component_counts: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Returns each outcome's intercept and slopes, at its entry in `component_counts`."""
        slopes = self.weights[np.arange(len(component_counts)), component_counts - 1] @ self.basis
        return self.y_means - slopes @ self.x_means, slopes


def fit_path(
    x: FloatArray, outcomes: FloatArray, component_count: int, scale: bool = False
) -> PlsPath:
    """Fits a regression per row of `outcomes`. Components beyond the rank do not change it."""
    x_means, y_means = x.mean(axis=0), outcomes.mean(axis=1)
    x_scale = compute_scale(x) if scale else 1.0
    left_vectors, singular_values, right_vectors = np.linalg.svd(
        (x - x_means) / x_scale, full_matrices=False
    )
    nonzero_mask = singular_values > 1e-9 * singular_values[0]
    singular_values = singular_values[nonzero_mask]
    residual = (outcomes - y_means[:, None]) @ left_vectors[:, nonzero_mask]
    scores = np.zeros((len(outcomes), component_count, len(singular_values)))
    y_loadings = np.zeros((len(outcomes), component_count, 1))
    tolerance = 1e-13 * np.linalg.norm(residual * singular_values**2, axis=1, keepdims=True)
    for component in range(min(component_count, len(singular_values))):
        score, previous_scores = residual * singular_values**2, scores[:, :component]
        score -= ((previous_scores @ score[:, :, None]).mT @ previous_scores)[:, 0]
        norm = np.linalg.norm(score, axis=1, keepdims=True)
        scores[:, component] = score = score / np.where(norm > tolerance, norm, np.inf)
        y_loadings[:, component] = y_loading = (score * residual).sum(axis=1, keepdims=True)
        residual -= y_loading * score
    weights = np.cumsum(scores * y_loadings, axis=1)
    return PlsPath(
        x_means, y_means, right_vectors[nonzero_mask] / x_scale / singular_values[:, None], weights
    )


def cross_validate(
    x: FloatArray,
    outcomes: FloatArray,
    fold_indices: IndexArray,
    component_count: int,
    scale: bool = False,
) -> FloatArray:
    """Returns held-out predictions with shape (outcomes, components, rows)."""
    predicted = np.empty((len(outcomes), component_count, len(x)))
    for test_mask in iter_test_masks(fold_indices):
        path = fit_path(x[~test_mask], outcomes[:, ~test_mask], component_count, scale)
        predicted[:, :, test_mask] = path.predict(x[test_mask])
    return predicted


def compute_rmse(predicted: FloatArray, outcomes: FloatArray) -> FloatArray:
    """Returns the root mean squared error, with shape (outcomes, components)."""
    return np.asarray(np.sqrt(((predicted - outcomes[:, None]) ** 2).mean(axis=2)))
