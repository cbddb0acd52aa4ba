"""Runs the commands that lead to a release, and simulates cohorts that the gate accepts."""

import polars as pl
from typer.testing import CliRunner

from cds_service.cli.app import app
from cds_service.content.loading import load_site_content
from cds_service.learning.simulation import simulate_cohort

CHOICE_MODEL_ID, PROGNOSIS_MODEL_ID = "treatment-choice-loparo-2025", "prognosis-van-bronswijk-2019"
COLUMN_OPTIONS = ("--outcome", "outcome", "--id", "patient")


def run_command(*arguments, site=None):
    """Runs the CLI and returns its output. An InputError propagates to the caller."""
    load_site_content.cache_clear()
    try:
        environment = {"CDS_SITE": site and str(site)}
        arguments = list(map(str, arguments))
        result = CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False)
    finally:
        load_site_content.cache_clear()
    assert result.exit_code == 0, result.output
    return result.output


def simulate_unflagged_cohort(method, patient_count, seed, effect_size=1.0) -> pl.DataFrame:
    """Returns a simulated cohort without the `simulated` column, which would block a release."""
    return simulate_cohort(
        method, patient_count=patient_count, seed=seed, effect_size=effect_size
    ).drop("simulated")
