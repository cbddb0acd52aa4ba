"""The `selfharm` finding, and the `PastSelfHarm` reason of the `progress` finding."""

from collections.abc import Iterator
from datetime import date

from cds_service.advice.context import AssessmentContext
from cds_service.advice.rules.actions import build_questionnaire_action
from cds_service.clinical.safety.self_harm_alerts import SelfHarmAlert, is_dedicated_screen
from cds_service.clinical.safety.self_harm_signals import SelfHarmSignal, list_self_harm_history
from cds_service.content.catalog import Content
from cds_service.domain.findings.self_harm import (
    AssessSelfHarm,
    LatestRecord,
    PastSelfHarm,
    SelfHarmAnswer,
    SelfHarmFollowUp,
    SelfHarmHistory,
    SelfHarmRecord,
    SelfHarmStepKind,
    UrgentScreen,
)
from cds_service.domain.results import Finding
from cds_service.domain.values import drop_time

_MAX_RECORDS = 4


def find_self_harm(context: AssessmentContext) -> Iterator[Finding]:
    if not context.needs_risk_assessment:
        return
    content = context.content
    top_alert, *other_alerts = context.self_harm_alerts
    # `_MAX_RECORDS` must not exclude an attempt.
    other_alerts.sort(key=lambda alert: not alert.signal.is_urgent)
    records = dict.fromkeys(_to_record(alert.signal) for alert in (top_alert, *other_alerts))
    answer, follow_up = _find_answer(top_alert.signal, content), _find_follow_up(top_alert)
    reasons = (
        *list(records)[:_MAX_RECORDS],
        *((answer,) if answer else ()),
        *((follow_up,) if follow_up else ()),
        _summarise_history(context),
    )
    step = AssessSelfHarm(_select_step(top_alert))
    actions = () if _is_screened(top_alert, content) else (build_questionnaire_action("c-ssrs"),)
    yield Finding("selfharm", top_alert.indicator, reasons, (step,), actions)


def find_past_self_harm(context: AssessmentContext) -> PastSelfHarm | None:
    """Returns the latest record, if no record still gives a `selfharm` finding."""
    if not context.self_harm_alerts or context.needs_risk_assessment:
        return None
    alert = context.self_harm_alerts[0]
    return PastSelfHarm(_to_record(alert.signal), _find_follow_up(alert))


def must_assess_risk_first(context: AssessmentContext) -> bool:
    """Returns True if any finding prompts a risk assessment, which replaces a reassuring step."""
    progress = context.course.progress
    return context.withholds_reassurance or bool(progress and progress.step == "review_now")


def _summarise_history(context: AssessmentContext) -> SelfHarmHistory:
    latest_days: dict[tuple[str, str, bool], date] = {}
    for alert in context.self_harm_alerts:
        if alert.indicator != "info":
            signal = alert.signal
            key = signal.kind, signal.subject, signal.effective_date is None
            latest_days[key] = max(signal.last_day, latest_days.get(key, date.min))
    latest_records = tuple(
        LatestRecord(kind, subject, None if is_undated else day)
        for (kind, subject, is_undated), day in sorted(latest_days.items())
    )
    history = list_self_harm_history(context.chart, context.content)
    return SelfHarmHistory(latest_records, sum(signal.kind != "implied" for signal in history))


def _to_record(signal: SelfHarmSignal) -> SelfHarmRecord:
    effective_date = drop_time(signal.effective_date)
    return SelfHarmRecord(
        signal.kind, signal.subject, effective_date, signal.total, signal.is_minimum_total
    )


def _find_answer(signal: SelfHarmSignal, content: Content) -> SelfHarmAnswer | UrgentScreen | None:
    if not signal.highest_item:
        return None
    value, slot = signal.highest_item
    _, _, rule = content.self_harm_slots[slot]
    if rule.dedicated:
        return UrgentScreen() if signal.is_urgent else None
    return SelfHarmAnswer(slot, value)


def _find_follow_up(alert: SelfHarmAlert) -> SelfHarmFollowUp | None:
    if negative := alert.negative:
        effective_date = drop_time(negative.effective_date)
        return SelfHarmFollowUp("negative", negative.instrument, effective_date)
    if alert.has_unordered_screen:
        return SelfHarmFollowUp("unordered_screen")
    return SelfHarmFollowUp("resolved") if alert.signal.is_resolved else None


def _is_screened(alert: SelfHarmAlert, content: Content) -> bool:
    """Returns True if a C-SSRS would add nothing to `alert`."""
    if alert.signal.is_urgent or alert.has_unordered_screen:
        return True
    return alert.negative is not None and is_dedicated_screen(alert.negative, content)


def _select_step(alert: SelfHarmAlert) -> SelfHarmStepKind:
    if alert.indicator == "critical":
        return "critical"
    if alert.signal.kind == "unanswered":
        return "unanswered"
    if alert.signal.effective_date is None:
        return "undated"
    if alert.signal.is_urgent:
        return "attempt"
    return "screened" if alert.negative or alert.signal.is_resolved else "warning"
