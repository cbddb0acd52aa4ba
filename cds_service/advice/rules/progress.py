"""The `progress` finding: the state of treatment, the drug precautions and the next step."""

from collections.abc import Iterator, Sequence
from datetime import date

from cds_service.advice.context import AssessmentContext
from cds_service.advice.rules.actions import REFER_CBT, REFER_PSYCHIATRY, build_questionnaire_action
from cds_service.advice.rules.regimen_changes import list_regimen_changes
from cds_service.advice.rules.resistance import is_resistant
from cds_service.advice.rules.risk import find_awaited_models
from cds_service.advice.rules.self_harm import find_past_self_harm
from cds_service.advice.rules.treatment_history import build_history
from cds_service.advice.rules.treatment_status import find_status
from cds_service.advice.rules.treatment_steps import select_instrument, select_treatment_step
from cds_service.clinical.course.progress import list_current_trials
from cds_service.clinical.safety.precautions import check_current_drugs, check_drafted_drugs
from cds_service.domain.course import Course, Progress, ProgressStep
from cds_service.domain.findings.progress import AwaitedModel, ProgressBasis
from cds_service.domain.findings.safety_issues import Precaution, ResolveIssue
from cds_service.domain.findings.self_harm import PastSelfHarm, PastSelfHarmTime, RecheckSelfHarm
from cds_service.domain.results import Action, AnyNextStep, AnyReason, Finding

_THERAPY_STEPS: frozenset[ProgressStep] = frozenset(
    {"start_treatment", "treatment_ended", "change", "review_now", "treat_to_target"}
)


def report_progress(context: AssessmentContext) -> Iterator[Finding]:
    if context.drafts:
        precautions = list(dict.fromkeys(check_drafted_drugs(context)))
        past_self_harm = None
    else:
        precautions = list(check_current_drugs(context))
        past_self_harm = find_past_self_harm(context)
    progress = context.course.progress
    if progress and not context.drafts and not _is_follow_up_complete(context, progress):
        yield _build_full_finding(context, progress, precautions, past_self_harm)
    elif precautions or past_self_harm:
        yield _build_precaution_finding(context, precautions, past_self_harm)


def _build_full_finding(
    context: AssessmentContext,
    progress: Progress,
    precautions: Sequence[Precaution],
    past_self_harm: PastSelfHarm | None,
) -> Finding:
    course = context.course
    warnings = [issue for issue in precautions if issue.severity != "info"]
    steps: list[AnyNextStep] = [ResolveIssue(issue) for issue in warnings]
    if treatment_step := select_treatment_step(context, progress, warnings):
        steps.append(treatment_step)
    awaited_models = _list_awaited_models(context, progress)
    reasons: list[AnyReason] = [*precautions]
    # A `critical` precaution is the headline, ahead of a state such as "responding".
    status_index = 1 if precautions and precautions[0].severity == "critical" else 0
    reasons.insert(status_index, find_status(context, progress))
    if past_self_harm:
        reasons.append(past_self_harm)
    reasons += [build_history(context, progress), *awaited_models, _build_basis(course, progress)]
    scored_on = progress.latest_score.day if progress.latest_score else date.min
    reasons += list_regimen_changes(
        context, scored_on, {trial.ingredient for trial in course.trials}
    )
    return Finding(
        "progress",
        "warning" if progress.should_warn or warnings else "info",
        tuple(reasons),
        tuple(steps),
        tuple(_iter_actions(context, progress, awaited_models)),
    )


def _build_precaution_finding(
    context: AssessmentContext,
    precautions: Sequence[Precaution],
    past_self_harm: PastSelfHarm | None,
) -> Finding:
    """Builds the finding of an order, or of a patient with no treatment to report on."""
    reasons: list[AnyReason] = [*precautions]
    steps: list[AnyNextStep] = [ResolveIssue(issue) for issue in precautions]
    if past_self_harm:
        reasons += [
            past_self_harm,
            PastSelfHarmTime(context.self_harm_alerts[0].signal.effective_date),
        ]
        steps.append(RecheckSelfHarm(past_self_harm))
    has_warning = any(issue.severity != "info" for issue in precautions)
    return Finding("progress", "warning" if has_warning else "info", tuple(reasons), tuple(steps))


def _is_follow_up_complete(context: AssessmentContext, progress: Progress) -> bool:
    """Returns True for an untreated remission that is older than `follow_remission_days`."""
    course = context.course
    if progress.state != "remission" or course.positive_screen or list_current_trials(course):
        return False
    remitted_since = course.remitted_since
    follow_up_days = context.content.rule_values["follow_remission_days"]
    return remitted_since is None or (context.as_of - remitted_since).days > follow_up_days


def _list_awaited_models(context: AssessmentContext, progress: Progress) -> list[AwaitedModel]:
    if progress.state == "unmeasured":
        return []
    # An estimate that can no longer be made is irrelevant to a patient who is responding.
    return [
        model
        for model in find_awaited_models(context)
        if not (model.is_baseline_missed and progress.state == "responding")
    ]


def _iter_actions(
    context: AssessmentContext, progress: Progress, awaited_models: Sequence[AwaitedModel]
) -> Iterator[Action]:
    course = context.course
    if progress.step in ("specialist", "review_now") or (
        course.cautions and course.phase in ("acute", "suspected")
    ):
        yield REFER_PSYCHIATRY
    if progress.step in _THERAPY_STEPS and not is_resistant(context):
        yield REFER_CBT
    if progress.is_overdue or progress.step == "confirm_screen":
        yield build_questionnaire_action(select_instrument(context, progress))
    for model in awaited_models:
        if not model.is_baseline_missed:
            yield build_questionnaire_action(model.instrument)


def _build_basis(course: Course, progress: Progress) -> ProgressBasis:
    latest, screen = progress.latest_score, course.positive_screen
    return ProgressBasis(
        progress.step,
        (latest.instrument, latest.total, latest.day) if latest else None,
        (screen.instrument, screen.total, screen.date) if screen else None,
        tuple((trial.ingredient, trial.daily_mg) for trial in list_current_trials(course)),
    )
