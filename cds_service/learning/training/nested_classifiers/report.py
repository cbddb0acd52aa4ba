"""The training report of the nested classifiers."""

from dataclasses import astuple, dataclass

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from cds_service import plots
from cds_service.learning.arrays import FloatArray
from cds_service.learning.html_report import ReportSection, create_plot
from cds_service.learning.metrics import IntervalEstimate, format_p_value
from cds_service.learning.training.settings import ClassifierSettings

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 51)
_RATE_HEADINGS = ("Balanced accuracy", "Sensitivity", "Specificity")


@dataclass(frozen=True)
class ClassificationRates:
    balanced_accuracy: float
    sensitivity: float
    specificity: float

    @property
    def cells(self) -> list[str]:
        return [f"{rate:.0%}" for rate in astuple(self)]


@dataclass(frozen=True)
class InternalEvaluation:
    auc: float
    auc_sd: float | None
    p: float | None
    shuffles: int
    rates: ClassificationRates
    roc: FloatArray
    """The sensitivity at each of `_FALSE_POSITIVE_RATES`."""


@dataclass(frozen=True)
class ExternalEvaluation:
    patients: int
    auc: IntervalEstimate
    p: float
    rates: ClassificationRates


@dataclass(frozen=True)
class ClassifierStatistics:
    internal: dict[str, InternalEvaluation]
    internal_skill: bool
    external: dict[str, ExternalEvaluation]
    external_skill: bool | None
    harmonized: list[str]
    elastic_net: dict[str, float]


def compute_classification_rates(scores: FloatArray, y: FloatArray) -> ClassificationRates:
    sensitivity, specificity = (scores[:, y == 1] > 0.5).mean(), (scores[:, y == 0] <= 0.5).mean()
    return ClassificationRates(
        float(sensitivity + specificity) / 2, float(sensitivity), float(specificity)
    )


def compute_mean_roc(scores: FloatArray, y: FloatArray) -> FloatArray:
    curves = [
        np.interp(_FALSE_POSITIVE_RATES, *roc_curve(y, repeat_scores)[:2])
        for repeat_scores in scores
    ]
    return np.asarray(np.mean(curves, axis=0))


def summarize_performance(statistics: ClassifierStatistics) -> list[str]:
    internal_summaries = (
        f"{name} {evaluation.auc:.2f}, {format_p_value(evaluation.p)}"
        for name, evaluation in statistics.internal.items()
    )
    external_summaries = (
        f"{name} {evaluation.auc.to_text()}, {format_p_value(evaluation.p)}"
        for name, evaluation in statistics.external.items()
    )
    verdict = (
        "At least one beat chance there" if statistics.external_skill else "None beat chance there"
    )
    return [
        f"AUC in nested cross-validation: {'; '.join(internal_summaries)}.",
        f"AUC at the external site: {'; '.join(external_summaries)}. {verdict}."
        if statistics.external
        else "It was not tested at another site. A scanner's effect can pass cross-validation.",
    ]


def build_sections(
    statistics: ClassifierStatistics, slopes: dict[str, float], settings: ClassifierSettings
) -> list[ReportSection]:
    """Builds the report sections. `slopes` are the elastic net's standardized coefficients."""
    terms = sorted((name for name in slopes if slopes[name]), key=lambda name: -abs(slopes[name]))
    internal_section = ReportSection(
        "Nested cross-validation",
        [
            f"Repeats: {settings.repeats}, of {settings.folds} folds, each tuned on "
            f"{settings.inner_folds} inner folds. Predictions are pooled within a repeat. An "
            "outcome of 1 is the positive class; the paper's sensitivity is of non-responders.",
            "Each shuffle of the outcomes gets one repeat, whose AUC varies more than the mean of "
            "many, so the test errs towards no skill. Shuffling stops once ten shuffles have done "
            f"as well. Skill needs a p below 0.05 divided by {len(statistics.internal)}, the "
            "number of classifiers.",
        ],
        [
            ("Classifier", "Mean AUC", "SD over repeats", *_RATE_HEADINGS, "Shuffles", "Test"),
            *(
                (
                    name,
                    f"{evaluation.auc:.2f}",
                    "" if evaluation.auc_sd is None else f"{evaluation.auc_sd:.2f}",
                    *evaluation.rates.cells,
                    evaluation.shuffles,
                    format_p_value(evaluation.p),
                )
                for name, evaluation in statistics.internal.items()
            ),
        ],
        [("Mean held-out ROC curves", _plot_roc_curves(statistics))],
    )
    external_section = ReportSection(
        "External test",
        [
            f"Each classifier was fitted to all training patients. ComBat moved "
            f"{len(statistics.harmonized)} imaging columns of the new site onto the training "
            f"site's scale, without outcomes. Intervals come from {settings.bootstraps:,} "
            "resamples, and tests from as many shuffles."
        ],
        [
            ("Classifier", "Patients", "AUC", *_RATE_HEADINGS, "Test"),
            *(
                (
                    name,
                    evaluation.patients,
                    evaluation.auc.to_text(),
                    *evaluation.rates.cells,
                    format_p_value(evaluation.p),
                )
                for name, evaluation in statistics.external.items()
            ),
        ],
    )
    model_section = ReportSection(
        "The saved model",
        [
            "Only the elastic net is saved: the others are not sums of terms. With class weights "
            "its output ranks patients, and is not a probability. It is for research only.",
            f"It has {len(terms)} terms, all in model.yaml. These are the strongest.",
        ],
        [("Term", "Log odds for one SD"), *((term, f"{slopes[term]:.3f}") for term in terms[:15])],
    )
    return (
        [internal_section, external_section, model_section]
        if statistics.external
        else [internal_section, model_section]
    )


def _plot_roc_curves(statistics: ClassifierStatistics) -> Figure:
    figure, axes = create_plot("1 - specificity", "Sensitivity")
    for name, evaluation in statistics.internal.items():
        axes.plot([0, *_FALSE_POSITIVE_RATES], [0, *evaluation.roc], label=name)
    axes.axline((0, 0), slope=1, color=plots.MUTED_COLOR, linestyle=":")
    axes.legend(frameon=False)
    return figure
