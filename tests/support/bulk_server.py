"""A scripted Bulk Data server, with Backend Services and separate file storage."""

import json
from collections import defaultdict
from contextlib import contextmanager
from typing import NamedTuple

from werkzeug import Response

from tests.support.scripted_server import start_scripted_server

KICK_OFF_PATH, STATUS_PATH = "/fhir/Group/g/$export", "/jobs/1"
FORM_SEARCH_PATH = "/fhir/QuestionnaireResponse"


class LoggedRequest(NamedTuple):
    method: str
    path: str
    query: str
    headers: dict


def build_http_response(body, status=200, **headers):
    http_headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(
        body if isinstance(body, str | bytes) else json.dumps(body), status, http_headers
    )


def build_error_response(status, code, **headers):
    issue = {"severity": "error", "code": code, "diagnostics": "about Jane Doe"}
    return build_http_response(
        {"resourceType": "OperationOutcome", "issue": [issue]}, status, **headers
    )


def encode_ndjson(resources):
    return "".join(
        f"{json.dumps(resource, ensure_ascii=False)}\n" for resource in resources
    ).encode()


class BulkServer:
    def __init__(self):
        self.files, self.manifest_entries = {}, defaultdict(list)
        self.manifest = {"requiresAccessToken": True}
        self.queued_responses = defaultdict(list)
        """By path, responses to send before the default. A callable may return None to skip."""
        self.request_log, self.valid_tokens, self.scopes = [], set(), []
        self.has_export, self.granted_scope = False, None

    def add_file(self, name, resource_type, resources, section="output", origin=None, **entry):
        self.files[f"/files/{name}"] = encode_ndjson(resources)
        self.manifest_entries[section].append(
            {"type": resource_type, "url": f"{origin or self.origin}/files/{name}"} | entry
        )

    def get_requests(self, path, method="GET"):
        return [
            request
            for request in self.request_log
            if (request.method, request.path) == (method, path)
        ]

    def _handle_request(self, request, requires_token=True):
        path = request.path
        if path == "/fhir/.well-known/smart-configuration":
            return build_http_response({"token_endpoint": "/token"})
        if path == "/token":
            self.scopes.append(request.form["scope"])
            self.valid_tokens.add(f"Bearer t{len(self.scopes)}")
            grant = {"access_token": f"t{len(self.scopes)}", "expires_in": 300}
            return build_http_response(
                grant | ({"scope": self.granted_scope} if self.granted_scope else {})
            )
        logged_request = LoggedRequest(
            request.method, path, request.query_string.decode(), dict(request.headers)
        )
        self.request_log.append(logged_request)
        is_public = not requires_token or (
            path in self.files and not self.manifest["requiresAccessToken"]
        )
        if request.headers.get("Authorization") not in ({None} if is_public else self.valid_tokens):
            return build_error_response(400 if is_public else 401, "login")
        if request.method == "DELETE":
            self.has_export = False
            return build_http_response("", 202)
        if self.queued_responses[path]:
            queued_response = self.queued_responses[path].pop(0)
            if (
                response := queued_response
                if isinstance(queued_response, Response)
                else queued_response(request)
            ) is not None:
                return response
        if path.endswith("$export"):
            self.has_export = True
            return build_http_response("", 202, Content_Location=f"{self.origin}{STATUS_PATH}")
        if path == STATUS_PATH and self.has_export:
            defaults = {
                "transactionTime": "2026-01-01T00:00:00Z",
                "request": "",
                "output": [],
                "error": [],
            }
            return build_http_response(defaults | self.manifest_entries | self.manifest)
        return (
            build_http_response(self.files[path])
            if path in self.files
            else build_error_response(404, "not-found")
        )

    @contextmanager
    def start(self):
        with (
            start_scripted_server(self._handle_request) as self.origin,
            start_scripted_server(
                lambda request: self._handle_request(request, requires_token=False)
            ) as self.storage,
        ):
            self.base_url = f"{self.origin}/fhir"
            yield self
