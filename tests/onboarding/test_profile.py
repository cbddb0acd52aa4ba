"""`mappings profile` reports on a source and drafts an overlay for its unmapped codes."""

import json
from datetime import date

import pytest
import requests
import yaml
from hypothesis import given, strategies

from cds_service.content.loading import load_content
from cds_service.content.terminology import LOINC
from cds_service.demo.charts import SimulatedChart
from cds_service.domain.errors import ContentError
from cds_service.onboarding.draft_overlay import render_draft, write_draft
from cds_service.onboarding.overlay_checks import review_overlay
from cds_service.onboarding.unmapped_codes import find_unmapped_codes
from tests.support.card_rules import assert_valid_cards
from tests.support.charts import (
    PERLIS_MODEL_ID,
    QIDS_16,
    SERTRALINE_100,
    TODAY,
    build_empty_chart,
    build_perlis_chart,
    get_score_totals,
)
from tests.support.flowsheets import (
    DRUG_SYSTEM,
    FLOWSHEET_SYSTEM,
    accept_suggestions,
    add_flowsheet_row,
    build_flowsheet_chart,
    build_local_concept,
    write_charts_ndjson,
)
from tests.support.hooks import create_test_client, request_cards
from tests.support.processes import COMMAND, reserve_port, run_command, start_process


def build_draft_overlay(content, *resources):
    raw_resources = [json.dumps(resource).encode() for resource in resources]
    return render_draft(find_unmapped_codes(raw_resources, content).candidates, content)


def parse_draft(draft):
    return yaml.load(draft, yaml.BaseLoader) or {}


def test_a_reviewed_draft_gives_a_flowsheet_chart_the_cards_of_standard_codes(tmp_path, content):
    chart = build_flowsheet_chart(date.today())
    export_path = write_charts_ndjson(tmp_path / "export.ndjson", chart)
    client = create_test_client(content)
    unmapped_cards = request_cards(client, chart.build_hook_request())
    assert unmapped_cards["selfharm"]["indicator"] == "warning"

    profile_result = run_command("mappings", "profile", export_path, cwd=tmp_path)
    assert "With a finding: 0" in profile_result.stdout, profile_result.stderr
    overlay = tmp_path / "site" / "mappings" / "local.yaml"
    overlay.parent.mkdir(parents=True)
    overlay.write_text(accept_suggestions((tmp_path / "mappings-draft.yaml").read_text()))
    site_directory, port = str(tmp_path / "site"), reserve_port()
    check_result = run_command("mappings", "check", CDS_SITE=site_directory)
    assert (check_result.returncode, check_result.stderr) == (0, "")

    serve_command = [*COMMAND, "serve", "--no-auth", "--port", port]
    with start_process(serve_command, tmp_path / "log", port, CDS_SITE=site_directory):
        url = f"http://127.0.0.1:{port}/cds-services/depression-patient-view"
        cards = requests.post(url, json=chart.build_hook_request(), timeout=60).json()["cards"]
    assert_valid_cards({"cards": cards})
    standard_code_chart = (
        SimulatedChart(date.today())
        .add_condition("F33.1", days_ago=60)
        .add_drug(SERTRALINE_100, days_ago=60)
        .add_phq9(18, days_ago=60, item9=0)
        .add_phq9(17, days_ago=3, item9=2)
    )
    expected_cards = request_cards(client, standard_code_chart.build_hook_request())
    assert expected_cards["selfharm"]["indicator"] == "critical"
    assert [(card["summary"], card["detail"]) for card in cards] == [
        (card["summary"], card["detail"]) for card in expected_cards.values()
    ]


def test_no_line_of_a_draft_loads_until_it_is_reviewed(content, write_overlay):
    draft = build_draft_overlay(content, *build_flowsheet_chart(TODAY).resources)
    suggestion_lines = [
        line for line in draft.splitlines() if "REVIEW " in line and "?" not in line
    ]
    assert len(suggestion_lines) == 4
    for line in suggestion_lines:
        overlay = write_overlay(accept_suggestions(draft).replace(accept_suggestions(line), line))
        with pytest.raises(ContentError, match=r"line \d+"):
            load_content(overlay)
        with pytest.raises(ContentError, match=r"line \d+.*has not been reviewed"):
            review_overlay(overlay)


def test_the_report_counts_the_patients_that_each_model_can_score(tmp_path):
    sparse_chart = (
        SimulatedChart(TODAY, "p2")
        .add_condition("F32.1", days_ago=5)
        .add_form("qids-sr", QIDS_16, days_ago=5)
    )
    healthy_chart = SimulatedChart(TODAY, "p3")
    export_path = write_charts_ndjson(
        tmp_path / "export.ndjson", build_perlis_chart(), sparse_chart, healthy_chart
    )

    report = run_command("mappings", "profile", export_path, "--as-of", TODAY, cwd=tmp_path).stdout

    assert "Patients: 3" in report
    assert "With a score on: qids-sr 2" in report
    assert f"{PERLIS_MODEL_ID}\n  Applies to 2: an estimate for 1, only a range for 1" in report
    assert "education_years 1" in report
    assert not (tmp_path / "mappings-draft.yaml").exists()


