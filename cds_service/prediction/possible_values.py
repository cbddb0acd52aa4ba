"""Checks that model input values are possible, for the calculator, the API and `score`."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cds_service.content.catalog import Content
from cds_service.content.instruments import ROUNDING_TOLERANCE, Instrument, Scale
from cds_service.prediction.blocks import Array


class StatedTotal(NamedTuple):
    """A stated total or subscale, and the bounds that its items set, for each row."""

    name: str
    stated: Array
    low: Array
    high: Array

    @property
    def is_too_low(self) -> NDArray[np.bool_]:
        return self.stated < self.low - ROUNDING_TOLERANCE

    @property
    def is_too_high(self) -> NDArray[np.bool_]:
        return self.stated > self.high + ROUNDING_TOLERANCE

    def describe_bounds(self, index: int = 0) -> str:
        low, high = round(self.low[index], 1), round(self.high[index], 1)
        return f"The items give {low:g}" if low == high else f"The items allow {low:g} to {high:g}"


def is_integer_input(name: str, content: Content) -> bool:
    """Returns True for an item, a sum of items, a count or a rating. An age can be 45.5."""
    spec = content.all_inputs[name]
    if slot := content.scored_slots.get(spec.same_as or name):
        _, part, instrument = slot
        return not (part in instrument.scales and instrument.scales[part].weights)
    return spec.integer


def find_stated_totals(columns: Mapping[str, Array], content: Content) -> Iterator[StatedTotal]:
    """Yields each input that is a scale with an item in `columns`. NaN means unknown.

    Items must already be integers within their range.
    """
    name_by_slot = {
        content.slot_by_internal_code[name]: name
        for name in columns
        if name in content.slot_by_internal_code
    }
    for slot, name in name_by_slot.items():
        if slot not in content.scored_slots:
            continue
        instrument_id, part, instrument = content.scored_slots[slot]
        if scale := instrument.scales.get(part):
            items = {
                item: columns[name_by_slot[f"{instrument_id}.{item}"]]
                for item in scale.items
                if f"{instrument_id}.{item}" in name_by_slot
            }
            if items:
                low, high = (
                    _compute_bound(instrument, scale, items, bound_index) for bound_index in (0, -1)
                )
                yield StatedTotal(name, columns[name], low, high)


def find_patient_stated_totals(
    values: Mapping[str, float], content: Content
) -> Iterator[StatedTotal]:
    return find_stated_totals({name: np.array([value]) for name, value in values.items()}, content)


def _compute_bound(
    instrument: Instrument, scale: Scale, items: Mapping[str, Array], bound_index: int
) -> Array:
    """Returns the scale's minimum (`bound_index` 0) or maximum (-1) over its unknown items."""

    def get_points(item: str) -> Array:
        low, high = map(int, instrument.ranges[item])
        answers = range(low, high + 1)
        base_points = answers[::-1] if item in instrument.reversed else answers
        recoded_points = instrument.recode.get(item, {})
        points = [
            recoded_points.get(answer, point_value)
            for answer, point_value in zip(answers, base_points, strict=True)
        ]
        weights = scale.weights.get(item)
        item_scores = [weights[point_value - low] for point_value in points] if weights else points
        lookup = np.array([*item_scores, sorted(item_scores)[bound_index]], dtype=np.float64)
        if item not in items:
            return lookup[-1:]
        # fmin turns NaN into the last index.
        return lookup.take(np.fmin(items[item] - low, len(item_scores)).astype(np.intp))

    groups = (*scale.groups, *((item,) for item in scale.weights))
    maxima = [reduce(np.maximum, map(get_points, group)) for group in groups]
    return sum(sorted(maxima, key=len), np.array([scale.constant], dtype=np.float64))
