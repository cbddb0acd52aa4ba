"""Evaluates one model file, identified by its SHA-256, on a site's patients."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from cds_service.content.catalog import Content
from cds_service.content.loading import load_model
from cds_service.content.models import Model
from cds_service.content.releases import MODEL_FILE, compute_sha256
from cds_service.domain.errors import InputError
from cds_service.learning import metrics
from cds_service.learning.arrays import BoolArray
from cds_service.learning.artifacts import HashedIds, read_training_ids, serialize_model
from cds_service.learning.benefit import estimate_treatment_benefit
from cds_service.learning.dataset import (
    MIN_PATIENT_COUNT,
    Dataset,
    check_outcome,
    find_outcome_range_error,
)
from cds_service.learning.metrics import IntervalEstimate
from cds_service.learning.prediction import predict_dataset
from cds_service.learning.subgroups import assign_subgroups, sort_group_labels
from cds_service.learning.validation.performance import (
    ChoicePerformance,
    RiskPerformance,
    ScorePerformance,
    evaluate_risks,
    evaluate_scores,
    evaluate_treatment_choice,
)
from cds_service.prediction.blocks import Array
from cds_service.prediction.evaluator import OutputRanges

_MIN_SUBGROUP_EVENT_COUNT = 5


class CandidateModel(NamedTuple):
    id: str
    model: Model
    file_bytes: bytes
    training_ids: HashedIds | None = None
    """The hashed ids of the training patients."""
    directory: Path | None = None

    @property
    def is_binary(self) -> bool:
        return self.model.is_risk


@dataclass(frozen=True)
class Completeness:
    rows: int
    without_outcome: int
    without_prediction: int
    missing: dict[str, int]
    """The number of patients with an outcome who lack each input."""
    midpoints: IntervalEstimate | None
    """The AUC or correlation in all patients, using the midpoint of each predicted range."""


@dataclass(frozen=True)
class SubgroupPerformance:
    by: str
    group: str
    patients: int
    without_prediction: int
    skill: IntervalEstimate | None
    """The AUC, correlation or benefit. None with too few patients."""
    bias: IntervalEstimate | None


@dataclass(frozen=True)
class ValidationResult:
    format: Literal[1]
    model: str
    model_sha256: str
    day: date
    patients: int
    simulated: bool
    randomized: bool
    training_patients: int | None
    """How many of the table's patients the model was fitted to. None if that cannot be checked."""
    completeness: Completeness
    subgroups: list[SubgroupPerformance]
    risk: RiskPerformance | None = None
    score: ScorePerformance | None = None
    choice: ChoicePerformance | None = None


def load_candidate_model(name: str, content: Content) -> CandidateModel:
    """Loads a model by `name`: its id, a directory that `train` wrote, or the model file in one."""
    if model := content.models.get(name):
        if not model.outputs:
            raise InputError(
                f"{name} has no coefficients. Validate a directory that `train` wrote."
            )
        if model.is_unreleased:
            model = model.model_copy(update={"unavailable": None})
        return CandidateModel(name, model, serialize_model(model).encode())
    path = Path(name)
    model_path = path if path.is_file() else path / MODEL_FILE
    if not model_path.is_file():
        model_ids = ", ".join(content.models)
        raise InputError(
            f"{name} is neither a directory with a {MODEL_FILE} nor one of: {model_ids}."
        )
    model = load_model(model_path, content)
    if not model.training or not model.outputs:
        raise InputError(
            f"{model_path} is not from `train`. Validate a published model by its id; "
            "one of your own belongs in CDS_SITE/models."
        )
    training_ids = read_training_ids(model_path.parent, model.training)
    return CandidateModel(
        model.training.model, model, model_path.read_bytes(), training_ids, model_path.parent
    )


