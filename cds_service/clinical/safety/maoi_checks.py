"""Checks draft orders and current drugs for interactions with an MAOI."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import combinations
from typing import NamedTuple, get_args

from cds_service.clinical.safety.context import SafetyContext
from cds_service.clinical.safety.maoi_interactions import (
    Exposure,
    build_exposure,
    find_conflicting_exposures,
    has_maoi_interaction,
    list_chart_exposures,
)
from cds_service.content.catalog import Content
from cds_service.domain.findings.safety_issues import ExposureStatus, MaoiInteraction

_STATUSES_BY_URGENCY = get_args(ExposureStatus)


class _DraftConflict(NamedTuple):
    draft_source: str
    drafted: Exposure
    conflicting: Exposure


def check_drafted_maoi(context: SafetyContext) -> Iterator[MaoiInteraction]:
    """Yields one issue for each pair of ingredients, the most urgent first."""
    content, as_of = context.content, context.as_of
    draft_exposures = {
        draft: build_exposure(draft.prescription, content, as_of, is_draft=True)
        for draft in context.drafts
        if draft.prescription
    }
    # A drug that another draft stops is in washout from `as_of`.
    stopped_ingredients = context.stopped_ingredients
    records = [
        record
        for record in context.chart.prescriptions
        if record.ingredient not in stopped_ingredients
    ]
    exposures = [*list_chart_exposures(records, content, as_of), *draft_exposures.values()]
    draft_conflicts = [
        _DraftConflict(draft.source, draft_exposures[draft], conflicting_exposure)
        for draft in context.selected_drafts
        if draft in draft_exposures
        for conflicting_exposure in find_conflicting_exposures(
            draft_exposures[draft], exposures, content
        )
    ]
    conflicts_by_pair = defaultdict(list)
    for conflict in sorted(draft_conflicts, key=lambda conflict: _get_rank(conflict, content)):
        pair = frozenset({conflict.drafted.ingredient, conflict.conflicting.ingredient})
        conflicts_by_pair[pair].append(conflict)
    for pair_conflicts in conflicts_by_pair.values():
        yield _build_issue(pair_conflicts, context)


def _get_rank(
    conflict: _DraftConflict, content: Content
) -> tuple[int, int, timedelta, bool, str, str]:
    """Ranks by status, then by longest washout: the next step describes the first conflict."""
    conflicting = conflict.conflicting
    pending_washout_days = 0 if conflicting.status == "washout" else conflicting.washout_days
    return (
        _STATUSES_BY_URGENCY.index(conflicting.status),
        -pending_washout_days,
        date.max - conflicting.washout_end,
        content.ingredients[conflicting.ingredient].other_uses,
        conflicting.ingredient,
        conflict.drafted.ingredient,
    )


def _build_issue(
    pair_conflicts: Sequence[_DraftConflict], context: SafetyContext
) -> MaoiInteraction:
    _, drafted, conflicting = pair_conflicts[0]
    ingredients = drafted.ingredient, conflicting.ingredient
    roles = {context.content.ingredients[name].role for name in ingredients}
    return MaoiInteraction(
        ingredients=ingredients,
        severity="critical" if conflicting.is_certain else "warning",
        draft_sources=tuple(sorted({conflict.draft_source for conflict in pair_conflicts})),
        exposure_status=conflicting.status,
        washout_end=max(conflict.conflicting.washout_end for conflict in pair_conflicts),
        first_dose_on=conflicting.first_day,
        last_dose_on=conflicting.last_day or context.as_of,
        washout_days=conflicting.washout_days,
        has_conflicting_dates=conflicting.has_conflicting_dates,
        may_be_urgent="interacting" in roles,
    )


def check_current_maoi(context: SafetyContext) -> Iterator[MaoiInteraction]:
    """Yields concurrent pairs, then each antidepressant begun inside another's washout."""
    content = context.content
    current_ingredients = [drug.ingredient for drug in context.course.current_drugs]
    for pair in combinations(current_ingredients, 2):
        if has_maoi_interaction(*pair, content):
            yield MaoiInteraction("current", ingredients=pair, severity="critical")
    records = [
        record
        for record in context.chart.prescriptions
        if record.ingredient not in current_ingredients
        and any(
            has_maoi_interaction(record.ingredient, name, content) for name in current_ingredients
        )
    ]
    past_exposures = list_chart_exposures(records, content, context.as_of)
    for past_exposure in sorted(past_exposures, key=lambda candidate: candidate.ingredient):
        if past_exposure.status != "washout" or past_exposure.washout_end <= context.as_of:
            continue
        for name in current_ingredients:
            pair = name, past_exposure.ingredient
            roles = {content.ingredients[ingredient].role for ingredient in pair}
            if roles == {"antidepressant"} and has_maoi_interaction(*pair, content):
                yield MaoiInteraction(
                    "washout", past_exposure.washout_end, ingredients=pair, severity="critical"
                )
