"""Derives the daily dose over a run of orders, fills and statements for one drug."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import groupby
from operator import attrgetter

from cds_service.clinical.medications.supplies import Supply, compute_latest_end, find_supplies
from cds_service.content.catalog import Content
from cds_service.domain.chart import DoseStep, Draft, Prescription
from cds_service.domain.course import Trial

type Dosing = str | float | tuple[Dosing, ...] | None
type RegimenEntry = tuple[Dosing, ...]
"""An ingredient, then its doses. Override keys are hashes of these values."""

_get_order_end = attrgetter("status", "end", "supply_end")
_get_supply_end = attrgetter("end", "ending", "is_ongoing")


def list_regimen(
    current_drugs: Sequence[Trial], records: Sequence[Prescription], drafts: Sequence[Draft] = ()
) -> list[RegimenEntry]:
    """Returns the drugs and doses after `drafts` are signed, ignoring ids, dates and selection."""
    draft_records = [draft.prescription for draft in drafts if draft.prescription]
    replaced_ingredients = {record.ingredient for record in draft_records}
    regimen: list[RegimenEntry] = [
        (drug.ingredient, drug.daily_mg or _find_latest_dosing(_select_records(drug, records)))
        for drug in current_drugs
        if drug.ingredient not in replaced_ingredients
    ]
    for record in draft_records:
        if record.status == "active":
            dose = record.daily_mg or ("strength", record.strength_mg)
            later_doses = (step.daily_mg for step in record.later_doses)
            regimen.append((record.ingredient, dose, *later_doses, *record.upper_doses))
    return regimen


def find_last_change_day(current_drugs: Sequence[Trial], records: Sequence[Prescription]) -> date:
    """Returns the last day on which one of `current_drugs` began, or changed dose or strength."""
    change_days: list[date | None] = [
        drug.doses[-1].start for drug in current_drugs if drug.is_start_known
    ]
    for drug_records in (
        _select_records(drug, records) for drug in current_drugs if drug.daily_mg is None
    ):
        if len(set(map(_get_dosing, drug_records))) > 1:
            change_days.append(find_dose_recorded_day(drug_records))
    return max(filter(None, change_days), default=date.min)


def find_dose_recorded_day(records: Sequence[Prescription]) -> date | None:
    """Returns the first day from which all of one drug's `records` give its latest dosing."""
    dosed_records = [record for record in records if _get_dosing(record)] or records
    latest_dosing = _find_latest_dosing(dosed_records)
    last_different_day = max(
        (
            _get_record_day(record)
            for record in dosed_records
            if _get_dosing(record) not in latest_dosing
        ),
        default=date.min,
    )
    matching_days = (
        _get_record_day(record) for record in dosed_records if _get_dosing(record) in latest_dosing
    )
    return min((day for day in matching_days if day > last_different_day), default=None)


def _select_records(drug: Trial, records: Sequence[Prescription]) -> list[Prescription]:
    sources = set(drug.sources)
    return [
        record
        for record in records
        if record.ingredient == drug.ingredient and record.source in sources
    ]


def _get_record_day(record: Prescription) -> date:
    return record.start or record.authored_date or date.min


def _get_dosing(record: Prescription) -> float:
    """Returns the daily dose, or else the tablet strength, or else 0."""
    return record.daily_mg or record.strength_mg or 0


def _find_latest_dosing(records: Sequence[Prescription]) -> tuple[float, ...]:
    """Returns the dosings on the latest record day. Orders override fills and statements."""
    records = [record for record in records if record.kind == "order"] or records
    last_day = max(map(_get_record_day, records), default=date.min)
    dosings = {_get_dosing(record) for record in records if _get_record_day(record) == last_day}
    return tuple(sorted(dosings))


def find_upper_dose(
    drug: Trial, records: Sequence[Prescription], content: Content, as_of: date
) -> float | None:
    """Returns the highest daily dose that a current drug's `records` allow, for dose limits."""
    upper_records = [record.with_upper_doses() for record in _select_records(drug, records)]
    doses = [record.daily_mg for record in upper_records]
    if supplies := find_supplies(upper_records, (), content, as_of):
        last_order_day = max(
            (supply.start for supply in supplies if supply.record.kind == "order"), default=date.max
        )
        # A patient can report more than was ordered. Reports before the last order are stale.
        reports = [
            supply
            for supply in supplies
            if supply.is_ongoing and supply.start > last_order_day and supply.record.kind != "fill"
        ]
        runs = filter(None, (supplies, reports[-1:]))
        doses = [
            derive_dose_steps(run, content, as_of, use_upper_dose=True)[-1].daily_mg for run in runs
        ]
    return max(filter(None, (drug.daily_mg, *doses)), default=None)


def list_doses_by_strength(records: Iterable[Prescription]) -> list[float]:
    """Returns the daily doses that add up: the last of each strength in concurrent `records`."""
    doses = {record.strength_mg: record.daily_mg or 0 for record in records if record.strength_mg}
    return list(doses.values())


