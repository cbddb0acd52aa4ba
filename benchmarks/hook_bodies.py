"""Hook requests for simulated patients with depression, whose resources are mostly unrelated."""

import json
import random
from datetime import date

from cds_service.content.terminology import LOINC
from cds_service.demo.charts import SimulatedChart, build_concept

# From a LOINC code to its display name, unit and mean value.
VITAL_SIGNS = {
    "29463-7": ("Body weight", "kg", 80),
    "8302-2": ("Body height", "cm", 170),
    "39156-5": ("Body mass index", "kg/m2", 27),
}
ANTIDEPRESSANT_RXCUIS = ["312941", "312938", "349332", "310385", "313581", "993557"]


def simulate_chart(resource_count, seed):
    """Returns a chart that is 10% PHQ-9 totals or items, with a QIDS-SR if `seed` is odd."""
    rng = random.Random(seed)
    chart = SimulatedChart(
        date.today(), f"p{seed}", age=rng.randint(20, 74), marital_status="M", race="white"
    )
    treatment_days, history_days = rng.randint(20, 120), min(resource_count * 6, 3650)
    chart.add_condition(rng.choice(["F32.1", "F33.1"]), days_ago=history_days)
    chart.add_phq9(rng.randint(12, 19), days_ago=treatment_days, item9=0)
    chart.add_drug(rng.choice(ANTIDEPRESSANT_RXCUIS), days_ago=treatment_days)
    if seed % 2:
        # Item 12 (self-harm) is 0.
        item_scores = [rng.randint(1, 3) * (item_number != 12) for item_number in range(1, 17)]
        chart.add_form("qids-sr", item_scores, days_ago=treatment_days)
    for days_ago in rng.sample(range(history_days), resource_count // 20):
        chart.add_phq9(rng.randint(2, 19), days_ago=days_ago, item9=int(rng.random() < 0.05))
    for _ in range(resource_count // 60):
        rxcui = rng.choice(ANTIDEPRESSANT_RXCUIS)
        chart.add_drug(rxcui, days_ago=rng.randint(treatment_days, history_days), duration_days=90)
    while len(chart.resources) < resource_count - 1:
        days_ago, type_variate = rng.randrange(history_days), rng.random()
        if type_variate < 0.08:
            chart.add_condition("local", days_ago=days_ago)
            chart.resources[-1]["code"] = {"text": "Essential hypertension"}
        elif type_variate < 0.16:
            medication = {"text": "Lisinopril 10 MG Oral Tablet"}
            chart.add_drug("", days_ago=days_ago, medicationCodeableConcept=medication)
        else:
            code, (display_name, unit, mean_value) = rng.choice(list(VITAL_SIGNS.items()))
            value = round(rng.gauss(mean_value, 2), 1)
            chart.add_observation(
                code,
                None,
                days_ago=days_ago,
                encounter={"reference": f"Encounter/e{days_ago}"},
                valueQuantity={
                    "value": value,
                    "unit": unit,
                    "system": "http://unitsofmeasure.org",
                    "code": unit,
                },
            )
            chart.resources[-1]["code"] = build_concept(LOINC, code) | {"text": display_name}
    return chart


def build_hook_bodies(resource_count, body_count):
    return [
        json.dumps(simulate_chart(resource_count, seed).build_hook_request()).encode()
        for seed in range(body_count)
    ]
