"""Tests the validation metrics, the validation report, and recalibration."""

import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from cds_service.content.loading import BUNDLED_CONTENT_DIRECTORY, load_content
from cds_service.domain.errors import InputError
from cds_service.learning.benefit import compare_matched_groups, estimate_treatment_benefit
from cds_service.learning.release.publishing import release_model
from tests.support.browser import find_wcag_violations, has_horizontal_overflow, launch_chromium
from tests.support.charts import (
    PERLIS_MODEL_ID,
    PERLIS_RISK,
    WANG_MODEL_ID,
    assess_chart,
    build_perlis_chart,
    get_findings_by_code,
)
from tests.support.patient_tables import simulate_complete_rows
from tests.support.validation import CHOICE_MODEL_ID, simulate_unflagged_cohort


def simulate_perlis_table(row_count, seed, shift=0.0, slope=1.0):
    """Returns rows with `risk` from Perlis's Table 1, and outcomes at `shift + slope * logit`."""
    table = simulate_complete_rows(PERLIS_MODEL_ID, row_count=row_count, seed=seed)
    terms = [
        0.107 * pl.col("qids_total") + 0.138 * pl.col("qids_middle_insomnia") - 3.020,
        0.073 * pl.col("qids_late_insomnia")
        + 0.129 * pl.col("qids_energy")
        + 0.076 * pl.col("family_impact"),
        0.0001 * pl.col("education_years") ** 2 - 0.06 * pl.col("education_years"),
        0.235 * (pl.col("sex") == "male") - 0.297 * (pl.col("marital_status") == "married"),
        0.179 * (pl.col("episodes") >= 2),
    ]
    indicator_weights = {"race_black": 0.343, "ptsd": 0.264, "witnessed_trauma": 0.164}
    indicator_weights |= {"experienced_trauma": 0.170, "psychosis_screen": 0.240}
    terms += [weight * (pl.col(name) == "true") for name, weight in indicator_weights.items()]
    logit = table.select(pl.sum_horizontal(terms)).to_series().to_numpy()
    rng = np.random.default_rng([seed, 1])
    outcome = rng.random(row_count) < special.expit(shift + slope * logit)
    return table.with_columns(
        risk=special.expit(logit), outcome=outcome.astype(int), age=rng.integers(18, 76, row_count)
    )


