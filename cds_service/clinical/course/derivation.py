"""Derives the phase, baseline and drug trials of a patient's depression."""

from collections.abc import Sequence
from datetime import date
from typing import get_args

from msgspec.structs import replace

from cds_service.clinical.course.episodes import find_episodes, is_ongoing_diagnosis
from cds_service.clinical.course.pregnancy import is_pregnant
from cds_service.clinical.course.progress import derive_progress
from cds_service.clinical.course.treatment import TREATMENT_GROUPS, add_treatment
from cds_service.clinical.medications.runs import find_runs, is_antidepressant
from cds_service.content.catalog import Content
from cds_service.domain.chart import DEPRESSION_GROUPS, Chart, Diagnosis, Gap
from cds_service.domain.course import Course, Episode, Measurement, Phase, Score, ScoreLevel
from cds_service.domain.resource_types import MEDICATION_SOURCES

_LEVELS_BY_SEVERITY = get_args(ScoreLevel)


def compute_age(birth_date: date, day: date) -> int:
    return day.year - birth_date.year - ((day.month, day.day) < (birth_date.month, birth_date.day))


def derive_course(chart: Chart, scores: Sequence[Score], content: Content, as_of: date) -> Course:
    """Returns the course as of `as_of`. `scores` must be sorted oldest first."""
    if chart.person.is_deceased:
        return Course("none", is_deceased=True)
    age = (
        max(compute_age(chart.person.birth_date.last_day, as_of), 0)
        if chart.person.birth_date
        else None
    )
    measurements = _build_measurements(scores, content)
    runs = find_runs(chart, content, as_of)
    trial_count = None if chart.has_unavailable_source("medicationRequests") else 0
    screen = find_positive_screen(scores, content, as_of)
    diagnoses = [diagnosis for diagnosis in chart.diagnoses if diagnosis.group in DEPRESSION_GROUPS]
    has_medication_gap = any(
        gap.source in MEDICATION_SOURCES
        and not gap.is_notice
        and is_recent_gap(gap, content, as_of)
        for gap in chart.gaps
    )
    course = Course(
        "suspected" if screen else "none",
        age,
        cautions=_list_cautions(chart, age, content, as_of),
        measurements=measurements,
        trials=tuple(runs.trials),
        failed_trial_count=trial_count,
        unresolved_trial_count=trial_count,
        are_medications_complete=trial_count is not None and not has_medication_gap,
        current_drugs=tuple(runs.current),
        positive_screen=screen,
        past_drugs=tuple(runs.past),
    )
    if diagnoses:
        treatment_days = [
            procedure.day
            for procedure in chart.procedures
            if procedure.day and procedure.group in TREATMENT_GROUPS
        ]
        treatment_days += [
            record.start
            for record in chart.prescriptions
            if record.start and is_antidepressant(record, content)
        ]
        episodes = find_episodes(measurements, diagnoses, treatment_days, content, as_of)
        phase = _derive_phase(episodes, measurements, diagnoses, content, as_of)
        # A positive screen needs no follow-up in an acute episode, or once a score follows it.
        last_score_day = measurements[-1].day if measurements else date.min
        needs_follow_up = screen and phase != "acute" and (screen.date or date.min) > last_score_day
        course = replace(
            course,
            phase=phase,
            diagnosis=min(
                (diagnosis.group for diagnosis in diagnoses), key=DEPRESSION_GROUPS.index
            ),
            episodes=episodes,
            positive_screen=screen if needs_follow_up else None,
        )
        if episodes:
            course = add_treatment(course, chart, runs.augmenting, content, as_of)
    if course.phase == "none":
        return course
    return replace(course, progress=derive_progress(course, content, as_of))


def is_recent_gap(gap: Gap, content: Content, as_of: date) -> bool:
    """Returns whether `gap` is undated or within `unreadable_matters_days` of `as_of`."""
    max_age_days = content.rule_values["unreadable_matters_days"]
    return gap.day == date.min or (as_of - gap.day).days <= max_age_days


def _build_measurements(scores: Sequence[Score], content: Content) -> tuple[Measurement, ...]:
    """Returns the counted, dated totals of the tracking instruments, oldest first."""
    measurements = []
    for score in scores:
        tracking = content.instruments[score.instrument].tracking
        if tracking and score.is_counted and score.date and (total := score.total) is not None:
            level: ScoreLevel = "depressed"
            if total < tracking.remission_below:
                level = "remitted" if tracking.declares_remission else "negative"
            elif total < tracking.episode_from:
                level = "residual"
            measurements.append(Measurement(score.date, score.instrument, total, level))
    # Sort the most severe level last within a day, so that resource ids have no effect.
    measurements.sort(
        key=lambda measurement: (
            measurement.day,
            _LEVELS_BY_SEVERITY.index(measurement.level),
            measurement.instrument,
            measurement.total,
        )
    )
    return tuple(measurements)


def _list_cautions(chart: Chart, age: int | None, content: Content, as_of: date) -> tuple[str, ...]:
    diagnoses = chart.diagnoses
    presence_by_caution = {
        "bipolar": any(diagnosis.group == "bipolar_mania" for diagnosis in diagnoses),
        "psychosis": any(
            diagnosis.group == "psychosis" or diagnosis.is_psychotic for diagnosis in diagnoses
        ),
        "minor": age is not None and age < content.rule_values["adult_age"],
        "pregnancy": is_pregnant(chart, content, as_of),
    }
    return tuple(caution for caution, is_present in presence_by_caution.items() if is_present)


def find_positive_screen(scores: Sequence[Score], content: Content, as_of: date) -> Score | None:
    """Returns the latest screen if it is positive and recent.

    Of several screens on one day, the instrument with the most items is used.
    """
    screens = [
        (score.date, instrument.items, score.total >= instrument.screen_from, score.total, index)
        for index, score in enumerate(scores)
        if (instrument := content.instruments[score.instrument]).screen_from is not None
        and score.date
        and score.total is not None
    ]
    if not screens:
        return None
    day, _, is_positive, _, index = max(screens)
    is_recent = (as_of - day).days <= content.rule_values["suspected_for_days"]
    return scores[index] if is_positive and is_recent else None


def _derive_phase(
    episodes: Sequence[Episode],
    measurements: Sequence[Measurement],
    diagnoses: Sequence[Diagnosis],
    content: Content,
    as_of: date,
) -> Phase:
    unremitted_days = [
        diagnosis.recorded_day or date.min
        for diagnosis in diagnoses
        if is_ongoing_diagnosis(diagnosis)
    ]
    if not episodes:
        return "unmeasured" if unremitted_days else "remission"
    score_days = [
        measurement.day for measurement in measurements if measurement.level != "negative"
    ]
    last_evidence_day = max(unremitted_days + score_days[-1:], default=date.min)
    is_stale = (as_of - last_evidence_day).days > content.rule_values["unmeasured_after_days"]
    if episodes[-1].remitted_since is None:
        return "unmeasured" if is_stale else "acute"
    remission_days = [
        diagnosis.abatement_date or diagnosis.recorded_day or date.min
        for diagnosis in diagnoses
        if not is_ongoing_diagnosis(diagnosis)
    ]
    is_coded_unremitted = unremitted_days and (
        not remission_days or max(unremitted_days) > max(remission_days)
    )
    return "unmeasured" if is_stale and is_coded_unremitted else "remission"
