"""Merges each drug's supplies into runs, and separates depression treatment from other uses.

A run is a series of supplies with no gap longer than `refill_gap_days`. Each becomes a `Trial`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from cds_service.clinical.medications.doses import derive_dose_steps, find_dose_recorded_day
from cds_service.clinical.medications.supplies import Supply, find_supplies, find_undated_records
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart, DoseStep, Prescription
from cds_service.domain.course import Trial


class DrugRuns(NamedTuple):
    trials: list[Trial]
    """Antidepressants that were given for depression, or at a dose that treats it."""
    augmenting: list[Trial]
    """Drugs that can augment an antidepressant."""
    current: list[Trial]
    past: list[Trial]
    """The last run of each drug that is no longer in use."""


def can_treat_depression(record: Prescription, content: Content) -> bool:
    ingredient = content.ingredients[record.ingredient]
    if record.has_other_indication or ingredient.role not in ("antidepressant", "augmenting"):
        return False
    if not ingredient.other_uses:
        return record.reason == "depression" or not record.is_as_needed
    if record.is_as_needed or record.reason == "other":
        return False
    # With no dose, assume that a tablet under half the minimum is for sleep or pain.
    estimated_mg = record.daily_mg or 2 * (record.strength_mg or 0)
    highest_mg = max((estimated_mg, *(step.daily_mg or 0 for step in record.later_doses)))
    minimum_mg = ingredient.min_daily_mg or 0
    # A dose for sleep is often linked to the depression diagnosis, so the reason is not enough.
    is_cautious_start = record.reason == "depression" and highest_mg > minimum_mg / 2
    return not estimated_mg or highest_mg >= minimum_mg or is_cautious_start


def is_antidepressant(record: Prescription, content: Content) -> bool:
    role = content.ingredients[record.ingredient].role
    return role == "antidepressant" and can_treat_depression(record, content)


def find_runs(chart: Chart, content: Content, as_of: date) -> DrugRuns:
    runs = DrugRuns([], [], [], [])
    if not chart.prescriptions:
        return runs
    records_by_ingredient: dict[str, list[Prescription]] = defaultdict(list)
    for record in chart.prescriptions:
        records_by_ingredient[record.ingredient].append(_limit_to_fixed_course(record, content))
    switch_days = sorted(
        prescription.start
        for prescription in chart.prescriptions
        if prescription.start
        and prescription.start <= as_of
        and prescription.kind == "order"
        and is_antidepressant(prescription, content)
    )
    for ingredient_name, records in sorted(records_by_ingredient.items()):
        supplies = find_supplies(records, switch_days, content, as_of)
        ingredient_runs = list(_merge_supplies(ingredient_name, supplies, content, as_of))
        if ingredient_runs and ingredient_runs[-1].end is None:
            runs.current.append(ingredient_runs[-1])
        elif undated_records := find_undated_records(records, supplies, content, as_of):
            runs.current.extend(
                _build_undated_trials(ingredient_name, undated_records, content, as_of)
            )
        else:
            runs.past.extend(ingredient_runs[-1:])
        treating_supplies = _select_treating_supplies(supplies, content)
        ingredient = content.ingredients[ingredient_name]
        target_runs = runs.trials if ingredient.role == "antidepressant" else runs.augmenting
        # A combination product is a separate trial from the ingredient alone.
        for partner_ingredient in ingredient.min_daily_mg_with:
            sources = {
                prescription.source
                for prescription in records_by_ingredient.get(partner_ingredient, ())
            }
            combination_supplies = [
                supply for supply in treating_supplies if supply.record.source in sources
            ]
            target_runs += (
                replace(trial, combined_with=partner_ingredient)
                for trial in _merge_supplies(ingredient_name, combination_supplies, content, as_of)
            )
            treating_supplies = [
                supply for supply in treating_supplies if supply.record.source not in sources
            ]
        target_runs += (
            ingredient_runs
            if len(treating_supplies) == len(supplies)
            else _merge_supplies(ingredient_name, treating_supplies, content, as_of)
        )
    for run_list in (runs.trials, runs.augmenting):
        run_list.sort(key=lambda trial: (trial.start, trial.ingredient))
    return runs


def _limit_to_fixed_course(record: Prescription, content: Content) -> Prescription:
    """Caps `supply_end` at the length of a fixed course, even if the order stays active."""
    course_days = content.ingredients[record.ingredient].course_days
    if not (course_days and record.start):
        return record
    return replace(
        record, supply_end=min(record.supply_end or date.max, record.start + timedelta(course_days))
    )


def _select_treating_supplies(supplies: Sequence[Supply], content: Content) -> list[Supply]:
    """Returns the supplies that treat depression.

    Fills and statements seldom give a reason. If no order is for depression, they count only if
    they give a dose and no record gives another reason.
    """
    treating_supplies = [
        supply for supply in supplies if can_treat_depression(supply.record, content)
    ]
    has_order = any(supply.record.kind == "order" for supply in supplies)
    if has_order and not any(supply.record.kind == "order" for supply in treating_supplies):
        has_other_reason = any(supply.record.reason == "other" for supply in supplies)
        return [
            supply
            for supply in treating_supplies
            if supply.record.daily_mg and not has_other_reason
        ]
    return treating_supplies


def _build_undated_trials(
    ingredient_name: str, records: Sequence[Prescription], content: Content, as_of: date
) -> Iterator[Trial]:
    """Yields one trial for the undated `records` that have not ended, if there are any."""
    if records := [record for record in records if (record.end or as_of) >= as_of]:
        doses = {record.daily_mg for record in records}
        step = DoseStep(as_of, doses.pop() if len(doses) == 1 else None)
        sources = tuple(sorted({record.source for record in records}))
        treating_records = [
            record
            for record in records
            if record.is_confirmed and is_antidepressant(record, content)
        ]
        first_recorded_day = (
            (find_dose_recorded_day(treating_records) or as_of) if treating_records else None
        )
        yield Trial(
            ingredient_name,
            as_of,
            None,
            (step,),
            sources,
            is_start_known=False,
            first_recorded_day=first_recorded_day,
        )


def _merge_supplies(
    ingredient_name: str, supplies: Sequence[Supply], content: Content, as_of: date
) -> Iterator[Trial]:
    """Yields a trial for each run of `supplies` with no gap longer than `refill_gap_days`."""
    refill_gap = timedelta(content.rule_values["refill_gap_days"])
    run: list[Supply] = []
    supply_gaps: list[tuple[date, date]] = []
    covered_until = date.min
    for supply in supplies:
        if run and supply.start > covered_until + refill_gap:
            yield _build_trial(ingredient_name, run, supply_gaps, content, as_of)
            run, supply_gaps = [], []
        elif run and (supply.start - covered_until).days > 1:
            supply_gaps.append((covered_until, supply.start))
        run.append(supply)
        covered_until = max(covered_until, supply.confirmed_end)
    if run:
        yield _build_trial(ingredient_name, run, supply_gaps, content, as_of)


def _build_trial(
    ingredient_name: str,
    run: list[Supply],
    supply_gaps: list[tuple[date, date]],
    content: Content,
    as_of: date,
) -> Trial:
    last_supply = max(
        run, key=lambda supply: (supply.is_ongoing, supply.end, supply.start, supply.ending)
    )
    planned_supply = max(
        (supply for supply in run if supply.record.kind != "fill"),
        key=lambda supply: supply.end,
        default=None,
    )
    last_order_day = (
        max(supply.start for supply in run if supply.record.kind != "fill")
        if planned_supply
        else last_supply.start
    )
    planned_end, is_stop_planned = None, False
    if planned_supply and planned_supply.is_ongoing and planned_supply.ending != "lapsed":
        planned_end, is_stop_planned = planned_supply.end, planned_supply.ending == "stopped"
    is_not_tolerated = not last_supply.is_ongoing and any(
        supply.record.is_not_tolerated and supply.start >= last_order_day for supply in run
    )
    ingredient = content.ingredients[ingredient_name]
    is_possible_sedative = (
        ingredient.other_uses
        and not any(supply.record.daily_mg or supply.record.reason for supply in run)
        and max(supply.record.strength_mg or 0 for supply in run) < (ingredient.min_daily_mg or 0)
    )
    return Trial(
        ingredient_name,
        start=run[0].start,
        end=None if last_supply.is_ongoing else min(last_supply.end, as_of),
        doses=derive_dose_steps(run, content, as_of),
        sources=tuple(sorted({supply.record.source for supply in run})),
        ending=None if last_supply.is_ongoing else last_supply.ending,
        supply_gaps=tuple(supply_gaps),
        last_order_day=run[-1].start,
        planned_end=planned_end,
        is_stop_planned=is_stop_planned,
        is_not_tolerated=is_not_tolerated,
        is_possible_sedative=is_possible_sedative,
        course_days=ingredient.course_days,
    )
