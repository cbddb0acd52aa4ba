"""The patient page's questions, displayed results and saved resources."""

import json
import re
import time
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cds_service import assess_bundle
from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import build_demo_patients
from cds_service.forms.definitions import get_questions
from tests.support.app_pages import (
    PERLIS_FORM_VALUES,
    build_incomplete_chart,
    extract_hidden_fields,
    extract_section,
    extract_text,
)
from tests.support.charts import (
    PERLIS_MODEL_ID,
    PERLIS_RISK,
    SERTRALINE_50,
    VENLAFAXINE_150,
    WANG_MODEL_ID,
)
from tests.support.hooks import create_test_client
from tests.support.long_chart import build_ten_year_chart

ESCITALOPRAM_10, ARIPIPRAZOLE_5, TRAZODONE_50 = "349332", "402131", "856377"
QIDS_FORM_VALUES = {"qids-sr.total": "16", "qids-sr.2": "2", "qids-sr.3": "1", "qids-sr.14": "2"}


def extract_headline(html):
    return re.search('"headline[^>]*><strong>(.*?)</strong>', html)[1]


def extract_question_names(html):
    return extract_hidden_fields(html).get("asked", [])


def build_remitted_chart(today):
    """Returns the Wang model's second test vector, without its SF-12 and history answers."""
    chart = SimulatedChart(today, "remitted", marital_status="D", race="white")
    chart.add_condition("F33.1", days_ago=900).add_condition("F41.1", days_ago=900)
    for total, days_ago in ((18, 900), (3, 800), (2, 500), (2, 300), (3, 20)):
        chart.add_phq9(total, days_ago=days_ago, item9=0)
    return chart


WANG_HISTORY = {
    "episodes": "3",
    "concentration_difficulty": "true",
    "guilt": "true",
    "took_medication": "true",
    "physical_abuse": "true",
    "childhood_insults": "never",
    "childhood_left_alone": "never",
} | dict.fromkeys(
    ["avoidant_personality", "increased_appetite", "racial_discrimination", "sexual_assault"],
    "false",
)


def test_only_missing_inputs_are_asked_in_descending_order_of_effect(open_page):
    page = open_page(build_incomplete_chart())
    # Log-odds ranges in the paper: education 1.71, family 0.456, PTSD 0.264, psychosis 0.240.
    expected_order = ["education_years", "family_impact", "ptsd", "psychosis_screen"]

    assert extract_question_names(page.html) == [
        *expected_order,
        "experienced_trauma",
        "witnessed_trauma",
    ]
    preview_html = page.submit_answers({"education_years": "14"})
    assert extract_question_names(preview_html)[:4] == expected_order


def test_an_sf12_and_history_give_wangs_estimate_and_its_other_readings(open_page, today):
    page = open_page(build_remitted_chart(today))
    values = WANG_HISTORY | {"sf-12.pcs": "48,25", "sf-12.mcs": "42.0"}

    assert "Other readings of the paper give" in page.submit_answers(values)
    assert extract_headline(page.html) == "48"
    page.save_answers(values)
    assessment = assess_bundle(page.chart.to_bundle())
    assert assessment.predictions[WANG_MODEL_ID].estimate == pytest.approx(0.482510, abs=1e-6)
    assert [score.subscales for score in assessment.scores if score.subscales] == [
        {"pcs": 48.25, "mcs": 42}
    ]


def test_a_declined_question_stays_unknown_and_is_not_counted_as_open(open_page):
    page = open_page(build_incomplete_chart())
    initial_headline = extract_headline(page.html)
    declined_values = {"experienced_trauma": "declined", "declined": "education_years"}

    assert extract_headline(page.submit_answers(declined_values)) == initial_headline
    page.save_answers(declined_values)
    assert extract_headline(page.html) == initial_headline
    assert "Declined before 2 questions" in extract_text(page.html)
    assert "4 open" in extract_text(page.html)


