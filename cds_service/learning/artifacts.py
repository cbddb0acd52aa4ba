"""Builds and writes a model directory: `model.yaml` and salted hashes of the training ids."""

import hmac
import json
import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, Self

import yaml

from cds_service.atomic_files import write_output_files
from cds_service.content.catalog import Content
from cds_service.content.models import (
    MODEL_FORMAT_VERSION,
    MethodName,
    Model,
    Output,
    TrainingMethod,
    TrainingProvenance,
    TreatmentChoice,
)
from cds_service.content.releases import MODEL_FILE, RELEASE_FILE, VALIDATION_FILE, compute_sha256
from cds_service.domain.errors import InputError
from cds_service.learning.dataset import Dataset
from cds_service.learning.design_matrix import DesignMatrix

IDS_FILE = "training-ids.json"
_LOCAL_CITATION_PREFIX = "Local model, after "


@dataclass(frozen=True)
class HashedIds:
    salt: str
    hashes: frozenset[str] = frozenset()

    @classmethod
    def from_ids(cls, ids: Iterable[str]) -> Self:
        return cls(secrets.token_hex(16)).add_ids(ids)

    def add_ids(self, ids: Iterable[str]) -> Self:
        return type(self)(self.salt, self.hashes.union(map(self._hash_id, ids)))

    def count_overlap(self, ids: Iterable[str]) -> int:
        return sum(self._hash_id(patient_id) in self.hashes for patient_id in ids)

    def _hash_id(self, patient_id: str) -> str:
        return hmac.digest(self.salt.encode(), patient_id.encode(), "sha256").hex()[:32]

    @property
    def json_text(self) -> str:
        return json.dumps({"format": 1, "salt": self.salt, "hashes": sorted(self.hashes)}, indent=0)

    @property
    def sha256(self) -> str:
        return compute_sha256("\n".join([self.salt, *sorted(self.hashes)]).encode())


def build_trained_model(
    content: Content,
    model_id: str,
    dataset: Dataset,
    design: DesignMatrix,
    outputs: Mapping[str, Output],
    *,
    performance: Sequence[str],
    seed: int,
    randomized: bool = False,
    choice: TreatmentChoice | None = None,
    settings: Mapping[str, object] | None = None,
    harmonization: Mapping[str, tuple[float, float]] | None = None,
) -> tuple[Model, HashedIds]:
    """Returns the site-trained version of `model_id`, and the hashed ids of its patients."""
    base_model = content.models[model_id]
    assert base_model.method
    hashed_ids = HashedIds.from_ids(dataset.ids)
    paper_citation = base_model.short_citation.removeprefix(_LOCAL_CITATION_PREFIX)
    # Round-trip through YAML so that every scalar is a string, as in a loaded model file.
    method_settings = yaml.load(
        json.dumps(settings or base_model.method.settings), yaml.CBaseLoader
    )
    used_column_names = {*term.of for output in outputs.values() for term in output.terms}
    used_inputs = {
        input_name
        for name, input_name in zip(design.names, design.inputs, strict=True)
        if name in used_column_names
    }
    population_label = (
        "simulated patients" if dataset.simulated else "patients of this site's table"
    )
    limits = ["Its performance in training does not show how it does in new patients."]
    if dataset.simulated:
        limits.insert(0, "It was fitted to simulated data, and proves nothing clinical.")
    if any(content.all_inputs[name].race for name in used_inputs - design.columns.keys()):
        limits.append("It uses race.")
    limits += [
        f"No training patient had {name} {' or '.join(levels)}: such a patient gets the average "
        "of the other values' effects."
        for name, levels in design.unseen_levels.items()
        if levels and name in used_inputs
    ]
    card = base_model.card
    if card and card.cohort_rate is not None:
        card = card.model_copy(update={"cohort_rate": float(dataset.outcome.mean())})
    model = Model(
        title=base_model.title,
        short_citation=_LOCAL_CITATION_PREFIX + paper_citation,
        citation=base_model.citation,
        url=base_model.url,
        outcome=base_model.outcome,
        horizon_years=base_model.horizon_years,
        population=f"{len(dataset):,} {population_label}.",
        performance=tuple(performance),
        limits=tuple(limits),
        research_only=base_model.research_only,
        method=TrainingMethod(
            name=base_model.method.name,
            candidates=base_model.method.candidates,
            settings=method_settings,
        ),
        harmonization={
            name: value for name, value in (harmonization or {}).items() if name in used_inputs
        },
        cohort=base_model.cohort,
        training=build_training_record(
            model_id, base_model.method.name, dataset, hashed_ids, seed, randomized
        ),
        choice=choice,
        applies=base_model.applies,
        card=card,
        columns={name: spec for name, spec in design.columns.items() if name in used_inputs},
        reference_patient={
            name: value for name, value in design.reference_patient.items() if name in used_inputs
        },
        features={
            name: feature for name, feature in design.features.items() if name in used_column_names
        },
        outputs=dict(outputs),
    )
    return model, hashed_ids


def build_training_record(
    model_id: str,
    method: MethodName | Literal["recalibration"],
    dataset: Dataset,
    hashed_ids: HashedIds,
    seed: int | None = None,
    randomized: bool = False,
) -> TrainingProvenance:
    return TrainingProvenance(
        model=model_id,
        method=method,
        day=date.today(),
        patients=len(dataset),
        seed=seed,
        simulated=dataset.simulated,
        randomized=randomized,
        ids_sha256=hashed_ids.sha256,
    )


def serialize_model(model: Model) -> str:
    fields = model.model_dump(mode="json", exclude_defaults=True, exclude={"release"})
    return yaml.safe_dump(
        {"format": MODEL_FORMAT_VERSION} | fields,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )


def create_output_directory(directory: Path) -> None:
    """Creates a writable `directory`. Call it first, so that an invalid `--out` fails early."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the directory {directory}: {error.strerror}.") from None
    if not os.access(directory, os.W_OK):
        raise InputError(f"Cannot write to {directory}.")


def check_not_released(output_directory: Path) -> None:
    if (output_directory / RELEASE_FILE).exists():
        raise InputError(f"{output_directory} holds a released model. Give --out a new directory.")


def write_model(
    directory: Path,
    model: Model,
    hashed_ids: HashedIds,
    reports: Mapping[Path, bytes] | None = None,
) -> None:
    create_output_directory(directory)
    files = {
        directory / MODEL_FILE: serialize_model(model).encode(),
        directory / IDS_FILE: hashed_ids.json_text.encode(),
    }
    write_output_files({**files, **(reports or {})})
    # Delete the previous model's validation report, which would still say "It can be released".
    for suffix in (".json", ".html"):
        (directory / VALIDATION_FILE).with_suffix(suffix).unlink(missing_ok=True)


def read_training_ids(directory: Path, training: TrainingProvenance) -> HashedIds | None:
    """Returns the ids in `IDS_FILE`, or None unless their hash equals `training.ids_sha256`."""
    try:
        document = json.loads((directory / IDS_FILE).read_bytes())
        hashed_ids = HashedIds(document["salt"], frozenset(document["hashes"]))
        return hashed_ids if hashed_ids.sha256 == training.ids_sha256 else None
    except OSError, ValueError, KeyError, TypeError:
        return None
