"""Checks draft orders and current drugs for more than one serotonin reuptake inhibitor."""

from collections.abc import Iterator, Sequence
from datetime import date

from cds_service.clinical.safety.context import SafetyContext, list_sources
from cds_service.content.catalog import Content
from cds_service.domain.course import Trial
from cds_service.domain.findings.safety_issues import DuplicateReuptakeInhibitor


def is_herbal(ingredient: str, content: Content) -> bool:
    return content.ingredients[ingredient].drug_class == "herbal"


def check_current_duplicates(
    drugs: Sequence[Trial], context: SafetyContext
) -> Iterator[DuplicateReuptakeInhibitor]:
    ingredients = [
        name
        for name in _list_continuing_ingredients(drugs, context)
        if _is_reuptake_inhibitor(name, context.content)
    ]
    if len(ingredients) > 1:
        yield _build_issue(ingredients, context.content)


def check_drafted_duplicates(context: SafetyContext) -> Iterator[DuplicateReuptakeInhibitor]:
    content, current_ingredients = context.content, context.confirmed_ingredients
    inhibitors = sorted(
        name
        for name in _find_ingredients_after_signing(current_ingredients, context)
        if _is_reuptake_inhibitor(name, content)
    )
    new_drugs = [
        drug
        for drug in context.selected_drugs
        if _is_reuptake_inhibitor(drug.ingredient, content)
        and drug.ingredient not in current_ingredients
        and any(name != drug.ingredient for name in inhibitors)
    ]
    if new_drugs:
        new_ingredient = min(drug.ingredient for drug in new_drugs)
        ingredients = [new_ingredient, *(name for name in inhibitors if name != new_ingredient)]
        yield _build_issue(ingredients, content, list_sources(new_drugs))


def _build_issue(
    ingredients: Sequence[str], content: Content, draft_sources: tuple[str, ...] = ()
) -> DuplicateReuptakeInhibitor:
    return DuplicateReuptakeInhibitor(
        ingredients=tuple(ingredients),
        draft_sources=draft_sources,
        includes_herbal=any(is_herbal(name, content) for name in ingredients),
    )


def _find_ingredients_after_signing(
    current_ingredients: set[str], context: SafetyContext
) -> set[str]:
    """Returns the current, planned and drafted ingredients that are not being stopped."""
    draft_ends: dict[str, date] = {}
    for drug in context.drafted_drugs:
        if drug.status == "active":
            # The end of a draft's supply is no plan to stop: first orders are often for a month.
            end = drug.end or date.max
            draft_ends[drug.ingredient] = max(end, draft_ends.get(drug.ingredient, end))
    last_day = max(draft_ends.values(), default=context.as_of)
    # A signed order that starts later overlaps with a draft that is still in effect then.
    planned_ingredients = {
        order.ingredient
        for order in context.chart.prescriptions
        if order.status == "active" and order.start and context.as_of < order.start <= last_day
        if order.ingredient not in current_ingredients
    }
    continuing_ingredients = _list_continuing_ingredients(context.course.current_drugs, context)
    tapering_ingredients = {name for name, end in draft_ends.items() if _is_taper(end, context)}
    ingredients = {*continuing_ingredients, *planned_ingredients, *draft_ends}
    return ingredients - tapering_ingredients - context.stopped_ingredients


def _list_continuing_ingredients(drugs: Sequence[Trial], context: SafetyContext) -> list[str]:
    return [
        drug.ingredient
        for drug in drugs
        if not (drug.is_stop_planned and drug.planned_end and _is_taper(drug.planned_end, context))
    ]


def _is_taper(end: date, context: SafetyContext) -> bool:
    return (end - context.as_of).days <= context.content.rule_values["cross_taper_days"]


def _is_reuptake_inhibitor(ingredient: str, content: Content) -> bool:
    """Returns True for an SSRI, an SNRI or St John's wort (the `herbal` class)."""
    return content.ingredients[ingredient].drug_class in ("SSRI", "SNRI", "herbal")
