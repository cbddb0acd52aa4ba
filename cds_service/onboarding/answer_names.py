"""Guesses the value of a local answer from its name."""

import re

from cds_service.content.catalog import Content
from cds_service.content.terminology import DECLINED, TEXT
from cds_service.domain.values import Interval
from cds_service.fhir.parsing.answers.values import index_answer_values
from cds_service.fhir.parsing.text.normalization import normalize_text, search_words
from cds_service.onboarding.guesses import UNKNOWN_TARGET, Guess

_DECLINED_PATTERN = r"declined?|refused|unable|not (?:asked|assessed|answered)|prefer not|unknown"


def guess_answer(name: str, slot: str, content: Content) -> Guess:
    text, spec = normalize_text(name), content.all_inputs[slot]
    if search_words(_DECLINED_PATTERN, text):
        return Guess(DECLINED)
    if spec.range is None:
        levels = {level for level in spec.levels if search_words(normalize_text(level), text)}
        return Guess(max(levels, key=len) if levels else UNKNOWN_TARGET)
    matching_scores = {
        f"{value.low:g}"
        for (system, wording), value in index_answer_values(content, slot).items()
        if system == TEXT
        and isinstance(value, Interval)
        and search_words(normalize_text(wording), text)
    }
    if len(matching_scores) == 1:
        return Guess(matching_scores.pop())
    # A leading number, as in "2 - Often", "(2) Often" or "2. Often", with no other digit.
    if number_match := re.match(r"\s*\(?(\d+)\s*(?:[-=:)]|\.\s)\D*$", name):
        return Guess(number_match[1], "confirm that the number is the score, not a position")
    return Guess(UNKNOWN_TARGET)
