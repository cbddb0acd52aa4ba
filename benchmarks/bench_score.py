"""Times the `score` command, against a process in which Polars reads and writes the same file."""

import os
import sys
from statistics import median

from benchmarks.bench_population import ResourceUsage, measure_command
from benchmarks.rows import Row
from tests.support.charts import PERLIS_MODEL_ID, WANG_MODEL_ID
from tests.support.patient_tables import simulate_complete_rows
from tests.support.processes import COMMAND

ROW_COUNT, RUN_COUNT = int(os.environ.get("BENCH_ROWS", 1_000_000)), 5
PEER_SCRIPT = "import sys, polars; polars.read_csv(sys.argv[1]).write_csv(sys.argv[2])"


def run_benchmark(directory):
    input_path, output_path = directory / "table.csv", directory / "out.csv"
    for model_id in (PERLIS_MODEL_ID, WANG_MODEL_ID):
        simulate_complete_rows(model_id, row_count=ROW_COUNT).write_csv(input_path)
        commands = (
            [*COMMAND, "score", model_id, input_path, "--out", output_path],
            [sys.executable, "-c", PEER_SCRIPT, input_path, output_path],
        )
        runs = [[measure_command(command) for command in commands] for _ in range(RUN_COUNT)]
        usage, peer_usage = (
            ResourceUsage(*map(median, zip(*samples, strict=True)))
            for samples in zip(*runs, strict=True)
        )
        yield Row(
            f"`score {model_id}`, {ROW_COUNT:,} complete rows",
            str(usage),
            f"Polars read and write: {peer_usage}; at most 2x",
            f"{usage.seconds / peer_usage.seconds:.2f}x the time "
            f"({usage.cpu_seconds / peer_usage.cpu_seconds:.2f}x the CPU)",
        )
