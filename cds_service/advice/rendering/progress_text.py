"""Renders the `progress` finding."""

from collections.abc import Sequence
from functools import partial

from cds_service.advice.rendering.drug_text import capitalize_first, format_dose, format_duration
from cds_service.advice.rendering.formatting import (
    format_count,
    format_date,
    format_list,
    lowercase_label,
    render_text,
)
from cds_service.advice.rendering.history_text import render_history, render_screen
from cds_service.advice.rendering.precaution_text import render_precaution
from cds_service.advice.rendering.self_harm_text import render_past_self_harm
from cds_service.advice.rendering.text_parts import TextParts
from cds_service.content.catalog import Content
from cds_service.domain.findings.history import PositiveScreen, TreatmentHistory
from cds_service.domain.findings.progress import (
    AddedStep,
    AwaitedModel,
    CurrentTreatment,
    InTherapy,
    LatestScore,
    OnDrug,
    TreatmentStatus,
    TreatmentStep,
)
from cds_service.domain.findings.safety_issues import Precaution, ResolveIssue
from cds_service.domain.findings.self_harm import PastSelfHarm, RecheckSelfHarm
from cds_service.domain.results import AnyReason, Finding

_Concern = Precaution | PastSelfHarm


def render_progress(finding: Finding, content: Content) -> TextParts:
    """Begins with the precautions that have a next step. Other precautions follow the steps."""
    reasons_with_steps: list[AnyReason] = [
        *(step.issue for step in finding.select_steps(ResolveIssue)),
        *(step.reason for step in finding.select_steps(RecheckSelfHarm)),
    ]
    summary, steps, notes, history, awaited_models = "", [], [], [], []
    for index, reason in enumerate(finding.reasons):
        if isinstance(reason, TreatmentStatus | PositiveScreen):
            if index == 0:
                summary = _render_status(reason, content)
            else:
                history.append(f"{_render_status(reason, content)}.")
        elif isinstance(reason, TreatmentHistory):
            history.append(render_history(reason, content))
        elif isinstance(reason, AwaitedModel):
            awaited_models.append(_render_awaited_model(reason, content))
        elif isinstance(reason, _Concern):
            headline, step = _render_concern(reason, content)
            if index == 0:
                summary = headline
                steps.append(step)
            elif reason in reasons_with_steps:
                steps.append(f"**{headline}.** {step}")
            else:
                notes.append(f"{headline}. {step}")
    steps += [_render_step(step, content) for step in finding.select_steps(TreatmentStep)]
    return TextParts(summary, steps, [*notes, " ".join(history), " ".join(awaited_models)])


def _render_concern(reason: _Concern, content: Content) -> tuple[str, str]:
    if isinstance(reason, PastSelfHarm):
        return render_past_self_harm(reason, content)
    return render_precaution(reason, content)


def _render_status(status: TreatmentStatus | PositiveScreen, content: Content) -> str:
    if isinstance(status, PositiveScreen):
        return render_screen(status, content)
    render = partial(render_text, content, "progress")
    if isinstance(status.score, LatestScore):
        score = _format_score(status.score, content)
        score = render("last", score=score) if status.state == "unmeasured" else score
    else:
        score = render(status.score)
    state = render(status.state, since=status.remitted_since and format_date(status.remitted_since))
    treatment = status.treatment and _render_treatment(status.treatment, content)
    return f"{state}: {score}; {treatment}" if treatment else f"{state}: {score}"


def _format_score(score: LatestScore, content: Content) -> str:
    start = "" if score.start_total is None else f"{score.start_total} → "
    text = f"{content.instruments[score.instrument].name} {start}{score.total}"
    return f"{text} on {format_date(score.day)}" if score.day else text


def _render_treatment(treatment: CurrentTreatment, content: Content) -> str:
    render = partial(render_text, content, "progress")
    if isinstance(treatment, OnDrug):
        key = "on_drug" if treatment.duration_days > 0 else "from_today"
        duration = format_duration(treatment.duration_days)
        return render(key, length=duration, drug=format_dose(treatment.dose))
    if isinstance(treatment, InTherapy):
        sessions = format_count(treatment.session_count, "session")
        return render(
            "in_therapy", sessions=sessions, therapy=content.procedure_groups[treatment.group]
        )
    names = format_list(treatment.names)
    return render(treatment.kind, drug=names, drugs=names)


def _render_step(step: TreatmentStep, content: Content) -> str:
    text = render_text(
        content,
        "progress",
        f"{step.kind}_step",
        reasons=_render_cautions(step.cautions, content),
        instrument=step.instrument and content.instruments[step.instrument].name,
        until=step.continue_until and format_date(step.continue_until),
        minimum=f"{step.minimum_mg or 0:g}",
        days=step.course_days,
        weeks=f"{content.rule_values['treat_to_target_days'] // 7:g}",
    )
    additions = (_render_added_step(added_step, content) for added_step in step.added_steps)
    return " ".join([text, *additions])


def _render_added_step(step: AddedStep, content: Content) -> str:
    return render_text(
        content,
        "progress",
        "confirm_screen_step" if step.kind == "confirm_screen" else f"also_{step.kind}",
        instrument=step.instrument and content.instruments[step.instrument].name,
        reasons=_render_cautions(step.cautions, content),
    )


def _render_cautions(cautions: Sequence[str], content: Content) -> str:
    return capitalize_first(
        format_list(render_text(content, "progress", caution) for caution in cautions)
    )


def _render_awaited_model(model: AwaitedModel, content: Content) -> str:
    return render_text(
        content,
        "progress",
        "missed" if model.is_baseline_missed else "awaits",
        instrument=content.instruments[model.instrument].name,
        topic=lowercase_label(content.cards[model.finding_code].topic),
    )
