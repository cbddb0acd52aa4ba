"""Runs a job's steps in a local process pool."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from pathlib import Path

from cds_service.content.catalog import Content
from cds_service.content.loading import load_site_content
from cds_service.domain.errors import InputError
from cds_service.population.job import PopulationJob, run_job_step

# Windows limits the size of a process pool.
_MAX_DEFAULT_PROCESS_COUNT = 60


def _initialize_pool_process() -> None:
    """Ignores SIGINT and exits with the parent, so that a killed command leaves no orphans."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run_step_in_pool(work_directory: str, step: str) -> None:
    run_job_step(load_site_content(), work_directory, step)


class LocalRunner:
    def __init__(self, content: Content, process_count: int | None) -> None:
        self._content = content
        self._process_count = process_count or min(
            os.process_cpu_count() or 1, _MAX_DEFAULT_PROCESS_COUNT
        )
        self._pool: ProcessPoolExecutor | None = None

    def run_steps(self, work_directory: Path, steps: Sequence[str]) -> Iterator[str]:
        """Runs `steps`, and yields each one when it is complete."""
        job = PopulationJob(work_directory, self._content)
        if len(steps) < 2 or self._process_count == 1:
            for step in steps:
                job.run_step(step)
                yield step
            return
        if self._pool is None:
            job.compile_line_filter()
            # A forked process inherits the imported modules, but `fork` is safe only on Linux.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self._pool = ProcessPoolExecutor(self._process_count, context, _initialize_pool_process)
        try:
            step_by_future = {
                self._pool.submit(_run_step_in_pool, str(work_directory), step): step
                for step in steps
            }
            # Import polars while this process is idle. Its threads are safe after the fork.
            import_module("cds_service.population.reporting.outputs")
            for future in as_completed(step_by_future):
                future.result()
                yield step_by_future[future]
        except BrokenProcessPool:
            raise InputError("A process was killed. Run the same command to resume.") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
