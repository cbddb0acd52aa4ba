"""The JSON API and its OpenAPI description."""

import csv
import json
from pathlib import Path

import pytest
import schemathesis
from hypothesis import assume, given, settings, strategies
from schemathesis.config import SchemathesisConfig

from cds_service.content.loading import load_content
from cds_service.demo.charts import SimulatedChart, build_bundle
from tests.support.charts import (
    PERLIS_MODEL_ID,
    PERLIS_RISK,
    TODAY,
    WANG_MODEL_ID,
    build_empty_chart,
    build_perlis_chart,
)
from tests.support.hooks import create_test_client

ASSESS_URL = f"/api/v1/assess?as_of={TODAY}"


@pytest.fixture(scope="module")
def client(content):
    return create_test_client(content)


def post_score(client, model_id, inputs):
    return client.post(f"/api/v1/models/{model_id}/score", json={"inputs": inputs})


def get_error_message(response, status):
    assert response.status_code == status, response.text
    return response.json["issue"][0]["diagnostics"]


def test_a_bundle_gets_the_published_models_risk(client):
    assessment = client.post(ASSESS_URL, json=build_perlis_chart().to_bundle()).json

    assert assessment["patient"] == "p1"
    assert assessment["as_of"] == str(TODAY)
    assert assessment["phase"] == "acute"
    estimate = assessment["predictions"][PERLIS_MODEL_ID]["estimate"]
    assert estimate == pytest.approx(PERLIS_RISK, abs=1e-6)
    assert "trdrisk" in {finding["code"] for finding in assessment["findings"]}


def test_a_bom_and_crlf_line_endings_do_not_change_the_assessment(client):
    bundle_json = json.dumps(build_perlis_chart().to_bundle(), indent=1)
    windows_bytes = bundle_json.replace("\n", "\r\n").encode("utf-8-sig")

    expected_assessment = client.post(ASSESS_URL, data=bundle_json).json

    assert client.post(ASSESS_URL, data=windows_bytes).json == expected_assessment


def test_scores_after_as_of_are_ignored(client):
    body = build_empty_chart().add_phq9(20, days_ago=3).add_phq9(12, days_ago=30).to_bundle()
    assessment = client.post("/api/v1/assess?as_of=2026-05-15", json=body).json

    assert [score["total"] for score in assessment["scores"]] == [12]


@pytest.mark.parametrize(
    "query", ["asOf=2026-06-01", "as_of=06/01/2026", "as_of=", "as_of=2026-06-01&as_of=2020-01-01"]
)
def test_a_malformed_as_of_is_rejected_and_not_replaced_by_today(client, query):
    response = client.post(f"/api/v1/assess?{query}", json=build_empty_chart().to_bundle())

    assert "YYYY-MM-DD" in get_error_message(response, 400)


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31"])
def test_an_out_of_range_as_of_is_rejected(client, day):
    response = client.post(f"/api/v1/assess?as_of={day}", json=build_perlis_chart().to_bundle())

    assert "1900 to 2199" in get_error_message(response, 422)


def test_a_bundle_with_several_patients_requires_the_patient_parameter(client):
    first_chart = build_empty_chart().add_phq9(12, days_ago=3)
    second_chart = SimulatedChart(TODAY, "p2").add_phq9(25, days_ago=3)
    body = build_bundle(
        [first_chart.patient, second_chart.patient, *first_chart.resources, *second_chart.resources]
    )

    assert "2 patients" in get_error_message(client.post(ASSESS_URL, json=body), 422)
    unknown_patient_response = client.post(f"{ASSESS_URL}&patient=p3", json=body)
    assert "No patient" in get_error_message(unknown_patient_response, 422)
    assessment = client.post(f"{ASSESS_URL}&patient=p2", json=body).json
    assert [score["total"] for score in assessment["scores"]] == [25]


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b"\xff\xfe{}", b'{"a":' * 100_000])
def test_a_body_that_is_not_fhir_is_refused(client, body):
    assert "not a FHIR resource" in get_error_message(client.post(ASSESS_URL, data=body), 400)


def test_an_empty_bundle_is_rejected_and_not_assessed(client):
    assert "No Patient" in get_error_message(client.post(ASSESS_URL, json=build_bundle([])), 422)


def test_one_page_of_a_search_is_reported_as_incomplete(client):
    page = build_empty_chart().to_bundle() | {
        "link": [{"relation": "next", "url": "https://example.org/2"}]
    }
    assessment = client.post(ASSESS_URL, json=page).json

    assert [finding["code"] for finding in assessment["findings"]] == ["incompletedata"]


def parse_cell(cell):
    try:
        return json.loads(cell or "null")
    except ValueError:
        return cell


