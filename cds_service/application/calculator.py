"""Runs one model on manually entered inputs, with no chart."""

from typing import NamedTuple

from cds_service.content.catalog import Content
from cds_service.domain.results import Prediction
from cds_service.domain.values import AllowedValues
from cds_service.forms.definitions import Question, build_calculator_question
from cds_service.forms.input_validation import FormFields, FormState, parse_calculator_inputs
from cds_service.prediction.evaluator import get_evaluator


class CalculatorResult(NamedTuple):
    questions: list[Question]
    form_state: FormState
    values: dict[str, AllowedValues]
    """By input name. An invalid value is omitted, and reported in `form_state.errors`."""
    prediction: Prediction


def calculate_prediction(model_id: str, fields: FormFields, content: Content) -> CalculatorResult:
    questions = [
        build_calculator_question(name, content)
        for name in content.models[model_id].input_names
        if not content.is_withheld(name)
    ]
    form_state = FormState(fields)
    values = {
        name: content.all_inputs[name].parse_value(text)
        for name, text in parse_calculator_inputs(form_state, questions, content).items()
    }
    return CalculatorResult(
        questions, form_state, values, get_evaluator(content, model_id).predict(values)
    )
