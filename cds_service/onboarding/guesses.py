"""The mapping that a name suggests. A guess is shown for review and never used in an assessment."""

from typing import NamedTuple

UNKNOWN_TARGET = "?"


class Guess(NamedTuple):
    target: str
    """A slot, group, ingredient or value. `UNKNOWN_TARGET` if the name is only related to one."""
    caution: str = ""
    details: frozendict[str, str] = frozendict()
    """Additional keys of the mapping, such as a drug's strength."""
