"""The CMS159 measure (depression remission at twelve months): published cases and boundaries."""

import json

import pytest

from cds_service.content.loading import load_content
from cds_service.measures.cms159 import evaluate_measure, list_scan_codes

ICD_10_CM, LOINC = "http://hl7.org/fhir/sid/icd-10-cm", "http://loinc.org"
# Each result is (denominator, excluded, numerator).
NOT_ELIGIBLE, EXCLUDED, NOT_REMITTED, REMITTED = (0, 0, 0), (1, 1, 0), (1, 0, 0), (1, 0, 1)


def evaluate_resources(resources, content):
    return evaluate_measure(
        [json.dumps(resource).encode() for resource in resources], 2025, content
    )


def test_every_published_case_matches_when_subject_references_are_ignored(
    shared_directory, content
):
    files = sorted((shared_directory / "data/fhir/ecqm/cms159").glob("*.json"))
    scan_tokens = [f'"{code}"' for code in (*list_scan_codes(), "44261-6", "89204-2", "Patient")]
    for file in files:
        resources = [entry["resource"] for entry in json.loads(file.read_bytes())["entry"]]
        [report] = [
            resource for resource in resources if resource["resourceType"] == "MeasureReport"
        ]
        counts = {
            population["code"]["coding"][0]["code"]: population["count"]
            for population in report["group"][0]["population"]
        }
        expected = counts["denominator"], counts["denominator-exclusion"], counts["numerator"]
        scanned_resources = [
            resource
            for resource in resources
            if any(token in json.dumps(resource) for token in scan_tokens)
        ]

        assert evaluate_resources(resources, content) == expected, file.name
        assert evaluate_resources(scanned_resources[::-1], content) == expected, file.name
    assert len(files) == 61


def build_codeable_concept(system, code):
    return {"coding": [{"system": system, "code": code}]}


def build_phq9(total, day, system=LOINC, code="44261-6"):
    fields = {
        "code": build_codeable_concept(system, code),
        "effectiveDateTime": day,
        "valueInteger": total,
    }
    return {"resourceType": "Observation", "status": "final"} | fields


def build_condition(code, onset, **fields):
    return {
        "resourceType": "Condition",
        "code": build_codeable_concept(ICD_10_CM, code),
        "onsetDateTime": onset,
    } | fields


def build_status(code):
    return {"coding": [{"code": code}]}


def build_resources(
    *extra_resources,
    encounter_date="2024-03-10",
    index_score=None,
    diagnosis=None,
    **patient_fields,
):
    """Returns a patient's resources. The default follow-up window is 2025-01-09 to 2025-05-09."""
    encounter = {
        "type": [build_codeable_concept("http://www.ama-assn.org/go/cpt", "99213")],
        "period": {"start": encounter_date},
    }
    return [
        {"resourceType": "Patient", "birthDate": "1980-01-01"} | patient_fields,
        {"resourceType": "Encounter", "status": "finished"} | encounter,
        diagnosis or build_condition("F33.1", "2020"),
        index_score or build_phq9(10, encounter_date),
        *extra_resources,
    ]


def build_case(name, expected, *extra_resources, **options):
    return pytest.param(build_resources(*extra_resources, **options), expected, id=name)


