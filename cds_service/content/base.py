"""The base class of the content schemas, and the check for unknown names."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Literal

from pydantic import BaseModel, ConfigDict, GetPydanticSchema


class ContentSchema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class ContentKeyError(Exception):
    """An error at the YAML key `path`, found by cross-checking sections of the content."""

    def __init__(self, path: tuple[str, ...], problem: str) -> None:
        self.path, self.problem = path, problem


def build_literal_schema(values: Iterable[str]) -> GetPydanticSchema:
    """Returns an annotation that validates like `Literal`, for values computed at run time."""
    literal_type = Literal[*values]  # type: ignore[valid-type]
    return GetPydanticSchema(lambda _type, handler: handler(literal_type))


def format_suggestion(name: str, known_names: Collection[str]) -> str:
    """Returns a sentence that suggests close matches for `name`, or lists `known_names`."""
    close_matches = get_close_matches(name, known_names, n=3)
    if close_matches and len(known_names) > 12:
        return f"Did you mean {' or '.join(close_matches)}?"
    return f"Use one of: {', '.join(sorted(known_names)[:40])}."


def require_known_name(name: str, known_names: Collection[str], kind: str, *path: str) -> None:
    """Raises ContentKeyError at `path` unless `name` is in `known_names`."""
    if name not in known_names:
        raise ContentKeyError(
            path, f"{name!r} is not a known {kind}. {format_suggestion(name, known_names)}"
        )
