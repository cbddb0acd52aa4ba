"""Validates a page's form fields. An invalid value is reported, and is not assessed."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from cds_service.content.catalog import Content
from cds_service.content.terminology import DECLINED
from cds_service.domain.chart import Answer, Chart
from cds_service.forms.completed_form import CompletedForm
from cds_service.forms.corrections import EarlierEntry, build_correction, find_earlier_entries
from cds_service.forms.definitions import Form, Question, get_forms
from cds_service.forms.score_validation import find_impossible_totals, iter_score_errors
from cds_service.prediction.possible_values import is_integer_input

_NUMBER_PATTERN = re.compile(r"\d{1,6}(\.\d{1,6})?", re.ASCII)
_MIN_ADMINISTRATION_DATE = date(1950, 1, 1)
_NO_REPLACEMENT_CHOICE = "none"
_MISSING_CHOICE_MESSAGE = "Choose one before saving. Until then, both entries count."
_INVALID_DATE_MESSAGE = "Enter a date in the patient's life, and not in the future."

type FormFields = Mapping[str, Sequence[str]]
"""Every submitted value of each field, by the field's name."""


@dataclass
class FormState:
    """The submitted fields of one request, and the results of validating them."""

    fields: FormFields
    completed_forms: list[CompletedForm] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    positive_self_harm_slots: set[str] = field(default_factory=set)
    """The self-harm items that were answered above zero."""
    replaceable_entries: dict[str, list[EarlierEntry]] = field(default_factory=dict)
    """By form id, the user's saved entries for the form's date, oldest first."""

    @property
    def answers(self) -> list[Answer]:
        return [*completed_form.to_answers() for completed_form in self.completed_forms]

    @property
    def replaced_sources(self) -> set[str]:
        return {
            *completed_form.replaced_entry.sources
            for completed_form in self.completed_forms
            if completed_form.replaced_entry
        }

    @property
    def has_unconfirmed_replacement(self) -> bool:
        """Whether saving would replace an entry that no `replaces.*` field selected."""
        return any(
            completed_form.replaced_entry
            and self.get_text(f"replaces.{completed_form.form.id}")
            != completed_form.replaced_entry.sources[0]
            for completed_form in self.completed_forms
        )

    def get_replaced_entry(self, form_id: str) -> EarlierEntry | None:
        """Returns the entry that the user chose to replace, which defaults to the latest.

        An entry with a positive self-harm answer is never the default: the page preselects the
        default before it is known whether the new answers withdraw that answer.
        """
        earlier_entries = self.replaceable_entries.get(form_id)
        choice = self.get_text(f"replaces.{form_id}")
        if not earlier_entries or choice == _NO_REPLACEMENT_CHOICE:
            return None
        default_entry = None if earlier_entries[-1].has_self_harm else earlier_entries[-1]
        return next((entry for entry in earlier_entries if entry.source == choice), default_entry)

    def needs_replacement_choice(self, form_id: str) -> bool:
        """Returns whether an earlier entry exists with no replacement choice and no default."""
        is_replacement_declined = self.get_text(f"replaces.{form_id}") == _NO_REPLACEMENT_CHOICE
        return form_id in self.replaceable_entries and not (
            is_replacement_declined or self.get_replaced_entry(form_id)
        )

    def get_completed_form(self, form_id: str) -> CompletedForm | None:
        return next(
            (
                completed_form
                for completed_form in self.completed_forms
                if completed_form.form.id == form_id
            ),
            None,
        )

    def withdraws_self_harm(self, completed_form: CompletedForm, content: Content) -> bool:
        """Returns whether `completed_form` corrects a positive self-harm answer to zero."""
        replaced_entry = self.get_replaced_entry(completed_form.form.id)
        return replaced_entry is not None and any(
            name in content.self_harm_slots
            and text != "0"
            and completed_form.values.get(name) == "0"
            for name, text in replaced_entry.values.items()
        )

    def count_retained_values(self, completed_form: CompletedForm) -> int:
        """Returns the number of values that `completed_form` copies from the replaced entry."""
        return sum(not self.is_answered(name) for name in completed_form.values)

    def get_text(self, name: str) -> str:
        return next(iter(self.get_values(name)), "").strip()

    def get_values(self, name: str) -> Sequence[str]:
        return self.fields.get(name, ())

    def is_declined(self, name: str) -> bool:
        return self.get_text(name) == DECLINED or name in self.get_values(DECLINED)

    def is_answered(self, name: str) -> bool:
        return bool(self.get_text(name)) or self.is_declined(name)

    def validate_answers(
        self, questions: Iterable[Question], content: Content, fractional_names: Container[str] = ()
    ) -> dict[str, str]:
        """Returns the valid values by question name, and adds the invalid ones to `errors`.

        The questions in `fractional_names` accept non-integers whatever their `step`.
        """
        values = {}
        for question in questions:
            if not self.is_answered(name := question.name):
                continue
            requires_integer = question.is_integer and name not in fractional_names
            try:
                values[name] = self._parse_answer(
                    question,
                    is_declinable=name in content.inputs,
                    requires_integer=requires_integer,
                )
            except ValueError as error:
                self.errors[name] = str(error)
                continue
            if name in content.self_harm_slots and float(values[name]) > 0:
                self.positive_self_harm_slots.add(name)
        return values

    def _parse_answer(
        self, question: Question, *, is_declinable: bool, requires_integer: bool
    ) -> str:
        text, value_range = self.get_text(question.name), question.spec.range
        if is_declinable and self.is_declined(question.name):
            if text not in ("", DECLINED):
                raise ValueError("Give a number or mark it declined, not both.")
            return DECLINED
        if question.options or value_range is None:
            if text not in question.options:
                raise ValueError("Choose one of the answers.")
            return text
        text = text.replace(",", ".")
        if (
            _NUMBER_PATTERN.fullmatch(text)
            and value_range[0] <= (number := float(text)) <= value_range[1]
        ):
            if number.is_integer():
                return str(int(number))
            if not requires_integer:
                return text
        number_description = "a whole number" if requires_integer else "a number"
        raise ValueError(
            f"Enter {number_description} from {value_range[0]:g} to {value_range[1]:g}."
        )


