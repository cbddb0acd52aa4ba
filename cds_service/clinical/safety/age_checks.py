"""The drug checks that depend on age: dose limits, and the early review of young adults."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from operator import attrgetter

from cds_service.clinical.medications.doses import find_upper_dose, list_doses_by_strength
from cds_service.clinical.safety.context import SafetyContext
from cds_service.domain.chart import Prescription
from cds_service.domain.course import Trial
from cds_service.domain.findings.safety_issues import DoseAboveAgeLimit, SuicidalityReviewDue

_get_order_period = attrgetter("ingredient", "status", "start", "end", "supply_end")


def check_current_dose(drug: Trial, context: SafetyContext) -> Iterator[DoseAboveAgeLimit]:
    if context.content.ingredients[drug.ingredient].max_mg_when_older:
        records = context.chart.prescriptions
        upper_mg = find_upper_dose(drug, records, context.content, context.as_of)
        yield from _check_dose_limit(drug.ingredient, drug.daily_mg, upper_mg, context)


def check_drafted_dose(drug: Prescription, context: SafetyContext) -> Iterator[DoseAboveAgeLimit]:
    if context.content.ingredients[drug.ingredient].max_mg_when_older:
        drafts = context.drafted_drugs
        upper_drafts = [draft.with_upper_doses() for draft in drafts]
        daily_mg = _find_highest_dose(drug, drafts)
        upper_mg = _find_highest_dose(drug.with_upper_doses(), upper_drafts)
        yield from _check_dose_limit(drug.ingredient, daily_mg, upper_mg, context)


def _find_highest_dose(drug: Prescription, drafts: Sequence[Prescription]) -> float:
    """Adds up the strengths that are drafted for the same days, as they will be once signed."""
    doses = list_doses_by_strength(
        draft for draft in drafts if _get_order_period(draft) == _get_order_period(drug)
    )
    later_doses = (step.daily_mg or 0 for step in drug.later_doses)
    return max(sum(doses), drug.daily_mg or 0, *later_doses)


def _check_dose_limit(
    ingredient: str, daily_mg: float | None, upper_mg: float | None, context: SafetyContext
) -> Iterator[DoseAboveAgeLimit]:
    """Compares `upper_mg`, the highest reading of the dose, with the limit for older adults."""
    limit_mg, age = context.content.ingredients[ingredient].max_mg_when_older, context.course.age
    is_older = age is not None and age > context.content.rule_values["older_adult_above_age"]
    if is_older and limit_mg and upper_mg and upper_mg > limit_mg:
        yield DoseAboveAgeLimit(
            upper_mg, limit_mg, is_upper_reading=upper_mg != daily_mg, ingredients=(ingredient,)
        )


def check_suicidality_review(
    ingredient: str, start: date, context: SafetyContext
) -> Iterator[SuicidalityReviewDue]:
    """Checks a first antidepressant, which began or will begin on `start`."""
    rule_values, age = context.content.rule_values, context.course.age
    if age is None or age >= rule_values["young_adult_below_age"]:
        return
    slots = context.content.self_harm_slots
    is_reviewed = any(
        answer.slot in slots
        and answer.value
        and answer.effective_date
        and answer.effective_date.first_day > start
        for answer in context.chart.answers
    )
    if not is_reviewed and (context.as_of - start).days < rule_values["adequate_trial_days"]:
        due_on = start + timedelta(rule_values["young_adult_review_days"])
        yield SuicidalityReviewDue(
            due_on, is_overdue=context.as_of > due_on, ingredients=(ingredient,)
        )
