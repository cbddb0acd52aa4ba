"""Each `CDS_*` setting has its default, and is read.

The effects of the settings for the broker, the card log, the trust file and population jobs are
tested in the modules on those topics.
"""

import base64
import json
import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.contract import charts
from tests.contract.documented import SETTING_DEFAULTS
from tests.contract.internals import load_settings
from tests.contract.scripted_ehr import ScriptedEhr, get_token_client_id
from tests.contract.support import JwtIssuer, get_issuer_settings, run_command, start_service

CHART = charts.build_chart(*charts.PAST_SELF_HARM)
PUBLIC_URL = "https://cds.example.org"
BROWSER_ORIGIN = "https://browser.example.org"
COMPOSE_VARIABLES = (
    "REDIS_PASSWORD POSTGRES_PASSWORD WEB_PORT WEB_WORKERS HOOK_WORKERS BATCH_WORKERS"
)
# The string "invalid" parses as neither a number nor a boolean.
INVALID_VALUES = {
    name: "invalid"
    for name, default in SETTING_DEFAULTS.items()
    if isinstance(default, int | float)
} | {
    "CDS_PUBLIC_URL": "http://cds.example.org",
    "CDS_FHIR_SERVERS": "http://ehr.example.org/fhir",
    "CDS_LOG_LEVEL": "invalid",
    "CDS_BROKER_URL": "invalid",
    "CDS_CORS_ORIGINS": "*",
    "CDS_BACKEND_TOKEN_URL": "invalid",
    "CDS_SMART_CLIENTS": "invalid",
    "CDS_SMART_FRAME_ANCESTORS": "invalid",
    "CDS_BATCH_PROCESSES": "invalid",
    "CDS_BULK_ORIGINS": "invalid",
    "CDS_BULK_TYPE_FILTERS": "invalid",
}


@pytest.fixture(scope="module")
def ehr():
    with ScriptedEhr(CHART).start() as server:
        yield server


@pytest.fixture(scope="module")
def service(tmp_path_factory, ehr):
    """A service on which most settings differ from their defaults."""
    directory = tmp_path_factory.mktemp("settings")
    issuer, key_file = JwtIssuer(directory), directory / "keys.json"
    run_command("keys", "create", key_file, "--algorithm", "ES384")
    tenants = ("fhir", "categories", "stalled", "with-secret", "with-key")
    clients = {
        f"{ehr.origin}/with-secret": {"client_id": "secret-client", "client_secret": "secret"},
        f"{ehr.origin}/with-key": {"client_id": "key-client", "private_key_file": str(key_file)},
    }
    with start_service(
        directory,
        issuer=issuer,
        **get_issuer_settings(issuer),
        CDS_PUBLIC_URL=PUBLIC_URL,
        CDS_FHIR_SERVERS=",".join(f"{ehr.origin}/{tenant}" for tenant in tenants),
        CDS_FHIR_DEADLINE_SECONDS=3,
        CDS_OBSERVATION_CATEGORIES="exam,laboratory",
        CDS_MAX_BODY_BYTES=100_000,
        CDS_LOG_LEVEL="warning",
        CDS_OPEN_DISCOVERY="true",
        CDS_CORS_ORIGINS=f"https://other.example.org,{BROWSER_ORIGIN}",
        CDS_OVERRIDE_DAYS=2,
        CDS_SMART_CLIENT_ID="public-client",
        CDS_SMART_CLIENTS=json.dumps(clients),
        CDS_SMART_FRAME_ANCESTORS="https://*.example.org",
        CDS_SMART_SESSION_MINUTES=7,
    ) as client:
        yield client


@pytest.mark.parametrize(("name", "default"), SETTING_DEFAULTS.items())
def test_unset_or_empty_setting_has_its_default(name, default, monkeypatch):
    monkeypatch.delenv(name, raising=False)
    unset_value = load_settings()[name]
    monkeypatch.setenv(name, "")

    assert load_settings()[name] == unset_value
    assert not unset_value if default is None else unset_value == default


@pytest.mark.parametrize(("name", "value"), INVALID_VALUES.items())
def test_invalid_value_is_refused_by_name(name, value, monkeypatch):
    monkeypatch.setenv(name, value)

    with pytest.raises(ValueError, match=name):
        load_settings()


@pytest.mark.parametrize("name", COMPOSE_VARIABLES.split())
def test_compose_file_reads_the_variable(name):
    text = (Path(__file__).parents[2] / "docker-compose.yml").read_text()

    assert re.search(rf"\$\{{{name}[:}}]", text)


def test_doctor_knows_every_setting_and_fails_on_a_misspelling(tmp_path):
    settings = dict.fromkeys(SETTING_DEFAULTS, "") | {
        "CDS_DATABASE_URL": f"sqlite:///{tmp_path / 'cds.db'}",
        "CDS_NO_AUTH": "true",
        "CDS_SILNT_MODE": "true",
    }

    lines = run_command("doctor", expected_status=1, **settings).stdout.splitlines()

    assert {line.split()[0] for line in lines} == {"ok", "note", "FAIL"}
    [failure] = [line for line in lines if line.startswith("FAIL")]
    assert "CDS_SILNT_MODE" in failure
    assert any(str(tmp_path / "cds.db") in line for line in lines)


