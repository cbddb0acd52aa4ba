"""Lists and reads FHIR JSON and NDJSON files, detecting gzip and layout from their content."""

import codecs
import os
import re
import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from isal import igzip
from isal.igzip_lib import IsalError
from msgspec import Raw, json

from cds_service.domain.errors import InputError
from cds_service.fhir import resources as r
from cds_service.fhir.decoding import decode
from cds_service.fhir.projections import TypeProjection
from cds_service.json_decoding import DECODE_ERRORS, MAX_BUNDLE_DEPTH

Layout = Literal["lines", "document", "other"]
MAX_DOCUMENT_BYTES = 128 * 2**20
# Applies above MAX_DOCUMENT_BYTES. Only near-identical lines compress by a higher ratio.
MAX_GZIP_RATIO = 200
# The limit for a single chart, whose records are all held in memory.
MAX_CHART_GZIP_BYTES = 256 * 2**20
# Small enough that a block stays in the CPU cache while it is searched.
_BLOCK_BYTES = 256 * 2**10
_HEAD_BYTES = 64 * 2**10
_NDJSON_SUFFIXES = frozenset({".ndjson", ".jsonl"})
_JSON_SUFFIXES = _NDJSON_SUFFIXES | {".json"}
_PATIENT_DATA_PATTERN = re.compile(rb'"(?:subject|patient)"\s*:\s*\{|xmlns="http://hl7.org/fhir"')
_OBJECT_DECODER = json.Decoder(dict[str, Raw])


class UnreadableFileError(InputError):
    """A damaged or non-FHIR file. The message is a predicate that follows the file's name."""


def list_files(source: Path, excluded_directory: Path | None = None) -> list[Path]:
    """Returns the files under `source`, sorted, except hidden ones and `excluded_directory`."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source} is not a directory or a file.")
    paths = []
    try:
        for path in sorted(source.iterdir()):
            if path.name.startswith(".") or path.name == "__MACOSX":
                continue
            if not path.is_dir():
                paths.append(path)
            elif path.resolve() != excluded_directory:
                paths += list_files(path, excluded_directory)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    return paths


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def open_decompressed(path: Path) -> Generator[BufferedIOBase]:
    try:
        open_file: Callable[..., BufferedIOBase] = igzip.open if is_gzipped(path) else open
        with open_file(path, "rb") as file:
            yield file
    except EOFError:
        raise UnreadableFileError("is cut short") from None
    except IsalError, igzip.BadGzipFile:  # type: ignore[misc]
        raise UnreadableFileError("is damaged: it cannot be decompressed to its end") from None
    except OSError as error:
        raise UnreadableFileError(f"cannot be read: {error.strerror}") from None


def detect_layout(path: Path) -> Layout:
    """Returns the layout, or `other` for a file with no records, such as a licence or a log."""
    with open_decompressed(path) as file:
        head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    if b"\0" in head:
        raise UnreadableFileError("is not UTF-8 JSON or gzip; unpack or convert it")
    if not head:
        return "lines"
    if b"}\r{" in head:
        raise UnreadableFileError("ends its lines with CR alone; convert them to LF")
    lines = [line.rstrip() for line in head.split(b"\n", 3)[:3]]
    for sample in ([head], [line for line in lines if line]):
        try:
            if all("resourceType" not in _OBJECT_DECODER.decode(document) for document in sample):
                return _classify_non_fhir(head)
        except DECODE_ERRORS:
            continue
    if not head.startswith(b"{") and b'"resourceType"' not in head:
        if _JSON_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes):
            return _classify_non_fhir(head)
        raise UnreadableFileError("is not FHIR JSON")
    if head.startswith(b"["):
        raise UnreadableFileError("is a JSON array, and not NDJSON or a Bundle")
    is_complete_object = [line.startswith(b"{") and line.endswith(b"}") for line in lines]
    if lines[0].endswith(b"[") and is_complete_object[1:] != [True, True]:
        return "document"  # A Bundle with one entry on each line.
    is_object_per_line = all(line.startswith(b"{") for line in lines if line)
    return "lines" if any(is_complete_object) or is_object_per_line else "document"


def _classify_non_fhir(head: bytes) -> Layout:
    if _PATIENT_DATA_PATTERN.search(head):
        raise UnreadableFileError("holds records, but not as FHIR NDJSON or JSON Bundles")
    return "other"


def read_document(path: Path) -> bytes:
    with open_decompressed(path) as file:
        return _check_document_size(file.read(MAX_DOCUMENT_BYTES)).removeprefix(codecs.BOM_UTF8)


def read_blocks(
    path: Path, start: int = 0, end: int | None = None, max_gzip_bytes: float = inf
) -> Iterator[tuple[int, bytes]]:
    """Yields (offset, block) for the complete lines that begin in the range [start, end)."""
    with open_decompressed(path) as file:
        limit = _compute_expansion_limit(path, max_gzip_bytes) if is_gzipped(path) else inf
        if start:
            file.seek(start - 1)
            start += len(file.readline(MAX_DOCUMENT_BYTES)) - 1
        elif file.read(3) == codecs.BOM_UTF8:
            start = 3
        else:
            file.seek(0)
        while block := file.read(
            _BLOCK_BYTES if end is None else max(min(_BLOCK_BYTES, end - start), 0)
        ):
            if not block.endswith(b"\n"):
                block += _check_document_size(file.readline(MAX_DOCUMENT_BYTES))
            _check_expansion(start + len(block), limit)
            yield start, block
            start += len(block)


def _compute_expansion_limit(path: Path, max_bytes: float) -> int:
    """Returns a gzip file's limit in bytes. Raises early if the trailer's size exceeds it."""
    with path.open("rb") as compressed_file:
        compressed_size = compressed_file.seek(0, os.SEEK_END)
        compressed_file.seek(max(compressed_size - 4, 0))
        declared_size = int.from_bytes(compressed_file.read(), "little")
    limit = int(min(max(MAX_DOCUMENT_BYTES, MAX_GZIP_RATIO * compressed_size), max_bytes))
    if declared_size > limit:
        # The last bytes of a truncated file are arbitrary, and its records must still be read.
        expanded_size = 0
        with suppress(UnreadableFileError), open_decompressed(path) as file:
            expanded_size = file.seek(limit + 1)
        _check_expansion(expanded_size, limit)
    return limit


def _check_expansion(size: int, limit: float) -> None:
    if size > limit:
        raise UnreadableFileError(
            f"expands to over {limit // 2**20:,} MB, the limit for this gzip file; decompress it"
        )


def count_lines(block: bytes) -> int:
    return block.count(b"\n") + (not block.endswith(b"\n"))


def read_first_resource_type(path: Path) -> str:
    """Returns the first resource's type, or "". A Bulk Data file holds only one type."""
    with suppress(UnreadableFileError):
        for _, block in read_blocks(path):
            for line in block.split(b"\n"):
                with suppress(*DECODE_ERRORS):
                    return decode(line, TypeProjection).resource_type
            break
    return ""


