"""Drugs, doses and supplies as real records give them."""

from datetime import date

import pytest

from cds_service.content.terminology import RXNORM
from cds_service.demo.charts import build_concept
from tests.support.charts import (
    SERTRALINE_50,
    SERTRALINE_100,
    assess_chart,
    build_empty_chart,
    get_current_doses,
)

MEDICATION = {"resourceType": "Medication", "id": "m", "code": build_concept(RXNORM, SERTRALINE_50)}
DAILY = {"repeat": {"frequency": 1, "period": 1, "periodUnit": "d"}}


def build_reference_chart(reference, **fields):
    fields |= {"medicationCodeableConcept": None, "medicationReference": reference}
    return build_empty_chart().add_drug("", days_ago=10, **fields)


DRUG_REPRESENTATIONS = {
    "code": build_empty_chart().add_drug(SERTRALINE_50, days_ago=10),
    "name": build_empty_chart().add_named_drug("SERTRALINE HCL 50MG TAB", days_ago=10),
    "brand": build_empty_chart().add_named_drug("Zoloft 50 mg oral tablet", days_ago=10),
    "irregular whitespace": build_empty_chart().add_named_drug(
        "sertraline  50\u00a0mg", days_ago=10
    ),
    "contained": build_reference_chart({"reference": "#m"}, contained=[MEDICATION]),
    "sibling entry": build_reference_chart({"reference": "Medication/m"}).add_resource(
        "Medication", MEDICATION
    ),
    "display alone": build_reference_chart(
        {"reference": "Medication/x", "display": "sertraline 50 mg"}
    ),
}


@pytest.mark.parametrize("chart", DRUG_REPRESENTATIONS.values(), ids=DRUG_REPRESENTATIONS)
def test_a_drug_is_recognized_in_every_representation(chart):
    assert get_current_doses(chart) == [("sertraline", 50)]


def test_an_unresolved_medication_reference_is_reported():
    chart = build_reference_chart({"reference": "Medication/x"})
    assert [gap.kind for gap in assess_chart(chart).gaps] == ["unrecognised"]


@pytest.mark.parametrize(
    "name",
    [
        "sertaline 50 mg",
        "SERTRALINA",
        "sertralinehcl",
        "venlafax ER 75",
        "buproprion",
        "amitryptiline",
        "fenelzine",
        "Prozak",
        "Paxel",
        "Welbutrin XL",
        "tianeptine",
        "Сертралин 50 мг",
    ],
)
def test_a_near_match_name_is_reported_and_never_read_as_the_drug(name):
    chart = build_empty_chart().add_named_drug(name, days_ago=10)
    assert not assess_chart(chart).findings
    result = assess_chart(chart.add_condition("F32.1", days_ago=20).add_phq9(15, days_ago=5))
    assert not result.course.current_drugs
    assert not result.course.medications_complete
    assert "incompletedata" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    "name",
    [
        "lisinopril 10 mg",
        "Celebrex",
        "Toradol",
        "clonazepam",
        "oxcarbazepine",
        "atomoxetine",
        "loxapine",
        "Prenate Mini",
        "OneTouch Ultra test strips",
    ],
)
def test_an_unrelated_drug_is_not_reported_as_a_misspelling(name):
    chart = build_empty_chart().add_condition("F32.1", days_ago=20)
    assert not assess_chart(chart.add_named_drug(name, days_ago=10)).gaps


@pytest.mark.parametrize(
    "name", ["St. John's Wort", "ST JOHNS WORT", "Saint John\u2019s-wort", "Hypericum perforatum"]
)
def test_st_johns_wort_is_a_current_drug_and_alone_gives_no_card(name):
    chart = build_empty_chart(age=22).add_named_drug(name, days_ago=10)
    assert get_current_doses(chart) == [("St John's wort", None)]
    assert not assess_chart(chart).findings


@pytest.mark.parametrize(
    ("name", "ingredient"),
    [
        ("es-citalopram", "escitalopram"),
        ("des venlafaxine", "desvenlafaxine"),
        ("promethazine/DM", "dextromethorphan"),
    ],
)
def test_a_name_with_a_separator_resolves_to_the_correct_ingredient(name, ingredient):
    assert get_current_doses(build_empty_chart().add_named_drug(name, days_ago=10)) == [
        (ingredient, None)
    ]