def derive_dose_steps(
    run: Sequence[Supply], content: Content, as_of: date, *, use_upper_dose: bool = False
) -> tuple[DoseStep, ...]:
    """Returns each change of daily dose in `run`.

    An order's dose overrides that of a fill or statement until the order ends. If two orders may or
    may not add up, the dose is None, or the higher of the two with `use_upper_dose`.
    """
    dose_by_day: dict[date, float | None] = {}
    ordered_until = date.min
    previous_orders: list[Supply] = []
    for start_day, group in groupby(run, lambda supply: supply.start):
        same_day_supplies = list(group)
        orders = [supply for supply in same_day_supplies if supply.record.kind == "order"]
        dosed_supplies = [supply for supply in orders if supply.record.daily_mg]
        while orders and dose_by_day and max(dose_by_day) > start_day:
            # A new order cancels the later steps that an earlier order had planned.
            del dose_by_day[max(dose_by_day)]
        if dosed_supplies:
            ordered_until = max(supply.end for supply in dosed_supplies)
        elif non_adherent_ends := [
            supply.end for supply in orders if supply.record.is_non_adherent
        ]:
            # After reported non-adherence, a fill does not show that the drug was taken.
            dose_by_day[start_day], ordered_until = None, max(non_adherent_ends)
            continue
        elif start_day >= ordered_until or orders:
            dosed_supplies = [supply for supply in same_day_supplies if supply.record.daily_mg]
        if not dosed_supplies:
            if orders or not dose_by_day:
                dose_by_day[start_day], ordered_until = None, date.min
            continue
        selected_supply = dosed_supplies[-1]
        if dose_by_day and _is_repeated_titration(
            selected_supply.record, dose_by_day[max(dose_by_day)]
        ):
            continue
        daily_mg = _sum_strengths(selected_supply, dosed_supplies, content)
        dose_by_day[start_day] = daily_mg
        if orders:
            if len(dosed_supplies) == 1 and (
                concurrent_mg := _find_concurrent_dose(
                    selected_supply, previous_orders, content, as_of
                )
            ):
                # The new order may replace the concurrent one or add to it. Sum them only if that
                # total was an earlier dose.
                combined_mg = concurrent_mg + (daily_mg or 0)
                if combined_mg in dose_by_day.values():
                    dose_by_day[start_day] = combined_mg
                else:
                    dose_by_day[start_day] = concurrent_mg if use_upper_dose else None
            previous_orders = orders
        for step in selected_supply.record.later_doses:
            if step.start <= as_of and (
                selected_supply.is_ongoing or step.start < selected_supply.end
            ):
                dose_by_day[step.start] = step.daily_mg
    steps: list[DoseStep] = []
    for start_day, daily_mg in sorted(dose_by_day.items()):
        if not steps or steps[-1].daily_mg != daily_mg:
            steps.append(DoseStep(start_day, daily_mg))
    return tuple(steps)


def _sum_strengths(
    selected_supply: Supply, supplies: Sequence[Supply], content: Content
) -> float | None:
    """Returns the daily dose of `selected_supply` plus other strengths ordered with it.

    Two strengths that are ordered together for the same period, such as 150 mg and 75 mg, add up.
    """
    selected_record = selected_supply.record
    doses = list_doses_by_strength(
        supply.record
        for supply in supplies
        if (
            _get_supply_end(supply) == _get_supply_end(selected_supply)
            or _get_order_end(supply.record) == _get_order_end(selected_record)
        )
        and supply.record.kind == selected_record.kind
        and _are_written_together(supply.record, selected_record, content)
    )
    return sum(doses) if len(doses) > 1 else selected_record.daily_mg


def _are_written_together(left: Prescription, right: Prescription, content: Content) -> bool:
    """Compares `authored_date`, since a later order can copy the start of the one it replaces."""
    days_apart = (
        abs((left.authored_date - right.authored_date).days)
        if left.authored_date and right.authored_date
        else 0
    )
    return days_apart <= content.rule_values["started_together_days"]


def _is_repeated_titration(record: Prescription, current_mg: float | None) -> bool:
    """Returns whether `record` titrates up to `current_mg`, which has already been reached.

    Renewals and refills copy the first order's directions, including the starting dose.
    """
    target_mg = record.later_doses[-1].daily_mg if record.later_doses else None
    return bool(target_mg and target_mg == current_mg and (record.daily_mg or 0) < target_mg)


def _find_concurrent_dose(
    new_supply: Supply, previous_orders: Sequence[Supply], content: Content, as_of: date
) -> float | None:
    """Returns the higher dose of another strength that is still on order beside `new_supply`.

    The result is None unless `new_supply` is an open-ended order at a fixed dose.
    """
    record = new_supply.record
    if record.end or record.later_doses or not (record.strength_mg and record.daily_mg):
        return None
    overlap_cutoff = new_supply.start + timedelta(content.rule_values["started_together_days"])
    doses = (
        previous_record.daily_mg
        for previous_record in (supply.record for supply in previous_orders)
        if previous_record.daily_mg
        and previous_record.daily_mg > record.daily_mg
        and previous_record.status == "active"
        and previous_record.strength_mg != record.strength_mg
        and compute_latest_end(previous_record, content, as_of)[0] > overlap_cutoff
    )
    return max(doses, default=None)
