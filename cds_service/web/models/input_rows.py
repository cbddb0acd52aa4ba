"""Builds a table row for each model input, with its value, date and source."""

from collections.abc import Container
from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.content.inputs import Input
from cds_service.domain.results import Assessment, InputValue
from cds_service.domain.values import AllowedValues, format_allowed_values
from cds_service.forms.answer_text import is_sensitive
from cds_service.forms.completed_form import is_unsaved
from cds_service.forms.definitions import Question, format_level_label, get_questions

UNBOUNDED_MAX = 999
"""The upper limit that the content gives a numeric input with no natural maximum."""
_ORIGIN_LABELS = {
    "answer": "Recorded answer",
    "patient": "Registration",
    "diagnosis": "Diagnosis",
    "course": "Course of illness",
}


class InputRow(NamedTuple):
    name: str
    spec: Input
    value: InputValue | None
    value_text: str
    origin_text: str
    conflicting_sources: list[str]
    correction_question: Question | None
    """None for age, and for an instrument's score, which is corrected on its own form."""
    is_private: bool
    instrument_name: str
    """Set only for a numbered item. The page groups these, since a model may use a hundred."""

    @property
    def is_unsaved(self) -> bool:
        return self.value is not None and is_unsaved(self.value)


def format_input_value(allowed: AllowedValues, spec: Input) -> str:
    if isinstance(allowed, frozenset):
        levels = " or ".join(format_level_label(level) for level in spec.levels if level in allowed)
        return levels.capitalize()
    is_open_ended = spec.range and allowed.low < allowed.high == spec.range[1]
    return f"{allowed.low:g} or more" if is_open_ended else format_allowed_values(allowed)


def build_input_rows(
    assessment: Assessment, unsaved_sources: Container[str], content: Content
) -> list[InputRow]:
    rows = {}
    for model_id, prediction in assessment.predictions.items():
        for name in content.models[model_id].input_names if prediction.outputs else ():
            spec, value = content.all_inputs[name], prediction.inputs.get(name)
            unknown_text = "Withheld by this site" if content.is_withheld(name) else "Unknown"
            is_correctable = name in content.inputs and name != "age"
            instrument_id, _, part = name.partition(".")
            rows[name] = InputRow(
                name,
                spec,
                value,
                format_input_value(value.allowed_values, spec) if value else unknown_text,
                _describe_origin(name, value, content) if value else "",
                _list_conflicting_sources(value, unsaved_sources) if value else [],
                get_questions(content).get(name) if is_correctable else None,
                is_sensitive(name, content),
                content.instruments[instrument_id].name if part.isdigit() else "",
            )
    return list(rows.values())


def _list_conflicting_sources(value: InputValue, unsaved_sources: Container[str]) -> list[str]:
    """Returns `value.conflicting_sources`, with one label for the ids of all unsaved forms."""
    labels = (
        "unsaved" if source in unsaved_sources else source for source in value.conflicting_sources
    )
    return list(dict.fromkeys(labels))


def _describe_origin(name: str, value: InputValue, content: Content) -> str:
    if is_unsaved(value):
        return "Entered here"
    if name == "age" and value.origin == "course":
        return "Date of birth"
    if value.basis == "assumed":
        return "No diagnosis on record"
    if value.origin in _ORIGIN_LABELS:
        return _ORIGIN_LABELS[value.origin]
    is_own_score = value.origin in (name, content.all_inputs[name].same_as)
    instrument = content.instruments[value.origin.partition(".")[0]]
    return (
        instrument.name
        if is_own_score
        else content.all_inputs[value.origin].label.replace("_", " ")
    )
