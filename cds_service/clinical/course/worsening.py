"""Detects a relapse, a worsening or a stalled response from an episode's scores."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from cds_service.clinical.course.trials import has_improved, select_measurements_between
from cds_service.content.catalog import Content
from cds_service.domain.course import Course, Measurement, Progress, ProgressState


class ScoreRise(NamedTuple):
    state: ProgressState
    lower_score: Measurement


def find_score_rise(
    course: Course, progress: Progress, change_days: Sequence[date], content: Content
) -> ScoreRise | None:
    """Returns the relapse or worsening that the latest score shows, if any.

    `change_days` are the sorted days on which the current treatment began or was intensified.
    """
    latest_score, episode = progress.latest_score, course.episode
    tracking = content.instruments[latest_score.instrument].tracking if latest_score else None
    if not (latest_score and episode and tracking and (threshold := tracking.worsening_by)):
        return None
    if latest_score.level != "depressed":
        return None
    earlier_scores = _list_earlier_scores(course, latest_score)
    candidates = []
    if scores := _select_on_treatment_scores(earlier_scores, change_days, latest_score):
        best_score = min(reversed(scores), key=lambda score: score.total)
        was_improved = best_score.level != "depressed" or has_improved(
            scores[0], best_score, content
        )
        candidates.append(ScoreRise("relapse" if was_improved else "worse", best_score))
    # A score that has improved since a change is not `worse`, even if it exceeds the baseline.
    change_score = progress.increase_score or progress.switch_score
    is_recovering = change_score and has_improved(change_score, latest_score, content)
    if progress.reference_score and not is_recovering:
        candidates.append(ScoreRise("worse", progress.reference_score))
    if earlier_scores and earlier_scores[-1].day >= episode.start:
        candidates.append(ScoreRise("worse", earlier_scores[-1]))
    return next(
        (rise for rise in candidates if latest_score.total - rise.lower_score.total >= threshold),
        None,
    )


def find_stall_score(
    course: Course, progress: Progress, change_days: Sequence[date], content: Content
) -> Measurement | None:
    """Returns the score at the last change of treatment, if the patient has not improved since.

    This applies only after a relapse or a switch to a new drug. A fall from the baseline then
    predates the change, and is not a response to it.
    """
    latest_score, baseline = progress.latest_score, course.baseline
    if not (baseline and latest_score and latest_score.level == "depressed"):
        return None
    change_day = max((day for day in change_days if day < latest_score.day), default=date.min)
    scores = select_measurements_between(
        _list_earlier_scores(course, latest_score), baseline.day, change_day
    )
    if not scores or has_improved(scores[-1], latest_score, content):
        return None
    tracking = content.instruments[latest_score.instrument].tracking
    threshold = tracking and tracking.worsening_by
    has_relapsed = (
        threshold and latest_score.total - min(score.total for score in scores) >= threshold
    )
    is_unimproved = progress.switch_score and not has_improved(
        progress.switch_score, latest_score, content
    )
    return scores[-1] if has_relapsed or (progress.has_response and is_unimproved) else None


def _list_earlier_scores(course: Course, latest_score: Measurement) -> list[Measurement]:
    scores = select_measurements_between(
        course.measurements, date.min, latest_score.day - timedelta(1)
    )
    return [score for score in scores if score.instrument == latest_score.instrument]


def _select_on_treatment_scores(
    earlier_scores: Sequence[Measurement], change_days: Sequence[date], latest_score: Measurement
) -> Sequence[Measurement]:
    """Returns the scores taken on the current treatment.

    If a change was made after a depressed score, the result starts at that score.
    """
    if not change_days:
        return ()
    for day in reversed(change_days):
        prior_scores = select_measurements_between(earlier_scores, date.min, day)
        if day < latest_score.day and prior_scores and prior_scores[-1].level == "depressed":
            return earlier_scores[len(prior_scores) - 1 :]
    return select_measurements_between(earlier_scores, change_days[0], latest_score.day)
