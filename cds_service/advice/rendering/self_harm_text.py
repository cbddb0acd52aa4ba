"""Renders the `selfharm` finding, and past self-harm on the `progress` finding."""

from functools import partial

from cds_service.advice.rendering.formatting import format_partial_date, render_text
from cds_service.advice.rendering.text_parts import TextParts
from cds_service.content.catalog import Content
from cds_service.content.terminology import TEXT
from cds_service.domain.findings.self_harm import (
    AssessSelfHarm,
    PastSelfHarm,
    SelfHarmAnswer,
    SelfHarmFollowUp,
    SelfHarmRecord,
    UrgentScreen,
)
from cds_service.domain.results import Finding


def render_self_harm(finding: Finding, content: Content) -> TextParts:
    render = partial(render_text, content, "selfharm")
    summary, *other_records = (
        _render_record(record, content) for record in finding.select_reasons(SelfHarmRecord)
    )
    evidence = [
        *(_render_answer(answer, content) for answer in finding.select_reasons(SelfHarmAnswer)),
        *(render("urgent") for _ in finding.select_reasons(UrgentScreen)),
        *(
            _render_follow_up(follow_up, content)
            for follow_up in finding.select_reasons(SelfHarmFollowUp)
        ),
    ]
    return TextParts(
        summary,
        [render(f"{step.kind}_step") for step in finding.select_steps(AssessSelfHarm)],
        [
            " ".join(evidence),
            render("others", others="; ".join(other_records)) if other_records else "",
            render("limit"),
        ],
    )


def render_past_self_harm(reason: PastSelfHarm, content: Content) -> tuple[str, str]:
    """Returns the headline and the step."""
    follow_up = _render_follow_up(reason.follow_up, content) if reason.follow_up else ""
    step = render_text(content, "selfharm", "past_step", follow_up=follow_up)
    return _render_record(reason.record, content), step


def _render_record(record: SelfHarmRecord, content: Content) -> str:
    render = partial(
        render_text,
        content,
        "selfharm",
        record.kind,
        when=format_partial_date(record.effective_date),
    )
    if record.kind == "condition":
        return render(condition=content.condition_groups[record.subject].capitalize())
    return render(instrument=content.instruments[record.subject].name, total=_format_total(record))


def _format_total(record: SelfHarmRecord) -> str:
    if record.total is None:
        return ""
    return f"{record.total:g} or more" if record.is_minimum_total else f"{record.total:g}"


def _render_answer(answer: SelfHarmAnswer, content: Content) -> str:
    """Uses the answer's own label, if the mappings have one."""
    instrument, item, _ = content.self_harm_slots[answer.slot]
    score = f"{answer.value:g}"
    tables = (content.answers.get(scope, {}).get(TEXT, {}) for scope in (answer.slot, instrument))
    labels = (label for table in tables for label, value in table.items() if value == score)
    max_score = content.instruments[instrument].ranges[item][1]
    label = next(labels, f"{score} of {max_score:g}")
    return render_text(content, "selfharm", "frequency", item=item, answer=label)


def _render_follow_up(follow_up: SelfHarmFollowUp, content: Content) -> str:
    if follow_up.kind != "negative":
        return render_text(content, "selfharm", follow_up.kind)
    name = content.instruments[follow_up.instrument].name
    return render_text(
        content,
        "selfharm",
        "negative",
        instrument=name,
        when=format_partial_date(follow_up.effective_date),
    )
