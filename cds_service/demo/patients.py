"""The simulated patients of the demonstration. None is a real person."""

from datetime import date
from typing import NamedTuple

from cds_service.demo.charts import Resource, SimulatedChart, build_concept

SERTRALINE_50, SERTRALINE_100 = "312941", "312938"
ESCITALOPRAM_10, FLUOXETINE_20 = "349332", "310385"
VENLAFAXINE_150, BUPROPION_300, CITALOPRAM_40 = "313581", "993557", "309314"
TRAZODONE_50, TRAMADOL_50, QUETIAPINE_50 = "856377", "835603", "616487"
CBT = "228557008"
_STATUS_REASON = "http://terminology.hl7.org/CodeSystem/medicationrequest-status-reason"


class DemoPatient(NamedTuple):
    description: str
    chart: SimulatedChart
    drafts: tuple[Resource, ...] = ()
    """Unsigned orders that trigger the order-safety cards."""


def build_demo_patients(today: date) -> list[DemoPatient]:
    builders = (
        _build_high_risk_patient,
        _build_first_episode_patient,
        _build_self_harm_patient,
        _build_resistant_patient,
        _build_maoi_patient,
        _build_bipolar_patient,
        _build_older_patient,
        _build_remitted_patient,
        _build_sparse_history_patient,
        _build_invalid_score_patient,
        _build_healthy_patient,
    )
    return [build_patient(today) for build_patient in builders]


def _build_high_risk_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "marcus", name="Marcus Webb", age=52, sex="male", marital_status="D", race="white"
    )
    chart.add_condition("F33.2", days_ago=6).add_condition("F43.10", days_ago=900).add_phq9(
        21, days_ago=6, item9=0
    )
    chart.add_form("qids-sr", [3, 3, 3, 0, 3, 2, 0, 1, 0, 3, 3, 0, 3, 3, 2, 1], days_ago=6)
    history: dict[str, float | str] = {
        "education_years": 11,
        "family_impact": 6,
        "witnessed_trauma": True,
        "experienced_trauma": True,
        "psychosis_screen": False,
    }
    chart.add_answers(history, days_ago=6)
    return DemoPatient("A severe recurrence, with a full intake last week. Not yet treated.", chart)


def _build_first_episode_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "priya", name="Priya Raman", age=34, marital_status="M", race="asian"
    )
    chart.add_condition("F32.1", days_ago=23).add_phq9(15, days_ago=23, item9=0).add_phq9(
        11, days_ago=2, item9=0
    ).add_drug(SERTRALINE_50, days_ago=23)
    chart.add_form("qids-sr", [2, 2, 1, 0, 2, 1, 0, 0, 0, 2, 2, 0, 2, 2, 1, 0], days_ago=23)
    chart.add_observation("82590-1", 16, days_ago=23)
    return DemoPatient(
        "A first episode, three weeks into sertraline. Some history is missing.", chart
    )


def _build_self_harm_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "dana", name="Dana Kowalski", age=23, marital_status="S", race="white"
    )
    chart.add_condition("F32.1", days_ago=70).add_phq9(16, days_ago=70, item9=0).add_phq9(
        15, days_ago=35, item9=0
    ).add_drug(FLUOXETINE_20, days_ago=70)
    chart.add_form(
        "phq-9", [3, 3, 2, None, None, None, None, None, 2], days_ago=1, status="in-progress"
    )
    return DemoPatient("Ten weeks on fluoxetine. Left a portal PHQ-9 unfinished yesterday.", chart)


def _build_resistant_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "elena", name="Elena Petrova", age=39, marital_status="M", race="white"
    )
    chart.add_condition("F33.1", days_ago=190).add_condition(
        "F50.2", days_ago=5200, status="resolved"
    ).add_drug(TRAZODONE_50, days_ago=190)
    chart.add_drug(SERTRALINE_50, days_ago=190, duration_days=28).add_drug(
        SERTRALINE_100, days_ago=162, duration_days=63
    )
    chart.add_drug(VENLAFAXINE_150, days_ago=98)
    for total, days_ago in ((19, 190), (18, 162), (17, 100), (16, 55), (16, 3)):
        chart.add_phq9(total, days_ago=days_ago, item9=0)
    description = (
        "Two adequate trials have failed. Bulimia long ago; bupropion is about to be added."
    )
    return DemoPatient(description, chart, (chart.build_draft(BUPROPION_300),))


def _build_maoi_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "tomas", name="Tomas Herrera", age=57, sex="male", marital_status="M", race="white"
    )
    chart.add_condition("F33.2", days_ago=640).add_named_drug(
        "Nardil 15 mg tablet", days_ago=130, tablets_per_day=4
    )
    for total, days_ago in ((22, 130), (16, 90), (11, 50), (8, 12)):
        chart.add_phq9(total, days_ago=days_ago, item9=0)
    description = "Responding to phenelzine. Tramadol is about to be ordered for a sprain."
    return DemoPatient(description, chart, (chart.build_draft(TRAMADOL_50),))


