"""Distinguishes a misspelled `resourceType` from a valid type that is not read."""

from collections.abc import Collection
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def _get_type_names() -> frozenset[str]:
    """Returns lower-case type names from the file names of `fhir.resources`."""
    # Importing the package takes far longer than listing its directory.
    spec = find_spec("fhir.resources")
    directory = Path(spec.origin or "" if spec else "").with_name("R4B")
    return frozenset(path.stem for path in directory.glob("*.py"))


def is_misspelled_type(type_name: str, read_types: Collection[str]) -> bool:
    """Returns whether `type_name` is not a FHIR type, or is in `read_types` in another case."""
    name = type_name.lower()
    is_known = name in _get_type_names()
    return type_name not in read_types and (not is_known or name in map(str.lower, read_types))
