"""A soak test: concurrent calls for many patients, with JWTs, Redis, a worker and the card log.

This is too slow for `make bench`, so run it separately: `python -m benchmarks.soak [CALL_COUNT]`.
It exits with 1 if a response is wrong, feedback is lost or memory exceeds `MAX_MEMORY_GROWTH`.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.deployment import Deployment

SAMPLE_COUNT = 10
CLINICIAN_COUNT = 8
# A ratio over the second half of the run. In the first half, caches fill and the JWT replay guard
# gains one entry per call.
MAX_MEMORY_GROWTH = 1.1


def run_soak_test(directory, call_count):
    """Returns whether the test passed."""
    with Deployment(directory, web_process_count=1).start() as deployment:
        with deployment.generate_traffic(
            client_count=CLINICIAN_COUNT, pause_seconds=0, fetch_every=20
        ) as traffic:
            traffic.wait_until_healthy()
            print("| Hook calls | Seconds | Web, MiB | Worker, MiB |\n|---|---|---|---|")
            start_time, memory_samples = time.monotonic(), []
            for sample_number in range(1, SAMPLE_COUNT + 1):
                while traffic.count_hook_calls() < call_count * sample_number // SAMPLE_COUNT:
                    time.sleep(0.2)
                memory_samples.append(deployment.measure_memory_mib())
                row = (
                    traffic.count_hook_calls(),
                    time.monotonic() - start_time,
                    *memory_samples[-1],
                )
                print(f"| {' | '.join(f'{value:,.0f}' for value in row)} |", flush=True)
        lost_feedback = traffic.get_acknowledged_card_ids() - deployment.read_feedback_card_ids()
    result_counts = Counter(call.result for call in traffic.calls)
    memory_pairs = zip(memory_samples[SAMPLE_COUNT // 2], memory_samples[-1], strict=True)
    memory_growth = max(final_mib / midpoint_mib for midpoint_mib, final_mib in memory_pairs)
    print(
        f"\n{dict(result_counts)}; {len(lost_feedback)} lost; "
        f"memory x{memory_growth:.2f} over the second half"
    )
    has_errors = lost_feedback or result_counts["wrong"] or result_counts["500"]
    return not has_errors and memory_growth <= MAX_MEMORY_GROWTH


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(not run_soak_test(Path(directory), int(sys.argv[1]) if sys.argv[1:] else 100_000))
