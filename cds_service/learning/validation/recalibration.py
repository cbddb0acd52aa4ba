"""Fits a new intercept and slope to a model, as a new version that is not yet validated."""

import numpy as np

from cds_service.content.models import Model
from cds_service.domain.errors import InputError
from cds_service.learning.artifacts import HashedIds, build_training_record
from cds_service.learning.dataset import Dataset
from cds_service.learning.validation.evaluation import CandidateModel
from cds_service.learning.validation.performance import (
    fit_linear_calibration,
    fit_logistic_calibration,
)
from cds_service.prediction.blocks import Array
from cds_service.prediction.evaluator import INVERSE_LINKS

_CITATION_SUFFIX = ", recalibrated"


def check_recalibrable(candidate: CandidateModel) -> None:
    if candidate.model.choice or len(candidate.model.outputs) > 1:
        raise InputError("Only a model with one output can be recalibrated. Train this one again.")
    if not candidate.training_ids and (candidate.model.training or not candidate.model.published):
        raise InputError(
            "Recalibration needs the directory that `train` wrote, with its training-ids.json, "
            "or a model marked `published: true`."
        )


def recalibrate_model(
    candidate: CandidateModel, dataset: Dataset, estimates: Array
) -> tuple[Model, HashedIds]:
    model, predicted_mask = candidate.model, ~np.isnan(estimates)
    ((name, output),) = model.outputs.items()
    outcome = dataset.outcome[predicted_mask]
    intercept, slope = _fit_recalibration(output.link, estimates[predicted_mask], outcome)
    terms = tuple(
        term.model_copy(update={"coefficient": term.coefficient * slope}) for term in output.terms
    )
    recalibrated_output = output.model_copy(
        update={"intercept": intercept + slope * output.intercept, "terms": terms}
    )

    hashed_ids = (
        candidate.training_ids.add_ids(dataset.ids)
        if candidate.training_ids
        else HashedIds.from_ids(dataset.ids)
    )
    training = build_training_record(candidate.id, "recalibration", dataset, hashed_ids)
    card = model.card
    if card and card.cohort_rate is not None:
        card = card.model_copy(update={"cohort_rate": float(dataset.outcome.mean())})
    note = (
        f"Recalibrated to {len(outcome):,} of this site's patients (intercept {intercept:.3f}, "
        f"slope {slope:.3f}). The other figures describe the model before that."
    )
    changes = {
        "short_citation": model.short_citation.removesuffix(_CITATION_SUFFIX) + _CITATION_SUFFIX,
        "performance": (note, *model.performance),
        "published": False,
        "training": training.model_copy(update={"simulated": model.simulated or dataset.simulated}),
        "card": card,
        "outputs": {name: recalibrated_output},
    }
    return model.model_copy(update=changes), hashed_ids


def _fit_recalibration(link: str, predicted: Array, outcome: Array) -> tuple[float, float]:
    if link == "square":
        line = fit_linear_calibration(np.sqrt(predicted), np.sqrt(np.maximum(outcome, 0)))
    else:
        line = (fit_logistic_calibration if link == "logit" else fit_linear_calibration)(
            predicted, outcome
        )
    if line is None or line.slope.value <= 0:
        raise InputError(
            "It cannot be recalibrated: these patients give no finite, positive slope."
        )
    intercept, slope = line.intercept, line.slope.value
    if link != "square":
        return intercept, slope
    # Correct the retransformation bias: the squared mean root is below the mean that a card states.
    scale = (
        float(outcome.mean() / INVERSE_LINKS[link](intercept + slope * np.sqrt(predicted)).mean())
        ** 0.5
    )
    return intercept * scale, slope * scale
