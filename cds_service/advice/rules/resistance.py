"""The `trdcriteria` finding."""

from collections.abc import Iterator

from cds_service.advice.context import AssessmentContext
from cds_service.advice.rules.actions import REFER_CBT, REFER_PSYCHIATRY
from cds_service.advice.rules.regimen_changes import list_regimen_changes
from cds_service.advice.rules.self_harm import must_assess_risk_first
from cds_service.clinical.course.trials import get_adequate_duration, group_counted_trials
from cds_service.domain.course import Course, TrialOutcome
from cds_service.domain.findings.drugs import Dose, TrialPeriod
from cds_service.domain.findings.progress import FailedTrials, ResistanceQualifiers, ResistanceStep
from cds_service.domain.results import AnyReason, Finding


def is_resistant(context: AssessmentContext) -> bool:
    """Returns whether the patient has unipolar depression and enough failed trials, and is ill."""
    course = context.course
    if (course.failed_trial_count or 0) < context.content.rule_values["resistant_after_trials"]:
        return False
    # If the phase is `unmeasured`, an old response supports neither a warning nor continuing.
    has_responded = (
        course.progress and course.progress.has_response and not course.progress.should_warn
    )
    is_ill = course.phase == "acute" or (course.is_ill and not has_responded)
    return is_ill and "bipolar" not in course.cautions


def find_resistance(context: AssessmentContext) -> Iterator[Finding]:
    if not is_resistant(context):
        return
    course = context.course
    groups = group_counted_trials(course.trials, "failed", context.content)
    is_responding = bool(course.progress and course.progress.state == "responding")
    if course.cautions:
        step = ResistanceStep("specialist")
    elif is_responding:
        step = ResistanceStep("risk_first" if must_assess_risk_first(context) else "keep_treatment")
    else:
        step = ResistanceStep("refer")
    last_trial = groups[-1][0]
    criteria_met_on = last_trial.start + get_adequate_duration(last_trial, context.content)
    reasons: tuple[AnyReason, ...] = (
        FailedTrials(tuple(TrialPeriod.from_trials(group, context.as_of) for group in groups)),
        _find_qualifiers(course, is_responding=is_responding),
        *list_regimen_changes(context, criteria_met_on),
    )
    referrals = (REFER_PSYCHIATRY,) if course.cautions else (REFER_PSYCHIATRY, REFER_CBT)
    if is_responding:
        yield Finding("trdcriteria", "info", reasons, (step,))
    else:
        yield Finding("trdcriteria", "warning", reasons, (step,), referrals)


def _find_qualifiers(course: Course, *, is_responding: bool) -> ResistanceQualifiers:
    def list_drugs(outcome: TrialOutcome) -> tuple[str, ...]:
        return tuple(sorted({trial.name for trial in course.trials if trial.outcome == outcome}))

    progress = course.progress
    latest_score = progress.latest_score if progress else None
    return ResistanceQualifiers(
        is_mild=bool(latest_score and latest_score.level == "residual" and not is_responding),
        is_partial_response=bool(progress and progress.state == "partial_response"),
        augmentations=tuple(dict.fromkeys(map(Dose.from_highest, course.augmentations))),
        intolerant_drugs=list_drugs("intolerant"),
        unresolved_drugs=list_drugs("unresolved"),
    )
