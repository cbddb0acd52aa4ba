"""The `instruments` section of the mappings."""

from collections.abc import Mapping
from functools import cached_property

from cds_service.content.base import ContentKeyError, ContentSchema, require_known_name

ROUNDING_TOLERANCE = 0.5
"""The allowed difference between a stated and a computed score, since SF-12s are rounded."""


class Scale(ContentSchema):
    """A total or subscale. With neither `sum` nor `weights`, only a stated value is accepted."""

    range: tuple[float, float]
    sum: tuple[str | tuple[str, ...], ...] = ()
    """Items to add; a nested list adds its highest item."""
    constant: float = 0
    weights: dict[str, tuple[float, ...]] = {}
    """Maps an item to the weight of each answer, lowest answer first."""

    @cached_property
    def groups(self) -> tuple[tuple[str, ...], ...]:
        return tuple((part,) if isinstance(part, str) else part for part in self.sum)

    @cached_property
    def items(self) -> frozenset[str]:
        return frozenset(self.weights).union(*self.groups)

    def sum_points(self, points: Mapping[str, float]) -> float:
        """Returns the total of the items in `sum`, counting a missing item as 0."""
        total: float = 0
        for part in self.sum:
            if isinstance(part, str):
                total += points.get(part, 0)
            else:
                total += max([points.get(item, 0) for item in part])
        return total


class Tracking(ContentSchema):
    remission_below: int
    episode_from: int
    worsening_by: int | None = None
    declares_remission: bool = True
    """False for a screen: a total under `remission_below` is then only a negative screen."""
    source: str


class SelfHarmItems(ContentSchema):
    items: tuple[str, ...]
    negative_needs: tuple[str, ...] = ()
    """The items that must all be answered 0 for a negative; by default, `items`."""
    urgent: tuple[str, ...] = ()
    """Items that show intent, a plan or recent behaviour."""
    dedicated: bool = False
    """True if the whole instrument assesses suicide risk."""


class Instrument(ContentSchema):
    name: str
    source: str
    items: int = 0
    item_range: tuple[int, int] = (0, 3)
    item_ranges: dict[str, tuple[int, int]] = {}
    recode: dict[str, dict[int, int]] = {}
    reversed: frozenset[str] = frozenset()
    either: tuple[tuple[str, str], ...] = ()
    """Pairs of opposite items, of which one may be blank."""
    scales: dict[str, Scale] = {}
    higher_is_better: bool = False
    bands: dict[int, str] = {}
    tracking: Tracking | None = None
    screen_from: int | None = None
    self_harm: SelfHarmItems | None = None
    shares_items_with: str | None = None
    lookalike_items: frozenset[str] = frozenset()
    """A form with exactly these items is a different instrument that reuses their codes."""
    wording: dict[str, str] = {}
    """Words that identify an uncoded item. Set only for freely reproducible instruments."""

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The valid values of every item and scale."""
        numbered_ranges = {str(number): self.item_range for number in range(1, self.items + 1)}
        return {
            **numbered_ranges,
            **self.item_ranges,
            **{name: scale.range for name, scale in self.scales.items()},
        }

    def get_severity_band(self, total: float) -> str | None:
        reached_thresholds = [threshold for threshold in self.bands if threshold <= total]
        return self.bands[max(reached_thresholds)] if reached_thresholds else None

    def check_references(self, *path: str) -> None:
        items_by_key = {
            "reversed": self.reversed,
            "recode": self.recode.keys(),
            "either": {*pair for pair in self.either},
            "wording": self.wording.keys(),
            "self_harm": self.self_harm.items if self.self_harm else (),
            "scales": {*scale.items for scale in self.scales.values()},
        }
        for key, items in items_by_key.items():
            for item in items:
                require_known_name(item, self.ranges, "item", *path, key)
        for name, scale in self.scales.items():
            for item, weights in scale.weights.items():
                low, high = self.ranges[item]
                if len(weights) != high - low + 1:
                    raise ContentKeyError(
                        (*path, "scales", name, "weights", item),
                        f"give one weight for each answer from {low:g} to {high:g}.",
                    )
