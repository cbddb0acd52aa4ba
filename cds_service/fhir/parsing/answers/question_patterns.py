"""Compiles the phrases of `self_harm_questions` into patterns that match normalised text."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal

from cds_service.content.catalog import Content
from cds_service.fhir.parsing.text.normalization import normalize_text

type Role = Literal["negative", "contrast", "detail", "subject", "neutral", "unknown"]

# An Observation with no mapped code is kept only for a phrase in one of these lists.
TRIGGER_LISTS = ("direct", "findings", "topics", "injuries", "abbreviations", "complaints")
# If two matching phrases have the same word count, the role listed first takes precedence.
_LISTS_BY_ROLE: dict[Role, tuple[str, ...]] = {
    "contrast": ("contrasts",),
    "negative": ("negations",),
    "detail": ("details",),
    "neutral": ("neutral",),
    "subject": ("subjects", "direct", "findings", "topics", "injuries", "abbreviations"),
}


def list_phrase_patterns(content: Content, *list_names: str) -> list[str]:
    """Returns a regular expression per phrase in `list_names` of every `QuestionPhrases` group."""
    return [
        " ".join(
            normalize_text(token) + r"\w*" * token.endswith("*")
            for token in tokens
            if normalize_text(token)
        )
        for group in content.self_harm_questions.values()
        for name in list_names
        for tokens in map(str.split, getattr(group, name))
    ]


class QuestionPatterns:
    def __init__(self, content: Content) -> None:
        def join_patterns(*list_names: str) -> str:
            patterns = sorted(list_phrase_patterns(content, *list_names), key=len, reverse=True)
            return rf"\b(?:{'|'.join(patterns) or '(?!)'})\b"

        def compile_search(*list_names: str) -> re.Pattern[str]:
            return re.compile(join_patterns(*list_names))

        self.direct = compile_search("direct")
        self.finding = compile_search("direct", "findings")
        self.topic = compile_search("findings", "topics")
        self.injury = compile_search("injuries")
        self.accident = compile_search("accidents")
        self.abbreviation = compile_search("abbreviations")
        self.complaint = compile_search("complaints")
        self.patient_question = compile_search("patient_questions")
        self.administrative = compile_search("administrative")
        self.care_step = compile_search("care_steps")
        # A care step at the end of the text, followed by at most four neutral phrases.
        self.final_care_step = re.compile(
            f"{join_patterns('care_steps')}(?: {join_patterns('neutral')}){{0,4}}$"
        )
        self.risk_level = compile_search("risk_levels")
        self._terms = sorted(
            (
                (pattern, role)
                for role, list_names in _LISTS_BY_ROLE.items()
                for pattern in list_phrase_patterns(content, *list_names)
            ),
            key=lambda term: -term[0].count(" "),
        )
        self._terms += [(r"\d+", "neutral"), (r"\w+", "unknown")]
        self._term_pattern = re.compile(
            rf"\b(?:{'|'.join(f'({pattern})' for pattern, _ in self._terms)})\b"
        )

    def split_terms(self, text: str) -> Iterator[tuple[Role, int, int]]:
        """Yields the role and span of each phrase or word in `text`, preferring long phrases."""
        for match in self._term_pattern.finditer(text):
            # Capture group N of the pattern is the term at index N - 1.
            _, role = self._terms[(match.lastindex or 0) - 1]
            yield role, *match.span()


get_question_patterns = cache(QuestionPatterns)
