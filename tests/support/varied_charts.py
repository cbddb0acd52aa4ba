"""Simulated charts that together use most of the FHIR elements that the parsers read."""

from datetime import date

from cds_service.content.terminology import LOINC, RXNORM, SNOMED
from cds_service.demo.charts import SimulatedChart, build_bundle, build_concept
from cds_service.domain.resource_types import SOURCE_TYPES
from tests.support.charts import BUPROPION_300, SERTRALINE_50, VENLAFAXINE_150, build_perlis_chart

_ITEM_WEIGHT_URL = "http://hl7.org/fhir/StructureDefinition/itemWeight"


def _build_drug_reference(reference):
    return {"medicationCodeableConcept": None, "medicationReference": {"reference": reference}}


def build_varied_drugs_chart():
    chart = (
        SimulatedChart(date.today(), age=23)
        .add_condition("F32.1", days_ago=200)
        .add_phq9(20, days_ago=200)
        .add_phq9(18, days_ago=3)
    )
    strength = {"numerator": {"value": 20, "unit": "mg"}, "denominator": {"value": 1}}
    ingredient = {"itemCodeableConcept": {"text": "fluoxetine"}, "strength": strength}
    fluoxetine = {"resourceType": "Medication", "id": "m", "ingredient": [ingredient]}
    supply = {
        "validityPeriod": {
            "start": chart.format_date(days_ago=120),
            "end": chart.format_date(days_ago=30),
        },
        "numberOfRepeatsAllowed": 1,
        "quantity": {"value": 30, "unit": "tablet"},
        "expectedSupplyDuration": {"value": 30, "unit": "days", "code": "d"},
    }
    repeat = {"boundsDuration": {"value": 1, "code": "wk"}, "when": ["MORN"], "frequencyMax": 2}
    doses = {"low": {"value": 75, "unit": "mg"}, "high": {"value": 150, "unit": "mg"}}
    taper = [
        {"sequence": 1, "timing": {"repeat": repeat}, "doseAndRate": [{"doseRange": doses}]},
        {"sequence": 2, "text": "Take 2 tablets by mouth daily", "route": {"text": "oral"}},
    ]
    chart.add_drug(SERTRALINE_50, days_ago=200, duration_days=70, statusReason={"text": "nausea"})
    chart.add_drug(
        "",
        days_ago=120,
        contained=[fluoxetine],
        dispenseRequest=supply,
        **_build_drug_reference("#m"),
    )
    chart.add_drug(
        VENLAFAXINE_150, days_ago=50, dosageInstruction=taper, reasonCode=[{"text": "depression"}]
    )
    chart.add_named_drug(
        "Tramadol 50 MG Oral Tablet",
        days_ago=9,
        meta={"lastUpdated": chart.format_date(days_ago=9)},
    )
    drug = {
        "medicationCodeableConcept": build_concept(RXNORM, BUPROPION_300),
        "status": "completed",
    }
    chart.add_resource(
        "MedicationStatement",
        drug | {"effectivePeriod": {"start": chart.format_date(days_ago=400)}},
    )
    fill = {
        "daysSupply": {"value": 30},
        "quantity": {"value": 30},
        "whenHandedOver": chart.format_date(days_ago=40),
    }
    chart.add_resource("MedicationDispense", drug | fill).add_allergy("citalopram", days_ago=300)
    return (
        chart.add_procedure("228557008", days_ago=30)
        .add_service_request("228557008", days_ago=40)
        .add_condition("G40.909", days_ago=900)
    )


def build_varied_forms_chart():
    chart = build_perlis_chart(date.today())
    frequency_coding = {"system": LOINC, "code": "LA6570-1"}
    weighted_coding = {"code": "a", "extension": [{"url": _ITEM_WEIGHT_URL, "valueDecimal": 2}]}
    item = {
        "linkId": "q",
        "code": [{"system": LOINC, "code": "44250-9"}],
        "answerOption": [{"valueCoding": weighted_coding}],
        "answerValueSet": "#v",
    }
    value_set = {
        "resourceType": "ValueSet",
        "id": "v",
        "expansion": {"contains": [weighted_coding]},
    }
    form = {"resourceType": "Questionnaire", "id": "f", "item": [item], "contained": [value_set]}
    answer = {"linkId": "q", "answer": [{"valueCoding": {"code": "a"}}]}
    items = [{"linkId": "group", "item": [answer]}]
    chart.add_answers({}, days_ago=9, questionnaire="#f", contained=[form, value_set], item=items)
    component = {
        "code": build_concept(LOINC, "44255-8"),
        "valueCodeableConcept": {"coding": [frequency_coding]},
    }
    references = [{"reference": f"Observation/{chart.resources[2]['id']}"}]
    chart.add_observation(
        "44249-1",
        None,
        days_ago=12,
        component=[component],
        hasMember=references,
        derivedFrom=references,
    )
    chart.add_observation(
        "44261-6",
        "14",
        days_ago=20,
        effectiveDateTime=f"{chart.format_date(days_ago=20)}T23:30:00-05:00",
    )
    period_fields = {
        "effectiveDateTime": None,
        "effectivePeriod": {"start": chart.format_date(days_ago=30)},
    }
    return chart.add_observation(
        "44261-6", None, days_ago=0, valueQuantity={"value": 9, "comparator": ">"}, **period_fields
    )


def build_recovered_chart():
    chart = SimulatedChart(date.today(), marital_status="D", race="black")
    chart.add_condition(
        "F33.1", days_ago=400, status="resolved", abatementDateTime=chart.format_date(days_ago=150)
    )
    chart.resources[-1] |= {"onsetPeriod": {"start": chart.format_date(days_ago=420)}}
    chart.resources[-1]["code"]["coding"] += build_concept(SNOMED, "370143000")["coding"]
    chart.add_phq9(19, days_ago=400).add_phq9(3, days_ago=150).add_phq9(2, days_ago=10).add_drug(
        SERTRALINE_50, days_ago=400
    )
    chart.add_observation("sf-12.pcs", 48.0, days_ago=10).add_observation(
        "sf-12.mcs", 41.0, days_ago=10
    )
    return chart.add_answers(
        {"episodes": 3, "childhood_insults": "often", "guilt": True}, days_ago=10
    )


def build_full_hook_request(chart, hook):
    """Returns a hook request with every optional source, and three kinds of draft resource."""
    sibling = {
        "resourceType": "Medication",
        "id": "s",
        "code": build_concept(RXNORM, BUPROPION_300),
    }
    drafts = [
        chart.build_named_draft("phenelzine 15 mg"),
        chart.build_draft("", "second", **_build_drug_reference("Medication/s")),
        sibling,
    ]
    request = chart.build_hook_request(hook, drafts) | {
        "hookInstance": "0b6c1f0e-5d0a-4f5e-9d55-3c1f6a7b8c9d"
    }
    for key, resource_type in SOURCE_TYPES.items():
        resources = [
            resource for resource in chart.resources if resource["resourceType"] == resource_type
        ]
        request["prefetch"].setdefault(key, build_bundle(resources))
    return request
