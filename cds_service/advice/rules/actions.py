"""The one-click actions, and whether each is already ordered or under way."""

from collections.abc import Collection
from datetime import date

from cds_service.advice.context import AssessmentContext
from cds_service.clinical.course.treatment import THERAPY_GROUPS
from cds_service.domain.results import Action

REFER_PSYCHIATRY, REFER_CBT = Action("refer_psychiatry"), Action("refer_cbt")
_REFERRAL_GROUPS = {
    "refer_psychiatry": frozenset({"psychiatry_referral"}),
    "refer_cbt": THERAPY_GROUPS | {"psychotherapy_referral"},
}


def build_questionnaire_action(instrument: str) -> Action:
    return Action("request_questionnaire", instrument)


def is_ordered(action: Action, context: AssessmentContext) -> bool:
    rule_values, as_of = context.content.rule_values, context.as_of
    if action.kind == "request_questionnaire":
        ordered_on = _find_last_order_day({action.target}, context)
        if (
            ordered_on is None
            or (as_of - ordered_on).days > rule_values["questionnaire_request_stands_days"]
        ):
            return False
        # A request that has been answered does not replace the next one.
        answer_days = (
            score.date
            for score in context.scores
            if score.instrument == action.target and score.date
        )
        return ordered_on == as_of or max(answer_days, default=date.min) < ordered_on
    if action.kind not in _REFERRAL_GROUPS:
        return False
    ordered_on = _find_last_order_day(_REFERRAL_GROUPS[action.kind], context)
    return (
        ordered_on is not None and (as_of - ordered_on).days <= rule_values["referral_stands_days"]
    )


def _find_last_order_day(groups: Collection[str], context: AssessmentContext) -> date | None:
    if any(draft.procedure and draft.procedure.group in groups for draft in context.drafts):
        return context.as_of
    chart = context.chart
    days = [
        request.day or context.as_of
        for request in chart.requested_procedures
        if request.group in groups
    ]
    days += [
        procedure.day
        for procedure in chart.procedures
        if procedure.day and procedure.group in groups
    ]
    return max(days, default=None)
