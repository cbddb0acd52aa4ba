"""Decodes FHIR JSON into structs."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Raw

from cds_service.fhir.projections import TypeProjection
from cds_service.json_decoding import DECODE_ERRORS, check_nesting

PARSE_ERRORS = (*DECODE_ERRORS, ValueError, OverflowError)
GENERATED_ID_PREFIX = "unnamed-"
"""Starts the id given to a resource that has none. No EHR can resolve such an id."""


@cache
def _get_decoder(struct_type: type) -> msgspec.json.Decoder[Any]:
    # Not strict: some servers send numbers as strings.
    return msgspec.json.Decoder(struct_type, strict=False)


def decode[E: msgspec.Struct](raw: bytes | Raw, struct_type: type[E]) -> E:
    element: E = _get_decoder(struct_type).decode(raw)
    return element


def decode_resource[E: msgspec.Struct](raw: bytes | Raw, struct_type: type[E]) -> E:
    """Decodes one resource after checking its nesting depth.

    Bundles are decoded without this check, so that one invalid entry does not discard the others.
    """
    check_nesting(raw)
    return decode(raw, struct_type)


def find_contained_resource[E: msgspec.Struct](
    resources: tuple[Raw, ...], reference: str, struct_type: type[E]
) -> E | None:
    """Returns the contained resource that `reference` (`#id`) identifies, or None."""
    matches = (raw for raw in resources if f"#{decode(raw, TypeProjection).id}" == reference)
    return next((decode(raw, struct_type) for raw in matches), None)


def is_resolvable_reference(reference: str) -> bool:
    """Returns whether `reference` is a `Type/id` whose id came from the EHR."""
    return "/" in reference and f"/{GENERATED_ID_PREFIX}" not in reference
