"""Reports progress on stderr: a bar on a terminal, and plain lines otherwise."""

import sys
from collections.abc import Iterable

lazy from rich.console import Console
lazy from rich.progress import Progress

_UPDATES_PER_STAGE = 4


def print_status(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def track_progress(
    label: str, completed_steps: Iterable[str], initial_count: int, total_count: int
) -> None:
    """Consumes `completed_steps`. `initial_count` steps were completed by an earlier run."""
    if not sys.stderr.isatty():
        resume_note = ", kept from an earlier run" if initial_count else ""
        print_status(f"{label}: {initial_count} of {total_count}{resume_note}")
        for completed_count, _ in enumerate(completed_steps, initial_count + 1):
            update_index = completed_count * _UPDATES_PER_STAGE // total_count
            previous_update_index = (completed_count - 1) * _UPDATES_PER_STAGE // total_count
            if update_index > previous_update_index:
                print_status(f"{label}: {completed_count} of {total_count}")
        return
    # `auto_refresh` would start a thread, and the pool forks while the bar is displayed.
    with Progress(
        console=Console(stderr=True),
        auto_refresh=False,
        redirect_stderr=False,
        redirect_stdout=False,
    ) as progress:
        task_id = progress.add_task(f"{label:<9}", total=total_count, completed=initial_count)
        for _ in completed_steps:
            progress.update(task_id, advance=1, refresh=True)
