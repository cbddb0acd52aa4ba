"""The release gate: decides from a validation whether a model may appear on a site's cards."""

from collections.abc import Iterator

from cds_service.content.catalog import Content
from cds_service.content.models import Model
from cds_service.learning.benefit import TREATMENT_NAMES
from cds_service.learning.metrics import IntervalEstimate
from cds_service.learning.validation.evaluation import ValidationResult
from cds_service.learning.validation.performance import ChoicePerformance

# A model can discriminate well and still be miscalibrated. 0.10 is a local default; 5 points is van
# Bronswijk's meaningful difference on the BDI-II.
MAX_RISK_BIAS, MAX_SCORE_BIAS = 0.10, 5.0


def find_refusal_reasons(model: Model, validation: ValidationResult, content: Content) -> list[str]:
    """Returns a message for every reason not to release `model`."""
    return [
        *_check_model(model, validation, content),
        *_check_data(validation),
        *_check_performance(validation),
    ]


def format_evidence(validation: ValidationResult) -> str:
    """Returns the metric that the gate tests, formatted for a card."""
    if validation.risk:
        return _format_metric("AUC", validation.risk.auc, 2)
    if validation.score:
        return _format_metric("correlation", validation.score.correlation, 2)
    if validation.choice and (benefit := validation.choice.benefit.overall):
        return _format_metric("a benefit from the recommended treatment of", benefit, 1, " points")
    return "no estimate of benefit"


def _format_metric(name: str, estimate: IntervalEstimate, digits: int, unit: str = "") -> str:
    return f"{name} {estimate.to_text(digits).replace(' (', f'{unit} (95% interval ')}"


def _check_model(model: Model, validation: ValidationResult, content: Content) -> Iterator[str]:
    base_model = content.models.get(validation.model)
    if model.is_imaging or (base_model and base_model.is_imaging):
        yield "Imaging models are for research, and are never released."
    elif model.columns:
        names = ", ".join(list(model.columns)[:5])
        yield (
            f"No chart can supply {len(model.columns)} of its inputs, such as {names}. Name the "
            "columns as the mappings do, or declare them under `inputs`, and train again."
        )
    if model.simulated:
        yield "It was fitted to simulated data. Such a model runs only in `demo`."


def _check_data(validation: ValidationResult) -> Iterator[str]:
    if validation.simulated:
        yield "It was validated on simulated data, which proves nothing clinical."
    if validation.training_patients is None:
        yield (
            "Nothing shows that these patients are new to it. Validate the directory that `train` "
            "wrote, with its training-ids.json; a model fitted elsewhere needs `published: true`."
        )
    elif validation.training_patients:
        yield (
            f"{validation.training_patients:,} of the table's patients were used to fit it. "
            "Validate it on other patients."
        )
    if validation.choice and not validation.randomized:
        yield (
            "Treatment was not declared randomised (--randomized). Without that, a difference "
            "between the arms may come from who was given which."
        )


def _check_performance(validation: ValidationResult) -> Iterator[str]:
    if risk := validation.risk:
        if risk.auc.low <= 0.5:
            yield f"It is not shown to beat chance (0.5): {format_evidence(validation)}."
        yield from _check_bias("Its risks", risk.bias, MAX_RISK_BIAS, 100, "in 100")
    elif score := validation.score:
        if score.correlation.low <= 0:
            yield f"It is not shown to beat chance (0): {format_evidence(validation)}."
        yield from _check_bias("Its scores", score.bias, MAX_SCORE_BIAS)
    elif validation.choice:
        yield from _check_treatment_choice(validation.choice, format_evidence(validation))
    else:
        yield "The validation holds no result."


def _check_treatment_choice(choice: ChoicePerformance, evidence_text: str) -> Iterator[str]:
    overall_benefit, balanced_benefit = choice.benefit.overall, choice.benefit.balanced
    if overall_benefit is None or overall_benefit.low <= 0:
        yield f"Following its recommendation is not shown to help: {evidence_text}."
    elif balanced_benefit and balanced_benefit.low <= 0:
        yield (
            "One treatment may simply be better for everyone: the two recommendations' benefits "
            f"average {balanced_benefit.to_text(1)} points."
        )
    for recommendation, name in TREATMENT_NAMES.items():
        if recommendation not in choice.benefit.by_recommendation:
            yield f"No patient here was recommended {name}, so that advice is untested."
        elif (benefit := choice.benefit.by_recommendation[recommendation]) is None:
            yield f"Of the patients recommended {name}, fewer than two had one of the treatments."
        elif benefit.value <= 0:
            yield f"Patients recommended {name} did no better on it: {benefit.to_text(1)} points."
    for arm, performance in choice.arms.items():
        subject = f"Its scores after {TREATMENT_NAMES[arm]}"
        yield from _check_bias(subject, performance.bias, MAX_SCORE_BIAS, remedy="Train it again.")


def _check_bias(
    subject: str,
    bias: IntervalEstimate,
    max_bias: float,
    scale: float = 1,
    unit: str = "points",
    remedy: str = "Fit a new version with `validate --recalibrate`.",
) -> Iterator[str]:
    if bias.low > max_bias or bias.high < -max_bias:
        direction = "low" if bias.value > 0 else "high"
        yield (
            f"{subject} are too {direction} here by {abs(bias.value) * scale:.0f} {unit} on "
            f"average, clearly past the limit of {max_bias * scale:g}. {remedy}"
        )
