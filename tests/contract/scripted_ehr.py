"""A scripted FHIR server with SMART discovery, token endpoints and a Bulk Data export."""

import base64
import json
import threading
from collections import namedtuple
from contextlib import contextmanager

from werkzeug import Response

from tests.contract.charts import build_bundle, format_ndjson
from tests.contract.support import start_scripted_server

ACCESS_TOKEN = "access-token-1"
RecordedRequest = namedtuple("RecordedRequest", "path query form authorization")


def build_json_response(body, status=200):
    return Response(json.dumps(body), status, mimetype="application/json")


def get_token_client_id(token_request):
    """Returns the client id of a request that authenticates with a private key."""
    payload = token_request.form["client_assertion"].split(".")[1]
    return json.loads(base64.urlsafe_b64decode(payload + "=="))["iss"]


class ScriptedEhr:
    """Each first path segment is a FHIR base, and three of them behave differently.

    `stalled` never responds, `categories` rejects Observation searches by code, and `pending`
    never finishes an export. `second_origin` serves the same routes, and the export's files.
    """

    def __init__(self, resources):
        self.resources, self.requests, self._stop_event = resources, [], threading.Event()
        # Additional JSON responses, by path.
        self.documents = {}

    @contextmanager
    def start(self):
        with (
            start_scripted_server(self._handle_request) as self.origin,
            start_scripted_server(self._handle_request) as self.second_origin,
        ):
            self.base_url = f"{self.origin}/fhir"
            try:
                yield self
            finally:
                self._stop_event.set()

    def find_requests(self, path_prefix):
        return [request for request in self.requests if request.path.startswith(path_prefix)]

    def _handle_request(self, request):
        authorization = request.headers.get("Authorization")
        self.requests.append(
            RecordedRequest(request.path, request.args, request.form, authorization)
        )
        tenant, _, path = request.path[1:].partition("/")
        base = f"{self.origin}/{tenant}"
        if request.path in self.documents:
            return build_json_response(self.documents[request.path])
        if tenant == "stalled":
            self._stop_event.wait()
        if path == ".well-known/smart-configuration":
            return build_json_response(
                {
                    "authorization_endpoint": f"{base}/authorize",
                    "token_endpoint": f"{base}/token",
                    "capabilities": ["launch-ehr", "permission-online", "permission-v2"],
                }
            )
        if path == "metadata":
            return build_json_response(
                {"resourceType": "CapabilityStatement", "fhirVersion": "4.0.1"}
            )
        if path == "token":
            token = {"access_token": ACCESS_TOKEN, "token_type": "Bearer", "expires_in": 3600}
            return build_json_response(token | {"patient": "p1"})
        if path.endswith("$export"):
            return Response(status=202, headers={"Content-Location": f"{base}/export-status"})
        if path == "export-status":
            if tenant == "pending" or request.method == "DELETE":
                return Response(status=202, headers={"Retry-After": "1"})
            return build_json_response(self._build_manifest())
        if tenant == "files":
            return Response(format_ndjson(self._find_resources(path)))
        if tenant == "categories" and "code" in request.args:
            issue = {"severity": "error", "code": "invalid"}
            return build_json_response({"resourceType": "OperationOutcome", "issue": [issue]}, 400)
        if path.startswith("Patient/"):
            return build_json_response(self._find_resources("Patient")[0])
        return build_json_response(build_bundle(self._find_resources(path), "searchset"))

    def _find_resources(self, resource_type):
        return [
            resource for resource in self.resources if resource["resourceType"] == resource_type
        ]

    def _build_manifest(self):
        resource_types = sorted({resource["resourceType"] for resource in self.resources})
        return {
            "transactionTime": "2026-01-01T00:00:00Z",
            "request": f"{self.base_url}/$export",
            "requiresAccessToken": True,
            "output": [
                {"type": resource_type, "url": f"{self.second_origin}/files/{resource_type}"}
                for resource_type in resource_types
            ],
            "error": [],
        }
