"""Reads the Medications and Questionnaires that a chart's resources refer to."""

import re
import threading
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from cachetools import TTLCache

from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.client.concurrent_requests import RequestScheduler
from cds_service.fhir.client.fhir_client import FhirClient
from cds_service.fhir.client.pages import parse_page
from cds_service.fhir.client.searches import is_unsupported
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.http.transport import FetchError, is_under_base

MAX_REFERENCE_COUNT = 200
_RESPONSES_KEY = "questionnaireResponses"
# `..`, `_history` and `$export` are not ids: each would request other resources.
_ID_PATTERN = r"(?!_|\.+(?:/|\Z))[^/?#$%;]+"
_READ_LOCATION = re.compile(rf"(Medication|Questionnaire)/{_ID_PATTERN}(/_history/{_ID_PATTERN})?")

_questionnaire_cache: TTLCache[tuple[str, str], bytes] = TTLCache(
    32 * 2**20, ttl=3600, getsizeof=lambda raw: len(raw) + 1024
)
_questionnaire_cache_lock = threading.Lock()


def resolve_reference(reference: str, resource_type: str, base: str) -> str | None:
    """Returns the location, relative to `base`, that fetches a Medication or Questionnaire.

    `reference` is chart data, so it can select only a read of one `resource_type` on `base`, or a
    Questionnaire search by canonical URL. Any other reference returns None.
    """
    is_canonical = resource_type == "Questionnaire"
    url = path = reference.partition("|")[0] if is_canonical else reference
    if is_under_base(url, base):
        path = "/".join(url.split("/")[len(base.split("/")) :])
    match = _READ_LOCATION.fullmatch(path)
    if match and match[1] == resource_type:
        return path
    if is_canonical and url and not url.startswith("#"):
        return f"Questionnaire?url={quote(url, safe='')}"
    return None


class ReferenceFetcher:
    def __init__(
        self, reader: ChartReader, patient_id: str, client: FhirClient, scheduler: RequestScheduler
    ) -> None:
        self._reader, self._patient_id, self._scheduler = reader, patient_id, scheduler
        self._client, self._base = client, client.base
        self._medication_references: set[str] = set()
        self._questionnaire_locations: set[str] = set()
        self._draft_references = reader.find_missing_medications()

    def follow_medications(self) -> None:
        """Schedules Medication reads. A failed read is reported later as an unidentified drug."""
        new_references = self._reader.find_missing_medications() - self._medication_references
        ordered_references = sorted(
            new_references,
            key=lambda reference: (reference not in self._draft_references, reference),
        )
        remaining_count = MAX_REFERENCE_COUNT - len(self._medication_references)
        for reference in ordered_references[:remaining_count]:
            self._medication_references.add(reference)
            if location := resolve_reference(reference, "Medication", self._base):
                self._scheduler.schedule_request(location, self._add_medication, lambda _: None)

    def follow_questionnaires(self) -> None:
        for canonical in sorted(self._reader.find_missing_questionnaires(self._patient_id)):
            location = resolve_reference(canonical, "Questionnaire", self._base)
            if location is None or location in self._questionnaire_locations:
                continue
            self._questionnaire_locations.add(location)
            with _questionnaire_cache_lock:
                cached_body = _questionnaire_cache.get((self._base, location))
            if cached_body is not None:
                self._reader.add_resource(cached_body, _RESPONSES_KEY)
            elif len(self._questionnaire_locations) > MAX_REFERENCE_COUNT:
                self._report_questionnaire_error(FetchError("there are too many"))
            else:
                self._scheduler.schedule_request(
                    location,
                    partial(self._add_questionnaire, location),
                    self._report_questionnaire_error,
                )

    def _add_medication(self, raw: bytes) -> None:
        parse_page(raw, "Medication", "the FHIR server")
        self._reader.add_resource(raw, "medicationRequests")

    def _add_questionnaire(self, location: str, raw: bytes) -> None:
        page = parse_page(raw, "Questionnaire", "the FHIR server")
        if not (self._can_read_questionnaires() or page.has_match("Questionnaire")):
            raise FetchError("the access token has no scope for Questionnaire")
        self._reader.add_resource(raw, _RESPONSES_KEY)
        with _questionnaire_cache_lock, suppress(ValueError):  # larger than the whole cache
            _questionnaire_cache[self._base, location] = raw

    def _can_read_questionnaires(self) -> bool:
        return self._client.scopes.get_access("Questionnaire") == "full"

    def _report_questionnaire_error(self, error: FetchError) -> None:
        # A not-found error is equivalent to a search with no matches, so it is not a gap.
        if not is_unsupported(error):
            self._reader.report_gap(
                Gap(
                    _RESPONSES_KEY,
                    "partial",
                    GapReason.QUESTIONNAIRE_REQUEST_FAILED,
                    parameters=(str(error),),
                )
            )
