"""The base classes of reasons and next steps."""

from datetime import date
from typing import Literal

from msgspec import Struct

Indicator = Literal["critical", "warning", "info"]
type StableValue = str | int | float | bool | date | tuple[StableValue, ...] | None


class Reason(Struct, frozen=True):
    """A fact that a finding reports. Each subclass has a `tag`, which names it in JSON.

    Two findings are compared by their reasons, so a field that is neither displayed nor in
    `stable_values` keeps its default.
    """

    @property
    def stable_values(self) -> tuple[StableValue, ...] | None:
        """The values that the finding rests on, or None for a reason that is only displayed.

        They change with new facts, never with the date of assessment or the wording. Override
        keys depend on their order and on the class's `tag`, but not on any field name.
        """
        return None


class NextStep(Struct, frozen=True):
    """Something that the clinician should do. Each subclass has a `tag`."""
