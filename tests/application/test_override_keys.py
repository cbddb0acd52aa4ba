"""Pins version 2 override keys. If a literal changes, stored overrides stop matching."""

from datetime import date

import pytest
from msgspec import json

from cds_service.application.hooks.override_keys import OverrideKeyBuilder
from cds_service.domain.chart import Answer, Chart, Draft, Prescription
from cds_service.domain.findings.progress import ProgressBasis
from cds_service.domain.findings.safety_issues import DuplicateReuptakeInhibitor
from cds_service.domain.findings.self_harm import LatestRecord, SelfHarmHistory
from cds_service.domain.results import Finding
from cds_service.domain.values import Interval, PartialDate
from cds_service.workers.assessment_request import AssessmentRequest
from tests.support.charts import TODAY, build_treated_chart
from tests.support.orders import assess_drafts

AUDIENCE = "0123456789abcdef"
DAY = date(2026, 3, 1)


def build_key_inputs(number_type):
    """Returns a finding, a chart and drafts by finding code, with numbers of `number_type`."""
    daily_mg, answer_value = number_type(50), number_type(1)
    basis = ProgressBasis("change", ("phq-9", 17, DAY), None, (("sertraline", daily_mg),))
    duplicate = DuplicateReuptakeInhibitor(
        ingredients=("sertraline", "fluoxetine"), includes_herbal=False
    )
    draft = Draft(
        "d", is_selected=True, prescription=Prescription("sertraline", "d", None, daily_mg=daily_mg)
    )
    history = SelfHarmHistory((LatestRecord("answer", "phq-9", DAY),), record_count=1)
    answer = Answer(
        "phq-9.9", Interval(answer_value, answer_value), PartialDate(DAY, DAY), "Observation/a"
    )
    return {
        "progress": (Finding("progress", "warning", (basis,), ()), Chart("p1"), ()),
        "duplicate": (Finding("duplicate", "warning", (duplicate,), ()), Chart("p1"), (draft,)),
        "selfharm": (
            Finding("selfharm", "warning", (history,), ()),
            Chart("p1", answers=(answer,)),
            (),
        ),
    }


@pytest.mark.parametrize("number_type", [int, float])
@pytest.mark.parametrize(
    ("code", "expected_key"),
    [
        ("progress", "01234567-349c-400c-90e6"),
        ("duplicate", "01234567-ae4d-4e2c-8394"),
        ("selfharm", "01234567-e4e2-4879-bee8"),
    ],
)
def test_key_is_pinned_and_equal_for_equal_numbers(content, code, expected_key, number_type):
    finding, chart, drafts = build_key_inputs(number_type)[code]

    key_builder = OverrideKeyBuilder(AUDIENCE, chart, drafts, (), content)

    assert key_builder.build_card_key(finding) == expected_key


def test_key_is_unchanged_by_the_json_round_trip_to_a_worker(content):
    _, chart, drafts = build_key_inputs(int)["duplicate"]
    request = AssessmentRequest(chart, TODAY, drafts)
    assessment = assess_drafts(
        build_treated_chart(days_ago=70).add_phq9(17, days_ago=3).add_phq9(8, days_ago=100, item9=1)
    )

    def build_keys(request, assessment):
        key_builder = OverrideKeyBuilder(
            AUDIENCE, request.chart, request.drafts, assessment.course.current_drugs, content
        )
        return {
            (finding.code, scope): key_builder.build_key(finding, scope)
            for finding in assessment.findings
            for scope in key_builder.list_scopes(finding)
        }

    keys = build_keys(request, assessment)
    decoded_values = (
        json.decode(json.encode(value), type=type(value)) for value in (request, assessment)
    )

    assert keys.keys() >= {("progress", "drafted"), ("progress", "current")}
    assert build_keys(*decoded_values) == keys
