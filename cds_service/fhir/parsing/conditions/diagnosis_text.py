"""Classifies a diagnosis by its text or display, for the topics that no mapped code covers."""

import re
from collections.abc import Collection, Sequence

from cds_service.content.catalog import Content
from cds_service.content.terminology import ICD_10_CM, SNOMED, ConditionCode
from cds_service.domain.chart import DEPRESSION_GROUPS, HISTORY_GROUPS, LIFELONG_GROUPS, get_topic
from cds_service.fhir.datatypes import Concept
from cds_service.fhir.parsing.conditions.diagnosis_codes import (
    ICD_SYSTEMS,
    find_condition_codes,
    resolve_system,
)
from cds_service.fhir.parsing.text.normalization import normalize_text
from cds_service.fhir.parsing.text.phrases import PhraseMatch, match_phrases

_BIPOLAR_2 = re.compile(r"\bbipolar (?:affective )?(?:disorder )?(?:, )?(?:type )?(?:2|ii)\b")
_EPISODE = re.compile(r"\b(?:recurrent|single)\b")
# `negation` matches the start of "not currently in remission".
_REMISSION = re.compile(
    r"\b(?P<negation>not (?:\w+ ){0,2})?(?:in )?(?P<partial>partial )?remission\b"
)
_SEQUELA = re.compile(r"\bsequela$")
# ICD-10's family history of mental disorders, and of chronic diseases such as epilepsy.
_FAMILY_HISTORY_CODES = ("Z81", "Z82")


def classify_concept_text(
    concept: Concept,
    mapped_codes: Sequence[ConditionCode],
    content: Content,
    year: int | None = None,
) -> list[ConditionCode]:
    """Returns the entries that the text and displays of `concept` add to `mapped_codes`.

    `year` is the year in which the concept was recorded.
    """
    names, rule_uses = [concept.text], {"always", "uncoded"}
    for coding in concept.coding:
        system = resolve_system(coding.system, content) if coding.code else ""
        if system == ICD_10_CM and coding.code.upper().startswith(_FAMILY_HISTORY_CODES):
            return []
        if mapped_codes or system in (*ICD_SYSTEMS, SNOMED):
            rule_uses.discard("uncoded")
        # The ICD mappings are complete, so an ICD code's display adds no information.
        if system not in ICD_SYSTEMS:
            names.append(coding.display)
    coded_topics = {get_topic(code.group) for code in mapped_codes}
    if "bipolar_mania" in coded_topics:
        coded_topics |= {"depression", "psychosis"}
    if any(code.psychotic for code in mapped_codes):
        coded_topics.add("psychosis")
    text = "\n".join(filter(None, names))
    text_codes = classify_text(text, content, rule_uses, year)
    # A code for a history of self-harm does not cover "suicide attempt yesterday".
    if (
        any(code.group in HISTORY_GROUPS for code in text_codes)
        and not any(code.group in HISTORY_GROUPS for code in mapped_codes)
        and any(match.is_recent for match in match_phrases(text, content))
    ):
        coded_topics.discard("self_harm")
    return [code for code in text_codes if get_topic(code.group) not in coded_topics]


def classify_text(
    text: str, content: Content, rule_uses: Collection[str], year: int | None = None
) -> list[ConditionCode]:
    """Returns one entry per topic that `text` asserts, by the rules with a `use` in `rule_uses`."""
    matches = [match for match in match_phrases(text, content) if match.rule.use in rule_uses]
    if not matches:
        return []
    matches = [_apply_year(match, year) for match in matches]
    normalized_text = normalize_text(text, mark_clauses=True)
    is_sequela = bool(_SEQUELA.search(normalized_text))
    group_by_topic: dict[str, str] = {}
    # A current match takes precedence over a historical one. Ties go to the earlier rule.
    for match in sorted(matches, key=lambda match: match.is_historical):
        if group := _select_group(match, is_sequela):
            group_by_topic.setdefault(get_topic(group), group)
    if "bipolar_mania" in group_by_topic:
        group_by_topic.pop("depression", None)
    return [
        _build_condition_code(group, normalized_text, "psychosis" in group_by_topic)
        for group in group_by_topic.values()
    ]


def is_depression_concept(concept: Concept, content: Content) -> bool:
    """Returns whether a drug's reason names depression, including a symptom or a past episode."""
    groups = [code.group for code in find_condition_codes(concept.coding, content, concept.text)]
    groups += [match.rule.group for name in concept.names for match in match_phrases(name, content)]
    return any(group in DEPRESSION_GROUPS for group in groups)


def _apply_year(match: PhraseMatch, year: int | None) -> PhraseMatch:
    """Marks self-harm as historical if it is dated before `year - 1`.

    An act in `year - 1` may be only days old.
    """
    if match.rule.group in HISTORY_GROUPS and match.year and year and match.year < year - 1:
        return match._replace(is_historical=True)
    return match


def _select_group(match: PhraseMatch, is_sequela: bool) -> str | None:
    """Returns the group of `match`. A past one that is not lifelong has a history group or None."""
    group = match.rule.group
    if (match.is_historical or is_sequela) and group not in LIFELONG_GROUPS:
        return HISTORY_GROUPS.get(group)
    return group


def _build_condition_code(group: str, text: str, is_psychotic: bool) -> ConditionCode:
    fields: dict[str, str | bool] = {"group": group}
    if group == "bipolar_mania":
        fields["bipolar_2"] = bool(_BIPOLAR_2.search(text))
    elif group in HISTORY_GROUPS:
        fields["follow_up"] = "subsequent encounter" in text
    elif group in DEPRESSION_GROUPS:
        fields["psychotic"] = is_psychotic
        if group == "mdd" and (episode := _EPISODE.search(text)):
            fields["episode"] = episode[0]
        if (remission := _REMISSION.search(text)) and not remission["negation"]:
            fields["remission"] = "partial" if remission["partial"] else "full"
    return ConditionCode.model_validate(fields)
