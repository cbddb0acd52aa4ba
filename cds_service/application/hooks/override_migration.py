"""Converts the version 1 keys of stored feedback to current keys.

A version 1 key is a hash of the text from `render_facts`, so only a hook call that raises the same
finding can convert it. Its hash inputs are those of release 356fbd3 and must not change.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, time

from msgspec import json

from cds_service.advice.rendering.facts_text import render_facts
from cds_service.application.hooks.override_keys import KeyScope, OverrideKeyBuilder
from cds_service.clinical.medications.doses import find_last_change_day
from cds_service.domain.chart import Answer
from cds_service.domain.results import Finding
from cds_service.domain.values import Interval
from cds_service.store.card_ids import build_advice_key
from cds_service.store.feedback import CardOutcome


def convert_outcomes(
    outcomes: Sequence[CardOutcome], findings: Sequence[Finding], key_builder: OverrideKeyBuilder
) -> tuple[list[CardOutcome], dict[str, str]]:
    """Returns `outcomes` with current keys, and the newly converted keys by feedback row id."""
    # A stored conversion also applies to later feedback on the same card, whatever its wording now.
    current_keys = {
        outcome.key: outcome.converted_key for outcome in outcomes if outcome.converted_key
    }
    if unconverted_keys := {outcome.key for outcome in outcomes} - current_keys.keys():
        for finding in findings:
            for scope, old_key in _iter_version_1_keys(finding, key_builder):
                if old_key in unconverted_keys:
                    current_keys[old_key] = key_builder.build_key(finding, scope)
    new_keys = {
        outcome.row_id: current_keys[outcome.key]
        for outcome in outcomes
        if outcome.key in current_keys and not outcome.converted_key
    }
    converted_outcomes = [
        outcome._replace(key=current_keys.get(outcome.key, outcome.key)) for outcome in outcomes
    ]
    for finding in findings:
        if current_keys and finding.code == "progress":
            converted_outcomes = _assign_current_regimen(converted_outcomes, finding, key_builder)
    return converted_outcomes, new_keys


def _assign_current_regimen(
    outcomes: Sequence[CardOutcome], finding: Finding, key_builder: OverrideKeyBuilder
) -> list[CardOutcome]:
    """Rekeys each outcome of scope `finding` to scope `current`, unless a dose changed later."""
    finding_key = key_builder.build_key(finding, "finding")
    change_day = find_last_change_day(key_builder.relevant_drugs, key_builder.chart.prescriptions)
    change_time = datetime.combine(change_day, time.min)
    return [
        outcome._replace(key=key_builder.build_key(finding, "current"))
        if outcome.key == finding_key and datetime.fromtimestamp(outcome.timestamp) > change_time
        else outcome
        for outcome in outcomes
    ]


def _iter_version_1_keys(
    finding: Finding, key_builder: OverrideKeyBuilder
) -> Iterator[tuple[KeyScope, str]]:
    audience, facts = key_builder.audience, render_facts(finding, key_builder.content)
    answers = sorted({_encode_answer(answer) for answer in key_builder.list_answers(finding)})
    finding_key = build_advice_key(audience, finding.code, finding.indicator, facts, *answers)
    yield "finding", finding_key
    for scope in key_builder.list_scopes(finding):
        if scope != "finding":
            prefix = ["current"] if scope == "current" else []
            regimen = sorted(json.encode(drug).decode() for drug in key_builder.list_regimen(scope))
            yield scope, build_advice_key(audience, finding_key, *prefix, *regimen)


def _encode_answer(answer: Answer) -> str:
    value, effective_date = answer.value, answer.effective_date
    fields = {
        "slot": answer.slot,
        "value": {"low": value.low, "high": value.high} if isinstance(value, Interval) else value,
        "when": effective_date
        and {
            "first": effective_date.first_day,
            "last": effective_date.last_day,
            "instant": effective_date.epoch_seconds,
        },
        "source": answer.source,
        "final": answer.is_final,
        "declined": answer.is_declined,
    }
    return json.encode(fields).decode()
