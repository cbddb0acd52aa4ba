"""Parses a patient's resources into the dated events that CMS159 uses."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

from cds_service.content.catalog import Content
from cds_service.domain.chart import Answer
from cds_service.domain.values import PartialDate
from cds_service.fhir.datatypes import Concept, Element, Period
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.answers.parser import AnswerReader
from cds_service.fhir.resources import Observation
from cds_service.json_decoding import DECODE_ERRORS

_TOTAL_SLOTS = ("phq-9.total", "phq-9-teen.total")
_FINAL_STATUSES = ("final", "amended", "corrected")
_ORDER_INTENTS = ("order", "original-order", "reflex-order", "filler-order", "instance-order")
_ONGOING_STATUSES = ("", "active", "recurrence", "relapse")
_HCPCS = "https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets"
_HCPCS_ALIASES = (
    "http://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets",
    "http://www.nlm.nih.gov/research/umls/hcpcs",
    "urn:oid:2.16.840.1.113883.6.285",
)
_EVENT_FIELD_BY_VALUE_SET = {
    "major_depression": "depression",
    "dysthymia": "depression",
    "bipolar": "other_illness",
    "personality_disorder": "other_illness",
    "psychosis": "other_illness",
    "developmental_disorder": "other_illness",
    "hospice_diagnosis": "end_of_life",
    "palliative_diagnosis": "end_of_life",
}


class DateRange(NamedTuple):
    first: date
    last: date

    def has_overlap(self, date_range: DateRange) -> bool:
        return self.first <= date_range.last and date_range.first <= self.last

    def contains_day(self, day: date) -> bool:
        return self.first <= day <= self.last


class _Hospitalization(Element):
    discharge_disposition: Concept | None = None


class _MeasureResource(Element):
    """The fields that the measure reads, from any of its six resource types."""

    resource_type: str
    status: str = ""
    code: Concept | None = None
    birth_date: str = ""
    deceased_date_time: str = ""
    type: tuple[Concept, ...] = ()
    period: Period | None = None
    hospitalization: _Hospitalization | None = None
    clinical_status: Concept | None = None
    verification_status: Concept | None = None
    recorded_date: str = ""
    onset_date_time: str = ""
    onset_period: Period | None = None
    abatement_date_time: str = ""
    abatement_period: Period | None = None
    performed_date_time: str = ""
    performed_period: Period | None = None
    authored_on: str = ""
    intent: str = ""
    do_not_perform: bool = False


@dataclass
class MeasureEvents:
    birth_date: PartialDate | None = None
    death_date: date | None = None
    totals: list[tuple[PartialDate, Answer]] = field(default_factory=list)
    visits: list[DateRange] = field(default_factory=list)
    depression: list[DateRange] = field(default_factory=list)
    other_illness: list[DateRange] = field(default_factory=list)
    end_of_life: list[DateRange] = field(default_factory=list)


@cache
def load_value_sets() -> dict[str, dict[str, list[str]]]:
    """Returns the codes by value set name and system. CBaseLoader keeps each code as a string."""
    text = Path(__file__).with_name("cms159_codes.yaml").read_bytes()
    codes_by_value_set: dict[str, dict[str, list[str]]] = yaml.load(text, yaml.CBaseLoader)
    return codes_by_value_set


@lru_cache(maxsize=16_384)
def _find_value_sets_for_code(system: str, code: str) -> tuple[str, ...]:
    system = _HCPCS if system in _HCPCS_ALIASES else system
    return tuple(name for name, codes in load_value_sets().items() if code in codes.get(system, ()))


def parse_measure_events(resources: Iterable[bytes], content: Content) -> MeasureEvents:
    parser = _MeasureEventParser(content)
    for raw_json in resources:
        # The population scan reports unreadable resources.
        with suppress(ValueError, *DECODE_ERRORS):
            parser.add_resource(raw_json)
    return parser.events


class _MeasureEventParser:
    def __init__(self, content: Content) -> None:
        self._content, self._calendar = content, Calendar(content.time_zone)
        self.events = MeasureEvents()

    def add_resource(self, raw_json: bytes) -> None:
        resource, events = decode(raw_json, _MeasureResource), self.events
        resource.status = resource.status.strip().lower()
        match resource.resource_type:
            case "Patient":
                events.birth_date = self._calendar.parse_date(resource.birth_date)
                events.death_date = self._calendar.parse_first_day(resource.deceased_date_time)
            case "Encounter":
                self._add_encounter(resource)
            case "Condition":
                self._add_condition(resource)
            case "Observation" if resource.status in _FINAL_STATUSES:
                self._add_observation(decode(raw_json, Observation))
            case "Procedure" if resource.status not in ("not-done", "entered-in-error", "unknown"):
                if self._find_value_sets(resource.code) & {"hospice_care", "palliative_care"}:
                    performed_time = resource.performed_date_time, resource.performed_period
                    events.end_of_life += self._parse_date_ranges(
                        *performed_time, has_ended=resource.status == "completed"
                    )
            case "ServiceRequest" if resource.status in ("active", "completed"):
                is_ordered = resource.intent in _ORDER_INTENTS and not resource.do_not_perform
                if is_ordered and "hospice_care" in self._find_value_sets(resource.code):
                    events.end_of_life += self._parse_date_ranges(resource.authored_on, None)

    def _add_encounter(self, encounter: _MeasureResource) -> None:
        type_value_sets, is_finished = (
            self._find_value_sets(*encounter.type),
            encounter.status == "finished",
        )
        discharge_value_sets = self._find_value_sets(
            (encounter.hospitalization or _Hospitalization()).discharge_disposition
        )
        is_void = encounter.status in ("cancelled", "entered-in-error", "unknown")
        for date_range in self._parse_date_ranges("", encounter.period, has_ended=is_finished):
            if is_finished and "visit" in type_value_sets:
                self.events.visits.append(date_range)
            if (
                is_finished
                and "inpatient" in type_value_sets
                and "hospice_discharge" in discharge_value_sets
            ):
                self.events.end_of_life.append(DateRange(date_range.last, date_range.last))
            if ("hospice_encounter" in type_value_sets and not is_void) or (
                "palliative_encounter" in type_value_sets and is_finished
            ):
                self.events.end_of_life.append(date_range)

    def _add_condition(self, condition: _MeasureResource) -> None:
        field_names = {
            _EVENT_FIELD_BY_VALUE_SET[name]
            for name in self._find_value_sets(condition.code)
            if name in _EVENT_FIELD_BY_VALUE_SET
        }
        if not field_names or (condition.verification_status or Concept()).code not in (
            "",
            "confirmed",
        ):
            return
        onset = condition.onset_date_time or (condition.onset_period or Period()).start
        first_day = self._calendar.parse_first_day(onset or condition.recorded_date)
        abatement = condition.abatement_period or Period()
        last_day = self._calendar.parse_last_day(
            condition.abatement_date_time or abatement.end or abatement.start
        )
        if (
            first_day
            and not last_day
            and (condition.clinical_status or Concept()).code not in _ONGOING_STATUSES
        ):
            # The condition ended on an unknown day, so it is known to hold only until it was
            # recorded.
            last_day = max(
                first_day, self._calendar.parse_first_day(condition.recorded_date) or first_day
            )
        if first_day:
            for field_name in field_names:
                getattr(self.events, field_name).append(DateRange(first_day, last_day or date.max))

    def _add_observation(self, observation: Observation) -> None:
        instant = observation.effective_date_time or observation.effective_instant
        period, code_value_sets = (
            observation.effective_period,
            self._find_value_sets(observation.code),
        )
        is_yes = "answer_yes" in self._find_value_sets(observation.value_codeable_concept)
        if "palliative_questionnaire" in code_value_sets or (
            "hospice_question" in code_value_sets and is_yes
        ):
            self.events.end_of_life += self._parse_date_ranges(instant, period)
        if effective_date := self._calendar.parse_date(
            instant or (period.start or period.end if period else "")
        ):
            reader = AnswerReader(self._content)
            reader.add_observation(observation, "", effective_date)
            self.events.totals += [
                (effective_date, answer) for answer in reader.answers if answer.slot in _TOTAL_SLOTS
            ]

    def _find_value_sets(self, *concepts: Concept | None) -> set[str]:
        return {
            *_find_value_sets_for_code(
                self._content.systems.get(coding.system, coding.system), coding.code
            )
            for concept in concepts
            if concept
            for coding in concept.coding
        }

    def _parse_date_ranges(
        self, instant: str, period: Period | None, has_ended: bool = True
    ) -> Iterator[DateRange]:
        start, end = (period.start, period.end) if period and not instant else (instant, instant)
        first_day = self._calendar.parse_first_day(start or end)
        last_day = self._calendar.parse_last_day(end or start) if end or has_ended else date.max
        if first_day and last_day:
            yield DateRange(first_day, last_day)
