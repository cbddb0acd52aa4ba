"""A clinician's correction replaces their own entry, and nobody else's."""

import copy
import re
from datetime import timedelta
from itertools import count

import pytest

from cds_service import assess_bundle
from cds_service.demo.charts import SimulatedChart
from tests.support.app_pages import extract_section, extract_text
from tests.support.charts import TODAY
from tests.support.fhir_validation import assert_valid_fhir
from tests.support.hooks import create_test_client, request_cards
from tests.support.population import (
    list_chart_resources,
    read_csv_rows,
    run_population_in_process,
    write_ndjson,
)

_patient_numbers = count()


def build_items(*answers):
    return {f"phq-9.{item}": str(answer) for item, answer in enumerate(answers, 1)}


def build_total(total):
    return {"phq-9.total": str(total)}


ITEMS_21 = build_items(3, 3, 3, 3, 3, 2, 2, 2, 0)
ITEMS_12 = build_items(2, 2, 2, 2, 1, 1, 1, 1, 0)
POSITIVE_14 = ITEMS_12 | {"phq-9.9": "2"}


@pytest.fixture
def patient_page(open_page, today):
    chart = SimulatedChart(today, f"corrected{next(_patient_numbers)}")
    return open_page(chart.add_condition("F32.1", days_ago=400))


def get_replacement_choice(html):
    """Returns the form value that replaces the latest entry, or {} if the page offers none."""
    return dict(re.findall(r'name="(replaces\.[^"]+)" value="(Questionnaire[^"]+)"', html))


def find_checked_choices(html):
    return re.findall(r'name="replaces\.[^"]+" value="([^"]+)" checked', html)


def save_replacing(page, values):
    return page.save_answers(values | get_replacement_choice(page.submit_answers(values)))


def assess_totals_and_alert(chart):
    """Returns the score totals, and whether there is a critical self-harm finding."""
    assessment = assess_bundle(chart.to_bundle())
    has_critical_alert = any(
        (finding.code, finding.indicator) == ("selfharm", "critical")
        for finding in assessment.findings
    )
    return [score.total for score in assessment.scores], has_critical_alert


# The entries in the order saved, the expected totals, and whether a critical alert is expected.
CORRECTIONS = {
    "total by total": ([build_total(21), build_total(12)], [12], False),
    "total by a higher total": ([build_total(12), build_total(21)], [21], False),
    "items by items": ([ITEMS_21, ITEMS_12], [12], False),
    "total by items": ([build_total(21), ITEMS_12], [12], False),
    "items by total": ([ITEMS_21, build_total(12)], [12], False),
    "item 9 alone": ([POSITIVE_14, {"phq-9.9": "0"}], [12], False),
    "item 9 under a total": ([POSITIVE_14 | build_total(14), {"phq-9.9": "0"}], [12], False),
    "item 9 to positive": ([ITEMS_12, {"phq-9.9": "1"}], [13], True),
    "item 9 of an unfinished form": ([{"phq-9.9": "3"}, {"phq-9.9": "0"}], [], False),
    "a total keeps item 9": ([POSITIVE_14, build_total(8)], [8], True),
    "a total that implied self-harm": ([build_total(27), build_total(7)], [7], False),
    "an added item": ([build_total(12), {"phq-9.9": "0"}], [12], False),
    "two corrections": ([build_total(21), build_total(17), build_total(12)], [12], False),
    "second correction restores the first total": (
        [build_total(12), build_total(21), build_total(12)],
        [12],
        False,
    ),
}


@pytest.mark.parametrize("days_ago", [0, 3])
@pytest.mark.parametrize(
    ("entries", "expected_totals", "has_critical_alert"), CORRECTIONS.values(), ids=CORRECTIONS
)
def test_a_correction_leaves_one_score(
    patient_page, today, entries, expected_totals, has_critical_alert, days_ago
):
    for values in entries:
        date_field = {"taken.phq-9": str(today - timedelta(days=days_ago))}
        save_replacing(patient_page, values | date_field)

    assert assess_totals_and_alert(patient_page.chart) == (expected_totals, has_critical_alert)
    patient_page.chart.resources.reverse()
    assert assess_totals_and_alert(patient_page.chart) == (expected_totals, has_critical_alert)


def test_the_page_announces_previews_and_lists_a_replacement(patient_page):
    patient_page.save_answers(POSITIVE_14)
    page_text = extract_text(patient_page.html)
    assert "Replace your earlier entry: 14, moderate, with a positive" in page_text

    choice = get_replacement_choice(patient_page.html)
    assert "withdraws" not in patient_page.submit_answers(choice | {"phq-9.1": "0"})
    preview = extract_text(patient_page.submit_answers(choice | {"phq-9.9": "0"}))
    assert "replaces your earlier PHQ-9, and withdraws its positive self-harm answer" in preview
    assert "Latest PHQ-9 12" in preview
    assert 'class="finding critical"' not in patient_page.html

    save_replacing(patient_page, {"phq-9.9": "0"})
    course_text = extract_text(extract_section(patient_page.html, "course"))
    assert re.search(
        "Corrected, and no longer used: 1 record .*: 14, moderate, with a pos", course_text
    )
    assert "Self-harm history" not in course_text


def test_an_unconfirmed_replacement_returns_409_and_replaces_nothing(patient_page):
    patient_page.save_answers(build_total(21))

    assert patient_page.post_form(build_total(12), "save").status_code == 409
    assert assess_totals_and_alert(patient_page.chart) == ([21], False)


