"""Contained resources and merged patients are read as one chart."""

import pytest

from cds_service import assess_bundle
from cds_service.content.terminology import LOINC
from cds_service.demo.charts import build_bundle, build_concept
from cds_service.domain.errors import InputError
from cds_service.fhir.parsing.patient_merges import find_survivors
from tests.support.charts import (
    TODAY,
    assess_chart,
    build_empty_chart,
    build_treated_chart,
    get_findings_by_code,
    get_score_totals,
)

ITEM_9, TOTAL = (
    build_empty_chart().add_observation("44260-8", 3, days_ago=2).add_phq9(21, days_ago=2).resources
)
ATTEMPT = build_empty_chart().add_condition("T14.91XA", days_ago=2).resources[0]
LOCAL_PANEL = {"status": "final", "code": build_concept("urn:local", "panel")}


def omit_fields(resource, *keys):
    return {key: value for key, value in resource.items() if key not in keys}


@pytest.mark.parametrize(
    ("resource_type", "fields", "expected"),
    [
        ("DiagnosticReport", {"contained": [ITEM_9]}, "critical"),
        ("DiagnosticReport", {"contained": [omit_fields(ITEM_9, "subject", "id")]}, "critical"),
        ("DiagnosticReport", {"contained": [omit_fields(ITEM_9, "effectiveDateTime")]}, "warning"),
        (
            "DiagnosticReport",
            {
                "contained": [omit_fields(ITEM_9, "effectiveDateTime")],
                "effectiveDateTime": "2026-05-30",
            },
            "critical",
        ),
        ("Observation", LOCAL_PANEL | {"contained": [ITEM_9]}, "critical"),
        ("Encounter", {"contained": [ATTEMPT]}, "critical"),
        ("DiagnosticReport", {"contained": [ITEM_9], "status": "entered-in-error"}, None),
        ("DiagnosticReport", {"contained": [ITEM_9 | {"status": "entered-in-error"}]}, None),
        ("FamilyMemberHistory", {"contained": [omit_fields(ATTEMPT, "subject")]}, None),
        ("Encounter", {"contained": [ATTEMPT | {"subject": {"reference": "Patient/p2"}}]}, None),
    ],
)
def test_a_contained_resource_is_read(resource_type, fields, expected):
    chart = build_empty_chart().add_resource(resource_type, fields)
    finding = get_findings_by_code(chart).get("selfharm")
    assert (finding and finding.indicator) == expected


def test_a_score_that_is_both_contained_and_separate_counts_once():
    report = {"code": build_concept(LOINC, "44249-1"), "contained": [ITEM_9, TOTAL]}
    chart = build_empty_chart().add_phq9(21, days_ago=2).add_resource("DiagnosticReport", report)
    assert get_score_totals(chart) == [("phq-9", 21)]


def test_a_malformed_contained_resource_is_reported_and_the_others_are_read():
    contained = [TOTAL | {"valueInteger": [21]}, ITEM_9]
    chart = build_empty_chart().add_resource("DiagnosticReport", {"contained": contained})
    assert list(get_findings_by_code(chart)) == ["selfharm", "incompletedata"]


def build_link(link_type, patient_id):
    return [{"type": link_type, "other": {"reference": f"Patient/{patient_id}"}}]


def build_retired_chart(link=None):
    retired_chart = build_treated_chart(days_ago=70, patient_id="p0")
    retired_chart.patient["link"] = link or []
    return retired_chart


@pytest.mark.parametrize(
    ("survivor_link", "retired_link", "has_retired_patient"),
    [
        (build_link("replaces", "p0"), build_link("replaced-by", "p1"), True),
        (build_link("replaces", "p0"), None, True),
        ([], build_link("replaced-by", "p1"), True),
        (build_link("replaces", "p0"), None, False),
    ],
)
def test_a_retired_record_counts_for_the_survivor(survivor_link, retired_link, has_retired_patient):
    survivor_chart = build_empty_chart().add_phq9(17, days_ago=1)
    retired_chart = build_retired_chart(retired_link)
    survivor_chart.patient["link"] = survivor_link

    result = assess_chart(
        survivor_chart,
        retired_chart.to_bundle() if has_retired_patient else build_bundle(retired_chart.resources),
    )

    assert (result.patient, result.failed_trials, result.other_patients) == ("p1", 1, 0)
    assert result.gaps == ()


