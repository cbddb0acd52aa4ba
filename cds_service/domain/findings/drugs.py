"""The values by which reasons refer to doses, trials and changes of regimen."""

from collections.abc import Sequence
from datetime import date
from typing import Self

from msgspec import Struct

from cds_service.domain.course import Trial, TrialEnding
from cds_service.domain.findings.base import Reason, StableValue


class Dose(Struct, frozen=True, gc=False):
    ingredient: str
    daily_mg: float | None
    combined_with: str | None = None
    is_maximum: bool = False
    """`daily_mg` is the highest of several doses."""

    @classmethod
    def from_latest(cls, trial: Trial) -> Self:
        return cls(trial.ingredient, trial.daily_mg, trial.combined_with)

    @classmethod
    def from_highest(cls, trial: Trial) -> Self:
        doses = {step.daily_mg for step in trial.doses if step.daily_mg}
        return cls(trial.ingredient, max(doses, default=None), trial.combined_with, len(doses) > 1)


def get_dose_start(trial: Trial) -> date:
    """Returns the first day of `Dose.from_latest(trial)`."""
    return trial.start if trial.daily_mg is None else trial.doses[-1].start


class TrialPeriod(Struct, frozen=True):
    """One trial, or several concurrent trials that count as one. The dates are the first's."""

    names: tuple[str, ...]
    doses: tuple[Dose, ...]
    start: date
    duration_days: int
    ending: TrialEnding | None

    @classmethod
    def from_trials(cls, trials: Sequence[Trial], as_of: date) -> Self:
        first_trial = trials[0]
        return cls(
            tuple(trial.name for trial in trials),
            tuple(map(Dose.from_highest, trials)),
            first_trial.start,
            ((first_trial.end or as_of) - first_trial.start).days,
            first_trial.ending,
        )


class RegimenChange(Reason, frozen=True, tag="regimen_change"):
    """A start, dose change or stop. It is not displayed, but it ends an override."""

    ingredient: str
    daily_mg: float | None = None
    day: date | None = None
    is_stop: bool = False

    @property
    def stable_values(self) -> tuple[StableValue, ...]:
        return self.ingredient, self.daily_mg, self.day, self.is_stop
