"""Splits a job into idempotent steps. Any process can run a stage's steps, in any order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from math import ceil
from pathlib import Path

from msgspec import Struct

from cds_service.bulk_data.export_files import (
    UnreadableFileError,
    detect_layout,
    is_gzipped,
    list_files,
)
from cds_service.bulk_data.manifests import Manifest, read_manifest
from cds_service.domain.errors import InputError
from cds_service.domain.resource_types import RESOURCE_TYPES

# A whole population can plausibly have no resource of these types.
POSSIBLY_EMPTY_TYPES = tuple(
    name
    for name, resource_type in RESOURCE_TYPES.items()
    if resource_type.is_dispensable or resource_type.role == "supplementary"
)
_MIN_STEP_BYTES, _MAX_STEP_BYTES = 4 * 2**20, 256 * 2**20
# Steps per stage, where the step size limits allow it.
_TARGET_STEP_COUNT = 16
# Source bytes per partition. A partition fits in memory even if the scan retains every line.
_MAX_PARTITION_BYTES = 192 * 2**20
_ESTIMATED_GZIP_RATIO = 20
# The cost of opening a file, as the number of bytes that could be scanned in that time.
_FILE_OVERHEAD_BYTES = 64 * 2**10


class SourceFile(Struct, frozen=True, array_like=True):
    path: str
    name: str
    """The path relative to SOURCE, for messages."""
    size_bytes: int
    mtime_ns: int
    ctime_ns: int
    """Unlike `mtime_ns`, it cannot be preserved by a copy or restored from an archive."""


class FileRange(Struct, frozen=True, array_like=True):
    """A byte range of `JobPlan.files[file_index]`. The default is the whole file."""

    file_index: int
    start_offset: int = 0
    end_offset: int | None = None


class JobPlan(Struct, frozen=True):
    files: tuple[SourceFile, ...]
    scan_steps: tuple[tuple[FileRange, ...], ...]
    """The ranges that each scan step reads."""
    partition_count: int
    manifests: dict[str, Manifest] = {}
    requested_types: tuple[str, ...] = ()
    """The `POSSIBLY_EMPTY_TYPES` that an empty file or a manifest shows the export to cover."""
    fingerprint: str = ""
    as_of: date = date.max
    is_live: bool = False
    """`--as-of` was not given, so a record dated tomorrow is treated as clock skew."""
    measure_year: int | None = None


def plan_scan(source: Path, excluded_directory: Path | None = None) -> JobPlan:
    paths = list_files(source, excluded_directory)
    if not paths:
        raise InputError(f"{source} contains no files.")
    files, uncompressed_sizes, manifests = [], [], {}
    for path in paths:
        name = path.name if path == source else path.relative_to(source).as_posix()
        try:
            str(path.absolute()).encode()
            stat = path.stat()
            compression_ratio = _ESTIMATED_GZIP_RATIO if is_gzipped(path) else 1
        except UnicodeEncodeError:
            raise InputError(f"The path {path.absolute()} is not UTF-8. Rename it.") from None
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        files.append(
            SourceFile(str(path.absolute()), name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        )
        uncompressed_sizes.append(stat.st_size * compression_ratio)
        if manifest := read_manifest(path):
            manifests[name] = manifest
    total_bytes = sum(uncompressed_sizes)
    step_bytes = min(max(total_bytes // _TARGET_STEP_COUNT, _MIN_STEP_BYTES), _MAX_STEP_BYTES)
    scan_steps = tuple(_iter_scan_steps(files, uncompressed_sizes, step_bytes))
    partition_count = _choose_partition_count(total_bytes)
    empty_file_words = {*re.split(r"[\W_]", file.name) for file in files if not file.size_bytes}
    requested_types = tuple(
        type_name
        for type_name in POSSIBLY_EMPTY_TYPES
        if type_name in empty_file_words
        or any(manifest.is_type_requested(type_name) for manifest in manifests.values())
    )
    return JobPlan(tuple(files), scan_steps, partition_count, manifests, requested_types)


def _choose_partition_count(total_bytes: int) -> int:
    count_for_memory = ceil(total_bytes / _MAX_PARTITION_BYTES)
    count_for_parallelism = min(ceil(total_bytes / _MIN_STEP_BYTES), _TARGET_STEP_COUNT)
    return max(count_for_memory, count_for_parallelism, 1)


def _iter_scan_steps(
    files: Sequence[SourceFile], uncompressed_sizes: Sequence[int], step_bytes: int
) -> Iterator[tuple[FileRange, ...]]:
    """Splits large uncompressed NDJSON files and batches the others, to about `step_bytes`."""
    batch: list[FileRange] = []
    batch_bytes = 0
    for file_index, (file, size) in enumerate(zip(files, uncompressed_sizes, strict=True)):
        if batch and batch_bytes + size > step_bytes:
            yield tuple(batch)
            batch, batch_bytes = [], 0
        is_uncompressed = size == file.size_bytes
        if is_uncompressed and size > step_bytes and _is_ndjson(Path(file.path)):
            range_count = ceil(size / step_bytes)
            range_bytes = ceil(size / range_count)
            for offset in range(0, size, range_bytes):
                yield (FileRange(file_index, offset, offset + range_bytes),)
        else:
            batch.append(FileRange(file_index))
            batch_bytes += size + _FILE_OVERHEAD_BYTES
    if batch:
        yield tuple(batch)


def _is_ndjson(path: Path) -> bool:
    with suppress(UnreadableFileError):
        return detect_layout(path) == "lines"
    return False
