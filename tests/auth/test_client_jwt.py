"""Verification of the JWT that a CDS client sends, and retrieval of its signing keys."""

import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from flask import g
from hypothesis import given
from hypothesis import strategies as st
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey
from werkzeug import Response

from cds_service.auth import issuer_keys
from cds_service.store.database import StoreError
from cds_service.store.expiring import ExpiringStore
from tests.support.fhir_servers import build_fhir_response
from tests.support.hooks import create_test_client
from tests.support.jwts import PUBLIC_URL, JwtIssuer, generate_signing_key, write_trust_file
from tests.support.scripted_server import start_scripted_server

DISCOVERY_PATH, PATIENT_VIEW_PATH = "/cds-services", "/cds-services/depression-patient-view"


@pytest.fixture(scope="module")
def cds_client(tmp_path_factory):
    return JwtIssuer(tmp_path_factory.mktemp("ehr"))


@pytest.fixture(scope="module")
def client(cds_client):
    return create_test_client(**cds_client.build_settings())


def get_rejection_reason(client, token):
    """Returns the reason that `token` is rejected, or None if it is accepted."""
    with client:
        response = client.get(DISCOVERY_PATH, headers={"Authorization": f"Bearer {token}"})
        assert response.status_code == (401 if "refusal" in g else 200)
        return g.get("refusal")


def encode_segment(segment):
    return base64.urlsafe_b64encode(json.dumps(segment).encode()).decode().rstrip("=")


def decode_claims(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


@pytest.mark.parametrize("alg", ["ES384", "RS384"])
def test_a_signed_call_gets_its_cards(tmp_path, at_risk_chart, alg):
    cds_client = JwtIssuer(tmp_path, alg=alg)
    client = create_test_client(**cds_client.build_settings())
    response = cds_client.post_signed_hook(client, at_risk_chart.build_hook_request())
    assert response.json["cards"][0]["indicator"] == "critical"


def test_every_hook_feedback_and_api_route_requires_a_token(client):
    rules = client.application.url_map.iter_rules()
    protected_rules = [rule for rule in rules if "cds-services" in rule.rule or "/v1/" in rule.rule]
    assert len(protected_rules) >= 5
    for rule in protected_rules:
        path = rule.build(dict.fromkeys(rule.arguments, "depression-patient-view"))[1]
        for method in rule.methods - {"OPTIONS"}:
            assert client.open(path, method=method).status_code == 401, path


@pytest.mark.parametrize("path", ["//cds-services", "/%63ds-services", "/cds-services/"])
def test_an_equivalent_path_does_not_bypass_authentication(client, path):
    assert client.get(f"http://localhost{path}", follow_redirects=True).status_code in (401, 404)


def test_probes_need_no_token(client):
    assert client.get("/healthz").status_code == 200


def test_open_discovery_does_not_disable_hook_authentication(cds_client, healthy_chart):
    client = create_test_client(**cds_client.build_settings(), open_discovery=True)
    assert client.get(DISCOVERY_PATH).status_code == 200
    response = client.post(PATIENT_VIEW_PATH, json=healthy_chart.build_hook_request())
    assert response.status_code == 401


def test_without_a_configured_issuer_a_signed_token_is_rejected(cds_client):
    client = create_test_client(no_auth=False, public_url=PUBLIC_URL)
    assert "`iss`" in get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH))


def test_a_401_omits_the_reason_and_the_token_is_not_logged(client, cds_client, caplog):
    tokens = [
        cds_client.sign_token(PATIENT_VIEW_PATH),
        cds_client.sign_token(DISCOVERY_PATH, exp=1),
        cds_client.sign_token(DISCOVERY_PATH, iss="x"),
    ]
    responses = [
        client.get(DISCOVERY_PATH, headers={"Authorization": f"Bearer {token}"}) for token in tokens
    ]
    assert len({response.text for response in responses}) == 1
    assert responses[0].headers["WWW-Authenticate"] == "Bearer"
    log_text = str([vars(record) for record in caplog.records])
    assert "`exp` has passed" in log_text
    assert not any(segment in log_text for token in tokens for segment in token.split("."))


@pytest.mark.parametrize(
    "audience",
    [
        "/cds-services/depression-order-sign",
        "/cds-services/",
        PUBLIC_URL,
        "http://cds.example.org/cds-services",
        "http://localhost/cds-services",
    ],
)
def test_the_audience_is_exact_and_never_taken_from_the_host_header(client, cds_client, audience):
    assert "`aud`" in get_rejection_reason(client, cds_client.sign_token(audience))


