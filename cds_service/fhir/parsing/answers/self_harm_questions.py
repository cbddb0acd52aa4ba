"""Decides whether an unmapped question, with its answer, may disclose self-harm."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal

from cds_service.content.catalog import Content
from cds_service.content.terminology import LOINC, SNOMED
from cds_service.domain.chart import HISTORY_GROUPS, IDEATION_GROUPS
from cds_service.domain.values import ZERO
from cds_service.fhir.datatypes import Coding, Concept
from cds_service.fhir.parsing.answers.instrument_names import (
    has_self_harm_item_name,
    list_question_names,
)
from cds_service.fhir.parsing.answers.negative_answers import is_negative_answer
from cds_service.fhir.parsing.answers.question_patterns import get_question_patterns
from cds_service.fhir.parsing.answers.values import (
    index_answer_values,
    is_absent_answer_code,
    is_withheld_by_server,
    list_codings,
    list_texts,
)
from cds_service.fhir.parsing.text.mentions import find_mentions, is_asserted, is_family_history
from cds_service.fhir.parsing.text.normalization import normalize_text
from cds_service.fhir.parsing.text.phrases import match_phrases
from cds_service.fhir.resources import ValueElement

QuestionKind = Literal[
    "self_harm",
    "abbreviated",  # "SI", which is also a measurement
    "negated",  # "Denies suicidal ideation"
    "assessed",  # "Suicidal ideation assessed", where "yes" means only that it was assessed
    "administrative",
    "complaint",
    "excluded",
    "unrelated",
]

_FINDING_GROUPS = IDEATION_GROUPS.union(HISTORY_GROUPS)
_YES_WORDS = frozenset({"yes", "y", "true"})
_NO_WORDS = frozenset({"no", "n", "false"})


@cache
def get_self_harm_codes(content: Content) -> frozendict[tuple[str, str], bool]:
    """Maps (system, code) to True for a finding ("Suicidal thoughts"), False for a question."""
    codes = {
        (system, code): True
        for system, conditions in content.conditions.items()
        for code, condition in conditions.items()
        if condition.group in _FINDING_GROUPS and not code.endswith("*")
    }
    for group in content.self_harm_questions.values():
        for system, question_codes in group.codes.items():
            codes |= {(content.systems.get(system, system), code): False for code in question_codes}
    return frozendict(codes)


def _look_up_codes(codings: Sequence[Coding], content: Content) -> set[bool | None]:
    """Returns the `get_self_harm_codes` values of `codings`, with None for any other code."""
    codes, systems = get_self_harm_codes(content), content.systems
    return {
        codes.get((systems.get(coding.system, coding.system), coding.code)) for coding in codings
    }


def classify_question(question: Concept, content: Content) -> QuestionKind:
    if _look_up_codes(question.coding, content) - {None}:
        return "self_harm"
    return _classify_names(list_question_names(question), content)


@lru_cache(maxsize=16_384)
def _classify_names(names: tuple[str, ...], content: Content) -> QuestionKind:
    patterns, texts = get_question_patterns(content), list(map(normalize_text, names))
    text = " | ".join(texts)
    if not patterns.direct.search(text):
        if not (
            patterns.topic.search(text)
            or (patterns.injury.search(text) and not patterns.accident.search(text))
            or any(has_self_harm_item_name(name_text, content) for name_text in texts)
        ):
            return _classify_other_topic(texts, content)
        mentions = [*find_mentions(patterns.topic, name, content) for name in names]
        if mentions and all(mention.is_about_relative for mention in mentions):
            return "excluded"
        is_patient_question = patterns.patient_question.search(text)
        has_finding = patterns.finding.search(text)
        if patterns.administrative.search(text) and not (is_patient_question and has_finding):
            return "administrative"
        if not is_patient_question and not has_finding and patterns.care_step.search(text):
            return "administrative"
        if not is_patient_question and any(map(patterns.final_care_step.search, texts)):
            return "assessed"
    return (
        "negated" if any(is_negative_answer(name, "", content) for name in names) else "self_harm"
    )


def _classify_other_topic(texts: Sequence[str], content: Content) -> QuestionKind:
    """Classifies normalised names that contain no phrase about self-harm."""
    patterns, text = get_question_patterns(content), " | ".join(texts)
    for name_text in filter(patterns.abbreviation.search, texts):
        if all(role != "unknown" for role, _, _ in patterns.split_terms(name_text)):
            return "negated" if is_negative_answer(name_text, "", content) else "abbreviated"
    if is_family_history(text, content) or patterns.administrative.search(text):
        return "excluded"
    return "complaint" if patterns.complaint.search(text) else "unrelated"


def is_about_relatives(question: Concept, heading: Concept, content: Content) -> bool:
    """Returns whether `question` is under a family history `heading` and not about the patient."""
    if not is_family_history(" ".join(heading.names), content):
        return False
    patterns, text = get_question_patterns(content), normalize_text(" ".join(question.names))
    return not (patterns.direct.search(text) or patterns.patient_question.search(text))


def may_disclose_self_harm(
    question: Concept, value_element: ValueElement, content: Content, *, is_leaf: bool = True
) -> bool:
    """Returns whether the answer in `value_element` may disclose self-harm.

    `is_leaf` is False for a panel, whose answers are its members or components.
    """
    patterns, texts = get_question_patterns(content), _list_answer_texts(value_element)
    yes_no_words = (_YES_WORDS | _NO_WORDS).intersection(map(normalize_text, texts))
    match classify_question(question, content):
        case "excluded":
            return False
        case "unrelated":
            return has_self_harm_finding(value_element, content)
        case "complaint":
            matches = (*match_phrases(text, content) for text in texts)
            return has_self_harm_finding(value_element, content) or any(
                match.rule.group in _FINDING_GROUPS and not match.is_historical for match in matches
            )
        case "administrative":
            return has_self_harm_finding(value_element, content) or any(
                is_asserted(patterns.risk_level, text, content) for text in texts
            )
        case "assessed" if yes_no_words:
            return False
        case "abbreviated" if _list_numbers(value_element) or any(map(_is_numeric, texts)):
            return False
        case "negated" if yes_no_words:
            return not yes_no_words <= _YES_WORDS
    # A finding's code is an assertion even with no value.
    if is_leaf and not (texts or _list_numbers(value_element) or value_element.data_absent_reason):
        return True in _look_up_codes(question.coding, content)
    return is_affirmed(question, value_element, content)


def is_affirmed(question: Concept, value_element: ValueElement, content: Content) -> bool:
    """Returns whether the answer is anything but empty, declined or negative."""
    if is_withheld_by_server(value_element):
        return True
    if numbers := _list_numbers(value_element):
        return any(numbers)
    texts, zero_codes = _list_answer_texts(value_element), _get_zero_codes(content)
    name = " ".join(list_question_names(question))
    return bool(texts) and not (
        any(
            is_absent_answer_code(coding) or coding.code in zero_codes
            for coding in list_codings(value_element)
        )
        or any(
            normalize_text(text) == "0" or is_negative_answer(text, name, content) for text in texts
        )
    )


def is_literal_no(value_element: ValueElement) -> bool:
    texts = _list_answer_texts(value_element)
    return (
        bool(texts)
        and _NO_WORDS.issuperset(map(normalize_text, texts))
        and not is_withheld_by_server(value_element)
    )


def has_self_harm_finding(value_element: ValueElement, content: Content) -> bool:
    """Returns whether the value is a finding such as "Suicidal thoughts", whatever the question."""
    return True in _look_up_codes(list_codings(value_element), content) or any(
        _is_finding(text, content) for text in list_texts(value_element)
    )


def _is_finding(value: str, content: Content) -> bool:
    pattern = get_question_patterns(content).finding
    return bool(pattern.search(normalize_text(value))) and any(
        mention.is_asserted and not mention.is_historical
        for mention in find_mentions(pattern, value, content)
    )


def _is_numeric(text: str) -> bool:
    return normalize_text(text).replace(" ", "").isdigit()


def _list_answer_texts(value_element: ValueElement) -> list[str]:
    if value_element.value_boolean is not None:
        return [str(value_element.value_boolean).lower()]
    texts = list_texts(value_element) or [coding.code for coding in list_codings(value_element)]
    # A dash is a blank, but "+" is an answer.
    return [text for text in texts if text.strip(" -")]


def _list_numbers(value_element: ValueElement) -> list[float]:
    quantities = [value_element.value_quantity]
    if value_range := value_element.value_range:
        quantities += [value_range.low, value_range.high]
    if ratio := value_element.value_ratio:
        quantities.append(ratio.numerator)
    numbers = (
        value_element.value_integer,
        value_element.value_decimal,
        *(quantity.value for quantity in quantities if quantity),
    )
    return [number for number in numbers if number is not None]


@cache
def _get_zero_codes(content: Content) -> frozenset[str]:
    """Returns the LOINC and SNOMED answer codes that score zero on a mapped self-harm question."""
    return frozenset(
        code
        for slot in content.self_harm_slots
        for (system, code), value in index_answer_values(content, slot).items()
        if system in (LOINC, SNOMED) and value == ZERO
    )
