"""An answer about self-harm that could not be read may be positive."""

import pytest

from tests.support.charts import build_treated_chart, get_findings_by_code
from tests.support.questions import add_text_observation


def build_remitted_with_answer(answer, *, days_ago):
    question = "Have you had thoughts of killing yourself?"
    chart = build_treated_chart(days_ago=60).add_phq9(4, days_ago=2)
    return add_text_observation(chart, question, answer, days_ago=days_ago)


@pytest.mark.parametrize(
    ("answer", "days_ago", "is_withheld"),
    [("Yes", 2, True), ("Yes", 30, True), ("Yes", 31, False), ("No", 2, False)],
)
def test_a_recent_unread_answer_withholds_reassurance(answer, days_ago, is_withheld):
    chart = build_remitted_with_answer(answer, days_ago=days_ago)
    summary = get_findings_by_code(chart)["progress"].summary

    assert summary.startswith("Assess self-harm before judging progress") == is_withheld
    assert ("remission" in summary) != is_withheld


def test_the_card_starts_with_the_unread_answer():
    chart = build_remitted_with_answer("Yes", days_ago=2)
    detail = get_findings_by_code(chart)["incompletedata"].detail

    assert detail.startswith("**Read the answer about self-harm.**")