def test_a_token_for_one_service_is_rejected_by_another(client, cds_client, healthy_chart):
    headers = cds_client.build_auth_headers("/cds-services/depression-order-sign")
    response = client.post(
        PATIENT_VIEW_PATH, json=healthy_chart.build_hook_request(), headers=headers
    )
    assert response.status_code == 401


def test_the_public_url_may_have_a_path(cds_client):
    client = create_test_client(**cds_client.build_settings("https://example.org/depression/"))
    token = cds_client.sign_token("https://example.org/depression/cds-services")
    assert get_rejection_reason(client, token) is None


@pytest.mark.parametrize(
    ("header", "claims"),
    [
        ({}, {"aud": ["https://other.example.org", PUBLIC_URL + DISCOVERY_PATH]}),
        ({}, {"sub": "client", "tenant": "2ddd6c3a"}),
        ({"typ": "jwt", "vendor": "field", "x5c": ["A" * 2000]}, {}),
    ],
)
def test_optional_claims_and_header_fields_are_accepted(client, cds_client, header, claims):
    token = cds_client.sign_token(DISCOVERY_PATH, header, **claims)
    assert get_rejection_reason(client, token) is None


@pytest.mark.parametrize("claim", ["iss", "aud", "exp", "iat", "jti"])
@pytest.mark.parametrize("value", [None, {}, "", True])
def test_a_missing_or_invalid_required_claim_is_rejected(client, cds_client, claim, value):
    assert get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH, **{claim: value}))


@pytest.mark.parametrize("header", [{"kid": None}, {"typ": None}, {"typ": "at+jwt"}, {"kid": "x"}])
def test_a_missing_or_invalid_kid_or_typ_is_rejected(client, cds_client, header):
    assert get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH, header))


@pytest.mark.parametrize(
    ("claim", "offset_seconds", "is_accepted"),
    [
        ("exp", -20, True),
        ("exp", -61, False),
        ("exp", 3600, True),
        ("exp", 4000, False),
        ("iat", 55, True),
        ("iat", 120, False),
        ("nbf", 120, False),
    ],
)
def test_time_claims_allow_60_seconds_of_clock_skew(
    client, cds_client, claim, offset_seconds, is_accepted
):
    token = cds_client.sign_token(DISCOVERY_PATH, **{claim: int(time.time()) + offset_seconds})
    assert (get_rejection_reason(client, token) is None) == is_accepted


def test_unsigned_symmetric_and_altered_tokens_are_refused(client, cds_client):
    valid_token = cds_client.sign_token(DISCOVERY_PATH)
    header, claims = {"kid": cds_client.key.kid, "typ": "JWT"}, decode_claims(valid_token)
    assert get_rejection_reason(
        client, f"{encode_segment(header | {'alg': 'none'})}.{encode_segment(claims)}."
    )
    public_key_as_secret = OctKey.import_key(cds_client.jwks_file.read_bytes())
    symmetric_token = jwt.encode(header | {"alg": "HS384"}, claims, public_key_as_secret, ["HS384"])
    assert "`alg`" in get_rejection_reason(client, symmetric_token)
    header_segment, _, signature = valid_token.split(".")
    assert "signature" in get_rejection_reason(
        client, f"{header_segment}.{encode_segment(claims | {'jti': '2'})}.{signature}"
    )
    assert get_rejection_reason(client, valid_token) is None, (
        "a forgery must not consume the valid token's jti"
    )


def test_a_key_inside_the_token_is_not_used(client, cds_client, tmp_path):
    untrusted_issuer = JwtIssuer(tmp_path, cds_client.iss)
    header = {"kid": cds_client.key.kid, "jwk": untrusted_issuer.build_jwks()["keys"][0]}
    assert "signature" in get_rejection_reason(
        client, untrusted_issuer.sign_token(DISCOVERY_PATH, header)
    )


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda children: (
        st.lists(children, max_size=2) | st.dictionaries(st.text(max_size=3), children)
    ),
    max_leaves=4,
)
HEADER_FIELDS = st.sampled_from(["alg", "crit", "b64", "jku", "jwk", "x5c", "kid", "cty"])


