"""Parses MedicationRequests, MedicationStatements and MedicationDispenses into Prescriptions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from cds_service.content.catalog import Content
from cds_service.domain.chart import DoseStep, Prescription, RecordKind
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Concept, Dosage, Period, Quantity, to_relative_reference
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import PARSE_ERRORS
from cds_service.fhir.parsing.medications.dosage import (
    DailyDose,
    add_days,
    build_stages,
    compute_supply_days,
    convert_to_days,
    find_max_mg,
    has_multi_strength_sig,
    infer_dose_from_supply,
    is_as_needed,
    read_daily_dose,
    read_supply_mg,
)
from cds_service.fhir.parsing.medications.ingredients import identify_drugs
from cds_service.fhir.parsing.medications.reasons import (
    is_non_adherent,
    is_not_tolerated,
    read_indication,
)

_NEVER_GIVEN_STATUSES = frozenset({"entered-in-error", "cancelled", "draft", "intended"})
_NOT_DISPENSED_STATUSES = frozenset({"preparation", "declined"})
_INTERRUPTED_FILL_STATUSES = frozenset({"in-progress", "on-hold", "stopped"})
_STOPPED_STATUSES = frozenset({"stopped", "on-hold", "not-taken"})
# `build_stages` splits a titration only if it has a start. This date is never output.
_PLACEHOLDER_START = date(2000, 1, 1)

PrescriptionStatus = Literal["active", "completed", "stopped"]


class _CommonFields(NamedTuple):
    """The values that orders, statements and fills store under different element names."""

    kind: RecordKind
    period: Period
    quantity: Quantity | None = None
    supply_days: float | None = None
    fill_count: int = 1
    stop_reasons: Sequence[Concept] = ()


def may_have_been_given(record: resources.DrugRecord) -> bool:
    """Returns False if `record` shows that the drug was never ordered or dispensed.

    A proposal returns True, because some importers store every drug as one.
    """
    if isinstance(record, resources.MedicationRequest) and (
        record.do_not_perform or record.intent == "option"
    ):
        return False
    if isinstance(record, resources.MedicationDispense) and (
        record.status in _NOT_DISPENSED_STATUSES
        or (record.status in _INTERRUPTED_FILL_STATUSES and not record.when_handed_over)
    ):
        return False
    return record.status not in _NEVER_GIVEN_STATUSES


def _get_record_date(record: resources.DrugRecord) -> str:
    if isinstance(record, resources.MedicationDispense):
        return record.when_handed_over or record.when_prepared
    if isinstance(record, resources.MedicationStatement):
        return record.date_asserted
    return record.authored_on if isinstance(record, resources.MedicationRequest) else ""


def get_record_or_start_date(record: resources.DrugRecord) -> str:
    return _get_record_date(record) or _extract_common_fields(record).period.start


def _extract_common_fields(record: resources.DrugRecord) -> _CommonFields:
    if isinstance(record, resources.MedicationStatement):
        period = record.effective_period or Period(record.effective_date_time)
        return _CommonFields("statement", period, stop_reasons=record.status_reason)
    if isinstance(record, resources.MedicationDispense):
        return _CommonFields("fill", Period(), record.quantity, convert_to_days(record.days_supply))
    order = (
        record if isinstance(record, resources.MedicationRequest) else resources.MedicationRequest()
    )
    dispense_request = order.dispense_request or resources.DispenseRequest()
    return _CommonFields(
        _classify_request(order),
        dispense_request.validity_period or Period(),
        dispense_request.quantity,
        convert_to_days(dispense_request.expected_supply_duration),
        1 + max(dispense_request.number_of_repeats_allowed, 0),
        [order.status_reason] if order.status_reason else (),
    )


def _classify_request(request: resources.MedicationRequest) -> RecordKind:
    if request.intent == "plan":
        requester = to_relative_reference(request.requester.reference) if request.requester else ""
        is_self_prescribed = requester.startswith(("Patient/", "RelatedPerson/"))
        if request.reported_boolean or request.reported_reference or is_self_prescribed:
            return "reported"
    return "proposal" if request.intent == "proposal" else "order"


def _classify_status(record: resources.DrugRecord) -> PrescriptionStatus:
    if record.status in _STOPPED_STATUSES:
        return "stopped"
    # A MedicationDispense is "completed" at handover, when the patient starts to take the supply.
    is_fill = isinstance(record, resources.MedicationDispense)
    return "completed" if record.status == "completed" and not is_fill else "active"


def _is_as_needed_only(dosages: Sequence[Dosage]) -> bool:
    return bool(dosages) and all(map(is_as_needed, dosages))


@dataclass(frozen=True, slots=True)
class PrescriptionParser:
    """Parses drug records, and resolves their references to Medications and Conditions."""

    content: Content
    calendar: Calendar
    medications: Mapping[str, resources.Medication]
    conditions: Mapping[str, resources.Condition]
    resolve_reference: Callable[[str], str]

    def parse_record(self, record: resources.DrugRecord, source: str) -> list[Prescription]:
        """Returns one Prescription for each mapped ingredient of the drug."""
        drugs = identify_drugs(record, self.medications, self.content)
        if not drugs:
            return []
        calendar = self.calendar
        fields, status = _extract_common_fields(record), _classify_status(record)
        record_date = calendar.parse_first_day(_get_record_date(record))
        dosages = record.dosage_instruction
        if not dosages and record.medication_codeable_concept:
            # The name of a reported drug often includes its sig, as in "sertraline 50 mg daily".
            dosages = (Dosage(text=record.medication_codeable_concept.text),)
        dosage_stages = build_stages(
            dosages, self._find_start_date(record, fields, record_date), calendar
        )
        start, end = dosage_stages[0].start, dosage_stages[-1].end
        is_as_needed_only = _is_as_needed_only(dosages)
        is_multi_strength = has_multi_strength_sig(dosages)
        latest_stop_date = (
            None if status == "active" else self._find_latest_stop_date(record, fields, record_date)
        )
        stop_reasons = () if status == "active" else fields.stop_reasons
        has_non_adherence = is_non_adherent(record, stop_reasons)
        indication = read_indication(
            record, dosages, self.resolve_reference, self.conditions, self.content
        )
        if fields.kind == "proposal":
            start = None
        is_dated = start and all(stage.start for stage in dosage_stages)
        if not is_dated:
            # The current stage is unknown, so any stage's dose may be the current dose.
            dosage_stages = build_stages(dosages, _PLACEHOLDER_START, calendar)
        # An active order that was entered late may not have been filled until `record_date`.
        supply_start = (
            max(start, record_date) if start and record_date and status == "active" else start
        )

        prescriptions = []
        for drug in drugs:
            is_combination = len(drugs) > 1
            readings = [
                read_daily_dose(stage.dosages, drug, is_combination) for stage in dosage_stages
            ]
            if not is_dated and len(readings) > 1:
                readings = [DailyDose(None, find_max_mg(reading.upper_mg for reading in readings))]
            supply_days = fields.supply_days
            fill_mg = read_supply_mg(fields.quantity, supply_days, drug, is_combination)
            total_supply_days = supply_days and supply_days * fields.fill_count
            if fill_mg and not is_as_needed_only and (is_dated or len(dosage_stages) == 1):
                doses = [reading.supported_mg for reading in readings]
                if not supply_days:
                    # Part of a multi-strength dose comes from another record's supply.
                    total_supply_days = (
                        None
                        if is_multi_strength
                        else compute_supply_days(fill_mg * fields.fill_count, dosage_stages, doses)
                    )
                elif doses == [None]:
                    instructions = record.dosage_instruction
                    readings = [
                        infer_dose_from_supply(
                            readings[0], fill_mg, supply_days, instructions, drug
                        )
                    ]
            doses = [None if has_non_adherence else reading.supported_mg for reading in readings]
            upper_doses = [reading.upper_mg for reading in readings]
            supply_end = add_days(supply_start, total_supply_days)
            last_day, supply_end = self._find_end_dates(end, supply_end, fields, status)
            if status == "stopped" and last_day and last_day > (calendar.today or date.max):
                # On a live chart, a stopped drug ended before its planned `last_day`.
                last_day = None
            later_stage_doses = zip(dosage_stages[1:], doses[1:], strict=True) if is_dated else ()
            prescriptions.append(
                Prescription(
                    drug.ingredient,
                    source,
                    start,
                    last_day,
                    doses[0],
                    status,
                    drug.has_other_indication,
                    kind=fields.kind,
                    authored_date=record_date,
                    supply_end=supply_end,
                    latest_stop_date=latest_stop_date,
                    later_doses=tuple(
                        DoseStep(stage.start, mg) for stage, mg in later_stage_doses if stage.start
                    ),
                    strength_mg=None if drug.is_liquid or is_multi_strength else drug.strength_mg,
                    is_as_needed=is_as_needed_only,
                    # Depression Conditions are read, so an unread one is probably not depression.
                    reason="other" if indication == "unread" else indication,
                    is_reason_unread=indication == "unread",
                    is_not_tolerated=is_not_tolerated(stop_reasons),
                    is_non_adherent=has_non_adherence,
                    is_branded=drug.is_branded,
                    upper_doses=() if upper_doses == doses else tuple(upper_doses),
                )
            )
        return prescriptions

    def parse_undated_record(self, record: resources.DrugRecord, source: str) -> list[Prescription]:
        """Parses only the undated fields, so that an invalid date cannot hide an MAOI.

        Proposals, as-needed use and non-adherence are kept, so that the drug cannot count as a
        mood stabiliser that is taken.
        """
        try:
            drugs = identify_drugs(record, self.medications, self.content)
        except PARSE_ERRORS:
            return []
        status = _classify_status(record)
        is_proposal = isinstance(record, resources.MedicationRequest) and (
            _classify_request(record) == "proposal"
        )
        return [
            Prescription(
                drug.ingredient,
                source,
                start=None,
                status=status,
                has_other_indication=drug.has_other_indication,
                kind="proposal" if is_proposal else "order",
                is_as_needed=_is_as_needed_only(record.dosage_instruction),
                is_non_adherent=is_non_adherent(record, stop_reasons=()),
            )
            for drug in drugs
        ]

    def _find_start_date(
        self, record: resources.DrugRecord, fields: _CommonFields, record_date: date | None
    ) -> date | None:
        """Prefers the start of `fields.period`, because `record_date` may be the entry date."""
        period_start = self.calendar.parse_date(fields.period.start)
        if fields.kind in ("statement", "reported"):
            # For a report, `record_date` is only an upper bound on the start.
            return period_start.first_day if period_start and record.status != "not-taken" else None
        if period_start is None or (
            record_date and period_start.first_day <= record_date <= period_start.last_day
        ):
            return record_date
        return period_start.first_day

    def _find_end_dates(
        self,
        dosage_end: date | None,
        supply_end: date | None,
        fields: _CommonFields,
        status: PrescriptionStatus,
    ) -> tuple[date | None, date | None]:
        """Returns the stated last day of use, and the day on which the supply ends."""
        period_end = self.calendar.parse_last_day(fields.period.end)
        if fields.kind == "statement":
            return dosage_end or period_end, None
        # Discontinuing an order shortens `validityPeriod`; otherwise that only limits the refills.
        if status != "active" and period_end and (supply_end is None or period_end <= supply_end):
            return dosage_end or period_end, supply_end
        return dosage_end, supply_end or period_end

    def _find_latest_stop_date(
        self, record: resources.DrugRecord, fields: _CommonFields, record_date: date | None
    ) -> date | None:
        """Returns a day by which the drug had been stopped, for use if no stop date is stated."""
        if fields.kind == "statement":
            if record_date:
                return record_date
            is_not_taken = record.status == "not-taken"
            if is_not_taken and (
                period_start := self.calendar.parse_first_day(fields.period.start)
            ):
                return period_start
        return self.calendar.parse_first_day(record.meta.last_updated) if record.meta else None
