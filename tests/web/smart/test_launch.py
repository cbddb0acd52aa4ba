"""SMART App Launch against oidc-provider, and saving to sekmet."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from werkzeug import Response

from cds_service.application.smart.launch import build_launch_context
from cds_service.application.smart.scopes import build_scope_parameter
from cds_service.auth.smart_discovery import SmartConfiguration
from cds_service.auth.smart_oauth import LaunchTokens, SmartOAuthClient
from cds_service.auth.smart_settings import ClientRegistration
from cds_service.domain.errors import InputError
from cds_service.web.settings import WebSettings
from tests.support.app_pages import (
    PERLIS_FORM_VALUES,
    build_incomplete_chart,
    extract_hidden_fields,
    extract_text,
)
from tests.support.charts import SERTRALINE_50
from tests.support.fhir_validation import assert_valid_fhir
from tests.support.hooks import put_resources
from tests.support.processes import ROOT
from tests.support.scripted_server import start_scripted_server
from tests.support.smart_ehr import STANDALONE_PATIENT

PHQ9_12 = {
    f"phq-9.{item_number}": str(answer)
    for item_number, answer in enumerate([2, 2, 1, 2, 1, 2, 1, 1, 0], 1)
}


@pytest.fixture
def http_session():
    with requests.Session() as session:
        yield session


@pytest.fixture
def patient_id(upload_chart):
    return upload_chart(build_incomplete_chart())


def post_form(http_session, page, values, action=""):
    data = extract_hidden_fields(page.text) | values
    return requests.post(
        page.url + action, data, cookies=http_session.cookies, allow_redirects=False
    )


def follow_redirects_to_callback(http_session, url):
    while "/smart/callback" not in url:
        response = http_session.get(url, allow_redirects=False)
        url = requests.compat.urljoin(url, response.headers["Location"])
    return url


def test_the_authorization_request_has_pkce_the_audience_and_minimal_scopes(ehr, http_session):
    response = http_session.get(ehr.build_launch_url("p"), allow_redirects=False)
    parameters = {
        name: values[0]
        for name, values in parse_qs(urlsplit(response.headers["Location"]).query).items()
    }

    assert (parameters["aud"], parameters["launch"]) == (ehr.get_base_url(), '{"patient": "p"}')
    assert parameters["code_challenge_method"] == "S256"
    assert len(parameters["state"]) >= 22
    scopes = set(parameters["scope"].split())
    assert scopes >= {"launch", "openid", "fhirUser", "online_access", "patient/Patient.r"}
    assert {scope for scope in scopes if "c" in scope.partition(".")[2]} == {
        "patient/QuestionnaireResponse.crs",
        "patient/Observation.crs",
        "patient/RiskAssessment.c",
    }
    assert "*" not in parameters["scope"]
    assert "user/" not in parameters["scope"]


@pytest.mark.parametrize("tenant", ["public", "secret", "key", "v1"])
def test_each_kind_of_client_launches_refreshes_and_saves(ehr, http_session, patient_id, tenant):
    page = http_session.get(ehr.build_launch_url(patient_id, tenant))
    assert "Ada Simulated" in page.text
    ehr.revoked_tokens.add(ehr.tokens[-1])

    assert post_form(http_session, page, PERLIS_FORM_VALUES, "save").status_code == 303
    assert len(ehr.fetch_written_resources("RiskAssessment", patient_id)) == 1


def test_a_token_near_expiry_is_refreshed_and_each_new_refresh_token_is_stored(
    ehr, http_session, patient_id
):
    page = http_session.get(ehr.build_launch_url(patient_id, seconds=29))
    access_tokens = {ehr.tokens[-1]}
    for _ in range(2):
        assert "Ada Simulated" in http_session.get(page.url).text
        access_tokens.add(ehr.tokens[-1])

    assert len(access_tokens) == 3


def test_a_withheld_scope_is_reported_as_not_checked_on_the_page_and_in_the_note(
    ehr, http_session, upload_chart
):
    patient_id = upload_chart(build_incomplete_chart().add_drug(SERTRALINE_50, days_ago=20))
    assert "Not checked" not in http_session.get(ehr.build_launch_url(patient_id)).text

    page = http_session.get(
        ehr.build_launch_url(patient_id, withhold="patient/AllergyIntolerance.rs")
    )

    advice, _, note = page.text.partition('<pre id="note">')
    assert advice.count("Not checked: allergies.") == note.count("Not checked: allergies.") == 1


@pytest.mark.parametrize("lifetime_seconds", [3600, 29], ids=["first token", "refreshed token"])
def test_the_token_responses_scope_applies_even_if_the_server_does_not_enforce_it(
    ehr, http_session, patient_id, lifetime_seconds
):
    token_response = {"scope": "patient/Patient.r patient/Condition.rs patient/Observation.rs"}

    page = http_session.get(
        ehr.build_launch_url(patient_id, response=token_response, seconds=lifetime_seconds)
    )

    assert "the access token has no scope for MedicationRequest" in page.text


@pytest.mark.parametrize(
    ("response", "expected"),
    [({}, "patient/*.read"), ({"scope": "patient/Patient.r"}, "patient/Patient.r")],
)
def test_a_refresh_keeps_the_scope_unless_it_states_one(response, expected):
    body = json.dumps({"access_token": "new", "token_type": "Bearer", **response})
    with start_scripted_server(lambda _: Response(body, mimetype="application/json")) as origin:
        oauth_client = SmartOAuthClient(
            SmartConfiguration(origin, origin), ClientRegistration(client_id="app"), 30
        )

        refreshed_tokens = oauth_client.refresh_tokens(
            LaunchTokens("old", refresh_token="r", scope="patient/*.read")
        )

    assert (refreshed_tokens.access_token, refreshed_tokens.scope) == ("new", expected)


def test_a_standalone_launch_lets_the_ehr_choose_the_patient(ehr, http_session, upload_chart):
    upload_chart(build_incomplete_chart("Sol Standalone", STANDALONE_PATIENT))
    assert ehr.get_base_url() in http_session.get(f"{ehr.app}/smart/launch").text

    page = http_session.get(f"{ehr.app}/smart/launch", params={"iss": ehr.get_base_url()})

    assert "scope=launch%2Fpatient" in page.history[0].headers["Location"]
    assert "Sol Standalone" in page.text


@pytest.mark.parametrize(
    ("launch", "status", "message"),
    [
        ({"user": "Patient/p"}, 403, "for clinicians"),
        ({"user": "https://ehr.example/fhir/RelatedPerson/r"}, 403, "for clinicians"),
        ({"appContext": '{"patient": "someone-else"}'}, 409, "another patient"),
        ({"appContext": {"patient": "someone-else"}}, 409, "another patient"),
        ({"deny": True}, 403, "(access_denied)"),
        ({"tenant": "mistyped"}, 502, "(invalid_client)"),
        ({"response": {"patient": None}}, 400, "which patient"),
        ({"response": {"id_token": "not.a.token"}}, 502, "could not be verified"),
        ({"tenant": "forged"}, 502, "could not be verified"),
        ({"response": {"patient": "nobody"}}, 502, "could not be read"),
    ],
)
def test_an_invalid_launch_returns_an_error_and_no_chart(
    ehr, http_session, patient_id, launch, status, message
):
    response = http_session.get(ehr.build_launch_url(patient_id, **launch))

    assert (response.status_code, message in extract_text(response.text)) == (status, True)
    assert "Ada" not in response.text


@pytest.mark.parametrize("context", [None, "not JSON", "[]", 7])
def test_the_app_works_without_the_cards_context(ehr, http_session, patient_id, context):
    page = http_session.get(ehr.build_launch_url(patient_id, appContext=context))

    assert "Ada Simulated" in page.text


def test_an_issuer_that_is_not_listed_is_refused(ehr, http_session):
    response = http_session.get(ehr.build_launch_url("p", tenant="unlisted"))

    assert (response.status_code, response.history) == (403, [])


def test_an_unidentified_user_can_read_but_not_save(ehr, http_session, patient_id):
    page = http_session.get(ehr.build_launch_url(patient_id, withhold="fhirUser"))
    response = post_form(http_session, page, PERLIS_FORM_VALUES, "save")

    assert (response.status_code, "Download answers" in response.text) == (403, True)
    assert not ehr.fetch_written_resources("QuestionnaireResponse", patient_id)


def test_a_replayed_callback_returns_400(ehr, http_session, patient_id):
    callback_url = follow_redirects_to_callback(http_session, ehr.build_launch_url(patient_id))

    assert [http_session.get(callback_url).status_code for _ in range(2)] == [200, 400]


def test_a_callback_without_its_cookie_offers_a_new_window(ehr, http_session, patient_id):
    response = requests.get(
        follow_redirects_to_callback(http_session, ehr.build_launch_url(patient_id))
    )

    assert response.status_code == 400
    assert "Open in a new window" in response.text
    assert "Ada" not in response.text


def test_a_page_requires_its_sessions_cookie_and_a_post_its_csrf_token(
    ehr, http_session, patient_id
):
    page = http_session.get(ehr.build_launch_url(patient_id))
    cookie = {"cds_visit": http_session.cookies["cds_visit"]}
    second_page = http_session.get(ehr.build_launch_url(patient_id))

    assert requests.get(page.url).status_code == 410
    assert requests.get(second_page.url, cookies=cookie).status_code == 410
    second_page_csrf = {"csrf": extract_hidden_fields(second_page.text)["csrf"]}
    response = post_form(http_session, page, PERLIS_FORM_VALUES | second_page_csrf, "save")
    assert response.status_code == 400
    assert not ehr.fetch_written_resources("QuestionnaireResponse", patient_id)


def test_no_token_or_chart_is_readable_in_the_page_store_or_log(ehr, http_session, upload_chart):
    page = http_session.get(
        ehr.build_launch_url(upload_chart(build_incomplete_chart("Zelda Unusual", "unusual-id")))
    )
    token = ehr.tokens[-1]
    stored_bytes = b"".join(file.read_bytes() for file in ehr.directory.glob("app.*"))
    code = parse_qs(urlsplit(page.history[-1].url).query)["code"][0]

    assert "Zelda" in page.text
    assert token not in page.text + str(http_session.cookies)
    assert stored_bytes
    for secret in (token, code, http_session.cookies["cds_visit"], "Zelda", "unusual-id"):
        assert secret.encode() not in stored_bytes
    assert page.headers["Cache-Control"] == "no-store"
    policy = page.headers["Content-Security-Policy"]
    assert ("unsafe" in policy, f"frame-ancestors 'self' {ehr.origin}" in policy) == (False, True)


def test_a_forbidden_search_is_reported_as_an_incomplete_chart_without_an_estimate(
    ehr, http_session, patient_id
):
    ehr.forbidden_requests.add(("GET", "Condition"))
    text = extract_text(http_session.get(ehr.build_launch_url(patient_id)).text)

    assert "Unknown: the chart is incomplete" in text
    assert "in 100" not in text


def test_a_double_click_writes_once_with_author_and_basis(ehr, http_session, patient_id):
    page = http_session.get(ehr.build_launch_url(patient_id))
    with ThreadPoolExecutor(3) as executor:
        save_responses = list(
            executor.map(
                lambda _: post_form(http_session, page, PERLIS_FORM_VALUES | PHQ9_12, "save"),
                range(3),
            )
        )

    assert [response.status_code for response in save_responses] == [303] * 3
    responses = ehr.fetch_written_resources("QuestionnaireResponse", patient_id)
    (observation,) = ehr.fetch_written_resources("Observation", patient_id)
    (risk,) = ehr.fetch_written_resources("RiskAssessment", patient_id)
    references_by_form = {
        response["questionnaire"].rpartition(":")[2]: f"QuestionnaireResponse/{response['id']}"
        for response in responses
    }
    assert (len(responses), set(references_by_form)) == (
        3,
        {"history", "clinical-history", "phq-9"},
    )
    assert observation["code"]["coding"][0]["code"] == "44261-6"
    assert observation["valueQuantity"]["value"] == 12
    assert observation["derivedFrom"] == [{"reference": references_by_form["phq-9"]}]
    assert {"reference": references_by_form["history"]} in risk["basis"]
    authors = [
        risk["performer"],
        *observation["performer"],
        *(response["author"] for response in responses),
    ]
    assert authors == [{"reference": "Practitioner/dr"}] * 5
    assert_valid_fhir(*responses, observation, risk)


@pytest.mark.parametrize("failure", ["refused", "response timeout"])
def test_a_retry_after_a_partial_save_writes_only_the_remaining_resources(
    ehr, http_session, patient_id, failure
):
    page = http_session.get(ehr.build_launch_url(patient_id))
    if failure == "refused":
        ehr.forbidden_requests.add(("POST", "Observation"))
    else:
        ehr.timed_out_write_types.add("Observation")
    response = post_form(http_session, page, PERLIS_FORM_VALUES | PHQ9_12, "save")
    assert "Only part was written" in response.text
    ehr.forbidden_requests.clear()
    ehr.timed_out_write_types.clear()

    assert post_form(http_session, page, PERLIS_FORM_VALUES | PHQ9_12, "save").status_code == 303
    resource_types = ("QuestionnaireResponse", "Observation", "RiskAssessment")
    assert [
        len(ehr.fetch_written_resources(resource_type, patient_id))
        for resource_type in resource_types
    ] == [3, 1, 1]


def test_a_scale_from_an_earlier_day_does_not_reference_the_current_encounter(
    ehr, http_session, patient_id, today
):
    put_resources(
        ehr.fhir,
        {"resourceType": "Encounter", "id": "e", "status": "finished", "class": {"code": "AMB"}},
    )
    page = http_session.get(ehr.build_launch_url(patient_id, response={"encounter": "e"}))
    earlier_values = {"gad-7.total": "5", "taken.gad-7": str(today - timedelta(days=9))}

    post_form(http_session, page, PHQ9_12 | earlier_values, "save")

    observations = ehr.fetch_written_resources("Observation", patient_id)
    encounters_by_total = {
        observation["valueQuantity"]["value"]: observation.get("encounter")
        for observation in observations
    }
    assert encounters_by_total == {12: {"reference": "Encounter/e"}, 5: None}


@pytest.mark.parametrize(
    ("clients", "message"),
    [
        ("{hunter2", "Invalid JSON"),
        ({"https://a.example/fhir": {"client_secret": "hunter2"}}, "client_id: Field required"),
        ({"https://a.example/fhr": {"client_id": "a"}}, "fhr is not in CDS_FHIR_SERVERS"),
        (
            {"https://a.example/fhir": {"client_id": "a", "private_key_file": __file__}},
            "not a JWKS",
        ),
    ],
)
def test_an_invalid_registration_is_reported_when_settings_load(monkeypatch, clients, message):
    monkeypatch.setenv("CDS_FHIR_SERVERS", "https://a.example/fhir")
    monkeypatch.setenv(
        "CDS_SMART_CLIENTS", clients if isinstance(clients, str) else json.dumps(clients)
    )

    with pytest.raises(InputError, match=f"^CDS_SMART_CLIENTS: .*{message}") as error_info:
        WebSettings.load()

    assert "hunter2" not in str(error_info.value)


def test_the_docs_list_the_requested_scopes(content):
    scope_parameter = build_scope_parameter(
        content, ["permission-v2", "permission-online"], is_standalone=False
    )

    assert scope_parameter in " ".join((ROOT / "docs/app.md").read_text().split())


def test_the_download_omits_resources_that_a_partial_save_wrote(ehr, http_session, patient_id):
    page = http_session.get(ehr.build_launch_url(patient_id))
    ehr.forbidden_requests.add(("POST", "Observation"))
    post_form(http_session, page, PHQ9_12, "save")

    (entry,) = post_form(http_session, page, PHQ9_12, "download").json()["entry"]

    (response,) = ehr.fetch_written_resources("QuestionnaireResponse", patient_id)
    reference = f"QuestionnaireResponse/{response['id']}"
    assert entry["resource"]["derivedFrom"] == [{"reference": reference}]


def test_the_download_is_a_transaction_that_a_fhir_server_accepts(ehr, http_session, patient_id):
    page = http_session.get(ehr.build_launch_url(patient_id))
    bundle = json.loads(
        post_form(http_session, page, PERLIS_FORM_VALUES | PHQ9_12, "download").content
    )
    assert not ehr.fetch_written_resources("QuestionnaireResponse", patient_id)

    headers = {"Content-Type": "application/fhir+json"}
    assert requests.post(ehr.fhir, json=bundle, headers=headers).ok
    responses = ehr.fetch_written_resources("QuestionnaireResponse", patient_id)
    (risk,) = ehr.fetch_written_resources("RiskAssessment", patient_id)
    is_in_basis = [
        {"reference": f"QuestionnaireResponse/{response['id']}"} in risk["basis"]
        for response in responses
    ]
    assert sorted(is_in_basis) == [False, True, True]
    assert "22 in 100 similar" in extract_text(http_session.get(page.url).text)
    assert_valid_fhir(bundle)


@pytest.mark.parametrize(
    ("fhir_user", "author"),
    [
        ("https://ehr.example/fhir/Practitioner/7", "Practitioner/7"),
        ("https://other.example/Practitioner/7", "https://other.example/Practitioner/7"),
    ],
)
def test_a_fhir_user_on_another_server_keeps_its_absolute_url(fhir_user, author):
    tokens = LaunchTokens("token", patient="p")

    context = build_launch_context(tokens, fhir_user, "https://ehr.example/fhir")

    assert context.user_reference == author