def build_dosage_chart(*dosages, **fields):
    return build_empty_chart().add_drug(
        SERTRALINE_50, days_ago=10, dosageInstruction=list(dosages) or None, **fields
    )


def build_dosage(value, unit, timing=DAILY):
    return {"timing": timing, "doseAndRate": [{"doseQuantity": {"value": value, "unit": unit}}]}


def build_supply(*, tablet_count, days):
    return {
        "quantity": {"value": tablet_count},
        "expectedSupplyDuration": {"value": days, "code": "d"},
    }


DAILY_DOSE_CASES = {
    "milligrams": (build_dosage_chart(build_dosage(75, "mg")), 75),
    "tablets": (build_dosage_chart(build_dosage(1.5, "tablet")), 75),
    "twice daily": (
        build_dosage_chart(build_dosage(1, "tablet", {"code": build_concept("urn:any", "BID")})),
        100,
    ),
    "morning and evening lines": (
        build_dosage_chart(
            build_dosage(2, "tablet", {"repeat": {"when": ["MORN"]}}),
            build_dosage(1, "tablet", {"repeat": {"when": ["HS"]}}),
        ),
        150,
    ),
    "quantity and days": (
        build_dosage_chart(dispenseRequest=build_supply(tablet_count=60, days=30)),
        100,
    ),
    "no dosage": (build_dosage_chart(), None),
    "28 tablets recorded as 30 days": (
        build_dosage_chart(dispenseRequest=build_supply(tablet_count=28, days=30)),
        50,
    ),
    "40 tablets for 30 days": (
        build_dosage_chart(dispenseRequest=build_supply(tablet_count=40, days=30)),
        75,
    ),
    "4 tablets for 28 days": (
        build_dosage_chart(dispenseRequest=build_supply(tablet_count=4, days=28)),
        None,
    ),
    "a range, supplied for its maximum": (
        build_dosage_chart(
            {"text": "Take 1-2 tablets daily"},
            dispenseRequest=build_supply(tablet_count=60, days=30),
        ),
        None,
    ),
    "an add-on instruction beside its structured dose": (
        build_dosage_chart(
            build_dosage(50, "mg") | {"text": "With the 100 mg tablet, for a total of 150 mg"}
        ),
        150,
    ),
    "50 with no unit": (build_dosage_chart(build_dosage(50, "")), None),
}
DAILY_MG_BY_SIG = {
    "Take 1 tablet by mouth daily": 50,
    "take two tablets every morning": 100,
    "Take 1/2 tablet at bedtime": 25,
    "Take one and a half tablets daily": 75,
    "1 tab po b.i.d.": 100,
    "Take 1 tablet (50 mg) by mouth once daily": 50,
    "Take 2 tablets in the morning and 1 tablet at night": 150,
    "Take 1 tablet every other day": 25,
    "Take 1 tablet every 12 hours": 100,
    "Take 1 tablet 2 (two) times a day": 100,
    "Take 1 tablet in the morning and at bedtime": 100,
    "Take 1-2 tablets daily": None,
    "Take 1 tablet daily for a week, then 2": None,
    "Take 1 tablet daily as needed": None,
    "Take 1 tablet at noon and at bedtime": None,
    "Take 1 tablet daily with breakfast and dinner": None,
    "Take 1 tablet five times a day": None,
    "As directed": None,
    "Take 1½ tablets daily": 75,
    "Take 1 & 1/2 tablets daily": 75,
    "Take 1-1/2 tablets daily": 75,
    "Take 1 half tablet daily": 25,
    "Take two half tablets daily": None,
    "Take 3/4 tablet daily": 37.5,
    "Take 1/2-1 tablet daily": None,
    "Take two 50 mg tablets daily": 100,
    "Take 2 x 50 mg tablets daily": 100,
    "Take half of a 50 mg tablet daily": 25,
    "100 mg/day divided BID": 100,
    "Take 100 mg daily in two divided doses": 100,
    "Take 2 tablets twice daily in divided doses": None,
    "TK 1 T PO QD": 50,
    "ONE to be taken each morning": 50,
    "1 tab in AM, 1 tab in PM": 100,
    "50 mg daily. Stop Lexapro 10 mg": 50,
    "50 mg BD": 100,
    "2 tabs qam, 1 tab qhs": 150,
    "Take 1 tablet, 2 times daily": 100,
    "Take 1 tablet every other night": 25,
    "Take 1 tablet daily with or without food": 50,
    "Take 1 tablet at bedtime p.r.n.": None,
    "Take 1 tablet at bedtime. May take an extra half tablet if needed": 50,
    "Take 1 tablet daily for 14 days before menses": None,
    "Take 1 tablet daily in addition to 100 mg": 150,
    "Take 1 tablet daily with 5 mg olanzapine": 50,
    "Take 1 tablet twice daily with food for a total of 100 mg": 100,
    "Take 0.5 tablets (25 mg total) daily for 10 days, THEN 1 tablet (50 mg total) daily.": 50,
    "Take 0.5 tablets (25 mg total) daily for 11 days, THEN 1 tablet (50 mg total) daily.": 25,
    "1 tab daily x 1 week, then increase to 2 tabs daily": 100,
    "Take 1 tablet daily until better, then 2 tablets daily": None,
}
DAILY_DOSE_CASES |= {
    sig: (build_dosage_chart({"text": sig}), daily_mg) for sig, daily_mg in DAILY_MG_BY_SIG.items()
}