@pytest.mark.parametrize("model_id", [PERLIS_MODEL_ID, WANG_MODEL_ID])
def test_scores_match_the_acceptance_table(client, content, model_id):
    with open(Path(__file__).parents[2] / "acceptance" / f"{model_id}.csv") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 200
    for row in rows:
        inputs = {name: parse_cell(row[name]) for name in content.models[model_id].input_names}
        prediction = post_score(client, model_id, inputs).json
        for key in ("estimate", "low", "high"):
            assert prediction[key] == pytest.approx(parse_cell(row[f"expected_{key}"]), abs=1e-6)


def test_null_and_absent_inputs_are_unknown_and_never_zero(client):
    prediction = post_score(client, PERLIS_MODEL_ID, {"age": 45}).json

    assert prediction == post_score(client, PERLIS_MODEL_ID, {"age": 45, "qids_total": None}).json
    assert (prediction["status"], prediction["estimate"]) == ("bounded", None)
    assert "qids_total" in prediction["missing"]
    zero_prediction = post_score(client, PERLIS_MODEL_ID, {"qids_total": 0}).json
    assert "qids_total" not in zero_prediction["missing"]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"qids_totl": 3}, "Did you mean qids_total"),
        ({"qids_total": 28}, "`qids_total` must be a number from 0 to 27"),
        ({"qids_total": True}, "`qids_total` must be a number"),
        ({"ptsd": "maybe"}, "`ptsd` must be one of false, true"),
        ({"marital_status": "single"}, "never_married"),
        ([], '{"inputs": {"age": 45}}'),
    ],
)
def test_an_invalid_input_is_reported_with_its_allowed_values(client, inputs, message):
    assert message in get_error_message(post_score(client, PERLIS_MODEL_ID, inputs), 400)


def test_a_model_without_coefficients_gives_a_reason_and_no_number(client):
    prediction = post_score(client, "treatment-choice-loparo-2025", {}).json

    assert prediction["status"] == "unavailable"
    assert (prediction["low"], prediction["high"]) == (None, None)
    assert prediction["reason"]
    assert PERLIS_MODEL_ID in get_error_message(post_score(client, "perlis", {}), 404)


def test_withheld_race_is_neither_listed_nor_used(write_overlay):
    client = create_test_client(load_content(write_overlay("site: {withhold_race: true}")))
    inputs_by_model = {
        model["id"]: model["inputs"] for model in client.get("/api/v1/models").json["models"]
    }

    assert "qids_total" in inputs_by_model[PERLIS_MODEL_ID]
    assert "race_black" not in inputs_by_model[PERLIS_MODEL_ID]
    prediction_with_race = post_score(client, PERLIS_MODEL_ID, {"race_black": True}).json
    assert prediction_with_race == post_score(client, PERLIS_MODEL_ID, {}).json


def test_the_openapi_document_covers_every_api_route(client):
    rules = client.application.url_map.iter_rules()
    api_paths = {
        rule.rule.replace("<model_id>", "{model}")
        for rule in rules
        if rule.rule.startswith("/api/")
    }

    assert client.get("/openapi.json").json["paths"].keys() == api_paths


@pytest.fixture(scope="module")
def api_schema(client):
    # The schema cannot require exactly one Patient in a Bundle, so 422 is a valid response.
    statuses = {"expected-statuses": [200, 422]}
    config = SchemathesisConfig.from_dict(
        {"seed": 1, "checks": {"positive_data_acceptance": statuses}}
    )
    return schemathesis.openapi.from_wsgi("/openapi.json", client.application, config=config)


def test_the_openapi_document_is_valid(api_schema):
    api_schema.validate()


def test_a_full_assessment_matches_its_schema(client, api_schema):
    body = (
        build_perlis_chart()
        .add_drug("312941", days_ago=60)
        .add_phq9(18, days_ago=2, item9=1)
        .to_bundle()
    )
    api_request = api_schema["/api/v1/assess"]["POST"].Case(
        query={"as_of": str(TODAY)}, body=body, media_type="application/json"
    )

    assert api_request.call_and_validate().status_code == 200


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
@pytest.mark.parametrize("operation", ["assess", "score"])
@settings(max_examples=40)
@given(data=strategies.data())
def test_responses_to_generated_requests_match_the_openapi_document(
    api_schema, operation, mode, data
):
    request_strategy = api_schema.find_operation_by_id(operation).as_strategy(generation_mode=mode)

    api_request = data.draw(request_strategy)
    response = api_request.call()
    # The schema cannot require that a total is consistent with its items.
    assume("below the sum of its items" not in response.text)

    api_request.validate_response(response)


def test_the_model_list_matches_its_schema(api_schema):
    assert api_schema["/api/v1/models"]["GET"].Case().call_and_validate().status_code == 200
