"""Skips the irrelevant lines of NDJSON without parsing them.

A resource is relevant because of its type or, for an Observation, an exact code or a phrase. In
JSON these appear either literally or with an escape sequence, so a search for both forms finds
every relevant line. A line of an unknown type is selected too, since the type may be misspelled.
"""

import re
from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import accumulate
from string import ascii_letters, digits

import hyperscan

_SAMPLE_BYTES = 16 * 2**10
# If more than this fraction of a block's bytes is selected, all its lines are parsed.
_MAX_SELECTED_FRACTION = 0.75
_TYPE_PATTERN_TEMPLATE = r'"resourceType"[ \t\r]*:[ \t\r]*(?:{})'
# Only lines of these types can be skipped.
_HIGH_VOLUME_TYPES = frozenset(
    [
        "Observation",
        "Encounter",
        "DiagnosticReport",
        "DocumentReference",
        "Immunization",
        "Claim",
        "ExplanationOfBenefit",
        "Provenance",
    ]
)
_HIGH_VOLUME_PATTERN = re.compile(
    _TYPE_PATTERN_TEMPLATE.format("|".join(f'"{name}"' for name in _HIGH_VOLUME_TYPES)).encode()
)
_OBSERVATION_PATTERN = re.compile(_TYPE_PATTERN_TEMPLATE.format('"Observation"').encode())
# A line without its first or last brace is truncated, and may have lost its code too.
_TRUNCATED_LINE_PATTERNS = (r"[^}\r\n]\n", r"[^}\n]\r\n", r"\n[^{\r\n]")
# Any character but a letter, except the letters of JSON escapes (a to f, n, r, t and u).
# Hyperscan compiles a character class faster than an alternation.
_WORD_SEPARATOR_PATTERN = r"[^g-mo-qsv-z\n]"
_NON_ASCII_PATTERN = r"(?:(?:[\x80-\xff]|\\u[0-9a-f]{4})+)"
_MAX_ABBREVIATION_LENGTH = 2
_MAX_QUOTED_LITERAL_LENGTH = 6


def _build_phrase_pattern(phrase: str) -> str:
    """Converts a pattern for normalized words to a more permissive one for raw JSON."""
    if len(phrase) <= _MAX_ABBREVIATION_LENGTH and phrase.isascii():
        # Require word boundaries, because "si" occurs inside many words. A preceding JSON escape
        # is a boundary even if it ends in a letter.
        return rf"(?i)(?:[^a-z]|\\[bfnrt]|\\u[0-9a-f]{{4}}){phrase}[^a-z]"
    pattern = re.sub(r"[^\x00-\x7f]+", lambda _: _NON_ASCII_PATTERN, phrase)
    return "(?i)" + pattern.replace(" ", f"(?:{_WORD_SEPARATOR_PATTERN}*)")


def _build_literal_pattern(literal: str) -> str:
    """Matches a long code even as a JSON number, but a short one only in quotes.

    Without quotes, a short code would match many unrelated lines.
    """
    text = literal if len(literal) > _MAX_QUOTED_LITERAL_LENGTH else f'"{literal}"'
    return "".join(f"\\x{byte:02x}" for byte in text.encode())


def _build_escape_pattern(literals: Collection[str]) -> str:
    """Matches the JSON escape of any character in `literals`.

    Other escapes are excluded if possible, since some servers escape every `<` of a narrative.
    """
    characters = set("".join(literals))
    has_other_escape_forms = any(
        not re.fullmatch(r"[ -~]", character) or character in '"\\/' for character in characters
    )
    if has_other_escape_forms:
        return r"\\"
    hex_codes = sorted(f"{ord(character):02x}" for character in characters)
    return rf"\\u00(?i:{'|'.join(hex_codes)})"


def _build_negated_pattern(literals: Collection[str], whitespace: str = "") -> str:
    """Matches text that starts with none of `literals`, and with no character of `whitespace`.

    Hyperscan has no negative lookahead, so this matches up to the first differing character.
    """
    if "" in literals:
        return ""
    initials = sorted({literal[0] for literal in literals})
    alternatives = [f"[^{''.join(initials)}{whitespace}]"]
    for initial in initials:
        suffixes = [literal[1:] for literal in literals if literal[0] == initial]
        if suffix_pattern := _build_negated_pattern(suffixes):
            alternatives.append(f"{initial}(?:{suffix_pattern})")
    return "|".join(alternatives)


class LineFilter:
    def __init__(
        self, types: Collection[str], literals: Collection[str], phrases: Collection[str]
    ) -> None:
        """Selects lines with one of `literals` or `phrases`, and all lines of `types`."""
        # Each pattern has a cost, so omit a phrase whose first word is itself in `phrases`.
        necessary_phrases = [
            phrase for phrase in phrases if " " not in phrase or phrase.split()[0] not in phrases
        ]
        skippable_types = [f'"{name}"' for name in _HIGH_VOLUME_TYPES.difference(types)]
        patterns = [
            _TYPE_PATTERN_TEMPLATE.format(_build_negated_pattern(skippable_types, " \t\r")),
            *map(_build_literal_pattern, sorted(literals)),
            *map(_build_phrase_pattern, necessary_phrases),
            _build_escape_pattern([ascii_letters, digits, *types, *literals]),
            *_TRUNCATED_LINE_PATTERNS,
        ]
        self._database = hyperscan.Database()
        self._database.compile([pattern.encode() for pattern in patterns], ids=[0] * len(patterns))

    def iter_candidate_lines(self, block: bytes) -> Iterator[tuple[int, bytes]]:
        """Returns (offset, line) for each line to parse, always including the first and last."""
        # Skip the search if every line is likely to be selected, as in a file of Conditions.
        if not _HIGH_VOLUME_PATTERN.search(block, 0, _SAMPLE_BYTES):
            return _iter_all_lines(block)
        # A line is selected if a match ends in it. These two offsets select the first and last.
        match_ends = [1, len(block)]
        # Select one Observation per block, whatever its code, to record that the type is present.
        if b'"Observation"' in block and (match := _OBSERVATION_PATTERN.search(block)):
            match_ends.append(match.end())
        self._database.scan(
            block, lambda _id, _start, end, _flags, _context: match_ends.append(end)
        )
        match_ends.sort()
        line_end, line_spans = 0, []
        for match_end in match_ends:
            if match_end > line_end:
                line_start = block.rfind(b"\n", 0, match_end - 1) + 1
                line_end = block.find(b"\n", match_end - 1) + 1 or len(block)
                line_spans.append((line_start, line_end))
        # If most lines are selected, an unselected one may be a record that lacks `resourceType`.
        selected_bytes = sum(end - start for start, end in line_spans)
        if selected_bytes > _MAX_SELECTED_FRACTION * len(block):
            return _iter_all_lines(block)
        return ((start, block[start:end]) for start, end in line_spans)


def _iter_all_lines(block: bytes) -> Iterator[tuple[int, bytes]]:
    lines = BytesIO(block).readlines()
    offsets = accumulate(map(len, lines), initial=0)
    return zip(offsets, lines, strict=False)
