"""Routes, their authentication and statuses, and the API's JSON, with default settings."""

import json

import pytest

from tests.contract import charts
from tests.contract.documented import LOPARO, MODEL_IDS, PERLIS, ROUTES
from tests.contract.scripted_ehr import ScriptedEhr
from tests.contract.support import (
    JwtIssuer,
    get_issuer_settings,
    run_command,
    select_fields,
    start_service,
)

CHART = charts.build_chart(*charts.PERLIS_COMPLETE)
BUNDLE = charts.build_bundle(CHART)
TWO_PATIENTS = charts.build_bundle([*CHART, *charts.build_chart(patient_id="p2")])
ASSESS_PATH = "/api/v1/assess"
SCORE_PATH = f"/api/v1/models/{PERLIS}/score"
FEEDBACK_ITEM = {
    "card": "4e0a3a1e-3283-4575-ab82-028d55fe2719",
    "outcome": "overridden",
    "outcomeTimestamp": f"{charts.format_date(days_ago=2)}T10:05:31Z",
}
REQUEST_BODIES = {
    "/cds-services/{id}": charts.build_hook_request(CHART),
    "/cds-services/{id}/feedback": {"feedback": [FEEDBACK_ITEM]},
    "/api/v1/assess": BUNDLE,
    "/api/v1/models/{model}/score": {"inputs": {"qids_total": 16}},
}
APP_SCOPES = """
    launch openid fhirUser online_access patient/Patient.r patient/Medication.r
    patient/Questionnaire.rs patient/Condition.rs patient/Observation.crs
    patient/QuestionnaireResponse.crs patient/MedicationRequest.rs patient/Procedure.rs
    patient/RiskAssessment.c
"""


@pytest.fixture(scope="module")
def ehr():
    with ScriptedEhr(CHART).start() as server:
        yield server


@pytest.fixture(scope="module")
def service(tmp_path_factory, ehr):
    directory = tmp_path_factory.mktemp("routes")
    issuer = JwtIssuer(directory, alg="RS384")
    run_command("keys", "create", directory / "keys.json")
    with start_service(
        directory,
        issuer=issuer,
        CDS_FHIR_SERVERS=ehr.base_url,
        CDS_BACKEND_KEY=directory / "keys.json",
        **get_issuer_settings(issuer),
    ) as client:
        yield client


@pytest.mark.parametrize("route", ROUTES)
def test_route_responds_with_its_authentication(service, route):
    method, needs_jwt = ROUTES[route]
    example_id = "phq-9" if route.startswith("/fhir") else "depression-patient-view"
    path, body = route.format(id=example_id, model=PERLIS), REQUEST_BODIES.get(route)
    # The redirect URI rejects a request without a pending launch.
    expected_status = 400 if route == "/smart/callback" else 200

    unsigned_response = service.send_request(method, path, body, signed=False)
    signed_response = service.send_request(method, path, body)

    assert unsigned_response.status_code == (401 if needs_jwt else expected_status)
    assert signed_response.status_code == expected_status


def test_jwt_is_valid_once_and_for_one_route(service):
    headers = service.issuer.build_auth_headers(f"{service.url}/api/v1/models")

    statuses = [
        service.send_request("GET", path, headers=headers).status_code
        for path in ("/cds-services", "/api/v1/models", "/api/v1/models")
    ]

    assert statuses == [401, 200, 401]


def test_assess_returns_the_same_json_as_the_command(service, tmp_path):
    (tmp_path / "charts.json").write_text(json.dumps(TWO_PATIENTS))
    as_of = charts.format_date(days_ago=2)
    options = ["--as-of", as_of, "--patient", "p1", "--format", "json"]

    result = run_command("assess", tmp_path / "charts.json", *options)

    assessment = service.get_json(f"{ASSESS_PATH}?as_of={as_of}&patient=p1", TWO_PATIENTS)
    assert assessment == json.loads(result.stdout)


def test_assess_takes_the_content_type_that_curl_sends(service):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}

    response = service.send_request("POST", ASSESS_PATH, data=json.dumps(BUNDLE), headers=headers)

    assert response.json()["phase"] == "acute"


