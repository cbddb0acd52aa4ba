"""The input of every drug safety check."""

from collections.abc import Iterable, Sequence
from datetime import date

from msgspec import Struct

from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart, Draft, Prescription
from cds_service.domain.course import Course


class SafetyContext(Struct, frozen=True):
    """A patient's current drugs and draft orders, with the chart that they are checked against."""

    content: Content
    as_of: date
    chart: Chart
    course: Course
    drafts: Sequence[Draft]

    @property
    def selected_drafts(self) -> list[Draft]:
        """The drafts to advise on: those selected, unless they stop a drug."""
        return [
            draft
            for draft in self.drafts
            if draft.is_selected
            and not (draft.prescription and draft.prescription.status != "active")
        ]

    @property
    def selected_drugs(self) -> list[Prescription]:
        """The drugs of `selected_drafts`."""
        return [draft.prescription for draft in self.selected_drafts if draft.prescription]

    @property
    def drafted_drugs(self) -> list[Prescription]:
        """The drugs of every draft, selected or not."""
        return [draft.prescription for draft in self.drafts if draft.prescription]

    @property
    def stopped_ingredients(self) -> set[str]:
        """The ingredients that a draft stops and no other draft renews."""
        drugs = self.drafted_drugs
        renewed_ingredients = {drug.ingredient for drug in drugs if drug.status == "active"}
        return {drug.ingredient for drug in drugs} - renewed_ingredients

    @property
    def confirmed_ingredients(self) -> set[str]:
        """The current drugs, except those only proposed. A draft of one of these is a refill."""
        proposals = {order.source for order in self.chart.prescriptions if order.kind == "proposal"}
        return {
            drug.ingredient
            for drug in self.course.current_drugs
            if not proposals.issuperset(drug.sources)
        }


def list_sources(drugs: Iterable[Prescription]) -> tuple[str, ...]:
    """Returns the sorted references of `drugs`, for `SafetyIssue.draft_sources`."""
    return tuple(sorted({drug.source for drug in drugs}))
