"""Tests each refusal reason of `models release`, and the effects of release and withdrawal."""

import shutil

import numpy as np
import polars as pl
import pytest

from cds_service.content.loading import load_content
from cds_service.domain.errors import ContentError, InputError
from cds_service.learning.release.publishing import release_model, withdraw_model
from cds_service.learning.simulation import simulate_cohort
from tests.support.charts import PERLIS_MODEL_ID
from tests.support.validation import (
    CHOICE_MODEL_ID,
    PROGNOSIS_MODEL_ID,
    run_command,
    simulate_unflagged_cohort,
)

RISK_METHOD, CHOICE_METHOD, PROGNOSIS_METHOD = (
    "logistic-risk",
    "plsr-treatment-choice",
    "prognostic-index",
)
pytestmark = pytest.mark.usefixtures("disabled_plots")


@pytest.fixture
def site_directory(tmp_path):
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


@pytest.fixture
def get_release_error(site_directory, content):
    def attempt_release(directory):
        with pytest.raises(InputError) as error_info:
            release_model(directory, site_directory, content)
        assert not list(site_directory.iterdir())
        return str(error_info.value)

    return attempt_release


@pytest.fixture
def get_refusal_reasons(run_validation, get_release_error):
    """Returns a function that gives the refusal reasons, which must match in both commands."""

    def validate_and_release(model, frame, **options):
        result = run_validation(model, frame, **options)
        assert get_release_error(result.report.parent).split("\n- ")[1:] == result.refusals
        return result.refusals

    return validate_and_release


@pytest.fixture
def validated_directory(train_quick_model, run_validation):
    return run_validation(
        train_quick_model(RISK_METHOD),
        simulate_unflagged_cohort(RISK_METHOD, patient_count=400, seed=2),
    ).report.parent


@pytest.mark.parametrize(
    ("method", "model_id"),
    [
        (RISK_METHOD, PERLIS_MODEL_ID),
        (CHOICE_METHOD, CHOICE_MODEL_ID),
        (PROGNOSIS_METHOD, PROGNOSIS_MODEL_ID),
    ],
)
def test_model_with_an_effect_in_new_patients_is_released(
    train_quick_model, run_validation, site_directory, method, model_id
):
    directory = run_validation(
        train_quick_model(method), simulate_unflagged_cohort(method, patient_count=400, seed=2)
    ).report.parent

    assert "95% interval" in run_command("models", "release", directory, site=site_directory)

    released_model = load_content(site_directory).models[model_id]
    assert (released_model.release.patients, released_model.unavailable) == (400, None)
    assert released_model.release.version in run_command("models", "list", site=site_directory)
    assert "300 patients" in run_command("models", "show", model_id, site=site_directory)
    stored_files = {
        file.name: file.read_text() for file in (site_directory / "released" / model_id).iterdir()
    }
    assert stored_files.keys() == {"model.yaml", "validation.json", "release.json"}
    assert "simulated-" not in "".join(stored_files.values())


def test_model_without_a_validation_is_refused(train_quick_model, get_release_error, tmp_path):
    shutil.copy(train_quick_model(RISK_METHOD) / "model.yaml", tmp_path)
    assert "no validation" in get_release_error(tmp_path)


def test_model_file_changed_after_validation_is_refused(validated_directory, get_release_error):
    file = validated_directory / "model.yaml"
    file.write_text(file.read_text().replace("intercept: -", "intercept: "))
    assert "not the file that was validated" in get_release_error(validated_directory)


@pytest.mark.parametrize("format_id", [str, str.upper, "Patient/{}".format])
def test_validation_with_one_training_patient_is_refused(
    train_quick_model, get_refusal_reasons, format_id
):
    training_row = (
        simulate_unflagged_cohort(RISK_METHOD, patient_count=300, seed=1)
        .head(1)
        .with_columns(patient=pl.lit(format_id("simulated-1-0")))
    )
    [reason] = get_refusal_reasons(
        train_quick_model(RISK_METHOD),
        pl.concat(
            [simulate_unflagged_cohort(RISK_METHOD, patient_count=400, seed=2), training_row]
        ),
    )
    assert reason.startswith("1 of the table's patients")


