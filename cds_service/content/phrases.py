"""The sections of the mappings that map a diagnosis's text to a condition group."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cds_service.content.base import ContentSchema

WORD_GAP = "..."
CLAUSE_BOUNDARY = "|"
_TERM_PATTERN = re.compile(r"[^\W_]+\*?(?:/[^\W_]+\*?)*")


def _check_phrase(phrase: str) -> str:
    terms = phrase.split()
    if not any(map(_TERM_PATTERN.fullmatch, terms)) or not all(
        _TERM_PATTERN.fullmatch(term)
        or term == CLAUSE_BOUNDARY
        or (term == WORD_GAP and 0 < index < len(terms) - 1)
        for index, term in enumerate(terms)
    ):
        raise ValueError(
            f"{phrase!r} is not a phrase. Separate words with spaces, and use no punctuation "
            f"except / between alternatives, * after a stem, {WORD_GAP} between words "
            f"and {CLAUSE_BOUNDARY} for a clause boundary"
        )
    return phrase


Phrase = Annotated[str, AfterValidator(_check_phrase)]
Phrases = Annotated[tuple[Phrase, ...], Field(min_length=1)]


class PhraseRule(ContentSchema):
    group: str
    phrases: Phrases
    unless: tuple[Phrase, ...] = ()
    """One of these in the same sentence disables the rule."""
    use: Literal["always", "uncoded", "drug_reason", "profile"] = "always"
    """`uncoded` needs text with no standard code. `drug_reason` and `profile` add no diagnosis."""


class PhraseCues(ContentSchema):
    """The context phrases that exclude a match, or mark it as history."""

    negation: Phrases
    denial: Phrases
    hypothetical: Phrases
    rule_out: Phrases
    pseudo_cue: Phrases
    history: Phrases
    history_end: Phrases
    recency: Phrases
    family_history: Phrases
    mixed_heading: Phrases
    relative: Phrases
    relative_modifier: Phrases
    relative_link: Phrases
    companion: Phrases
    patient_subject: Phrases
    contrast: Phrases
    clause_start: Phrases
    time_shift: Phrases
    qualifier: Phrases
    list_item: Phrases
    filler: Phrases
    date_filler: Phrases
    negation_suffix: Phrases
    negation_ending: Phrases
    hypothetical_suffix: Phrases
    hypothetical_ending: Phrases
    history_ending: Phrases
