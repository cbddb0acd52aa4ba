"""Checks that an antidepressant drafted in bipolar illness comes with protection from mania."""

from collections.abc import Iterator
from datetime import date

from cds_service.clinical.safety.context import SafetyContext, list_sources
from cds_service.domain.course import Trial
from cds_service.domain.findings.safety_issues import InadequateStabiliser, MissingMoodStabiliser

_FIRST_LINE_CLASSES = ("SSRI", "SNRI", "NDRI")


def check_mood_stabiliser(context: SafetyContext) -> Iterator[MissingMoodStabiliser]:
    if "bipolar" not in context.course.cautions:
        return
    ingredients = context.content.ingredients
    drugs = [
        drug
        for drug in context.selected_drugs
        if (spec := ingredients[drug.ingredient]).role in ("antidepressant", "other_indication")
        and (not drug.has_other_indication or spec.drug_class in _FIRST_LINE_CLASSES)
    ]
    if not drugs:
        return
    is_bipolar_2 = all(
        diagnosis.is_bipolar_2
        for diagnosis in context.chart.diagnoses
        if diagnosis.group == "bipolar_mania"
    )
    inadequate_drugs, is_certain = [], context.course.are_medications_complete
    for name, daily_mg in sorted(_find_doses_after_signing(context).items()):
        spec = ingredients[name]
        is_antimanic = spec.antimanic_mg is not None and (daily_mg or 0) >= spec.antimanic_mg
        if is_antimanic and (is_bipolar_2 or not spec.bipolar_2_only):
            return
        if spec.bipolar_2_only:
            inadequate_drugs.append(InadequateStabiliser(name, is_bipolar_2_only=True))
        elif spec.drug_class == "antipsychotic":
            inadequate_drugs.append(InadequateStabiliser(name, daily_mg=daily_mg))
            is_certain = is_certain and (daily_mg is not None or spec.antimanic_mg is None)
    yield MissingMoodStabiliser(
        ingredients=tuple(sorted({drug.ingredient for drug in drugs})),
        draft_sources=list_sources(drugs),
        is_certain=is_certain,
        inadequate_drugs=tuple(inadequate_drugs),
    )


def _find_doses_after_signing(context: SafetyContext) -> dict[str, float | None]:
    """Returns the daily mg of each regular drug, where a draft replaces the order it renews."""
    stopped_ingredients = context.stopped_ingredients
    doses = {
        drug.ingredient: drug.daily_mg
        for drug in context.course.current_drugs
        if drug.ingredient not in stopped_ingredients and _is_taken_regularly(drug, context)
    }
    drafts = sorted(
        (
            drug
            for drug in context.drafted_drugs
            if drug.status == "active" and not drug.is_as_needed
        ),
        key=lambda drug: drug.daily_mg or 0,
    )
    return doses | {drug.ingredient: drug.daily_mg or doses.get(drug.ingredient) for drug in drafts}


def _is_taken_regularly(drug: Trial, context: SafetyContext) -> bool:
    sources = set(drug.sources)
    records = [
        record
        for record in context.chart.prescriptions
        if record.source in sources and not record.is_as_needed
    ]
    # Only the latest order shows current adherence.
    latest_record = max(
        records,
        key=lambda record: (
            record.kind == "order",
            record.start or date.min,
            not record.is_confirmed,
        ),
        default=None,
    )
    return latest_record is not None and latest_record.is_confirmed