@pytest.mark.parametrize("ids_source_method", [None, CHOICE_METHOD])
def test_missing_or_mismatched_training_ids_are_refused(
    train_quick_model, get_refusal_reasons, tmp_path, ids_source_method
):
    shutil.copy(train_quick_model(RISK_METHOD) / "model.yaml", tmp_path)
    if ids_source_method:
        shutil.copy(train_quick_model(ids_source_method) / "training-ids.json", tmp_path)
    [reason] = get_refusal_reasons(
        tmp_path, simulate_unflagged_cohort(RISK_METHOD, patient_count=400, seed=2)
    )
    assert "Nothing shows that these patients are new" in reason


@pytest.mark.parametrize("method", [RISK_METHOD, PROGNOSIS_METHOD, CHOICE_METHOD])
def test_confidence_interval_that_includes_chance_is_refused(
    train_quick_model, get_refusal_reasons, method
):
    refusal_reasons = get_refusal_reasons(
        train_quick_model(method),
        simulate_unflagged_cohort(method, patient_count=200, seed=2, effect_size=0),
    )
    assert "not shown to" in refusal_reasons[0]


def test_non_randomized_treatment_is_refused(train_quick_model, get_refusal_reasons):
    [reason] = get_refusal_reasons(
        train_quick_model(CHOICE_METHOD),
        simulate_unflagged_cohort(CHOICE_METHOD, patient_count=400, seed=2),
        randomized=False,
    )
    assert "not declared randomised" in reason


def test_model_with_one_harmful_recommendation_is_refused(train_quick_model, get_refusal_reasons):
    """CBT is better for everyone, so the overall benefit masks the harm of advising medication."""
    frame = simulate_unflagged_cohort(CHOICE_METHOD, patient_count=400, seed=2, effect_size=0)
    shifted_outcome = pl.col("outcome") + pl.when(pl.col("arm") == "cbt").then(0).otherwise(4)
    refusal_reasons = get_refusal_reasons(
        train_quick_model(CHOICE_METHOD), frame.with_columns(shifted_outcome)
    )
    assert any("recommended medication did no better" in reason for reason in refusal_reasons)


def test_correlated_but_biased_scores_are_refused(train_quick_model, get_refusal_reasons):
    frame = simulate_unflagged_cohort(PROGNOSIS_METHOD, patient_count=400, seed=2).with_columns(
        pl.col("outcome") + 9
    )
    [reason] = get_refusal_reasons(train_quick_model(PROGNOSIS_METHOD), frame)
    assert "scores are too low here" in reason


def test_outcome_outside_the_instrument_range_is_rejected(train_quick_model, run_validation):
    frame = simulate_unflagged_cohort(PROGNOSIS_METHOD, patient_count=100, seed=2)
    frame[0, "outcome"] = 999
    with pytest.raises(InputError, match="row 2: the outcome 999 is not a BDI-II score"):
        run_validation(train_quick_model(PROGNOSIS_METHOD), frame)


def test_model_trained_on_simulated_data_is_refused(train_quick_model, get_refusal_reasons):
    [reason] = get_refusal_reasons(
        train_quick_model(RISK_METHOD, simulate_cohort(RISK_METHOD, patient_count=300, seed=1)),
        simulate_unflagged_cohort(RISK_METHOD, patient_count=400, seed=2),
    )
    assert "fitted to simulated data" in reason


def test_model_validated_on_simulated_data_is_refused(train_quick_model, get_refusal_reasons):
    [reason] = get_refusal_reasons(
        train_quick_model(RISK_METHOD), simulate_cohort(RISK_METHOD, patient_count=400, seed=2)
    )
    assert "validated on simulated data" in reason


