"""Guesses the item, scale or model input of a flowsheet row or a form's question, by its name."""

import re
from functools import lru_cache

from cds_service.content.catalog import Content
from cds_service.fhir.datatypes import Concept
from cds_service.fhir.parsing.answers.instrument_names import (
    ITEM_9_WORDING,
    NON_SCORE_PATTERN,
    OTHER_PERSON_PATTERN,
    SIMILAR_INSTRUMENT_PATTERN,
    find_instrument_name,
)
from cds_service.fhir.parsing.answers.self_harm_questions import classify_question
from cds_service.fhir.parsing.text.normalization import normalize_text, search_words
from cds_service.onboarding.guesses import UNKNOWN_TARGET, Guess

# A part is an item or a scale. Each pattern matches that part's topic in normalized text.
_PART_PATTERNS_BY_INSTRUMENT = {
    "phq-9": {
        "1": r"little interest|interest or pleasure|anhedonia",
        "2": r"feeling down|down depressed|depressed mood",
        "3": r"\w*sleep\w*",
        "4": r"tired|energy|fatigue",
        "5": r"appetite|overeating",
        "6": r"feeling bad|bad about|failure",
        "7": r"concentrat\w+",
        "8": r"moving or speaking|psychomotor|fidgety",
    },
    "c-ssrs": {"1": r"wish\w* (?:\w+ ){0,3}dead", "risk": r"risk(?: level| score| category)?"},
    "sf-12": {"pcs": r"physical (?:component|summary)", "mcs": r"mental (?:component|summary)"},
}
_PATTERN_BY_INPUT = {
    "education_years": r"years of (?:education|school\w*)|education(?:al)? (?:level|years)"
    r"|highest (?:level of (?:school|education)|grade)",
    "episodes": r"(?:number of|lifetime) (?:\w+ )?depress\w+ episodes",
}
# A question matches an item if it contains this many first words of the item's wording.
_PREFIX_WORD_COUNT = 3


@lru_cache(maxsize=16_384)
def guess_question(name: str, content: Content, form_title: str = "") -> Guess | None:
    """Guesses the slot for `name`. `form_title` is the title of its form or section."""
    text, title = normalize_text(name), normalize_text(form_title)
    if search_words(SIMILAR_INSTRUMENT_PATTERN, text) or search_words(
        SIMILAR_INSTRUMENT_PATTERN, title
    ):
        return Guess(
            UNKNOWN_TARGET, "resembles an instrument of ours but is another: do not map it"
        )
    if instrument_match := find_instrument_name(text, content):
        if search_words(OTHER_PERSON_PATTERN, text):
            return Guess(
                UNKNOWN_TARGET, "may be someone else's answer, filed in this patient's chart"
            )
        return _guess_instrument_part(*instrument_match, content)
    if slot := _find_slot_by_wording(text, content) or _find_model_input(text, content):
        return Guess(slot)
    if instrument_match := find_instrument_name(title, content):
        instrument_id, _, is_ambiguous = instrument_match
        # Empty text would be guessed as the total, so an item with no text gets a placeholder.
        return _guess_instrument_part(instrument_id, text or "unnamed", is_ambiguous, content)
    if _is_self_harm_question(text, content):
        return Guess(
            UNKNOWN_TARGET, "may be a self-harm answer, which is not read until it is mapped"
        )
    return (
        Guess(UNKNOWN_TARGET)
        if search_words(r"depress\w+ (?:screen\w*|scale|score)", text)
        else None
    )


