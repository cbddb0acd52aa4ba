"""Searches for the QuestionnaireResponses of an export that holds none.

Some servers cannot export them, and a self-harm answer may be filed nowhere else.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Raw, json

from cds_service.atomic_files import open_private_file
from cds_service.bulk_data.file_download import iter_resource_lines
from cds_service.bulk_data.http_client import BulkHttpClient
from cds_service.bulk_data.manifests import DataLoss
from cds_service.bulk_data.request_pool import OUTAGE_FAILURE_COUNT, map_requests
from cds_service.fhir.client.pages import Page, parse_search_page
from cds_service.fhir.client.pagination import Pager
from cds_service.fhir.client.searches import Search, is_unsupported
from cds_service.fhir.datatypes import to_relative_reference
from cds_service.fhir.decoding import decode
from cds_service.fhir.projections import SubjectProjection, TypeProjection
from cds_service.http.transport import FetchError
from cds_service.json_decoding import DECODE_ERRORS

_RESPONSE_TYPE = "QuestionnaireResponse"
_MAX_PATIENT_COUNT, _MAX_PAGE_COUNT = 50_000, 100
_LOSS_PREFIX = (
    f"The export holds no {_RESPONSE_TYPE} resources, so self-harm answers may be unseen:"
)


class ResponseSearchResult(NamedTuple):
    is_covered: bool | None
    """Whether a patient without a response is known to have none. None if undetermined."""
    losses: tuple[DataLoss, ...] = ()


def fetch_responses(
    http: BulkHttpClient, directory: Path, report_progress: Callable[[str], None]
) -> ResponseSearchResult:
    if any(map(bytes.strip, iter_resource_lines(directory, _RESPONSE_TYPE))):
        return ResponseSearchResult(None)
    patient_ids = list(dict.fromkeys(islice(_iter_patient_ids(directory), _MAX_PATIENT_COUNT + 1)))
    if not patient_ids:
        return ResponseSearchResult(None)
    if probe_result := _probe_server(http, patient_ids):
        return probe_result
    if len(patient_ids) > _MAX_PATIENT_COUNT:
        message = (
            f"{_LOSS_PREFIX} over {_MAX_PATIENT_COUNT:,} patients are too many "
            "to search one by one."
        )
        return ResponseSearchResult(False, (DataLoss(message, ""),))
    report_progress(
        f"Searching for {_RESPONSE_TYPE} resources, which the export lacks. "
        f"Patients: {len(patient_ids):,}"
    )
    failures: list[FetchError] = []

    results = map_requests(
        http, lambda patient_id: b"".join(_search_responses(http, patient_id)), patient_ids
    )
    with open_private_file(directory / f"{_RESPONSE_TYPE}.read.ndjson") as output:
        for patient_id, result in zip(patient_ids, results, strict=True):
            if isinstance(result, FetchError):
                failures.append(result)
                output.write(_encode_failure(patient_id))
            else:
                output.write(result)
    if not failures:
        return ResponseSearchResult(True)
    message = f"{_LOSS_PREFIX} patients whose search failed: {len(failures):,} ({failures[0]})."
    return ResponseSearchResult(True, (DataLoss(message, ""),))


def _encode_failure(patient_id: str) -> bytes:
    """Returns an OperationOutcome line, which the scan attributes to `patient_id` alone."""
    issue = {"severity": "error", "code": "processing", "diagnostics": f"Patient/{patient_id}"}
    return json.encode({"resourceType": "OperationOutcome", "issue": [issue]}) + b"\n"


def _iter_patient_ids(directory: Path) -> Iterator[str]:
    for line in iter_resource_lines(directory, "Patient"):
        # The scan reports malformed lines.
        with suppress(*DECODE_ERRORS):
            if patient_id := decode(line, TypeProjection).id:
                yield patient_id


def _probe_server(http: BulkHttpClient, patient_ids: list[str]) -> ResponseSearchResult | None:
    """Returns a result if the server has no responses or cannot search for them.

    Returns None if a search per patient is needed.
    """
    with suppress(FetchError):
        page = _fetch_page(http, f"{_RESPONSE_TYPE}?_count=1")
        return None if page.entry or page.total or page.next_url else ResponseSearchResult(True)
    for patient_id in patient_ids[:OUTAGE_FAILURE_COUNT]:
        try:
            _fetch_page(http, Search(_RESPONSE_TYPE).build_url(patient_id))
        except FetchError as error:
            if is_unsupported(error):
                continue
        return None
    return ResponseSearchResult(None)


def _fetch_page(http: BulkHttpClient, location: str) -> Page:
    return parse_search_page(http.fetch_fhir_json(location), _RESPONSE_TYPE, "the server")


def _search_responses(http: BulkHttpClient, patient_id: str) -> Iterator[bytes]:
    pager = Pager(_RESPONSE_TYPE, _MAX_PAGE_COUNT)
    url: str | None = f"{http.base}/{Search(_RESPONSE_TYPE).build_url(patient_id)}"
    while url:
        page = _fetch_page(http, url)
        pager.add_page(page)
        for entry in page.entry or ():
            if entry.resource and not _has_other_subject(entry.resource, patient_id):
                yield json.format(entry.resource, indent=-1) + b"\n"
        url = pager.resolve_next_url(http.base, relative_to=url)
    if pager.is_truncated:
        raise FetchError("the server counts more matches than it sent")


def _has_other_subject(raw: Raw, patient_id: str) -> bool:
    """Detects another patient's response, sent by a server that ignores the `patient` parameter."""
    with suppress(*DECODE_ERRORS):
        if (subject := decode(raw, SubjectProjection).subject) and subject.reference:
            return to_relative_reference(subject.reference) != f"Patient/{patient_id}"
    return False
