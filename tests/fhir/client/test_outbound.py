"""Outbound FHIR requests and their tokens reach only the allowed base URL."""

import time

import pytest
from werkzeug import Response

from cds_service.demo.charts import build_bundle
from cds_service.fhir.client.fhir_client import FhirClient
from cds_service.http.transport import FetchError, is_under_base
from tests.support.fhir_servers import (
    ScriptedFhirServer,
    build_fhir_error,
    build_fhir_response,
    build_operation_outcome,
)
from tests.support.hooks import (
    create_test_client,
    post_hook,
    prepare_fetching_call,
    remove_prefetch,
    request_cards,
)
from tests.support.jwts import JwtIssuer, write_trust_file

AUTHORIZATION = {"fhirAuthorization": {"access_token": "planted-token", "token_type": "Bearer"}}


def intercept_search(resource_type, respond):
    return lambda request: respond(request) if request.path == f"/api/R4/{resource_type}" else None


def build_redirect(url):
    return Response(status=302, headers={"Location": url})


def build_page_with_next_link(url):
    return build_bundle([]) | {"link": [{"relation": "next", "url": url}]}


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://ehr.example.org/fhir?_getpages=1", True),
        ("https://EHR.example.org:443/fhir/Observation?page=2", True),
        ("https://ehr.example.org:443:443/fhir/Observation", False),
        ("http://ehr.example.org/fhir/Observation", False),
        ("https://ehr.example.org:8443/fhir/Observation", False),
        ("https://ehr.example.org.example.com/fhir/Observation", False),
        ("https://user@ehr.example.org/fhir/Observation", False),
        ("https://example.com\\@ehr.example.org/fhir/Observation", False),
        ("https://ehr.example.org/fhir2/Observation", False),
        ("https://ehr.example.org/fhir/../admin", False),
        ("https://ehr.example.org/fhir/%2e%2e/admin", False),
        ("https://ehr.example.org/fhir/..;/admin", False),
        ("https://ehr.example.org/fhir/..%5cadmin", False),
        ("https://ehr.exam\nple.org/fhir/Observation", False),
    ],
)
def test_is_under_base_accepts_only_the_same_origin_and_path_prefix(url, is_allowed):
    assert is_under_base(url, "https://ehr.example.org/fhir") == is_allowed


def test_the_ehr_token_is_sent_and_neither_token_nor_cookie_is_reused(at_risk_chart):
    def respond_with_cookie(request):
        return build_fhir_response(build_bundle([]), **{"Set-Cookie": "session=1"})

    interceptor = intercept_search("Procedure", respond_with_cookie)
    with ScriptedFhirServer(at_risk_chart, interceptor=interceptor).start() as server:
        client, body = prepare_fetching_call(server, at_risk_chart)
        assert "selfharm" in request_cards(client, body | AUTHORIZATION)
        authorization_headers = {request.headers["Authorization"] for request in server.request_log}
        assert authorization_headers == {"Bearer planted-token"}
        server.request_log.clear()
        request_cards(client, body)
    credentials = {
        (request.authorization, request.headers.get("Cookie")) for request in server.request_log
    }
    assert credentials == {(None, None)}


def test_an_unlisted_server_receives_no_request(at_risk_chart, forbidden_server):
    with ScriptedFhirServer(at_risk_chart).start() as server:
        client, body = prepare_fetching_call(server, at_risk_chart)
        for base_url in (forbidden_server.base_url, server.origin, f"{server.base_url}/Patient"):
            response = post_hook(client, body | AUTHORIZATION | {"fhirServer": base_url})
            assert response.status_code == 412
    assert server.request_log == []


def test_an_http_url_does_not_match_the_listed_https_server(at_risk_chart, forbidden_server):
    client = create_test_client(fhir_servers=forbidden_server.base_url.replace("http:", "https:"))
    body = remove_prefetch(at_risk_chart.build_hook_request(), forbidden_server.base_url)
    assert post_hook(client, body | AUTHORIZATION).status_code == 412


def test_one_issuer_cannot_reach_anothers_server(tmp_path, at_risk_chart, forbidden_server):
    first_issuer, second_issuer = JwtIssuer(tmp_path, "one"), JwtIssuer(tmp_path, "other")
    with ScriptedFhirServer(at_risk_chart).start() as server:
        trust_settings = write_trust_file(
            tmp_path,
            first_issuer.build_trust_entry(server.base_url),
            second_issuer.build_trust_entry(forbidden_server.base_url),
        )
        client = create_test_client(
            **trust_settings, fhir_servers=(server.base_url, forbidden_server.base_url)
        )
        for base_url, status in ((server.base_url, 200), (forbidden_server.base_url, 412)):
            body = remove_prefetch(at_risk_chart.build_hook_request(), base_url) | AUTHORIZATION
            assert first_issuer.post_signed_hook(client, body).status_code == status


