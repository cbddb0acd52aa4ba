"""The reasons and next steps of the `progress` and `trdcriteria` findings."""

from datetime import date
from typing import Literal

from msgspec import Struct

from cds_service.domain.course import ProgressState, ProgressStep
from cds_service.domain.findings.base import NextStep, Reason, StableValue
from cds_service.domain.findings.drugs import Dose, TrialPeriod


class LatestScore(Struct, frozen=True):
    instrument: str
    total: int
    start_total: int | None
    day: date | None
    """None for a current score that is compared with `start_total`."""


class OnDrug(Struct, frozen=True, tag="on_drug"):
    dose: Dose
    duration_days: int


class InTherapy(Struct, frozen=True, tag="in_therapy"):
    group: str
    session_count: int


class OtherTreatment(Struct, frozen=True, tag="other_treatment"):
    """A treatment with no single current dose to report."""

    kind: Literal[
        "on_drugs", "on_undated", "treatment_unknown", "after_course", "not_renewed", "off_drug"
    ]
    names: tuple[str, ...] = ()


CurrentTreatment = OnDrug | InTherapy | OtherTreatment
MissingScore = Literal["by_diagnosis", "scores_unread", "never_scored"]
ReportedState = ProgressState | Literal["unordered", "risk_first"]
"""`unordered` is `untreated` with unread medication statements. `risk_first` replaces a
reassuring state while self-harm needs assessing."""


class TreatmentStatus(Reason, frozen=True, tag="treatment_status"):
    state: ReportedState
    remitted_since: date | None
    score: LatestScore | MissingScore
    treatment: CurrentTreatment | None


DatedTotal = tuple[str, int | None, date | None]
"""An instrument, a total and its day."""


class ProgressBasis(Reason, frozen=True, tag="progress_basis"):
    """Not displayed: the values that the step was decided from."""

    step: ProgressStep
    latest_score: DatedTotal | None
    screen: DatedTotal | None
    daily_doses: tuple[tuple[str, float | None], ...]
    """The ingredient and mg of each current trial."""

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.step, self.latest_score, self.screen, self.daily_doses


class AwaitedModel(Reason, frozen=True, tag="awaited_model"):
    """A risk model applies, but its instrument is not on record."""

    finding_code: str
    instrument: str
    is_baseline_missed: bool
    """The model needs a baseline score, and the time for one has passed."""


class AddedStep(Struct, frozen=True):
    kind: Literal[
        "keep_treatment",
        "confirm_screen",
        "measure_now",
        "measure",
        "confirm_dose",
        "check_dose",
        "ask_drugs",
        "specialist",
        "no_abrupt_stop",
    ]
    instrument: str | None = None
    cautions: tuple[str, ...] = ()


TreatmentStepKind = (
    ProgressStep | Literal["resistant", "assess_bipolar", "confirm_start", "risk_first"]
)


class TreatmentStep(NextStep, frozen=True, tag="treatment_step"):
    """Only the fields that `kind` needs are set."""

    kind: TreatmentStepKind
    added_steps: tuple[AddedStep, ...] = ()
    instrument: str | None = None
    cautions: tuple[str, ...] = ()
    continue_until: date | None = None
    minimum_mg: float | None = None
    course_days: int | None = None


class FailedTrials(Reason, frozen=True, tag="failed_trials"):
    trials: tuple[TrialPeriod, ...]

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return tuple(trial.names for trial in self.trials)


class ResistanceQualifiers(Reason, frozen=True, tag="resistance_qualifiers"):
    """Facts that qualify the significance of `FailedTrials`."""

    is_mild: bool
    is_partial_response: bool
    augmentations: tuple[Dose, ...]
    intolerant_drugs: tuple[str, ...]
    unresolved_drugs: tuple[str, ...]


class ResistanceStep(NextStep, frozen=True, tag="resistance_step"):
    kind: Literal["refer", "specialist", "keep_treatment", "risk_first"]