def test_the_report_shows_a_misspelt_resource_type(tmp_path):
    chart = build_flowsheet_chart(TODAY)
    chart.resources[-1]["resourceType"] = "observation"
    export_path = write_charts_ndjson(tmp_path / "export.ndjson", chart)

    assert run_command("mappings", "profile", export_path, cwd=tmp_path).stdout.startswith(
        "Resources: Observation 7, Condition 1, MedicationRequest 1, Patient 1, observation 1\n"
    )


def test_a_source_with_no_patient_is_refused(tmp_path):
    result = run_command("mappings", "profile", tmp_path)

    assert (result.returncode, result.stdout) == (2, "")
    assert str(tmp_path) in result.stderr


def test_a_response_is_mapped_by_a_questionnaire_that_follows_it(content, write_overlay):
    url = "https://example.org/Questionnaire/77"
    items = [{"linkId": f"x{number}00", "text": f"Question {number}"} for number in range(1, 17)]
    questionnaire = {"resourceType": "Questionnaire", "url": url, "title": "QIDS-SR", "item": items}
    answers = {item["linkId"]: value for item, value in zip(items, QIDS_16, strict=True)}
    chart = build_empty_chart().add_answers(answers, days_ago=1, questionnaire=f"{url}|2")

    draft = build_draft_overlay(content, *chart.resources, questionnaire)

    assert get_score_totals(chart) == []
    site_content = load_content(write_overlay(accept_suggestions(draft)))
    assert get_score_totals(chart, content=site_content) == [("qids-sr", 16)]


def test_a_local_answer_to_a_standard_question_is_drafted_once(content):
    answer = build_local_concept("urn:oid:1.2.3", "B", "1 - Varios días")
    chart = build_empty_chart()
    for code in ("44260-8", "44250-9"):
        chart.add_observation(code, None, days_ago=1, valueCodeableConcept=answer)

    assert parse_draft(build_draft_overlay(content, *chart.resources)) == {
        "answers": {"phq-9": {"urn:oid:1.2.3": {"B": "REVIEW 1"}}}
    }


def test_free_text_answers_are_excluded_from_the_draft(content):
    chart = build_empty_chart().add_observation("44260-8", "told Dr Quillfeather so", days_ago=1)

    assert "quillfeather" not in build_draft_overlay(content, *chart.resources).lower()


def test_a_category_code_beside_the_row_is_not_drafted(content):
    code = build_local_concept(FLOWSHEET_SYSTEM, "7", "PHQ-9 total")
    code["coding"].append({"system": LOINC, "code": "8716-3"})
    chart = build_empty_chart().add_resource("Observation", {"code": code, "valueInteger": 44})
    draft = build_draft_overlay(content, *chart.resources)

    assert parse_draft(draft) == {"observations": {FLOWSHEET_SYSTEM: {"7": "REVIEW phq-9.total"}}}
    assert "CAUTION: it should run from 0 to 27" in draft


def test_a_code_with_conflicting_names_gets_no_guess(content):
    chart = build_empty_chart()
    add_flowsheet_row(chart, "7", "PHQ-9 total", days_ago=1)
    add_flowsheet_row(chart, "7", "GAD-7 total", days_ago=2)

    draft = parse_draft(build_draft_overlay(content, *chart.resources))

    assert draft["observations"][FLOWSHEET_SYSTEM] == {"7": "REVIEW ?"}


def test_a_contained_medication_is_drafted(content):
    drug = {
        "resourceType": "Medication",
        "id": "m",
        "code": build_local_concept(DRUG_SYSTEM, "9", "ESCITALOPR 10 MG"),
    }
    chart = build_empty_chart().add_resource("MedicationRequest", {"contained": [drug]})

    assert parse_draft(build_draft_overlay(content, *chart.resources))["medications"] == {
        DRUG_SYSTEM: {"9": {"ingredient": "REVIEW escitalopram", "mg": "10"}}
    }


@given(system=strategies.text(), code=strategies.text(min_size=1), name=strategies.text())
def test_any_code_or_name_stays_text_in_the_draft(content, system, code, name):
    observation = {
        "resourceType": "Observation",
        "code": build_local_concept(system, code, f"PHQ-9 {name}"),
    }

    draft = parse_draft(build_draft_overlay(content, observation))

    assert {key: list(codes) for key, codes in draft["observations"].items()} == {system: [code]}
    assert draft.keys() == {"observations"}


def test_a_draft_never_overwrites_an_edited_file(tmp_path):
    path = tmp_path / "draft.yaml"
    path.write_text("half reviewed")

    assert write_draft("new", path) == write_draft("new", path) == tmp_path / "draft-2.yaml"
    assert path.read_text() == "half reviewed"
