"""Detects the most common chart, which never has a row: one with only negative screen totals."""

from functools import cache

from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart
from cds_service.domain.values import Interval


def can_skip_assessment(chart: Chart, content: Content) -> bool:
    """Returns True only if `assess` would give the phase `none` and no finding for any `as_of`."""
    if chart.diagnoses or chart.prescriptions or chart.gaps:
        return False
    if chart.text_diagnoses or chart.text_answers:
        return False
    max_negative_totals = _get_max_negative_totals(content)
    return all(
        answer.slot in max_negative_totals
        and isinstance(answer.value, Interval)
        and answer.value.high <= max_negative_totals[answer.slot]
        for answer in chart.answers
    )


@cache
def _get_max_negative_totals(content: Content) -> dict[str, float]:
    """Maps each screening instrument's `total` slot to the highest total that screens negative.

    Instruments that ask about self-harm or track severity are excluded.
    """
    return {
        f"{key}.total": instrument.screen_from - 1
        for key, instrument in content.instruments.items()
        if instrument.screen_from is not None
        and not instrument.self_harm
        and not instrument.tracking
    }
