"""The applicability, inputs and findings of the Perlis and Wang risk models."""

import pytest

from cds_service.content.loading import load_content
from cds_service.content.terminology import ABSENT_REASON
from cds_service.domain.findings.models import RiskEstimate
from cds_service.schema.predictions import Interval
from tests.support.charts import (
    PERLIS_MODEL_ID,
    PERLIS_RISK,
    QIDS_16,
    SERTRALINE_50,
    VENLAFAXINE_150,
    WANG_MODEL_ID,
    assess_chart,
    build_empty_chart,
    build_perlis_chart,
    get_findings_by_code,
)
from tests.support.reasons_and_steps import select_reasons


def build_acute(**demographics):
    return build_empty_chart(**demographics).add_condition("F32.1", days_ago=10)


def build_remitted(*, days_ago=60, **demographics):
    return (
        build_empty_chart(**demographics)
        .add_condition("F33.1", days_ago=300)
        .add_phq9(17, days_ago=300)
        .add_phq9(2, days_ago=days_ago)
    )


def test_a_chart_gives_the_perlis_test_vector():
    prediction = assess_chart(build_perlis_chart()).predictions[PERLIS_MODEL_ID]
    assert prediction.estimate == pytest.approx(PERLIS_RISK, abs=1e-6)
    finding = get_findings_by_code(build_perlis_chart())["trdrisk"]
    assert finding.indicator == "info"
    assert "22 in 100" in finding.summary
    assert "race" in finding.detail


def test_a_chart_gives_the_wang_test_vector(content):
    chart = (
        build_empty_chart(marital_status="D", race="white")
        .add_condition("F33.42", days_ago=500)
        .add_condition("F41.1", days_ago=800)
    )
    chart.add_observation("sf-12.pcs", 50.0, days_ago=5)
    chart.add_observation("sf-12.mcs", 40.0, days_ago=5)
    true_inputs = "concentration_difficulty guilt took_medication physical_abuse".split()
    false_inputs = (
        "avoidant_personality increased_appetite racial_discrimination sexual_assault".split()
    )
    other_answers = {"episodes": 3, "childhood_insults": "never", "childhood_left_alone": "never"}
    chart.add_answers(
        dict.fromkeys(true_inputs, True) | dict.fromkeys(false_inputs, False) | other_answers,
        days_ago=5,
    )
    prediction = assess_chart(chart).predictions[WANG_MODEL_ID]
    assert prediction.estimate == pytest.approx(0.482510, abs=1e-6)
    assert prediction.low < prediction.estimate
    finding = get_findings_by_code(chart)["recurrencerisk"]
    assert "48 in 100" in finding.summary
    assert content.inputs["physical_abuse"].label.lower() not in finding.detail.lower()


TWO_FAILED_TRIALS_CHART = (
    build_empty_chart()
    .add_condition("F32.1", days_ago=120)
    .add_phq9(18, days_ago=120)
    .add_drug(SERTRALINE_50, days_ago=120, duration_days=60)
    .add_phq9(16, days_ago=60)
    .add_drug(VENLAFAXINE_150, days_ago=60)
    .add_phq9(15, days_ago=0)
)
APPLICABILITY_CASES = {
    "aged 18": (PERLIS_MODEL_ID, build_acute(age=18), True),
    "aged 17": (PERLIS_MODEL_ID, build_acute(age=17), False),
    "aged 75": (PERLIS_MODEL_ID, build_acute(age=75), True),
    "aged 76": (PERLIS_MODEL_ID, build_acute(age=76), False),
    "resolved bipolar": (
        PERLIS_MODEL_ID,
        build_acute().add_condition("F31.9", days_ago=900, status="resolved"),
        False,
    ),
    "psychotic depression": (
        PERLIS_MODEL_ID,
        build_empty_chart().add_condition("F32.3", days_ago=10),
        False,
    ),
    "unspecified depression": (
        PERLIS_MODEL_ID,
        build_empty_chart().add_condition("F32.A", days_ago=10),
        False,
    ),
    "two failed trials": (PERLIS_MODEL_ID, TWO_FAILED_TRIALS_CHART, False),
    "in remission": (PERLIS_MODEL_ID, build_remitted(), False),
    "60 days in remission": (WANG_MODEL_ID, build_remitted(days_ago=60), True),
    "59 days in remission": (WANG_MODEL_ID, build_remitted(days_ago=59), False),
    "in remission, but bipolar": (
        WANG_MODEL_ID,
        build_remitted().add_condition("F31.9", days_ago=900),
        False,
    ),
}


@pytest.mark.parametrize(
    ("model_id", "chart", "is_applicable"), APPLICABILITY_CASES.values(), ids=APPLICABILITY_CASES
)
def test_a_model_applies_only_to_its_study_population(model_id, chart, is_applicable):
    prediction = assess_chart(chart).predictions[model_id]
    assert prediction.status == ("bounded" if is_applicable else "not-applicable")
    assert is_applicable or prediction.reason


def test_a_model_without_coefficients_is_unavailable_with_a_reason():
    predictions = assess_chart(build_acute()).predictions.values()
    unavailable_predictions = [
        prediction for prediction in predictions if prediction.status == "unavailable"
    ]
    assert len(unavailable_predictions) == 3
    assert all(
        prediction.reason and prediction.low is None for prediction in unavailable_predictions
    )


def get_inputs(chart, model_id=PERLIS_MODEL_ID, **options):
    return assess_chart(chart, **options).predictions[model_id].inputs


