"""The part of a patient's record that the mappings recognise. It holds no name or raw resource."""

from datetime import date
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import SUPPLEMENTARY_SOURCES
from cds_service.domain.values import AllowedValues, PartialDate

DEPRESSION_GROUPS = ("mdd", "dysthymia", "depression_unspecified")
LIFELONG_GROUPS = frozenset({"bipolar_mania", "psychosis", "seizure_disorder", "anorexia_bulimia"})
IDEATION_GROUPS = frozenset({"suicidal_ideation", "self_harm_ideation", "suicide_risk"})
HISTORY_GROUPS = frozendict(
    suicide_attempt="suicide_attempt_history",
    self_harm="self_harm_history",
    overdose="self_harm_history",
)
"""Maps the condition group of a self-harm act to the group for a history of that act."""
PREGNANCY_STATUS = "pregnancy_status"
DRAFT_RESOURCE = "draft"
"""The `Gap.resource` of a gap in an unsigned order."""

Notice = Literal["", "routine", "expected"]
"""`expected` if the overlay declares the gap, `routine` if it is common to EHRs, else empty."""
RecordKind = Literal["order", "fill", "statement", "reported", "proposal"]
"""`reported` and `proposal` are MedicationRequests that do not authorise a supply."""


class Person(Struct, frozen=True):
    birth_date: PartialDate | None = None
    is_deceased: bool = False
    death_date: date | None = None
    traits: frozendict[str, frozenset[str]] = frozendict()
    """Undated fields of the Patient resource, by input name."""
    is_simulated: bool = False
    """The record is labelled as test data."""


class Answer(Struct, frozen=True, gc=False):
    slot: str
    """`{instrument}.{item or score}`, or an input's name."""
    value: AllowedValues | None
    """None where the answer was declined or could not be read."""
    effective_date: PartialDate | None
    source: str
    """The reference to its resource, as `Type/id`."""
    is_final: bool = True
    """False on an unfinished form: it is never scored, but can still disclose self-harm."""
    is_declined: bool = False

    @property
    def effective_day(self) -> date | None:
        return self.effective_date.first_day if self.effective_date else None


class AppEntry(Struct, frozen=True):
    """A form that a clinician saved through the app."""

    author: str
    form_id: str
    effective_date: PartialDate
    sources: tuple[str, ...]
    """References to the QuestionnaireResponse, then its duplicates, then its Observations."""


class Diagnosis(Struct, frozen=True, gc=False):
    group: str
    source: str
    recorded_date: PartialDate | None = None
    onset_date: date | None = None
    abatement_date: date | None = None
    status: Literal["active", "ended", "unstated"] = "unstated"
    episode: Literal["single", "recurrent"] | None = None
    remission: Literal["full", "partial"] | None = None
    is_psychotic: bool = False
    is_bipolar_2: bool = False
    event_date: PartialDate | None = None
    """The date of the event: the onset, else the first assertion, else `recorded_date`."""
    is_follow_up: bool = False
    """Whether the record describes later care for an act of self-harm, and not a new act."""
    last_updated: date | None = None
    """The date of the last change. Only an upper bound, because a data migration updates it."""

    @property
    def recorded_day(self) -> date | None:
        return self.recorded_date.first_day if self.recorded_date else None


_TOPIC_BY_GROUP = {
    **dict.fromkeys(DEPRESSION_GROUPS, "depression"),
    **dict.fromkeys((*HISTORY_GROUPS, *HISTORY_GROUPS.values()), "self_harm"),
    **dict.fromkeys(IDEATION_GROUPS, "ideation"),
    "pregnancy_ended": "pregnancy",
}


def get_topic(group: str) -> str:
    """Returns the name shared by condition groups that can describe the same record."""
    return _TOPIC_BY_GROUP.get(group, group)


class DoseStep(Struct, frozen=True, gc=False):
    start: date
    daily_mg: float | None


