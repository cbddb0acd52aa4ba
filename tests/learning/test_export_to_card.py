"""Tests `cohort`, `train`, `validate` and `release` in sequence, from a FHIR export to a card."""

from random import Random

import pytest
import yaml
from scipy.special import expit

from cds_service.content.loading import load_content
from cds_service.demo.charts import SimulatedChart
from cds_service.domain.errors import InputError
from tests.support.charts import (
    PERLIS_MODEL_ID,
    SERTRALINE_100,
    TODAY,
    VENLAFAXINE_150,
    assess_chart,
    build_perlis_chart,
)
from tests.support.hooks import create_test_client, request_cards
from tests.support.population import list_chart_resources, write_ndjson
from tests.support.validation import COLUMN_OPTIONS, run_command


def build_patient(patient_index):
    """Returns a chart whose resistance risk rises with QIDS-SR. One in ten has no follow-up."""
    rng, qids = Random(patient_index), 11 + patient_index % 14
    chart = SimulatedChart(TODAY, f"p{patient_index}", marital_status="M", race="white")
    del chart.patient["meta"]
    chart.add_condition("F32.1", days_ago=400).add_phq9(18, days_ago=400).add_observation(
        "qids-sr.total", qids, days_ago=400
    )
    chart.add_drug(SERTRALINE_100, days_ago=400, duration_days=84)
    if patient_index % 10 == 0:
        return chart
    if rng.random() < expit(0.4 * (qids - 18)):
        return (
            chart.add_phq9(17, days_ago=320)
            .add_drug(VENLAFAXINE_150, days_ago=315)
            .add_phq9(16, days_ago=230)
        )
    return chart.add_phq9(3, days_ago=330)


def test_site_trained_model_appears_on_a_card_after_release(tmp_path, disabled_plots):
    site_directory, model_directory, validation_directory = (
        tmp_path / "site",
        tmp_path / "model",
        tmp_path / "checked",
    )
    site_directory.mkdir()
    for name, patient_indices in (("old", range(200)), ("new", range(200, 350))):
        export = write_ndjson(
            tmp_path / name, *list_chart_resources(*map(build_patient, patient_indices))
        )
        output = run_command(
            "cohort", PERLIS_MODEL_ID, export, "--out", f"{export}.csv", "--as-of", TODAY
        )
    assert "135 of 150 patients" in output
    assert "15  Lost to follow-up" in output

    quick_options = ("--set", "compare=[]", "--set", "folds=3", "--cores", 1)
    run_command(
        "train",
        "logistic-risk",
        tmp_path / "old.csv",
        *COLUMN_OPTIONS,
        "--out",
        model_directory,
        *quick_options,
    )
    run_command(
        "validate",
        model_directory,
        tmp_path / "old.csv",
        *COLUMN_OPTIONS,
        "--out",
        validation_directory,
    )
    with pytest.raises(InputError, match="180 of the table's patients were used to fit it"):
        run_command("models", "release", validation_directory, site=site_directory)
    run_command(
        "validate",
        model_directory,
        tmp_path / "new.csv",
        *COLUMN_OPTIONS,
        "--out",
        validation_directory,
    )
    run_command("models", "release", validation_directory, site=site_directory)

    risk_output = yaml.safe_load((model_directory / "model.yaml").read_text())["outputs"]["risk"]
    [term] = risk_output["terms"]
    assert (term["of"], term["coefficient"]) == (["qids_total"], pytest.approx(0.4, abs=0.15))
    risk = expit(risk_output["intercept"] + 16 * term["coefficient"])
    content = load_content(site_directory)
    estimate = (
        assess_chart(build_perlis_chart(), content=content).predictions[PERLIS_MODEL_ID].estimate
    )
    assert estimate == pytest.approx(risk)
    card = request_cards(
        create_test_client(content), build_perlis_chart(TODAY.today()).build_hook_request()
    )["trdrisk"]
    assert f"{risk * 100:.0f} in 100" in card["summary"]
    assert "Validated here in 135 patients" in card["detail"]
    assert "STAR" not in card["detail"]
    assert "Local model" in card["source"]["label"]
