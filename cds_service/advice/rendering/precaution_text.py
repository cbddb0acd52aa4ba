"""Renders the drug precautions of the `progress` finding."""

from typing import assert_never

from cds_service.advice.rendering.drug_text import capitalize_first
from cds_service.advice.rendering.formatting import format_date, format_list, render_text
from cds_service.content.catalog import Content
from cds_service.domain.findings.safety_issues import (
    DoseAboveAgeLimit,
    DuplicateProduct,
    DuplicateReuptakeInhibitor,
    EarlyDiscontinuation,
    MaoiInteraction,
    OverdoseRisk,
    Precaution,
    SeizureRisk,
    SpecialistReviewNeeded,
    SuicidalityReviewDue,
)


def render_precaution(issue: Precaution, content: Content) -> tuple[str, str]:
    """Returns the headline and the step."""
    key = get_precaution_key(issue)
    values = {"drug": issue.ingredients[0], "drugs": format_list(issue.ingredients)}
    values |= _format_values(issue, content)
    step = render_text(content, "precautions", f"{key}_step", **values)
    if isinstance(issue, DoseAboveAgeLimit) and issue.is_upper_reading:
        step = render_text(content, "precautions", "upper_dose_step", step=step)
    return capitalize_first(render_text(content, "precautions", key, **values)), step


def get_precaution_key(issue: Precaution) -> str:
    """Returns the key of the issue's headline in the `precautions` wording."""
    match issue:
        case MaoiInteraction():
            return "washout" if issue.exposure_status == "washout" else "maoi"
        case SeizureRisk():
            return "contraindicated"
        case DuplicateReuptakeInhibitor():
            return "herbal" if issue.includes_herbal else "duplicate"
        case DuplicateProduct():
            return "two_products"
        case DoseAboveAgeLimit():
            return "older"
        case OverdoseRisk():
            return "overdose"
        case SuicidalityReviewDue():
            return "young_late" if issue.is_overdue else "young"
        case EarlyDiscontinuation():
            return "stopping_early" if issue.is_drafted_stop else "ends_early"
        case SpecialistReviewNeeded():
            return "specialist"
    assert_never(issue)


def _format_values(issue: Precaution, content: Content) -> dict[str, str]:
    """Returns the placeholders that are particular to the kind of `issue`."""
    match issue:
        case MaoiInteraction():
            return {"other": issue.ingredients[1], "until": format_date(issue.washout_end)}
        case SeizureRisk():
            names = (content.condition_groups[group] for group in issue.condition_groups)
            return {"conditions": format_list(names)}
        case DoseAboveAgeLimit():
            age = content.rule_values["older_adult_above_age"]
            return {"mg": f"{issue.daily_mg:g}", "limit": f"{issue.limit_mg:g}", "age": f"{age:g}"}
        case SuicidalityReviewDue():
            age = content.rule_values["young_adult_below_age"]
            return {"age": f"{age:g}", "due": format_date(issue.due_on)}
        case EarlyDiscontinuation():
            return {"end": format_date(issue.ends_on), "until": format_date(issue.continue_until)}
        case SpecialistReviewNeeded():
            return {"reason": render_text(content, "progress", issue.caution)}
    return {}
