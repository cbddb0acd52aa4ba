"""Parses Observations and QuestionnaireResponses into answers."""

from collections.abc import Mapping
from datetime import date

from cds_service.content.catalog import Content
from cds_service.content.inputs import normalize_name
from cds_service.content.terminology import ABSENT_REASON, PANEL, TEXT
from cds_service.domain.chart import PREGNANCY_STATUS, Answer, Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.values import ZERO, Interval, PartialDate
from cds_service.fhir.datatypes import Concept
from cds_service.fhir.parsing.answers.form_items import (
    FormDefinition,
    build_item_concept,
    find_coded_slot,
    find_item_slot,
    is_self_harm_form_url,
    list_answered_items,
)
from cds_service.fhir.parsing.answers.instrument_names import find_instrument_name, find_text_slot
from cds_service.fhir.parsing.answers.self_harm_questions import (
    is_about_relatives,
    is_affirmed,
    is_literal_no,
    may_disclose_self_harm,
)
from cds_service.fhir.parsing.answers.values import (
    UnreadableValueError,
    index_answer_values,
    is_in_range,
    list_codings,
    list_texts,
    read_value,
)
from cds_service.fhir.parsing.text.normalization import normalize_text
from cds_service.fhir.resources import (
    Observation,
    QuestionnaireResponse,
    ResponseItem,
    ValueElement,
)

_SCORED_STATUSES = frozenset({"final", "amended", "corrected", "completed"})
# A resource with one of these statuses can disclose self-harm, but is not scored.
_UNFINISHED_STATUSES = frozenset({"in-progress", "stopped", "preliminary", "unknown"})
VOID_STATUSES = frozenset({"entered-in-error", "cancelled", "registered"})
_SCORE_UNITS = frozenset({"", "1", "score", "total", "total score", "point", "points", "pts"})


def get_effective_date(observation: Observation) -> str:
    period, timing = observation.effective_period, observation.effective_timing
    return (
        observation.effective_date_time
        or observation.effective_instant
        or (period.end or period.start if period else "")
        or (max(timing.event, default="") if timing else "")
    )