def _build_bipolar_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "aisha", name="Aisha Bello", age=31, marital_status="S", race="black"
    )
    chart.add_condition("F31.9", days_ago=2100, status="resolved").add_condition(
        "F32.1", days_ago=4
    ).add_phq9(17, days_ago=4, item9=0)
    chart.add_drug(QUETIAPINE_50, days_ago=200)
    description = "Depressed, with bipolar illness years ago. Sertraline is about to be ordered."
    return DemoPatient(description, chart, (chart.build_draft(SERTRALINE_50),))


def _build_older_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "irene", name="Irene Dubois", age=72, marital_status="W", race="white"
    )
    side_effects = build_concept(_STATUS_REASON, "sintol")
    chart.add_condition("F32.1", days_ago=96).add_drug(CITALOPRAM_40, days_ago=80)
    chart.add_drug(
        SERTRALINE_50, days_ago=96, duration_days=12, status="stopped", statusReason=side_effects
    )
    chart.add_phq9(16, days_ago=96, item9=0).add_phq9(15, days_ago=45, item9=0).add_phq9(
        14, days_ago=2, item9=0
    )
    description = (
        "No better on a high dose of citalopram. Sertraline, once not tolerated, is drafted."
    )
    return DemoPatient(description, chart, (chart.build_draft(SERTRALINE_50),))


def _build_remitted_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "gloria", name="Gloria Santos", age=47, marital_status="D", race="white"
    )
    chart.add_condition("F33.1", days_ago=300).add_condition("F41.1", days_ago=1400).add_drug(
        ESCITALOPRAM_10, days_ago=300
    )
    for total, days_ago in ((18, 300), (13, 265), (8, 220), (4, 170), (3, 90), (2, 10)):
        chart.add_phq9(total, days_ago=days_ago, item9=0)
    for days_ago in range(280, 190, -14):
        chart.add_procedure(CBT, days_ago=days_ago)
    chart.add_form("sf-12", [4, 2, 2, 1, 1, 1, 1, 3, 5, 5, 3, 2], days_ago=105)
    chart.add_form("sf-12", [4, 2, 2, 1, 1, 1, 1, 3, 4, 4, 4, 3], days_ago=60)
    chart.add_form("sf-12", [4, 2, 2, 1, 1, 1, 2, 3, 4, 4, 4, 3], days_ago=10)
    history: dict[str, float | str] = {
        "episodes": 3,
        "avoidant_personality": False,
        "concentration_difficulty": True,
        "increased_appetite": True,
        "guilt": True,
        "racial_discrimination": False,
        "physical_abuse": False,
        "sexual_assault": False,
        "childhood_insults": "often",
        "childhood_left_alone": "sometimes",
    }
    chart.add_answers(history, days_ago=105)
    return DemoPatient("Well for five months after a third episode. Asks about stopping.", chart)


def _build_sparse_history_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "harold", name="Harold Okafor", age=68, sex="male", marital_status="M", race="black"
    )
    chart.add_condition("F32.1", days_ago=420).add_drug(
        SERTRALINE_50, days_ago=420, duration_days=42
    ).add_drug(SERTRALINE_100, days_ago=378, duration_days=270)
    for total, days_ago in ((17, 420), (12, 378), (4, 320), (3, 200), (3, 20)):
        chart.add_phq9(total, days_ago=days_ago, item9=0)
    chart.add_observation("sf-12.pcs", 41.5, days_ago=20).add_observation(
        "sf-12.mcs", 46.0, days_ago=20
    )
    return DemoPatient("In remission and off sertraline. An SF-12, but little history.", chart)


def _build_invalid_score_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "wen", name="Wen Zhao", age=41, sex="male", marital_status="M", race="asian"
    )
    chart.add_condition("F32.1", days_ago=60).add_phq9(17, days_ago=60, item9=0).add_drug(
        ESCITALOPRAM_10, days_ago=60
    ).add_phq9(140, days_ago=4)
    return DemoPatient("Two months on escitalopram. The latest PHQ-9 was mistyped as 140.", chart)


def _build_healthy_patient(today: date) -> DemoPatient:
    chart = SimulatedChart(
        today, "ruth", name="Ruth Lindqvist", age=58, marital_status="W", race="white"
    )
    chart.add_observation("55758-7", 0, days_ago=380).add_observation("55758-7", 1, days_ago=15)
    return DemoPatient("Negative yearly screens. A well patient gets no card.", chart)
