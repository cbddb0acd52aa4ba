"""The `assess` command: output formats, input encodings and error messages."""

import gzip
import json
import os
import sys
from threading import Thread

import pytest
from typer.testing import CliRunner

from cds_service.cli.app import app
from cds_service.domain.errors import InputError
from tests.support.charts import (
    PERLIS_MODEL_ID,
    PERLIS_RISK,
    TODAY,
    build_empty_chart,
    build_perlis_chart,
)
from tests.support.fhir_validation import assert_valid_fhir
from tests.support.processes import run_command, run_process


@pytest.fixture
def chart_path(tmp_path):
    path = tmp_path / "chart.json"
    path.write_text(json.dumps(build_perlis_chart().to_bundle()), encoding="utf-8-sig")
    return path


def run_assess(chart_path, output_format):
    result = run_command("assess", chart_path, "--as-of", TODAY, "--format", output_format)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_text_output_shows_the_finding(chart_path):
    assert "22 in 100 similar patients" in run_assess(chart_path, "text")


def test_output_is_utf8_in_an_ascii_locale(chart_path):
    chart = (
        build_empty_chart()
        .add_condition("F32.1", days_ago=40)
        .add_observation("44261-6", 18, days_ago=40)
    )
    chart_path.write_text(json.dumps(chart.add_observation("44261-6", 12, days_ago=2).to_bundle()))

    result = run_command(
        "assess", chart_path, "--as-of", TODAY, LC_ALL="C", PYTHONCOERCECLOCALE="0"
    )

    assert "18 → 12" in result.stdout, result.stderr


def test_json_output_has_the_documented_fields(chart_path):
    result = json.loads(run_assess(chart_path, "json"))
    expected = {"patient": "p1", "as_of": "2026-06-01", "phase": "acute", "failed_trials": 0}
    assert result.items() >= expected.items()
    score = {"instrument": "qids-sr", "date": "2026-05-27", "total": 16}
    assert result["scores"][0].items() >= score.items()
    estimate = result["predictions"][PERLIS_MODEL_ID]["estimate"]
    assert estimate == pytest.approx(PERLIS_RISK, abs=1e-6)


def test_fhir_output_gives_the_risk_as_a_percentage(chart_path):
    (entry,) = json.loads(run_assess(chart_path, "fhir"))["entry"]
    percentage = entry["resource"]["prediction"][0]["probabilityDecimal"]
    assert percentage == pytest.approx(22.4192, abs=1e-3)


def test_the_bundle_of_risks_is_valid_fhir(chart_path):
    assert_valid_fhir(json.loads(run_assess(chart_path, "fhir")))


def test_a_risk_ranges_rationale_names_unknown_inputs_and_counts_proxies(chart_path):
    chart = (
        build_empty_chart()
        .add_condition("F33.1", days_ago=5)
        .add_observation("ham-d-17.total", 20, days_ago=5)
    )
    chart_path.write_text(json.dumps(chart.to_bundle()))
    (entry,) = json.loads(run_assess(chart_path, "fhir"))["entry"]
    rationale = entry["resource"]["prediction"][0]["rationale"]
    assert "Years of education" in rationale
    assert rationale.endswith("a proxy or an assumption: 1. The model uses race.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "truncated"),
        ("{}", "resourceType"),
        ("", "other.json is empty"),
        ('{"resourceType": "Basic"}\n\n{"resourceType": \n', "other.json, line 3, is not"),
        (json.dumps(build_empty_chart(patient_id="p2").to_bundle()), "2 patients"),
    ],
)
def test_an_invalid_file_gives_a_one_line_error(chart_path, tmp_path, text, cause):
    (tmp_path / "other.json").write_text(text)
    result = run_command("assess", chart_path, tmp_path / "other.json")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr


def read_totals(path):
    arguments = ["assess", str(path), "--as-of", str(TODAY), "--format", "json"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return [score["total"] for score in json.loads(result.stdout)["scores"]]


SCORED_CHART = build_empty_chart().add_phq9(18, days_ago=2)
LINES = [
    json.dumps(resource).encode() for resource in (SCORED_CHART.patient, *SCORED_CHART.resources)
]
ENCODINGS = {
    "ndjson": b"\r\n\r\n".join(LINES),
    "one line": json.dumps(SCORED_CHART.to_bundle()).encode(),
    "indented": json.dumps(SCORED_CHART.to_bundle(), indent=2).encode(),
    "one entry a line": b'{"resourceType":"Bundle","entry":[\n{"resource":%s},\n{"resource":%s}\n]}'
    % tuple(LINES),
}


@pytest.mark.parametrize("name", ["chart", "chart.json", "chart.ndjson", "chart.ndjson.gz"])
@pytest.mark.parametrize("encode", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_input_format_is_detected_from_content_and_not_the_file_name(
    tmp_path, name, encode, encoding
):
    (tmp_path / name).write_bytes(encode(ENCODINGS[encoding]))

    assert read_totals(tmp_path / name) == [18]


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_bytes, args=[ENCODINGS["ndjson"]], daemon=True).start()

    assert read_totals(pipe) == [18]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.json cannot be read: No such file"):
        read_totals(tmp_path / "absent.json")


def test_the_batch_libraries_are_not_imported(chart_path):
    result = run_process(
        sys.executable, "-X", "importtime", "-m", "cds_service", "assess", chart_path
    )

    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, imported_modules & {"isal", "hyperscan", "polars"}) == (0, {"isal"})