def test_the_latest_saved_answer_overrides_the_chart_and_earlier_answers(open_page):
    page = open_page(build_incomplete_chart())
    # Unmarried adds 0.297 to the log-odds of 0.224192.
    page.save_answers(PERLIS_FORM_VALUES | {"marital_status": "divorced"})
    assert extract_headline(page.html) == "28"

    page.save_answers({"marital_status": "married"})
    assert extract_headline(page.html) == "22"


def test_a_qids_is_asked_before_treatment(open_page):
    page = open_page(build_incomplete_chart(has_qids=False))

    assert set(QIDS_FORM_VALUES) <= set(extract_question_names(page.html))
    assert extract_headline(page.submit_answers(PERLIS_FORM_VALUES | QIDS_FORM_VALUES)) == "22"


def test_during_treatment_a_qids_is_not_asked_but_a_baseline_qids_can_be_entered(open_page, today):
    chart = SimulatedChart(today, "treated", marital_status="M", race="white")
    page = open_page(
        chart.add_condition("F33.1", days_ago=30)
        .add_phq9(15, days_ago=30, item9=0)
        .add_drug(SERTRALINE_50, days_ago=30)
    )
    assert not set(QIDS_FORM_VALUES) & set(extract_question_names(page.html))
    assert "a new one would not count" in extract_text(page.html)
    preview_html = page.submit_answers(PERLIS_FORM_VALUES | QIDS_FORM_VALUES)
    assert extract_headline(preview_html) == "No estimate without the QIDS-SR"

    page.save_answers(
        PERLIS_FORM_VALUES | QIDS_FORM_VALUES | {"taken.qids-sr": str(today - timedelta(days=30))}
    )

    estimate = assess_bundle(chart.to_bundle()).predictions[PERLIS_MODEL_ID].estimate
    assert estimate == pytest.approx(PERLIS_RISK, abs=1e-6)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"education_years": "31"}, "a whole number from 0 to 30"),
        ({"education_years": "12.5"}, "a whole number from 0 to 30"),
        ({"education_years": "nan"}, "a whole number from 0 to 30"),
        ({"education_years": "12..16"}, "a whole number from 0 to 30"),
        ({"education_years": "12", "declined": "education_years"}, "not both"),
        ({"family_impact": "8"}, "Choose one of the answers"),
        ({"phq-9.total": "12", "taken.phq-9": "2999-01-01"}, "not in the future"),
        (
            {f"gad-7.{item_number}": "1" for item_number in range(1, 8)} | {"gad-7.total": "9"},
            "The items give 7",
        ),
        ({"phq-9.total": "12", "taken.phq-9": "1951-01-01"}, "in the patient's life"),
        # Six blank items add 0 to 18.
        ({"phq-9.1": "3", "phq-9.2": "3", "phq-9.9": "3", "phq-9.total": "2"}, "allow 9 to 27"),
        ({"phq-9.9": "0", "phq-9.total": "27"}, "allow 0 to 24"),
        ({"phq-9.1": "2", "phq-9.9": "1", "phq-9.total": "3"}, "adds up the items so far"),
        # Item 5 is reversed, so its 5 scores 1; the other four score 1 to 5 each.
        ({"ctq-sf.5": "5", "ctq-sf.emotional_neglect": "22"}, "allow 5 to 21"),
        ({"ham-d-17.1": "0", "ham-d-17.total": "49"}, "allow 0 to 48"),
    ],
)
def test_an_invalid_entry_returns_422_with_its_cause_and_nothing_is_saved(
    open_page, values, message
):
    page = open_page(build_incomplete_chart())
    resource_count = len(page.chart.resources)

    response = page.post_form(values, "save")

    assert (response.status_code, message in extract_text(response.text)) == (422, True)
    assert len(page.chart.resources) == resource_count


