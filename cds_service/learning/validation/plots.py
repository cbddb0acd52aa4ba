"""The plots of a validation report. They show aggregates only, never individual patients."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cds_service.learning.benefit import TREATMENT_NAMES
from cds_service.learning.html_report import create_plot
from cds_service.learning.metrics import IntervalEstimate
from cds_service.learning.validation.performance import (
    CalibrationBin,
    ChoicePerformance,
    RiskPerformance,
)
from cds_service.plots import AMBER, BLUE, MUTED_COLOR


def plot_roc_curve(risk: RiskPerformance) -> Figure:
    figure, axes = create_plot("1 - specificity", "Sensitivity")
    axes.plot(*zip(*risk.roc, strict=True), color=BLUE)
    axes.plot([0, 1], [0, 1], color=MUTED_COLOR, linestyle=":")
    return figure


def plot_calibration(bins: Sequence[CalibrationBin], quantity: str) -> Figure:
    figure, axes = create_plot(f"Predicted {quantity}", f"Observed {quantity}")
    _plot_estimates(
        axes,
        [calibration_bin.predicted for calibration_bin in bins],
        [calibration_bin.observed for calibration_bin in bins],
        BLUE,
        "o",
    )
    axis_limits = (*axes.get_xlim(), *axes.get_ylim())
    common_limits = (min(axis_limits), max(axis_limits))
    axes.plot(common_limits, common_limits, color=MUTED_COLOR, linestyle=":")
    axes.set(xlim=common_limits, ylim=common_limits)
    return figure


def plot_decision_curve(risk: RiskPerformance) -> Figure:
    figure, axes = create_plot("Risk at which one would act", "Net benefit")
    thresholds = [point.threshold for point in risk.decision_curve]
    axes.plot(
        thresholds,
        [point.model for point in risk.decision_curve],
        color=BLUE,
        label="Use the model",
    )
    treat_all_benefits = [point.treat_all for point in risk.decision_curve]
    axes.plot(thresholds, treat_all_benefits, color=AMBER, linestyle="--", label="Act for everyone")
    axes.axhline(0, color=MUTED_COLOR, linestyle=":", label="Act for no one")
    axes.set(xlim=(0, 1), ylim=(-risk.observed / 4, risk.observed * 1.1))
    axes.legend(frameon=False)
    return figure


def plot_outcomes_by_arm(choice: ChoicePerformance) -> Figure:
    figure, axes = create_plot("Recommendation", "Mean outcome (lower is better)")
    recommendations = [
        recommendation
        for recommendation in ("cbt", "either", "medication")
        if recommendation in choice.cells
    ]
    for arm, x_offset, color, marker in (("cbt", -0.1, BLUE, "o"), ("medication", 0.1, AMBER, "s")):
        cells_by_position = {
            index + x_offset: cell
            for index, recommendation in enumerate(recommendations)
            if (cell := choice.cells[recommendation].get(arm))
        }
        means = [cell.observed for cell in cells_by_position.values()]
        _plot_estimates(
            axes, list(cells_by_position), means, color, marker, f"Had {TREATMENT_NAMES[arm]}"
        )
    axes.set_xticks(
        range(len(recommendations)),
        [TREATMENT_NAMES.get(recommendation, recommendation) for recommendation in recommendations],
    )
    axes.set_xlim(-0.5, len(recommendations) - 0.5)
    figure.legend(frameon=False, loc="outside upper center", ncols=2)
    return figure


def _plot_estimates(
    axes: Axes,
    x_positions: Sequence[float],
    estimates: Sequence[IntervalEstimate],
    color: str,
    marker: str,
    label: str = "",
) -> None:
    values, lows, highs = (
        np.array([(estimate.value, estimate.low, estimate.high) for estimate in estimates])
        .reshape(-1, 3)
        .T
    )
    axes.vlines(x_positions, lows, highs, color=color)
    axes.plot(x_positions, values, marker, color=color, label=label)
