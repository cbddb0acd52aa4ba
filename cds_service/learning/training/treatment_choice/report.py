"""The training report of a treatment-choice rule."""

from dataclasses import dataclass

from matplotlib.figure import Figure

from cds_service import plots
from cds_service.content.models import TreatmentChoice
from cds_service.learning.arrays import FloatArray
from cds_service.learning.benefit import (
    TREATMENT_NAMES,
    MatchedComparison,
    TreatmentBenefit,
    build_comparison_table,
)
from cds_service.learning.html_report import ReportSection, create_plot
from cds_service.learning.metrics import IntervalEstimate, format_p_value
from cds_service.learning.training.settings import ChoiceSettings


@dataclass(frozen=True)
class ArmStatistics:
    label: str
    patients: int
    components: int
    error_by_components: FloatArray
    correlation: IntervalEstimate


@dataclass(frozen=True)
class ChoiceStatistics:
    arms: list[ArmStatistics]
    recommended: dict[str, int]
    benefit: TreatmentBenefit
    permutation_p: float | None
    comparison: MatchedComparison | None
    benefit_by_questions: dict[int, IntervalEstimate | None]
    ranking: list[str]


def summarize_performance(statistics: ChoiceStatistics) -> str:
    if not statistics.benefit.overall:
        return "Too few held-out patients were recommended one treatment to estimate a benefit."
    return (
        "In cross-validation, the benefit of the recommended treatment over the other was "
        f"{statistics.benefit.overall.to_text(1)} points; against shuffled outcomes, "
        f"{format_p_value(statistics.permutation_p)}."
    )


def describe_randomization(randomized: bool) -> str:
    if randomized:
        return (
            "Treatment was declared randomised, so a difference between arms can be put down to "
            "treatment, provided that dropping out did not depend on it."
        )
    return (
        "Treatment was not declared randomised, so a difference between arms may reflect who was "
        "given each treatment, and shows no benefit of following the recommendation."
    )


def build_sections(
    statistics: ChoiceStatistics, choice: TreatmentChoice, settings: ChoiceSettings
) -> list[ReportSection]:
    counts = ", ".join(
        f"{TREATMENT_NAMES.get(recommendation, recommendation)} for {count}"
        for recommendation, count in statistics.recommended.items()
    )
    return [
        ReportSection(
            "Matched against mismatched treatment",
            [
                f"Each recommendation comes from a rule fitted without that patient, in "
                f"{settings.outer_folds} folds: components, standardisation and cut-points alike. "
                f"It was {counts}.",
                f"Intervals from cross-validation run narrow, so skill also needs the benefit to "
                f"beat that of the same procedure on {settings.permutations} shuffles of the "
                "outcomes within each arm.",
            ],
            build_comparison_table(statistics.benefit, statistics.comparison),
        ),
        ReportSection(
            "The rule",
            [
                "The difference is the standardised prediction on CBT minus that on medication. "
                f"Below {choice.cbt_below:.2f} it recommends CBT, above "
                f"{choice.medication_above:.2f} medication, and between them either. Each "
                "cut-point maximises Youden's index for remission, an outcome of at most "
                f"{settings.remission_at_most:g}."
            ],
            [
                ("Arm", "Taken as", "Patients", "Components", "Held-out correlation"),
                *(
                    (
                        arm.label,
                        TREATMENT_NAMES[choice.arms[arm.label]],
                        arm.patients,
                        arm.components,
                        arm.correlation.to_text(),
                    )
                    for arm in statistics.arms
                ),
            ],
            [
                (
                    "Cross-validated error by number of components",
                    _plot_error_by_components(statistics),
                )
            ],
        ),
        ReportSection(
            "Fewer questions",
            [
                "Questions are ranked again inside each fold, and the rule is refitted on the "
                "strongest. To save a shorter rule, train with the setting items=N. The best of "
                "these figures flatters itself, so validate the length that you choose.",
                f"The strongest in all patients: {', '.join(statistics.ranking[:20])}.",
            ],
            [
                ("Questions", "Held-out benefit, points"),
                *(
                    (count, benefit.to_text(1) if benefit else "unknown")
                    for count, benefit in statistics.benefit_by_questions.items()
                ),
            ],
            [("Held-out benefit by number of questions", _plot_benefit_by_item_count(statistics))],
        ),
    ]


def _plot_error_by_components(statistics: ChoiceStatistics) -> Figure:
    figure, axes = create_plot("Components", "Root mean squared error")
    for arm in statistics.arms:
        errors = arm.error_by_components
        best_indices = [arm.components - 1]
        axes.plot(
            range(1, len(errors) + 1),
            errors,
            "o-",
            markevery=best_indices,
            label=f"Arm {arm.label}",
        )
    axes.legend(frameon=False)
    return figure


def _plot_benefit_by_item_count(statistics: ChoiceStatistics) -> Figure:
    figure, axes = create_plot("Questions", "Benefit, points")
    benefits = {
        count: benefit for count, benefit in statistics.benefit_by_questions.items() if benefit
    }
    values, margins = (
        [benefit.value for benefit in benefits.values()],
        [benefit.high - benefit.value for benefit in benefits.values()],
    )
    axes.errorbar(list(benefits), values, margins, marker="o", color=plots.BLUE)
    axes.axhline(0, color=plots.MUTED_COLOR, linestyle=":")
    return figure
