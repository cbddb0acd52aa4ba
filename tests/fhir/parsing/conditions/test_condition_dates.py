"""How a Condition's onset, abatement and recorded dates are read, as of 2026-06-01."""

import pytest

from tests.support.charts import assess_chart, build_empty_chart, get_findings_by_code

ASSERTED_DATE_URL = "http://hl7.org/fhir/StructureDefinition/condition-assertedDate"
ATTEMPT_CODE, YESTERDAY = "T14.91XA", "2026-05-31"


def build_asserted_date(asserted_date):
    return [
        {"url": "urn:other", "valueString": "x"},
        {"url": ASSERTED_DATE_URL, "valueDateTime": asserted_date},
    ]


def build_age(years):
    return {"value": years, "code": "a"}


def get_self_harm_indicator(chart):
    finding = get_findings_by_code(chart).get("selfharm")
    return finding and finding.indicator


@pytest.mark.parametrize(
    ("recorded_date", "fields", "expected"),
    [
        (None, {"extension": build_asserted_date("2026-05-28")}, "critical"),
        (None, {"extension": build_asserted_date("2026-05-01")}, "warning"),
        (YESTERDAY, {"extension": build_asserted_date("2015-03-01")}, None),
        (YESTERDAY, {"onsetDateTime": "2015"}, None),
        (YESTERDAY, {"onsetDateTime": "2026-05-02"}, "critical"),
        (YESTERDAY, {"onsetDateTime": "2026-05-01"}, "warning"),
        (YESTERDAY, {"onsetDateTime": "2026"}, "critical"),
        (YESTERDAY, {"onsetDateTime": "2062-05-30"}, "critical"),
        (YESTERDAY, {"onsetDateTime": "1900-01-01"}, "critical"),
        (YESTERDAY, {"onsetDateTime": "1979-01-01"}, "critical"),
        (YESTERDAY, {"abatementDateTime": "1900-01-01"}, "critical"),
        ("2026-02-01", {"onsetDateTime": "2026"}, "warning"),
        ("2015-01-01", {"onsetDateTime": YESTERDAY}, "critical"),
        (YESTERDAY, {"onsetPeriod": {"start": "2015", "end": "2026-05-30"}}, "critical"),
        (YESTERDAY, {"onsetPeriod": {"start": "2015", "end": "2016"}}, None),
        (YESTERDAY, {"onsetAge": build_age(17)}, None),
        (YESTERDAY, {"onsetAge": build_age(46)}, "critical"),
        (YESTERDAY, {"onsetAge": build_age(45)}, "warning"),
        (YESTERDAY, {"onsetAge": "seventeen"}, "critical"),
        (YESTERDAY, {"onsetAge": build_age(1e300)}, "critical"),
        (YESTERDAY, {"onsetRange": {"low": build_age(15), "high": build_age(19)}}, None),
        (YESTERDAY, {"onsetRange": {"low": build_age(15)}}, "critical"),
        (YESTERDAY, {"onsetString": "Summer of 2015"}, None),
        (YESTERDAY, {"onsetString": "2015 and again in 2026"}, "critical"),
        (YESTERDAY, {"onsetString": "last week, 2000 mg"}, "critical"),
        (YESTERDAY, {"onsetString": "last night; prior attempt 2019"}, "critical"),
        (YESTERDAY, {"status": "resolved", "abatementDateTime": "2015-04-01"}, None),
        (YESTERDAY, {"status": "resolved", "abatementAge": build_age(18)}, None),
        (YESTERDAY, {"status": "active", "abatementDateTime": "2015-04-01"}, "critical"),
        (YESTERDAY, {"status": "recurrence", "onsetDateTime": "2015"}, "critical"),
        ("2015-01-01", {"status": "recurrence", "onsetDateTime": YESTERDAY}, "critical"),
        (YESTERDAY, {"abatementDateTime": "soon"}, "critical"),
        ("soon", {}, "warning"),
        (YESTERDAY, {"extension": 3, "meta": {"lastUpdated": 3}}, "critical"),
        (None, {"meta": {"lastUpdated": f"{YESTERDAY}T10:00:00Z"}}, "warning"),
        (None, {"onsetDateTime": "2026", "meta": {"lastUpdated": "2026-02-01"}}, "warning"),
        (YESTERDAY, {"verificationStatus": {"text": "Entered in error"}}, None),
        (YESTERDAY, {"verificationStatus": {"coding": [{"code": "provisional"}]}}, "critical"),
    ],
)
def test_an_attempt_is_dated_by_the_event(recorded_date, fields, expected):
    chart = build_empty_chart().add_condition(
        ATTEMPT_CODE, days_ago=0, recordedDate=recorded_date, **fields
    )
    chart.patient["birthDate"] = "1980-03-01"
    assert get_self_harm_indicator(chart) == expected


@pytest.mark.parametrize(
    ("status", "abatement", "expected"),
    [
        ("active", "1900-01-01", "critical"),
        ("active", "2020-01-01", "critical"),
        ("active", YESTERDAY, "critical"),
        ("resolved", YESTERDAY, "warning"),
    ],
)
def test_an_abatement_does_not_resolve_active_ideation(status, abatement, expected):
    chart = build_empty_chart().add_condition(
        "R45.851", days_ago=7, status=status, abatementDateTime=abatement
    )

    assert get_self_harm_indicator(chart) == expected


def test_active_ideation_is_dated_by_its_record():
    chart = build_empty_chart().add_condition("R45.851", days_ago=1, onsetDateTime="2015")
    assert get_self_harm_indicator(chart) == "critical"


@pytest.mark.parametrize(
    ("codes_with_days_ago", "expected"),
    [
        ([("T39.1X2A", 45), ("T39.1X2D", 2)], "warning"),
        ([("T39.1X2A", 45), ("T39.1X2A", 2)], "critical"),
        ([("T39.1X2A", 20), ("T39.1X2D", 2)], "critical"),
        ([("T14.91XA", 45), ("T39.1X2D", 2)], "warning"),
        ([("T39.1X2D", 45), ("T39.1X2D", 2)], "warning"),
        ([("T39.1X2D", 2)], "critical"),
        ([("T39.1X2A", 182), ("T39.1X2D", 2)], "warning"),
        ([("T39.1X2A", 183), ("T39.1X2D", 2)], "critical"),
        ([("Z91.51", 45), ("T39.1X2D", 2)], "critical"),
        ([("T39.1X2S", 2)], None),
        ([("Z91.5", 2)], None),
    ],
)
def test_follow_up_does_not_restart_the_critical_period(codes_with_days_ago, expected):
    chart = build_empty_chart()
    for code, days_ago in codes_with_days_ago:
        chart.add_condition(code, days_ago=days_ago)
    assert get_self_harm_indicator(chart) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"clinicalStatus": None, "abatementAge": build_age(30)}, "remission"),
        ({"clinicalStatus": None, "abatementRange": {"low": build_age(30)}}, "remission"),
        ({"clinicalStatus": {"text": "Resolved"}}, "remission"),
        ({"abatementString": "ongoing"}, "acute"),
        ({"status": "recurrence", "abatementDateTime": "2020-01-01"}, "acute"),
    ],
)
def test_an_abatement_ends_a_diagnosis_unless_its_status_disagrees(fields, expected):
    chart = build_empty_chart().add_condition("F32.1", days_ago=10, **fields)
    assert assess_chart(chart).phase == expected
