"""Decides which findings a clinician's overrides silence."""

from collections.abc import Sequence
from typing import NamedTuple

from cds_service.application.hooks.override_keys import OverrideKeyBuilder
from cds_service.application.hooks.override_migration import convert_outcomes
from cds_service.domain.chart import Chart
from cds_service.domain.results import Finding
from cds_service.store.feedback import CardOutcome


class OverrideResult(NamedTuple):
    silenced_findings: list[Finding]
    converted_keys: dict[str, str]
    """The current keys to store for version 1 feedback, by row id."""


def can_be_silenced(finding: Finding, chart: Chart) -> bool:
    if finding.code == "incompletedata":
        # A new outage can hide records that the overridden one did not.
        kinds = {gap.kind for gap in chart.gaps if not gap.is_notice}
        return kinds.isdisjoint({"unavailable", "partial"})
    return finding.indicator != "critical"


def apply_overrides(
    findings: Sequence[Finding], outcomes: Sequence[CardOutcome], key_builder: OverrideKeyBuilder
) -> OverrideResult:
    """Silences each finding with a key whose latest outcome is an override.

    `findings` all pass `can_be_silenced`, and `outcomes` are sorted oldest first.
    """
    if not any(outcome.is_override for outcome in outcomes):
        return OverrideResult([], {})
    key_sets = [
        {key_builder.build_key(finding, scope) for scope in key_builder.list_scopes(finding)}
        for finding in findings
    ]
    converted_keys: dict[str, str] = {}
    if {outcome.key for outcome in outcomes}.difference(*key_sets):
        outcomes, converted_keys = convert_outcomes(outcomes, findings, key_builder)
    latest_outcomes = {outcome.key: outcome for outcome in outcomes}
    overridden_keys = {key for key, outcome in latest_outcomes.items() if outcome.is_override}
    silenced_findings = [
        finding for finding, keys in zip(findings, key_sets, strict=True) if keys & overridden_keys
    ]
    return OverrideResult(silenced_findings, converted_keys)
