"""The demonstration's simulated patients, and an in-memory EHR over their charts."""

import threading
from collections.abc import Mapping
from datetime import date
from typing import Any
from uuid import uuid4

from msgspec import json
from werkzeug.exceptions import NotFound

from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import DemoPatient, build_demo_patients
from cds_service.demo.trained import build_trained_model_patients
from cds_service.fhir.parsing.reader import ChartReader

_write_lock = threading.Lock()


class MemoryEhr:
    def __init__(self, chart: SimulatedChart) -> None:
        self._chart = chart

    def read_chart(self, reader: ChartReader) -> bytes:
        reader.add_resource(json.encode(self._chart.to_bundle()))
        return json.encode(self._chart.patient)

    def create_resource(self, resource: Mapping[str, Any], is_retry: bool = False) -> str:
        resource_type = resource["resourceType"]
        fields = {name: value for name, value in resource.items() if name != "id"}
        with _write_lock:
            self._chart.add_resource(resource_type, fields)
            return f"{resource_type}/{self._chart.resources[-1]['id']}"


class DemoPatientRepository:
    def __init__(self) -> None:
        self.reset_patients()

    def reset_patients(self) -> None:
        self.patients = [
            *build_demo_patients(date.today()),
            *build_trained_model_patients(date.today()),
        ]
        # Feedback is stored per clinician, so a new reference restores every suggestion.
        self.clinician_reference = f"Practitioner/simulated-{uuid4()}"

    def find_patient(self, patient_id: str | None) -> DemoPatient:
        """Returns the first patient if `patient_id` is None."""
        for patient in self.patients:
            if patient_id in (None, patient.chart.id):
                return patient
        raise NotFound("The demonstration has no such patient.")
