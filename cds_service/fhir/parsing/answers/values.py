"""Reads the value of an Observation or an answer, for a known slot."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from cds_service.content.catalog import Content
from cds_service.content.inputs import Input, normalize_name, parse_interval
from cds_service.content.terminology import DECLINED, INTERNAL_CODE_SYSTEM, TEXT
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.values import ZERO, AllowedValues, Interval
from cds_service.fhir.datatypes import Coding, Quantity, WeightExtension
from cds_service.fhir.resources import ValueElement

_WEIGHT_URLS = tuple(
    f"http://hl7.org/fhir/StructureDefinition/{name}" for name in ("itemWeight", "ordinalValue")
)
_NO_ANSWER_SYSTEMS = tuple(
    f"http://terminology.hl7.org/CodeSystem/{name}"
    for name in ("data-absent-reason", "v3-NullFlavor")
)
_NO_ANSWER_LOINC = frozenset({"LA30122-8", "LA4389-8", "LA12688-0", "LA10996-9"})
_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
_NOT_LETTERS = re.compile("[^a-z]+")

ValueByAnswerCode = Mapping[tuple[str, str], AllowedValues | None]


class UnreadableValueError(ValueError):
    def __init__(self, reason: GapReason) -> None:
        super().__init__(reason.name)
        self.reason = reason


def read_weight(extensions: Sequence[WeightExtension]) -> float | None:
    for extension in extensions:
        if extension.url in _WEIGHT_URLS:
            return (
                extension.value_integer
                if extension.value_decimal is None
                else extension.value_decimal
            )
    return None


@cache
def index_answer_values(content: Content, slot: str) -> ValueByAnswerCode:
    """Maps each answer's (system, code) to its value for `slot`, or to None if it means declined.

    Each code is also listed under the system "", for codings that omit their system.
    """
    definition = content.all_inputs[slot]
    aliases = [
        name for name, candidate_input in content.inputs.items() if candidate_input.same_as == slot
    ]
    value_by_code: dict[tuple[str, str], AllowedValues | None] = {}
    instrument, _, part = slot.partition(".")
    for scope in dict.fromkeys((instrument, *aliases, slot)):
        for system, codes in content.answers.get(scope, {}).items():
            for code, text in codes.items():
                value: AllowedValues | None = None
                if text != DECLINED:
                    # An item's answer, such as "several days", is not a value for the total.
                    if part == "total" and scope == instrument:
                        continue
                    value = (
                        parse_interval(str(text))
                        if definition.range
                        else definition.parse_value(text)
                    )
                if system == TEXT:
                    value_by_code[TEXT, normalize_name(code)] = value
                else:
                    value_by_code[system, code] = value_by_code["", code] = value
    return value_by_code


def list_codings(value_element: ValueElement) -> Sequence[Coding]:
    if value_element.value_code:
        return (Coding(code=value_element.value_code),)
    if value_element.value_coding:
        return (value_element.value_coding,)
    concept = value_element.value_codeable_concept
    return concept.coding if concept else ()


def list_texts(value_element: ValueElement) -> list[str]:
    concept = value_element.value_codeable_concept
    displays = (coding.display for coding in list_codings(value_element))
    return list(
        filter(None, (value_element.value_string, concept.text if concept else "", *displays))
    )


def is_withheld_by_server(value_element: ValueElement) -> bool:
    reason = value_element.data_absent_reason
    return reason is not None and reason.code in ("masked", "error")


def is_absent_answer_code(coding: Coding) -> bool:
    return coding.system in _NO_ANSWER_SYSTEMS or coding.code in _NO_ANSWER_LOINC


def read_value(
    value_element: ValueElement,
    slot: str,
    content: Content,
    option_weights: Mapping[str, float] | None = None,
) -> AllowedValues | None:
    """Returns the value for `slot`, or None if there is no answer. Does not check the range.

    `option_weights` holds the weights that the Questionnaire gives to this item's answers.
    """
    if value_element.data_absent_reason:
        if is_withheld_by_server(value_element):
            raise UnreadableValueError(GapReason.VALUE_WITHHELD)
        if slot in content.self_harm_slots:
            stated_value = read_value(
                replace(value_element, data_absent_reason=None), slot, content, option_weights
            )
            if stated_value not in (None, ZERO):
                raise UnreadableValueError(GapReason.VALUE_MARKED_ABSENT)
        return None
    definition = content.all_inputs[slot]
    if quantity := value_element.value_quantity:
        return _read_quantity(quantity, definition)
    number = (
        value_element.value_decimal
        if value_element.value_integer is None
        else value_element.value_integer
    )
    if number is not None:
        if (
            value_element.extension
            and (answer_weight := read_weight(value_element.extension)) is not None
        ):
            return _read_number(answer_weight, definition)
        return _read_number(
            option_weights.get(f"{number:g}", number) if option_weights else number, definition
        )
    if value_element.value_boolean is not None:
        if definition.range not in (None, (0, 1)):
            raise UnreadableValueError(GapReason.BOOLEAN_FOR_SCORE)
        return _read_number(value_element.value_boolean, definition)
    if (value_range := value_element.value_range) and definition.range:
        low, high = (
            limit if end is None or end.value is None else end.value
            for end, limit in zip(
                (value_range.low, value_range.high), definition.range, strict=True
            )
        )
        return Interval(low, high)
    if value_range or value_element.value_ratio:
        raise UnreadableValueError(GapReason.INVALID_RATIO_OR_RANGE)
    codings, texts = list_codings(value_element), list_texts(value_element)
    if not codings and not texts:
        return None
    return _read_coded_value(value_element, codings, texts, slot, content, option_weights or {})


def _read_coded_value(
    value_element: ValueElement,
    codings: Sequence[Coding],
    texts: Sequence[str],
    slot: str,
    content: Content,
    option_weights: Mapping[str, float],
) -> AllowedValues | None:
    definition, value_by_code = content.all_inputs[slot], index_answer_values(content, slot)
    for coding in codings:
        key = content.systems.get(coding.system, coding.system), coding.code
        if key in value_by_code:
            return value_by_code[key]
        if is_absent_answer_code(coding):
            return None
    # Weights apply only to a numeric input: they do not identify the level of a choice.
    if definition.range:
        weights = [
            read_weight(value_element.extension),
            *(read_weight(coding.extension) for coding in codings),
        ]
        weights += [
            option_weights.get(key) for key in (*(coding.code for coding in codings), *texts)
        ]
        for answer_weight in weights:
            if answer_weight is not None:
                return _read_number(answer_weight, definition)
    # Another system's numeric code may be an option's index and not a score.
    usable_codes = [
        coding.code
        for coding in codings
        if coding.system == INTERNAL_CODE_SYSTEM or not coding.code.isdigit()
    ]
    for text in (*usable_codes, *texts):
        name = normalize_name(text)
        if (TEXT, name) in value_by_code:
            return value_by_code[TEXT, name]
        if name == DECLINED:
            return None
        if definition.range is None and (level := definition.find_level(text)):
            return frozenset({level})
        if definition.range and _NUMBER.fullmatch(text.strip()):
            return _read_number(float(text), definition)
        # Match "2 - More than half the days." without its number: forms number from 0 or 1.
        unnumbered_name = _NOT_LETTERS.sub("_", name).strip("_")
        if (TEXT, unnumbered_name) in value_by_code and not slot.endswith(".total"):
            return value_by_code[TEXT, unnumbered_name]
    raise UnreadableValueError(GapReason.UNMAPPED_ANSWER_CODE)


def _read_number(number: float, definition: Input) -> AllowedValues:
    if definition.range and math.isfinite(number):
        return Interval(float(number), float(number))
    if level := definition.level_by_spelling.get(f"{number:g}"):
        return frozenset({level})
    raise UnreadableValueError(GapReason.INVALID_NUMBER)


def _read_quantity(quantity: Quantity, definition: Input) -> AllowedValues | None:
    value = quantity.value
    if value is None:
        return None
    if "%" in (quantity.unit, quantity.code):
        raise UnreadableValueError(GapReason.PERCENTAGE_FOR_SCORE)
    if not (quantity.comparator and definition.range):
        return _read_number(value, definition)
    low, high = definition.range
    interval_by_comparator = {
        "<": Interval(low, value - definition.step),
        "<=": Interval(low, value),
        ">=": Interval(value, high),
        ">": Interval(value + definition.step, high),
    }
    if quantity.comparator not in interval_by_comparator:
        raise UnreadableValueError(GapReason.INVALID_COMPARATOR)
    return interval_by_comparator[quantity.comparator]


def is_in_range(value: AllowedValues, definition: Input) -> bool:
    if isinstance(value, frozenset) or definition.range is None:
        return True
    return definition.range[0] <= value.low <= value.high <= definition.range[1]
