"""Tests the numerical routines against stored outputs of R."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from cds_service.learning import metrics
from cds_service.learning.combat import harmonize_batch
from cds_service.learning.training.prognostic_index import model_forest
from cds_service.learning.training.prognostic_index.elimination import eliminate_backward
from cds_service.learning.training.treatment_choice import pls


@pytest.fixture(scope="module")
def r_results(shared_directory):
    return json.loads((shared_directory / "data/tables/reference/r_results.json").read_text())


@pytest.fixture(scope="module")
def beat_the_blues_data(read_public_table):
    table = read_public_table("beat_the_blues").drop_nulls()
    levels = {"drug": "Yes", "length": ">6m", "treatment": "TAU"}
    x = table.select(
        *(pl.col(name) == level for name, level in levels.items()), "bdi.pre", "bdi.2m"
    )
    y = np.sqrt(table.select("bdi.3m", "bdi.5m", "bdi.8m").mean_horizontal().to_numpy())
    return x.cast(pl.Float64), y


@pytest.mark.parametrize("group", [0, 1])
def test_pls_coefficients_and_cross_validated_error_match_r_pls(
    read_public_table, r_results, group
):
    expected_table = read_public_table("reference/pls_help_coefficients")
    items = expected_table["term"][1:].to_list()
    rows = (
        read_public_table("help_rct")
        .filter(GROUP=group)
        .select("CES_D_6", *items)
        .drop_nulls()
        .to_numpy()
    )
    x, y = rows[:, 1:].astype(float), rows[:, :1].T.astype(float)

    for component_count in (1, 2):
        intercept, slopes = pls.fit_path(x, y, 5).get_coefficients(np.array([component_count]))
        expected = expected_table[f"group{group}_ncomp{component_count}"].to_list()
        assert [*intercept, *slopes[0]] == pytest.approx(expected, abs=1e-10)
    errors = pls.compute_rmse(pls.cross_validate(x, y, np.arange(len(x)) % 5, 5), y)
    expected = r_results["pls"][f"group{group}"]["rmsep_cv_ncomp_0_to_5"][1:]
    assert errors[0] == pytest.approx(expected, abs=1e-8)


def test_a_trained_logistic_model_matches_glm(read_public_table, r_results, run_training):
    table = (
        read_public_table("birthwt")
        .with_row_index("patient")
        .rename({"low": "outcome", "age": "years"})
    )
    table = table.with_columns(pl.format("race{}", "race").alias("race"))

    training = run_training(
        "logistic-risk", table, {"selection": "none", "compare": []}, ignore=["ftv", "bwt"]
    )

    output, statistics = training.model.outputs["risk"], training.result.statistics
    coefficients = [output.intercept, *(term.coefficient for term in output.terms)]
    assert coefficients == pytest.approx(
        list(r_results["logistic"]["coefficients"].values()), abs=1e-6
    )
    for key in ("model_chi2", "df", "heuristic_shrinkage"):
        assert statistics[key] == pytest.approx(r_results["logistic"][key], abs=1e-8)


def test_auc_hosmer_lemeshow_and_youden_match_proc_and_resource_selection(
    read_public_table, r_results
):
    table, expected = read_public_table("birthwt"), r_results["logistic"]
    races = ((pl.col("race") == race).alias(f"race{race}") for race in (2, 3))
    x = table.select("age", "lwt", *races, "smoke", "ptl", "ht", "ui").cast(pl.Float64).to_numpy()
    intercept, *slopes = expected["coefficients"].values()
    risks, y = expit(intercept + x @ slopes), table["low"].to_numpy()

    goodness_of_fit = metrics.compute_hosmer_lemeshow(risks, y, in_sample=True)

    assert goodness_of_fit.chi2 == pytest.approx(expected["hosmer_lemeshow_chi2"], abs=1e-6)
    assert goodness_of_fit.p == pytest.approx(expected["hosmer_lemeshow_p"], abs=1e-6)
    assert metrics.estimate_auc(risks, y).value == pytest.approx(expected["auc"], abs=1e-8)
    assert vars(metrics.find_youden_cut_point(risks, y)) == pytest.approx(
        expected["youden"], abs=1e-8
    )


def test_backward_elimination_matches_step_aic(beat_the_blues_data, r_results):
    x, y = beat_the_blues_data

    retained_mask, slopes = eliminate_backward(
        x.to_numpy(), y, np.arange(len(y))[None], np.arange(5)
    )

    assert np.array(x.columns)[retained_mask[0]].tolist() == ["drug", "bdi.pre", "bdi.2m"]
    intercept = y.mean() - x.to_numpy().mean(axis=0) @ slopes[0]
    expected = list(r_results["backward_aic"]["coefficients"].values())
    assert [intercept, *slopes[retained_mask]] == pytest.approx(expected, abs=1e-9)


def test_root_node_statistics_and_split_match_lmtree(beat_the_blues_data, r_results):
    (x, y), expected = beat_the_blues_data, r_results["model_based_tree"]
    root_mask = np.ones((1, len(y)), dtype=bool)

    for column in x:
        is_categorical = not column.name.startswith("bdi")
        statistic, p_values = model_forest.compute_instability(
            column.to_numpy(), is_categorical, y, root_mask, 15
        )
        assert statistic[0] == pytest.approx(expected["root_statistic"][column.name], abs=1e-8)
        # For a numeric variable, R approximates the same tail probability by a different formula.
        tolerance = 1e-8 if is_categorical else 0.2
        assert p_values[0] == pytest.approx(expected["root_p"][column.name], rel=tolerance)
    left_mask = model_forest.find_best_split(x["bdi.2m"].to_numpy(), False, y, root_mask, 15)[0]
    assert x["bdi.2m"].filter(left_mask).max() == expected["root_split_bdi.2m_at_most"]


def test_combat_matches_sva_given_only_reference_means_and_sds(read_public_table):
    expected = read_public_table("reference/combat_ds000222").drop("sub_id")
    sites = read_public_table("openneuro_multisite_freesurfer")
    x_reference, x_batch = (
        sites.filter(site=site).select(expected.columns).to_numpy()
        for site in ("ds003826", "ds000222")
    )

    x_harmonized = harmonize_batch(x_batch, x_reference.mean(axis=0), x_reference.std(axis=0))

    x_standardized = (x_harmonized - x_reference.mean(axis=0)) / x_reference.std(axis=0, ddof=1)
    assert x_standardized == pytest.approx(expected.to_numpy(), abs=1e-6)
