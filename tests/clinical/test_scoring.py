"""Scoring questionnaires, and choosing between the scores of one day."""

import copy
from pathlib import Path

import pytest

from cds_service.domain.findings.history import ScoreConflict, TreatmentHistory
from tests.support.charts import (
    PERLIS_MODEL_ID,
    QIDS_16,
    assess_chart,
    build_empty_chart,
    get_findings_by_code,
    get_score_totals,
)
from tests.support.population import read_csv_rows
from tests.support.reasons_and_steps import select_reasons

PHQ9_TOTAL, PHQ2_TOTAL, PHQ9_TEEN_TOTAL = "44261-6", "55758-7", "89204-2"
PHQ9_ITEMS = "44250-9 44255-8 44259-0 44254-1 44251-7 44258-2 44252-5 44253-3 44260-8".split()
PHQ9_ANSWERS = ["LA6568-5", "LA6569-3", "LA6570-1", "LA6571-9"]
QIDS_ITEMS = (
    "65502-7 65503-5 65504-3 65505-0 65506-8 65507-6 65508-4 65509-2 "
    "65510-0 65511-8 65512-6 65513-4 65514-2 65515-9 65516-7 65517-5"
).split()


def format_time(*, hour):
    """Returns yesterday at `hour` UTC, or only the date if `hour` is None."""
    return build_empty_chart().format_date(days_ago=1) + (
        "" if hour is None else f"T{hour:02}:00:00Z"
    )


@pytest.mark.parametrize(
    ("instrument", "items", "total"),
    [
        ("phq-9", [3, 2, 1, 0, 3, 2, 1, 0, 0], 12),
        ("phq-9-teen", [1] * 9, 9),
        ("phq-2", [2, 1], 3),
        ("epds", [2] * 9 + [0], 18),
        ("gad-7", [3] * 7, 21),
        ("qids-sr", QIDS_16, 16),
        ("qids-sr", [0, 0, 3, 1, 1, 2, None, None, 1, 1, 1, 0, 1, 1, 0, 2], 12),
        ("ham-d-17", [4, 4, 4, 2, 2, 2, 4, 4, 4, 4, 4, 2, 2, 2, 4, 2, 2], 52),
        ("ham-d-17", [1] * 15 + [3, 1], 16),
        ("bdi-ii", [2] * 21, 42),
        ("bdi-i", [1] * 21, 21),
        ("madrs", [6] * 10, 60),
        ("ham-a", [4] * 14, 56),
        ("bhs", [1] * 20, 11),
        ("bhs", [0] * 20, 9),
        ("sds", [10, 5, 0], 15),
        ("q-les-q-sf", [5] * 16, 70),
        ("pc-ptsd-5", [1, 0, 1, 0, 1], 3),
        ("ctq-sf", [1] * 28, 18 + 7 * 5),
    ],
)
def test_items_give_the_independently_computed_total(instrument, items, total):
    chart = build_empty_chart().add_form(instrument, items, days_ago=1)
    assert get_score_totals(chart) == [(instrument, total)]


@pytest.mark.parametrize(
    ("instrument", "items"),
    [
        ("phq-9", [1] * 8),
        ("phq-9", [4] + [0] * 8),
        ("phq-9", [1.5] + [0] * 8),
        ("qids-sr", [*QIDS_16[:5], None, None, *QIDS_16[7:]]),
        ("sf-12", [1, 3, 3, 5, 5, 5, 5, 1, 1, 1, 5, 5]),
        ("slcs-r", [3] * 16),
    ],
)
def test_incomplete_or_impossible_forms_give_no_score(instrument, items):
    assert get_score_totals(build_empty_chart().add_form(instrument, items, days_ago=1)) == []


def test_an_unfinished_form_gives_no_score_even_with_every_item():
    chart = build_empty_chart().add_form("phq-9", [1] * 9, days_ago=1, status="in-progress")
    assert get_score_totals(chart) == []


def test_a_running_total_on_an_incomplete_form_is_not_a_score():
    form = {"phq-9.1": 1, "phq-9.2": 1, "phq-9.3": 1, "phq-9.total": 3}
    assert get_score_totals(build_empty_chart().add_answers(form, days_ago=1)) == []


