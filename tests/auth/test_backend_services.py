"""SMART Backend Services: client assertions, token reuse, scopes and signing keys."""

import json
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import requests
from joserfc import jwt
from joserfc.jwk import KeySet

from cds_service.auth import backend_services
from cds_service.auth.backend_services import find_token_provider
from cds_service.auth.signing_keys import build_public_jwks, generate_key, read_keys, write_keys
from cds_service.fhir.client.searches import list_readable_types
from cds_service.http.transport import FetchError
from cds_service.onboarding.fhir_checks import check_fhir_servers
from cds_service.settings import Settings
from tests.support.card_rules import assert_valid_cards
from tests.support.fhir_servers import ScriptedFhirServer, build_fhir_error, build_fhir_response
from tests.support.hooks import create_test_client, post_hook, remove_prefetch
from tests.support.jwts import JwtIssuer, write_trust_file
from tests.support.processes import COMMAND, reserve_port, run_command, start_process, start_sekmet

RESOURCE_TYPES = ("Patient", "Observation")


class AuthorizationServer:
    """The token endpoint and bearer token check of a scripted FHIR server."""

    def __init__(self):
        self.token_requests, self.valid_headers = [], set()
        self.configuration = {"token_endpoint": "../token"}
        self.token_response = None

    def intercept_request(self, request):
        if request.path == "/api/R4/.well-known/smart-configuration":
            return build_fhir_response(self.configuration)
        if request.path == "/api/token":
            self.token_requests.append(request.form.to_dict())
            token = f"backend-{len(self.token_requests)}"
            self.valid_headers.add(f"Bearer {token}")
            return self.token_response or build_fhir_response(
                {"access_token": token, "expires_in": "570"}
            )
        return (
            None
            if request.headers.get("Authorization") in self.valid_headers
            else build_fhir_error("login", 401)
        )


def create_key_file(directory, algorithm="ES384"):
    write_keys(directory / "key.json", [generate_key(algorithm)])
    return directory / "key.json"


@pytest.fixture
def server(at_risk_chart, tmp_path):
    authorization_server = AuthorizationServer()
    with ScriptedFhirServer(
        at_risk_chart, interceptor=authorization_server.intercept_request
    ).start() as server:
        server.auth = authorization_server
        server.settings = {
            "fhir_servers": server.base_url,
            "fhir_deadline_seconds": 30,
            "backend_client_id": "cds",
            "backend_key": create_key_file(tmp_path),
        }
        yield server


def create_token_provider(server, **settings):
    return find_token_provider(
        server.base_url, Settings(**server.settings | settings), RESOURCE_TYPES, optional_types=()
    )


@pytest.mark.parametrize("algorithm", ["ES384", "RS384"])
def test_the_client_assertion_conforms_to_backend_services(server, tmp_path_factory, algorithm):
    key_file = create_key_file(tmp_path_factory.mktemp("key"), algorithm)
    token_provider = create_token_provider(server, backend_key=key_file)
    access_tokens = [token_provider.get_token()]

    def reject_first_token(token):
        access_tokens.append(token)
        if token == "backend-1":
            raise FetchError("the token was rejected", status=401)

    token_provider.send_with_token(reject_first_token)
    assert access_tokens == ["backend-1", "backend-1", "backend-2"]
    client = create_test_client(**server.settings | {"backend_key": key_file})
    public_jwks = client.get("/.well-known/jwks.json").json
    assert not {"d", "p", "q"} & public_jwks["keys"][0].keys()
    keys, token_requests = KeySet.import_key_set(public_jwks), server.auth.token_requests
    first_assertion, second_assertion = (
        jwt.decode(form["client_assertion"], keys, [algorithm]) for form in token_requests
    )
    assert first_assertion.header == {
        "alg": algorithm,
        "kid": public_jwks["keys"][0]["kid"],
        "typ": "JWT",
    }
    assert first_assertion.claims["iss"] == first_assertion.claims["sub"] == "cds"
    assert first_assertion.claims["aud"] == f"{server.origin}/api/token"
    assert 0 < first_assertion.claims["exp"] - time.time() <= 300
    assert first_assertion.claims["jti"] != second_assertion.claims["jti"]
    assert token_requests[0]["grant_type"] == "client_credentials"
    assert token_requests[0]["client_assertion_type"].endswith("client-assertion-type:jwt-bearer")
    assert "system/Observation.read" in token_requests[0]["scope"].split()
    assert "*" not in token_requests[0]["scope"]


def test_a_permission_v2_server_is_sent_version_2_scopes(server):
    server.auth.configuration["capabilities"] = ["permission-v2"]
    create_token_provider(server).get_token()
    assert "system/Observation.rs" in server.auth.token_requests[0]["scope"].split()


