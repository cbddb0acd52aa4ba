"""Looks up a diagnosis's codings in the mappings, allowing variant systems and code formats."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache

from cds_service.content.catalog import Content
from cds_service.content.terminology import ICD_9_CM, ICD_10_CM, SNOMED, ConditionCode
from cds_service.domain.chart import HISTORY_GROUPS, get_topic
from cds_service.fhir.datatypes import Coding
from cds_service.fhir.parsing.text.normalization import has_phrase, normalize_text

ICD_SYSTEMS = (ICD_10_CM, ICD_9_CM)
# The lookaheads exclude the procedure code systems, such as ICD-10-PCS.
_URL_PATTERN_BY_SYSTEM = {
    ICD_10_CM: re.compile(r"icd[\W_]?10(?![\W_]?pcs)|icd\.who\.int/browse10|icd/release/10"),
    ICD_9_CM: re.compile(r"icd[\W_]?9(?!.*(?:proc|pcs))"),
    SNOMED: re.compile("snomed"),
}
# Formats that no other diagnosis code system uses, for a code that has no `system`.
_UNAMBIGUOUS_CODE_FORMATS = {ICD_10_CM: r"[A-Z]\d\d\.\w+", SNOMED: r"\d{7,}"}
# Formats that a local code may also have. An undotted ICD-9-CM code is only a number.
_AMBIGUOUS_CODE_FORMATS = {
    ICD_9_CM: r"\d{3}\.\d\d?|V\d\d\.\d\d|E9\d\d\.\d",
    ICD_10_CM: r"[A-Z]\d[\dA-Z](?:\.?[\dA-Z]{1,4})?",
}
# No local code has this format by chance, and its display often names only the injury.
_INJURY_CODE_FORMAT = re.compile(r"[TX]\d\d\.?[\dX]{3}[ADS]")
_CATEGORY_LENGTH = 3
_MAX_PREFIX_LENGTH = 20
_WILDCARD = re.compile(r"[?\[]")
_CHARACTER_CLASS = re.compile(r"\[.*?\]")


def find_condition_codes(
    codings: Sequence[Coding], content: Content, text: str = ""
) -> list[ConditionCode]:
    """Returns the entries for `codings`. `text`, the concept's, replaces a missing display."""
    entries = (
        _find_code(content, coding.system, coding.code, coding.display or text)
        for coding in codings
    )
    return [entry for entry in entries if entry]


@lru_cache(maxsize=256)
def resolve_system(system: str, content: Content) -> str:
    """Returns the canonical URL of `system`, from `content.systems` or a pattern in the URL."""
    if system in content.systems:
        return content.systems[system]
    matching_systems = (
        name for name, pattern in _URL_PATTERN_BY_SYSTEM.items() if pattern.search(system.lower())
    )
    return next(matching_systems, system)


@lru_cache(maxsize=16_384)
def _find_code(content: Content, system: str, code: str, display: str) -> ConditionCode | None:
    declared_system = content.systems.get(system, system)
    resolved_system = resolve_system(system, content) or _infer_system(
        code, _UNAMBIGUOUS_CODE_FORMATS
    )
    entry = _look_up_code(content, declared_system, code) or _look_up_code(
        content, resolved_system, code
    )
    if (
        entry
        or resolved_system in content.conditions
        or resolved_system in content.systems.values()
    ):
        return entry
    # The system is unknown, so it is inferred from the format and checked against `display`.
    code = code.strip().upper()
    entry = _look_up_code(content, _infer_system(code, _AMBIGUOUS_CODE_FORMATS), code)
    if entry is None or _INJURY_CODE_FORMAT.fullmatch(code):
        return entry
    if display.strip().upper() in ("", code):
        # ICPC-2 has codes of three characters too: its X76 is breast cancer, not self-harm.
        return entry if len(code) > _CATEGORY_LENGTH else None
    phrases = content.condition_display_words.get(get_topic(entry.group), ())
    return entry if has_phrase(phrases, normalize_text(display)) else None


def _infer_system(code: str, pattern_by_system: dict[str, str]) -> str:
    return next(
        (system for system, pattern in pattern_by_system.items() if re.fullmatch(pattern, code)), ""
    )


def _look_up_code(content: Content, system: str, code: str) -> ConditionCode | None:
    """Returns the entry for `code`, or else for the matching pattern with most fixed characters."""
    if system not in content.conditions:
        return None
    codes, wildcard_keys = _index_codes(content, system)
    code = _normalize_code(code, system)
    prefixes = (f"{code[:length]}*" for length in range(1, min(len(code), _MAX_PREFIX_LENGTH) + 1))
    keys = [key for key in prefixes if key in codes]
    keys += [key for key in wildcard_keys if key[0] == code[:1] and fnmatchcase(code, key)]
    entry = codes.get(code if code in codes else max(keys, key=_count_fixed_characters, default=""))
    if entry and system == ICD_10_CM and entry.group in HISTORY_GROUPS:
        # In an injury code, D is a subsequent encounter, and S a sequela.
        seventh_character = code[6:]
        if seventh_character == "S":
            return entry.model_copy(update={"group": HISTORY_GROUPS[entry.group]})
        if seventh_character == "D":
            return entry.model_copy(update={"follow_up": True})
    return entry


@cache
def _index_codes(content: Content, system: str) -> tuple[dict[str, ConditionCode], list[str]]:
    """Returns the entries of `system` by normalized key, and the keys that contain `?` or `[`."""
    codes = {
        _normalize_code(key, system): entry for key, entry in content.conditions[system].items()
    }
    return codes, [key for key in codes if system in ICD_SYSTEMS and _WILDCARD.search(key)]


def _normalize_code(code: str, system: str) -> str:
    return code.upper().replace(".", "").strip() if system in ICD_SYSTEMS else code


def _count_fixed_characters(key: str) -> int:
    return len(_CHARACTER_CLASS.sub("_", key).replace("?", "").rstrip("*"))
