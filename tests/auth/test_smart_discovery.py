"""SMART discovery for App Launch and Backend Services. No discovered endpoint is contacted."""

import time

import pytest

from cds_service.auth.smart_discovery import (
    discover_backend_configuration,
    discover_launch_configuration,
)
from cds_service.http.transport import FetchError, is_permitted_url
from tests.support.fhir_servers import ScriptedFhirServer, build_fhir_response

ENDPOINTS = {"authorization_endpoint": "../authorize", "token_endpoint": "../token"}


def discover_for_launch(base_url):
    return discover_launch_configuration(base_url, timeout_seconds=30)


def discover_for_backend(base_url):
    return discover_backend_configuration(base_url, deadline=time.monotonic() + 30)


@pytest.fixture
def server(healthy_chart):
    with ScriptedFhirServer(healthy_chart).start() as server:
        yield server


@pytest.mark.parametrize("discover_configuration", [discover_for_launch, discover_for_backend])
def test_relative_endpoints_are_resolved_and_null_fields_are_ignored(
    server, discover_configuration
):
    server.interceptor = lambda _: build_fhir_response(ENDPOINTS | {"jwks_uri": None})

    configuration = discover_configuration(server.base_url)

    assert configuration.token_endpoint == f"{server.origin}/api/token"
    assert configuration.jwks_uri == ""


@pytest.mark.parametrize("discover_configuration", [discover_for_launch, discover_for_backend])
@pytest.mark.parametrize(
    ("document", "status"),
    [
        pytest.param(ENDPOINTS, 404, id="error status"),
        pytest.param([], 200, id="not an object"),
        pytest.param(ENDPOINTS | {"token_endpoint": ""}, 200, id="empty token endpoint"),
        pytest.param(ENDPOINTS | {"token_endpoint": "http://a.example/t"}, 200, id="no TLS"),
        pytest.param(ENDPOINTS | {"token_endpoint": "https://a.example:x"}, 200, id="bad port"),
    ],
)
def test_an_unusable_configuration_is_rejected(server, discover_configuration, document, status):
    server.interceptor = lambda _: build_fhir_response(document, status)

    with pytest.raises(FetchError, match=r"SMART configuration|CDS_BACKEND_TOKEN_URL"):
        discover_configuration(server.base_url)


def test_only_app_launch_requires_an_authorization_endpoint(server):
    server.interceptor = lambda _: build_fhir_response({"token_endpoint": "token"})

    assert discover_for_backend(server.base_url).token_endpoint == f"{server.base_url}/token"
    with pytest.raises(FetchError, match="authorization_endpoint"):
        discover_for_launch(server.base_url)


def test_only_app_launch_accepts_a_token_endpoint_on_another_origin(server):
    server.interceptor = lambda _: build_fhir_response(
        ENDPOINTS | {"token_endpoint": "https://a.example/token"}
    )

    assert discover_for_launch(server.base_url).token_endpoint == "https://a.example/token"
    with pytest.raises(FetchError, match="another origin"):
        discover_for_backend(server.base_url)


@pytest.mark.parametrize(
    ("url", "is_permitted"),
    [
        ("https://auth.example.org/token", True),
        ("http://auth.example.org/token", False),
        ("https://user@auth.example.org/token", False),
        ("https://localhost/token", False),
    ],
)
def test_a_remote_server_may_name_only_remote_https_urls(url, is_permitted):
    assert is_permitted_url(url, base="https://ehr.example.org/fhir") == is_permitted
