"""Scans an export for the codes, forms, answers and drugs that no mapping covers."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import Raw

from cds_service.content.catalog import Content
from cds_service.content.terminology import ANY_FORM, PANEL, TEXT
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Coding, Concept, Reference, to_relative_reference
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode, decode_resource, find_contained_resource
from cds_service.fhir.parsing.answers.form_items import (
    FormDefinition,
    find_coded_slot,
    find_item_slot,
    get_item_text,
    list_answered_items,
)
from cds_service.fhir.parsing.answers.values import UnreadableValueError, read_value
from cds_service.fhir.parsing.conditions.diagnosis_codes import (
    ICD_SYSTEMS,
    find_condition_codes,
    resolve_system,
)
from cds_service.fhir.parsing.conditions.parser import find_procedure_group
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.projections import CodeProjection, TypeProjection
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.onboarding.answer_names import guess_answer
from cds_service.onboarding.candidates import Candidate, CandidateCollector, Section
from cds_service.onboarding.concept_names import guess_condition, guess_drug, guess_procedure
from cds_service.onboarding.guesses import UNKNOWN_TARGET, Guess
from cds_service.onboarding.question_names import guess_item, guess_question

Guesser = Callable[[str, Content], Guess | None]
_MIN_PREDEFINED_ANSWER_PATIENT_COUNT = 3
_MAX_PREDEFINED_ANSWER_LENGTH = 40


class _TitledQuestionnaire(resources.Questionnaire):
    title: str = ""
    name: str = ""


class ExportProfile(NamedTuple):
    candidates: list[Candidate]
    resource_type_counts: Counter[str]


def find_unmapped_codes(raw_resources: Iterable[bytes], content: Content) -> ExportProfile:
    profiler = _ExportProfiler(content)
    for raw_resource in raw_resources:
        # `measure_coverage` reports a malformed record as a gap.
        with suppress(*DECODE_ERRORS):
            profiler.add_resource(raw_resource)
    return ExportProfile(profiler.finalize_candidates(), profiler.resource_type_counts)


class _ExportProfiler:
    """Collects mapping candidates and counts resource types, one resource at a time."""

    def __init__(self, content: Content) -> None:
        self._content, self._collector = content, CandidateCollector()
        self._definition_reader = ChartReader(content, Calendar(content.time_zone))
        self._questionnaires: dict[str, _TitledQuestionnaire] = {}
        self._responses: list[resources.QuestionnaireResponse] = []
        self.resource_type_counts: Counter[str] = Counter()

    def add_resource(self, raw_resource: bytes | Raw) -> None:
        content, resource_type = self._content, decode(raw_resource, TypeProjection).resource_type
        self.resource_type_counts[resource_type] += 1
        match resource_type:
            case "Observation":
                self._add_observation(decode(raw_resource, resources.Observation))
            case "QuestionnaireResponse":
                self._responses.append(
                    decode_resource(raw_resource, resources.QuestionnaireResponse)
                )
            case "Questionnaire":
                questionnaire = decode_resource(raw_resource, _TitledQuestionnaire)
                self._questionnaires |= {
                    questionnaire.url: questionnaire,
                    f"Questionnaire/{questionnaire.id}": questionnaire,
                }
                self._definition_reader.add_resource(raw_resource)
            case "ValueSet" | "CodeSystem":
                self._definition_reader.add_resource(raw_resource)
            case "Condition":
                code = decode(raw_resource, CodeProjection).code
                if code and not find_condition_codes(code.coding, content, code.text):
                    self._add_concept("conditions", code, guess_condition)
            case "Procedure" | "ServiceRequest":
                code = decode(raw_resource, CodeProjection).code
                if code and not find_procedure_group(code.coding, content):
                    self._add_concept("procedures", code, guess_procedure)
            case "Medication":
                self._add_drug(decode(raw_resource, CodeProjection).code)
            case "MedicationRequest" | "MedicationStatement" | "MedicationDispense":
                order = decode(raw_resource, resources.MedicationRequest)
                self._add_drug(order.medication_codeable_concept)
                for contained_resource in order.contained:
                    if decode(contained_resource, TypeProjection).resource_type == "Medication":
                        self._add_drug(decode(contained_resource, CodeProjection).code)

    def finalize_candidates(self) -> list[Candidate]:
        """Returns the candidates, after adding the responses, which need every Questionnaire."""
        forms = self._definition_reader.index_forms()
        for response in self._responses:
            with suppress(*DECODE_ERRORS):
                self._add_response(response, self._definition_reader.find_form(response, forms))
        return [
            candidate
            for candidate in self._collector.list_candidates()
            if not _is_patient_specific_text(candidate)
        ]

    def _add_concept(self, section: Section, concept: Concept, guesser: Guesser) -> list[Candidate]:
        content, candidates = self._content, []
        codings = [coding for coding in concept.coding if coding.code]
        for coding in codings:
            # The shipped ICD mappings are complete, so an unmapped ICD code is intentional.
            if resolve_system(coding.system, content) in ICD_SYSTEMS:
                continue
            system = content.systems.get(coding.system, coding.system)
            # Next to a local code, a standard code is often only a category, such as vital signs.
            is_category_code = len(codings) > 1 and system in content.systems.values()
            for name in (coding.display, "" if is_category_code else concept.text, coding.code):
                if guess := guesser(name, content):
                    candidates.append(
                        self._collector.add_occurrence(section, (system, coding.code), name, guess)
                    )
                    break
        if not codings and (guess := guesser(concept.text, content)):
            candidates.append(self._collector.add_occurrence(section, (), concept.text, guess))
        return candidates

    def _add_drug(self, concept: Concept | None) -> None:
        content = self._content
        if concept is None:
            return
        systems = [content.systems.get(coding.system, coding.system) for coding in concept.coding]
        for system, coding in zip(systems, concept.coding, strict=True):
            if coding.code in content.medications.get(system, ()):
                return
        names = " ".join((concept.text, *(coding.display for coding in concept.coding)))
        has_only_local_codes = systems and set(systems).isdisjoint(content.systems.values())
        if has_only_local_codes or not content.drug_pattern.search(names.lower()):
            self._add_concept("medications", concept, guess_drug)

    def _add_observation(self, observation: resources.Observation) -> None:
        for part in (observation, *observation.component):
            slot = find_coded_slot(part.code.coding, self._content)
            candidates = (
                [] if slot else self._add_concept("observations", part.code, guess_question)
            )
            self._add_value(part, slot, candidates, observation.subject)

    def _add_response(
        self, response: resources.QuestionnaireResponse, form: FormDefinition
    ) -> None:
        content, url = self._content, response.form_url
        definition = (
            find_contained_resource(response.contained, url, _TitledQuestionnaire)
            or (url and self._questionnaires.get(url))
            or self._questionnaires.get(to_relative_reference(url))
            or _TitledQuestionnaire()
        )
        title = definition.title or definition.name or response.form_title or url.rpartition("/")[2]
        for item, heading in list_answered_items(response.item, form, title):
            slot, candidates = find_item_slot(item, url, form, content), []
            name = get_item_text(item, form)
            if not slot and (guess := guess_item(name, item.link_id, heading, content)):
                key = (url if url and not url.startswith("#") else ANY_FORM, item.link_id)
                if key[0] == ANY_FORM:
                    guess = guess._replace(caution="would apply to this linkId in every form")
                candidates = [self._collector.add_occurrence("forms", key, name or heading, guess)]
            for answer in item.answer:
                self._add_value(
                    answer, slot, candidates, response.subject, form.weights.get(item.link_id)
                )

    def _add_value(
        self,
        element: resources.ValueElement,
        slot: str | None,
        question_candidates: Sequence[Candidate],
        subject: Reference | None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        """Extends the value range of `question_candidates`, and adds an unreadable answer."""
        quantity = element.value_quantity.value if element.value_quantity else None
        for number in (element.value_integer, element.value_decimal, quantity):
            if number is not None:
                for candidate in question_candidates:
                    candidate.extend_value_range(number or 0)  # `or 0` turns -0.0 into 0.
        slot = slot or (
            question_candidates[0].guess.target if question_candidates else UNKNOWN_TARGET
        )
        if slot == UNKNOWN_TARGET or slot.endswith(PANEL):
            return
        try:
            read_value(element, slot, self._content, weights)
        except UnreadableValueError:
            self._add_answer(element, slot, subject.reference if subject else "")

    def _add_answer(
        self, element: resources.ValueElement, slot: str, patient_reference: str
    ) -> None:
        concept = element.value_codeable_concept or Concept()
        coding = element.value_coding or next(iter(concept.coding), Coding())
        name = coding.display or concept.text or element.value_string or ""
        if coding.code or name:
            system = self._content.systems.get(coding.system, coding.system)
            key = (slot, system, coding.code) if coding.code else (slot, TEXT, name.strip().lower())
            guess = guess_answer(name or coding.code, slot, self._content)
            patient_references = self._collector.add_occurrence(
                "answers", key, name, guess
            ).patient_references
            if len(patient_references) < _MIN_PREDEFINED_ANSWER_PATIENT_COUNT:
                patient_references.add(patient_reference)


def _is_patient_specific_text(candidate: Candidate) -> bool:
    """Returns whether an answer may be free text about one patient, which the draft must omit."""
    if candidate.section != "answers" or candidate.key[1] != TEXT:
        return False
    is_rare = (
        len(candidate.patient_references) < _MIN_PREDEFINED_ANSWER_PATIENT_COUNT
        and candidate.guess.target == UNKNOWN_TARGET
    )
    return is_rare or len(candidate.name) > _MAX_PREDEFINED_ANSWER_LENGTH
