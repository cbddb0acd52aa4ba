"""CORS headers, and the loopback and origin restrictions of --no-auth."""

import pytest

from tests.support.hooks import create_test_client

HOOK_PATH, ALLOWED_ORIGIN = "/cds-services/depression-patient-view", "https://sandbox.example.org"
PREFLIGHT_HEADERS = {
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization, content-type",
}


@pytest.fixture(scope="module")
def no_auth_client():
    return create_test_client(cors_origins=ALLOWED_ORIGIN)


@pytest.mark.parametrize("path", ["/cds-services", HOOK_PATH, "/api/v1/assess"])
def test_a_listed_origins_preflight_needs_no_token(cds_client, path):
    client = create_test_client(
        **cds_client.build_settings(), cors_origins=f"https://other.example.org, {ALLOWED_ORIGIN}/"
    )
    response = client.options(path, headers=PREFLIGHT_HEADERS | {"Origin": ALLOWED_ORIGIN})
    assert response.status_code == 200
    assert response.headers["Access-Control-Allow-Origin"] == ALLOWED_ORIGIN
    assert response.headers["Access-Control-Allow-Headers"] == "authorization, content-type"
    assert "Access-Control-Allow-Credentials" not in response.headers


def test_errors_carry_the_cors_headers(cds_client):
    client = create_test_client(**cds_client.build_settings(), cors_origins=ALLOWED_ORIGIN)
    for headers, status in (({}, 401), (cds_client.build_auth_headers(HOOK_PATH), 400)):
        response = client.post(HOOK_PATH, data="{", headers=headers | {"Origin": ALLOWED_ORIGIN})
        assert response.status_code == status
        assert response.access_control_allow_origin == ALLOWED_ORIGIN


@pytest.mark.parametrize(
    "origin",
    [
        f"{ALLOWED_ORIGIN}.example.com",
        f"{ALLOWED_ORIGIN}:8443",
        "https://sandboxxexample.org",
        "null",
    ],
)
def test_an_unlisted_origin_fails_preflight_and_cannot_post_to_loopback(
    no_auth_client, healthy_chart, origin
):
    preflight_response = no_auth_client.options(
        HOOK_PATH, headers=PREFLIGHT_HEADERS | {"Origin": origin}
    )
    assert preflight_response.access_control_allow_origin is None
    response = no_auth_client.post(
        HOOK_PATH, json=healthy_chart.build_hook_request(), headers={"Origin": origin}
    )
    assert response.status_code == 403


def test_by_default_no_origin_is_allowed(cds_client):
    response = create_test_client(**cds_client.build_settings()).options(
        HOOK_PATH, headers=PREFLIGHT_HEADERS | {"Origin": ALLOWED_ORIGIN}
    )
    assert response.access_control_allow_origin is None


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": ALLOWED_ORIGIN},
        {"Origin": "http://127.0.0.1:8000", "Host": "127.0.0.1:8000"},
        {"Host": "[::1]:8000"},
    ],
)
def test_without_authentication_local_calls_are_answered(no_auth_client, healthy_chart, headers):
    body = healthy_chart.build_hook_request()
    assert no_auth_client.post(HOOK_PATH, json=body, headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/cds-services", "/metrics"])
@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"Host": "rebound.example.org:8000"}},
        {"headers": {"Host": "127.0.0.1.example.org"}},
        {"headers": {"X-Forwarded-For": "192.0.2.1"}},
        {"environ_base": {"REMOTE_ADDR": "192.0.2.1"}},
    ],
)
def test_without_authentication_rebound_proxied_and_remote_calls_are_refused(
    no_auth_client, path, options
):
    assert no_auth_client.get(path, **options).status_code == 403


@pytest.mark.parametrize("path", ["/metrics", "/openapi.json", "/models"])
def test_only_client_routes_have_cors_headers(no_auth_client, path):
    response = no_auth_client.get(path, headers={"Origin": ALLOWED_ORIGIN})
    assert (response.status_code, response.access_control_allow_origin) == (200, None)