@pytest.mark.parametrize(
    ("chart", "expected_daily_mg"), DAILY_DOSE_CASES.values(), ids=DAILY_DOSE_CASES
)
def test_the_daily_dose_of_50_mg_tablets_is_derived_from_the_dosage(chart, expected_daily_mg):
    assert get_current_doses(chart) == [("sertraline", expected_daily_mg)]


def build_order(rxcui, **fields):
    """Returns the arguments of `SimulatedChart.add_drug` for one order."""
    return {"rxcui": rxcui, **fields}


ADD_ON = [{"text": "Take 1 tablet daily with the 100 mg tablet"}]
TITRATION = [{"text": "1/2 tablet daily for 14 days, then 1 tablet daily"}]
TAPER = [{"text": "1 tablet daily for 35 days, then 1/2 tablet daily for 30 days, then stop"}]
# The orders, and the expected daily dose in mg (None if it is ambiguous).
MULTIPLE_ORDER_CASES = {
    "a renewal that repeats the titration": (
        [
            build_order(SERTRALINE_50, days_ago=90, dosageInstruction=TITRATION),
            build_order(SERTRALINE_50, days_ago=9, dosageInstruction=TITRATION),
        ],
        50,
    ),
    "a cancelled taper": (
        [
            build_order(SERTRALINE_100, days_ago=40, dosageInstruction=TAPER),
            build_order(SERTRALINE_100, days_ago=9),
        ],
        100,
    ),
    "two strengths on one day": (
        [build_order(SERTRALINE_100, days_ago=9), build_order(SERTRALINE_50, days_ago=9)],
        150,
    ),
    "a higher strength later": (
        [build_order(SERTRALINE_50, days_ago=40), build_order(SERTRALINE_100, days_ago=9)],
        100,
    ),
    "a lower strength after the first order ended": (
        [
            build_order(SERTRALINE_100, days_ago=40, duration_days=31),
            build_order(SERTRALINE_50, days_ago=9),
        ],
        50,
    ),
    "a lower strength as a taper": (
        [
            build_order(SERTRALINE_100, days_ago=40),
            build_order(SERTRALINE_50, days_ago=9, duration_days=14),
        ],
        50,
    ),
    "a lower strength with both orders active": (
        [build_order(SERTRALINE_100, days_ago=40), build_order(SERTRALINE_50, days_ago=9)],
        None,
    ),
    "a lower strength with an add-on instruction": (
        [
            build_order(SERTRALINE_100, days_ago=40),
            build_order(SERTRALINE_50, days_ago=9, dosageInstruction=ADD_ON),
        ],
        150,
    ),
    "an add-on instruction on the same day": (
        [
            build_order(SERTRALINE_100, days_ago=9),
            build_order(SERTRALINE_50, days_ago=9, dosageInstruction=ADD_ON),
        ],
        150,
    ),
    "a pair renewed days apart": (
        [
            build_order(SERTRALINE_100, days_ago=99),
            build_order(SERTRALINE_50, days_ago=99),
            build_order(SERTRALINE_100, days_ago=12),
            build_order(SERTRALINE_50, days_ago=9),
        ],
        150,
    ),
}


