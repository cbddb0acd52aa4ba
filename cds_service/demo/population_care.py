"""Simulates one patient's screening and depression care. The rates are invented."""

from datetime import date
from random import Random

from cds_service.demo.charts import Resource, SimulatedChart, build_concept
from cds_service.demo.patients import CBT

HISTORY_DAYS = 3 * 365
_DEPRESSION_RATE = 0.12
# Pairs of RxNorm codes: the starting dose, and a higher dose.
_DRUG_DOSE_CODES = (
    ("312941", "312938"),  # sertraline 50 and 100 mg
    ("349332", "351250"),  # escitalopram 10 and 20 mg
    ("310385", "313989"),  # fluoxetine 20 and 40 mg
    ("313585", "313581"),  # venlafaxine 75 and 150 mg
)
_TRD_QUESTIONS = ("witnessed_trauma", "experienced_trauma", "psychosis_screen", "ptsd")
_RECURRENCE_QUESTIONS = (
    "avoidant_personality",
    "concentration_difficulty",
    "increased_appetite",
    "guilt",
    "gad_or_specific_phobia",
    "racial_discrimination",
    "physical_abuse",
    "sexual_assault",
)
_OFFICE_VISIT: Resource = {
    "status": "finished",
    "class": {"system": "http://terminology.hl7.org/CodeSystem/v3-ActCode", "code": "AMB"},
    "type": [build_concept("http://www.ama-assn.org/go/cpt", "99213")],
}
_RECORD_NUMBER_TYPE = build_concept("http://terminology.hl7.org/CodeSystem/v2-0203", "MR")


def simulate_patient(
    rng: Random, patient_number: int, today: date
) -> tuple[SimulatedChart, list[int]]:
    """Returns the chart, and how many days ago each general visit occurred."""
    chart = SimulatedChart(
        today,
        f"simulated-{patient_number:07}",
        age=rng.randint(18, 88),
        sex=rng.choice(("female", "male")),
        marital_status=rng.choice(("M", "M", "S", "D", "W", None)),
        race=rng.choice(("white", "white", "white", "black", "asian", None)),
    )
    chart.patient["identifier"] = [
        {"type": _RECORD_NUMBER_TYPE, "value": f"SIM{patient_number:07}"}
    ]
    visit_days_ago = sorted(rng.sample(range(HISTORY_DAYS), rng.randint(2, 14)), reverse=True)
    onset_days_ago = rng.randrange(HISTORY_DAYS) if rng.random() < _DEPRESSION_RATE else -1
    last_screen_days_ago = HISTORY_DAYS + 365
    for days_ago in visit_days_ago:
        if (
            days_ago > onset_days_ago
            and last_screen_days_ago - days_ago >= 365
            and rng.random() < 0.6
        ):
            last_screen_days_ago = days_ago
            chart.add_observation(
                "55758-7", rng.choices(range(5), (70, 17, 10, 2, 1))[0], days_ago=days_ago
            )
    if onset_days_ago >= 0:
        _IllnessSimulator(rng, chart).simulate_course(onset_days_ago)
    return chart, visit_days_ago


