"""The report in Chromium, as a care manager uses it."""

from datetime import datetime

import polars as pl
import pytest
from msgspec import json
from playwright.sync_api import expect

from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import SERTRALINE_50, build_demo_patients
from cds_service.population.reporting.html_report import write_report
from cds_service.population.reporting.summary import Summary
from tests.support.browser import find_wcag_violations, has_horizontal_overflow, launch_chromium
from tests.support.population import (
    TODAY,
    list_chart_resources,
    read_csv_rows,
    run_population_in_process,
    write_ndjson,
)

MARKUP = "</script><img src=x onerror=alert(1)>"
TRUNCATED_NDJSON = '{"resourceType": "Encounter"}\n{"resourceType": "Encounter", "sta'


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    nonresponder_chart = (
        SimulatedChart(TODAY, "nonresponder")
        .add_condition("F32.1", days_ago=80)
        .add_drug(SERTRALINE_50, days_ago=80)
    )
    lost_to_follow_up_chart = (
        SimulatedChart(TODAY, "lost")
        .add_condition("F32.1", days_ago=300)
        .add_phq9(16, days_ago=300)
    )
    charts = [demo_patient.chart for demo_patient in build_demo_patients(TODAY)]
    charts += [
        nonresponder_chart.add_phq9(18, days_ago=80).add_phq9(18, days_ago=3),
        lost_to_follow_up_chart,
    ]
    for chart in charts:
        record_number = MARKUP if chart.id == "gloria" else chart.id.upper()
        chart.patient["identifier"] = [
            {"type": {"coding": [{"code": "MR"}]}, "value": record_number}
        ]
    source = write_ndjson(directory / "export", *list_chart_resources(*charts))
    (source / "<b>Encounter.ndjson").write_text(TRUNCATED_NDJSON)
    run_population_in_process(source, directory / "out", "--measure-year", 2026)
    return directory / "out"


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser, output_directory):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or errors.append(request))
    page.goto((output_directory / "report.html").as_uri())
    yield page
    page.close()
    assert not errors


def get_record_numbers(page):
    return page.locator("#worklist td:nth-child(2)").all_inner_texts()


def test_the_unsafe_patient_is_listed_first_below_the_warnings(page):
    first_row = page.locator("#worklist tbody tr").first

    expect(first_row).to_contain_text("critical")
    expect(first_row).to_contain_text("DANA")
    expect(first_row).to_contain_text("self-harm")
    expect(first_row).to_contain_text("Assess suicide risk today and agree a safety plan.")
    expect(page.locator("main > :first-child")).to_contain_text("<b>Encounter.ndjson is cut short")
    expect(page.locator("#simulated")).to_be_visible()
    expect(page.get_by_text("not a certified one")).to_be_visible()
    assert MARKUP in get_record_numbers(page)
    assert "RUTH" not in get_record_numbers(page)


@pytest.mark.parametrize(
    ("reason", "listed_record", "unlisted_record"),
    [
        ("Safety", "DANA", "NONRESPONDER"),
        ("Not improving", "NONRESPONDER", "LOST"),
        ("Model risk", "MARCUS", "PRIYA"),
        ("Score overdue", "LOST", "NONRESPONDER"),
        ("Missing data", "WEN", "DANA"),
    ],
)
def test_each_reason_button_filters_the_worklist(page, reason, listed_record, unlisted_record):
    button = page.locator("#reasons button", has_text=reason)

    button.click()

    assert listed_record in get_record_numbers(page)
    assert unlisted_record not in get_record_numbers(page)
    assert button.locator("strong").inner_text() == str(len(get_record_numbers(page)))


def test_a_stale_report_shows_a_staleness_notice(page):
    page.clock.set_fixed_time(datetime(2026, 6, 1, 23, 59))
    page.reload()
    expect(page.locator("#staleness-notice")).to_be_hidden()

    page.clock.set_fixed_time(datetime(2026, 6, 4, 0, 1))
    page.reload()
    expect(page.locator("#staleness-notice")).to_be_visible()
    expect(page.locator("#staleness-notice")).to_contain_text("2026-06-01, 3 days ago")


def test_the_report_is_accessible_and_fits_a_phone_viewport(page, browser, output_directory):
    page.set_viewport_size({"width": 380, "height": 800})
    assert not has_horizontal_overflow(page)

    page_without_csp = browser.new_page(bypass_csp=True)
    page_without_csp.goto((output_directory / "report.html").as_uri())
    assert find_wcag_violations(page_without_csp) == []


def test_a_hundred_thousand_rows_can_be_sorted_searched_and_paged(
    page, output_directory, content, tmp_path
):
    rows = pl.read_parquet(output_directory / "patients.parquet").sample(
        100_000, with_replacement=True, seed=1
    )
    rows = rows.with_columns(record_number=pl.format("R{}", pl.int_range(1, 100_001)))
    summary = json.decode((output_directory / "summary.json").read_bytes(), type=Summary)
    write_report(tmp_path / "report.html", summary, rows, [], content)
    page.goto((tmp_path / "report.html").as_uri())

    page.get_by_role("button", name="Record number").click()
    page.get_by_role("button", name="Next", exact=True).click()
    assert get_record_numbers(page) == [f"R{number}" for number in range(26, 51)]
    expect(page.locator("#row-range")).to_have_text("26 to 50 of 100,000")

    page.get_by_label("Rows").select_option("100")
    assert get_record_numbers(page) == [f"R{number}" for number in range(1, 101)]

    page.get_by_role("button", name="Record number").click()
    page.get_by_label("Search").fill("r9999")
    assert get_record_numbers(page) == [*(f"R9999{digit}" for digit in range(9, -1, -1)), "R9999"]

    page.get_by_label("Search").fill("")
    page.get_by_label("Urgency").select_option("critical")
    expect(page.locator("#row-range")).to_contain_text(
        f"of {(rows['urgency'] == 'critical').sum():,}"
    )


@pytest.mark.parametrize(
    ("answer", "days_ago", "is_withheld"), [("Yes", 30, True), ("Yes", 31, False), ("No", 2, False)]
)
def test_an_unread_self_harm_answer_is_unsafe(page, tmp_path, answer, days_ago, is_withheld):
    chart = (
        SimulatedChart(TODAY)
        .add_condition("F32.1", days_ago=90)
        .add_drug(SERTRALINE_50, days_ago=90)
    )
    question = {"text": "Have you had thoughts of killing yourself?"}
    fields = {
        "status": "final",
        "code": question,
        "effectiveDateTime": chart.format_date(days_ago=days_ago),
    }
    chart.add_phq9(18, days_ago=90).add_phq9(3, days_ago=2)
    chart.add_resource("Observation", fields | {"valueString": answer})
    source = write_ndjson(tmp_path / "export", *list_chart_resources(chart))

    run_population_in_process(source, tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    page.locator("#phase").select_option("not judged" if is_withheld else "remission")

    [row] = read_csv_rows(tmp_path / "out/patients.csv")
    assert (row["phase"], row["withholds_reassurance"]) == ("remission", str(is_withheld).lower())
    assert ("unsafe" in row["reasons"]) == is_withheld
    assert row["next_steps"].startswith("Read the answer about self-harm.") == is_withheld
    assert len(get_record_numbers(page)) == 1
