"""Tests that the demo models match `train` output, are labelled, and load only in the demo."""

import subprocess
import sys

import pytest
import yaml

from cds_service.content.loading import load_site_content
from cds_service.demo.trained import (
    DEMO_MODELS_DIRECTORY,
    add_demo_models,
    build_trained_model_patients,
)
from cds_service.learning.demo_models import fit_demo_models
from tests.support.charts import TODAY, assess_chart, build_empty_chart, get_findings_by_code
from tests.support.processes import ROOT
from tests.support.validation import CHOICE_MODEL_ID, PROGNOSIS_MODEL_ID


@pytest.fixture(scope="module")
def content_with_demo_models():
    return add_demo_models(load_site_content())


def flatten_document(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        leaf_path: leaf_value
        for key, child in children
        for leaf_path, leaf_value in flatten_document(child, (*path, key)).items()
    }


def test_shipped_demo_models_match_a_new_training_run(tmp_path):
    """If this fails, run `python -m cds_service.learning.demo_models`."""
    fit_demo_models(tmp_path)

    for name in (CHOICE_MODEL_ID, PROGNOSIS_MODEL_ID):
        shipped_fields, refitted_fields = (
            flatten_document(yaml.safe_load((directory / f"{name}.yaml").read_text()))
            for directory in (DEMO_MODELS_DIRECTORY, tmp_path)
        )
        for key in ("day", "ids_sha256"):
            refitted_fields["training", key] = shipped_fields["training", key]
        assert shipped_fields == pytest.approx(refitted_fields, abs=1e-7)


def test_demo_model_cards_are_labelled_simulated_and_appear_only_in_the_demo(
    content_with_demo_models, content
):
    cases = zip(build_trained_model_patients(TODAY), ("treatmentchoice", "prognosis"), strict=True)
    for patient, code in cases:
        card = get_findings_by_code(patient.chart, content=content_with_demo_models)[code]
        assert card.summary.startswith("Simulated model.")
        assert "Not for care" in card.detail
        assert code not in get_findings_by_code(patient.chart, content=content)
        predictions = assess_chart(patient.chart, content=content).predictions
        assert {predictions[name].status for name in (CHOICE_MODEL_ID, PROGNOSIS_MODEL_ID)} == {
            "unavailable"
        }


@pytest.mark.parametrize(
    ("somatic", "outlook", "expected_summary"),
    [
        (3, 0, "Medication is favoured"),
        (0, 3, "CBT is favoured"),
        (None, None, "no recommendation"),
    ],
)
def test_recommendation_follows_the_simulated_effect(
    content_with_demo_models, somatic, outlook, expected_summary
):
    items = [
        somatic,
        somatic,
        somatic,
        1,
        outlook,
        somatic,
        0,
        1,
        0,
        2,
        outlook,
        0,
        outlook,
        2,
        2,
        2,
    ]
    patient = (
        build_empty_chart()
        .add_condition("F32.1", days_ago=2)
        .add_phq9(15, days_ago=2)
        .add_form("qids-sr", items, days_ago=2)
    )

    assert (
        expected_summary
        in get_findings_by_code(patient, content=content_with_demo_models)[
            "treatmentchoice"
        ].summary
    )
    assert "treatmentchoice" not in get_findings_by_code(
        patient.add_condition("F31.9", days_ago=900), content=content_with_demo_models
    )


@pytest.mark.parametrize(("hopelessness", "indicator"), [(1, "info"), (16, "warning")])
def test_prognosis_five_points_above_the_current_score_suggests_maintenance(
    content_with_demo_models, hopelessness, indicator
):
    patient = build_trained_model_patients(TODAY)[1].chart
    patient.add_answers({"bhs.total": hopelessness, "slcs-r.total": 45}, days_ago=1)

    card = get_findings_by_code(patient, content=content_with_demo_models)["prognosis"]

    assert card.indicator == indicator
    assert ("maintenance" in card.detail) == (indicator == "warning")


def test_demo_models_load_without_the_learn_extra():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[1:]));"
        "from cds_service.demo.trained import add_demo_models; import cds_service.web.demo.app;"
        "from cds_service.content.loading import load_site_content;"
        "models = add_demo_models(load_site_content()).models.values();"
        "print(sum(model.simulated for model in models))"
    )
    blocked_modules = ["sklearn", "statsmodels", "xgboost", "joblib", "pandas"]
    assert (
        subprocess.check_output([sys.executable, "-c", script, *blocked_modules], cwd=ROOT)
        == b"2\n"
    )
