"""An override of a card about drugs ends when a drug or dose changes."""

import pytest

from cds_service.demo.charts import SimulatedChart
from tests.support.feedback import build_current_chart, build_epilepsy_chart, post_override
from tests.support.hooks import create_test_client, request_cards

DRAFTED_DRUGS = {"progress": "citalopram", "bupropion": "bupropion"}


def build_chart_for_finding(code):
    chart = SimulatedChart(build_current_chart().today, age=70)
    return {
        "maoi": lambda: chart.add_named_drug("phenelzine", days_ago=100, status="stopped"),
        "bupropion": lambda: chart.add_condition("F50.9", days_ago=900),
        "bipolar": lambda: chart.add_condition("F31.9", days_ago=900),
        "duplicate": lambda: chart.add_named_drug("fluoxetine 20 mg", days_ago=100),
        "priortrial": lambda: chart.add_allergy("sertraline", days_ago=900),
        "progress": lambda: SimulatedChart(chart.today, age=20),
    }[code]()


def build_order_call(chart, *drug_names, hook="order-sign"):
    drafts = [
        chart.build_named_draft(drug_name, f"{hook}-{index}")
        for index, drug_name in enumerate(drug_names)
    ]
    return chart.build_hook_request(hook, drafts)


@pytest.mark.parametrize(
    "code", ["maoi", "bupropion", "bipolar", "duplicate", "priortrial", "progress"]
)
def test_override_ends_with_a_new_dose(sqlite_url, content, code):
    client = create_test_client(content)
    chart = build_chart_for_finding(code)
    drug = DRAFTED_DRUGS.get(code, "sertraline")
    post_override(client, request_cards(client, build_order_call(chart, f"{drug} 10 mg"))[code])

    same_dose_call = build_order_call(chart, f"{drug} 10 mg", "lisinopril 5 mg")
    assert code not in request_cards(client, same_dose_call)
    assert code in request_cards(client, build_order_call(chart, f"{drug} 20 mg"))


def test_an_order_select_override_applies_to_order_sign(sqlite_url, content):
    client, chart = create_test_client(content), build_chart_for_finding("bipolar")
    order_select_call = build_order_call(chart, "sertraline 50 mg", hook="order-select")
    post_override(client, request_cards(client, order_select_call)["bipolar"])

    assert "bipolar" not in request_cards(client, build_order_call(chart, "Zoloft 50 mg"))
    assert "bipolar" in request_cards(client, build_order_call(chart, "fluoxetine 50 mg"))


def test_override_ends_when_the_other_drug_is_raised(sqlite_url, content):
    client, chart = create_test_client(content), build_chart_for_finding("duplicate")
    cards = request_cards(client, build_order_call(chart, "sertraline 50 mg"))
    post_override(client, cards["duplicate"])

    chart.add_named_drug("fluoxetine 20 mg", days_ago=9)
    assert "duplicate" not in request_cards(client, build_order_call(chart, "sertraline 50 mg"))
    chart.add_named_drug("fluoxetine 40 mg", days_ago=1)
    assert "duplicate" in request_cards(client, build_order_call(chart, "sertraline 50 mg"))


def test_a_patient_view_override_applies_to_a_refill(sqlite_url, content):
    client = create_test_client(content)
    chart = SimulatedChart(build_current_chart().today, age=70).add_named_drug(
        "citalopram 30 mg", days_ago=100
    )
    post_override(client, request_cards(client, chart.build_hook_request())["progress"])

    assert "progress" not in request_cards(client, build_order_call(chart, "citalopram 30 mg"))
    assert "progress" in request_cards(client, build_order_call(chart, "citalopram 40 mg"))


def build_two_ssri_chart():
    chart = build_current_chart().add_named_drug("fluoxetine 20 mg", days_ago=100)
    return chart.add_named_drug("sertraline 50 mg", days_ago=100)


def build_maoi_chart():
    return (
        build_current_chart()
        .add_named_drug("phenelzine 15 mg", days_ago=100)
        .add_named_drug("tramadol 50 mg", days_ago=100)
    )


def build_chart_without_sig():
    chart = (
        build_current_chart()
        .add_condition("F32.1", days_ago=100)
        .add_phq9(20, days_ago=100, item9=0)
        .add_phq9(19, days_ago=5, item9=0)
    )
    return chart.add_named_drug("sertraline 50 mg", days_ago=100, tablets_per_day=None)


@pytest.mark.parametrize(
    ("build_chart", "drug_name", "tablets_per_day", "is_shown"),
    [
        (build_epilepsy_chart, "bupropion 150 mg", 1, False),
        (build_epilepsy_chart, "bupropion 150 mg", 3, True),
        (build_epilepsy_chart, "tramadol 50 mg", 1, False),
        (build_two_ssri_chart, "sertraline 100 mg", 1, True),
        (build_maoi_chart, "tramadol 50 mg", 2, True),
        (build_chart_without_sig, "sertraline 50 mg", None, False),
        (build_chart_without_sig, "sertraline 100 mg", None, True),
    ],
)
def test_a_patient_view_override_ends_with_a_new_dose(
    sqlite_url, content, build_chart, drug_name, tablets_per_day, is_shown
):
    client, chart = create_test_client(content), build_chart()
    post_override(client, request_cards(client, chart.build_hook_request())["progress"])

    chart.add_named_drug(drug_name, days_ago=0, tablets_per_day=tablets_per_day)
    assert ("progress" in request_cards(client, chart.build_hook_request())) == is_shown


def test_drug_started_and_stopped_between_calls_ends_a_resistance_override(sqlite_url, content):
    client = create_test_client(content)
    chart = (
        build_current_chart()
        .add_condition("F33.1", days_ago=190)
        .add_named_drug("sertraline 100 mg", days_ago=190, duration_days=90)
    )
    chart.add_named_drug("venlafaxine 150 mg", days_ago=98)
    for days_ago in (190, 100, 55, 12):
        chart.add_phq9(17, days_ago=days_ago, item9=0)
    post_override(client, request_cards(client, chart.build_hook_request())["trdcriteria"])
    assert "trdcriteria" not in request_cards(client, chart.build_hook_request())

    chart.add_named_drug("quetiapine 50 mg", days_ago=8, duration_days=3, status="stopped")

    assert "trdcriteria" in request_cards(client, chart.build_hook_request())
