"""Lists changes of dose or drug as reasons, for `facts` and `Finding.stable_values`.

A change that was later reverted stays in the list, so it still ends an override.
"""

from collections.abc import Collection
from datetime import date

from cds_service.advice.context import AssessmentContext
from cds_service.domain.findings.drugs import RegimenChange


def list_regimen_changes(
    context: AssessmentContext, since: date, excluded_ingredients: Collection[str] = ()
) -> list[RegimenChange]:
    """Returns the starts, dose changes and stops on or after `since`.

    `since` is the first day on which the finding's other reasons can have held. An earlier change
    precedes any override of them, and is omitted so that a stored override keeps its key.
    """
    changes = []
    for drug in (*context.course.current_drugs, *context.course.past_drugs):
        name = drug.ingredient
        if name in excluded_ingredients or context.content.ingredients[name].role == "interacting":
            continue
        if drug.end is None:
            # An undated drug starts on `as_of`, which must not change the key every day.
            changes += [
                RegimenChange(name, step.daily_mg, step.start if drug.is_start_known else None)
                for step in drug.doses
                if step.start >= since
            ]
        elif drug.end >= since:
            changes.append(RegimenChange(name, is_stop=True))
    return changes
