"""Writes candidates as an overlay that cannot be loaded until a person has reviewed each line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import get_args

from msgspec import json

from cds_service.advice.rendering.formatting import format_count
from cds_service.atomic_files import write_private_file
from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.onboarding.candidates import Candidate, OverlayKey, Section

REVIEW_MARKER = "REVIEW"
_HEADER = """\
# A draft, guessed from names. Review each line with someone who knows the EHR's build:
#   right: delete the word before the value.   wrong: correct it, or delete the line.
#   ? means that the name looks related and says no more.
# The service refuses this file while any guess is left. Then move it into $CDS_SITE/mappings/.
"""
_TARGET_FIELD_BY_SECTION = {"conditions": "group", "medications": "ingredient"}
_MAX_NAME_LENGTH = 80
# With this many records, a maximum below this fraction of the slot's suggests a wrong guess.
_MIN_RECORD_COUNT_FOR_LOW_RANGE, _LOW_RANGE_FRACTION = 20, 0.25


def sanitize_text(text: str) -> str:
    """Returns `text` on one line, with no control character for a terminal or YAML to interpret."""
    printable_text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable_text.split())


def format_evidence(candidate: Candidate, content: Content) -> str:
    notes = [
        sanitize_text(candidate.name)[:_MAX_NAME_LENGTH],
        format_count(candidate.record_count, "record"),
    ]
    if candidate.min_value is not None and candidate.max_value is not None:
        notes.append(f"values {candidate.min_value:g} to {candidate.max_value:g}")
        spec = content.all_inputs.get(candidate.guess.target)
        low, high = (
            spec.range if spec and spec.range else (candidate.min_value, candidate.max_value)
        )
        if candidate.min_value < low or candidate.max_value > high:
            notes.append(f"CAUTION: it should run from {low:g} to {high:g}")
        elif (
            candidate.record_count >= _MIN_RECORD_COUNT_FOR_LOW_RANGE
            and candidate.max_value < high * _LOW_RANGE_FRACTION
        ):
            notes.append(f"CAUTION: low for something that runs to {high:g}")
    return "; ".join(filter(None, (*notes, candidate.guess.caution)))


def render_draft(candidates: Sequence[Candidate], content: Content) -> str:
    lines = [_HEADER.rstrip()]
    coded_candidates = _merge_shared_answers(
        [candidate for candidate in candidates if candidate.key], content
    )
    for section in get_args(Section):
        previous_parents: OverlayKey = ()
        section_candidates = [
            candidate for candidate in coded_candidates if candidate.section == section
        ]
        for candidate in sorted(section_candidates, key=lambda candidate: candidate.key):
            *parents, code = section, *candidate.key
            # Writes only the parent keys that differ from those of the previous entry.
            for depth, parent in enumerate(parents):
                if tuple(parents[: depth + 1]) != previous_parents[: depth + 1]:
                    lines.append(f"{'  ' * depth}{_quote_key(parent)}:")
            previous_parents = tuple(parents)
            entry = f"{'  ' * len(parents)}{_quote_key(code)}: {_format_value(candidate)}"
            lines.append(f"{entry}  # {format_evidence(candidate, content)}")
    return "\n".join(lines) + "\n"


def write_draft(text: str, requested_path: Path) -> Path:
    """Writes `text` and returns its path.

    An existing file may hold a review, so if its content differs, the new name gets a number.
    """
    for path in _generate_numbered_paths(requested_path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                write_private_file(path, text.encode())
            elif path.read_bytes() != text.encode():
                continue
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Try another --out.") from None
        break
    return path


def _generate_numbered_paths(requested_path: Path) -> Iterator[Path]:
    yield requested_path
    for number in count(2):
        yield requested_path.with_stem(f"{requested_path.stem}-{number}")


def _merge_shared_answers(candidates: Sequence[Candidate], content: Content) -> list[Candidate]:
    """Merges an answer with the same guess on several items into one entry for the instrument."""
    candidates_by_key: dict[tuple[Section, OverlayKey], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        instrument, _, item = candidate.key[0].partition(".")
        is_shared = (
            candidate.section == "answers" and item.isdigit() and instrument in content.answers
        )
        key = (instrument, *candidate.key[1:]) if is_shared else candidate.key
        candidates_by_key[candidate.section, key].append(candidate)
    merged_candidates = []
    for (_, key), group in candidates_by_key.items():
        if len({candidate.guess for candidate in group}) == 1:
            record_count = sum(candidate.record_count for candidate in group)
            group = [replace(group[0], key=key, record_count=record_count)]
        merged_candidates += group
    return merged_candidates


def _quote_key(text: str) -> str:
    """Returns `text` as a YAML key, quoted and escaped unless it is a safe plain scalar."""
    if re.fullmatch(r"\w[\w.:/|-]*", text, re.ASCII) and not text.endswith(":"):
        return text
    characters = (
        character if character.isprintable() else f"\\U{ord(character):08x}"
        for character in json.encode(text).decode()
    )
    return "".join(characters)


def _format_value(candidate: Candidate) -> str:
    marked_target = f"{REVIEW_MARKER} {candidate.guess.target}"
    if candidate.section not in _TARGET_FIELD_BY_SECTION:
        return marked_target
    fields = {_TARGET_FIELD_BY_SECTION[candidate.section]: marked_target, **candidate.guess.details}
    return "{" + ", ".join(f"{name}: {value}" for name, value in fields.items()) + "}"