def test_a_phq9_is_not_a_qids():
    chart = build_acute().add_phq9(18, days_ago=1)
    assert "qids_total" not in get_inputs(chart)
    assert "trdrisk" not in get_findings_by_code(chart)


@pytest.mark.parametrize(("days_ago", "is_used"), [(30, True), (31, False)])
def test_before_treatment_the_qids_must_be_recent(days_ago, is_used):
    chart = build_acute().add_form("qids-sr", QIDS_16, days_ago=days_ago)
    assert ("qids_total" in get_inputs(chart)) == is_used


def test_the_baseline_qids_is_used_after_treatment_starts():
    chart = (
        build_empty_chart()
        .add_condition("F32.1", days_ago=40)
        .add_form("qids-sr", QIDS_16, days_ago=40)
        .add_drug(SERTRALINE_50, days_ago=40)
    )
    chart.add_observation("qids-sr.total", 9, days_ago=1)
    assert get_inputs(chart)["qids_total"].allowed == Interval(16, 16)


def test_a_hamd_gives_an_interval_of_qids_totals_labelled_as_a_proxy():
    chart = build_acute().add_observation("ham-d-17.total", 18, days_ago=1)
    input_value = get_inputs(chart)["qids_total"]
    assert (input_value.allowed, input_value.basis) == (Interval(14, 15), "proxy")


@pytest.mark.parametrize(("days_ago", "is_used"), [(90, True), (91, False)])
def test_an_sf12_expires_after_90_days(days_ago, is_used):
    chart = build_remitted().add_observation("sf-12.pcs", 40.0, days_ago=days_ago)
    assert ("recurrencerisk" in get_findings_by_code(chart)) == is_used


def test_a_vr12_is_not_an_sf12():
    chart = build_remitted().add_observation("72027-6", 40, days_ago=1)
    assert "sf12_pcs" not in get_inputs(chart, WANG_MODEL_ID)


def test_a_high_ctq_subscale_implies_abuse_but_a_low_one_does_not_exclude_it():
    reversed_items = {2, 5, 7, 13, 19, 26, 28}
    items = [
        5 if item_number in reversed_items else 3 if item_number in (9, 11, 12) else 1
        for item_number in range(1, 29)
    ]
    inputs = get_inputs(build_remitted().add_form("ctq-sf", items, days_ago=200), WANG_MODEL_ID)
    assert (inputs["physical_abuse"].allowed, inputs["physical_abuse"].basis) == ({"true"}, "proxy")
    assert inputs["childhood_insults"].allowed == {"never"}
    assert "sexual_assault" not in inputs


def test_a_bdi_item_in_an_episode_is_a_proxy_for_that_symptom():
    chart = build_remitted().add_observation("bdi-ii.5", 2, days_ago=290)
    assert get_inputs(chart, WANG_MODEL_ID)["guilt"].allowed == {"true"}


def test_a_direct_answer_overrides_a_newer_proxy_and_records_the_disagreement():
    chart = (
        build_acute().add_answers({"ptsd": False}, days_ago=9).add_condition("F43.10", days_ago=1)
    )
    input_value = get_inputs(chart)["ptsd"]
    assert (input_value.allowed, input_value.basis) == ({"false"}, "recorded")
    assert len(input_value.disagrees_with) == 1


def test_an_absent_diagnosis_is_unknown_unless_assume_absent_is_set(write_overlay):
    assert "ptsd" not in get_inputs(build_acute())
    site_content = load_content(write_overlay("inputs: {ptsd: {assume_absent: true}}"))
    assert get_inputs(build_acute(), content=site_content)["ptsd"].basis == "assumed"


def test_withheld_race_is_an_unknown_that_is_never_asked(write_overlay):
    site_content = load_content(write_overlay("site: {withhold_race: true}"))
    assessment = assess_chart(build_perlis_chart(), content=site_content)
    prediction = assessment.predictions[PERLIS_MODEL_ID]
    assert (prediction.status, prediction.missing) == ("bounded", ())
    assert prediction.low == pytest.approx(PERLIS_RISK, abs=1e-6)


def test_a_wide_range_gives_the_cohort_rate_and_the_number_of_answers():
    chart = build_acute().add_observation("qids-sr.total", 16, days_ago=1)
    finding = get_findings_by_code(chart)["trdrisk"]
    assert "11 more answers" in finding.summary
    assert "study average 35 in 100" in finding.summary


def test_a_lower_bound_of_a_half_is_a_warning():
    chart = build_empty_chart(sex="male", marital_status="D", race="black")
    chart.add_condition("F33.2", days_ago=5)
    chart.add_form("qids-sr", [3] * 11 + [0] + [3] * 4, days_ago=5)
    chart.add_observation("82590-1", 10, days_ago=5)
    finding = get_findings_by_code(chart)["trdrisk"]
    assert finding.indicator == "warning"
    assert "more intensive" in finding.detail


def test_a_card_does_not_ask_a_declined_question_again():
    chart = build_acute(marital_status="M", race="white").add_form("qids-sr", QIDS_16, days_ago=5)
    assert "years of education" in get_findings_by_code(chart)["trdrisk"].detail

    declined_answer = {"extension": [{"url": ABSENT_REASON, "valueCode": "asked-declined"}]}
    chart.add_answers(
        {}, days_ago=1, item=[{"linkId": "education_years", "answer": [declined_answer]}]
    )

    [estimate] = select_reasons(chart, RiskEstimate)
    assert "education_years" not in estimate.coverage.unasked
    assert "years of education" not in get_findings_by_code(chart)["trdrisk"].detail
    assert "education_years" in assess_chart(chart).predictions[PERLIS_MODEL_ID].missing