def test_a_running_total_in_an_observation_is_not_a_score():
    chart = build_empty_chart().add_form("phq-9", [1, 1, 1], days_ago=1).add_phq9(3, days_ago=1)
    assert get_score_totals(chart) == []
    screen_chart = (
        build_empty_chart()
        .add_observation(PHQ9_ITEMS[0], 0, days_ago=1)
        .add_observation(PHQ9_ITEMS[1], 0, days_ago=1)
    )
    assert get_score_totals(screen_chart.add_phq9(0, days_ago=1)) == [("phq-2", 0)]


def test_a_total_is_a_score_when_only_items_1_2_and_9_are_sent():
    chart = (
        build_empty_chart()
        .add_observation(PHQ9_ITEMS[0], 0, days_ago=1)
        .add_observation(PHQ9_ITEMS[1], 0, days_ago=1)
    )
    assert get_score_totals(chart.add_phq9(0, days_ago=1, item9=0)) == [("phq-9", 0)]


def test_a_total_below_its_answered_items_is_not_a_score():
    chart = build_empty_chart().add_form("phq-9", [3, 3, 3], days_ago=1).add_phq9(0, days_ago=1)
    assessment = assess_chart(chart)
    assert assessment.scores == ()
    assert "already give 9" in assessment.notes[0]


def test_a_fractional_total_is_rounded_and_marked():
    (score,) = assess_chart(
        build_empty_chart().add_observation(PHQ9_TOTAL, 12.5, days_ago=1)
    ).scores
    assert (score.total, score.basis) == (13, "derived")


def test_a_form_and_its_total_at_one_instant_give_one_score_from_the_items():
    chart = build_empty_chart().add_form(
        "phq-9", [1] * 8 + [0], days_ago=1, authored=format_time(hour=9)
    )
    chart.add_observation(PHQ9_TOTAL, 11, days_ago=1, effectiveDateTime=format_time(hour=9))
    assessment = assess_chart(chart)
    assert [(score.total, len(score.sources)) for score in assessment.scores] == [(8, 2)]
    assert assessment.scores[0].conflicting_totals == (11,)
    assert "11" in assessment.notes[0]


def test_two_different_forms_on_one_day_are_two_scores():
    chart = (
        build_empty_chart()
        .add_form("phq-9", [1] * 9, days_ago=1)
        .add_form("phq-9", [2] * 9, days_ago=1)
    )
    assert get_score_totals(chart) == [("phq-9", 9), ("phq-9", 18)]


def build_same_day_totals(code, *totals_and_hours):
    """Returns a chart with an Observation dated yesterday for each `(total, hour)`."""
    chart = build_empty_chart().add_condition("F32.1", days_ago=60)
    for total, hour in totals_and_hours:
        chart.add_observation(code, total, days_ago=1, effectiveDateTime=format_time(hour=hour))
    return chart


def build_item_observations(*forms):
    chart = build_empty_chart()
    for form in forms:
        for code, answer in zip(PHQ9_ITEMS, form, strict=True):
            chart.add_observation(code, answer, days_ago=1)
    return chart


