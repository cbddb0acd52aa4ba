"""Logistic regression: batched fits of column subsets for selection, and the final fit."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from statsmodels.discrete.discrete_model import Logit
from statsmodels.tools.sm_exceptions import ModelWarning

from cds_service.learning.arrays import FloatArray, compute_scale

_MAX_BATCH_CELLS = 200_000
_PRIOR_SD = 2.5


class LogisticFit(NamedTuple):
    intercept: float
    slopes: FloatArray
    chi_square: float
    is_penalized: bool = False

    @property
    def heuristic_shrinkage(self) -> float:
        """The shrinkage factor of van Houwelingen and le Cessie: 0 if no better than chance."""
        return max(1 - len(self.slopes) / self.chi_square, 0.0) if self.chi_square > 0 else 0.0

    def predict_risk(self, x: FloatArray) -> FloatArray:
        return np.asarray(expit(self.intercept + x @ self.slopes))


def compute_deviance(logits: FloatArray, y: FloatArray) -> FloatArray:
    return np.asarray(2 * (np.logaddexp(0, logits) - y * logits).sum(axis=-1))


def standardize_columns(x: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Centres every column and scales the non-binary ones. Also returns the means and scales."""
    center = x.mean(axis=0)
    scale = np.where(((x == 0) | (x == 1)).all(axis=0), 1.0, compute_scale(x))
    return (x - center) / scale, center, scale


def fit_subsets(
    x: FloatArray,
    y: FloatArray,
    subsets: Sequence[Sequence[int]],
    initial_weights: FloatArray | None = None,
    penalty: float = 1e-4,
) -> FloatArray:
    """Returns a row per subset: the intercept, then every column's slope (0 outside the subset).

    The small default ridge `penalty` only keeps a separated or collinear subset solvable.
    """
    columns = np.vstack([np.ones(len(y)), x.T])
    if initial_weights is None:
        initial_weights = np.append(logit(np.clip(y.mean(), 1e-6, 1 - 1e-6)), np.zeros(x.shape[1]))
    coefficients = np.zeros((len(subsets), len(columns)))
    subset_sizes = np.array([len(subset) for subset in subsets])
    for size in np.unique(subset_sizes).tolist():
        same_size_indices = np.flatnonzero(subset_sizes == size)
        batch_size = max(_MAX_BATCH_CELLS // (len(y) * (size + 1)), 1)
        for batch_start in range(0, len(same_size_indices), batch_size):
            batch_indices = same_size_indices[batch_start : batch_start + batch_size]
            column_indices = (
                np.array([[-1, *subsets[subset_index]] for subset_index in batch_indices.tolist()])
                + 1
            )
            coefficients[batch_indices[:, None], column_indices] = _solve_newton(
                columns[column_indices], y, initial_weights[column_indices], penalty
            )
    return coefficients


def _solve_newton(
    designs: FloatArray, y: FloatArray, weights: FloatArray, penalty: float
) -> FloatArray:
    ridge = np.append(1e-10, np.full(designs.shape[1] - 1, penalty))
    for _ in range(50):
        risk = expit(weights[:, None] @ designs)
        gradient = designs @ (y - risk).mT - (ridge * weights)[:, :, None]
        hessian = (designs * (risk * (1 - risk))) @ designs.mT + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient)
        # Damp the Newton step, which can overshoot when far from the optimum.
        weights = weights + step[..., 0] / np.maximum(np.abs(step).max(axis=1) / 2, 1)
        if (step * gradient).sum(axis=1).max() < 1e-3:
            break
    return weights


def fit_logistic(x: FloatArray, y: FloatArray) -> LogisticFit:
    """Fits by maximum likelihood, or with a weak penalty if that has no finite, unique solution."""
    x_scaled, center, scale = standardize_columns(x)
    design = np.column_stack([np.ones(len(y)), x_scaled])
    weights, is_penalized = np.zeros(0), np.linalg.matrix_rank(design) < design.shape[1]
    if not is_penalized:
        with (
            warnings.catch_warnings(action="ignore", category=ModelWarning),
            np.errstate(all="ignore"),
        ):
            try:
                result = Logit(y, design).fit(disp=False)
                weights = result.params
                is_penalized = not (result.converged and (result.bse < 50).all())
            except np.linalg.LinAlgError:
                is_penalized = True
    if is_penalized:
        weights = fit_subsets(x_scaled, y, [range(x.shape[1])], penalty=_PRIOR_SD**-2)[0]
    chi_square = compute_deviance(np.full(len(y), logit(y.mean())), y) - compute_deviance(
        design @ weights, y
    )
    slopes = weights[1:] / scale
    return LogisticFit(
        float(weights[0] - slopes @ center), slopes, float(chi_square), bool(is_penalized)
    )


def apply_shrinkage(fit: LogisticFit, x: FloatArray, y: FloatArray) -> LogisticFit:
    """Shrinks the slopes, and refits the intercept so that the mean risk equals the event rate."""
    slopes = fit.slopes * fit.heuristic_shrinkage
    offset = x @ slopes
    result = Logit(y, np.ones(len(y)), offset=offset - offset.mean()).fit(disp=False)
    return fit._replace(intercept=float(result.params[0] - offset.mean()), slopes=slopes)
