"""Drug records whose fields disagree, and US Core's medication elements."""

from datetime import timedelta

import pytest

from cds_service.content.terminology import ICD_10_CM, LOINC, SNOMED
from cds_service.demo.charts import build_concept
from cds_service.domain.findings.progress import OtherTreatment, TreatmentStatus
from cds_service.domain.findings.safety_issues import DoseAboveAgeLimit
from tests.support.charts import (
    SERTRALINE_50,
    TODAY,
    assess_chart,
    build_diagnosed_chart,
    build_empty_chart,
    get_current_doses,
    get_findings_by_code,
)
from tests.support.orders import assess_drafts, get_order_findings

DAILY = {"repeat": {"frequency": 1, "period": 1, "periodUnit": "d"}}
PATIENT_REPORTED = {"intent": "plan", "reportedBoolean": True}
# SNOMED CT adherence codes.
TAKEN, PARTLY_TAKEN, NOT_TAKEN = "1156699004", "275928001", "275927006"
ADHERENCE_URL = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-medication-adherence"


def parametrize_rows(names, rows):
    return pytest.mark.parametrize(names, rows.values(), ids=rows)


def format_date(*, days_ago):
    return build_empty_chart().format_date(days_ago=days_ago)


def build_dosage(value, unit, text="", timing=DAILY):
    amount = {"doseQuantity": {"value": value, "unit": unit}}
    return {"text": text, "timing": timing, "doseAndRate": [amount]}


def build_supply(value, unit, days=None):
    duration = {"expectedSupplyDuration": {"value": days, "code": "d"}} if days else {}
    return {"quantity": {"value": value, "unit": unit}, **duration}


def build_period(*, start_days_ago, end_days_ago=None):
    period = {"start": format_date(days_ago=start_days_ago)}
    if end_days_ago is not None:
        period["end"] = format_date(days_ago=end_days_ago)
    return {"validityPeriod": period}


def build_adherence(code, *, days_ago=5):
    extensions = [
        {"url": "medicationAdherence", "valueCodeableConcept": build_concept(SNOMED, code)},
        {"url": "dateAsserted", "valueDateTime": format_date(days_ago=days_ago)},
    ]
    return {"url": ADHERENCE_URL, "extension": extensions}


def add_statement(chart, name, *, days_ago, status="active", **fields):
    defaults = {"status": status, "medicationCodeableConcept": {"text": name}}
    asserted_date = None if days_ago is None else format_date(days_ago=days_ago)
    return chart.add_resource(
        "MedicationStatement", defaults | {"dateAsserted": asserted_date} | fields
    )


def list_reasons(chart, reason_type):
    """Returns the reasons of type `reason_type` in the findings for `chart`, with no drafts."""
    reasons = (reason for finding in assess_drafts(chart).findings for reason in finding.reasons)
    return [reason for reason in reasons if isinstance(reason, reason_type)]


def get_draft_indicator(code, chart, draft_name):
    finding = get_order_findings(chart, chart.build_named_draft(draft_name)).get(code)
    return finding and finding.indicator


