"""Third-party FHIR examples and synthetic datasets are read and assessed."""

from datetime import date

import pytest

from cds_service import assess_bundle
from cds_service.application.bundle_assessment import read_chart
from cds_service.assessment import assess
from cds_service.domain.findings.progress import TreatmentStep
from cds_service.schema.assessment import Assessment
from tests.support.third_party_charts import (
    BUNDLE_DATASETS,
    list_bundle_files,
    read_bulk_bundles,
    read_decompressed,
)


def assess_files(paths, **options):
    return assess_bundle(*map(read_decompressed, paths), as_of="2026-01-01", **options)


def list_treatment_step_kinds(assessment):
    steps = (step for finding in assessment.findings for step in finding.next_steps)
    return [step.kind for step in steps if isinstance(step, TreatmentStep)]


def test_the_us_core_example_is_one_phq9_of_12(shared_directory):
    result = assess_files(list_bundle_files(shared_directory, "us-core"))
    assert [(score.instrument, score.total) for score in result.scores] == [("phq-9", 12)]
    assert result.notes == result.gaps == ()


@pytest.mark.parametrize("prefix", ["questionnaireresponse", "adaptive"])
def test_the_sdc_examples_give_10_and_report_their_stated_13(shared_directory, prefix):
    file_prefixes = (prefix, "questionnaire-sdc", "CodeSystem")
    result = assess_files(
        path
        for path in list_bundle_files(shared_directory, "sdc")
        if path.name.startswith(file_prefixes)
    )
    assert [score.total for score in result.scores] == [10]
    assert "13" in result.notes[0]


def test_a_response_whose_link_ids_do_not_match_its_questionnaire_is_reported(shared_directory):
    result = assess_files(list_bundle_files(shared_directory, "mii-pro"), patient="example")
    assert [score.total for score in result.scores] == [27]
    assert [gap.reason for gap in result.gaps] == ["a form's items are not mapped"]


@pytest.mark.parametrize(
    ("dataset", "expected_count"), list(zip(BUNDLE_DATASETS, (128, 8, 8, 10), strict=True))
)
def test_every_bundle_is_assessed_with_nothing_malformed(shared_directory, dataset, expected_count):
    results = [assess_files([path]) for path in list_bundle_files(shared_directory, dataset)]
    assert len(results) == expected_count
    assert [gap for result in results for gap in result.gaps if "malformed" in gap.reason] == []


@pytest.mark.parametrize(
    ("dataset", "expected_count"), [("bulk-data-server", 100), ("sample-bulk", 13)]
)
def test_patients_without_depression_get_no_card(shared_directory, dataset, expected_count):
    results = [
        assess_bundle(bundle, as_of="2026-01-01")
        for bundle in read_bulk_bundles(shared_directory, dataset)
    ]
    assert len(results) == expected_count
    assert {(result.phase, result.findings) for result in results} == {("none", ())}


@pytest.mark.parametrize(("dataset", "depressed_count"), [("pysynthea", 3), ("smart-synthea", 3)])
def test_orders_with_no_dose_never_make_a_failed_trial(
    content, shared_directory, dataset, depressed_count
):
    paths_with_cards = set()
    for path in list_bundle_files(shared_directory, dataset):
        chart, _ = read_chart([(path.name, read_decompressed(path))], content, date(2026, 1, 1))
        for year in range(1990, 2027):
            result = assess(chart, content, date(year, 1, 1))
            assert Assessment.from_domain(result, content).failed_trials == 0
            assert {"change", "resistant"}.isdisjoint(list_treatment_step_kinds(result))
            if result.course.diagnosis and result.findings:
                paths_with_cards.add(path)
    assert len(paths_with_cards) == depressed_count
