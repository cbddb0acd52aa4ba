"""Times `cohort`, `validate` and `train` on a typical input, and on one 10 times as large."""

import numpy as np

from benchmarks.bench_population import AS_OF, measure_command
from benchmarks.rows import Row
from cds_service.demo.population import write_export
from cds_service.learning.simulation import simulate_cohort
from tests.support.charts import PERLIS_MODEL_ID
from tests.support.patient_tables import simulate_complete_rows
from tests.support.processes import COMMAND


def measure_cohort(directory, patient_count):
    export_directory = directory / f"export{patient_count}"
    write_export(export_directory, patient_count=patient_count, seed=1, as_of=AS_OF)
    options = ["--as-of", AS_OF, "--out", directory / "cohort.csv"]
    return measure_command([*COMMAND, "cohort", PERLIS_MODEL_ID, export_directory, *options])


def measure_validate(directory, patient_count):
    outcomes = np.random.default_rng(0).random(patient_count) < 0.35
    table = simulate_complete_rows(PERLIS_MODEL_ID, row_count=patient_count).with_columns(
        outcome=outcomes
    )
    table.write_csv(directory / "table.csv")
    options = ["--outcome", "outcome", "--id", "patient", "--out", directory / "validated"]
    return measure_command(
        [*COMMAND, "validate", PERLIS_MODEL_ID, directory / "table.csv", *options]
    )


def measure_train(directory, patient_count):
    table = simulate_cohort("logistic-risk", patient_count=patient_count, seed=11, column_count=48)
    table.write_csv(directory / "table.csv")
    options = ["--outcome", "outcome", "--id", "patient", "--out", directory / "trained"]
    return measure_command([*COMMAND, "train", "logistic-risk", directory / "table.csv", *options])


# Each command's name, its measurement function and its typical patient count.
CASES = [
    ("cohort", measure_cohort, 1_000),
    ("validate", measure_validate, 10_000),
    ("train", measure_train, 1_500),
]


def run_benchmark(directory):
    for command_name, measure_usage, patient_count in CASES:
        small_usage = measure_usage(directory, patient_count)
        large_usage = measure_usage(directory, patient_count * 10)
        yield Row(
            f"`{command_name}`, {patient_count:,} patients",
            f"{small_usage}, {small_usage.peak_mb:.0f} MB",
        )
        yield Row(
            f"`{command_name}`, {patient_count * 10:,} patients",
            f"{large_usage}, {large_usage.peak_mb:.0f} MB",
            "10x the time and memory",
            f"{large_usage.seconds / small_usage.seconds:.1f}x the time, "
            f"{large_usage.peak_mb / small_usage.peak_mb:.1f}x the memory",
        )
