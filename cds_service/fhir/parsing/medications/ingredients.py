"""Identifies a drug's mapped ingredients and their strengths, from its codes or names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import isfinite
from typing import NamedTuple
from unicodedata import normalize

from msgspec import json
from msgspec.structs import replace

from cds_service.content.catalog import Content
from cds_service.content.terminology import RXNORM
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.datatypes import Concept, Quantity, Ratio, to_relative_reference
from cds_service.fhir.decoding import decode, find_contained_resource
from cds_service.fhir.parsing.conditions.diagnosis_text import is_depression_concept
from cds_service.fhir.parsing.medications.name_similarity import find_similar_ingredient
from cds_service.fhir.resources import DrugRecord, Medication

# "50 mg", "20 mg/5 ml" or "6 mg/24hr". Captures the mg, and the denominator's number and unit.
_STRENGTH = re.compile(r"(?<![\d.,/-])(\d+(?:\.\d+)?) ?mg\b(?:/(\d+(?:\.\d+)?)? ?([a-z]+))?")
_ORAL_FORM = re.compile(r"\b(?:oral|tab(?:let)?s?|cap(?:sule)?s?|by mouth)\b")
_TOPICAL_FORM = re.compile(r"\b(?:cream|topical)\b")
DRUG_CLASS = re.compile(
    r"anti.?depress|\b(?:ssri|snri|maoi)s?\b|reuptake inhibitor|monoamine oxidase|tricyclic"
)
# A name that identifies no drug: a drug class, text without letters, or a placeholder.
_NONSPECIFIC_NAME = re.compile(
    rf"{DRUG_CLASS.pattern}|^[^a-z]*$"
    r"|^(?:unknown|unspecified|other|non.?formulary)(?: (?:drug|medication))?$|^medication\b"
)
# Stems and names of antidepressants that may have no mapping.
_UNMAPPED_ANTIDEPRESSANT = re.compile(r"(?:triptylin|pramin|faxin|tianeptin|opipramol)e?\b")
# Replaced with a space before a name is matched.
_NAME_SEPARATOR = re.compile(
    r"(?<=[a-z])[-_](?=[a-z])"  # A hyphen or underscore between words.
    r"|/(?=dm\b)"  # The slash in "/dm" (dextromethorphan).
    r"|(?<=[a-z])(?=\d)"  # The position before the strength in "sertraline50mg".
)
_ATC_SYSTEM, _ATC_ANTIDEPRESSANT_PREFIX = "http://www.whocc.no/atc", "N06A"
_MG_BY_UNIT = {"mg": 1, "milligram": 1, "g": 1000, "ug": 0.001, "mcg": 0.001}


class UnknownDrugError(ValueError):
    """The drug is unidentified and may be a mapped one. `reason` and `parameters` fill its Gap."""

    def __init__(self, similar_name: str | None = None) -> None:
        self.parameters = (similar_name,) if similar_name else ()
        self.reason = (
            GapReason.UNKNOWN_DRUG_WITH_SIMILAR_NAME if similar_name else GapReason.UNKNOWN_DRUG
        )
        super().__init__(self.reason.name)


class IdentifiedDrug(NamedTuple):
    """One mapped ingredient of a drug product."""

    ingredient: str
    strength_mg: float | None = None
    """The amount in one tablet, capsule, daily patch or millilitre."""
    is_liquid: bool = False
    has_other_indication: bool = False
    is_branded: bool = False


def find_unresolved_reference(
    record: DrugRecord, medications: Mapping[str, Medication]
) -> str | None:
    """Returns `medicationReference` if its target is neither contained nor in `medications`."""
    reference = record.medication_reference.reference if record.medication_reference else ""
    is_resolvable = (
        reference.startswith("#")
        or reference in medications
        or to_relative_reference(reference) in medications
    )
    return None if is_resolvable else reference or None


def may_be_mapped_drug(concept_json: bytes, reasons_json: bytes, content: Content) -> bool:
    """Returns False if the drug is certainly not a mapped one, so parsing can skip its record."""
    record = DrugRecord(
        medication_codeable_concept=decode(concept_json, Concept) if concept_json else None,
        reason_code=json.decode(reasons_json or b"[]", type=tuple[Concept, ...], strict=False),
    )
    try:
        return bool(identify_drugs(record, {}, content))
    except UnknownDrugError:
        return True


def identify_drugs(
    record: DrugRecord, medications: Mapping[str, Medication], content: Content
) -> list[IdentifiedDrug]:
    """Returns the mapped ingredients of `record`, or an empty list for an unrelated drug.

    Raises UnknownDrugError if the drug is unidentified and may be a mapped one.
    """
    optional_concepts, medication = [record.medication_codeable_concept], Medication()
    if reference := record.medication_reference:
        medication = (
            find_contained_resource(record.contained, reference.reference, Medication)
            or medications.get(reference.reference)
            or medications.get(to_relative_reference(reference.reference))
            or medication
        )
        optional_concepts += [medication.code, Concept(text=reference.display)]
    concepts = tuple(filter(None, optional_concepts))
    routes = tuple(dosage.route for dosage in record.dosage_instruction if dosage.route)
    return list(_identify_product(concepts, medication, routes, record.reason_code, content))


# Cached, because every refill repeats the same product.
@lru_cache(maxsize=8192)
def _identify_product(
    product_concepts: tuple[Concept, ...],
    medication: Medication,
    routes: tuple[Concept, ...],
    reasons: tuple[Concept, ...],
    content: Content,
) -> tuple[IdentifiedDrug, ...]:
    concepts = list(product_concepts)
    drugs = {drug.ingredient: drug for drug in match_drugs(concepts, content)}
    for ingredient in medication.ingredient:
        display = ingredient.item_reference.display if ingredient.item_reference else ""
        concepts.append(ingredient.item_codeable_concept or Concept(text=display))
        for drug in match_drugs(concepts[-1:], content):
            existing_drug = drugs.setdefault(drug.ingredient, drug)
            if existing_drug.strength_mg is None:
                strength_mg, is_liquid = _read_strength_ratio(ingredient.strength)
                drugs[drug.ingredient] = existing_drug._replace(
                    strength_mg=strength_mg or drug.strength_mg, is_liquid=is_liquid
                )
    if not drugs:
        reject_similar_names(concepts, content)
        if _could_be_antidepressant(reasons, concepts, content):
            raise UnknownDrugError
        return ()
    concepts += filter(None, (medication.form, *routes))
    description = " ".join(*concept.names for concept in concepts)
    is_branded = any(
        name not in content.ingredients for name in content.drug_pattern.findall(description)
    )
    return tuple(
        drug._replace(is_branded=is_branded)
        for drug in _apply_route_rules(drugs, description, content)
    )


def reject_similar_names(concepts: Sequence[Concept], content: Content) -> None:
    """Raises UnknownDrugError for a name similar to a mapped drug's or to an antidepressant's."""
    for concept in concepts:
        # An RxNorm display is not a misspelling, however similar it is to a mapped name.
        has_rxnorm_display = any(
            coding.system == RXNORM and coding.display for coding in concept.coding
        )
        for name in concept.names:
            similar_ingredient = (
                None if has_rxnorm_display else find_similar_ingredient(name, content)
            )
            if similar_ingredient or _UNMAPPED_ANTIDEPRESSANT.search(name):
                raise UnknownDrugError(similar_ingredient)


def _could_be_antidepressant(
    reasons: Sequence[Concept], concepts: Sequence[Concept], content: Content
) -> bool:
    codings = (*concept.coding for concept in concepts)
    return (
        all(_NONSPECIFIC_NAME.search(name) for concept in concepts for name in concept.names)
        or any(
            coding.system == _ATC_SYSTEM and coding.code.startswith(_ATC_ANTIDEPRESSANT_PREFIX)
            for coding in codings
        )
        or any(is_depression_concept(reason, content) for reason in reasons)
    )


def _apply_route_rules(
    drugs: Mapping[str, IdentifiedDrug], description: str, content: Content
) -> Iterator[IdentifiedDrug]:
    """Applies each ingredient's `oral` rule, and marks topical forms `has_other_indication`."""
    for ingredient, drug in sorted(drugs.items()):
        oral_rule = content.ingredients[ingredient].oral
        applied_rule = oral_rule if oral_rule and _ORAL_FORM.search(description) else None
        if applied_rule == "ignored":
            continue
        if applied_rule or _TOPICAL_FORM.search(description):
            yield drug._replace(has_other_indication=True)
        else:
            yield drug


