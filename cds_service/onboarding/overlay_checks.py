"""Checks an overlay for entries that load without error but do not have the intended effect."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cds_service.content.catalog import Content
from cds_service.content.loading import CONTENT_DIRECTORIES, load_content
from cds_service.content.terminology import TEXT
from cds_service.domain.errors import ContentError
from cds_service.onboarding.draft_overlay import REVIEW_MARKER

_CODED_SECTIONS = ("observations", "conditions", "medications", "procedures")
# A line whose value, outside any comment, still starts with `REVIEW_MARKER`.
_UNREVIEWED_LINE = re.compile(rf"[^#]*: \W?{REVIEW_MARKER} ".encode())
_DOUBLE_EXTENSION = re.compile(r"\.ya?ml\.(txt|rtf|docx?)$", re.IGNORECASE)


class OverlayChange(NamedTuple):
    path: tuple[str, ...]
    shipped_value: Any
    site_value: Any


class OverlayReview(NamedTuple):
    changes: list[OverlayChange]
    warnings: list[str]


def review_overlay(overlay_directory: Path) -> OverlayReview:
    """Returns the changes and warnings. Raises ContentError if the overlay is invalid."""
    shipped_content, content = load_content(), _load_reviewed_overlay(overlay_directory)
    for file in sorted(overlay_directory.rglob("*")):
        if _DOUBLE_EXTENSION.search(file.name):
            raise ContentError(f"{file} would be ignored. Save it as plain text named *.yaml.")
    changes = list(_diff_values(_dump_content(shipped_content), _dump_content(content), ()))
    for path, _, value in changes:
        if value is not None and (problem := _describe_unmatchable_key(path, content)):
            raise ContentError(f"{' > '.join(path[:3])}: {problem}")
    warnings = [
        *_describe_redefinitions(changes),
        *_describe_unmapped_self_harm_items(shipped_content, content),
        *_describe_omissions(shipped_content, content),
    ]
    if not changes:
        warnings.append(
            f"It changes nothing. Put .yaml files under {', '.join(CONTENT_DIRECTORIES)}."
        )
    return OverlayReview(changes, warnings)


def _load_reviewed_overlay(overlay_directory: Path) -> Content:
    try:
        return load_content(overlay_directory)
    except ContentError:
        # The loader's error would suggest the unreviewed guess as the correction, so replace it.
        for file in sorted(overlay_directory.glob("mappings/*.y*ml")):
            lines = enumerate(file.read_bytes().splitlines(), 1)
            line_numbers = [number for number, line in lines if _UNREVIEWED_LINE.match(line)]
            if line_numbers:
                raise ContentError(
                    f"{file}, line {line_numbers[0]}: this guess has not been reviewed "
                    f"({len(line_numbers):,} left). Delete {REVIEW_MARKER} if it is right; "
                    "else correct or delete the line."
                ) from None
        raise


def _dump_content(content: Content) -> dict[str, Any]:
    return content.model_dump(exclude={"version"}, exclude_defaults=True)


def _diff_values(
    shipped_value: Any, site_value: Any, path: tuple[str, ...]
) -> Iterator[OverlayChange]:
    if shipped_value == site_value:
        return
    if isinstance(shipped_value or {}, Mapping) and isinstance(site_value, Mapping):
        for key in sorted({*(shipped_value or {}), *site_value}, key=str):
            yield from _diff_values(
                (shipped_value or {}).get(key), site_value.get(key), (*path, str(key))
            )
    else:
        yield OverlayChange(path, shipped_value, site_value)


def _describe_unmatchable_key(path: tuple[str, ...], content: Content) -> str | None:
    """Returns the reason that the system or code in `path` can match no coding, or None."""
    if path[0] not in (*_CODED_SECTIONS, "answers"):
        return None
    system, code = path[2:4] if path[0] == "answers" else path[1:3]
    if system == TEXT:
        return None
    if re.fullmatch(r"[\d.]+", system):
        return f"FHIR writes this system as urn:oid:{system}."
    for known_system in {*content.systems.values(), *content.systems}:
        if system != known_system and _normalize_system(system) == _normalize_system(known_system):
            return f"a system must be spelt exactly: {known_system}."
    if re.search(r"\s", system) or code != code.strip():
        return "a system or code holds a stray space."
    if re.fullmatch(r"\d\.\d+E\+\d+", code):
        return "a spreadsheet has rounded this code. Copy it again as text."
    return None


def _normalize_system(system: str) -> str:
    return system.lower().replace("https:", "http:").rstrip("/")


def _describe_redefinitions(changes: list[OverlayChange]) -> Iterator[str]:
    for path, shipped_value, site_value in changes:
        if path[0] in (*_CODED_SECTIONS, "answers") and shipped_value is not None:
            description = "removed" if site_value is None else f"now {site_value}"
            yield f"{' > '.join(path)} was {shipped_value}, and is {description}."


def _describe_omissions(shipped_content: Content, content: Content) -> Iterator[str]:
    """Yields the default entries that a service's `prefetch` or `findings` list omits.

    A list in an overlay replaces the shipped list, so it lacks what a later release adds.
    """
    default_by_hook = {service.hook: service for service in shipped_content.services.values()}
    for service_id, service in content.services.items():
        default_service = default_by_hook[service.hook]
        declared_keys = (*service.prefetch, *content.site.absent_sources)
        if omitted_keys := [key for key in default_service.prefetch if key not in declared_keys]:
            yield (
                f"services > {service_id} > prefetch leaves out {', '.join(omitted_keys)}. "
                'Unless the EHR sends them, drug advice says "Not checked".'
            )
        if omitted_codes := [
            code for code in default_service.findings if code not in service.findings
        ]:
            yield (
                f"services > {service_id} > findings leaves out {', '.join(omitted_codes)}. "
                "This service never shows those cards."
            )


def _describe_unmapped_self_harm_items(shipped_content: Content, content: Content) -> Iterator[str]:
    """Yields a warning for each instrument with local codes but none for a self-harm item."""
    local_slots = {
        slot
        for key, slot in content.slot_by_coding.items()
        if key not in shipped_content.slot_by_coding
    }
    for url, form in content.forms.items():
        if form != shipped_content.forms.get(url):
            local_slots |= {content.slot_by_internal_code[slot] for slot in form.values()}
    for key, instrument in content.instruments.items():
        items = instrument.self_harm.items if instrument.self_harm else ()
        instrument_ids = filter(None, (key, instrument.shares_items_with))
        self_harm_slots = {
            f"{instrument_id}.{item}" for instrument_id in instrument_ids for item in items
        }
        if (
            items
            and local_slots.isdisjoint(self_harm_slots)
            and any(slot.startswith(f"{key}.") for slot in local_slots)
        ):
            yield (
                f"The {instrument.name} has local codes, but none for {key}.{items[0]}. "
                "A self-harm answer under a local code will not be seen."
            )