def test_a_total_that_differs_from_the_charts_own_items_is_a_conflict(open_page, today):
    page = open_page(build_incomplete_chart())

    page.save_answers({"qids-sr.total": "9", "taken.qids-sr": str(today - timedelta(days=5))})

    assert "totals of 9 and 16; 16 counts" in extract_text(page.html)


def test_two_scores_on_one_day_give_one_value_everywhere(open_page, today):
    chart = (
        SimulatedChart(today, "twice")
        .add_condition("F32.1", days_ago=60)
        .add_phq9(18, days_ago=60, item9=0)
    )
    for total, hour in ((21, "09"), (12, "15")):
        chart.add_observation(
            "44261-6",
            total,
            days_ago=1,
            effectiveDateTime=f"{chart.format_date(days_ago=1)}T{hour}:00:00Z",
        )
    page = open_page(chart.add_drug(SERTRALINE_50, days_ago=60))

    timeline_svg = page.client.get(f"{page.path}all-wide.svg").text
    history_text = extract_text(page.client.get(f"{page.path}history").text)

    for section_id in ("course", "record"):
        text = extract_text(extract_section(page.html, section_id))
        assert re.search("Latest PHQ-9:? 21, severe .{9,15} Also recorded as 12 that day", text)
    assert "also recorded as 12; 21 is used" in extract_text(page.html)
    assert "Ask about self-harm" in extract_text(page.html)
    assert (">21<" in timeline_svg, ">12<" in timeline_svg) == (True, False)
    assert re.search("21, severe. Also recorded as 12 .* 12, moderate. Not used", history_text)


def test_the_latest_score_matches_the_card_when_two_instruments_share_a_day(open_page, today):
    chart = (
        SimulatedChart(today, "both")
        .add_condition("F32.1", days_ago=60)
        .add_phq9(18, days_ago=60, item9=0)
    )
    chart.add_drug(SERTRALINE_50, days_ago=60).add_phq9(14, days_ago=1, item9=0)
    chart.add_observation("qids-sr.total", 13, days_ago=1)

    text = extract_text(open_page(chart).html)

    assert "PHQ-9 18 → 14" in text
    assert "Latest PHQ-9 14" in text


@pytest.mark.parametrize(("days_since_end", "is_shown"), [(13, True), (14, False)])
def test_an_maoi_in_washout_is_shown(open_page, today, days_since_end, is_shown):
    chart = SimulatedChart(today, "washout")
    chart.add_named_drug(
        "selegiline 5 mg tablet", days_ago=90, duration_days=90 - days_since_end, status="stopped"
    )

    course_text = extract_text(extract_section(open_page(chart).html, "course"))

    assert ("Recently ended or yet to start Selegiline" in course_text) == is_shown


@pytest.mark.parametrize(("code", "is_shown"), [("F32.3", True), ("F32.2", False)])
def test_psychotic_depression_is_listed_as_relevant_to_prescribing(
    open_page, today, code, is_shown
):
    html = open_page(SimulatedChart(today, "psychotic").add_condition(code, days_ago=30)).html

    course_text = extract_text(extract_section(html, "course"))
    assert ("Bears on prescribing Psycho" in course_text) == is_shown


def test_a_calculator_does_not_use_a_total_that_its_items_rule_out(demo_app):
    values = {"qids_total": "1", "qids_middle_insomnia": "3", "qids_energy": "3"}

    response = demo_app.test_client().post(f"/calculator/{PERLIS_MODEL_ID}", data=values)
    text = extract_text(response.text)

    for expected in ("The items allow 6 to 27", "QIDS-SR total: unknown", "1 answer to correct"):
        assert expected in text


def test_a_risk_is_saved_again_only_when_it_has_changed(open_page):
    page = open_page(build_incomplete_chart())

    def count_saved_risks(values):
        return sum(
            resource["resourceType"] == "RiskAssessment" for resource in page.save_answers(values)
        )

    assert count_saved_risks(PERLIS_FORM_VALUES) == 1
    assert re.search('id="save"[^>]* disabled', page.html)
    assert (count_saved_risks({}), count_saved_risks({"gad-7.total": "5"})) == (0, 0)
    assert count_saved_risks({"family_impact": "7"}) == 1
    assert count_saved_risks({"family_impact": "3"}) == 1


