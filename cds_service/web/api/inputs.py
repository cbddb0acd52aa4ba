"""Parses a score request. One type, generated from the content, validates and documents it."""

import re
from codecs import BOM_UTF8
from functools import cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct, json, to_builtins

from cds_service.content.base import format_suggestion
from cds_service.content.catalog import Content
from cds_service.content.inputs import BOOLEAN_LEVELS, Input
from cds_service.domain.errors import InputError
from cds_service.domain.values import AllowedValues, Interval
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.prediction.possible_values import find_patient_stated_totals, is_integer_input


def collect_model_inputs(content: Content) -> dict[str, Input]:
    """Returns the inputs of all models, so that one request body is valid for any model."""
    names = (*model.input_names for model in content.models.values())
    return {name: content.all_inputs[name] for name in names}


def _build_value_type(spec: Input, *, integer: bool) -> Any:
    value_type: Any = bool if spec.levels == BOOLEAN_LEVELS else Literal[spec.levels]
    if spec.range:
        low, high = spec.range
        value_type = Annotated[float, Meta(ge=low, le=high, multiple_of=1 if integer else None)]
    return Annotated[value_type | None, Meta(description=spec.label)]


@cache
def build_score_request_type(content: Content) -> type[Struct]:
    # An input's name, such as `phq-9.total`, need not be a Python identifier.
    specs = collect_model_inputs(content)
    input_names_by_field = {f"input{index}": name for index, name in enumerate(specs)}
    fields = [
        (field, _build_value_type(specs[name], integer=is_integer_input(name, content)), None)
        for field, name in input_names_by_field.items()
    ]
    inputs_type = defstruct(
        "Inputs",
        fields,
        rename=input_names_by_field,
        forbid_unknown_fields=True,
        omit_defaults=True,
    )
    return defstruct("ScoreRequest", [("inputs", inputs_type)], forbid_unknown_fields=True)


def parse_score_request(body: bytes, content: Content) -> dict[str, AllowedValues]:
    try:
        score_request = json.decode(
            body.removeprefix(BOM_UTF8), type=build_score_request_type(content)
        )
    except DECODE_ERRORS as error:
        raise InputError(
            _describe_validation_error(str(error), collect_model_inputs(content))
        ) from None
    values = to_builtins(score_request)["inputs"]
    numbers = {name: value for name, value in values.items() if isinstance(value, float)}
    for total in find_patient_stated_totals(numbers, content):
        if total.is_too_low.any():
            raise InputError(
                f"`{total.name}` is below the sum of its items. {total.describe_bounds()}."
            )
    return {
        name: Interval(value, value) if name in numbers else _to_level_set(value)
        for name, value in values.items()
    }


def _to_level_set(value: bool | str) -> frozenset[str]:
    return frozenset({BOOLEAN_LEVELS[value] if isinstance(value, bool) else value})


def _describe_validation_error(error_text: str, specs: dict[str, Input]) -> str:
    if unknown_field_match := re.search(
        r"unknown field `(.*)` - at `\$\.inputs`$", error_text, re.DOTALL
    ):
        name = unknown_field_match[1][:60]
        return f"No model has an input named {name!r}. {format_suggestion(name, specs)}"
    invalid_field_match = re.search(r" - at `\$\.inputs\.([^`]+)`$", error_text)
    if invalid_field_match and (name := invalid_field_match[1]) in specs:
        if "multiple of" in error_text:
            return f"`{name}` must be a whole number; null is unknown."
        expected = specs[name].expected_description
        return f"`{name}` must be {expected}, as a JSON value; null is unknown."
    return f'The body must be JSON such as {{"inputs": {{"age": 45}}}}: {error_text[:200]}.'
