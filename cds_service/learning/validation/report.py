"""Builds the validation report, for the people who decide on a model's release."""

from collections.abc import Iterator, Sequence

from cds_service.content.models import Model
from cds_service.learning.benefit import TREATMENT_NAMES, build_comparison_table
from cds_service.learning.html_report import HtmlReport, ReportSection
from cds_service.learning.metrics import IntervalEstimate, format_p_value
from cds_service.learning.validation import plots
from cds_service.learning.validation.evaluation import ValidationResult
from cds_service.learning.validation.performance import (
    CalibrationLine,
    ChoicePerformance,
    RiskPerformance,
    ScorePerformance,
)
from cds_service.learning.validation.release_gate import format_evidence

_HEADINGS = ("Measure", "Result (95% interval)")
_CALIBRATION_CAPTION = (
    "Patients grouped by prediction, with 95% intervals. The dotted line is perfect."
)
_MAX_LISTED_INPUTS = 25


def format_verdict(validation: ValidationResult, reasons: Sequence[str]) -> str:
    result = f"{validation.patients:,} patients: {format_evidence(validation)}."
    return f"{result} {'It fails the release gate.' if reasons else 'It can be released.'}"


def build_validation_report(
    model: Model, validation: ValidationResult, reasons: Sequence[str]
) -> HtmlReport:
    sections: list[ReportSection] = []
    if validation.risk:
        sections += _build_risk_sections(validation.risk)
    if validation.score:
        sections.append(_build_score_section("Accuracy and calibration", validation.score))
    if validation.choice:
        sections += _build_choice_sections(validation.choice, randomized=validation.randomized)
    return HtmlReport(
        title=f"Validation: {model.title} ({model.short_citation})",
        verdict=format_verdict(validation, reasons),
        warnings=reasons,
        simulated=validation.simulated or model.simulated,
        sections=[
            *sections,
            _build_subgroup_section(validation),
            _build_completeness_section(validation),
            _build_provenance_section(model, validation),
        ],
    )


def _format_estimate(estimate: IntervalEstimate | None, digits: int = 2, scale: float = 1) -> str:
    return estimate.to_text(digits, scale) if estimate else "too few patients"


def _build_slope_row(line: CalibrationLine | None) -> tuple[str, str]:
    return ("Calibration slope (1 is perfect)", line.slope.to_text() if line else "not estimable")


def _build_risk_sections(risk: RiskPerformance) -> Iterator[ReportSection]:
    cut_point, goodness_of_fit = risk.youden, risk.hosmer_lemeshow
    yield ReportSection(
        "Discrimination and calibration",
        [
            "The AUC is how often a patient with the outcome got a higher risk than one without: "
            "0.5 is chance. A slope under 1 means that the risks are too extreme. In a large table "
            "the Hosmer-Lemeshow test rejects even small errors, so read it with the plot."
        ],
        [
            _HEADINGS,
            ("AUC", risk.auc.to_text()),
            ("Patients with the outcome", f"{risk.events:,}"),
            (
                "Observed and predicted, in 100",
                f"{risk.observed * 100:.1f} and {risk.predicted * 100:.1f}",
            ),
            ("Observed minus predicted, in 100", risk.bias.to_text(1, 100)),
            _build_slope_row(risk.line),
            ("Brier score (lower is better)", risk.brier.to_text(3)),
            (
                "Hosmer-Lemeshow",
                f"chi-square {goodness_of_fit.chi2:.1f} on {goodness_of_fit.df} df, "
                f"{format_p_value(goodness_of_fit.p)}",
            ),
            (
                "Youden cut-point, chosen in these patients",
                f"{cut_point.threshold:.2f}: sensitivity {cut_point.sensitivity:.2f}, "
                f"specificity {cut_point.specificity:.2f}",
            ),
        ],
        [
            ("ROC curve. The dotted line is chance.", plots.plot_roc_curve(risk)),
            (_CALIBRATION_CAPTION, plots.plot_calibration(risk.calibration, "risk")),
        ],
    )
    yield ReportSection(
        "Decision curve",
        [
            "Net benefit counts the true alarms per patient, less the false ones weighted by the "
            "odds of the threshold. The model is useful where it is above both other lines."
        ],
        [
            ("Act from a risk of", "Use the model", "Act for everyone"),
            *(
                (f"{point.threshold:.1f}", f"{point.model:z.3f}", f"{point.treat_all:z.3f}")
                for point in risk.decision_curve[9:60:10]
            ),
        ],
        [("Net benefit at each threshold.", plots.plot_decision_curve(risk))],
    )