class _IllnessSimulator:
    def __init__(self, rng: Random, chart: SimulatedChart) -> None:
        self._rng, self._chart = rng, chart
        self._drugs = rng.sample(_DRUG_DOSE_CODES, len(_DRUG_DOSE_CODES))

    def simulate_course(self, days_ago: int) -> None:
        rng, chart = self._rng, self._chart
        for code, prevalence in (("F41.1", 0.25), ("F43.10", 0.08), ("F31.9", 0.03)):
            if rng.random() < prevalence:
                chart.add_condition(code, days_ago=days_ago + rng.randrange(900))
        diagnosis = rng.choice(("F32.1", "F32.1", "F32.9", "F33.1", "F33.2", "F32.A"))
        while days_ago >= 0:
            chart.add_condition(diagnosis, days_ago=days_ago)
            days_ago = self._simulate_remission(self._simulate_episode(days_ago))
            diagnosis = "F33.1"

    def _simulate_episode(self, days_ago: int) -> int:
        """Returns the days since remission, or -1 if still depressed or lost to follow-up."""
        rng, chart = self._rng, self._chart
        score = baseline = rng.randint(11, 25)
        self._add_intake(score, days_ago)
        has_therapy, step, improvement_per_visit = rng.random() < 0.25, 0, rng.gauss(2.5, 3)
        while days_ago >= 0:
            self._add_phq9_visit(score, days_ago)
            if score < 5:
                self._add_order(step, days_ago, duration_days=270)
                return days_ago
            interval_days = rng.randint(28, 63)
            self._add_order(step, days_ago, duration_days=interval_days)
            if has_therapy:
                chart.add_procedure(CBT, days_ago=days_ago)
            if rng.random() < 0.1:
                break
            days_ago -= interval_days
            score = min(max(round(score - improvement_per_visit + rng.gauss(0, 2)), 0), 27)
            if score > baseline * 0.7 and rng.random() < 0.6:
                step, improvement_per_visit = step + 1, rng.gauss(2.5, 3)
        return -1

    def _simulate_remission(self, days_ago: int) -> int:
        """Returns the days since relapse, or -1 if the patient has not relapsed."""
        rng = self._rng
        while (days_ago := days_ago - rng.randint(60, 150)) >= 0:
            if rng.random() < 0.1:
                return days_ago
            self._add_phq9_visit(rng.randrange(5), days_ago)
            if rng.random() < 0.3:
                self._chart.add_observation(
                    "sf-12.pcs", round(rng.uniform(30, 58), 1), days_ago=days_ago
                )
                self._chart.add_observation(
                    "sf-12.mcs", round(rng.uniform(32, 60), 1), days_ago=days_ago
                )
                frequencies = ("never", "never", "sometimes", "often")
                self._add_random_answers(
                    _RECURRENCE_QUESTIONS,
                    days_ago,
                    episodes=rng.randint(1, 4),
                    childhood_insults=rng.choice(frequencies),
                    childhood_left_alone=rng.choice(frequencies),
                )
        return -1

    def _add_order(self, step: int, days_ago: int, duration_days: int) -> None:
        """Adds an order. An odd `step` raises the dose, and an even `step` switches the drug."""
        self._chart.add_drug(
            self._drugs[step // 2 % len(self._drugs)][step % 2],
            days_ago=days_ago,
            duration_days=duration_days,
        )

    def _add_phq9_visit(self, total: int, days_ago: int) -> None:
        rng = self._rng
        visit_date = self._chart.format_date(days_ago=days_ago)
        self._chart.add_resource(
            "Encounter", _OFFICE_VISIT | {"period": {"start": visit_date, "end": visit_date}}
        )
        item9 = rng.randint(1, 3) if rng.random() < (total - 8) / 60 else 0
        if rng.random() < 0.7 or total - item9 > 24:
            self._chart.add_phq9(total, days_ago=days_ago, item9=item9)
            return
        points = rng.sample(range(24), total - item9)
        item_scores = [sum(point // 3 == item_index for point in points) for item_index in range(8)]
        self._chart.add_form("phq-9", [*item_scores, item9], days_ago=days_ago)

    def _add_intake(self, phq9_total: int, days_ago: int) -> None:
        rng = self._rng
        if rng.random() < 0.3:
            item_scores = [
                min(max(round(rng.gauss(phq9_total / 12, 0.8)), 0), 3) for _ in range(16)
            ]
            item_scores[11] = 0
            self._chart.add_form("qids-sr", item_scores, days_ago=days_ago)
            years, impact = rng.randint(9, 20), rng.randint(1, 7)
            self._add_random_answers(
                _TRD_QUESTIONS, days_ago, education_years=years, family_impact=impact
            )

    def _add_random_answers(
        self, questions: tuple[str, ...], days_ago: int, **extra_answers: float | str
    ) -> None:
        rng = self._rng
        answers = {name: rng.random() < 0.2 for name in questions} | extra_answers
        if recorded_answers := {
            name: value for name, value in answers.items() if rng.random() < 0.95
        }:
            self._chart.add_answers({**recorded_answers}, days_ago=days_ago)
