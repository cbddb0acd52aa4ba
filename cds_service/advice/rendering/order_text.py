"""Renders the `maoi`, `bupropion`, `bipolar`, `duplicate` and `priortrial` findings."""

from functools import partial

from cds_service.advice.rendering.drug_text import (
    capitalize_first,
    format_dose,
    render_trial_period,
)
from cds_service.advice.rendering.formatting import (
    format_bullets,
    format_date,
    format_list,
    render_text,
)
from cds_service.advice.rendering.text_parts import TextParts
from cds_service.content.catalog import Content
from cds_service.domain.findings.drugs import Dose
from cds_service.domain.findings.safety_issues import (
    AwaitWashout,
    DrugAllergy,
    DrugAlreadyFailed,
    DrugNotTolerated,
    DuplicateProduct,
    DuplicateReuptakeInhibitor,
    InadequateStabiliser,
    MaoiInteraction,
    MissingMoodStabiliser,
    PriorTrialIssue,
    ResolveIssue,
    SafetyIssue,
    SeizureRisk,
    SeparateDrugs,
)
from cds_service.domain.results import Finding


def render_maoi(finding: Finding, content: Content) -> TextParts:
    render, issues = partial(render_text, content, "maoi"), finding.select_reasons(MaoiInteraction)
    summary, *other_headlines = (_render_interaction(issue, content) for issue in issues)
    steps = [
        render("washout_step", day=format_date(step.start_on))
        for step in finding.select_steps(AwaitWashout)
    ] + [
        render(
            "unsure_step" if step.must_confirm_last_dose else "step",
            other=step.ingredient,
            days=step.washout_days,
        )
        for step in finding.select_steps(SeparateDrugs)
    ]
    risk = f"{render('risk')} {render('urgent')}" if issues[0].may_be_urgent else render("risk")
    return TextParts(summary, steps, [format_bullets(other_headlines), risk])


def _render_interaction(issue: MaoiInteraction, content: Content) -> str:
    headline = render_text(
        content,
        "maoi",
        "dates_disagree" if issue.has_conflicting_dates else issue.exposure_status,
        drug=issue.ingredients[0],
        other=issue.ingredients[1],
        stopped=format_date(issue.last_dose_on),
        starts=format_date(issue.first_dose_on),
        days=issue.washout_days,
    )
    return capitalize_first(headline)


def render_order_issues(finding: Finding, content: Content) -> TextParts:
    """Renders each issue after the first with its headline, and its step if it has one."""
    top_issue, *other_issues = finding.select_reasons(SafetyIssue)
    summary, top_step = _render_issue(top_issue, content)
    issues_with_steps = [step.issue for step in finding.select_steps(ResolveIssue)]
    steps, explanation = [top_step], []
    for issue in other_issues:
        headline, step = _render_issue(issue, content)
        if issue in issues_with_steps:
            steps.append(f"{headline}. {step}")
        else:
            explanation.append(f"{headline}.")
    if isinstance(top_issue, MissingMoodStabiliser):
        drugs = top_issue.inadequate_drugs
        explanation.append(" ".join(render_inadequate_drug(drug, content) for drug in drugs))
    return TextParts(summary, steps, explanation)


def _render_issue(issue: SafetyIssue, content: Content) -> tuple[str, str]:
    """Returns the headline and the step."""
    match issue:
        case SeizureRisk():
            render = partial(render_text, content, "bupropion")
            is_critical = issue.severity == "critical"
            conditions = format_list(
                content.condition_groups[group] for group in issue.condition_groups
            )
            headline = render("summary" if is_critical else "caution", conditions=conditions)
            return headline, render("step" if is_critical else "caution_step")
        case DuplicateProduct():
            render = partial(render_text, content, "bupropion")
            return render("second"), render("second_step")
        case MissingMoodStabiliser():
            key = "summary" if issue.is_certain else "unconfirmed"
            headline = render_text(content, "bipolar", key, drugs=format_list(issue.ingredients))
            return capitalize_first(headline), render_text(content, "bipolar", "step")
        case DuplicateReuptakeInhibitor():
            render = partial(
                render_text,
                content,
                "duplicate",
                drug=issue.ingredients[0],
                others=format_list(issue.ingredients[1:]),
                days=f"{content.rule_values['cross_taper_days']:g}",
            )
            if issue.includes_herbal:
                return render("herbal"), render("herbal_step")
            return render("summary"), render("step")
        case DrugAllergy() | DrugNotTolerated() | DrugAlreadyFailed():
            return render_prior_trial(issue, content), _render_prior_trial_step(issue, content)
    raise TypeError(f"{type(issue).__name__} has no wording on an order's own finding.")


def render_inadequate_drug(drug: InadequateStabiliser, content: Content) -> str:
    if drug.is_bipolar_2_only:
        return render_text(
            content, "bipolar", "type_2_only", drug=capitalize_first(drug.ingredient)
        )
    dose = format_dose(Dose(drug.ingredient, drug.daily_mg))
    return render_text(content, "bipolar", "not_antimanic", drug=capitalize_first(dose))


def render_prior_trial(issue: PriorTrialIssue, content: Content) -> str:
    render, ordered_name = partial(render_text, content, "priortrial"), issue.ingredients[0]
    if isinstance(issue, DrugAlreadyFailed):
        return render("failed", drug=capitalize_first(ordered_name))
    recorded_name = issue.recorded_ingredient
    if isinstance(issue, DrugNotTolerated):
        when = f" on {format_date(issue.stopped_on)}" if issue.stopped_on else ""
        headline = render("intolerant", drug=capitalize_first(recorded_name), when=when)
    else:
        key = f"class_{issue.reaction}" if issue.drug_class else issue.reaction
        headline = render(key, drug=recorded_name, drug_class=issue.drug_class)
        if issue.is_inactive:
            headline = render("inactive", trouble=headline)
    if recorded_name == ordered_name:
        return headline
    return render("related", trouble=headline, drug=ordered_name)


def _render_prior_trial_step(issue: PriorTrialIssue, content: Content) -> str:
    render = partial(render_text, content, "priortrial")
    if isinstance(issue, DrugAlreadyFailed):
        return render("failed_step", trial=render_trial_period(issue.trial, content))
    return render("anaphylaxis_step" if issue.severity == "critical" else "intolerant_step")
