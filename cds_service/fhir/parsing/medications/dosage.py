"""Computes a drug's daily dose over time from its FHIR Dosage elements."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import groupby
from math import isclose
from typing import NamedTuple

from msgspec.structs import replace

from cds_service.fhir.datatypes import Dosage, DoseAndRate, Period, Quantity, Repeat
from cds_service.fhir.dates import Calendar
from cds_service.fhir.parsing.medications.ingredients import (
    IdentifiedDrug,
    convert_mass_to_mg,
    normalize_units,
)
from cds_service.fhir.parsing.medications.sigs import (
    MultiStrengthSig,
    SigDose,
    has_as_needed_phrase,
    has_tablet_restated_in_mg,
    maximize_ranges,
    parse_multi_strength_sig,
    parse_sig,
    parse_sig_steps,
)

_DAYS_BY_UNIT = {"h": 1 / 24, "d": 1, "day": 1, "wk": 7, "week": 7, "mo": 30, "month": 30, "a": 365}
_DAILY_FREQUENCY_BY_CODE = {
    "QD": 1,
    "AM": 1,
    "PM": 1,
    "BED": 1,
    "BID": 2,
    "TID": 3,
    "QID": 4,
    "QOD": 0.5,
}
_COUNT_UNITS = frozenset({"", "1", "tab", "tablet", "tbl", "cap", "capsule", "patch", "each"})
_MAX_DURATION_DAYS = 3650
# A larger number with no unit, such as "50", is an amount in mg and not a tablet count.
_MAX_TABLETS_PER_DOSE = 10
# Packs of 28 or 100 are often recorded as 30 or 90 days.
_PACK_TOLERANCE = 0.12
# Equivalent doses of two salts differ by less than this:
# 348 mg of bupropion hydrobromide is 300 mg of the hydrochloride.
_DOSE_TOLERANCE = 0.15
# A dose in mg below this fraction of a tablet, and at most this count, may be a tablet count.
_MIN_TABLET_FRACTION, _MAX_MISLABELLED_TABLET_COUNT = 0.25, 2
_MIN_TABLETS_PER_DAY = 0.5
# Plausible tablet counts for a dispense quantity: 1 to 3 weeks, or a month or more.
_SHORT_PACK_COUNTS, _MIN_PACK_COUNT, _MAX_PACK_COUNT = (7, 14, 21), 28, 360
_EMPTY_REPEAT, _EMPTY_PERIOD, _EMPTY_DOSE_AND_RATE = Repeat(), Period(), DoseAndRate()


class DailyDose(NamedTuple):
    """Two readings of a dose, in mg per day."""

    supported_mg: float | None = None
    """For a trial's outcome. None if the dose varies, or its fields disagree."""
    upper_mg: float | None = None
    """For safety checks: the highest reading of any field."""


class DosageStage(NamedTuple):
    """A period with a constant dose, and the `dosages` that apply concurrently in it."""

    start: date | None
    end: date | None
    dosages: Sequence[Dosage]


def convert_to_days(duration: Quantity | None) -> float | None:
    if not duration or not duration.value or duration.value < 0:
        return None
    units = [unit for unit in normalize_units(duration) if unit] or ["d"]
    return next(
        (duration.value * _DAYS_BY_UNIT[unit] for unit in units if unit in _DAYS_BY_UNIT), None
    )


def add_days(start: date | None, duration_days: float | None) -> date | None:
    if not start or not duration_days:
        return None
    return start + timedelta(round(min(duration_days, _MAX_DURATION_DAYS)))


def is_as_needed(dosage: Dosage) -> bool:
    is_flagged = dosage.as_needed_boolean or dosage.as_needed_codeable_concept
    return bool(is_flagged or (dosage.text and has_as_needed_phrase(dosage.text)))


def _get_repeat(dosage: Dosage) -> Repeat:
    return (dosage.timing and dosage.timing.repeat) or _EMPTY_REPEAT


