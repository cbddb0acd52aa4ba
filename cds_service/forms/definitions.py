"""Builds the app's forms from the content's inputs and instruments, and `definitions.yaml`."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from cds_service.content.catalog import Content
from cds_service.content.inputs import BOOLEAN_LEVELS, Input

HISTORY_FORM_ID, CLINICAL_HISTORY_FORM_ID = "history", "clinical-history"
_MAX_RADIO_BUTTON_COUNT = 7
_LABEL_BY_LEVEL = {"true": "Yes", "false": "No"}
_LABEL_BY_SCALE = {"pcs": "physical score", "mcs": "mental score", "hamd6": "six-item score"}


class Question(NamedTuple):
    name: str
    """An input's name, or `{instrument}.{item or scale}`. It is also the linkId."""
    text: str
    spec: Input
    help: str = ""
    options: dict[str, str] = {}
    """The label of each option, by value. Empty for a numeric text field."""
    item_text: str = ""
    """The bundled wording of an instrument's item, without its number."""

    @property
    def is_integer(self) -> bool:
        return self.spec.step % 1 == 0


class Form(NamedTuple):
    id: str
    title: str
    questions: dict[str, Question]
    instruction: str = ""
    credit: str = ""
    """The attribution. Set only if the instrument's wording is bundled."""
    marking: str = ""
    """Instructions for converting the marks on a paper form to item scores."""


def normalize_whitespace(text: str) -> str:
    return " ".join(text.split())


def format_level_label(level: str) -> str:
    return _LABEL_BY_LEVEL.get(level) or level.replace("_", " ").capitalize()


def format_scale_label(scale: str) -> str:
    return _LABEL_BY_SCALE.get(scale) or scale.replace("_", " ")


@cache
def _load_wording() -> Any:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


@cache
def get_forms(content: Content) -> dict[str, Form]:
    history_forms = {
        HISTORY_FORM_ID: Form(
            HISTORY_FORM_ID, "Your history", {}, "You may leave out any question."
        ),
        CLINICAL_HISTORY_FORM_ID: Form(CLINICAL_HISTORY_FORM_ID, "Clinical history", {}),
    }
    for name, spec in content.inputs.items():
        if not (spec.same_as or content.is_withheld(name)):
            is_patient_reported = _load_wording()["inputs"].get(name, {}).get("patient")
            form_id = HISTORY_FORM_ID if is_patient_reported else CLINICAL_HISTORY_FORM_ID
            history_forms[form_id].questions[name] = build_input_question(name, content)
    return history_forms | {
        instrument_id: _build_instrument_form(instrument_id, content)
        for instrument_id in content.instruments
    }


@cache
def get_questions(content: Content) -> dict[str, Question]:
    return {
        name: question
        for form in get_forms(content).values()
        for name, question in form.questions.items()
    }


def build_input_question(name: str, content: Content) -> Question:
    spec, wording = content.all_inputs[name], _load_wording()["inputs"].get(name, {})
    options = _build_options(spec) | wording.get("options", {})
    return Question(name, wording.get("text", spec.label), spec, wording.get("help", ""), options)


def _build_options(spec: Input) -> dict[str, str]:
    if spec.range is None:
        levels = spec.levels[::-1] if spec.levels == BOOLEAN_LEVELS else spec.levels
        # An option's value is also its FHIR code, and submitted fields are stripped.
        return {
            value: format_level_label(value) for value in map(normalize_whitespace, levels) if value
        }
    low, high = spec.range
    fits_radio_buttons = spec.step == 1 and high - low < _MAX_RADIO_BUTTON_COUNT
    return (
        {str(number): str(number) for number in range(int(low), int(high) + 1)}
        if fits_radio_buttons
        else {}
    )


def _build_instrument_form(instrument_id: str, content: Content) -> Form:
    instrument = content.instruments[instrument_id]
    wording = _load_wording()["instruments"].get(instrument_id, {})
    wording_by_item = {
        str(number): item_wording for number, item_wording in enumerate(wording.get("items", ()), 1)
    }
    alias_spec_by_slot = {spec.same_as: spec for spec in content.inputs.values() if spec.same_as}
    questions = {}
    for part in instrument.ranges:
        name, item_wording = f"{instrument_id}.{part}", wording_by_item.get(part)
        spec = alias_spec_by_slot.get(name) or content.all_inputs[name]
        help_text = wording.get("help", {}).get(part, "")
        if item_wording:
            labels = item_wording.get("options") or wording["options"]
            options = {str(score): label for score, label in enumerate(labels)}
            text = f"{part}. {item_wording['text']}"
            questions[name] = Question(
                name, text, spec, item_wording.get("help", ""), options, item_wording["text"]
            )
        elif part in instrument.scales:
            text = f"{instrument.name} {format_scale_label(part)}"
            questions[name] = Question(name, text, spec, help_text)
        else:
            questions[name] = Question(name, f"Item {part}", spec, help_text, _build_options(spec))
    form_texts = {name: wording.get(name, "") for name in ("instruction", "credit", "marking")}
    return Form(instrument_id, instrument.name, questions, **form_texts)


def build_calculator_question(name: str, content: Content) -> Question:
    """Returns the question for one input. An item's number is replaced by its full label."""
    question, label = build_input_question(name, content), content.all_inputs[name].label
    form_question = get_questions(content).get(name)
    if name in content.inputs or form_question is None or not form_question.item_text:
        return question
    return form_question._replace(text=f"{label}. {form_question.item_text}")
