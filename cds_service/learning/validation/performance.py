"""Performance metrics of risk, score and treatment-choice predictions."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import special, stats
lazy from statsmodels.discrete.discrete_model import Logit
lazy from statsmodels.tools.sm_exceptions import ModelWarning

from cds_service.learning import metrics
from cds_service.learning.arrays import StringArray
from cds_service.learning.benefit import (
    TREATMENTS,
    MatchedComparison,
    TreatmentBenefit,
    compare_matched_groups,
    estimate_treatment_benefit,
)
from cds_service.learning.dataset import MIN_PATIENT_COUNT
from cds_service.learning.metrics import CutPoint, HosmerLemeshowResult, IntervalEstimate
from cds_service.prediction.blocks import Array

DECISION_THRESHOLDS = np.arange(1, 100) / 100
_ROC_POINT_COUNT = 200


@dataclass(frozen=True)
class CalibrationBin:
    patients: int
    predicted: float
    observed: IntervalEstimate


@dataclass(frozen=True)
class CalibrationLine:
    """The regression of outcome on prediction, on the link scale. A slope of 1 is perfect."""

    intercept: float
    slope: IntervalEstimate


@dataclass(frozen=True)
class NetBenefit:
    threshold: float
    model: float
    treat_all: float


@dataclass(frozen=True)
class RiskPerformance:
    auc: IntervalEstimate
    events: int
    predicted: float
    observed: float
    bias: IntervalEstimate
    """Observed minus predicted."""
    line: CalibrationLine | None
    brier: IntervalEstimate
    hosmer_lemeshow: HosmerLemeshowResult
    youden: CutPoint
    calibration: list[CalibrationBin]
    roc: list[tuple[float, float]]
    decision_curve: list[NetBenefit]


@dataclass(frozen=True)
class ScorePerformance:
    correlation: IntervalEstimate
    predicted: float
    observed: float
    bias: IntervalEstimate
    line: CalibrationLine | None
    absolute_error: IntervalEstimate
    r2: float | None
    calibration: list[CalibrationBin]


@dataclass(frozen=True)
class ChoicePerformance:
    recommended: dict[str, int]
    benefit: TreatmentBenefit
    comparison: MatchedComparison | None
    cells: dict[str, dict[str, CalibrationBin]]
    """By recommendation, then by the treatment received."""
    arms: dict[str, ScorePerformance]
    """The performance of each arm's predicted score, for arms with enough predictions."""


def evaluate_risks(risks: Array, outcome: Array) -> RiskPerformance:
    event_mask, event_rate = outcome == 1, float(outcome.mean())
    case_risks, control_risks = np.sort(risks[event_mask]), np.sort(risks[~event_mask])

    def count_at_or_above(sorted_risks: Array, thresholds: Array) -> Array:
        return (len(sorted_risks) - np.searchsorted(sorted_risks, thresholds)).astype(float)

    thresholds = np.unique(
        np.quantile(risks, np.linspace(0, 1, _ROC_POINT_COUNT), method="nearest")
    )
    thresholds = np.append(thresholds, np.inf)
    roc = zip(
        count_at_or_above(control_risks, thresholds) / len(control_risks),
        count_at_or_above(case_risks, thresholds) / len(case_risks),
        strict=True,
    )
    odds = DECISION_THRESHOLDS / (1 - DECISION_THRESHOLDS)
    net_benefit = (
        count_at_or_above(case_risks, DECISION_THRESHOLDS)
        - odds * count_at_or_above(control_risks, DECISION_THRESHOLDS)
    ) / len(risks)
    curve = np.column_stack(
        [DECISION_THRESHOLDS, net_benefit, event_rate - odds * (1 - event_rate)]
    )
    return RiskPerformance(
        auc=metrics.estimate_auc(risks, event_mask),
        events=len(case_risks),
        predicted=float(risks.mean()),
        observed=event_rate,
        bias=metrics.estimate_mean(outcome - risks),
        line=fit_logistic_calibration(risks, outcome),
        brier=metrics.estimate_mean((outcome - risks) ** 2),
        hosmer_lemeshow=metrics.compute_hosmer_lemeshow(risks, event_mask, in_sample=False),
        youden=metrics.find_youden_cut_point(risks, event_mask),
        calibration=_build_calibration_bins(risks, outcome, binary=True),
        roc=[
            (float(false_positive_rate), float(true_positive_rate))
            for false_positive_rate, true_positive_rate in roc
        ],
        decision_curve=[NetBenefit(*row) for row in curve.tolist()],
    )


