"""Classifies the response to treatment and selects the next step."""

from collections.abc import Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from cds_service.clinical.course.trials import (
    compute_fall_fraction,
    find_highest_starting_score,
    find_starting_score,
    get_minimum_dose,
    has_responded,
    list_dose_increase_days,
    select_latest_score,
    select_measurements_between,
)
from cds_service.clinical.course.worsening import find_score_rise, find_stall_score
from cds_service.content.catalog import Content
from cds_service.domain.course import (
    Course,
    Measurement,
    Progress,
    ProgressState,
    ProgressStep,
    Trial,
)

StateAndStep = tuple[ProgressState, ProgressStep]
# These steps give no drug advice, so `Course.cautions` does not replace them.
_NEUTRAL_STEPS = frozenset(
    {
        "measure",
        "assess",
        "confirm_screen",
        "confirm_remission",
        "check_treatment",
        "first_review",
        "review_now",
    }
)
_WARNING_STEPS = frozenset(
    {
        "review_now",
        "change",
        "treat_to_target",
        "review_unmeasured",
        "stopped_early",
        "review_therapy",
    }
)
_DRUG_CONTINUATION_STEPS = frozenset({"continue_drug", "continue_remission", "maintenance"})


def list_current_trials(course: Course) -> list[Trial]:
    """Returns the ongoing trials. The last is the one whose response is evaluated.

    That is the newest trial, unless it may be a sedative (`is_possible_sedative`).
    """
    ongoing_trials = [trial for trial in course.trials if trial.end is None]
    if len(ongoing_trials) > 1:
        ongoing_trials.sort(key=lambda trial: not trial.is_possible_sedative)
    return ongoing_trials


def find_last_ended_trial(course: Course) -> Trial | None:
    """Returns the episode's trial that ended last, excluding fixed courses, which end by design."""
    ended_trials = [
        trial for trial in course.trials if trial.end and trial.outcome and not trial.course_days
    ]
    return max(ended_trials, key=lambda trial: trial.end or date.min, default=None)


def list_undated_drugs(course: Course) -> list[Trial]:
    """Returns the current antidepressants that have no recorded start date."""
    return [drug for drug in course.current_drugs if drug.first_recorded_day]


def find_completed_course(course: Course, progress: Progress, content: Content) -> Trial | None:
    """Returns the last trial if it is a completed fixed course that the latest score assesses."""
    trials = [trial for trial in course.trials if trial.outcome]
    latest_score = progress.latest_score
    final_trial = max(trials, key=lambda trial: trial.end or date.max, default=None)
    if not (final_trial and final_trial.course_days and final_trial.end and latest_score):
        return None
    follow_up_period = timedelta(content.rule_values["fixed_course_follow_up_days"])
    is_complete = final_trial.outcome not in ("inadequate", "intolerant")
    is_assessed = final_trial.start < latest_score.day <= final_trial.end + follow_up_period
    return final_trial if is_complete and is_assessed else None


def derive_progress(course: Course, content: Content, as_of: date) -> Progress | None:
    """Returns the state of treatment and the next step, or None if the phase is `none`."""
    if course.phase == "none":
        return None
    if course.phase == "suspected":
        is_brief_screen = (
            course.positive_screen
            and not content.instruments[course.positive_screen.instrument].tracking
        )
        return Progress("screened", "confirm_screen" if is_brief_screen else "assess")
    progress = _compare_scores(course, content, as_of)
    if course.is_ill:
        therapy_warning = _evaluate_lapsed_therapy(course, progress, content, as_of)
        progress = therapy_warning or _evaluate_illness(course, progress, content, as_of)
    elif course.phase == "remission":
        state, step = _decide_in_remission(course, progress, content, as_of)
        progress = replace(progress, state=state, step=step, should_warn=step in _WARNING_STEPS)
    if course.phase == "unmeasured" and not progress.should_warn:
        last_score = course.measurements[-1] if course.measurements else None
        step = "confirm_screen" if course.positive_screen else "measure"
        return Progress(
            "unmeasured", step, last_score, has_response=progress.has_response, is_overdue=True
        )

    state, step, drugs = progress.state, progress.step, list_current_trials(course)
    if step in _DRUG_CONTINUATION_STEPS and all(drug.course_days for drug in drugs):
        step = "complete_course"
    # An overdue score replaces a routine step. With a warning it only sets `is_overdue`.
    if course.positive_screen and not progress.should_warn:
        step = "confirm_screen"
    elif progress.is_overdue and course.is_ill and not progress.should_warn:
        step = step if step in ("check_treatment", "first_review") else "measure"
    is_score_due = bool(course.positive_screen) or step in ("measure", "confirm_remission")
    if course.cautions and step not in _NEUTRAL_STEPS:
        # Lithium or an antipsychotic may be the treatment, so do not report `untreated`.
        state = "symptomatic" if state == "untreated" and course.current_drugs else state
        step = "specialist" if course.is_ill else "specialist_remission"
    return replace(progress, state=state, step=step, is_overdue=progress.is_overdue or is_score_due)


