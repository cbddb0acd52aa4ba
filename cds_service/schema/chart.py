"""The JSON of a chart and its draft orders, as the card log stores it."""

from collections.abc import Mapping
from datetime import date
from typing import Self

from msgspec import Struct

from cds_service.domain import chart, values
from cds_service.schema.assessment import Gap
from cds_service.schema.course import DoseStep
from cds_service.schema.predictions import Interval, convert_allowed_values


class PartialDate(Struct, frozen=True, gc=False):
    first: date
    last: date
    instant: float

    @classmethod
    def from_domain(cls, partial_date: values.PartialDate) -> Self:
        return cls(
            first=partial_date.first_day,
            last=partial_date.last_day,
            instant=partial_date.epoch_seconds,
        )


class Person(Struct, frozen=True, gc=False):
    born: PartialDate | None
    deceased: bool
    died: date | None
    traits: Mapping[str, frozenset[str]]
    simulated: bool

    @classmethod
    def from_domain(cls, person: chart.Person) -> Self:
        return cls(
            born=PartialDate.from_domain(person.birth_date) if person.birth_date else None,
            deceased=person.is_deceased,
            died=person.death_date,
            traits=person.traits,
            simulated=person.is_simulated,
        )


class Answer(Struct, frozen=True, gc=False):
    slot: str
    value: Interval | frozenset[str] | None
    when: PartialDate | None
    source: str
    final: bool
    declined: bool

    @classmethod
    def from_domain(cls, answer: chart.Answer) -> Self:
        return cls(
            slot=answer.slot,
            value=None if answer.value is None else convert_allowed_values(answer.value),
            when=PartialDate.from_domain(answer.effective_date) if answer.effective_date else None,
            source=answer.source,
            final=answer.is_final,
            declined=answer.is_declined,
        )


class AppEntry(Struct, frozen=True, gc=False):
    author: str
    form: str
    when: PartialDate
    sources: tuple[str, ...]

    @classmethod
    def from_domain(cls, entry: chart.AppEntry) -> Self:
        return cls(
            author=entry.author,
            form=entry.form_id,
            when=PartialDate.from_domain(entry.effective_date),
            sources=entry.sources,
        )


class Diagnosis(Struct, frozen=True, gc=False):
    group: str
    source: str
    recorded: PartialDate | None
    onset: date | None
    abated: date | None
    status: str
    episode: str | None
    remission: str | None
    psychotic: bool
    bipolar_2: bool
    event: PartialDate | None
    follow_up: bool
    updated: date | None

    @classmethod
    def from_domain(cls, diagnosis: chart.Diagnosis) -> Self:
        recorded_date = diagnosis.recorded_date
        return cls(
            group=diagnosis.group,
            source=diagnosis.source,
            recorded=PartialDate.from_domain(recorded_date) if recorded_date else None,
            onset=diagnosis.onset_date,
            abated=diagnosis.abatement_date,
            status=diagnosis.status,
            episode=diagnosis.episode,
            remission=diagnosis.remission,
            psychotic=diagnosis.is_psychotic,
            bipolar_2=diagnosis.is_bipolar_2,
            event=PartialDate.from_domain(diagnosis.event_date) if diagnosis.event_date else None,
            follow_up=diagnosis.is_follow_up,
            updated=diagnosis.last_updated,
        )


