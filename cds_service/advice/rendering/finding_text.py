"""Renders a finding's summary, next steps and detail."""

from msgspec import Struct

from cds_service.advice.rendering.formatting import format_list, join_paragraphs, render_text
from cds_service.advice.rendering.incomplete_data_text import (
    describe_unchecked,
    render_unchecked_sources,
    render_unread_records,
)
from cds_service.advice.rendering.model_text import (
    render_prognosis,
    render_risk,
    render_treatment_choice,
)
from cds_service.advice.rendering.order_text import render_maoi, render_order_issues
from cds_service.advice.rendering.progress_text import render_progress
from cds_service.advice.rendering.resistance_text import render_resistance
from cds_service.advice.rendering.self_harm_text import render_self_harm
from cds_service.advice.rendering.text_parts import TextParts
from cds_service.content.catalog import Content
from cds_service.domain.findings.data_gaps import UncheckedSources, UnreadRecords
from cds_service.domain.findings.models import Prognosis, RiskEstimate, TreatmentComparison
from cds_service.domain.findings.progress import FailedTrials
from cds_service.domain.findings.safety_issues import MaoiInteraction, SafetyIssue
from cds_service.domain.findings.self_harm import SelfHarmRecord
from cds_service.domain.results import Finding, TextMatches


class FindingText(Struct, frozen=True):
    summary: str
    next_steps: tuple[str, ...]
    """Markdown for each of `Finding.next_steps`."""
    detail: str
    """Markdown that begins with `next_steps`. Any text from the chart is escaped."""


def render_finding(finding: Finding, content: Content) -> FindingText:
    summary, next_steps, explanation = _render_parts(finding, content)
    paragraphs = [*next_steps, *explanation, describe_unchecked(finding.unchecked, content)]
    if matches := finding.text_matches:
        if matches.affects_headline:
            summary = render_text(content, "fromtext", "summary", summary=summary)
        paragraphs += _render_text_matches(matches, content)
    return FindingText(summary, tuple(next_steps), join_paragraphs(*paragraphs))


def _render_parts(finding: Finding, content: Content) -> TextParts:
    if finding.code == "progress":
        return render_progress(finding, content)
    match headline := finding.reasons[0]:
        case SelfHarmRecord():
            return render_self_harm(finding, content)
        case MaoiInteraction():
            return render_maoi(finding, content)
        case SafetyIssue():
            return render_order_issues(finding, content)
        case FailedTrials():
            return render_resistance(headline, finding, content)
        case RiskEstimate():
            return render_risk(headline, finding, content)
        case TreatmentComparison():
            return render_treatment_choice(headline, finding, content)
        case Prognosis():
            return render_prognosis(headline, finding, content)
        case UnreadRecords():
            return render_unread_records(headline, finding, content)
        case UncheckedSources():
            return render_unchecked_sources(headline, finding, content)
    raise TypeError(f"{type(headline).__name__} cannot be the first reason of `{finding.code}`.")


def _render_text_matches(matches: TextMatches, content: Content) -> list[str]:
    names = {content.condition_groups[group] for group in matches.condition_groups}
    names |= {content.instruments[instrument].name for instrument in matches.instruments}
    note = render_text(content, "fromtext", "note", records=format_list(sorted(names)))
    if not matches.secondary_finding:
        return [note]
    summary = _render_parts(matches.secondary_finding, content).summary
    return [render_text(content, "fromtext", "summary", summary=summary) + ".", note]