def _get_stage_key(dosage: Dosage) -> tuple[str, int]:
    """Returns `(start date, sequence)`. Dosages with equal keys are concurrent."""
    repeat = _get_repeat(dosage)
    bounds = repeat.bounds_period or _EMPTY_PERIOD
    # Morning and evening dosages often have `sequence` 1 and 2, although they are concurrent.
    has_time_of_day = repeat.when or repeat.time_of_day
    is_time_of_day_only = has_time_of_day and not (repeat.bounds_duration or bounds.end)
    sequence = 0 if is_time_of_day_only or bounds.start else dosage.sequence or 0
    return bounds.start[:10], sequence


def build_stages(
    dosages: Sequence[Dosage], start: date | None, calendar: Calendar
) -> list[DosageStage]:
    """Returns the stages in order. One with no start date starts when the previous one ends."""
    if len(dosages) == 1:
        stage = _build_stage(dosages, start, calendar)
        return _split_stage_by_sig(stage) or [stage]
    stages: list[DosageStage] = []
    for _, concurrent_dosages in groupby(sorted(dosages, key=_get_stage_key), _get_stage_key):
        stages.append(
            _build_stage(list(concurrent_dosages), stages[-1].end if stages else start, calendar)
        )
    return stages or [DosageStage(start, None, ())]


def _build_stage(dosages: Sequence[Dosage], start: date | None, calendar: Calendar) -> DosageStage:
    end_dates = []
    for repeat in map(_get_repeat, dosages):
        bounds = repeat.bounds_period or _EMPTY_PERIOD
        start = calendar.parse_first_day(bounds.start) or start
        end_dates.append(
            calendar.parse_last_day(bounds.end)
            or add_days(start, convert_to_days(repeat.bounds_duration))
        )
    return DosageStage(start, max(filter(None, end_dates)) if all(end_dates) else None, dosages)


def _split_stage_by_sig(stage: DosageStage) -> list[DosageStage]:
    """Returns a stage per step of a titration in the sig, which overrides the structured dose."""
    (dosage,), start = stage.dosages, stage.start
    stages = []
    for step in parse_sig_steps(dosage.text) if start and dosage.text else ():
        end = add_days(start, step.duration_days) if step.duration_days else stage.end
        stages.append(DosageStage(start, end, (Dosage(text=step.text),)))
        start = end
    return stages


def has_multi_strength_sig(dosages: Sequence[Dosage]) -> bool:
    return any(dosage.text and parse_multi_strength_sig(dosage.text) for dosage in dosages)


def read_supply_mg(
    quantity: Quantity | None, supply_days: float | None, drug: IdentifiedDrug, is_combination: bool
) -> float | None:
    """Returns the dispense `quantity` in mg. Some systems label a tablet count as `mg`."""
    mg = _convert_quantity_to_mg(quantity, drug, is_combination)
    labelled_mg = convert_mass_to_mg(quantity)
    if not mg or not labelled_mg or labelled_mg > _MAX_PACK_COUNT or drug.is_liquid:
        return mg
    if not drug.strength_mg:
        return None
    tablet_count = mg / drug.strength_mg
    if supply_days:
        is_plausible = tablet_count / supply_days >= _MIN_TABLETS_PER_DAY
    else:
        is_plausible = tablet_count in _SHORT_PACK_COUNTS or tablet_count >= _MIN_PACK_COUNT
    return mg if is_plausible and tablet_count.is_integer() else labelled_mg * drug.strength_mg


