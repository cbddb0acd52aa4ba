"""Infers the base URL of a FHIR server from absolute references to its Patients."""

from collections.abc import Set


def get_base_url(reference: str) -> str:
    """Returns "" unless `reference` is the absolute URL of a Patient."""
    return reference.rpartition("/Patient/")[0]


def select_base_url(base_urls: Set[str]) -> str:
    """Returns the only base URL, or else "": one id on two servers can be two people."""
    candidates = base_urls - {""}
    return next(iter(candidates)) if len(candidates) == 1 else ""
