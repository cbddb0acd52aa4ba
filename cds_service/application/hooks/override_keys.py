"""Builds the key that a card's UUID carries, and by which an override matches a later card.

A key is a hash of values alone: no wording, field name or `repr` enters it. Stored feedback holds
these hashes, so a change to the hashed values needs a new `KEY_VERSION` and a conversion.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from msgspec import json

from cds_service.clinical.medications.doses import RegimenEntry, list_regimen
from cds_service.clinical.safety.maoi_interactions import has_maoi_interaction
from cds_service.content.catalog import Content
from cds_service.domain.chart import Answer, Chart, Draft
from cds_service.domain.course import Trial
from cds_service.domain.findings.base import StableValue
from cds_service.domain.results import Finding
from cds_service.domain.values import ZERO, Interval
from cds_service.store.card_ids import build_advice_key

KEY_VERSION = 2
_ORDER_CODES = frozenset({"maoi", "bupropion", "bipolar", "duplicate", "priortrial", "progress"})

type KeyScope = Literal["finding", "current", "drafted"]
"""The regimen in a key: none, the current one, or the one after the drafts are signed."""


class OverrideKeyBuilder:
    """Builds the keys of one call's findings for one audience."""

    def __init__(
        self,
        audience: str,
        chart: Chart,
        drafts: Sequence[Draft],
        current_drugs: Sequence[Trial],
        content: Content,
    ) -> None:
        self.audience, self.chart, self.content = audience, chart, content
        self._drafts, self._current_drugs = drafts, current_drugs

    def list_scopes(self, finding: Finding) -> tuple[KeyScope, ...]:
        """Returns the scopes in which an override silences `finding`. Its card has the first.

        The last is that of `patient-view`, so an override there covers the same facts on an order.
        """
        view_scope: KeyScope = "current" if finding.code == "progress" else "finding"
        if self._drafts and finding.code in _ORDER_CODES:
            return "drafted", view_scope
        return (view_scope,)

    def build_card_key(self, finding: Finding) -> str:
        return self.build_key(finding, self.list_scopes(finding)[0])

    def build_key(self, finding: Finding, scope: KeyScope) -> str:
        return build_advice_key(
            self.audience,
            KEY_VERSION,
            _normalize_numbers(finding.stable_values),
            _encode_unordered({_to_values(answer) for answer in self.list_answers(finding)}),
            scope,
            _encode_unordered(self.list_regimen(scope)),
        )

    def list_answers(self, finding: Finding) -> list[Answer]:
        """Returns the answers that end a `selfharm` override, even if the finding is unchanged."""
        if finding.code != "selfharm":
            return []
        slots = self.content.self_harm_slots
        return [
            answer for answer in self.chart.answers if answer.slot in slots and answer.value != ZERO
        ]

    def list_regimen(self, scope: KeyScope) -> list[RegimenEntry]:
        if scope == "drafted":
            return list_regimen(self._current_drugs, self.chart.prescriptions, self._drafts)
        if scope == "current":
            return list_regimen(self.relevant_drugs, self.chart.prescriptions)
        return []

    @cached_property
    def relevant_drugs(self) -> list[Trial]:
        """The current drugs. One of role `interacting` counts only if it has an interaction."""
        return [
            drug
            for drug in self._current_drugs
            if self.content.ingredients[drug.ingredient].role != "interacting"
            or any(
                has_maoi_interaction(drug.ingredient, other_drug.ingredient, self.content)
                for other_drug in self._current_drugs
            )
        ]


def _to_values(answer: Answer) -> StableValue:
    value, effective_date = answer.value, answer.effective_date
    return (
        answer.slot,
        (value.low, value.high) if isinstance(value, Interval) else tuple(sorted(value or ())),
        (effective_date.first_day, effective_date.last_day, effective_date.epoch_seconds)
        if effective_date
        else None,
        answer.source,
        answer.is_final,
        answer.is_declined,
    )


def _encode_unordered(entries: Iterable[StableValue]) -> list[str]:
    """Returns each entry's JSON, sorted, since entries of mixed types have no order."""
    return sorted(json.encode(_normalize_numbers(entry)).decode() for entry in entries)


def _normalize_numbers(value: StableValue) -> StableValue:
    """Replaces each integral float with an int, so that 50 and 50.0 have the same JSON."""
    if isinstance(value, tuple):
        return tuple(map(_normalize_numbers, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
