"""Guesses the diagnosis, procedure or drug of a local code from its name."""

import re
from difflib import get_close_matches
from functools import lru_cache

from cds_service.content.catalog import Content
from cds_service.fhir.parsing.conditions.diagnosis_text import classify_text
from cds_service.fhir.parsing.text.normalization import normalize_text, search_words
from cds_service.onboarding.guesses import Guess

_RULE_USES = ("always", "uncoded", "profile")
_PATTERN_BY_PROCEDURE_GROUP = {
    "psychiatry_referral": r"refer\w* (?:\w+ ){0,2}psychiatr\w+|psychiatry referral",
    "psychotherapy_referral": r"refer\w* (?:\w+ ){0,2}psycho(?:therap|log)\w+",
    "cbt": r"cbt|cognitive (?:and )?behaviou?r\w* therapy",
    "ipt": r"interpersonal (?:psycho)?therapy",
    "ect": r"ect|electroconvulsive",
    "tms": r"r?tms|transcranial magnetic",
}
# Family history, screening, rule-out ("r/o" normalizes to "r o") and negation.
_NOT_PERFORMED = r"family|fhx?|screen\w*|rule out|r o|^no|^not|no history|denies|negative"
# An amount in mg that is not a concentration or rate, such as "20 mg/ml".
_STRENGTH = re.compile(r"(?<![\d.,])(\d+(?:\.\d+)?) ?mg(?![a-z]| ?/)", re.IGNORECASE)
_MIN_DRUG_WORD_LENGTH = 6
_MIN_SIMILARITY = 0.88


@lru_cache(maxsize=16_384)
def guess_condition(name: str, content: Content) -> Guess | None:
    codes = classify_text(name, content, _RULE_USES)
    if not codes:
        return None
    if any(code.psychotic for code in codes):
        codes = [code for code in codes if code.group != "psychosis"]
    fields = codes[0].model_dump(exclude={"group"}, exclude_defaults=True)
    details = frozendict({key: str(value).lower() for key, value in fields.items()})
    # An overlay entry has one group, and a mapped code is not reported again, so list the others.
    additional_labels = ", ".join(content.condition_groups[code.group] for code in codes[1:])
    return Guess(
        codes[0].group, f"also names {additional_labels}" if additional_labels else "", details
    )


@lru_cache(maxsize=16_384)
def guess_procedure(name: str, content: Content) -> Guess | None:
    text, labels = normalize_text(name), content.procedure_groups
    if search_words(_NOT_PERFORMED, text):
        return None
    patterns = [
        *_PATTERN_BY_PROCEDURE_GROUP.items(),
        *((group, normalize_text(label)) for group, label in labels.items()),
    ]
    matching_groups = (
        group for group, pattern in patterns if group in labels and search_words(pattern, text)
    )
    return next(map(Guess, matching_groups), None)


@lru_cache(maxsize=16_384)
def guess_drug(name: str, content: Content) -> Guess | None:
    strengths = _STRENGTH.findall(name)
    details = frozendict(mg=strengths[0]) if len(strengths) == 1 else frozendict[str, str]()
    if match := content.drug_pattern.search(name.lower()):
        return Guess(
            content.main_ingredient_by_drug_name[match[0]], "already read by its name", details
        )
    for word in normalize_text(name).split():
        if ingredient := _match_drug_word(word, content):
            return Guess(ingredient, "only the spelling is close", details)
    return None


@lru_cache(maxsize=16_384)
def _match_drug_word(word: str, content: Content) -> str | None:
    """Returns the ingredient of a drug name that `word` truncates, extends or misspells.

    Pharmacy systems truncate names, and join them to the name of the salt.
    """
    if len(word) < _MIN_DRUG_WORD_LENGTH:
        return None
    names = content.main_ingredient_by_drug_name
    similar_names = [name for name in names if name.startswith(word) or word.startswith(name)]
    similar_names = similar_names or get_close_matches(word, names, n=1, cutoff=_MIN_SIMILARITY)
    return names[similar_names[0]] if similar_names else None
