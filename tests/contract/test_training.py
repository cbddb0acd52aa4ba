"""`train`, `validate` and the release commands: options, `--set` keys, files and JSON fields.

The tables are random numbers with a simulated effect. They prove nothing clinical.
"""

import json
import math
import random

import pytest
import yaml

from tests.contract import charts
from tests.contract.documented import BELIVEAU, LOPARO, PERLIS, VAN_BRONSWIJK, WANG
from tests.contract.internals import get_training_defaults
from tests.contract.support import (
    read_json,
    run_command,
    select_fields,
    write_csv,
    write_files,
)

METHOD_BY_MODEL = {
    LOPARO: "plsr-treatment-choice",
    VAN_BRONSWIJK: "prognostic-index",
    BELIVEAU: "nested-classifiers",
    WANG: "logistic-risk",
    PERLIS: "logistic-risk",
}
# By model, from each setting to its default and another value, with which training is quick.
TRAINING_SETTINGS = {
    LOPARO: {
        "therapy_arm": ("cbt", "talk"),
        "medication_arms": ([], ["drug"]),
        "max_components": (50, 2),
        "folds": (5, 2),
        "scale": (False, True),
        "remission_at_most": (7, 15),
        "outer_folds": (10, 2),
        "permutations": (199, 3),
        "item_counts": ([5, 10, 20, 40, 80], [1]),
        "items": (None, 2),
    },
    VAN_BRONSWIJK: {
        "area": ("trapezoid", "spline"),
        "imputation_trees": (100, 5),
        "trees": (10000, 20),
        "alpha": (0.1, 0.2),
        "min_node": (15, 10),
        "subsample": (0.632, 0.7),
        "bootstraps": (1000, 10),
        "keep_share": (0.6, 0.5),
        "folds": (5, 2),
        "permutations": (199, 2),
        "permutation_trees": (300, 5),
        "permutation_bootstraps": (100, 5),
    },
    BELIVEAU: {
        "classifiers": (["elastic-net", "random-forest", "svm", "boosting"], ["elastic-net"]),
        "repeats": (25, 1),
        "folds": (5, 2),
        "inner_folds": (5, 2),
        "permutations": (
            {"elastic-net": 1000, "random-forest": 1000, "svm": 100, "boosting": 100},
            1,
        ),
        "bootstraps": (1000, 100),
        "elastic_net_steps": (10, 2),
        "forest_mtry": ([2, 3, 4, 5], [2]),
        "forest_trees": ([1000, 1500, 2000, 2500], [5]),
        "svm_costs": ([0.25, 0.5, 1, 2, 4], [1]),
        "boosting_depths": ([1, 2], [1]),
        "boosting_rates": ([0.3, 0.4], [0.3]),
        "boosting_column_shares": ([0.6, 0.8], [0.8]),
        "boosting_row_shares": ([0.5, 1], [1]),
        "boosting_rounds": ([50, 100], [5]),
        "not_harmonized": ([], ["clinical_score"]),
    },
    WANG: {
        "selection": ("stepwise", "none"),
        "inner_folds": (5, 2),
        "screen_p": (0.005, 0.01),
        "enter_p": (0.05, 0.1),
        "always": (["age", "sex", "episodes"], ["sf12_mcs"]),
        "interactions": (True, False),
        "max_interactions": (4, 1),
        "shrinkage": (True, False),
        "squares": ([], ["age"]),
        "folds": (10, 2),
        "risk_bands": ([0.2, 0.5], [0.3]),
        "compare": (["naive-bayes", "random-forest", "svm"], ["naive-bayes"]),
    },
}
PERLIS_DEFAULT_CHANGES = {
    "selection": "wrapper",
    "always": [],
    "interactions": False,
    "shrinkage": False,
}
DEFAULTS = {
    model_id: {name: default for name, (default, _) in settings.items()}
    for model_id, settings in TRAINING_SETTINGS.items()
}
DEFAULTS[PERLIS] = DEFAULTS[WANG] | PERLIS_DEFAULT_CHANGES
TRAINING_OPTIONS = {
    LOPARO: "--outcome hamd_12 --arm arm --randomized --predictors qids-sr.*,age",
    VAN_BRONSWIJK: "--outcome bdi_3@3,bdi_5@5,bdi_8@8 --predictors bhs.total,age",
    BELIVEAU: "--outcome event --external external.csv --predictors lh_*,clinical_score",
    WANG: f"--outcome event --model {WANG} --predictors sf12_*,age --ignore sf12_pcs",
}


def build_row(generator, patient_id):
    severity, preference = generator.gauss(0, 1), generator.randint(0, 3)
    arm = generator.choice(["talk", "drug"])

    def draw_score(mean, maximum):
        return min(max(round(generator.gauss(mean, 2)), 0), maximum)

    return {
        "patient": patient_id,
        "age": generator.randint(20, 64),
        "arm": arm,
        "qids-sr.1": preference,
        "qids-sr.2": generator.randint(0, 3),
        "hamd_12": draw_score(16 + (preference - 1.5) * (6 if arm == "talk" else -6), 52),
        "bhs.total": draw_score(10 + 4 * severity, 20),
        **{f"bdi_{month}": draw_score(20 + 7 * severity, 63) for month in (3, 5, 8)},
        "sf12_mcs": draw_score(45 - 10 * severity, 100),
        "sf12_pcs": draw_score(45, 100),
        "lh_insula_thickness": round(generator.gauss(3 + severity / 5, 0.1), 3),
        "lh_cuneus_thickness": round(generator.gauss(2, 0.1), 3),
        "clinical_score": draw_score(20, 50),
        "event": int(generator.random() < 1 / (1 + math.exp(-2 * severity))),
    }


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path, generator = tmp_path_factory.mktemp("training"), random.Random(1)
    for name, row_count in (("training", 200), ("external", 400)):
        rows = [build_row(generator, f"{name}-{number}") for number in range(row_count)]
        write_csv(path / f"{name}.csv", rows)
    return path


