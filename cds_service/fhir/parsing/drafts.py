"""Reads the unsigned orders of an order hook."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from cds_service.domain.chart import DRAFT_RESOURCE, Draft, Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.decoding import PARSE_ERRORS
from cds_service.fhir.parsing.conditions.parser import read_request
from cds_service.fhir.parsing.medications.ingredients import UnknownDrugError
from cds_service.fhir.parsing.medications.parser import PrescriptionParser
from cds_service.fhir.resources import MedicationRequest, ServiceRequest

DraftOrder = MedicationRequest | ServiceRequest
DraftsResult = tuple[tuple[Draft, ...], list[Gap]]
MALFORMED_DRAFT = Gap(
    "medicationRequests", "unreadable", GapReason.MALFORMED_DRAFT, resource=DRAFT_RESOURCE
)
_UNPARSED_DRAFT = replace(MALFORMED_DRAFT, kind="unrecognised")
_STOP_STATUSES = frozenset({"stopped", "cancelled", "on-hold"})


def read_drafts(
    orders: Iterable[tuple[str, DraftOrder]],
    selected_sources: Collection[str] | None,
    parser: PrescriptionParser,
) -> DraftsResult:
    """Returns the mapped drafts, and gaps for the orders that could not be read.

    If `selected_sources` is None, every order is selected.
    """
    drafts: set[Draft] = set()
    is_selected_by_gap: dict[Gap, bool] = {}
    for source, order in orders:
        is_selected = selected_sources is None or source in selected_sources
        try:
            drafts.update(_read_order(order, source, is_selected, parser))
        except UnknownDrugError as error:
            gap = replace(
                _UNPARSED_DRAFT,
                reason=GapReason.UNREAD_DRAFT,
                cause=error.reason,
                parameters=error.parameters,
            )
            is_selected_by_gap[gap] = is_selected or is_selected_by_gap.get(gap, False)
        except PARSE_ERRORS:
            is_selected_by_gap[_UNPARSED_DRAFT] = True
            if isinstance(order, MedicationRequest):
                drafts.update(
                    Draft(source, is_selected, prescription)
                    for prescription in parser.parse_undated_record(order, source)
                )
    # An unreadable order that is not selected matters only if a mapped order is selected.
    has_selected_draft = any(draft.is_selected for draft in drafts)
    gaps = [
        gap
        for gap, is_selected in sorted(is_selected_by_gap.items())
        if is_selected or has_selected_draft
    ]
    return tuple(sorted(drafts, key=repr)), gaps


def _read_order(
    order: DraftOrder, source: str, is_selected: bool, parser: PrescriptionParser
) -> Iterator[Draft]:
    if isinstance(order, ServiceRequest):
        if request := read_request(order, source, parser.content, parser.calendar):
            is_questionnaire = request.group in parser.content.instruments
            yield Draft(source, is_selected and not is_questionnaire, procedure=request)
    elif order.status != "entered-in-error":
        is_stop_order = order.do_not_perform or order.status in _STOP_STATUSES
        # Signing makes the draft an order, whatever its current `intent`.
        for prescription in parser.parse_record(replace(order, intent="order"), source):
            yield Draft(
                source,
                is_selected,
                replace(prescription, status="stopped" if is_stop_order else "active"),
            )
