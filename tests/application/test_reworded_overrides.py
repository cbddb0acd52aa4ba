"""An override under the shipped wording silences the same cards once all wording is replaced."""

from datetime import date

import pytest

from cds_service.content.loading import load_content
from cds_service.demo.patients import build_demo_patients
from cds_service.demo.trained import add_demo_models, build_trained_model_patients
from tests.support.feedback import build_current_chart, build_self_harm_warning_chart, post_override
from tests.support.hooks import create_test_client, request_cards
from tests.support.rewording import WORDING_STYLES, write_reworded_overlay


def build_calls():
    patients = [*build_demo_patients(date.today()), *build_trained_model_patients(date.today())]
    charts_with_drafts = [
        (
            build_current_chart("maoi").add_named_drug(
                "phenelzine", days_ago=100, status="stopped"
            ),
            "sertraline 50 mg",
        ),
        (build_current_chart("bupropion").add_condition("F50.9", days_ago=900), "bupropion 150 mg"),
        (
            build_current_chart("duplicate").add_named_drug("fluoxetine 20 mg", days_ago=100),
            "sertraline 50 mg",
        ),
        (
            build_current_chart("allergy").add_allergy("sertraline", days_ago=900),
            "sertraline 50 mg",
        ),
    ]
    return [
        build_self_harm_warning_chart().build_hook_request(),
        *(patient.chart.build_hook_request() for patient in patients),
        *(
            patient.chart.build_hook_request("order-sign", patient.drafts)
            for patient in patients
            if patient.drafts
        ),
        *(
            chart.build_hook_request("order-sign", [chart.build_named_draft(name)])
            for chart, name in charts_with_drafts
        ),
    ]


@pytest.mark.parametrize("style", WORDING_STYLES)
def test_rewording_ends_no_override_of_any_finding_code(sqlite_url, content, tmp_path, style):
    overlay_directory = write_reworded_overlay(tmp_path / "site", content, style)
    client = create_test_client(add_demo_models(content), database_wait_seconds=20)
    reworded_client = create_test_client(
        add_demo_models(load_content(overlay_directory)), database_wait_seconds=20
    )
    silenced_codes = set()

    for call in build_calls():
        # One card at a time, since the card limit withholds some until another is silenced.
        while shown_cards := request_cards(client, call):
            reworded_cards = request_cards(reworded_client, call)
            assert list(reworded_cards) == list(shown_cards)
            assert all("Lorem" in card["summary"] for card in reworded_cards.values())
            codes = [code for code, card in shown_cards.items() if card["indicator"] != "critical"]
            if not codes:
                break
            post_override(client, shown_cards[codes[0]])
            assert codes[0] not in request_cards(client, call)
            assert codes[0] not in request_cards(reworded_client, call)
            silenced_codes.add(codes[0])

    assert silenced_codes == {*service.findings for service in content.services.values()}