def _compare_scores(course: Course, content: Content, as_of: date) -> Progress:
    """Returns a `Progress` with the score comparisons set, and a placeholder state and step."""
    episode, baseline = course.episode, course.baseline
    scores: Sequence[Measurement] = course.measurements
    if episode:
        first_day = min(episode.start, baseline.day if baseline else episode.start)
        scores = select_measurements_between(scores, first_day - timedelta(1), as_of)
    if not scores:
        return Progress("unmeasured", "measure", is_overdue=True)
    latest_score = select_latest_score(scores, baseline)
    is_comparable = (
        baseline
        and baseline.instrument == latest_score.instrument
        and baseline.day < latest_score.day
    )
    starting_score = baseline if is_comparable else None
    switch_score = _find_switch_score(course, latest_score, content) if course.is_ill else None
    increase_score = _find_increase_score(
        course, latest_score, switch_score or starting_score, content
    )
    responses = [
        has_responded(score, latest_score, content)
        for score in (starting_score, switch_score, increase_score)
        if score
    ]
    rule_name = "remeasure_days" if course.is_ill else "remeasure_in_remission_days"
    is_overdue = (as_of - latest_score.day).days > content.rule_values[rule_name]
    has_response = any(responses) if responses else None
    return Progress(
        "unmeasured",
        "measure",
        latest_score=latest_score,
        reference_score=starting_score,
        has_response=has_response,
        is_overdue=is_overdue,
        switch_score=switch_score,
        increase_score=increase_score,
    )


def _find_increase_score(
    course: Course, latest_score: Measurement, starting_score: Measurement | None, content: Content
) -> Measurement | None:
    """Returns the highest score at a dose increase or augmentation, if above `starting_score`."""
    drugs = list_current_trials(course)
    if not (course.is_ill and drugs and starting_score):
        return None
    increase_days = (
        day for day in _list_change_days(course) if day > max(drugs[-1].start, starting_score.day)
    )
    highest_score = find_highest_starting_score(
        increase_days, latest_score, course.measurements, content
    )
    return highest_score if highest_score and highest_score.total > starting_score.total else None


def _find_switch_score(
    course: Course, latest_score: Measurement, content: Content
) -> Measurement | None:
    """Returns the current drug's starting score, unless it was the episode's first treatment."""
    drugs, baseline = list_current_trials(course), course.baseline
    if not (drugs and baseline and course.first_treatment_day):
        return None
    if not course.first_treatment_day < (switch_day := drugs[-1].start) < latest_score.day:
        return None
    scores = select_measurements_between(course.measurements, baseline.day, latest_score.day)
    return find_starting_score(switch_day, latest_score, scores, content)


def _evaluate_lapsed_therapy(
    course: Course, progress: Progress, content: Content, as_of: date
) -> Progress | None:
    """Returns the warning, if any, from a score taken during a therapy that has since lapsed."""
    therapy, latest_score = course.therapy, progress.latest_score
    if not (therapy and latest_score) or therapy.is_ongoing or list_current_trials(course):
        return None
    if (latest_score.day - therapy.last_day).days > content.rule_values["therapy_lapses_days"]:
        return None
    course_during_therapy = replace(course, therapy=replace(therapy, is_ongoing=True))
    therapy_progress = _evaluate_illness(course_during_therapy, progress, content, as_of)
    if therapy_progress.step == "treat_to_target" and not list_undated_drugs(course):
        return replace(therapy_progress, step="review_therapy")
    return therapy_progress if therapy_progress.should_warn else None