def infer_dose_from_supply(
    dose: DailyDose,
    supply_mg: float,
    supply_days: float,
    dosages: Sequence[Dosage],
    drug: IdentifiedDrug,
) -> DailyDose:
    """Returns `supply_mg / supply_days` as the dose, or `dose` if that quotient is unreliable.

    It is unreliable if the dosage varies, if it is no plausible number of half tablets, or if it
    exceeds `dose.upper_mg`.
    """
    if has_multi_strength_sig(dosages) or any(
        _has_dose_range(dosage) or not parse_sig(dosage.text) for dosage in dosages
    ):
        return dose
    daily_mg = round(supply_mg / supply_days, 2)
    if drug.strength_mg and not drug.is_liquid:
        nearest_half_tablet_mg = round(2 * daily_mg / drug.strength_mg) * drug.strength_mg / 2
        if (
            abs(daily_mg - nearest_half_tablet_mg) > _PACK_TOLERANCE * nearest_half_tablet_mg
            or daily_mg > _MAX_TABLETS_PER_DOSE * drug.strength_mg
        ):
            return dose
        daily_mg = nearest_half_tablet_mg
    upper_mg = dose.upper_mg or daily_mg
    return dose if not daily_mg or daily_mg > upper_mg else DailyDose(daily_mg, upper_mg)


def find_max_mg(amounts: Iterable[float | None]) -> float | None:
    return max(filter(None, amounts), default=None)


def compute_supply_days(
    remaining_mg: float, stages: Sequence[DosageStage], daily_doses_mg: Sequence[float | None]
) -> float | None:
    """Returns the days until `remaining_mg` is used up, or None if a stage's dose is unknown."""
    total_days = 0.0
    for stage, daily_mg in zip(stages, daily_doses_mg, strict=True):
        if not daily_mg:
            return None
        if stage is stages[-1] or not (stage.start and stage.end):
            return total_days + remaining_mg / daily_mg
        stage_days = min((stage.end - stage.start).days, remaining_mg / daily_mg)
        total_days, remaining_mg = total_days + stage_days, remaining_mg - stage_days * daily_mg
    return None


def read_daily_dose(
    dosages: Sequence[Dosage], drug: IdentifiedDrug, is_combination: bool
) -> DailyDose:
    """Returns the sum of concurrent `dosages`.

    If `is_combination`, only a tablet count is read: an amount in mg could be either ingredient's.
    """
    if len(dosages) > 1 and len({dosage.text for dosage in dosages}) == 1:
        # A text repeated on every dosage describes their sum, so it is not compared with each one.
        dosages_without_text = [replace(dosage, text="") for dosage in dosages]
        if not has_as_needed_phrase(dosages[0].text) and all(
            _read_dosage(dosage, drug, is_combination).supported_mg
            for dosage in dosages_without_text
        ):
            dosages = dosages_without_text
    scheduled_dosages = [dosage for dosage in dosages if not is_as_needed(dosage)]
    doses = [_read_dosage(dosage, drug, is_combination) for dosage in scheduled_dosages]
    if len(scheduled_dosages) > 1:
        has_times_of_day = all(
            _get_repeat(dosage).when or _get_repeat(dosage).time_of_day
            for dosage in scheduled_dosages
        )
        if not has_times_of_day and None in {dosage.sequence for dosage in scheduled_dosages}:
            # Nothing shows that the dosages add up: they may be duplicates or alternatives.
            is_duplicate = len(set(doses)) == 1 and scheduled_dosages[0] == scheduled_dosages[-1]
            doses = (
                doses[:1]
                if is_duplicate
                else [DailyDose(None, find_max_mg(dose.upper_mg for dose in doses))]
            )
    as_needed_doses = [
        _read_dosage(dosage, drug, is_combination) for dosage in dosages if is_as_needed(dosage)
    ]
    supported_amounts = [dose.supported_mg or 0 for dose in doses]
    upper_mg = sum(dose.upper_mg or 0 for dose in (*doses, *as_needed_doses))
    return DailyDose(
        round(sum(supported_amounts), 2) if doses and all(supported_amounts) else None,
        round(upper_mg, 2) or None,
    )


