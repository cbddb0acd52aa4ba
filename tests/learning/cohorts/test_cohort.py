"""Tests each paper's index date, outcome and exclusions against independently derived values."""

import json

import polars as pl
import pytest

from cds_service.demo.patients import CBT
from cds_service.domain.errors import InputError
from cds_service.learning.cohorts.builder import build_cohort
from cds_service.learning.cohorts.outcomes import LOST_TO_FOLLOW_UP
from cds_service.population.assessment.chart_loading import iter_charts
from tests.support.charts import (
    PERLIS_MODEL_ID,
    QIDS_16,
    SERTRALINE_100,
    TODAY,
    VENLAFAXINE_150,
    WANG_MODEL_ID,
    build_empty_chart,
)
from tests.support.population import list_chart_resources, write_ndjson
from tests.support.validation import CHOICE_MODEL_ID, PROGNOSIS_MODEL_ID, run_command

INDEX_DAYS_AGO = 1200


@pytest.fixture
def build_cohort_row(tmp_path, content):
    """Returns a function that gives the patient's cohort row, or the exclusion reason."""

    def build_row(model_id, patient):
        export = write_ndjson(tmp_path / "export", *list_chart_resources(patient))
        cohort = build_cohort(model_id, iter_charts(export, content), content, TODAY)
        if cohort.exclusion_counts:
            return next(iter(cohort.exclusion_counts))
        return {name: cells[0] for name, cells in cohort.columns.items()}

    return build_row


def add_scores(patient, scores, code="44261-6", index_days_ago=INDEX_DAYS_AGO):
    for day, total in scores.items():
        patient.add_observation(code, total, days_ago=index_days_ago - day)
    return patient


def build_medicated_patient(
    scores, has_second_trial=False, index_days_ago=INDEX_DAYS_AGO, **person
):
    patient = build_empty_chart(marital_status="M", race="white", **person).add_condition(
        "F32.1", days_ago=index_days_ago
    )
    patient.add_form("qids-sr", QIDS_16, days_ago=index_days_ago).add_drug(
        SERTRALINE_100, days_ago=index_days_ago, duration_days=84
    )
    if has_second_trial:
        patient.add_drug(VENLAFAXINE_150, days_ago=index_days_ago - 85, duration_days=150)
    return add_scores(patient, {0: 18} | scores, index_days_ago=index_days_ago)


@pytest.mark.parametrize(
    ("scores", "has_second_trial", "expected"),
    [
        ({60: 3}, False, 0),
        ({80: 16, 150: 4}, True, 0),
        ({80: 16, 169: 15}, True, 1),
        ({80: 16, 169: 8}, True, 1),
        ({80: 16, 169: 15, 230: 3}, True, 1),
        ({}, False, LOST_TO_FOLLOW_UP),
        ({}, True, LOST_TO_FOLLOW_UP),
        ({80: 16, 130: 15}, True, LOST_TO_FOLLOW_UP),
        ({80: 16}, False, "No remission, and fewer than two adequate trials in the follow-up."),
        ({169: 15}, True, "A drug trial's dose or result is not on record."),
        ({600: 2}, False, LOST_TO_FOLLOW_UP),
        ({80: 16, 169: 15, 700: 2}, True, 1),
    ],
)
def test_resistance_is_no_remission_after_two_trials(
    build_cohort_row, scores, has_second_trial, expected
):
    row = build_cohort_row(PERLIS_MODEL_ID, build_medicated_patient(scores, has_second_trial))
    assert (row if isinstance(row, str) else row["outcome"]) == expected


def test_early_remission_is_excluded_without_a_full_follow_up(build_cohort_row):
    assert "too recent" in build_cohort_row(
        PERLIS_MODEL_ID, build_medicated_patient({60: 3}, index_days_ago=100)
    )


def test_inputs_are_read_as_of_the_index_date(build_cohort_row):
    row = build_cohort_row(PERLIS_MODEL_ID, build_medicated_patient({60: 3}))

    assert row["index_date"] == "2023-02-17"
    assert (row["qids_total"], row["qids_energy"], row["group_age"]) == (16, 2, 41)
    assert (row["ptsd"], row["family_impact"], row["education_years"]) == (None, None, None)


