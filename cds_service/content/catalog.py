"""The merged content, with cross-reference checks and lookup indexes."""

import re
from datetime import date, datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cds_service.content.base import ContentKeyError, ContentSchema, require_known_name
from cds_service.content.hooks import Card, Service
from cds_service.content.inputs import Input, InputSource, ValueText
from cds_service.content.instruments import Instrument, SelfHarmItems
from cds_service.content.models import Model
from cds_service.content.phrases import PhraseCues, PhraseRule, Phrases
from cds_service.content.questions import QuestionPhrases
from cds_service.content.terminology import (
    DECLINED,
    INTERNAL_CODE_SYSTEM,
    LOINC,
    PANEL,
    ConditionCode,
    Ingredient,
    Product,
    Rule,
    Site,
)
from cds_service.domain.errors import InputError
from cds_service.domain.resource_types import REQUIRED_SOURCES


class Content(ContentSchema):
    version: str
    site: Site = Site()
    systems: dict[str, str]
    instruments: dict[str, Instrument]
    inputs: dict[str, Input]
    observations: dict[str, dict[str, str]]
    forms: dict[str, dict[str, str]]
    answers: dict[str, dict[str, dict[str, ValueText]]]
    self_harm_questions: dict[str, QuestionPhrases]
    condition_groups: dict[str, str]
    conditions: dict[str, dict[str, ConditionCode]]
    condition_phrases: dict[str, PhraseRule]
    condition_display_words: dict[str, Phrases]
    phrase_cues: PhraseCues
    drug_classes: tuple[str, ...]
    ingredients: dict[str, Ingredient]
    medications: dict[str, dict[str, Product]]
    procedure_groups: dict[str, str]
    procedures: dict[str, dict[str, str]]
    rules: dict[str, Rule]
    models: dict[str, Model]
    services: dict[str, Service]
    cards: dict[str, Card]

    # Hash and compare by identity, so that a `Content` can be a cache key.
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    @cached_property
    def rule_values(self) -> dict[str, float]:
        return {name: rule.value for name, rule in self.rules.items()}

    @cached_property
    def time_zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.site.time_zone) if self.site.time_zone else None

    @cached_property
    def all_inputs(self) -> dict[str, Input]:
        """The declared inputs, and every instrument's items and scales."""
        instrument_inputs = {
            f"{instrument_id}.{part}": Input.model_construct(
                label=f"{instrument.name} {'item ' if part.isdigit() else ''}{part}",
                range=limits,
                sources=(InputSource.model_construct(score=f"{instrument_id}.{part}"),),
                expires_days=int(self.rule_values["score_current_days"]),
            )
            for instrument_id, instrument in self.instruments.items()
            for part, limits in instrument.ranges.items()
        }
        return instrument_inputs | self.inputs

    @cached_property
    def slot_by_internal_code(self) -> dict[str, str]:
        """Maps each code of INTERNAL_CODE_SYSTEM to its slot."""
        input_slots = {name: spec.same_as or name for name, spec in self.all_inputs.items()}
        return input_slots | {
            instrument_id: f"{instrument_id}.{PANEL}" for instrument_id in self.instruments
        }

    @cached_property
    def slot_by_coding(self) -> dict[tuple[str, str], str]:
        """Maps a question's (system, code) to its slot."""
        slot_by_coding = {
            (system, code): self.slot_by_internal_code[slot]
            for system, codes in self.observations.items()
            for code, slot in codes.items()
        }
        slot_by_coding |= {
            (INTERNAL_CODE_SYSTEM, code): slot for code, slot in self.slot_by_internal_code.items()
        }
        # A LOINC code has a check digit, so it is safe to match with an absent or misspelt system.
        loinc_aliases = dict.fromkeys(("", "https://loinc.org", "http://loinc.org/"), LOINC)
        for alias, system in (loinc_aliases | self.systems).items():
            slot_by_coding |= {
                (alias, code): slot
                for (code_system, code), slot in slot_by_coding.items()
                if code_system == system
            }
        return slot_by_coding

    @cached_property
    def scored_slots(self) -> dict[str, tuple[str, str, Instrument]]:
        """Maps the slot of an item or scale to (instrument id, item or scale name, instrument)."""
        return {
            f"{instrument_id}.{part}": (instrument_id, part, instrument)
            for instrument_id, instrument in self.instruments.items()
            for part in instrument.ranges
        }

    @cached_property
    def item_code_sharing_pairs(self) -> list[tuple[str, str]]:
        """The (instrument id, code owner id) of each instrument that uses another's item codes."""
        code_owners = {
            instrument_id: instrument.shares_items_with
            for instrument_id, instrument in self.instruments.items()
        }
        return [
            (instrument_id, code_owner_id)
            for instrument_id, code_owner_id in code_owners.items()
            if code_owner_id
        ]

    @cached_property
    def self_harm_slots(self) -> dict[str, tuple[str, str, SelfHarmItems]]:
        return {
            f"{instrument_id}.{item}": (instrument_id, item, instrument.self_harm)
            for instrument_id, instrument in self.instruments.items()
            if instrument.self_harm
            for item in instrument.self_harm.items
        }

    @cached_property
    def ingredients_by_drug_name(self) -> dict[str, tuple[str, ...]]:
        """Maps a drug name to its ingredients. The brand of a combination has several."""
        ingredients_by_name: dict[str, tuple[str, ...]] = {}
        for ingredient_name, ingredient in self.ingredients.items():
            for name in {
                spelling.lower()
                for spelling in (ingredient_name, *ingredient.names, *ingredient.other_brands)
            }:
                ingredients_by_name[name] = (*ingredients_by_name.get(name, ()), ingredient_name)
        return ingredients_by_name

    @cached_property
    def main_ingredient_by_drug_name(self) -> dict[str, str]:
        """Maps a drug name to its main ingredient."""
        return {
            name: ingredient_names[0]
            for name, ingredient_names in self.ingredients_by_drug_name.items()
        }

    @cached_property
    def drug_pattern(self) -> re.Pattern[str]:
        names = "|".join(
            map(re.escape, sorted(self.main_ingredient_by_drug_name, key=len, reverse=True))
        )
        return re.compile(rf"\b(?:{names})\b")

    def is_withheld(self, input_name: str) -> bool:
        return self.site.withhold_race and self.all_inputs[input_name].race

    def uses_race(self, model: Model) -> bool:
        return any(self.all_inputs[name].race for name in model.input_names)

    def get_model(self, model_id: str) -> Model:
        """Returns the model, or raises InputError if the user-supplied `model_id` is unknown."""
        if model_id not in self.models:
            known_ids = ", ".join(self.models)
            raise InputError(f"No model is named {model_id!r}. Use one of: {known_ids}.")
        return self.models[model_id]

    def get_today(self) -> date:
        return datetime.now(self.time_zone).date()

    def merge_system_aliases(self) -> None:
        """Copies the codes that a site lists under a system's alias to the canonical system URL."""
        tables: tuple[dict[str, dict[str, Any]], ...] = (
            self.conditions,
            self.medications,
            self.procedures,
            *self.answers.values(),
        )
        for table in tables:
            for alias, system in self.systems.items():
                if alias in table:
                    table[system] = table.get(system, {}) | table[alias]

    def check_references(self) -> None:
        try:
            _ = self.time_zone
        except ZoneInfoNotFoundError, ValueError:
            raise ContentKeyError(
                ("site", "time_zone"), "use an IANA name such as America/Chicago."
            ) from None
        for key, instrument in self.instruments.items():
            instrument.check_references("instruments", key)
            if code_owner_id := instrument.shares_items_with:
                require_known_name(
                    code_owner_id, self.instruments, "instrument", "instruments", key
                )
        self._check_inputs()
        self._check_questions()
        self._check_codes()
        for key, model in self.models.items():
            model.check_references(self.all_inputs, "models", key)
            if model.card:
                require_known_name(model.card.finding, self.cards, "finding", "models", key, "card")
                require_known_name(
                    model.card.instrument, self.instruments, "instrument", "models", key, "card"
                )
        for key, service in self.services.items():
            for code in service.findings:
                require_known_name(code, self.cards, "finding", "services", key, "findings")
            if missing_sources := REQUIRED_SOURCES.difference(service.prefetch):
                raise ContentKeyError(
                    ("services", key, "prefetch"), f"add {', '.join(sorted(missing_sources))}."
                )

    def _check_inputs(self) -> None:
        instrument_slots = [name for name in self.all_inputs if name not in self.inputs]
        for key, spec in self.inputs.items():
            path = ("inputs", key, "sources")
            for source in spec.all_sources:
                if source.score:
                    require_known_name(source.score, instrument_slots, "item or scale", *path)
                    if not (spec.range or source.map):
                        raise ContentKeyError(path, f"add a `map` from {source.score} to levels.")
                if source.diagnosis:
                    require_known_name(
                        source.diagnosis, self.condition_groups, "condition group", *path
                    )
            try:
                _ = spec.source_maps
            except ValueError as error:
                raise ContentKeyError(path, f"in `map`: {error}") from None

    def _check_questions(self) -> None:
        for section, table in (("observations", self.observations), ("forms", self.forms)):
            for system, codes in table.items():
                for code, slot in codes.items():
                    require_known_name(
                        slot,
                        self.slot_by_internal_code,
                        "item, scale or input",
                        section,
                        system,
                        code,
                    )
        for url in self.forms:
            if "|" in url:
                raise ContentKeyError(("forms", url), "leave out the | and the version.")
        for scope, systems in self.answers.items():
            require_known_name(
                scope, self.slot_by_internal_code, "instrument, item or input", "answers", scope
            )
            spec = self.all_inputs.get(scope)
            for system, value_by_code in systems.items():
                for code, value in value_by_code.items():
                    try:
                        if value != DECLINED:
                            spec.parse_value(value) if spec else float(str(value))
                    except ValueError:
                        expected = spec.expected_description if spec else "the answer's score"
                        raise ContentKeyError(
                            ("answers", scope, system, code), f"use {expected}, or {DECLINED}."
                        ) from None

    def _check_codes(self) -> None:
        for system, conditions in self.conditions.items():
            for code, condition in conditions.items():
                require_known_name(
                    condition.group, self.condition_groups, "group", "conditions", system, code
                )
        for key, rule in self.condition_phrases.items():
            require_known_name(rule.group, self.condition_groups, "group", "condition_phrases", key)
        for key, ingredient in self.ingredients.items():
            require_known_name(
                ingredient.drug_class, self.drug_classes, "class", "ingredients", key
            )
        for system, products in self.medications.items():
            for code, product in products.items():
                path = ("medications", system, code)
                for name in (product.ingredient, *product.also):
                    require_known_name(name, self.ingredients, "ingredient", *path)
        for system, procedures in self.procedures.items():
            for code, group in procedures.items():
                require_known_name(
                    group, self.procedure_groups, "group", "procedures", system, code
                )
