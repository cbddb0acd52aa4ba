"""Builds the bar chart of a predicted score, rounded to whole points as on the cards."""

from typing import NamedTuple

from cds_service.advice.rendering.formatting import format_range, round_score
from cds_service.content.instruments import Instrument
from cds_service.content.models import Model
from cds_service.domain.results import Prediction

_ARM_LABELS = {"cbt": "After CBT", "medication": "After medication"}
_AXIS_STEP = 10


class ScoreBar(NamedTuple):
    label: str
    low: int
    high: int
    is_highlighted: bool

    @property
    def text(self) -> str:
        return format_range(self.low, self.high)


class ScoreChart(NamedTuple):
    instrument_name: str
    bars: list[ScoreBar]
    axis_max: float
    threshold: float | None
    threshold_label: str


def build_score_chart(
    model: Model, prediction: Prediction, instrument: Instrument, latest_total: int | None
) -> ScoreChart:
    max_score = instrument.ranges["total"][1]

    def build_bar(label: str, output_name: str, is_highlighted: bool) -> ScoreBar:
        result = prediction.outputs[output_name]
        low, high = (round_score(bound, max_score) for bound in (result.low, result.high))
        return ScoreBar(label, low, high, is_highlighted)

    primary_name, primary_result = next(iter(prediction.outputs.items()))
    threshold: float | None = None
    threshold_label = ""
    if model.choice:
        recommendation = model.choice.recommend_treatment(primary_result.low, primary_result.high)
        bars = [
            build_bar(label, arm, recommendation in (arm, "either", None))
            for arm, label in _ARM_LABELS.items()
        ]
        if instrument.tracking:
            threshold = instrument.tracking.remission_below - 1
            threshold_label = f"remission, {threshold:g} or less"
    else:
        bars = [build_bar("Over follow-up", primary_name, is_highlighted=True)]
        if latest_total is not None:
            bars.insert(0, ScoreBar("Now", latest_total, latest_total, is_highlighted=False))
            if model.card and (warning_increase := model.card.warn_from):
                threshold = min(latest_total + warning_increase, max_score)
                threshold_label = (
                    f"{warning_increase:g} points above now, from which to consider maintenance"
                )
    max_value = max(threshold or 0, _AXIS_STEP, *(bar.high for bar in bars))
    return ScoreChart(
        instrument.name,
        bars,
        min((max_value // _AXIS_STEP + 1) * _AXIS_STEP, max_score),
        threshold,
        threshold_label,
    )
