"""Parses and validates the body of a CDS Hooks call."""

import re
from typing import Annotated

from msgspec import Meta, Raw, Struct, json

from cds_service.application.errors import (
    InvalidRequestError,
    RequestTooLargeError,
    UnknownServiceError,
)
from cds_service.content.catalog import Content
from cds_service.content.hooks import Service
from cds_service.fhir.datatypes import to_relative_reference
from cds_service.fhir.resources import Bundle
from cds_service.json_decoding import DECODE_ERRORS, describe_decode_error

NonEmptyText = Annotated[str, Meta(min_length=1, max_length=1024)]
MAX_DRAFT_COUNT = 1000
# Epic's ids violate FHIR's id pattern, so this matches only what would change a query's meaning.
_INVALID_ID_PATTERN = re.compile(r"^\.*$|[/\\,|$?#\s]")


class HookContext(Struct, rename="camel"):
    user_id: NonEmptyText
    patient_id: NonEmptyText
    draft_orders: Bundle | None = None
    selections: list[str] | None = None

    @property
    def patient(self) -> str:
        return self.patient_id.removeprefix("Patient/")

    @property
    def is_clinician_user(self) -> bool:
        return not to_relative_reference(self.user_id).startswith(("Patient/", "RelatedPerson/"))


class FhirAuthorization(Struct):
    access_token: Annotated[str, Meta(pattern=r"^[!-~]*\Z")]
    patient: str | None = None
    scope: str | None = None

    def __repr__(self) -> str:
        return "FhirAuthorization(...)"


class HookRequest(Struct, rename="camel"):
    hook: NonEmptyText
    hook_instance: NonEmptyText
    context: HookContext
    fhir_server: str | None = None
    fhir_authorization: FhirAuthorization | None = None
    prefetch: dict[str, Raw] | None = None


_DECODER = json.Decoder(HookRequest)


def get_service(service_id: str, content: Content) -> Service:
    if service_id not in content.services:
        raise UnknownServiceError(f"No such service. Use one of: {', '.join(content.services)}.")
    return content.services[service_id]


def parse_call(body: bytes, service: Service) -> HookRequest:
    try:
        call = _DECODER.decode(body)
    except DECODE_ERRORS as error:
        cause = describe_decode_error(error)
        raise InvalidRequestError(f"The body is not a CDS Hooks request: {cause}.") from None
    if call.hook != service.hook:
        raise InvalidRequestError(
            f"This service takes the hook {service.hook!r}, not {call.hook[:40]!r}."
        )
    if _INVALID_ID_PATTERN.search(call.context.patient):
        raise InvalidRequestError("`context.patientId` must be one Patient's id.")
    if call.hook != "patient-view":
        _validate_draft_orders(call.hook, call.context)
    return call


def _validate_draft_orders(hook: str, context: HookContext) -> None:
    drafts = context.draft_orders
    if drafts is None or drafts.resource_type != "Bundle":
        raise InvalidRequestError(
            f"{hook} needs a Bundle in `context.draftOrders`. "
            "Epic leaves it out when the client lacks the scopes for those orders."
        )
    if len(drafts.entry or ()) > MAX_DRAFT_COUNT:
        raise RequestTooLargeError(f"`context.draftOrders` has over {MAX_DRAFT_COUNT} entries.")
    if hook == "order-select" and context.selections is None:
        raise InvalidRequestError("order-select needs `context.selections`.")
