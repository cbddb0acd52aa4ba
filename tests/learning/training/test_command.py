"""Tests the `train` command, and its handling of invalid or misleading tables."""

import json

import polars as pl
import pytest
from scipy.special import logit
from typer.testing import CliRunner

from cds_service.cli.app import app
from cds_service.domain.errors import InputError
from cds_service.learning.simulation import simulate_cohort
from cds_service.learning.training.runner import train_model
from cds_service.prediction.evaluator import ModelEvaluator

NO_SELECTION_SETTINGS = {"selection": "none", "compare": [], "folds": 2}
QUICK_CHOICE_SETTINGS = {
    "permutations": 0,
    "max_components": 2,
    "outer_folds": 2,
    "item_counts": [],
}
OPTIONS_BY_METHOD = {
    "logistic-risk": "--set folds=2 --set compare=[svm]",
    "plsr-treatment-choice": "--arm arm --randomized --set permutations=20 --set outer-folds=2",
    "prognostic-index": "--set trees=200 --set permutations=20 --set permutation_trees=20",
    "nested-classifiers": "--set classifiers=[svm] --set repeats=1 --set permutations=20 "
    "--set folds=2 --set svm_costs=[1] --set elastic_net_steps=2",
}


def run_train_command(method, table, output_directory, options):
    common_options = [
        "--outcome",
        "Outcome",
        "--id",
        "patient",
        "--out",
        str(output_directory),
        "--cores",
        "1",
    ]
    result = CliRunner().invoke(
        app,
        ["train", method, str(table), *common_options, *options.split()],
        catch_exceptions=False,
    )
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def risk_table():
    return simulate_cohort("logistic-risk", patient_count=120, seed=1)


@pytest.mark.parametrize("method", OPTIONS_BY_METHOD)
def test_each_method_writes_a_model_and_a_self_contained_report(method, save_table, tmp_path):
    markup_column = pl.lit("same").alias("<b>ward</b>")
    cohort = simulate_cohort(method, patient_count=200, seed=3, effect_size=1.5).with_columns(
        markup_column
    )

    output = run_train_command(
        method, save_table(cohort), tmp_path / "out", OPTIONS_BY_METHOD[method]
    )

    page = (tmp_path / "out/training.html").read_text()
    assert output.startswith("Simulated data. It beat chance in held-out patients.")
    assert json.loads((tmp_path / "out/training.json").read_text())["skill"]
    assert 'src="data:image/' in page
    assert "It was fitted to the column Outcome," in page
    assert "Not used (constant): &lt;b&gt;ward" in page
    assert not any("simulated-3-" in file.read_text() for file in (tmp_path / "out").iterdir())


@pytest.mark.usefixtures("_disabled_reports")
def test_every_format_gives_the_same_model(risk_table, tmp_path, content):
    risk_table.write_csv(tmp_path / "t.csv")
    risk_table.write_csv(tmp_path / "t.tsv", separator="\t")
    risk_table.write_excel(tmp_path / "t.xlsx")
    risk_table.write_parquet(tmp_path / "t.parquet")
    options = {"outcome": "outcome", "id_column": "patient", "cores": 1, "content": content}

    first_model, *other_models = (
        train_model(
            "logistic-risk",
            file,
            output_directory=tmp_path / "out",
            settings=NO_SELECTION_SETTINGS,
            **options,
        ).model
        for file in sorted(tmp_path.glob("t.*"))
    )

    assert [model.outputs for model in other_models] == [first_model.outputs] * 3


@pytest.mark.usefixtures("_disabled_reports")
def test_result_depends_on_the_seed_and_not_on_the_core_count(run_training, risk_table):
    one_core_auc, two_core_auc, reseeded_auc = (
        run_training(
            "logistic-risk", risk_table, NO_SELECTION_SETTINGS, cores=cores, seed=seed
        ).result.statistics["auc"]
        for cores, seed in ((1, 4), (2, 4), (1, 5))
    )

    assert one_core_auc == two_core_auc != reseeded_auc