def test_imaging_model_is_refused_despite_a_high_auc(
    train_quick_model, run_validation, get_refusal_reasons
):
    """The new site's scanner adds an offset to thickness, which ComBat removes."""
    method = "nested-classifiers"
    frame = simulate_unflagged_cohort(method, patient_count=200, seed=2).with_columns(
        pl.col("^region.*$") + 0.5
    )

    risk = run_validation(train_quick_model(method), frame).validation.risk

    assert risk.auc.low > 0.7
    assert abs(risk.bias.value) < 0.1
    assert "never released" in get_refusal_reasons(train_quick_model(method), frame)[0]


def test_model_with_an_undeclared_input_is_refused(train_quick_model, get_refusal_reasons):
    training_frame, validation_frame = (
        simulate_unflagged_cohort(RISK_METHOD, patient_count=400, seed=seed).rename(
            {"qids_total": "own"}
        )
        for seed in (1, 2)
    )
    [reason] = get_refusal_reasons(train_quick_model(RISK_METHOD, training_frame), validation_frame)
    assert "No chart can supply 1 of its inputs, such as own" in reason


def test_a_site_effect_passes_cross_validation_and_is_refused_externally(
    train_quick_model, get_refusal_reasons
):
    """Clinic confounds the training data: it raises both `family_impact` and the event rate."""
    rng = np.random.default_rng(0)
    first_clinic_mask = rng.random(500) < 0.5
    training_frame = simulate_unflagged_cohort(
        RISK_METHOD, patient_count=500, seed=1, effect_size=0
    ).with_columns(
        family_impact=rng.integers(1, 5, 500) + 3 * first_clinic_mask,
        outcome=(rng.random(500) < np.where(first_clinic_mask, 0.55, 0.15)).astype(int),
    )

    directory = train_quick_model(RISK_METHOD, training_frame)

    assert '"skill": true' in (directory / "training.json").read_text()
    [reason] = get_refusal_reasons(
        directory, simulate_unflagged_cohort(RISK_METHOD, patient_count=461, seed=2, effect_size=0)
    )
    assert "not shown to beat chance" in reason


def test_site_overlay_cannot_bypass_the_gate(train_quick_model, write_overlay):
    overlay_directory = write_overlay(
        (train_quick_model(RISK_METHOD) / "model.yaml").read_text(), "models/mine.yaml"
    )
    with pytest.raises(ContentError, match="cannot be copied in"):
        load_content(overlay_directory)
    with pytest.raises(ContentError, match="cannot change this"):
        load_content(
            write_overlay("outputs: {risk: {intercept: 1}}", f"models/{PERLIS_MODEL_ID}.yaml")
        )


def test_modified_release_fails_to_load_until_it_is_withdrawn(
    validated_directory, site_directory, content
):
    release_model(validated_directory, site_directory, content)
    with (site_directory / "released" / PERLIS_MODEL_ID / "model.yaml").open("a") as file:
        file.write("horizon_years: 1\n")

    with pytest.raises(ContentError, match="has changed since its release"):
        load_content(site_directory)
    run_command("models", "withdraw", PERLIS_MODEL_ID, site=site_directory)

    assert load_content(site_directory).models[PERLIS_MODEL_ID] == content.models[PERLIS_MODEL_ID]
    with pytest.raises(InputError, match="is not released"):
        withdraw_model(PERLIS_MODEL_ID, site_directory)


def test_revalidation_does_not_modify_a_release(
    validated_directory, site_directory, content, run_validation
):
    release_model(validated_directory, site_directory, content)
    directory, frame = (
        site_directory / "released" / PERLIS_MODEL_ID,
        simulate_unflagged_cohort(RISK_METHOD, patient_count=200, seed=3),
    )

    assert run_validation(directory, frame).validation.patients == 200
    with pytest.raises(InputError, match="holds a released model"):
        run_validation(validated_directory, frame, output_directory=directory)

    assert load_content(site_directory).models[PERLIS_MODEL_ID].release.patients == 400
