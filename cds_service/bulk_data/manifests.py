"""Parses Bulk Data manifests, and compares them with the files in a directory."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs

from msgspec import Struct, field, json

from cds_service.bulk_data.export_files import UnreadableFileError, open_decompressed, read_document
from cds_service.json_decoding import DECODE_ERRORS

ANY_TYPE = "*"
_HEAD_BYTES = 16 * 2**10
_OUTPUT_FIELD = re.compile(rb'"output"\s*:\s*\[')
_NDJSON_SEPARATOR = re.compile(rb"}\r?\n{")


class ManifestEntry(Struct, frozen=True):
    url: str
    type: str = "OperationOutcome"
    count: int | None = None


class DataLoss(Struct, frozen=True):
    """Data that an export should hold but lacks."""

    message: str
    type: str = ANY_TYPE
    """The resource type that is unknown as a result. Empty if no chart is known to be affected."""


class Manifest(Struct, frozen=True):
    output: tuple[ManifestEntry, ...]
    error: tuple[ManifestEntry, ...] | None = None
    outcome: tuple[ManifestEntry, ...] | None = None
    deleted: tuple[ManifestEntry, ...] | None = None
    request: str | None = None
    malformed: bool = False
    losses: tuple[DataLoss, ...] = field(default=(), name="depressionCdsLosses")
    """An extension field, present only in a manifest that `save_manifest` wrote."""

    @property
    def files(self) -> tuple[ManifestEntry, ...]:
        return (*self.output, *(self.error or ()), *(self.outcome or ()), *(self.deleted or ()))

    def get_parameter_values(self, name: str) -> list[str]:
        values = parse_qs((self.request or "").partition("?")[2]).get(name, ())
        return [element.strip() for value in values for element in value.split(",")]

    def is_type_requested(self, resource_type: str) -> bool:
        return bool(self.request) and resource_type in (
            self.get_parameter_values("_type") or [resource_type]
        )


def read_manifest(path: Path) -> Manifest | None:
    """Returns the manifest in `path`, or None for any other file, such as a log that quotes one.

    A damaged file also returns None, because the scan reports it.
    """
    with suppress(UnreadableFileError):
        with open_decompressed(path) as file:
            head = file.read(_HEAD_BYTES)
        if (
            _OUTPUT_FIELD.search(head)
            and b'"resourceType"' not in head
            and not _NDJSON_SEPARATOR.search(head)
        ):
            try:
                return json.decode(read_document(path), type=Manifest, strict=False)
            except DECODE_ERRORS:
                if head.lstrip().startswith(b"{"):
                    return Manifest((), malformed=True)
    return None


def find_manifest_losses(
    manifests: Mapping[str, Manifest], scanned_files: Sequence[tuple[str, str, int]]
) -> Iterator[DataLoss]:
    """Yields a DataLoss for each difference between `manifests` and `scanned_files`.

    `scanned_files` holds (name, resource type, line count). Files are matched by type, because
    download tools rename them. The manifests in one directory are treated as pages that together
    cover that directory and its subdirectories.
    """
    listed_counts: dict[tuple[PurePosixPath, str], dict[str, int | None]] = defaultdict(dict)
    for name, manifest in manifests.items():
        yield from manifest.losses
        if manifest.malformed:
            message = f"{name} is a malformed manifest, so the files cannot be checked against it."
            yield DataLoss(message, "")
        if manifest.get_parameter_values("_since"):
            yield DataLoss(
                f"{name} is of an export with _since, which holds only what had changed."
            )
        for file in manifest.files:
            if file.count != 0:
                listed_counts[PurePosixPath(name).parent, file.type][file.url] = file.count
    for (directory, resource_type), counts in listed_counts.items():
        matching_files = [
            (name, line_count)
            for name, file_type, line_count in scanned_files
            if file_type == resource_type and PurePosixPath(name).is_relative_to(directory)
        ]
        subject = f"The manifest in {directory}" if directory.name else "The manifest"
        file_count = len(dict(matching_files))
        line_count = sum(line_count for _, line_count in matching_files)
        if None in counts.values() and file_count < len(counts):
            yield DataLoss(
                f"{subject} lists {resource_type} files: {len(counts):,}. Found: {file_count:,}.",
                resource_type,
            )
        elif line_count < (expected_count := sum(count or 0 for count in counts.values())):
            yield DataLoss(
                f"{subject} lists {resource_type} resources: {expected_count:,}. "
                f"Found: {line_count:,}.",
                resource_type,
            )
