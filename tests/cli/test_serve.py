"""The `serve` and `prefetch` commands, and the configuration checks made at start-up."""

import json
import time
from contextlib import ExitStack, suppress

import psutil
import pytest
import requests

from cds_service.auth.trusted_clients import load_trust
from cds_service.domain.errors import InputError
from cds_service.settings import Settings
from cds_service.web.settings import WebSettings
from cds_service.web.startup import check_server_configuration
from tests.support.processes import (
    COMMAND,
    ROOT,
    reserve_port,
    run_command,
    start_process,
    wait_until,
)

FHIR_BASE = "https://ehr.example.org/fhir"
GRANIAN_CRASH_LOOP_SECONDS = 5.5
ISSUER = {"iss": "a", "jwks": "https://ehr.example.org/jwks"}


def test_serve_without_an_issuer_names_the_settings_to_set():
    result = run_command("serve")
    assert result.returncode == 2
    assert all(word in result.stderr for word in ("CDS_ISSUER", "CDS_ISSUER_JWKS", "--no-auth"))


@pytest.mark.parametrize(("flag", "settings"), [(["--no-auth"], {}), ([], {"CDS_NO_AUTH": "1"})])
def test_no_auth_is_refused_off_loopback(flag, settings):
    # An address reserved for documentation, so that nothing could listen even if the check failed.
    result = run_command("serve", "--host", "192.0.2.1", *flag, **settings)
    assert result.returncode == 2
    assert "loopback only" in result.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "cds.example.org"])
def test_no_auth_is_refused_on_wildcard_and_named_hosts(host):
    with pytest.raises(InputError, match="loopback only"):
        check_server_configuration(WebSettings(no_auth=True), host)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"PUBLIC_URL": ""}, "Set CDS_PUBLIC_URL"),
        ({"PUBLIC_URL": "http://cds.example.org"}, "CDS_PUBLIC_URL: use an https"),
        ({"FHIR_SERVERS": "http://ehr.example.org"}, "CDS_FHIR_SERVERS: use an https"),
        ({"FHIR_SERVERS": "https://u:p@ehr.example.org"}, "password"),
        ({"FHIR_SERVERS": f"{FHIR_BASE}/$export?_type=Patient"}, "base address"),
        ({"FHIR_SERVERS": f"{FHIR_BASE},{FHIR_BASE}/tenant"}, "contains"),
        ({"CORS_ORIGINS": "*"}, "CDS_CORS_ORIGINS"),
        ({"CORS_ORIGINS": "https://*.example.org"}, "in full"),
        ({"ISSUER_JWKS": ""}, "Set both"),
        ({"ISSUER_JWKS": "http://ehr.example.org/jwks"}, "CDS_ISSUER_JWKS: use an https"),
        ({"ISSUER_JWKS": "absent.json"}, "No such file"),
        ({"ISSUER_JWKS": __file__}, "not a JWKS"),
        ({"BACKEND_CLIENT_ID": "cds"}, "exactly one"),
        ({"BACKEND_CLIENT_ID": "cds", "FHIR_SERVERS": FHIR_BASE}, "keys create"),
        ({"BACKEND_KEY": __file__}, "not a JWKS of private"),
        ({"SILENT_MODE": "maybe"}, "CDS_SILENT_MODE"),
        ({"LOG_LEVEL": "loud"}, "CDS_LOG_LEVEL"),
        ({"SMART_DEADLINE_SECONDS": "soon"}, "CDS_SMART_DEADLINE_SECONDS"),
        ({"DATABASE_URL": "postgresql://u:a@b@127.0.0.1/d"}, "%40"),
        ({"DATABASE_URL": "postgresql://127.0.0.1/d?port=x"}, "CDS_DATABASE_URL"),
        ({"DATABASE_URL": "mysql://127.0.0.1"}, "CDS_DATABASE_URL"),
        ({"BROKER_URL": "redis://127.0.0.1/db0"}, "^CDS_BROKER_URL: use redis://"),
        ({"BROKER_URL": "redis://127.0.0.1?ssl=true"}, "^CDS_BROKER_URL: an option"),
        ({"BROKER_URL": "redis://127.0.0.1?socket_timeout=soon"}, "^CDS_BROKER_URL: an option"),
        ({"BROKER_URL": "rediss://127.0.0.1?ssl_cert_reqs=yes"}, "^CDS_BROKER_URL: an option"),
        ({"BROKER_URL": "127.0.0.1:6379"}, "^CDS_BROKER_URL: use redis://"),
        ({"TRUST_FILE": "absent.yaml"}, "cannot read"),
    ],
)
def test_an_invalid_setting_is_named_in_the_error(cds_client, monkeypatch, settings, message):
    overrides = {f"CDS_{suffix}": setting for suffix, setting in settings.items()}
    for name, value in (cds_client.build_environment() | overrides).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        check_server_configuration(WebSettings.load(), "0.0.0.0")


