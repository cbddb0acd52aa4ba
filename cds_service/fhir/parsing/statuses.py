"""Reads a `clinicalStatus` or a `verificationStatus`."""

from cds_service.fhir.datatypes import Concept


def read_statuses(status: Concept | None, *, include_names: bool = False) -> set[str]:
    """Returns every code in lower case, since FHIR's own coding can follow a local one.

    The text and displays count if there is no code, or with `include_names`.
    """
    if status is None:
        return set()
    codes = {coding.code.lower() for coding in status.coding if coding.code}
    if codes and not include_names:
        return codes
    return {"-".join(value.split()) for value in (*codes, *status.names)}
