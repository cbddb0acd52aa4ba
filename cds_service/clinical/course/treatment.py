"""Adds the latest episode's treatment to a course: baseline, trials, augmentation and therapy."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from msgspec.structs import replace

from cds_service.clinical.course.trials import (
    classify_trial,
    group_counted_trials,
    is_subtherapeutic,
    list_dose_increase_days,
    select_measurements_between,
)
from cds_service.clinical.medications.runs import is_antidepressant
from cds_service.clinical.medications.supplies import compute_latest_end
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart, MappedProcedure
from cds_service.domain.course import Course, Episode, Measurement, Therapy, Trial

THERAPY_GROUPS = frozenset({"cbt", "ipt", "psychotherapy"})
TREATMENT_GROUPS = THERAPY_GROUPS | {"ect", "tms", "collaborative_care"}


def add_treatment(
    course: Course, chart: Chart, augmenting_runs: Sequence[Trial], content: Content, as_of: date
) -> Course:
    """Returns `course` with the baseline, trial outcomes and therapy of its latest episode."""
    episode, measurements = course.episodes[-1], course.measurements
    episode_end = episode.end or as_of
    trials, start_day_by_index = list(course.trials), {}
    for index, trial in enumerate(course.trials):
        if trial.start > episode_end or (trial.end or as_of) < episode.start:
            continue
        start_day_by_index[index] = _find_effective_start(trial, course)
        if _has_other_initial_reason(trial, episode, chart, content):
            depression_order_day = _find_depression_order_day(trial, chart)
            start_day_by_index[index] = max(depression_order_day or episode.start, episode.start)
            trials[index] = replace(trial, has_other_reason=depression_order_day is None)
    sessions = sorted(
        (procedure.day, procedure.group)
        for procedure in chart.procedures
        if procedure.day and _is_episode_session(procedure, episode)
    )
    start_days = list(start_day_by_index.values())
    start_days += [day for day, _ in sessions[:1] if day <= episode_end]
    first_treatment_day = min(start_days, default=None)
    baseline, baseline_window = _find_baseline(
        first_treatment_day, episode, measurements, content, as_of
    )
    augmentations = _select_augmentations(
        augmenting_runs, [trials[index] for index in start_day_by_index], course, as_of
    )

    for index, start_day in start_day_by_index.items():
        trial = trials[index]
        if trial.end and _is_ended_by_intolerance(trial, trial.end, chart, content):
            trial = replace(trial, is_not_tolerated=True)
        classify = partial(
            classify_trial,
            trial,
            start_day,
            baseline,
            measurements,
            content,
            as_of,
            augmentation_days=[augmentation.start for augmentation in augmentations],
            follows_treatment=start_day != first_treatment_day,
        )
        outcome = classify()
        if trial.has_other_reason:
            if outcome not in ("remitted", "intolerant") and not is_subtherapeutic(trial, content):
                outcome = "unresolved"
        elif outcome in ("early", "inadequate") and _has_relapsed(trial, course):
            outcome = "relapsed"
        elif outcome == "unresolved" and trial.end is None:
            trial = replace(trial, failed_if_adequate=classify(assume_adequate=True) == "failed")
        trials[index] = replace(trial, outcome=outcome)
    episode_trials = [trials[index] for index in start_day_by_index]
    undated_ingredients = {
        record.ingredient
        for record in chart.prescriptions
        if not record.start and is_antidepressant(record, content)
        if compute_latest_end(record, content, as_of)[0] >= episode.start
    } - {trial.ingredient for trial in trials}
    are_orders_known = course.failed_trial_count is not None
    failed_groups = group_counted_trials(episode_trials, "failed", content)
    unresolved_groups = group_counted_trials(episode_trials, "unresolved", content)
    unresolved_count = len(unresolved_groups) + len(undated_ingredients)
    return replace(
        course,
        first_treatment_day=first_treatment_day,
        baseline=baseline,
        baseline_window=baseline_window,
        trials=tuple(trials),
        failed_trial_count=len(failed_groups) if are_orders_known else None,
        unresolved_trial_count=unresolved_count if are_orders_known else None,
        augmentations=augmentations,
        therapy=_find_latest_therapy(sessions, content, as_of),
    )


def _is_episode_session(session: MappedProcedure, episode: Episode) -> bool:
    return session.group in TREATMENT_GROUPS and (session.day or date.min) >= episode.start


def _find_effective_start(trial: Trial, course: Course) -> date:
    """Returns the day from which `trial` counts in the latest episode.

    This is the episode's start if the drug was carried over from the previous episode or the
    patient had remitted on it. Otherwise it is the trial's own start.
    """
    episode_start, previous_episodes = course.episodes[-1].start, course.episodes[-2:-1]
    if trial.start >= episode_start:
        return trial.start
    if previous_episodes and trial.start <= (previous_episodes[0].end or episode_start):
        return episode_start
    prior_scores = select_measurements_between(course.measurements, trial.start, episode_start)
    has_remitted = any(score.level == "remitted" for score in prior_scores)
    return episode_start if has_remitted else trial.start


def _has_other_initial_reason(
    trial: Trial, episode: Episode, chart: Chart, content: Content
) -> bool:
    """Returns whether `trial` began before `episode` for a reason other than depression."""
    if trial.start >= episode.start:
        return False
    sources = set(trial.sources)
    # Shortly before the diagnosis was coded, an unread reason may be the same depression.
    lookback_days = content.rule_values["baseline_days_before_treatment"]
    is_recent = (episode.start - trial.start).days <= lookback_days
    stated_uses = (
        (record.start or date.max, record.indication == "other")
        for record in chart.prescriptions
        if record.source in sources
        and record.indication
        and not (is_recent and record.is_reason_unread)
    )
    # False sorts first, so depression takes precedence on the same day.
    first_day, is_other_use = min(stated_uses, default=(date.max, False))
    return is_other_use and first_day < episode.start


def _find_depression_order_day(trial: Trial, chart: Chart) -> date | None:
    """Returns the first day on which a record of `trial` gives depression as its reason."""
    sources = set(trial.sources)
    records = (
        record
        for record in chart.prescriptions
        if record.source in sources and record.indication == "depression"
    )
    return min((record.start for record in records if record.start), default=None)


def _has_relapsed(trial: Trial, course: Course) -> bool:
    """Returns whether the episode began after a remission on `trial`, at an unraised dose."""
    episode = course.episodes[-1]
    if list_dose_increase_days(trial)[-1] >= episode.start:
        return False
    has_remitted = any(
        score.level == "remitted"
        for score in select_measurements_between(course.measurements, trial.start, episode.start)
    )
    return has_remitted or (
        episode.is_recurrence and _find_effective_start(trial, course) > trial.start
    )


def _find_baseline(
    first_treatment_day: date | None,
    episode: Episode,
    measurements: Sequence[Measurement],
    content: Content,
    as_of: date,
) -> tuple[Measurement | None, tuple[date, date]]:
    """Returns the baseline score, if any, and the baseline window."""
    lookback = timedelta(content.rule_values["baseline_days_before_treatment"])
    lookahead = timedelta(content.rule_values["baseline_days_after_treatment"])
    window = as_of - lookback, as_of
    if first_treatment_day:
        window = first_treatment_day - lookback, first_treatment_day + lookahead
        window_scores = select_measurements_between(
            measurements, window[0] - timedelta(1), window[1]
        )
        if window_scores:
            return _select_highest_score(window_scores, measurements), window
    episode_scores = select_measurements_between(measurements, episode.start - timedelta(1), as_of)
    if not episode_scores:
        return None, window
    first_score_day = episode_scores[0].day
    baseline = _select_highest_score(
        select_measurements_between(episode_scores, date.min, first_score_day), measurements
    )
    return baseline, (first_score_day, first_score_day) if first_treatment_day else window


def _select_highest_score(
    candidates: Sequence[Measurement], all_scores: Sequence[Measurement]
) -> Measurement:
    """Returns the highest of `candidates` on the instrument that `all_scores` used most recently.

    Totals are comparable only within one instrument.
    """
    candidate_instruments = {score.instrument for score in candidates}
    instrument = next(
        score.instrument
        for score in reversed(all_scores)
        if score.instrument in candidate_instruments
    )
    return max(
        (score for score in candidates if score.instrument == instrument),
        key=lambda score: score.total,
    )


def _is_ended_by_intolerance(trial: Trial, end_day: date, chart: Chart, content: Content) -> bool:
    window_end = end_day + timedelta(content.rule_values["refill_gap_days"])
    return any(
        intolerance.ingredient == trial.ingredient
        and trial.start <= (intolerance.day or end_day) <= window_end
        for intolerance in chart.intolerances
    )


def _select_augmentations(
    augmenting_runs: Sequence[Trial], episode_trials: Sequence[Trial], course: Course, as_of: date
) -> tuple[Trial, ...]:
    """Returns the `augmenting_runs` that began during the episode's antidepressant trials.

    With bipolar or psychotic illness there are none, since these drugs are the primary treatment.
    """
    if not augmenting_runs or not episode_trials or {"bipolar", "psychosis"} & set(course.cautions):
        return ()
    first_day = episode_trials[0].start
    last_day = max(trial.end or as_of for trial in episode_trials)
    return tuple(run for run in augmenting_runs if first_day <= run.start <= last_day)


def _find_latest_therapy(
    sessions: Sequence[tuple[date, str]], content: Content, as_of: date
) -> Therapy | None:
    if not sessions:
        return None
    lapse_days = content.rule_values["therapy_lapses_days"]
    last_day, group = sessions[-1]
    equivalent_groups = THERAPY_GROUPS if group in THERAPY_GROUPS else {group}
    session_days = {last_day}
    first_day = last_day
    for day, session_group in reversed(sessions):
        if (first_day - day).days > lapse_days:
            break
        if session_group in equivalent_groups:
            session_days.add(first_day := day)
    return Therapy(
        group, first_day, last_day, len(session_days), (as_of - last_day).days <= lapse_days
    )
