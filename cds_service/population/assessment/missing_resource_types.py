"""Finds the resource types that an export lacks, wholly or in part. They are unknown, not empty."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from cds_service.bulk_data.manifests import ANY_TYPE
from cds_service.content.catalog import Content
from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import (
    FILE_SOURCE,
    RESOURCE_TYPES,
    SOURCE_TYPES,
    SUPPLEMENTARY_TYPES,
)
from cds_service.fhir.client.searches import list_readable_types
from cds_service.population.plan import POSSIBLY_EMPTY_TYPES, JobPlan
from cds_service.population.scan.scanner import ScanResult, check_manifests

_REQUIRED_TYPE_EFFECT = "ill patients may look well"
# The types whose absence makes the results incomplete, and its effect on them.
ABSENCE_EFFECTS = {
    "Patient": _REQUIRED_TYPE_EFFECT,
    "Condition": _REQUIRED_TYPE_EFFECT,
    "Observation": _REQUIRED_TYPE_EFFECT,
    "MedicationRequest": "drug trials and interactions are unknown",
    "Procedure": "patients in therapy may look untreated",
    "QuestionnaireResponse": "answers filed only as forms, self-harm included, are unseen",
}
_RESPONSE_TYPE = "QuestionnaireResponse"
# A file of one of these types may contain resources of any type.
_CONTAINER_TYPES = (ANY_TYPE, "Bundle", "DiagnosticReport", "OperationOutcome")


class ExportGaps(Struct):
    """The gaps that missing or partial resource types add to the charts of an export."""

    chart_gaps: list[Gap]
    """Added to every chart."""
    notices: list[Gap]
    """Added only to the charts that are assessed, since a notice alone gives no row."""
    listed_patient_gaps: list[Gap]
    """Added only for patients who already have a row, so that these gaps list no one else."""
    has_lost_questionnaires: bool


def find_unknown_types(plan: JobPlan, scans: Sequence[ScanResult], content: Content) -> list[str]:
    """Returns the absent types that make the results incomplete."""
    known_types = _get_covered_types(plan, scans).union(
        SOURCE_TYPES[source] for source in content.site.absent_sources
    )
    absent_types = [type_name for type_name in ABSENCE_EFFECTS if type_name not in known_types]
    if _is_exported_by_type(scans):
        return absent_types
    # A single-patient Bundle is that patient's whole chart, as it is for the `assess` command.
    return [type_name for type_name in absent_types if RESOURCE_TYPES[type_name].role == "required"]


def find_unchecked_types(plan: JobPlan, scans: Sequence[ScanResult], content: Content) -> list[str]:
    """Returns the absent supplementary types. Many servers export none, so this is no failure."""
    refused_types = {*scan.errors.refused_types for scan in scans}
    if not _is_exported_by_type(scans):
        return sorted(refused_types)
    expected_types = SUPPLEMENTARY_TYPES.intersection(list_readable_types(content))
    return sorted(refused_types | (expected_types - _get_covered_types(plan, scans)))


def _is_exported_by_type(scans: Sequence[ScanResult]) -> bool:
    """Returns False if every Patient is in a single-patient Bundle."""
    return any(scan.has_unbundled_patient for scan in scans)


def _get_covered_types(plan: JobPlan, scans: Sequence[ScanResult]) -> set[str]:
    return {*scan.seen_types for scan in scans}.union(plan.requested_types)


def find_export_gaps(plan: JobPlan, scans: Sequence[ScanResult], content: Content) -> ExportGaps:
    is_by_type, seen_types = _is_exported_by_type(scans), {*scan.seen_types for scan in scans}
    lost_types = {loss.type for loss in check_manifests(plan, scans)}
    for scan in scans:
        lost_types |= scan.errors.failed_types
        # In an export of single-patient Bundles, a damaged Bundle affects no other patient.
        lost_types |= {
            loss.type
            for loss in scan.file_losses
            if is_by_type or loss.type not in _CONTAINER_TYPES
        }
    gaps = [
        Gap(source, "partial", GapReason.TYPE_PARTLY_EXPORTED)
        if type_name in seen_types
        else _build_absence_gap(type_name)
        for source, type_name in SOURCE_TYPES.items()
        # `load_chart` adds a gap to each chart that has no Patient.
        if type_name in lost_types and type_name != "Patient"
    ]
    if not lost_types.isdisjoint(_CONTAINER_TYPES):
        gaps.append(Gap(FILE_SOURCE, "partial", GapReason.EXPORT_INCOMPLETE))
    absent_types = set(find_unknown_types(plan, scans, content) if is_by_type else ()) - lost_types
    # Many sites store no QuestionnaireResponse, so its absence must not list every patient.
    listed_patient_gaps = (
        [_build_absence_gap(_RESPONSE_TYPE)] if _RESPONSE_TYPE in absent_types else []
    )
    gaps += map(_build_absence_gap, absent_types - {"Patient", _RESPONSE_TYPE})
    gaps += (*scan.errors.notices for scan in scans)
    gaps += (
        replace(_build_absence_gap(type_name), notice="routine")
        for type_name in find_unchecked_types(plan, scans, content)
    )
    gaps += (
        replace(_build_absence_gap(SOURCE_TYPES[source]), notice="expected")
        for source in content.site.absent_sources
        if SOURCE_TYPES[source] not in seen_types
    )
    return ExportGaps(
        chart_gaps=sorted({gap for gap in gaps if not gap.is_notice}),
        notices=sorted({gap for gap in gaps if gap.is_notice}),
        listed_patient_gaps=listed_patient_gaps,
        has_lost_questionnaires="Questionnaire" in lost_types,
    )


def _build_absence_gap(type_name: str) -> Gap:
    return Gap(RESOURCE_TYPES[type_name].source, "unavailable", GapReason.TYPE_NOT_EXPORTED)


def describe_unknown_types(type_names: Collection[str]) -> list[str]:
    hint_template = " If there truly are none, add an empty file named {}.ndjson."
    return [
        f"The export holds no {type_name} resources: {ABSENCE_EFFECTS[type_name]}."
        + (hint_template.format(type_name) if type_name in POSSIBLY_EMPTY_TYPES else "")
        for type_name in type_names
    ]
