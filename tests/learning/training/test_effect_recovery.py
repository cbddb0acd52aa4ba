"""Tests that each method recovers a simulated effect, and reports no skill on noise."""

import numpy as np
import polars as pl
import pytest

from cds_service.learning.simulation import simulate_cohort

pytestmark = pytest.mark.usefixtures("_disabled_reports")

SMALL_GRIDS = {
    "repeats": 1,
    "folds": 3,
    "inner_folds": 2,
    "elastic_net_steps": 2,
    "forest_mtry": [3],
    "forest_trees": [10, 30],
    "svm_costs": [1, 2],
    "boosting_depths": [1],
    "boosting_rates": [0.3],
    "boosting_column_shares": [0.8],
    "boosting_row_shares": [1],
    "boosting_rounds": [5, 10],
    "permutations": 20,
}
SMALL_FOREST = {"trees": 300, "bootstraps": 100, "permutations": 20, "permutation_trees": 50}


def get_coefficients(output):
    return {" * ".join(term.of): term.coefficient for term in output.terms}


def test_treatment_choice_finds_the_moderators_and_a_short_form(run_training):
    table = simulate_cohort("plsr-treatment-choice", patient_count=248, seed=1, column_count=40)
    settings = {"permutations": 20, "max_components": 5, "item_counts": [1, 7]}

    result = run_training("plsr-treatment-choice", table, settings).result

    assert result.skill
    moderators = {f"qids-sr.{item}" for item in (1, 2, 3, 6, 5, 11, 13)}
    assert len(moderators & set(result.statistics["ranking"][:7])) >= 6
    difference = get_coefficients(result.outputs["difference"])
    assert difference["qids-sr.2"] > 0 > difference["qids-sr.5"]
    benefit_by_item_count = result.statistics["benefit_by_questions"]
    assert list(benefit_by_item_count) == [1, 7, 40]
    assert benefit_by_item_count[7].value > max(benefit_by_item_count[1].value, 3)


def test_items_setting_limits_the_rule_to_the_top_ranked_inputs(run_training):
    table = simulate_cohort("plsr-treatment-choice", patient_count=248, seed=2)

    training = run_training(
        "plsr-treatment-choice", table, {"items": 5, "permutations": 20, "outer_folds": 3}
    )

    assert set(training.model.input_names) == set(training.result.statistics["ranking"][:5])
    assert training.result.skill


def test_the_prognostic_index_finds_the_papers_three_predictors_with_their_signs(run_training):
    table = simulate_cohort("prognostic-index", patient_count=200, seed=1, column_count=12)

    result = run_training("prognostic-index", table, SMALL_FOREST | {"keep_share": 0.9}).result

    assert result.skill
    signs = {
        name: np.sign(slope)
        for name, slope in get_coefficients(result.outputs["prognosis"]).items()
    }
    assert signs == {"bdi-ii.total": 1, "bhs.total": 1, "slcs-r.total": -1}


@pytest.mark.parametrize(
    ("model_id", "is_age_forced"), [("trd-perlis-2013", False), ("recurrence-wang-2014", True)]
)
def test_logistic_risk_recovers_the_simulated_coefficients(run_training, model_id, is_age_forced):
    table = simulate_cohort("logistic-risk", patient_count=1500, seed=1, column_count=12)

    result = run_training("logistic-risk", table, {"folds": 3}, model_id=model_id).result

    coefficients = get_coefficients(result.outputs["risk"])
    assert result.skill
    assert coefficients["qids_total"] == pytest.approx(0.8 / 4.8, rel=0.25)
    assert coefficients["ptsd"] == pytest.approx(1, abs=0.35)
    assert coefficients["marital_status=divorced"] == pytest.approx(0.8, abs=0.35)
    assert sum(name.startswith("noise") for name in coefficients) <= 1
    assert all(result.statistics["auc"][name].low > 0.55 for name in ("naive-bayes", "svm"))
    assert result.statistics["reclassification"]["baseline"].continuous.low > 0
    # Age has no simulated effect, so it is selected only if the `always` setting forces it in.
    assert ("age" in coefficients) == is_age_forced


