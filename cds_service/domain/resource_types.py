"""The FHIR resource types that are read. Parsing, prefetch, scopes and scans derive from them.

A new type needs a row here, a parser in `fhir.parsing` and a name in the `incompletedata` card.
"""

from typing import Literal

from msgspec import Struct

FILE_SOURCE = "file"
"""The source of a gap in a file or an export, which can hold any resource type."""


class ResourceType(Struct, frozen=True):
    name: str
    source: str
    """Its prefetch key, and the `Gap.source` of its gaps. A referenced type has its referrer's."""
    role: Literal["required", "standard", "supplementary", "referenced"]
    """The effect of its absence: `required` blocks the assessment, `standard` gives a warning and
    `supplementary`, which many EHRs cannot supply, gives only a notice. A `referenced` type belongs
    to no patient, and is read only to resolve a reference."""
    patient_field: Literal["subject", "patient"] | None = "subject"
    """The element that references the patient."""
    date_fields: tuple[str, ...] = ()
    """The element that inherits a container's date, then prefixes of its other date elements."""
    additional_sources: tuple[str, ...] = ()
    """Further prefetch keys. They are supplementary and optional, and no service can list them."""
    is_medication_record: bool = False
    is_optional: bool = False
    """If True, its absence is a gap only if a service lists `source`. It is read whenever sent."""
    is_dispensable: bool = False
    """Whether `site.absent_sources` can list `source`."""


# The row order is the order of requests, and of the types in scopes and in Bulk Data's `_type`.
_ROWS = (
    ResourceType("Patient", "patient", "required", patient_field=None),
    ResourceType("Condition", "conditions", "required", date_fields=("recordedDate", "onset")),
    ResourceType(
        "Observation",
        "observations",
        "required",
        date_fields=("effectiveDateTime", "effective", "issued"),
        additional_sources=("surveyObservations", "labResults"),
    ),
    ResourceType(
        "QuestionnaireResponse",
        "questionnaireResponses",
        "standard",
        date_fields=("authored",),
        is_dispensable=True,
    ),
    ResourceType(
        "MedicationRequest",
        "medicationRequests",
        "standard",
        date_fields=("authoredOn",),
        is_medication_record=True,
    ),
    ResourceType(
        "Procedure",
        "procedures",
        "standard",
        date_fields=("performedDateTime", "performed"),
        is_dispensable=True,
    ),
    ResourceType(
        "MedicationStatement",
        "medicationStatements",
        "supplementary",
        date_fields=("dateAsserted", "effective"),
        is_medication_record=True,
        is_dispensable=True,
    ),
    ResourceType(
        "MedicationDispense",
        "medicationDispenses",
        "supplementary",
        date_fields=("whenHandedOver", "whenPrepared"),
        is_medication_record=True,
        is_optional=True,
    ),
    ResourceType(
        "ServiceRequest",
        "serviceRequests",
        "supplementary",
        date_fields=("authoredOn",),
        is_dispensable=True,
    ),
    ResourceType(
        "AllergyIntolerance",
        "allergies",
        "supplementary",
        patient_field="patient",
        date_fields=("recordedDate", "onset"),
        is_dispensable=True,
    ),
    ResourceType("Medication", "medicationRequests", "referenced", patient_field=None),
    ResourceType("Questionnaire", "questionnaireResponses", "referenced", patient_field=None),
    ResourceType("ValueSet", "questionnaireResponses", "referenced", patient_field=None),
    ResourceType("CodeSystem", "questionnaireResponses", "referenced", patient_field=None),
)

RESOURCE_TYPES = {row.name: row for row in _ROWS}
SUPPLEMENTARY_TYPES = frozenset(row.name for row in _ROWS if row.role == "supplementary")
REFERENCED_TYPES = frozenset(row.name for row in _ROWS if row.role == "referenced")
MEDICATION_RECORD_TYPES = tuple(row.name for row in _ROWS if row.is_medication_record)

SOURCE_TYPES = {row.source: row.name for row in _ROWS if row.role != "referenced"}
"""The resource type of each prefetch key that a service can list."""
_ADDITIONAL_SOURCE_TYPES = {key: row.name for row in _ROWS for key in row.additional_sources}
PREFETCH_TYPES = SOURCE_TYPES | _ADDITIONAL_SOURCE_TYPES
"""The resource type of every prefetch key."""

REQUIRED_SOURCES = frozenset(row.source for row in _ROWS if row.role == "required")
SUPPLEMENTARY_SOURCES = frozenset(_ADDITIONAL_SOURCE_TYPES).union(
    row.source for row in _ROWS if row.role == "supplementary"
)
OPTIONAL_SOURCES = frozenset(_ADDITIONAL_SOURCE_TYPES).union(
    row.source for row in _ROWS if row.is_optional
)
DISPENSABLE_SOURCES = tuple(row.source for row in _ROWS if row.is_dispensable)
MEDICATION_SOURCES = frozenset(
    {FILE_SOURCE, *(row.source for row in _ROWS if row.is_medication_record)}
)
