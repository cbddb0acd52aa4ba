"""The simulated visits, vitals, labs and other care that make up most of an export."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from random import Random

from msgspec import json

from cds_service.content.terminology import LOINC, RXNORM, SNOMED
from cds_service.demo.charts import Resource, build_concept
from cds_service.demo.population_care import HISTORY_DAYS

_HL7_CODE_SYSTEMS = "http://terminology.hl7.org/CodeSystem"
_VITALS = (
    ("8302-2", "Body height", "cm", 150, 195),
    ("29463-7", "Body weight", "kg", 50, 120),
    ("39156-5", "Body mass index", "kg/m2", 18, 40),
    ("8867-4", "Heart rate", "/min", 55, 100),
    ("9279-1", "Respiratory rate", "/min", 12, 20),
)
_LABS = (
    ("2339-0", "Glucose", "mg/dL", 70, 160),
    ("6299-2", "Urea nitrogen", "mg/dL", 7, 25),
    ("38483-4", "Creatinine", "mg/dL", 0.6, 1.4),
    ("49765-1", "Calcium", "mg/dL", 8.5, 10.3),
    ("2947-0", "Sodium", "mmol/L", 135, 145),
    ("6298-4", "Potassium", "mmol/L", 3.5, 5.2),
    ("2069-3", "Chloride", "mmol/L", 98, 110),
    ("2093-3", "Total cholesterol", "mg/dL", 140, 260),
    ("2571-8", "Triglycerides", "mg/dL", 80, 250),
    ("718-7", "Hemoglobin", "g/dL", 11, 17),
)
_CONDITIONS = {"444814009": "Viral sinusitis", "15777000": "Prediabetes", "271737000": "Anemia"}
_DRUGS = {
    "310798": "Hydrochlorothiazide 25 MG Oral Tablet",
    "314231": "Simvastatin 10 MG Oral Tablet",
    "855332": "Warfarin Sodium 5 MG Oral Tablet",
}
_ID, _PATIENT, _TIME, _VALUE = (f"%({name})s" for name in ("id", "patient", "time", "value"))


def _build_named_concept(system: str, code: str, name: str) -> Resource:
    return {"coding": [{"system": system, "code": code, "display": name}], "text": name}


def _build_template(resource_type: str, id_suffix: str, **fields: object) -> bytes:
    """Returns an NDJSON line with %-placeholders, which is much faster to fill than to encode."""
    references: Resource = {"subject": {"reference": f"Patient/{_PATIENT}"}}
    if resource_type != "Encounter":
        references["encounter"] = {"reference": f"Encounter/{_ID}"}
    line = json.encode(
        {"resourceType": resource_type, "id": _ID + id_suffix, **references, **fields}
    )
    return line.replace(f'"{_VALUE}"'.encode(), b"%(value).1f") + b"\n"


def _build_panel_templates(
    category: str, measurements: Sequence[tuple[str, str, str, float, float]]
) -> list[tuple[bytes, float, float]]:
    """Returns each measurement's template, its minimum value and the width of its range."""
    return [
        (
            _build_template(
                "Observation",
                f"-{code}",
                status="final",
                category=[build_concept(f"{_HL7_CODE_SYSTEMS}/observation-category", category)],
                code=_build_named_concept(LOINC, code, name),
                effectiveDateTime=_TIME,
                issued=_TIME,
                valueQuantity={
                    "value": _VALUE,
                    "unit": unit,
                    "system": "http://unitsofmeasure.org",
                    "code": unit,
                },
            ),
            low,
            high - low,
        )
        for code, name, unit, low, high in measurements
    ]


class BackgroundCareGenerator:
    def __init__(self, today: date) -> None:
        self._timestamps = [
            f"{today - timedelta(days_ago)}T15:30:00Z".encode() for days_ago in range(HISTORY_DAYS)
        ]
        self._vital_templates = _build_panel_templates("vital-signs", _VITALS)
        self._lab_templates = _build_panel_templates("laboratory", _LABS)
        self._visit_template = _build_template(
            "Encounter",
            "",
            status="finished",
            type=[_build_named_concept(SNOMED, "185349003", "Encounter for check up")],
            period={"start": _TIME, "end": _TIME},
            **{"class": {"system": f"{_HL7_CODE_SYSTEMS}/v3-ActCode", "code": "AMB"}},
        )
        self._condition_templates = [
            _build_template(
                "Condition",
                "-c",
                clinicalStatus=build_concept(f"{_HL7_CODE_SYSTEMS}/condition-clinical", "active"),
                code=_build_named_concept(SNOMED, code, name),
                recordedDate=_TIME,
            )
            for code, name in _CONDITIONS.items()
        ]
        self._order_templates = [
            _build_template(
                "MedicationRequest",
                "-m",
                status="completed",
                intent="order",
                medicationCodeableConcept=_build_named_concept(RXNORM, code, name),
                authoredOn=_TIME,
            )
            for code, name in _DRUGS.items()
        ]

    def generate_lines(
        self, rng: Random, patient_id: str, visit_days_ago: Sequence[int]
    ) -> Iterator[tuple[str, bytes]]:
        """Yields the resource type and NDJSON line of each record of the patient's visits."""
        placeholders: dict[bytes, bytes | float] = {b"patient": patient_id.encode()}
        for days_ago in visit_days_ago:
            placeholders |= {
                b"id": f"{patient_id}-v{days_ago}".encode(),
                b"time": self._timestamps[days_ago],
            }
            yield "Encounter", self._visit_template % placeholders
            for template, low, span in self._vital_templates + (
                self._lab_templates if rng.random() < 0.5 else []
            ):
                placeholders[b"value"] = low + span * rng.random()
                yield "Observation", template % placeholders
            if rng.random() < 0.4:
                yield "Condition", rng.choice(self._condition_templates) % placeholders
            if rng.random() < 0.6:
                yield "MedicationRequest", rng.choice(self._order_templates) % placeholders
