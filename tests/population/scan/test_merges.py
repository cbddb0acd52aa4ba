"""A merged patient has one row, under the surviving id."""

import json
from datetime import date, timedelta

import pytest

from cds_service.demo.charts import SimulatedChart, build_bundle, build_concept
from cds_service.fhir.parsing.identifiers import find_record_number
from cds_service.population import plan
from cds_service.population.assessment.chart_loading import iter_charts
from tests.support.population import (
    TODAY,
    read_csv_rows,
    read_summary_json,
    run_population_in_process,
    write_ndjson,
)


@pytest.fixture(autouse=True)
def _use_many_partitions(monkeypatch):
    monkeypatch.setattr(plan, "_MIN_STEP_BYTES", 200)


def build_patient(patient_id, *links, **fields):
    """Returns a Patient. Each of `links` is a link type and a patient id, as in `replaces a`."""
    pairs = map(str.split, links)
    return SimulatedChart(TODAY, patient_id).patient | {
        "identifier": [{"type": {"text": "MRN"}, "value": f"MRN-{patient_id}"}],
        "link": [
            {"type": link_type, "other": {"reference": f"Patient/{target_id}"}}
            for link_type, target_id in pairs
        ],
        **fields,
    }


def build_deletion(url):
    entry = {"request": {"method": "DELETE", "url": url}}
    return {"resourceType": "Bundle", "type": "transaction", "entry": [entry]}


RECORDS = [
    *SimulatedChart(TODAY, "a")
    .add_condition("F32.1", days_ago=60)
    .add_observation("44260-8", 2, days_ago=3)
    .resources,
    *SimulatedChart(TODAY, "b").add_phq9(18, days_ago=3).resources,
]
VERSION_1, VERSION_2 = ({"meta": {"versionId": number}} for number in "12")
MERGES = {
    "both sides": ([build_patient("a", "replaced-by b"), build_patient("b", "replaces a")], "b"),
    "replaced-by alone": ([build_patient("a", "replaced-by b"), build_patient("b")], "b"),
    "replaces alone": ([build_patient("a"), build_patient("b", "replaces a")], "b"),
    "retired Patient absent": ([build_patient("b", "replaces a")], "b"),
    "retired Patient deleted": (
        [build_patient("a"), build_patient("b", "replaces a"), build_deletion("Patient/a")],
        "b",
    ),
    "chain": (
        [build_patient("a", "replaced-by b"), build_patient("b"), build_patient("c", "replaces b")],
        "c",
    ),
    "cycle": ([build_patient("a", "replaced-by b"), build_patient("b", "replaced-by a")], "a"),
    "merged in the later version": (
        [
            build_patient("a", **VERSION_1),
            build_patient("a", "replaced-by b", **VERSION_2),
            build_patient("b"),
        ],
        "b",
    ),
}


def run_export(tmp_path, *resources, options=()):
    source = write_ndjson(tmp_path / "export", *resources)
    result = run_population_in_process(source, tmp_path / "out", *options)
    assert result.exit_code == 0, result.output
    return read_csv_rows(tmp_path / "out/patients.csv")


@pytest.mark.parametrize("name", MERGES)
def test_all_records_reach_the_survivors_row(name, tmp_path, content):
    patients, survivor_id = MERGES[name]

    (row,) = run_export(tmp_path, *RECORDS, *patients)

    assert (row["patient"], row["record_number"]) == (survivor_id, f"MRN-{survivor_id}")
    assert (row["phase"], row["score"], row["urgency"]) == ("acute", "18", "critical")
    assert "incompletedata" not in row["findings"]
    assert read_summary_json(tmp_path / "out")["patients"] == 1
    (chart,) = iter_charts(tmp_path / "export", content)
    assert (chart.patient_id, len(chart.answers), len(chart.diagnoses)) == (survivor_id, 2, 1)


@pytest.mark.parametrize(
    "versions",
    [
        [build_patient("a", "seealso b")],
        [build_patient("a", "refer b")],
        [build_patient("a", "replaced-by a")],
        [build_patient("a", "replaced-by b", **VERSION_1), build_patient("a", **VERSION_2)],
        [build_patient("a", "replaced-by c"), build_deletion("Patient/c")],
    ],
    ids=["seealso", "refer", "itself", "undone", "survivor deleted"],
)
def test_links_other_than_a_current_replacement_merge_nothing(versions, tmp_path):
    rows = run_export(tmp_path, *RECORDS, *versions, build_patient("b"))

    assert [(row["patient"], row["score"]) for row in rows] == [("a", ""), ("b", "18")]


