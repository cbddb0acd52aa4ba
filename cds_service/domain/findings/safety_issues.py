"""The results of the drug safety checks, for current drugs and draft orders alike."""

from datetime import date
from typing import Literal

from msgspec import Struct

from cds_service.domain.findings.base import Indicator, NextStep, Reason, StableValue
from cds_service.domain.findings.drugs import TrialPeriod

ExposureStatus = Literal["current", "draft", "planned", "washout", "overdue", "undated"]
"""The most urgent first."""


class SafetyIssue(Reason, frozen=True, kw_only=True):
    """The fields that every check returns. A subclass adds the values of its own kind."""

    ingredients: tuple[str, ...]
    """The drug that was checked, then any drugs that it conflicts with."""
    severity: Indicator = "warning"
    draft_sources: tuple[str, ...] = ()
    """The draft orders that the clinician may remove to resolve it."""

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return (self.ingredients,)


class MaoiInteraction(SafetyIssue, frozen=True, tag="maoi_interaction"):
    """Two drugs overlap, washout included, and one is an MAOI. The fields describe the second."""

    exposure_status: ExposureStatus
    washout_end: date = date.max
    """The first day after its washout."""
    first_dose_on: date = date.min
    last_dose_on: date = date.max
    washout_days: int = 0
    has_conflicting_dates: bool = False
    may_be_urgent: bool = False
    """One of the two treats another illness, such as an infection, that may be unable to wait."""

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, self.exposure_status


class SeizureRisk(SafetyIssue, frozen=True, tag="seizure_risk"):
    """Bupropion with a diagnosis that raises the risk. `critical` is a contraindication."""

    condition_groups: tuple[str, ...]

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, self.condition_groups


class DuplicateProduct(SafetyIssue, frozen=True, tag="duplicate_product"):
    """Two products contain the same ingredient."""


class DuplicateReuptakeInhibitor(SafetyIssue, frozen=True, tag="duplicate_reuptake_inhibitor"):
    includes_herbal: bool


class InadequateStabiliser(Struct, frozen=True):
    ingredient: str
    is_bipolar_2_only: bool = False
    daily_mg: float | None = None


class MissingMoodStabiliser(SafetyIssue, frozen=True, tag="missing_mood_stabiliser"):
    """An antidepressant in bipolar illness, with no drug that protects against mania."""

    is_certain: bool
    """False if an unread drug or dose could give that protection."""
    inadequate_drugs: tuple[InadequateStabiliser, ...]

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, tuple(
            (drug.ingredient, drug.is_bipolar_2_only, drug.daily_mg)
            for drug in self.inadequate_drugs
        )


class DrugAllergy(SafetyIssue, frozen=True, tag="drug_allergy"):
    recorded_ingredient: str
    """The ordered ingredient, or one that is closely related to it."""
    reaction: Literal["allergy", "anaphylaxis"]
    drug_class: str | None
    """Set if the record names this class, and not `recorded_ingredient` itself."""
    is_inactive: bool

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, self.recorded_ingredient, self.reaction, self.drug_class


class DrugNotTolerated(SafetyIssue, frozen=True, tag="drug_not_tolerated"):
    recorded_ingredient: str
    """The ordered ingredient, or one that is closely related to it."""
    stopped_on: date | None

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, self.recorded_ingredient, self.stopped_on


class DrugAlreadyFailed(SafetyIssue, frozen=True, tag="drug_already_failed"):
    trial: TrialPeriod


class DoseAboveAgeLimit(SafetyIssue, frozen=True, tag="dose_above_age_limit"):
    daily_mg: float
    limit_mg: float
    is_upper_reading: bool
    """The record allows several doses, and `daily_mg` is the highest."""

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, self.daily_mg


class OverdoseRisk(SafetyIssue, frozen=True, tag="overdose_risk"):
    """A drug that is toxic in overdose, for a patient who has self-harmed."""


class SuicidalityReviewDue(SafetyIssue, frozen=True, tag="suicidality_review_due"):
    """A young adult is starting a first antidepressant."""

    due_on: date
    is_overdue: bool

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, self.is_overdue


class EarlyDiscontinuation(SafetyIssue, frozen=True, tag="early_discontinuation"):
    """The drug ends before the continuation phase of a remission does."""

    ends_on: date
    continue_until: date
    is_drafted_stop: bool
    """A draft stops the drug. Otherwise its order expires."""

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredients, self.is_drafted_stop


class SpecialistReviewNeeded(SafetyIssue, frozen=True, tag="specialist_review_needed"):
    """An antidepressant is being started despite one of `Course.cautions`."""

    caution: str

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return (self.caution,)


PriorTrialIssue = DrugAllergy | DrugNotTolerated | DrugAlreadyFailed
Precaution = (
    MaoiInteraction
    | SeizureRisk
    | DuplicateProduct
    | DuplicateReuptakeInhibitor
    | DoseAboveAgeLimit
    | OverdoseRisk
    | SuicidalityReviewDue
    | EarlyDiscontinuation
    | SpecialistReviewNeeded
)
"""The issues that the `progress` finding can hold."""
AnySafetyIssue = Precaution | PriorTrialIssue | MissingMoodStabiliser


class ResolveIssue(NextStep, frozen=True, tag="resolve_issue"):
    """Apply the one remedy that the kind of `issue` has."""

    issue: AnySafetyIssue


class AwaitWashout(NextStep, frozen=True, tag="await_washout"):
    """Do not start the drafted drug before `start_on`."""

    start_on: date


class SeparateDrugs(NextStep, frozen=True, tag="separate_drugs"):
    """Leave `washout_days` between `ingredient` and the drafted drug."""

    ingredient: str
    washout_days: int
    must_confirm_last_dose: bool
