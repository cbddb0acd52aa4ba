"""Recognises mapped instruments in a question's name. Patterns match normalised text."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.fhir.datatypes import Concept
from cds_service.fhir.parsing.text.normalization import normalize_text, search_words

_PHQ = r"(?:phq|patient health questionnaire)"
_HAM_D = r"(?:ham ?d|hdrs|hrsd|hamilton (?:rating scale for )?depression(?: rating)?(?: scale)?)"
_BDI = r"(?:bdi|beck depression inventory)"
_QIDS = r"(?:qids|quick inventory of depressive symptom\w*)"
# These are scored differently from the instruments that they resemble.
SIMILAR_INSTRUMENT_PATTERN = (
    rf"{_PHQ} (?:4|8|15)|gad 2|{_HAM_D} (?:6|7|21|24)|{_QIDS} c|{_BDI} (?:fs|fast screen|pc)"
    r"|vr 12|sf 36|sf 12 v 2|pc ptsd(?! 5)"
)
# Each row is (key, pattern, is_ambiguous). Rows are tried in order, after the mapped names.
_INSTRUMENT_ALIASES = (
    ("phq-9", rf"{_PHQ} 9(?: items?)?", False),
    ("phq-2", rf"{_PHQ} 2(?: items?)?", False),
    ("phq-9", _PHQ, True),
    ("epds", r"edinburgh(?: post\w+ depression)?(?: scale)?", False),
    ("gad-7", r"generali[sz]ed anxiety disorder (?:7(?: items?)?|scale)", False),
    ("qids-sr", rf"{_QIDS} (?:sr|self report)(?: 16)?", False),
    ("qids-sr", rf"{_QIDS}(?: 16)?", True),
    ("ham-d-17", rf"{_HAM_D} 17", False),
    ("ham-d-17", _HAM_D, True),
    ("ham-a", r"hama|hars|hamilton anxiety(?: rating)?(?: scale)?", False),
    ("bdi-ii", rf"{_BDI} (?:ii|2)", False),
    ("bdi-ii", _BDI, True),
    ("madrs", r"montgomery (?:a|å)sberg(?: depression rating scale)?", False),
    ("c-ssrs", r"cssrs|columbia suicide(?: severity rating scale)?", False),
    ("ctq-sf", r"ctq|childhood trauma questionnaire", True),
    ("bhs", r"bhs", True),
)
_TEEN_PATTERN = r"teens?|adolescents?|modified|phq(?: 9)? a"
NON_SCORE_PATTERN = (
    r"date|time of|interpretation|severity|comments?|reason|declined|refused|percent\w*|t score"
    r"|previous|prior|last score|change|goal|how difficult|difficulty score|completed by|follow up"
)
OTHER_PERSON_PATTERN = (
    r"caregivers?|carers?|parent(?:al|s)?|partners?|spouse|maternal|mother|father"
)
ITEM_9_WORDING = "better off dead"
# A name matches a total or an item only if, apart from the instrument's name and the item's id,
# all its words are in the following sets.
_STOP_WORDS = frozenset(
    normalize_text(
        "r a the of for score value result calculated reported patient self report adult depression"
        " screen screening questionnaire scale modified teen teens adolescent adolescents"
    ).split()
)
_TOTAL_WORDS = frozenset({"total", "sum", "raw"})
_ITEM_WORDS = frozenset({"item", "question", "q", "number"})
# A number at the start of the text or after "item", "question" or "q", without a leading zero.
_ITEM_NUMBER = re.compile(r"(?:^ *|\b(?:item|question|q) )0?(\d+)\b")
_SELF_HARM_WORDS = frozenset({"suicide", "suicidal", "suicidality", "harm", "thoughts", "ideation"})


class NamePattern(NamedTuple):
    key: str
    pattern: str
    is_ambiguous: bool


class InstrumentName(NamedTuple):
    key: str
    remainder: str
    """The text without the instrument's names."""
    is_ambiguous: bool
    """Whether the name fits several versions of the instrument."""


@cache
def list_name_patterns(content: Content) -> tuple[NamePattern, ...]:
    """Returns the patterns in matching order: mapped names, longest first, then aliases."""
    mapped_names = [
        NamePattern(key, normalize_text(instrument.name), is_ambiguous=False)
        for key, instrument in content.instruments.items()
    ]
    aliases = [NamePattern(*row) for row in _INSTRUMENT_ALIASES if row[0] in content.instruments]
    return (*sorted(mapped_names, key=lambda name: -len(name.pattern)), *aliases)


