"""The calculators, model cards and Questionnaires."""

import pytest

from cds_service import assess_bundle
from cds_service.content.loading import load_content
from tests.support.app_pages import PERLIS_FORM_VALUES, extract_text
from tests.support.charts import PERLIS_MODEL_ID, TODAY, WANG_MODEL_ID, build_empty_chart
from tests.support.fhir_validation import assert_valid_fhir
from tests.support.hooks import create_test_client

CALCULATOR_VALUES = PERLIS_FORM_VALUES | {
    "qids_total": "16",
    "qids_middle_insomnia": "2",
    "qids_late_insomnia": "1",
    "qids_energy": "2",
    "sex": "female",
    "marital_status": "married",
    "race_black": "false",
    "episodes": "2",
}


@pytest.fixture(scope="module")
def client(content):
    return create_test_client(content)


def test_the_calculator_returns_the_published_risk_without_cookies_or_caching(client):
    response = client.post(f"/calculator/{PERLIS_MODEL_ID}", data=CALCULATOR_VALUES)

    assert "22 in 100 similar patients" in extract_text(response.text)
    assert "Set-Cookie" not in response.headers
    assert response.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("qids_total", ["", "99"])
def test_a_blank_or_invalid_value_is_unknown_not_zero(client, qids_total):
    values = CALCULATOR_VALUES | {"qids_total": qids_total}
    text = extract_text(client.post(f"/calculator/{PERLIS_MODEL_ID}", data=values).text)

    # The log-odds of 0.224192, less 16 and plus 11 points at 0.107 each.
    assert "5 to 48 in 100" in text
    assert ("from 0 to 27" in text) == bool(qids_total)


def test_a_site_that_withholds_race_is_not_asked_for_it(write_overlay):
    client = create_test_client(load_content(write_overlay("site: {withhold_race: true}")))
    response = client.post(f"/calculator/{PERLIS_MODEL_ID}", data=CALCULATOR_VALUES)

    assert 'name="race_black"' not in response.text
    assert "22 to 29 in 100" in extract_text(response.text)
    questionnaire_response = client.get("/fhir/Questionnaire/history")
    assert questionnaire_response.status_code == 200
    assert "race_black" not in questionnaire_response.text


def test_all_five_models_have_a_card_and_only_two_a_calculator(client, content):
    assert len(content.models) == 5
    for model_id, model in content.models.items():
        card_text = extract_text(client.get(f"/models/{model_id}").text)
        for line in (model.population, *model.performance, *model.limits, "Not evaluated"):
            assert line in card_text
        has_coefficients = model_id in (PERLIS_MODEL_ID, WANG_MODEL_ID)
        assert ("It uses race (" in card_text) == has_coefficients
        assert ("It uses sex and age." in card_text) == (model_id == WANG_MODEL_ID)
        assert ("<input" in client.get(f"/calculator/{model_id}").text) == has_coefficients
    assert client.get("/models/none").status_code == 404


def test_links_include_the_path_prefix_of_the_public_url(content):
    client = create_test_client(content, public_url="https://cds.example/mood")
    html = client.get(f"/models/{PERLIS_MODEL_ID}").text

    assert f'href="/mood/calculator/{PERLIS_MODEL_ID}"' in html
    assert 'href="/mood/static/site.css"' in html


def test_the_questionnaires_are_valid_and_only_freely_licensed_instruments_have_wording(
    client, content
):
    forms = [entry["resource"] for entry in client.get("/fhir/Questionnaire").json["entry"]]

    assert_valid_fhir(*forms)
    for form in forms:
        if form["id"] in content.instruments.keys() - {"phq-9", "gad-7", "ham-d-17"}:
            assert all(item["text"].startswith(("Item ", form["title"])) for item in form["item"])


@pytest.mark.parametrize(
    ("form_id", "expected_total"), [("phq-9", 27), ("gad-7", 21), ("ham-d-17", 50)]
)
def test_a_portals_answers_are_read_without_the_questionnaire(client, form_id, expected_total):
    """Selects each item's last option, which for the HAM-D's weight item is "not assessed"."""
    questionnaire = client.get(f"/fhir/Questionnaire/{form_id}").json
    items = [
        {
            "linkId": item["linkId"],
            "answer": [{"valueCoding": item["answerOption"][-1]["valueCoding"]}],
        }
        for item in questionnaire["item"]
        if "answerOption" in item
    ]
    chart = build_empty_chart().add_answers(
        {}, days_ago=1, item=items, questionnaire=questionnaire["url"]
    )

    scores = assess_bundle(chart.to_bundle(), as_of=TODAY).scores
    assert [score.total for score in scores] == [expected_total]
