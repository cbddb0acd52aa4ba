"""The struct that each of `RESOURCE_TYPES` is decoded into."""

from msgspec import Struct

from cds_service.fhir import resources

RESOURCE_STRUCTS: dict[str, type[Struct]] = {
    "Patient": resources.Patient,
    "Condition": resources.Condition,
    "Observation": resources.Observation,
    "QuestionnaireResponse": resources.QuestionnaireResponse,
    "MedicationRequest": resources.MedicationRequest,
    "Procedure": resources.Procedure,
    "MedicationStatement": resources.MedicationStatement,
    "MedicationDispense": resources.MedicationDispense,
    "ServiceRequest": resources.ServiceRequest,
    "AllergyIntolerance": resources.AllergyIntolerance,
    "Medication": resources.Medication,
    "Questionnaire": resources.Questionnaire,
    "ValueSet": resources.TerminologyResource,
    "CodeSystem": resources.TerminologyResource,
}
