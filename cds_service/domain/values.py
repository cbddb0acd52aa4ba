"""Types for values and dates that the chart determines only partly."""

from datetime import date
from typing import Literal

from msgspec import Struct


class Interval(Struct, frozen=True, gc=False):
    low: float
    high: float


ZERO = Interval(0, 0)
"""An answer of exactly zero, which means "no" for a self-harm question."""

AllowedValues = Interval | frozenset[str]
"""The possible values: an interval for a number, a set of levels for a choice or boolean."""

Basis = Literal["recorded", "derived", "proxy", "assumed"]


class PartialDate(Struct, frozen=True, order=True, gc=False):
    """The range of days that a FHIR date covers: one day, or a whole month or year if partial."""

    first_day: date
    last_day: date
    epoch_seconds: float = 0.0
    """Seconds since the epoch, or 0 if the date has no time."""


def drop_time(partial_date: PartialDate | None) -> PartialDate | None:
    return partial_date and PartialDate(partial_date.first_day, partial_date.last_day)


def format_allowed_values(allowed: AllowedValues) -> str:
    if isinstance(allowed, frozenset):
        return " or ".join(sorted(allowed)).replace("_", " ")
    low, high = (f"{round(bound, 1):g}" for bound in (allowed.low, allowed.high))
    return low if low == high else f"{low} to {high}"


def has_overlap(left: AllowedValues, right: AllowedValues) -> bool:
    if isinstance(left, Interval) and isinstance(right, Interval):
        return left.low <= right.high and right.low <= left.high
    return isinstance(left, frozenset) and isinstance(right, frozenset) and bool(left & right)