@pytest.mark.parametrize(
    "build_response",
    [build_redirect, lambda url: build_fhir_response(build_page_with_next_link(url))],
)
@pytest.mark.parametrize("scheme", ["http:", ""])
def test_links_and_redirects_do_not_leave_the_server(
    at_risk_chart, forbidden_server, build_response, scheme
):
    external_url = f"{forbidden_server.base_url.replace('http:', scheme)}/Procedure"
    interceptor = intercept_search("Procedure", lambda _: build_response(external_url))
    with ScriptedFhirServer(at_risk_chart, interceptor=interceptor).start() as server:
        client, body = prepare_fetching_call(
            server, at_risk_chart, fhir_servers=(server.base_url, forbidden_server.base_url)
        )
        cards = request_cards(client, body | AUTHORIZATION)
        assert "leads away" in cards["incompletedata"]["detail"]


def test_references_and_prefetched_links_do_not_leave_the_server(at_risk_chart, forbidden_server):
    invalid_references = (
        f"Medication/{segment}" for segment in ("$expunge", "%24expunge", "..", ".", "_history")
    )
    for reference in (
        f"{forbidden_server.base_url}/Medication/1",
        "Patient/2",
        *invalid_references,
    ):
        drug = {"medicationCodeableConcept": None, "medicationReference": {"reference": reference}}
        at_risk_chart.add_drug("", days_ago=3, **drug)
    at_risk_chart.add_answers(
        {"q": 1}, days_ago=1, questionnaire=f"{forbidden_server.base_url}/Questionnaire/1"
    )
    body = at_risk_chart.build_hook_request()
    body["prefetch"]["procedures"] = build_page_with_next_link(
        f"{forbidden_server.base_url}/Procedure"
    )
    with ScriptedFhirServer(at_risk_chart).start() as server:
        client, _ = prepare_fetching_call(server, at_risk_chart)
        cards = request_cards(client, body | AUTHORIZATION | {"fhirServer": server.base_url})
    assert [request.path for request in server.request_log] == ["/api/R4/Questionnaire"]
    assert "could not be identified" in cards["incompletedata"]["detail"]


def test_a_proxy_setting_does_not_divert_loopback_tokens(
    at_risk_chart, forbidden_server, monkeypatch
):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, forbidden_server.origin)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with ScriptedFhirServer(at_risk_chart).start() as server:
        client, body = prepare_fetching_call(server, at_risk_chart)
        assert "selfharm" in request_cards(client, body | AUTHORIZATION)


def test_same_server_redirects_are_followed_up_to_a_limit(healthy_chart):
    def redirect_request(request):
        redirects = {"/api/R4/old": "Patient/p1", "/api/R4/loop": "/api/R4/loop"}
        return request.path in redirects and build_redirect(redirects[request.path])

    with ScriptedFhirServer(healthy_chart, interceptor=redirect_request).start() as server:
        client = FhirClient(server.base_url, "t", 30)
        assert b'"p1"' in client.get("old")
        with pytest.raises(FetchError, match="too many times"):
            client.get("loop")


@pytest.mark.parametrize(
    ("response", "expected_reference"),
    [
        (Response(status=201, headers={"Location": "http://x/Task/7/_history/1"}), "Task/7"),
        (build_fhir_response({"resourceType": "Task", "id": "7"}), "Task/7"),
        (
            build_fhir_response(
                build_operation_outcome("information", "informational") | {"id": "ok"}
            ),
            "",
        ),
    ],
)
def test_post_returns_the_created_resources_reference(healthy_chart, response, expected_reference):
    with ScriptedFhirServer(
        healthy_chart, interceptor=lambda request: request.json and response
    ).start() as server:
        client = FhirClient(server.base_url, "t", 30)
        reference = client.post("Task", {"resourceType": "Task"}, {"If-None-Exist": "a=b"})
        assert reference == expected_reference
    assert server.request_log[0].headers["If-None-Exist"] == "a=b"


def test_a_write_is_never_redirected(healthy_chart, forbidden_server):
    redirect_response = Response(status=307, headers={"Location": forbidden_server.base_url})
    with (
        ScriptedFhirServer(
            healthy_chart, interceptor=lambda _: redirect_response
        ).start() as server,
        pytest.raises(FetchError) as error,
    ):
        FhirClient(server.base_url, "t", 30).post("Task", {"resourceType": "Task"})
    assert error.value.status == 307


def test_a_fhir_error_body_appears_in_no_card_or_log(at_risk_chart, caplog):
    interceptor = intercept_search("Procedure", lambda _: build_fhir_error("planted", 500))
    with ScriptedFhirServer(at_risk_chart, interceptor=interceptor).start() as server:
        client, body = prepare_fetching_call(server, at_risk_chart)
        response = post_hook(client, body | AUTHORIZATION)
    assert "answered 500" in response.text
    assert "planted" not in response.text + str([vars(record) for record in caplog.records])


@pytest.mark.parametrize("status", [200, 302])
def test_a_slowly_streamed_response_times_out_at_the_deadline(healthy_chart, status):
    def stream_whitespace():
        while not server.shutdown_event.is_set():
            yield " "
            time.sleep(0.02)

    def respond_slowly(_):
        return Response(stream_whitespace(), status, {"Location": "Patient/p1"})

    with (
        ScriptedFhirServer(healthy_chart, interceptor=respond_slowly).start() as server,
        pytest.raises(FetchError, match="in time"),
    ):
        FhirClient(server.base_url, None, 0.3).get("Patient/p1")
