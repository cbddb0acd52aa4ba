"""The fields that are read from FHIR R4 resources. Any other field is skipped unchecked."""

from typing import Any

from msgspec import Raw, field

from cds_service.fhir.datatypes import (
    Coding,
    Concept,
    Dosage,
    Element,
    Extension,
    FrozenElement,
    Meta,
    Period,
    PrimitiveElement,
    Quantity,
    Range,
    Ratio,
    Reference,
    Timing,
    UnvalidatedMeta,
    WeightExtension,
)


class ClinicalResource(Element):
    """A resource about a patient, with a status."""

    id: str = ""
    status: str = ""
    subject: Reference | None = None

    def __post_init__(self) -> None:
        self.status = self.status.strip().lower()


class ValueElement(Element):
    """An element with `value[x]`: an Observation, a component, an answer or an answer option."""

    value_quantity: Quantity | None = None
    value_integer: float | None = None
    value_decimal: float | None = None
    value_string: str | None = None
    value_boolean: bool | None = None
    value_coding: Coding | None = None
    value_codeable_concept: Concept | None = None
    value_range: Range | None = None
    value_code: str = ""
    value_ratio: Ratio | None = None
    data_absent_reason: Concept | None = None
    extension: tuple[WeightExtension, ...] = ()


class Component(ValueElement):
    code: Concept = field(default_factory=Concept)


class Observation(Component):
    id: str = ""
    status: str = ""
    subject: Reference | None = None
    effective_date_time: str = ""
    effective_instant: str = ""
    effective_period: Period | None = None
    effective_timing: Timing | None = None
    component: tuple[Component, ...] = ()
    has_member: tuple[Reference, ...] = ()
    derived_from: tuple[Reference, ...] = ()
    contained: tuple[Raw, ...] = ()

    def __post_init__(self) -> None:
        self.status = self.status.strip().lower()


class ResponseAnswer(ValueElement):
    item: tuple[ResponseItem, ...] = ()


class ResponseItem(Element):
    link_id: str = ""
    text: str = ""
    answer: tuple[ResponseAnswer, ...] = ()
    item: tuple[ResponseItem, ...] = ()


class QuestionnaireResponse(ClinicalResource):
    authored: str = ""
    questionnaire: str = ""
    questionnaire_element: PrimitiveElement | None = field(default=None, name="_questionnaire")
    contained: tuple[Raw, ...] = ()
    item: tuple[ResponseItem, ...] = ()

    @property
    def form_uri(self) -> str:
        """US Core's identifier of a form that need not be a Questionnaire. It is never fetched."""
        url = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-extension-questionnaire-uri"
        return (
            self.questionnaire_element.get_extension_text(url) if self.questionnaire_element else ""
        )

    @property
    def form_title(self) -> str:
        url = "http://hl7.org/fhir/StructureDefinition/display"
        return (
            self.questionnaire_element.get_extension_text(url) if self.questionnaire_element else ""
        )

    @property
    def form_url(self) -> str:
        """The URL that identifies the form, without its `|version` suffix."""
        return (self.questionnaire or self.form_uri).partition("|")[0]


class QuestionnaireItem(Element):
    link_id: str = ""
    text: str = ""
    code: tuple[Coding, ...] = ()
    answer_option: tuple[ValueElement, ...] = ()
    answer_value_set: str = ""
    item: tuple[QuestionnaireItem, ...] = ()


class Questionnaire(Element):
    id: str = ""
    url: str = ""
    version: str = ""
    code: tuple[Coding, ...] = ()
    derived_from: tuple[str, ...] = ()
    contained: tuple[Raw, ...] = ()
    item: tuple[QuestionnaireItem, ...] = ()


class ValueSetInclude(Element):
    system: str = ""
    concept: tuple[Coding, ...] = ()


class ValueSetCompose(Element):
    include: tuple[ValueSetInclude, ...] = ()


class ValueSetExpansion(Element):
    contains: tuple[Coding, ...] = ()


class TerminologyResource(Element):
    """A ValueSet or a CodeSystem."""

    id: str = ""
    url: str = ""
    compose: ValueSetCompose | None = None
    expansion: ValueSetExpansion | None = None
    concept: tuple[Coding, ...] = ()


class PatientLink(Element):
    other: Reference | str | None = None
    type: str = ""

    @property
    def reference(self) -> str:
        return self.other.reference if isinstance(self.other, Reference) else self.other or ""


class Patient(Element):
    id: str = ""
    meta: Raw = Raw()
    gender: str = ""
    birth_date: str = ""
    deceased_boolean: bool = False
    deceased_date_time: str = ""
    marital_status: Concept | None = None
    link: tuple[PatientLink, ...] | None = None
    extension: tuple[Extension, ...] = ()


