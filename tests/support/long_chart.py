"""A simulated ten-year chart: three episodes, monthly scales, several drugs and therapy."""

import random

from cds_service.demo.charts import SimulatedChart
from tests.support.charts import BUPROPION_300, SERTRALINE_50, SERTRALINE_100, VENLAFAXINE_150

_ESCITALOPRAM_10, _CBT = "349332", "228557008"
# Each episode's onset in days ago, and its duration in days.
_EPISODES = ((3600, 300), (2200, 480), (620, 330))


def build_ten_year_chart(today, patient_id="long", seed=0):
    rng = random.Random(seed)
    chart = SimulatedChart(
        today, patient_id, name="Ingrid Halloran", age=56, marital_status="D", race="white"
    )
    chart.add_condition("F32.1", days_ago=3600).add_condition("F33.1", days_ago=2200).add_condition(
        "F41.1", days_ago=2000
    )
    for days_ago in range(3600, 0, -30):
        severity = max(
            (
                1 - ((onset_days_ago - days_ago) / duration_days) ** 2
                for onset_days_ago, duration_days in _EPISODES
                if 0 <= onset_days_ago - days_ago < duration_days
            ),
            default=0,
        )
        item_scores = [min(3, round(severity * 2.3 + rng.uniform(-0.4, 0.4))) for _ in range(8)]
        item_scores = (
            [max(score, 0) for score in item_scores]
            if severity
            else [rng.randint(0, 1) * (index < 4) for index in range(8)]
        )
        chart.add_form("phq-9", [*item_scores, int(days_ago in (2190, 2160))], days_ago=days_ago)
        if days_ago % 180 == 0:
            chart.add_observation("70274-6", round(3 + severity * 11), days_ago=days_ago)
            chart.add_observation("sf-12.pcs", round(rng.uniform(41, 56), 1), days_ago=days_ago)
            chart.add_observation(
                "sf-12.mcs", round(rng.uniform(45, 56) - severity * 20, 1), days_ago=days_ago
            )
    chart.add_drug(SERTRALINE_50, days_ago=3600, duration_days=60).add_drug(
        SERTRALINE_100, days_ago=3540, duration_days=600
    )
    chart.add_drug(SERTRALINE_100, days_ago=2190, duration_days=150).add_drug(
        VENLAFAXINE_150, days_ago=2040, duration_days=760
    )
    chart.add_drug(_ESCITALOPRAM_10, days_ago=600, duration_days=120).add_drug(
        BUPROPION_300, days_ago=480, duration_days=600
    )
    for days_ago in (*range(2000, 1800, -14), *range(460, 300, -10)):
        chart.add_procedure(_CBT, days_ago=days_ago)
    history = {"avoidant_personality": False, "physical_abuse": False, "increased_appetite": True}
    return chart.add_answers(history | {"childhood_insults": "sometimes"}, days_ago=3000)
