"""The findings on an unsigned order."""

import pytest

from cds_service.demo.patients import ESCITALOPRAM_10, FLUOXETINE_20
from cds_service.domain.findings.safety_issues import DuplicateProduct
from tests.support.charts import (
    SERTRALINE_50,
    VENLAFAXINE_150,
    build_diagnosed_chart,
    build_empty_chart,
    build_perlis_chart,
    get_findings_by_code,
)
from tests.support.orders import get_order_findings
from tests.support.reasons_and_steps import has_continuation_step, select_reasons


def build_on_drug(name, **fields):
    return build_empty_chart().add_named_drug(name, days_ago=100, **fields)


def build_stopped_drug(name, *, days_ago):
    return build_empty_chart().add_named_drug(name, days_ago=days_ago + 100, duration_days=100)


def get_indicator(code, chart, *names):
    drafts = [chart.build_named_draft(name, f"draft{index}") for index, name in enumerate(names)]
    finding = get_order_findings(chart, *drafts).get(code)
    return finding and finding.indicator


def parametrize_orders(cases):
    """Each case is a chart, the name of the ordered drug and the expected indicator."""
    names = ("chart", "drug_name", "expected_indicator")
    return pytest.mark.parametrize(names, cases.values(), ids=cases)


MAOI_CASES = {
    "sertraline on phenelzine": (build_on_drug("phenelzine"), "sertraline", "critical"),
    "phenelzine on sertraline": (build_on_drug("sertraline"), "phenelzine", "critical"),
    "a second MAOI": (build_on_drug("phenelzine"), "tranylcypromine", "critical"),
    "an MAOI's refill": (build_on_drug("phenelzine"), "Nardil", None),
    "13 days after phenelzine": (
        build_stopped_drug("phenelzine", days_ago=13),
        "sertraline",
        "critical",
    ),
    "14 days after phenelzine": (build_stopped_drug("phenelzine", days_ago=14), "sertraline", None),
    "13 days after sertraline": (
        build_stopped_drug("sertraline", days_ago=13),
        "phenelzine",
        "critical",
    ),
    "14 days after sertraline": (build_stopped_drug("sertraline", days_ago=14), "phenelzine", None),
    "20 days after vortioxetine": (
        build_stopped_drug("vortioxetine", days_ago=20),
        "phenelzine",
        "critical",
    ),
    "21 days after vortioxetine": (
        build_stopped_drug("vortioxetine", days_ago=21),
        "phenelzine",
        None,
    ),
    "34 days after fluoxetine": (
        build_stopped_drug("fluoxetine", days_ago=34),
        "phenelzine",
        "critical",
    ),
    "35 days after fluoxetine": (build_stopped_drug("fluoxetine", days_ago=35), "phenelzine", None),
    "fluoxetine 14 days after an MAOI": (
        build_stopped_drug("phenelzine", days_ago=14),
        "fluoxetine",
        None,
    ),
    "tramadol": (build_on_drug("Parnate"), "tramadol 50 mg", "critical"),
    "meperidine": (build_on_drug("Parnate"), "Demerol", "critical"),
    "dextromethorphan": (build_on_drug("Parnate"), "Robitussin DM", "critical"),
    "a cough syrup": (build_on_drug("Parnate"), "brompheniramine-pseudoephedrine-DM", "critical"),
    "bedtime trazodone": (build_on_drug("trazodone 50 mg"), "phenelzine", "critical"),
    "linezolid on an SSRI": (build_on_drug("sertraline"), "linezolid 600 mg", "critical"),
    "methylene blue by injection": (
        build_on_drug("sertraline"),
        "methylene blue injection",
        "critical",
    ),
    "oral methylene blue": (build_on_drug("sertraline"), "methylene blue oral tablet", None),
    "rasagiline for Parkinson's": (build_on_drug("rasagiline 1 mg"), "sertraline", "critical"),
    "tramadol on an SSRI": (build_on_drug("sertraline"), "tramadol", None),
    "lithium on an MAOI": (build_on_drug("phenelzine"), "lithium", None),
    "left active for 8 years": (
        build_empty_chart().add_named_drug("phenelzine", days_ago=3000),
        "sertraline",
        "critical",
    ),
    "with no date": (build_on_drug("phenelzine", authoredOn=None), "sertraline", "critical"),
    "with an impossible date": (
        build_on_drug("phenelzine", authoredOn="2026-13-45"),
        "Zoloft",
        "critical",
    ),
    "stopped on an unknown day": (
        build_on_drug("phenelzine", status="stopped"),
        "sertraline",
        "warning",
    ),
    "entered in error": (
        build_on_drug("phenelzine", status="entered-in-error"),
        "sertraline",
        None,
    ),
}