@pytest.mark.parametrize(
    ("corrupt_table", "message"),
    [
        (lambda frame: frame.head(12), "only 12. At least 20"),
        (lambda frame: frame.with_columns(outcome=1), "all have the outcome 1"),
        (lambda frame: frame.with_columns(outcome=pl.int_range(120) < 4), "4 with the event"),
        (lambda frame: frame.rename({"outcome": "outcomes"}), "no column outcome"),
        (
            lambda frame: frame.with_columns(patient=pl.int_range(120) // 2),
            "rows 2 and 3 have the same",
        ),
        (lambda frame: frame.with_columns(dose=pl.format("{}-", "age")), "row 2, column dose"),
        (lambda frame: frame.with_columns(cost=pl.format("{},000", "age")), "row 2, column cost"),
        (
            lambda frame: frame.with_columns(ward=pl.Series(["a.", "b", "a"] * 40)),
            "'a' and 'a.' look",
        ),
    ],
)
def test_invalid_table_raises_an_error_that_names_the_cause(
    run_training, risk_table, corrupt_table, message
):
    with pytest.raises(InputError, match=message):
        run_training("logistic-risk", corrupt_table(risk_table), NO_SELECTION_SETTINGS)


@pytest.mark.usefixtures("_disabled_reports")
def test_unused_columns_and_rare_levels_produce_warnings(run_training, risk_table):
    risk_table = risk_table.with_columns(
        seen=pl.format("01.02.19{}", "age"), ward=pl.Series(["east"] * 60 + ["west"] * 59 + ["wst"])
    )

    warnings = " ".join(
        run_training("logistic-risk", risk_table, NO_SELECTION_SETTINGS).report.warnings
    )

    assert "Not used (text with more than 12 values): seen." in warnings
    assert "The column ward has a value that fewer than 3" in warnings


@pytest.mark.usefixtures("_disabled_reports")
@pytest.mark.parametrize("label", ["placebo", "CBT + sertraline", "lithium", "2"])
def test_unknown_arm_counts_as_medication_only_if_declared(run_training, label):
    trial = simulate_cohort("plsr-treatment-choice", patient_count=150, seed=1)
    trial = trial.with_columns(pl.col("arm").replace("duloxetine", label))

    with pytest.raises(InputError, match="not known to be an antidepressant"):
        run_training("plsr-treatment-choice", trial, QUICK_CHOICE_SETTINGS)
    training = run_training(
        "plsr-treatment-choice", trial, QUICK_CHOICE_SETTINGS | {"medication_arms": [label]}
    )

    assert sorted(training.model.choice.arms.values()) == ["cbt", "medication", "medication"]
    assert training.report.verdict.startswith("Its skill was not tested")
    assert "not declared randomised" in training.report.verdict


@pytest.mark.usefixtures("_disabled_reports")
def test_unseen_level_is_not_scored_as_the_reference_level(run_training, risk_table, content):
    model = run_training(
        "logistic-risk",
        risk_table.select("patient", "marital_status", "outcome"),
        NO_SELECTION_SETTINGS,
    ).model

    def predict_log_odds(status):
        values = {"marital_status": frozenset({status})}
        return logit(ModelEvaluator(model, content).predict(values).estimate)

    rates = risk_table.select(pl.col("outcome").mean().over("marital_status")).to_numpy()
    assert predict_log_odds("widowed") == pytest.approx(logit(rates).mean())
    assert predict_log_odds("widowed") > predict_log_odds("married") + 0.1
    assert "partnered or separated or widowed" in " ".join(model.limits)


@pytest.mark.usefixtures("_disabled_reports")
@pytest.mark.parametrize("heading", ["", "Unnamed: 0", "...1"])
def test_row_number_column_is_not_used_as_a_predictor(run_training, heading):
    noise = simulate_cohort("logistic-risk", patient_count=120, seed=1, effect_size=0).sort(
        "outcome"
    )
    assert not run_training(
        "logistic-risk", noise.with_row_index(heading), NO_SELECTION_SETTINGS
    ).result.skill


@pytest.mark.usefixtures("_disabled_reports")
@pytest.mark.parametrize("code", [99, -9])
def test_missing_value_code_is_not_read_as_an_outcome_score(run_training, code):
    trial = simulate_cohort("plsr-treatment-choice", patient_count=150, seed=1)
    trial[3, "outcome"] = code
    message = f"row 5: the outcome {code} is not a HAM-D-17 score, from 0 to 52"

    with pytest.raises(InputError, match=message):
        run_training("plsr-treatment-choice", trial, QUICK_CHOICE_SETTINGS)
    research_training = run_training(
        "plsr-treatment-choice", trial.rename({"qids-sr.1": "own"}), QUICK_CHOICE_SETTINGS
    )

    assert message in research_training.report.warnings[0]


@pytest.mark.usefixtures("_disabled_reports")
def test_retraining_deletes_the_old_validation_and_does_not_overwrite_a_release(
    run_training, risk_table, tmp_path
):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/validation.html").write_text("It can be released.")
    run_training("logistic-risk", risk_table, NO_SELECTION_SETTINGS)
    assert not (tmp_path / "out/validation.html").exists()

    (tmp_path / "out/release.json").touch()
    with pytest.raises(InputError, match="holds a released model"):
        run_training("logistic-risk", risk_table, NO_SELECTION_SETTINGS)
