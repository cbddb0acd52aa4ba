"""No logic reads card wording: an overlay that replaces all of it changes only text."""

import re

import pytest
from msgspec import json

from cds_service.advice.rendering.facts_text import render_facts
from cds_service.advice.rendering.finding_text import render_finding
from cds_service.content.loading import load_content
from cds_service.demo.patients import build_demo_patients
from cds_service.demo.trained import add_demo_models, build_trained_model_patients
from cds_service.domain.results import Assessment
from cds_service.population.assessment.next_steps import list_next_steps
from cds_service.population.assessment.worklist_reasons import (
    WORKLIST_REASONS,
    list_worklist_reasons,
)
from tests.support.charts import TODAY
from tests.support.orders import assess_drafts
from tests.support.population import list_chart_resources, read_csv_rows, write_ndjson
from tests.support.processes import run_command
from tests.support.rewording import WORDING_STYLES, write_reworded_overlay
from tests.support.seeded_charts import build_seeded_chart
from tests.support.varied_charts import (
    build_recovered_chart,
    build_varied_drugs_chart,
    build_varied_forms_chart,
)

SEEDED_CHART_COUNT = 300


@pytest.fixture(scope="module")
def content(content):
    """The shipped content with the demo's models, for `treatmentchoice` and `prognosis`."""
    return add_demo_models(content)


@pytest.fixture(scope="module", params=WORDING_STYLES)
def overlay_directory(request, content, tmp_path_factory):
    # Two paragraphs and no bold markers, so that no logic can rely on either.
    return write_reworded_overlay(
        tmp_path_factory.mktemp("overlay"), content, request.param, text="Lorem\n\nipsum"
    )


@pytest.fixture(scope="module")
def charts_with_drafts():
    varied_charts = [
        build_varied_drugs_chart(),
        build_varied_forms_chart(),
        build_recovered_chart(),
    ]
    return [
        *((chart, [chart.build_named_draft("phenelzine 15 mg")]) for chart in varied_charts),
        *((patient.chart, patient.drafts) for patient in build_demo_patients(TODAY)),
        *((patient.chart, patient.drafts) for patient in build_trained_model_patients(TODAY)),
        *map(build_seeded_chart, range(SEEDED_CHART_COUNT)),
    ]


@pytest.fixture(scope="module")
def assessments(charts_with_drafts, content):
    return assess_charts(charts_with_drafts, content)


def assess_charts(charts_with_drafts, content):
    """Assesses each chart as `patient-view` does, and again as an order hook does."""
    return [
        assess_drafts(chart, *selected_drafts, content=content)
        for chart, drafts in charts_with_drafts
        for selected_drafts in ((), drafts)
    ]


def count_worklist_steps(assessment, content):
    texts = [render_finding(finding, content) for finding in assessment.findings]
    assert [len(text.next_steps) for text in texts] == [
        len(finding.next_steps) for finding in assessment.findings
    ]
    return len(list_next_steps(assessment, texts, content))


def test_the_charts_give_every_finding_code_and_worklist_reason(assessments, content):
    codes = {finding.code for assessment in assessments for finding in assessment.findings}
    reasons = {*list_worklist_reasons(assessment, content) for assessment in assessments}
    service_codes = {*service.findings for service in content.services.values()}

    assert codes == service_codes
    assert reasons == set(WORKLIST_REASONS)


def test_rewording_changes_no_finding_worklist_reason_or_step(
    assessments, charts_with_drafts, content, overlay_directory
):
    reworded_content = add_demo_models(load_content(overlay_directory))
    reworded_assessments = assess_charts(charts_with_drafts, reworded_content)

    for expected, actual in zip(assessments, reworded_assessments, strict=True):
        assert actual.findings == expected.findings
        assert list_worklist_reasons(actual, reworded_content) == list_worklist_reasons(
            expected, content
        )
        assert count_worklist_steps(actual, reworded_content) == count_worklist_steps(
            expected, content
        )
        for finding in actual.findings:
            assert "Lorem" in render_finding(finding, reworded_content).summary


@pytest.fixture(scope="module")
def run_population(tmp_path_factory):
    """Returns a function that runs `population`.

    It returns the decisions in `patients.csv`, the worklist's order and whether it is reworded.
    """
    charts = [build_seeded_chart(seed)[0] for seed in range(SEEDED_CHART_COUNT)]
    for chart in charts:
        for index, resource in enumerate(chart.resources):
            resource["id"] = f"{chart.id}-{index}"
    export_directory = write_ndjson(
        tmp_path_factory.mktemp("export"), *list_chart_resources(*charts)
    )

    def run_and_read_results(**environment):
        output_directory = tmp_path_factory.mktemp("output")
        arguments = ["population", export_directory, "--out", output_directory, "--as-of", TODAY]
        process = run_command(*arguments, CDS_BATCH_PROCESSES="1", **environment)
        assert process.returncode == 0, process.stderr
        rows = read_csv_rows(output_directory / "patients.csv")
        report = (output_directory / "report.html").read_text()
        decisions = [
            [row[column] for column in ("patient", "findings", "urgency", "reasons")]
            for row in rows
        ]
        return decisions, re.findall(r"seeded-\d+", report), "Lorem" in report

    return run_and_read_results


def test_rewording_changes_neither_the_worklist_nor_its_order(run_population, overlay_directory):
    expected_decisions, expected_order, _ = run_population()

    decisions, order, is_reworded = run_population(CDS_SITE=str(overlay_directory))

    assert is_reworded
    assert len(order) > SEEDED_CHART_COUNT / 2
    assert (decisions, order) == (expected_decisions, expected_order)


def test_stable_values_distinguish_the_same_findings_as_facts(assessments, content):
    pairs = {
        (finding.stable_values, (finding.code, finding.indicator, render_facts(finding, content)))
        for assessment in assessments
        for finding in assessment.findings
    }

    assert len({values for values, _ in pairs}) == len({facts for _, facts in pairs}) == len(pairs)


def test_typed_findings_survive_the_json_round_trip_to_a_worker(assessments):
    for assessment in assessments:
        assert json.decode(json.encode(assessment), type=Assessment) == assessment
