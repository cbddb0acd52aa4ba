"""Simulated FHIR resources as plain JSON. A chart is a list whose first item is the Patient.

Hooks assess on the current day, so every date is relative to it.
"""

import json
import uuid
from datetime import date, timedelta

from tests.contract.documented import OBSERVATION_SYSTEM

TODAY = date.today()
LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
ICD_10_CM = "http://hl7.org/fhir/sid/icd-10-cm"
HL7 = "http://terminology.hl7.org/CodeSystem"
PREFETCH_TYPES = {
    "conditions": "Condition",
    "observations": "Observation",
    "questionnaireResponses": "QuestionnaireResponse",
    "medicationRequests": "MedicationRequest",
    "procedures": "Procedure",
    "medicationStatements": "MedicationStatement",
    "medicationDispenses": "MedicationDispense",
    "serviceRequests": "ServiceRequest",
    "allergies": "AllergyIntolerance",
}

# The total is 16, and item 12 (self-harm) is 0.
QIDS_ITEMS = [1, 2, 1, 0, 3, 2, 0, 0, 0, 2, 2, 0, 2, 2, 1, 0]
PERLIS_HISTORY = {
    "education_years": 14,
    "marital_status": "married",
    "race_black": False,
    "ptsd": False,
    "episodes": 2,
    "witnessed_trauma": False,
    "experienced_trauma": True,
    "psychosis_screen": False,
    "family_impact": 3,
}
PERLIS_INPUTS = PERLIS_HISTORY | {
    "qids_total": 16,
    "qids_middle_insomnia": 2,
    "qids_late_insomnia": 1,
    "qids_energy": 2,
    "sex": "female",
}
# The inverse logit of -1.2414, which is the sum of the paper's terms for PERLIS_INPUTS.
PERLIS_RISK = 0.224192


def format_date(days_ago):
    return (TODAY - timedelta(days_ago)).isoformat()


def build_concept(system, code):
    return {"coding": [{"system": system, "code": code}]}


def build_value(value):
    if isinstance(value, dict):
        return value
    return {{bool: "valueBoolean", int: "valueInteger", str: "valueString"}[type(value)]: value}


def build_condition(code, *, days_ago, system=ICD_10_CM):
    return {
        "resourceType": "Condition",
        "code": build_concept(system, code),
        "clinicalStatus": build_concept(f"{HL7}/condition-clinical", "active"),
        "recordedDate": format_date(days_ago),
    }


def build_observation(code, value, *, days_ago, system=OBSERVATION_SYSTEM):
    """Returns an Observation. `value` is a primitive, or a dict with a `value[x]` field."""
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": build_concept(system, code),
        "effectiveDateTime": format_date(days_ago),
    } | build_value(value)


def build_phq9(total, *, days_ago):
    return build_observation("44261-6", total, days_ago=days_ago, system=LOINC)


def build_response(answers_by_link_id, *, days_ago):
    items = [
        {"linkId": link_id, "answer": [build_value(value)]}
        for link_id, value in answers_by_link_id.items()
    ]
    return {
        "resourceType": "QuestionnaireResponse",
        "status": "completed",
        "authored": format_date(days_ago),
        "item": items,
    }


def build_form(instrument, item_scores, *, days_ago):
    answers = {f"{instrument}.{number}": score for number, score in enumerate(item_scores, 1)}
    return build_response(answers, days_ago=days_ago)


def build_order(drug, *, days_ago, duration_days=None, dose=(1, "tablet"), **dosage_fields):
    """Returns an order for one `dose` a day. `drug` is a text or a CodeableConcept."""
    repeat = {"frequency": 1, "period": 1, "periodUnit": "d"}
    if duration_days:
        end = format_date(days_ago - duration_days)
        repeat["boundsPeriod"] = {"start": format_date(days_ago), "end": end}
    dosage = {
        "timing": {"repeat": repeat},
        "doseAndRate": [{"doseQuantity": {"value": dose[0], "unit": dose[1]}}],
    }
    return {
        "resourceType": "MedicationRequest",
        "status": "completed" if duration_days else "active",
        "intent": "order",
        "authoredOn": format_date(days_ago),
        "medicationCodeableConcept": {"text": drug} if isinstance(drug, str) else drug,
        "dosageInstruction": [dosage | dosage_fields],
    }


