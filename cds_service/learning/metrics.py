"""Performance metrics. Every confidence interval is two-sided, at 95%."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from cds_service.learning.arrays import BoolArray
from cds_service.prediction.blocks import Array


@dataclass(frozen=True)
class IntervalEstimate:
    value: float
    low: float
    high: float

    def to_text(self, digits: int = 2, scale: float = 1) -> str:
        value, low, high = (
            f"{number * scale:z.{digits}f}" for number in (self.value, self.low, self.high)
        )
        return f"{value} ({low} to {high})"


@dataclass(frozen=True)
class CutPoint:
    threshold: float
    sensitivity: float
    specificity: float


@dataclass(frozen=True)
class HosmerLemeshowResult:
    chi2: float
    df: int
    p: float


def build_interval_estimate(
    value: float, standard_error: float, df: float = np.inf
) -> IntervalEstimate:
    margin = float(special.stdtrit(df, 0.975)) * standard_error
    return IntervalEstimate(float(value), float(value - margin), float(value + margin))


def estimate_mean(values: Array) -> IntervalEstimate:
    return build_interval_estimate(
        values.mean(), values.std(ddof=1) / len(values) ** 0.5, len(values) - 1
    )


def estimate_proportion(success_count: int, trial_count: int) -> IntervalEstimate:
    low, high = stats.binomtest(success_count, trial_count).proportion_ci(method="wilson")
    return IntervalEstimate(success_count / trial_count, float(low), float(high))


def estimate_auc(scores: Array, outcome: BoolArray | Array) -> IntervalEstimate:
    """Estimates the AUC with DeLong's variance on the logit scale. Needs two rows per class."""
    event_mask = np.asarray(outcome, dtype=bool)
    ranks = stats.rankdata(scores)
    case_count, control_count = int(event_mask.sum()), int((~event_mask).sum())
    case_placements = (ranks[event_mask] - stats.rankdata(scores[event_mask])) / control_count
    control_placements = (ranks[~event_mask] - stats.rankdata(scores[~event_mask])) / case_count
    area = float(case_placements.mean())
    if area in (0, 1):
        # Perfect separation has zero variance: use a binomial interval on the smaller class size.
        minority_count = min(case_count, control_count)
        return estimate_proportion(round(area) * minority_count, minority_count)
    standard_error = (
        case_placements.var(ddof=1) / case_count + control_placements.var(ddof=1) / control_count
    ) ** 0.5
    logit_estimate = build_interval_estimate(
        special.logit(area), standard_error / (area * (1 - area))
    )
    return IntervalEstimate(
        area, float(special.expit(logit_estimate.low)), float(special.expit(logit_estimate.high))
    )


def find_youden_cut_point(scores: Array, outcome: BoolArray | Array) -> CutPoint:
    """Returns the threshold that maximizes Youden's index, midway between two scores as in pROC.

    A score above the threshold predicts an event.
    """
    event_mask = np.asarray(outcome, dtype=bool)
    unique_scores, score_indices = np.unique(scores, return_inverse=True)
    sensitivity = 1 - np.bincount(score_indices, event_mask).cumsum() / event_mask.sum()
    specificity = np.bincount(score_indices, ~event_mask).cumsum() / (~event_mask).sum()
    best_index = int(np.argmax((sensitivity + specificity).round(12)))
    threshold = unique_scores[best_index : best_index + 2].mean()
    return CutPoint(
        float(threshold), float(sensitivity[best_index]), float(specificity[best_index])
    )


def assign_quantile_bins(values: Array, bin_count: int) -> NDArray[np.intp]:
    """Returns 0-based bin indices, as R's `cut(x, quantile(x))` does. Ties share a bin."""
    edges = np.unique(np.quantile(values, np.linspace(0, 1, bin_count + 1)))
    return np.unique(np.searchsorted(edges[1:-1], values), return_inverse=True)[1]


def compute_hosmer_lemeshow(
    risks: Array, events: BoolArray | Array, *, in_sample: bool, bin_count: int = 10
) -> HosmerLemeshowResult:
    """Runs the Hosmer-Lemeshow test. `in_sample=True` subtracts two degrees of freedom."""
    bin_indices = assign_quantile_bins(risks, bin_count)
    bin_sizes, expected_events = np.bincount(bin_indices), np.bincount(bin_indices, risks)
    variance = np.maximum(expected_events * (1 - expected_events / bin_sizes), 1e-12)
    chi2 = float(((np.bincount(bin_indices, events) - expected_events) ** 2 / variance).sum())
    df = max(len(bin_sizes) - 2 * in_sample, 1)
    return HosmerLemeshowResult(chi2, df, float(special.chdtrc(df, chi2)))


def estimate_correlation(predicted: Array, observed: Array) -> IntervalEstimate:
    """Estimates Pearson's r with Fisher's interval. Returns r = 0 if either array is constant."""
    has_variance = np.ptp(predicted) > 1e-12 and np.ptp(observed) > 1e-12
    pearson_r = float(np.corrcoef(predicted, observed)[0, 1]) if has_variance else 0.0
    fisher_z = build_interval_estimate(
        np.arctanh(np.clip(pearson_r, -1 + 1e-12, 1 - 1e-12)), (len(observed) - 3) ** -0.5
    )
    return IntervalEstimate(pearson_r, float(np.tanh(fisher_z.low)), float(np.tanh(fisher_z.high)))


def estimate_hedges_g(first_group: Array, second_group: Array) -> IntervalEstimate:
    """Estimates Hedges' g, which is positive if `first_group` has the higher mean."""
    first_count, second_count = len(first_group), len(second_group)
    df = first_count + second_count - 2
    pooled_sd = ((first_group.var() * first_count + second_group.var() * second_count) / df) ** 0.5
    effect_size = (
        (1 - 3 / (4 * df - 1)) * (first_group.mean() - second_group.mean()) / pooled_sd
        if pooled_sd
        else 0.0
    )
    return build_interval_estimate(
        effect_size,
        (
            (first_count + second_count) / (first_count * second_count)
            + effect_size**2 / (2 * (first_count + second_count))
        )
        ** 0.5,
    )


def format_p_value(p_value: float | None) -> str:
    return (
        "not tested"
        if p_value is None
        else "p < 0.001"
        if p_value < 0.001
        else f"p = {p_value:.3f}"
    )
