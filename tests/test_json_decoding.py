"""The nesting limits of docs/security.md, through each reader."""

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cds_service import assess_bundle
from cds_service.json_decoding import NestingError, check_nesting
from tests.support.feedback import FEEDBACK_PATH, build_feedback_body
from tests.support.hooks import create_test_client
from tests.support.nesting import build_nested_response, wrap_in_bundles
from tests.support.population import read_csv_rows, run_population_in_process, write_ndjson
from tests.support.processes import run_command

PATIENT = {"resourceType": "Patient", "id": "p1", "birthDate": "1980-02-01"}
UNRELATED_RESOURCES = [
    {"resourceType": resource_type, "code": {"text": "unrelated"}}
    for resource_type in ("Condition", "Observation")
]
JSON_SYNTAX_TEXT = st.text(alphabet='[]{}"\\né')
JSON_VALUES = st.recursive(
    JSON_SYNTAX_TEXT | st.integers(),
    lambda children: st.lists(children) | st.dictionaries(JSON_SYNTAX_TEXT, children),
)
DOCUMENTS = {
    "1000 levels": (build_nested_response(1000), "selfharm"),
    "1001 levels": (build_nested_response(1001), "incompletedata"),
    "5000 levels": (build_nested_response(5000), "incompletedata"),
    "1000 levels in 4 Bundles": (wrap_in_bundles(build_nested_response(1000), 4), "selfharm"),
    "5 Bundles": (wrap_in_bundles(build_nested_response(5), 5), "incompletedata"),
    "2000 Bundles": (wrap_in_bundles(build_nested_response(5), 2000), "incompletedata"),
}
parametrize_documents = pytest.mark.parametrize(
    ("document", "expected"), DOCUMENTS.values(), ids=DOCUMENTS
)


def measure_depth(value):
    if not isinstance(value, list | dict):
        return 0
    children = value.values() if isinstance(value, dict) else value
    return 1 + max(map(measure_depth, children), default=0)


@given(JSON_VALUES)
def test_brackets_and_escapes_in_strings_do_not_change_the_depth(value):
    def encode_at_depth(depth):
        array_count = depth - measure_depth(value)
        # The padding keeps the input above the length at which the check is skipped.
        return ("[" * array_count + json.dumps(value) + "]" * array_count + " ").encode()

    check_nesting(encode_at_depth(1000))
    with pytest.raises(NestingError):
        check_nesting(encode_at_depth(1001))


@parametrize_documents
def test_assess_reads_or_reports_a_nested_record(document, expected):
    findings = assess_bundle(PATIENT, document).findings

    assert [finding.code for finding in findings] == [expected]


@parametrize_documents
def test_population_reads_or_reports_a_nested_record(document, expected, tmp_path):
    source = write_ndjson(tmp_path / "export", PATIENT, *UNRELATED_RESOURCES, document.encode())

    run_population_in_process(source, tmp_path / "output", "--as-of", date.today())

    assert [row["findings"] for row in read_csv_rows(tmp_path / "output/patients.csv")] == [
        expected
    ]


def test_mappings_profile_reads_or_reports_a_nested_record(tmp_path):
    records = [build_nested_response(depth).encode() for depth in (1000, 5000)]
    source = write_ndjson(tmp_path / "export", PATIENT, *UNRELATED_RESOURCES, *records)

    result = run_command("mappings", "profile", source, cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    assert "nested too deeply" in result.stdout


def test_a_document_that_the_parser_cannot_finish_is_refused_with_the_limit():
    with pytest.raises(ValueError, match="the limit is 1,000 levels"):
        assess_bundle(PATIENT, build_nested_response(2_000_000))


@pytest.mark.parametrize(("depth", "expected_status"), [(1000, 200), (1001, 400)])
def test_feedback_is_accepted_to_1000_levels(depth, expected_status):
    body = build_feedback_body({"uuid": "card"}, overrideReason={"extension": {"value": "ARRAYS"}})
    array_count = depth - measure_depth(body)
    text = json.dumps(body).replace('"ARRAYS"', "[" * array_count + "]" * array_count)

    assert create_test_client().post(FEEDBACK_PATH, data=text).status_code == expected_status
