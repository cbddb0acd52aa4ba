"""Detects an entered score that is inconsistent with the entered items."""

from collections.abc import Iterator, Mapping

from cds_service.clinical.scoring import score_answers
from cds_service.content.catalog import Content
from cds_service.content.terminology import DECLINED
from cds_service.forms.completed_form import CompletedForm
from cds_service.prediction.possible_values import find_patient_stated_totals


def iter_score_errors(completed_form: CompletedForm, content: Content) -> Iterator[tuple[str, str]]:
    """Yields the question name and error message of each inconsistent score."""
    form_id = completed_form.form.id
    total_errors = find_impossible_totals(completed_form.values, content)
    yield from total_errors.items()
    scores, _ = score_answers(completed_form.to_answers(), content)
    score = next((score for score in scores if score.instrument == form_id), None)
    for scale in content.instruments[form_id].scales if form_id in content.instruments else ():
        name = f"{form_id}.{scale}"
        is_unreadable = score is None or score.get_value(scale) is None
        if is_unreadable and name in completed_form.values and name not in total_errors:
            yield name, "This only adds up the items so far. Enter the other items, or clear this."


def find_impossible_totals(values: Mapping[str, str], content: Content) -> dict[str, str]:
    """Returns the error message for each total in `values` that its items make impossible."""
    numeric_values = {
        name: float(text)
        for name, text in values.items()
        if content.all_inputs[name].range and text != DECLINED
    }
    return {
        total.name: f"{total.describe_bounds()}. Correct or clear this."
        for total in find_patient_stated_totals(numeric_values, content)
        if (total.is_too_low | total.is_too_high).any()
    }
