"""Reads a Condition's onset, recorded and abatement dates, in each of their FHIR data types."""

import re
from collections.abc import Set
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from msgspec import convert

from cds_service.domain.values import PartialDate
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Element, Period, Quantity, Range
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import PARSE_ERRORS
from cds_service.json_decoding import DECODE_ERRORS

RECURRENCE_STATUSES = frozenset({"recurrence", "relapse"})
_ASSERTED_DATE_URL = "http://hl7.org/fhir/StructureDefinition/condition-assertedDate"
# EHRs store an unknown date as a placeholder, such as 1900-01-01 or the Unix epoch.
_MAX_PLACEHOLDER_DATE, _UNIX_EPOCH = date(1901, 1, 1), date(1970, 1, 1)
_DAYS_BY_AGE_UNIT = {"a": 365.25, "yr": 365.25, "year": 365.25, "mo": 30.44, "month": 30.44}
# A year that no "mg" follows, with its month and day if they are in ISO 8601 order.
_DATE_IN_TEXT = re.compile(r"\b(?:19|20)\d\d(?:-\d\d){0,2}(?![\d-]| ?mg)")
# Text with one of these may also describe a later event: "last night; prior attempt 2019".
_RELATIVE_TIME = re.compile(
    r"\b(?:prior|previous|again|last|this|ago|recent|today|tonight|yesterday)", re.IGNORECASE
)


class _DateExtension(Element):
    url: str = ""
    value_date_time: str = ""
    value_date: str = ""


class ConditionDates(NamedTuple):
    recorded: PartialDate | None
    onset: date | None
    abated: date | None
    event: PartialDate | None
    """The range of days in which the diagnosed event, such as an overdose, occurred."""
    updated: date | None


def read_condition_dates(
    condition: resources.Condition,
    statuses: Set[str],
    calendar: Calendar,
    birth_date: PartialDate | None,
) -> ConditionDates:
    """Returns the dates of `condition`, whose `clinicalStatus` codes are `statuses`.

    Raises one of `PARSE_ERRORS` for a malformed date. An unreadable age or string is ignored.
    """
    onset = _read_onset(condition, calendar) or _read_approximate_date(
        condition.onset_age, condition.onset_range, condition.onset_string, calendar, birth_date
    )
    asserted_date = calendar.parse_date(_get_asserted_date(condition))
    entry_date = calendar.parse_date(condition.recorded_date)
    period = condition.abatement_period or Period()
    abatement_date = calendar.parse_last_day(
        condition.abatement_date_time or period.end or period.start
    )
    approximate_end = _read_approximate_date(
        condition.abatement_age,
        condition.abatement_range,
        condition.abatement_string,
        calendar,
        birth_date,
    )
    update_date = None
    with suppress(*PARSE_ERRORS):
        if condition.meta and condition.meta.last_updated:
            update_date = calendar.parse_last_day(convert(condition.meta.last_updated, str))

    recorded_date = entry_date or asserted_date
    # A placeholder date must not move a recent event into the past.
    start_date = next(
        (
            candidate
            for candidate in (onset, asserted_date)
            if candidate and _is_plausible_date(candidate.last_day, birth_date)
        ),
        None,
    )
    end_date = abatement_date or (approximate_end.last_day if approximate_end else None)
    has_recurred = not statuses.isdisjoint(RECURRENCE_STATUSES)
    is_reopened = (
        "active" in statuses and entry_date and end_date and end_date < entry_date.first_day
    )
    if has_recurred or is_reopened or (end_date and not _is_plausible_date(end_date, birth_date)):
        # The abatement date belongs to an earlier episode, or is a placeholder.
        abatement_date = end_date = None
    event_date = start_date or entry_date
    if has_recurred and start_date and entry_date and start_date.last_day < entry_date.first_day:
        event_date = entry_date
    elif not start_date and entry_date and end_date and end_date < entry_date.first_day:
        event_date = PartialDate(end_date, end_date)
    if event_date:
        # An event precedes its recording and abatement, which narrows the range of a year or age.
        upper_bounds = (
            event_date.last_day,
            recorded_date and recorded_date.last_day,
            end_date,
            update_date,
        )
        last_day = min(bound for bound in upper_bounds if bound and bound >= event_date.first_day)
        event_date = PartialDate(event_date.first_day, last_day, event_date.epoch_seconds)
    return ConditionDates(
        recorded_date or event_date or onset,
        onset.first_day if onset else None,
        abatement_date,
        event_date,
        update_date,
    )


def _is_plausible_date(day: date, birth_date: PartialDate | None) -> bool:
    """Returns False for a placeholder date, or one that is not after `birth_date`."""
    return day != _UNIX_EPOCH and day > max(
        birth_date.first_day if birth_date else date.min, _MAX_PLACEHOLDER_DATE
    )


def _read_onset(condition: resources.Condition, calendar: Calendar) -> PartialDate | None:
    period = condition.onset_period or Period()
    start, end = calendar.parse_date(condition.onset_date_time or period.start), None
    with suppress(ValueError):
        end = calendar.parse_date(period.end)
    if start and end and start.last_day < end.last_day:
        return PartialDate(start.first_day, end.last_day)
    return start or end


def _get_asserted_date(condition: resources.Condition) -> str:
    with suppress(*DECODE_ERRORS):
        for extension in convert(condition.extension or [], list[_DateExtension]):
            if extension.url == _ASSERTED_DATE_URL:
                return extension.value_date_time or extension.value_date
    return ""


def _read_approximate_date(
    age: object, age_range: object, text: object, calendar: Calendar, birth_date: PartialDate | None
) -> PartialDate | None:
    """Returns the dates from the Age, Range or string form of `onset[x]` or `abatement[x]`."""
    if not (age or age_range or text):
        return None
    with suppress(*PARSE_ERRORS):
        if text:
            text = convert(text, str)
            dates = [] if _RELATIVE_TIME.search(text) else _DATE_IN_TEXT.findall(text)
            return calendar.parse_date(max(dates, default=""))
        if birth_date and age:
            return _convert_age_to_dates(convert(age, Quantity, strict=False), birth_date)
        if birth_date and age_range:
            ages = convert(age_range, Range, strict=False)
            low_dates = _convert_age_to_dates(ages.low, birth_date)
            high_dates = _convert_age_to_dates(ages.high, birth_date)
            if low_dates and high_dates and low_dates.first_day <= high_dates.last_day:
                return PartialDate(low_dates.first_day, high_dates.last_day)
    return None


def _convert_age_to_dates(age: Quantity | None, birth_date: PartialDate) -> PartialDate | None:
    """Returns the range of days on which the patient was `age` old, to within a day."""
    if age is None or age.value is None or age.value < 0 or age.comparator:
        return None
    unit_days = _DAYS_BY_AGE_UNIT.get((age.code or age.unit).lower().removesuffix("s"))
    if unit_days is None:
        return None
    return PartialDate(
        birth_date.first_day + timedelta(int(age.value * unit_days)),
        birth_date.last_day + timedelta(int((age.value + 1) * unit_days)),
    )
