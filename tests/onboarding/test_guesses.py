"""Mapping targets are guessed from the display names of unmapped codes."""

import pytest

from cds_service.onboarding.answer_names import guess_answer
from cds_service.onboarding.concept_names import guess_condition, guess_drug, guess_procedure
from cds_service.onboarding.question_names import guess_item, guess_question


def get_target(guess):
    return guess and guess.target


@pytest.mark.parametrize(
    ("name", "slot"),
    [
        ("PHQ9_TOTAL", "phq-9.total"),
        ("PHQ-9", "phq-9.total"),
        ("Patient Health Questionnaire-9 Score", "phq-9.total"),
        ("Patient Health Questionnaire 2 item (PHQ-2) total score", "phq-2.total"),
        ("R PHQ9 Q9", "phq-9.9"),
        ("PHQ-9 suicidal thoughts", "phq-9.9"),
        ("PHQ9 Q03 sleep, last 2 weeks", "phq-9.3"),
        ("PHQ-9 modified for teens: total", "phq-9-teen.total"),
        ("Little interest or pleasure", "phq-9.1"),
        ("Feeling nervous, anxious", "gad-7.1"),
        ("Edinburgh Postnatal Depression Scale Total", "epds.total"),
        ("EPDS self-harm", "epds.10"),
        ("QIDS-SR16 total", "qids-sr.total"),
        ("QIDS-SR16 item 12", "qids-sr.12"),
        ("HAMD17 score", "ham-d-17.total"),
        ("BDI-2 total", "bdi-ii.total"),
        ("SF12 MCS", "sf-12.mcs"),
        ("CTQ emotional neglect score", "ctq-sf.emotional_neglect"),
        ("CSSRS Risk Level", "c-ssrs.risk"),
        ("Years of education", "education_years"),
        ("PHQ-9 Q4 sleep", "?"),
        ("PHQ-9 Q10", "?"),
        ("PHQ-9 severity", "?"),
        ("Previous PHQ-9 score", "?"),
        ("PHQ-8 total", "?"),
        ("Caregiver PHQ-9 score", "?"),
        ("Maternal EPDS total", "?"),
        ("Thought of harming self", "epds.10"),
        ("HAM-D-21 total", "?"),
        ("QIDS-C total", "?"),
        ("VR-12 MCS", "?"),
        ("Q-LES-Q-SF % score", "?"),
        ("Any thoughts of suicide?", "?"),
        ("White blood cells", None),
        ("GAD-65 antibody", None),
        ("ST depression", None),
        ("", None),
    ],
)
def test_a_question_name_suggests_its_slot(content, name, slot):
    assert get_target(guess_question(name, content)) == slot


@pytest.mark.parametrize(
    ("link_id", "slot"),
    [("PHQ.9", "phq-9.9"), ("phq2", "phq-9.2"), ("q4", "phq-9.4"), ("PHQ.Score", "phq-9.total")],
)
def test_a_link_ids_number_is_an_item_and_not_an_instrument(content, link_id, slot):
    assert guess_item("", link_id, "Our PHQ-9", content).target == slot


@pytest.mark.parametrize("name", ["HAM-D total", "BDI score", "QIDS total", "PHQ-2/9 total"])
def test_a_name_without_a_version_asks_for_confirmation(content, name):
    assert guess_question(name, content).caution.startswith("confirm")


@pytest.mark.parametrize(
    ("guess_concept", "name", "expected"),
    [
        (guess_condition, "Bipolar depression", "bipolar_mania"),
        (guess_condition, "MDD, severe, with psychotic features", "mdd"),
        (guess_condition, "Postpartum depression", "depression_unspecified"),
        (guess_condition, "Hx of suicide attempt", "suicide_attempt_history"),
        (guess_condition, "Family history of depression", None),
        (guess_condition, "No suicidal ideation", None),
        (guess_condition, "Non-suicidal self-injury", "self_harm"),
        (guess_condition, "History of non-suicidal self-harm", "self_harm_history"),
        (guess_condition, "Thoughts of self harm", "self_harm_ideation"),
        (guess_condition, "Previous suicide attempt", "suicide_attempt_history"),
        (guess_condition, "ST segment depression", None),
        (guess_procedure, "AMB REFERRAL TO PSYCHIATRY", "psychiatry_referral"),
        (guess_procedure, "Colectomy", None),
        (guess_drug, "VENLAFAXINEHCL ER 75MG", "venlafaxine"),
        (guess_drug, "Sertaline 50 mg", "sertraline"),
        (guess_drug, "Cetirizine 10 mg", None),
        (guess_drug, "Lamivudine", None),
    ],
)
def test_a_concepts_name_suggests_its_group(content, guess_concept, name, expected):
    assert get_target(guess_concept(name, content)) == expected


def test_only_explicit_qualifiers_and_tablet_strengths_are_guessed(content):
    name = "Major depression, recurrent, without psychotic features, in partial remission"

    assert guess_condition(name, content).details == {
        "episode": "recurrent",
        "remission": "partial",
    }
    assert guess_condition("Bipolar II disorder", content).details == {"bipolar_2": "true"}
    assert guess_condition("Bipolar I disorder", content).details == {}
    assert guess_drug("sertraline 20 mg/mL", content).details == {}


@pytest.mark.parametrize(
    ("name", "slot", "expected"),
    [
        ("4 - Nearly every day", "phq-9.9", "3"),
        ("Patient refused", "phq-9.9", "declined"),
        ("2=Often", "qids-sr.3", "2"),
        ("10-14", "phq-9.total", "?"),
        ("Never married (single)", "marital_status", "never_married"),
    ],
)
def test_answer_text_takes_precedence_over_its_number(content, name, slot, expected):
    assert guess_answer(name, slot, content).target == expected
