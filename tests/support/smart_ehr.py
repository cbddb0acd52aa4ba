"""A SMART EHR built from third-party servers: oidc-provider authorizes, and sekmet stores charts.

A gateway in front of sekmet serves the SMART configuration, and enforces tokens and scopes.
"""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from urllib.parse import urlencode

import pytest
import requests
from werkzeug import Response

from cds_service.auth.signing_keys import build_public_jwks, generate_key, write_keys
from tests.support.processes import COMMAND, ROOT, find_program, reserve_port, start_process
from tests.support.scripted_server import start_scripted_server

_PROVIDER_LIBRARY = ROOT / ".tools/node/node_modules/oidc-provider/lib/index.js"
_SECRET = "a secret only for tests"
_FORWARDED_HEADERS = ("Content-Type", "Accept", "If-None-Exist")
TENANTS = ("public", "secret", "key", "v1", "forged", "mistyped")
STANDALONE_PATIENT = "standalone"


@dataclass
class SmartEhr:
    fhir: str
    issuer: str
    app: str
    directory: Path
    origin: str = ""
    tokens: list = field(default_factory=list)
    """Each access token that reached the gateway, in order."""
    revoked_tokens: set = field(default_factory=set)
    forbidden_requests: set = field(default_factory=set)
    """The (method, resource type) pairs that get a 403, such as ("POST", "Observation")."""
    timed_out_write_types: set = field(default_factory=set)
    """The resource types whose POST is stored, but gets a 504."""

    def get_base_url(self, tenant="public"):
        return f"{self.origin}/{tenant}"

    def build_launch_url(self, patient, tenant="public", **launch):
        query = {
            "iss": self.get_base_url(tenant),
            "launch": json.dumps({"patient": patient, **launch}),
        }
        return f"{self.app}/smart/launch?{urlencode(query)}"

    def fetch_written_resources(self, resource_type, patient):
        """Returns the resources that the app wrote, which are the only ones with an identifier."""
        searchset = requests.get(
            f"{self.fhir}/{resource_type}?patient={patient}&_count=200", timeout=60
        ).json()
        resources = (entry["resource"] for entry in searchset.get("entry", ()))
        # sekmet ignores `patient` for some types.
        subject = {"reference": f"Patient/{patient}"}
        return [
            resource
            for resource in resources
            if "identifier" in resource and resource["subject"] == subject
        ]

    def handle_request(self, request):
        if request.path == "/chart":
            frame = f'<iframe title="App" width=400 height=700 src="{escape(request.args["app"])}">'
            return Response(f"{frame}</iframe>", mimetype="text/html")
        tenant, _, path = request.path[1:].partition("/")
        if path == ".well-known/smart-configuration":
            return Response(
                json.dumps(self._build_configuration(tenant)), mimetype="application/json"
            )
        if tenant not in TENANTS:
            return Response(status=404)
        token, resource_type = request.headers.get("Authorization", "")[7:], path.partition("/")[0]
        self.tokens.append(token)
        introspection = requests.post(
            f"{self.issuer}/token/introspection",
            {"token": token},
            auth=("secret", _SECRET),
            timeout=60,
        ).json()
        if not introspection.get("active") or token in self.revoked_tokens:
            return Response(status=401)
        permissions = ("write", "c", "crs") if request.method == "POST" else ("read", "rs", "crs")
        permissions += ("r",) if "/" in path else ()
        is_allowed = any(
            f"patient/{resource_type}.{permission}" in introspection["scope"].split()
            for permission in permissions
        )
        if not is_allowed or (request.method, resource_type) in self.forbidden_requests:
            return Response(status=403)
        response = requests.request(
            request.method,
            f"{self.fhir}/{path}?{request.query_string.decode()}",
            data=request.get_data(),
            headers={
                name: request.headers[name]
                for name in _FORWARDED_HEADERS
                if name in request.headers
            },
            timeout=60,
        )
        if request.method == "POST" and resource_type in self.timed_out_write_types:
            return Response(status=504)
        headers = {
            name: response.headers[name]
            for name in ("Location", "Content-Type")
            if name in response.headers
        }
        return Response(response.content, response.status_code, headers)

    def _build_configuration(self, tenant):
        jwks_uri = (
            f"{self.app}/.well-known/jwks.json" if tenant == "forged" else f"{self.issuer}/jwks"
        )
        version = "permission-v1" if tenant == "v1" else "permission-v2"
        return {
            "issuer": self.issuer,
            "jwks_uri": jwks_uri,
            "authorization_endpoint": f"{self.issuer}/auth",
            "token_endpoint": f"{self.issuer}/token",
            "capabilities": ["launch-ehr", "launch-standalone", "permission-online", version],
        }


@contextmanager
def start_smart_ehr(directory, fhir_url):
    """Starts the EHR on `localhost` and the service on 127.0.0.1, so that they are cross-site."""
    if not _PROVIDER_LIBRARY.is_file():
        pytest.skip("the npm package oidc-provider is not installed; .ci/run installs it")
    provider_port, app_port = reserve_port(), reserve_port()
    ehr = SmartEhr(
        fhir_url, f"http://localhost:{provider_port}", f"http://127.0.0.1:{app_port}", directory
    )
    keys, key_file = [generate_key("ES384")], directory / "keys.json"
    write_keys(key_file, keys)
    client_defaults = {
        "redirect_uris": [f"{ehr.app}/smart/callback"],
        "grant_types": ["authorization_code", "refresh_token"],
    }
    auth_by_client_id = {
        "depression-cds": {"token_endpoint_auth_method": "none"},
        "secret": {"client_secret": _SECRET},
        "key": {"token_endpoint_auth_method": "private_key_jwt", "jwks": build_public_jwks(keys)},
    }
    options = {
        "library": str(_PROVIDER_LIBRARY),
        "issuer": ehr.issuer,
        "clients": [
            client_defaults | auth_metadata | {"client_id": name}
            for name, auth_metadata in auth_by_client_id.items()
        ],
        "standalone": {"patient": STANDALONE_PATIENT},
    }
    provider_command = [
        find_program("node"),
        Path(__file__).with_name("authorization_server.mjs"),
        json.dumps(options),
    ]
    with start_scripted_server(ehr.handle_request) as gateway:
        ehr.origin = gateway.replace("127.0.0.1", "localhost")
        clients = {
            ehr.get_base_url("secret"): {"client_id": "secret", "client_secret": _SECRET},
            ehr.get_base_url("mistyped"): {"client_id": "secret", "client_secret": "another"},
            ehr.get_base_url("key"): {"client_id": "key", "private_key_file": str(key_file)},
        }
        with (
            start_process(provider_command, directory / "provider.log", provider_port),
            start_process(
                [*COMMAND, "serve", "--no-auth", "--port", app_port],
                directory / "app.log",
                app_port,
                CDS_FHIR_SERVERS=",".join([*map(ehr.get_base_url, TENANTS), fhir_url]),
                CDS_SMART_CLIENTS=json.dumps(clients),
                CDS_BACKEND_KEY=str(key_file),
                CDS_DATABASE_URL=f"sqlite:///{directory / 'app.db'}",
                CDS_DATABASE_WAIT_SECONDS="30",
                CDS_FHIR_DEADLINE_SECONDS="60",
                CDS_SMART_DEADLINE_SECONDS="60",
            ),
        ):
            yield ehr
