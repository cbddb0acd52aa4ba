"""Harmonizes a new site's imaging measures with the training site's, by parametric ComBat."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import fixed_point

from cds_service.domain.errors import InputError
from cds_service.learning.arrays import FloatArray, impute_means

_MIN_PATIENT_COUNT = 10


def harmonize_batch(
    matrix: FloatArray, reference_means: ArrayLike, reference_sds: ArrayLike
) -> FloatArray:
    """Adjusts `matrix`, one batch with a row per patient, to the reference. NaNs are preserved.

    With a reference batch and no covariates, ComBat needs only the reference's means and
    population standard deviations, so no training row has to be stored.
    """
    if len(matrix) < _MIN_PATIENT_COUNT:
        raise InputError(
            f"ComBat estimates a scanner's effect from its patients, and needs at least "
            f"{_MIN_PATIENT_COUNT}. The table has {len(matrix)}."
        )
    center, scale = np.asarray(reference_means, dtype=float), np.asarray(reference_sds, dtype=float)
    x_imputed = impute_means(matrix, matrix)[0]
    # As in R's sva package, a column that is constant in either batch is not adjusted.
    varying_mask = (np.ptp(x_imputed, axis=0) > 0) & (scale > 0)
    if varying_mask.sum() < 2:
        raise InputError("ComBat needs at least two imaging columns that vary between patients.")
    center, scale = center[varying_mask], scale[varying_mask]
    x_standardized = (x_imputed[:, varying_mask] - center) / scale
    location, variance = _estimate_batch_effects(x_standardized)
    x_adjusted = matrix.copy()
    x_adjusted[:, varying_mask] = (x_standardized - location) / np.sqrt(variance) * scale + center
    return np.where(np.isnan(matrix), np.nan, x_adjusted)


def _estimate_batch_effects(x_standardized: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Returns the empirical Bayes location and variance of each column of `x_standardized`.

    The priors are normal for the location and inverse gamma for the variance. Both are fitted
    across the columns by the method of moments.
    """
    row_count = len(x_standardized)
    means, variances = x_standardized.mean(axis=0), x_standardized.var(axis=0, ddof=1)
    location_mean, location_variance = means.mean(), means.var(ddof=1)
    variance_mean, variance_variance = variances.mean(), variances.var(ddof=1)

    def estimate_location(variance: FloatArray) -> FloatArray:
        weight = row_count * location_variance
        return np.asarray((weight * means + variance * location_mean) / (weight + variance))

    def update_variance(variance: FloatArray) -> FloatArray:
        squared_error = ((x_standardized - estimate_location(variance)) ** 2).sum(axis=0)
        # Both terms are multiplied by `variance_variance`, to avoid division by zero.
        scale = variance_variance * (squared_error / 2 + variance_mean) + variance_mean**3
        return np.asarray(scale / (variance_variance * (row_count / 2 + 1) + variance_mean**2))

    try:
        with np.errstate(all="ignore"):
            variance = fixed_point(update_variance, variances, method="iteration")
    except RuntimeError:
        raise InputError(
            "ComBat did not converge. Check the imaging columns for extreme values."
        ) from None
    return estimate_location(variance), variance
