"""`Finding.stable_values` changes with new facts, and not with the date of assessment."""

from datetime import date, timedelta

from tests.support.charts import build_treated_chart
from tests.support.orders import assess_drafts


def get_finding(chart, code, *drafts):
    return next(
        finding for finding in assess_drafts(chart, *drafts).findings if finding.code == code
    )


def test_stable_values_hold_tags_and_values_but_no_field_names():
    chart = build_treated_chart(days_ago=70).add_phq9(17, days_ago=3)

    assert get_finding(chart, "progress").stable_values == (
        "progress",
        "warning",
        ("progress_basis", "change", ("phq-9", 17, date(2026, 5, 29)), None, (("sertraline", 50),)),
    )
    assert get_finding(chart, "maoi", chart.build_named_draft("phenelzine")).stable_values == (
        "maoi",
        "critical",
        ("maoi_interaction", ("phenelzine", "sertraline"), "current"),
    )


def test_a_later_date_changes_the_reasons_but_not_the_stable_values():
    chart = build_treated_chart(days_ago=70).add_phq9(17, days_ago=3)
    first_finding = get_finding(chart, "progress")
    chart.today += timedelta(7)

    later_finding = get_finding(chart, "progress")

    assert later_finding.reasons != first_finding.reasons
    assert later_finding.stable_values == first_finding.stable_values


def test_a_new_score_changes_the_stable_values():
    chart = build_treated_chart(days_ago=70).add_phq9(17, days_ago=3)
    first_values = get_finding(chart, "progress").stable_values

    assert get_finding(chart.add_phq9(17, days_ago=1), "progress").stable_values != first_values