@given(
    header=JSON_VALUES | st.dictionaries(HEADER_FIELDS, JSON_VALUES, min_size=1),
    signature=st.text("Az0-_.=%"),
)
def test_a_malformed_token_is_a_401_and_never_a_crash(client, cds_client, header, signature):
    if isinstance(header, dict):
        header = {"alg": "ES384", "kid": cds_client.key.kid, "typ": "JWT"} | header
    payload = cds_client.sign_token(DISCOVERY_PATH).split(".")[1]
    assert get_rejection_reason(client, f"{encode_segment(header)}.{payload}.{signature}")


def test_a_non_default_algorithm_must_be_listed_in_the_trust_file(tmp_path):
    cds_client = JwtIssuer(tmp_path, alg="RS256")
    client = create_test_client(**cds_client.build_settings())
    assert "`alg`" in get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH))
    rs256_client = create_test_client(
        **write_trust_file(tmp_path, cds_client.build_trust_entry(algorithms=["RS256"]))
    )
    assert get_rejection_reason(rs256_client, cds_client.sign_token(DISCOVERY_PATH)) is None


@pytest.mark.filterwarnings("ignore:Key size")
def test_a_short_rsa_key_is_not_used(tmp_path):
    cds_client = JwtIssuer(tmp_path, alg="RS384")
    cds_client.key = RSAKey.generate_key(1024, auto_kid=True)
    cds_client.jwks_file.write_text(json.dumps(cds_client.build_jwks()))
    client = create_test_client(**cds_client.build_settings())
    assert "`kid`" in get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH))


def test_one_issuers_key_cannot_sign_for_another(tmp_path):
    first_issuer, second_issuer = JwtIssuer(tmp_path, "one"), JwtIssuer(tmp_path, "other")
    client = create_test_client(
        **write_trust_file(
            tmp_path, first_issuer.build_trust_entry(), second_issuer.build_trust_entry()
        )
    )
    token = first_issuer.sign_token(DISCOVERY_PATH, jti="shared")
    assert get_rejection_reason(client, token) is None
    token = second_issuer.sign_token(DISCOVERY_PATH, jti="shared")
    assert get_rejection_reason(client, token) is None
    token = first_issuer.sign_token(DISCOVERY_PATH, iss="other")
    assert "`kid`" in get_rejection_reason(client, token)


def test_the_tenant_claim_must_match_the_trust_entry(tmp_path, cds_client):
    client = create_test_client(
        **write_trust_file(tmp_path, cds_client.build_trust_entry(tenant="north"))
    )
    assert "tenant" in get_rejection_reason(
        client, cds_client.sign_token(DISCOVERY_PATH, tenant="south")
    )
    assert "tenant" in get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH))
    with client:
        client.get(
            DISCOVERY_PATH, headers=cds_client.build_auth_headers(DISCOVERY_PATH, tenant="north")
        )
        assert g.issuer == "https://ehr.example.org#north"


def test_only_one_of_concurrent_requests_with_the_same_jti_is_accepted(client, cds_client):
    headers = cds_client.build_auth_headers(DISCOVERY_PATH)

    def get_status(_):
        return client.application.test_client().get(DISCOVERY_PATH, headers=headers).status_code

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(get_status, range(8))) == [200] + [401] * 7


def test_a_store_outage_accepts_new_tokens_and_rejects_replays(client, cds_client, monkeypatch):
    def raise_store_error(*_):
        raise StoreError("down")

    token_before_outage = cds_client.sign_token(DISCOVERY_PATH)
    token_during_outage = cds_client.sign_token(DISCOVERY_PATH)
    assert get_rejection_reason(client, token_before_outage) is None
    monkeypatch.setattr(ExpiringStore, "claim_key", raise_store_error)
    assert get_rejection_reason(client, token_during_outage) is None
    assert "`jti`" in get_rejection_reason(client, token_before_outage)
    monkeypatch.undo()
    assert "`jti`" in get_rejection_reason(client, token_during_outage)


class KeyServer:
    def __init__(self, issuer):
        self.issuer = issuer
        self.request_count = 0
        self.fault_response = None
        self.clock_offset_seconds = 0

    def serve_jwks(self, _):
        self.request_count += 1
        unusable_keys = [{"kty": "new", "kid": "n"}, {"kty": "oct", "k": "A" * 32, "kid": "s"}]
        return self.fault_response or build_fhir_response(
            {"keys": unusable_keys + self.issuer.build_jwks()["keys"]}
        )

    def get_rejection_reason(self, **header):
        return get_rejection_reason(self.client, self.issuer.sign_token(DISCOVERY_PATH, header))


