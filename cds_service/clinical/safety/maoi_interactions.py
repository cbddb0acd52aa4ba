"""Finds drugs that must not overlap with an MAOI, washout included."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from cds_service.clinical.medications.supplies import compute_latest_end
from cds_service.content.catalog import Content
from cds_service.domain.chart import Prescription
from cds_service.domain.findings.safety_issues import ExposureStatus

_UNCERTAIN_STATUSES = ("overdue", "undated")


class Exposure(NamedTuple):
    ingredient: str
    status: ExposureStatus
    """`overdue` is an active order past its end date, and `undated` a stop with no date."""
    first_day: date
    last_day: date | None
    """The last day on which the drug may be taken, or None if it has no end."""
    washout_days: int
    has_conflicting_dates: bool = False
    """True if `status` is `undated` because the order was written after its period of use."""

    @property
    def washout_end(self) -> date:
        return self.last_day + timedelta(self.washout_days) if self.last_day else date.max

    @property
    def is_certain(self) -> bool:
        return self.status not in _UNCERTAIN_STATUSES


def has_maoi_interaction(left_name: str, right_name: str, content: Content) -> bool:
    ingredients = content.ingredients[left_name], content.ingredients[right_name]
    is_relevant = all(
        ingredient.role not in ("augmenting", "stabiliser") for ingredient in ingredients
    )
    return (
        left_name != right_name
        and is_relevant
        and any(ingredient.drug_class == "MAOI" for ingredient in ingredients)
    )


def build_exposure(
    record: Prescription, content: Content, as_of: date, *, is_draft: bool
) -> Exposure:
    ingredient = content.ingredients[record.ingredient]
    washout_days = int(ingredient.maoi_washout_days or content.rule_values["maoi_washout_days"])
    first_day = max(record.start or as_of, as_of)
    status: ExposureStatus
    last_day: date | None
    has_conflicting_dates = False
    if is_draft and record.status == "stopped":
        first_day, last_day, status = as_of, max(record.end or as_of, as_of), "washout"
    elif is_draft:
        last_day, status = record.end and max(record.end, first_day), "draft"
    elif record.status != "active" or record.kind == "fill":
        last_day, ending = compute_latest_end(record, content, as_of)
        is_uncertain = ending in ("undated", "lapsed")
        is_entered_late = (
            record.kind == "order" and record.authored_date and record.authored_date > last_day
        )
        if record.authored_date and is_entered_late and last_day + timedelta(washout_days) <= as_of:
            # `authoredOn` is later than the period of use, and either date may be correct.
            last_day = record.authored_date
            has_conflicting_dates, is_uncertain = not is_uncertain, True
        status = "undated" if is_uncertain else "current" if last_day > as_of else "washout"
        first_day = as_of
    elif record.end and record.end < as_of:
        last_day, status = None, "overdue"
    else:
        # An active order never lapses here: a missed interaction is worse than a stale alert.
        last_day, status = record.end, "planned" if first_day > as_of else "current"
    return Exposure(
        record.ingredient, status, first_day, last_day, washout_days, has_conflicting_dates
    )


def find_conflicting_exposures(
    new_exposure: Exposure, exposures: Iterable[Exposure], content: Content
) -> Iterator[Exposure]:
    for candidate in exposures:
        is_overlapping = (
            candidate.first_day < new_exposure.washout_end
            and new_exposure.first_day < candidate.washout_end
        )
        if is_overlapping and has_maoi_interaction(
            new_exposure.ingredient, candidate.ingredient, content
        ):
            yield candidate


def list_chart_exposures(
    records: Sequence[Prescription], content: Content, as_of: date
) -> list[Exposure]:
    """Returns the exposure that lasts longest for each ingredient, status and first day."""
    longest_by_key: dict[tuple[str, ExposureStatus, date], Exposure] = {}
    for record in records:
        drug_exposure = build_exposure(record, content, as_of, is_draft=False)
        key = drug_exposure.ingredient, drug_exposure.status, drug_exposure.first_day
        if key not in longest_by_key or drug_exposure.washout_end > longest_by_key[key].washout_end:
            longest_by_key[key] = drug_exposure
    return list(longest_by_key.values())
