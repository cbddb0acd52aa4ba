"""The treatment history that the `progress` finding displays."""

from datetime import date
from typing import Literal

from msgspec import Struct

from cds_service.domain.course import TrialEnding, TrialOutcome
from cds_service.domain.findings.base import Reason
from cds_service.domain.findings.drugs import Dose

ScreenKind = Literal["screened", "screened_bipolar", "screened_unread", "screened_again"]


class PositiveScreen(Reason, frozen=True, tag="positive_screen"):
    kind: ScreenKind
    instrument: str
    total: int | None
    day: date


class ScoreChange(Struct, frozen=True, tag="score_change"):
    start_day: date
    start_total: int
    latest_day: date
    latest_total: int


class ScoreConflict(Struct, frozen=True, tag="score_conflict"):
    """The record gives several totals for one day, of which `total` is used."""

    instrument: str
    day: date
    total: int | None
    conflicting_totals: tuple[int, ...]


class RecordedDiagnosis(Struct, frozen=True, tag="recorded_diagnosis"):
    group: str


class Recurrence(Struct, frozen=True, tag="recurrence"):
    start: date


class DrugStart(Struct, frozen=True, tag="drug_start"):
    name: str
    day: date
    total: int | None = None
    """The score on that day, for a drug that was not the episode's first treatment."""


class CurrentDrugs(Struct, frozen=True, tag="current_drugs"):
    doses: tuple[tuple[Dose, date], ...]
    """Each dose with its first day."""
    is_additional: bool
    """True if the headline names another drug."""


class UnjudgedDrugs(Struct, frozen=True, tag="unjudged_drugs"):
    kind: Literal["other_reason", "not_started"]
    names: tuple[str, ...]


class UncountedDrugs(Struct, frozen=True, tag="uncounted_drugs"):
    """Current antidepressants that are not trials."""

    doses: tuple[Dose, ...]
    is_start_known: bool


class TherapySessions(Struct, frozen=True, tag="therapy_sessions"):
    group: str
    session_count: int
    last_day: date


class EndedTrial(Struct, frozen=True):
    name: str
    ending: TrialEnding | None
    day: date
    """Its end or, if `ending` is `lapsed`, its last order."""
    outcome: TrialOutcome | None


class EndedTrials(Struct, frozen=True, tag="ended_trials"):
    trials: tuple[EndedTrial, ...]


class ExistingReferral(Struct, frozen=True, tag="existing_referral"):
    service: Literal["psychiatry", "therapy"]


class IntakeUnverified(Struct, frozen=True, tag="intake_unverified"):
    """The drugs are known from orders, which do not show that they were taken."""


HistoryEntry = (
    PositiveScreen
    | ScoreChange
    | ScoreConflict
    | RecordedDiagnosis
    | Recurrence
    | DrugStart
    | CurrentDrugs
    | UnjudgedDrugs
    | UncountedDrugs
    | TherapySessions
    | EndedTrials
    | ExistingReferral
    | IntakeUnverified
)


class TreatmentHistory(Reason, frozen=True, tag="treatment_history"):
    entries: tuple[HistoryEntry, ...]