def evaluate_model(
    candidate: CandidateModel, dataset: Dataset, content: Content, *, randomized: bool = False
) -> tuple[ValidationResult, Array]:
    """Returns the validation, and each patient's estimate of the model's first output."""
    model, outcome, is_binary = candidate.model, dataset.outcome, candidate.is_binary
    # A model with undeclared columns is for research, and may use another outcome scale.
    if not model.columns and (range_error := find_outcome_range_error(dataset, model, content)):
        raise InputError(range_error)
    outputs, columns = predict_dataset(model, content, dataset)
    first_output = next(iter(outputs.values()))
    missing_counts = {name: int(np.isnan(column).sum()) for name, column in columns.items()}
    risk = score = choice = midpoints = None
    estimate_skill: Callable[[BoolArray], IntervalEstimate | None]

    if model.choice:
        received = dataset.get_treatments(model.choice.arms)
        if len(set(received.tolist())) < 2:
            raise InputError(
                f"{dataset.table.path}: every patient had {received[0]}. Both are needed."
            )
        bounds = zip(first_output.low.tolist(), first_output.high.tolist(), strict=True)
        recommendations = np.array(
            [model.choice.recommend_treatment(low, high) or "" for low, high in bounds]
        )
        predicted = np.where(
            received == "cbt", outputs["cbt"].estimate, outputs["medication"].estimate
        )
        evaluable_mask = recommendations != ""
        _check_sample_size(dataset, evaluable_mask, missing_counts, binary=False)
        choice = evaluate_treatment_choice(
            recommendations[evaluable_mask],
            received[evaluable_mask],
            predicted[evaluable_mask],
            outcome[evaluable_mask],
            _get_remission_threshold(model, content),
        )

        def estimate_skill(row_mask: BoolArray) -> IntervalEstimate | None:
            return estimate_treatment_benefit(
                recommendations[row_mask], received[row_mask], outcome[row_mask]
            ).overall
    else:
        predicted = first_output.estimate
        evaluable_mask = ~np.isnan(predicted)
        _check_sample_size(dataset, evaluable_mask, missing_counts, binary=is_binary)
        if is_binary:
            risk = evaluate_risks(predicted[evaluable_mask], outcome[evaluable_mask])
        else:
            score = evaluate_scores(predicted[evaluable_mask], outcome[evaluable_mask])
        if not evaluable_mask.all():
            midpoints = _estimate_discrimination(
                _fill_with_midpoints(first_output), outcome, binary=is_binary
            )

        def estimate_skill(row_mask: BoolArray) -> IntervalEstimate | None:
            return _estimate_discrimination(
                predicted[row_mask], outcome[row_mask], binary=is_binary
            )

    def evaluate_subgroup(
        attribute: str, group: str, member_mask: BoolArray
    ) -> SubgroupPerformance:
        row_mask = member_mask & evaluable_mask
        errors = (outcome - predicted)[row_mask & ~np.isnan(predicted)]
        return SubgroupPerformance(
            attribute,
            group,
            int(row_mask.sum()),
            int((member_mask & ~evaluable_mask).sum()),
            estimate_skill(row_mask) if row_mask.sum() >= MIN_PATIENT_COUNT else None,
            metrics.estimate_mean(errors) if len(errors) >= MIN_PATIENT_COUNT else None,
        )

    is_published = model.published and not model.training
    validation = ValidationResult(
        format=1,
        model=candidate.id,
        model_sha256=compute_sha256(candidate.file_bytes),
        day=date.today(),
        patients=int(evaluable_mask.sum()),
        simulated=dataset.simulated,
        randomized=randomized,
        training_patients=candidate.training_ids.count_overlap(dataset.ids)
        if candidate.training_ids
        else (0 if is_published else None),
        completeness=Completeness(
            len(dataset) + dataset.dropped_row_count,
            dataset.dropped_row_count,
            int((~evaluable_mask).sum()),
            missing_counts,
            midpoints,
        ),
        subgroups=[
            evaluate_subgroup(attribute, group, labels == group)
            for attribute, labels in assign_subgroups(dataset.table).items()
            for group in sort_group_labels(labels)
        ],
        risk=risk,
        score=score,
        choice=choice,
    )
    return validation, first_output.estimate


def _fill_with_midpoints(ranges: OutputRanges) -> Array:
    return np.where(np.isnan(ranges.estimate), (ranges.low + ranges.high) / 2, ranges.estimate)


def _estimate_discrimination(
    predicted: Array, outcome: Array, *, binary: bool
) -> IntervalEstimate | None:
    if not binary:
        return metrics.estimate_correlation(predicted, outcome)
    has_enough_events = min(outcome.sum(), (1 - outcome).sum()) >= _MIN_SUBGROUP_EVENT_COUNT
    return metrics.estimate_auc(predicted, outcome) if has_enough_events else None


def _get_remission_threshold(model: Model, content: Content) -> float:
    """Returns the highest outcome that counts as remission, preferring the training setting."""
    settings = model.method.settings if model.method else {}
    if "remission_at_most" in settings:
        return float(str(settings["remission_at_most"]))
    tracking = content.instruments[model.card.instrument if model.card else "ham-d-17"].tracking
    return tracking.remission_below - 1 if tracking else -np.inf


def _check_sample_size(
    dataset: Dataset, evaluable_mask: BoolArray, missing_counts: dict[str, int], *, binary: bool
) -> None:
    description = (
        f"{dataset.table.path}: patients with an outcome whose inputs determine a prediction"
    )
    try:
        check_outcome(dataset.outcome[evaluable_mask], binary=binary, description=description)
    except InputError as error:
        most_missing_names = sorted(
            (name for name in missing_counts if missing_counts[name]),
            key=lambda name: -missing_counts[name],
        )[:5]
        counts = ", ".join(f"{name} ({missing_counts[name]:,})" for name in most_missing_names)
        cause = (
            f"Most often missing: {counts}." if most_missing_names else "This site withholds race."
        )
        raise InputError(f"{error} {cause}") from None
