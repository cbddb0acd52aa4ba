"""Tests each method on public tables of real patients. These models are not for clinical use."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from cds_service.learning.combat import harmonize_batch


def test_treatment_choice_runs_on_help_and_finds_no_moderator_of_a_linkage_clinic(
    read_public_table, run_training
):
    settings = {
        "therapy_arm": 0,
        "medication_arms": [1],
        "remission_at_most": 15,
        "permutations": 20,
        "max_components": 5,
    }
    column_options = {"id_column": "ID", "outcome": "CES_D_6", "arm": "GROUP"}

    training = run_training(
        "plsr-treatment-choice",
        read_public_table("help_rct"),
        settings,
        predictors=["B*", "F1*"],
        **column_options,
    )

    assert len(training.model.columns) == 56
    assert [arm.components for arm in training.result.statistics["arms"]] == [1, 1]
    assert all(arm.correlation.low > 0 for arm in training.result.statistics["arms"])
    assert not training.result.skill


def test_treatment_choice_runs_on_woodworths_four_arms(read_public_table, run_training):
    visits = read_public_table("woodworth_rct").unique(
        ["id", "occasion"], keep="first", maintain_order=True
    )
    follow_up_scores = visits.filter(occasion=1).select("id", outcome="cesdTotal")
    table = visits.filter(occasion=0).join(
        follow_up_scores, on="id", how="left", maintain_order="left"
    )
    settings = {
        "therapy_arm": 4,
        "medication_arms": [1, 2, 3],
        "remission_at_most": 15,
        "permutations": 0,
        "max_components": 5,
    }

    training = run_training(
        "plsr-treatment-choice",
        table,
        settings,
        id_column="id",
        arm="intervention",
        predictors=["cesd0*", "cesd1*", "cesd20"],
    )

    assert training.model.choice.arms == {"4": "cbt", **dict.fromkeys("123", "medication")}
    assert training.model.training.patients == len(follow_up_scores)
    assert all(arm.correlation.value > 0.2 for arm in training.result.statistics["arms"])


@pytest.mark.parametrize("area", ["trapezoid", "spline"])
def test_the_score_after_treatment_is_prognostic_in_beat_the_blues(
    read_public_table, run_training, area
):
    table = read_public_table("beat_the_blues").with_row_index("patient")
    settings = {"trees": 300, "min_node": 8, "permutations": 20, "permutation_trees": 50}

    training = run_training(
        "prognostic-index", table, settings | {"area": area}, outcome="bdi.3m@3,bdi.5m@5,bdi.8m@8"
    )

    assert training.model.training.patients == 52
    assert "bdi.2m" in training.model.input_names
    assert training.result.skill


def test_the_prognostic_index_runs_on_enrichd_with_missed_visits(read_public_table, run_training):
    table = (
        read_public_table("enrichd_cbt_bdi")
        .group_by(patient="ID", maintain_order=True)
        .agg(
            *(
                pl.col("BDI").filter(pl.col("time") // 30 == month).mean().alias(f"month_{month}")
                for month in (0, 1, 2)
            ),
            outcome=pl.col("BDI").filter(pl.col("time") >= 90).mean(),
        )
    )
    settings = {"trees": 50, "imputation_trees": 5, "permutations": 0, "folds": 2}

    training = run_training("prognostic-index", table, settings)

    assert "month_2" in training.model.input_names
    assert training.result.statistics["nested"].correlation.low > 0.5
    assert 0 < training.result.statistics["imputation_error"]["nrmse"] < 1


def test_sex_classifier_generalizes_to_another_openneuro_site(
    read_public_table, run_training, save_table
):
    sites = read_public_table("openneuro_multisite_freesurfer").rename(
        {"sub_id": "patient", "sex": "outcome"}
    )
    training_table, external_table = (sites.filter(site=site) for site in ("ds003826", "ds000222"))
    settings = {"classifiers": ["svm"], "svm_costs": [1], "elastic_net_steps": 2, "repeats": 1}
    settings |= {"permutations": 20, "folds": 3, "inner_folds": 2}

    training = run_training(
        "nested-classifiers", training_table, settings, external=save_table(external_table)
    )

    statistics, model = training.result.statistics, training.model
    assert training.result.skill
    assert len(statistics["harmonized"]) == 1 + 18 + 150
    assert "age" not in statistics["harmonized"]
    # The reference is scikit-learn's SVC, with per-site standardization instead of ComBat.
    x, x_external = (
        scale(table.drop("patient", "site", "outcome").to_numpy())
        for table in (training_table, external_table)
    )
    reference_scores = (
        SVC(class_weight="balanced").fit(x, training_table["outcome"]).decision_function(x_external)
    )
    external_auc = statistics["external"]["svm"].auc
    assert external_auc.value == pytest.approx(
        roc_auc_score(external_table["outcome"], reference_scores), abs=0.05
    )
    assert external_auc.low > 0.5
    # `model.harmonization` is sufficient to harmonize a new table.
    x_batch = external_table.select(list(model.harmonization)).to_numpy()
    means, sds = np.array(list(model.harmonization.values())).T
    assert np.abs((harmonize_batch(x_batch, means, sds).mean(axis=0) - means) / sds).max() < 0.5


@pytest.mark.parametrize("model_id", ["trd-perlis-2013", "recurrence-wang-2014"])
def test_early_improvement_predicts_response_in_the_antidepressant_trial(
    read_public_table, run_training, model_id
):
    visits = read_public_table("antidepressant_hamd17")
    responded = pl.col("HAMDTL17") <= pl.col("BASVAL") / 2
    week_6 = visits.filter(VISIT=7).select("PATIENT", outcome=responded)
    table = visits.filter(VISIT=5).join(week_6, on="PATIENT", maintain_order="left")
    early_predictors = ["THERAPY", "GENDER", "BASVAL", "CHANGE", "PGIIMP", "HAMATOTL"]

    training = run_training(
        "logistic-risk", table, {"folds": 5}, predictors=early_predictors, model_id=model_id
    )

    assert training.model.training.patients == 128
    assert {"CHANGE", "PGIIMP"} & set(training.model.input_names)
    assert training.result.skill
