"""The app as a clinician uses it: Chromium, oidc-provider and sekmet."""

import json
from urllib.parse import urlencode

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app_pages import build_incomplete_chart
from tests.support.browser import find_wcag_violations
from tests.support.charts import PERLIS_RISK
from tests.support.hooks import remove_prefetch


def fetch_cards(ehr, chart):
    """Calls patient-view on the running app, and returns the cards by finding code."""
    body = remove_prefetch(chart.build_hook_request(), ehr.fhir)
    response = requests.post(f"{ehr.app}/cds-services/depression-patient-view", json=body)
    return {card["source"]["topic"]["code"]: card for card in response.json()["cards"]}


def check_option(page, name, value):
    page.locator(f'input[name="{name}"][value="{value}"]').check()


def fill_perlis_form(page):
    page.get_by_label("How many years of education").last.fill("14")
    check_option(page, "family_impact", "3")
    check_option(page, "psychosis_screen", "false")
    page.locator("#personal-history > summary").click()
    check_option(page, "ptsd", "false")
    check_option(page, "witnessed_trauma", "false")
    check_option(page, "experienced_trauma", "true")


def double_click_save(page):
    page.get_by_role("button", name="Save to chart").dblclick()


def test_answers_saved_after_a_launch_from_a_card_produce_the_exact_estimate(
    ehr, upload_chart, page
):
    chart = build_incomplete_chart()
    upload_chart(chart)
    card = fetch_cards(ehr, chart)["trdrisk"]
    assert "22 in 100" not in card["summary"]
    (link,) = (card_link for card_link in card["links"] if card_link["type"] == "smart")
    launch = json.dumps({"patient": chart.id, "appContext": link["appContext"]})

    page.goto(f"{link['url']}?{urlencode({'iss': ehr.get_base_url(), 'launch': launch})}")
    expect(page.locator(".headline")).to_contain_text(" to ")
    expect(page.get_by_text("something traumatic yourself")).to_be_hidden()
    fill_perlis_form(page)
    expect(page.locator(".headline")).to_have_text("22 in 100 similar patients")
    assert not ehr.fetch_written_resources("QuestionnaireResponse", chart.id)
    double_click_save(page)

    expect(page.locator("#saved")).to_contain_text("Saved to the chart: 3 records")
    expect(page.locator("#questions")).to_have_count(0)
    assert ": 22 in 100" in fetch_cards(ehr, chart)["trdrisk"]["summary"]
    (risk,) = ehr.fetch_written_resources("RiskAssessment", chart.id)
    assert risk["prediction"][0]["probabilityDecimal"] == pytest.approx(PERLIS_RISK * 100, abs=1e-4)


def test_a_correction_replaces_the_entry_in_later_launches_and_hooks(ehr, upload_chart, page):
    chart = build_incomplete_chart()
    patient_id = upload_chart(chart)

    page.goto(ehr.build_launch_url(patient_id))
    page.locator("#phq-9-scale > summary").click()
    for item in range(1, 10):
        check_option(page, f"phq-9.{item}", "3" if item in (1, 9) else "1")
    double_click_save(page)
    expect(page.locator("#saved")).to_be_visible()
    assert fetch_cards(ehr, chart)["selfharm"]["indicator"] == "critical"

    page.goto(ehr.build_launch_url(patient_id))
    page.locator("#phq-9-scale > summary").click()
    check_option(page, "phq-9.9", "0")
    expect(page.get_by_text("Choose one before saving")).to_be_visible()
    expect(page.locator('[name="replaces.phq-9"]:checked')).to_have_count(0)
    expect(page.locator(".finding.critical")).to_be_visible()
    page.get_by_label("Replace your earlier entry: 13, moderate").check()
    expect(page.locator("#bar")).to_contain_text("Saving replaces your earlier PHQ-9")
    assert not find_wcag_violations(page)
    double_click_save(page)
    expect(page.locator("#saved")).to_be_visible()

    page.goto(ehr.build_launch_url(patient_id))
    expect(page.locator("#facts")).to_contain_text("10, moderate")
    expect(page.locator("#corrected-entries")).to_contain_text("13, moderate, with a positive")
    cards = fetch_cards(ehr, chart)
    assert "selfharm" not in cards
    assert "10" in cards["progress"]["summary"]
    assert "also recorded" not in cards["progress"]["detail"]