@pytest.mark.parametrize(
    ("earlier_values", "has_default"),
    [(POSITIVE_14, False), (build_total(25), False), (build_total(24), True), (ITEMS_21, True)],
)
def test_withdrawing_a_self_harm_answer_is_never_the_default(
    patient_page, earlier_values, has_default
):
    patient_page.save_answers(earlier_values)
    assert bool(find_checked_choices(patient_page.html)) == has_default

    preview = patient_page.submit_answers(ITEMS_12)

    assert bool(find_checked_choices(preview)) == has_default
    assert ('class="finding critical"' in preview) != has_default


@pytest.mark.parametrize("action", ["save", "download"])
def test_nothing_is_written_until_the_user_chooses_whether_to_replace_the_entry(
    patient_page, action
):
    patient_page.save_answers(POSITIVE_14)

    response = patient_page.post_form(ITEMS_12, action)

    assert (response.status_code, "Choose one before saving" in response.text) == (422, True)
    assert assess_totals_and_alert(patient_page.chart) == ([14], True)


def test_a_second_administration_replaces_nothing(patient_page):
    patient_page.save_answers(POSITIVE_14)
    patient_page.save_answers(ITEMS_12 | {"replaces.phq-9": "none"})

    assert assess_totals_and_alert(patient_page.chart) == ([12, 14], True)


def test_an_entry_for_another_day_is_not_replaced(patient_page, today):
    patient_page.save_answers(build_total(21) | {"taken.phq-9": str(today - timedelta(days=1))})
    save_replacing(patient_page, build_total(12))

    assert assess_totals_and_alert(patient_page.chart) == ([21, 12], False)


def set_author(resources, reference):
    response, observation = resources
    response["author"] = {"reference": reference}
    observation["performer"] = [{"reference": reference}]


def remove_identifiers(resources):
    for resource in resources:
        del resource["identifier"]


OWNERSHIP_CHANGES = {
    "a colleague's": lambda resources: set_author(resources, "Practitioner/other"),
    "the patient's": lambda resources: set_author(resources, resources[0]["subject"]["reference"]),
    "from another program": remove_identifiers,
}


@pytest.mark.parametrize("change_owner", OWNERSHIP_CHANGES.values(), ids=OWNERSHIP_CHANGES)
def test_the_page_offers_to_replace_only_the_users_own_entry(patient_page, change_owner):
    saved_resources = patient_page.save_answers(POSITIVE_14)
    change_owner(saved_resources)

    assert "Replace your" not in patient_page.reload_html()
    patient_page.save_answers(
        ITEMS_12 | {"replaces.phq-9": f"QuestionnaireResponse/{saved_resources[0]['id']}"}
    )
    assert assess_totals_and_alert(patient_page.chart) == ([12, 14], True)


@pytest.mark.parametrize("change_owner", OWNERSHIP_CHANGES.values(), ids=OWNERSHIP_CHANGES)
def test_the_parser_ignores_a_correction_of_another_authors_entry(patient_page, change_owner):
    saved_resources = patient_page.save_answers(POSITIVE_14)
    save_replacing(patient_page, ITEMS_12)

    change_owner(saved_resources)

    assert assess_totals_and_alert(patient_page.chart) == ([12, 14], True)


def test_a_correction_entered_in_error_restores_the_entry(patient_page):
    patient_page.save_answers(POSITIVE_14)

    for resource in save_replacing(patient_page, ITEMS_12):
        resource["status"] = "entered-in-error"

    assert assess_totals_and_alert(patient_page.chart) == ([14], True)


@pytest.mark.parametrize("resource_type", ["Observation", "QuestionnaireResponse"])
def test_either_resource_type_alone_carries_the_correction(patient_page, resource_type):
    patient_page.save_answers(ITEMS_21)
    save_replacing(patient_page, ITEMS_12)
    chart = patient_page.chart

    chart.resources = [
        resource for resource in chart.resources if resource["resourceType"] != resource_type
    ]

    assert assess_totals_and_alert(chart) == ([12], False)


def test_duplicates_and_extracted_observations_are_replaced_with_their_entry(patient_page):
    chart = patient_page.chart
    response, observation = patient_page.save_answers(POSITIVE_14)
    chart.resources += [
        copy.deepcopy(resource) | {"id": f"{resource['id']}-again"}
        for resource in (response, observation)
    ]
    chart.add_observation("44260-8", 2, days_ago=0, derivedFrom=observation["derivedFrom"])
    patient_page.reload_html()

    save_replacing(patient_page, ITEMS_12)

    assert assess_totals_and_alert(chart) == ([12], False)


def test_hooks_and_population_read_the_correction(patient_page, tmp_path):
    chart = patient_page.chart
    for values in (POSITIVE_14, {"phq-9.9": "0"}):
        save_replacing(patient_page, values | {"taken.phq-9": str(TODAY)})
    chart.resources[0]["recordedDate"] = str(TODAY)

    result = run_population_in_process(
        write_ndjson(tmp_path / "export", *list_chart_resources(chart)), tmp_path / "output"
    )

    assert result.exit_code == 0
    [row] = read_csv_rows(tmp_path / "output/patients.csv")
    assert row["findings"] == "progress"
    assert "PHQ-9 12" in row["summaries"]
    assert "selfharm" not in request_cards(create_test_client(), chart.build_hook_request())


def test_a_correction_is_valid_fhir(patient_page):
    patient_page.save_answers(ITEMS_21)

    saved_resources = save_replacing(patient_page, ITEMS_12)

    assert [resource["status"] for resource in saved_resources] == ["amended", "corrected"]
    assert_valid_fhir(*saved_resources)
