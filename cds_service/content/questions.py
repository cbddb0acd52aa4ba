"""The `self_harm_questions` section of the mappings."""

from typing import Annotated

from pydantic import AfterValidator

from cds_service.content.base import ContentSchema


def _check_phrase(phrase: str) -> str:
    if not any(map(str.isalpha, phrase)):
        raise ValueError("a phrase needs at least one letter")
    return phrase


Phrases = tuple[Annotated[str, AfterValidator(_check_phrase)], ...]


class QuestionPhrases(ContentSchema):
    """One group, such as a language. self_harm_questions.yaml explains each list."""

    direct: Phrases = ()
    findings: Phrases = ()
    topics: Phrases = ()
    injuries: Phrases = ()
    accidents: Phrases = ()
    abbreviations: Phrases = ()
    complaints: Phrases = ()
    patient_questions: Phrases = ()
    administrative: Phrases = ()
    care_steps: Phrases = ()
    risk_levels: Phrases = ()
    negations: Phrases = ()
    subjects: Phrases = ()
    details: Phrases = ()
    neutral: Phrases = ()
    contrasts: Phrases = ()
    codes: dict[str, tuple[str, ...]] = {}
