"""Collects unmapped codes that may need a mapping, with the evidence that a reviewer needs."""

from dataclasses import dataclass, field
from typing import Literal

from cds_service.onboarding.guesses import UNKNOWN_TARGET, Guess

Section = Literal["observations", "forms", "answers", "conditions", "medications", "procedures"]
OverlayKey = tuple[str, ...]
"""The overlay's keys under the section, such as a system and a code."""


@dataclass
class Candidate:
    section: Section
    key: OverlayKey
    """Empty for a name that has no code, which no overlay line can match."""
    name: str
    guess: Guess
    record_count: int = 0
    min_value: float | None = None
    max_value: float | None = None
    patient_references: set[str] = field(default_factory=set)
    """A bounded sample that distinguishes a predefined answer from one patient's free text."""

    def extend_value_range(self, value: float) -> None:
        self.min_value = value if self.min_value is None else min(self.min_value, value)
        self.max_value = value if self.max_value is None else max(self.max_value, value)


class CandidateCollector:
    """Merges the occurrences of each code, or of each name with no code, into one Candidate."""

    def __init__(self) -> None:
        self._candidates: dict[tuple[Section, OverlayKey, str], Candidate] = {}

    def add_occurrence(
        self, section: Section, key: OverlayKey, name: str, guess: Guess
    ) -> Candidate:
        identity = (section, key, "" if key else name)
        candidate = self._candidates.get(identity)
        if candidate is None:
            candidate = self._candidates[identity] = Candidate(section, key, name, guess)
        elif (candidate.guess.target, candidate.guess.details) != (guess.target, guess.details):
            candidate.guess = Guess(UNKNOWN_TARGET, "comes under names that mean different things")
        candidate.name = min(candidate.name, name)
        candidate.record_count += 1
        return candidate

    def list_candidates(self) -> list[Candidate]:
        return [self._candidates[identity] for identity in sorted(self._candidates)]
