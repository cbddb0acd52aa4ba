"""Counts the known, inferred, missing and disputed inputs of a prediction."""

from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart
from cds_service.domain.findings.models import InputCoverage
from cds_service.domain.results import Prediction

MAX_QUESTIONS = 3
"""The number of missing inputs that one finding asks for."""


def measure_coverage(prediction: Prediction, chart: Chart) -> InputCoverage:
    inputs, declined_inputs = prediction.inputs, chart.declined_slots
    return InputCoverage(
        known_count=len(inputs.keys() - set(prediction.missing_inputs)),
        inferred_count=prediction.inferred_count,
        missing=prediction.missing_inputs,
        unasked=tuple(name for name in prediction.missing_inputs if name not in declined_inputs),
        disputed=tuple(name for name, value in inputs.items() if value.conflicting_sources),
    )


def find_input_instrument(input_name: str, content: Content) -> str | None:
    """Returns the instrument of which the input is an item or a scale, if there is one."""
    instrument = (content.all_inputs[input_name].same_as or input_name).partition(".")[0]
    return instrument if instrument in content.instruments else None