@pytest.fixture
def key_server(tmp_path, monkeypatch):
    server = KeyServer(JwtIssuer(tmp_path))
    monkeypatch.setattr(
        issuer_keys, "monotonic", lambda: time.monotonic() + server.clock_offset_seconds
    )
    monkeypatch.setattr(issuer_keys, "MIN_REFRESH_INTERVAL_SECONDS", 100)
    with start_scripted_server(server.serve_jwks) as origin:
        server.url = f"{origin}/jwks"
        server.client = create_test_client(
            **server.issuer.build_settings() | {"issuer_jwks": server.url}
        )
        yield server


def test_keys_are_cached_and_unknown_kids_cause_no_refetch(key_server):
    assert key_server.get_rejection_reason() is None
    assert key_server.get_rejection_reason(jku=key_server.url) is None
    assert all(key_server.get_rejection_reason(kid=f"made-up-{index}") for index in range(5))
    assert key_server.request_count == 1


def test_key_rotation_accepts_the_new_key_and_rejects_the_old_key(key_server):
    assert key_server.get_rejection_reason() is None
    old_token = key_server.issuer.sign_token(DISCOVERY_PATH)
    key_server.issuer.key, key_server.clock_offset_seconds = generate_signing_key(), 101
    assert key_server.get_rejection_reason() is None
    assert "`kid`" in get_rejection_reason(key_server.client, old_token)


def test_a_withdrawn_key_stops_working_within_five_minutes(key_server):
    assert key_server.get_rejection_reason() is None
    key_server.fault_response = build_fhir_response({"keys": []})
    key_server.clock_offset_seconds = 301
    assert "`kid`" in key_server.get_rejection_reason()


@pytest.mark.parametrize(
    "fault_response",
    [Response(status=503), Response("<html>"), build_fhir_response({"keys": 1})],
)
def test_cached_keys_stay_valid_for_an_hour_when_the_jwks_server_fails(key_server, fault_response):
    assert key_server.get_rejection_reason() is None
    key_server.fault_response, key_server.clock_offset_seconds = fault_response, 3000
    assert key_server.get_rejection_reason() is None
    key_server.clock_offset_seconds = 3601
    assert "`kid`" in key_server.get_rejection_reason()
    assert key_server.request_count == 3


def test_an_unlisted_jku_or_a_redirect_is_never_fetched(
    key_server, client, cds_client, forbidden_server
):
    assert "`jku`" in key_server.get_rejection_reason(jku=forbidden_server.base_url)
    token = cds_client.sign_token(DISCOVERY_PATH, {"jku": forbidden_server.base_url})
    assert get_rejection_reason(client, token) is None
    key_server.fault_response = Response(
        status=302, headers={"Location": forbidden_server.base_url}
    )
    assert "`kid`" in key_server.get_rejection_reason()


def test_a_changed_jwks_file_is_reloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(issuer_keys, "MIN_REFRESH_INTERVAL_SECONDS", 0)
    cds_client = JwtIssuer(tmp_path)
    client = create_test_client(**cds_client.build_settings())
    assert get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH)) is None
    cds_client.key = generate_signing_key()
    cds_client.jwks_file.write_text(json.dumps(cds_client.build_jwks()))
    assert get_rejection_reason(client, cds_client.sign_token(DISCOVERY_PATH)) is None


@pytest.mark.parametrize("alg", ["RS384", "ES384"])
def test_a_key_in_plain_base64_or_with_null_fields_is_used(tmp_path, alg):
    cds_client = JwtIssuer(tmp_path, alg=alg)
    jwks_file = Path(cds_client.build_settings()["issuer_jwks"])
    [key] = json.loads(jwks_file.read_text())["keys"]
    for name in key.keys() & {"n", "e", "x", "y"}:
        key[name] = base64.b64encode(base64.urlsafe_b64decode(f"{key[name]}==")).decode()
    jwks_file.write_text(json.dumps({"keys": [key | {"x5c": None, "key_ops": None}]}))
    client = create_test_client(**cds_client.build_settings())
    response = client.get("/cds-services", headers=cds_client.build_auth_headers("/cds-services"))
    assert response.status_code == 200