class Prescription(Struct, frozen=True):
    """One ingredient of an order, a pharmacy fill or a statement that a drug is taken."""

    ingredient: str
    source: str
    start: date | None
    end: date | None = None
    """The last day of use, if the record states one."""
    daily_mg: float | None = None
    status: Literal["active", "completed", "stopped"] = "active"
    has_other_indication: bool = False
    """Whether the product is marketed for another indication, as doxepin cream is."""
    kind: RecordKind = "order"
    authored_date: date | None = None
    supply_end: date | None = None
    """The day on which its supply and refills are used up."""
    latest_stop_date: date | None = None
    """The latest possible stop date, if the drug was stopped on an unknown date."""
    later_doses: tuple[DoseStep, ...] = ()
    strength_mg: float | None = None
    is_as_needed: bool = False
    reason: Literal["depression", "other"] | None = None
    is_not_tolerated: bool = False
    is_non_adherent: bool = False
    is_branded: bool = False
    """Whether the record gives a brand name, and so identifies the product."""
    upper_doses: tuple[float | None, ...] = ()
    """The upper bounds of `daily_mg` and then of `later_doses`; empty if they equal the doses."""
    is_reason_unread: bool = False
    """Whether `reason` is `other` only because the referenced Condition was not read."""

    @property
    def is_confirmed(self) -> bool:
        """If False, the drug can raise a safety finding but cannot suppress one."""
        return self.kind != "proposal" and not self.is_non_adherent

    def with_upper_doses(self) -> Prescription:
        """Returns a copy with each dose at its upper bound, for checks against dose limits."""
        if not self.upper_doses:
            return self
        initial_mg, *later_mg_values = self.upper_doses
        later_steps = (
            DoseStep(step.start, daily_mg)
            for step, daily_mg in zip(self.later_doses, later_mg_values, strict=True)
        )
        return replace(self, daily_mg=initial_mg, later_doses=tuple(later_steps), upper_doses=())

    @property
    def indication(self) -> Literal["depression", "other"] | None:
        """The indication that the product implies, else the stated `reason`."""
        return "other" if self.has_other_indication else self.reason


class Intolerance(Struct, frozen=True, gc=False):
    ingredient: str
    source: str
    day: date | None
    drug_class: str | None = None
    """Set if the record names this class, and not `ingredient` itself."""
    has_anaphylaxis: bool = False
    is_inactive: bool = False


class MappedProcedure(Struct, frozen=True, gc=False):
    """A performed or requested procedure that the mappings recognise."""

    group: str
    """A procedure group or, for a requested questionnaire, its instrument."""
    source: str
    day: date | None


class Draft(Struct, frozen=True):
    """An unsigned order that the mappings recognise."""

    source: str
    is_selected: bool
    prescription: Prescription | None = None
    procedure: MappedProcedure | None = None


class Gap(Struct, frozen=True, order=True):
    """A part of the chart that should have been read and was not."""

    source: str
    """A prefetch key, such as `observations`."""
    kind: Literal["unavailable", "partial", "unreadable", "unrecognised"]
    reason: GapReason
    cause: GapReason | None = None
    """The underlying error, if `reason` wraps one."""
    parameters: tuple[str, ...] = ()
    """The values that the text of `reason` or `cause` needs."""
    resource: str = ""
    day: date = date.min
    """The resource's date, or `date.min` if it is missing or unreadable."""
    is_active_drug: bool = False
    """Whether the resource is a drug still marked active, which can interact however old."""
    notice: Notice = ""
    """Set if the EHR causes this gap for every patient."""
    is_self_harm_answer: bool = False
    """Whether the resource is an answer about self-harm that is not known to be negative."""

    @property
    def is_draft(self) -> bool:
        return self.resource == DRAFT_RESOURCE

    @property
    def is_notice(self) -> bool:
        """Whether the gap produces only the "Not checked" line, and never a warning."""
        is_unsent = self.kind in ("unavailable", "partial")
        return bool(self.notice) or (is_unsent and self.source in SUPPLEMENTARY_SOURCES)


class Chart(Struct, frozen=True):
    patient_id: str
    person: Person = Person()
    answers: tuple[Answer, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    prescriptions: tuple[Prescription, ...] = ()
    procedures: tuple[MappedProcedure, ...] = ()
    gaps: tuple[Gap, ...] = ()
    other_patient_resource_count: int = 0
    """The number of resources that were dropped because they reference another patient."""
    intolerances: tuple[Intolerance, ...] = ()
    requested_procedures: tuple[MappedProcedure, ...] = ()
    text_answers: tuple[Answer, ...] = ()
    """Answers matched only by question text. Separate from `answers`, so no model reads them."""
    text_diagnoses: tuple[Diagnosis, ...] = ()
    """Diagnoses matched only by text. Separate from `diagnoses`, so no model reads them."""
    app_entries: tuple[AppEntry, ...] = ()
    """The entries that no correction has replaced, oldest first."""
    replaced_answers: tuple[Answer, ...] = ()
    """Answers that a correction replaced. They are displayed, but never assessed."""

    @property
    def declined_slots(self) -> frozenset[str]:
        """The slots of the inputs that the patient declined to answer."""
        return frozenset(answer.slot for answer in self.answers if answer.is_declined)

    def has_unavailable_source(self, *sources: str) -> bool:
        """Returns whether any of the prefetch keys in `sources` is unavailable."""
        return any(gap.kind == "unavailable" and gap.source in sources for gap in self.gaps)
