"""Selects the typed reasons and steps of a chart's findings, to check what is absent."""

from cds_service.domain.findings.progress import TreatmentStep
from tests.support.orders import assess_drafts

STEPS_THAT_CONTINUE_A_DRUG = {
    "continue_early",
    "continue_drug",
    "continue_remission",
    "complete_course",
    "await_change",
    "maintenance",
}


def select_reasons(chart, reason_type):
    findings = assess_drafts(chart, live=False).findings
    return [reason for finding in findings for reason in finding.select_reasons(reason_type)]


def get_step_kinds(chart):
    """Returns the `kind` of each TreatmentStep and of its `added_steps`."""
    findings = assess_drafts(chart, live=False).findings
    steps = [step for finding in findings for step in finding.select_steps(TreatmentStep)]
    return {part.kind for step in steps for part in (step, *step.added_steps)}


def has_continuation_step(chart):
    return not get_step_kinds(chart).isdisjoint(STEPS_THAT_CONTINUE_A_DRUG)