def parse_form_state(
    fields: FormFields, chart: Chart, user_reference: str | None, content: Content, now: datetime
) -> FormState:
    form_state, birth_date = FormState(fields), chart.person.birth_date
    for form in get_forms(content).values():
        values = form_state.validate_answers(form.questions.values(), content)
        administered_at = _parse_administration_date(
            form_state, form, birth_date.first_day if birth_date else _MIN_ADMINISTRATION_DATE, now
        )
        # An invalid date falls back to `now`, so that a positive self-harm answer is still shown.
        completed_form = CompletedForm(form, values, administered_at or now)
        if earlier_entries := find_earlier_entries(completed_form, chart, user_reference, content):
            form_state.replaceable_entries[form.id] = earlier_entries
        if not values:
            continue
        if administered_at is None:
            form_state.errors[f"taken.{form.id}"] = _INVALID_DATE_MESSAGE
        if replaced_entry := form_state.get_replaced_entry(form.id):
            completed_form = build_correction(completed_form, replaced_entry, content)
        elif form_state.needs_replacement_choice(form.id):
            form_state.errors[f"replaces.{form.id}"] = _MISSING_CHOICE_MESSAGE
        score_errors = dict(iter_score_errors(completed_form, content))
        form_state.errors |= score_errors
        if valid_values := {
            name: text for name, text in completed_form.values.items() if name not in score_errors
        }:
            form_state.completed_forms.append(completed_form._replace(values=valid_values))
    return form_state


def _parse_administration_date(
    form_state: FormState, form: Form, min_date: date, now: datetime
) -> datetime | date | None:
    """Returns None for a date that is malformed, before `min_date` or after `now`."""
    try:
        entered_date = date.fromisoformat(
            form_state.get_text(f"taken.{form.id}") or str(now.date())
        )
    except ValueError:
        return None
    if not min_date <= entered_date <= now.date():
        return None
    return now if entered_date == now.date() else entered_date


def parse_calculator_inputs(
    form_state: FormState, questions: Sequence[Question], content: Content
) -> dict[str, str]:
    """Returns a calculator's valid values, by input name."""
    fractional_names = {
        question.name for question in questions if not is_integer_input(question.name, content)
    }
    valid_answers = form_state.validate_answers(questions, content, fractional_names)
    values = {name: text for name, text in valid_answers.items() if text != DECLINED}
    form_state.errors |= find_impossible_totals(values, content)
    return {name: text for name, text in values.items() if name not in form_state.errors}
