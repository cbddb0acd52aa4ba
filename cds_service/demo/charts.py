"""Builds simulated FHIR charts, with dates given as days before a reference date."""

import uuid
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, Self

from cds_service.content.terminology import ICD_10_CM, INTERNAL_CODE_SYSTEM, LOINC, RXNORM, SNOMED
from cds_service.domain.resource_types import OPTIONAL_SOURCES, SOURCE_TYPES

Resource = dict[str, Any]
_HL7_CODE_SYSTEMS = "http://terminology.hl7.org/CodeSystem"
_RACE_CODES = {"white": "2106-3", "black": "2054-5", "asian": "2028-9"}


def build_concept(system: str, code: str) -> Resource:
    return {"coding": [{"system": system, "code": code}]}


def build_bundle(resources: Sequence[Resource], bundle_type: str = "searchset") -> Resource:
    entries = {"entry": [{"resource": resource} for resource in resources]} if resources else {}
    return {"resourceType": "Bundle", "type": bundle_type, **entries}


def _build_value(value: float | str) -> Resource:
    type_names = {bool: "Boolean", int: "Integer", float: "Decimal", str: "String"}
    return {f"value{type_names[type(value)]}": value}


class SimulatedChart:
    """A chart builder whose `add_*` methods can be chained.

    Each adds a resource dated `days_ago` days before `today`. Extra keyword arguments (`fields`)
    set or override the resource's FHIR elements.
    """

    def __init__(
        self,
        today: date,
        patient_id: str = "p1",
        *,
        name: str = "Simulated Patient",
        age: int = 45,
        sex: str = "female",
        marital_status: str | None = None,
        race: str | None = None,
    ) -> None:
        self.today, self.id, self.name = today, patient_id, name
        given_name, _, family_name = name.rpartition(" ")
        self.patient: Resource = {
            "resourceType": "Patient",
            "id": patient_id,
            "meta": {
                "security": [{"system": f"{_HL7_CODE_SYSTEMS}/v3-ActReason", "code": "HTEST"}]
            },
            "name": [{"given": [given_name], "family": family_name}],
            "gender": sex,
            "birthDate": self.format_date(days_ago=round(age * 365.25) + 100),
        }
        if marital_status:
            self.patient["maritalStatus"] = build_concept(
                f"{_HL7_CODE_SYSTEMS}/v3-MaritalStatus", marital_status
            )
        if race:
            coding = {"system": "urn:oid:2.16.840.1.113883.6.238", "code": _RACE_CODES[race]}
            extensions = [
                {"url": "ombCategory", "valueCoding": coding},
                {"url": "text", "valueString": race},
            ]
            url = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-race"
            self.patient["extension"] = [{"url": url, "extension": extensions}]
        self.resources: list[Resource] = []

    def format_date(self, *, days_ago: int) -> str:
        """Returns the ISO date that is `days_ago` days before `today`."""
        return str(self.today - timedelta(days_ago))

    def build_resource(self, resource_type: str, fields: Resource) -> Resource:
        """Returns a resource about this patient, omitting the fields whose value is None."""
        identity = {"resourceType": resource_type, "id": f"{self.id}-{len(self.resources) + 1}"}
        resource = identity | {"subject": {"reference": f"Patient/{self.id}"}} | fields
        return {key: value for key, value in resource.items() if value is not None}

    def add_resource(self, resource_type: str, fields: Resource) -> Self:
        self.resources.append(self.build_resource(resource_type, fields))
        return self

    def add_condition(
        self, code: str, *, days_ago: int, status: str = "active", **fields: Any
    ) -> Self:
        defaults = {
            "code": build_concept(SNOMED if code.isdigit() else ICD_10_CM, code),
            "clinicalStatus": build_concept(f"{_HL7_CODE_SYSTEMS}/condition-clinical", status),
            "recordedDate": self.format_date(days_ago=days_ago),
        }
        return self.add_resource("Condition", defaults | fields)

    def add_observation(
        self, code: str, value: float | str | None, *, days_ago: int, **fields: Any
    ) -> Self:
        """Adds an Observation. `code` is from LOINC or from INTERNAL_CODE_SYSTEM."""
        defaults = {
            "status": "final",
            "category": [build_concept(f"{_HL7_CODE_SYSTEMS}/observation-category", "survey")],
            "code": build_concept(LOINC if code[0].isdigit() else INTERNAL_CODE_SYSTEM, code),
            "effectiveDateTime": self.format_date(days_ago=days_ago),
        }
        if isinstance(value, float):
            defaults["valueQuantity"] = {"value": value}
        elif value is not None:
            defaults |= _build_value(value)
        return self.add_resource("Observation", defaults | fields)

    def add_phq9(self, total: int, *, days_ago: int, item9: int | None = None) -> Self:
        self.add_observation("44261-6", total, days_ago=days_ago)
        return self if item9 is None else self.add_observation("44260-8", item9, days_ago=days_ago)

    def add_answers(self, answers: dict[str, float | str], *, days_ago: int, **fields: Any) -> Self:
        """Adds a QuestionnaireResponse. The keys of `answers` are its linkIds."""
        items = [{"linkId": key, "answer": [_build_value(value)]} for key, value in answers.items()]
        defaults = {
            "status": "completed",
            "authored": self.format_date(days_ago=days_ago),
            "item": items,
        }
        return self.add_resource("QuestionnaireResponse", defaults | fields)

    def add_form(
        self, instrument: str, item_scores: Sequence[int | None], *, days_ago: int, **fields: Any
    ) -> Self:
        """Adds a QuestionnaireResponse for `instrument`. A score of None is a skipped item."""
        answers: dict[str, float | str] = {
            f"{instrument}.{number}": score
            for number, score in enumerate(item_scores, 1)
            if score is not None
        }
        return self.add_answers(answers, days_ago=days_ago, **fields)

    def add_drug(
        self,
        rxcui: str,
        *,
        days_ago: int,
        duration_days: int | None = None,
        tablets_per_day: int | None = 1,
        **fields: Any,
    ) -> Self:
        """Adds a MedicationRequest.

        With `duration_days=None` it has no end date, and with `tablets_per_day=None` no dose.
        """
        order = self._build_order(
            rxcui, days_ago=days_ago, duration_days=duration_days, tablets_per_day=tablets_per_day
        )
        return self.add_resource("MedicationRequest", order | fields)

    def build_draft(self, rxcui: str, draft_id: str = "draft", **fields: Any) -> Resource:
        """Returns an unsigned MedicationRequest dated today, without adding it to the chart."""
        order = self._build_order(rxcui, days_ago=0, duration_days=None, tablets_per_day=1)
        order |= {"id": draft_id, "status": "draft"}
        return self.build_resource("MedicationRequest", order | fields)

    def add_named_drug(
        self,
        name: str,
        *,
        days_ago: int,
        duration_days: int | None = None,
        tablets_per_day: int | None = 1,
        **fields: Any,
    ) -> Self:
        """Adds a MedicationRequest whose drug is the text `name`, with no code."""
        return self.add_drug(
            "",
            days_ago=days_ago,
            duration_days=duration_days,
            tablets_per_day=tablets_per_day,
            medicationCodeableConcept={"text": name},
            **fields,
        )

    def build_named_draft(self, name: str, draft_id: str = "draft", **fields: Any) -> Resource:
        return self.build_draft("", draft_id, medicationCodeableConcept={"text": name}, **fields)

    def _build_order(
        self, rxcui: str, *, days_ago: int, duration_days: int | None, tablets_per_day: int | None
    ) -> Resource:
        repeat: Resource = {}
        dose: Resource = {}
        if tablets_per_day:
            repeat = {"frequency": tablets_per_day, "period": 1, "periodUnit": "d"}
            dose = {"doseAndRate": [{"doseQuantity": {"value": 1, "unit": "tablet"}}]}
        if duration_days is not None:
            repeat["boundsPeriod"] = {
                "start": self.format_date(days_ago=days_ago),
                "end": self.format_date(days_ago=days_ago - duration_days),
            }
        has_ended = duration_days is not None and duration_days <= days_ago
        return {
            "status": "completed" if has_ended else "active",
            "intent": "order",
            "authoredOn": self.format_date(days_ago=days_ago),
            "medicationCodeableConcept": build_concept(RXNORM, rxcui),
            "dosageInstruction": [{"timing": {"repeat": repeat}, **dose}] if repeat else None,
        }

    def add_procedure(self, code: str, *, days_ago: int, **fields: Any) -> Self:
        defaults = {
            "status": "completed",
            "code": build_concept(SNOMED, code),
            "performedDateTime": self.format_date(days_ago=days_ago),
        }
        return self.add_resource("Procedure", defaults | fields)

    def add_service_request(self, code: str, *, days_ago: int, **fields: Any) -> Self:
        """Adds a ServiceRequest. `code` is a SNOMED CT code or an instrument id."""
        defaults = {
            "status": "active",
            "intent": "order",
            "code": build_concept(SNOMED if code.isdigit() else INTERNAL_CODE_SYSTEM, code),
            "authoredOn": self.format_date(days_ago=days_ago),
        }
        return self.add_resource("ServiceRequest", defaults | fields)

    def add_allergy(self, name: str, *, days_ago: int, **fields: Any) -> Self:
        defaults = {
            "subject": None,
            "patient": {"reference": f"Patient/{self.id}"},
            "clinicalStatus": build_concept(
                f"{_HL7_CODE_SYSTEMS}/allergyintolerance-clinical", "active"
            ),
            "code": {"text": name},
            "recordedDate": self.format_date(days_ago=days_ago),
        }
        return self.add_resource("AllergyIntolerance", defaults | fields)

    def to_bundle(self) -> Resource:
        return build_bundle([self.patient, *self.resources], "collection")

    def build_hook_request(
        self, hook: str = "patient-view", drafts: Sequence[Resource] = ()
    ) -> Resource:
        """Returns a CDS Hooks request with the chart as prefetch and `drafts[0]` selected."""
        context: Resource = {"userId": "Practitioner/simulated", "patientId": self.id}
        if hook != "patient-view":
            context["draftOrders"] = build_bundle(drafts, "collection")
        if hook == "order-select":
            context["selections"] = [
                f"{draft['resourceType']}/{draft['id']}" for draft in drafts[:1]
            ]
        resources_by_key = {
            key: [
                resource for resource in self.resources if resource["resourceType"] == resource_type
            ]
            for key, resource_type in SOURCE_TYPES.items()
            if key != "patient"
        }
        prefetch = {
            key: build_bundle(resources)
            for key, resources in resources_by_key.items()
            if resources or key not in OPTIONAL_SOURCES
        }
        prefetch["surveyObservations"] = build_bundle([])  # `observations` has every Observation
        return {
            "hook": hook,
            "hookInstance": str(uuid.uuid4()),
            "context": context,
            "prefetch": {"patient": self.patient, **prefetch},
        }