@pytest.fixture(scope="module")
def train_model(directory):
    """Returns a function that trains a model once, with every setting changed."""

    def train_once(model_id):
        if not (directory / model_id).exists():
            changes = {name: value for name, (_, value) in TRAINING_SETTINGS[model_id].items()}
            # `folds` comes from the site's copy of the model's file, and the rest from --set.
            overlay = f"method: {{settings: {{folds: {changes.pop('folds')}}}}}"
            site = write_files(directory / "site", {f"models/{model_id}.yaml": overlay})
            run_command(
                *["train", METHOD_BY_MODEL[model_id], "training.csv", "--id", "patient"],
                *["--out", model_id, "--seed", 7, "--cores", 1],
                *TRAINING_OPTIONS[model_id].split(),
                *[f"--set={name}={json.dumps(value)}" for name, value in changes.items()],
                cwd=directory,
                CDS_SITE=site,
            )
        return directory / model_id

    return train_once


def validate_model(model_directory, output_directory, *options):
    table = model_directory.parent / "external.csv"
    run_command(
        "validate", model_directory, table, "--id", "patient", "--out", output_directory, *options
    )
    return read_json(output_directory / "validation.json")


def list_file_names(directory):
    return {path.name for path in directory.iterdir()}


@pytest.mark.parametrize("model_id", DEFAULTS)
def test_training_settings_have_the_documented_defaults(model_id):
    actual = get_training_defaults(METHOD_BY_MODEL[model_id], model_id)

    assert select_fields(actual, DEFAULTS[model_id]) == DEFAULTS[model_id]


@pytest.mark.parametrize("model_id", TRAINING_SETTINGS)
def test_train_writes_its_files_and_uses_every_setting(train_model, model_id):
    output_directory = train_model(model_id)

    expected = {name: value for name, (_, value) in TRAINING_SETTINGS[model_id].items()}
    expected_files = {"model.yaml", "training.html", "training.json", "training-ids.json"}
    model = yaml.safe_load((output_directory / "model.yaml").read_bytes())
    assert list_file_names(output_directory) >= expected_files
    assert (
        select_fields(read_json(output_directory / "training.json")["settings"], expected)
        == expected
    )
    assert (model["training"]["model"], model["training"]["seed"]) == (model_id, 7)


def test_misspelt_setting_is_refused_by_name(directory):
    options = ["--outcome", "event", "--id", "patient", "--out", "refused", "--set", "foldz=2"]

    result = run_command(
        "train", "logistic-risk", "training.csv", *options, cwd=directory, expected_status=2
    )

    assert "foldz" in result.stderr


def test_failed_validation_exits_with_0_and_can_recalibrate(train_model, tmp_path):
    model_directory = train_model(WANG)
    options = ["--outcome", "event", "--id", "patient", "--out", tmp_path, "--recalibrate"]

    run_command("validate", model_directory, model_directory.parent / "training.csv", *options)

    assert read_json(tmp_path / "validation.json")["refusals"]
    assert (tmp_path / "recalibrated/model.yaml").exists()
    site = model_directory.parent / "site"
    run_command("models", "release", tmp_path, expected_status=2, CDS_SITE=site)


@pytest.mark.parametrize(
    ("model_id", "options", "finding_code", "resources"),
    [
        (
            LOPARO,
            "--outcome hamd_12 --arm arm --randomized",
            "treatmentchoice",
            [*charts.PERLIS_INCOMPLETE, charts.build_observation("ham-d-17.total", 20, days_ago=5)],
        ),
        (
            VAN_BRONSWIJK,
            "--outcome bdi_3@3,bdi_5@5,bdi_8@8",
            "prognosis",
            [
                charts.build_condition("F32.1", days_ago=110),
                *[
                    charts.build_procedure("228557008", days_ago=days_ago)
                    for days_ago in range(100, 0, -14)
                ],
                charts.build_observation("bdi-ii.total", 30, days_ago=100),
                charts.build_observation("bdi-ii.total", 6, days_ago=2),
                charts.build_observation("bhs.total", 12, days_ago=2),
            ],
        ),
    ],
    ids=["treatmentchoice", "prognosis"],
)
def test_validated_model_is_released_and_withdrawn(
    train_model, tmp_path, model_id, options, finding_code, resources
):
    validation_directory, site = tmp_path / "checked", tmp_path / "site"
    chart_path = tmp_path / "chart.ndjson"
    site.mkdir()
    chart_path.write_text(charts.format_ndjson(charts.build_chart(*resources)))

    assert (
        validate_model(train_model(model_id), validation_directory, *options.split())["refusals"]
        == []
    )
    assert list_file_names(validation_directory) >= {
        "model.yaml",
        "validation.html",
        "validation.json",
    }

    run_command("models", "release", validation_directory, CDS_SITE=site)
    release_files = list_file_names(site / "released" / model_id)
    assert release_files >= {"model.yaml", "validation.json", "release.json"}
    assessment = json.loads(
        run_command("assess", chart_path, "--format", "json", CDS_SITE=site).stdout
    )
    assert finding_code in [finding["code"] for finding in assessment["findings"]]

    run_command("models", "withdraw", model_id, CDS_SITE=site)
    assert not (site / "released" / model_id).exists()
    assert list_file_names(site / "released/.withdrawn")
