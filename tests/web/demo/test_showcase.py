"""The demo app's orders and trained models, requested without JavaScript."""

import re
from html import unescape

import pytest

from cds_service.demo.charts import SimulatedChart
from cds_service.demo.trained import build_trained_model_patients
from tests.support.app_pages import extract_hidden_fields, extract_section, extract_text

CHOICE_MODEL_ID, PROGNOSIS_MODEL_ID = "treatment-choice-loparo-2025", "prognosis-van-bronswijk-2019"


@pytest.fixture
def client(demo_app, demo_repository):
    yield demo_app.test_client()
    demo_repository.reset_patients()


def get_cards_html(client, patient_id):
    link = re.search(rf'<li><a href="(/patients/{patient_id}[^"]*)"', client.get("/").text)[1]
    return client.get(link).text


def follow_card_link(client, html, summary):
    link = re.search(rf'{summary}.*?class="button primary" href="([^"]*)"', html, re.S)[1]
    return client.get(unescape(link), follow_redirects=True).text


@pytest.mark.parametrize(
    ("patient_id", "summary", "basis"),
    [
        ("aisha", "Sertraline with bipolar illness", "Bipolar disorder or mania"),
        ("tomas", "MAOI interaction: do not give tramadol", "Phenelzine 60 mg"),
        ("elena", "Bupropion is contraindicated", "Anorexia or bulimia"),
        ("irene", "Second SSRI or SNRI", "Citalopram 40 mg"),
        ("irene", "Sertraline was not tolerated", "Allergy or intolerance Sertraline"),
    ],
)
def test_a_demo_order_shows_its_card_and_the_app_shows_its_basis(
    client, patient_id, summary, basis
):
    order_html = extract_section(get_cards_html(client, patient_id), "order")

    assert summary in extract_text(order_html)
    app_html = follow_card_link(client, order_html, summary)
    assert basis in extract_text(extract_section(app_html, "course"))


def test_a_signed_order_is_added_to_the_chart_and_is_not_drafted_again(client):
    form = {"csrf": extract_hidden_fields(get_cards_html(client, "aisha"))["csrf"][0]}

    client.post("/patients/aisha/sign?draft=312941", data=form)

    assert "Sign sertraline" not in get_cards_html(client, "aisha")
    html = client.get("/patients/aisha/launch", follow_redirects=True).text
    assert "Antidepressant Sertraline 50 mg" in extract_text(html)


def test_the_choice_card_opens_the_app_with_a_matching_panel_first(client):
    cards_html = get_cards_html(client, "noor")
    cbt_score, medication_score = re.search(
        r"CBT is favoured: predicted HAM-D (\d+) after CBT, (\d+)", cards_html
    ).groups()

    html = follow_card_link(client, cards_html, "CBT is favoured")

    panel = extract_text(extract_section(html, CHOICE_MODEL_ID))
    assert re.search('class="box panel" id="([^"]*)"', html)[1] == CHOICE_MODEL_ID
    assert re.search(
        f"Simulated model .* Favours CBT .* CBT {cbt_score} After medication {medication_score} ",
        panel,
    )
    assert "(SIMULATED MODEL): favours CBT" in html


def test_the_prognosis_panel_agrees_with_its_card_and_offers_nothing_to_save(client):
    cards_html = get_cards_html(client, "owen")
    predicted_score = re.search(
        r"predicted to average (\d+) over follow-up, against 8 now", cards_html
    )[1]

    html = follow_card_link(client, cards_html, "predicted to average")

    expected_pattern = (
        f"Simulated model .* Now 8 Over follow-up {predicted_score} .* Consider maintenance"
    )
    assert re.search(expected_pattern, extract_text(extract_section(html, PROGNOSIS_MODEL_ID)))
    assert re.search('id="save"[^>]* disabled', html)


def test_a_treatment_choice_is_undecided_and_within_the_scale_range_until_items_are_entered(
    open_page, today
):
    page = open_page(
        SimulatedChart(today, "new")
        .add_condition("F32.1", days_ago=2)
        .add_phq9(14, days_ago=2, item9=0)
    )
    assert re.search(
        r"Undecided .* After CBT 0 to \d+ ",
        extract_text(extract_section(page.html, CHOICE_MODEL_ID)),
    )
    items = build_trained_model_patients(today)[0].chart.resources[-1]["item"]

    saved_resources = page.save_answers(
        {item["linkId"]: str(item["answer"][0]["valueInteger"]) for item in items}
    )

    assert "Favours CBT" in extract_text(extract_section(page.html, CHOICE_MODEL_ID))
    assert saved_resources
    assert CHOICE_MODEL_ID not in [
        resource["method"]["coding"][0]["code"]
        for resource in saved_resources
        if resource["resourceType"] == "RiskAssessment"
    ]
