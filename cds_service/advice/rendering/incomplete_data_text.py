"""Renders the `incompletedata` finding, and the "Not checked" line of drug advice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial

from cds_service.advice.rendering.formatting import (
    escape_markdown,
    format_bullets,
    format_date,
    format_list,
    render_text,
)
from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.advice.rendering.text_parts import TextParts
from cds_service.content.catalog import Content
from cds_service.domain.chart import Gap
from cds_service.domain.findings.data_gaps import CheckRecord, UncheckedSources, UnreadRecords
from cds_service.domain.resource_types import FILE_SOURCE
from cds_service.domain.results import Finding

_MAX_LINES = 5
_STEP_KEYS = {
    "self_harm_answer": "self_harm_step",
    "chart": "step",
    "interactions": "order_step",
    "unsent_sources": "notice_step",
    "failed_sources": "failure_step",
}


def describe_unchecked(gaps: Iterable[Gap], content: Content) -> str:
    """Returns the "Not checked" line, or an empty string if none of `gaps` is a notice."""
    notices = [gap for gap in gaps if gap.is_notice]
    if not notices:
        return ""
    return render_text(
        content, "incompletedata", "not_checked", sources=_format_sources(notices, content)
    )


def render_check_step(step: CheckRecord, content: Content) -> str:
    return render_text(content, "incompletedata", _STEP_KEYS[step.subject])


def render_unread_records(reason: UnreadRecords, finding: Finding, content: Content) -> TextParts:
    render, gaps = partial(render_text, content, "incompletedata"), reason.gaps
    days_by_cause = defaultdict(list)
    for gap in gaps:
        days_by_cause[gap.source, describe_gap(gap)].append(gap.day)
    lines = [
        f"{render(source).capitalize()}: {escape_markdown(cause)}{_format_days(days)}."
        for (source, cause), days in days_by_cause.items()
    ]
    source_keys = dict.fromkeys(
        "self_harm_answer" if gap.is_self_harm_answer else gap.source for gap in gaps
    )
    return TextParts(
        render("summary", sources=format_list(map(render, source_keys))),
        [render_check_step(step, content) for step in finding.select_steps(CheckRecord)],
        [format_bullets(lines[:_MAX_LINES])],
    )


def render_unchecked_sources(
    reason: UncheckedSources, finding: Finding, content: Content
) -> TextParts:
    render = partial(
        render_text, content, "incompletedata", sources=_format_sources(reason.gaps, content)
    )
    return TextParts(
        render("notice_summary" if reason.is_order_check else "failure_summary"),
        [render_check_step(step, content) for step in finding.select_steps(CheckRecord)],
        [render("not_checked")],
    )


def _format_days(days: Sequence[date]) -> str:
    """Returns the record count and the latest date, which help to find the records."""
    latest_day = "" if max(days) == date.min else format_date(max(days))
    if len(days) > 1:
        return f" ({len(days)} records{latest_day and f', the latest on {latest_day}'})"
    return latest_day and f" ({latest_day})"


def _format_sources(gaps: Sequence[Gap], content: Content) -> str:
    def render_source(source: str) -> str:
        return render_text(
            content, "incompletedata", "records" if source == FILE_SOURCE else source
        )

    unavailable_sources = dict.fromkeys(gap.source for gap in gaps if gap.kind == "unavailable")
    names = [render_source(source) for source in unavailable_sources]
    # A vendor adds its notice to every search, so one phrase covers all partial sources.
    if partial_sources := {gap.source for gap in gaps} - unavailable_sources.keys():
        source = min(partial_sources) if len(partial_sources) == 1 else FILE_SOURCE
        names.append(
            render_text(content, "incompletedata", "remainder", source=render_source(source))
        )
    return format_list(names)
