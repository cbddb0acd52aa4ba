"""Writes a Bulk Data export of simulated patients. None is a real person."""

import random
from contextlib import ExitStack
from datetime import date
from pathlib import Path

from msgspec import json

from cds_service.demo.population_care import simulate_patient
from cds_service.demo.population_noise import BackgroundCareGenerator

_RESOURCE_TYPES = (
    "Patient",
    "Encounter",
    "Condition",
    "Observation",
    "QuestionnaireResponse",
    "MedicationRequest",
    "Procedure",
)


def write_export(output_directory: Path, *, patient_count: int, seed: int, as_of: date) -> None:
    """Writes one NDJSON file per resource type. The output is deterministic for a `seed`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    rng, background = random.Random(seed), BackgroundCareGenerator(as_of)
    with ExitStack() as stack:
        files = {
            resource_type: stack.enter_context(
                (output_directory / f"{resource_type}.ndjson").open("wb", buffering=2**20)
            )
            for resource_type in _RESOURCE_TYPES
        }
        for patient_number in range(1, patient_count + 1):
            chart, visit_days_ago = simulate_patient(rng, patient_number, as_of)
            for resource in (chart.patient, *chart.resources):
                files[resource["resourceType"]].write(json.encode(resource) + b"\n")
            for resource_type, line in background.generate_lines(rng, chart.id, visit_days_ago):
                files[resource_type].write(line)
