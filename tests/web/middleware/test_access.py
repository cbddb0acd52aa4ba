"""Each route declares its access level, and the middleware enforces it in order."""

from io import BytesIO

import pytest

from cds_service.auth.signing_keys import generate_key, write_keys
from cds_service.web.access import Access, declare_access, get_declared_access
from cds_service.web.app import build_app
from cds_service.web.runtime import create_runtime
from cds_service.web.settings import WebSettings
from tests.support.hooks import create_test_client

HOOK_PATH = "/cds-services/depression-patient-view"
PUBLIC_ROUTES = {
    "GET /.well-known/jwks.json",
    "GET /calculator/<model_id>",
    "POST /calculator/<model_id>",
    "GET /fhir/Questionnaire",
    "GET /fhir/Questionnaire/<form_id>",
    "GET /healthz",
    "GET /metrics",
    "GET /models",
    "GET /models/<model_id>",
    "GET /openapi.json",
    "GET /readyz",
    "GET /smart/callback",
    "GET /smart/launch",
    "GET /static/<path:filename>",
}


def find_routes(app, access):
    """Returns the method and URL rule of each route that declares `access`."""
    return [
        (method, rule)
        for rule in app.url_map.iter_rules()
        if get_declared_access(app.view_functions[rule.endpoint]) is access
        for method in rule.methods - {"HEAD", "OPTIONS"}
    ]


def format_routes(app, access):
    return {f"{method} {rule.rule}" for method, rule in find_routes(app, access)}


@pytest.mark.parametrize("no_auth", [False, True])
@pytest.mark.parametrize("path", ["/new", "/api/v1/new"])
def test_a_route_without_a_declaration_is_refused(cds_client, no_auth, path):
    client = create_test_client(**cds_client.build_settings() | {"no_auth": no_auth})
    client.application.add_url_rule(path, "new", lambda: "chart")

    assert client.get(path).status_code == 403
    assert client.get(path, headers=cds_client.build_auth_headers(path)).status_code == 403


def test_a_declaration_applies_at_any_path_and_to_an_options_view(cds_client):
    client = create_test_client(**cds_client.build_settings())
    view = declare_access(Access.CLIENT_JWT)(lambda: "chart")
    client.application.add_url_rule("/new", "new", view, methods=["GET", "OPTIONS"])

    assert client.get("/new").status_code == 401
    assert client.options("/new").status_code == 401
    assert client.get("/new", headers=cds_client.build_auth_headers("/new")).text == "chart"


@pytest.mark.parametrize(
    ("open_discovery", "anonymous_routes"), [(False, set()), (True, {"GET /cds-services"})]
)
def test_only_the_listed_routes_need_no_credentials(tmp_path, open_discovery, anonymous_routes):
    write_keys(key_file := tmp_path / "keys.json", [generate_key("ES384")])
    app = create_test_client(backend_key=key_file, open_discovery=open_discovery).application

    assert format_routes(app, Access.PUBLIC) == PUBLIC_ROUTES
    assert format_routes(app, Access.ANONYMOUS_CLIENT) == anonymous_routes
    assert format_routes(app, None) == set()


def test_every_smart_session_route_rejects_a_request_without_its_cookie(cds_client):
    client = create_test_client(**cds_client.build_settings())
    path_values = {"figure": "all", "size": "wide"}

    statuses = {
        client.open(
            rule.build({name: path_values.get(name, "unknown") for name in rule.arguments})[1],
            method=method,
        ).status_code
        for method, rule in find_routes(client.application, Access.SMART_SESSION)
    }

    assert statuses == {410}


@pytest.mark.parametrize(
    ("method", "path", "status_without_jwt", "status_with_jwt"),
    [
        ("GET", "/unknown", 404, 404),
        ("GET", "/api/v1/unknown", 401, 404),
        ("POST", f"{HOOK_PATH}/unknown", 401, 404),
        ("GET", HOOK_PATH, 401, 405),
        ("POST", "/healthz", 405, 405),
        ("POST", "/cds-services", 405, 405),
        ("PUT", "/smart/app/unknown", 404, 404),
        ("OPTIONS", "/api/v1/unknown", 404, 404),
    ],
)
def test_an_unmatched_client_request_is_authenticated_before_404_or_405(
    cds_client, method, path, status_without_jwt, status_with_jwt
):
    client = create_test_client(**cds_client.build_settings(), open_discovery=True)

    anonymous_response = client.open(path, method=method)
    signed_response = client.open(path, method=method, headers=cds_client.build_auth_headers(path))

    assert anonymous_response.status_code == status_without_jwt
    assert signed_response.status_code == status_with_jwt


def test_authentication_precedes_reading_the_body_and_acquiring_a_slot(
    cds_client, content, monkeypatch
):
    runtime = create_runtime(WebSettings(**cds_client.build_settings()), content)
    client, body = build_app(runtime).test_client(), BytesIO(b"{}")
    body_offsets_at_acquire = []
    monkeypatch.setattr(
        runtime.limiter.slots, "acquire", lambda: body_offsets_at_acquire.append(body.tell())
    )

    assert client.post(HOOK_PATH, input_stream=body).status_code == 401
    assert (body.tell(), body_offsets_at_acquire) == (0, [])

    response = client.post(
        HOOK_PATH, input_stream=body, headers=cds_client.build_auth_headers(HOOK_PATH)
    )
    assert (response.status_code, body_offsets_at_acquire) == (400, [2])
