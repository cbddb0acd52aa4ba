"""The results table. Each `bench_NAME` module's `run_benchmark(directory)` yields its rows."""

import importlib
import tempfile
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    label: str
    measurement: str
    peer_or_limit: str = ""
    result: str = ""


def print_rows(benchmark_name):
    module = importlib.import_module(f"benchmarks.bench_{benchmark_name}")
    with tempfile.TemporaryDirectory() as directory:
        for row in module.run_benchmark(Path(directory)):
            print(f"| {' | '.join(row)} |", flush=True)
