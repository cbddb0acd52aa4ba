"""The scan step: reads ranges of the export's files, and spills the relevant records by patient."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Raw, Struct, field, json

from cds_service.bulk_data.export_files import (
    UnreadableFileError,
    count_lines,
    detect_layout,
    read_blocks,
    read_document,
    read_first_resource_type,
)
from cds_service.bulk_data.manifests import ANY_TYPE, DataLoss, find_manifest_losses
from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.domain.resource_types import SOURCE_TYPES
from cds_service.json_decoding import DECODE_ERRORS, NESTING_LIMIT_MESSAGE
from cds_service.population.plan import FileRange, JobPlan
from cds_service.population.scan.line_filter import LineFilter
from cds_service.population.scan.operation_outcomes import ExportErrors
from cds_service.population.scan.partitioning import (
    ExtraResources,
    ResourcePartitioner,
    get_line_filter,
)
from cds_service.population.scan.spill_files import SpillWriter


class ScanResult(Struct):
    spill_names: list[str] = []
    seen_types: set[str] = set()
    errors: ExportErrors = field(default_factory=ExportErrors)
    file_losses: list[DataLoss] = []
    """One for each file that could not be read to its end."""
    ignored_files: list[str] = []
    has_unbundled_patient: bool = False
    """Some Patient was outside a single-patient Bundle, as in an export by resource type."""
    base_urls: set[str] = set()
    """Up to two base URLs of absolute subject references."""
    line_counts: list[tuple[str, str, int]] = []
    """(file name, first resource type, line count) per range. Empty if there is no manifest."""


def scan_ranges(
    plan: JobPlan,
    step_index: int,
    work_directory: Path,
    content: Content,
    extra_resources: ExtraResources,
) -> ScanResult:
    """Scans `plan.scan_steps[step_index]`, and writes spill files to `work_directory`."""
    writer = SpillWriter(work_directory, f"spill-{step_index}", plan.partition_count)
    partitioner = ResourcePartitioner(content, extra_resources, writer.add_record)
    line_filter = get_line_filter(content, extra_resources)
    result = ScanResult(writer.spill_names, errors=partitioner.errors)
    for file_range in plan.scan_steps[step_index]:
        file = plan.files[file_range.file_index]
        path = Path(file.path)
        partitioner.file_index, partitioner.seen_types = file_range.file_index, set()
        try:
            layout = detect_layout(path) if file_range.end_offset is None else "lines"
            if layout == "other" or file.name in plan.manifests:
                result.ignored_files.append(file.name)
            elif layout == "lines":
                line_count = _scan_lines(
                    path, file_range, line_filter, partitioner, should_count=bool(plan.manifests)
                )
                if line_count:
                    first_type = read_first_resource_type(path)
                    result.line_counts.append((file.name, first_type, line_count))
            else:
                document = read_document(path)
                partitioner.add_resource(document, offset=0)
                _require_valid_json(document, "is cut short or is not valid JSON")
        except UnreadableFileError as error:
            lost_type = _infer_lost_type(path, partitioner.seen_types)
            result.file_losses.append(DataLoss(f"{file.name} {error}.", lost_type))
        result.seen_types |= partitioner.seen_types
        if not path.exists() or path.stat().st_size != file.size_bytes:
            raise InputError(f"{path} changed while it was read. Run again when it is complete.")
    writer.flush()
    result.has_unbundled_patient = partitioner.has_unbundled_patient
    result.base_urls = partitioner.base_urls
    return result


def list_file_problems(plan: JobPlan, scans: Sequence[ScanResult]) -> list[str]:
    file_losses = [*scan.file_losses for scan in scans]
    return [loss.message for loss in (*file_losses, *check_manifests(plan, scans))]


def check_manifests(plan: JobPlan, scans: Sequence[ScanResult]) -> list[DataLoss]:
    return list(find_manifest_losses(plan.manifests, [*scan.line_counts for scan in scans]))


def _infer_lost_type(path: Path, seen_types: set[str]) -> str:
    """Returns the type in a damaged file's name if no other type was read, or else ANY_TYPE."""
    name_words = set(re.split(r"[\W_]", path.name))
    types = seen_types or name_words.intersection(SOURCE_TYPES.values())
    return next(iter(types)) if len(types) == 1 and types <= name_words else ANY_TYPE


def _scan_lines(
    path: Path,
    file_range: FileRange,
    line_filter: LineFilter,
    partitioner: ResourcePartitioner,
    *,
    should_count: bool,
) -> int:
    """Returns the line count of `file_range`, or 0 unless `should_count`."""
    line, line_count = b"", 0
    for block_offset, block in read_blocks(path, file_range.start_offset, file_range.end_offset):
        if not block.isspace():
            for line_offset, line in line_filter.iter_candidate_lines(block):
                partitioner.add_resource(line, block_offset + line_offset)
        if should_count:
            line_count += count_lines(block)
    # `line` is now the last line. Without a newline, it may be truncated.
    if line.strip() and not line.endswith(b"\n"):
        _require_valid_json(line, "is cut short")
    return line_count


def _require_valid_json(raw_json: bytes, error_message: str) -> None:
    try:
        json.decode(raw_json, type=Raw)
    except RecursionError:
        raise UnreadableFileError(f"is {NESTING_LIMIT_MESSAGE}") from None
    except DECODE_ERRORS:
        raise UnreadableFileError(error_message) from None
