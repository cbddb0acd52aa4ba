"""Validation of the resources that Save writes, and the references between them."""

from unittest.mock import Mock
from uuid import uuid4

import pytest

from cds_service import assessment
from cds_service.application.smart import submission_resources
from cds_service.application.smart.sessions import LaunchContext
from cds_service.forms.definitions import get_forms
from cds_service.logs import JsonFormatter
from cds_service.web.demo.patient_repository import MemoryEhr
from tests.support.app_pages import PERLIS_FORM_VALUES, build_incomplete_chart, extract_text

ANSWERS = PERLIS_FORM_VALUES | {"phq-9.total": "12"}
RESOURCE_TYPES = [*["QuestionnaireResponse"] * 3, "Observation", "RiskAssessment"]
EPIC_ID = "eJzlzKe3KPzAV5TtkxmNivQ3" * 3 + "-_.B"


@pytest.fixture
def set_launch_context(monkeypatch):
    def set_context(user, encounter):
        def build_context(patient, *_):
            return LaunchContext(patient, user, encounter)

        monkeypatch.setattr("cds_service.web.demo.app.LaunchContext", build_context)

    return set_context


def test_an_invalid_last_resource_stops_every_write(open_page, monkeypatch, caplog):
    build_risk = submission_resources.build_risk_assessment

    def build_invalid_risk(*arguments):
        return build_risk(*arguments) | {"occurrenceDateTime": "Quillfeather"}

    page = open_page(build_incomplete_chart())
    resources_before = list(page.chart.resources)
    with monkeypatch.context() as patch:
        patch.setattr(submission_resources, "build_risk_assessment", build_invalid_risk)
        response = page.post_form(ANSWERS, "save")

    assert response.status_code == 500
    assert page.chart.resources == resources_before
    assert "Not saved: the app built invalid FHIR" in extract_text(response.text)
    assert "Nothing was written. Your answers are still here." in extract_text(response.text)
    assert 'value="14"' in response.text
    log = "".join(map(JsonFormatter().format, caplog.records)) + caplog.text
    assert "RiskAssessment.occurrenceDateTime" in log
    assert "Quillfeather" not in log + response.text
    assert [resource["resourceType"] for resource in page.save_answers(ANSWERS)] == RESOURCE_TYPES


@pytest.mark.parametrize(
    ("resource_id", "user", "encounter"),
    [
        pytest.param(EPIC_ID, f"Practitioner/{EPIC_ID}", EPIC_ID, id="over 64 characters"),
        pytest.param("e" * 300, f"Practitioner/{'e' * 300}", "e" * 300, id="over 255 characters"),
        pytest.param("a_b~é+=:@", "PractitionerRole/a_b|c", "1 2^3", id="non-FHIR characters"),
        pytest.param("p", "https://other.example/Practitioner/7", "e", id="absolute fhirUser"),
        pytest.param("p", "Practitioner/7", None, id="no encounter"),
    ],
)
def test_ids_from_the_ehr_do_not_fail_a_save_or_its_correction(
    open_page, set_launch_context, resource_id, user, encounter
):
    set_launch_context(user, encounter)
    page = open_page(build_incomplete_chart(patient_id=resource_id))

    resources = page.save_answers(ANSWERS)

    assert [resource["resourceType"] for resource in resources] == RESOURCE_TYPES
    expected_encounter = encounter and {"reference": f"Encounter/{encounter}"}
    for resource in resources:
        assert resource["subject"] == {"reference": f"Patient/{resource_id}"}
        assert resource.get("encounter") == expected_encounter
    response, observation = resources[2:4]
    assert response["author"] == {"reference": user}

    response["id"] = observation["id"] = resource_id
    source = f"QuestionnaireResponse/{resource_id}"
    observation["derivedFrom"] = [{"reference": source}]
    page.reload_html()
    correction = page.save_answers({"phq-9.total": "13", "replaces.phq-9": source})[0]
    assert [tag["code"] for tag in correction["meta"]["tag"]] == [source]


def test_every_question_can_be_saved(open_page, content):
    def get_lowest_answer(question):
        return next(iter(question.options), None) or f"{question.spec.range[0]:g}"

    forms = [form for form in get_forms(content).values() if form.questions]
    answers = {}
    for form in forms:
        scales = content.instruments[form.id].scales if form.id in content.instruments else {}
        # An entered score could contradict the items.
        items = {
            name: question
            for name, question in form.questions.items()
            if name.partition(".")[2] not in scales
        }
        for name, question in (items or form.questions).items():
            answers[name] = get_lowest_answer(question)

    resources = open_page(build_incomplete_chart()).save_answers(answers)

    assert sum("questionnaire" in resource for resource in resources) == len(forms)


@pytest.mark.parametrize("score", ["0.000001", "41.123456"])
def test_a_score_with_six_decimal_places_can_be_saved(open_page, score):
    response, observation, *_ = open_page(build_incomplete_chart()).save_answers(
        {"sf-12.pcs": score}
    )

    assert response["item"][0]["answer"] == [{"valueDecimal": float(score)}]
    assert observation["valueQuantity"]["value"] == float(score)


def test_a_save_runs_one_assessment(open_page, monkeypatch):
    page = open_page(build_incomplete_chart())
    # `assess` calls this once, whichever module calls `assess`.
    restrict_chart_to_date = Mock(wraps=assessment.restrict_chart_to_date)
    monkeypatch.setattr(assessment, "restrict_chart_to_date", restrict_chart_to_date)

    assert page.post_form(ANSWERS, "save").status_code == 303
    assert restrict_chart_to_date.call_count == 1


@pytest.mark.parametrize("returns_id", [True, False])
def test_a_written_resource_refers_only_to_ids_that_the_ehr_returned(
    open_page, monkeypatch, returns_id
):
    resources, references = [], []

    def create_resource(_, resource, is_retry):
        resources.append(resource)
        references.append(f"{resource['resourceType']}/{uuid4()}" if returns_id else "")
        return references[-1]

    page = open_page(build_incomplete_chart())
    monkeypatch.setattr(MemoryEhr, "create_resource", create_resource)
    page.save_answers(ANSWERS)

    *_, observation, risk = resources
    chart_references = {f"{item['resourceType']}/{item['id']}" for item in page.chart.resources}
    chart_references.add(f"Patient/{page.chart.id}")
    new_basis = {link["reference"] for link in risk["basis"]} - chart_references
    # The model reads the two history forms, and not the PHQ-9.
    assert new_basis == (set(references[:2]) if returns_id else set())
    assert observation.get("derivedFrom") == (
        [{"reference": references[2]}] if returns_id else None
    )
