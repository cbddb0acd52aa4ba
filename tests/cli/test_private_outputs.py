"""Every output with patient data is owner-only, and a failed run leaves the old one intact."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from cds_service.atomic_files import write_private_file
from cds_service.demo.population import write_export
from cds_service.learning.simulation import simulate_cohort
from cds_service.onboarding.draft_overlay import write_draft
from tests.support.charts import PERLIS_MODEL_ID
from tests.support.patient_tables import simulate_complete_rows
from tests.support.population import read_output_files
from tests.support.processes import COMMAND, build_process_environment

TRAINING = "--outcome outcome --id patient --cores 1 --set folds=2 --set compare=[]"
# Not `preexec_fn`, which is unsafe in a process with threads.
LIMIT_FILE_SIZE = (
    "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, [int(sys.argv[1])] * 2); "
    "os.execv(sys.argv[2], sys.argv[2:])"
)


def run_cli(arguments, directory, max_file_bytes=None, stdout=subprocess.PIPE):
    """Runs the command. A write beyond `max_file_bytes` fails, as on a full disk."""
    prefix = [sys.executable, "-c", LIMIT_FILE_SIZE, str(max_file_bytes)] if max_file_bytes else []
    return subprocess.run(
        [*prefix, *COMMAND, *arguments.split()],
        cwd=directory,
        env=build_process_environment(PYTHONDONTWRITEBYTECODE=1),
        umask=0,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        timeout=300,
    )


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def directory(tmp_path):
    # Neither a glob nor a byte that is not UTF-8 may matter to an input or an output.
    directory = tmp_path / os.fsdecode(b"[site]\xe9")
    (directory / "out").mkdir(parents=True)
    rows = simulate_complete_rows(PERLIS_MODEL_ID, row_count=200)
    (directory / "rows.csv").write_text(rows.with_columns(outcome=rows["episodes"] > 3).write_csv())
    return directory


@pytest.mark.parametrize(
    ("arguments", "max_file_bytes"),
    [
        (f"score {PERLIS_MODEL_ID} {{0}}/rows.csv --out {{0}}/out/scored.csv", 4096),
        # The model and the ids fit, and the report does not.
        (f"train logistic-risk {{0}}/training.csv {TRAINING} --out {{0}}/out", 20_000),
        (
            f"validate {PERLIS_MODEL_ID} {{0}}/rows.csv --outcome outcome --id patient "
            f"--out {{0}}/out",
            20_000,
        ),
    ],
    ids=["score", "train", "validate"],
)
def test_a_full_disk_leaves_existing_output_files_unchanged(directory, arguments, max_file_bytes):
    (directory / "training.csv").write_text(
        simulate_cohort("logistic-risk", patient_count=120, seed=1).write_csv()
    )
    arguments, output_directory = arguments.format(directory), directory / "out"
    first_result = run_cli(arguments, directory)
    assert first_result.returncode == 0, first_result.stderr
    assert {get_mode(path) for path in output_directory.iterdir()} == {0o600}
    for path in output_directory.iterdir():
        path.write_text("An earlier run")
    expected = read_output_files(output_directory)

    failed_result = run_cli(arguments, directory, max_file_bytes)

    assert failed_result.returncode == 2, failed_result.stderr
    assert "Cannot write" in failed_result.stderr
    assert "File too large" in failed_result.stderr
    assert read_output_files(output_directory) == expected


def test_score_can_replace_its_input(directory):
    table, arguments = directory / "rows.csv", f"score {PERLIS_MODEL_ID} rows.csv --out rows.csv"
    original_text = table.read_text()

    assert run_cli(arguments, directory, max_file_bytes=4096).returncode == 2
    assert table.read_text() == original_text
    assert run_cli(arguments, directory).returncode == 0
    input_columns = [line.rsplit(",", 4)[0] for line in table.read_text().splitlines()]
    assert input_columns == original_text.splitlines()
    assert get_mode(table) == 0o600


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_score_writes_through_a_descriptor(directory, name):
    arguments = f"score {PERLIS_MODEL_ID} rows.csv --out {name}"
    piped_output = run_cli(arguments, directory).stdout
    (log := directory / "log").write_text("earlier\n")
    with log.open("a") as stream:
        run_cli(arguments, directory, stdout=stream)

    assert len(piped_output.splitlines()) == 201
    assert log.read_text() == "earlier\n" + piped_output


def test_score_writes_into_a_fifo(directory):
    os.mkfifo(fifo := directory / "fifo")
    with ThreadPoolExecutor() as pool:
        future = pool.submit(run_cli, f"score {PERLIS_MODEL_ID} rows.csv --out fifo", directory)
        fifo_output = subprocess.run(["cat", fifo], capture_output=True, timeout=120).stdout

    assert (future.result().returncode, len(fifo_output.splitlines())) == (0, 201)
    assert fifo.is_fifo()


@pytest.mark.parametrize("target_exists", [True, False])
def test_a_symlink_is_kept_and_its_target_replaced(directory, target_exists):
    target, link = directory / "out/target.csv", directory / "link.csv"
    if target_exists:
        target.touch(0o644)
    link.symlink_to("out/target.csv")

    write_private_file(link, b"new")

    assert (link.is_symlink(), target.read_bytes(), get_mode(target)) == (True, b"new", 0o600)


def test_a_mappings_draft_is_owner_only(tmp_path):
    assert get_mode(write_draft("observations: {}", tmp_path / "draft.yaml")) == 0o600


def test_population_leaves_its_old_results_on_a_full_disk(tmp_path):
    write_export(tmp_path / "export", patient_count=30, seed=1, as_of=date(2026, 6, 1))
    arguments = "population export --out out --as-of 2026-06-01"
    assert run_cli(arguments, tmp_path).returncode == 0
    expected = read_output_files(tmp_path / "out")

    for max_file_bytes in (2048, 16_384, len(expected["report.html"]) - 1000):
        failed_result = run_cli(arguments, tmp_path, max_file_bytes)

        assert failed_result.returncode == 2, failed_result.stderr
        assert read_output_files(tmp_path / "out") == expected