SPLIT_DOSE_SIG = "Take 1 tablet in the morning and 2 tablets at night"
# The dosages of 20 mg tablets, `trial_mg`, and `alert_mg` (the dose reported as above 20 mg).
CITALOPRAM_DOSE_CASES = {
    "agreement": ([build_dosage(20, "mg", "1 tablet daily")], 20, None),
    "strength in doseQuantity": ([build_dosage(20, "mg", "2 tablets daily")], 40, 40),
    "strength, half a tablet": ([build_dosage(20, "mg", "1/2 tablet daily")], 10, None),
    "a count after #": ([build_dosage(20, "mg", "20 mg, Oral, Daily, # 30 tab(s)")], 20, None),
    "a count in text alone": ([{"text": "Take 20 mg daily. Dispense 90 tablets"}], 20, None),
    "a small labelled count": ([build_dosage(20, "mg", "Daily, Disp-7 tablet, R-3")], 20, None),
    "a count beside the dose": ([{"text": "Take 2 tablets daily, Qty: 60 tablets"}], 40, 40),
    "an unlabelled count of 11": ([build_dosage(20, "mg", "Daily, 11 tablets")], 20, None),
    "10 tablets": ([build_dosage(20, "mg", "10 tablets daily")], 200, 200),
    "a count against the stated mg": ([build_dosage(20, "mg", "20 mg = 2 tab, Daily")], None, 40),
    "a count with its total": ([build_dosage(20, "mg", "40 mg = 2 tab, Daily")], 40, 40),
    "higher in text": ([build_dosage(1, "tablet", "Take 40 mg daily")], None, 40),
    "higher in doseQuantity": ([build_dosage(40, "mg", "1 tablet daily")], None, 40),
    "lower in doseQuantity": ([build_dosage(10, "mg", "1 tablet daily")], None, None),
    "more often in text": ([build_dosage(1, "tablet", "1 tablet twice daily")], None, 40),
    "text against the product": ([{"text": "Take 1 tablet (40 mg) daily"}], None, 40),
    "another drug's mg": ([{"text": "Take 1 tablet daily with 50 mg quetiapine"}], 20, None),
    "mg labelled as tablets": ([build_dosage(20, "tablet", "20 mg daily")], 20, None),
    "tablets labelled as mg": ([build_dosage(2, "mg")], None, 40),
    "a range in text": ([{"text": "Take 1-2 tablets daily"}], None, 40),
    "a range within the limit": ([{"text": "Take 1/2 to 1 tablet daily"}], None, None),
    "a range of intervals": ([{"text": "1 tablet every 12-24 hours"}], None, 40),
    "doseRange": (
        [{"timing": DAILY, "doseAndRate": [{"doseRange": {"high": {"value": 30, "unit": "mg"}}}]}],
        None,
        30,
    ),
    "frequencyMax": (
        [build_dosage(20, "mg", timing={"repeat": DAILY["repeat"] | {"frequencyMax": 2}})],
        None,
        40,
    ),
    "as needed": ([{"text": "2 tablets daily as needed"}], None, 40),
    "one text on two lines": (
        [
            build_dosage(count, "tablet", SPLIT_DOSE_SIG, {"repeat": {"when": [when]}})
            for count, when in ((1, "MORN"), (2, "HS"))
        ],
        60,
        60,
    ),
    "timing as text": ([build_dosage(20, "mg", timing={"code": {"text": "Twice daily"}})], 40, 40),
    "patientInstruction": ([{"patientInstruction": "2 tablets daily"}], 40, 40),
    "a second doseAndRate": (
        [{"timing": DAILY, "doseAndRate": [{}, {"doseQuantity": {"value": 40, "unit": "mg"}}]}],
        40,
        40,
    ),
}


@parametrize_rows(("dosages", "trial_mg", "alert_mg"), CITALOPRAM_DOSE_CASES)
def test_trial_takes_the_supported_dose_and_the_limit_takes_the_highest(
    dosages, trial_mg, alert_mg
):
    name = "citalopram 20 mg tablet"
    current_drug_chart = build_empty_chart(age=70).add_named_drug(
        name, days_ago=100, dosageInstruction=dosages
    )
    draft = build_empty_chart().build_named_draft(name, dosageInstruction=dosages)
    expected = alert_mg and f"Citalopram {alert_mg} mg a day is above the 20 mg limit over age 60"

    assert get_current_doses(current_drug_chart) == [("citalopram", trial_mg)]
    for card in (
        get_findings_by_code(current_drug_chart).get("progress"),
        get_order_findings(build_empty_chart(age=70), draft).get("progress"),
    ):
        assert (card and card.summary) == expected
        assert not card or ("Confirm the dose" in card.detail) == (trial_mg != alert_mg)


def test_undated_draft_is_checked_at_its_highest_step():
    dosages = [{"text": "1 tablet daily for 7 days, then 2 tablets daily"}]
    draft = build_empty_chart().build_named_draft(
        "citalopram 20 mg", dosageInstruction=dosages, authoredOn=None
    )
    assert "40 mg" in get_order_findings(build_empty_chart(age=70), draft)["progress"].summary