def test_a_range_too_wide_to_act_on_is_not_saved(open_page):
    page = open_page(build_incomplete_chart(has_qids=False))
    assert "too wide to act on" in page.html

    saved_resources = page.save_answers({"gad-7.total": "5"})

    assert [resource["resourceType"] for resource in saved_resources] == [
        "QuestionnaireResponse",
        "Observation",
    ]


def test_the_note_labels_the_outcome_as_an_estimated_risk(open_page):
    html = open_page(build_incomplete_chart()).submit_answers(PERLIS_FORM_VALUES)
    note = extract_text(extract_section(html, "record"))

    assert "Estimated risk of no remission after two antidepressant trials: 22 in 100" in note


def test_a_scale_without_wording_explains_its_numeric_coding(open_page):
    text = extract_text(
        open_page(build_incomplete_chart()).submit_answers({"scale": ["c-ssrs", "sf-12"]})
    )

    assert "0 is none or low, 1 moderate, and 2 high" in text
    assert "position of the marked answer" in text


def test_each_figures_width_and_height_attributes_match_its_view_box(open_page, today):
    page = open_page(build_ten_year_chart(today))
    figures = re.findall(r'"([^"]*narrow\.svg)" width="(\d+)" height="(\d+)"', page.html)

    assert len(figures) == 3
    for path, width, height in figures:
        assert f'viewBox="0 0 {width} {height}"' in page.client.get(path).text


def test_an_unfinished_phq9_gets_no_total_and_still_warns_after_saving(open_page, today):
    page = open_page(SimulatedChart(today, "new"))

    saved_resources = page.save_answers({"phq-9.1": "3", "phq-9.4": "1", "phq-9.9": "2"})

    assert [resource["resourceType"] for resource in saved_resources] == ["QuestionnaireResponse"]
    assert 'class="finding critical"' in page.html


def test_trauma_answers_appear_only_in_collapsed_sections(open_page):
    html = open_page(build_incomplete_chart()).submit_answers(PERLIS_FORM_VALUES)
    expanded_html = re.sub(
        r'<details class="[^"]*private"[^>]*(?<! open)>.*?</details>', "", html, flags=re.S
    )

    assert "trauma" not in extract_text(extract_section(html, "record")).lower()
    assert "trauma" in extract_text(html)
    assert "trauma" not in extract_text(extract_section(expanded_html, "questions"))
    factors_html = re.search('<table class="factors">.*?</table>', html, re.S)[0]
    assert "trauma" not in extract_text(factors_html)


def test_trauma_subscales_are_omitted_from_the_note_and_the_save_bar(open_page):
    html = open_page(build_incomplete_chart()).submit_answers(
        {"ctq-sf.sexual_abuse": "20", "ctq-sf.total": "90"}
    )

    assert "CTQ-SF: entered" in extract_text(extract_section(html, "bar"))
    for section_id in ("record", "bar"):
        assert "abuse" not in extract_text(extract_section(html, section_id)).lower()


def test_only_a_patient_marked_as_test_data_is_called_simulated(open_page):
    page = open_page(build_incomplete_chart())
    assert ">Simulated patient<" in page.html

    del page.chart.patient["meta"]

    assert ">Simulated patient<" not in page.reload_html()


def test_the_risk_at_an_earlier_assessment_uses_only_what_was_known_then(open_page, today):
    chart = build_remitted_chart(today).add_answers(WANG_HISTORY | {"episodes": 3}, days_ago=20)
    for days_ago in (890, 300, 20):
        chart.add_observation("sf-12.pcs", 48.0, days_ago=days_ago)
        chart.add_observation("sf-12.mcs", 42.0, days_ago=days_ago)
    page = open_page(chart)

    history_text = extract_text(page.client.get(f"{page.path}history").text)

    assert re.search(
        r"\d{4} 48 in 100 .*? \d+ to \d+ in 100 .*? The model did not apply", history_text
    )
    assert ">48<" in page.client.get(f"{page.path}risk-wide.svg").text


