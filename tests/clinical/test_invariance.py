"""Changes to a random chart that must not change its assessment."""

from copy import deepcopy

from hypothesis import given
from hypothesis import strategies as st

from tests.support.charts import assess_chart, build_empty_chart
from tests.support.orders import assess_drafts, get_order_findings
from tests.support.random_charts import add_events
from tests.support.reasons_and_steps import has_continuation_step


@st.composite
def generate_charts(draw):
    chart = build_empty_chart(age=draw(st.sampled_from([17, 22, 45, 70])))
    chart.add_condition("F32.1", days_ago=200)
    # Few days, so that events often share one.
    add_events(draw, chart, days_ago_choices=(0, 10, 45, 100, 160, 200, 700), max_event_count=16)
    return chart


def summarize_assessment(chart, *, live=True):
    """Returns the results of assessing `chart`, without resource ids."""
    assessment = assess_chart(chart)
    findings = [*assessment.findings]
    for name in ("sertraline 50 mg", "phenelzine"):
        findings += get_order_findings(chart, chart.build_named_draft(name), live=live).values()
    return (
        (assessment.phase, assessment.failed_trials, assessment.unresolved_trials),
        [
            (trial.ingredient, trial.start, trial.end, trial.doses, trial.outcome)
            for trial in assessment.course.trials
        ],
        [(score.instrument, score.date, score.total) for score in assessment.scores],
        {
            model_id: (prediction.status, prediction.low, prediction.high)
            for model_id, prediction in assessment.predictions.items()
        },
        findings,
    )


@given(generate_charts(), st.randoms(use_true_random=False))
def test_resource_order_and_ids_do_not_change_the_assessment(chart, random):
    expected = summarize_assessment(chart)
    random.shuffle(chart.resources)
    for index, resource in enumerate(chart.resources):
        resource["id"] = f"r{index:02}"
    assert summarize_assessment(chart) == expected


@given(generate_charts(), st.data())
def test_duplicate_resources_do_not_change_the_assessment(chart, data):
    expected = summarize_assessment(chart)
    # Each unidentified drug is counted on the card, as it cannot be known to be the same one.
    identified_resources = [
        resource for resource in chart.resources if "unknown" not in str(resource)
    ]
    duplicates = data.draw(st.lists(st.sampled_from(identified_resources), min_size=1))
    for index, resource in enumerate(duplicates):
        chart.resources += [resource, resource | {"id": f"copy-{index}"}]
    assert summarize_assessment(chart) == expected


@given(generate_charts())
def test_irrelevant_resources_do_not_change_the_assessment(chart):
    # With no Observation of the patient's own, another patient's would be reported.
    expected = summarize_assessment(chart.add_phq9(18, days_ago=200))
    chart.add_condition("I10", days_ago=50)
    chart.add_observation("8867-4", 72, days_ago=1)
    chart.add_procedure("80146002", days_ago=20)
    chart.add_named_drug("lisinopril 10 mg", days_ago=30).add_allergy("penicillin", days_ago=40)
    chart.add_resource("Encounter", {"status": "finished"})
    chart.add_named_drug("phenelzine", days_ago=5, status="entered-in-error")
    chart.add_observation("44261-6", 27, days_ago=1, subject={"reference": "Patient/another"})
    assert summarize_assessment(chart) == expected


@given(generate_charts(), st.data())
def test_events_after_as_of_do_not_change_a_retrospective_assessment(chart, data):
    extended_chart = deepcopy(chart)
    add_events(data.draw, extended_chart, days_ago_choices=(-2, -30, -200), max_event_count=8)
    extended_chart.patient["deceasedDateTime"] = extended_chart.format_date(days_ago=-2)
    extended_chart.resources[0]["abatementDateTime"] = extended_chart.format_date(days_ago=-30)
    expected = summarize_assessment(chart, live=False)
    assert summarize_assessment(extended_chart, live=False) == expected


@given(generate_charts())
def test_no_step_continues_a_drug_when_none_is_current(chart):
    assessment = assess_drafts(chart, live=False)
    has_current_drug = any(trial.end is None for trial in assessment.course.trials)
    assert has_current_drug or not has_continuation_step(chart)
