"""The JSON of `calls.inputs` in the card log, which `feedback explain` prints."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Self

from msgspec import Struct

from cds_service.domain import chart as domain_chart
from cds_service.domain import results
from cds_service.schema.chart import Chart, Draft
from cds_service.schema.course import Phase
from cds_service.schema.predictions import Prediction


class LoggedInputs(Struct, frozen=True):
    as_of: date
    phase: Phase
    predictions: dict[str, Prediction]
    """Those that have outputs, by model id."""
    drafts: tuple[Draft, ...]
    chart: Chart

    @classmethod
    def from_domain(
        cls,
        as_of: date,
        phase: Phase,
        predictions: Mapping[str, results.Prediction],
        drafts: Sequence[domain_chart.Draft],
        chart: domain_chart.Chart,
    ) -> Self:
        return cls(
            as_of=as_of,
            phase=phase,
            predictions={
                model_id: Prediction.from_domain(prediction)
                for model_id, prediction in predictions.items()
                if prediction.outputs
            },
            drafts=tuple(map(Draft.from_domain, drafts)),
            chart=Chart.from_domain(chart),
        )