def _evaluate_illness(
    course: Course, progress: Progress, content: Content, as_of: date
) -> Progress:
    """Returns `progress` with the state, step and warning of a patient who `is_ill`."""
    latest_score, drugs = progress.latest_score, list_current_trials(course)
    change_days = _list_change_days(course)
    if course.episode and any(drug.has_other_reason for drug in drugs):
        change_days = [max(day, course.episode.start) for day in change_days]
    # If the drug ended after the latest score and nothing replaced it, keep that score's warning.
    ended_trial = None if change_days else find_last_ended_trial(course)
    if (
        ended_trial
        and ended_trial.end
        and latest_score
        and ended_trial.start < latest_score.day <= ended_trial.end
    ):
        change_days = list_dose_increase_days(ended_trial)
    else:
        ended_trial = None
    completed_course = None if change_days else find_completed_course(course, progress, content)
    comparison_days = change_days or _list_earliest_start(course, completed_course, content)
    if rise := find_score_rise(course, progress, comparison_days, content):
        return replace(
            progress,
            state=rise.state,
            step="review_now",
            reference_score=rise.lower_score,
            should_warn=True,
        )
    if drugs and (stall_score := find_stall_score(course, progress, change_days, content)):
        progress = replace(
            progress, reference_score=stall_score, has_response=False, is_stalled=True
        )
    else:
        starting_scores = filter(
            None, (progress.reference_score, progress.switch_score, progress.increase_score)
        )
        progress = replace(
            progress,
            reference_score=max(starting_scores, key=lambda score: score.total, default=None),
        )
    state, step = _decide_in_episode(course, progress, content, as_of)

    is_above_target = _is_above_target(latest_score, change_days, content)
    if _is_above_target(latest_score, _list_undated_start_days(course), content):
        is_above_target = True
        state = "symptomatic" if progress.has_response else _grade_failure(progress, content)
        step = "treat_to_target"
    elif is_above_target and not ended_trial and step not in (*_WARNING_STEPS, "low_dose"):
        state = "symptomatic" if state == "responding" else state
        step = step if step == "check_treatment" else "treat_to_target"
    elif drugs and state == "not_improving" and step not in _WARNING_STEPS:
        is_review_overdue = _is_review_overdue(progress, change_days[-1], content, as_of)
        step = "review_unmeasured" if is_review_overdue else step
    finished_trial = ended_trial or (completed_course if step == "treatment_ended" else None)
    should_warn = (
        is_above_target
        or step in _WARNING_STEPS
        or bool(finished_trial and finished_trial.outcome == "failed")
    )
    if step == "low_dose" and any(drug.outcome == "failed" for drug in drugs):
        # An added drug that stays below its minimum dose must not suppress a failed drug's warning.
        should_warn |= (as_of - change_days[-1]).days >= content.rule_values["adequate_trial_days"]
    displayed_score = _select_displayed_starting_score(progress, state, content)
    return replace(
        progress, state=state, step=step, should_warn=should_warn, reference_score=displayed_score
    )


def _select_displayed_starting_score(
    progress: Progress, state: ProgressState, content: Content
) -> Measurement | None:
    """Returns the starting score to display.

    This is `switch_score` if the fall from the baseline would contradict the state `not_improving`.
    """
    starting_score, latest_score = progress.reference_score, progress.latest_score
    if not (state == "not_improving" and starting_score and latest_score and progress.switch_score):
        return starting_score
    fall_fraction = compute_fall_fraction(starting_score, latest_score)
    has_fallen = fall_fraction >= content.rule_values["partial_response_fraction"]
    return progress.switch_score if has_fallen else starting_score


def _list_undated_start_days(course: Course) -> list[date]:
    """Returns the sorted days by which each antidepressant had begun, if none has a start date."""
    if list_current_trials(course) or not course.episode:
        return []
    episode_start = course.episode.start
    return sorted(
        max(drug.first_recorded_day or episode_start, episode_start)
        for drug in list_undated_drugs(course)
    )