@parametrize_orders(MAOI_CASES)
def test_an_maoi_interaction_alerts_until_the_washout_ends(chart, drug_name, expected_indicator):
    assert get_indicator("maoi", chart, drug_name) == expected_indicator


def test_a_washout_gives_the_last_dose_and_the_first_safe_day():
    chart = build_stopped_drug("fluoxetine", days_ago=10)
    finding = get_order_findings(chart, chart.build_named_draft("phenelzine"))["maoi"]
    assert finding.summary.endswith("35-day washout of fluoxetine (last dose 22 May 2026)")
    assert finding.detail.startswith("**Do not start before 26 Jun 2026")


def test_the_longer_washout_of_two_current_drugs_is_reported():
    chart = build_on_drug("bupropion").add_named_drug("fluoxetine", days_ago=100)
    finding = get_order_findings(chart, chart.build_named_draft("phenelzine"))["maoi"]
    assert "fluoxetine needs 35 days" in finding.detail


def build_bipolar(code, *drug_names):
    chart = build_empty_chart().add_condition(code, days_ago=900)
    for name in drug_names:
        chart.add_named_drug(name, days_ago=100)
    return chart


BIPOLAR_CASES = {
    "no stabiliser": (build_bipolar("F31.9"), "sertraline", "warning"),
    "resolved": (
        build_empty_chart().add_condition("F31.9", days_ago=5000, status="resolved"),
        "sertraline",
        "warning",
    ),
    "unipolar": (build_bipolar("F33.1"), "sertraline", None),
    "on lithium": (build_bipolar("F31.9", "lithium 300 mg"), "sertraline", None),
    "on valproate": (build_bipolar("F31.9", "Depakote"), "sertraline", None),
    "lithium has ended": (
        build_stopped_drug("lithium", days_ago=5).add_condition("F31.9", days_ago=900),
        "sertraline",
        "warning",
    ),
    "quetiapine 50 mg": (build_bipolar("F31.9", "quetiapine 50 mg"), "sertraline", "warning"),
    "quetiapine 400 mg": (build_bipolar("F31.9", "quetiapine 400 mg"), "sertraline", None),
    "bipolar II on lamotrigine": (
        build_bipolar("F31.81", "lamotrigine 200 mg"),
        "sertraline",
        None,
    ),
    "bipolar I on lamotrigine": (
        build_bipolar("F31.4", "lamotrigine 200 mg"),
        "sertraline",
        "warning",
    ),
    "ordering lithium": (build_bipolar("F31.9"), "lithium", None),
}


@parametrize_orders(BIPOLAR_CASES)
def test_an_antidepressant_in_bipolar_illness_warns_without_a_mood_stabiliser(
    chart, drug_name, expected_indicator
):
    assert get_indicator("bipolar", chart, drug_name) == expected_indicator


