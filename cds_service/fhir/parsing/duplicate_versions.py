"""Chooses among resources that share an id, in a way that does not depend on their order."""

from typing import Any

from msgspec import Raw, json

from cds_service.fhir.datatypes import Meta
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import PARSE_ERRORS, decode
from cds_service.fhir.projections import MetaProjection
from cds_service.fhir.resources import Patient


class VersionIndex:
    """Holds the newest version of each resource, by `Type/id`."""

    def __init__(self) -> None:
        self._newest_versions: dict[str, tuple[bytes | Raw, list[Any]]] = {}
        self.conflicting_sources: set[str] = set()
        """The sources that have equally recent versions whose decoded fields differ."""

    def add_version(self, source: str, resource: Any, raw: bytes | Raw) -> Any:
        """Records a version of `source`, and returns the preferred one of those added so far."""
        if source in self._newest_versions:
            stored_raw, stored_versions = self._newest_versions[source]
            stored_recency, new_recency = _read_recency(stored_raw), _read_recency(raw)
            if new_recency == stored_recency and resource not in stored_versions:
                stored_versions.append(resource)
                stored_versions.sort(key=_build_preference_key)
                self.conflicting_sources.add(source)
            if new_recency <= stored_recency:
                return stored_versions[0]
            self.conflicting_sources.discard(source)
        self._newest_versions[source] = (raw, [resource])
        return resource

    def get_raw(self, source: str) -> bytes | Raw:
        """Returns the newest version's JSON, for fields that are decoded only on demand."""
        return self._newest_versions[source][0]

    def get_conflicting_versions(self, source: str) -> list[Any]:
        """Returns the versions that differ from the preferred one and are equally recent."""
        return self._newest_versions[source][1][1:] if source in self.conflicting_sources else []


def _read_recency(raw: bytes | Raw) -> tuple[float, int]:
    """Returns a sort key of `meta.lastUpdated` and `meta.versionId`, with 0 if unknown."""
    try:
        meta = decode(raw, MetaProjection).meta or Meta()
        last_updated = Calendar(None).parse_date(meta.last_updated)
        version_number = int(meta.version_id) if meta.version_id.isdigit() else 0
        return last_updated.epoch_seconds if last_updated else 0, version_number
    except PARSE_ERRORS:
        return 0, 0


def _build_preference_key(resource: Any) -> tuple[bool, bytes]:
    # Prefer the version without `deceased[x]`, because a deceased patient gets no warnings.
    is_deceased = isinstance(resource, Patient) and bool(
        resource.deceased_boolean or resource.deceased_date_time
    )
    return is_deceased, json.encode(resource)
