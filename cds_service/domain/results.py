"""The results of an assessment: predictions and findings."""

from datetime import date as Date
from typing import Literal, get_args

from msgspec import Struct

from cds_service.domain.chart import Gap
from cds_service.domain.course import Course, Phase, Score
from cds_service.domain.findings.base import Indicator, StableValue
from cds_service.domain.findings.data_gaps import CheckRecord, UncheckedSources, UnreadRecords
from cds_service.domain.findings.drugs import RegimenChange
from cds_service.domain.findings.history import PositiveScreen, TreatmentHistory
from cds_service.domain.findings.models import (
    ModelStep,
    Prognosis,
    RiskEstimate,
    TrainedModelRun,
    TreatmentComparison,
)
from cds_service.domain.findings.progress import (
    AwaitedModel,
    FailedTrials,
    ProgressBasis,
    ResistanceQualifiers,
    ResistanceStep,
    TreatmentStatus,
    TreatmentStep,
)
from cds_service.domain.findings.safety_issues import (
    AnySafetyIssue,
    AwaitWashout,
    ResolveIssue,
    SeparateDrugs,
)
from cds_service.domain.findings.self_harm import (
    AssessSelfHarm,
    PastSelfHarm,
    PastSelfHarmTime,
    RecheckSelfHarm,
    SelfHarmAnswer,
    SelfHarmFollowUp,
    SelfHarmHistory,
    SelfHarmRecord,
    UrgentScreen,
)
from cds_service.domain.values import AllowedValues, Basis

INDICATORS: tuple[Indicator, ...] = get_args(Indicator)
"""The most urgent first."""


class InputValue(Struct, frozen=True):
    allowed_values: AllowedValues
    basis: Basis
    origin: str
    """What gave the value: a slot such as `qids-sr.total`, `patient`, `diagnosis` or `course`."""
    date: Date | None = None
    sources: tuple[str, ...] = ()
    conflicting_sources: tuple[str, ...] = ()


class Estimate(Struct, frozen=True):
    estimate: float | None
    low: float
    high: float


class Contribution(Struct, frozen=True, gc=False):
    """An input's share of the distance from the reference patient, before the link function."""

    input: str
    low: float
    high: float


class Prediction(Struct, frozen=True):
    status: Literal["estimated", "bounded", "not-applicable", "unavailable"]
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    missing_inputs: tuple[str, ...] = ()
    reason: str | None = None
    outputs: dict[str, Estimate] = {}
    contributions: tuple[Contribution, ...] = ()
    inputs: dict[str, InputValue] = {}

    @property
    def inferred_count(self) -> int:
        """The count of proxy or assumed inputs. Their names could disclose a trauma answer."""
        return sum(value.basis in ("proxy", "assumed") for value in self.inputs.values())


class Action(Struct, frozen=True):
    """A step that the clinician can take in one click."""

    kind: Literal[
        "refer_psychiatry", "refer_cbt", "request_questionnaire", "remove_draft", "save_risk"
    ]
    target: str = ""
    """The instrument, the draft's reference or the model's id."""


AnyReason = (
    AnySafetyIssue
    | SelfHarmRecord
    | SelfHarmAnswer
    | UrgentScreen
    | SelfHarmFollowUp
    | SelfHarmHistory
    | PastSelfHarm
    | PastSelfHarmTime
    | TreatmentStatus
    | PositiveScreen
    | TreatmentHistory
    | ProgressBasis
    | AwaitedModel
    | RegimenChange
    | FailedTrials
    | ResistanceQualifiers
    | RiskEstimate
    | TrainedModelRun
    | TreatmentComparison
    | Prognosis
    | UnreadRecords
    | UncheckedSources
)
AnyNextStep = (
    ResolveIssue
    | AwaitWashout
    | SeparateDrugs
    | AssessSelfHarm
    | RecheckSelfHarm
    | TreatmentStep
    | ResistanceStep
    | ModelStep
    | CheckRecord
)


class TextMatches(Struct, frozen=True):
    """The records that were matched by text alone, and that changed a finding."""

    condition_groups: tuple[str, ...]
    instruments: tuple[str, ...]
    affects_headline: bool = False
    """The finding was decided with these records, and not from coded records alone."""
    secondary_finding: Finding | None = None
    """The finding from these records, if a more urgent one from coded records replaced it."""


class Finding(Struct, frozen=True):
    """A decision, with no text. `advice.rendering.finding_text` gives its wording."""

    code: str
    indicator: Indicator
    reasons: tuple[AnyReason, ...]
    """The first is the headline."""
    next_steps: tuple[AnyNextStep, ...]
    """The most urgent first."""
    actions: tuple[Action, ...] = ()
    unchecked: tuple[Gap, ...] = ()
    """The sources that its drug advice was not checked against."""
    text_matches: TextMatches | None = None

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        """`code`, `indicator`, and each reason's tag and `stable_values`."""
        tagged_values = (
            (reason.__struct_config__.tag, *values)
            for reason in self.reasons
            if (values := reason.stable_values) is not None
        )
        return self.code, self.indicator, *tagged_values

    def select_reasons[T](self, reason_type: type[T]) -> list[T]:
        return [reason for reason in self.reasons if isinstance(reason, reason_type)]

    def select_steps[T](self, step_type: type[T]) -> list[T]:
        return [step for step in self.next_steps if isinstance(step, step_type)]


class Assessment(Struct, frozen=True):
    patient_id: str
    as_of: Date
    phase: Phase
    failed_trial_count: int | None
    unresolved_trial_count: int | None
    scores: tuple[Score, ...]
    predictions: dict[str, Prediction]
    findings: tuple[Finding, ...]
    course: Course
    notes: tuple[str, ...]
    """Inconsistencies in the record, such as a stated total that its items contradict."""
    gaps: tuple[Gap, ...]
    other_patient_resource_count: int
    content_version: str
    withholds_reassurance: bool
    """Self-harm needs assessing, so no display may call the patient better or well."""
