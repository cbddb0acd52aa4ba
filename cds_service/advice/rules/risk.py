"""A finding for each risk model that applies and whose instrument is on record."""

from collections.abc import Iterator

from cds_service.advice.context import AssessmentContext
from cds_service.advice.input_coverage import measure_coverage
from cds_service.advice.rules.actions import REFER_CBT, REFER_PSYCHIATRY
from cds_service.advice.rules.self_harm import must_assess_risk_first
from cds_service.content.catalog import Content
from cds_service.content.models import Model, ModelCard
from cds_service.domain.findings.models import ModelStep, RiskEstimate
from cds_service.domain.findings.progress import AwaitedModel
from cds_service.domain.results import Action, Finding, InputValue, Prediction
from cds_service.domain.values import Interval


def report_risks(context: AssessmentContext) -> Iterator[Finding]:
    # On an order, the risk of resistance is useful only while the first drug is being chosen.
    is_later_order = bool(context.drafts) and any(trial.outcome for trial in context.course.trials)
    for model_id, model, card, prediction in _iter_risk_models(context):
        has_instrument = model.release or select_instrument_inputs(prediction, card)
        if has_instrument and not (is_later_order and card.finding == "trdrisk"):
            yield _build_finding(context, model_id, card, prediction)


def find_awaited_models(context: AssessmentContext) -> Iterator[AwaitedModel]:
    """Yields each model that applies but lacks its instrument.

    Yields nothing beside a critical `selfharm` finding: that visit is for the risk assessment.
    """
    if any(alert.indicator == "critical" for alert in context.self_harm_alerts):
        return
    inputs, window = context.content.all_inputs, context.course.baseline_window
    for _, model, card, prediction in _iter_risk_models(context):
        if model.release or model.training or select_instrument_inputs(prediction, card):
            continue
        needs_baseline = any(inputs[name].window == "baseline" for name in model.input_names)
        is_missed = needs_baseline and window is not None and window[1] < context.as_of
        yield AwaitedModel(card.finding, card.instrument, is_missed)


def _iter_risk_models(
    context: AssessmentContext,
) -> Iterator[tuple[str, Model, ModelCard, Prediction]]:
    for model_id, prediction in context.predictions.items():
        model = context.content.models[model_id]
        if prediction.low is not None and model.card and model.is_risk:
            yield model_id, model, model.card, prediction


def select_instrument_inputs(prediction: Prediction, card: ModelCard) -> dict[str, InputValue]:
    """Returns the inputs that came from the scales of the model's own instrument."""
    inputs = {}
    for name, value in prediction.inputs.items():
        instrument, _, part = value.origin.partition(".")
        if instrument == card.instrument and not part.isdigit():
            inputs[name] = value
    return inputs


def is_range_too_wide(prediction: Prediction, card: ModelCard | None, content: Content) -> bool:
    """Returns True if missing inputs leave a wide range that is not all above `warn_from`."""
    low, high = prediction.low or 0, prediction.high or 0
    is_high = low >= ((card and card.warn_from) or 1)
    is_wide = high - low > content.rule_values["widest_useful_range"]
    return bool(prediction.missing_inputs) and is_wide and not is_high


def _build_finding(
    context: AssessmentContext, model_id: str, card: ModelCard, prediction: Prediction
) -> Finding:
    risk = _build_estimate(context, model_id, card, prediction)
    warn_from, has_cautions = card.warn_from or 1, bool(context.course.cautions)
    is_high = risk.bounds.low >= warn_from
    if has_cautions:
        step = ModelStep("specialist")
    elif is_high:
        step = ModelStep("high")
    elif risk.is_too_wide or risk.bounds.high >= warn_from:
        step = ModelStep("ask" if prediction.missing_inputs else "unsure")
    else:
        step = ModelStep("risk_first" if must_assess_risk_first(context) else "usual")
    actions = []
    if has_cautions or (is_high and card.finding == "trdrisk"):
        actions.append(REFER_PSYCHIATRY)
    if is_high and not has_cautions:
        actions.append(REFER_CBT)
    if not risk.is_too_wide:
        actions.append(Action("save_risk", model_id))
    return Finding(card.finding, "warning" if is_high else "info", (risk,), (step,), tuple(actions))


def _build_estimate(
    context: AssessmentContext, model_id: str, card: ModelCard, prediction: Prediction
) -> RiskEstimate:
    scores, inputs = select_instrument_inputs(prediction, card), prediction.inputs
    return RiskEstimate(
        model_id=model_id,
        coverage=measure_coverage(prediction, context.chart),
        estimate=prediction.estimate,
        bounds=Interval(prediction.low or 0, prediction.high or 0),
        is_too_wide=is_range_too_wide(prediction, card, context.content),
        scores=tuple((name, value.allowed_values) for name, value in scores.items()),
        scored_on=max((value.date for value in scores.values() if value.date), default=None),
        latest_input_on=max((value.date for value in inputs.values() if value.date), default=None),
    )
