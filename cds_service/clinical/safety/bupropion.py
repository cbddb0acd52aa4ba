"""Checks bupropion for seizure risk, and for a second product sold for smoking or weight."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations

from cds_service.clinical.medications.supplies import compute_latest_end
from cds_service.clinical.safety.context import SafetyContext, list_sources
from cds_service.domain.chart import Prescription
from cds_service.domain.course import Trial
from cds_service.domain.findings.safety_issues import DuplicateProduct, SeizureRisk

_BUPROPION = "bupropion"
_CONTRAINDICATIONS = ("seizure_disorder", "anorexia_bulimia")
_CAUTIONS = ("eating_disorder_other",)


def check_drafted_bupropion(context: SafetyContext) -> Iterator[SeizureRisk | DuplicateProduct]:
    """Yields only a contraindication if there is one, or else any caution and duplicate product."""
    drugs = [drug for drug in context.selected_drugs if drug.ingredient == _BUPROPION]
    if not drugs:
        return
    sources = list_sources(drugs)
    if contraindication := _find_contraindication(context, sources):
        yield contraindication
        return
    if groups := _select_recorded_groups(_CAUTIONS, context):
        yield SeizureRisk(groups, ingredients=(_BUPROPION,), draft_sources=sources)
    if any(_is_second_product(drug, context) for drug in drugs):
        yield DuplicateProduct(ingredients=(_BUPROPION,), draft_sources=sources)


def check_current_seizure_risk(
    drugs: Sequence[Trial], context: SafetyContext
) -> Iterator[SeizureRisk]:
    is_taken = any(drug.ingredient == _BUPROPION for drug in drugs)
    if is_taken and (contraindication := _find_contraindication(context)):
        yield contraindication


def check_current_products(context: SafetyContext) -> Iterator[DuplicateProduct]:
    """Yields an issue if two bupropion products are current.

    Fills are ignored: they seldom name the product or its reason, and can overlap after a switch.
    """
    records = [
        record for record in _list_active_records(context, context.as_of) if record.kind != "fill"
    ]
    combination_sources = (
        _find_combination_sources(context.chart.prescriptions) if records else set()
    )
    if any(
        _are_different_products(*pair, combination_sources) for pair in combinations(records, 2)
    ):
        yield DuplicateProduct(ingredients=(_BUPROPION,))


def _find_contraindication(
    context: SafetyContext, draft_sources: tuple[str, ...] = ()
) -> SeizureRisk | None:
    if not (groups := _select_recorded_groups(_CONTRAINDICATIONS, context)):
        return None
    return SeizureRisk(
        groups, ingredients=(_BUPROPION,), severity="critical", draft_sources=draft_sources
    )


def _select_recorded_groups(groups: Sequence[str], context: SafetyContext) -> tuple[str, ...]:
    recorded_groups = {diagnosis.group for diagnosis in context.chart.diagnoses}
    return tuple(group for group in groups if group in recorded_groups)


def _is_second_product(drug: Prescription, context: SafetyContext) -> bool:
    drafted_drugs = context.drafted_drugs
    combination_sources = _find_combination_sources([*context.chart.prescriptions, *drafted_drugs])
    drafts = [draft for draft in drafted_drugs if draft.ingredient == _BUPROPION]
    stops = [draft for draft in drafts if draft.status != "active"]
    concurrent_records = [draft for draft in drafts if draft.status == "active"] + [
        record
        for record in _list_active_records(context, max(drug.start or context.as_of, context.as_of))
        if all(_are_different_products(record, stop, combination_sources) for stop in stops)
    ]
    return any(
        _are_different_products(drug, record, combination_sources) for record in concurrent_records
    )


def _list_active_records(context: SafetyContext, day: date) -> list[Prescription]:
    """Returns the records of current bupropion that are still in effect on `day`."""
    current_sources = {
        *drug.sources for drug in context.course.current_drugs if drug.ingredient == _BUPROPION
    }
    records = [
        record
        for record in context.chart.prescriptions
        if record.source in current_sources
        and record.ingredient == _BUPROPION
        and record.status == "active"
        and compute_latest_end(record, context.content, context.as_of)[0] >= day
    ]
    combination_sources = _find_combination_sources(context.chart.prescriptions)
    orders = [
        record
        for record in records
        if record.kind == "order" and record.source not in combination_sources
    ]
    return [
        record
        for record in records
        if record.source in combination_sources or not _is_report_of_order(record, orders)
    ]


def _is_report_of_order(record: Prescription, orders: Sequence[Prescription]) -> bool:
    """Returns whether `record` may describe one of `orders` by its ingredient alone."""
    is_generic = record.kind != "order" and record.indication is None and not record.is_branded
    return is_generic and any(record.strength_mg in (None, order.strength_mg) for order in orders)


def _find_combination_sources(records: Sequence[Prescription]) -> set[str]:
    """Returns the records with another mapped ingredient, such as Auvelity's dextromethorphan."""
    return {record.source for record in records if record.ingredient != _BUPROPION}


def _are_different_products(
    first: Prescription, second: Prescription, combination_sources: set[str]
) -> bool:
    """Returns False for a refill or a change of dose, which is the same product."""
    if (first.source in combination_sources) != (second.source in combination_sources):
        return True
    uses = {first.indication, second.indication}
    has_other_indication = first.has_other_indication or second.has_other_indication
    has_two_strengths = len({first.strength_mg, second.strength_mg} - {None}) > 1
    if uses == {"other"}:
        return has_other_indication and has_two_strengths
    return "other" in uses and ("depression" in uses or has_other_indication or has_two_strengths)
