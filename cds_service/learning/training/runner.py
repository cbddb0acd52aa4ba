"""Implements `train`: reads a table, runs one of the four methods and writes the model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from cds_service.content.base import format_suggestion
from cds_service.content.catalog import Content
from cds_service.content.models import Model
from cds_service.domain.errors import InputError
from cds_service.learning.artifacts import (
    build_trained_model,
    check_not_released,
    create_output_directory,
    write_model,
)
from cds_service.learning.dataset import find_outcome_range_error, read_dataset
from cds_service.learning.html_report import HtmlReport, ReportSection, render_report
from cds_service.learning.training.interface import MethodResult, TrainingContext
from cds_service.learning.training.logistic_risk.method import train_logistic_risk
from cds_service.learning.training.nested_classifiers.method import train_nested_classifiers
from cds_service.learning.training.parallel import ParallelRunner
from cds_service.learning.training.predictors import (
    build_external_test_set,
    list_predictor_warnings,
    select_predictors,
)
from cds_service.learning.training.prognostic_index.method import train_prognostic_index
from cds_service.learning.training.settings import (
    ChoiceSettings,
    ClassifierSettings,
    MethodSettings,
    PrognosisSettings,
    RiskSettings,
)
from cds_service.learning.training.treatment_choice.method import train_treatment_choice

_NO_PREDICTOR_MESSAGE = "Training selected no predictor, so there is nothing to run."


class _MethodDefinition(NamedTuple):
    run: Callable[[TrainingContext, Any], MethodResult]
    settings_class: type[MethodSettings]
    model_id: str
    binary: bool


METHODS = {
    "plsr-treatment-choice": _MethodDefinition(
        train_treatment_choice, ChoiceSettings, "treatment-choice-loparo-2025", False
    ),
    "prognostic-index": _MethodDefinition(
        train_prognostic_index, PrognosisSettings, "prognosis-van-bronswijk-2019", False
    ),
    "nested-classifiers": _MethodDefinition(
        train_nested_classifiers, ClassifierSettings, "mri-response-beliveau-2022", True
    ),
    "logistic-risk": _MethodDefinition(train_logistic_risk, RiskSettings, "trd-perlis-2013", True),
}


class TrainingResult(NamedTuple):
    model: Model
    result: MethodResult
    report: HtmlReport


def train_model(
    method: str,
    table: Path,
    *,
    outcome: str,
    id_column: str,
    output_directory: Path,
    arm: str | None = None,
    randomized: bool = False,
    model_id: str | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    predictors: Sequence[str] = (),
    ignore: Sequence[str] = (),
    external: Path | None = None,
    cores: int | None = None,
    progress: bool = False,
    content: Content,
) -> TrainingResult:
    """Trains a model, and writes `model.yaml`, the hashed ids and `training.{html,json}`."""
    if method not in METHODS:
        raise InputError(f"{method!r} is not a method. {format_suggestion(method, METHODS)}")
    _check_options(method, arm, randomized, external)
    definition = METHODS[method]
    model_id = model_id or definition.model_id
    method_settings = resolve_settings(content, method, model_id, settings or {})
    dataset = read_dataset(
        table, id_column=id_column, outcome=outcome, arm=arm, binary=definition.binary
    )
    design, external_test_set = select_predictors(dataset, content, predictors, ignore), None
    if external:
        external_dataset = read_dataset(external, id_column=id_column, outcome=outcome, binary=True)
        external_test_set = build_external_test_set(external_dataset, dataset, design, content)
    range_error = find_outcome_range_error(dataset, content.models[model_id], content)
    # Only warn for a model with undeclared columns: it is for research and may use another scale.
    if range_error and not design.columns:
        raise InputError(range_error)
    check_not_released(output_directory)
    create_output_directory(output_directory)
    context = TrainingContext(
        dataset,
        design,
        content,
        seed,
        ParallelRunner(cores, progress),
        randomized,
        external_test_set,
    )
    with threadpool_limits(1):
        result = definition.run(context, method_settings)
    if range_error:
        result = replace(result, warnings=[range_error, *result.warnings])

    serialized_settings = method_settings.model_dump(mode="json", exclude_none=True)
    model, hashed_ids = build_trained_model(
        content,
        model_id,
        dataset,
        design,
        result.outputs,
        performance=result.performance,
        seed=seed,
        randomized=randomized,
        choice=result.choice,
        settings=serialized_settings,
        harmonization=result.harmonization,
    )
    if not result.outputs:
        model = model.model_copy(update={"unavailable": _NO_PREDICTOR_MESSAGE})
    report = _build_report(context, model, result, serialized_settings, outcome)
    statistics = {
        "method": method,
        "model": model_id,
        "skill": result.skill,
        "outcome": outcome,
        "patients": len(dataset),
        "left_out": dataset.dropped_row_count,
        "simulated": dataset.simulated,
        "randomized": randomized,
        "predictors": context.input_names,
        "unused": design.unused_columns,
        "seed": seed,
        "settings": serialized_settings,
        **result.statistics,
    }
    write_model(
        output_directory,
        model,
        hashed_ids,
        render_report(output_directory, "training", report, statistics),
    )
    return TrainingResult(model, result, report)


def _check_options(method: str, arm: str | None, randomized: bool, external: Path | None) -> None:
    if method == "plsr-treatment-choice" and not arm:
        raise InputError(f"{method} needs --arm, the column of treatments received.")
    if method != "plsr-treatment-choice" and (arm or randomized):
        raise InputError(f"{method} compares no arms. Leave out --arm and --randomized.")
    if method != "nested-classifiers" and external:
        raise InputError(f"--external is for nested-classifiers. Test {method} with `validate`.")


def resolve_settings(
    content: Content, method: str, model_id: str, overrides: Mapping[str, object]
) -> MethodSettings:
    methods_by_model = {
        candidate_id: model.method
        for candidate_id, model in content.models.items()
        if model.method and model.method.name == method
    }
    if model_id not in methods_by_model:
        raise InputError(
            f"{method} does not train {model_id!r}. {format_suggestion(model_id, methods_by_model)}"
        )
    settings_class = METHODS[method].settings_class
    try:
        return settings_class.model_validate({**methods_by_model[model_id].settings, **overrides})
    except ValidationError as error:
        first_error = error.errors()[0]
    key = str(first_error["loc"][0])
    location = "--set" if key in overrides else f"The model {model_id}, setting"
    if first_error["type"] == "extra_forbidden":
        raise InputError(
            f"{location} {key}: {method} has no such setting. "
            f"{format_suggestion(key, settings_class.model_fields)}"
        )
    problem = (
        "write a list, as in [a, b]" if first_error["type"] == "tuple_type" else first_error["msg"]
    )
    raise InputError(f"{location} {key}: {problem}.")


def _build_report(
    context: TrainingContext,
    model: Model,
    result: MethodResult,
    settings: Mapping[str, object],
    outcome: str,
) -> HtmlReport:
    dataset, design = context.dataset, context.design
    verdict = "It beat chance in held-out patients." if result.skill else "It showed no skill."
    if not result.is_tested:
        verdict = "Its skill was not tested: that needs more permutations."
    warnings = [
        *result.warnings,
        *([] if result.outputs else [_NO_PREDICTOR_MESSAGE]),
        *list_predictor_warnings(design),
    ]
    if dataset.dropped_row_count:
        missing_fields = "an outcome" if dataset.arms is None else "an outcome or an arm"
        warnings.append(
            f"{dataset.dropped_row_count:,} rows without {missing_fields} were left out. If those "
            "patients did worse than the rest, the model is too hopeful."
        )
    if model.columns and not model.research_only:
        column_list = ", ".join(list(model.columns)[:5]) + ", ..." * (len(model.columns) > 5)
        warnings.append(
            f"It uses columns that no chart can supply ({column_list}). To release it, declare "
            "them as inputs in the site's mappings and train again."
        )
    data_section = ReportSection(
        "Data and settings",
        [
            f"{len(dataset):,} patients and {len(context.input_names)} candidate predictors, of "
            f"whose values {np.isnan(design.matrix).mean():.1%} were unknown and filled in for "
            f"training only. Seed {context.seed}.",
            "Each must be known before the outcome, or the results mean nothing: "
            f"{', '.join(context.input_names)}.",
        ],
        [
            ("Setting", "Value"),
            *((key, str(value).replace("'", "")) for key, value in settings.items()),
        ],
    )
    outcome_section = ReportSection(
        "Outcome",
        [f"It was fitted to the column {outcome}, presented as: {model.outcome}."],
    )
    return HtmlReport(
        f"Training: {model.title}",
        " ".join([verdict, *result.performance]),
        [outcome_section, *result.sections, data_section],
        warnings,
        dataset.simulated,
    )
