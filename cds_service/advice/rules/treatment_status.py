"""Selects the state, score and treatment that the `progress` finding reports first."""

from cds_service.advice.context import AssessmentContext
from cds_service.clinical.course.progress import (
    find_completed_course,
    find_last_ended_trial,
    list_current_trials,
    list_undated_drugs,
)
from cds_service.domain.chart import Chart, Gap
from cds_service.domain.course import Progress, ProgressState
from cds_service.domain.findings.drugs import Dose, get_dose_start
from cds_service.domain.findings.history import PositiveScreen, ScreenKind
from cds_service.domain.findings.progress import (
    CurrentTreatment,
    InTherapy,
    LatestScore,
    MissingScore,
    OnDrug,
    OtherTreatment,
    ReportedState,
    TreatmentStatus,
)

_REASSURING_STATES: frozenset[ProgressState] = frozenset(
    {"improving", "partial_response", "responding", "remission", "screen_negative"}
)


def find_status(context: AssessmentContext, progress: Progress) -> PositiveScreen | TreatmentStatus:
    course = context.course
    if (
        (screen := course.positive_screen)
        and screen.date
        and not (progress.should_warn and course.is_ill)
    ):
        return PositiveScreen(
            _classify_screen(context), screen.instrument, screen.total, screen.date
        )
    state = _select_state(context, progress)
    remitted_since = None
    if state == "remission":
        remitted_since = course.remitted_since or context.as_of
    return TreatmentStatus(
        state, remitted_since, _select_score(context, progress), _find_treatment(context, progress)
    )


def list_statement_gaps(chart: Chart) -> list[Gap]:
    """Returns the gaps for medication statements that failed or are unexpectedly absent."""
    return [
        gap
        for gap in chart.gaps
        if gap.source == "medicationStatements" and gap.is_notice
        if not gap.notice or (gap.notice, gap.kind) == ("routine", "unavailable")
    ]


def _classify_screen(context: AssessmentContext) -> ScreenKind:
    if context.course.phase != "suspected":
        return "screened_again"
    if context.chart.has_unavailable_source("conditions"):
        return "screened_unread"
    return "screened_bipolar" if "bipolar" in context.course.cautions else "screened"


def _select_state(context: AssessmentContext, progress: Progress) -> ReportedState:
    if progress.state in _REASSURING_STATES and context.withholds_reassurance:
        return "risk_first"
    if progress.state == "untreated" and any(
        not gap.notice for gap in list_statement_gaps(context.chart)
    ):
        return "unordered"
    return progress.state


def _select_score(context: AssessmentContext, progress: Progress) -> LatestScore | MissingScore:
    if (latest := progress.latest_score) is None:
        if progress.state == "remission":
            return "by_diagnosis"
        return (
            "scores_unread"
            if context.chart.has_unavailable_source("observations")
            else "never_scored"
        )
    start = None if progress.state == "unmeasured" else progress.reference_score
    return LatestScore(
        latest.instrument,
        latest.total,
        start.total if start else None,
        latest.day if progress.is_overdue or not start else None,
    )


def _find_treatment(context: AssessmentContext, progress: Progress) -> CurrentTreatment | None:
    course = context.course
    if drugs := list_current_trials(course):
        if len(drugs) > 1 and course.phase == "unmeasured":
            return OtherTreatment("on_drugs", tuple(drug.ingredient for drug in drugs))
        duration_days = (context.as_of - get_dose_start(drugs[-1])).days
        return OnDrug(Dose.from_latest(drugs[-1]), duration_days)
    if course.therapy and course.therapy.is_ongoing:
        return InTherapy(course.therapy.group, course.therapy.session_count)
    if (undated_drugs := list_undated_drugs(course)) and course.are_medications_complete:
        return OtherTreatment("on_undated", tuple(drug.ingredient for drug in undated_drugs))
    if progress.step == "check_treatment":
        return OtherTreatment("treatment_unknown")
    if course.is_ill and (fixed_course := find_completed_course(course, progress, context.content)):
        return OtherTreatment("after_course", (fixed_course.name,))
    ended_trial = find_last_ended_trial(course)
    if not (ended_trial and progress.should_warn and course.phase == "remission"):
        return None
    is_unrenewed = ended_trial.ending in ("ran_out", "lapsed")
    return OtherTreatment("not_renewed" if is_unrenewed else "off_drug", (ended_trial.name,))
