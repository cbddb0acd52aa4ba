"""Runs the drug checks that have no finding of their own, and that `progress` reports."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from cds_service.clinical.course.progress import list_current_trials
from cds_service.clinical.medications.runs import is_antidepressant
from cds_service.clinical.safety.age_checks import (
    check_current_dose,
    check_drafted_dose,
    check_suicidality_review,
)
from cds_service.clinical.safety.bupropion import check_current_products, check_current_seizure_risk
from cds_service.clinical.safety.context import SafetyContext
from cds_service.clinical.safety.maoi_checks import check_current_maoi
from cds_service.clinical.safety.reuptake_inhibitors import check_current_duplicates, is_herbal
from cds_service.clinical.safety.self_harm_signals import has_self_harmed
from cds_service.content.catalog import Content
from cds_service.domain.chart import Prescription
from cds_service.domain.course import Trial
from cds_service.domain.findings.safety_issues import (
    EarlyDiscontinuation,
    OverdoseRisk,
    Precaution,
    SpecialistReviewNeeded,
)


def check_current_drugs(context: SafetyContext) -> Iterator[Precaution]:
    """Yields the issues with the current drugs, `critical` ones first."""
    course, content = context.course, context.content
    drugs = course.current_drugs
    if not drugs:
        return
    yield from check_current_maoi(context)
    if course.phase == "none":
        # The drug is then the chart's only sign of depression, unless it has another indication.
        drugs = tuple(drug for drug in drugs if not _is_for_other_illness(drug, context))
        if not drugs:
            return
    yield from check_current_seizure_risk(drugs, context)
    yield from check_current_duplicates(drugs, context)
    yield from check_current_products(context)
    for drug in drugs:
        yield from check_current_dose(drug, context)
    if not (ongoing_trials := _exclude_herbal(list_current_trials(course), content)):
        return
    trials = _exclude_herbal(course.trials, content)
    first_trial = next((trial for trial in trials if trial.outcome), trials[0])
    if first_trial.end is None:
        yield from check_suicidality_review(first_trial.ingredient, first_trial.start, context)
    renewable_trials = [trial for trial in ongoing_trials if not trial.course_days]
    # Advice to renew is drug advice, so it is withheld if there are `cautions`.
    if (
        not course.cautions
        and renewable_trials
        and all(trial.planned_end for trial in renewable_trials)
    ):
        last_trial = max(renewable_trials, key=lambda trial: trial.planned_end or date.min)
        yield from _check_early_end(
            last_trial.ingredient, last_trial.planned_end, context, is_drafted_stop=False
        )


def check_drafted_drugs(context: SafetyContext) -> Iterator[Precaution]:
    """Yields the issues with the selected drafts. Two drafts can yield equal issues."""
    course, content, drugs = context.course, context.content, context.selected_drugs
    for drug in drugs:
        yield from check_drafted_dose(drug, context)
        yield from _check_overdose_risk(drug, context)
    antidepressants = sorted(drug.ingredient for drug in drugs if is_antidepressant(drug, content))
    current_ingredients = {
        trial.ingredient for trial in _exclude_herbal(list_current_trials(course), content)
    }
    was_treated = any(trial.outcome for trial in _exclude_herbal(course.trials, content))
    if antidepressants and not (current_ingredients or was_treated):
        yield from check_suicidality_review(antidepressants[0], context.as_of, context)
    if new_ingredients := [name for name in antidepressants if name not in current_ingredients]:
        for caution in course.cautions:
            # `check_mood_stabiliser` covers bipolar illness.
            if caution != "bipolar":
                yield SpecialistReviewNeeded(caution, ingredients=(new_ingredients[0],))
    stops_all_drugs = current_ingredients and current_ingredients <= context.stopped_ingredients
    # With bipolar illness, stopping the antidepressant may be correct.
    if stops_all_drugs and not antidepressants and "bipolar" not in course.cautions:
        yield from _check_early_end(
            min(current_ingredients), context.as_of, context, is_drafted_stop=True
        )


def _exclude_herbal(trials: Iterable[Trial], content: Content) -> list[Trial]:
    """Drops herbal remedies, so that one cannot suppress the first antidepressant's review."""
    return [trial for trial in trials if not is_herbal(trial.ingredient, content)]


def _is_for_other_illness(drug: Trial, context: SafetyContext) -> bool:
    uses = {
        record.indication for record in context.chart.prescriptions if record.source in drug.sources
    }
    return uses - {None} == {"other"}


def _check_overdose_risk(drug: Prescription, context: SafetyContext) -> Iterator[OverdoseRisk]:
    """Checks a tricyclic against any attempt or history of self-harm, however old."""
    content = context.content
    is_tricyclic = content.ingredients[drug.ingredient].drug_class == "TCA"
    if is_tricyclic and not drug.has_other_indication and has_self_harmed(context.chart, content):
        yield OverdoseRisk(ingredients=(drug.ingredient,))


def _check_early_end(
    ingredient: str, ends_on: date | None, context: SafetyContext, *, is_drafted_stop: bool
) -> Iterator[EarlyDiscontinuation]:
    course, content = context.course, context.content
    remitted_since = course.remitted_since
    is_fixed_course = bool(content.ingredients[ingredient].course_days)
    if course.phase == "remission" and remitted_since and ends_on and not is_fixed_course:
        continue_until = remitted_since + timedelta(content.rule_values["continuation_days"])
        if ends_on < continue_until:
            yield EarlyDiscontinuation(
                ends_on,
                continue_until,
                is_drafted_stop,
                ingredients=(ingredient,),
                severity="warning" if is_drafted_stop else "info",
            )
