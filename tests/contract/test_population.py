"""`population`, `simulate` and `cohort`: exit statuses, file names, CSV columns and JSON fields."""

import json

import polars as pl
import pytest

from tests.contract import charts
from tests.contract.charts import build_chart, build_condition, build_order, build_phq9
from tests.contract.documented import BELIVEAU, LOPARO, PERLIS, VAN_BRONSWIJK, WANG
from tests.contract.scripted_ehr import ACCESS_TOKEN, ScriptedEhr
from tests.contract.support import (
    read_csv,
    read_json,
    run_command,
    select_fields,
    start_command,
    start_redis,
    write_files,
)

PATIENT_COLUMNS = [
    *["patient", "phase", "findings"],
    *[
        f"{model_id}.{field}"
        for model_id in (BELIVEAU, VAN_BRONSWIJK, WANG, PERLIS, LOPARO)
        for field in ("status", "estimate", "low", "high")
    ],
    *["record_number", "urgency", "reasons", "summaries", "next_steps"],
    *["instrument", "score", "score_date", "failed_trials"],
]
HIGH_RISK_HISTORY = charts.PERLIS_HISTORY | {
    "education_years": 8,
    "marital_status": "divorced",
    "ptsd": True,
    "psychosis_screen": True,
    "family_impact": 7,
}
# Each worklist reason is also the id of a patient who has it.
RESOURCES_BY_REASON = {
    "unsafe": charts.RECENT_SELF_HARM,
    "not-improving": charts.ONE_FAILED_TRIAL,
    "high-risk": [*charts.PERLIS_INCOMPLETE, charts.build_response(HIGH_RISK_HISTORY, days_ago=5)],
    "untreated": charts.PERLIS_COMPLETE,
    "overdue": [
        build_condition("F32.1", days_ago=50),
        build_phq9(15, days_ago=50),
        build_order("sertraline 100 mg tablet", days_ago=50),
    ],
    "undiagnosed": [build_phq9(12, days_ago=3)],
    "review": [*charts.UNTREATED, build_condition("F31.9", days_ago=400)],
    "incomplete": [*charts.UNTREATED, build_phq9(140, days_ago=1)],
}
WELL_CHART = build_chart(
    build_phq9(1, days_ago=3), charts.build_procedure("228557008", days_ago=2000)
)
RESOURCES = WELL_CHART + [
    resource
    for reason, resources in RESOURCES_BY_REASON.items()
    for resource in build_chart(*resources, patient_id=reason)
]
AS_OF_OPTIONS = ["--as-of", charts.TODAY]


@pytest.fixture(scope="module")
def export_directory(tmp_path_factory):
    files = {"records.ndjson": charts.format_ndjson(RESOURCES)}
    return write_files(tmp_path_factory.mktemp("export"), files)


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory, export_directory):
    directory = tmp_path_factory.mktemp("worklist")
    run_command(
        "population", export_directory, "--out", directory, *AS_OF_OPTIONS, CDS_BATCH_PROCESSES=1
    )
    return directory


@pytest.fixture(scope="module")
def rows_by_patient(output_directory):
    return {row["patient"]: row for row in read_csv(output_directory / "patients.csv")[1]}


@pytest.fixture(scope="module")
def simulated_export(tmp_path_factory):
    directory = tmp_path_factory.mktemp("simulate") / "export"
    run_command("simulate", directory, "--patients", 100, "--seed", 1, "--as-of", "2026-06-01")
    return directory


@pytest.fixture
def ehr():
    with ScriptedEhr(RESOURCES).start() as server:
        yield server


def test_output_directory_has_the_documented_files(output_directory):
    names = {path.name for path in output_directory.iterdir()}

    assert names >= {
        "report.html",
        "patients.csv",
        "patients.parquet",
        "RiskAssessment.ndjson",
        "summary.json",
    }
    assert names.isdisjoint({"cms159.csv", ".work"})


