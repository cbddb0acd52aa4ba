"""Fixtures that train models with reduced settings, and validate them."""

from itertools import count

import pytest

from cds_service.learning.training.runner import train_model
from cds_service.learning.validation.runner import validate_table
from tests.support.validation import simulate_unflagged_cohort

QUICK_SETTINGS = {
    "logistic-risk": {"selection": "none", "folds": 3, "compare": []},
    "plsr-treatment-choice": {
        "max_components": 3,
        "outer_folds": 3,
        "item_counts": [],
        "permutations": 0,
    },
    "prognostic-index": {"trees": 20, "bootstraps": 20, "folds": 2, "permutations": 0},
    "nested-classifiers": {
        "classifiers": ["elastic-net"],
        "repeats": 1,
        "folds": 2,
        "inner_folds": 2,
        "elastic_net_steps": 2,
        "permutations": 0,
    },
}


@pytest.fixture(scope="session")
def train_quick_model(tmp_path_factory, content):
    """Returns a function that trains a model and gives its directory. Default ones are cached."""
    default_directories = {}

    def train_on_frame(method, frame=None):
        if frame is None:
            if method not in default_directories:
                default_directories[method] = train_on_frame(
                    method, simulate_unflagged_cohort(method, patient_count=300, seed=1)
                )
            return default_directories[method]
        output_directory = tmp_path_factory.mktemp("trained")
        frame.write_csv(output_directory / "table.csv")
        options = {"outcome": "outcome", "id_column": "patient", "cores": 1, "content": content}
        arm = "arm" if "arm" in frame.columns else None
        train_model(
            method,
            output_directory / "table.csv",
            output_directory=output_directory,
            arm=arm,
            settings=QUICK_SETTINGS[method],
            **options,
        )
        return output_directory

    return train_on_frame


@pytest.fixture
def run_validation(tmp_path, content):
    """Returns a function that validates a model id or directory on a data frame."""
    table_indices = count()

    def validate_frame(model, frame, content=content, output_directory=None, **options):
        table = tmp_path / f"table{next(table_indices)}.csv"
        frame.write_csv(table)
        defaults = {"outcome": "outcome", "id_column": "patient"}
        if "arm" in frame.columns:
            defaults |= {"arm": "arm", "randomized": True}
        output_directory = output_directory or table.with_suffix("")
        return validate_table(
            str(model), table, content, output_directory=output_directory, **defaults | options
        )

    return validate_frame


@pytest.fixture
def disabled_plots(monkeypatch):
    """Skips SVG rendering, which takes most of a small validation's time."""
    monkeypatch.setattr("cds_service.plots.to_data_url", lambda figure: "")
