"""The metrics and the training report of a logistic risk model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit, logit

from cds_service import plots
from cds_service.content.models import Output
from cds_service.learning.arrays import FloatArray
from cds_service.learning.html_report import ReportSection, create_plot
from cds_service.learning.metrics import (
    HosmerLemeshowResult,
    IntervalEstimate,
    assign_quantile_bins,
    build_interval_estimate,
    estimate_auc,
    format_p_value,
)
from cds_service.learning.training.interface import build_coefficient_table
from cds_service.learning.training.settings import RiskSettings


@dataclass(frozen=True)
class Reclassification:
    by_bands: IntervalEstimate
    continuous: IntervalEstimate


@dataclass(frozen=True)
class RiskStatistics:
    events: int
    auc: dict[str, IntervalEstimate]
    hosmer_lemeshow: HosmerLemeshowResult
    reclassification: dict[str, Reclassification]
    selected: list[str]
    folds_selected: dict[str, int]
    model_chi2: float
    df: int
    heuristic_shrinkage: float


def estimate_cross_validated_auc(risk: FloatArray, y: FloatArray) -> IntervalEstimate:
    """Estimates the AUC with doubled variance, the worst case on noise when folds share rows."""
    unadjusted_auc = estimate_auc(risk.round(12), y)
    if unadjusted_auc.value in (0, 1):
        return unadjusted_auc
    center = logit(unadjusted_auc.value)
    low, high = expit(center + 2**0.5 * (logit([unadjusted_auc.low, unadjusted_auc.high]) - center))
    return IntervalEstimate(unadjusted_auc.value, float(low), float(high))


def estimate_reclassification(
    old_risks: FloatArray, new_risks: FloatArray, y: FloatArray, bands: Sequence[float]
) -> Reclassification:
    """Estimates net reclassification improvement: events moved up plus non-events moved down."""

    def estimate_net_improvement(changes: FloatArray) -> IntervalEstimate:
        event_signs, non_event_signs = np.sign(changes[y == 1]), np.sign(changes[y == 0])
        standard_error = (
            event_signs.var() / len(event_signs) + non_event_signs.var() / len(non_event_signs)
        ) ** 0.5
        return build_interval_estimate(event_signs.mean() - non_event_signs.mean(), standard_error)

    old_bands, new_bands = np.digitize([old_risks, new_risks], sorted(bands)).astype(float)
    return Reclassification(
        estimate_net_improvement(new_bands - old_bands),
        estimate_net_improvement((new_risks - old_risks).round(9)),
    )


def summarize_performance(statistics: RiskStatistics) -> str:
    return (
        "In cross-validation, with selection inside the folds, the AUC was "
        f"{statistics.auc['logistic'].to_text()}; Hosmer-Lemeshow "
        f"{format_p_value(statistics.hosmer_lemeshow.p)}."
    )


def build_sections(
    statistics: RiskStatistics,
    output: Output,
    risk: FloatArray,
    y: FloatArray,
    settings: RiskSettings,
) -> list[ReportSection]:
    reclassification_cells = {
        name: (improvement.by_bands.to_text(), improvement.continuous.to_text())
        for name, improvement in statistics.reclassification.items()
    }
    bands = " and ".join(f"{band:.0%}" for band in sorted(settings.risk_bands))
    shrinkage_note = "Slopes are multiplied by it, and the intercept is refitted."
    return [
        ReportSection(
            "Held-out performance",
            [
                f"{statistics.events:,} of {len(y):,} patients had the event. Every step is "
                f"repeated in each of {settings.folds} folds. The AUC's interval allows for twice "
                "the usual variance, since folds share their training patients.",
                "The other classifiers use the variables that the logistic model selected. The "
                "baseline has only the variables that are always kept, or else the event rate. Net "
                "reclassification is the gain from replacing each by the logistic model, across "
                f"risks of {bands} or by any amount.",
            ],
            [
                ("Model", "AUC", "Reclassification, bands", "Reclassification, continuous"),
                *(
                    (name, auc.to_text(), *reclassification_cells.get(name, ("", "")))
                    for name, auc in statistics.auc.items()
                ),
            ],
            [("Observed against held-out predicted risk, by tenths", _plot_calibration(risk, y))],
        ),
        ReportSection(
            "The model",
            [
                f"Model chi-square {statistics.model_chi2:.1f} (df = {statistics.df}) gives a "
                f"heuristic shrinkage factor of {statistics.heuristic_shrinkage:.3f}. "
                + (shrinkage_note if settings.shrinkage else "It is not applied.")
            ],
            build_coefficient_table(output),
        ),
        ReportSection(
            "Stability of the selection",
            [f"Selection: {settings.selection}."],
            [
                ("Variable", "Folds that chose it", "In the model"),
                *(
                    (name, count, "yes" if name in statistics.selected else "no")
                    for name, count in statistics.folds_selected.items()
                ),
            ],
        ),
    ]


def _plot_calibration(risk: FloatArray, y: FloatArray) -> Figure:
    figure, axes = create_plot("Predicted risk", "Observed rate")
    bin_indices = assign_quantile_bins(risk, 10)
    predicted, observed = (
        np.bincount(bin_indices, values) / np.bincount(bin_indices) for values in (risk, y)
    )
    axes.plot(predicted, observed, "o-", color=plots.BLUE)
    axes.axline((0, 0), slope=1, color=plots.MUTED_COLOR, linestyle=":")
    return figure