def build_citalopram_chart(*, mg, days_ago, **fields):
    chart = build_empty_chart(age=70)
    return chart.add_named_drug(f"citalopram {mg} mg", days_ago=days_ago, **fields)


# The chart, and whether the dose is reported as above the limit.
DOSE_LIMIT_CASES = {
    "ordered and listed": (
        add_statement(
            build_citalopram_chart(mg=20, days_ago=50), "Celexa 20 mg daily", days_ago=50
        ),
        False,
    ),
    "listed at another strength": (
        add_statement(
            build_citalopram_chart(mg=20, days_ago=50), "citalopram 10 mg daily", days_ago=50
        ),
        False,
    ),
    "reported and ordered": (
        build_citalopram_chart(mg=10, days_ago=9, **PATIENT_REPORTED).add_named_drug(
            "citalopram 20 mg", days_ago=9
        ),
        False,
    ),
    "listed before a reduction": (
        add_statement(
            build_citalopram_chart(mg=20, days_ago=50), "citalopram 40 mg daily", days_ago=90
        ),
        False,
    ),
    "reports more than the order": (
        add_statement(
            build_citalopram_chart(mg=20, days_ago=50), "citalopram 40 mg daily", days_ago=5
        ),
        True,
    ),
    "two reports with no start": (
        add_statement(
            add_statement(build_empty_chart(age=70), "Celexa 40 mg daily", days_ago=5),
            "Celexa",
            days_ago=5,
        ),
        True,
    ),
    "a taper that has reached the limit": (
        build_citalopram_chart(
            mg=20,
            days_ago=50,
            dosageInstruction=[{"text": "2 tabs daily for 7 days, then 1 tab daily"}],
        ),
        False,
    ),
    "the higher dose ended": (
        build_citalopram_chart(mg=40, days_ago=90, duration_days=60).add_named_drug(
            "citalopram 20 mg", days_ago=30
        ),
        False,
    ),
    "the higher dose still active": (
        build_citalopram_chart(mg=40, days_ago=90).add_named_drug("citalopram 20 mg", days_ago=30),
        True,
    ),
    "a renewal with the first start date": (
        build_citalopram_chart(mg=10, days_ago=90).add_named_drug(
            "citalopram 20 mg", days_ago=30, dispenseRequest=build_period(start_days_ago=90)
        ),
        False,
    ),
}


@parametrize_rows(("chart", "expected"), DOSE_LIMIT_CASES)
def test_dose_limit_is_checked_across_orders_and_statements(chart, expected):
    limits_mg = [issue.limit_mg for issue in list_reasons(chart, DoseAboveAgeLimit)]
    assert limits_mg == ([20] if expected else [])


@pytest.mark.parametrize(("tablet_count", "expected"), [(30, 50), (60, 100), (90, None)])
def test_supply_resolves_two_conflicting_doses(tablet_count, expected):
    fields = {
        "dosageInstruction": [build_dosage(100, "mg", "1 tablet daily")],
        "dispenseRequest": build_supply(tablet_count, "tablet", days=30),
    }
    chart = build_empty_chart().add_drug(SERTRALINE_50, days_ago=9, **fields)
    assert get_current_doses(chart) == [("sertraline", expected)]


@pytest.mark.parametrize(
    ("strength", "quantity", "supply_days"),
    [(50, 90, 90), (50, 100, 100), (10, 90, 90), (10, 140, 14), (10, 300, 30), (50, 1500, 30)],
)
def test_dispense_quantity_in_mg_is_a_tablet_count_if_implausible(strength, quantity, supply_days):
    supply = build_supply(quantity, "mg")
    chart = build_empty_chart().add_named_drug(
        f"sertraline {strength} mg", days_ago=200, dispenseRequest=supply
    )
    (trial,) = assess_chart(chart).course.trials
    assert (trial.end - trial.start).days == supply_days


@pytest.mark.parametrize(
    ("supply", "expected"),
    [((60, "mg", 30), 100), ((50, "mg", 1), 50), ((1500, "mg", 30), 50), ((1500, "", 30), None)],
)
def test_dose_is_derived_from_a_quantity_with_an_ambiguous_unit_only_if_plausible(supply, expected):
    chart = build_empty_chart().add_drug(
        SERTRALINE_50, days_ago=0, tablets_per_day=None, dispenseRequest=build_supply(*supply)
    )
    assert get_current_doses(chart) == [("sertraline", expected)]


