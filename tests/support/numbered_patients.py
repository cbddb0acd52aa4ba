"""Numbered simulated patients whose cards differ, so that a mix-up of patients is detectable."""

import json
from datetime import date
from itertools import product

from werkzeug import Response

from cds_service.demo.charts import SimulatedChart, build_bundle
from tests.support.charts import SERTRALINE_50
from tests.support.fhir_servers import LOINC, build_fhir_response

_ID_PREFIX = "numbered-"
_LATEST_DAYS_AGO = range(1, 21)
_LATEST_TOTALS = range(15, 19)
_BASELINE_TOTALS = range(20, 24)
_ITEM_9_SCORES = (0, 1)
# 640 variants. Patient n gets variant n modulo 640, so odd numbers have a positive item 9.
_VARIANTS = list(product(_LATEST_DAYS_AGO, _LATEST_TOTALS, _BASELINE_TOTALS, _ITEM_9_SCORES))


class NumberedPatient:
    """A patient who is not responding to sertraline, with scores and dates chosen by `number`."""

    def __init__(self, number):
        days_ago, latest_total, baseline_total, item9 = _VARIANTS[number % len(_VARIANTS)]
        self.id, self._has_positive_item9 = f"{_ID_PREFIX}{number}", item9 > 0
        self.chart = SimulatedChart(date.today(), self.id).add_condition("F32.1", days_ago=90)
        self.chart.add_drug(SERTRALINE_50, days_ago=90).add_phq9(
            baseline_total, days_ago=90, item9=0
        )
        self.chart.add_phq9(latest_total, days_ago=days_ago, item9=item9)
        latest_date = date.fromisoformat(self.chart.format_date(days_ago=days_ago))
        self._scores_text = f"PHQ-9 {baseline_total} → {latest_total}"
        self._date_text = f"{latest_date.day} {latest_date:%b %Y}"

    def classify_cards(self, cards):
        """Returns `correct`, `incomplete` if the cards report missing data, or `wrong`."""
        cards_by_code = {card["source"]["topic"]["code"]: card for card in cards}
        self_harm_card = cards_by_code.get("selfharm")
        if self._mentions_other_patient(cards):
            return "wrong"
        if self_harm_card and not self._is_expected_self_harm_card(self_harm_card):
            return "wrong"
        if "incompletedata" in cards_by_code:
            return "incomplete"
        expected_codes = {"progress", "selfharm"} if self._has_positive_item9 else {"progress"}
        if cards_by_code.keys() != expected_codes:
            return "wrong"
        return "correct" if self._is_expected_progress_card(cards_by_code["progress"]) else "wrong"

    def _mentions_other_patient(self, cards):
        text = json.dumps(cards)
        # An id is followed by a quote, which is escaped inside nested JSON such as `appContext`.
        own_id_count = text.count(f'{self.id}"') + text.count(f'{self.id}\\"')
        return text.count(_ID_PREFIX) != own_id_count

    def _is_expected_self_harm_card(self, card):
        return self._has_positive_item9 and f"on {self._date_text}" in card["summary"]

    def _is_expected_progress_card(self, card):
        return self._scores_text in card["summary"] and f"to {self._date_text}" in card["detail"]


class NumberedPatientServer:
    """A FHIR server for numbered patients. It rejects a token issued for another patient.

    `interceptor(request)` may return a Response that replaces the default response.
    """

    def __init__(self):
        self.interceptor = lambda request: None

    def handle_request(self, request):
        resource_type, _, resource_id = request.path.removeprefix("/").partition("/")
        patient_id = resource_id or request.args["patient"]
        if request.headers.get("Authorization") != f"Bearer for-{patient_id}":
            return Response(status=401)
        patient_number = int(patient_id.removeprefix(_ID_PREFIX))
        return self.interceptor(request) or self.build_patient_response(
            resource_type, request, patient_number
        )

    def build_patient_response(self, resource_type, request, patient_number):
        chart = NumberedPatient(patient_number).chart
        if resource_type == "Patient":
            return build_fhir_response(chart.patient)
        matches = [
            resource for resource in chart.resources if resource["resourceType"] == resource_type
        ]
        if codes := request.args.get("code"):
            matches = [
                resource
                for resource in matches
                if f"{LOINC}|{resource['code']['coding'][0]['code']}" in codes
            ]
        return build_fhir_response(build_bundle(matches))