def test_the_retired_id_selects_the_merged_chart():
    retired_chart = build_retired_chart(build_link("replaced-by", "p1"))
    documents = retired_chart.to_bundle(), build_empty_chart().add_phq9(17, days_ago=1).to_bundle()
    assert assess_bundle(*documents, as_of=TODAY, patient="p0").failed_trials == 1


def test_a_see_also_link_merges_nothing():
    with pytest.raises(InputError, match="Found 2 patients"):
        assess_chart(
            build_empty_chart(), build_retired_chart(build_link("seealso", "p1")).to_bundle()
        )


@pytest.mark.parametrize(
    ("replacements", "expected"),
    [
        ([("a", "b"), ("b", "c")], {"a": "c", "b": "c"}),
        ([("b", "c"), ("a", "b"), ("x", "y")], {"a": "c", "b": "c", "x": "y"}),
        ([("b", "c"), ("c", "b"), ("a", "c")], {"a": "b", "c": "b"}),
        ([("a", "a")], {}),
        ([("a", "c"), ("a", "b")], {"a": "b"}),
    ],
)
def test_each_retired_id_resolves_to_one_survivor(replacements, expected):
    assert find_survivors(replacements) == expected


@pytest.mark.parametrize(
    ("resource_type", "is_reported"),
    [("Observatio", True), ("Medicationrequest", True), ("Encounter", False), ("Goal", False)],
)
def test_a_misspelled_resource_type_is_reported(resource_type, is_reported):
    chart = build_empty_chart().add_resource(resource_type, {"status": "final"})

    assert ("incompletedata" in get_findings_by_code(chart)) == is_reported


@pytest.mark.parametrize(
    ("contained", "expected"),
    [
        (None, {"selfharm"}),
        ([{"resourceType": "Practitioner", "id": 7}], {"selfharm"}),
        ([{"id": "untyped"}], {"selfharm", "incompletedata"}),
    ],
)
def test_the_container_of_a_malformed_resource_is_read(contained, expected):
    chart = build_empty_chart()
    chart.resources.append(ATTEMPT | {"contained": contained})

    assert get_findings_by_code(chart).keys() == expected


@pytest.mark.parametrize(
    ("resource_type", "fields", "expected"),
    [
        ("Encounter", {"period": {"start": "2026-05-30"}}, "critical"),
        ("Encounter", {"period": {"start": "2016-05-30"}}, None),
        ("DiagnosticReport", {"effectivePeriod": {"start": "2026-05-30"}}, "critical"),
        ("ServiceRequest", {"authoredOn": "2016-05-30"}, None),
    ],
)
@pytest.mark.parametrize("member", [ATTEMPT, ITEM_9])
def test_an_undated_member_takes_the_date_of_its_container(resource_type, fields, expected, member):
    undated_member = omit_fields(member, "recordedDate", "effectiveDateTime")
    chart = build_empty_chart().add_resource(
        resource_type, fields | {"contained": [undated_member]}
    )

    finding = get_findings_by_code(chart).get("selfharm")

    assert (finding and finding.indicator) == expected


def test_an_order_contained_in_a_fill_is_not_a_current_drug():
    [order] = (
        build_empty_chart()
        .add_named_drug("phenelzine 15 mg", days_ago=0, authoredOn=None)
        .resources
    )
    fill = {"medicationCodeableConcept": {"text": "phenelzine 15 mg"}, "status": "completed"}
    fill |= {"whenHandedOver": "2016-01-01", "contained": [order]}
    chart = build_treated_chart(days_ago=30).add_resource("MedicationDispense", fill)

    current_drugs = assess_chart(chart).course.current_drugs

    assert [drug.ingredient for drug in current_drugs] == ["sertraline"]


@pytest.mark.parametrize(
    ("link", "is_reported"),
    [
        (None, False),
        ([{"type": "replaces", "other": "Patient/old"}], False),
        ([{"type": "replaced-by", "other": {"reference": "Patient/new"}}], True),
    ],
)
def test_a_survivor_that_was_not_read_is_reported(link, is_reported):
    chart = build_empty_chart()
    chart.patient["link"] = link

    assert ("incompletedata" in get_findings_by_code(chart)) == is_reported
