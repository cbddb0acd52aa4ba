"""Reads AllergyIntolerance resources into Intolerances."""

import re
from collections.abc import Iterable, Sequence

from cds_service.content.catalog import Content
from cds_service.domain.chart import Intolerance
from cds_service.domain.values import PartialDate
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Concept
from cds_service.fhir.parsing.medications.ingredients import (
    DRUG_CLASS,
    UnknownDrugError,
    match_drugs,
    reject_similar_names,
)
from cds_service.fhir.parsing.statuses import read_statuses
from cds_service.fhir.parsing.text.mentions import find_mentions

# The lookbehinds exclude "norepinephrine and serotonin reuptake inhibitor" from the SSRIs.
# "TCA acid" and "TCA peel" are trichloroacetic acid.
_PATTERN_BY_DRUG_CLASS = {
    "SSRI": re.compile(r"\bssri(?:'?s)?\b|(?<!and )(?<![/-])serotonin re.?uptake inhibitor"),
    "SNRI": re.compile(r"\bsnri(?:'?s)?\b|serotonin\W+(?:and )?nor(?:epinephrine|adrenaline) re"),
    "TCA": re.compile(r"\btca(?:'?s)?\b(?! (?:acid|peel))|\btricyclic"),
    "MAOI": re.compile(r"\bmao.?i(?:'?s)?\b|\bmao inhibitor|monoamine.oxidase"),
}
_ANAPHYLAXIS_CODE = "39579001"  # SNOMED CT
_ANAPHYLAXIS = re.compile(r"\banaphyla\w*")
_TOLERANCE = re.compile(r"\btolerat\w*")
# The words, other than drug names, that an unqualified statement of tolerance may contain.
_TOLERANCE_FILLER = re.compile(
    r"\b(?:tolerat(?:es|ed|ing)|pt|patient|but|has|is|was|previously|and|or|well|fine)\b"
)
_CLAUSE_END = re.compile(r"([,;()\n]|\.\s|\s-+\s)")

Allergen = tuple[str, str | None]
"""An ingredient, and its class if the record names only the class."""


def may_be_mapped_allergen(
    code: Concept | None, reactions: Sequence[resources.AllergyReaction], content: Content
) -> bool:
    """Returns False if the allergen is certainly no mapped drug, so parsing can skip the record."""
    try:
        return bool(_identify_allergens(code, reactions, content))
    except UnknownDrugError:
        return True


def read_intolerances(
    allergy: resources.AllergyIntolerance,
    source: str,
    recorded_date: PartialDate | None,
    content: Content,
) -> list[Intolerance]:
    """Raises UnknownDrugError for a misspelled drug, or a class whose members are unknown."""
    statuses = read_statuses(allergy.clinical_status, include_names=True)
    statuses |= read_statuses(allergy.verification_status, include_names=True)
    if "entered-in-error" in statuses or ("refuted" in statuses and "confirmed" not in statuses):
        return []
    allergens = _identify_allergens(allergy.code, allergy.reaction, content)
    code_allergens = _find_allergens(allergy.code, content)
    anaphylaxis_allergens = (
        set(code_allergens) if _is_anaphylaxis([allergy.code], content) else set()
    )
    for reaction in allergy.reaction:
        if _is_anaphylaxis([*reaction.manifestation, Concept(text=reaction.description)], content):
            anaphylaxis_allergens |= _find_allergens(reaction.substance, content) or code_allergens
    is_inactive = "active" not in statuses and bool(statuses & {"inactive", "resolved"})
    if is_inactive and "resolved" in statuses:
        # "Resolved" may refer to the reaction, so an anaphylaxis still counts.
        allergens &= anaphylaxis_allergens
    day = recorded_date.first_day if recorded_date else None
    return [
        Intolerance(
            ingredient,
            source,
            day,
            drug_class,
            (ingredient, drug_class) in anaphylaxis_allergens,
            is_inactive,
        )
        for ingredient, drug_class in sorted(allergens, key=repr)
    ]


def _is_anaphylaxis(concepts: Iterable[Concept], content: Content) -> bool:
    return any(
        any(coding.code == _ANAPHYLAXIS_CODE for coding in concept.coding)
        # In a recorded reaction, a hypothetical mention ("evaluation for anaphylaxis") counts too.
        or any(
            not (mention.is_negated or mention.is_about_relative)
            for name in concept.names
            for mention in find_mentions(_ANAPHYLAXIS, name, content)
        )
        for concept in concepts
    )


def _identify_allergens(
    code: Concept | None, reactions: Sequence[resources.AllergyReaction], content: Content
) -> set[Allergen]:
    concepts = list(filter(None, (code, *(reaction.substance for reaction in reactions))))
    allergens = {*_find_allergens(concept, content) for concept in concepts}
    if not allergens:
        reject_similar_names(concepts, content)
        if any(DRUG_CLASS.search(name) for concept in concepts for name in concept.names):
            raise UnknownDrugError
    return allergens


def _remove_tolerated_drugs(text: str, content: Content) -> str:
    """Removes "tolerates sertraline" and "sertraline tolerated", unless they begin `text`."""
    clauses = _CLAUSE_END.split(text)
    for index, clause in enumerate(clauses):
        if not (match := _TOLERANCE.search(clause)):
            continue
        # The first clause names the allergen, so its text before `match` is retained.
        is_first_clause = index == 0
        start = match.start() if is_first_clause else 0
        # Any other word may qualify the tolerance, as in "barely" or "but hives at 50 mg".
        remaining_words = _TOLERANCE_FILLER.sub(" ", clause[start:]).split()
        has_only_drug_names = all(
            match_drugs([Concept(text=word)], content) for word in remaining_words
        )
        if has_only_drug_names and (not is_first_clause or (start > 0 and match[0] == "tolerates")):
            clauses[index] = clause[:start]
    return "".join(clauses)


def _find_allergens(concept: Concept | None, content: Content) -> set[Allergen]:
    """Returns the allergens of the codes and of each name. If they disagree, all are included."""
    if concept is None:
        return set()
    if _TOLERANCE.search(text := concept.text.lower()):
        concept = Concept(concept.coding, _remove_tolerated_drugs(text, content))
    variants = (concept, *(Concept(text=name) for name in concept.names))
    drugs = (*match_drugs([variant], content) for variant in variants)
    allergens: set[Allergen] = {(drug.ingredient, None) for drug in drugs}
    # In "sertraline (SSRI)" the class only describes the drug.
    names = [re.sub(r"\(.*?\)", "", name) for name in concept.names] if allergens else concept.names
    drug_classes = {
        drug_class
        for drug_class, pattern in _PATTERN_BY_DRUG_CLASS.items()
        if any(map(pattern.search, names))
    }
    return allergens | {
        (key, ingredient.drug_class)
        for key, ingredient in content.ingredients.items()
        if ingredient.drug_class in drug_classes and ingredient.role != "interacting"
    }