class Condition(Element):
    id: str = ""
    subject: Reference | None = None
    code: Concept = field(default_factory=Concept)
    clinical_status: Concept | None = None
    verification_status: Concept | None = None
    recorded_date: str = ""
    onset_date_time: str = ""
    onset_period: Period | None = None
    abatement_date_time: str = ""
    abatement_period: Period | None = None
    abatement_string: str = ""
    meta: UnvalidatedMeta | None = None
    # These are validated on use, so that a malformed value does not discard the diagnosis.
    extension: Any = None
    onset_age: Any = None
    onset_range: Any = None
    onset_string: Any = None
    abatement_age: Any = None
    abatement_range: Any = None


class Procedure(ClinicalResource):
    """A Procedure, and the base of ServiceRequest."""

    code: Concept = field(default_factory=Concept)
    performed_date_time: str = ""
    performed_period: Period | None = None


class ServiceRequest(Procedure):
    intent: str = ""
    do_not_perform: bool = False
    authored_on: str = ""


class DispenseRequest(Element):
    validity_period: Period | None = None
    number_of_repeats_allowed: int = 0
    quantity: Quantity | None = None
    expected_supply_duration: Quantity | None = None


class DrugRecord(ClinicalResource):
    """The fields common to MedicationRequest, MedicationStatement and MedicationDispense."""

    meta: Meta | None = None
    medication_codeable_concept: Concept | None = None
    medication_reference: Reference | None = None
    contained: tuple[Raw, ...] = ()
    dosage_instruction: tuple[Dosage, ...] = ()
    reason_code: tuple[Concept, ...] = ()
    reason_reference: tuple[Reference, ...] = ()


class AdherenceExtension(Element):
    """US Core's medication adherence extension, or one of its sub-extensions."""

    url: str = ""
    value_codeable_concept: Concept | None = None
    value_date_time: str = ""
    extension: tuple[AdherenceExtension, ...] = ()


class MedicationRequest(DrugRecord):
    extension: tuple[AdherenceExtension, ...] = ()
    reported_boolean: bool = False
    reported_reference: Reference | None = None
    requester: Reference | None = None
    intent: str = ""
    do_not_perform: bool = False
    authored_on: str = ""
    status_reason: Concept | None = None
    dispense_request: DispenseRequest | None = None


class MinimalMedicationRequest(ClinicalResource):
    """The fields that identify the drug of a MedicationRequest that is otherwise malformed."""

    medication_codeable_concept: Concept | None = None
    medication_reference: Reference | None = None
    contained: tuple[Raw, ...] = ()


class MedicationStatement(DrugRecord):
    dosage_instruction: tuple[Dosage, ...] = field(default=(), name="dosage")
    status_reason: tuple[Concept, ...] = ()
    effective_date_time: str = ""
    effective_period: Period | None = None
    date_asserted: str = ""


class MedicationDispense(DrugRecord):
    quantity: Quantity | None = None
    days_supply: Quantity | None = None
    when_prepared: str = ""
    when_handed_over: str = ""


class AllergyReaction(Element):
    substance: Concept | None = None
    manifestation: tuple[Concept, ...] = ()
    description: str = ""


class AllergyIntolerance(Element):
    id: str = ""
    subject: Reference | None = field(default=None, name="patient")
    code: Concept = field(default_factory=Concept)
    clinical_status: Concept | None = None
    verification_status: Concept | None = None
    recorded_date: str = ""
    onset_date_time: str = ""
    reaction: tuple[AllergyReaction, ...] = ()


class MedicationIngredient(FrozenElement, frozen=True):
    item_codeable_concept: Concept | None = None
    item_reference: Reference | None = None
    strength: Ratio | None = None


class Medication(FrozenElement, frozen=True):
    id: str = ""
    code: Concept | None = None
    form: Concept | None = None
    ingredient: tuple[MedicationIngredient, ...] = ()


class BundleEntryResponse(Element):
    status: str = ""


class BundleEntry(Element):
    full_url: str = ""
    resource: Raw = Raw()
    response: BundleEntryResponse | None = None
    resource_type: str = ""
    """Set if the sender put a resource directly in `Bundle.entry`, without the entry wrapper."""


class RawBundleEntries(Element):
    """A Bundle's undecoded entries, so that each can be decoded separately."""

    entry: tuple[Raw, ...] | None = None


class BundleLink(Element):
    relation: str = ""
    url: str = ""


class Bundle(Element):
    resource_type: str
    entry: tuple[BundleEntry, ...] | None = None
    link: tuple[BundleLink, ...] | None = None

    @property
    def next_url(self) -> str | None:
        return next((link.url for link in self.link or () if link.relation == "next"), None)


class OutcomeIssue(Element):
    severity: str = ""
    code: str = ""
    details: Concept | None = None


class OperationOutcome(Element):
    issue: tuple[OutcomeIssue, ...] = ()