def test_patient_columns_keep_their_order(output_directory):
    csv_columns, _ = read_csv(output_directory / "patients.csv")

    assert csv_columns[: len(PATIENT_COLUMNS)] == PATIENT_COLUMNS
    assert pl.read_parquet(output_directory / "patients.parquet").columns == csv_columns


def test_patient_row_has_the_documented_values(rows_by_patient):
    row = rows_by_patient["not-improving"]

    expected = {
        "phase": "acute",
        "record_number": "MRnot-improving",
        "urgency": "warning",
        "instrument": "phq-9",
        "score": "17",
        "score_date": charts.format_date(days_ago=2),
        "failed_trials": "1",
        f"{WANG}.status": "not-applicable",
        f"{WANG}.estimate": "",
    }
    assert select_fields(row, expected) == expected
    assert row["summaries"]
    assert row["next_steps"]
    assert rows_by_patient.keys() == RESOURCES_BY_REASON.keys()


def test_patient_row_has_the_findings_and_the_risk(rows_by_patient):
    row = rows_by_patient["untreated"]

    assert set(row["findings"].split(";")) >= {"progress", "trdrisk"}
    assert float(row[f"{PERLIS}.estimate"]) == pytest.approx(charts.PERLIS_RISK, abs=1e-4)


@pytest.mark.parametrize("reason", RESOURCES_BY_REASON)
def test_patient_row_lists_its_worklist_reason(rows_by_patient, reason):
    assert reason in rows_by_patient[reason]["reasons"].split(";")


def test_risk_assessments_are_ndjson(output_directory):
    lines = (output_directory / "RiskAssessment.ndjson").read_bytes().splitlines()

    subjects = {
        (resource["resourceType"], resource["subject"]["reference"])
        for resource in map(json.loads, lines)
    }
    assert ("RiskAssessment", "Patient/untreated") in subjects


def test_summary_has_the_documented_fields(output_directory):
    summary = read_json(output_directory / "summary.json")

    assert (summary["complete"], summary["problems"]) == (True, [])
    assert isinstance(summary["notes"], list)


def test_incomplete_export_exits_with_3_and_lists_unreadable_records(tmp_path):
    complete_lines = charts.format_ndjson(WELL_CHART[:1])
    truncated_line = json.dumps(build_chart(*charts.UNTREATED)[1])[:-1]
    export_directory = write_files(
        tmp_path / "export", {"a.ndjson": f"{complete_lines}{truncated_line}\n"}
    )

    run_command("population", export_directory, "--out", tmp_path / "out", expected_status=3)

    summary = read_json(tmp_path / "out/summary.json")
    columns, [row] = read_csv(tmp_path / "out/unreadable.csv")
    assert summary["complete"] is False
    assert summary["problems"]
    assert columns[:5] == ["file", "line", "byte", "patient", "reason"]
    assert list(row.values())[:4] == ["a.ndjson", "2", str(len(complete_lines)), "p1"]


def test_measure_year_adds_cms159(simulated_export, tmp_path):
    options = ["--as-of", "2026-06-01", "--measure-year", 2025]

    run_command("population", simulated_export, "--out", tmp_path, *options, CDS_BATCH_PROCESSES=1)

    columns, rows = read_csv(tmp_path / "cms159.csv")
    assert columns[:4] == ["patient", "denominator", "excluded", "numerator"]
    assert {row[name] for row in rows for name in columns[1:4]} == {"0", "1"}
    assert not (tmp_path / "unreadable.csv").exists()


def test_cohort_writes_the_documented_columns_and_summary_file(simulated_export, tmp_path):
    table = tmp_path / "north.csv"

    run_command("cohort", PERLIS, simulated_export, "--out", table, "--as-of", "2026-06-01")

    columns, rows = read_csv(table)
    expected_columns = """
        patient index_date outcome qids_total qids_middle_insomnia qids_late_insomnia qids_energy
        sex education_years marital_status race_black ptsd episodes witnessed_trauma
        experienced_trauma psychosis_screen family_impact known_ranges group_sex group_race
        group_age simulated
    """.split()
    assert columns[: len(expected_columns)] == expected_columns
    assert {row["simulated"] for row in rows} == {"true"}
    assert sum(read_json(tmp_path / "north.summary.json")["excluded"].values()) == 100 - len(rows)