ITEMS_TOTALLING_4 = [1, 1, 1, 1, 0, 0, 0, 0, 0]
# Each case is a chart, the total that counts and the totals that conflict with it.
SAME_DAY_CASES = {
    "the worse first": (build_same_day_totals(PHQ9_TOTAL, (21, 9), (12, 15)), 21, (12,)),
    "the worse last": (build_same_day_totals(PHQ9_TOTAL, (12, 9), (21, 15)), 21, (12,)),
    "one instant": (build_same_day_totals(PHQ9_TOTAL, (3, 9), (15, 9)), 15, (3,)),
    "no times": (build_same_day_totals(PHQ9_TOTAL, (3, None), (15, None)), 15, (3,)),
    "three totals": (build_same_day_totals(PHQ9_TOTAL, (3, 9), (15, 9), (8, 15)), 15, (3, 8)),
    "equal totals": (build_same_day_totals(PHQ9_TOTAL, (12, 9), (12, 15)), 12, ()),
    "a screen": (build_same_day_totals(PHQ2_TOTAL, (0, 9), (5, 9)), 5, (0,)),
    "anxiety": (build_same_day_totals("gad-7.total", (16, 9), (2, 15)), 16, (2,)),
    "higher is better": (build_same_day_totals("q-les-q-sf.total", (30, 9), (60, 15)), 30, (60,)),
    "higher is better, one instant": (
        build_same_day_totals("slcs-r.total", (30, 9), (60, 9)),
        30,
        (60,),
    ),
    "a total, then a milder form": (
        build_same_day_totals(PHQ9_TOTAL, (21, 9)).add_form(
            "phq-9", ITEMS_TOTALLING_4, days_ago=1, authored=format_time(hour=15)
        ),
        21,
        (4,),
    ),
    "a total and a milder form, no times": (
        build_empty_chart()
        .add_phq9(21, days_ago=1)
        .add_form("phq-9", ITEMS_TOTALLING_4, days_ago=1),
        21,
        (4,),
    ),
    "a total and its own form": (
        build_empty_chart()
        .add_phq9(4, days_ago=1)
        .add_form("phq-9", ITEMS_TOTALLING_4, days_ago=1),
        4,
        (),
    ),
    "a teen total and milder items": (
        build_item_observations(ITEMS_TOTALLING_4).add_observation(PHQ9_TEEN_TOTAL, 21, days_ago=1),
        21,
        (4,),
    ),
    "two sets of items": (build_item_observations(ITEMS_TOTALLING_4, [2] * 8 + [0]), 16, (4,)),
    "equal totals from different items": (
        build_empty_chart()
        .add_form("phq-9", ITEMS_TOTALLING_4, days_ago=1)
        .add_form("phq-9", [0, 0, 0, 0, 1, 1, 1, 1, 0], days_ago=1),
        4,
        (),
    ),
}


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("chart", "total", "conflicting_totals"), SAME_DAY_CASES.values(), ids=SAME_DAY_CASES
)
def test_the_worst_score_of_a_day_counts(chart, total, conflicting_totals, is_reversed):
    chart = copy.deepcopy(chart)
    if is_reversed:
        resources = enumerate(reversed(chart.resources))
        chart.resources = [resource | {"id": f"r{index}"} for index, resource in resources]

    assessment = assess_chart(chart)

    counted_scores = [
        (score.total, score.conflicting_totals) for score in assessment.scores if score.counted
    ]
    assert counted_scores == [(total, conflicting_totals)]
    assert [measurement.total for measurement in assessment.course.measurements] in ([], [total])
    assert bool(assessment.notes) == bool(conflicting_totals)


def test_scores_of_different_days_do_not_conflict():
    chart = build_empty_chart().add_phq9(21, days_ago=2).add_phq9(12, days_ago=1)
    scores = assess_chart(chart).scores
    assert [(score.total, score.counted, score.conflicting_totals) for score in scores] == [
        (21, True, ()),
        (12, True, ()),
    ]


def test_a_model_reads_the_worst_score_of_a_day():
    chart = build_empty_chart().add_condition("F33.1", days_ago=1)
    for total, hour in ((20, 9), (12, 15)):
        chart.add_observation(
            "qids-sr.total", total, days_ago=1, effectiveDateTime=format_time(hour=hour)
        )
    allowed_totals = assess_chart(chart).predictions[PERLIS_MODEL_ID].inputs["qids_total"].allowed
    assert (allowed_totals.low, allowed_totals.high) == (20, 20)


def test_a_milder_score_does_not_hide_the_prompt_to_ask_about_self_harm():
    assert "selfharm" in get_findings_by_code(build_same_day_totals(PHQ9_TOTAL, (21, 9), (12, 15)))


def test_a_positive_item_9_is_critical_on_a_form_whose_score_is_not_counted():
    chart = (
        build_empty_chart()
        .add_form("phq-9", [0] * 8 + [1], days_ago=1)
        .add_form("phq-9", [2] * 8 + [0], days_ago=1)
    )
    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"


