"""The JSON of a prediction."""

from datetime import date as Date
from typing import Literal, Self

from msgspec import Struct

from cds_service.domain import results, values

Basis = Literal["recorded", "derived", "proxy", "assumed"]


class Interval(Struct, frozen=True):
    low: float
    high: float

    @classmethod
    def from_domain(cls, interval: values.Interval) -> Self:
        return cls(low=interval.low, high=interval.high)


def convert_allowed_values(allowed: values.AllowedValues) -> Interval | frozenset[str]:
    return allowed if isinstance(allowed, frozenset) else Interval.from_domain(allowed)


class InputValue(Struct, frozen=True):
    allowed: Interval | frozenset[str]
    basis: Basis
    origin: str
    """What gave the value: a slot such as `qids-sr.total`, `patient`, `diagnosis` or `course`."""
    date: Date | None = None
    sources: tuple[str, ...] = ()
    disagrees_with: tuple[str, ...] = ()

    @classmethod
    def from_domain(cls, value: results.InputValue) -> Self:
        return cls(
            allowed=convert_allowed_values(value.allowed_values),
            basis=value.basis,
            origin=value.origin,
            date=value.date,
            sources=value.sources,
            disagrees_with=value.conflicting_sources,
        )


class Estimate(Struct, frozen=True):
    estimate: float | None
    low: float
    high: float

    @classmethod
    def from_domain(cls, estimate: results.Estimate) -> Self:
        return cls(estimate=estimate.estimate, low=estimate.low, high=estimate.high)


class Contribution(Struct, frozen=True):
    """An input's share of the distance from the reference patient, before the link function."""

    input: str
    low: float
    high: float

    @classmethod
    def from_domain(cls, contribution: results.Contribution) -> Self:
        return cls(input=contribution.input, low=contribution.low, high=contribution.high)


class Prediction(Struct, frozen=True):
    status: Literal["estimated", "bounded", "not-applicable", "unavailable"]
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    missing: tuple[str, ...] = ()
    reason: str | None = None
    outputs: dict[str, Estimate] = {}
    contributions: tuple[Contribution, ...] = ()
    inputs: dict[str, InputValue] = {}

    @classmethod
    def from_domain(cls, prediction: results.Prediction) -> Self:
        return cls(
            status=prediction.status,
            estimate=prediction.estimate,
            low=prediction.low,
            high=prediction.high,
            missing=prediction.missing_inputs,
            reason=prediction.reason,
            outputs={
                name: Estimate.from_domain(output) for name, output in prediction.outputs.items()
            },
            contributions=tuple(map(Contribution.from_domain, prediction.contributions)),
            inputs={
                name: InputValue.from_domain(value) for name, value in prediction.inputs.items()
            },
        )