def _check_document_size(data: bytes) -> bytes:
    if len(data) >= MAX_DOCUMENT_BYTES:
        limit = MAX_DOCUMENT_BYTES // 2**20
        raise UnreadableFileError(f"holds one resource or Bundle of over {limit} MB; use NDJSON")
    return data


def iter_bundle_resources(
    raw: bytes | Raw, full_url: str = "", depth: int = 0
) -> Iterator[tuple[bytes, str]]:
    """Yields (resource, full URL) for a Bundle's entries, or for `raw` if it is no Bundle.

    Nested Bundles are expanded up to MAX_BUNDLE_DEPTH.
    """
    try:
        bundle = decode(raw, r.Bundle)
    except DECODE_ERRORS:
        bundle = None
    if bundle is None or bundle.resource_type != "Bundle" or depth == MAX_BUNDLE_DEPTH:
        yield bytes(raw), full_url
        return
    for entry in bundle.entry or ():
        if entry.resource:
            yield from iter_bundle_resources(entry.resource, entry.full_url, depth + 1)


def iter_resources(source: Path) -> Iterator[bytes]:
    """Yields every resource under `source`, even if malformed. A damaged file raises InputError."""
    for path in list_files(source):
        with _prefix_errors_with_path(path):
            for _, document in _iter_documents(path, detect_layout(path)):
                yield from (raw for raw, _ in iter_bundle_resources(document))


def iter_chart_documents(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yields (name for messages, document) from a file that is required to hold FHIR."""
    with _prefix_errors_with_path(path), _make_seekable(path) as readable_path:
        layout, is_empty = detect_layout(readable_path), True
        layout = "document" if layout == "other" else layout
        for line_number, document in _iter_documents(readable_path, layout, MAX_CHART_GZIP_BYTES):
            is_empty = False
            yield f"{path}, line {line_number}," if line_number else str(path), document
        # Only NDJSON can validly be empty. Anything else is probably a failed download.
        if is_empty and _NDJSON_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes):
            raise UnreadableFileError("is empty")


@contextmanager
def _prefix_errors_with_path(path: Path) -> Generator[None]:
    try:
        yield
    except UnreadableFileError as error:
        raise InputError(f"{path} {error}.") from None


@contextmanager
def _make_seekable(path: Path) -> Generator[Path]:
    """Yields `path`, or for a pipe, which can be read only once, an owner-only temporary copy."""
    if not path.is_fifo():
        yield path
        return
    with TemporaryDirectory() as directory, path.open("rb") as pipe:
        with (copy_path := Path(directory, path.name)).open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield copy_path


def _iter_documents(
    path: Path, layout: Layout, max_gzip_bytes: float = inf
) -> Iterator[tuple[int, bytes]]:
    """Yields (line number, document). The line number is 0 if the document is the whole file."""
    if layout == "document":
        yield 0, read_document(path)
    elif layout == "lines":
        first_line = 1
        for _, block in read_blocks(path, max_gzip_bytes=max_gzip_bytes):
            if not block.isspace():
                lines = enumerate(block.split(b"\n"), first_line)
                yield from ((number, line) for number, line in lines if line.strip())
            first_line += block.count(b"\n")
