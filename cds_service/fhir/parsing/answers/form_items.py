"""Maps each item of a QuestionnaireResponse to a slot."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.content.terminology import ANY_FORM, LOINC, PANEL
from cds_service.fhir.datatypes import Coding, Concept
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.answers.values import read_weight
from cds_service.fhir.resources import (
    Questionnaire,
    QuestionnaireItem,
    ResponseItem,
    TerminologyResource,
)


class FormDefinition(NamedTuple):
    """The slots, answer weights and questions of a Questionnaire's items, by linkId."""

    urls: tuple[str, ...] = ()
    is_mapped_instrument: bool = False
    """Whether `Questionnaire.code` is the panel code of a mapped instrument."""
    slots: Mapping[str, str] = frozendict()
    weights: Mapping[str, Mapping[str, float]] = frozendict()
    questions: Mapping[str, Concept] = frozendict()


def find_coded_slot(codings: Sequence[Coding], content: Content) -> str | None:
    """Returns the slot of `codings`, preferring an item to its panel: some systems send both."""
    slots, panel_slot = content.slot_by_coding, None
    for coding in codings:
        if slot := slots.get((coding.system, coding.code)):
            if not slot.endswith(PANEL):
                return slot
            panel_slot = panel_slot or slot
    return panel_slot


def read_form(
    questionnaire: Questionnaire,
    external_terminologies: Sequence[TerminologyResource],
    content: Content,
) -> FormDefinition:
    terminologies = [
        *(decode(raw, TerminologyResource) for raw in questionnaire.contained),
        *external_terminologies,
    ]
    slots, weights, questions = {}, {}, {}
    for item in _flatten_items(questionnaire.item):
        if slot := find_coded_slot(item.code, content) or _find_slot_by_wording(item.text, content):
            slots[item.link_id] = slot
        weights[item.link_id] = _read_option_weights(item, terminologies)
        questions[item.link_id] = Concept(item.code, item.text)
    urls = tuple(url.partition("|")[0] for url in (questionnaire.url, *questionnaire.derived_from))
    panel_slot = find_coded_slot(questionnaire.code, content) or ""
    return FormDefinition(urls, panel_slot.endswith(PANEL), slots, weights, questions)


def _flatten_items(items: Sequence[QuestionnaireItem]) -> Iterator[QuestionnaireItem]:
    for item in items:
        yield item
        yield from _flatten_items(item.item)


def list_answered_items(
    items: Sequence[ResponseItem], form: FormDefinition, heading: str = ""
) -> Iterator[tuple[ResponseItem, str]]:
    """Yields each answered item, with `heading` followed by the texts of its ancestor items."""
    for item in items:
        if item.answer:
            yield item, heading
        if child_items := [*item.item, *(*answer.item for answer in item.answer)]:
            yield from list_answered_items(
                child_items, form, f"{heading} {get_item_text(item, form)}"
            )


def get_item_text(item: ResponseItem, form: FormDefinition) -> str:
    question = form.questions.get(item.link_id)
    return item.text or (question.text if question else "")


def build_item_concept(item: ResponseItem, form: FormDefinition) -> Concept:
    """Returns the item's text and codes.

    The linkId is included as a code, because it is often a LOINC code or the question's only name.
    """
    question = form.questions.get(item.link_id)
    link_coding = Coding(LOINC, item.link_id.rpartition("/")[2])
    return Concept((*(question.coding if question else ()), link_coding), get_item_text(item, form))


def find_item_slot(
    item: ResponseItem, url: str, form: FormDefinition, content: Content
) -> str | None:
    """Returns the item's slot, or None.

    Tries the site's mapping, the form's codes, the linkId as a code, and then the item's text.
    """
    for form_url in (url, *form.urls, ANY_FORM):
        if (code_by_link_id := content.forms.get(form_url)) and item.link_id in code_by_link_id:
            return content.slot_by_internal_code[code_by_link_id[item.link_id]]
    last_segment = item.link_id.rpartition("/")[2]
    return (
        form.slots.get(item.link_id)
        or content.slot_by_coding.get((LOINC, last_segment))
        or content.slot_by_internal_code.get(last_segment)
        or content.slot_by_internal_code.get(last_segment.lower())
        or _find_slot_by_wording(item.text, content)
    )


def is_self_harm_form_url(url: str, content: Content) -> bool:
    """Returns whether `url` ends in the name or LOINC code of a self-harm instrument."""
    last_segment = url.rstrip("/").rpartition("/")[2].lower()
    panel_key = content.slot_by_coding.get((LOINC, last_segment), "").partition(".")[0]
    alphanumeric_name = re.sub("[^a-z0-9]", "", last_segment)
    return any(
        key == panel_key or key.replace("-", "") in alphanumeric_name
        for key, instrument in content.instruments.items()
        if instrument.self_harm
    )


def _extract_letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


@cache
def _index_slots_by_wording(content: Content) -> dict[str, str]:
    return {
        _extract_letters(text): f"{key}.{item}"
        for key, instrument in content.instruments.items()
        for item, text in instrument.wording.items()
    }


@lru_cache(maxsize=4096)
def _find_slot_by_wording(text: str, content: Content) -> str | None:
    letters = _extract_letters(text)
    # The post-acute PHQ-9 asks each item twice: whether it is present, and how often.
    if "presence" in letters:
        return None
    return next(
        (slot for wording, slot in _index_slots_by_wording(content).items() if wording in letters),
        None,
    )


def _read_option_weights(
    item: QuestionnaireItem, terminologies: Sequence[TerminologyResource]
) -> dict[str, float]:
    """Returns the item's answer weights, by answer code or text.

    A weight on the option overrides one in the value set, which overrides one in the code system.
    """
    value_set_url = item.answer_value_set.partition("|")[0]
    value_sets = [
        terminology
        for terminology in terminologies
        if value_set_url and value_set_url in (f"#{terminology.id}", terminology.url)
    ]
    includes = [*terminology.compose.include for terminology in value_sets if terminology.compose]
    option_codings = [option.value_coding for option in item.answer_option if option.value_coding]
    systems = {include.system for include in includes} | {
        coding.system for coding in option_codings
    }
    codings = [*terminology.concept for terminology in terminologies if terminology.url in systems]
    codings += [*include.concept for include in includes]
    codings += [
        *terminology.expansion.contains for terminology in value_sets if terminology.expansion
    ]
    weights = [
        (coding.code, read_weight(coding.extension)) for coding in (*codings, *option_codings)
    ]
    for option in item.answer_option:
        key = option.value_coding.code if option.value_coding else option.value_string
        if option.value_integer is not None:
            key = f"{option.value_integer:g}"
        weights.append((key or "", read_weight(option.extension)))
    return {key: value for key, value in weights if value is not None}
