"""Adds a validated model to a site's `released` directory, or withdraws it."""

import re
import secrets
import shutil
from collections.abc import Generator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import msgspec

from cds_service.content.catalog import Content
from cds_service.content.evidence import Release
from cds_service.content.loading import load_model
from cds_service.content.releases import (
    MODEL_FILE,
    RELEASE_FILE,
    RELEASES_DIRECTORY,
    VALIDATION_FILE,
    compute_sha256,
    list_release_directories,
)
from cds_service.domain.errors import InputError
from cds_service.learning.validation.evaluation import ValidationResult
from cds_service.learning.validation.release_gate import find_refusal_reasons, format_evidence

WITHDRAWN_DIRECTORY = ".withdrawn"


def release_model(directory: Path, site_directory: Path, content: Content) -> Release:
    """Releases the model in `directory`, or raises InputError with every refusal reason."""
    model = load_model(directory / MODEL_FILE, content)
    try:
        files = {name: (directory / name).read_bytes() for name in (MODEL_FILE, VALIDATION_FILE)}
        validation = msgspec.json.decode(files[VALIDATION_FILE], type=ValidationResult)
    except OSError, msgspec.DecodeError:
        raise InputError(
            f"Not released: {directory} holds no validation that can be read. "
            "Run `depression-cds validate` on patients who were not used to train it."
        ) from None
    if validation.model_sha256 != compute_sha256(files[MODEL_FILE]):
        raise InputError(
            f"Not released: {directory / MODEL_FILE} is not the file that was validated. "
            "Validate it again."
        )
    if reasons := find_refusal_reasons(model, validation, content):
        raise InputError("\n- ".join([f"{validation.model} is not released:", *reasons]))
    if not re.fullmatch(r"\w[\w. -]*", validation.model):
        raise InputError(
            f"{validation.model!r} is not a valid directory name. Use letters, digits and hyphens."
        )
    if model.card and (
        model.card.finding not in content.cards or model.card.instrument not in content.instruments
    ):
        raise InputError(
            f"Not released: this site lacks the card or instrument of {validation.model}."
        )

    record = Release(
        model=validation.model,
        day=date.today(),
        model_sha256=validation.model_sha256,
        validation_sha256=compute_sha256(files[VALIDATION_FILE]),
        validated=validation.day,
        patients=validation.patients,
        evidence=format_evidence(validation),
    )
    files[RELEASE_FILE] = record.model_dump_json(indent=2).encode()
    release_directory = site_directory / RELEASES_DIRECTORY / validation.model
    # The loader skips names with a leading dot, so it never reads a partly written release.
    staging_directory = release_directory.with_name(f".{secrets.token_hex(8)}")
    with _translate_write_errors(site_directory):
        staging_directory.mkdir(parents=True)
        try:
            for name, file_bytes in files.items():
                (staging_directory / name).write_bytes(file_bytes)
            if release_directory.exists():
                _archive_release(release_directory)
            staging_directory.rename(release_directory)
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)
    return record


def withdraw_model(model_id: str, site_directory: Path) -> Path:
    """Archives the release and returns its new path. No file is read, so it may be corrupt."""
    directories_by_id = {
        directory.name: directory for directory in list_release_directories(site_directory)
    }
    if model_id not in directories_by_id:
        raise InputError(
            f"{model_id} is not released. Released: {', '.join(directories_by_id) or 'none'}."
        )
    with _translate_write_errors(site_directory):
        return _archive_release(directories_by_id[model_id])


def _archive_release(directory: Path) -> Path:
    archive_directory = (
        directory.parent
        / WITHDRAWN_DIRECTORY
        / f"{directory.name}-{date.today()}-{secrets.token_hex(3)}"
    )
    archive_directory.parent.mkdir(exist_ok=True)
    return directory.rename(archive_directory)


@contextmanager
def _translate_write_errors(site_directory: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {site_directory / RELEASES_DIRECTORY}: {error.strerror}."
        ) from None
