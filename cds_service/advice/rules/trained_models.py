"""The findings of the two models that a site trains: treatment choice and prognosis."""

from collections.abc import Iterator

from cds_service.advice.context import AssessmentContext
from cds_service.advice.input_coverage import MAX_QUESTIONS, find_input_instrument, measure_coverage
from cds_service.advice.rules.actions import REFER_CBT, build_questionnaire_action
from cds_service.advice.rules.self_harm import must_assess_risk_first
from cds_service.content.catalog import Content
from cds_service.content.models import Model, ModelCard
from cds_service.domain.findings.models import (
    ModelStep,
    Prognosis,
    TrainedModelRun,
    TreatmentComparison,
)
from cds_service.domain.results import Action, Finding, Prediction
from cds_service.domain.values import Interval


def report_treatment_choice(context: AssessmentContext) -> Iterator[Finding]:
    for model, card, prediction, run in _iter_model_runs(context, "treatmentchoice"):
        if not model.choice or context.course.cautions:
            continue
        difference, cbt, medication = list(prediction.outputs.values())[:3]
        recommendation = model.choice.recommend_treatment(difference.low, difference.high)
        comparison = TreatmentComparison(
            recommendation or "open",
            Interval(cbt.low, cbt.high),
            Interval(medication.low, medication.high),
            is_against_scores(model, prediction),
        )
        if recommendation is None:
            actions = _build_questionnaire_actions(prediction, context.content)
        else:
            actions = (REFER_CBT,) if recommendation in ("cbt", "either") else ()
        step = ModelStep(comparison.recommendation)
        yield Finding(card.finding, "info", (comparison, run), (step,), actions)


def is_against_scores(model: Model, prediction: Prediction) -> bool:
    """Returns True if `model` recommends the treatment with the worse predicted score."""
    if not model.choice:
        return False
    difference, cbt, medication = list(prediction.outputs.values())[:3]
    recommendation = model.choice.recommend_treatment(difference.low, difference.high)
    return (recommendation == "cbt" and cbt.low > medication.high) or (
        recommendation == "medication" and medication.low > cbt.high
    )


def report_prognosis(context: AssessmentContext) -> Iterator[Finding]:
    for _, card, prediction, run in _iter_model_runs(context, "prognosis"):
        totals = [
            measurement.total
            for measurement in context.course.measurements
            if measurement.instrument == card.instrument
        ]
        if not totals:
            continue
        score, warn_from = next(iter(prediction.outputs.values())), card.warn_from or 0
        # Rounded as displayed, so that the step never contradicts the numbers beside it.
        min_rise, max_rise = (round(bound) - totals[-1] for bound in (score.low, score.high))
        is_high, is_open = min_rise >= warn_from, min_rise < warn_from <= max_rise
        if context.course.cautions:
            step = ModelStep("specialist")
        elif is_high or is_open:
            step = ModelStep("high" if is_high else "open")
        else:
            step = ModelStep("risk_first" if must_assess_risk_first(context) else "usual")
        yield Finding(
            card.finding,
            "warning" if is_high else "info",
            (Prognosis(Interval(score.low, score.high), totals[-1], is_open), run),
            (step,),
            _build_questionnaire_actions(prediction, context.content) if is_open else (),
        )


def _iter_model_runs(
    context: AssessmentContext, code: str
) -> Iterator[tuple[Model, ModelCard, Prediction, TrainedModelRun]]:
    """Yields the models of finding `code` that apply, once one of their instruments is recorded."""
    content = context.content
    for model_id, prediction in context.predictions.items():
        model = content.models[model_id]
        if not (model.card and model.card.finding == code and prediction.outputs):
            continue
        inputs = prediction.inputs.values()
        origins = dict.fromkeys(value.origin.partition(".")[0] for value in inputs)
        instruments = tuple(origin for origin in origins if origin in content.instruments)
        if prediction.missing_inputs and not instruments:
            continue
        answer_days = {value.date for value in inputs if value.date and "." in value.origin}
        run = TrainedModelRun(
            model_id=model_id,
            version=model.release.version if model.release else "",
            coverage=measure_coverage(prediction, context.chart),
            instruments=instruments,
            answer_days=tuple(sorted(answer_days)),
            sources=tuple(sorted({*value.sources for value in inputs})),
        )
        yield model, model.card, prediction, run


def _build_questionnaire_actions(prediction: Prediction, content: Content) -> tuple[Action, ...]:
    instruments = dict.fromkeys(
        find_input_instrument(name, content) for name in prediction.missing_inputs
    )
    return tuple(map(build_questionnaire_action, filter(None, instruments)))[:MAX_QUESTIONS]
