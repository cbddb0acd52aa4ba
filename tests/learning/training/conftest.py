"""Fixtures that read the public tables, and run training on a data frame."""

from itertools import count

import polars as pl
import pytest

from cds_service.learning.training.runner import train_model


@pytest.fixture(scope="session")
def read_public_table(shared_directory):
    return lambda name: pl.read_csv(
        shared_directory / "data/tables" / f"{name}.csv", infer_schema_length=None
    )


@pytest.fixture
def save_table(tmp_path):
    table_indices = count()

    def write_table(frame):
        path = tmp_path / f"table{next(table_indices)}.csv"
        frame.write_csv(path)
        return path

    return write_table


@pytest.fixture
def run_training(save_table, tmp_path, content):
    """Returns a function that trains on a frame with `patient`, `outcome` and optional `arm`."""

    def train_on_frame(method, frame, settings=None, **options):
        defaults = {"outcome": "outcome", "id_column": "patient", "cores": 1, "content": content}
        defaults["arm"] = "arm" if "arm" in frame.columns else None
        table = save_table(frame)
        return train_model(
            method,
            table,
            output_directory=tmp_path / "out",
            settings=settings,
            **defaults | options,
        )

    return train_on_frame


@pytest.fixture
def _disabled_reports(monkeypatch):
    monkeypatch.setattr("cds_service.learning.training.runner.render_report", lambda *_: None)
