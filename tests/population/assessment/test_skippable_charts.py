"""`can_skip_assessment` is true only for charts whose assessment would give no row."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cds_service.assessment import assess
from cds_service.domain.chart import (
    Answer,
    Chart,
    Diagnosis,
    Gap,
    Intolerance,
    MappedProcedure,
    Person,
    Prescription,
)
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.values import Interval, PartialDate
from cds_service.population.assessment.skippable_charts import can_skip_assessment
from tests.support.population import TODAY

DAYS = st.integers(-3, 400).map(lambda days_ago: TODAY - timedelta(days_ago))
EFFECTIVE_DATES = st.none() | DAYS.map(lambda day: PartialDate(day, day))


def build_answer(slot, value, effective_date=None, source="Observation/a", is_final=True):
    return Answer(
        slot, Interval(value, value), effective_date or PartialDate(TODAY, TODAY), source, is_final
    )


def has_no_row(chart, content):
    result = assess(chart, content, TODAY)
    return (result.phase, result.findings) == ("none", ())


def test_a_skippable_chart_with_one_answer_has_no_row(content):
    slots = {*content.scored_slots, *content.self_harm_slots, *content.all_inputs}
    charts = [
        Chart("p", answers=(build_answer(slot, half_points / 2),))
        for slot in slots
        for half_points in range(-2, 130)
    ]

    skippable_charts = [chart for chart in charts if can_skip_assessment(chart, content)]

    assert Chart("p", answers=(build_answer("phq-2.total", 2),)) in skippable_charts
    assert all(has_no_row(chart, content) for chart in skippable_charts)


@settings(max_examples=300)
@given(st.data())
def test_a_chart_of_skippable_answers_procedures_and_allergies_has_no_row(content, data):
    answers = [
        build_answer(slot, half_points / 2)
        for slot in sorted(content.scored_slots)
        for half_points in range(24)
    ]
    skippable_answers = [
        answer for answer in answers if can_skip_assessment(Chart("p", answers=(answer,)), content)
    ]
    answer_strategy = st.builds(
        replace,
        st.sampled_from(skippable_answers),
        effective_date=EFFECTIVE_DATES,
        source=st.sampled_from("abc"),
        is_final=st.booleans(),
    )
    groups = {group for table in content.procedures.values() for group in table.values()}
    procedure_strategy = st.builds(
        MappedProcedure, st.sampled_from(sorted(groups)), st.just("x"), DAYS
    )
    allergy_strategy = st.builds(Intolerance, st.just("sertraline"), st.just("x"), DAYS)
    birth_date = TODAY - timedelta(data.draw(st.integers(0, 40_000)))
    chart = Chart(
        "p",
        Person(
            data.draw(st.sampled_from([None, PartialDate(birth_date, birth_date)])),
            data.draw(st.booleans()),
        ),
        tuple(data.draw(st.lists(answer_strategy, max_size=6))),
        procedures=tuple(data.draw(st.lists(procedure_strategy, max_size=3))),
        requested_procedures=tuple(data.draw(st.lists(procedure_strategy, max_size=2))),
        intolerances=tuple(data.draw(st.lists(allergy_strategy, max_size=1))),
    )

    assert can_skip_assessment(chart, content)
    assert has_no_row(chart, content)


@pytest.mark.parametrize(
    "chart_fields",
    [
        {"diagnoses": (Diagnosis("suicide_attempt", "x"),)},
        {"prescriptions": (Prescription("phenelzine", "x", TODAY),)},
        {"gaps": (Gap("observations", "unreadable", GapReason.MALFORMED_RECORD),)},
        {"answers": (build_answer("phq-2.total", 0), build_answer("phq-9.9", 1))},
    ],
)
def test_a_chart_that_could_give_a_row_is_not_skipped(chart_fields, content):
    assert not can_skip_assessment(Chart("p", **chart_fields), content)


def test_every_chart_field_is_accounted_for_in_the_skip_rule():
    known_fields = "patient_id person answers diagnoses prescriptions procedures gaps intolerances"
    known_fields += " other_patient_resource_count requested_procedures"
    known_fields += " text_answers text_diagnoses app_entries replaced_answers"

    assert set(Chart.__struct_fields__) == set(known_fields.split())
