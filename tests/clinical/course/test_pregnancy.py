"""The records that start and end the `pregnancy` caution."""

import pytest

from cds_service.content.terminology import LOINC, SNOMED
from cds_service.demo.charts import build_concept
from cds_service.fhir.client.searches import build_prefetch_template, build_searches
from tests.support.charts import (
    assess_chart,
    build_diagnosed_chart,
    build_empty_chart,
    get_findings_by_code,
)

PREGNANT, NOT_PREGNANT = build_concept(SNOMED, "77386006"), build_concept(SNOMED, "60001007")


# Each `make_*` function returns a function that adds one record to a chart.
def make_condition(code, *, days_ago, **fields):
    return lambda chart: chart.add_condition(code, days_ago=days_ago, **fields)


def make_status(value, *, days_ago, **fields):
    fields |= {"valueCodeableConcept": value}
    return lambda chart: chart.add_observation("82810-3", None, days_ago=days_ago, **fields)


def make_text_condition(text, *, days_ago):
    fields = {"code": {"text": text}}
    return lambda chart: chart.add_resource(
        "Condition", fields | {"recordedDate": chart.format_date(days_ago=days_ago)}
    )


SUPERVISION = make_condition("Z34.90", days_ago=60)
MORNING, NOON = ({"effectiveDateTime": f"2026-05-30T{hour}:00:00Z"} for hour in ("09", "12"))
PREGNANT_CASES = {
    "an antepartum O code": [make_condition("O24.410", days_ago=10)],
    "a status 300 days ago": [make_status(PREGNANT, days_ago=300)],
    "a status in LOINC": [make_status(build_concept(LOINC, "LA15173-0"), days_ago=5)],
    "a status as text": [make_status({"text": "Pregnant"}, days_ago=5)],
    "an earlier denial": [SUPERVISION, make_status(NOT_PREGNANT, days_ago=61)],
    "a denial on the same day": [SUPERVISION, make_status(NOT_PREGNANT, days_ago=60)],
    "a denial hours before": [
        make_status(NOT_PREGNANT, days_ago=0, **MORNING),
        make_status(PREGNANT, days_ago=0, **NOON),
    ],
    "a preliminary denial": [
        SUPERVISION,
        make_status(NOT_PREGNANT, days_ago=5, status="preliminary"),
    ],
    "a later unknown status": [
        SUPERVISION,
        make_status(build_concept(SNOMED, "261665006"), days_ago=5),
    ],
    "a threatened abortion": [SUPERVISION, make_condition("O20.0", days_ago=5)],
    "lactation": [SUPERVISION, make_condition("Z39.1", days_ago=5)],
    "a code 8 days after a loss": [make_condition("O03.9", days_ago=68), SUPERVISION],
    "an old loss entered later": [
        SUPERVISION,
        make_condition("O03.9", days_ago=5, onsetDateTime="2019"),
    ],
    "a resolved loss with no date": [
        SUPERVISION,
        make_condition("O03.9", days_ago=5, status="resolved"),
    ],
    "a refuted loss": [
        SUPERVISION,
        make_condition("O03.9", days_ago=5, verificationStatus=build_concept("", "refuted")),
    ],
    "a loss as text": [SUPERVISION, make_text_condition("Miscarriage", days_ago=5)],
    "text alone": [make_text_condition("Pregnant", days_ago=30)],
    "undated": [make_condition("Z34.90", days_ago=0, recordedDate=None)],
}
NOT_PREGNANT_CASES = {
    "a status 301 days ago": [make_status(PREGNANT, days_ago=301)],
    "a status entered in error": [make_status(PREGNANT, days_ago=5, status="entered-in-error")],
    "a possible pregnancy": [make_status(build_concept(SNOMED, "102874004"), days_ago=5)],
    "a denial the next day": [SUPERVISION, make_status(NOT_PREGNANT, days_ago=59)],
    "a denial hours later": [
        make_status(PREGNANT, days_ago=0, **MORNING),
        make_status(NOT_PREGNANT, days_ago=0, **NOON),
    ],
    "a birth": [SUPERVISION, make_condition("Z37.0", days_ago=42)],
    "a birth after a status": [
        make_status(PREGNANT, days_ago=60),
        make_condition("O80", days_ago=42),
    ],
    "a code 7 days after a birth": [
        make_condition("Z37.0", days_ago=42),
        make_condition("Z3A.39", days_ago=35),
    ],
    "a loss": [SUPERVISION, make_condition("O03.9", days_ago=5)],
    "a loss in SNOMED CT": [SUPERVISION, make_condition("19169002", days_ago=5)],
    "the puerperium": [SUPERVISION, make_condition("O99.345", days_ago=5)],
    "text ended by text": [
        make_text_condition("Pregnant", days_ago=30),
        make_text_condition("Miscarriage", days_ago=5),
    ],
    "text ended by a code": [
        make_text_condition("Pregnant", days_ago=30),
        make_condition("Z37.0", days_ago=5),
    ],
    "undated and last changed years ago": [
        make_condition(
            "Z34.90", days_ago=0, recordedDate=None, meta={"lastUpdated": "2020-01-01T00:00:00Z"}
        )
    ],
}


@pytest.mark.parametrize("case_name", [*PREGNANT_CASES, *NOT_PREGNANT_CASES])
def test_a_pregnancy_is_current_until_it_expires_or_a_later_record_ends_it(case_name):
    chart = build_diagnosed_chart(days_ago=3)
    for add_record in (PREGNANT_CASES | NOT_PREGNANT_CASES)[case_name]:
        add_record(chart)
    assessment = assess_chart(chart)
    assert ("pregnancy" in assessment.course.cautions) == (case_name in PREGNANT_CASES)
    assert assessment.gaps == ()


def test_an_unread_status_is_reported_only_beside_other_advice():
    add_status = make_status(build_concept("urn:local", "4"), days_ago=5)
    assert get_findings_by_code(add_status(build_empty_chart())) == {}
    findings = get_findings_by_code(add_status(build_diagnosed_chart(days_ago=3)))
    assert "pregnancy status" in findings["incompletedata"].detail


def test_hooks_search_for_the_pregnancy_status(content):
    assert "82810-3" in build_prefetch_template("observations", content)
    searches = build_searches("observations", content, ())
    assert any("82810-3" in search.parameters for search in searches)
