"""Selects the page's questions: the missing model inputs that an answer today could supply."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from cds_service.application.smart.chart_review import ChartReview
from cds_service.content.catalog import Content
from cds_service.domain.results import Assessment
from cds_service.forms.answer_text import format_score, is_sensitive
from cds_service.forms.definitions import Form, Question, get_forms, get_questions
from cds_service.forms.input_validation import FormState
from cds_service.web.models.input_rows import format_input_value
from cds_service.web.patient.treatment_record import format_date_range


class ScaleSection(NamedTuple):
    form: Form
    needed_questions: list[Question]
    """The items and scores that are missing inputs of a model."""
    result_text: str
    is_open: bool
    is_private: bool

    @property
    def other_questions(self) -> list[Question]:
        return [
            question
            for question in self.form.questions.values()
            if question not in self.needed_questions
        ]


@dataclass
class QuestionSelection:
    question_names: list[str]
    """In the order first shown. The form posts this order, so that no question moves."""
    steps: list[Question | ScaleSection] = field(default_factory=list)
    sensitive_questions: list[Question] = field(default_factory=list)
    declined_questions: list[Question] = field(default_factory=list)
    missed_baseline_notes: list[str] = field(default_factory=list)
    optional_scales: list[ScaleSection] = field(default_factory=list)
    addable_forms: list[Form] = field(default_factory=list)
    partial_values: dict[str, str] = field(default_factory=dict)
    """By input name, the values that the chart allows for an input that is still missing."""
    open_count: int = 0

    @staticmethod
    def is_scale(step: Question | ScaleSection) -> bool:
        return isinstance(step, ScaleSection)

    @property
    def entered_scales(self) -> list[ScaleSection]:
        return [
            step
            for step in (*self.steps, *self.optional_scales)
            if isinstance(step, ScaleSection) and step.result_text
        ]


def _get_slot(name: str, content: Content) -> str:
    return content.all_inputs[name].same_as or name


def select_questions(review: ChartReview) -> QuestionSelection:
    assessment, form_state, content = review.assessment, review.form_state, review.content
    declined_inputs = review.snapshot.chart.declined_slots
    questions, predictions = get_questions(content), assessment.predictions
    missing_inputs = dict.fromkeys(
        *prediction.missing_inputs for prediction in predictions.values()
    )
    missed_inputs = [
        name for name in missing_inputs if _is_baseline_missed(name, assessment, content)
    ]
    missing_slots = [
        _get_slot(name, content) for name in missing_inputs if name not in missed_inputs
    ]
    used_inputs = {
        *content.models[model_id].input_names
        for model_id, prediction in predictions.items()
        if prediction.outputs
    }
    # An answered question stays visible after its model no longer applies.
    unused_answers = [
        name for name in content.inputs if form_state.is_answered(name) and name not in used_inputs
    ]
    question_names = dict.fromkeys(
        (*form_state.get_values("asked"), *missing_slots, *unused_answers)
    )
    selection = QuestionSelection([name for name in question_names if name in questions])
    selection.open_count = sum(
        not form_state.is_answered(name) and name not in declined_inputs for name in missing_slots
    )
    selection.partial_values = {
        name: format_input_value(value.allowed_values, content.all_inputs[name])
        for prediction in predictions.values()
        for name, value in prediction.inputs.items()
        if name in missing_inputs
    }

    selected_instruments: set[str] = set()
    for name in selection.question_names:
        question, instrument_id = questions[name], name.partition(".")[0]
        if name in content.inputs:
            if name in declined_inputs:
                selection.declined_questions.append(question)
            elif question.spec.sensitive:
                selection.sensitive_questions.append(question)
            else:
                selection.steps.append(question)
        elif instrument_id not in selected_instruments:
            selected_instruments.add(instrument_id)
            selection.steps.append(
                _build_scale_section(instrument_id, selection.question_names, review)
            )
    missed_instruments = list(
        dict.fromkeys(_get_slot(name, content).partition(".")[0] for name in missed_inputs)
    )
    opened_instruments = [*_list_opened_instruments(form_state), *missed_instruments]
    for instrument_id in content.instruments:
        form = get_forms(content)[instrument_id]
        if instrument_id in selected_instruments:
            continue
        if (
            form.credit
            or instrument_id in opened_instruments
            or any(map(form_state.is_answered, form.questions))
        ):
            selection.optional_scales.append(_build_scale_section(instrument_id, [], review))
        else:
            selection.addable_forms.append(form)
    window = assessment.course.baseline_window
    for instrument_id in missed_instruments:
        selection.missed_baseline_notes.append(
            _describe_missed_baseline(content.instruments[instrument_id].name, window)
        )
    return selection


def _list_opened_instruments(form_state: FormState) -> list[str]:
    added_instruments = [form_state.get_text("another")] if form_state.get_text("add") else []
    return [*form_state.get_values("scale"), *added_instruments]


def _is_baseline_missed(name: str, assessment: Assessment, content: Content) -> bool:
    window = assessment.course.baseline_window
    is_window_open = window is not None and window[0] <= assessment.as_of <= window[1]
    is_instrument_score = _get_slot(name, content) not in content.inputs
    return (
        content.all_inputs[name].window == "baseline" and is_instrument_score and not is_window_open
    )


def _describe_missed_baseline(instrument_name: str, window: tuple[date, date] | None) -> str:
    period = format_date_range(*window) if window else "no date on record"
    return (
        f"The model needs the {instrument_name} from the start of treatment ({period}), "
        "so a new one would not count. "
        "If one was taken then, enter it with its date under Record a scale."
    )


def _build_scale_section(
    instrument_id: str, asked_names: list[str], review: ChartReview
) -> ScaleSection:
    form_state, content = review.form_state, review.content
    form = get_forms(content)[instrument_id]
    needed_questions = [
        question for name, question in form.questions.items() if name in asked_names
    ]
    needed_questions.sort(key=lambda question: bool(question.options))
    is_open = instrument_id in _list_opened_instruments(form_state) or any(
        map(form_state.is_answered, form.questions)
    )
    result_text = describe_scale_result(instrument_id, review)
    return ScaleSection(
        form, needed_questions, result_text, is_open, is_sensitive(instrument_id, content)
    )


def describe_scale_result(instrument_id: str, review: ChartReview) -> str:
    completed_form = review.form_state.get_completed_form(instrument_id)
    score = review.form_scores.get(instrument_id)
    if completed_form is None:
        return ""
    result_text = ""
    if score and score.instrument == instrument_id:
        result_text = format_score(
            score, review.content, is_withheld=review.assessment.withholds_reassurance
        )
    return result_text or f"{len(completed_form.values)} answered, no total"
