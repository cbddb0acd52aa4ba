"""Finds the gap that a token's scopes leave in a search, which a server may not report."""

from cds_service.auth.scopes import GrantedScopes
from cds_service.domain.chart import Gap, Notice
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import PREFETCH_TYPES, SUPPLEMENTARY_SOURCES
from cds_service.fhir.client.searches import CONDITION_CATEGORIES, DEFAULT_OBSERVATION_CATEGORIES


def find_scope_gap(
    prefetch_key: str,
    scopes: GrantedScopes,
    declared_categories: tuple[str, ...],
    *,
    has_matches: bool = False,
) -> Gap | None:
    """Returns the gap that `scopes` leave in `prefetch_key`, or None.

    `has_matches` is True if the server returned resources for `prefetch_key` despite `scopes`.
    """
    resource_type = PREFETCH_TYPES[prefetch_key]
    access = scopes.get_access(resource_type)
    if access == "full":
        return None
    notice: Notice = "routine" if prefetch_key in SUPPLEMENTARY_SOURCES else ""
    if access == "none":
        return Gap(
            prefetch_key,
            "partial" if has_matches else "unavailable",
            GapReason.SCOPE_MISSING,
            notice=notice,
        )

    required_categories = {
        "conditions": CONDITION_CATEGORIES,
        "observations": declared_categories or DEFAULT_OBSERVATION_CATEGORIES,
        "surveyObservations": ("survey",),
    }.get(prefetch_key)
    if required_categories is None:
        return Gap(prefetch_key, "partial", GapReason.PARTIAL_SCOPE, notice=notice)
    granted_categories = scopes.get_categories(resource_type)
    if missing_categories := [
        category for category in required_categories if category not in granted_categories
    ]:
        return Gap(
            prefetch_key,
            "partial",
            GapReason.SCOPE_LACKS_CATEGORIES,
            parameters=tuple(missing_categories),
            notice=notice,
        )
    # Without `declared_categories`, a score could be in a category that was not granted.
    is_complete = prefetch_key != "observations" or declared_categories
    return (
        None
        if is_complete
        else Gap(prefetch_key, "partial", GapReason.PARTIAL_SCOPE, notice="routine")
    )
