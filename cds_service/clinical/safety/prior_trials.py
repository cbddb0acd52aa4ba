"""Checks draft orders against allergies, intolerance and failed trials."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from cds_service.clinical.medications.runs import can_treat_depression
from cds_service.clinical.safety.context import SafetyContext, list_sources
from cds_service.domain.chart import Chart, Prescription
from cds_service.domain.findings.drugs import TrialPeriod
from cds_service.domain.findings.safety_issues import (
    DrugAllergy,
    DrugAlreadyFailed,
    DrugNotTolerated,
    PriorTrialIssue,
)

# Each pair is a drug and its own isomer or active metabolite.
_RELATED_PAIRS = (
    ("citalopram", "escitalopram"),
    ("venlafaxine", "desvenlafaxine"),
    ("milnacipran", "levomilnacipran"),
    ("amitriptyline", "nortriptyline"),
    ("imipramine", "desipramine"),
    ("ketamine", "esketamine"),
    ("risperidone", "paliperidone"),
)
_RELATED_INGREDIENT = dict(_RELATED_PAIRS) | {second: first for first, second in _RELATED_PAIRS}


def check_prior_trials(context: SafetyContext) -> Iterator[PriorTrialIssue]:
    """Yields the worst issue of each selected drug, `critical` ones first."""
    current_ingredients = context.confirmed_ingredients
    drugs_by_issue = defaultdict(list)
    for drug in context.selected_drugs:
        if issue := _find_worst_issue(drug, current_ingredients, context):
            drugs_by_issue[issue].append(drug)
    for issue in sorted(drugs_by_issue, key=_get_rank):
        yield replace(issue, draft_sources=list_sources(drugs_by_issue[issue]))


def _get_rank(issue: PriorTrialIssue) -> tuple[bool, tuple[str, ...]]:
    """Ranks by severity, then alphabetically. Stored override keys depend on this order."""
    ordered_ingredient = issue.ingredients[0]
    terms: tuple[str, ...]
    if isinstance(issue, DrugAlreadyFailed):
        terms = (ordered_ingredient.lower(),)
    else:
        recorded_ingredient = issue.recorded_ingredient
        related_ingredient = "" if recorded_ingredient == ordered_ingredient else ordered_ingredient
        subject = (
            (issue.reaction, issue.drug_class or recorded_ingredient, recorded_ingredient)
            if isinstance(issue, DrugAllergy)
            else (recorded_ingredient.lower(),)
        )
        terms = (*subject, related_ingredient)
    return issue.severity != "critical", terms


def _find_worst_issue(
    drug: Prescription, current_ingredients: set[str], context: SafetyContext
) -> PriorTrialIssue | None:
    name, chart = drug.ingredient, context.chart
    if name in current_ingredients:
        return _find_allergy(name, name, chart)
    reactions = (
        _find_allergy(name, recorded_name, chart) or _find_intolerance(name, recorded_name, chart)
        for recorded_name in filter(None, (name, _RELATED_INGREDIENT.get(name)))
    )
    worst_reaction = max(
        filter(None, reactions), key=lambda issue: issue.severity == "critical", default=None
    )
    if worst_reaction:
        return worst_reaction
    failed_trials = [
        trial
        for trial in context.course.trials
        if trial.ingredient == name and trial.outcome == "failed"
    ]
    if failed_trials and can_treat_depression(drug, context.content):
        period = TrialPeriod.from_trials(failed_trials[-1:], context.as_of)
        return DrugAlreadyFailed(period, ingredients=(name,))
    return None


def _find_allergy(ordered_name: str, recorded_name: str, chart: Chart) -> DrugAllergy | None:
    records = [record for record in chart.intolerances if record.ingredient == recorded_name]
    if not records:
        return None
    worst_record = min(
        records,
        key=lambda record: (
            not record.has_anaphylaxis,
            record.is_inactive,
            bool(record.drug_class),
        ),
    )
    is_critical = worst_record.has_anaphylaxis and not worst_record.is_inactive
    return DrugAllergy(
        ingredients=(ordered_name,),
        severity="critical" if is_critical else "warning",
        recorded_ingredient=recorded_name,
        reaction="anaphylaxis" if worst_record.has_anaphylaxis else "allergy",
        drug_class=worst_record.drug_class,
        is_inactive=worst_record.is_inactive,
    )


def _find_intolerance(
    ordered_name: str, recorded_name: str, chart: Chart
) -> DrugNotTolerated | None:
    records = [
        record
        for record in chart.prescriptions
        if record.ingredient == recorded_name and record.kind != "fill"
    ]
    # Only the last course counts: the drug may have been tolerated at another dose.
    last_start = max((record.start or date.min for record in records), default=date.min)
    stops = [
        record
        for record in records
        if record.is_not_tolerated and (record.start or last_start) == last_start
    ]
    if not stops:
        return None
    stopped_on = max((stop.end for stop in stops if stop.end), default=None)
    return DrugNotTolerated(recorded_name, stopped_on, ingredients=(ordered_name,))
