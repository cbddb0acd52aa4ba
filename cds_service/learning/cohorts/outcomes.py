"""Derives each paper's index date and outcome from a patient's complete record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean
from typing import NamedTuple

from cds_service.clinical.course.derivation import derive_course
from cds_service.clinical.course.psychotherapy import find_therapy_periods
from cds_service.clinical.course.treatment import TREATMENT_GROUPS
from cds_service.clinical.course.trials import is_subtherapeutic
from cds_service.clinical.point_in_time import restrict_chart_to_date
from cds_service.clinical.scoring import score_answers
from cds_service.content.catalog import Content
from cds_service.content.models import CohortRule, Model
from cds_service.domain.chart import Chart
from cds_service.domain.course import Course, Episode, Score, Trial
from cds_service.learning.dataset import compute_time_weighted_mean

LOST_TO_FOLLOW_UP = "Lost to follow-up."
# 84 days is the length of a STAR*D treatment level. The other durations are local defaults.
_TREATMENT_LEVEL_DAYS, _GRACE_DAYS = 84, 14
_CONFIRMATION_WINDOW_DAYS, _MAX_FIRST_FOLLOW_UP_DAYS = 90, 183


class PatientExcludedError(Exception):
    """Excludes a patient from the cohort. The message is the reason, with no patient data."""


class PatientOutcome(NamedTuple):
    outcome: float
    arm: str | None = None


@dataclass(frozen=True)
class PatientHistory:
    """A patient's record up to the end of the data."""

    chart: Chart
    scores: Sequence[Score]
    course: Course
    content: Content
    model: Model
    rule: CohortRule

    def find_course_as_of(self, day: date) -> Course:
        chart = restrict_chart_to_date(self.chart, day)
        return derive_course(
            chart, score_answers(chart.answers, self.content)[0], self.content, day
        )

    def get_totals(self, index_date: date, first_day: int, last_day: int) -> dict[int, float]:
        """Returns the outcome instrument's totals, keyed by days after `index_date`."""
        return {
            days: score.total
            for score in self.scores
            if score.instrument == self.rule.instrument and score.date and score.total is not None
            if first_day <= (days := (score.date - index_date).days) <= last_day
        }

    def build_missing_score_error(self) -> PatientExcludedError:
        """Returns an error that names the instrument: a site without it excludes every patient."""
        name = self.content.instruments[self.rule.instrument or ""].name
        return PatientExcludedError(f"{LOST_TO_FOLLOW_UP} The outcome needs the {name}.")

    def get_drug_trials(self) -> list[Trial]:
        return [
            trial
            for trial in self.course.trials
            if not is_subtherapeutic(trial, self.content) or self._is_first_treatment(trial)
        ]

    def _is_first_treatment(self, trial: Trial) -> bool:
        return self.find_course_as_of(trial.start).first_treatment_day == trial.start


def _find_first_day_per_episode(
    episodes: Sequence[Episode], days: Sequence[date]
) -> Iterator[date]:
    for episode in episodes:
        episode_days = (day for day in days if episode.start <= day <= (episode.end or date.max))
        if first_day := min(episode_days, default=None):
            yield first_day


def _find_first_drug_dates(history: PatientHistory) -> Iterator[date]:
    trials = history.get_drug_trials()
    for day in _find_first_day_per_episode(
        history.course.episodes, [trial.start for trial in trials]
    ):
        if not any(trial.start < day <= (trial.end or date.max) for trial in trials):
            yield day


def _derive_resistance(history: PatientHistory, index_date: date) -> PatientOutcome:
    """Returns 0 for remission on either of the first two drug trials, and 1 for two without."""
    content, follow_up_end = history.content, index_date + timedelta(history.rule.follow_up_days[1])
    # Ignore scores after the episode's end, which do not measure its treatment.
    follow_up_end = min(
        [
            follow_up_end,
            *(
                episode.end
                for episode in history.course.episodes
                if episode.end and episode.end >= index_date
            ),
        ]
    )
    follow_up_measurements = [
        measurement
        for measurement in history.course.measurements
        if index_date < measurement.day <= follow_up_end
    ]
    remission_date = next(
        (
            measurement.day
            for measurement in follow_up_measurements
            if measurement.level == "remitted"
        ),
        None,
    )
    if not follow_up_measurements:
        raise PatientExcludedError(LOST_TO_FOLLOW_UP)
    evaluation_date = (
        remission_date - timedelta(1) if remission_date else follow_up_measurements[-1].day
    )
    course = history.find_course_as_of(evaluation_date)
    concurrent_window = timedelta(content.rule_values["started_together_days"])

    def find_sequential_trials(*outcomes: str) -> list[Trial]:
        sequential_trials: list[Trial] = []
        for trial in course.trials:
            if trial.outcome in outcomes and (
                not sequential_trials
                or trial.start > sequential_trials[-1].start + concurrent_window
            ):
                sequential_trials.append(trial)
        return sequential_trials

    adequate_trials = find_sequential_trials("failed", "responded", "unresolved")
    if len(adequate_trials) < 2:
        if remission_date:
            return PatientOutcome(0)
        raise PatientExcludedError(
            "No remission, and fewer than two adequate trials in the follow-up."
        )
    second_trial = adequate_trials[1]
    has_later_trial = any(
        trial.outcome and trial.start > second_trial.start + concurrent_window
        for trial in course.trials
    )
    second_trial_days = ((remission_date or evaluation_date) - second_trial.start).days
    if (
        remission_date
        and not has_later_trial
        and second_trial_days <= _TREATMENT_LEVEL_DAYS + _GRACE_DAYS
    ):
        return PatientOutcome(0)
    if len(find_sequential_trials("failed", "responded")) < 2:
        raise PatientExcludedError("A drug trial's dose or result is not on record.")
    if (
        has_later_trial
        or second_trial.end
        or second_trial_days >= _TREATMENT_LEVEL_DAYS - _GRACE_DAYS
    ):
        return PatientOutcome(1)
    raise PatientExcludedError(LOST_TO_FOLLOW_UP)


