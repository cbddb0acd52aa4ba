"""Runs independent tasks in parallel, with ordered results and a progress bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from joblib import Parallel, delayed, parallel_config
from rich.console import Console
from rich.progress import Progress
from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class ParallelRunner:
    cores: int | None = None
    progress: bool = False

    def run_tasks[Task, TaskResult](
        self,
        label: str,
        function: Callable[[Task], TaskResult],
        tasks: Sequence[Task],
        should_stop: Callable[[list[TaskResult]], bool] = lambda results: False,
    ) -> list[TaskResult]:
        """Returns `function(task)` for each task, until `should_stop(results)` is true."""
        results: list[TaskResult] = []
        is_stopped = False
        pending_tasks = takewhile(lambda _: not is_stopped, tasks)
        # Multithreaded BLAS makes the summation order machine-dependent and oversubscribes the
        # cores.
        with (
            threadpool_limits(1),
            parallel_config("loky", inner_max_num_threads=1),
            Progress(
                console=Console(stderr=True), disable=not (self.progress and tasks)
            ) as progress_display,
        ):
            progress_task_id = progress_display.add_task(label, total=len(tasks))
            pool = Parallel(self.cores or -1, return_as="generator", max_nbytes=None)
            for result in pool(delayed(function)(task) for task in pending_tasks):
                if not is_stopped:
                    results.append(result)
                    is_stopped = should_stop(results)
                    progress_display.update(
                        progress_task_id, completed=len(tasks) if is_stopped else len(results)
                    )
        return results
