"""Builds valid FHIR elements from overlay text, which can be blank or have any whitespace."""

from typing import Any

from cds_service.forms.definitions import normalize_whitespace


def build_optional_string(name: str, text: str) -> dict[str, Any]:
    """Returns `{name: text}`, or `{}` if `text` is blank: FHIR allows no empty element."""
    return {name: text} if text.strip() else {}


def build_coding(system: str, code: str, display: str = "") -> dict[str, Any]:
    """Returns a Coding. A FHIR `code` allows no leading, trailing or consecutive whitespace."""
    return {
        "system": system,
        **build_optional_string("code", normalize_whitespace(code)),
        **build_optional_string("display", display),
    }
