"""The `inputs` section of the mappings: model inputs and their sources in the chart."""

from functools import cached_property
from typing import Literal, Self

from pydantic import model_validator

from cds_service.content.base import ContentSchema
from cds_service.domain.values import AllowedValues, Basis, Interval

BOOLEAN_LEVELS = ("false", "true")
_BOOLEAN_SPELLINGS = {
    "yes": "true",
    "y": "true",
    "1": "true",
    "no": "false",
    "n": "false",
    "0": "false",
}

ValueText = str | tuple[str, ...]
"""A number, `low..high`, a level, or a list of levels."""


def parse_interval(text: str) -> Interval:
    low, _, high = text.partition("..")
    return Interval(float(low), float(high or low))


def normalize_name(text: str) -> str:
    """Lowercases `text` and joins its words with underscores, for a level or a column heading."""
    return "_".join(text.lower().replace("-", " ").split())


def _is_negative(text: str) -> bool:
    return text.startswith("-") and text[1:].lstrip()[:1].isdigit()


class InputSource(ContentSchema):
    score: str | None = None
    """An instrument's item or scale, such as `qids-sr.total`."""
    diagnosis: str | None = None
    """A condition group whose presence makes the input true."""
    course: Literal["age", "episodes", "mdd_past_year", "took_medication"] | None = None
    basis: Basis = "recorded"
    map: dict[str, ValueText] = {}
    """Maps a score or `low..high` to the input's value. An unmapped score gives no value."""
    note: str = ""

    @model_validator(mode="after")
    def _check_single_kind(self) -> Self:
        if sum(kind is not None for kind in (self.score, self.diagnosis, self.course)) != 1:
            raise ValueError("give exactly one of score, diagnosis and course")
        return self


class Input(ContentSchema):
    label: str
    range: tuple[float, float] | None = None
    step: float = 1
    integer: bool = False
    """True for a count or rating, which cannot be fractional."""
    levels: tuple[str, ...] = BOOLEAN_LEVELS
    same_as: str | None = None
    """The instrument slot for which this input is an alias."""
    sources: tuple[InputSource, ...] = ()
    window: Literal["latest", "baseline", "episode"] = "latest"
    expires_days: int | None = None
    sensitive: bool = False
    """True for trauma and abuse, whose answers are never shown on a card."""
    race: bool = False
    assume_absent: bool = False

    @cached_property
    def full_range(self) -> AllowedValues:
        return Interval(*self.range) if self.range else frozenset(self.levels)

    @cached_property
    def level_by_spelling(self) -> dict[str, str]:
        """Maps each accepted spelling, after `normalize_name`, to its level."""
        initials = {"f": "female", "m": "male"}
        names = [normalize_name(level) for level in self.levels]
        level_by_spelling = {
            **_BOOLEAN_SPELLINGS,
            **initials,
            # A name that two levels share identifies neither.
            **{
                name: level
                for name, level in zip(names, self.levels, strict=True)
                if names.count(name) == 1 and not _is_negative(level)
            },
            **{level: level for level in self.levels},
        }
        return {
            spelling: level for spelling, level in level_by_spelling.items() if level in self.levels
        }

    def find_level(self, text: str) -> str | None:
        """Returns the level that `text` names exactly or in an accepted spelling, or None."""
        if (text := text.strip()) in self.levels:
            return text
        # `normalize_name` drops hyphens, and would read -1, a common code for unknown, as 1.
        return None if _is_negative(text) else self.level_by_spelling.get(normalize_name(text))

    @cached_property
    def all_sources(self) -> tuple[InputSource, ...]:
        alias_sources = (InputSource(score=self.same_as),) if self.same_as else ()
        return alias_sources + self.sources

    @cached_property
    def source_maps(self) -> tuple[tuple[tuple[Interval, AllowedValues], ...], ...]:
        return tuple(
            tuple(
                (parse_interval(interval_text), self.parse_value(value))
                for interval_text, value in source.map.items()
            )
            for source in self.all_sources
        )

    @property
    def expected_description(self) -> str:
        if self.range:
            return f"a number from {self.range[0]:g} to {self.range[1]:g}"
        return f"one of {', '.join(self.levels)}"

    def parse_value(self, text: ValueText) -> AllowedValues:
        try:
            if self.range is None:
                names = (text,) if isinstance(text, str) else text
                levels = [level for name in names if (level := self.find_level(name)) is not None]
                if len(levels) == len(names):
                    return frozenset(levels)
            else:
                value = parse_interval(str(text))
                if self.range[0] <= value.low <= value.high <= self.range[1]:
                    return value
        except ValueError:
            pass
        raise ValueError(f"use {self.expected_description}.")