def test_the_timeline_names_the_bands_drugs_doses_and_therapy(open_page, today):
    page = open_page(build_ten_year_chart(today))

    timeline_svg = page.client.get(f"{page.path}all-wide.svg").text

    for label in ("PHQ-9", "moderately severe", "Venlafaxine", "150\xa0mg", "CBT", "Self-harm"):
        assert f">{label}<" in timeline_svg
    recent_response = page.client.get(f"{page.path}recent-narrow.svg")
    assert recent_response.status_code == 200
    assert "Venlafaxine" not in recent_response.text


def test_the_page_and_timeline_show_augmentation_gaps_intolerance_and_cautions(open_page, today):
    chart = (
        SimulatedChart(today, "mixed")
        .add_condition("F33.2", days_ago=400)
        .add_condition("F50.2", days_ago=4000)
    )
    chart.add_drug(SERTRALINE_50, days_ago=400, duration_days=60)
    chart.add_drug(SERTRALINE_50, days_ago=330, duration_days=60)
    chart.add_drug(VENLAFAXINE_150, days_ago=250, status="stopped")
    chart.add_drug(ESCITALOPRAM_10, days_ago=140)
    chart.add_drug(ARIPIPRAZOLE_5, days_ago=60)
    chart.add_drug(TRAZODONE_50, days_ago=100)
    chart.add_allergy("mirtazapine", days_ago=300)
    for total, days_ago in ((22, 400), (19, 280), (18, 140), (10, 5)):
        chart.add_phq9(total, days_ago=days_ago, item9=0)
    page = open_page(chart)

    course_text = extract_text(extract_section(page.html, "course"))
    history_text = extract_text(page.client.get(f"{page.path}history").text)
    timeline_svg = page.client.get(f"{page.path}all-wide.svg").text

    for fact in (
        "Antidepressant Escitalopram 10 mg",
        "Augmentation Aripiprazole 5 mg",
        "Other relevant drugs Trazodone 50 mg",
        "Allergy or intolerance Mirtazapine",
        "Bears on prescribing Anorexia or bulimia",
    ):
        assert fact in course_text
    assert re.search(
        r"Venlafaxine .*\(end assumed\) Failed Sertraline .*1 gap in supply", history_text
    )
    assert ">Aripiprazole<" in timeline_svg
    assert ">10\xa0mg, responded<" in timeline_svg


def test_each_model_without_a_result_is_listed_and_a_shared_reason_appears_once(open_page, today):
    other_models_html = extract_section(
        open_page(SimulatedChart(today, "none")).html, "other-models"
    )

    assert other_models_html.count("<a ") == 5
    assert other_models_html.count("No diagnosis of major depression") == 1


def test_a_percentage_decrease_is_rounded_down_as_on_the_card(open_page, today):
    chart = (
        SimulatedChart(today, "falling")
        .add_condition("F32.1", days_ago=60)
        .add_drug(SERTRALINE_50, days_ago=60)
    )

    chart.add_phq9(19, days_ago=60, item9=0).add_phq9(16, days_ago=1, item9=0)

    html = open_page(chart).html

    # 3 of 19 is 15.8%.
    assert set(re.findall(r"Down \d+%", html)) == {"Down 15%"}


def test_an_unreadable_order_is_never_shown_as_no_antidepressant(open_page, today):
    chart = (
        SimulatedChart(today, "unsure")
        .add_condition("F32.1", days_ago=60)
        .add_phq9(15, days_ago=3, item9=0)
    )

    html = open_page(chart.add_drug(SERTRALINE_50, days_ago=30, dosageInstruction=7)).html

    assert "Antidepressant Unknown" in extract_text(html)