def guess_item(text: str, link_id: str, form_title: str, content: Content) -> Guess | None:
    """Guesses the slot of a form item from `text`, or else from `link_id`.

    `link_id` is the fallback, because a form may contain items from outside its instrument.
    """
    text_guess = guess_question(text, content, form_title)
    if text_guess and (
        text_guess.target != UNKNOWN_TARGET or search_words(NON_SCORE_PATTERN, normalize_text(text))
    ):
        return text_guess
    # As linkIds, `PHQ.9` and `phq2` mean items 9 and 2, and not the PHQ-9 and PHQ-2.
    if number_match := re.fullmatch(r"(.*?)(?<!\d)(\d{1,2})", link_id):
        prefix, item_number = number_match.groups()
        link_id_guess = guess_question(f"{prefix} item {item_number}", content, form_title)
    else:
        link_id_guess = guess_question(link_id, content, form_title)
    if link_id_guess and link_id_guess.target != UNKNOWN_TARGET:
        return Guess(link_id_guess.target, "guessed from the linkId alone")
    return text_guess or link_id_guess


def _guess_instrument_part(
    instrument_id: str, remaining_text: str, is_ambiguous: bool, content: Content
) -> Guess:
    """Guesses the item or scale from `remaining_text`, the name without the instrument's name."""
    instrument = content.instruments[instrument_id]
    if search_words(NON_SCORE_PATTERN, remaining_text):
        return Guess(UNKNOWN_TARGET, f"mentions the {instrument.name}, but seems not to be a score")
    pattern_by_part = dict(
        _PART_PATTERNS_BY_INSTRUMENT.get(instrument.shares_items_with or instrument_id, {})
    )
    pattern_by_part |= {name: normalize_text(name) for name in instrument.scales if name != "total"}
    parts = {
        part for part, pattern in pattern_by_part.items() if search_words(pattern, remaining_text)
    }
    self_harm_items = instrument.self_harm.items if instrument.self_harm else ()
    if len(self_harm_items) == 1 and _is_self_harm_question(remaining_text, content):
        parts.update(self_harm_items)
    wording_slot = _find_slot_by_wording(remaining_text, content)
    if wording_slot and wording_slot.startswith(f"{instrument_id}."):
        parts.add(wording_slot.partition(".")[2])
    # A recall period, such as "2 weeks", is not an item number.
    numbers = re.findall(r"\d+", re.sub(r"\d+ (?:weeks?|days?|months?)", "", remaining_text))
    if search_words("total|sum", remaining_text):
        parts = {part for part in parts if not part.isdigit()} or {"total"}
    elif len(numbers) == 1:
        parts.add(numbers[0].lstrip("0") or "0")
    elif (
        not parts
        and not numbers
        and (search_words("score", remaining_text) or not remaining_text.strip())
    ):
        parts = {"total"}
        if instrument_id in ("phq-9", "phq-2") and not remaining_text.strip():
            return Guess(
                f"{instrument_id}.total", "confirm that this is the total, and not an item"
            )
    # If the item number and the topic disagree, `parts` has two elements and no slot is guessed.
    slot = f"{instrument_id}.{parts.pop()}" if len(parts) == 1 else ""
    if slot not in content.slot_by_internal_code:
        return Guess(UNKNOWN_TARGET, f"seems part of the {instrument.name}")
    return Guess(slot, f"confirm that this is the {instrument.name}" if is_ambiguous else "")


def _is_self_harm_question(text: str, content: Content) -> bool:
    return classify_question(Concept(text=text), content) in ("self_harm", "negated")


def _find_slot_by_wording(text: str, content: Content) -> str | None:
    if search_words(ITEM_9_WORDING, text):
        return "phq-9.9"
    if search_words("thought of harming", text) and "epds.10" in content.slot_by_internal_code:
        return "epds.10"
    for instrument_id, instrument in content.instruments.items():
        for item, wording in instrument.wording.items():
            if item.isdigit() and search_words(
                " ".join(normalize_text(wording).split()[:_PREFIX_WORD_COUNT]), text
            ):
                return f"{instrument_id}.{item}"
    return None


def _find_model_input(text: str, content: Content) -> str | None:
    for name, spec in content.inputs.items():
        label = normalize_text(spec.label)
        if text == normalize_text(name) or (
            " " in label and search_words(_PATTERN_BY_INPUT.get(name, label), text)
        ):
            return name if not content.is_withheld(name) else None
    return None
