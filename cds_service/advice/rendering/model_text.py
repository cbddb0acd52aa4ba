"""Renders the findings that report a model's prediction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from cds_service.advice.input_coverage import MAX_QUESTIONS, find_input_instrument
from cds_service.advice.rendering.formatting import (
    format_count,
    format_date,
    format_list,
    format_percent_range,
    format_range,
    lowercase_label,
    render_text,
    round_score,
    to_percent,
)
from cds_service.advice.rendering.text_parts import TextParts
from cds_service.content.catalog import Content
from cds_service.content.models import Model
from cds_service.domain.findings.models import (
    InputCoverage,
    ModelStep,
    Prognosis,
    RiskEstimate,
    TrainedModelRun,
    TreatmentComparison,
)
from cds_service.domain.results import Finding
from cds_service.domain.values import Interval, format_allowed_values

# These steps are worded in the `model` card. Other steps are worded in the finding's own card.
_SHARED_STEPS = ("specialist", "risk_first", "ask", "unsure")


def render_risk(risk: RiskEstimate, finding: Finding, content: Content) -> TextParts:
    model, render = content.models[risk.model_id], partial(render_text, content, finding.code)
    assert model.card
    cohort_percent = round((model.card.cohort_rate or 0) * 100)
    risk_range = format_percent_range(risk.bounds.low, risk.bounds.high)
    if risk.is_too_wide:
        answers = format_count(len(risk.coverage.missing), "more answer")
        summary = render("wide", answers=answers, cohort=cohort_percent)
    else:
        percent = risk_range if risk.estimate is None else str(to_percent(risk.estimate))
        summary = render("risk", risk=percent)
    limits = []
    if risk.estimate is not None and to_percent(risk.bounds.low) != to_percent(risk.bounds.high):
        limits.append(render_text(content, "model", "readings", range=risk_range))
    limits.append(
        _render_release(model, content) if model.release else render("limit", cohort=cohort_percent)
    )
    scores = format_list(
        f"{content.all_inputs[name].label} {format_allowed_values(allowed)}"
        for name, allowed in risk.scores
    )
    basis = (
        f"{scores} on {format_date(risk.scored_on)}" if risk.scored_on else scores or "the chart"
    )
    return TextParts(
        summary,
        _render_steps(finding, content, range=risk_range),
        [
            " ".join(_render_coverage(risk.coverage, model, basis, _get_input_topic, content)),
            " ".join([*limits, *_render_race(model, content)]),
        ],
    )


def render_treatment_choice(
    comparison: TreatmentComparison, finding: Finding, content: Content
) -> TextParts:
    [run] = finding.select_reasons(TrainedModelRun)
    render, model = partial(render_text, content, finding.code), content.models[run.model_id]
    values = {
        "cbt": _format_score(comparison.cbt_score, model, content),
        "medication": _format_score(comparison.medication_score, model, content),
        "answers": format_count(len(run.coverage.missing), "answer"),
    }
    limits = [render("against_scores")] if comparison.is_against_scores else []
    summary = render(comparison.recommendation, **values)
    steps = _render_steps(finding, content, **values)
    return _render_trained_model(run, summary, steps, [*limits, render("limit")], content)


def render_prognosis(prognosis: Prognosis, finding: Finding, content: Content) -> TextParts:
    [run] = finding.select_reasons(TrainedModelRun)
    render, model = partial(render_text, content, finding.code), content.models[run.model_id]
    assert model.card
    values = {
        "predicted": _format_score(prognosis.predicted_score, model, content),
        "today": str(prognosis.current_total),
        "points": f"{model.card.warn_from or 0:g}",
        "answers": format_count(len(run.coverage.missing), "answer"),
    }
    summary = render("open" if prognosis.is_open else "predicted", **values)
    steps = _render_steps(finding, content, **values)
    return _render_trained_model(run, summary, steps, [render("limit")], content)


def _render_trained_model(
    run: TrainedModelRun,
    summary: str,
    steps: Sequence[str],
    limits: Sequence[str],
    content: Content,
) -> TextParts:
    model, days = content.models[run.model_id], run.answer_days
    if model.simulated:
        summary = render_text(content, "released", "simulated_summary", summary=summary)
    basis = format_list(content.instruments[key].name for key in run.instruments) or "the chart"
    if days:
        preposition = f"from {format_date(days[0])} to" if len(days) > 1 else "on"
        basis += f" {preposition} {format_date(days[-1])}"
    return TextParts(
        summary,
        steps,
        [
            " ".join(_render_coverage(run.coverage, model, basis, _get_instrument_topic, content)),
            " ".join([*limits, _render_release(model, content), *_render_race(model, content)]),
        ],
    )


def _render_steps(finding: Finding, content: Content, **values: str) -> list[str]:
    return [
        render_text(
            content,
            "model" if step.kind in _SHARED_STEPS else finding.code,
            f"{step.kind}_step",
            **values,
        )
        for step in finding.select_steps(ModelStep)
    ]


def _render_coverage(
    coverage: InputCoverage,
    model: Model,
    basis: str,
    get_topic: Callable[[str, Content], str],
    content: Content,
) -> Iterator[str]:
    """Yields the sentences about the known, inferred, missing and disputed inputs."""

    def list_topics(input_names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(get_topic(name, content) for name in input_names))

    render = partial(render_text, content, "model")
    yield render("basis", basis=basis, known=coverage.known_count, total=len(model.input_names))
    if coverage.inferred_count:
        yield render("proxies", inputs=format_count(coverage.inferred_count, "input"))
    if coverage.unasked:
        yield render("missing", questions="; ".join(list_topics(coverage.unasked)[:MAX_QUESTIONS]))
    if coverage.disputed:
        yield render("disagreement", inputs=format_list(list_topics(coverage.disputed)))


def _get_input_topic(input_name: str, content: Content) -> str:
    spec = content.all_inputs[input_name]
    if spec.race:
        return "race"
    return "personal history questions" if spec.sensitive else lowercase_label(spec.label)


def _get_instrument_topic(input_name: str, content: Content) -> str:
    """Gives all items of an instrument the same topic."""
    if instrument := find_input_instrument(input_name, content):
        return content.instruments[instrument].name
    return _get_input_topic(input_name, content)


def _render_race(model: Model, content: Content) -> list[str]:
    key = "race_withheld" if content.site.withhold_race else "race"
    return [render_text(content, "model", key)] if content.uses_race(model) else []


def _render_release(model: Model, content: Content) -> str:
    """Returns the evidence for a model that the site trained."""
    if not (release := model.release):
        return render_text(content, "released", "simulated")
    patients = f"{release.patients:,}"
    return render_text(
        content, "released", "validated", patients=patients, evidence=release.evidence
    )


def _format_score(score: Interval, model: Model, content: Content) -> str:
    """Limits `score` to the range of the model's instrument."""
    assert model.card
    max_score = content.instruments[model.card.instrument].ranges["total"][1]
    return format_range(round_score(score.low, max_score), round_score(score.high, max_score))