@pytest.mark.parametrize(
    ("start", "expected_days_ago"),
    [(format_date(days_ago=90), 90), (format_date(days_ago=3), 3), ("2026", 7), ("", 7)],
)
def test_trial_starts_with_the_period_of_use(start, expected_days_ago):
    chart = build_empty_chart().add_drug(
        SERTRALINE_50, days_ago=7, dispenseRequest={"validityPeriod": {"start": start}}
    )
    trials = assess_chart(chart).course.trials
    assert [trial.start for trial in trials] == [TODAY - timedelta(expected_days_ago)]


def test_supply_of_an_active_order_lasts_from_the_later_date():
    dispense = build_period(start_days_ago=200) | build_supply(30, "tablet")

    def build_chart(*, days_ago):
        return build_empty_chart().add_drug(
            SERTRALINE_50, days_ago=days_ago, dispenseRequest=dispense
        )

    assert get_current_doses(build_chart(days_ago=29))
    assert not get_current_doses(build_chart(days_ago=31))


def build_phenelzine_order_chart(*, days_ago, **fields):
    return build_empty_chart().add_named_drug("phenelzine 15 mg", days_ago=days_ago, **fields)


def build_phenelzine_fill_chart(**fields):
    defaults = {"status": "in-progress", "medicationCodeableConcept": {"text": "phenelzine"}}
    return build_empty_chart().add_resource(
        "MedicationDispense", defaults | {"daysSupply": {"value": 30}} | fields
    )


COMPLETED_ORDER = {
    "status": "completed",
    "dispenseRequest": build_period(start_days_ago=200, end_days_ago=100),
}
MAOI_CASES = {
    "active proposal": (build_phenelzine_order_chart(days_ago=9, intent="proposal"), "critical"),
    "draft proposal": (
        build_phenelzine_order_chart(days_ago=9, intent="proposal", status="draft"),
        None,
    ),
    "cancelled proposal": (
        build_phenelzine_order_chart(days_ago=9, intent="proposal", status="cancelled"),
        None,
    ),
    "an order set's option": (build_phenelzine_order_chart(days_ago=9, intent="option"), None),
    "reported": (build_phenelzine_order_chart(days_ago=9, **PATIENT_REPORTED), "critical"),
    "reported as not taken": (
        build_phenelzine_order_chart(days_ago=9, extension=[build_adherence(NOT_TAKEN)]),
        "critical",
    ),
    "authored 13 days ago, after its period": (
        build_phenelzine_order_chart(days_ago=13, **COMPLETED_ORDER),
        "warning",
    ),
    "authored 14 days ago, after its period": (
        build_phenelzine_order_chart(days_ago=14, **COMPLETED_ORDER),
        None,
    ),
    "a history reported yesterday": (
        build_phenelzine_order_chart(days_ago=1, **COMPLETED_ORDER, **PATIENT_REPORTED),
        None,
    ),
    "a partial fill": (
        build_phenelzine_fill_chart(whenHandedOver=format_date(days_ago=3)),
        "critical",
    ),
    "a fill not handed over": (
        build_phenelzine_fill_chart(whenPrepared=format_date(days_ago=3)),
        None,
    ),
}


@parametrize_rows(("chart", "expected"), MAOI_CASES)
def test_maoi_check_takes_the_more_dangerous_reading(chart, expected):
    assert get_draft_indicator("maoi", chart, "sertraline") == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, None),
        ({"intent": "proposal"}, "warning"),
        ({"extension": [build_adherence("715036001")]}, "warning"),
        ({"extension": [build_adherence(TAKEN)]}, None),
    ],
)
def test_unconfirmed_lithium_does_not_suppress_the_bipolar_card(fields, expected):
    chart = (
        build_empty_chart()
        .add_condition("F31.9", days_ago=900)
        .add_named_drug("lithium 300 mg", days_ago=50, **fields)
    )
    assert get_draft_indicator("bipolar", chart, "sertraline") == expected


