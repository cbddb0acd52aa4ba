"""The demo app, and the layout, accessibility and interaction of its pages in Chromium."""

import re

import pytest
import requests
from playwright.sync_api import expect

from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import DemoPatient
from tests.support.app_pages import build_incomplete_chart, extract_hidden_fields
from tests.support.browser import find_wcag_violations, has_horizontal_overflow
from tests.support.charts import PERLIS_MODEL_ID, WANG_MODEL_ID
from tests.support.long_chart import build_ten_year_chart
from tests.support.processes import COMMAND, reserve_port, start_process
from tests.support.scripted_server import start_scripted_server


@pytest.fixture
def demo_url(demo_app, demo_repository, today):
    charts = (
        build_ten_year_chart(today),
        SimulatedChart(today, "empty"),
        build_incomplete_chart(patient_id="ada"),
    )
    demo_repository.patients += [DemoPatient("A test.", chart) for chart in charts]
    with start_scripted_server(lambda _: demo_app) as origin:
        yield origin
    demo_repository.reset_patients()


def test_an_answer_saved_in_the_app_changes_the_card(demo_url, page):
    page.goto(demo_url)
    page.get_by_role("link", name="Priya Raman").click()
    card = page.locator("article", has=page.locator("h4", has_text="Treatment resistance"))
    initial_summary = card.locator("h4").inner_text()
    card.get_by_role("link").first.click()

    page.locator('[name="family_impact"][value="7"]').check()
    page.get_by_role("button", name="Save to chart").click()
    expect(page.locator("#saved")).to_be_visible()
    risk = page.locator(".headline strong").inner_text()
    page.get_by_role("link", name="Back to the cards").click()

    expect(card.locator("h4")).to_contain_text(f"{risk} in 100")
    assert risk not in initial_summary


def test_the_worklist_lists_the_demonstrations_patients_with_the_most_urgent_first(demo_url, page):
    page.goto(demo_url)

    page.get_by_role("link", name="Worklist").click()

    expect(page.locator("#simulated")).to_be_visible()
    expect(page.locator("#worklist tbody tr").first).to_contain_text("dana")


def test_keyboard_input_keeps_focus_and_enter_never_saves(demo_url, demo_repository, page):
    page.goto(f"{demo_url}/patients/ada/launch")
    chart = demo_repository.find_patient("ada").chart
    resource_count = len(chart.resources)
    page.locator("#education_years").focus()
    page.keyboard.type("14\n")
    expect(page.locator("#education_years-row")).to_contain_text("14")
    page.locator('[name="family_impact"]').first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#family_impact-row .value")).to_contain_text("2")
    expect(page.locator('[name="family_impact"][value="2"]')).to_be_focused()

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    expect(page.locator("#family_impact-row")).to_contain_text("Unknown")
    assert len(chart.resources) == resource_count


def test_a_positive_self_harm_answer_shows_an_alert_in_the_viewport_before_saving(demo_url, page):
    page.goto(f"{demo_url}/patients/empty/launch")
    page.get_by_role("link", name="Record a PHQ-9").click()

    page.locator('[name="phq-9.9"][value="1"]').check()

    expect(page.locator("#safety .critical").first).to_be_attached()
    expect(page.locator("#alarm")).to_contain_text("PHQ-9")
    expect(page.locator("#alarm")).to_be_in_viewport()


def test_save_works_before_the_server_has_answered_the_first_entry(demo_url, page):
    page.goto(f"{demo_url}/patients/empty/launch")
    page.route(
        page.url,
        lambda route: route.continue_() if route.request.method == "GET" else route.abort(),
    )
    page.get_by_role("link", name="Record a PHQ-9").click()

    page.get_by_role("textbox", name="PHQ-9 total").fill("12")
    page.get_by_role("button", name="Save to chart").click()

    expect(page.locator("#saved")).to_contain_text("2 records")


def test_a_scale_selected_from_the_list_is_added_and_scored(demo_url, page):
    page.goto(f"{demo_url}/patients/ada/launch")
    page.get_by_label("Another scale").select_option(label="BDI-II")
    page.get_by_role("button", name="Add", exact=True).click()

    page.get_by_role("textbox", name="BDI-II total").fill("31")

    expect(page.locator("#bdi-ii-scale > summary")).to_contain_text("31, severe")


def test_the_note_is_copied_to_the_clipboard_and_the_print_view_hides_buttons(demo_url, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{demo_url}/patients/marcus/launch")
    page.get_by_role("button", name="Copy note").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert "review for Marcus Webb" in page.evaluate("navigator.clipboard.readText()")

    page.emulate_media(media="print")

    expect(page.get_by_role("button")).to_have_count(0)
    expect(page.locator(f"#{PERLIS_MODEL_ID} .headline")).to_be_visible()


@pytest.mark.parametrize(
    "path",
    [
        "/patients/dana?draft=312347",
        "/patients/empty/launch",
        "/patients/dana/launch",
        "/patients/long/launch",
        "/patients/noor/launch",
        f"/calculator/{WANG_MODEL_ID}",
        f"/models/{WANG_MODEL_ID}",
        "/models",
        "/models/none",
    ],
)
def test_a_page_meets_wcag_without_overflow_in_wide_and_narrow_viewports(demo_url, page, path):
    page.goto(demo_url + path)
    assert not has_horizontal_overflow(page)
    assert not find_wcag_violations(page)

    page.set_viewport_size({"width": 400, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(element => element.open = true)")
    if page.locator("#tables").count():
        expect(page.locator("#fetched")).to_be_visible()
    assert not has_horizontal_overflow(page)
    assert not find_wcag_violations(page)
    page.wait_for_function(
        "() => [...document.images].every(image => image.naturalWidth || !image.offsetWidth)"
    )


def test_the_demo_ignores_the_users_database_and_settings(tmp_path):
    port, database_path = reserve_port(), tmp_path / "real.db"
    settings = {
        "CDS_DATABASE_URL": f"sqlite:///{database_path}",
        "CDS_PUBLIC_URL": "https://a.example/b",
        "CDS_SILENT_MODE": "true",
    }
    command = [*COMMAND, "demo", "--no-browser", "--port", port]
    with start_process(command, tmp_path / "log", port, TMPDIR=str(tmp_path), **settings):
        patient_response = requests.get(
            f"http://127.0.0.1:{port}/patients/priya/launch", timeout=90
        )
        index_response = requests.get(f"http://127.0.0.1:{port}/", timeout=90)

    assert "Treatment resistance" in index_response.text
    assert "Priya Raman" in patient_response.text
    assert not database_path.exists()


@pytest.mark.parametrize("label", ["Refer to psychiatry", "Save this risk"])
def test_an_accepted_suggestion_is_not_offered_again_until_a_reset(demo_app, label):
    client = demo_app.test_client()

    def find_suggestions():
        return re.findall(f'name="suggestion" value="({label}[^"]*)"', client.get("/").text)

    form = extract_hidden_fields(client.get("/").text) | {"suggestion": find_suggestions()[0]}
    assert client.post("/patients/marcus/accept", data=form).status_code == 303
    assert not find_suggestions()
    client.post("/reset", data=form)
    assert find_suggestions()
