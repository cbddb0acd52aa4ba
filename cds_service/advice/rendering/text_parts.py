"""What the renderer of each kind of finding returns."""

from collections.abc import Sequence
from typing import NamedTuple


class TextParts(NamedTuple):
    summary: str
    next_steps: Sequence[str]
    """One paragraph for each of `Finding.next_steps`."""
    explanation: Sequence[str] = ()
    """The paragraphs that follow the steps. Empty ones are omitted."""