def test_a_type_outside_the_granted_scope_is_unknown(server, cds_client, at_risk_chart):
    scope = " ".join(
        f"system/{resource_type}.rs" for resource_type in (*RESOURCE_TYPES, "Condition")
    )
    server.auth.token_response = build_fhir_response({"access_token": "backend-1", "scope": scope})
    client = create_test_client(**cds_client.build_settings(), **server.settings)

    body = remove_prefetch(at_risk_chart.build_hook_request(), server.base_url)
    response = cds_client.post_signed_hook(client, body)

    assert "no scope for MedicationRequest" in response.json["cards"][-1]["detail"]


def test_a_client_that_lacks_the_supplementary_scopes_keeps_its_cards(
    server, cds_client, at_risk_chart
):
    def reject_allergy_scope(request):
        if "AllergyIntolerance" in request.form.get("scope", ""):
            return build_fhir_response({"error": "invalid_scope"}, 400)
        return server.auth.intercept_request(request)

    server.interceptor = reject_allergy_scope
    client = create_test_client(**cds_client.build_settings(), **server.settings)

    body = remove_prefetch(at_risk_chart.build_hook_request(), server.base_url)
    response = cds_client.post_signed_hook(client, body)

    cards = {card["source"]["topic"]["code"]: card for card in response.json["cards"]}
    assert cards["selfharm"]["indicator"] == "critical"
    assert "Not checked: allergies" in cards["progress"]["detail"]
    assert "incompletedata" not in cards


@pytest.mark.parametrize(
    ("withheld_type", "restricted_scope", "expected"),
    [
        (None, "", []),
        ("Condition", "", [("FAIL", "no scope for Condition")]),
        ("AllergyIntolerance", "", [("note", "system/AllergyIntolerance.read")]),
        ("Medication", "", [("note", "system/Medication.read")]),
        ("Observation", "system/Observation.rs?category=survey", [("FAIL", "social-history")]),
    ],
)
def test_doctor_names_each_missing_scope(
    server, content, withheld_type, restricted_scope, expected
):
    scopes = [
        f"system/{resource_type}.rs"
        for resource_type in list_readable_types(content)
        if resource_type != withheld_type
    ]
    server.auth.token_response = build_fhir_response(
        {"access_token": "backend-1", "scope": " ".join([*scopes, restricted_scope])}
    )

    checks = check_fhir_servers(Settings(**server.settings), content, None)

    scope_checks = [check for check in checks if check.subject == "Scopes"]
    for check, (expected_status, text) in zip(scope_checks, expected, strict=True):
        assert (check.status, text in check.text) == (expected_status, True)


def test_one_token_is_shared_and_renewed_before_it_expires(server, monkeypatch):
    token_provider = create_token_provider(server)
    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(lambda _: token_provider.get_token(), range(6))) == {"backend-1"}
    advanced_clock = SimpleNamespace(time=time.time, monotonic=lambda: time.monotonic() + 540)
    monkeypatch.setattr(backend_services, "time", advanced_clock)
    assert token_provider.get_token() == "backend-2"


def test_an_ehr_that_sends_no_token_is_served_even_after_a_revocation(
    server, cds_client, at_risk_chart
):
    client = create_test_client(**cds_client.build_settings(), **server.settings)
    for base_url in (server.base_url, None):
        body = remove_prefetch(at_risk_chart.build_hook_request(), base_url)
        response = cds_client.post_signed_hook(client, body)
        assert response.json["cards"][0]["indicator"] == "critical"
        server.auth.valid_headers.clear()
    assert len(server.auth.token_requests) == 2


@pytest.mark.parametrize(
    ("token", "names_server"), [("expired", True), ("", True), ("narrow", False)]
)
def test_the_backend_token_never_replaces_the_ehr_token(
    server, cds_client, at_risk_chart, token, names_server
):
    body = remove_prefetch(
        at_risk_chart.build_hook_request(), server.base_url if names_server else None
    )
    body["fhirAuthorization"] = {"access_token": token}
    client = create_test_client(**cds_client.build_settings(), **server.settings)
    assert cds_client.post_signed_hook(client, body).status_code == 412
    assert server.auth.token_requests == []


