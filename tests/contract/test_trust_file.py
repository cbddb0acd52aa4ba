"""The keys of the file that CDS_TRUST_FILE names."""

import pytest

from tests.contract import charts
from tests.contract.scripted_ehr import ScriptedEhr, get_token_client_id
from tests.contract.support import JwtIssuer, run_command, start_service, write_files

CHART = charts.build_chart(*charts.RECENT_SELF_HARM)
TRUST_FILE = """
issuers:
  - iss: https://north.example.org/fhir
    jwks: {north_keys}
    fhir_servers: [{origin}/north]
  - iss: https://vendor.example.org
    tenant: south
    jwks: {south_keys}
    algorithms: [RS384, RS256]
    fhir_servers: [{origin}/south]
backends:
  - fhir_server: {origin}/north
    client_id: north-client
    token_url: {second_origin}/authorization/token
    scope: system/*.rs
"""


@pytest.fixture(scope="module")
def ehr():
    with ScriptedEhr(CHART).start() as server:
        yield server


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("trust")


@pytest.fixture(scope="module")
def south_issuer(directory):
    return JwtIssuer(directory, "https://vendor.example.org", "RS256")


@pytest.fixture(scope="module")
def service(directory, ehr, south_issuer):
    north_issuer = JwtIssuer(directory, "https://north.example.org/fhir")
    ehr.documents["/north-keys.json"] = north_issuer.build_jwks()
    text = TRUST_FILE.format(
        north_keys=f"{ehr.origin}/north-keys.json",
        south_keys=south_issuer.jwks_file.name,
        origin=ehr.origin,
        second_origin=ehr.second_origin,
    )
    write_files(directory, {"trust.yaml": text})
    run_command("keys", "create", directory / "keys.json", "--algorithm", "ES384")
    with start_service(
        directory,
        issuer=north_issuer,
        CDS_TRUST_FILE=directory / "trust.yaml",
        CDS_FHIR_SERVERS=f"{ehr.origin}/north,{ehr.origin}/south",
        CDS_BACKEND_KEY=directory / "keys.json",
    ) as client:
        yield client


@pytest.mark.parametrize(("tenant", "status"), [("south", 200), ("west", 401), (None, 401)])
def test_issuer_with_algorithms_and_relative_jwks_path_requires_its_tenant(
    service, south_issuer, tenant, status
):
    headers = south_issuer.build_auth_headers(f"{service.url}/cds-services", tenant=tenant)

    assert service.send_request("GET", "/cds-services", headers=headers).status_code == status


@pytest.mark.parametrize(("tenant", "status"), [("north", 200), ("south", 412)])
def test_issuer_reaches_only_its_fhir_servers(service, ehr, tenant, status):
    body = charts.build_fetch_request(CHART, f"{ehr.origin}/{tenant}")

    assert service.call_hook(body).status_code == status


def test_backend_requests_its_token(service, ehr):
    service.call_hook(charts.build_fetch_request(CHART, f"{ehr.origin}/north"))

    token_request = ehr.find_requests("/authorization/token")[0]
    assert get_token_client_id(token_request) == "north-client"
    assert token_request.form["scope"] == "system/*.rs"


def test_misspelt_key_is_refused_by_name(tmp_path):
    write_files(tmp_path, {"trust.yaml": "issuers: [{iss: a, jwks: a.json, tennant: south}]"})

    result = run_command("serve", expected_status=2, CDS_TRUST_FILE=tmp_path / "trust.yaml")

    assert "tennant" in result.stderr
