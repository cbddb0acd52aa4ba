"""Copies the records of each retired Patient to the partition of the Patient that replaced it.

Memory grows with the number of merges. One partition of one spill file is loaded at a time.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import json

from cds_service.fhir import resources as r
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.duplicate_versions import VersionIndex
from cds_service.fhir.parsing.patient_merges import find_survivors, get_replacements
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.population.scan.partitioning import SpillRecord
from cds_service.population.scan.spill_files import SpillWriter, get_partition, read_partition

_FULL_URLS_DECODER = json.Decoder(dict[str, str])


class PatientMerger:
    def __init__(
        self, work_directory: Path, spill_names: Sequence[str], partition_count: int, base_url: str
    ) -> None:
        self._work_directory, self._spill_names = work_directory, spill_names
        self._partition_count, self._base_url = partition_count, base_url
        self._full_urls_by_version: dict[tuple[str, int, int], bytes] = {}

    def add_links(self, record: SpillRecord) -> None:
        """Registers a Patient version that has links. `record.owner` must be MERGE_OWNER."""
        self._full_urls_by_version[_get_version_key(record)] = record.raw_json

    def merge_patients(self, deleted_references: Collection[str]) -> tuple[list[str], list[str]]:
        """Returns the retired ids, and the spill files with their records under the new owners."""
        survivor_ids = find_survivors(
            (retired_id, replacement_id)
            for retired_id, replacement_id in self._iter_current_replacements(deleted_references)
            if f"Patient/{replacement_id}" not in deleted_references
        )
        writer = SpillWriter(self._work_directory, "spill-merged", self._partition_count)
        for records in self._iter_partitions(survivor_ids):
            for record in records:
                record.owner = survivor_ids[record.owner]
                writer.add_record(record)
        writer.flush()
        return list(survivor_ids), writer.spill_names

    def _iter_current_replacements(
        self, deleted_references: Collection[str]
    ) -> Iterator[tuple[str, str]]:
        """Reads only the latest version of each Patient, because a merge can be undone."""
        linked_ids = {
            reference.removeprefix("Patient/") for reference, _, _ in self._full_urls_by_version
        }
        for records in self._iter_partitions(linked_ids):
            versions = VersionIndex()
            patient_records = [
                record for record in records if record.reference == f"Patient/{record.owner}"
            ]
            latest_json = {
                record.reference: versions.add_version(
                    record.reference, record.raw_json, record.raw_json
                )
                for record in patient_records
            }
            for record in patient_records:
                reference = record.reference
                is_current = record.raw_json in (
                    latest_json[reference],
                    *versions.get_conflicting_versions(reference),
                )
                full_urls = self._full_urls_by_version.get(_get_version_key(record))
                if full_urls and is_current and reference not in deleted_references:
                    yield from self._iter_replacements(record, _FULL_URLS_DECODER.decode(full_urls))

    def _iter_replacements(
        self, record: SpillRecord, full_urls: dict[str, str]
    ) -> Iterator[tuple[str, str]]:
        """Yields (retired id, replacement id) for each merge link of the Patient in `record`."""
        # Versions in one Bundle share a version key, so `record` may be a malformed duplicate.
        with suppress(*DECODE_ERRORS):
            patient = decode(record.raw_json, r.Patient)
            patient.id = record.owner
            yield from get_replacements(patient, full_urls, self._base_url)

    def _iter_partitions(self, patient_ids: Iterable[str]) -> Iterator[Iterator[SpillRecord]]:
        """Yields the records of `patient_ids` by partition, and reads no other partition."""
        ids_by_partition = defaultdict(set)
        for patient_id in patient_ids:
            ids_by_partition[get_partition(patient_id, self._partition_count)].add(patient_id)
        for partition_index, owners in sorted(ids_by_partition.items()):
            yield self._iter_records(partition_index, owners)

    def _iter_records(self, partition_index: int, owners: set[str]) -> Iterator[SpillRecord]:
        for spill_name in self._spill_names:
            records = read_partition(self._work_directory / spill_name, partition_index)
            yield from (record for record in records if record.owner in owners)


def _get_version_key(record: SpillRecord) -> tuple[str, int, int]:
    return record.reference, record.file_index, record.offset