def _get_dose_entry(dosage: Dosage) -> DoseAndRate:
    """Returns the first `doseAndRate` entry that has a dose. An entry may hold only a rate."""
    return next(
        (entry for entry in dosage.dose_and_rate if entry.dose_quantity or entry.dose_range),
        _EMPTY_DOSE_AND_RATE,
    )


def _has_dose_range(dosage: Dosage) -> bool:
    repeat = _get_repeat(dosage)
    has_amount_range = bool(_get_dose_entry(dosage).dose_range)
    return has_amount_range or (repeat.frequency_max or 0) > (repeat.frequency or 0)


def _read_dosage(dosage: Dosage, drug: IdentifiedDrug, is_combination: bool) -> DailyDose:
    """Returns the daily dose of `dosage`. For a multi-strength sig, that includes all strengths."""
    sig = parse_multi_strength_sig(dosage.text) if dosage.text else None
    if sig is None:
        return _read_single_strength_dose(dosage, drug, is_combination)
    product_dose = _read_single_strength_dose(replace(dosage, text=sig.text), drug, is_combination)
    sig_doses = parse_sig(sig.text)
    if len(sig_doses) != 1 or (_read_daily_frequency(dosage) or sig_doses[0].daily_frequency) != 1:
        return DailyDose(None, find_max_mg((product_dose.upper_mg, sig.total_mg)))
    supported_mg = _compute_total_mg(product_dose.supported_mg, sig)
    upper_mg = _compute_total_mg(product_dose.upper_mg, sig)
    return DailyDose(supported_mg, upper_mg or product_dose.upper_mg)


def _compute_total_mg(product_mg: float | None, sig: MultiStrengthSig) -> float | None:
    if sig.total_mg:
        return sig.total_mg
    return product_mg + sig.additional_mg if product_mg and sig.additional_mg else None


def _read_single_strength_dose(
    dosage: Dosage, drug: IdentifiedDrug, is_combination: bool
) -> DailyDose:
    """Compares the daily dose of the structured fields with that of the sig.

    If either source lacks the amount or the frequency, it uses that of the other source.
    """
    entry = _get_dose_entry(dosage)
    quantity = entry.dose_range.high if entry.dose_range else entry.dose_quantity
    amounts_mg = _read_dose_amounts(quantity, drug, is_combination)
    frequency = _read_daily_frequency(dosage)
    sig_doses = parse_sig(dosage.text) if dosage.text else ()
    is_text_variable = bool(dosage.text) and not sig_doses
    if is_text_variable:
        # The maximum of a range contributes to `upper_mg` only.
        sig_doses = parse_sig(maximize_ranges(dosage.text))
    tablet_count = None
    if len(sig_doses) == 1:
        (sig,) = sig_doses
        sig_mg = _convert_sig_to_mg(sig, drug, is_combination)
        text_amounts_mg = [sig_mg] if sig_mg else amounts_mg
        if (
            sig.tablet_count == 1
            and sig.mg
            and not is_combination
            and has_tablet_restated_in_mg(dosage.text)
        ):
            text_amounts_mg = [*text_amounts_mg, sig.mg]
        text_readings = _scale_amounts(text_amounts_mg, sig.daily_frequency or frequency)
        if not is_text_variable:
            frequency = frequency or sig.daily_frequency
            # If the sig restates `quantity` in mg, that is the whole dose and not one tablet's.
            has_same_mg = sig.mg == convert_mass_to_mg(quantity)
            if not (has_same_mg and has_tablet_restated_in_mg(dosage.text)):
                tablet_count = sig.tablet_count
    else:
        clause_daily_mg = [
            (_convert_sig_to_mg(sig, drug, is_combination) or 0) * (sig.daily_frequency or 0)
            for sig in sig_doses
        ]
        text_readings = [sum(clause_daily_mg)] if clause_daily_mg and all(clause_daily_mg) else []
    readings = _scale_amounts(amounts_mg, frequency)
    upper_mg = find_max_mg((*readings, *text_readings))
    if tablet_count and drug.strength_mg and convert_mass_to_mg(quantity) == drug.strength_mg:
        # `doseQuantity` often holds the tablet's strength, regardless of `tablet_count`.
        readings = _scale_amounts(readings, tablet_count)
    if not is_text_variable:
        readings += text_readings
    is_consistent = readings and isclose(min(readings), max(readings), rel_tol=_DOSE_TOLERANCE)
    supported_mg = readings[0] if is_consistent and not _has_dose_range(dosage) else None
    return DailyDose(supported_mg, upper_mg)


