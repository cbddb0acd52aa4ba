"""No output shows reassuring text together with a prompt to assess self-harm."""

import json
import re
from html import unescape

import pytest
from typer.testing import CliRunner

from cds_service.cli.app import app
from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import SERTRALINE_50
from tests.support.app_pages import extract_section, extract_text

REASSURING_PHRASES = ("in remission", "minimal", "down 83%", "remitted")


def build_chart(today, self_harm_record=""):
    chart = (
        SimulatedChart(today, "withheld")
        .add_condition("F32.1", days_ago=90)
        .add_drug(SERTRALINE_50, days_ago=90)
    )
    chart.add_phq9(18, days_ago=90, item9=0).add_phq9(
        3, days_ago=2, item9=int(self_harm_record == "item 9")
    )
    observation_fields = {"status": "final", "effectiveDateTime": chart.format_date(days_ago=2)}
    if self_harm_record == "unread":
        question = {"text": "Have you had thoughts of killing yourself?"}
        chart.add_resource(
            "Observation", observation_fields | {"code": question, "valueString": "Yes"}
        )
    elif self_harm_record == "text":
        chart.add_resource(
            "Condition",
            {"code": {"text": "Suicide attempt"}, "onsetDateTime": chart.format_date(days_ago=2)},
        )
    return chart


def find_reassuring_phrases(text):
    return [phrase for phrase in REASSURING_PHRASES if phrase in text.lower()]


def get_timeline(page):
    timeline_path = unescape(re.search(r'<img src="([^"]+all-wide[^"]*)', page.html)[1])
    return page.client.get(timeline_path).text


@pytest.mark.parametrize("self_harm_record", ["", "item 9", "unread", "text"])
def test_a_self_harm_record_withholds_reassurance_but_not_scores_on_the_page(
    open_page, today, self_harm_record
):
    page = open_page(build_chart(today, self_harm_record))

    note = extract_text(extract_section(page.html, "record"))
    facts = extract_text(re.search(r'id="facts".*?</dl>', page.html, re.S)[0])
    assert find_reassuring_phrases(note) == ([] if self_harm_record else list(REASSURING_PHRASES))
    assert find_reassuring_phrases(facts) == ([] if self_harm_record else ["minimal", "down 83%"])
    assert ("18 → 3" in facts) == bool(self_harm_record)
    assert ('class="phase remission"' in page.html) == (not self_harm_record)
    assert ("remitted" in get_timeline(page)) == (not self_harm_record)


def test_an_unsaved_positive_answer_withholds_reassurance(open_page, today):
    page = open_page(build_chart(today))

    page.submit_answers({f"phq-9.{item}": str(int(item in (1, 2, 9))) for item in range(1, 10)})

    assert not find_reassuring_phrases(
        extract_text(extract_section(page.html, "record") + extract_section(page.html, "bar"))
    )
    assert "remitted" not in get_timeline(page)


def test_an_unfavourable_phase_and_severity_are_shown_with_a_positive_answer(open_page, today):
    page = open_page(build_chart(today).add_phq9(21, days_ago=0, item9=1))

    assert "Acute episode" in page.html
    assert "21, severe" in extract_text(extract_section(page.html, "course"))


@pytest.mark.parametrize("self_harm_record", ["", "item 9", "unread", "text"])
def test_a_self_harm_record_withholds_remission_from_text_output_but_not_from_json(
    tmp_path, today, self_harm_record
):
    chart_path = tmp_path / "chart.json"
    chart_path.write_text(json.dumps(build_chart(today, self_harm_record).to_bundle()))

    text_output, json_output = (
        CliRunner().invoke(app, ["assess", str(chart_path), "--format", output_format]).stdout
        for output_format in ("text", "json")
    )

    text_without_cards = text_output.partition("\n")[0] + text_output.partition("\nScores\n")[2]
    expected = [] if self_harm_record else ["in remission", "minimal", "remitted"]
    assert find_reassuring_phrases(text_without_cards) == expected
    assessment = json.loads(json_output)
    assert assessment["phase"] == "remission"
    assert assessment["withholds_reassurance"] == bool(self_harm_record)
