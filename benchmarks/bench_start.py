"""Times command start-up, against `python -c pass` and against importing only the dependencies."""

import json
import sys
from statistics import median

from benchmarks.bench_population import measure_command
from benchmarks.hook_bodies import simulate_chart
from benchmarks.rows import Row
from tests.support.processes import COMMAND

RUN_COUNT = 15
IMPORT_STATEMENT = "import msgspec, numpy, pydantic.main, typer, yaml"


def run_benchmark(directory):
    chart_path = directory / "chart.json"
    chart_path.write_text(json.dumps(simulate_chart(resource_count=600, seed=1).to_bundle()))
    commands = {
        "baseline": [sys.executable, "-c", "pass"],
        "`--help`": [*COMMAND, "--help"],
        "`assess`, 600 resources": [*COMMAND, "assess", chart_path],
        "The same with `--format json`": [*COMMAND, "assess", chart_path, "--format", "json"],
        f"Only `{IMPORT_STATEMENT}`": [sys.executable, "-c", IMPORT_STATEMENT],
    }
    runs = [
        [measure_command(command).seconds for command in commands.values()]
        for _ in range(RUN_COUNT)
    ]
    seconds_by_label = dict(zip(commands, map(median, zip(*runs, strict=True)), strict=True))
    baseline_seconds = seconds_by_label.pop("baseline")
    for label, seconds in seconds_by_label.items():
        yield Row(
            label,
            f"{seconds * 1000:.0f} ms",
            f"`python -c pass`: {baseline_seconds * 1000:.0f} ms",
            f"{seconds / baseline_seconds:.1f}x the time",
        )
