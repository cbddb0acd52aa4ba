"""Decides whether the text of an answer about self-harm is negative."""

from functools import lru_cache

from cds_service.content.catalog import Content
from cds_service.fhir.parsing.answers.question_patterns import Role, get_question_patterns
from cds_service.fhir.parsing.text.mentions import Sentence, split_sentences
from cds_service.fhir.parsing.text.normalization import normalize_text

# A longer answer is a narrative. It never counts as negative, so it is reported.
_MAX_ANSWER_LENGTH = 500


@lru_cache(maxsize=4096)
def is_negative_answer(answer: str, question: str, content: Content) -> bool:
    """Returns True only if every word of `answer` is a known term or is negated.

    An uncertain answer is therefore reported. The denial of a detail, as in "no plan", is negative
    only if `question` asks about that detail alone.
    """
    if len(answer) > _MAX_ANSWER_LENGTH:
        return False
    denied_roles: set[Role] = set()
    for sentence in split_sentences(answer, content):
        if (roles := _list_denied_roles(sentence, content)) is None:
            return False
        denied_roles |= roles
    return "subject" in denied_roles or (
        "detail" in denied_roles and _is_detail_question(question, content)
    )


def _list_denied_roles(sentence: Sentence, content: Content) -> set[Role] | None:
    """Returns None if `sentence` affirms something, or has an unknown word outside a denial."""
    text, denied_roles = sentence.text, set[Role]()
    roles_by_clause: dict[int, set[Role]] = {}
    last_unknown_clause = last_denied_clause = -1
    for role, start, end in get_question_patterns(content).split_terms(text):
        clause_index = text.count(",", 0, start)
        clause_roles = roles_by_clause.setdefault(clause_index, set())
        if role == "contrast" or (role == "unknown" and not sentence.is_in_negation(start)):
            return None
        if role == "negative" and text.endswith("not ", 0, start):
            return None
        if role in ("subject", "detail"):
            if not sentence.classify_span(start, end).is_negated:
                return None
            # "No plan to kill herself" denies only the plan.
            is_object = "detail" in clause_roles and text.endswith(" to ", 0, start)
            denied_roles.add("detail" if is_object else role)
            last_denied_clause = clause_index
        elif role == "unknown":
            last_unknown_clause = clause_index
        clause_roles.add(role)
    if any(roles - {"neutral"} == {"negative"} for roles in roles_by_clause.values()):
        # In "Plan - none", the negative clause belongs to the detail.
        is_own_clause = (
            "detail" not in roles_by_clause.get(0, ()) or "negative" in roles_by_clause[0]
        )
        denied_roles |= {"subject"} if is_own_clause else set()
    return denied_roles if last_unknown_clause <= last_denied_clause else None


def _is_detail_question(question: str, content: Content) -> bool:
    roles = {
        role for role, _, _ in get_question_patterns(content).split_terms(normalize_text(question))
    }
    return "detail" in roles and "subject" not in roles