def test_the_backend_token_is_used_only_for_an_issuer_bound_to_the_server(
    server, tmp_path, at_risk_chart
):
    bound_issuer, unbound_issuer = JwtIssuer(tmp_path, "bound"), JwtIssuer(tmp_path, "unbound")
    trust_settings = write_trust_file(
        tmp_path,
        bound_issuer.build_trust_entry(server.base_url),
        unbound_issuer.build_trust_entry(),
    )
    client = create_test_client(**trust_settings, **server.settings)
    body = at_risk_chart.build_hook_request()
    response = bound_issuer.post_signed_hook(client, remove_prefetch(body, server.base_url))
    assert response.status_code == 200
    server.request_log.clear()
    for base_url in (server.base_url, None):
        response = unbound_issuer.post_signed_hook(client, remove_prefetch(body, base_url))
        assert response.status_code == 412
    assert server.request_log == []
    anonymous_response = post_hook(
        create_test_client(**server.settings), remove_prefetch(body, server.base_url)
    )
    assert anonymous_response.status_code == 412
    assert not any(request.authorization for request in server.request_log)


def test_a_token_endpoint_on_another_origin_must_be_listed(server, forbidden_server, healthy_chart):
    server.auth.configuration = {"token_endpoint": f"{forbidden_server.origin}/token"}
    with pytest.raises(FetchError, match="CDS_BACKEND_TOKEN_URL"):
        create_token_provider(server).get_token()
    with ScriptedFhirServer(
        healthy_chart, interceptor=AuthorizationServer().intercept_request
    ).start() as listed_server:
        token_provider = create_token_provider(
            server, backend_token_url=f"{listed_server.origin}/api/token"
        )
        assert token_provider.get_token() == "backend-1"


def test_invalid_client_returns_412_with_a_remedy(server, cds_client, at_risk_chart):
    server.auth.token_response = build_fhir_response(
        {"error": "invalid_client", "error_description": "planted"}, 400
    )
    client = create_test_client(**cds_client.build_settings(), **server.settings)
    body = remove_prefetch(at_risk_chart.build_hook_request(), server.base_url)
    response = cds_client.post_signed_hook(client, body)
    assert response.status_code == 412
    assert "check the client id" in response.text
    assert "planted" not in response.text


def test_an_unlisted_server_has_no_token_provider(server, forbidden_server):
    token_provider = find_token_provider(
        forbidden_server.base_url, Settings(**server.settings), RESOURCE_TYPES, optional_types=()
    )
    assert token_provider is None


def test_the_key_command_rotates_and_never_overwrites(tmp_path):
    old_key_file, new_key_file = create_key_file(tmp_path), tmp_path / "new.json"
    original_text = old_key_file.read_text()
    assert run_command("keys", "create", old_key_file, "--algorithm", "es384").returncode == 2
    assert old_key_file.read_text() == original_text
    stdout = run_command(
        "keys", "create", new_key_file, "--algorithm", "ES384", "--keep", old_key_file
    ).stdout
    assert json.loads(stdout) == build_public_jwks(read_keys(new_key_file))
    assert [key.kid for key in read_keys(new_key_file)[1:]] == [read_keys(old_key_file)[0].kid]
    assert stat.S_IMODE(new_key_file.stat().st_mode) == 0o600


def test_a_real_server_authenticates_the_service_by_its_published_jwks(
    tmp_path, cds_client, at_risk_chart
):
    key_file, port = tmp_path / "key.json", reserve_port()
    assert run_command("keys", "create", key_file).returncode == 0
    url = f"http://127.0.0.1:{port}"
    clients = [{"client_id": "cds", "jwks_url": f"{url}/.well-known/jwks.json"}]
    auth = {"types": ["smart", "basic"], "users": {"loader": "test"}, "smart_clients": clients}
    with start_sekmet(tmp_path, f"server_auth: {json.dumps(auth)}") as base_url:
        for resource in (
            at_risk_chart.patient,
            *at_risk_chart.add_answers({"ptsd": True}, days_ago=1).resources,
        ):
            resource_url = f"{base_url}/{resource['resourceType']}/{resource['id']}"
            requests.put(resource_url, json=resource, auth=("loader", "test")).raise_for_status()
        assert requests.get(f"{base_url}/Patient/p1").status_code == 401
        settings = cds_client.build_environment(url) | {
            "CDS_FHIR_SERVERS": base_url,
            "CDS_FHIR_DEADLINE_SECONDS": "60",
            "CDS_BACKEND_CLIENT_ID": "cds",
            "CDS_BACKEND_KEY": str(key_file),
        }
        with start_process([*COMMAND, "serve", "--port", port], tmp_path / "log", port, **settings):
            hook_url = f"{url}/cds-services/depression-patient-view"
            body = remove_prefetch(at_risk_chart.build_hook_request(), base_url)
            response = requests.post(
                hook_url, json=body, headers=cds_client.build_auth_headers(hook_url), timeout=90
            )
    assert_valid_cards(response.json())
    topics = [card["source"]["topic"]["code"] for card in response.json()["cards"]]
    assert topics[0] == "selfharm"
    assert "incompletedata" not in topics
    assert "eyJ" not in (tmp_path / "log").read_text(), "a JWT was logged"
