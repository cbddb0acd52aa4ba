"""The `maoi`, `bupropion`, `bipolar`, `duplicate` and `priortrial` findings on draft orders."""

from collections.abc import Iterator, Sequence
from datetime import date

from cds_service.advice.context import AssessmentContext
from cds_service.advice.rules.actions import REFER_PSYCHIATRY
from cds_service.clinical.safety.bupropion import check_drafted_bupropion
from cds_service.clinical.safety.maoi_checks import check_drafted_maoi
from cds_service.clinical.safety.mood_stabilisers import check_mood_stabiliser
from cds_service.clinical.safety.prior_trials import check_prior_trials
from cds_service.clinical.safety.reuptake_inhibitors import check_drafted_duplicates
from cds_service.domain.findings.safety_issues import (
    AnySafetyIssue,
    AwaitWashout,
    MaoiInteraction,
    ResolveIssue,
    SeparateDrugs,
)
from cds_service.domain.results import Action, AnyNextStep, Finding


def find_order_conflicts(context: AssessmentContext) -> Iterator[Finding]:
    issues: Sequence[AnySafetyIssue]
    if interactions := list(check_drafted_maoi(context)):
        yield _build_finding("maoi", interactions, [_select_maoi_step(interactions)])
    if issues := list(check_drafted_bupropion(context)):
        yield _build_finding("bupropion", issues, [ResolveIssue(issue) for issue in issues])
    if issues := list(check_mood_stabiliser(context)):
        yield _build_finding("bipolar", issues, [ResolveIssue(issues[0])], REFER_PSYCHIATRY)
    if issues := list(check_drafted_duplicates(context)):
        yield _build_finding("duplicate", issues, [ResolveIssue(issues[0])])
    if issues := list(check_prior_trials(context)):
        yield _build_finding("priortrial", issues, [ResolveIssue(issues[0])])


def _build_finding(
    code: str, issues: Sequence[AnySafetyIssue], steps: Sequence[AnyNextStep], *actions: Action
) -> Finding:
    """`issues` are sorted with the most urgent first."""
    sources = sorted({*issue.draft_sources for issue in issues})
    removals = (Action("remove_draft", source) for source in sources)
    return Finding(code, issues[0].severity, tuple(issues), tuple(steps), (*removals, *actions))


def _select_maoi_step(interactions: Sequence[MaoiInteraction]) -> AwaitWashout | SeparateDrugs:
    most_urgent = interactions[0]
    washout_end = max(interaction.washout_end for interaction in interactions)
    if most_urgent.exposure_status == "washout" and washout_end != date.max:
        return AwaitWashout(washout_end)
    return SeparateDrugs(
        most_urgent.ingredients[1],
        most_urgent.washout_days,
        must_confirm_last_dose=most_urgent.severity != "critical",
    )