def test_draft_of_a_proposed_drug_is_not_a_refill():
    chart = (
        build_empty_chart()
        .add_drug(SERTRALINE_50, days_ago=90)
        .add_named_drug("escitalopram", days_ago=1, intent="proposal")
    )
    assert get_draft_indicator("duplicate", chart, "escitalopram") == "warning"


@pytest.mark.parametrize(("draft_days", "expected"), [(None, True), (10, True), (9, False)])
def test_duplicate_check_counts_an_order_that_starts_later(draft_days, expected):
    chart = build_empty_chart().add_drug(
        SERTRALINE_50, days_ago=1, dispenseRequest=build_period(start_days_ago=-10)
    )
    bounds = {"boundsDuration": {"value": draft_days, "code": "d"}}
    dosages = [{"timing": {"repeat": DAILY["repeat"] | bounds}}]
    draft = chart.build_named_draft("escitalopram", dosageInstruction=dosages)
    assert ("duplicate" in get_order_findings(chart, draft)) == expected


def build_reason(reference, display=""):
    return {"reasonReference": [{"reference": reference, "display": display}]}


def build_contained_reason(code):
    condition = {"resourceType": "Condition", "id": "c", "code": build_concept(ICD_10_CM, code)}
    return build_reason("#c") | {"contained": [condition]}


# The order's fields, and the counts of failed and unresolved trials.
TRIAL_CASES = {
    "an ordinary order": ({}, (1, 0)),
    "a proposal": ({"intent": "proposal"}, (0, 1)),
    "a plan": ({"intent": "plan"}, (1, 0)),
    "reportedBoolean": (PATIENT_REPORTED, (0, 1)),
    "reportedReference": ({"intent": "plan", "reportedReference": {"display": "Patient"}}, (0, 1)),
    "self-prescribed": ({"intent": "plan", "requester": {"reference": "Patient/p1"}}, (0, 1)),
    "reported with a start": (
        PATIENT_REPORTED | {"dispenseRequest": build_period(start_days_ago=90)},
        (1, 0),
    ),
    "reported years ago": (PATIENT_REPORTED | {"authoredOn": format_date(days_ago=2000)}, (0, 0)),
    "a copy of an order": ({"reportedBoolean": True}, (1, 0)),
    "not taken": ({"extension": [build_adherence(NOT_TAKEN)]}, (0, 1)),
    "partly taken": ({"extension": [build_adherence(PARTLY_TAKEN)]}, (0, 1)),
    "taken": ({"extension": [build_adherence(TAKEN)]}, (1, 0)),
    "taken at the last report": (
        {"extension": [build_adherence(TAKEN), build_adherence(PARTLY_TAKEN, days_ago=80)]},
        (1, 0),
    ),
    "for an Observation": (build_reason("Observation/p1-2"), (1, 0)),
    "for a named Observation": (build_reason("Observation/x", "Total score"), (1, 0)),
    "for an identifier": ({"reasonReference": [{"identifier": {"value": "7"}}]}, (1, 0)),
    "for a LOINC code": ({"reasonCode": [build_concept(LOINC, "44261-6")]}, (1, 0)),
    "for an unknown reason": ({"reasonCode": [{"text": "Unknown"}]}, (1, 0)),
    "for contained depression": (build_contained_reason("F32.1"), (1, 0)),
    "for another contained Condition": (build_contained_reason("G43.909"), (0, 0)),
    "for another Condition": (build_reason("Condition/x"), (0, 0)),
    "for a display": (build_reason("", "Neuropathy"), (0, 0)),
    "for pain": ({"reasonCode": [{"text": "Back pain"}]}, (0, 0)),
}


@parametrize_rows(("fields", "expected"), TRIAL_CASES)
def test_trial_outcome_takes_the_supported_reading(fields, expected):
    result = assess_chart(
        build_diagnosed_chart(days_ago=90)
        .add_named_drug("amitriptyline 150 mg", days_ago=90, **fields)
        .add_phq9(17, days_ago=2)
    )
    assert (result.failed_trials, result.unresolved_trials) == expected


