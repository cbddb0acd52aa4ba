"""Structs that decode a few fields from a resource of any type."""

from msgspec import Raw

from cds_service.fhir.datatypes import Coding, Concept, Element, Meta, Reference
from cds_service.fhir.resources import AllergyReaction


class TypeProjection(Element):
    resource_type: str
    id: str = ""


class SubjectProjection(Element):
    subject: Reference | None = None
    patient: Reference | None = None


class CodeProjection(Element):
    code: Concept | None = None


class MetaProjection(Element):
    meta: Meta | None = None


class TimestampProjection(MetaProjection):
    issued: str = ""


class RawValueProjection(Element):
    """The values that can state a finding, unparsed so that a malformed one raises nothing."""

    value_codeable_concept: Raw = Raw()
    value_string: Raw = Raw()


class ComponentProjection(RawValueProjection):
    code: Concept | None = None


class RelevanceProjection(RawValueProjection, kw_only=True):
    """The fields that decide whether a resource is relevant, without decoding all of it."""

    resource_type: str
    code: Concept | list[Coding] | str | None = None
    component: tuple[ComponentProjection, ...] = ()
    medication_codeable_concept: Raw = Raw()
    medication_reference: Raw = Raw()
    reason_code: Raw = Raw()
    reaction: tuple[AllergyReaction, ...] = ()