LATER_EVENTS = {
    "a worse QIDS-SR next day": lambda patient: patient.add_form(
        "qids-sr", [3] * 16, days_ago=INDEX_DAYS_AGO - 1
    ),
    "an answer": lambda patient: patient.add_answers(
        {"family_impact": 7}, days_ago=INDEX_DAYS_AGO - 1
    ),
    "an undated answer": lambda patient: patient.add_answers(
        {"family_impact": 7}, days_ago=0, authored=None
    ),
    "an answer dated by month": lambda patient: patient.add_answers(
        {"family_impact": 7}, days_ago=0, authored="2023-02"
    ),
    "a diagnosis": lambda patient: patient.add_condition("F43.10", days_ago=INDEX_DAYS_AGO - 1),
    "a backdated diagnosis": lambda patient: patient.add_condition(
        "F43.10", days_ago=900, onsetDateTime="2020-01-01"
    ),
    "an undated diagnosis": lambda patient: patient.add_condition(
        "F43.10", days_ago=0, recordedDate=None
    ),
    "a recurrence": lambda patient: patient.add_condition("F33.1", days_ago=300).add_phq9(
        20, days_ago=300
    ),
    "bipolar illness": lambda patient: patient.add_condition("F31.9", days_ago=300),
    "death": lambda patient: patient.patient.update(
        deceasedDateTime=patient.format_date(days_ago=300)
    ),
}


@pytest.mark.parametrize("add_event", LATER_EVENTS.values(), ids=LATER_EVENTS)
def test_events_after_the_index_date_do_not_change_the_row(build_cohort_row, add_event):
    patient = build_medicated_patient({60: 3})
    original_row = build_cohort_row(PERLIS_MODEL_ID, patient)
    # Two equal exclusion reasons would also satisfy the comparison below.
    assert original_row["outcome"] == 0
    add_event(patient)
    assert build_cohort_row(PERLIS_MODEL_ID, patient) == original_row


@pytest.mark.parametrize("abatement_fields", [{}, {"abatementDateTime": "2025-01-01"}])
def test_a_diagnosis_that_may_have_resolved_later_still_counts(build_cohort_row, abatement_fields):
    patient = build_medicated_patient({60: 3}).add_condition(
        "F43.10", days_ago=INDEX_DAYS_AGO + 30, status="resolved", **abatement_fields
    )
    assert build_cohort_row(PERLIS_MODEL_ID, patient)["ptsd"] == "true"


def test_input_with_only_a_lower_bound_is_written_to_known_ranges(build_cohort_row):
    row = build_cohort_row(
        PERLIS_MODEL_ID,
        build_medicated_patient({60: 3}).add_condition("F33.1", days_ago=INDEX_DAYS_AGO),
    )
    assert row["episodes"] is None
    assert row["known_ranges"].startswith("episodes=2..")


def build_remitted_patient(scores, has_sf12=True):
    patient = build_empty_chart().add_condition("F32.1", days_ago=INDEX_DAYS_AGO + 200)
    if has_sf12:
        patient.add_observation("sf-12.pcs", 50.0, days_ago=INDEX_DAYS_AGO).add_observation(
            "sf-12.mcs", 45.0, days_ago=INDEX_DAYS_AGO
        )
    return add_scores(patient, {-200: 18, -100: 3, 0: 2} | scores)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({400: 15}, 1),
        ({400: 3, 1090: 2}, 0),
        ({400: 7, 1090: 2, 1150: 18}, 0),
        ({400: 3, 900: 2}, LOST_TO_FOLLOW_UP),
        ({400: 3, 1150: 18}, LOST_TO_FOLLOW_UP),
        ({}, LOST_TO_FOLLOW_UP),
    ],
)
def test_no_recurrence_requires_a_non_depressed_score_at_three_years(
    build_cohort_row, scores, expected
):
    row = build_cohort_row(WANG_MODEL_ID, build_remitted_patient(scores))
    assert (row if isinstance(row, str) else row["outcome"]) == expected


def test_recurrence_cohort_excludes_a_patient_without_an_sf12(build_cohort_row):
    assert "SF-12" in build_cohort_row(
        WANG_MODEL_ID, build_remitted_patient({400: 15}, has_sf12=False)
    )


