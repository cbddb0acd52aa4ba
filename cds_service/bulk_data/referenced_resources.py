"""Fetches the Medications and Questionnaires that an export references but does not contain."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import json

from cds_service.atomic_files import open_private_file
from cds_service.bulk_data.file_download import iter_resource_lines
from cds_service.bulk_data.http_client import BulkHttpClient
from cds_service.bulk_data.manifests import DataLoss
from cds_service.bulk_data.request_pool import map_requests
from cds_service.fhir.client.pages import parse_page
from cds_service.fhir.client.references import resolve_reference
from cds_service.fhir.client.searches import is_unsupported
from cds_service.fhir.datatypes import Element, Reference
from cds_service.fhir.decoding import decode
from cds_service.http.transport import FetchError
from cds_service.json_decoding import DECODE_ERRORS

_MAX_REFERENCE_COUNT = 50_000


class _ReferringResource(Element):
    medication_reference: Reference | None = None
    questionnaire: str = ""


def fetch_references(
    http: BulkHttpClient, directory: Path, report_progress: Callable[[str], None]
) -> list[DataLoss]:
    losses = []
    for resource_type, referrer_pattern in (
        ("Medication", "Medication?*"),  # MedicationRequest and MedicationStatement
        ("Questionnaire", "QuestionnaireResponse"),
    ):
        if any(path.stat().st_size for path in directory.glob(f"{resource_type}.*")):
            continue
        locations: set[str] = set()
        for location in _iter_locations(
            iter_resource_lines(directory, referrer_pattern), resource_type, http.base
        ):
            if len(locations) <= _MAX_REFERENCE_COUNT:
                locations.add(location)
        if locations:
            report_progress(
                f"Reading {resource_type} resources that the export lacks: {len(locations):,}"
            )
            failure_summary = _download_resources(
                http, resource_type, sorted(locations), directory / f"{resource_type}.read.ndjson"
            )
            # A search outside the token's scopes may succeed and find nothing.
            if not failure_summary and http.get_latest_scopes().get_access(resource_type) != "full":
                failure_summary = "any outside the access token's scopes"
            if failure_summary:
                subject = f"{resource_type} resources that the export names"
                losses.append(
                    DataLoss(
                        f"{subject}, and that could not be read: {failure_summary}.", resource_type
                    )
                )
    return losses


def _iter_locations(lines: Iterator[bytes], resource_type: str, base: str) -> Iterator[str]:
    for line in lines:
        try:
            resource = decode(line, _ReferringResource)
        except DECODE_ERRORS:
            continue
        medication_reference = (
            resource.medication_reference.reference if resource.medication_reference else ""
        )
        reference = (
            medication_reference if resource_type == "Medication" else resource.questionnaire
        )
        if location := resolve_reference(reference, resource_type, base):
            # An export holds the current version of each resource.
            yield location.partition("/_history/")[0]


def _download_resources(
    http: BulkHttpClient, resource_type: str, locations: list[str], path: Path
) -> str:
    """Writes the resources to `path`. Returns the failure count and cause, or "" if none failed."""

    def fetch_line(location: str) -> bytes:
        try:
            body = http.fetch_fhir_json(location)
            parse_page(body, resource_type, "the server")
            return json.format(body, indent=-1) + b"\n"
        except DECODE_ERRORS:
            raise FetchError("the server's answer is not JSON") from None
        except FetchError as error:
            # A resource that the server lacks is not a failure, as in a hook call.
            if is_unsupported(error) or error.status == 410:
                return b""
            raise

    failures: list[FetchError] = []
    with open_private_file(path) as output:
        for result in map_requests(http, fetch_line, locations[:_MAX_REFERENCE_COUNT]):
            if isinstance(result, FetchError):
                failures.append(result)
            else:
                output.write(result)
    unread_count = len(failures) + len(locations[_MAX_REFERENCE_COUNT:])
    if not unread_count:
        return ""
    return (
        f"{unread_count:,} ({failures[0]})"
        if failures
        else f"all after the first {_MAX_REFERENCE_COUNT:,}"
    )
