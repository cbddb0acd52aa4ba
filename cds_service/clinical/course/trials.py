"""Classifies the outcome of each drug trial in an episode."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import pairwise, takewhile
from operator import attrgetter

from cds_service.content.catalog import Content
from cds_service.domain.course import Measurement, Trial, TrialOutcome

_get_day = attrgetter("day")


def select_measurements_between(
    measurements: Sequence[Measurement], after: date, until: date
) -> Sequence[Measurement]:
    """Returns the sorted `measurements` for which `after < day <= until`."""
    start_index = bisect_right(measurements, after, key=_get_day)
    return measurements[start_index : bisect_right(measurements, until, start_index, key=_get_day)]


def select_latest_score(
    measurements: Sequence[Measurement], baseline: Measurement | None
) -> Measurement:
    """Returns the last day's most severe score, preferring the instrument of `baseline` in a tie.

    A negative screen supersedes only a score on its own instrument.
    """
    latest_score = next(
        (measurement for measurement in reversed(measurements) if measurement.level != "negative"),
        measurements[-1],
    )
    same_day_scores = select_measurements_between(
        measurements, latest_score.day - timedelta(1), latest_score.day
    )
    comparable_scores = [
        measurement
        for measurement in same_day_scores
        if baseline and measurement.instrument == baseline.instrument
    ]
    if comparable_scores and comparable_scores[-1].level == latest_score.level:
        latest_score = comparable_scores[-1]
    newest_score = measurements[-1]
    return newest_score if newest_score.instrument == latest_score.instrument else latest_score


def has_responded(baseline: Measurement, score: Measurement, content: Content) -> bool:
    return score.total <= baseline.total * (1 - content.rule_values["response_fraction"])


def compute_fall_fraction(starting_score: Measurement, score: Measurement) -> float:
    if not starting_score.total:
        return 0
    return (starting_score.total - score.total) / starting_score.total


def find_starting_score(
    start_day: date,
    latest_score: Measurement,
    measurements: Sequence[Measurement],
    content: Content,
) -> Measurement | None:
    """Returns the last score on or before `start_day`, or else the first one after it.

    Only scores in the baseline window around `start_day` count, and only if they precede
    `latest_score` and use its instrument.
    """
    window_start = start_day - timedelta(content.rule_values["baseline_days_before_treatment"] + 1)
    window_end = start_day + timedelta(content.rule_values["baseline_days_after_treatment"])
    window_scores = select_measurements_between(
        measurements, window_start, min(window_end, latest_score.day - timedelta(1))
    )
    scores = [score for score in window_scores if score.instrument == latest_score.instrument]
    for score in reversed(scores):
        if score.day <= start_day:
            return score
    return scores[0] if scores else None


def find_highest_starting_score(
    change_days: Iterable[date],
    latest_score: Measurement,
    measurements: Sequence[Measurement],
    content: Content,
) -> Measurement | None:
    """Returns the highest starting score of the `change_days` that precede `latest_score`."""
    scores = (
        find_starting_score(day, latest_score, measurements, content)
        for day in change_days
        if day < latest_score.day
    )
    return max(filter(None, scores), key=attrgetter("total"), default=None)


def has_improved(starting_score: Measurement, score: Measurement, content: Content) -> bool:
    fall_fraction = compute_fall_fraction(starting_score, score)
    return fall_fraction >= content.rule_values["early_improvement_fraction"]


def get_minimum_dose(trial: Trial, content: Content) -> float | None:
    ingredient = content.ingredients[trial.ingredient]
    return ingredient.min_daily_mg_with.get(trial.combined_with or "", ingredient.min_daily_mg)


def get_adequate_duration(trial: Trial, content: Content) -> timedelta:
    # The last dose of a 14-day course is 13 days after the first.
    days = (
        trial.course_days - 1 if trial.course_days else content.rule_values["adequate_trial_days"]
    )
    return timedelta(days)


def is_subtherapeutic(trial: Trial, content: Content) -> bool:
    minimum_mg = get_minimum_dose(trial, content) or 0
    return all(step.daily_mg is not None and step.daily_mg < minimum_mg for step in trial.doses)


def list_dose_increase_days(trial: Trial) -> list[date]:
    """Returns the trial's start and the day of each known dose increase.

    A taper or an unreadable dose is left out, so that it does not restart the time to review.
    """
    known_doses = [(step.start, step.daily_mg) for step in trial.doses if step.daily_mg is not None]
    increase_days = (
        day for (_, previous_mg), (day, daily_mg) in pairwise(known_doses) if daily_mg > previous_mg
    )
    return [trial.start, *increase_days]


def classify_trial(
    trial: Trial,
    effective_start: date,
    baseline: Measurement | None,
    measurements: Sequence[Measurement],
    content: Content,
    as_of: date,
    *,
    augmentation_days: Sequence[date],
    follows_treatment: bool,
    assume_adequate: bool = False,
) -> TrialOutcome:
    """Returns the outcome of the part of `trial` that lies on or after `effective_start`.

    `augmentation_days` are the days on which an augmenting drug began. `follows_treatment` is False
    for the episode's first treatment. With `assume_adequate`, a dose that is unknown or has no
    minimum counts as adequate.
    """
    start_day = max(trial.start, effective_start)

    def classify_until(end_day: date) -> TrialOutcome:
        follow_up_period = timedelta(content.rule_values["outcome_days_after_trial"])
        trial_scores = select_measurements_between(
            measurements, start_day, end_day + follow_up_period
        )
        if any(measurement.level == "remitted" for measurement in trial_scores):
            return "remitted"
        adequate_day = _find_adequate_day(
            trial, start_day, end_day, content, assume_adequate=assume_adequate
        )
        if adequate_day is None:
            possible_adequate_day = _find_adequate_day(
                trial, start_day, end_day, content, assume_adequate=True
            )
            return "unresolved" if possible_adequate_day else "inadequate"
        if not trial_scores:
            return "unresolved"
        last_score = select_latest_score(trial_scores, baseline)
        if last_score.day < adequate_day:
            return "unresolved"
        starting_score = find_starting_score(start_day, last_score, measurements, content)
        increase_days = (
            day
            for day in (*list_dose_increase_days(trial), *augmentation_days)
            if start_day < day < end_day
        )
        increase_score = find_highest_starting_score(
            increase_days, last_score, measurements, content
        )
        early_baseline = baseline if baseline and baseline.day < adequate_day else None
        is_unimproved = (
            starting_score
            and last_score.level == "depressed"
            and not has_improved(starting_score, last_score, content)
        )
        classify = partial(
            _classify_score,
            starting_scores=(starting_score, increase_score),
            baseline=early_baseline,
            content=content,
        )
        outcome = classify(last_score)
        if outcome == "failed":
            # A rise after the stop, or within the mild range, does not undo a response.
            trailing_scores = takewhile(
                lambda measurement: measurement.level != "depressed" or measurement.day > end_day,
                reversed(trial_scores),
            )
            last_on_drug_scores = (
                select_measurements_between(trial_scores, start_day, end_day)[-1:]
                if last_score.day > end_day
                else ()
            )
            if any(
                classify(measurement) == "responded"
                for measurement in (*trailing_scores, *last_on_drug_scores)
            ):
                return "responded"
            if (
                follows_treatment
                and starting_score
                and starting_score.level == last_score.level == "residual"
            ):
                return "unresolved"
        # The fall from the baseline may belong to an earlier treatment.
        if outcome == "responded" and follows_treatment and is_unimproved:
            is_own_response = classify(last_score, baseline=None) == "responded"
            return outcome if is_own_response else "unresolved"
        return outcome

    outcome = classify_until(trial.end or as_of)
    # With an undated stop, the outcome must also hold for a stop at the last order.
    if (
        trial.ending == "undated"
        and outcome != "inadequate"
        and outcome != classify_until(trial.last_order_day or start_day)
    ):
        outcome = "unresolved"
    if trial.is_not_tolerated and outcome != "remitted":
        return "intolerant"
    if trial.end is None:
        days_at_dose = (as_of - list_dose_increase_days(trial)[-1]).days
        is_dose_recent = days_at_dose < content.rule_values["days_at_current_dose"]
        if outcome == "inadequate" or (outcome == "failed" and is_dose_recent):
            return "early"
    return outcome


def _classify_score(
    score: Measurement,
    starting_scores: Iterable[Measurement | None],
    baseline: Measurement | None,
    content: Content,
) -> TrialOutcome:
    """Compares `score` with the trial's `starting_scores` and the episode's `baseline`.

    A reference score in the remitted range is ignored, since halving it is not a response.
    """
    references = [
        measurement
        for measurement in (*starting_scores, baseline)
        if measurement
        and measurement.instrument == score.instrument
        and measurement.level != "remitted"
    ]
    if any(has_responded(reference, score, content) for reference in references):
        return "responded"
    if score.level == "depressed" or (score.level == "residual" and baseline in references):
        return "failed"
    return "unresolved"


def _find_adequate_day(
    trial: Trial, start_day: date, end_day: date, content: Content, *, assume_adequate: bool
) -> date | None:
    """Returns the day on which `trial` reached an adequate duration at an adequate dose."""
    minimum_mg = get_minimum_dose(trial, content)
    remaining_duration = get_adequate_duration(trial, content)
    for period_start, period_end, daily_mg in _generate_dose_periods(trial, end_day):
        if daily_mg is None or minimum_mg is None:
            is_adequate_dose = assume_adequate
        else:
            is_adequate_dose = daily_mg >= minimum_mg
        if is_adequate_dose:
            period_start = max(period_start, start_day)
            if period_end - period_start >= remaining_duration:
                return period_start + remaining_duration
            remaining_duration -= max(period_end - period_start, timedelta(0))
    return None


def _generate_dose_periods(
    trial: Trial, end_day: date
) -> Iterator[tuple[date, date, float | None]]:
    """Yields the start, end and daily dose of each period at one dose with no break in supply."""
    dose_by_day = {step.start: step.daily_mg for step in trial.doses}
    gap_starts = {day for day, _ in trial.supply_gaps}
    boundary_days = sorted({*dose_by_day, *gap_starts, *(day for _, day in trial.supply_gaps)})
    daily_mg = None
    for period_start, period_end in zip(boundary_days, [*boundary_days[1:], end_day], strict=True):
        daily_mg = dose_by_day.get(period_start, daily_mg)
        if period_start not in gap_starts:
            yield period_start, min(period_end, end_day), daily_mg


def group_counted_trials(
    trials: Iterable[Trial], outcome: TrialOutcome, content: Content
) -> list[list[Trial]]:
    """Groups the trials that have `outcome`, so that each group counts as one trial.

    Drugs that were started together share a group, and a repeated drug is included only once.
    """
    groups: list[list[Trial]] = []
    seen_names = set()
    for trial in trials:
        if trial.outcome != outcome or trial.name in seen_names:
            continue
        seen_names.add(trial.name)
        days_apart = (trial.start - groups[-1][0].start).days if groups else None
        if days_apart is not None and days_apart <= content.rule_values["started_together_days"]:
            groups[-1].append(trial)
        else:
            groups.append([trial])
    return groups
