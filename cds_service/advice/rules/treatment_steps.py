"""Selects the treatment step of the `progress` finding, and the steps that are added to it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from cds_service.advice.context import AssessmentContext
from cds_service.advice.rules.resistance import is_resistant
from cds_service.advice.rules.treatment_status import list_statement_gaps
from cds_service.clinical.course.progress import list_current_trials, list_undated_drugs
from cds_service.clinical.course.trials import get_minimum_dose
from cds_service.domain.course import Progress, ProgressStep
from cds_service.domain.findings.progress import AddedStep, TreatmentStep
from cds_service.domain.findings.safety_issues import Precaution

_CONTINUATION_STEPS: frozenset[ProgressStep] = frozenset(
    {
        "continue_early",
        "continue_drug",
        "continue_therapy",
        "continue_remission",
        "complete_course",
        "await_change",
    }
)
_STEPS_THAT_KEEP_THE_DRUG = _CONTINUATION_STEPS | {"review_early", "low_dose"}
_ROUTINE_STEPS = _CONTINUATION_STEPS | {
    "after_course",
    "residual",
    "watch",
    "maintenance",
    "stay_well",
}
_DEFAULT_INSTRUMENT = "phq-9"


def select_treatment_step(
    context: AssessmentContext, progress: Progress, warnings: Sequence[Precaution]
) -> TreatmentStep | None:
    """Returns None where the step would keep a drug that has a `critical` issue in `warnings`."""
    is_drug_dangerous = any(issue.severity == "critical" for issue in warnings)
    if is_drug_dangerous and progress.step in _STEPS_THAT_KEEP_THE_DRUG:
        return None
    added_steps = tuple(_iter_added_steps(context, progress))
    if not (progress.step in _ROUTINE_STEPS and context.withholds_reassurance):
        return _build_step(context, progress, added_steps)
    # The assessment of self-harm replaces routine advice.
    therapy = context.course.therapy
    is_treated = list_current_trials(context.course) or (therapy and therapy.is_ongoing)
    # A warning may advise stopping the drug.
    if is_treated and not warnings:
        added_steps = (AddedStep("keep_treatment"), *added_steps)
    return TreatmentStep("risk_first", added_steps)


def select_instrument(context: AssessmentContext, progress: Progress) -> str:
    """Returns the instrument in use, unless it is a screen or the phase is `unmeasured`."""
    latest = progress.latest_score
    tracking = context.content.instruments[latest.instrument].tracking if latest else None
    is_usable = tracking and tracking.declares_remission and context.course.phase != "unmeasured"
    return latest.instrument if latest and is_usable else _DEFAULT_INSTRUMENT


def _build_step(
    context: AssessmentContext, progress: Progress, added_steps: tuple[AddedStep, ...]
) -> TreatmentStep:
    content, course, kind = context.content, context.course, progress.step
    match kind:
        case "change" if is_resistant(context):
            return TreatmentStep("resistant", added_steps)
        case "assess" if "bipolar" in course.cautions:
            return TreatmentStep("assess_bipolar", added_steps)
        case "check_treatment" if course.are_medications_complete and list_undated_drugs(course):
            return TreatmentStep("confirm_start", added_steps)
        case "measure" | "confirm_screen" | "confirm_remission":
            return TreatmentStep(kind, added_steps, instrument=select_instrument(context, progress))
        case "specialist" | "specialist_remission":
            return TreatmentStep(kind, added_steps, cautions=course.cautions)
        case "continue_remission" | "stopped_early":
            remitted_since = course.remitted_since or context.as_of
            continue_until = remitted_since + timedelta(content.rule_values["continuation_days"])
            return TreatmentStep(kind, added_steps, continue_until=continue_until)
        case "low_dose":
            minimum_mg = get_minimum_dose(list_current_trials(course)[-1], content)
            return TreatmentStep(kind, added_steps, minimum_mg=minimum_mg)
        case "complete_course":
            course_days = list_current_trials(course)[-1].course_days
            return TreatmentStep(kind, added_steps, course_days=course_days)
    return TreatmentStep(kind, added_steps)


def _iter_added_steps(context: AssessmentContext, progress: Progress) -> Iterator[AddedStep]:
    course, step = context.course, progress.step
    drugs = list_current_trials(course)
    if course.positive_screen and progress.should_warn:
        yield AddedStep("confirm_screen", select_instrument(context, progress))
    elif progress.is_overdue and progress.should_warn and course.is_ill:
        yield AddedStep("measure_now", select_instrument(context, progress))
    elif (
        progress.is_overdue
        and course.phase == "remission"
        and step not in ("measure", "confirm_screen")
    ):
        yield AddedStep("measure")
    if drugs and course.is_ill and step != "confirm_dose":
        if drugs[-1].daily_mg is None:
            yield AddedStep("confirm_dose")
        elif drugs[-1].failed_if_adequate:
            yield AddedStep("check_dose")
    if step == "start_treatment" and list_statement_gaps(context.chart):
        yield AddedStep("ask_drugs")
    is_current = course.phase != "unmeasured" or progress.should_warn
    if course.cautions and is_current and step not in ("specialist", "specialist_remission"):
        yield AddedStep("specialist", cautions=course.cautions)
    if drugs and "pregnancy" in course.cautions:
        yield AddedStep("no_abrupt_stop")
