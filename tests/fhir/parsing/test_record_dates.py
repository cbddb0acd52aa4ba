"""An impossible date never excludes a record, and never counts as evidence of recovery."""

from datetime import timedelta

import pytest

from cds_service import assess_bundle
from tests.support.charts import (
    SERTRALINE_50,
    TODAY,
    assess_chart,
    build_diagnosed_chart,
    build_empty_chart,
    get_findings_by_code,
)
from tests.support.orders import get_order_findings

YESTERDAY, LAST_WINTER = "2026-05-31T10:00:00Z", "2026-01-10T10:00:00Z"
IMPOSSIBLE_DATES = ["2962-05-31T10:00:00Z", "1926-05-31", "2026-02-30", "31/05/2026", "0001-01-01"]


@pytest.mark.parametrize("effective_date", IMPOSSIBLE_DATES)
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"issued": YESTERDAY}, "critical"),
        ({"meta": {"lastUpdated": YESTERDAY}}, "critical"),
        ({"issued": LAST_WINTER, "meta": {"lastUpdated": YESTERDAY}}, "warning"),
        ({"issued": "2962-01-01T00:00:00Z"}, "warning"),
        ({}, "warning"),
    ],
)
@pytest.mark.parametrize(("code", "value"), [("44260-8", 2), ("44261-6", 25)])
def test_an_impossible_date_falls_back_to_the_record_timestamp(
    code, value, effective_date, fields, expected
):
    chart = build_empty_chart().add_observation(
        code, value, days_ago=0, effectiveDateTime=effective_date, **fields
    )
    assert get_findings_by_code(chart)["selfharm"].indicator == expected


def test_an_impossible_authored_date_falls_back_to_last_updated():
    fields = {"authored": "2962-05-31", "meta": {"lastUpdated": YESTERDAY}}
    chart = build_empty_chart().add_answers({"phq-9.9": 1}, days_ago=0, **fields)
    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"


def test_an_undated_answer_falls_back_to_issued():
    chart = build_empty_chart().add_observation(
        "44260-8", 1, days_ago=0, effectiveDateTime=None, issued=YESTERDAY
    )
    findings = get_findings_by_code(chart)
    assert list(findings) == ["selfharm"]
    assert findings["selfharm"].indicator == "critical"


@pytest.mark.parametrize("fields", [{}, {"effectiveDateTime": "2962-01-01", "issued": YESTERDAY}])
def test_a_retrospective_assessment_excludes_records_after_as_of(fields):
    chart = build_empty_chart().add_observation("44260-8", 3, days_ago=1, **fields)
    assert assess_bundle(chart.to_bundle(), as_of=TODAY - timedelta(2)).findings == ()


def test_a_low_score_with_an_impossible_date_is_reported_and_lowers_nothing():
    fields = {"effectiveDateTime": "2962-05-31", "issued": YESTERDAY}
    chart = build_diagnosed_chart(days_ago=10).add_observation("44260-8", 2, days_ago=10)
    chart.add_observation("44261-6", 1, days_ago=0, **fields)
    chart.add_observation("44260-8", 0, days_ago=0, **fields)

    assert assess_chart(chart).phase == "acute"
    assert get_findings_by_code(chart)["selfharm"].indicator == "critical"
    assert "in the future" in get_findings_by_code(chart)["incompletedata"].detail


@pytest.mark.parametrize(
    ("fields", "expected"),
    [({"onsetDateTime": "2026-05-30"}, "critical"), ({}, "warning")],
)
def test_an_attempt_recorded_in_the_future_gives_a_self_harm_finding(fields, expected):
    chart = build_empty_chart().add_condition(
        "T14.91XA", days_ago=0, recordedDate="2962-05-31", **fields
    )
    assert get_findings_by_code(chart)["selfharm"].indicator == expected


def test_order_checks_include_records_dated_in_the_future():
    chart = build_empty_chart().add_condition("F31.9", days_ago=0, recordedDate="2062-01-01")
    chart.add_named_drug("phenelzine 15 mg", days_ago=0, authoredOn="2062-01-01")
    chart.add_allergy("sertraline", days_ago=0, recordedDate="2062-01-01")

    codes = get_order_findings(chart, chart.build_draft(SERTRALINE_50)).keys()

    assert {"bipolar", "maoi", "priortrial"} <= codes
