"""Selects the past scores and treatments that the `progress` finding reports."""

from collections.abc import Iterator, Sequence
from datetime import date

from cds_service.advice.context import AssessmentContext
from cds_service.advice.rules.actions import REFER_CBT, REFER_PSYCHIATRY, is_ordered
from cds_service.advice.rules.resistance import is_resistant
from cds_service.clinical.course.progress import list_current_trials
from cds_service.clinical.medications.runs import is_antidepressant
from cds_service.domain.course import Progress, Trial, TrialOutcome
from cds_service.domain.findings.drugs import Dose, get_dose_start
from cds_service.domain.findings.history import (
    CurrentDrugs,
    DrugStart,
    EndedTrial,
    EndedTrials,
    ExistingReferral,
    HistoryEntry,
    IntakeUnverified,
    PositiveScreen,
    RecordedDiagnosis,
    Recurrence,
    ScoreChange,
    ScoreConflict,
    TherapySessions,
    TreatmentHistory,
    UncountedDrugs,
    UnjudgedDrugs,
)

_MAX_ENDED_TRIALS = 3


def build_history(context: AssessmentContext, progress: Progress) -> TreatmentHistory:
    course = context.course
    drugs = list_current_trials(course)
    entries = list(_iter_score_entries(context, progress))
    if course.phase == "unmeasured" and not progress.should_warn:
        entries += _iter_unmeasured_entries(context, drugs)
    else:
        entries += _iter_treatment_entries(context, progress, drugs)
        entries += _iter_uncounted_drugs(context, drugs)
        if course.is_ill and is_ordered(REFER_PSYCHIATRY, context):
            entries.append(ExistingReferral("psychiatry"))
        if course.is_ill and not course.therapy and is_ordered(REFER_CBT, context):
            entries.append(ExistingReferral("therapy"))
        if drugs:
            entries.append(IntakeUnverified())
    return TreatmentHistory(tuple(entries))


def _iter_score_entries(context: AssessmentContext, progress: Progress) -> Iterator[HistoryEntry]:
    course = context.course
    screen, start, latest = course.positive_screen, progress.reference_score, progress.latest_score
    if start and latest and not screen:
        yield ScoreChange(start.day, start.total, latest.day, latest.total)
    reported_score = (
        (screen.instrument, screen.date) if screen else latest and (latest.instrument, latest.day)
    )
    for score in context.scores:
        if (
            score.conflicting_totals
            and score.date
            and (score.instrument, score.date) == reported_score
        ):
            yield ScoreConflict(score.instrument, score.date, score.total, score.conflicting_totals)
    if screen and screen.date and course.diagnosis:
        if progress.should_warn and course.is_ill:
            # The headline is then the warning, and not the screen.
            yield PositiveScreen("screened_again", screen.instrument, screen.total, screen.date)
        yield RecordedDiagnosis(course.diagnosis)
    if course.phase == "acute" and course.episode and course.episode.is_recurrence:
        yield Recurrence(course.episode.start)


def _iter_unmeasured_entries(
    context: AssessmentContext, drugs: Sequence[Trial]
) -> Iterator[HistoryEntry]:
    course = context.course
    if course.positive_screen and drugs:
        yield _build_current_drugs(drugs, is_additional=False)
    if course.trials and not drugs:
        last_trial = max(course.trials, key=lambda trial: trial.end or date.min)
        # The outcome of a trial in a long-lapsed episode would mislead.
        yield EndedTrials((_build_ended_trial(last_trial, None, context.as_of),))


def _iter_treatment_entries(
    context: AssessmentContext, progress: Progress, drugs: Sequence[Trial]
) -> Iterator[HistoryEntry]:
    course = context.course
    if progress.switch_score and not progress.has_response:
        yield DrugStart(drugs[-1].name, drugs[-1].start, progress.switch_score.total)
    elif drugs and get_dose_start(drugs[-1]) > drugs[-1].start:
        yield DrugStart(drugs[-1].name, drugs[-1].start)
    # A headline about a screen names no drug. Any other headline names `drugs[-1]`.
    headline_names_drug = progress.should_warn or not course.positive_screen
    unnamed_drugs = [
        *(drugs[:-1] if headline_names_drug else drugs),
        *(trial for trial in course.augmentations if trial.end is None),
    ]
    if unnamed_drugs:
        yield _build_current_drugs(unnamed_drugs, is_additional=headline_names_drug)
    if names := tuple(drug.name for drug in drugs if drug.has_other_reason):
        yield UnjudgedDrugs("other_reason", names)
    if (therapy := course.therapy) and (drugs or not therapy.is_ongoing):
        yield TherapySessions(therapy.group, therapy.session_count, therapy.last_day)
    ended_trials = [trial for trial in course.trials if trial.end and trial.outcome]
    if ended_trials and not is_resistant(context):
        yield EndedTrials(
            tuple(
                _build_ended_trial(trial, trial.outcome, context.as_of)
                for trial in ended_trials[-_MAX_ENDED_TRIALS:]
            )
        )


def _iter_uncounted_drugs(
    context: AssessmentContext, drugs: Sequence[Trial]
) -> Iterator[HistoryEntry]:
    """Yields the antidepressants that are current or ordered, but are not among `drugs`."""
    counted_ingredients = {drug.ingredient for drug in drugs}
    uncounted_drugs = [
        drug
        for drug in context.course.current_drugs
        if drug.ingredient not in counted_ingredients
        and context.content.ingredients[drug.ingredient].role == "antidepressant"
    ]
    for is_start_known in (True, False):
        doses = [
            Dose.from_latest(drug)
            for drug in uncounted_drugs
            if drug.is_start_known == is_start_known
        ]
        if doses:
            yield UncountedDrugs(tuple(doses), is_start_known)
    planned_ingredients = {
        order.ingredient
        for order in context.chart.prescriptions
        if order.start
        and order.start > context.as_of
        and order.status == "active"
        and is_antidepressant(order, context.content)
    } - counted_ingredients
    if planned_ingredients:
        yield UnjudgedDrugs("not_started", tuple(sorted(planned_ingredients)))


def _build_current_drugs(drugs: Sequence[Trial], *, is_additional: bool) -> CurrentDrugs:
    doses = tuple((Dose.from_latest(drug), get_dose_start(drug)) for drug in drugs)
    return CurrentDrugs(doses, is_additional)


def _build_ended_trial(trial: Trial, outcome: TrialOutcome | None, as_of: date) -> EndedTrial:
    is_course_complete = trial.course_days and trial.ending == "ran_out"
    ending = "stopped" if is_course_complete else trial.ending
    day = (trial.last_order_day or trial.start) if ending == "lapsed" else (trial.end or as_of)
    return EndedTrial(trial.name, ending, day, outcome)
