"""A simulated chart shaped like Epic's: flowsheet rows and answers under local codes only."""

import json

from cds_service.demo.charts import SimulatedChart

FLOWSHEET_SYSTEM = "urn:oid:1.2.840.114350.1.13.999.2.7.2.707679"
DIAGNOSIS_SYSTEM = "urn:oid:1.2.840.114350.1.13.999.2.7.2.696871"
DRUG_SYSTEM = "urn:oid:1.2.840.114350.1.13.999.2.7.2.698288"


def build_local_concept(system, code, name):
    return {"coding": [{"system": system, "code": code, "display": name}], "text": name}


def add_flowsheet_row(chart, code, name, *, days_ago, **value):
    fields = {
        "code": build_local_concept(FLOWSHEET_SYSTEM, code, name),
        "effectiveDateTime": chart.format_date(days_ago=days_ago),
    }
    return chart.add_resource("Observation", {"status": "final"} | fields | value)


def build_flowsheet_chart(today, patient_id="p1"):
    """Returns PHQ-9s of 18, then 17 after eight weeks of sertraline, with item 9 now positive."""
    chart = SimulatedChart(today, patient_id)
    name = "Major depressive disorder, recurrent episode, moderate"
    chart.add_resource(
        "Condition",
        {
            "code": build_local_concept(DIAGNOSIS_SYSTEM, "41", name),
            "recordedDate": chart.format_date(days_ago=60),
        },
    )
    drug = build_local_concept(DRUG_SYSTEM, "11350", "SERTRALIN HCL 100MG TAB")
    chart.add_drug("", days_ago=60, medicationCodeableConcept=drug)
    for days_ago, total, item9 in (
        (60, 18, "0-->not at all"),
        (3, 17, "2-->more than half the days"),
    ):
        add_flowsheet_row(
            chart,
            "2100100060",
            "R PHQ-9 TOTAL SCORE",
            days_ago=days_ago,
            valueQuantity={"value": total},
        )
        add_flowsheet_row(
            chart,
            "2100100059",
            "Thoughts you'd be better off dead",
            days_ago=days_ago,
            valueString=item9,
        )
        add_flowsheet_row(
            chart,
            "2100100061",
            "PHQ-9 Interpretation",
            days_ago=days_ago,
            valueString="Moderately severe",
        )
        add_flowsheet_row(chart, "14", "Weight", days_ago=days_ago, valueQuantity={"value": 2800})
    return chart


def write_charts_ndjson(path, *charts):
    resources = (resource for chart in charts for resource in (chart.patient, *chart.resources))
    path.write_text("".join(f"{json.dumps(resource)}\n" for resource in resources))
    return path


def accept_suggestions(draft):
    """Returns the draft overlay with every suggestion accepted, and unmapped lines deleted."""
    lines = (line for line in draft.splitlines(keepends=True) if "REVIEW ?" not in line)
    return "".join(lines).replace("REVIEW ", "")