def evaluate_scores(predicted: Array, outcome: Array) -> ScorePerformance:
    errors = outcome - predicted
    return ScorePerformance(
        correlation=metrics.estimate_correlation(predicted, outcome),
        predicted=float(predicted.mean()),
        observed=float(outcome.mean()),
        bias=metrics.estimate_mean(errors),
        line=fit_linear_calibration(predicted, outcome),
        absolute_error=metrics.estimate_mean(np.abs(errors)),
        r2=float(1 - (errors**2).mean() / outcome.var()) if np.ptp(outcome) else None,
        calibration=_build_calibration_bins(predicted, outcome, binary=False),
    )


def evaluate_treatment_choice(
    recommended: StringArray,
    received: StringArray,
    predicted: Array,
    outcome: Array,
    remission_threshold: float,
) -> ChoicePerformance:
    """Evaluates the recommendations. `predicted` is for the treatment received, or NaN."""
    predicted_mask = ~np.isnan(predicted)
    recommendations = [
        recommendation
        for recommendation in (*TREATMENTS, "either")
        if (recommended == recommendation).any()
    ]
    cells = {
        recommendation: {
            arm: _build_calibration_bin(predicted[row_mask], outcome[row_mask], binary=False)
            for arm in TREATMENTS
            if (
                row_mask := predicted_mask & (recommended == recommendation) & (received == arm)
            ).sum()
            >= 2
        }
        for recommendation in recommendations
    }
    return ChoicePerformance(
        recommended={
            recommendation: int((recommended == recommendation).sum())
            for recommendation in recommendations
        },
        benefit=estimate_treatment_benefit(recommended, received, outcome),
        comparison=compare_matched_groups(
            recommended, received, outcome, outcome <= remission_threshold
        ),
        cells=cells,
        arms={
            arm: evaluate_scores(predicted[row_mask], outcome[row_mask])
            for arm in TREATMENTS
            if (row_mask := predicted_mask & (received == arm)).sum() >= MIN_PATIENT_COUNT // 2
        },
    )


def fit_logistic_calibration(risks: Array, outcome: Array) -> CalibrationLine | None:
    """Returns the calibration line, or None for constant risks or perfectly separated classes."""
    logits = special.logit(np.clip(risks, 1e-15, 1 - 1e-15))
    case_logits, control_logits = logits[outcome == 1], logits[outcome == 0]
    if (
        case_logits.min() >= control_logits.max() - 1e-9
        or case_logits.max() <= control_logits.min() + 1e-9
    ):
        return None
    with warnings.catch_warnings(action="ignore", category=ModelWarning), np.errstate(all="ignore"):
        try:
            fit = Logit(outcome, np.column_stack([np.ones(len(logits)), logits])).fit(disp=False)
        except np.linalg.LinAlgError:
            return None
    if not fit.mle_retvals["converged"]:
        return None
    return CalibrationLine(
        float(fit.params[0]), metrics.build_interval_estimate(fit.params[1], fit.bse[1])
    )


def fit_linear_calibration(predicted: Array, outcome: Array) -> CalibrationLine | None:
    if min(np.ptp(predicted), np.ptp(outcome)) < 1e-9:
        return None
    fit = stats.linregress(predicted, outcome)
    return CalibrationLine(
        float(fit.intercept),
        metrics.build_interval_estimate(fit.slope, fit.stderr, len(outcome) - 2),
    )


def _build_calibration_bins(
    predicted: Array, outcome: Array, *, binary: bool
) -> list[CalibrationBin]:
    bin_indices = metrics.assign_quantile_bins(predicted, min(max(len(outcome) // 15, 2), 10))
    bin_masks = (bin_indices == bin_index for bin_index in range(bin_indices.max() + 1))
    return [
        _build_calibration_bin(predicted[mask], outcome[mask], binary=binary)
        for mask in bin_masks
        if mask.sum() >= 2
    ]


def _build_calibration_bin(predicted: Array, outcome: Array, *, binary: bool) -> CalibrationBin:
    patient_count = len(outcome)
    observed = (
        metrics.estimate_proportion(int(outcome.sum()), patient_count)
        if binary
        else metrics.estimate_mean(outcome)
    )
    return CalibrationBin(patient_count, float(predicted.mean()), observed)
