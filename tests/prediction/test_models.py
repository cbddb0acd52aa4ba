"""Model predictions, their bounds and the contributions of their inputs."""

import csv
import io
import itertools
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cds_service.content.loading import load_content
from cds_service.domain.values import Interval
from cds_service.prediction.evaluator import get_evaluator
from tests.support.charts import PERLIS_MODEL_ID, WANG_MODEL_ID
from tests.support.population import read_csv_rows
from tests.support.processes import run_command

ACCEPTANCE_DIRECTORY = Path(__file__).parents[1] / "acceptance"
MAX_ENUMERATED_VALUE = 110
parametrize_models = pytest.mark.parametrize("model_id", [PERLIS_MODEL_ID, WANG_MODEL_ID])


def assert_matches_row(row, status, estimate, low, high):
    assert status == row["expected_status"]
    expected = [float(row[f"expected_{key}"] or "nan") for key in ("estimate", "low", "high")]
    actual = [float(value or "nan") for value in (estimate, low, high)]
    assert actual == pytest.approx(expected, abs=1e-9, rel=0, nan_ok=True)


@parametrize_models
def test_the_evaluator_matches_every_acceptance_row(content, model_id):
    evaluator = get_evaluator(content, model_id)
    rows = read_csv_rows(ACCEPTANCE_DIRECTORY / f"{model_id}.csv")
    assert len(rows) == 200
    for row in rows:
        values = {
            key: spec.parse_value(row[key]) for key, spec in evaluator.inputs.items() if row[key]
        }
        prediction = evaluator.predict(values)
        assert_matches_row(
            row, prediction.status, prediction.estimate, prediction.low, prediction.high
        )
        assert set(prediction.missing_inputs) == evaluator.inputs.keys() - values.keys()


@parametrize_models
def test_the_score_command_matches_every_acceptance_row(model_id):
    process = run_command("score", model_id, ACCEPTANCE_DIRECTORY / f"{model_id}.csv")
    rows = list(csv.DictReader(io.StringIO(process.stdout)))
    assert len(rows) == 200
    for row in rows:
        assert_matches_row(row, row["status"], row["estimate"], row["low"], row["high"])


def list_possible_values(spec):
    if spec.range is None:
        return [frozenset({level}) for level in spec.levels]
    low, high = spec.range[0], min(spec.range[1], MAX_ENUMERATED_VALUE)
    values = [
        round(low + index * spec.step, 1) for index in range(round((high - low) / spec.step) + 1)
    ]
    return [Interval(value, value) for value in values]


@parametrize_models
@given(data=st.data())
def test_every_completion_lies_in_the_range_and_both_ends_are_reached(content, model_id, data):
    evaluator = get_evaluator(content, model_id)
    choices = {name: list_possible_values(spec) for name, spec in evaluator.inputs.items()}
    known_values = {name: data.draw(st.sampled_from(values)) for name, values in choices.items()}
    uncertain_names = data.draw(
        st.lists(st.sampled_from(sorted(known_values)), min_size=1, max_size=4, unique=True)
    )
    allowed_values, candidate_values = dict(known_values), []
    for name in uncertain_names:
        start_index = data.draw(st.integers(0, len(choices[name]) - 1))
        candidate_count = 400 if len(uncertain_names) == 1 else 4
        candidates = choices[name][start_index : start_index + candidate_count]
        candidate_values.append(candidates)
        is_numeric = isinstance(candidates[0], Interval)
        allowed_values[name] = (
            Interval(candidates[0].low, candidates[-1].high)
            if is_numeric
            else frozenset().union(*candidates)
        )
    bounds = evaluator.predict(allowed_values)
    completed_predictions = [
        evaluator.predict(known_values | dict(zip(uncertain_names, values, strict=True)))
        for values in itertools.product(*candidate_values)
    ]
    lowest_estimate = min(prediction.low for prediction in completed_predictions)
    assert lowest_estimate == pytest.approx(bounds.low, abs=1e-12)
    highest_estimate = max(prediction.high for prediction in completed_predictions)
    assert highest_estimate == pytest.approx(bounds.high, abs=1e-12)


@parametrize_models
@given(data=st.data())
def test_contributions_add_up_to_the_distance_from_the_reference_patient(content, model_id, data):
    evaluator = get_evaluator(content, model_id)
    specs = evaluator.inputs
    patient_prediction = evaluator.predict(
        {
            name: data.draw(st.sampled_from(list_possible_values(spec)))
            for name, spec in specs.items()
        }
    )
    reference_prediction = evaluator.predict(
        {
            name: spec.parse_value(evaluator.model.reference_patient[name])
            for name, spec in specs.items()
        }
    )
    logits = [
        math.log(prediction.estimate / (1 - prediction.estimate))
        for prediction in (patient_prediction, reference_prediction)
    ]
    contribution_sum = sum(contribution.low for contribution in patient_prediction.contributions)
    assert contribution_sum == pytest.approx(logits[0] - logits[1], abs=1e-9)


def test_missing_inputs_are_ordered_by_the_width_of_their_terms(content):
    # On the logit scale: 27 * 0.107, then 30 * 0.06 - 0.09, then 6 * 0.076.
    missing_inputs = get_evaluator(content, PERLIS_MODEL_ID).predict({}).missing_inputs
    assert missing_inputs[:3] == ("qids_total", "education_years", "family_impact")


def test_two_or_more_episodes_determines_the_perlis_term_but_not_the_wang_term(content):
    recurrent_inputs = {"episodes": Interval(2, 999)}
    perlis_prediction = get_evaluator(content, PERLIS_MODEL_ID).predict(recurrent_inputs)
    assert "episodes" not in perlis_prediction.missing_inputs
    wang_prediction = get_evaluator(content, WANG_MODEL_ID).predict(recurrent_inputs)
    assert "episodes" in wang_prediction.missing_inputs


def test_a_site_model_over_many_items_and_outputs_needs_no_python(write_overlay):
    item_counts = {"bdi-ii": 21, "bdi-i": 21, "qids-sr": 16, "phq-9": 9, "gad-7": 7, "epds": 10}
    items = [
        f"{key}.{item_number}"
        for key, item_count in item_counts.items()
        for item_number in range(1, item_count + 1)
    ]
    terms = ", ".join(f"{{coefficient: 0.01, of: [{item}]}}" for item in items)
    model_yaml = f"""
        title: t
        short_citation: t
        citation: t
        outcome: t
        population: simulated
        performance: []
        limits: []
        reference_patient: {{{", ".join(f"{item}: 0" for item in items)}}}
        outputs:
          first: {{label: a, link: square, intercept: 1, terms: [{terms}]}}
          second:
            {{label: b, link: identity, intercept: 0, terms: [
              {{coefficient: 1, of: [epds.1, epds.1]}}, {{coefficient: -4, of: [epds.1]}}]}}
    """
    site_content = load_content(write_overlay(model_yaml, "models/items.yaml"))
    prediction = get_evaluator(site_content, "items").predict({})
    assert (prediction.low, prediction.high) == pytest.approx((1, (1 + 84 * 0.03) ** 2))
    # x * x - 4x is lowest inside the range, at 2.
    assert (prediction.outputs["second"].low, prediction.outputs["second"].high) == (-4, 0)