def _build_score_section(title: str, score: ScorePerformance) -> ReportSection:
    return ReportSection(
        title,
        table=[
            _HEADINGS,
            ("Correlation of prediction and outcome", score.correlation.to_text()),
            ("Variance explained", "not estimable" if score.r2 is None else f"{score.r2:z.2f}"),
            ("Observed and predicted means", f"{score.observed:.1f} and {score.predicted:.1f}"),
            ("Observed minus predicted", score.bias.to_text(1)),
            _build_slope_row(score.line),
            ("Mean absolute error", score.absolute_error.to_text(1)),
        ],
        plots=[(_CALIBRATION_CAPTION, plots.plot_calibration(score.calibration, "score"))],
    )


def _build_choice_sections(
    choice: ChoicePerformance, *, randomized: bool
) -> Iterator[ReportSection]:
    counts = ", ".join(
        f"{TREATMENT_NAMES.get(recommendation, recommendation)} {count:,}"
        for recommendation, count in choice.recommended.items()
    )
    yield ReportSection(
        "Benefit of following the recommendation",
        [
            "Treatment was declared randomised, so a difference between the arms is caused by it."
            if randomized
            else "Treatment was not declared randomised. A difference between the arms may come "
            "from who was given which, and shows no benefit of the model.",
            f"Patients by recommendation: {counts}. The benefit compares the arms within each "
            "recommendation. The rows from the matched patients on follow the paper, which pools "
            "them; unequal arms can bias those, so the gate does not use them.",
        ],
        build_comparison_table(choice.benefit, choice.comparison),
        [
            (
                "Outcome by recommendation and treatment, with 95% intervals.",
                plots.plot_outcomes_by_arm(choice),
            )
        ],
    )
    for arm, score in choice.arms.items():
        yield _build_score_section(f"Predicted score after {TREATMENT_NAMES[arm]}", score)


def _build_subgroup_section(validation: ValidationResult) -> ReportSection:
    metric_name = "AUC" if validation.risk else "Correlation" if validation.score else "Benefit"
    scale, unit = (100, ", in 100") if validation.risk else (1, "")
    rows = [
        (
            f"{subgroup.by.capitalize()}: {subgroup.group}",
            f"{subgroup.patients:,}",
            f"{subgroup.without_prediction:,}",
            _format_estimate(subgroup.skill, 1 if validation.choice else 2),
            _format_estimate(subgroup.bias, 1, scale),
        )
        for subgroup in validation.subgroups
    ]
    paragraphs = ["Small groups have wide intervals: overlap does not show that the model is fair."]
    evaluated_attributes = {subgroup.by for subgroup in validation.subgroups}
    if missing_attributes := [
        attribute for attribute in ("sex", "race", "age") if attribute not in evaluated_attributes
    ]:
        paragraphs.append(f"Not evaluated, for lack of a column: {', '.join(missing_attributes)}.")
    headings = (
        "Group",
        "Patients",
        "No prediction",
        metric_name,
        f"Observed minus predicted{unit}",
    )
    return ReportSection("By sex, race and age", paragraphs, [headings, *rows] if rows else [])


def _build_completeness_section(validation: ValidationResult) -> ReportSection:
    counts = validation.completeness
    paragraphs = [
        f"Of {counts.rows:,} rows, {counts.without_outcome:,} had no outcome"
        f"{' or arm' if validation.choice else ''}, and {counts.without_prediction:,} lacked "
        "inputs that the prediction needs. The results are from the other "
        f"{validation.patients:,}. Nothing was imputed."
    ]
    if counts.midpoints:
        paragraphs.append(
            f"With the middle of the range for those who lacked inputs, the "
            f"{'AUC' if validation.risk else 'correlation'} is {counts.midpoints.to_text()}. "
            "The gate does not use this figure."
        )
    patient_count = counts.rows - counts.without_outcome
    missing_counts = sorted(
        ((count, name) for name, count in counts.missing.items() if count),
        key=lambda entry: -entry[0],
    )
    rows = [
        (name, f"{count:,} ({count / patient_count:.0%})")
        for count, name in missing_counts[:_MAX_LISTED_INPUTS]
    ]
    return ReportSection(
        "Completeness", paragraphs, [("Input", "Empty cells"), *rows] if rows else []
    )


def _build_provenance_section(model: Model, validation: ValidationResult) -> ReportSection:
    overlap_count = validation.training_patients
    overlap_text = "not known" if overlap_count is None else f"{overlap_count:,}"
    return ReportSection(
        "What was validated",
        [
            f"{validation.model}, on {validation.day}. Outcome: {model.outcome}.",
            f"SHA-256 of the model file: {validation.model_sha256}",
            f"Patients also used to fit it: {overlap_text}.",
        ],
    )