BUPROPION_CASES = {
    "epilepsy": (
        build_empty_chart().add_condition("G40.909", days_ago=900),
        "bupropion",
        "critical",
    ),
    "bulimia long ago": (
        build_empty_chart().add_condition("F50.2", days_ago=5000, status="resolved"),
        "Wellbutrin",
        "critical",
    ),
    "anorexia, for smoking": (
        build_empty_chart().add_condition("F50.00", days_ago=90),
        "Zyban",
        "critical",
    ),
    "no contraindication": (
        build_empty_chart().add_condition("F32.1", days_ago=9),
        "bupropion",
        None,
    ),
    "epilepsy, another drug": (
        build_empty_chart().add_condition("G40.909", days_ago=900),
        "sertraline",
        None,
    ),
    "on Zyban": (build_on_drug("Zyban 150 mg"), "bupropion XL 150 mg", "warning"),
    "Zyban on Wellbutrin": (build_on_drug("Wellbutrin XL 300 mg"), "Zyban", "warning"),
    "Zyban on Contrave": (
        build_empty_chart().add_drug("1551468", days_ago=20),
        "Zyban 150 mg",
        "warning",
    ),
    "on Auvelity": (build_on_drug("Auvelity"), "bupropion 150 mg", "warning"),
    "on a generic for smoking": (
        build_on_drug("bupropion SR 150 mg", reasonCode=[{"text": "smoking cessation"}]),
        "bupropion XL 300 mg",
        "warning",
    ),
    "Zyban ended yesterday": (build_stopped_drug("Zyban", days_ago=1), "bupropion", None),
    "Zyban's refill": (build_on_drug("Zyban 150 mg"), "Zyban 150 mg", None),
    "Auvelity's refill": (build_on_drug("Auvelity"), "Auvelity", None),
    "a higher dose": (build_on_drug("bupropion XL 150 mg"), "Wellbutrin XL 300 mg", None),
}


@parametrize_orders(BUPROPION_CASES)
def test_bupropion_alerts_on_a_contraindication_or_a_second_product(
    chart, drug_name, expected_indicator
):
    assert get_indicator("bupropion", chart, drug_name) == expected_indicator


def test_two_bupropion_products_in_one_order_warn():
    assert get_indicator("bupropion", build_empty_chart(), "Zyban", "Wellbutrin") == "warning"


@pytest.mark.parametrize(
    ("first_product", "should_warn"), [("Zyban 150 mg", True), ("bupropion 150 mg", False)]
)
def test_two_bupropion_products_already_signed_warn_on_the_chart(first_product, should_warn):
    chart = (
        build_on_drug(first_product)
        .add_named_drug("Wellbutrin XL 300 mg", days_ago=50)
        .add_condition("F32.1", days_ago=60)
        .add_phq9(15, days_ago=2)
    )
    detail = get_findings_by_code(chart)["progress"].detail
    assert bool(select_reasons(chart, DuplicateProduct)) == should_warn
    assert ("Two bupropion products" in detail) == should_warn


@pytest.mark.parametrize(
    ("code", "is_contraindicated"), [("F50.2", True), ("G40.909", True), ("F41.1", False)]
)
def test_signed_bupropion_is_not_continued_against_a_contraindication(code, is_contraindicated):
    chart = (
        build_empty_chart()
        .add_condition("F32.1", days_ago=60)
        .add_phq9(18, days_ago=60)
        .add_phq9(8, days_ago=2)
        .add_condition(code, days_ago=900)
    )
    chart.add_named_drug("Wellbutrin XL 300 mg daily", days_ago=60)
    finding = get_findings_by_code(chart)["progress"]
    has_headline = finding.summary.startswith("Bupropion is current but contraindicated")
    assert has_headline == is_contraindicated
    assert finding.indicator == ("warning" if is_contraindicated else "info")
    assert has_continuation_step(chart) != is_contraindicated


def test_an_maoi_summary_names_the_antidepressant_before_a_sedative():
    chart = build_on_drug("venlafaxine 150 mg").add_named_drug("trazodone 50 mg", days_ago=50)
    finding = get_order_findings(chart, chart.build_named_draft("phenelzine"))["maoi"]
    assert "venlafaxine" in finding.summary


def test_stopping_the_other_bupropion_product_in_the_same_order_is_a_switch():
    chart = build_on_drug("Zyban 150 mg")
    stop_draft = chart.build_named_draft("Zyban 150 mg", "stop", status="stopped")
    start_draft = chart.build_named_draft("Wellbutrin")
    assert "bupropion" not in get_order_findings(chart, stop_draft, start_draft)


def test_st_johns_wort_is_checked_against_antidepressants():
    chart = build_on_drug("St. John's Wort 300 mg")
    finding = get_order_findings(chart, chart.build_named_draft("sertraline"))["duplicate"]
    assert finding.summary == "Risk of serotonin syndrome: sertraline with St John's wort"
    assert get_indicator("maoi", chart, "phenelzine") == "critical"


