"""Parses Conditions into Diagnoses, and Procedures and ServiceRequests into MappedProcedures."""

from collections.abc import Iterator, Sequence
from typing import Literal

from cds_service.content.catalog import Content
from cds_service.content.terminology import ConditionCode
from cds_service.domain import chart
from cds_service.domain.values import PartialDate
from cds_service.fhir.datatypes import Coding, Concept, Period
from cds_service.fhir.dates import Calendar
from cds_service.fhir.parsing.answers.form_items import find_coded_slot
from cds_service.fhir.parsing.conditions.dates import (
    RECURRENCE_STATUSES,
    ConditionDates,
    read_condition_dates,
)
from cds_service.fhir.parsing.conditions.diagnosis_codes import find_condition_codes
from cds_service.fhir.parsing.conditions.diagnosis_text import classify_concept_text
from cds_service.fhir.parsing.statuses import read_statuses
from cds_service.fhir.resources import Condition, Procedure, ServiceRequest

_NOT_DIAGNOSED_STATUSES = frozenset({"refuted", "entered-in-error", "differential"})
_ENDED_STATUSES = frozenset({"resolved", "remission", "inactive"})
_ONGOING_STATUSES = RECURRENCE_STATUSES | {"active"}
_NOT_PERFORMED_STATUSES = frozenset({"entered-in-error", "not-done", "preparation", "revoked"})

type _Status = Literal["active", "ended", "unstated"]


def classify_condition(
    concept: Concept, content: Content, year: int | None = None
) -> tuple[list[ConditionCode], list[ConditionCode]]:
    """Returns the entries for the codes of `concept`, and those that only its text adds."""
    mapped_codes = find_condition_codes(concept.coding, content, concept.text)
    return mapped_codes, classify_concept_text(concept, mapped_codes, content, year)


def read_diagnoses(
    condition: Condition,
    source: str,
    content: Content,
    calendar: Calendar,
    birth_date: PartialDate | None,
) -> tuple[list[chart.Diagnosis], list[chart.Diagnosis]]:
    """Returns the coded diagnoses, and the diagnoses that are matched by text alone."""
    if read_statuses(condition.verification_status) & _NOT_DIAGNOSED_STATUSES:
        return [], []
    clinical_statuses = read_statuses(condition.clinical_status)
    dates = read_condition_dates(condition, clinical_statuses, calendar, birth_date)
    year = dates.recorded.first_day.year if dates.recorded else None
    mapped_codes, text_codes = classify_condition(condition.code, content, year)
    is_ideation = any(code.group in chart.IDEATION_GROUPS for code in (*mapped_codes, *text_codes))
    if is_ideation and "active" in clinical_statuses:
        # If `clinicalStatus` and `abatement[x]` disagree, ongoing ideation is the safe assumption.
        dates = dates._replace(abated=None)
    status: _Status = "active" if clinical_statuses else "unstated"
    approximate_end = (
        condition.abatement_string or condition.abatement_age or condition.abatement_range
    )
    if (
        clinical_statuses & _ENDED_STATUSES
        or dates.abated
        or (approximate_end and not clinical_statuses & _ONGOING_STATUSES)
    ):
        status = "ended"
    return (
        list(_build_diagnoses(mapped_codes, source, dates, status)),
        list(_build_diagnoses(text_codes, source, dates, status)),
    )


def _build_diagnoses(
    codes: Sequence[ConditionCode], source: str, dates: ConditionDates, status: _Status
) -> Iterator[chart.Diagnosis]:
    """Yields one Diagnosis per group in `codes`, with the most specific values of its codes."""
    # A translation, such as SNOMED CT's, lacks ICD-10-CM's character for a subsequent encounter.
    is_follow_up = any(code.follow_up for code in codes)
    for group in dict.fromkeys(code.group for code in codes):
        group_codes = [code for code in codes if code.group == group]
        yield chart.Diagnosis(
            group,
            source,
            recorded_date=dates.recorded,
            onset_date=dates.onset,
            abatement_date=dates.abated,
            status=status,
            # Alphabetical order prefers `recurrent` to `single`, and `partial` to `full`.
            episode=min((code.episode for code in group_codes if code.episode), default=None),
            remission=max((code.remission for code in group_codes if code.remission), default=None),
            is_psychotic=any(code.psychotic for code in group_codes),
            is_bipolar_2=any(code.bipolar_2 for code in group_codes),
            event_date=dates.event,
            is_follow_up=is_follow_up,
            last_updated=dates.updated,
        )


def find_procedure_group(codings: Sequence[Coding], content: Content) -> str | None:
    for coding in codings:
        codes = content.procedures.get(content.systems.get(coding.system, coding.system))
        if codes and coding.code in codes:
            return codes[coding.code]
    return None


def read_procedure(
    procedure: Procedure, source: str, content: Content, calendar: Calendar
) -> chart.MappedProcedure | None:
    group = find_procedure_group(procedure.code.coding, content)
    if group is None or procedure.status in _NOT_PERFORMED_STATUSES:
        return None
    performed_date = procedure.performed_date_time or (procedure.performed_period or Period()).start
    return chart.MappedProcedure(group, source, calendar.parse_first_day(performed_date))


def find_request_group(codings: Sequence[Coding], content: Content) -> str | None:
    """Returns the id of the requested instrument, or else the procedure group."""
    instrument = (find_coded_slot(codings, content) or "").partition(".")[0]
    return (
        instrument if instrument in content.instruments else find_procedure_group(codings, content)
    )


def read_request(
    request: ServiceRequest, source: str, content: Content, calendar: Calendar
) -> chart.MappedProcedure | None:
    group = find_request_group(request.code.coding, content)
    if group is None or request.status in _NOT_PERFORMED_STATUSES or request.do_not_perform:
        return None
    return chart.MappedProcedure(group, source, calendar.parse_first_day(request.authored_on))
