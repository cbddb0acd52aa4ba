"""Parses a FHIR response, and validates that it holds the requested resource type."""

from msgspec import Raw

from cds_service.fhir.decoding import decode
from cds_service.fhir.projections import TypeProjection
from cds_service.fhir.resources import Bundle, OperationOutcome
from cds_service.http.transport import FetchError
from cds_service.json_decoding import DECODE_ERRORS

MAX_ENTRY_COUNT = 100_000


class Page(Bundle):
    total: int | None = None

    def count_remaining_matches(
        self, previous_count: int | None = None, resource_type: str = ""
    ) -> int:
        """Returns `previous_count`, or `total` on the first page, minus this page's matches."""
        remaining_count = (self.total or 0) if previous_count is None else previous_count
        entries = self.entry or ()
        if remaining_count > 0 and resource_type.startswith("Medication"):
            # `total` does not count the Medications that `_include` adds.
            remaining_count += sum(_has_type(entry.resource, "Medication") for entry in entries)
        return remaining_count - len(entries)

    def has_match(self, resource_type: str) -> bool:
        entries = self.entry or ()
        return self.resource_type == resource_type or any(
            _has_type(entry.resource, resource_type) for entry in entries
        )


def _has_type(raw: Raw, resource_type: str) -> bool:
    try:
        return decode(raw, TypeProjection).resource_type == resource_type
    except DECODE_ERRORS:
        return False


def parse_page(raw: bytes | Raw, resource_type: str, sender: str) -> Page:
    """Returns one `resource_type` resource or a Bundle. Raises FetchError for anything else."""
    try:
        page = decode(raw, Page)
        if page.resource_type == "OperationOutcome":
            raise _build_outcome_error(decode(raw, OperationOutcome), sender)
    except DECODE_ERRORS:
        raise FetchError(f"what {sender} sent is not FHIR JSON") from None
    if page.resource_type == "Bundle":
        _check_entries(page, resource_type, sender)
    elif page.resource_type != resource_type:
        raise FetchError(f"{sender} sent another kind of resource")
    return page


def parse_search_page(raw: bytes, resource_type: str, sender: str) -> Page:
    """Returns a Bundle of `resource_type`. Raises FetchError for anything else."""
    page = parse_page(raw, resource_type, sender)
    if page.resource_type != "Bundle":
        raise FetchError(f"{sender} did not answer a search with a Bundle")
    return page


def _build_outcome_error(outcome: OperationOutcome, sender: str) -> FetchError:
    """Converts an OperationOutcome, which some servers send with status 200, to FetchError."""
    code = outcome.issue[0].code if outcome.issue else ""
    is_refusal = code in ("invalid", "required", "value", "code-invalid", "not-supported")
    return FetchError(f"{sender} could not fetch them", 400 if is_refusal else None, code)


def _check_entries(page: Page, resource_type: str, sender: str) -> None:
    """Raises FetchError if a Bundle without matches holds an error or another resource type.

    Otherwise a failed search, or a prefetch template of the wrong type, would look like an empty
    chart.
    """
    if len(page.entry or ()) > MAX_ENTRY_COUNT:
        raise FetchError(f"{sender} sent over {MAX_ENTRY_COUNT:,} entries in one Bundle")
    error = None
    for entry in page.entry or ():
        if not entry.resource:
            error = error or FetchError(f"{sender} sent entries without their resources")
            continue
        try:
            entry_type = decode(entry.resource, TypeProjection).resource_type
            if entry_type in (resource_type, "Bundle"):
                return
            if entry_type == "OperationOutcome":
                outcome = decode(entry.resource, OperationOutcome)
                if any(issue.severity in ("error", "fatal") for issue in outcome.issue):
                    error = _build_outcome_error(outcome, sender)
            elif entry_type not in ("Medication", "Questionnaire"):
                error = error or FetchError(f"{sender} sent another kind of resource")
        except DECODE_ERRORS:
            continue  # ChartReader reports the malformed entry
    if error:
        raise error
