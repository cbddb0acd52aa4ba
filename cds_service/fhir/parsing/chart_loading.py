"""Converts the resources in a ChartReader into one patient's Chart, for every interface."""

from collections.abc import Iterator
from typing import Literal

from cds_service.domain.chart import Chart, Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import RESOURCE_TYPES
from cds_service.fhir.parsing.chart_builder import ChartBuilder
from cds_service.fhir.parsing.corrections import apply_corrections
from cds_service.fhir.parsing.patient_merges import UNREAD_SURVIVOR
from cds_service.fhir.parsing.reader import ChartReader

Origin = Literal["server", "export", "files"]
"""Prefetch or searches for one patient; one patient's part of an export; or the caller's files."""

_MISSING_PATIENT_REASONS: dict[Origin, GapReason] = {
    "server": GapReason.PATIENT_NOT_SENT,
    "export": GapReason.PATIENT_NOT_EXPORTED,
}


def load_chart(reader: ChartReader, patient_id: str, origin: Origin) -> Chart:
    """Returns the Chart of `patient_id`, including the records of Patients merged with it."""
    # Files may hold several patients, and a server may ignore the `patient` parameter.
    is_only_patient = origin == "export" or (
        origin == "files" and len(reader.list_patient_ids()) == 1
    )
    builder = ChartBuilder(reader, patient_id, accepts_missing_subject=is_only_patient)
    gaps = [*_find_patient_gaps(reader, builder.patient_ids, origin)]
    if is_only_patient or origin == "server":
        gaps += _find_other_patient_gaps(reader, builder.patient_ids)
    return apply_corrections(builder.build_chart(gaps), reader)


def _find_patient_gaps(
    reader: ChartReader, patient_ids: frozenset[str], origin: Origin
) -> Iterator[Gap]:
    """Yields a gap if the Patient resource, or the survivor of its merge, was not read."""
    read_ids = {id_ for id_ in patient_ids if f"Patient/{id_}" in reader.resources["Patient"]}
    if read_ids and len(patient_ids) > 1 and read_ids <= reader.find_survivors().keys():
        yield UNREAD_SURVIVOR
    if origin == "files" or read_ids:
        return
    if not any(gap.source == "patient" and gap.kind == "unavailable" for gap in reader.gaps):
        if malformed_gap := next(
            (gap for gap, _ in reader.malformed_records if gap.source == "patient"), None
        ):
            yield Gap(
                "patient", "unavailable", malformed_gap.reason, parameters=malformed_gap.parameters
            )
        else:
            yield Gap("patient", "unavailable", _MISSING_PATIENT_REASONS[origin])


def _find_other_patient_gaps(reader: ChartReader, patient_ids: frozenset[str]) -> Iterator[Gap]:
    """Yields a gap for each source that has resources only for other patients.

    Without the gap, the source would look complete and empty for this patient.
    """
    for (_, resource_type), references in reader.subjects.items():
        if patient_ids.isdisjoint(reader.resolve_subject_ids(references)):
            yield Gap(RESOURCE_TYPES[resource_type].source, "partial", GapReason.OTHER_PATIENT)
