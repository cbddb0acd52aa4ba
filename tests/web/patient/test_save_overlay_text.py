"""Saving under a site overlay whose text is not valid as a FHIR `string`, `code` or `canonical`."""

import json

import pytest

from cds_service.application.bundle_assessment import read_chart
from cds_service.content.loading import load_content
from cds_service.forms.definitions import get_forms
from tests.support.app_pages import PERLIS_FORM_VALUES, build_incomplete_chart
from tests.support.fhir_validation import find_empty_values

LEVELS = ["lives  alone", "with family ", " Care Home", "no\tfixed\naddress", "_"]
LEVEL_CODES = ["lives alone", "with family", "Care Home", "no fixed address", "_"]
INSTRUMENT_IDS = ["local scale", "other  scale "]
MODEL_ID = "trd-perlis-2013"
MAPPINGS = {
    "inputs": {"housing": {"label": "", "levels": [*LEVELS, ""]}},
    "instruments": {
        instrument_id: {"name": "", "source": "A test", "scales": {"total": {"range": [0, 50]}}}
        for instrument_id in INSTRUMENT_IDS
    },
    "observations": {"http://loinc.org": {"0000-0 ": "local scale.total"}},
}
MODEL = {"citation": "", "outcome": " "}


@pytest.fixture(scope="module")
def site_content(tmp_path_factory):
    site_directory = tmp_path_factory.mktemp("site")
    for path, document in {"mappings/site": MAPPINGS, f"models/{MODEL_ID}": MODEL}.items():
        file_path = site_directory / f"{path}.yaml"
        file_path.parent.mkdir()
        file_path.write_text(json.dumps(document))
    return load_content(site_directory)


@pytest.fixture(scope="module", autouse=True)
def use_site_content(site_content):
    """Runs before `demo_app` is created."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cds_service.web.demo.app.load_site_content", lambda: site_content)
        yield


@pytest.fixture
def patient_page(open_page):
    return open_page(build_incomplete_chart())


def test_a_blank_citation_and_outcome_are_omitted(patient_page):
    *_, risk = patient_page.save_answers(PERLIS_FORM_VALUES)

    assert risk["method"] == {"coding": [{"system": "urn:depression-cds:model", "code": MODEL_ID}]}
    assert "outcome" not in risk["prediction"][0]
    assert not list(find_empty_values(risk))


@pytest.mark.parametrize(
    ("level", "expected_code"),
    list(zip(LEVELS, LEVEL_CODES, strict=True)),
)
def test_a_saved_level_is_parsed_as_the_same_level(
    patient_page, site_content, level, expected_code
):
    assert expected_code in get_forms(site_content)["clinical-history"].questions["housing"].options

    response, *_ = patient_page.save_answers({"housing": expected_code})

    assert response["item"][0]["answer"][0]["valueCoding"]["code"] == expected_code
    assert not list(find_empty_values(response))
    documents = [("chart", json.dumps(patient_page.chart.to_bundle()))]
    chart, _ = read_chart(documents, site_content, None)
    assert [answer.value for answer in chart.answers if answer.slot == "housing"] == [{level}]


@pytest.mark.parametrize("instrument_id", INSTRUMENT_IDS)
def test_an_instrument_with_whitespace_in_its_id_can_be_saved_and_corrected(
    patient_page, instrument_id
):
    slot = f"{instrument_id}.total"
    response, observation, *_ = patient_page.save_answers({slot: "7"})
    assert observation["valueQuantity"]["value"] == 7

    source = f"QuestionnaireResponse/{response['id']}"
    correction, *_ = patient_page.save_answers({slot: "8", f"replaces.{instrument_id}": source})

    assert [tag["code"] for tag in correction["meta"]["tag"]] == [source]