@cache
def _compile_any_name(content: Content) -> re.Pattern[str]:
    alternatives = "|".join(name.pattern for name in list_name_patterns(content))
    return re.compile(rf"\b(?:{alternatives})\b")


def find_instrument_name(text: str, content: Content) -> InstrumentName | None:
    if not _compile_any_name(content).search(text):
        return None
    if combined_name_match := search_words(rf"{_PHQ} 2 (?:phq )?9", text):
        return InstrumentName("phq-9", text.replace(combined_name_match[0], ""), is_ambiguous=True)
    key, pattern, is_ambiguous = next(
        name for name in list_name_patterns(content) if search_words(name.pattern, text)
    )
    # A name often gives both the abbreviation and the full title.
    names = [alias for alias_key, alias, _ in _INSTRUMENT_ALIASES if alias_key == key] + [pattern]
    remainder = re.sub(rf"\b(?:{'|'.join(names)})\b", "", text)
    if key == "phq-9" and search_words(_TEEN_PATTERN, text) and "phq-9-teen" in content.instruments:
        key = "phq-9-teen"
    return InstrumentName(key, remainder, is_ambiguous)


def has_self_harm_item_name(text: str, content: Content) -> bool:
    """Returns whether `text` has an instrument's name and the number of its self-harm item."""
    instrument_name = find_instrument_name(text, content)
    if instrument_name is None:
        return False
    numbers = _ITEM_NUMBER.findall(instrument_name.remainder)
    return any(f"{instrument_name.key}.{number}" in content.self_harm_slots for number in numbers)


def list_question_names(question: Concept) -> tuple[str, ...]:
    """Returns the text and displays or, if there are none, the codes, which are often words."""
    return tuple(question.names or (coding.code for coding in question.coding))


def find_text_slot(question: Concept, parent: Concept | None, content: Content) -> str | None:
    """Returns the slot that the question's names match, prefixed by those of `parent` or alone."""
    names = list_question_names(question)
    qualified_names = (
        tuple(f"{parent_name} {name}" for parent_name in parent.names for name in names)
        if parent
        else ()
    )
    if not (slot := _match_slot(qualified_names, content)):
        slot = _match_slot(names, content)
        if question.names:
            return slot
    # The linkId `phq9`, or "Depression" under "PHQ-9", is an item and not the total.
    if (
        slot
        and slot.endswith(".total")
        and not search_words("total|sum|score", normalize_text(" ".join(names)))
    ):
        return None
    return slot


@lru_cache(maxsize=16_384)
def _match_slot(names: tuple[str, ...], content: Content) -> str | None:
    """Returns the total or self-harm item that one of `names` matches and none contradicts."""
    texts = list(map(normalize_text, names))
    slots = {slot for text in texts if (slot := _match_name(text, content))}
    if len(slots) != 1 or search_words(
        f"{SIMILAR_INSTRUMENT_PATTERN}|{OTHER_PERSON_PATTERN}", " | ".join(texts)
    ):
        return None
    slot = slots.pop()
    is_contradicted = slot.endswith(".total") and search_words(NON_SCORE_PATTERN, " | ".join(texts))
    return slot if slot in content.scored_slots and not is_contradicted else None


def _match_name(text: str, content: Content) -> str | None:
    instrument_name = find_instrument_name(text, content)
    if search_words(ITEM_9_WORDING, text) and (
        instrument_name is None or instrument_name.key.startswith("phq-9")
    ):
        return "phq-9.9"
    if instrument_name is None or instrument_name.is_ambiguous:
        return None
    instrument, tokens = content.instruments[instrument_name.key], instrument_name.remainder.split()
    remaining_words = {token.lstrip("0") or token for token in tokens} - _STOP_WORDS
    if remaining_words <= _TOTAL_WORDS:
        # A bare abbreviation can be a laboratory test, as HAMA is.
        is_score = (
            remaining_words or "score" in tokens or instrument.tracking or instrument.screen_from
        )
        return f"{instrument_name.key}.total" if is_score else None
    items = instrument.self_harm.items if instrument.self_harm else ()
    parts = remaining_words - _ITEM_WORDS - _SELF_HARM_WORDS - {"level"}
    if not parts and remaining_words & _SELF_HARM_WORDS and len(items) == 1:
        parts = set(items)
    return (
        f"{instrument_name.key}.{parts.pop()}" if len(parts) == 1 and parts <= set(items) else None
    )
