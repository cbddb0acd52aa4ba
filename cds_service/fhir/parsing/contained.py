"""Extracts the clinical resources that another resource contains."""

import re
from collections.abc import Iterator

from msgspec import Raw, json

from cds_service.domain.resource_types import RESOURCE_TYPES
from cds_service.fhir.datatypes import Element, Period
from cds_service.fhir.decoding import decode, decode_resource
from cds_service.fhir.projections import SubjectProjection

_FORM_DEFINITION_TYPES = frozenset({"Questionnaire", "ValueSet", "CodeSystem"})
# A MedicationRequest contained in these types authorises its container, and is no extra supply.
_DRUG_EVENT_TYPES = frozenset({"MedicationDispense", "MedicationStatement"})
# A resource contained in these types is a relative's record, a template or a proposal.
_EXCLUDED_CONTAINERS = frozenset(
    {"FamilyMemberHistory", "Questionnaire", "PlanDefinition", "RequestGroup", "GuidanceResponse"}
)
_VOID_STATUSES = ("entered-in-error", "cancelled")
has_contained_key = re.compile(rb'"contained"').search


class _ResourceTypeField(Element):
    resource_type: str


class _Container(SubjectProjection):
    resource_type: str = ""
    status: object = None
    effective_date_time: str = ""
    effective_period: Period | None = None
    period: Period | None = None
    authored_on: str = ""
    when_handed_over: str = ""
    date_asserted: str = ""
    recorded_date: str = ""
    performed_date_time: str = ""
    issued: str = ""
    contained: tuple[Raw, ...] | None = None

    def get_date(self) -> str:
        period = self.effective_period or self.period or Period()
        return (
            self.effective_date_time
            or period.start
            or self.authored_on
            or self.when_handed_over
            or self.date_asserted
            or self.recorded_date
            or self.performed_date_time
            or self.issued
        )


def extract_contained_resources(raw: bytes | Raw) -> Iterator[bytes]:
    """Yields each contained resource as standalone JSON. Raises one of `DECODE_ERRORS`.

    A resource with no subject or date inherits the container's. It also receives the container's
    Medications or form definitions, if its type can reference them.
    """
    container = decode_resource(raw, _Container)
    if container.resource_type in _EXCLUDED_CONTAINERS or container.status in _VOID_STATUSES:
        return
    typed_members = [
        (decode(member, _ResourceTypeField).resource_type, member)
        for member in container.contained or ()
    ]
    medications = [member for type_name, member in typed_members if type_name == "Medication"]
    forms = [member for type_name, member in typed_members if type_name in _FORM_DEFINITION_TYPES]
    for type_name, member in typed_members:
        resource_type = RESOURCE_TYPES.get(type_name)
        if resource_type is None or resource_type.patient_field is None:
            continue
        if type_name == "MedicationRequest" and container.resource_type in _DRUG_EVENT_TYPES:
            continue
        fields: dict[str, object] = {**json.decode(member, type=dict[str, Raw])}
        if subject := container.subject or container.patient:
            fields.setdefault(resource_type.patient_field, subject)
        if not any(key.startswith(resource_type.date_fields) for key in fields):
            fields[resource_type.date_fields[0]] = container.get_date()
        if resource_type.is_medication_record:
            fields["contained"] = medications
        else:
            fields["contained"] = forms if type_name == "QuestionnaireResponse" else []
        yield json.encode(fields)
