"""An overlay with its own model ids, `weights` scale, and `diagnosis` and `course` sources.

The expected predictions are computed here from the coefficients in `custom/site/models/`.
"""

import math
from dataclasses import replace

import pytest

from tests.upgrade.support import get_model_status

# The constant, then the weights of the chart's answers: 2 of 0..2, 1 of 0..2 and 4 of 1..4.
WEIGHTED_SCORE = 50 - 6 + 1.25 - 8


def compute_risk(
    *,
    function_score,
    has_insomnia,
    has_chronic_pain,
    local_age,
    local_episodes,
    recently_ill,
    was_medicated,
):
    logit = (
        8
        - 0.25 * function_score
        + 0.8 * has_insomnia
        + 0.6 * has_chronic_pain
        + 0.02 * local_age
        + 0.5 * (local_episodes >= 2)
        + 0.3 * recently_ill
        + 0.7 * was_medicated * has_insomnia
    )
    return 1 / (1 + math.exp(-logit))


def compute_row_risk(row):
    names = "function_score has_insomnia has_chronic_pain local_age local_episodes recently_ill"
    return compute_risk(**{name: float(row[name]) for name in [*names.split(), "was_medicated"]})


def compute_row_score(row):
    age = int(row["local_age"])
    age_band = 3 if age >= 65 else 1 if age >= 40 else 0
    return 30 - 0.25 * float(row["function_score"]) + 2 * (row["sex"] == "male") + 1.5 * age_band


@pytest.fixture(scope="module")
def installation(create_installation):
    return replace(create_installation("authenticated-sqlite"), site="custom/site")


@pytest.fixture(scope="module")
def assessment(installation):
    return installation.assess_chart("custom/chart.json", as_of="2027-01-08")


def test_mappings_check_accepts_the_overlay(installation):
    assert "The overlay is valid." in installation.run_command("mappings", "check").stdout


def test_models_list_shows_the_release_under_a_new_id(installation):
    expected = (
        "released 2027-01-08, version 75f1644e666a: "
        "AUC 0.80 (95% interval 0.71 to 0.87) in 120 patients"
    )
    assert expected in get_model_status(installation, "local-risk")


def test_weights_scale_is_scored(assessment):
    (score,) = [score for score in assessment["scores"] if score["instrument"] == "local-function"]
    assert (score["total"], score["subscales"]["weighted"]) == (2 + 1 + 4, WEIGHTED_SCORE)


@pytest.mark.parametrize(
    ("name", "allowed", "basis"),
    [
        ("function_score", {"low": WEIGHTED_SCORE, "high": WEIGHTED_SCORE}, "recorded"),
        ("has_insomnia", ["true"], "derived"),
        ("has_chronic_pain", ["false"], "assumed"),
        ("local_age", {"low": 46, "high": 46}, "recorded"),
        ("local_episodes", {"low": 2, "high": 999}, "derived"),
        ("recently_ill", ["true"], "derived"),
        ("was_medicated", ["true"], "proxy"),
    ],
)
def test_input_is_read_from_its_source(assessment, name, allowed, basis):
    value = assessment["predictions"]["local-risk"]["inputs"][name]
    assert (value["allowed"], value["basis"]) == (allowed, basis)


def test_released_model_gives_an_estimate_and_a_finding(assessment):
    expected = compute_risk(
        function_score=WEIGHTED_SCORE,
        has_insomnia=True,
        has_chronic_pain=False,
        local_age=46,
        local_episodes=2,
        recently_ill=True,
        was_medicated=True,
    )
    assert assessment["predictions"]["local-risk"]["estimate"] == pytest.approx(expected, rel=1e-12)
    findings = [(finding["code"], finding["indicator"]) for finding in assessment["findings"]]
    assert ("trdrisk", "warning") in findings


def test_unreleased_model_gives_no_prediction_for_a_chart(assessment):
    prediction = assessment["predictions"]["local-score"]
    assert (prediction["status"], prediction["estimate"]) == ("unavailable", None)


@pytest.mark.parametrize(
    ("model_id", "compute_expected"),
    [("local-risk", compute_row_risk), ("local-score", compute_row_score)],
    ids=["released", "unreleased"],
)
def test_score_uses_the_stored_coefficients(installation, model_id, compute_expected):
    rows = installation.export_csv("score", model_id, "custom/patients.csv")

    assert len(rows) == 120
    estimates = [float(row["estimate"]) for row in rows]
    assert estimates == pytest.approx(list(map(compute_expected, rows)), rel=1e-12)