def _list_earliest_start(
    course: Course, completed_course: Trial | None, content: Content
) -> list[date]:
    """Returns the day from which scores can show a relapse when no current treatment is dated.

    The list holds at most one day, and is used instead of the change days.
    """
    if course.episode and not _is_treatment_known(course, content):
        first_recorded_days = (drug.first_recorded_day for drug in list_undated_drugs(course))
        return [min(filter(None, (course.episode.start, *first_recorded_days)))]
    return [completed_course.start] if completed_course else []


def _is_review_overdue(progress: Progress, change_day: date, content: Content, as_of: date) -> bool:
    """Returns whether a depressed score on this dose is overdue and the dose is due for review."""
    latest_score = progress.latest_score
    if not (latest_score and latest_score.level == "depressed" and progress.is_overdue):
        return False
    is_on_dose = (latest_score.day - change_day).days >= content.rule_values["first_review_days"]
    return is_on_dose and (as_of - change_day).days >= content.rule_values["treat_to_target_days"]


def _list_change_days(course: Course) -> list[date]:
    """Returns the sorted days on which the current treatment began, was raised or was augmented."""
    drugs, therapy = list_current_trials(course), course.therapy
    if not drugs:
        return [therapy.first_day] if therapy and therapy.is_ongoing else []
    treating_drugs = (drug for drug in drugs if drug is drugs[-1] or not drug.is_possible_sedative)
    days = {day for drug in treating_drugs for day in list_dose_increase_days(drug)}
    return sorted(days | {drug.start for drug in course.augmentations if drug.end is None})


def _is_above_target(
    latest_score: Measurement | None, change_days: Sequence[date], content: Content
) -> bool:
    """Returns whether the score is still depressed `treat_to_target_days` after the last change."""
    if not (latest_score and change_days and latest_score.level == "depressed"):
        return False
    return (latest_score.day - change_days[-1]).days >= content.rule_values["treat_to_target_days"]


def _grade_improvement(progress: Progress, content: Content) -> ProgressState | None:
    """Grades a fall that is less than a response. Returns None if there is no score to compare."""
    # Prefer the score at the last change: a fall on an earlier treatment is not this drug's effect.
    change_score = None if progress.is_stalled else progress.increase_score or progress.switch_score
    starting_score = change_score or progress.reference_score
    if not (starting_score and starting_score.total and progress.latest_score):
        return None
    fall_fraction = compute_fall_fraction(starting_score, progress.latest_score)
    if fall_fraction >= content.rule_values["partial_response_fraction"]:
        return "partial_response"
    if fall_fraction >= content.rule_values["early_improvement_fraction"]:
        return "improving"
    return "not_improving"


def _grade_failure(progress: Progress, content: Content) -> ProgressState:
    """Grades a treatment of adequate duration, for which `improving` counts as `not_improving`."""
    grade = _grade_improvement(progress, content) or "symptomatic"
    return "not_improving" if grade == "improving" else grade


def _decide_in_remission(
    course: Course, progress: Progress, content: Content, as_of: date
) -> StateAndStep:
    latest_score = progress.latest_score
    is_residual = latest_score and latest_score.level == "residual" and not progress.is_overdue
    state: ProgressState = "residual" if is_residual else "remission"
    remitted_since = course.remitted_since
    is_recent = (
        remitted_since and (as_of - remitted_since).days < content.rule_values["continuation_days"]
    )
    # The only scores predate the diagnosis, so they do not confirm the remission.
    if (
        latest_score is None
        and remitted_since
        and is_recent
        and course.measurements
        and len(course.episodes) == 1
    ):
        return "unmeasured", "measure"
    if list_current_trials(course):
        if is_recent:
            return state, "continue_remission"
        return state, "residual" if is_residual else "maintenance"
    if not _is_treatment_known(course, content):
        return state, "check_treatment"
    stopped_trial = find_last_ended_trial(course)
    if is_recent and stopped_trial and stopped_trial.outcome == "remitted":
        return state, "stopped_early"
    return state, "residual" if is_residual else "stay_well"