def test_doctor_fetches_a_patient_with_the_backend_settings(ehr, tmp_path):
    run_command("keys", "create", tmp_path / "keys.json", "--algorithm", "ES384")

    run_command(
        *["doctor", "--patient", "p1"],
        **get_issuer_settings(JwtIssuer(tmp_path)),
        CDS_FHIR_SERVERS=f"{ehr.origin}/backend",
        CDS_FHIR_DEADLINE_SECONDS=30,
        CDS_BACKEND_KEY=tmp_path / "keys.json",
        CDS_BACKEND_CLIENT_ID="backend-client",
        CDS_BACKEND_TOKEN_URL=f"{ehr.second_origin}/authorization/token",
        CDS_BACKEND_SCOPE="system/*.rs",
    )

    token_request = ehr.find_requests("/authorization/token")[0]
    assert get_token_client_id(token_request) == "backend-client"
    assert token_request.form["scope"] == "system/*.rs"
    assert ehr.find_requests("/backend/Patient/p1")[0].authorization


def test_public_url_is_the_base_of_audiences_and_links(service):
    local_audience_headers = service.issuer.build_auth_headers(f"{service.url}/api/v1/models")

    card = service.get_cards(charts.build_hook_request(CHART))["selfharm"]

    assert f"{PUBLIC_URL}/smart/launch" in [link["url"] for link in card["links"]]
    assert (
        service.send_request("GET", "/api/v1/models", headers=local_audience_headers).status_code
        == 401
    )


def test_fhir_servers_lists_the_bases_that_are_contacted(service, ehr):
    service.call_hook(charts.build_fetch_request(CHART, f"{ehr.origin}/unlisted"))

    assert not ehr.find_requests("/unlisted")
    assert "selfharm" in service.get_cards(charts.build_fetch_request(CHART, ehr.base_url))


def test_observation_categories_replace_a_refused_search(service, ehr):
    service.call_hook(charts.build_fetch_request(CHART, f"{ehr.origin}/categories"))

    searches = ehr.find_requests("/categories/Observation")
    assert {search.query.get("category") for search in searches} >= {"exam", "laboratory"}


def test_fhir_deadline_ends_a_stalled_fetch(service, ehr):
    start_time = time.monotonic()

    response = service.call_hook(charts.build_fetch_request(CHART, f"{ehr.origin}/stalled"))

    assert response.status_code == 412
    assert time.monotonic() - start_time > 2.5, "the default deadline is 2 seconds"


def test_max_body_bytes_limits_a_request(service):
    assert service.send_request("POST", "/api/v1/assess", "a" * 100_000).status_code == 413


def test_log_level_warning_logs_only_refused_requests(service):
    service.get_json("/api/v1/models")
    service.send_request("POST", "/api/v1/assess", {}, signed=False)

    service.wait_for_log_record(status=401, route="/api/v1/assess")
    assert 200 not in [record.get("status") for record in service.read_log()]


def test_open_discovery_needs_no_jwt(service):
    assert service.send_request("GET", "/cds-services", signed=False).status_code == 200


@pytest.mark.parametrize(
    ("origin", "expected"), [(BROWSER_ORIGIN, BROWSER_ORIGIN), ("https://a.example.org", None)]
)
def test_cors_origins_are_allowed_in_a_preflight(service, origin, expected):
    headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}

    response = service.send_request("OPTIONS", "/api/v1/assess", headers=headers, signed=False)

    assert response.headers.get("Access-Control-Allow-Origin") == expected


@pytest.mark.parametrize(("days_ago", "is_shown"), [(0, False), (4, True)])
def test_override_days_limits_how_long_a_card_is_silenced(service, days_ago, is_shown):
    chart = charts.build_chart(*charts.PAST_SELF_HARM, patient_id=f"override-{days_ago}")
    card = service.get_cards(charts.build_hook_request(chart))["selfharm"]
    timestamp = (datetime.now(UTC) - timedelta(days_ago)).isoformat()

    assert service.send_feedback(card, "overridden", outcomeTimestamp=timestamp).status_code == 200

    assert ("selfharm" in service.get_cards(charts.build_hook_request(chart))) == is_shown


@pytest.mark.parametrize(
    ("tenant", "client_id"),
    [("fhir", "public-client"), ("with-secret", "secret-client"), ("with-key", "key-client")],
)
def test_smart_client_id_depends_on_the_server(service, ehr, tenant, client_id):
    assert service.start_launch(f"{ehr.origin}/{tenant}")[0]["client_id"] == client_id


def test_smart_clients_authenticate_with_their_secret_or_key(service, ehr):
    service.complete_launch(f"{ehr.origin}/with-secret")
    service.complete_launch(f"{ehr.origin}/with-key")

    credentials = base64.b64encode(b"secret-client:secret").decode()
    assert ehr.find_requests("/with-secret/token")[0].authorization == f"Basic {credentials}"
    assert get_token_client_id(ehr.find_requests("/with-key/token")[0]) == "key-client"


def test_smart_frame_ancestors_are_in_the_content_security_policy(service):
    policy = service.send_request("GET", "/smart/launch").headers["Content-Security-Policy"]

    assert "https://*.example.org" in policy.partition("frame-ancestors")[2]


def test_smart_session_minutes_is_the_cookie_lifetime(service, ehr):
    cookies = service.complete_launch(ehr.base_url).headers["Set-Cookie"]

    assert str(7 * 60) in re.findall(r"Max-Age=(\d+)", cookies)
