"""Builds the FHIR R4 Questionnaire of a form, and the codings of its questions and answers."""

import re
from typing import Any
from urllib.parse import quote

from cds_service.content.catalog import Content
from cds_service.content.inputs import BOOLEAN_LEVELS
from cds_service.content.terminology import INTERNAL_CODE_SYSTEM, LOINC
from cds_service.fhir.serialization.elements import build_coding, build_optional_string
from cds_service.forms.definitions import Form, Question

Resource = dict[str, Any]
EXTENSION_BASE_URL = "http://hl7.org/fhir/StructureDefinition"
_LOINC_NOTICE = (
    "This material contains content from LOINC (http://loinc.org), copyright Regenstrief "
    "Institute, Inc. and the LOINC Committee, available under the license at "
    "http://loinc.org/license."
)


def build_canonical_url(form_id: str) -> str:
    """Percent-encodes any whitespace in `form_id`, which a FHIR `canonical` does not allow."""
    encoded_id = re.sub(r"\s", lambda match: quote(match[0]), form_id)
    return f"urn:depression-cds:questionnaire:{encoded_id}"


def build_slot_codings(slot: str, content: Content) -> list[Resource]:
    """Returns the LOINC coding of `slot`, if it has one, followed by the internal coding."""
    slot_by_loinc_code = content.observations.get(LOINC, {}) if slot not in content.inputs else {}
    loinc_codings = [
        build_coding(LOINC, code)
        for code, mapped_slot in slot_by_loinc_code.items()
        if mapped_slot == slot
    ]
    return [*loinc_codings[:1], build_coding(INTERNAL_CODE_SYSTEM, slot)]


def get_item_type(question: Question) -> str:
    if question.spec.range is None:
        return "boolean" if question.spec.levels == BOOLEAN_LEVELS else "choice"
    if any(value != label for value, label in question.options.items()):
        return "choice"
    return "integer" if question.is_integer else "decimal"


def build_answer_coding(question: Question, value: str, content: Content) -> Resource:
    instrument_id, _, item = question.name.partition(".")
    score_by_loinc_code = content.answers.get(instrument_id, {}).get(LOINC, {}) if item else {}
    code = next((code for code, score in score_by_loinc_code.items() if score == value), None)
    system = LOINC if code else INTERNAL_CODE_SYSTEM
    return build_coding(system, code or value, question.options[value])


def build_questionnaire(form: Form, content: Content) -> Resource:
    items = [_build_item(question, content) for question in form.questions.values()]
    if form.instruction:
        items.insert(0, {"linkId": "instruction", "type": "display", "text": form.instruction})
    resource = {
        "resourceType": "Questionnaire",
        "id": form.id,
        "url": build_canonical_url(form.id),
        "version": content.version,
        **build_optional_string("title", form.title),
        "status": "active",
        "subjectType": ["Patient"],
        "item": items,
    }
    if form.id in content.instruments:
        resource["code"] = build_slot_codings(form.id, content)
        has_loinc_codes = any(
            coding["system"] == LOINC for item in items for coding in item.get("code", ())
        )
        loinc_notice = _LOINC_NOTICE if has_loinc_codes else ""
        if notice := " ".join(filter(None, (form.credit, loinc_notice))):
            resource["copyright"] = notice
    return resource


def _build_item(question: Question, content: Content) -> Resource:
    question_type, value_range = get_item_type(question), question.spec.range
    item: Resource = {
        "linkId": question.name,
        "code": build_slot_codings(question.name, content),
        **build_optional_string("text", f"{question.text} {question.help}".strip()),
        "type": question_type,
    }
    if question_type == "choice":
        item["answerOption"] = [
            _build_answer_option(question, value, content) for value in question.options
        ]
    elif value_range:
        number_type = int if question_type == "integer" else float
        item["extension"] = [
            {
                "url": f"{EXTENSION_BASE_URL}/{name}",
                f"value{question_type.title()}": number_type(limit),
            }
            for name, limit in zip(("minValue", "maxValue"), value_range, strict=True)
        ]
    return item


def _build_answer_option(question: Question, value: str, content: Content) -> Resource:
    option: Resource = {"valueCoding": build_answer_coding(question, value, content)}
    if question.spec.range:
        option["extension"] = [
            {"url": f"{EXTENSION_BASE_URL}/ordinalValue", "valueDecimal": int(value)}
        ]
    return option
