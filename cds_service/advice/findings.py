"""Runs the rules, and sorts their findings by urgency."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from cds_service.advice.context import AssessmentContext
from cds_service.advice.rules.actions import is_ordered
from cds_service.advice.rules.incomplete_data import find_incomplete_data
from cds_service.advice.rules.orders import find_order_conflicts
from cds_service.advice.rules.progress import report_progress
from cds_service.advice.rules.resistance import find_resistance
from cds_service.advice.rules.risk import report_risks
from cds_service.advice.rules.self_harm import find_self_harm
from cds_service.advice.rules.trained_models import report_prognosis, report_treatment_choice
from cds_service.advice.rules.unchecked_sources import add_unchecked_sources
from cds_service.clinical.course.treatment import TREATMENT_GROUPS
from cds_service.clinical.medications.runs import can_treat_depression
from cds_service.content.catalog import Content
from cds_service.domain.chart import Draft
from cds_service.domain.results import INDICATORS, Finding

FindingRule = Callable[[AssessmentContext], Iterator[Finding]]
_MODEL_RULES: tuple[FindingRule, ...] = (report_risks, report_treatment_choice, report_prognosis)


def find_findings(context: AssessmentContext) -> tuple[Finding, ...]:
    if context.chart.person.is_deceased:
        return ()
    findings = [
        _drop_ordered_actions(finding, context)
        for rule in _select_rules(context)
        for finding in rule(context)
    ]
    findings += find_incomplete_data(context, has_other_findings=bool(findings))
    return sort_findings(add_unchecked_sources(findings, context), context.content)


def sort_findings(findings: Iterable[Finding], content: Content) -> tuple[Finding, ...]:
    """Sorts by indicator, with safety findings first among equals and `incompletedata` last."""

    def get_rank(finding: Finding) -> tuple[bool, int, bool]:
        urgency = INDICATORS.index(finding.indicator)
        return finding.code == "incompletedata", urgency, not content.cards[finding.code].safety

    return tuple(sorted(findings, key=get_rank))


def _select_rules(context: AssessmentContext) -> tuple[FindingRule, ...]:
    model_rules = _MODEL_RULES if context.course.diagnosis else ()
    if not context.drafts:
        return find_self_harm, find_resistance, report_progress, *model_rules
    orders_treatment = any(
        _is_treatment(draft, context.content) for draft in context.selected_drafts
    )
    treatment_rules = (find_resistance, *model_rules) if orders_treatment else ()
    return find_self_harm, find_order_conflicts, report_progress, *treatment_rules


def _is_treatment(draft: Draft, content: Content) -> bool:
    if draft.prescription:
        return can_treat_depression(draft.prescription, content)
    groups = TREATMENT_GROUPS | {"psychotherapy_referral"}
    return draft.procedure is not None and draft.procedure.group in groups


def _drop_ordered_actions(finding: Finding, context: AssessmentContext) -> Finding:
    if not finding.actions:
        return finding
    unique_actions = dict.fromkeys(finding.actions)
    due_actions = tuple(action for action in unique_actions if not is_ordered(action, context))
    return replace(finding, actions=due_actions)