def _scale_amounts(amounts: Sequence[float], factor: float | None) -> list[float]:
    return [mg * factor for mg in amounts] if factor else []


def _read_dose_amounts(
    quantity: Quantity | None, drug: IdentifiedDrug, is_combination: bool
) -> list[float]:
    """Returns the possible amounts of one dose in mg: two if `quantity` may be a tablet count."""
    mg = _convert_quantity_to_mg(quantity, drug, is_combination)
    if not mg or not quantity or not quantity.value:
        return []
    if drug.is_liquid or not drug.strength_mg:
        return [mg]
    if convert_mass_to_mg(quantity) is None:
        return [mg] if quantity.value <= _MAX_TABLETS_PER_DOSE else []
    may_be_tablet_count = (
        mg < _MIN_TABLET_FRACTION * drug.strength_mg and mg <= _MAX_MISLABELLED_TABLET_COUNT
    )
    return [mg, mg * drug.strength_mg] if may_be_tablet_count else [mg]


def _convert_sig_to_mg(sig: SigDose, drug: IdentifiedDrug, is_combination: bool) -> float | None:
    unit_count = sig.ml if drug.is_liquid else sig.tablet_count
    if unit_count and drug.strength_mg:
        return unit_count * drug.strength_mg
    # "2 tablets (50 mg)" may mean 50 mg per tablet or in total.
    return sig.mg if sig.tablet_count in (None, 1) and not is_combination else None


def _convert_quantity_to_mg(
    quantity: Quantity | None, drug: IdentifiedDrug, is_combination: bool
) -> float | None:
    if not quantity or not quantity.value or quantity.value < 0:
        return None
    if (mg := convert_mass_to_mg(quantity)) is not None:
        return None if is_combination else mg
    code, unit = normalize_units(quantity)
    # An empty `unit` means a count only if `code` is empty too.
    is_count = code in _COUNT_UNITS - {""} or (unit in _COUNT_UNITS and (bool(unit) or not code))
    is_strength_unit = "ml" in (code, unit) if drug.is_liquid else is_count
    return quantity.value * drug.strength_mg if drug.strength_mg and is_strength_unit else None


def _read_daily_frequency(dosage: Dosage) -> float | None:
    """Returns the doses per day from `timing.repeat`, or else from `timing.code`."""
    repeat = _get_repeat(dosage)
    time_of_day_count = len(repeat.when or repeat.time_of_day)
    week_fraction = len(set(repeat.day_of_week)) / 7 or 1
    if repeat.period and repeat.period > 0 and repeat.period_unit in _DAYS_BY_UNIT:
        period_days = repeat.period * _DAYS_BY_UNIT[repeat.period_unit]
        doses_per_period = repeat.frequency_max or repeat.frequency or time_of_day_count or 1
        frequency = doses_per_period / period_days
        return frequency * week_fraction if period_days <= 1 else frequency
    if time_of_day_count:
        return time_of_day_count * week_fraction
    if not dosage.timing or not dosage.timing.code:
        return None
    code_frequencies = (
        _DAILY_FREQUENCY_BY_CODE.get(coding.code.upper()) for coding in dosage.timing.code.coding
    )
    text_frequencies = (
        sig.daily_frequency for name in dosage.timing.code.names for sig in parse_sig(name)
    )
    return next(filter(None, (*code_frequencies, *text_frequencies)), None)
