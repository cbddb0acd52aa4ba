"""Runs `population`, reads its output, and computes the expected rows with `assess_bundle`."""

import csv
import json
from collections import defaultdict
from datetime import date

import polars as pl
from typer.testing import CliRunner

from cds_service import assess_bundle
from cds_service.cli.app import app
from cds_service.demo.charts import build_bundle

TODAY = date(2026, 6, 1)
_PREDICTION_FIELDS = ("status", "estimate", "low", "high")
UNRELATED_ORDER = {
    "resourceType": "MedicationRequest",
    "medicationCodeableConcept": {"text": "aspirin"},
}


def write_ndjson(directory, *resources, name="all.ndjson", omit_other_types=False):
    """Writes `resources` to one file and returns `directory`. Bytes are written unchanged."""
    directory.mkdir(exist_ok=True)
    lines = (
        resource if isinstance(resource, bytes) else json.dumps(resource).encode()
        for resource in resources
    )
    (directory / name).write_bytes(b"".join(line + b"\n" for line in lines))
    return directory if omit_other_types else _write_other_types(directory)


def _write_other_types(directory):
    """Marks orders, procedures and forms as exported, without changing any patient's chart."""
    (directory / "orders.ndjson").write_text(json.dumps(UNRELATED_ORDER))
    for resource_type in ("Procedure", "QuestionnaireResponse"):
        (directory / f"{resource_type}.ndjson").touch()
    return directory


def list_chart_resources(*charts):
    return [resource for chart in charts for resource in (chart.patient, *chart.resources)]


def run_population_in_process(source, output_directory, *options):
    """Runs `population` in this process, which is faster than a subprocess."""
    arguments = ["population", source, "--out", output_directory, "--as-of", TODAY, *options]
    settings = {"CDS_BATCH_PROCESSES": "1"}
    return CliRunner().invoke(app, list(map(str, arguments)), env=settings, catch_exceptions=False)


def read_csv_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read_summary_json(output_directory):
    return json.loads((output_directory / "summary.json").read_text())


def read_output_files(output_directory):
    return {path.name: path.read_bytes() for path in output_directory.iterdir() if path.is_file()}


def read_patient_rows(output_directory):
    frame = pl.read_parquet(output_directory / "patients.parquet")
    prediction_columns = [
        name for name in frame.columns if name.rpartition(".")[2] in _PREDICTION_FIELDS
    ]
    compared_columns = frame.select(
        "phase", "findings", "summaries", "failed_trials", *prediction_columns
    )
    return dict(zip(frame["patient"], compared_columns.to_dicts(), strict=True))


def compute_expected_rows(bundles, content):
    """Returns the rows that `assess_bundle` gives for each Bundle in `bundles`, by patient id."""
    rows = {}
    for patient_bundle in bundles:
        result = assess_bundle(patient_bundle, as_of=TODAY, content=content)
        if result.phase != "none" or result.findings:
            rows[result.patient] = {
                "phase": result.phase,
                "findings": ";".join(finding.code for finding in result.findings),
                "summaries": "\n".join(finding.summary for finding in result.findings),
                "failed_trials": result.failed_trials,
            } | {
                f"{model}.{field}": getattr(prediction, field)
                for model, prediction in result.predictions.items()
                for field in _PREDICTION_FIELDS
            }
    return rows


def read_patient_bundles(export_directory):
    charts = defaultdict(list)
    for path in sorted(export_directory.iterdir()):
        for line in path.read_bytes().splitlines():
            resource = json.loads(line)
            subject = resource.get("subject", {"reference": resource["id"]})
            charts[subject["reference"].removeprefix("Patient/")].append(resource)
    return [build_bundle(resources, "collection") for resources in charts.values()]
