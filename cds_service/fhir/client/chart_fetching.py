"""Loads a chart's resources from prefetch, and from the FHIR server for keys that it omits."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from cachetools import TTLCache
from msgspec import Raw

from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import (
    OPTIONAL_SOURCES,
    PREFETCH_TYPES,
    SUPPLEMENTARY_SOURCES,
)
from cds_service.fhir.client.concurrent_requests import RequestScheduler
from cds_service.fhir.client.fetch_gaps import NotPrefetchedError, build_fetch_gap
from cds_service.fhir.client.fhir_client import FhirClient
from cds_service.fhir.client.pages import Page, parse_page, parse_search_page
from cds_service.fhir.client.pagination import Pager
from cds_service.fhir.client.references import ReferenceFetcher
from cds_service.fhir.client.scope_gaps import find_scope_gap
from cds_service.fhir.client.searches import (
    Search,
    build_patient_url,
    build_searches,
    get_requested_keys,
    is_refusal,
    is_unsupported,
)
from cds_service.fhir.parsing.patient_merges import UNREAD_SURVIVOR
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.http.transport import FetchError

MAX_PAGE_COUNT = 50
WaitContextFactory = Callable[[], AbstractContextManager[object]]
_NULL = Raw(b"null")
_SERVER_NAME = "the FHIR server"
_MAX_MERGED_RECORDS = 3
_FHIR_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
# A patient-scoped token seldom covers a retired id, and most EHRs move that id's resources.
_REFUSED_RETIRED_RECORD = Gap(
    "mergedRecords", "unavailable", GapReason.RETIRED_RECORD_REFUSED, notice="routine"
)
_FAILED_RETIRED_RECORD = Gap("mergedRecords", "partial", GapReason.RETIRED_RECORD_INCOMPLETE)

_refusal_cache: TTLCache[tuple[str, Search], FetchError | None] = TTLCache(4096, ttl=600)
"""Maps (base, search) to its refusal, or None on success, so later calls skip refused searches."""
_refusal_cache_lock = threading.Lock()


def fetch_chart_resources(
    reader: ChartReader,
    patient_id: str,
    keys: Sequence[str],
    prefetch: Mapping[str, Raw],
    client: FhirClient | None,
    wait_context: WaitContextFactory = nullcontext,
    *,
    observation_categories: tuple[str, ...],
) -> None:
    """Adds the resources for `keys` to `reader`, and reports a Gap for each incomplete source.

    `wait_context` is entered only if a request to the server is needed. It may raise FetchError to
    cancel the requests.
    """
    reader.base_url = client.base if client else reader.base_url
    record_fetcher = (
        _RecordFetcher(reader, patient_id, client, observation_categories) if client else None
    )
    _fetch_patient_record(reader, keys, prefetch, record_fetcher, wait_context)
    merged_ids = sorted(reader.get_merged_ids(patient_id) - {patient_id})
    for index, merged_id in enumerate(merged_ids):
        # A server need not move a merged record's resources, nor search both ids.
        gap_count = len(reader.gaps)
        can_fetch = index < _MAX_MERGED_RECORDS and _FHIR_ID.fullmatch(merged_id)
        record_fetcher = (
            _RecordFetcher(reader, merged_id, client, observation_categories)
            if client and can_fetch
            else None
        )
        _fetch_patient_record(reader, keys, {}, record_fetcher, wait_context)
        gaps = [gap for gap in reader.gaps[gap_count:] if not gap.is_notice]
        del reader.gaps[gap_count:]
        if gaps and merged_id not in reader.find_survivors():
            reader.report_gap(UNREAD_SURVIVOR)
        elif any(gap.source != "patient" for gap in gaps):
            is_refused = record_fetcher is None or record_fetcher.is_patient_denied
            reader.report_gap(_REFUSED_RETIRED_RECORD if is_refused else _FAILED_RETIRED_RECORD)


def _fetch_patient_record(
    reader: ChartReader,
    keys: Sequence[str],
    prefetch: Mapping[str, Raw],
    record_fetcher: _RecordFetcher | None,
    wait_context: WaitContextFactory,
) -> None:
    requested_keys = get_requested_keys(keys, reader.content)
    for key in PREFETCH_TYPES:
        try:
            pager = _add_prefetched_resources(reader, key, prefetch.get(key))
        except FetchError as error:
            if record_fetcher and key in requested_keys:
                record_fetcher.fetch_source(key)
            elif key in reader.content.site.absent_sources:
                reader.report_gap(
                    Gap(key, "unavailable", GapReason.DECLARED_ABSENT, notice="expected")
                )
            elif key in keys or key in prefetch:
                is_routine = key in SUPPLEMENTARY_SOURCES and key not in prefetch
                reader.report_gap(_build_unavailable_gap(key, error, is_routine=is_routine))
            elif key not in OPTIONAL_SOURCES:
                reader.report_gap(Gap(key, "unavailable", GapReason.NOT_LISTED, notice="routine"))
            elif key == "surveyObservations" and SUPPLEMENTARY_SOURCES.isdisjoint(prefetch):
                # The EHR uses older prefetch templates, whose Observation search is by code.
                reader.report_gap(Gap(key, "unavailable", GapReason.NOT_SENT, notice="expected"))
            continue
        if pager and record_fetcher:
            record_fetcher.fetch_next_page(key, pager)
        elif pager:
            reader.report_gap(Gap(key, "partial", GapReason.SEARCH_PAGES_REMAIN))
    if record_fetcher:
        record_fetcher.run_requests(wait_context)


def _build_unavailable_gap(key: str, error: FetchError, *, is_routine: bool) -> Gap:
    return build_fetch_gap(key, "unavailable", error, notice="routine" if is_routine else "")


def _add_prefetched_resources(reader: ChartReader, key: str, raw: Raw | None) -> Pager | None:
    """Returns a Pager if the prefetched Bundle has a next page."""
    if raw is None:
        raise NotPrefetchedError
    if raw == _NULL:
        return None
    page = parse_page(raw, PREFETCH_TYPES[key], "the EHR")
    pager = _create_pager(key)
    _add_page(reader, key, page, raw, pager)
    return pager if pager.next_link else None


def _create_pager(key: str) -> Pager:
    return Pager(PREFETCH_TYPES[key], MAX_PAGE_COUNT)


def _add_page(reader: ChartReader, key: str, page: Page, raw: bytes | Raw, pager: Pager) -> None:
    pager.add_page(page)
    if page.resource_type != "Bundle":
        reader.add_resource(raw, key)
        return
    reader.add_bundle(page, key)
    if pager.is_truncated:
        reader.report_gap(Gap(key, "partial", GapReason.SEARCH_BELOW_TOTAL))


class _RecordFetcher:
    """Fetches one patient id's resources. Each response schedules its own follow-up requests."""

    def __init__(
        self, reader: ChartReader, patient_id: str, client: FhirClient, categories: tuple[str, ...]
    ) -> None:
        self._reader, self._patient_id, self._base = reader, patient_id, client.base
        self._categories = categories
        self._client, self._scheduler = client, RequestScheduler(client)
        self._reference_fetcher = ReferenceFetcher(reader, patient_id, client, self._scheduler)
        self._searched_keys: list[str] = []
        self._has_matches: dict[str, bool] = {}
        """For each key with a response, whether the server sent a resource of that key's type."""
        self._errors: dict[Search, FetchError | None] = {}

    @property
    def is_patient_denied(self) -> bool:
        """Whether every search was denied, as opposed to succeeding or failing transiently."""
        return all(
            error and (is_refusal(error) or error.status in (401, 410))
            for error in self._errors.values()
        )

    def fetch_source(self, key: str) -> None:
        if key == "patient":
            self._scheduler.schedule_request(
                build_patient_url(self._patient_id),
                partial(self._handle_page, key, _create_pager(key)),
                lambda error: self._reader.report_gap(build_fetch_gap(key, "unavailable", error)),
            )
            return
        self._searched_keys.append(key)
        for search in build_searches(key, self._reader.content, self._categories):
            self._start_search(key, search)

    def fetch_next_page(self, key: str, pager: Pager) -> None:
        def report_error(error: FetchError) -> None:
            self._reader.report_gap(build_fetch_gap(key, "partial", error))

        try:
            if url := pager.resolve_next_url(self._base):
                self._scheduler.schedule_request(
                    url, partial(self._handle_page, key, pager), report_error
                )
        except FetchError as error:
            report_error(error)

    def run_requests(self, wait_context: WaitContextFactory) -> None:
        self._reference_fetcher.follow_medications()
        self._reference_fetcher.follow_questionnaires()
        if not self._scheduler.has_work:
            return
        try:
            with wait_context():
                self._scheduler.run_requests()
        except FetchError as error:
            self._scheduler.cancel_requests(error)
        gaps, scopes = set(), self._client.scopes
        for key in self._searched_keys:
            for search in build_searches(key, self._reader.content, self._categories):
                self._cache_outcome(search)
                gaps.add(self._find_gap(key, search))
        for key, has_matches in self._has_matches.items():
            # The Patient is read by id, so it is either complete or already reported as missing.
            if key != "patient":
                has_matches |= key not in self._searched_keys  # its first page was prefetched
                gaps.add(find_scope_gap(key, scopes, self._categories, has_matches=has_matches))
        for gap in sorted(filter(None, gaps)):
            self._reader.report_gap(gap)

    def _find_gap(self, key: str, search: Search) -> Gap | None:
        if failure := self._find_error(search):
            if self._has_partial_result(search):
                return Gap(key, "partial", GapReason.CODE_SEARCH_REFUSED)
            if key == "questionnaireResponses" and is_unsupported(failure):
                return Gap(key, "unavailable", GapReason.UNSUPPORTED_TYPE)
            is_routine = key in SUPPLEMENTARY_SOURCES and is_refusal(failure)
            return _build_unavailable_gap(key, failure, is_routine=is_routine)
        if self._has_final_status(403, search):
            return Gap(key, "partial", GapReason.SEARCH_FORBIDDEN)
        if self._has_final_status(404, search):
            return Gap(key, "partial", GapReason.SEARCH_NOT_FOUND, notice="routine")
        return None

    def _start_search(self, key: str, search: Search) -> None:
        if search in self._errors:
            return
        self._errors[search] = None
        with _refusal_cache_lock:
            is_uncached = (self._base, search) not in _refusal_cache
            cached_refusal = _refusal_cache.get((self._base, search))
        handle_error = partial(self._handle_search_error, key, search)
        if cached_refusal:
            handle_error(cached_refusal)
        else:
            location = search.build_url(self._patient_id)
            self._scheduler.schedule_request(
                location, partial(self._handle_page, key, _create_pager(key)), handle_error
            )
        if is_uncached and search.has_optional_parameters:
            # Send the fallback in parallel, so that a refusal costs no extra round trip.
            self._scheduler.schedule_speculative_request(
                search.replacements[0].build_url(self._patient_id)
            )

    def _handle_search_error(self, key: str, search: Search, error: FetchError) -> None:
        self._errors[search] = error
        if is_refusal(error):
            for fallback in search.fallbacks:
                self._start_search(key, fallback)

    def _handle_page(self, key: str, pager: Pager, raw: bytes) -> None:
        parse_body = parse_page if key == "patient" else parse_search_page
        page = parse_body(raw, PREFETCH_TYPES[key], _SERVER_NAME)
        _add_page(self._reader, key, page, raw, pager)
        self._has_matches[key] = self._has_matches.get(key) or page.has_match(PREFETCH_TYPES[key])
        self.fetch_next_page(key, pager)
        if key.startswith("medication"):
            self._reference_fetcher.follow_medications()
        elif key == "questionnaireResponses":
            self._reference_fetcher.follow_questionnaires()

    def _find_error(self, search: Search) -> FetchError | None:
        error = self._errors[search]
        if error and is_refusal(error) and search.replacements:
            error = next(filter(None, map(self._find_error, search.replacements)), None)
        return None if error is None or search.is_empty_result(error) else error

    def _has_final_status(self, status: int, search: Search) -> bool:
        """Checks whether a final fallback failed with `status`, even if that means no matches."""
        if self._is_refused(search) and search.replacements:
            return any(self._has_final_status(status, fallback) for fallback in search.replacements)
        error = self._errors[search]
        return bool(error and error.status == status)

    def _has_partial_result(self, search: Search) -> bool:
        """Returns whether `search` was refused, but its `partial_fallbacks` succeeded."""
        if not self._is_refused(search):
            return False
        if search.partial_fallbacks:
            return not any(map(self._find_error, search.partial_fallbacks))
        return any(map(self._has_partial_result, search.replacements))

    def _cache_outcome(self, search: Search) -> None:
        """Caches whether the server accepts `search`.

        A refusal is cached only if a fallback succeeded, since otherwise the patient or the token
        may have caused it.
        """
        error, refusal = self._errors[search], None
        if error:
            if not is_refusal(error) or error.status == 403 or not self._has_succeeded(search):
                return
            # Copy the error, because the original's traceback references the chart.
            refusal = FetchError(str(error), error.status, error.issue)
            for fallback in search.fallbacks:
                self._cache_outcome(fallback)
        with _refusal_cache_lock:
            # Do not renew a cached refusal: it must expire so that the search is tried again.
            if not _refusal_cache.get((self._base, search)):
                _refusal_cache[self._base, search] = refusal

    def _has_succeeded(self, search: Search) -> bool:
        if self._is_refused(search):
            return any(map(self._has_succeeded, search.fallbacks))
        return self._errors[search] is None

    def _is_refused(self, search: Search) -> bool:
        error = self._errors[search]
        return bool(error and is_refusal(error))
