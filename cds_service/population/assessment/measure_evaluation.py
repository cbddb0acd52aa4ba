"""Evaluates CMS159 within a job. The import is lazy, so its value sets load only if needed."""

from collections.abc import Sequence

from cds_service.content.catalog import Content
from cds_service.population.assessment.chart_loading import select_latest_versions
from cds_service.population.scan.partitioning import ExtraResources, SpillRecord
lazy from cds_service.measures import cms159

MeasureRow = tuple[str, int, int, int]
"""The patient id, then 0 or 1 for the denominator, the exclusion and the numerator."""


def get_measure_resources() -> ExtraResources:
    return ExtraResources(frozenset(cms159.RESOURCE_TYPES), frozenset(cms159.list_scan_codes()))


def build_measure_row(
    patient_id: str, records: Sequence[SpillRecord], year: int, content: Content
) -> MeasureRow:
    # A retired Patient's birth and death dates are superseded by the survivor's.
    survivor_reference = f"Patient/{patient_id}"
    current_records = (
        record
        for record in records
        if record.reference == survivor_reference or not record.reference.startswith("Patient/")
    )
    result = cms159.evaluate_measure(select_latest_versions(current_records), year, content)
    return patient_id, int(result.denominator), int(result.excluded), int(result.numerator)