def test_a_link_by_full_url_is_resolved_within_its_bundle(tmp_path):
    link = {"type": "replaced-by", "other": {"reference": "urn:uuid:1"}}
    document = build_bundle(
        [build_patient("b"), build_patient("a", link=[link]), *RECORDS], "collection"
    )
    document["entry"][0]["fullUrl"] = "urn:uuid:1"

    (row,) = run_export(tmp_path, document)

    assert (row["patient"], row["phase"], row["urgency"]) == ("b", "acute", "critical")


@pytest.mark.parametrize("slice_step", [1, -1])
def test_cms159_joins_the_index_encounter_to_the_survivors_follow_up(slice_step, tmp_path):
    retired_chart = (
        SimulatedChart(date(2024, 3, 1), "a")
        .add_condition("F32.1", days_ago=9)
        .add_phq9(18, days_ago=0)
    )
    encounter = {
        "status": "finished",
        "type": [build_concept("http://www.ama-assn.org/go/cpt", "99213")],
        "period": {"start": "2024-03-01", "end": "2024-03-01"},
    }
    follow_up_chart = SimulatedChart(date(2025, 3, 1), "b").add_phq9(3, days_ago=0)
    # The retired record's birth date would leave the patient out of the denominator.
    patients = [build_patient("a", "replaced-by b", birthDate="2020-01-01"), build_patient("b")]
    resources = [
        *patients[::slice_step],
        *retired_chart.add_resource("Encounter", encounter).resources,
    ]

    run_export(tmp_path, *resources, *follow_up_chart.resources, options=("--measure-year", 2025))

    assert read_csv_rows(tmp_path / "out/cms159.csv") == [
        {"patient": "b", "denominator": "1", "excluded": "0", "numerator": "1"}
    ]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"use": "old"}, "second"),
        ({"period": {"end": str(date.today() - timedelta(1))}}, "second"),
        ({"period": {"end": "2019"}}, "second"),
        ({"period": {"end": "last year"}}, "second"),
        ({"period": {"end": str(date.today() + timedelta(1))}}, "first"),
        ({"period": {"end": "9999-12-31"}}, "first"),
        ({"period": {"start": "2019"}, "use": "usual"}, "first"),
    ],
)
def test_the_record_number_is_never_old_or_expired(fields, expected):
    first_identifier, second_identifier = (
        {"type": {"text": "MRN"}, "value": value} for value in ("first", "second")
    )

    patient_json = json.dumps(
        {"identifier": [first_identifier | fields, second_identifier]}
    ).encode()

    assert find_record_number(patient_json) == expected


def test_a_survivor_that_the_export_lacks_has_the_retired_record_number(tmp_path):
    rows = run_export(tmp_path, *RECORDS[:2], build_patient("a", "replaced-by b"))

    assert [(row["patient"], row["record_number"]) for row in rows] == [("b", "MRN-a")]


@pytest.mark.parametrize(
    ("subject_hosts", "link_host", "expected"),
    [
        ({"a": "one", "b": "one"}, "one", [("b", "18", "critical")]),
        ({"a": "one", "b": "one"}, "two", [("a", "", "critical"), ("b", "18", "info")]),
        ({"a": "one", "b": "two"}, "one", [("a", "", "critical"), ("b", "18", "info")]),
    ],
)
def test_an_absolute_link_must_have_the_subjects_base(subject_hosts, link_host, expected, tmp_path):
    def build_reference(host, patient_id):
        return {"reference": f"https://{host}.example/r4/Patient/{patient_id}"}

    link = {"type": "replaced-by", "other": build_reference(link_host, "b")}
    records = [
        record | {"subject": build_reference(host, patient_id)}
        for patient_id, host in subject_hosts.items()
        for record in RECORDS
        if record["subject"]["reference"] == f"Patient/{patient_id}"
    ]

    rows = run_export(tmp_path, *records, build_patient("a", link=[link]), build_patient("b"))

    assert [(row["patient"], row["score"], row["urgency"]) for row in rows] == expected
