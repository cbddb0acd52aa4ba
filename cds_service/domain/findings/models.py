"""The reasons and next steps of the findings that report a model's prediction."""

from datetime import date
from typing import Literal

from msgspec import Struct

from cds_service.domain.findings.base import NextStep, Reason, StableValue
from cds_service.domain.values import AllowedValues, Interval


class InputCoverage(Struct, frozen=True):
    """How many of a model's inputs the chart gave. The tuples hold input names."""

    known_count: int
    inferred_count: int
    missing: tuple[str, ...]
    unasked: tuple[str, ...]
    """Those of `missing` that the patient has not declined, most useful first."""
    disputed: tuple[str, ...]


class RiskEstimate(Reason, frozen=True, tag="risk_estimate"):
    model_id: str
    coverage: InputCoverage
    estimate: float | None
    bounds: Interval
    is_too_wide: bool
    scores: tuple[tuple[str, AllowedValues], ...]
    """The inputs from the model's own instrument."""
    scored_on: date | None
    latest_input_on: date | None

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.latest_input_on, tuple(sorted(self.coverage.missing))


class TrainedModelRun(Reason, frozen=True, tag="trained_model_run"):
    """The version and the inputs of a model that the site trained."""

    model_id: str
    version: str
    coverage: InputCoverage
    instruments: tuple[str, ...]
    answer_days: tuple[date, ...]
    """The sorted days of the questionnaires."""
    sources: tuple[str, ...]

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.version, self.sources


class TreatmentComparison(Reason, frozen=True, tag="treatment_comparison"):
    recommendation: Literal["cbt", "medication", "either", "open"]
    """`open` where missing answers allow more than one."""
    cbt_score: Interval
    medication_score: Interval
    is_against_scores: bool
    """The recommended treatment has the higher predicted score."""


class Prognosis(Reason, frozen=True, tag="prognosis"):
    predicted_score: Interval
    current_total: int
    is_open: bool
    """Missing answers allow both a meaningful rise and none."""


ModelStepKind = Literal[
    "specialist",  # Seek specialist review, because of `Course.cautions`.
    "risk_first",  # Assess suicide risk first.
    "ask",  # Complete the missing answers.
    "unsure",  # The range spans the threshold for more care.
    "high",  # The prediction calls for more care.
    "usual",  # The prediction calls for usual care.
    "open",  # Missing inputs leave a trained model undecided.
    "cbt",
    "medication",
    "either",  # The model favours neither treatment.
]


class ModelStep(NextStep, frozen=True, tag="model_step"):
    kind: ModelStepKind