def build_procedure(code, *, days_ago, system=SNOMED):
    return {
        "resourceType": "Procedure",
        "status": "completed",
        "code": build_concept(system, code),
        "performedDateTime": format_date(days_ago),
    }


def build_chart(*resources, patient_id="p1", age=45):
    patient = {
        "resourceType": "Patient",
        "id": patient_id,
        "gender": "female",
        "birthDate": format_date(days_ago=age * 366),
        "identifier": [{"type": build_concept(f"{HL7}/v2-0203", "MR"), "value": f"MR{patient_id}"}],
    }
    chart = [patient]
    for number, resource in enumerate(resources, 1):
        subject_field = "patient" if resource["resourceType"] == "AllergyIntolerance" else "subject"
        reference = {"reference": f"Patient/{patient_id}"}
        chart.append({"id": f"{patient_id}-{number}", subject_field: reference} | resource)
    return chart


def build_bundle(resources, bundle_type="collection"):
    entries = {"entry": [{"resource": resource} for resource in resources]} if resources else {}
    return {"resourceType": "Bundle", "type": bundle_type} | entries


def build_hook_request(chart, draft=None, hook=None):
    """Returns a request with all of `chart` as prefetch. `draft` is an unsigned order's text."""
    patient, hook = chart[0], hook or ("order-sign" if draft else "patient-view")
    context = {"userId": "Practitioner/1", "patientId": patient["id"]}
    if draft:
        subject = {"reference": f"Patient/{patient['id']}"}
        order = build_order(draft, days_ago=0) | {
            "id": "draft",
            "status": "draft",
            "subject": subject,
        }
        context["draftOrders"] = build_bundle([order])
    if hook == "order-select":
        context["selections"] = ["MedicationRequest/draft"]
    prefetch = {
        key: build_bundle(
            [resource for resource in chart if resource["resourceType"] == resource_type],
            "searchset",
        )
        for key, resource_type in PREFETCH_TYPES.items()
    }
    return {
        "hook": hook,
        "hookInstance": str(uuid.uuid4()),
        "context": context,
        "prefetch": {"patient": patient} | prefetch,
    }


def build_fetch_request(chart, fhir_base):
    """Returns a `patient-view` request without prefetch."""
    body = build_hook_request(chart) | {"fhirServer": fhir_base}
    del body["prefetch"]
    return body


def format_ndjson(resources):
    return "".join(f"{json.dumps(resource)}\n" for resource in resources)


# Resources that several test modules pass to `build_chart`.
UNTREATED = [build_condition("F32.1", days_ago=5), build_phq9(15, days_ago=5)]
RECENT_SELF_HARM = [build_observation("44260-8", 2, days_ago=1, system=LOINC)]
PAST_SELF_HARM = [build_observation("44260-8", 1, days_ago=100, system=LOINC)]
PERLIS_INCOMPLETE = [
    build_condition("F33.1", days_ago=5),
    build_form("qids-sr", QIDS_ITEMS, days_ago=5),
]
PERLIS_COMPLETE = [*PERLIS_INCOMPLETE, build_response(PERLIS_HISTORY, days_ago=5)]
# Two months without improvement: an adequate drug trial over this period has failed.
NO_RESPONSE = [
    build_condition("F32.1", days_ago=60),
    build_phq9(18, days_ago=60),
    build_phq9(17, days_ago=2),
]
ONE_FAILED_TRIAL = [*NO_RESPONSE, build_order("sertraline 100 mg tablet", days_ago=60)]
TWO_FAILED_TRIALS = [
    build_condition("F32.1", days_ago=150),
    build_order("sertraline 100 mg tablet", days_ago=150, duration_days=70),
    build_order("venlafaxine 150 mg tablet", days_ago=78),
    *[build_phq9(18, days_ago=days_ago) for days_ago in (150, 82, 2)],
]
REMISSION = [
    build_condition("F33.1", days_ago=300),
    *[build_phq9(total, days_ago=days_ago) for total, days_ago in ((18, 300), (3, 170), (2, 10))],
    build_observation("sf-12.pcs", 41, days_ago=10),
    build_observation("sf-12.mcs", 46, days_ago=10),
]
