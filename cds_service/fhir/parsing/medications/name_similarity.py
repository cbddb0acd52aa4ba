"""Finds names similar to a mapped drug's. A match is reported as a gap, never read as that drug."""

import re
from collections import defaultdict
from difflib import get_close_matches
from functools import lru_cache

from cds_service.content.catalog import Content

# A word of 5 or more letters.
_WORD = re.compile(r"[^\W\d_]{5,}")
_PREFIX_LENGTH = 7
_MIN_LENGTH_FOR_TWO_EDITS, _MAX_WORD_LENGTH = 8, 24
_MIN_SIMILARITY = 0.83
# Other drugs and common words that are within two edits of a mapped drug's name.
_UNRELATED_WORDS = re.compile(
    r"(?:oxcarbazepin|iloperidon|cl?oth?iapin|mepyramin|alverin|carbamat|pyridoxin)e?"
    r"|emetrol|mirena|prenate|ultra|ability|ended|elderly|axial"
)


@lru_cache(maxsize=8192)
def find_similar_ingredient(name: str, content: Content) -> str | None:
    """Returns the ingredient that the lower-case `name` may misspell or abbreviate."""
    return next(
        filter(None, (_match_similar_word(word, content) for word in _WORD.findall(name))), None
    )


@lru_cache(maxsize=8192)
def _match_similar_word(word: str, content: Content) -> str | None:
    if word in content.main_ingredient_by_drug_name or _UNRELATED_WORDS.fullmatch(word):
        return None
    ingredient_by_prefix, names_by_variant = _build_name_index(content)
    if ingredient := ingredient_by_prefix.get(word[:_PREFIX_LENGTH]):
        return ingredient
    names = {
        *names_by_variant.get(variant, ())
        for variant in _generate_deletion_variants(word[:_MAX_WORD_LENGTH])
    }
    # A short word gets a lower cutoff, so that one wrong letter always matches.
    cutoff = min(_MIN_SIMILARITY, 1 - 1 / len(word))
    closest_names = get_close_matches(word, names, n=1, cutoff=cutoff) if names else None
    return content.main_ingredient_by_drug_name[closest_names[0]] if closest_names else None


@lru_cache(maxsize=4)
def _build_name_index(content: Content) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Returns the ingredients by prefix, and the drug names by deletion variant.

    Words one edit apart share a variant, so a lookup replaces a comparison with every name.
    """
    names_by_variant = defaultdict(list)
    for name in filter(str.isalpha, content.main_ingredient_by_drug_name):
        for variant in _generate_deletion_variants(name):
            names_by_variant[variant].append(name)
    ingredient_by_prefix = {
        name[:_PREFIX_LENGTH]: name for name in content.ingredients if name.isalpha()
    }
    return ingredient_by_prefix, names_by_variant


def _generate_deletion_variants(word: str) -> set[str]:
    """Returns `word` with up to one letter deleted, or two from `_MIN_LENGTH_FOR_TWO_EDITS`."""
    variants = {word}
    for _ in range(1 if len(word) < _MIN_LENGTH_FOR_TWO_EDITS else 2):
        variants |= {
            variant[:i] + variant[i + 1 :] for variant in variants for i in range(len(variant))
        }
    return variants