def test_stepwise_selection_finds_an_interaction_and_a_square(run_training):
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 1500))
    event = rng.logistic(size=1500) < a + b + a * b + 0.7 * c**2 - 1
    table = pl.DataFrame({"patient": range(1500), "a": a, "b": b, "c": c, "outcome": event})
    settings = {"folds": 2, "compare": [], "squares": ["c"]}

    result = run_training("logistic-risk", table, settings, model_id="recurrence-wang-2014").result

    coefficients = {
        "".join(sorted(term.of)): term.coefficient for term in result.outputs["risk"].terms
    }
    assert coefficients == pytest.approx({"a": 1, "b": 1, "c": 0, "cc": 0.7, "ab": 1}, abs=0.25)


@pytest.mark.parametrize("name", ["elastic-net", "random-forest", "svm", "boosting"])
def test_each_classifier_detects_cortical_thickness_internally_and_on_another_scanner(
    run_training, save_table, name
):
    training_table, external_table = (
        simulate_cohort("nested-classifiers", patient_count=79, seed=seed, effect_size=1.3)
        for seed in (1, 2)
    )
    external_table = external_table.with_columns(pl.col("^region.*$") * 1.2 + 0.4)
    settings = SMALL_GRIDS | {"classifiers": [name]}

    result = run_training(
        "nested-classifiers", training_table, settings, external=save_table(external_table)
    ).result

    assert result.skill
    assert result.statistics["external"][name].auc.low > 0.65
    # Without ComBat, every patient of the second scanner would be classified as a responder.
    assert result.statistics["external"][name].rates.specificity > 0.55


def test_a_scanner_effect_passes_cross_validation_and_fails_externally(run_training, save_table):
    """Scanner confounds the training data: one adds thickness and scanned most responders."""
    training_table, external_table = (
        simulate_cohort("nested-classifiers", patient_count=patient_count, seed=seed, effect_size=0)
        for patient_count, seed in ((79, 1), (64, 2))
    )
    first_scanner_mask = np.random.default_rng(0).random(79) < np.where(
        training_table["outcome"], 0.85, 0.15
    )
    training_table = training_table.with_columns(
        pl.col("^region.*$") + pl.Series(0.3 * first_scanner_mask)
    )
    settings = SMALL_GRIDS | {"classifiers": ["elastic-net"]}

    training = run_training(
        "nested-classifiers", training_table, settings, external=save_table(external_table)
    )

    statistics = training.result.statistics
    assert statistics["internal_skill"]
    assert statistics["internal"]["elastic-net"].auc > 0.75
    assert statistics["external"]["elastic-net"].auc.low < 0.5
    assert not training.result.skill
    assert training.report.verdict.startswith("It showed no skill.")


NOISE_CASES = {
    "plsr-treatment-choice": (
        248,
        {"permutations": 20, "max_components": 2, "outer_folds": 3, "item_counts": []},
    ),
    "prognostic-index": (
        85,
        SMALL_FOREST | {"permutation_bootstraps": 10, "permutation_trees": 20, "folds": 3},
    ),
    "logistic-risk": (1571, {"compare": [], "folds": 2, "inner_folds": 2}),
    "nested-classifiers": (
        79,
        SMALL_GRIDS | {"classifiers": ["svm"], "svm_costs": [1], "folds": 2},
    ),
}


@pytest.mark.parametrize("method", NOISE_CASES)
def test_noise_at_the_papers_sample_size_shows_no_skill(run_training, method):
    """At a false-positive rate of 5%, more than 3 positives in 20 has a probability of 1.6%."""
    patient_count, settings = NOISE_CASES[method]

    results = [
        run_training(
            method,
            simulate_cohort(method, patient_count=patient_count, seed=seed, effect_size=0),
            settings,
            seed=seed,
        ).result
        for seed in range(20)
    ]

    assert all(result.is_tested for result in results)
    assert sum(result.skill for result in results) <= 3


def test_treatment_main_effect_without_moderation_shows_no_skill(run_training):
    patient_count, settings = NOISE_CASES["plsr-treatment-choice"]
    # Severity predicts the outcome on every arm, and medication is three points better for all.
    outcome = pl.col("outcome") + pl.col("qids-sr.4") - 3 * (pl.col("arm") != "cbt")
    tables = (
        simulate_cohort(
            "plsr-treatment-choice", patient_count=patient_count, seed=seed, effect_size=0
        )
        for seed in range(12)
    )

    results = [
        run_training("plsr-treatment-choice", table.with_columns(outcome.clip(0)), settings).result
        for table in tables
    ]

    assert sum(result.skill for result in results) <= 2
