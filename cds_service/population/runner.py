"""Runs a population job: downloads or lists the export, runs each stage, and writes the outputs."""

import gc
import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from msgspec.structs import replace
from pydantic import Field

from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.population.assessment.measure_evaluation import get_measure_resources
from cds_service.population.job import STAGE_LABELS, PopulationJob
from cds_service.population.local_executor import LocalRunner
from cds_service.population.plan import plan_scan
from cds_service.population.progress import print_status, track_progress
from cds_service.population.reporting.summary import NoPatientsError, Summary
from cds_service.settings import EnvSettings, Settings
from cds_service.workers.assessment_request import compute_fingerprint
lazy from cds_service.bulk_data.download import BulkSettings, download_export

# Must stay lazy: polars starts threads, which must not exist before a fork.
lazy from cds_service.population.reporting.outputs import write_outputs
lazy from cds_service.workers.batch import WorkerRunner

_LOCK_TIMEOUT_SECONDS = 3


class BatchSettings(EnvSettings):
    batch_processes: int | None = Field(default=None, ge=1)
    batch_patience_seconds: float = Field(default=600, gt=0)


class StepRunner(Protocol):
    """Implemented by `LocalRunner` and `WorkerRunner`."""

    def run_steps(self, work_directory: Path, steps: Sequence[str]) -> Iterator[str]:
        """Runs `steps`, and yields each one when it is complete."""

    def close(self) -> None: ...


def is_remote_source(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def run_population(
    source: str,
    output_directory: Path,
    content: Content,
    as_of: date | None,
    measure_year: int | None,
    group_id: str | None,
    settings: Settings,
    batch_settings: BatchSettings,
    bulk_settings: BulkSettings | None,
) -> Summary:
    """Runs or resumes a job. `bulk_settings` is required only if `is_remote_source(source)`."""
    is_remote = is_remote_source(source)
    if group_id and not is_remote:
        raise InputError("--group needs a FHIR base, such as https://ehr.example/fhir, as SOURCE.")
    output_directory, assessment_date = output_directory.resolve(), as_of or content.get_today()
    if not is_remote and Path(source).resolve() == output_directory:
        raise InputError(f"--out and SOURCE must differ, but both are {output_directory}.")
    plan = None if is_remote else plan_scan(Path(source), excluded_directory=output_directory)
    download_problems: Sequence[str] = ()
    with (
        closing(_create_runner(content, batch_settings, settings.broker_url)) as runner,
        _lock_work_root(output_directory) as work_root,
    ):
        if plan is None:
            assert bulk_settings
            measure_types = get_measure_resources().types if measure_year else ()
            export_directory, download_problems = download_export(
                source,
                group_id,
                work_root / "export",
                content,
                settings,
                bulk_settings,
                print_status,
                measure_types,
            )
            plan = plan_scan(export_directory)
        plan = replace(
            plan,
            fingerprint=compute_fingerprint(content),
            as_of=assessment_date,
            is_live=not as_of,
            measure_year=measure_year,
        )
        job = PopulationJob.create_or_resume(work_root, plan, content)
        # The objects allocated so far live until exit, so exclude them from garbage collection.
        gc.freeze()
        for stage, label in STAGE_LABELS.items():
            steps = job.list_steps(stage)
            pending_steps = [step for step in steps if not job.is_step_complete(step)]
            track_progress(
                label,
                runner.run_steps(job.work_directory, pending_steps),
                initial_count=len(steps) - len(pending_steps),
                total_count=len(steps),
            )
            is_local_scan = stage == "scan" and not is_remote
            if is_local_scan and plan_scan(Path(source), output_directory).files != plan.files:
                raise InputError(
                    f"{source} changed while it was read. Run again when it is complete."
                )
        return write_outputs(job, download_problems, output_directory)


def _create_runner(content: Content, settings: BatchSettings, broker_url: str | None) -> StepRunner:
    if not broker_url:
        return LocalRunner(content, settings.batch_processes)
    return WorkerRunner(broker_url, idle_timeout_seconds=settings.batch_patience_seconds)


@contextmanager
def _lock_work_root(output_directory: Path) -> Generator[Path]:
    """Locks `output_directory`, and yields its `.work` directory.

    That directory contains patient data, so it is retained only after a failure, for resuming.
    """
    work_root, trash_directory = output_directory / ".work", output_directory / ".spent"
    try:
        output_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(output_directory / ".lock", timeout=_LOCK_TIMEOUT_SECONDS, mode=0o600):
            work_root.mkdir(mode=0o700, exist_ok=True)
            yield work_root
            # Rename before deleting, so that a worker still repeating a step cannot add a file.
            shutil.rmtree(trash_directory, ignore_errors=True)
            shutil.rmtree(work_root.rename(trash_directory))
    except NoPatientsError:
        # Resuming would only read the same empty download again.
        shutil.rmtree(work_root)
        raise
    except Timeout:
        raise InputError(
            f"Another job is writing to {output_directory}. Wait, or use another --out."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write to {output_directory}: {error.strerror}.") from None
