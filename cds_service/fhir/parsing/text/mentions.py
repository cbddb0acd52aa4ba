"""Classifies a mention in clinical text as negated, hypothetical, a relative's or historical.

A cue is a phrase from `phrase_cues`, such as "denies". Its scope is the text that it applies to.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.fhir.parsing.text.normalization import (
    build_pattern,
    compile_phrases,
    has_phrase,
    normalize_text,
)

# A period ends a sentence unless it follows a single letter or a listed abbreviation.
_SENTENCE_END = re.compile(r"[;\n]|(?<!\b\w)(?<!\b(?:pt|hx|dr|vs))(?<!\b(?:neg|fam))\.\s", re.I)
# The separator in "Mother: depression" or "Mother - depression".
_HEADER_END = re.compile(r":|\s[-\N{EN DASH}\N{EM DASH}]+\s")
# A year from 1950 that no unit follows, unlike "2000 mg".
_YEAR = re.compile(r"\b(?:19[5-9]\d|20\d\d)\b(?! (?:mg|mcg|g|ml|iu|units?|milli\w+|h|hrs|hours)\b)")
# Limits the work per cue, and the scope of a cue in text without punctuation.
_MAX_SCOPE_LENGTH = 80
_MAX_LIST_ITEM_WORD_COUNT = 3
_MIN_LIST_ITEM_COUNT = 3


class Mention(NamedTuple):
    """The context of one matched phrase."""

    is_negated: bool
    is_hypothetical: bool
    """The condition is screened for, to be ruled out or warned about."""
    is_about_relative: bool
    is_historical: bool
    year: int | None
    """The sentence's latest year, if a year follows the mention."""

    @property
    def is_asserted(self) -> bool:
        return not (self.is_negated or self.is_hypothetical or self.is_about_relative)


class _CuePatterns:
    """The patterns that combine several lists of `phrase_cues`."""

    def __init__(self, content: Content) -> None:
        cues = content.phrase_cues
        filler = f"(?: {build_pattern(cues.filler)}){{0,4}}"
        modifiers = f"(?:{build_pattern(cues.relative_modifier)} ){{0,3}}"
        relative = build_pattern(cues.relative)

        def compile_trailing_cue(ending: str, suffix: str = "(?!)") -> re.Pattern[str]:
            """Matches `suffix`, or `ending` at the end of a clause. `(?!)` never matches."""
            return re.compile(f"{filler}(?: {suffix}|(?: ,)? (?:{ending})(?: ,|$))")

        # Each `trailing_` pattern is matched at the end of a mention.
        self.trailing_negation = compile_trailing_cue(
            build_pattern(cues.negation_ending), build_pattern(cues.negation_suffix)
        )
        self.trailing_hypothetical = compile_trailing_cue(
            build_pattern(cues.hypothetical_ending), build_pattern(cues.hypothetical_suffix)
        )
        self.trailing_relative = compile_trailing_cue(
            f"{build_pattern(cues.family_history)}|(?:(?:in|of|by) )?{modifiers}{relative}"
        )
        self.trailing_history = compile_trailing_cue(build_pattern(cues.history_ending))
        # A year after up to 5 commas, day or month numbers, "by X" phrases or `date_filler` cues.
        self.trailing_year = re.compile(
            rf"{filler}(?: (?:,|\d\d?|(?:by|of) \w+|{build_pattern(cues.date_filler)})){{0,5}}"
            rf" {_YEAR.pattern}"
        )
        self.relative_header = re.compile(f"{modifiers}{relative}")
        # A relative, with an optional `companion` cue before, and "'s" or a `relative_link` after.
        self.relative = re.compile(
            f"(?P<companion>{build_pattern(cues.companion)} {modifiers})?{relative}(?: s\\b)?"
            f"(?P<link> {build_pattern(cues.relative_link)})?"
        )


_get_cue_patterns = cache(_CuePatterns)


