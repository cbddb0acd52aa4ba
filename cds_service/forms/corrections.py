"""Finds the user's own earlier entries of an instrument, and builds a correction to one."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from cds_service.clinical.safety.self_harm_signals import list_self_harm_history
from cds_service.content.catalog import Content
from cds_service.domain.chart import AppEntry, Chart
from cds_service.domain.values import Interval
from cds_service.forms.answer_text import describe_answers
from cds_service.forms.completed_form import CompletedForm
from cds_service.forms.score_validation import iter_score_errors


class EarlierEntry(NamedTuple):
    entry: AppEntry
    values: dict[str, str]
    """By question name, as in `CompletedForm.values`."""
    description: str
    has_self_harm: bool
    """True if the entry has a positive self-harm answer, or a total that implies one."""

    @property
    def source(self) -> str:
        return self.entry.sources[0]


def find_earlier_entries(
    completed_form: CompletedForm, chart: Chart, user_reference: str | None, content: Content
) -> list[EarlierEntry]:
    """Returns the entries by `user_reference` for the same instrument and date, oldest first."""
    form, earlier_entries = completed_form.form, []
    administration_date = (
        completed_form.administered_at.date()
        if isinstance(completed_form.administered_at, datetime)
        else completed_form.administered_at
    )
    for entry in chart.app_entries if form.id in content.instruments else ():
        is_same_form = entry.author == user_reference and entry.form_id == form.id
        if is_same_form and entry.effective_date.first_day == administration_date:
            answers = [answer for answer in chart.answers if answer.source == entry.sources[0]]
            values = {
                answer.slot: f"{answer.value.low:.12g}"
                for answer in answers
                if answer.slot in form.questions and isinstance(answer.value, Interval)
            }
            signals = list_self_harm_history(
                replace(chart, answers=tuple(answers), diagnoses=()), content
            )
            description = describe_answers(answers, content)
            earlier_entries.append(EarlierEntry(entry, values, description, bool(signals)))
    return earlier_entries


def build_correction(
    completed_form: CompletedForm, earlier_entry: EarlierEntry, content: Content
) -> CompletedForm:
    """Returns `completed_form` with its blank questions filled from `earlier_entry`.

    If the earlier values contradict the new ones, the earlier scores are dropped first, then the
    earlier items. A self-harm answer is never dropped: only a new answer to that item replaces it.
    """
    instrument_id, earlier_values = completed_form.form.id, earlier_entry.values
    scale_slots = {
        f"{instrument_id}.{scale}" for scale in content.instruments[instrument_id].scales
    }
    for retained_slots in (
        earlier_values.keys(),
        earlier_values.keys() - scale_slots,
        earlier_values.keys() & content.self_harm_slots,
    ):
        retained_values = {name: earlier_values[name] for name in sorted(retained_slots)}
        correction = completed_form._replace(
            values=retained_values | completed_form.values, replaced_entry=earlier_entry.entry
        )
        if not any(iter_score_errors(correction, content)):
            break
    return correction
