"""Loads the chart and the draft orders of a hook call."""

from collections.abc import Mapping
from datetime import date
from functools import partial

from cds_service.application.hooks.patient_validation import split_drafts, validate_patient_id
from cds_service.application.hooks.request import HookRequest
from cds_service.application.waiting import WaitGuard
from cds_service.auth.backend_services import BackendTokenProvider
from cds_service.content.catalog import Content
from cds_service.content.hooks import Service
from cds_service.domain.chart import DRAFT_RESOURCE, Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.client.chart_fetching import fetch_chart_resources
from cds_service.fhir.client.fhir_client import FhirClient
from cds_service.fhir.dates import Calendar
from cds_service.fhir.parsing.chart_loading import load_chart
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.http.transport import is_same_base
from cds_service.workers.assessment_request import AssessmentRequest

type FhirServers = Mapping[str, BackendTokenProvider | None]
"""Maps each FHIR base that one caller may use to this service's token provider for it, if any."""


def load_hook_chart(
    call: HookRequest,
    service: Service,
    content: Content,
    fhir_servers: FhirServers,
    deadline_seconds: float,
    wait_guard: WaitGuard,
    observation_categories: tuple[str, ...],
) -> tuple[AssessmentRequest | None, int]:
    """Returns the assessment request, and the count of dropped drafts of other patients.

    The request is None if no selected order is relevant to this service.
    """
    validate_patient_id(call)
    context, calendar = call.context, Calendar.from_current_date(content.time_zone)
    patient, reader = context.patient, ChartReader(content, calendar)
    is_order_hook = call.hook != "patient-view"
    selections = context.selections if call.hook == "order-select" else None
    has_unchecked_drafts, dropped_draft_count = False, 0
    if is_order_hook and context.draft_orders:
        patient_drafts, other_patient_drafts = split_drafts(context.draft_orders, patient, reader)
        reader.add_drafts(patient_drafts)
        if other_patient_drafts.entry:
            other_patient_reader = ChartReader(content, calendar)
            other_patient_reader.add_drafts(other_patient_drafts)
            has_unchecked_drafts = _has_relevant_drafts(other_patient_reader, None)
            dropped_draft_count = len(other_patient_drafts.entry)
        if not (
            has_unchecked_drafts
            or reader.find_missing_medications()
            or _has_relevant_drafts(reader, selections)
        ):
            return None, dropped_draft_count

    client = _create_client(call, fhir_servers, deadline_seconds)
    client_wait_guard = partial(wait_guard, client.base if client else "", deadline_seconds / 2)
    reader.base_url = (call.fhir_server or "").rstrip("/")
    fetch_chart_resources(
        reader,
        patient,
        service.prefetch,
        call.prefetch or {},
        client,
        client_wait_guard,
        observation_categories=observation_categories,
    )
    if is_order_hook and not has_unchecked_drafts and not _has_relevant_drafts(reader, selections):
        return None, dropped_draft_count

    drafts, gaps = reader.read_drafts(selections)
    if has_unchecked_drafts:
        reason = GapReason.DRAFT_FOR_OTHER_PATIENT
        gaps.append(Gap("patient", "partial", reason, resource=DRAFT_RESOURCE))
    for gap in gaps:
        reader.report_gap(gap)
    chart = load_chart(reader, patient, "server")
    return AssessmentRequest(chart, calendar.today or date.today(), drafts), dropped_draft_count


def _has_relevant_drafts(reader: ChartReader, selections: list[str] | None) -> bool:
    """Returns whether a selected draft is recognised, or any draft could not be read."""
    drafts, gaps = reader.read_drafts(selections)
    return bool(gaps) or any(draft.is_selected for draft in drafts)


def _create_client(
    call: HookRequest, fhir_servers: FhirServers, deadline_seconds: float
) -> FhirClient | None:
    """Returns a client for the call's server, or None if `fhir_servers` does not include it."""
    authorization = call.fhir_authorization
    for base, token_provider in fhir_servers.items():
        if call.fhir_server and is_same_base(call.fhir_server, base):
            token, scope = (
                (authorization.access_token, authorization.scope)
                if authorization
                else (token_provider, None)
            )
            return FhirClient(base, token, deadline_seconds, scope)
        # An EHR that omits `fhirAuthorization` may also omit `fhirServer`.
        if not (call.fhir_server or authorization) and token_provider and len(fhir_servers) == 1:
            return FhirClient(base, token_provider, deadline_seconds)
    return None
