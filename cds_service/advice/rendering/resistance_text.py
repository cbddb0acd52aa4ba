"""Renders the `trdcriteria` finding."""

from collections.abc import Iterator
from functools import partial

from cds_service.advice.rendering.drug_text import format_dose, render_trial_period
from cds_service.advice.rendering.formatting import (
    format_bullets,
    format_count,
    format_list,
    render_text,
)
from cds_service.advice.rendering.text_parts import TextParts
from cds_service.content.catalog import Content
from cds_service.domain.findings.progress import FailedTrials, ResistanceQualifiers, ResistanceStep
from cds_service.domain.results import Finding

_STEP_WORDING = {
    "refer": ("trdcriteria", "step"),
    "specialist": ("trdcriteria", "specialist_step"),
    "keep_treatment": ("trdcriteria", "responding_step"),
    "risk_first": ("model", "risk_first_step"),
}


def render_resistance(reason: FailedTrials, finding: Finding, content: Content) -> TextParts:
    render, trials = partial(render_text, content, "trdcriteria"), reason.trials
    [qualifiers] = finding.select_reasons(ResistanceQualifiers)
    names = format_list(" with ".join(trial.names) for trial in trials)
    return TextParts(
        render("summary", trials=format_count(len(trials), "adequate trial"), drugs=names),
        [
            render_text(content, *_STEP_WORDING[step.kind])
            for step in finding.select_steps(ResistanceStep)
        ],
        [
            format_bullets(render_trial_period(trial, content) for trial in trials),
            " ".join([*_render_qualifiers(qualifiers, content), render("limit")]),
        ],
    )


def _render_qualifiers(qualifiers: ResistanceQualifiers, content: Content) -> Iterator[str]:
    render = partial(render_text, content, "trdcriteria")
    if qualifiers.is_mild:
        yield render("mild")
    if qualifiers.is_partial_response:
        yield render("partial")
    if qualifiers.augmentations:
        yield render("augmented", drugs=format_list(map(format_dose, qualifiers.augmentations)))
    if qualifiers.intolerant_drugs:
        yield render("intolerant", drugs=format_list(qualifiers.intolerant_drugs))
    if qualifiers.unresolved_drugs:
        yield render("unresolved", drugs=format_list(qualifiers.unresolved_drugs))