class AnswerReader:
    def __init__(self, content: Content) -> None:
        self._content = content
        self.answers: list[Answer] = []
        self.text_answers: list[Answer] = []
        self.gaps: list[Gap] = []
        self._panels: list[tuple[str, str, PartialDate | None]] = []
        """The instrument, source and date of each panel with members or an interpretation."""

    def add_observation(
        self, observation: Observation, source: str, answer_date: PartialDate | None
    ) -> None:
        for part in (observation, *observation.component):
            if slot := find_coded_slot(part.code.coding, self._content):
                self._add_answer(
                    "observations", slot, part, None, observation.status, source, answer_date
                )
                if slot.endswith(PANEL) and observation.has_member:
                    self._panels.append((slot.partition(".")[0], source, answer_date))
                continue
            parent = None if part is observation else observation.code
            is_leaf = parent is not None or not (observation.component or observation.has_member)
            if self._read_unmapped_answer(
                part.code, parent, part, observation.status, source, answer_date, is_leaf
            ):
                self._report_gap(
                    "observations",
                    GapReason.UNMAPPED_SELF_HARM_QUESTION,
                    source,
                    answer_date,
                    is_self_harm=True,
                )

    def report_empty_panels(self) -> None:
        """Reports each panel of an instrument with self-harm items that has no answers that day.

        A panel shows that the form was completed, so its answers exist but were not read.
        """
        if not self._panels:
            return
        answered_instrument_days = {
            (answer.slot.partition(".")[0], answer.effective_day) for answer in self.answers
        }
        for instrument_key, source, panel_date in self._panels:
            instrument = self._content.instruments[instrument_key]
            day = panel_date and panel_date.first_day
            has_answers = any(
                (key, day) in answered_instrument_days
                for key in (instrument_key, instrument.shares_items_with)
            )
            if instrument.self_harm and not has_answers:
                self._report_gap(
                    "observations", GapReason.PANEL_ANSWERS_MISSING, source, panel_date
                )

    def add_response(
        self,
        response: QuestionnaireResponse,
        form: FormDefinition,
        source: str,
        answer_date: PartialDate | None,
    ) -> bool:
        """Adds the answers of `response`. Returns False if an item is unmapped or unreadable."""
        content, url = self._content, response.form_url
        source_key, initial_gap_count = "questionnaireResponses", len(self.gaps)
        mapped_slots: set[str] = set()
        unmapped_items: list[ResponseItem] = []
        has_disclosure = False
        if uri := response.form_uri:
            form = form._replace(urls=(*form.urls, uri))
        for item, heading in list_answered_items(response.item, form, response.form_title):
            slot = find_item_slot(item, url, form, content)
            if slot is None:
                unmapped_items.append(item)
                question, parent = build_item_concept(item, form), Concept(text=heading)
                for answer in item.answer:
                    has_disclosure |= self._read_unmapped_answer(
                        question, parent, answer, response.status, source, answer_date
                    )
                continue
            mapped_slots.add(slot)
            for answer in item.answer:
                weights = form.weights.get(item.link_id)
                self._add_answer(
                    source_key, slot, answer, weights, response.status, source, answer_date
                )
        if has_disclosure:
            self._report_gap(
                source_key,
                GapReason.UNMAPPED_SELF_HARM_QUESTION,
                source,
                answer_date,
                is_self_harm=True,
            )
        elif unmapped_items and self._may_have_unmapped_self_harm_item(
            unmapped_items, mapped_slots, form, response
        ):
            self._report_gap(source_key, GapReason.UNMAPPED_FORM_ITEMS, source, answer_date)
        return not unmapped_items and len(self.gaps) == initial_gap_count

    def _may_have_unmapped_self_harm_item(
        self,
        unmapped_items: list[ResponseItem],
        mapped_slots: set[str],
        form: FormDefinition,
        response: QuestionnaireResponse,
    ) -> bool:
        """Returns whether `unmapped_items` may include a mapped instrument's self-harm item."""
        if not mapped_slots and (
            form.is_mapped_instrument or _is_self_harm_response(response, self._content)
        ):
            return True
        # Item 3 without item 9 suggests a full PHQ-9 whose self-harm item is unmapped.
        if mapped_slots and ("phq-9.3" not in mapped_slots or "phq-9.9" in mapped_slots):
            return False
        # Other questionnaires offer "not at all" too, but not the PHQ-9's other answers.
        frequency_values = index_answer_values(self._content, "phq-9.9")
        return any(
            ("", name) in frequency_values
            or frequency_values.get((TEXT, normalize_name(name))) not in (None, ZERO)
            for item in unmapped_items
            for answer in item.answer
            for name in (*(coding.code for coding in list_codings(answer)), *list_texts(answer))
        )

    def _read_unmapped_answer(
        self,
        question: Concept,
        parent: Concept | None,
        value_element: ValueElement,
        status: str,
        source: str,
        answer_date: PartialDate | None,
        is_leaf: bool = True,
    ) -> bool:
        """Adds the answer to `text_answers` if the question's text matches a slot.

        Returns True if nothing was added and the answer may disclose self-harm.
        """
        content = self._content
        if parent and is_about_relatives(question, parent, content):
            return False
        slot = find_text_slot(question, parent, content)
        if slot and (value := _read_exact_value(value_element, slot, content)):
            self.text_answers.append(
                Answer(slot, value, answer_date, source, status in _SCORED_STATUSES)
            )
            return False
        if slot in content.self_harm_slots:
            return is_affirmed(question, value_element, content)
        return may_disclose_self_harm(question, value_element, content, is_leaf=is_leaf)

    def _add_answer(
        self,
        source_key: str,
        slot: str,
        value_element: ValueElement,
        weights: Mapping[str, float] | None,
        status: str,
        source: str,
        answer_date: PartialDate | None,
    ) -> None:
        inputs = self._content.all_inputs
        panel_key = slot.removesuffix(f".{PANEL}") if slot.endswith(PANEL) else None
        if panel_key:
            scales = self._content.instruments[panel_key].scales
            if "total" not in scales and len(scales) != 1:
                return
            slot = f"{panel_key}.{'total' if 'total' in scales else next(iter(scales))}"
        is_self_harm = slot in self._content.self_harm_slots
        try:
            value = read_value(value_element, slot, self._content, weights)
        except UnreadableValueError as error:
            if panel_key:
                # A panel's own value is often just an interpretation.
                self._panels.append((panel_key, source, answer_date))
            else:
                reason, cause = error.reason, None
                if slot == PREGNANCY_STATUS:
                    reason = GapReason.UNREAD_PREGNANCY_STATUS
                elif is_self_harm:
                    reason, cause = GapReason.UNREAD_SELF_HARM_ANSWER, error.reason
                # "No" is not a score on a frequency item, but it is negative, so it needs no gap.
                if not (is_self_harm and is_literal_no(value_element)):
                    self._report_gap(
                        source_key,
                        reason,
                        source,
                        answer_date,
                        cause=cause,
                        is_self_harm=is_self_harm,
                    )
                self.answers.append(
                    Answer(slot, None, answer_date, source, status in _SCORED_STATUSES)
                )
            return
        if value is None:
            has_absent_reason = any(
                extension.url == ABSENT_REASON for extension in value_element.extension
            )
            if has_absent_reason and slot in self._content.inputs:
                self.answers.append(Answer(slot, None, answer_date, source, is_declined=True))
            return
        if status not in _SCORED_STATUSES and status not in _UNFINISHED_STATUSES:
            self._report_gap(source_key, GapReason.INVALID_STATUS, source, answer_date)
        if not is_in_range(value, inputs[slot]):
            self._report_gap(source_key, GapReason.VALUE_OUT_OF_RANGE, source, answer_date)
            # Keep an out-of-range self-harm answer: above zero, it still counts as positive.
            value = value if is_self_harm else None
        elif slot.endswith(".total") and isinstance(value, Interval) and value.low != value.high:
            self._report_gap(source_key, GapReason.TOTAL_IS_BOUND, source, answer_date)
        elif is_self_harm and isinstance(value, Interval) and value.low == 0 < value.high:
            reason = GapReason.SELF_HARM_ANSWER_IS_BOUND
            self._report_gap(source_key, reason, source, answer_date, is_self_harm=True)
        self.answers.append(Answer(slot, value, answer_date, source, status in _SCORED_STATUSES))

    def _report_gap(
        self,
        source_key: str,
        reason: GapReason,
        source: str,
        answer_date: PartialDate | None,
        *,
        cause: GapReason | None = None,
        is_self_harm: bool = False,
    ) -> None:
        day = answer_date.first_day if answer_date else date.min
        self.gaps.append(
            Gap(
                source_key,
                "unreadable",
                reason,
                cause,
                resource=source,
                day=day,
                is_self_harm_answer=is_self_harm,
            )
        )


def _read_exact_value(value_element: ValueElement, slot: str, content: Content) -> Interval | None:
    """Returns None unless the value is an integer in the range of `slot`, in a score's unit."""
    quantity = value_element.value_quantity
    if quantity and not _SCORE_UNITS.issuperset(
        map(normalize_text, (quantity.unit, quantity.code))
    ):
        return None
    try:
        value = read_value(value_element, slot, content)
    except UnreadableValueError:
        return None
    if isinstance(value, Interval) and value.low == value.high and value.low % 1 == 0:
        return value if is_in_range(value, content.all_inputs[slot]) else None
    return None


def _is_self_harm_response(response: QuestionnaireResponse, content: Content) -> bool:
    if any(is_self_harm_form_url(url, content) for url in (response.form_url, response.form_uri)):
        return True
    instrument_name = find_instrument_name(normalize_text(response.form_title), content)
    return bool(
        instrument_name
        and not instrument_name.is_ambiguous
        and content.instruments[instrument_name.key].self_harm
    )