def build_treatment_choice_patient(scores, drug=False, therapy=False):
    patient = (
        build_empty_chart()
        .add_condition("F32.1", days_ago=INDEX_DAYS_AGO)
        .add_form("qids-sr", QIDS_16, days_ago=INDEX_DAYS_AGO)
    )
    if drug:
        patient.add_drug(SERTRALINE_100, days_ago=INDEX_DAYS_AGO, duration_days=120)
    if therapy:
        patient.add_procedure(CBT, days_ago=INDEX_DAYS_AGO)
    return add_scores(patient, {0: 22} | scores, "ham-d-17.total")


def test_treatment_choice_has_the_arm_and_the_mean_of_weeks_10_and_12(build_cohort_row):
    scores_by_day = {42: 15, 70: 9, 84: 6, 120: 20}
    drug_row, cbt_row = (
        build_cohort_row(
            CHOICE_MODEL_ID, build_treatment_choice_patient(scores_by_day, **{kind: True})
        )
        for kind in ("drug", "therapy")
    )

    assert (drug_row["arm"], cbt_row["arm"]) == ("medication", "cbt")
    assert (drug_row["outcome"], cbt_row["outcome"], cbt_row["qids-sr.5"]) == (7.5, 7.5, 3)
    assert (
        build_cohort_row(CHOICE_MODEL_ID, build_treatment_choice_patient({42: 15}, drug=True))
        == f"{LOST_TO_FOLLOW_UP} The outcome needs the HAM-D-17."
    )
    assert "together" in build_cohort_row(
        CHOICE_MODEL_ID, build_treatment_choice_patient(scores_by_day, drug=True, therapy=True)
    )


def build_post_therapy_patient(scores):
    patient = build_empty_chart().add_condition("F32.1", days_ago=INDEX_DAYS_AGO + 100)
    for days_ago in range(INDEX_DAYS_AGO, INDEX_DAYS_AGO + 99, 14):
        patient.add_procedure(CBT, days_ago=days_ago)
    return add_scores(patient, {-98: 28, 0: 8} | scores, "bdi-ii.total")


def test_prognosis_outcome_is_the_time_weighted_mean_of_follow_up_scores(build_cohort_row):
    row = build_cohort_row(
        PROGNOSIS_MODEL_ID, build_post_therapy_patient({100: 10, 200: 20, 500: 10, 700: 40})
    )

    assert (row["bdi-ii.total"], row["outcome"]) == (8, (100 * 15 + 300 * 15) / 400)
    assert build_cohort_row(
        PROGNOSIS_MODEL_ID, build_post_therapy_patient({100: 10, 200: 20})
    ).startswith(LOST_TO_FOLLOW_UP)
    assert "not show a response" in build_cohort_row(
        PROGNOSIS_MODEL_ID,
        build_post_therapy_patient({})
        .add_observation("bdi-ii.total", 25, days_ago=INDEX_DAYS_AGO + 1)
        .add_observation("bdi-ii.total", 25, days_ago=INDEX_DAYS_AGO),
    )


def test_cohort_command_counts_every_patient_and_reports_undated_fields(tmp_path):
    patients = [
        build_medicated_patient({60: 3}, patient_id="a"),
        build_medicated_patient({}, patient_id="b"),
    ]
    export = write_ndjson(
        tmp_path / "export", *list_chart_resources(*patients, build_empty_chart(patient_id="c"))
    )

    output = run_command(
        "cohort", PERLIS_MODEL_ID, export, "--out", tmp_path / "t.csv", "--as-of", TODAY
    )

    summary = json.loads((tmp_path / "t.summary.json").read_text())
    assert (summary["patients"], summary["included"]) == (3, 1)
    assert summary["excluded"] == {
        LOST_TO_FOLLOW_UP: 1,
        "No diagnosis of major depression is on record.": 1,
    }
    assert summary["undated"] == {"sex": 1, "marital_status": 1, "race_black": 1}
    assert "Undated" in output
    assert pl.read_csv(tmp_path / "t.csv").select("patient", "simulated").rows() == [("a", True)]
    assert (tmp_path / "t.csv").stat().st_mode & 0o077 == 0


def test_imaging_cohort_cannot_be_built_from_fhir(content):
    with pytest.raises(InputError, match="No cohort can be built"):
        build_cohort("mri-response-beliveau-2022", [], content, TODAY)
