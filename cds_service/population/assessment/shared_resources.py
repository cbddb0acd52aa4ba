"""Stores what all patients share: forms, value sets, Medications, deletions, merges and gaps.

Some servers export a Medication for every order, so the store is a SQLite file, not in memory.
"""

import os
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

from msgspec import msgpack

from cds_service.content.catalog import Content
from cds_service.fhir.datatypes import to_relative_reference
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.answers.form_items import FormDefinition
from cds_service.fhir.parsing.base_urls import select_base_url
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.projections import TypeProjection
from cds_service.population.assessment.missing_resource_types import ExportGaps, find_export_gaps
from cds_service.population.plan import JobPlan
from cds_service.population.scan.partitioning import DELETION_OWNER, MERGE_OWNER
from cds_service.population.scan.patient_merges import PatientMerger
from cds_service.population.scan.scanner import ScanResult
from cds_service.population.scan.spill_files import read_partition

_DATABASE_NAME = "shared.db"
_SCHEMA = """
    pragma journal_mode = off;
    create table medications (reference text, raw_json blob, full_url text);
    create table forms (raw_json blob primary key, full_url text);
    create table deletions (reference text primary key);
    create table retired_patients (id text primary key);
    create table export (gaps blob, base_url text);
"""


def write_shared_resources(
    work_directory: Path, scans: Sequence[ScanResult], plan: JobPlan, content: Content
) -> list[str]:
    """Writes the database and merges patients. Returns the names of all the job's spill files."""
    spill_names = [*scan.spill_names for scan in scans]
    base_url = select_base_url({*scan.base_urls for scan in scans})
    merger = PatientMerger(work_directory, spill_names, plan.partition_count, base_url)
    descriptor, temporary_path = tempfile.mkstemp(dir=work_directory, prefix=".")
    os.close(descriptor)
    with closing(sqlite3.connect(temporary_path)) as database, database:
        database.executescript(_SCHEMA)
        encoded_gaps = msgpack.encode(find_export_gaps(plan, scans, content))
        database.execute("insert into export values (?, ?)", [encoded_gaps, base_url])
        shared_block_index = plan.partition_count
        for spill_name in spill_names:
            for record in read_partition(work_directory / spill_name, shared_block_index):
                row = (record.raw_json, record.full_url)
                if record.owner == DELETION_OWNER:
                    database.execute("replace into deletions values (?)", [record.reference])
                elif record.owner == MERGE_OWNER:
                    merger.add_links(record)
                elif decode(record.raw_json, TypeProjection).resource_type != "Medication":
                    database.execute("replace into forms values (?, ?)", row)
                else:
                    for key in filter(None, (record.reference, record.full_url)):
                        database.execute("insert into medications values (?, ?, ?)", (key, *row))
        database.execute("create index by_reference on medications (reference)")
        database.execute("delete from medications where reference in deletions")
        retired_ids, merged_spill_names = merger.merge_patients(_read_deletions(database))
        database.executemany(
            "insert into retired_patients values (?)", ([patient_id] for patient_id in retired_ids)
        )
    os.replace(temporary_path, work_directory / _DATABASE_NAME)
    return spill_names + merged_spill_names


def _read_deletions(database: sqlite3.Connection) -> set[str]:
    return {reference for (reference,) in database.execute("select reference from deletions")}


class SharedResourceStore:
    """Reads the database that `write_shared_resources` wrote."""

    def __init__(self, work_directory: Path, content: Content) -> None:
        # With `immutable`, SQLite takes no lock, which matters on a network file system.
        database_uri = f"{(work_directory / _DATABASE_NAME).absolute().as_uri()}?immutable=1"
        database = sqlite3.connect(database_uri, uri=True)
        self._database, self._content = database, content
        self.deleted_references = _read_deletions(database)
        self._has_merges = bool(database.execute("select 1 from retired_patients").fetchone())
        export_row = database.execute("select gaps, base_url from export").fetchone()
        encoded_gaps, self.base_url = export_row
        self.export_gaps = msgpack.decode(encoded_gaps, type=ExportGaps)

    def close(self) -> None:
        self._database.close()

    def is_retired(self, patient_id: str) -> bool:
        query = "select 1 from retired_patients where id = ?"
        return self._has_merges and bool(self._database.execute(query, [patient_id]).fetchone())

    def find_medication_versions(self, reference: str) -> list[tuple[bytes, str]]:
        """Returns (JSON, full URL) for every version, for `ChartReader` to choose among."""
        query = "select distinct raw_json, full_url from medications where reference in (?, ?)"
        return self._database.execute(
            query, (reference, to_relative_reference(reference))
        ).fetchall()

    @cached_property
    def shared_forms(self) -> dict[str, FormDefinition]:
        """The export's Questionnaires, by the keys that `ChartReader` gives and by full URL."""
        query = "select raw_json, full_url from forms order by rowid"
        rows = self._database.execute(query).fetchall()
        reader = ChartReader(self._content, Calendar(None))
        for raw_json, full_url in rows:
            reader.add_resource(raw_json, full_url=full_url)
        forms = reader.index_forms()
        references_by_url = {url: reader.resolve_reference(url) for _, url in rows if url}
        return forms | {
            url: forms[reference]
            for url, reference in references_by_url.items()
            if reference in forms
        }
