"""The sections of the mappings that define codes, drugs, rules and site settings."""

from typing import Annotated, Literal

from cds_service.content.base import ContentSchema, build_literal_schema
from cds_service.domain.resource_types import DISPENSABLE_SOURCES

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
ICD_10_CM = "http://hl7.org/fhir/sid/icd-10-cm"
ICD_9_CM = "http://hl7.org/fhir/sid/icd-9-cm"
RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
INTERNAL_CODE_SYSTEM = "urn:depression-cds:observation"
ANY_FORM = "any"
TEXT = "text"
DECLINED = "declined"
ABSENT_REASON = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
PANEL = "panel"


class ConditionCode(ContentSchema):
    group: str
    episode: Literal["single", "recurrent"] | None = None
    remission: Literal["full", "partial"] | None = None
    psychotic: bool = False
    bipolar_2: bool = False
    follow_up: bool = False
    """True if the code records later care for an act of self-harm, and not a new act."""


class Ingredient(ContentSchema):
    drug_class: str
    role: Literal["antidepressant", "augmenting", "other_indication", "stabiliser", "interacting"]
    min_daily_mg: float | None = None
    min_daily_mg_with: dict[str, float] = {}
    """The minimum in a combination product, by the product's other ingredient."""
    course_days: int | None = None
    """The length of a fixed course, which is not continued."""
    names: tuple[str, ...] = ()
    """Brands and other spellings, matched as whole words."""
    other_brands: tuple[str, ...] = ()
    """Brands sold for something other than depression."""
    other_uses: bool = False
    """True if a low dose is usually for sleep or pain, and not a cautious start."""
    oral: Literal["other_indication", "ignored"] | None = None
    """How to treat the oral form of a drug that is relevant only by another route."""
    antimanic_mg: float | None = None
    """The daily dose from which it protects against mania; 0 for any dose."""
    bipolar_2_only: bool = False
    maoi_washout_days: int | None = None
    max_mg_when_older: float | None = None


class Product(ContentSchema):
    ingredient: str
    mg: float | None = None
    """The strength of one tablet, capsule, daily patch or millilitre."""
    liquid: bool = False
    other_indication: bool = False
    also: dict[str, float] = {}
    """A combination's other ingredients with their strengths; 0 where that is not known."""


class Rule(ContentSchema):
    value: float
    source: str


DispensableSource = Annotated[str, build_literal_schema(DISPENSABLE_SOURCES)]


class Site(ContentSchema):
    time_zone: str | None = None
    withhold_race: bool = False
    absent_sources: tuple[DispensableSource, ...] = ()
    """Prefetch keys that this EHR never supplies. They are not requested, and give no card."""
    routine_notices: dict[str, str] = {}
    """Maps an OperationOutcome's detail code to its vendor and meaning."""
    expected_notices: tuple[str, ...] = ()
    """Detail or issue codes that this EHR always sends. They give no card."""
