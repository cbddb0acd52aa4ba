"""Finds the phrases of `condition_phrases` that a text asserts about the patient."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.content.phrases import PhraseRule
from cds_service.fhir.parsing.text.mentions import Sentence, split_sentences
from cds_service.fhir.parsing.text.normalization import compile_phrases, has_phrase, normalize_text


class PhraseMatch(NamedTuple):
    rule: PhraseRule
    is_historical: bool
    is_recent: bool
    """The sentence has a `recency` cue, which dates the match to the last days or weeks."""
    year: int | None


@lru_cache(maxsize=8192)
def match_phrases(text: str, content: Content) -> tuple[PhraseMatch, ...]:
    """Returns the matches in `text` that are not negated, hypothetical or about a relative."""
    sentences = split_sentences(text, content)
    return tuple(dict.fromkeys(*_match_sentence(sentence, content) for sentence in sentences))


def _match_sentence(sentence: Sentence, content: Content) -> Iterator[PhraseMatch]:
    unmatched_text = sentence.text
    for rule in _list_rules(content):
        pattern = compile_phrases(rule.phrases)
        spans = [match.span() for match in pattern.finditer(unmatched_text)]
        if not spans or has_phrase(rule.unless, unmatched_text):
            continue
        # Masks the matches from later rules. Commas of the same length preserve the indices.
        unmatched_text = pattern.sub(lambda match: "," * len(match[0]), unmatched_text)
        for span in spans:
            if (mention := sentence.classify_span(*span)).is_asserted:
                yield PhraseMatch(rule, mention.is_historical, sentence.is_recent, mention.year)


@cache
def _list_rules(content: Content) -> tuple[PhraseRule, ...]:
    """Returns the declared rules, plus a `profile` rule from the label of each group with none."""
    rules = tuple(content.condition_phrases.values())
    covered_groups = {rule.group for rule in rules}
    return rules + tuple(
        PhraseRule(group=group, phrases=(phrase,), use="profile")
        for group, label in content.condition_groups.items()
        if group not in covered_groups and (phrase := normalize_text(label))
    )
