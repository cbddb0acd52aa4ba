"""Starts, polls and deletes a Bulk Data export job on the server."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple
from urllib.parse import quote, urljoin

import requests
from msgspec import json

from cds_service.bulk_data.http_client import BulkError, BulkHttpClient
from cds_service.bulk_data.manifests import Manifest, ManifestEntry
from cds_service.fhir.client.pagination import PageLimiter
from cds_service.fhir.resources import BundleLink
from cds_service.http.retry import MAX_BACKOFF_SECONDS, parse_retry_after, retry_with_backoff
from cds_service.json_decoding import DECODE_ERRORS

_KICK_OFF_HEADERS = {"Accept": "application/fhir+json", "Prefer": "respond-async"}
_STATUS_HEADERS = {"Accept": "application/json"}
# Oracle exports neither. Each is dropped in turn if the server refuses the request.
_DROPPABLE_TYPES = ("Medication", "QuestionnaireResponse")
_REFUSAL_STATUSES = (400, 403, 422, 501)
_MAX_MANIFEST_PAGE_COUNT = 10_000


class ExportFile(ManifestEntry, frozen=True):
    needs_token: bool = False


class _ManifestPage(Manifest, frozen=True, kw_only=True, rename="camel"):
    requires_access_token: bool
    link: list[BundleLink] | None = None


class InProgressStatus(NamedTuple):
    retry_after_seconds: float | None
    progress: str


def start_export(
    http: BulkHttpClient,
    group: str | None,
    types: Sequence[str],
    optional_types: Collection[str],
    filters: Sequence[str],
    report_progress: Callable[[str], None],
) -> tuple[str, tuple[str, ...]]:
    """Returns the status URL, and the subset of `types` that the server accepted."""
    export_level = f"Group/{quote(group, safe='')}" if group else "Patient"

    def send_kick_off(query: str) -> str:
        url = f"{http.base}/{export_level}/$export{query}"
        # After any other failure the export may have started, so a retry could duplicate it.
        return http.request_with_retries(
            url, _KICK_OFF_HEADERS, _parse_status_url, retry_statuses=(429, 503)
        )

    types_by_query = dict(_iter_kick_off_queries(types, optional_types, filters))
    for query, requested_types in types_by_query.items():
        try:
            return send_kick_off(query), requested_types
        except BulkError as error:
            if error.status not in _REFUSAL_STATUSES:
                raise
            report_progress(f"Retrying the kick-off with fewer parameters, since {error}.")
    # Without `_type`, a type that is absent from the export cannot be assumed to be empty.
    return send_kick_off(""), ()


def _iter_kick_off_queries(
    types: Sequence[str], optional_types: Collection[str], filters: Sequence[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    filter_list = ",".join(quote(type_filter, safe="") for type_filter in filters)
    # US Core has no MedicationStatement, so it is the likeliest to be refused.
    omissions: list[Collection[str]] = [(), {"MedicationStatement"}, optional_types]
    for filter_parameter in (f"&_typeFilter={filter_list}" if filters else "", ""):
        for dropped_count, omitted_types in product(range(len(_DROPPABLE_TYPES) + 1), omissions):
            requested_types = tuple(
                resource_type
                for resource_type in types
                if resource_type not in (*_DROPPABLE_TYPES[:dropped_count], *omitted_types)
            )
            yield f"?_type={','.join(requested_types)}{filter_parameter}", requested_types


def _parse_status_url(response: requests.Response) -> str:
    location = response.headers.get("Content-Location")
    if response.status_code != 202 or not location:
        raise BulkError("the server did not answer as Bulk Data does, with 202 and a status URL")
    return urljoin(response.url, location)


def poll_export(http: BulkHttpClient, status_url: str) -> InProgressStatus | list[ExportFile]:
    files: list[ExportFile] = []
    url, limiter = status_url, PageLimiter(_MAX_MANIFEST_PAGE_COUNT)
    while True:
        page = _fetch_status_page(http, url)
        if isinstance(page, InProgressStatus):
            return page
        needs_token = page.requires_access_token
        files += (
            ExportFile(urljoin(url, entry.url), entry.type, entry.count, needs_token)
            for entry in page.files
        )
        next_link = next((link.url for link in page.link or () if link.relation == "next"), None)
        if not next_link:
            return list({file.url: file for file in files}.values())
        url = urljoin(url, next_link)
        limiter.add_next_url(url)


def _fetch_status_page(http: BulkHttpClient, url: str) -> InProgressStatus | _ManifestPage:
    def attempt_request() -> InProgressStatus | _ManifestPage:
        try:
            return http.request_once(url, _STATUS_HEADERS, _parse_status)
        except BulkError as error:
            # Treat throttling as an export in progress, not as a failed attempt.
            if error.status == 429 or (
                error.is_transient and (error.retry_after_seconds or 0) > MAX_BACKOFF_SECONDS
            ):
                return InProgressStatus(error.retry_after_seconds, "the server is busy")
            raise

    return retry_with_backoff(attempt_request, http.pause)


def _parse_status(response: requests.Response) -> InProgressStatus | _ManifestPage:
    if response.status_code == 202:
        progress = "".join(filter(str.isprintable, response.headers.get("X-Progress", "")[:100]))
        return InProgressStatus(parse_retry_after(response.headers), progress)
    try:
        return json.decode(response.content, type=_ManifestPage, strict=False)
    except DECODE_ERRORS:
        raise BulkError("the server's manifest cannot be read", 200, is_transient=True) from None


def delete_export(
    http: BulkHttpClient, status_url: str, report_progress: Callable[[str], None]
) -> None:
    """Deletes the export. Epic and Oracle refuse a new export while the previous one exists."""
    try:
        http.request_with_retries(status_url, _STATUS_HEADERS, lambda _: None, "DELETE")
    except BulkError as error:
        if error.status not in (404, 410):
            report_progress(f"The export could not be deleted from the server: {error}.")