@pytest.mark.parametrize(
    ("model_id", "inputs", "expected"),
    [
        (
            PERLIS,
            charts.PERLIS_INPUTS | {"sf12_pcs": 50},
            {"status": "estimated", "estimate": pytest.approx(charts.PERLIS_RISK, abs=1e-6)},
        ),
        (
            PERLIS,
            charts.PERLIS_INPUTS | {"ptsd": None},
            {
                "status": "bounded",
                "estimate": None,
                "low": pytest.approx(charts.PERLIS_RISK, abs=1e-6),
                "high": pytest.approx(0.273408, abs=1e-6),  # The logit rises by 0.264.
                "missing": ["ptsd"],
            },
        ),
        (LOPARO, {}, {"status": "unavailable", "estimate": None}),
    ],
)
def test_score_returns_one_prediction(service, model_id, inputs, expected):
    prediction = service.get_json(f"/api/v1/models/{model_id}/score", {"inputs": inputs})

    assert select_fields(prediction, expected) == expected


def test_models_lists_each_model_and_its_inputs(service):
    models = {model["id"]: model for model in service.get_json("/api/v1/models")["models"]}

    assert models.keys() >= MODEL_IDS
    assert set(models[PERLIS]["inputs"]) == charts.PERLIS_INPUTS.keys()


@pytest.mark.parametrize(
    ("status", "path", "body"),
    [
        (400, ASSESS_PATH, ["not a Bundle"]),
        (400, f"{ASSESS_PATH}?asof=2026-06-01", BUNDLE),
        (400, f"{ASSESS_PATH}?as_of=2026-06-01&as_of=2026-06-02", BUNDLE),
        (400, SCORE_PATH, {"inputs": {"qids_total": 28}}),
        (400, SCORE_PATH, {"inputs": {"qids_totl": 16}}),
        (401, SCORE_PATH, {"inputs": {}}),
        (404, "/api/v1/models/absent-model/score", {"inputs": {}}),
        (422, ASSESS_PATH, charts.build_bundle([])),
        (422, ASSESS_PATH, TWO_PATIENTS),
        (422, f"{ASSESS_PATH}?patient=p3", BUNDLE),
        (422, f"{ASSESS_PATH}?as_of=1899-12-31", BUNDLE),
        (422, f"{ASSESS_PATH}?as_of=2200-01-01", BUNDLE),
    ],
)
def test_api_error_is_an_operation_outcome(service, status, path, body):
    response = service.send_request("POST", path, body, signed=status != 401)

    assert response.status_code == status
    assert response.json()["resourceType"] == "OperationOutcome"
    assert response.json()["issue"][0]["diagnostics"]


def test_openapi_document_describes_the_api(service):
    document = service.get_json("/openapi.json")

    assert document["openapi"].startswith("3.1")
    assert document["paths"].keys() >= {route for route in ROUTES if route.startswith("/api/")}


@pytest.mark.parametrize("form_id", ["history", "clinical-history", "phq-9", "gad-7", "ham-d-17"])
def test_questionnaire_has_its_canonical_url(service, form_id):
    questionnaire = service.get_json(f"/fhir/Questionnaire/{form_id}")

    assert questionnaire["resourceType"] == "Questionnaire"
    assert questionnaire["url"] == f"urn:depression-cds:questionnaire:{form_id}"


def test_launch_uses_the_registered_client_redirect_uri_and_scopes(service, ehr):
    parameters, _ = service.start_launch(ehr.base_url)

    assert parameters["client_id"] == "depression-cds"
    assert parameters["redirect_uri"] == f"{service.url}/smart/callback"
    assert set(parameters["scope"].split()) >= set(APP_SCOPES.split())


def test_launch_ends_on_the_patient_page(service, ehr):
    callback = service.complete_launch(ehr.base_url)

    page = service.send_request("GET", callback.headers["Location"], cookies=callback.cookies)

    assert page.status_code == 200
    assert "QIDS-SR" in page.text
    assert ehr.origin in page.headers["Content-Security-Policy"].partition("frame-ancestors")[2]


def test_launch_from_an_unlisted_server_is_refused(service, ehr):
    query = {"iss": f"{ehr.origin}/unlisted", "launch": "launch-1"}

    assert service.send_request("GET", "/smart/launch", params=query).status_code == 403