class Sentence:
    """One normalized sentence. The scopes of its cues are computed on first use."""

    def __init__(self, raw_text: str, content: Content) -> None:
        self.text = normalize_text(raw_text, mark_clauses=True)
        self._raw_text = raw_text
        self._cues, self._patterns = content.phrase_cues, _get_cue_patterns(content)

    def classify_span(self, start: int, end: int) -> Mention:
        """Returns the context of the mention at `self.text[start:end]`."""
        text, patterns = self.text, self._patterns
        is_negated = start in self._negated_indices or text.endswith("non ", 0, start)
        is_historical = start in self._historical_indices or bool(
            patterns.trailing_history.match(text, end)
        )
        has_year = patterns.trailing_year.match(text, end) and not self.is_recent
        return Mention(
            is_negated or bool(patterns.trailing_negation.match(text, end)),
            start in self._hypothetical_indices
            or bool(patterns.trailing_hypothetical.match(text, end)),
            start in self._relative_indices or bool(patterns.trailing_relative.match(text, end)),
            is_historical and not self.is_recent,
            self._latest_year if has_year else None,
        )

    def is_in_negation(self, index: int) -> bool:
        """Returns whether `index` is in a negation cue or in its scope."""
        return index in self._negated_indices or index in self._negation_cue_indices

    @cached_property
    def is_recent(self) -> bool:
        return has_phrase(self._cues.recency, self.text)

    @cached_property
    def _latest_year(self) -> int | None:
        return max(map(int, _YEAR.findall(self.text)), default=None)

    @cached_property
    def _negation_cue_indices(self) -> set[int]:
        matches = self._find_cues(self._cues.negation + self._cues.denial)
        return {*range(*match.span()) for match in matches}

    @cached_property
    def _negated_indices(self) -> set[int]:
        cues = self._cues
        return self._find_scopes(cues.negation) | self._find_scopes(cues.denial, covers_and=True)

    @cached_property
    def _hypothetical_indices(self) -> set[int]:
        cues = self._cues
        return self._find_scopes(cues.hypothetical) | self._find_scopes(
            cues.rule_out, covers_and=True
        )

    @cached_property
    def _historical_indices(self) -> set[int]:
        return self._find_scopes(
            self._cues.history, covers_and=True, terminators=self._cues.history_end
        )

    @cached_property
    def _relative_indices(self) -> set[int]:
        cues, indices = self._cues, set[int]()
        scope_starts = [cue.end() for cue in self._find_cues(cues.family_history)]
        header, *body = _HEADER_END.split(self._raw_text, maxsplit=1)
        if body and self._patterns.relative_header.fullmatch(header := normalize_text(header)):
            scope_starts.append(len(header))
        for start in scope_starts:
            scope = self._extract_scope_text(
                start, cues.contrast + cues.patient_subject, cues.time_shift
            )
            indices.update(range(start, start + len(scope)))
        patient_subject = compile_phrases(cues.patient_subject)
        for match in self._patterns.relative.finditer(self.text):
            link = match["link"] or ""
            if match["companion"] and not link.startswith(" who"):
                continue
            # The mention may follow the relative directly, as in "son's overdose".
            indices.add(match.end() - len(link) + 1)
            if link and not patient_subject.match(self.text, match.end() + 1):
                indices.update(
                    self._find_scope(match.end(), covers_and=True, terminators=cues.patient_subject)
                )
        return indices

    def _find_cues(self, cues: tuple[str, ...]) -> Iterator[re.Match[str]]:
        """Returns the matches of `cues`, except those at which a `pseudo_cue` starts."""
        pseudo_cues = compile_phrases(self._cues.pseudo_cue)
        matches = compile_phrases(cues).finditer(self.text)
        return (match for match in matches if not pseudo_cues.match(self.text, match.start()))

    def _find_scopes(
        self, cues: tuple[str, ...], covers_and: bool = False, terminators: tuple[str, ...] = ()
    ) -> set[int]:
        """Returns the indices in `self.text` that are in the scope of any of `cues`."""
        cue_ends = (cue.end() for cue in self._find_cues(cues))
        return {
            *self._find_scope(end, covers_and=covers_and, terminators=terminators)
            for end in cue_ends
        }

    def _find_scope(self, start: int, covers_and: bool, terminators: tuple[str, ...]) -> range:
        """Returns the indices from `start` to the end of its clause, or of a list it begins.

        If `covers_and`, the scope continues past "and"; otherwise only past "or" and "nor".
        """
        cues = self._cues
        scope = self._extract_scope_text(
            start,
            cues.contrast + cues.clause_start + terminators,
            cues.time_shift + (() if covers_and else ("and",)),
        )
        conjunction = re.compile(" (?:or|nor|and) " if covers_and else " (?:or|nor) ")
        items = scope.split(",")
        length = covered_length = len(items[0])
        # Whether a list with no conjunction is in scope, from `_MIN_LIST_ITEM_COUNT` items.
        allows_comma_list = covers_and or has_phrase(cues.list_item, items[0])
        for item_count, item in enumerate(items[1:] if items[0].strip() else (), 2):
            head, *tail = conjunction.split(item, maxsplit=1)
            if len(head.split()) > _MAX_LIST_ITEM_WORD_COUNT or has_phrase(cues.recency, head):
                break
            length += len(item) + 1
            if tail or (allows_comma_list and item_count >= _MIN_LIST_ITEM_COUNT):
                covered_length = length
        return range(start, start + covered_length)

    def _extract_scope_text(
        self, start: int, terminators: tuple[str, ...], weak_terminators: tuple[str, ...]
    ) -> str:
        """Returns the text from `start` to the first terminator.

        One of `weak_terminators` is ignored if it follows a `qualifier` cue.
        """
        scope = self.text[start : start + _MAX_SCOPE_LENGTH] + " "
        # The word after a cue is its object, as in "no current ideation".
        offset = scope.find(" ", 1)
        if terminator := compile_phrases(terminators).search(scope, offset):
            scope = scope[: terminator.start()]
        for terminator in compile_phrases(weak_terminators).finditer(scope, offset):
            preceding_text = scope[: terminator.start()]
            if not has_phrase(self._cues.qualifier, preceding_text.split()[-1]):
                return preceding_text
        return scope


def split_sentences(text: str, content: Content) -> Iterator[Sentence]:
    return (Sentence(raw_text, content) for raw_text in _SENTENCE_END.split(text))


def find_mentions(pattern: re.Pattern[str], text: str, content: Content) -> Iterator[Mention]:
    """Yields the context of each match of `pattern` in the normalized sentences of `text`."""
    for sentence in split_sentences(text, content):
        for match in pattern.finditer(sentence.text):
            yield sentence.classify_span(*match.span())


def is_asserted(pattern: re.Pattern[str], text: str, content: Content) -> bool:
    return any(mention.is_asserted for mention in find_mentions(pattern, text, content))


@lru_cache(maxsize=4096)
def is_family_history(heading: str, content: Content) -> bool:
    """Returns whether `heading` introduces only family history, and not the patient's own too."""
    cues, text = content.phrase_cues, normalize_text(heading)
    return has_phrase(cues.family_history, text) and not has_phrase(cues.mixed_heading, text)