class Prescription(Struct, frozen=True, gc=False):
    ingredient: str
    source: str
    start: date | None
    end: date | None
    daily_mg: float | None
    status: str
    other_indication: bool
    kind: str
    written: date | None
    runs_out: date | None
    stopped_by: date | None
    later_doses: tuple[DoseStep, ...]
    strength_mg: float | None
    as_needed: bool
    reason: str | None
    not_tolerated: bool
    non_adherent: bool
    branded: bool
    upper_doses: tuple[float | None, ...]
    reason_unread: bool

    @classmethod
    def from_domain(cls, record: chart.Prescription) -> Self:
        return cls(
            ingredient=record.ingredient,
            source=record.source,
            start=record.start,
            end=record.end,
            daily_mg=record.daily_mg,
            status=record.status,
            other_indication=record.has_other_indication,
            kind=record.kind,
            written=record.authored_date,
            runs_out=record.supply_end,
            stopped_by=record.latest_stop_date,
            later_doses=tuple(map(DoseStep.from_domain, record.later_doses)),
            strength_mg=record.strength_mg,
            as_needed=record.is_as_needed,
            reason=record.reason,
            not_tolerated=record.is_not_tolerated,
            non_adherent=record.is_non_adherent,
            branded=record.is_branded,
            upper_doses=record.upper_doses,
            reason_unread=record.is_reason_unread,
        )


class Intolerance(Struct, frozen=True, gc=False):
    ingredient: str
    source: str
    day: date | None
    drug_class: str | None
    anaphylaxis: bool
    inactive: bool

    @classmethod
    def from_domain(cls, intolerance: chart.Intolerance) -> Self:
        return cls(
            ingredient=intolerance.ingredient,
            source=intolerance.source,
            day=intolerance.day,
            drug_class=intolerance.drug_class,
            anaphylaxis=intolerance.has_anaphylaxis,
            inactive=intolerance.is_inactive,
        )


class Procedure(Struct, frozen=True, gc=False):
    group: str
    source: str
    day: date | None

    @classmethod
    def from_domain(cls, procedure: chart.MappedProcedure) -> Self:
        return cls(group=procedure.group, source=procedure.source, day=procedure.day)


class Draft(Struct, frozen=True, gc=False):
    source: str
    selected: bool
    prescription: Prescription | None
    procedure: Procedure | None

    @classmethod
    def from_domain(cls, draft: chart.Draft) -> Self:
        prescription = draft.prescription
        return cls(
            source=draft.source,
            selected=draft.is_selected,
            prescription=Prescription.from_domain(prescription) if prescription else None,
            procedure=Procedure.from_domain(draft.procedure) if draft.procedure else None,
        )


class Chart(Struct, frozen=True, gc=False):
    patient: str
    person: Person
    answers: tuple[Answer, ...]
    diagnoses: tuple[Diagnosis, ...]
    prescriptions: tuple[Prescription, ...]
    procedures: tuple[Procedure, ...]
    gaps: tuple[Gap, ...]
    other_patients: int
    intolerances: tuple[Intolerance, ...]
    requests: tuple[Procedure, ...]
    text_answers: tuple[Answer, ...]
    text_diagnoses: tuple[Diagnosis, ...]
    app_entries: tuple[AppEntry, ...]
    replaced_answers: tuple[Answer, ...]

    @classmethod
    def from_domain(cls, patient_chart: chart.Chart) -> Self:
        return cls(
            patient=patient_chart.patient_id,
            person=Person.from_domain(patient_chart.person),
            answers=tuple(map(Answer.from_domain, patient_chart.answers)),
            diagnoses=tuple(map(Diagnosis.from_domain, patient_chart.diagnoses)),
            prescriptions=tuple(map(Prescription.from_domain, patient_chart.prescriptions)),
            procedures=tuple(map(Procedure.from_domain, patient_chart.procedures)),
            gaps=tuple(map(Gap.from_domain, patient_chart.gaps)),
            other_patients=patient_chart.other_patient_resource_count,
            intolerances=tuple(map(Intolerance.from_domain, patient_chart.intolerances)),
            requests=tuple(map(Procedure.from_domain, patient_chart.requested_procedures)),
            text_answers=tuple(map(Answer.from_domain, patient_chart.text_answers)),
            text_diagnoses=tuple(map(Diagnosis.from_domain, patient_chart.text_diagnoses)),
            app_entries=tuple(map(AppEntry.from_domain, patient_chart.app_entries)),
            replaced_answers=tuple(map(Answer.from_domain, patient_chart.replaced_answers)),
        )
