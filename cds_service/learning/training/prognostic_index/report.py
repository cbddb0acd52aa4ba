"""The training report of a prognostic index."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from cds_service import plots
from cds_service.content.models import Output
from cds_service.learning.arrays import FloatArray
from cds_service.learning.html_report import ReportSection, create_plot
from cds_service.learning.metrics import (
    IntervalEstimate,
    estimate_correlation,
    estimate_mean,
    format_p_value,
)
from cds_service.learning.training.interface import build_coefficient_table
from cds_service.learning.training.settings import PrognosisSettings

_MEANINGFUL_POINTS = 5


@dataclass(frozen=True)
class Agreement:
    correlation: IntervalEstimate
    bias: IntervalEstimate
    error_sd: float
    off_by_five: int


@dataclass(frozen=True)
class VariableStatistics:
    name: str
    importance: float
    kept_share: float
    positive_share: float
    folds_selected: int


@dataclass(frozen=True)
class PrognosisStatistics:
    nested: Agreement
    after_selection: Agreement
    permutation_p: float | None
    selected: list[str]
    candidates: list[VariableStatistics]
    imputation_error: dict[str, float | None]


def compute_agreement(predicted: FloatArray, observed: FloatArray) -> Agreement:
    errors = observed - predicted
    large_error_count = int((np.abs(errors) >= _MEANINGFUL_POINTS).sum())
    return Agreement(
        estimate_correlation(predicted, observed),
        estimate_mean(errors),
        errors.std(ddof=1),
        large_error_count,
    )


def summarize_performance(statistics: PrognosisStatistics) -> str:
    return (
        "In cross-validation, with selection inside the folds, the index correlated "
        f"{statistics.nested.correlation.to_text()} with the mean score over follow-up; against "
        f"shuffled outcomes, {format_p_value(statistics.permutation_p)}."
    )


def build_sections(
    statistics: PrognosisStatistics,
    output: Output,
    nested_predictions: FloatArray,
    y: FloatArray,
    settings: PrognosisSettings,
) -> list[ReportSection]:
    agreements = {
        "Inside the folds": statistics.nested,
        "On all patients (flattering)": statistics.after_selection,
    }
    error_formats = {
        "nrmse": "an error of {:.2f} SD",
        "falsely_classified": "{:.0%} of choices wrong",
    }
    error_texts = [
        error_formats[key].format(value)
        for key, value in statistics.imputation_error.items()
        if value is not None
    ]
    return [
        ReportSection(
            "Cross-validated index",
            [
                f"Each prediction comes from {settings.folds}-fold cross-validation. Gaps are "
                "filled by random forests fitted inside the folds, which never see an outcome."
                + (
                    f" Refilling hidden answers gave {' and '.join(error_texts)}."
                    if error_texts
                    else ""
                ),
                f"The permutation test repeats the nested procedure on the real outcomes and on "
                f"{settings.permutations} shuffles, all with {settings.permutation_trees} trees "
                f"and {settings.permutation_bootstraps} resamples.",
            ],
            [
                ("Selection", "Correlation", "Observed minus predicted", "SD", "Off by 5 or more"),
                *(
                    (
                        label,
                        agreement.correlation.to_text(),
                        agreement.bias.to_text(),
                        f"{agreement.error_sd:.2f}",
                        agreement.off_by_five,
                    )
                    for label, agreement in agreements.items()
                ),
            ],
            [
                (
                    "Observed against held-out predicted scores",
                    _plot_predictions(nested_predictions, y),
                )
            ],
        ),
        ReportSection(
            "Selection",
            [
                f"A forest of {settings.trees:,} model-based trees passes on each variable whose "
                "importance exceeds the size of the most negative one. Backward elimination by "
                f"AIC must then keep it in {settings.keep_share:.0%} of {settings.bootstraps:,} "
                "bootstrap samples."
            ],
            [
                ("Variable", "Importance", "Kept in", "Positive in", "Folds that chose it"),
                *(
                    (
                        candidate.name,
                        f"{candidate.importance:z.4f}",
                        _format_proportion(candidate.kept_share),
                        _format_proportion(candidate.positive_share),
                        candidate.folds_selected,
                    )
                    for candidate in statistics.candidates
                ),
            ],
        ),
        ReportSection(
            "The index", ["The score is the square of this sum."], build_coefficient_table(output)
        ),
    ]


def _format_proportion(proportion: float) -> str:
    return "" if np.isnan(proportion) else f"{proportion:.0%}"


def _plot_predictions(predicted: FloatArray, observed: FloatArray) -> Figure:
    figure, axes = create_plot("Predicted", "Observed")
    axes.plot(predicted, observed, ".", color=plots.BLUE, rasterized=len(observed) > 2000)
    axes.axline((0, 0), slope=1, color=plots.MUTED_COLOR, linestyle=":")
    return figure