def match_drugs(concepts: Sequence[Concept], content: Content) -> list[IdentifiedDrug]:
    """Returns the mapped ingredients of `concepts`.

    A code takes precedence. A name that agrees with it can add the strength, or the other
    ingredients of a combination.
    """
    drugs = _match_drugs_by_code(concepts, content)
    for name in (*concept.names for concept in concepts):
        name_matches = _match_drugs_by_name(name, content)
        if drugs and not any(drug.ingredient in drugs for drug in name_matches):
            continue
        for drug in name_matches:
            existing_drug = drugs.setdefault(drug.ingredient, drug)
            if existing_drug.strength_mg is None:
                has_other_indication = (
                    existing_drug.has_other_indication or drug.has_other_indication
                )
                drugs[drug.ingredient] = drug._replace(has_other_indication=has_other_indication)
    return list(drugs.values())


def _match_drugs_by_code(
    concepts: Sequence[Concept], content: Content
) -> dict[str, IdentifiedDrug]:
    matches_by_ingredient: dict[str, set[IdentifiedDrug]] = {}
    for coding in (*concept.coding for concept in concepts):
        products = content.medications.get(content.systems.get(coding.system, coding.system))
        if products and (product := products.get(coding.code)):
            strengths = ((product.ingredient, product.mg), *product.also.items())
            for ingredient, strength_mg in strengths:
                drug = IdentifiedDrug(
                    ingredient, strength_mg or None, product.liquid, product.other_indication
                )
                matches_by_ingredient.setdefault(ingredient, set()).add(drug)
    drugs = {}
    for ingredient, matches in matches_by_ingredient.items():
        # Some systems list every product of the ingredient, so only a unique strength is used.
        matches_with_strength = [drug for drug in matches if drug.strength_mg]
        has_other_indication = all(
            drug.has_other_indication for drug in matches_with_strength or matches
        )
        drugs[ingredient] = (
            matches_with_strength[0]
            if len(matches_with_strength) == 1
            else IdentifiedDrug(ingredient, has_other_indication=has_other_indication)
        )
    return drugs


