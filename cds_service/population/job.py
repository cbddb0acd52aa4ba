"""A population job's state: a work directory with the plan and a result file per completed step.

Steps are deterministic, so a job resumes by running the steps that have no result file.
"""

import hashlib
import shutil
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import msgpack

from cds_service.atomic_files import write_private_file
from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.population.assessment.measure_evaluation import get_measure_resources
from cds_service.population.assessment.partition_assessment import PartitionResult, assess_partition
from cds_service.population.assessment.shared_resources import write_shared_resources
from cds_service.population.plan import JobPlan
from cds_service.population.scan.partitioning import ExtraResources, get_line_filter
from cds_service.population.scan.scanner import ScanResult, scan_ranges
from cds_service.workers.assessment_request import compute_fingerprint

Stage = Literal["scan", "index", "assess"]
STAGE_LABELS: dict[Stage, str] = {"scan": "Scanning", "index": "Indexing", "assess": "Assessing"}


class PopulationJob:
    def __init__(self, work_directory: Path, content: Content) -> None:
        self.work_directory, self.content = work_directory, content
        self.plan = self._read_file("plan", JobPlan)

    @classmethod
    def create_or_resume(cls, work_root: Path, plan: JobPlan, content: Content) -> PopulationJob:
        """Resumes the job in `work_root` that has an identical `plan`, and deletes any other."""
        encoded_plan = msgpack.encode(plan)
        work_directory = work_root / f"job-{hashlib.sha256(encoded_plan).hexdigest()[:16]}"
        for existing_directory in work_root.glob("job-*"):
            if existing_directory != work_directory:
                shutil.rmtree(existing_directory)
        work_directory.mkdir(mode=0o700, exist_ok=True)
        write_private_file(work_directory / "plan", encoded_plan)
        return cls(work_directory, content)

    def list_steps(self, stage: Stage) -> list[str]:
        """Returns the step names, which are also the names of their result files."""
        step_counts = {
            "scan": len(self.plan.scan_steps),
            "index": 1,
            "assess": self.plan.partition_count,
        }
        return [f"{stage}-{index}" for index in range(step_counts[stage])]

    def is_step_complete(self, step: str) -> bool:
        return (self.work_directory / step).exists()

    @cached_property
    def _extra_resources(self) -> ExtraResources:
        return get_measure_resources() if self.plan.measure_year else ExtraResources()

    def compile_line_filter(self) -> None:
        """Fills the cache of `get_line_filter`, so that forked processes inherit it."""
        get_line_filter(self.content, self._extra_resources)

    def run_step(self, step: str) -> None:
        if self.plan.fingerprint != compute_fingerprint(self.content):
            raise InputError("A worker runs other code or content than this command. Restart it.")
        if self.is_step_complete(step):
            return
        stage, _, index_text = step.partition("-")
        plan, directory, index = self.plan, self.work_directory, int(index_text)
        result: ScanResult | PartitionResult | list[str]
        if stage == "scan":
            result = scan_ranges(plan, index, directory, self.content, self._extra_resources)
        elif stage == "index":
            result = write_shared_resources(directory, self.read_scan_results(), plan, self.content)
        else:
            spill_names = self._read_file("index-0", list[str])
            result = assess_partition(plan, index, directory, spill_names, self.content)
        write_private_file(directory / step, msgpack.encode(result))

    def read_scan_results(self) -> list[ScanResult]:
        return [self._read_file(step, ScanResult) for step in self.list_steps("scan")]

    def read_partition_result(self, step: str) -> PartitionResult:
        return self._read_file(step, PartitionResult)

    def _read_file[T](self, name: str, value_type: type[T]) -> T:
        return msgpack.decode((self.work_directory / name).read_bytes(), type=value_type)


def run_job_step(content: Content, work_directory: str, step: str) -> None:
    """Opens the job in `work_directory` from a worker or pool process, and runs `step`."""
    try:
        job = PopulationJob(Path(work_directory), content)
    except OSError as error:
        raise InputError(
            f"A worker cannot read {work_directory}: {error.strerror}. "
            "Give it SOURCE and DIR under the same paths and as the same user."
        ) from None
    job.run_step(step)
