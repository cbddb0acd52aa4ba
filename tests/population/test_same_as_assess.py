"""Batch rows equal `assess`: in local processes, in real workers, and after a kill."""

import json
import os
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from cds_service import assess_bundle
from cds_service.demo.population import write_export
from cds_service.workers.batch import is_batch_worker_available
from tests.support.population import (
    TODAY,
    compute_expected_rows,
    read_csv_rows,
    read_output_files,
    read_patient_bundles,
    read_patient_rows,
    read_summary_json,
    run_population_in_process,
)
from tests.support.processes import (
    COMMAND,
    reserve_port,
    run_command,
    start_process,
    start_redis_server,
    wait_until,
)
from tests.support.third_party_charts import (
    BUNDLE_DATASETS,
    list_bundle_files,
    read_bulk_bundles,
    read_decompressed,
)

OTHER_PATIENT_URL = "http://GoodHealthcare.com/fhir/Patient/46464646"
WORKER_COMMAND = [*COMMAND, "worker", "--queue", "batch"]


def build_population_arguments(source, output_directory):
    return ["population", source, "--out", output_directory, "--as-of", TODAY]


@pytest.fixture(scope="module")
def reference_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated")
    write_export(directory / "export", patient_count=2000, seed=7, as_of=TODAY)
    result = run_command(
        *build_population_arguments(directory / "export", directory / "out"),
        CDS_BATCH_PROCESSES="2",
    )
    assert result.returncode == 0, result.stderr
    return SimpleNamespace(source=directory / "export", output_directory=directory / "out")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Redis and two workers. A test that kills one starts another."""
    directory, port = tmp_path_factory.mktemp("cluster"), reserve_port()
    url = f"redis://127.0.0.1:{port}/0"
    with ExitStack() as stack:

        def start_redis():
            return stack.enter_context(start_redis_server(directory, port))

        def start_worker():
            return stack.enter_context(
                start_process(WORKER_COMMAND, directory / "worker.log", CDS_BROKER_URL=url)
            )

        running_cluster = SimpleNamespace(
            url=url,
            redis=start_redis(),
            workers=[start_worker(), start_worker()],
            start_redis=start_redis,
            start_worker=start_worker,
        )
        # Otherwise each job would wait until its timeout for a worker that cannot start.
        assert is_batch_worker_available(url, 90), (directory / "worker.log").read_text()
        yield running_cluster


def test_rows_of_two_thousand_generated_patients_equal_assess(reference_run, content):
    expected = compute_expected_rows(read_patient_bundles(reference_run.source), content)

    assert read_patient_rows(reference_run.output_directory) == expected
    assert read_summary_json(reference_run.output_directory)["patients"] == 2000
    assert {row["phase"] for row in expected.values()} >= {"acute", "remission", "unmeasured"}


def test_workers_write_the_same_bytes_as_local_processes(reference_run, cluster, tmp_path):
    result = run_command(
        *build_population_arguments(reference_run.source, tmp_path), CDS_BROKER_URL=cluster.url
    )

    assert result.returncode == 0, result.stderr
    assert read_output_files(tmp_path) == read_output_files(reference_run.output_directory)


def test_rows_of_every_third_party_patient_equal_assess(
    shared_directory, content, cluster, tmp_path
):
    source, us_core_directory = (
        shared_directory / "data/fhir",
        shared_directory / "data/fhir/us-core",
    )
    documents = [
        read_decompressed(path)
        for name in BUNDLE_DATASETS
        for path in list_bundle_files(shared_directory, name)
    ]
    for name in ("bulk-data-server", "sample-bulk"):
        documents += read_bulk_bundles(shared_directory, name)
    entries = [
        {"resource": json.loads(path.read_bytes())} for path in us_core_directory.glob("*.json")
    ]
    documents.append({"resourceType": "Bundle", "entry": entries})
    datasets = (*BUNDLE_DATASETS, "bulk-data-server", "sample-bulk", "us-core")
    (export_directory := tmp_path / "export").mkdir()
    for name in datasets:
        (export_directory / name).symlink_to(source / name)

    local_result = run_command(
        *build_population_arguments(export_directory, tmp_path / "local"), CDS_BATCH_PROCESSES="2"
    )
    run_command(
        *build_population_arguments(export_directory, tmp_path / "workers"),
        CDS_BROKER_URL=cluster.url,
    )

    assert local_result.returncode == 0, local_result.stderr
    assert read_summary_json(tmp_path / "local")["patients"] == len(documents)
    assert read_patient_rows(tmp_path / "local") == compute_expected_rows(documents, content)
    assert read_output_files(tmp_path / "workers") == read_output_files(tmp_path / "local")


@pytest.mark.parametrize(("dataset", "patient_count"), [("sdc", 1), ("mii-pro", 2)])
def test_third_party_examples_without_a_patient_resource_get_incompletedata(
    dataset, patient_count, shared_directory, content, tmp_path
):
    source = shared_directory / "data/fhir" / dataset
    documents = [path.read_bytes() for path in source.iterdir()]

    run_population_in_process(source, tmp_path)

    assert len(read_patient_rows(tmp_path)) == patient_count
    for patient_id, row in read_patient_rows(tmp_path).items():
        assessment = assess_bundle(*documents, as_of=TODAY, patient=patient_id, content=content)
        assert row["phase"] == assessment.phase
        assert set(row["findings"].split(";")) == {
            "incompletedata",
            *(finding.code for finding in assessment.findings),
        }


def test_cms159_differs_only_where_an_exclusion_references_another_patient(
    shared_directory, tmp_path
):
    expected, lines = {}, []
    for path in list_bundle_files(shared_directory, "ecqm/cms159"):
        resources = [entry["resource"] for entry in json.loads(read_decompressed(path))["entry"]]
        resources_by_type = {resource["resourceType"]: resource for resource in resources}
        populations = resources_by_type["MeasureReport"]["group"][0]["population"]
        counts = {
            population["code"]["coding"][0]["code"]: str(population["count"])
            for population in populations
        }
        names = ("denominator", "denominator-exclusion", "numerator")
        patient_id = resources_by_type["Patient"]["id"]
        expected[patient_id] = [counts[name] for name in names]
        lines += [
            json.dumps(resource).replace(OTHER_PATIENT_URL, f"Patient/{patient_id}")
            for resource in resources
        ]
    (tmp_path / "corrected.ndjson").write_text("\n".join(lines))

    def find_mismatched_patients(source):
        run_population_in_process(source, tmp_path / "out", "--measure-year", 2025)
        actual = {
            row.pop("patient"): list(row.values())
            for row in read_csv_rows(tmp_path / "out/cms159.csv")
        }
        assert len(actual) == 61
        return {
            patient_id[:8] for patient_id in expected if actual[patient_id] != expected[patient_id]
        }

    assert find_mismatched_patients(shared_directory / "data/fhir/ecqm/cms159") == {
        "491f554e",
        "96b6579c",
    }
    assert find_mismatched_patients(tmp_path / "corrected.ndjson") == set()


def wait_for_stage(output_directory, stage):
    wait_until(
        lambda: list(output_directory.glob(f".work/*/{stage}-*")), f"a finished {stage} step"
    )


@pytest.mark.parametrize("stage", ["scan", "assess"])
def test_a_killed_command_resumes_from_its_completed_steps(stage, reference_run, tmp_path):
    arguments = build_population_arguments(
        reference_run.source, output_directory := tmp_path / "out"
    )
    command_line = [*COMMAND, *arguments]
    with start_process(command_line, tmp_path / "log", CDS_BATCH_PROCESSES="2") as command:
        wait_for_stage(output_directory, stage)
        children = psutil.Process(command.pid).children()
        command.kill()
        wait_until(lambda: all(map(has_exited, children)), "its processes to end")
    assert not (output_directory / "patients.csv").exists()
    assert not any(path.stat().st_mode & 0o077 for path in output_directory.rglob("*"))

    resumed_result = run_command(*arguments, CDS_BATCH_PROCESSES="2")

    assert "kept from an earlier run" in resumed_result.stderr
    assert read_output_files(output_directory) == read_output_files(reference_run.output_directory)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_completes_after_its_workers_and_redis_are_killed(reference_run, cluster, tmp_path):
    arguments = [
        *COMMAND,
        *build_population_arguments(reference_run.source, output_directory := tmp_path / "out"),
    ]
    with start_process(arguments, tmp_path / "log", CDS_BROKER_URL=cluster.url) as command:
        wait_for_stage(output_directory, "scan")
        cluster.redis.kill()
        cluster.redis.wait()
        cluster.redis = cluster.start_redis()
        wait_for_stage(output_directory, "assess")
        for worker in cluster.workers:
            os.killpg(worker.pid, signal.SIGKILL)
        assert command.poll() is None
        cluster.workers = [cluster.start_worker(), cluster.start_worker()]

        assert command.wait(120) == 0, (tmp_path / "log").read_text()
    assert read_output_files(output_directory) == read_output_files(reference_run.output_directory)


def test_workers_with_different_content_stop_the_job(
    reference_run, cluster, write_overlay, tmp_path
):
    overlay = write_overlay("rules: {adult_age: {value: 19, source: test}}")
    settings = {"CDS_BROKER_URL": cluster.url, "CDS_SITE": str(overlay)}

    result = run_command(
        *build_population_arguments(reference_run.source, tmp_path / "out"), **settings
    )

    assert result.returncode == 2
    assert "other code or content" in result.stderr


def test_a_missing_worker_is_reported_with_its_start_command(reference_run, broker_url, tmp_path):
    settings = {"CDS_BROKER_URL": broker_url, "CDS_BATCH_PATIENCE_SECONDS": "0.5"}

    result = run_command(
        *build_population_arguments(reference_run.source, tmp_path / "out"), **settings
    )

    assert result.returncode == 2
    assert "worker --queue batch" in result.stderr
