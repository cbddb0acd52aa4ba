"""Normalizes text, so that a pattern matches it regardless of case and punctuation."""

import re
from functools import cache

from cds_service.content.phrases import CLAUSE_BOUNDARY, WORD_GAP

# A run of letters, or a run of digits.
_WORD = re.compile(r"[^\W\d_]+|\d+")
_WORD_OR_COMMA = re.compile(rf"{_WORD.pattern}|,")
_CLAUSE_END = re.compile(r"[()]|\s[-\N{EN DASH}\N{EM DASH}]+\s")
_SYMBOL_REPLACEMENTS = (
    ("(-)", " no "),
    ("(+)", " positive "),
    ("+", " positive "),
    (" / ", " and "),
)
# `WORD_GAP` matches up to 3 words.
_GAP_PATTERN = r"(?: \w+){0,3}?"


def normalize_text(raw_text: str, *, mark_clauses: bool = False) -> str:
    """Returns lower-case words and numbers with single spaces: `R PHQ9_Q9` -> `r phq 9 q 9`.

    With `mark_clauses`, each clause boundary becomes a `,` token and `_SYMBOL_REPLACEMENTS` apply.
    """
    text = raw_text.lower().replace("%", " percent")
    if not mark_clauses:
        return " ".join(_WORD.findall(text))
    for symbol, word in _SYMBOL_REPLACEMENTS:
        text = text.replace(symbol, word)
    return " ".join(_WORD_OR_COMMA.findall(_CLAUSE_END.sub(",", text)))


def search_words(pattern: str, text: str) -> re.Match[str] | None:
    """Searches `text` for `pattern`, matching whole words only."""
    return re.search(rf"\b(?:{pattern})\b", text)


def has_phrase(phrases: tuple[str, ...], normalized_text: str) -> bool:
    return bool(phrases and compile_phrases(phrases).search(normalized_text))


@cache
def compile_phrases(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(build_pattern(phrases))


def build_pattern(phrases: tuple[str, ...]) -> str:
    """Returns a regular expression for `phrases`, which use the syntax of phrases.yaml."""
    # Sorted longest first, so that "negative for" matches in preference to "negative".
    term_lists = sorted(map(str.split, phrases), key=len, reverse=True)
    return rf"\b(?:{'|'.join(map(_translate_phrase, term_lists))})\b"


def _translate_phrase(terms: list[str]) -> str:
    prefix = "(?:^|(?<=, ))" if terms[0] == CLAUSE_BOUNDARY else ""
    suffix = "(?= ,|$)" if terms[-1] == CLAUSE_BOUNDARY else ""
    inner_terms = terms[bool(prefix) : len(terms) - bool(suffix)]
    return prefix + "".join(map(_translate_term, inner_terms)).removeprefix(" ") + suffix


def _translate_term(term: str) -> str:
    if term == WORD_GAP:
        return _GAP_PATTERN
    if term == CLAUSE_BOUNDARY:
        return " ,"
    # "/" separates alternatives, and a final "*" matches any word ending.
    alternatives = (
        normalize_text(word) + (r"\w*" if word.endswith("*") else "") for word in term.split("/")
    )
    return f" (?:{'|'.join(alternatives)})"
