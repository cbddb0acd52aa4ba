"""Implements `validate`: reads a table, and writes the directory that `models release` reads."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from cds_service.atomic_files import write_output_files
from cds_service.content.catalog import Content
from cds_service.content.releases import MODEL_FILE, RELEASE_FILE, VALIDATION_FILE
from cds_service.domain.errors import InputError
from cds_service.learning.artifacts import (
    IDS_FILE,
    check_not_released,
    create_output_directory,
    write_model,
)
from cds_service.learning.dataset import read_dataset
from cds_service.learning.html_report import render_report
from cds_service.learning.validation.evaluation import (
    CandidateModel,
    ValidationResult,
    evaluate_model,
    load_candidate_model,
)
from cds_service.learning.validation.recalibration import check_recalibrable, recalibrate_model
from cds_service.learning.validation.release_gate import find_refusal_reasons
from cds_service.learning.validation.report import build_validation_report

RECALIBRATED_DIRECTORY = "recalibrated"


class ValidationOutput(NamedTuple):
    validation: ValidationResult
    refusals: list[str]
    report: Path


def validate_table(
    name: str,
    table: Path,
    content: Content,
    *,
    outcome: str,
    id_column: str,
    output_directory: Path,
    arm: str | None = None,
    randomized: bool = False,
    recalibration: bool = False,
) -> ValidationOutput:
    candidate = load_candidate_model(name, content)
    if (arm or randomized) and not candidate.model.choice:
        raise InputError("--arm and --randomized are for treatment choice only.")
    _check_output_directory(output_directory, candidate)
    if recalibration:
        check_recalibrable(candidate)
    dataset = read_dataset(
        table, id_column=id_column, outcome=outcome, arm=arm, binary=candidate.is_binary
    )
    validation, estimates = evaluate_model(candidate, dataset, content, randomized=randomized)
    reasons = find_refusal_reasons(candidate.model, validation, content)

    create_output_directory(output_directory)
    reports = render_report(
        output_directory,
        Path(VALIDATION_FILE).stem,
        build_validation_report(candidate.model, validation, reasons),
        msgspec.to_builtins(validation) | {"refusals": reasons},
    )
    files = {output_directory / MODEL_FILE: candidate.file_bytes, **reports}
    if candidate.training_ids:
        files[output_directory / IDS_FILE] = candidate.training_ids.json_text.encode()
    write_output_files(files)
    if candidate.directory and not (candidate.directory / RELEASE_FILE).exists():
        # Copy the reports to the model's directory, so that either directory can be released.
        with suppress(InputError):
            write_output_files({candidate.directory / path.name: reports[path] for path in reports})
    if recalibration:
        write_model(
            output_directory / RECALIBRATED_DIRECTORY,
            *recalibrate_model(candidate, dataset, estimates),
        )
    return ValidationOutput(
        validation, reasons, (output_directory / VALIDATION_FILE).with_suffix(".html")
    )


def _check_output_directory(output_directory: Path, candidate: CandidateModel) -> None:
    """Refuses to overwrite another trained model, which cannot be rebuilt without its table."""
    check_not_released(output_directory)
    model_path = output_directory / MODEL_FILE
    if (
        (output_directory / IDS_FILE).exists()
        and model_path.is_file()
        and model_path.read_bytes() != candidate.file_bytes
    ):
        raise InputError(
            f"{output_directory} holds another trained model. Give --out a new directory."
        )
