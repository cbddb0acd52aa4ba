"""Sets `Finding.unchecked` on drug advice, and decides the `info` level of `incompletedata`."""

from collections.abc import Sequence

from msgspec.structs import replace

from cds_service.advice.context import AssessmentContext
from cds_service.clinical.course.derivation import is_recent_gap
from cds_service.domain.chart import Gap
from cds_service.domain.course import ProgressStep
from cds_service.domain.findings.data_gaps import CheckRecord, UncheckedSources
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import MEDICATION_SOURCES
from cds_service.domain.results import Finding

_WARNING_SOURCES = MEDICATION_SOURCES | {"surveyObservations"}
_DRUG_ADVICE_CODES = frozenset(
    {"maoi", "bupropion", "bipolar", "duplicate", "priortrial", "trdcriteria", "treatmentchoice"}
)
# With no current drug, these steps still propose one or ask about one.
_DRUG_STEPS: frozenset[ProgressStep] = frozenset(
    {"start_treatment", "treatment_ended", "stopped_early", "review_therapy", "check_treatment"}
)


def add_unchecked_sources(
    findings: Sequence[Finding], context: AssessmentContext
) -> Sequence[Finding]:
    if not context.chart.gaps:
        return findings
    notices = tuple(gap for gap in context.chart.gaps if gap.is_notice)
    orders_drug = bool(context.selected_drugs)
    findings = [
        replace(finding, unchecked=notices)
        if notices and _is_drug_advice(finding, context, orders_drug=orders_drug)
        else finding
        for finding in findings
    ]
    if any(finding.code == "incompletedata" for finding in findings):
        return findings
    if orders_drug and any(gap.notice != "expected" for gap in notices):
        return [*findings, _build_finding(notices, is_order_check=True)]
    if not any(finding.unchecked for finding in findings) and (failures := _list_failures(context)):
        return [*findings, _build_finding(failures, is_order_check=False)]
    return findings


def _list_failures(context: AssessmentContext) -> list[Gap]:
    """Returns the failures of sources that can give a warning with no sign of depression."""
    return [
        gap
        for gap in context.chart.gaps
        if (gap.source in _WARNING_SOURCES or gap.reason is GapReason.UNSUPPORTED_TYPE)
        and not gap.notice
        and gap.kind != "unrecognised"
        and is_recent_gap(gap, context.content, context.as_of)
    ]


def _build_finding(gaps: Sequence[Gap], *, is_order_check: bool) -> Finding:
    reason = UncheckedSources(tuple(gaps), is_order_check)
    step = CheckRecord("unsent_sources" if is_order_check else "failed_sources")
    return Finding("incompletedata", "info", (reason,), (step,))


def _is_drug_advice(finding: Finding, context: AssessmentContext, *, orders_drug: bool) -> bool:
    if finding.code == "progress":
        progress = context.course.progress
        proposes_drug = progress is not None and progress.step in _DRUG_STEPS
        return bool(context.drafted_drugs or context.course.current_drugs or proposes_drug)
    return finding.code in _DRUG_ADVICE_CODES or (finding.code == "incompletedata" and orders_drug)