def test_treatment_choice_cohort_has_the_arm_and_uses_follow_up_days(tmp_path):
    chart = build_chart(
        build_condition("F32.1", days_ago=200),
        charts.build_observation("ham-d-17.total", 20, days_ago=200),
        build_order("sertraline 100 mg tablet", days_ago=198),
        charts.build_observation("ham-d-17.total", 9, days_ago=120),
        charts.build_observation("ham-d-17.total", 6, days_ago=90),
    )
    export_directory = write_files(
        tmp_path / "export", {"a.json": json.dumps(charts.build_bundle(chart))}
    )
    # The score of day 78 is within the shipped window, and that of day 108 within the overlay's.
    overlay = {f"models/{LOPARO}.yaml": "cohort: {follow_up_days: [100, 120]}"}
    site = write_files(tmp_path / "site", overlay)

    run_command(
        "cohort", LOPARO, export_directory, "--out", tmp_path / "cohort.parquet", CDS_SITE=site
    )

    table = pl.read_parquet(tmp_path / "cohort.parquet")
    assert table.columns[:4] == ["patient", "index_date", "arm", "outcome"]
    assert table.select("arm", pl.col("outcome").cast(float)).rows() == [("medication", 6)]


def test_bulk_export_uses_the_group_filters_and_origins(ehr, tmp_path):
    run_command("keys", "create", tmp_path / "key.json", "--algorithm", "ES384")

    run_command(
        *["population", ehr.base_url, "--group", "primary-care", "--out", tmp_path / "out"],
        CDS_FHIR_SERVERS=ehr.base_url,
        CDS_BACKEND_CLIENT_ID="depression-cds",
        CDS_BACKEND_KEY=tmp_path / "key.json",
        CDS_BULK_TYPE_FILTERS="Observation?category=survey Observation?category=exam",
        CDS_BULK_ORIGINS=ehr.second_origin,
        CDS_BATCH_PROCESSES=1,
    )

    [kick_off_request] = ehr.find_requests("/fhir/Group/primary-care/$export")
    filters = ",".join(kick_off_request.query.getlist("_typeFilter")).split(",")
    assert filters == ["Observation?category=survey", "Observation?category=exam"]
    assert ehr.find_requests("/files/Patient")[0].authorization == f"Bearer {ACCESS_TOKEN}"
    assert len(read_csv(tmp_path / "out/patients.csv")[1]) == len(RESOURCES_BY_REASON)


def test_bulk_wait_hours_ends_a_pending_export_with_2(ehr, tmp_path):
    base = f"{ehr.origin}/pending"
    settings = {"CDS_FHIR_SERVERS": base, "CDS_BULK_WAIT_HOURS": "0.00001"}

    run_command("population", base, "--out", tmp_path, expected_status=2, **settings)

    assert ehr.find_requests("/pending/Patient/$export")
    assert not (tmp_path / "summary.json").exists()


def test_job_times_out_without_a_batch_worker_and_resumes_with_one(export_directory, tmp_path):
    arguments = ["population", export_directory, "--out", tmp_path / "out", *AS_OF_OPTIONS]
    with start_redis(tmp_path) as broker_url:
        settings = {"CDS_BROKER_URL": broker_url}

        run_command(*arguments, expected_status=2, CDS_BATCH_PATIENCE_SECONDS=0.1, **settings)
        with start_command("worker", "--queue", "batch", log_file=tmp_path / "log", **settings):
            run_command(*arguments, **settings)

    assert read_json(tmp_path / "out/summary.json")["complete"]