def test_published_model_metrics_match_other_libraries(run_validation, disabled_plots):
    table = simulate_perlis_table(row_count=800, seed=1)
    risks, outcome = table["risk"].to_numpy(), table["outcome"].to_numpy()

    result = run_validation(PERLIS_MODEL_ID, table)

    document = json.loads(result.report.with_suffix(".json").read_text())
    risk = document["risk"]
    calibration_fit = sm.GLM(
        outcome, sm.add_constant(special.logit(risks)), sm.families.Binomial()
    ).fit()
    treated_mask = risks >= 0.3
    net_benefit = (outcome[treated_mask].sum() - (1 - outcome[treated_mask]).sum() * 3 / 7) / 800
    assert risk["auc"]["value"] == pytest.approx(roc_auc_score(outcome, risks), abs=1e-4)
    assert risk["brier"]["value"] == pytest.approx(brier_score_loss(outcome, risks))
    assert risk["line"]["slope"]["low"] == pytest.approx(calibration_fit.conf_int()[1, 0], abs=1e-5)
    assert risk["decision_curve"][29]["model"] == pytest.approx(net_benefit)
    assert document["refusals"] == []
    deciles = (
        table.sort("risk").select("outcome", "risk", n=pl.int_range(800) // 80).group_by("n").sum()
    )
    observed_events, expected_events = (deciles[name].to_numpy() for name in ("outcome", "risk"))
    chi_square_result = stats.chisquare(
        [*observed_events, *(80 - observed_events)],
        [*expected_events, *(80 - expected_events)],
        ddof=9,
    )
    assert list(risk["hosmer_lemeshow"].values()) == pytest.approx(
        [chi_square_result[0], 10, chi_square_result[1]]
    )
    groups = {subgroup["group"]: subgroup for subgroup in document["subgroups"]}
    for name, row_filter in {
        "male": pl.col("sex") == "male",
        "black": pl.col("race_black") == "true",
        "65 or over": pl.col("age") >= 65,
    }.items():
        subgroup_table = table.filter(row_filter)
        expected = (
            len(subgroup_table),
            roc_auc_score(subgroup_table["outcome"], subgroup_table["risk"]),
        )
        assert (groups[name]["patients"], groups[name]["skill"]["value"]) == pytest.approx(
            expected, abs=1e-3
        )


def test_nothing_is_imputed_and_a_known_range_can_determine_a_prediction(
    run_validation, disabled_plots
):
    table = simulate_perlis_table(row_count=200, seed=1).with_row_index()
    row = pl.col("index")
    table = table.with_columns(
        outcome=pl.when(row >= 10).then("outcome"),
        episodes=pl.when(row >= 50).then("episodes"),
        known_ranges=pl.when(row >= 35).then(pl.lit("episodes=2..99")),
    )

    validation = run_validation(PERLIS_MODEL_ID, table).validation

    counts = validation.completeness
    assert (counts.without_outcome, counts.without_prediction, validation.patients) == (10, 25, 165)
    assert counts.missing["episodes"] == 40


def test_wang_model_can_be_validated(run_validation, disabled_plots):
    table = simulate_complete_rows(WANG_MODEL_ID, row_count=200).with_columns(
        outcome=pl.col("episodes") >= 3
    )
    assert run_validation(WANG_MODEL_ID, table).validation.risk.auc.value > 0.5


def test_a_recalibration_is_a_new_version_that_needs_new_patients(run_validation, disabled_plots):
    first_table, second_table = (
        simulate_perlis_table(row_count=3000, seed=seed, shift=-1.4, slope=0.7) for seed in (1, 2)
    )

    original_result = run_validation(PERLIS_MODEL_ID, first_table, recalibration=True)
    directory = original_result.report.parent / "recalibrated"

    assert "too high here" in original_result.refusals[0]
    assert not (directory / "validation.json").exists()
    overlapping_result, independent_result = (
        run_validation(directory, first_table),
        run_validation(directory, second_table),
    )
    assert overlapping_result.validation.risk.line.slope.value == pytest.approx(1, abs=1e-6)
    assert overlapping_result.refusals[0].startswith("3,000 of the table's patients")
    assert independent_result.refusals == []
    assert abs(independent_result.validation.risk.bias.value) < 0.03


def test_published_model_gives_the_same_estimate_after_release(
    run_validation, disabled_plots, content, write_overlay
):
    site_directory = write_overlay("")
    release_model(
        run_validation(PERLIS_MODEL_ID, simulate_perlis_table(row_count=400, seed=1)).report.parent,
        site_directory,
        content,
    )

    result = assess_chart(build_perlis_chart(), content=load_content(site_directory))

    assert result.predictions[PERLIS_MODEL_ID].estimate == pytest.approx(PERLIS_RISK, abs=1e-6)
    [card] = (finding for finding in result.findings if finding.code == "trdrisk")
    assert "Validated here in 400 patients" in card.detail
    assert "not validated here" not in card.detail
    assert (
        "not validated here"
        in get_findings_by_code(build_perlis_chart(), content=content)["trdrisk"].detail
    )


def test_site_defined_model_is_unavailable_until_released(
    run_validation, disabled_plots, write_overlay
):
    site_directory = write_overlay(
        (BUNDLED_CONTENT_DIRECTORY / f"models/{PERLIS_MODEL_ID}.yaml").read_text(),
        "models/ours.yaml",
    )
    unreleased_content = load_content(site_directory)

    release_model(
        run_validation(
            "ours", simulate_perlis_table(row_count=400, seed=1), content=unreleased_content
        ).report.parent,
        site_directory,
        unreleased_content,
    )

    statuses = [
        assess_chart(build_perlis_chart(), content=content).predictions["ours"].status
        for content in (unreleased_content, load_content(site_directory))
    ]
    assert statuses == ["unavailable", "estimated"]


def test_purely_prognostic_rule_shows_no_benefit_with_unequal_arms():
    """Severe cases are recommended CBT, two thirds receive medication, and neither is better."""
    rng = np.random.default_rng(0)
    severity = rng.normal(size=3000)
    recommendations = np.where(severity > 0, "cbt", "medication")
    received = rng.choice(["cbt", "medication"], 3000, p=[1 / 3, 2 / 3])
    outcome = 10 + 4 * severity + rng.normal(size=3000)

    benefit = estimate_treatment_benefit(recommendations, received, outcome).overall

    assert benefit.low < 0 < benefit.high
    assert (
        compare_matched_groups(recommendations, received, outcome, outcome <= 7).hedges_g.low > 0.2
    )


def test_the_benefit_of_one_recommendation_has_welchs_interval():
    rng = np.random.default_rng(0)
    cbt_outcomes, drug_outcomes = rng.normal(8, 2, 15), rng.normal(11, 5, 40)
    received = np.repeat(["cbt", "medication"], [15, 40])

    benefit = estimate_treatment_benefit(
        np.full(55, "cbt"), received, np.concatenate([cbt_outcomes, drug_outcomes])
    ).overall

    welch_interval = stats.ttest_ind(
        drug_outcomes, cbt_outcomes, equal_var=False
    ).confidence_interval()
    assert (benefit.low, benefit.high) == pytest.approx(tuple(welch_interval))


@pytest.mark.parametrize(
    ("corrupt_table", "cause"),
    [
        (lambda frame: frame.head(12), "At least 20"),
        (lambda frame: frame.with_columns(outcome=0), "must vary"),
        (lambda frame: frame.with_columns(outcome=pl.int_range(100) < 4), "4 with the event"),
        (lambda frame: frame.drop("ptsd"), "no column for ptsd"),
        (lambda frame: frame.drop("outcome"), "no column outcome"),
        (lambda frame: frame.with_columns(ptsd=None), r"Most often missing: ptsd \(100\)"),
        (lambda frame: pl.concat([frame, frame.head(1)]), "rows 2 and 102 have the same patient"),
    ],
)
def test_invalid_validation_table_raises_an_error_that_names_the_cause(
    run_validation, corrupt_table, cause
):
    with pytest.raises(InputError, match=cause):
        run_validation(PERLIS_MODEL_ID, corrupt_table(simulate_perlis_table(row_count=100, seed=1)))


def test_a_model_without_coefficients_is_refused(run_validation):
    with pytest.raises(InputError, match="has no coefficients"):
        run_validation(CHOICE_MODEL_ID, simulate_perlis_table(row_count=100, seed=1))


def test_reports_are_self_contained_accessible_and_escape_user_text(
    run_validation, train_quick_model
):
    risk_result = run_validation(
        PERLIS_MODEL_ID,
        simulate_perlis_table(row_count=200, seed=1).with_columns(race=pl.lit("<b>x</b>")),
    )
    choice_result = run_validation(
        train_quick_model("plsr-treatment-choice"),
        simulate_unflagged_cohort("plsr-treatment-choice", patient_count=200, seed=2),
    )

    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 800}, bypass_csp=True)
        requested_urls = []
        page.on("request", lambda request: requested_urls.append(request.url))
        for result in (choice_result, risk_result):
            page.goto(result.report.as_uri())
            assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
            assert not has_horizontal_overflow(page)
            assert find_wcag_violations(page) == []
        assert "Race: <b>x</b>" in page.inner_text("main")
    assert [url for url in requested_urls if not url.startswith(("file:", "data:"))] == []