def test_fill_does_not_override_non_adherence():
    fill = {
        "status": "completed",
        "medicationCodeableConcept": {"text": "sertraline 50 mg daily"},
        "whenHandedOver": format_date(days_ago=88),
    }
    chart = build_diagnosed_chart(days_ago=90).add_drug(
        SERTRALINE_50, days_ago=90, extension=[build_adherence(NOT_TAKEN)]
    )
    chart.add_resource("MedicationDispense", fill).add_phq9(17, days_ago=2)
    assert assess_chart(chart).failed_trials == 0


@pytest.mark.parametrize(
    "chart",
    [
        build_diagnosed_chart(days_ago=7).add_drug(SERTRALINE_50, days_ago=7, **PATIENT_REPORTED),
        add_statement(build_diagnosed_chart(days_ago=7), "sertraline 50 mg daily", days_ago=7),
    ],
    ids=["reported order", "statement"],
)
def test_date_of_a_report_is_not_a_start(chart):
    (drug,) = assess_chart(chart).course.current_drugs
    assert (drug.daily_mg, drug.start_known) == (50, False)
    (status,) = list_reasons(chart, TreatmentStatus)
    assert status.treatment == OtherTreatment(kind="on_undated", names=("sertraline",))


def build_listed_sertraline_chart(*, days_ago, status="active", order_days=None, **fields):
    chart = build_empty_chart().add_drug(SERTRALINE_50, days_ago=100, duration_days=order_days)
    return add_statement(chart, "sertraline", days_ago=days_ago, status=status, **fields)


# The chart, and whether sertraline counts as a current drug.
STATEMENT_CASES = {
    "ordered and listed": (build_listed_sertraline_chart(days_ago=50), True),
    "listed before the order ended": (
        build_listed_sertraline_chart(days_ago=50, order_days=70),
        False,
    ),
    "listed after the order ended": (
        build_listed_sertraline_chart(days_ago=5, order_days=70),
        True,
    ),
    "listed during a cross-taper": (
        build_listed_sertraline_chart(days_ago=50, order_days=114),
        False,
    ),
    "listed during a long course": (
        build_listed_sertraline_chart(days_ago=50, order_days=200),
        True,
    ),
    "an undated completed statement": (
        build_listed_sertraline_chart(days_ago=None, status="completed"),
        True,
    ),
    "an undated stopped statement": (
        build_listed_sertraline_chart(days_ago=None, status="stopped"),
        True,
    ),
    "a dated stop": (build_listed_sertraline_chart(days_ago=20, status="stopped"), False),
    "listed, then stopped": (
        add_statement(
            add_statement(build_empty_chart(), "Zoloft", days_ago=90),
            "Zoloft",
            days_ago=20,
            status="stopped",
        ),
        False,
    ),
    "listed 365 days ago": (add_statement(build_empty_chart(), "Zoloft", days_ago=365), True),
    "listed 366 days ago": (add_statement(build_empty_chart(), "Zoloft", days_ago=366), False),
}


@parametrize_rows(("chart", "expected"), STATEMENT_CASES)
def test_duplicate_check_counts_a_statement_only_while_the_drug_is_current(chart, expected):
    assert bool(get_draft_indicator("duplicate", chart, "escitalopram")) == expected
    assert not get_draft_indicator("duplicate", chart, "sertraline")


@pytest.mark.parametrize(
    ("ordered_name", "listed_name", "expected"),
    [
        ("Zyban 150 mg", "bupropion 150 mg", None),
        ("Zyban 150 mg", "bupropion 300 mg", "warning"),
        ("Zyban 150 mg", "Wellbutrin XL 150 mg", "warning"),
        ("Wellbutrin XL 150 mg", "Zyban 150 mg", "warning"),
        ("Auvelity", "bupropion", "warning"),
        ("Auvelity", "Auvelity", None),
        ("Wellbutrin XL 150 mg", "Auvelity", "warning"),
    ],
)
def test_statement_of_the_ordered_bupropion_is_no_second_product(
    ordered_name, listed_name, expected
):
    chart = add_statement(
        build_empty_chart().add_named_drug(ordered_name, days_ago=50), listed_name, days_ago=20
    )
    assert get_draft_indicator("bupropion", chart, ordered_name) == expected
