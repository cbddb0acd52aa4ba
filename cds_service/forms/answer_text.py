"""Describes scores and answers as text, and identifies the sensitive ones."""

from collections.abc import Sequence
from functools import cache

from cds_service.advice.rendering.formatting import format_count
from cds_service.advice.rendering.reassurance import get_band
from cds_service.clinical.scoring import score_answers
from cds_service.content.catalog import Content
from cds_service.domain.chart import Answer
from cds_service.domain.course import Score
from cds_service.domain.values import Interval
from cds_service.forms.definitions import format_scale_label


@cache
def is_sensitive(name: str, content: Content) -> bool:
    """Returns whether `name` is a sensitive input, or (part of) an instrument that supplies one."""
    if name in content.inputs:
        return content.inputs[name].sensitive
    return any(
        source.score and source.score.partition(".")[0] == name.partition(".")[0]
        for spec in content.inputs.values()
        if spec.sensitive
        for source in spec.sources
    )


def format_score(score: Score, content: Content, *, is_withheld: bool = False) -> str:
    if score.total is None and is_sensitive(score.instrument, content):
        return f"{format_count(len(score.subscales), 'subscale')} scored" if score.subscales else ""
    if score.total is not None:
        band = get_band(content.instruments[score.instrument], score.total, is_withheld=is_withheld)
        return f"{score.total}, {band}" if band else str(score.total)
    return ", ".join(
        f"{format_scale_label(name)} {round(value, 1):g}" for name, value in score.subscales.items()
    )


def describe_answers(answers: Sequence[Answer], content: Content) -> str:
    """Returns the scores of one entry's `answers`, and mentions any positive self-harm answer."""
    has_self_harm = any(
        answer.slot in content.self_harm_slots
        and isinstance(answer.value, Interval)
        and answer.value.low
        for answer in answers
    )
    scores, _ = score_answers(answers, content)
    score_texts = filter(
        None, (format_score(score, content, is_withheld=has_self_harm) for score in scores)
    )
    text = (
        "; ".join(score_texts) or f"{len({answer.slot for answer in answers})} answered, no total"
    )
    return f"{text}, with a positive self-harm answer" if has_self_harm else text
