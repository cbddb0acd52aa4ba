"""A trivial PHQ-9 rule on HealthChain, which runs in its own environment.

Usage: healthchain_app.py PORT plain|typed
"""

import logging
import sys

import uvicorn
from healthchain.fhir.readers import convert_prefetch_to_fhir_objects
from healthchain.gateway import CDSHooksService, HealthChainAPI
from healthchain.models.responses.cdsresponse import CDSResponse

PHQ9_TOTAL_CODE = "44261-6"


def get_plain_totals(prefetch):
    resources = (entry["resource"] for entry in prefetch["observations"]["entry"])
    return [
        resource["valueInteger"]
        for resource in resources
        if resource["code"]["coding"][0]["code"] == PHQ9_TOTAL_CODE
    ]


def get_typed_totals(prefetch):
    entries = convert_prefetch_to_fhir_objects(prefetch)["observations"].entry
    return [
        entry.resource.valueInteger
        for entry in entries
        if entry.resource.code.coding[0].code == PHQ9_TOTAL_CODE
    ]


get_totals = {"plain": get_plain_totals, "typed": get_typed_totals}[sys.argv[2]]
hooks = CDSHooksService(use_events=False)


@hooks.hook("patient-view", id="depression-patient-view")
def handle_patient_view(request):
    summary = f"PHQ-9 {max(get_totals(request.prefetch))}"
    return CDSResponse(cards=[{"summary": summary, "indicator": "info", "source": {"label": "x"}}])


app = HealthChainAPI(enable_events=False)
app.register_service(hooks)
logging.disable(logging.INFO)
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
