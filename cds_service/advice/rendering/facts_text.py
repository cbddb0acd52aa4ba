"""Renders the `facts` of the public JSON: a text form of `Finding.stable_values`.

Version 1 override keys are hashes of this text, so it must not change. No logic may parse it.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from cds_service.advice.rendering.drug_text import format_dose
from cds_service.advice.rendering.order_text import render_inadequate_drug, render_prior_trial
from cds_service.advice.rendering.precaution_text import get_precaution_key
from cds_service.content.catalog import Content
from cds_service.domain.findings.data_gaps import UncheckedSources, UnreadRecords
from cds_service.domain.findings.drugs import Dose, RegimenChange
from cds_service.domain.findings.models import RiskEstimate, TrainedModelRun
from cds_service.domain.findings.progress import FailedTrials, ProgressBasis
from cds_service.domain.findings.safety_issues import (
    DoseAboveAgeLimit,
    DrugAllergy,
    DrugAlreadyFailed,
    DrugNotTolerated,
    DuplicateProduct,
    DuplicateReuptakeInhibitor,
    MaoiInteraction,
    MissingMoodStabiliser,
    Precaution,
    SafetyIssue,
    SeizureRisk,
    SpecialistReviewNeeded,
)
from cds_service.domain.findings.self_harm import PastSelfHarmTime, SelfHarmHistory
from cds_service.domain.results import AnyReason, Finding
from cds_service.domain.values import PartialDate


def render_facts(finding: Finding, content: Content) -> str:
    facts = [*_iter_basis_facts(basis) for basis in finding.select_reasons(ProgressBasis)]
    for reason in finding.reasons:
        if reason.stable_values is None:
            continue
        if finding.code == "progress" and isinstance(reason, Precaution):
            facts.append(_format_precaution(reason))
        elif isinstance(reason, SafetyIssue):
            facts += _iter_order_facts(reason, content)
        else:
            facts += _iter_facts(reason, finding)
    return "|".join(facts)


def _iter_basis_facts(basis: ProgressBasis) -> Iterator[str]:
    yield basis.step
    for score in (basis.latest_score, basis.screen):
        yield " ".join(map(str, score or ()))
    for ingredient, daily_mg in basis.daily_doses:
        yield format_dose(Dose(ingredient, daily_mg))


def _iter_facts(reason: AnyReason, finding: Finding) -> Iterator[str]:
    match reason:
        case RegimenChange(is_stop=True):
            yield f"{reason.ingredient} ended"
        case RegimenChange():
            yield f"{reason.ingredient} {reason.daily_mg} {reason.day or ''}"
        case FailedTrials():
            yield from (" with ".join(trial.names) for trial in reason.trials)
        case SelfHarmHistory():
            for record in reason.latest_records:
                yield f"{record.kind} {record.subject} {record.day or 'undated '}"
            yield str(reason.record_count)
        case PastSelfHarmTime():
            effective_date = reason.effective_date
            yield f"selfharm:{effective_date and _format_partial_date(effective_date)}"
        case RiskEstimate():
            yield str(finding.indicator == "warning")
            if reason.latest_input_on:
                yield str(reason.latest_input_on)
            yield from sorted(reason.coverage.missing)
        case TrainedModelRun():
            yield " ".join([reason.version, finding.indicator, *reason.sources])
        case UnreadRecords():
            yield from sorted({f"{gap.source} {gap.kind} {gap.day}" for gap in reason.gaps})
        case UncheckedSources():
            yield from sorted({f"{gap.source} {gap.kind}" for gap in reason.gaps})


def _iter_order_facts(issue: SafetyIssue, content: Content) -> Iterator[str]:
    match issue:
        case MaoiInteraction():
            yield f"{'+'.join(issue.ingredients)} {issue.exposure_status}"
        case SeizureRisk():
            yield from issue.condition_groups
        case DuplicateProduct():
            yield "second"
        case DuplicateReuptakeInhibitor():
            yield from issue.ingredients
        case MissingMoodStabiliser():
            yield from issue.ingredients
            yield from (render_inadequate_drug(drug, content) for drug in issue.inadequate_drugs)
        case DrugAllergy():
            yield render_prior_trial(replace(issue, is_inactive=False), content)
        case DrugNotTolerated() | DrugAlreadyFailed():
            yield render_prior_trial(issue, content)


def _format_precaution(issue: Precaution) -> str:
    match issue:
        case MaoiInteraction(exposure_status="washout"):
            return f"maoi:{' after '.join(issue.ingredients)}"
        case SeizureRisk():
            subject = "+".join(issue.condition_groups)
        case DoseAboveAgeLimit():
            subject = f"{issue.ingredients[0]} {issue.daily_mg:g}"
        case SpecialistReviewNeeded():
            subject = issue.caution
        case _:
            subject = "+".join(issue.ingredients)
    return f"{get_precaution_key(issue)}:{subject}"


def _format_partial_date(partial_date: PartialDate) -> str:
    """Returns the form that version 1 override keys contain. It is not the current `repr`."""
    return (
        f"When(first={partial_date.first_day!r}, last={partial_date.last_day!r}, "
        f"instant={partial_date.epoch_seconds!r})"
    )