def test_the_progress_card_names_a_conflict_only_in_the_latest_score():
    chart = build_same_day_totals(PHQ9_TOTAL, (21, 9), (12, 15))
    sentence = "The PHQ-9 of 31 May 2026 is also recorded as 12; 21 is used."
    assert sentence in get_findings_by_code(chart)["progress"].detail
    [history] = select_reasons(chart.add_phq9(14, days_ago=0), TreatmentHistory)
    assert not any(isinstance(entry, ScoreConflict) for entry in history.entries)


@pytest.mark.parametrize(("total", "is_reported"), [(14, True), (15, False)])
def test_an_unfinished_form_worse_than_the_days_score_is_reported(total, is_reported):
    chart = build_empty_chart().add_form("phq-9", [3] * 5, days_ago=1)
    chart.add_form("phq-9", [total - 14, *[2] * 7, 0], days_ago=1)
    assert ("incompletedata" in get_findings_by_code(chart)) == is_reported


def test_the_first_two_phq9_items_alone_are_a_phq2():
    chart = (
        build_empty_chart()
        .add_observation(PHQ9_ITEMS[0], 2, days_ago=1)
        .add_observation(PHQ9_ITEMS[1], 2, days_ago=1)
    )
    assert get_score_totals(chart.add_observation(PHQ2_TOTAL, 4, days_ago=1)) == [("phq-2", 4)]


def test_a_teen_total_and_its_items_are_one_score():
    chart = build_empty_chart().add_observation(PHQ9_TEEN_TOTAL, 9, days_ago=1)
    for code in PHQ9_ITEMS:
        chart.add_observation(code, 1, days_ago=1)
    assert get_score_totals(chart) == [("phq-9-teen", 9)]


@pytest.mark.parametrize(
    "row", read_csv_rows(Path(__file__).parents[1] / "acceptance/sf12_examples.csv")
)
def test_sf12_matches_two_other_implementations(row):
    items = [int(value) for value in list(row.values())[:12]]
    (score,) = assess_chart(build_empty_chart().add_form("sf-12", items, days_ago=1)).scores
    expected = {"pcs": float(row["pcs"]), "mcs": float(row["mcs"])}
    assert score.subscales == pytest.approx(expected, abs=2e-5)


def test_every_complete_nhanes_phq9_scores_as_its_sum(shared_directory):
    answer_rows = [
        [row[f"phq{item_number}"] for item_number in range(1, 10)]
        for row in read_csv_rows(shared_directory / "data/tables/nhanes_2017_phq9.csv")
    ]
    complete_rows = [list(map(int, row)) for row in answer_rows if all(row)]
    assert len(complete_rows) == 5068
    for answers in complete_rows:
        items = [
            {
                "linkId": f"/{code}",
                "answer": [
                    {"valueCoding": {"system": "http://loinc.org", "code": PHQ9_ANSWERS[answer]}}
                ],
            }
            for code, answer in zip(PHQ9_ITEMS, answers, strict=True)
        ]
        assessment = assess_chart(build_empty_chart().add_answers({}, days_ago=1, item=items))
        assert [score.total for score in assessment.scores] == [sum(answers)]
        has_self_harm_finding = any(finding.code == "selfharm" for finding in assessment.findings)
        assert has_self_harm_finding == (answers[8] > 0)


def test_every_rogers_qids_scores_by_its_nine_domains(shared_directory):
    answer_rows = [
        list(map(int, row.values()))
        for row in read_csv_rows(shared_directory / "data/tables/rogers_qids_items.csv")
    ]
    assert len(answer_rows) == 408
    for answers in answer_rows:
        chart = build_empty_chart()
        for code, answer in zip(QIDS_ITEMS, answers, strict=True):
            chart.add_observation(code, answer, days_ago=1)
        expected = (
            max(answers[:4])
            + answers[4]
            + max(answers[5:9])
            + sum(answers[9:14])
            + max(answers[14:])
        )
        assert get_score_totals(chart) == [("qids-sr", expected)]
