"""The page lists what was matched by text alone, and marks it."""

import re
from datetime import timedelta

import pytest
from msgspec.structs import replace

from cds_service.application.smart import chart_review
from cds_service.demo.charts import SimulatedChart
from cds_service.domain.chart import Answer, Diagnosis
from cds_service.domain.values import Interval, PartialDate
from tests.support.app_pages import extract_section, extract_text

TEXT_MATCH_PATTERN = r" \(from text: confirm\)"


@pytest.fixture
def open_page_with_text_matches(open_page, monkeypatch, today):
    take_snapshot = chart_review.take_snapshot
    record_date = PartialDate(today - timedelta(days=3), today - timedelta(days=3))

    def open_chart(chart, groups=(), answers=()):
        def add_text_matches(*arguments):
            snapshot = take_snapshot(*arguments)
            text_chart = replace(
                snapshot.chart,
                text_diagnoses=tuple(
                    Diagnosis(group, "Condition/t", record_date) for group in groups
                ),
                text_answers=tuple(
                    Answer(slot, Interval(value, value), record_date, "Observation/t")
                    for slot, value in answers
                ),
            )
            return replace(snapshot, chart=text_chart)

        monkeypatch.setattr(chart_review, "take_snapshot", add_text_matches)
        return open_page(chart)

    return open_chart


@pytest.mark.parametrize(
    ("groups", "answers", "expected_pattern"),
    [
        (["bipolar_mania"], [], r"Bipolar disorder or mania \(recorded \d+\)"),
        (["pregnancy"], [], "Pregnancy"),
        (["suicide_attempt"], [], r"uicide attempt on \d+ \w+ \d+"),
        ([], [("phq-9.9", 2)], r"ositive answer on the PHQ-9 on \d+ \w+ \d+"),
        ([], [("phq-9.total", 19)], r"Latest PHQ-9:? 19, moderately severe \(?\d+ \w+ \d+"),
    ],
)
def test_a_text_match_is_listed_and_marked(
    open_page_with_text_matches, today, groups, answers, expected_pattern
):
    chart = (
        SimulatedChart(today, "text")
        .add_condition("F32.1", days_ago=60)
        .add_phq9(15, days_ago=60, item9=0)
    )

    html = open_page_with_text_matches(chart, groups, answers).html

    for section_id in ("course", "record"):
        assert re.search(
            expected_pattern + TEXT_MATCH_PATTERN, extract_text(extract_section(html, section_id))
        )


def test_a_text_score_is_marked_in_the_table_and_the_timeline(open_page_with_text_matches, today):
    chart = (
        SimulatedChart(today, "text")
        .add_condition("F32.1", days_ago=60)
        .add_phq9(15, days_ago=60, item9=0)
    )
    page = open_page_with_text_matches(chart, answers=[("phq-9.total", 19)])

    history_text = extract_text(page.client.get(f"{page.path}history").text)

    assert re.findall(rf"(\d+), moderately severe{TEXT_MATCH_PATTERN}", history_text) == ["19"]
    assert ">19<" in page.client.get(f"{page.path}all-wide.svg").text
    assert "Includes records with no mapped code" in page.html


def test_a_phase_derived_from_a_text_match_is_marked(open_page_with_text_matches, today):
    chart = SimulatedChart(today, "text").add_phq9(15, days_ago=3, item9=0)

    html = open_page_with_text_matches(chart, groups=["mdd"]).html

    assert re.search(f"Acute episode{TEXT_MATCH_PATTERN}", html)


def test_a_coded_record_is_not_marked(open_page_with_text_matches, today):
    chart = (
        SimulatedChart(today, "text")
        .add_condition("F31.9", days_ago=60)
        .add_phq9(15, days_ago=3, item9=0)
    )

    html = open_page_with_text_matches(chart, ["bipolar_mania"], [("phq-9.total", 15)]).html

    assert "Bipolar disorder or mania" in html
    assert "from text" not in html
