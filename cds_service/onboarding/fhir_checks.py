"""Checks each FHIR server's metadata, credentials and scopes, and reads a test chart."""

import time
from collections.abc import Iterator

from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.auth.backend_services import find_token_provider
from cds_service.auth.scopes import GrantedScopes
from cds_service.content.catalog import Content
from cds_service.domain.chart import Gap
from cds_service.domain.resource_types import DISPENSABLE_SOURCES, SOURCE_TYPES, SUPPLEMENTARY_TYPES
from cds_service.fhir.client.chart_fetching import fetch_chart_resources
from cds_service.fhir.client.fhir_client import FhirClient
from cds_service.fhir.client.scope_gaps import find_scope_gap
from cds_service.fhir.client.searches import list_readable_types
from cds_service.fhir.datatypes import Element
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.chart_loading import load_chart
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.http.transport import FetchError
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.onboarding.checks import CheckResult
from cds_service.settings import Settings

_TIMEOUT_SECONDS = 15


class _CapabilityStatement(Element):
    fhir_version: str = ""


def check_fhir_servers(
    settings: Settings, content: Content, patient_id: str | None
) -> Iterator[CheckResult]:
    if not settings.fhir_servers:
        text = "None, so the EHR must prefetch everything. To fetch the rest, set CDS_FHIR_SERVERS."
        yield CheckResult("FAIL" if patient_id else "note", "FHIR server", text)
    for base_url in settings.fhir_servers:
        yield from _check_server(base_url, settings, content, patient_id)


def _check_server(
    base_url: str, settings: Settings, content: Content, patient_id: str | None
) -> Iterator[CheckResult]:
    token_provider = find_token_provider(
        base_url, settings, list_readable_types(content), SUPPLEMENTARY_TYPES
    )
    token_error = None
    try:
        token = token_provider.get_token() if token_provider else None
    except FetchError as error:
        token, token_error = None, error
    yield (metadata_check := _check_metadata(FhirClient(base_url, token, _TIMEOUT_SECONDS)))
    if token_error:
        yield CheckResult("FAIL", "Credentials", f"No token for {base_url}: {token_error}.")
    elif token_provider:
        yield CheckResult("ok", "Credentials", f"{base_url} gives a Backend Services token.")
        yield from _check_scopes(
            GrantedScopes.from_text(token_provider.scope), base_url, settings, content
        )
    else:
        yield CheckResult(
            "note", "Credentials", f"None of our own for {base_url}: calls must bring a token."
        )
    if patient_id and metadata_check.status != "FAIL" and not token_error:
        client = FhirClient(base_url, token_provider, _TIMEOUT_SECONDS)
        yield from _check_chart(client, patient_id, settings, content)


def _check_scopes(
    scopes: GrantedScopes, base_url: str, settings: Settings, content: Content
) -> Iterator[CheckResult]:
    remedy = "Register the client for system/{}.read, and list it in CDS_BACKEND_SCOPE if set."
    source_by_type = {resource_type: source for source, resource_type in SOURCE_TYPES.items()}
    for resource_type in list_readable_types(content):
        if resource_type in source_by_type and (
            gap := find_scope_gap(
                source_by_type[resource_type], scopes, settings.observation_categories
            )
        ):
            text = f"{base_url}: {describe_gap(gap)}. {remedy.format(resource_type)}"
            yield CheckResult("note" if gap.is_notice else "FAIL", "Scopes", text)
        elif resource_type not in source_by_type and scopes.get_access(resource_type) != "full":
            problem = f"{base_url}: a referenced {resource_type} may be unreadable."
            yield CheckResult("note", "Scopes", f"{problem} {remedy.format(resource_type)}")


def _check_metadata(client: FhirClient) -> CheckResult:
    base_url, remedy = client.base, "Check the base URL in CDS_FHIR_SERVERS, and the network."
    try:
        version = decode(client.get("metadata"), _CapabilityStatement).fhir_version
    except FetchError as error:
        if error.status in (401, 403):
            return CheckResult(
                "note", "FHIR server", f"{base_url} answers, but keeps its metadata private."
            )
        return CheckResult("FAIL", "FHIR server", f"{base_url}: {error}. {remedy}")
    except DECODE_ERRORS:
        version = ""
    if not version.startswith("4."):
        return CheckResult("FAIL", "FHIR server", f"{base_url} is not a FHIR R4 base. {remedy}")
    return CheckResult("ok", "FHIR server", f"{base_url} speaks FHIR {version}.")


def _check_chart(
    client: FhirClient, patient_id: str, settings: Settings, content: Content
) -> Iterator[CheckResult]:
    reader = ChartReader(content, Calendar.from_current_date(content.time_zone))
    start_time = time.monotonic()
    prefetch_keys = list(dict.fromkeys(*service.prefetch for service in content.services.values()))
    fetch_chart_resources(
        reader,
        patient_id,
        prefetch_keys,
        {},
        client,
        observation_categories=settings.observation_categories,
    )
    duration_seconds = time.monotonic() - start_time
    chart = load_chart(reader, patient_id, "server")
    gap_checks = dict.fromkeys(map(_check_gap, chart.gaps))
    yield from gap_checks
    if any(check.status == "FAIL" for check in gap_checks):
        return
    summary = (
        f"Read in {duration_seconds:.2f} s. Answers {len(chart.answers)}, "
        f"diagnoses {len(chart.diagnoses)}, drug orders {len(chart.prescriptions)}."
    )
    if duration_seconds > settings.fhir_deadline_seconds:
        yield CheckResult(
            "FAIL", "Chart", f"{summary} Use prefetch, or raise CDS_FHIR_DEADLINE_SECONDS."
        )
    elif any(check.status != "ok" for check in gap_checks):
        yield CheckResult("note", "Chart", f"{summary} The chart is incomplete: see above.")
    elif not chart.answers:
        yield CheckResult("note", "Chart", f"{summary} If it holds scores, run `mappings profile`.")
    else:
        yield CheckResult("ok", "Chart", summary)


def _check_gap(gap: Gap) -> CheckResult:
    """Returns the result for `gap`, with the remedy for its kind."""
    problem = f"{gap.source}: {describe_gap(gap)}."
    if gap.notice == "expected":
        return CheckResult("ok", "Chart", problem)
    if gap.kind == "unavailable" and not gap.is_notice:
        return CheckResult("FAIL", "Chart", f"{problem} Check the id and the scopes.")
    if gap.kind == "unavailable":
        remedy = "Check the scopes and the service's `prefetch` list."
        if gap.source in DISPENSABLE_SOURCES:
            remedy += " If the EHR never supplies it, name it in `site.absent_sources`."
    elif gap.kind == "partial":
        remedy = "Have the client granted every category, and see Searches in docs/security.md."
        if gap.notice:
            remedy += " Name a notice that the EHR always sends in `site.expected_notices`."
    else:
        remedy = "See `mappings profile`."
    return CheckResult("note", "Chart", f"{problem} {remedy}")
