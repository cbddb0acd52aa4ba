"""Reads what an OperationOutcome says about the completeness of a search result."""

from collections.abc import Iterator

from cds_service.content.terminology import Site
from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.resources import OperationOutcome

# FHIR R4's IssueType: `security` and `transient` with their children, and `too-costly`.
_WITHHELD_ISSUE_CODES = frozenset(
    {"security", "login", "unknown", "expired", "forbidden", "suppressed"}
)
_INTERRUPTED_ISSUE_CODES = frozenset(
    {"transient", "lock-error", "no-store", "exception", "timeout", "incomplete", "throttled"}
    | {"too-costly"}
)


def read_outcome_gaps(outcome: OperationOutcome, source_key: str, site: Site) -> Iterator[Gap]:
    """Yields the gaps in `outcome`, without the server's text, which can hold patient data."""
    for issue in outcome.issue:
        is_error = issue.severity in ("error", "fatal")
        codes = [coding.code for coding in issue.details.coding] if issue.details else []
        expected_codes = [code for code in (*codes, issue.code) if code in site.expected_notices]
        routine_codes = [code for code in codes if code in site.routine_notices]
        if not is_error and (notice_codes := expected_codes or routine_codes):
            yield Gap(
                source_key,
                "partial",
                GapReason.SERVER_NOTICE,
                parameters=(notice_codes[0],),
                notice="expected" if expected_codes else "routine",
            )
        elif issue.code in _WITHHELD_ISSUE_CODES:
            yield Gap(source_key, "partial", GapReason.RESULTS_WITHHELD)
        elif is_error or issue.code in _INTERRUPTED_ISSUE_CODES:
            yield Gap(source_key, "partial", GapReason.RESULTS_INCOMPLETE)