@pytest.mark.parametrize(
    ("allergen", "expected_codes"),
    [
        ("sertaline", ["incompletedata"]),
        ("antidepressants", ["incompletedata"]),
        ("penicillin", []),
    ],
)
def test_an_ambiguous_allergy_of_any_age_is_reported_on_an_order(allergen, expected_codes):
    chart = build_empty_chart().add_allergy(allergen, days_ago=3000)
    assert list(get_order_findings(chart, chart.build_named_draft("sertraline"))) == expected_codes
    assert not get_findings_by_code(chart)


def test_a_misspelt_maoi_is_reported_with_its_likely_name():
    chart = build_on_drug("phenelzin")
    findings = get_order_findings(chart, chart.build_named_draft("sertraline"))
    assert list(findings) == ["incompletedata"]
    assert "its name is like phenelzine" in findings["incompletedata"].detail


def test_an_allergy_to_a_related_ingredient_names_both_drugs():
    chart = build_empty_chart().add_allergy("Celexa", days_ago=900)
    finding = get_order_findings(chart, chart.build_named_draft("Lexapro"))["priortrial"]
    assert finding.summary == (
        "Allergy or intolerance to citalopram is on record; escitalopram is closely related"
    )


@pytest.mark.parametrize(
    ("allergen", "drug", "manifestation", "expected_indicator"),
    [
        ("citalopram", "escitalopram", "Anaphylaxis", "critical"),
        ("desvenlafaxine", "venlafaxine", "Anaphylaxis", "critical"),
        ("citalopram", "escitalopram", "Rash", "warning"),
    ],
)
@pytest.mark.parametrize("has_own_allergy", [False, True])
def test_anaphylaxis_to_a_related_ingredient_is_critical(
    allergen, drug, manifestation, expected_indicator, has_own_allergy
):
    reaction = [{"manifestation": [{"text": manifestation}]}]
    chart = build_empty_chart().add_allergy(allergen, days_ago=900, reaction=reaction)
    if has_own_allergy:
        chart.add_allergy(drug, days_ago=800)
    finding = get_order_findings(chart, chart.build_named_draft(drug))["priortrial"]
    assert finding.indicator == expected_indicator
    assert ("Check what the reaction was" in finding.detail) == (expected_indicator == "warning")


def test_an_maoi_entered_after_its_end_names_the_conflict():
    chart = build_empty_chart().add_named_drug(
        "phenelzine", days_ago=900, duration_days=60, authoredOn="2026-05-25"
    )
    finding = get_order_findings(chart, chart.build_named_draft("sertraline"))["maoi"]
    assert finding.summary.endswith("whose order is dated 25 May 2026, after its own end date")


THIRTY_DAY_SUPPLY = {"expectedSupplyDuration": {"value": 30, "code": "d"}}
DUPLICATE_CASES = {
    "a second SSRI": (build_on_drug("sertraline"), "escitalopram", "warning"),
    "an SNRI on an SSRI": (build_on_drug("sertraline"), "duloxetine", "warning"),
    "a refill": (build_on_drug("sertraline 50 mg"), "Zoloft 100 mg", None),
    "bupropion on an SSRI": (build_on_drug("sertraline"), "bupropion", None),
    "a cross-taper that ends in 42 days": (
        build_on_drug("sertraline", duration_days=142),
        "venlafaxine",
        None,
    ),
    "an overlap of 43 days": (
        build_on_drug("sertraline", duration_days=143),
        "venlafaxine",
        "warning",
    ),
    "a month's supply is no plan to stop": (
        build_empty_chart().add_named_drug(
            "sertraline", days_ago=10, dispenseRequest=THIRTY_DAY_SUPPLY
        ),
        "venlafaxine",
        "warning",
    ),
    "the first drug has ended": (
        build_stopped_drug("sertraline", days_ago=1),
        "escitalopram",
        None,
    ),
    "ordered 365 days ago": (
        build_empty_chart().add_named_drug("sertraline", days_ago=365),
        "escitalopram",
        "warning",
    ),
    "ordered 366 days ago": (
        build_empty_chart().add_named_drug("sertraline", days_ago=366),
        "escitalopram",
        None,
    ),
}


