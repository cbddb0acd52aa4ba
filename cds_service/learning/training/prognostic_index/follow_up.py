"""The paper's area under the follow-up scores, by natural cubic splines."""

import numpy as np
from scipy.interpolate import CubicSpline

from cds_service.learning.arrays import FloatArray


def compute_spline_means(months: FloatArray, scores: FloatArray) -> FloatArray:
    """Returns each row's area under the spline, divided by the time span of its scores."""
    means = np.empty(len(scores))
    observed_mask = ~np.isnan(scores)
    for visit_mask in np.unique(observed_mask, axis=0):
        row_mask, visit_months = (observed_mask == visit_mask).all(axis=1), months[visit_mask]
        curve = CubicSpline(
            visit_months, scores[row_mask][:, visit_mask], axis=1, bc_type="natural"
        )
        means[row_mask] = curve.integrate(visit_months[0], visit_months[-1]) / np.ptp(visit_months)
    # A spline can be negative across a long gap, but a score cannot.
    return np.maximum(means, 0)
