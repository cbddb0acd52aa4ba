"""Merges the findings that rest on text matches with those of the coded records."""

from collections.abc import Sequence

from msgspec.structs import replace

from cds_service.advice.context import AssessmentContext
from cds_service.advice.findings import sort_findings
from cds_service.domain.chart import Chart
from cds_service.domain.findings.data_gaps import UnreadRecords
from cds_service.domain.results import INDICATORS, Finding, TextMatches


def merge_text_findings(
    coded_findings: Sequence[Finding], text_findings: Sequence[Finding], context: AssessmentContext
) -> tuple[Finding, ...]:
    """Lets text raise a finding to `warning` at most, and never remove or lower a coded one.

    `text_findings` are the findings of `context`, whose chart includes the text matches.
    """
    matches = _collect_matches(context.chart)
    merged_findings = [finding for finding in coded_findings if finding in text_findings]
    changed_findings = [finding for finding in coded_findings if finding not in text_findings]
    for finding in text_findings:
        if finding in coded_findings:
            continue
        # INDICATORS starts at `critical`, so this caps the urgency at `warning`.
        indicator = max(finding.indicator, "warning", key=INDICATORS.index)
        coded_finding = next(
            (candidate for candidate in changed_findings if candidate.code == finding.code), None
        )
        if coded_finding:
            changed_findings.remove(coded_finding)
            finding = _restore_coded_gaps(finding, coded_finding)
        urgency_index = INDICATORS.index(indicator)
        if coded_finding and INDICATORS.index(coded_finding.indicator) < urgency_index:
            is_safety = context.content.cards[finding.code].safety
            has_new_headline = is_safety and finding.reasons[0] != coded_finding.reasons[0]
            text_matches = replace(matches, secondary_finding=finding if has_new_headline else None)
            merged_findings.append(replace(coded_finding, text_matches=text_matches))
        else:
            text_matches = replace(matches, affects_headline=True)
            merged_findings.append(replace(finding, indicator=indicator, text_matches=text_matches))
    merged_findings += [replace(finding, text_matches=matches) for finding in changed_findings]
    return sort_findings(merged_findings, context.content)


def _restore_coded_gaps(text_finding: Finding, coded_finding: Finding) -> Finding:
    """Keeps each unread record, such as an unfinished form that a text-matched score follows."""
    match text_finding.reasons, coded_finding.reasons:
        case [UnreadRecords(text_gaps)], [UnreadRecords(coded_gaps)]:
            lost_gaps = (gap for gap in coded_gaps if gap not in text_gaps)
            return replace(text_finding, reasons=(UnreadRecords((*text_gaps, *lost_gaps)),))
    return text_finding


def _collect_matches(chart: Chart) -> TextMatches:
    groups = {diagnosis.group for diagnosis in chart.text_diagnoses}
    instruments = {answer.slot.partition(".")[0] for answer in chart.text_answers}
    return TextMatches(tuple(sorted(groups)), tuple(sorted(instruments)))
