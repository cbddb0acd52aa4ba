"""Downloads an export's files, and writes each one atomically."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

import requests
from msgspec import json

from cds_service.atomic_files import open_private_file, write_private_file
from cds_service.bulk_data.export_files import UnreadableFileError, count_lines, read_blocks
from cds_service.bulk_data.export_job import ExportFile
from cds_service.bulk_data.http_client import BulkError, BulkHttpClient, is_transient_error
from cds_service.bulk_data.manifests import DataLoss, Manifest, ManifestEntry
from cds_service.bulk_data.request_pool import map_requests
from cds_service.http.transport import FetchError

_MANIFEST_NAME = "manifest.json"
_NDJSON_HEADERS = {"Accept": "application/fhir+ndjson"}


def download_files(
    http: BulkHttpClient,
    files: Sequence[ExportFile],
    directory: Path,
    report_progress: Callable[[str], None],
) -> dict[str, FetchError]:
    """Downloads the files that `directory` lacks. Returns the errors by file name."""
    files_by_name = dict(zip(_build_file_names(files), files, strict=True))
    for path in directory.iterdir():
        if path.name not in files_by_name and path.name != _MANIFEST_NAME:
            path.unlink()
    missing_names = [name for name in files_by_name if not (directory / name).exists()]

    def download_file(name: str) -> None:
        file, save_response = files_by_name[name], partial(_save_response, http, directory / name)
        http.request_with_retries(
            file.url, _NDJSON_HEADERS, save_response, with_token=file.needs_token
        )

    failures = {}
    errors = map_requests(http, download_file, missing_names, indicates_outage=is_transient_error)
    for finished_count, (name, error) in enumerate(zip(missing_names, errors, strict=True), 1):
        if error:
            failures[name] = error
        decile = finished_count * 10 // len(missing_names)
        previous_decile = (finished_count - 1) * 10 // len(missing_names)
        if decile > previous_decile:
            downloaded_count = (
                len(files_by_name) - len(missing_names) + finished_count - len(failures)
            )
            report_progress(f"Files downloaded: {downloaded_count:,} of {len(files_by_name):,}")
    return failures


def _build_file_names(files: Sequence[ExportFile]) -> list[str]:
    """Returns local file names that stay the same when a signed URL's query changes."""
    paths = [file.url.partition("?")[0] for file in files]
    path_counts = Counter(paths)
    return [
        f"{''.join(filter(str.isalnum, file.type[:40]))}."
        f"{sha256((path if path_counts[path] == 1 else file.url).encode()).hexdigest()[:16]}.ndjson"
        for file, path in zip(files, paths, strict=True)
    ]


def _save_response(http: BulkHttpClient, path: Path, response: requests.Response) -> None:
    if response.status_code != 200:
        raise BulkError(f"the server answered {response.status_code}", is_transient=True)
    with open_private_file(path) as output:
        for chunk in response.iter_content(2**20):
            http.pause(0)  # Raises if `stop_event` is set.
            output.write(chunk)


def save_manifest(
    files: Sequence[ExportFile], directory: Path, types: Sequence[str], losses: Sequence[DataLoss]
) -> None:
    """Writes the manifest that this or any later scan checks `directory` against.

    It lists local file names, never signed URLs.
    """
    output = tuple(
        ManifestEntry(name, file.type, _count_expected_lines(directory / name, file.count))
        for name, file in zip(_build_file_names(files), files, strict=True)
    )
    request = f"$export?_type={','.join(types)}" if types else None
    manifest = Manifest(output, request=request, losses=tuple(losses))
    write_private_file(directory / _MANIFEST_NAME, json.format(json.encode(manifest), indent=2))


def _count_expected_lines(path: Path, listed_count: int | None) -> int | None:
    """Returns the greater of `listed_count` and the file's line count.

    The scan compares totals per type, so one file's surplus must not offset another's shortfall.
    """
    try:
        line_count = sum(
            count_lines(block) for _, block in read_blocks(path) if not block.isspace()
        )
    except UnreadableFileError:
        return listed_count or None
    return max(line_count, listed_count or 0)


def iter_resource_lines(directory: Path, type_pattern: str) -> Iterator[bytes]:
    """Yields the lines of the files whose resource type matches the glob `type_pattern`.

    A damaged file is skipped here, because the scan reports it.
    """
    for path in sorted(directory.glob(f"{type_pattern}.*.ndjson")):
        with suppress(UnreadableFileError):
            for _, block in read_blocks(path):
                yield from block.split(b"\n")