def _find_remission_dates(history: PatientHistory) -> list[date]:
    """Returns the candidate index dates: days on which the model could first have applied."""
    min_remission_duration = timedelta(history.model.applies.min_remission_days)
    eligible_dates = {
        episode.remitted_since + min_remission_duration
        for episode in history.course.episodes
        if episode.remitted_since
    }
    score_dates = {
        score.date
        for score in history.scores
        if score.date and score.instrument == history.rule.instrument
    }
    return sorted(
        eligible_dates
        | {day for day in score_dates if eligible_dates and day >= min(eligible_dates)}
    )


def _derive_recurrence(history: PatientHistory, index_date: date) -> PatientOutcome:
    """Returns 1 for a new episode, and 0 only if a non-depressed score ends the follow-up."""
    window_start, window_end = (
        index_date + timedelta(days) for days in history.rule.follow_up_days
    )
    if any(index_date < episode.start <= window_end for episode in history.course.episodes):
        return PatientOutcome(1)
    confirmation_deadline = window_end + timedelta(_CONFIRMATION_WINDOW_DAYS)
    final_measurement = next(
        (
            measurement
            for measurement in history.course.measurements
            if window_start <= measurement.day <= confirmation_deadline
        ),
        None,
    )
    if final_measurement is None or final_measurement.level == "depressed":
        raise PatientExcludedError(LOST_TO_FOLLOW_UP)
    return PatientOutcome(0)


def _list_treatments(history: PatientHistory) -> list[tuple[date, str]]:
    sessions = [
        procedure for procedure in history.chart.procedures if procedure.group in TREATMENT_GROUPS
    ]
    return [
        *((trial.start, "medication") for trial in history.get_drug_trials()),
        *((session.day, session.group) for session in sessions if session.day),
    ]


def _find_first_treatment_dates(history: PatientHistory) -> Iterator[date]:
    return _find_first_day_per_episode(
        history.course.episodes, [day for day, _ in _list_treatments(history)]
    )


def _derive_end_of_treatment_score(history: PatientHistory, index_date: date) -> PatientOutcome:
    """Returns the mean score, with the initial treatment as the arm (intention to treat)."""
    initial_treatments = {
        kind
        for day, kind in _list_treatments(history)
        if 0 <= (day - index_date).days <= _GRACE_DAYS
    }
    if "cbt" in initial_treatments:
        initial_treatments.discard("psychotherapy")
    if len(initial_treatments) > 1:
        raise PatientExcludedError("Two kinds of treatment began together.")
    if not initial_treatments & {"cbt", "medication"}:
        raise PatientExcludedError("The first treatment is not coded as CBT or an antidepressant.")
    if not (totals := history.get_totals(index_date, *history.rule.follow_up_days)):
        raise history.build_missing_score_error()
    return PatientOutcome(fmean(totals.values()), initial_treatments.pop())


def _find_end_of_therapy_dates(history: PatientHistory) -> Iterator[date]:
    """Yields the date of the score nearest to the last session of each psychotherapy course."""
    rule = history.model.applies.responded_to_psychotherapy
    for therapy in find_therapy_periods(history.chart, rule) if rule else ():
        assert rule
        if totals := history.get_totals(therapy.last, -_GRACE_DAYS, rule.longest_break_days):
            yield therapy.last + timedelta(min(totals, key=abs))


def _derive_mean_follow_up_score(history: PatientHistory, index_date: date) -> PatientOutcome:
    first_day, last_day = history.rule.follow_up_days
    totals = history.get_totals(index_date, _GRACE_DAYS, last_day)
    days = sorted(totals)
    if len(days) < 2 or days[0] > _MAX_FIRST_FOLLOW_UP_DAYS or days[-1] < first_day:
        raise history.build_missing_score_error()
    return PatientOutcome(compute_time_weighted_mean(days, [totals[day] for day in days]))


class StudyDefinition(NamedTuple):
    find_index_dates: Callable[[PatientHistory], Iterator[date] | list[date]]
    no_index_date_reason: str
    derive_outcome: Callable[[PatientHistory, date], PatientOutcome]


STUDY_DEFINITIONS = {
    "resistance": StudyDefinition(
        _find_first_drug_dates, "No first antidepressant in an episode.", _derive_resistance
    ),
    "recurrence": StudyDefinition(
        _find_remission_dates, "No remission is on record.", _derive_recurrence
    ),
    "end_of_treatment_score": StudyDefinition(
        _find_first_treatment_dates, "No treatment in an episode.", _derive_end_of_treatment_score
    ),
    "mean_follow_up_score": StudyDefinition(
        _find_end_of_therapy_dates,
        "No score at the end of psychotherapy.",
        _derive_mean_follow_up_score,
    ),
}
