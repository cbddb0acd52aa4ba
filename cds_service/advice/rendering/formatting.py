"""Formats the wording templates, dates, counts and lists of cards and pages."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from cds_service.content.catalog import Content
from cds_service.domain.values import PartialDate

_MARKDOWN_CHARACTER = re.compile(r"([\\`*_{}\[\]<>#|~&!:@])")
_EMPHASIS_OR_ESCAPE = re.compile(r"\*\*|\\(.)")
_MAX_CHART_TEXT_LENGTH = 120


def render_text(content: Content, code: str, key: str, /, **values: object) -> str:
    """Returns the wording `key` of card `code`, with `values` in its placeholders."""
    return content.cards[code].text[key].format_map(values)


def escape_markdown(chart_text: str) -> str:
    """Returns `chart_text` on one line, truncated, and with no active Markdown or link."""
    line = " ".join(chart_text.split())[:_MAX_CHART_TEXT_LENGTH]
    return _MARKDOWN_CHARACTER.sub(r"\\\1", line).replace("www.", "www\\.")


def to_plain_text(markdown: str) -> str:
    """Removes bold markers and escapes."""
    return _EMPHASIS_OR_ESCAPE.sub(r"\1", markdown)


@lru_cache(maxsize=4096)
def format_date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def format_partial_date(partial_date: PartialDate | None) -> str:
    if partial_date is None:
        return "(undated)"
    if partial_date.first_day == partial_date.last_day:
        return f"on {format_date(partial_date.first_day)}"
    return (
        f"in {partial_date.first_day:%b %Y}"
        if partial_date.first_day.month == partial_date.last_day.month
        else f"in {partial_date.first_day:%Y}"
    )


def to_percent(probability: float) -> int:
    """Rounds to the range 1 to 99, because no model justifies 0 or 100."""
    return min(max(round(probability * 100), 1), 99)


def format_percent_range(low: float, high: float) -> str:
    return format_range(to_percent(low), to_percent(high))


def format_range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"


def round_score(score: float, max_score: float) -> int:
    """Rounds a predicted score to whole points, from 0 to `max_score`."""
    return round(min(max(score, 0), max_score))


def get_fall_percent(start_total: int, latest_total: int) -> int:
    """Rounds down, so that a fall of just under half is never displayed as 50%."""
    return 100 * (start_total - latest_total) // start_total


def format_list(items: Iterable[str]) -> str:
    words = list(items)
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def format_count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def lowercase_label(label: str) -> str:
    """Lowercases the first letter of `label`, unless it begins with an abbreviation."""
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]


def join_paragraphs(*paragraphs: str | None) -> str:
    return "\n\n".join(filter(None, paragraphs))


def format_bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