@parametrize_orders(DUPLICATE_CASES)
def test_a_second_reuptake_inhibitor_warns_unless_the_first_is_ending(
    chart, drug_name, expected_indicator
):
    assert get_indicator("duplicate", chart, drug_name) == expected_indicator


def build_sertraline_trial(*, days_ago, duration_days, final_total, **fields):
    """Returns a chart with a sertraline trial whose PHQ-9 goes from 18 to `final_total`."""
    chart = build_diagnosed_chart(days_ago=days_ago)
    chart.add_drug(SERTRALINE_50, days_ago=days_ago, duration_days=duration_days, **fields)
    return chart.add_phq9(final_total, days_ago=days_ago - (duration_days or days_ago))


PRIOR_TRIAL_CASES = {
    "a failed trial": (
        build_sertraline_trial(days_ago=100, duration_days=42, final_total=17),
        "sertraline",
        "warning",
    ),
    "allergic to the parent compound": (
        build_empty_chart().add_allergy("venlafaxine", days_ago=90),
        "Pristiq",
        "warning",
    ),
    "allergic to an isomer": (
        build_empty_chart().add_allergy("escitalopram", days_ago=90),
        "citalopram",
        "warning",
    ),
    "a related ingredient was not tolerated": (
        build_on_drug("citalopram", status="stopped", statusReason={"text": "rash"}),
        "escitalopram",
        "warning",
    ),
    "taken despite a related ingredient": (
        build_on_drug("Lexapro").add_allergy("citalopram", days_ago=900),
        "Lexapro",
        None,
    ),
    "allergic to another SSRI": (
        build_empty_chart().add_allergy("citalopram", days_ago=90),
        "sertraline",
        None,
    ),
    "a trial of 41 days": (
        build_sertraline_trial(days_ago=100, duration_days=41, final_total=17),
        "sertraline",
        None,
    ),
    "a trial with a response": (
        build_sertraline_trial(days_ago=100, duration_days=60, final_total=4),
        "sertraline",
        None,
    ),
    "another drug failed": (
        build_sertraline_trial(days_ago=100, duration_days=60, final_total=17),
        "escitalopram",
        None,
    ),
    "raising the current drug": (
        build_sertraline_trial(days_ago=100, duration_days=None, final_total=17),
        "sertraline 100 mg",
        None,
    ),
    "a failure in an earlier episode": (
        build_sertraline_trial(days_ago=900, duration_days=60, final_total=17)
        .add_phq9(2, days_ago=700)
        .add_phq9(16, days_ago=2),
        "sertraline",
        None,
    ),
    "not tolerated years ago": (
        build_sertraline_trial(
            days_ago=2000,
            duration_days=10,
            final_total=17,
            status="stopped",
            statusReason={"text": "adverse reaction"},
        ),
        "sertraline",
        "warning",
    ),
    "an allergy": (
        build_empty_chart().add_allergy("Zoloft", days_ago=900),
        "sertraline",
        "warning",
    ),
    "an allergy to an unrelated drug": (
        build_empty_chart().add_allergy("penicillin", days_ago=900),
        "sertraline",
        None,
    ),
}


@parametrize_orders(PRIOR_TRIAL_CASES)
def test_an_order_warns_after_a_failed_trial_intolerance_or_allergy(
    chart, drug_name, expected_indicator
):
    assert get_indicator("priortrial", chart, drug_name) == expected_indicator


def test_a_draft_is_checked_against_the_other_drafts():
    assert get_indicator("maoi", build_empty_chart(), "phenelzine", "sertraline") == "critical"
    assert get_indicator("duplicate", build_empty_chart(), "fluoxetine", "sertraline") == "warning"
    assert get_indicator("bipolar", build_bipolar("F31.9"), "sertraline", "lithium") is None


