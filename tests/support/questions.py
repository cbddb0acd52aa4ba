"""Puts one unmapped question and its answer into a chart, in each shape that can hold it."""

from tests.support.charts import build_empty_chart
from tests.support.flowsheets import FLOWSHEET_SYSTEM, build_local_concept


def build_value(value):
    """Returns the `value[x]` field for `value`. A dict is returned unchanged; None gives {}."""
    if value is None or isinstance(value, dict):
        return value or {}
    types = {bool: "valueBoolean", int: "valueInteger", float: "valueDecimal", str: "valueString"}
    return {types[type(value)]: value}


def add_text_observation(patient, name, value, *, days_ago=1, **fields):
    defaults = {
        "status": "final",
        "code": {"text": name},
        "effectiveDateTime": patient.format_date(days_ago=days_ago),
    }
    return patient.add_resource("Observation", defaults | build_value(value) | fields)


def build_text_observation(name, value):
    return add_text_observation(build_empty_chart(), name, value)


def build_local_observation(name, value):
    return add_text_observation(
        build_empty_chart(),
        "",
        value,
        code={"coding": build_local_concept(FLOWSHEET_SYSTEM, "7", name)["coding"]},
    )


def build_component(name, value, parent="Nursing intake"):
    component = {"code": {"text": name}} | build_value(value)
    return add_text_observation(build_empty_chart(), parent, None, component=[component])


def build_response(name, value, parent="Nursing intake"):
    item = {"linkId": "a1", "text": name, "answer": [build_value(value)]}
    return build_empty_chart().add_answers(
        {}, days_ago=1, item=[{"linkId": "g", "text": parent, "item": [item]}]
    )


QUESTION_BUILDERS = [
    build_text_observation,
    build_local_observation,
    build_component,
    build_response,
]
