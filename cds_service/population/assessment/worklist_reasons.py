"""Derives a patient's worklist reasons from their findings."""

from typing import Literal, get_args

from cds_service.content.catalog import Content
from cds_service.domain.chart import Gap
from cds_service.domain.course import ProgressState, ProgressStep
from cds_service.domain.findings.safety_issues import SafetyIssue
from cds_service.domain.resource_types import MEDICATION_SOURCES
from cds_service.domain.results import Assessment

WorklistReason = Literal[
    "unsafe",
    "not-improving",
    "high-risk",
    "untreated",
    "overdue",
    "undiagnosed",
    "review",
    "incomplete",
]
WORKLIST_REASONS: tuple[WorklistReason, ...] = get_args(WorklistReason)
_NOT_IMPROVING_STATES: frozenset[ProgressState] = frozenset({"worse", "relapse", "not_improving"})
_IMPROVING_STATES: frozenset[ProgressState] = frozenset(
    {"improving", "partial_response", "responding", "remission", "residual"}
)
_REVIEW_STEPS: frozenset[ProgressStep] = frozenset(
    {"check_treatment", "specialist", "low_dose", "confirm_dose", "unclear", "returned"}
)


def list_worklist_reasons(assessment: Assessment, content: Content) -> list[WorklistReason]:
    findings = {finding.code: finding for finding in assessment.findings}
    warning_codes = {code for code, finding in findings.items() if finding.indicator != "info"}
    progress_finding = findings.get("progress")
    # A patient in a long remission has a `Progress` but no finding, and so nothing is due.
    progress = assessment.course.progress if progress_finding else None
    state, step = (progress.state, progress.step) if progress else (None, None)
    safety_issues = progress_finding.select_reasons(SafetyIssue) if progress_finding else []
    has_drug_warning = any(issue.severity != "info" for issue in safety_issues)
    is_not_improving, is_improving = state in _NOT_IMPROVING_STATES, state in _IMPROVING_STATES
    is_reason_met: dict[WorklistReason, bool] = {
        "unsafe": has_drug_warning
        or assessment.withholds_reassurance
        or any(content.cards[code].safety for code in findings.keys() - {"incompletedata"}),
        "not-improving": is_not_improving or ("trdcriteria" in findings and not is_improving),
        "high-risk": any(
            model.card and model.card.finding in warning_codes for model in content.models.values()
        ),
        "untreated": state == "untreated" and step != "watch",
        "overdue": bool(progress and progress.is_overdue),
        "undiagnosed": assessment.phase == "suspected",
        "review": step in _REVIEW_STEPS
        or (step in ("review_now", "first_review") and bool(assessment.course.cautions))
        or ("progress" in warning_codes and not (has_drug_warning or is_not_improving))
        or ("trdcriteria" in warning_codes and is_improving),
        "incomplete": "incompletedata" in findings
        or bool(progress_finding and any(not gap.notice for gap in list_drug_notices(assessment))),
    }
    reasons = [reason for reason in WORKLIST_REASONS if is_reason_met[reason]]
    return reasons or (["review"] if warning_codes else [])


def list_drug_notices(assessment: Assessment) -> list[Gap]:
    """Returns the gaps in drug sources that are only notices, unless they are `expected`."""
    return [
        gap
        for gap in assessment.gaps
        if gap.is_notice and gap.notice != "expected" and gap.source in MEDICATION_SOURCES
    ]