def _is_treatment_known(course: Course, content: Content) -> bool:
    """Returns whether the medication records are complete and every antidepressant has a start."""
    return course.are_medications_complete and all(
        drug.is_start_known or content.ingredients[drug.ingredient].role != "antidepressant"
        for drug in course.current_drugs
    )


def _decide_in_episode(
    course: Course, progress: Progress, content: Content, as_of: date
) -> StateAndStep:
    latest_score, therapy = progress.latest_score, course.therapy
    drugs = list_current_trials(course)
    if (
        latest_score
        and latest_score.level == "negative"
        and not (drugs and latest_score.day <= drugs[-1].start)
    ):
        return "screen_negative", "confirm_remission"
    if drugs:
        return _decide_on_drug(drugs[-1], course, progress, content, as_of)
    if latest_score is None:
        return "unmeasured", "measure"
    if not _is_treatment_known(course, content):
        return "responding" if progress.has_response else "symptomatic", "check_treatment"
    if therapy and therapy.is_ongoing:
        if progress.has_response:
            return "responding", "continue_therapy"
        review_days = content.rule_values["therapy_review_days"]
        if (latest_score.day - therapy.first_day).days >= review_days:
            is_partial = _grade_improvement(progress, content) == "partial_response"
            return "partial_response" if is_partial else "not_improving", "review_therapy"
        is_review_due = (as_of - therapy.first_day).days >= review_days
        return "too_early", "measure" if is_review_due else "continue_therapy"
    if completed_course := find_completed_course(course, progress, content):
        if progress.has_response:
            return "responding", "after_course"
        if completed_course.outcome == "failed":
            return _grade_failure(progress, content), "treatment_ended"
    if course.first_treatment_day:
        return "untreated", "treatment_ended"
    return "untreated", "start_treatment" if latest_score.level == "depressed" else "watch"


def _decide_on_drug(
    drug: Trial, course: Course, progress: Progress, content: Content, as_of: date
) -> StateAndStep:
    rule_values, latest_score = content.rule_values, progress.latest_score
    review_period = timedelta(rule_values["first_review_days"])
    if latest_score is None or latest_score.day < drug.start + review_period:
        if latest_score and progress.has_response and latest_score.day > drug.start:
            return "responding", "continue_drug"
        if as_of < drug.start + review_period:
            return "too_early", "first_review"
        return "too_early" if latest_score and not progress.is_overdue else "unmeasured", "measure"
    if progress.has_response:
        return "responding", "continue_drug"

    change_day = _list_change_days(course)[-1]
    has_stalled = (
        progress.is_stalled
        and (latest_score.day - change_day).days >= rule_values["adequate_trial_days"]
    )
    is_resolved = drug.outcome != "unresolved"
    has_failed = (
        drug.outcome == "failed" or drug.failed_if_adequate or (has_stalled and is_resolved)
    )
    state = _grade_improvement(progress, content) or (
        "not_improving" if has_failed else "symptomatic"
    )
    is_improving = state in ("improving", "partial_response")
    minimum_mg = get_minimum_dose(drug, content)
    if drug.daily_mg is None or minimum_mg is None:
        if not has_failed:
            return state, "confirm_dose"
    elif drug.daily_mg < minimum_mg:
        return state, "low_dose"
    if change_day > drug.start and (as_of - change_day).days < rule_values["days_at_current_dose"]:
        return state, "await_change"
    if latest_score.day < change_day + review_period:
        return state, "measure"
    if has_failed:
        return "not_improving" if state == "improving" else state, "change"
    episode = course.episode
    has_recurred = episode and episode.is_recurrence and drug.start < episode.start
    has_relapsed = has_recurred or drug.outcome == "relapsed"
    if drug.outcome == "remitted" or (has_relapsed and not is_improving):
        return "symptomatic", "returned"
    if drug.outcome == "unresolved":
        is_scored_early = (latest_score.day - drug.start).days < rule_values["adequate_trial_days"]
        if is_scored_early:
            return state, "measure"
        return state if progress.is_stalled else "symptomatic", "unclear"
    if drug.outcome == "responded" and latest_score.level == "residual":
        return state if is_improving else "symptomatic", "continue_drug"
    return state, "continue_early" if is_improving else "review_early"