@pytest.mark.parametrize(
    ("orders", "expected_daily_mg"), MULTIPLE_ORDER_CASES.values(), ids=MULTIPLE_ORDER_CASES
)
def test_multiple_orders_for_one_drug_give_one_daily_dose(orders, expected_daily_mg):
    chart = build_empty_chart()
    for order in orders:
        chart.add_drug(**order)
    assert get_current_doses(chart) == [("sertraline", expected_daily_mg)]


@pytest.mark.parametrize(
    ("text", "tablet_count", "expected_end"),
    [
        ("1 tab daily for 4 days, then 1/2 tab daily for 4 days, then stop", 30, date(2026, 5, 30)),
        ("1/2 tab daily for 4 days, then 1 tab daily", 5, date(2026, 5, 29)),
    ],
)
def test_a_stepped_sig_ends_at_its_stop_instruction_or_with_its_supply(
    text, tablet_count, expected_end
):
    chart = build_dosage_chart(
        {"text": text}, dispenseRequest={"quantity": {"value": tablet_count}}
    )
    assert [trial.end for trial in assess_chart(chart).course.trials] == [expected_end]


def test_fills_make_one_trial_that_ends_with_its_supply():
    chart = build_empty_chart()
    for days_ago in (120, 90, 55):
        fill = {
            "status": "completed",
            "medicationCodeableConcept": build_concept(RXNORM, SERTRALINE_50),
            "quantity": {"value": 30},
            "daysSupply": {"value": 30},
            "whenHandedOver": chart.format_date(days_ago=days_ago),
        }
        chart.add_resource("MedicationDispense", fill)
    (trial,) = assess_chart(chart).course.trials
    assert (trial.start, trial.end, trial.daily_mg) == (date(2026, 2, 1), date(2026, 5, 7), 50)


@pytest.mark.parametrize(("status", "is_current"), [("active", True), ("not-taken", False)])
def test_a_statement_confirms_or_ends_an_order(status, is_current):
    chart = build_empty_chart().add_drug(SERTRALINE_50, days_ago=100)
    statement = {
        "status": status,
        "medicationCodeableConcept": {"text": "Zoloft"},
        "dateAsserted": chart.format_date(days_ago=5),
    }
    chart.add_resource("MedicationStatement", statement)
    assert bool(get_current_doses(chart)) == is_current


@pytest.mark.parametrize(("refill_count", "is_current"), [(2, False), (3, True)])
def test_refills_extend_an_order(refill_count, is_current):
    dispense = build_supply(tablet_count=30, days=30) | {"numberOfRepeatsAllowed": refill_count}
    chart = build_empty_chart().add_drug(SERTRALINE_50, days_ago=100, dispenseRequest=dispense)
    assert bool(get_current_doses(chart)) == is_current


@pytest.mark.parametrize(("days_ago", "is_reported"), [(0, True), (-5, False)])
def test_an_unidentified_statement_counts_from_its_own_date(days_ago, is_reported):
    chart = build_empty_chart()
    statement = {"status": "active", "effectiveDateTime": chart.format_date(days_ago=days_ago)}
    chart.add_resource("MedicationStatement", statement)
    assert bool(assess_chart(chart).gaps) == is_reported


@pytest.mark.parametrize(
    ("numerator", "denominator", "expected_daily_mg"),
    [(50, 1, 50), ("NaN", 1, None), ("Infinity", 1, None), (50, "NaN", 50)],
)
def test_non_finite_number_in_a_strength_counts_as_absent(
    numerator, denominator, expected_daily_mg
):
    strength = {
        "numerator": {"value": numerator, "unit": "mg"},
        "denominator": {"value": denominator},
    }
    ingredient = {"itemCodeableConcept": {"text": "sertraline"}, "strength": strength}
    medication = {"resourceType": "Medication", "id": "m", "ingredient": [ingredient]}
    chart = build_reference_chart({"reference": "#m"}, contained=[medication])
    assert get_current_doses(chart) == [("sertraline", expected_daily_mg)]
