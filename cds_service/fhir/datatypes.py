"""The fields that are read from FHIR R4's general-purpose data types."""

from typing import Any

import msgspec


class Element(msgspec.Struct, rename="camel", gc=False):
    """The base of every FHIR struct. JSON keys are the field names in camel case."""


class FrozenElement(msgspec.Struct, rename="camel", gc=False, frozen=True):
    """A hashable element, which can be part of a cache key."""


class WeightExtension(FrozenElement, frozen=True):
    """An extension that may give the score of an answer: `itemWeight` or `ordinalValue`."""

    url: str = ""
    value_decimal: float | None = None
    value_integer: int | None = None


class Coding(FrozenElement, frozen=True):
    system: str = ""
    code: str = ""
    display: str = ""
    extension: tuple[WeightExtension, ...] = ()


class Concept(FrozenElement, frozen=True):
    """A CodeableConcept."""

    coding: tuple[Coding, ...] = ()
    text: str = ""

    @property
    def code(self) -> str:
        return self.coding[0].code if self.coding else ""

    @property
    def names(self) -> list[str]:
        """The non-empty `text` and coding displays, in lower case."""
        return [
            name.lower()
            for name in (self.text, *(coding.display for coding in self.coding))
            if name
        ]


class Reference(FrozenElement, frozen=True):
    reference: str = ""
    display: str = ""


class Period(Element):
    start: str = ""
    end: str = ""


class Quantity(FrozenElement, frozen=True):
    value: float | None = None
    comparator: str = ""
    unit: str = ""
    code: str = ""


class Range(Element):
    low: Quantity | None = None
    high: Quantity | None = None


class Ratio(FrozenElement, frozen=True):
    numerator: Quantity | None = None
    denominator: Quantity | None = None


class Repeat(Element):
    bounds_period: Period | None = None
    bounds_duration: Quantity | None = None
    frequency: float | None = None
    frequency_max: float | None = None
    period: float | None = None
    period_unit: str = ""
    when: tuple[str, ...] = ()
    time_of_day: tuple[str, ...] = ()
    day_of_week: tuple[str, ...] = ()


class Timing(Element):
    event: tuple[str, ...] = ()
    repeat: Repeat | None = None
    code: Concept | None = None


class DoseAndRate(Element):
    dose_quantity: Quantity | None = None
    dose_range: Range | None = None


class Dosage(Element):
    sequence: int | None = None
    text: str = ""
    patient_instruction: str = ""
    timing: Timing | None = None
    route: Concept | None = None
    as_needed_boolean: bool = False
    as_needed_codeable_concept: Concept | None = None
    dose_and_rate: tuple[DoseAndRate, ...] = ()

    def __post_init__(self) -> None:
        self.text = self.text or self.patient_instruction


class Extension(FrozenElement, frozen=True):
    url: str = ""
    value_code: str = ""
    value_coding: Coding | None = None
    extension: tuple[Extension, ...] = ()


class TextExtension(Element):
    url: str = ""
    value_uri: str = ""
    value_url: str = ""
    value_string: str = ""


class PrimitiveElement(Element):
    """The `_name` JSON property, which holds the extensions of the primitive field `name`."""

    extension: tuple[TextExtension, ...] = ()

    def get_extension_text(self, url: str) -> str:
        """Returns the value of the first extension with `url`, or "" if there is none."""
        for extension in self.extension:
            if extension.url == url:
                return extension.value_uri or extension.value_url or extension.value_string
        return ""


class Meta(Element):
    last_updated: str = ""
    version_id: str = ""


class SecurityLabels(Element):
    """The security labels of a `meta` element."""

    security: tuple[Coding, ...] = ()


class UnvalidatedMeta(Element):
    """A `meta` element that decodes even if `lastUpdated` is malformed."""

    last_updated: Any = None


def to_relative_reference(reference: str) -> str:
    """Returns `Type/id` for a relative, absolute or versioned reference."""
    return "/".join(reference.partition("/_history/")[0].rsplit("/", 2)[-2:])