def test_self_harm_too_old_for_a_card_stays_as_history(open_page, today):
    chart = (
        SimulatedChart(today, "past")
        .add_condition("Z91.51", days_ago=900)
        .add_phq9(12, days_ago=800, item9=1)
    )

    html = open_page(chart.add_phq9(2, days_ago=5, item9=0)).html

    assert 'class="finding critical"' not in html
    history_pattern = (
        "Self-harm history: 2 records Positive answer on the PHQ-9 .* Past suicide attempt"
    )
    assert re.search(history_pattern, extract_text(extract_section(html, "course")))


def test_every_demonstration_patient_has_a_page_and_a_timeline(demo_repository, open_page, today):
    patients = list(demo_repository.patients)
    assert len(patients) >= len(build_demo_patients(today))
    for patient in patients:
        page = open_page(patient.chart)
        assert patient.chart.name in extract_text(page.html)
        for subpath in ("all-narrow.svg", "history"):
            assert page.client.get(page.path + subpath).status_code == 200


def test_saved_answers_produce_the_same_results_as_the_preview(open_page, content, today):
    questions = get_questions(content)

    def build_answer_strategy(question):
        if question.options:
            return st.sampled_from(list(question.options))
        return st.integers(*map(int, question.spec.range)).map(str)

    def build_form_strategy(instrument_id):
        items = (
            f"{instrument_id}.{item_number}"
            for item_number in range(1, content.instruments[instrument_id].items + 1)
        )
        return st.fixed_dictionaries(
            {name: build_answer_strategy(questions[name]) for name in items}
        )

    history_strategies = {
        name: build_answer_strategy(questions[name]) | st.just("declined")
        for name in content.inputs
        if name in questions and name != "age"
    }
    instrument_ids = st.sampled_from(["phq-9", "gad-7", "ham-d-17", "qids-sr", "sf-12", "ctq-sf"])

    @settings(max_examples=25)
    @given(
        st.booleans(),
        st.fixed_dictionaries({}, optional=history_strategies),
        instrument_ids.flatmap(build_form_strategy),
    )
    def check_round_trip(is_acute, answers, form):
        page = open_page(
            build_incomplete_chart(has_qids=False) if is_acute else build_remitted_chart(today)
        )
        preview_html = page.submit_answers(answers | form)
        saved_resources = page.save_answers(answers | form)

        def extract_results(html):
            return re.findall(
                r'"headline.*?</p>|<dl class="facts".*?</dl>|"phase .*?</p>', html, re.S
            )

        assert extract_results(page.html) == extract_results(preview_html)
        assert not assess_bundle(page.chart.to_bundle()).gaps
        assert "unsaved" not in json.dumps(saved_resources)

    check_round_trip()


def test_a_session_has_expired_after_121_minutes(open_page, monkeypatch):
    page, expiry_time = open_page(build_incomplete_chart()), time.time() + 121 * 60
    monkeypatch.setattr(time, "time", lambda: expiry_time)

    assert page.client.get(page.path).status_code == 410


def test_an_unreadable_database_returns_503_and_states_that_nothing_is_known(monkeypatch, tmp_path):
    (tmp_path / "not.db").write_text("This is not a database. " * 100)
    monkeypatch.setenv("CDS_DATABASE_URL", f"sqlite:///{tmp_path / 'not.db'}")

    response = create_test_client().get("/smart/app/any/")

    assert (response.status_code, "nothing is known" in response.text) == (503, True)


def test_the_banner_gives_the_record_number_in_use_and_never_a_retired_one(open_page, today):
    chart = SimulatedChart(today, "renumbered")
    chart.patient["identifier"] = [
        {"use": "old", "type": {"coding": [{"code": "MR"}]}, "value": "RETIRED-1"},
        {"type": {"text": "MRN"}, "value": "CURRENT-2"},
    ]

    html = open_page(chart).html
    assert "CURRENT-2" in html
    assert "RETIRED-1" not in html