CASES = [
    build_case("first day of identification", NOT_REMITTED, encounter_date="2023-11-01"),
    build_case("the day before identification", NOT_ELIGIBLE, encounter_date="2023-10-31"),
    build_case("last day of identification", NOT_REMITTED, encounter_date="2024-10-31"),
    build_case("the day after identification", NOT_ELIGIBLE, encounter_date="2024-11-01"),
    build_case(
        "index seven days before the visit", NOT_REMITTED, index_score=build_phq9(10, "2024-03-03")
    ),
    build_case(
        "index eight days before the visit", NOT_ELIGIBLE, index_score=build_phq9(10, "2024-03-02")
    ),
    build_case("index of 9", NOT_ELIGIBLE, index_score=build_phq9(9, "2024-03-10")),
    build_case("an impossible index", NOT_ELIGIBLE, index_score=build_phq9(300, "2024-03-10")),
    build_case("aged twelve on the index day", NOT_REMITTED, birthDate="2012-03-10"),
    build_case("aged twelve the day after the index day", NOT_ELIGIBLE, birthDate="2012-03-11"),
    build_case("4 on the window's first day", REMITTED, build_phq9(4, "2025-01-09")),
    build_case("4 the day before the window", NOT_REMITTED, build_phq9(4, "2025-01-08")),
    build_case("0 on the window's last day", REMITTED, build_phq9(0, "2025-05-09")),
    build_case("4 the day after the window", NOT_REMITTED, build_phq9(4, "2025-05-10")),
    build_case("5 is not remission", NOT_REMITTED, build_phq9(5, "2025-03-01")),
    build_case("a negative total is not remission", NOT_REMITTED, build_phq9(-1, "2025-03-01")),
    build_case(
        "the last total counts",
        NOT_REMITTED,
        build_phq9(3, "2025-02-01"),
        build_phq9(8, "2025-03-01"),
    ),
    build_case(
        "the higher of two same-day totals counts",
        NOT_REMITTED,
        build_phq9(8, "2025-03-01"),
        build_phq9(3, "2025-03-01"),
    ),
    build_case("the teen form", REMITTED, build_phq9(2, "2025-03-01", code="89204-2")),
    build_case(
        "bipolar by the window's end",
        EXCLUDED,
        build_condition("F31.81", "2025-05-09"),
        build_phq9(2, "2025-03-01"),
    ),
    build_case("bipolar after the window", NOT_REMITTED, build_condition("F31.81", "2025-05-10")),
    build_case(
        "bipolar refuted",
        NOT_REMITTED,
        build_condition("F31.81", "2020", verificationStatus=build_status("refuted")),
    ),
    build_case("death by the window's end", EXCLUDED, deceasedDateTime="2025-05-09"),
    build_case("death after the window", NOT_REMITTED, deceasedDateTime="2025-05-10"),
    build_case(
        "palliative care ended before the period",
        NOT_REMITTED,
        build_condition("Z51.5", "2019", abatementDateTime="2023-10-31"),
    ),
    build_case(
        "palliative care in the period",
        EXCLUDED,
        build_condition("Z51.5", "2019", abatementDateTime="2023-11-01"),
    ),
    build_case(
        "depression resolved since the visit",
        REMITTED,
        build_phq9(2, "2025-03-01"),
        diagnosis=build_condition(
            "F33.1", "2020", clinicalStatus=build_status("resolved"), abatementDateTime="2025"
        ),
    ),
    build_case(
        "recorded at the visit, and resolved on an unknown day",
        REMITTED,
        build_phq9(2, "2025-03-01"),
        diagnosis=build_condition(
            "F33.1", "2020", clinicalStatus=build_status("resolved"), recordedDate="2024-03-10"
        ),
    ),
    build_case(
        "recorded long before, and resolved on an unknown day",
        NOT_ELIGIBLE,
        diagnosis=build_condition("F33.1", "2020", clinicalStatus=build_status("resolved")),
    ),
    build_case(
        "bipolar in remission",
        EXCLUDED,
        build_condition("F31.81", "2020", clinicalStatus=build_status("remission")),
    ),
    build_case(
        "depression abated before the visit",
        NOT_ELIGIBLE,
        diagnosis=build_condition("F33.1", "2020", abatementDateTime="2021"),
    ),
    build_case(
        "malformed resources are ignored",
        REMITTED,
        [],
        {"resourceType": 1},
        build_phq9(3, "soon"),
        build_phq9(2, "2025-03-01"),
    ),
]


@pytest.mark.parametrize(("resources", "expected"), CASES)
def test_each_rule_holds_on_both_sides_of_its_boundary(resources, expected, content):
    assert evaluate_resources(resources, content) == expected


def test_a_site_code_for_the_phq9_total_is_used(write_overlay, content):
    overlay_content = load_content(
        write_overlay("observations:\n  urn:flowsheet:\n    77: phq-9.total\n")
    )
    resources = build_resources(build_phq9(2, "2025-03-01", "urn:flowsheet", "77"))

    assert (
        evaluate_resources(resources, content),
        evaluate_resources(resources, overlay_content),
    ) == (NOT_REMITTED, REMITTED)
