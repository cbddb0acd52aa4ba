"""Runs the `bench_NAME` modules named as arguments, or all, and prints one Markdown table."""

import pkgutil
import sys
from multiprocessing import get_context

import benchmarks
from benchmarks.rows import print_rows

BENCHMARK_NAMES = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name.startswith("bench_")
]

if __name__ == "__main__":
    if unknown_names := set(sys.argv[1:]) - set(BENCHMARK_NAMES):
        sys.exit(
            f"No benchmark is named {', '.join(unknown_names)}. "
            f"Use any of: {', '.join(BENCHMARK_NAMES)}."
        )
    print("| What | depression-cds | Peer or limit | Result |\n|---|---|---|---|", flush=True)
    for name in sys.argv[1:] or BENCHMARK_NAMES:
        # A child's `ru_maxrss` includes its parent's memory, so each benchmark gets a new process.
        process = get_context("spawn").Process(target=print_rows, args=[name])
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)