def test_a_draft_that_stops_a_drug_ends_the_duplicate_but_not_the_washout():
    chart = build_empty_chart().add_drug(FLUOXETINE_20, days_ago=100)
    stop_draft = chart.build_draft(FLUOXETINE_20, "stop", status="stopped")
    ssri_draft = chart.build_draft(ESCITALOPRAM_10)
    assert "duplicate" not in get_order_findings(chart, stop_draft, ssri_draft)
    maoi_draft = chart.build_named_draft("Nardil")
    assert "35-day" in get_order_findings(chart, stop_draft, maoi_draft)["maoi"].summary


def test_a_free_text_taper_is_not_a_duplicate():
    chart = build_on_drug("sertraline")
    dosage = [{"text": "1 tablet daily for 2 weeks, then stop"}]
    taper_draft = chart.build_draft(SERTRALINE_50, "taper", dosageInstruction=dosage)
    start_draft = chart.build_draft(VENLAFAXINE_150)
    assert "duplicate" not in get_order_findings(chart, start_draft, taper_draft)


CITALOPRAM_AT_70_CASES = {
    "20 mg": ({"20 mg": "1 tablet daily"}, False),
    "two strengths": ({"20 mg": "1 tablet daily", "10 mg": "1 tablet daily"}, True),
    "a supplementary dose": ({"10 mg": "1 tablet daily with the 20 mg tablet"}, True),
    "a titration": ({"20 mg": "1 tablet daily for 7 days, then 2 tablets daily"}, True),
}


@pytest.mark.parametrize(
    ("dosage_by_strength", "should_warn"),
    CITALOPRAM_AT_70_CASES.values(),
    ids=CITALOPRAM_AT_70_CASES,
)
def test_the_citalopram_limit_applies_to_the_total_daily_dose(dosage_by_strength, should_warn):
    chart = build_empty_chart(age=70)
    drafts = [
        chart.build_named_draft(
            f"citalopram {strength}", strength[:2], dosageInstruction=[{"text": dosage_text}]
        )
        for strength, dosage_text in dosage_by_strength.items()
    ]
    assert ("progress" in get_order_findings(chart, *drafts)) == should_warn


def test_an_antipsychotic_of_unknown_dose_is_reported_as_an_unconfirmed_stabiliser():
    chart = build_bipolar("F31.9", "Invega Sustenna")
    finding = get_order_findings(chart, chart.build_draft(SERTRALINE_50))["bipolar"]
    assert finding.summary.endswith("no mood stabiliser could be confirmed")


def test_only_the_selected_draft_is_checked():
    chart = build_empty_chart().add_condition("G40.909", days_ago=900)
    drafts = chart.build_named_draft("bupropion", "a"), chart.build_draft(VENLAFAXINE_150, "b")
    assert "bupropion" in get_order_findings(chart, *drafts, selected=["a"])
    assert "bupropion" not in get_order_findings(chart, *drafts, selected=["b"])


def test_the_risk_of_resistance_is_shown_for_the_first_drug_only():
    chart = build_perlis_chart()
    assert "trdrisk" in get_order_findings(chart, chart.build_draft(SERTRALINE_50))
    chart.add_drug(SERTRALINE_50, days_ago=4)
    assert "trdrisk" not in get_order_findings(chart, chart.build_draft(SERTRALINE_50))


def test_an_unidentified_current_drug_is_reported_on_an_order():
    chart = build_empty_chart().add_drug("99999999", days_ago=900)
    findings = get_order_findings(chart, chart.build_draft(SERTRALINE_50))
    assert "Check interactions yourself" in findings["incompletedata"].detail


def test_a_malformed_draft_is_still_checked_unless_it_is_unrelated():
    chart = build_on_drug("sertraline")
    dosage = [{"doseAndRate": {"doseQuantity": {"value": 1}}}]
    maoi_draft = chart.build_named_draft("phenelzine", dosageInstruction=dosage)
    findings = get_order_findings(chart, maoi_draft)
    assert list(findings) == ["maoi", "incompletedata"]
    unrelated_draft = chart.build_named_draft("amoxicillin", dosageInstruction=dosage)
    assert not get_order_findings(chart, unrelated_draft)
