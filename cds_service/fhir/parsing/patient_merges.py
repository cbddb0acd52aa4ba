"""Finds the surviving id of Patient records that were merged."""

from collections.abc import Iterable, Iterator, Mapping

from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.resources import Patient

UNREAD_SURVIVOR = Gap("patient", "partial", GapReason.SURVIVING_RECORD_UNREAD)


def get_replacements(
    patient: Patient, full_urls: Mapping[str, str], base_url: str = ""
) -> Iterator[tuple[str, str]]:
    """Yields each (retired id, replacing id) pair in `patient.link`.

    `full_urls` maps a Bundle entry's URL to its `Type/id`. Any other absolute reference must be
    under `base_url`, because the same id on another server is another person.
    """
    for link in patient.link or ():
        reference = link.reference
        target = full_urls.get(reference) or reference.removeprefix(base_url and f"{base_url}/")
        resource_type, _, linked_id = target.partition("/_history/")[0].partition("/")
        if resource_type == "Patient" and linked_id and patient.id:
            if link.type == "replaced-by":
                yield patient.id, linked_id
            elif link.type == "replaces":
                yield linked_id, patient.id


def find_survivors(replacements: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Maps each retired id to the last id of its replacement chain, or the lowest id of a cycle."""
    successors = dict(sorted(replacements, reverse=True))
    survivors: dict[str, str] = {}
    for start_id in successors:
        chain: dict[str, int] = {}
        current_id = start_id
        while current_id in successors and current_id not in chain and current_id not in survivors:
            chain[current_id] = len(chain)
            current_id = successors[current_id]
        if current_id in chain:
            current_id = min(list(chain)[chain[current_id] :])
        survivors |= dict.fromkeys(chain, survivors.get(current_id, current_id))
    return {
        retired_id: survivor_id
        for retired_id, survivor_id in survivors.items()
        if retired_id != survivor_id
    }