@pytest.mark.parametrize(
    ("name", "url"),
    [
        *(
            ("CDS_BROKER_URL", f"redis://:{password}@127.0.0.1/0")
            for password in ("Zq/Zq", "12/Zq", "1@Zq/Zq", "12#Zq", "?Zq", "[Zq]")
        ),
        ("CDS_FHIR_SERVERS", "https://user:Zq/Zq@ehr.example.org"),
    ],
)
def test_a_password_that_makes_its_url_invalid_is_refused_and_never_echoed(monkeypatch, name, url):
    monkeypatch.setenv(name, url)
    with pytest.raises(InputError, match=f"^{name}: .*percent-encode") as error_info:
        check_server_configuration(WebSettings.load(), "127.0.0.1")
    assert "zq" not in str(error_info.value).lower()


def test_a_missing_certificate_bundle_is_named(monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "absent.pem")
    with pytest.raises(InputError, match="REQUESTS_CA_BUNDLE"):
        check_server_configuration(WebSettings(no_auth=True), "127.0.0.1")


@pytest.mark.parametrize(
    ("trust_config", "message"),
    [
        ("issuers: [", "not YAML"),
        ({"issuers": [{"iss": "a"}]}, "issuers.0.jwks"),
        ({"issuers": [ISSUER | {"algorithms": ["HS256"]}]}, "algorithms"),
        ({"issuers": [ISSUER | {"fhir_server": FHIR_BASE}]}, "fhir_server"),
        ({"issuers": [ISSUER | {"fhir_servers": [FHIR_BASE]}]}, "Add it to CDS_FHIR_SERVERS"),
        ({"issuers": [ISSUER, ISSUER]}, "twice"),
        ({"issuers": [{"iss": "a", "jwks": "beside.json"}]}, "no usable key"),
    ],
)
def test_an_invalid_trust_file_is_reported_with_its_cause(tmp_path, trust_config, message):
    (tmp_path / "beside.json").write_text('{"keys": []}')
    path = tmp_path / "trust.yaml"
    path.write_text(trust_config if isinstance(trust_config, str) else json.dumps(trust_config))
    with pytest.raises(InputError, match=message):
        check_server_configuration(WebSettings(trust_file=path), "127.0.0.1")


def test_a_replayed_token_is_refused_by_another_process(tmp_path, cds_client):
    settings = cds_client.build_environment() | {"CDS_DATABASE_WAIT_SECONDS": "30"}
    headers, statuses = cds_client.build_auth_headers("/cds-services"), []
    with ExitStack() as servers:
        for _ in range(2):
            port = reserve_port()
            command = [*COMMAND, "serve", "--host", "localhost", "--port", port]
            servers.enter_context(start_process(command, tmp_path / "log", port, **settings))
            url = f"http://127.0.0.1:{port}/cds-services"
            statuses.append(requests.get(url, headers=headers, timeout=90).status_code)
        statuses.append(
            requests.get(url, headers=cds_client.build_auth_headers("/cds-services")).status_code
        )
    assert statuses == [200, 401, 200]


def test_a_killed_web_process_is_replaced_and_so_is_its_replacement(tmp_path):
    port, killed_processes = reserve_port(), []
    command = [*COMMAND, "serve", "--no-auth", "--port", port]
    with start_process(command, tmp_path / "log", port) as process:

        def find_web_process():
            assert process.poll() is None, "the `serve` process exited"
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if child not in killed_processes and child.num_threads() > 1:
                        return child
            return None

        for uptime_seconds in (0, GRANIAN_CRASH_LOOP_SECONDS + 0.5):
            killed_processes.append(wait_until(find_web_process, "a web process"))
            time.sleep(uptime_seconds)
            killed_processes[-1].kill()
        wait_until(find_web_process, "a web process")
        assert requests.get(f"http://127.0.0.1:{port}/healthz", timeout=90).status_code == 200


def test_prefetch_prints_templates_with_the_sites_codes(write_overlay):
    system = "urn:oid:1.2.840.114350.1.13.0.1.7.2.707679"
    overlay_directory = write_overlay(
        f"observations: {{'{system}': {{'1570400016': phq-9.total}}}}"
    )
    settings = {"CDS_SITE": str(overlay_directory), "CDS_PUBLIC_URL": "https://cds.example.org/"}
    output = run_command("prefetch", "--vendor", "Epic", **settings).stdout
    assert "https://cds.example.org/cds-services/depression-order-sign\n" in output
    assert "Condition?patient={{context.patientId}}" in output
    assert f"{system}|1570400016" in output
    assert "user/Medication.read" in output
    assert "urn:depression-cds" not in output


def test_the_trust_file_example_in_the_security_docs_is_valid(tmp_path):
    page = (ROOT / "docs/security.md").read_text()
    (tmp_path / "trust.yaml").write_text(page.partition("```yaml")[2].partition("```")[0])
    servers = "https://north.example.org/fhir,https://vendor.example.org/south/r4"
    settings = Settings(trust_file=tmp_path / "trust.yaml", fhir_servers=servers, backend_key="k")
    trust = load_trust(settings)
    assert (trust.issuers[1].jwks, len(trust.backends)) == (str(tmp_path / "south-keys.json"), 1)
