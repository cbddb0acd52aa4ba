"""Scripted FHIR servers that implement search, with each vendor's documented behaviour."""

import json
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlencode

from werkzeug import Response

from cds_service.demo.charts import build_bundle
from tests.support.scripted_server import start_scripted_server

LOINC = "http://loinc.org"


def build_operation_outcome(severity, code, vendor_code=None):
    details = {"details": {"coding": [{"code": vendor_code}]}} if vendor_code else {}
    issue = {"severity": severity, "code": code, **details}
    return {"resourceType": "OperationOutcome", "issue": [issue]}


def build_fhir_response(resource, status=200, **headers):
    return Response(json.dumps(resource), status, headers, content_type="application/fhir+json")


def build_fhir_error(code, status=400):
    return build_fhir_response(build_operation_outcome("fatal", code), status)


def _matches_any_token(concepts, tokens):
    concepts = concepts if isinstance(concepts, list) else [concepts]
    codings = [coding for concept in concepts for coding in concept.get("coding", ())]
    names = {
        name
        for coding in codings
        for name in (coding["code"], f"{coding.get('system')}|{coding['code']}")
    }
    return not names.isdisjoint(tokens.split(","))


class ScriptedFhirServer:
    """A generic server. A `system|` token matches nothing, and entries have no `search.mode`.

    `interceptor(request)` may return a Response that replaces the default response.
    """

    page_size, supports_include = 200, True

    def __init__(self, chart, *extra_resources, interceptor=lambda request: None, delay_seconds=0):
        self.resources = [chart.patient, *chart.resources, *extra_resources]
        self.interceptor, self.delay_seconds, self.request_log = interceptor, delay_seconds, []
        self.shutdown_event = threading.Event()

    @contextmanager
    def start(self):
        with start_scripted_server(self.handle_request) as origin:
            self.origin, self.base_url = origin, f"{origin}/api/R4"
            try:
                yield self
            finally:
                self.shutdown_event.set()

    def get_requests(self, resource_type):
        return [
            request
            for request in self.request_log
            if request.path.startswith(f"/api/R4/{resource_type}")
        ]

    def block_until_shutdown(self):
        self.shutdown_event.wait(60)

    def handle_request(self, request):
        self.request_log.append(request)
        time.sleep(self.delay_seconds)
        resource_type, _, resource_id = request.path.removeprefix("/api/R4/").partition("/")
        if len(request.full_path) + len(self.origin) > 2048:
            return Response(status=414)
        if response := self.interceptor(request) or (
            not resource_id and self.validate_search(resource_type, request.args)
        ):
            return response
        matches = [
            resource for resource in self.resources if resource["resourceType"] == resource_type
        ]
        if resource_id:
            matches = [resource for resource in matches if resource.get("id") == resource_id]
            return (
                build_fhir_response(matches[0]) if matches else build_fhir_error("not-found", 404)
            )
        return build_fhir_response(self.build_search_page(resource_type, matches, request.args))

    def validate_search(self, resource_type, arguments):
        """Returns an error response if the server rejects this search. This one rejects none."""

    def build_search_page(self, resource_type, resources, arguments):
        for name in {"code", "category"} & arguments.keys():
            resources = [
                resource
                for resource in resources
                if _matches_any_token(resource.get(name, []), arguments[name])
            ]
        if "url" in arguments:
            resources = [
                resource for resource in resources if resource.get("url") == arguments["url"]
            ]
        start = int(arguments.get("start", 0))
        end = start + self.page_size
        page = resources[start:end]
        if "_include" in arguments and self.supports_include:
            page += [
                resource for resource in self.resources if resource["resourceType"] == "Medication"
            ]
        url = (
            f"{self.base_url}/{resource_type}?{urlencode({**arguments, 'start': end}, safe=':/,')}"
        )
        links = {"link": [{"relation": "next", "url": url}]} if resources[end:] else {}
        return build_bundle(page) | links


class EpicServer(ScriptedFhirServer):
    """Rejects unknown parameters and code systems. An empty search returns warning 4101."""

    known_systems = (LOINC,)

    def validate_search(self, resource_type, arguments):
        filters = {"code", "category"} & arguments.keys()
        if arguments.keys() - {"patient", "code", "category", "start", "url"}:
            return build_fhir_error("invalid")
        if resource_type in ("Observation", "Condition") and not filters:
            return build_fhir_error("required")
        tokens = arguments["code"].split(",") if "code" in arguments else ()
        if any(token.partition("|")[0] not in self.known_systems for token in tokens):
            return build_fhir_error("value")
        return None

    def build_search_page(self, resource_type, resources, arguments):
        page = super().build_search_page(resource_type, resources, arguments)
        return (
            page
            if "entry" in page
            else build_bundle([build_operation_outcome("warning", "processing", "4101")])
        )


class OracleServer(ScriptedFhirServer):
    """Returns pages of 50, oldest first, and supports few search parameters."""

    page_size, supports_include = 50, False
    parameters = {
        "Observation": {"code", "category", "_count"},
        "Condition": {"category"},
        "MedicationRequest": {"intent", "_count"},
        "Procedure": set(),
        "QuestionnaireResponse": set(),
        "AllergyIntolerance": set(),
        "ServiceRequest": set(),
    }

    def validate_search(self, resource_type, arguments):
        if resource_type not in self.parameters:
            return build_fhir_error("not-found", 404)
        unknown_parameters = (
            arguments.keys() - {"patient", "start"} - self.parameters[resource_type]
        )
        return (
            build_fhir_error("invalid")
            if unknown_parameters or "patient" not in arguments
            else None
        )