def test_two_tabs_with_different_patients_have_separate_sessions(ehr, upload_chart, page):
    first_patient_id = upload_chart(build_incomplete_chart())
    second_patient_id = upload_chart(build_incomplete_chart("Bea Second"))
    second_page = page.context.new_page()
    page.goto(ehr.build_launch_url(first_patient_id))
    second_page.goto(ehr.build_launch_url(second_patient_id))

    page.reload()
    check_option(page, "family_impact", "7")
    double_click_save(page)

    expect(page.locator("#saved")).to_be_visible()
    expect(page.locator("h1")).to_have_text("Ada Simulated")
    second_page.reload()
    expect(second_page.locator("h1")).to_have_text("Bea Second")
    assert len(ehr.fetch_written_resources("QuestionnaireResponse", first_patient_id)) == 1
    assert len(ehr.fetch_written_resources("QuestionnaireResponse", second_patient_id)) == 0


def test_the_app_saves_in_a_cross_site_frame_with_third_party_cookies_blocked(
    ehr, upload_chart, page
):
    launch_url = ehr.build_launch_url(upload_chart(build_incomplete_chart()))
    page.goto(f"{ehr.origin}/chart?{urlencode({'app': launch_url})}")
    frame = page.frame_locator("iframe")

    fill_perlis_form(frame)
    double_click_save(frame)

    expect(frame.locator("#saved")).to_be_visible()
    expect(frame.locator(".headline")).to_have_text("22 in 100 similar patients")


@pytest.mark.parametrize("failure", ["expired token", "refused write"])
def test_answers_remain_in_the_form_and_can_be_downloaded_after_a_failed_save(
    ehr, upload_chart, page, failure
):
    patient_id = upload_chart(build_incomplete_chart())
    page.goto(ehr.build_launch_url(patient_id, withhold="online_access"))
    if failure == "expired token":
        ehr.revoked_tokens.add(ehr.tokens[-1])
    else:
        ehr.forbidden_requests.add(("POST", "QuestionnaireResponse"))
    check_option(page, "family_impact", "6")
    double_click_save(page)

    expected_message = "permission has expired" if failure == "expired token" else "answered 403"
    expect(page.locator("#problem")).to_contain_text(expected_message)
    expect(page.locator('[name="family_impact"][value="6"]')).to_be_checked()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download answers").click()
    response = json.loads(download.value.path().read_text())["entry"][0]["resource"]
    assert response["item"][0]["answer"] == [{"valueInteger": 6}]
    assert not ehr.fetch_written_resources("QuestionnaireResponse", patient_id)


def test_an_ended_session_marks_the_results_as_out_of_date(ehr, upload_chart, page):
    page.goto(ehr.build_launch_url(upload_chart(build_incomplete_chart())))
    page.context.clear_cookies()

    check_option(page, "family_impact", "6")

    expect(page.locator("#problem")).to_contain_text("session has ended")
    expect(page.locator(".panel")).to_have_css("opacity", "0.35")


def test_a_denied_launch_returns_403_with_the_cause(ehr, upload_chart, page):
    launch_url = ehr.build_launch_url(upload_chart(build_incomplete_chart()), deny=True)

    assert page.goto(launch_url).status == 403
    expect(page.locator("main")).to_contain_text("did not grant access")


def test_markup_in_a_patient_name_is_escaped(ehr, upload_chart, page):
    name = '<img src=x onerror="alert(1)"> </pre><b>{{7*7}}</b>'
    page.goto(ehr.build_launch_url(upload_chart(build_incomplete_chart(name))))
    check_option(page, "family_impact", "6")

    expect(page.locator("#family_impact-row")).to_contain_text("not saved")
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#note")).to_contain_text(name)
    expect(page.locator("img[src=x]")).to_have_count(0)