@lru_cache(maxsize=8192)
def _match_drugs_by_name(name: str, content: Content) -> tuple[IdentifiedDrug, ...]:
    name = " ".join(normalize("NFKC", name).split())
    name = _NAME_SEPARATOR.sub(" ", name)
    matches = list(content.drug_pattern.finditer(name))
    text_by_ingredient = {
        ingredient: name
        for match in matches
        for ingredient in content.ingredients_by_drug_name[match[0]]
    }
    if len(text_by_ingredient) > 1 or " / " in name:
        # In a combination, a strength is read only from the " / " part that names its ingredient.
        parts = name.split(" / ") if " / " in name else []
        text_by_ingredient = {
            ingredient: next((part for part in parts if ingredient in part), "")
            for ingredient in text_by_ingredient
        }
    matched_names = {match[0] for match in matches}
    return tuple(
        IdentifiedDrug(
            ingredient,
            *_parse_strength_text(text),
            has_other_indication=any(
                brand.lower() in matched_names
                for brand in content.ingredients[ingredient].other_brands
            ),
        )
        for ingredient, text in text_by_ingredient.items()
    )


def _parse_strength_text(text: str) -> tuple[float | None, bool]:
    """Returns `(strength_mg, is_liquid)`. The strength is None unless `text` states exactly one."""
    strengths = set(_STRENGTH.findall(text))
    if len(strengths) != 1:
        return None, False
    mg, denominator, unit = strengths.pop()
    if unit == "ml":
        return float(mg) / (float(denominator or 1) or 1), True
    is_per_unit_or_day = not unit or f"{denominator}{unit}" in ("24h", "24hr", "24hour", "day")
    return float(mg) if is_per_unit_or_day else None, False


def _read_strength_ratio(ratio: Ratio | None) -> tuple[float | None, bool]:
    """Returns `(strength_mg, is_liquid)` from `Medication.ingredient.strength`."""
    if ratio is None or (mg := convert_mass_to_mg(_discard_non_finite(ratio.numerator))) is None:
        return None, False
    denominator = _discard_non_finite(ratio.denominator)
    if "ml" in normalize_units(denominator):
        return mg / (denominator.value or 1), True
    # An amount per hour or per gram is not the strength of one tablet, capsule or patch.
    is_rate_or_concentration = not {"h", "g"}.isdisjoint(normalize_units(denominator))
    is_per_unit = denominator.value in (None, 1) and not is_rate_or_concentration
    return mg if is_per_unit else None, False


def _discard_non_finite(quantity: Quantity | None) -> Quantity:
    """Returns `quantity` without a value such as "NaN", which the decoder reads as a float."""
    quantity = quantity or Quantity()
    return quantity if isfinite(quantity.value or 0) else replace(quantity, value=None)


def normalize_units(quantity: Quantity) -> tuple[str, str]:
    """Returns `quantity.code` and `quantity.unit`, in lower case and in the singular."""
    return _normalize_unit(quantity.code), _normalize_unit(quantity.unit)


@lru_cache(maxsize=256)
def _normalize_unit(unit: str) -> str:
    return unit.lower().strip("{}").removesuffix("(s)").removesuffix("s")


def convert_mass_to_mg(quantity: Quantity | None) -> float | None:
    if not quantity or not quantity.value or quantity.value < 0:
        return None
    code, unit = normalize_units(quantity)
    factor = _MG_BY_UNIT.get(code) or _MG_BY_UNIT.get(unit)
    return quantity.value * factor if factor else None
