"""Equivalent FHIR representations of a score or an answer are read alike."""

import pytest

from cds_service.content.loading import load_content
from cds_service.content.terminology import LOINC
from cds_service.demo.charts import build_concept
from cds_service.fhir.parsing.relevance import _RawRelevanceProjection
from cds_service.fhir.projections import RelevanceProjection
from tests.support.charts import (
    assess_chart,
    build_empty_chart,
    get_findings_by_code,
    get_score_totals,
)

EXTENSION_BASE_URL = "http://hl7.org/fhir/StructureDefinition/"


def build_response_chart(items, **fields):
    return build_empty_chart().add_answers({}, days_ago=1, item=items, **fields)


def build_total_chart(**fields):
    return build_empty_chart().add_observation("44261-6", None, days_ago=1, **fields)


@pytest.mark.parametrize(
    "chart",
    [
        build_total_chart(valueInteger=0),
        build_total_chart(valueQuantity={"value": 0}),
        build_total_chart(valueString=" 0 "),
        build_total_chart(valueInteger=0, status="corrected"),
        build_total_chart(valueInteger=0, status="Final "),
        build_total_chart(
            valueInteger=0, effectiveDateTime=None, effectivePeriod={"start": "2026-05-01"}
        ),
        build_total_chart(
            valueInteger=0, effectiveDateTime=None, effectiveInstant="2026-05-01T10:00:00.5Z"
        ),
        build_total_chart(
            valueInteger=0, effectiveDateTime=None, effectiveTiming={"event": ["2026-05-01"]}
        ),
        build_total_chart(valueInteger=0, effectiveDateTime="2026-06-01T23:30:00-08:00"),
        build_empty_chart().add_observation("44249-1", 0, days_ago=1),
        build_empty_chart().add_observation(
            "93025-5",
            None,
            days_ago=1,
            component=[{"code": build_concept(LOINC, "44261-6"), "valueInteger": 0}],
        ),
    ],
)
def test_a_total_of_zero_is_read_in_every_representation(chart):
    (score,) = assess_chart(chart).scores
    assert score.total == 0
    assert score.date


@pytest.mark.parametrize(
    ("chart", "is_reported"),
    [
        (build_total_chart(valueInteger=5, status="entered-in-error"), False),
        (build_total_chart(valueInteger=5, status="preliminary"), False),
        (build_total_chart(valueInteger=5, dataAbsentReason={"text": "declined"}), False),
        (build_total_chart(valueInteger=300), True),
        (build_total_chart(valueInteger=5, status="done"), True),
        (build_total_chart(valueInteger=5, status=None), True),
        (build_total_chart(valueString="12 (moderate)"), True),
        (build_total_chart(valueQuantity={"value": 10, "comparator": ">"}), True),
        (build_total_chart(valueQuantity={"value": 12, "unit": "%"}), True),
        (build_total_chart(valueQuantity="twelve"), True),
    ],
)
def test_an_invalid_or_non_final_total_gives_no_score(chart, is_reported):
    assert get_score_totals(chart) == []
    assert ("incompletedata" in get_findings_by_code(chart)) == is_reported


def test_a_malformed_resource_is_reported_and_the_other_resources_are_read():
    chart = build_total_chart(valueQuantity=[]).add_phq9(14, days_ago=3)
    assert get_score_totals(chart) == [("phq-9", 14)]
    assert [gap.resource for gap in assess_chart(chart).gaps] == ["Observation/p1-1"]


def test_the_site_time_zone_determines_the_date_of_a_score(write_overlay):
    content = load_content(write_overlay("site: {time_zone: America/Chicago}"))
    chart = build_total_chart(valueInteger=9, effectiveDateTime="2026-06-02T03:00:00Z")
    assert get_score_totals(chart) == []
    assert get_score_totals(chart, content=content) == [("phq-9", 9)]


def test_undated_panel_members_take_the_panels_date():
    chart = build_empty_chart().add_observation("44260-8", 1, days_ago=0, effectiveDateTime=None)
    chart.add_observation(
        "44249-1", None, days_ago=2, hasMember=[{"reference": "Observation/p1-1"}]
    )
    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"


def test_items_are_found_inside_groups_and_answers():
    inner_item = {"linkId": "phq-2.2", "answer": [{"valueInteger": 2}]}
    outer_item = {"linkId": "phq-2.1", "answer": [{"valueInteger": 1, "item": [inner_item]}]}
    group = {"linkId": "g", "item": [outer_item]}
    assert get_score_totals(build_response_chart([group])) == [("phq-2", 3)]


def build_local_questionnaire(extension_name, url="urn:local:form"):
    option = {
        "valueCoding": {"code": "often"},
        "extension": [{"url": EXTENSION_BASE_URL + extension_name, "valueDecimal": 2}],
    }
    items = [
        {
            "linkId": link_id,
            "type": "choice",
            "code": [{"system": LOINC, "code": code}],
            "answerOption": [option],
        }
        for link_id, code in (("a", "44250-9"), ("b", "44255-8"))
    ]
    return {
        "resourceType": "Questionnaire",
        "id": "q",
        "url": url,
        "status": "active",
        "item": items,
    }


ITEMS_ANSWERED_OFTEN = [
    {"linkId": link_id, "answer": [{"valueCoding": {"code": "often"}}]} for link_id in "ab"
]


@pytest.mark.parametrize("extension_name", ["ordinalValue", "itemWeight"])
def test_answers_are_decoded_through_a_supplied_or_contained_questionnaire(extension_name):
    questionnaire = build_local_questionnaire(extension_name)
    supplied_chart = build_response_chart(ITEMS_ANSWERED_OFTEN, questionnaire="urn:local:form|2")
    contained_chart = build_response_chart(
        ITEMS_ANSWERED_OFTEN, questionnaire="#q", contained=[questionnaire]
    )

    assert get_score_totals(supplied_chart, questionnaire) == [("phq-2", 4)]
    assert get_score_totals(contained_chart) == [("phq-2", 4)]


def test_an_overlay_adds_local_codes_link_ids_and_answer_codes(write_overlay):
    overlay = """
        observations:
          urn:oid:1.2.3: {0123: ham-d-17.total}
        forms:
          urn:local:form: {a: phq-2.1, b: phq-2.2}
        answers:
          phq-2:
            urn:local:answers: {often: 2}
    """
    chart = build_response_chart(ITEMS_ANSWERED_OFTEN, questionnaire="urn:local:form")
    chart.add_observation("x", 21, days_ago=2)
    chart.resources[-1]["code"] = build_concept("urn:oid:1.2.3", "0123")
    assert get_score_totals(chart) == []
    content = load_content(write_overlay(overlay))
    assert get_score_totals(chart, content=content) == [("ham-d-17", 21), ("phq-2", 4)]


def test_an_unmapped_self_harm_answer_is_reported_and_keeps_the_self_harm_finding():
    chart = build_empty_chart().add_phq9(12, days_ago=9, item9=2)
    chart.add_observation(
        "44260-8", None, days_ago=1, valueCodeableConcept=build_concept("urn:local", "0")
    )
    assert get_findings_by_code(chart).keys() >= {"selfharm", "incompletedata"}


def test_the_raw_relevance_projection_has_every_field_of_the_typed_projection():
    assert set(_RawRelevanceProjection.__struct_fields__) == {
        *RelevanceProjection.__struct_fields__,
        "contained",
    }
