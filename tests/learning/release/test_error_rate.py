"""Tests that the gate passes 2.5% of validations on noise, at the papers' sample sizes."""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from cds_service.learning.dataset import read_dataset
from cds_service.learning.validation.evaluation import evaluate_model, load_candidate_model
from cds_service.learning.validation.performance import evaluate_treatment_choice
from cds_service.learning.validation.release_gate import find_refusal_reasons
from tests.support.validation import simulate_unflagged_cohort

SEED_COUNT = int(os.environ.get("TEST_NOISE_SEEDS", 200))


@pytest.mark.parametrize(
    ("method", "patient_count"),
    [("logistic-risk", 461), ("prognostic-index", 85), ("plsr-treatment-choice", 64)],
)
def test_gate_passes_noise_at_most_at_its_nominal_rate(
    train_quick_model, content, tmp_path, method, patient_count
):
    candidate = load_candidate_model(str(train_quick_model(method)), content)
    frame = simulate_unflagged_cohort(method, patient_count=patient_count, seed=2)
    frame.write_csv(tmp_path / "table.csv")
    read_options = {"id_column": "patient", "outcome": "outcome", "binary": candidate.is_binary}
    dataset = read_dataset(
        tmp_path / "table.csv", arm="arm" if "arm" in frame else None, **read_options
    )

    def passes_gate(outcome):
        validation = evaluate_model(
            candidate, replace(dataset, outcome=outcome), content, randomized=True
        )[0]
        return not find_refusal_reasons(candidate.model, validation, content)

    # Permuting preserves the mean, so a refusal comes from the interval and not from the bias
    # limit.
    pass_count = sum(
        passes_gate(np.random.default_rng(seed).permutation(dataset.outcome))
        for seed in range(SEED_COUNT)
    )

    print(f"{method}: {pass_count} of {SEED_COUNT}")
    assert passes_gate(dataset.outcome)
    assert 0 < pass_count <= stats.binom.ppf(0.995, SEED_COUNT, 0.025)


@pytest.mark.parametrize("shares", [(0.1, 0.29, 0.61), (0, 0.39, 0.61)])
def test_gate_refuses_random_recommendations_when_one_treatment_is_better_for_everyone(
    train_quick_model, run_validation, disabled_plots, content, shares
):
    """The first `shares` parameter holds the proportions that LoParo reports."""
    method, rng = "plsr-treatment-choice", np.random.default_rng(0)
    model = load_candidate_model(str(train_quick_model(method)), content).model
    validation = run_validation(
        train_quick_model(method), simulate_unflagged_cohort(method, patient_count=248, seed=2)
    ).validation

    def passes_gate():
        recommendations = rng.choice(["cbt", "either", "medication"], 248, p=shares)
        received = rng.choice(["cbt", "medication", "medication"], 248)
        outcome = rng.normal(10 + 2.5 * (received == "cbt"), 6)
        choice = evaluate_treatment_choice(
            recommendations, received, np.full(248, np.nan), outcome, 7
        )
        return not find_refusal_reasons(model, replace(validation, choice=choice), content)

    assert not find_refusal_reasons(model, validation, content)
    assert sum(passes_gate() for _ in range(SEED_COUNT)) <= stats.binom.ppf(
        0.995, SEED_COUNT, 0.025
    )
