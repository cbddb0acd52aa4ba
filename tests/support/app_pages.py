"""Builds charts for the patient page's tests, and extracts text and fields from its HTML."""

import re
from datetime import date
from html import unescape
from itertools import count

from cds_service.demo.charts import SimulatedChart
from tests.support.charts import QIDS_16

# With these form values, the chart from `build_incomplete_chart` has the risk PERLIS_RISK.
PERLIS_FORM_VALUES = {
    "education_years": "14",
    "family_impact": "3",
    "psychosis_screen": "false",
    "ptsd": "false",
    "witnessed_trauma": "false",
    "experienced_trauma": "true",
}
_patient_numbers = count()


def build_incomplete_chart(name="Ada Simulated", patient_id=None, has_qids=True):
    patient_id = patient_id or f"app{next(_patient_numbers)}"
    chart = SimulatedChart(date.today(), patient_id, name=name, marital_status="M", race="white")
    chart.add_condition("F33.1", days_ago=5).add_phq9(15, days_ago=5, item9=0)
    return chart.add_form("qids-sr", QIDS_16, days_ago=5) if has_qids else chart


def extract_text(html):
    return " ".join(unescape(re.sub("<[^>]+>", " ", html)).split())


def extract_section(html, element_id):
    return re.search(rf'<section[^>]* id="{element_id}".*?</section>', html, re.S)[0]


def extract_hidden_fields(html):
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', html):
        fields.setdefault(name, []).append(value)
    return fields
