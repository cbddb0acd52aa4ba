"""Splits a model into blocks of interacting inputs, and evaluates a block on a grid.

The blocks are additive, so the model's extremes are the sums of the blocks' extremes.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from cds_service.content.inputs import Input
from cds_service.content.models import Feature, Model

Array = NDArray[np.float64]
"""An input's values: numbers, or level indexes for a choice."""


@dataclass(frozen=True, eq=False)
class Factor:
    """One feature in a term, computed from the block input at index `axis`."""

    axis: int
    transforms: tuple[Callable[[Array], Array], ...]
    """One function per reading of the model, or a single one if all readings agree."""

    def __call__(self, values: Array) -> Array:
        if len(self.transforms) == 1:
            return self.transforms[0](values)[None]
        return np.stack([transform(values) for transform in self.transforms])


@dataclass(frozen=True, eq=False)
class Block:
    """Inputs that share terms only with each other, and those terms."""

    inputs: tuple[str, ...]
    knots: tuple[Array, ...]
    """For each input, the values at which an extreme can occur."""
    terms: tuple[tuple[int, float, tuple[Factor, ...]], ...]
    """The (output index, coefficient, factors) of each term."""
    output_count: int
    reading_count: int

    def reshape_to_grids(self, candidates: Sequence[Array]) -> list[Array]:
        """Reshapes each input's (rows, values) matrix to broadcast along its own axis."""
        axes = range(len(self.inputs))
        return [
            matrix.reshape(
                len(matrix), *(matrix.shape[1] if axis == input_axis else 1 for axis in axes)
            )
            for input_axis, matrix in enumerate(candidates)
        ]

    def evaluate_grid(self, candidates: Sequence[Array]) -> Array:
        """Returns the block's sum, with shape (outputs, readings, rows, *values of each input)."""
        grids = self.reshape_to_grids(candidates)
        shape = np.broadcast_shapes(*(grid.shape for grid in grids))
        total = np.zeros((self.output_count, self.reading_count, *shape))
        self.add_terms_to(total, grids)
        return total

    def add_terms_to(self, total: Array, values: Sequence[Array]) -> None:
        value_by_factor = {factor: factor(values[factor.axis]) for factor in self._factors}
        for output_index, terms in groupby(self.terms, itemgetter(0)):
            products = (
                math.prod(map(value_by_factor.__getitem__, factors), start=coefficient)
                for _, coefficient, factors in terms
            )
            total[output_index] += reduce(np.add, products)

    @cached_property
    def _factors(self) -> set[Factor]:
        return {*factors for _, _, factors in self.terms}

    def compute_contributions(
        self, candidates: Sequence[Array], reference: Sequence[float]
    ) -> list[Array]:
        """Returns each input's Shapley share of the first output's difference from `reference`."""
        grids = self.reshape_to_grids(candidates)
        shares = [np.zeros(1) for _ in self.inputs]
        for output_index, coefficient, factors in self.terms:
            if output_index > 0:
                continue
            reference_values = [
                factor.transforms[0](np.array([reference[factor.axis]])) for factor in factors
            ]
            deltas = [
                factor.transforms[0](grids[factor.axis]) - start
                for factor, start in zip(factors, reference_values, strict=True)
            ]
            # For a product, the share is its derivative integrated along the straight path.
            nodes, weights = _get_quadrature(len(factors))
            for node, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
                path_values = [
                    start + node * delta
                    for start, delta in zip(reference_values, deltas, strict=True)
                ]
                for index, factor in enumerate(factors):
                    partial_derivative = math.prod(
                        path_values[:index] + path_values[index + 1 :], start=coefficient * weight
                    )
                    shares[factor.axis] = shares[factor.axis] + deltas[index] * partial_derivative
        return shares


@cache
def _get_quadrature(point_count: int) -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(point_count)


def split_into_blocks(model: Model, inputs: Mapping[str, Input]) -> list[Block]:
    readings = (None, *model.other_readings)
    terms = [
        (output_index, term, {model.get_feature(name).input for name in term.of})
        for output_index, output in enumerate(model.outputs.values())
        for term in output.terms
    ]
    groups: list[set[str]] = []
    for _, _, term_inputs in terms:
        merged_group = term_inputs.union(*(group for group in groups if group & term_inputs))
        groups = [group for group in groups if not group & term_inputs] + [merged_group]

    @cache
    def build_factor(name: str, block_inputs: tuple[str, ...]) -> Factor:
        features = [model.get_feature(name, reading) for reading in readings]
        if all(feature == features[0] for feature in features):
            features = features[:1]
        spec = inputs[features[0].input]
        return Factor(
            block_inputs.index(features[0].input),
            tuple(_build_transform(feature, spec) for feature in features),
        )

    def find_input_knots(name: str) -> Array:
        products = [
            [
                feature
                for feature in (
                    model.get_feature(feature_name, reading) for feature_name in term.of
                )
                if feature.input == name
            ]
            for _, term, term_inputs in terms
            if name in term_inputs
            for reading in readings
        ]
        return _compute_knots(inputs[name], products)

    blocks = []
    for group in groups:
        block_inputs = tuple(name for name in model.input_names if name in group)
        block_terms = tuple(
            (
                output_index,
                term.coefficient,
                tuple(build_factor(name, block_inputs) for name in term.of),
            )
            for output_index, term, term_inputs in terms
            if term_inputs <= group
        )
        blocks.append(
            Block(
                block_inputs,
                tuple(map(find_input_knots, block_inputs)),
                block_terms,
                len(model.outputs),
                len(readings),
            )
        )
    return blocks


def _build_transform(feature: Feature, spec: Input) -> Callable[[Array], Array]:
    if feature.levels:
        value_by_level = np.array([feature.levels.get(level, 0.0) for level in spec.levels])
        return lambda values: value_by_level.take(values.astype(np.intp))
    thresholds = np.array(sorted(feature.steps))
    value_by_step = np.array([0.0, *(feature.steps[threshold] for threshold in thresholds)])

    def transform_numeric(values: Array) -> Array:
        if feature.round is not None:
            # Round half up. The epsilon covers a float that is just below the half.
            scale = 10.0**feature.round
            values = np.floor(values * scale + 0.5 + 1e-9) / scale
        if not feature.steps:
            return values
        # For a few thresholds this is several times faster than a binary search.
        step_indexes = np.less_equal.outer(thresholds, values).sum(axis=0, dtype=np.uint16)
        return np.asarray(value_by_step.take(step_indexes))

    return transform_numeric


def _compute_knots(spec: Input, products: Sequence[Sequence[Feature]]) -> Array:
    """Returns the values of an input at which the terms' `products` can reach an extreme."""
    if spec.range is None:
        return np.arange(len(spec.levels), dtype=np.float64)
    low, high = spec.range
    if any(sum(not feature.steps for feature in product) > 1 for product in products):
        return np.linspace(low, high, round((high - low) / spec.step) + 1)
    thresholds = [*feature.steps for product in products for feature in product]
    edges = [low, high, *thresholds, *(threshold - spec.step for threshold in thresholds)]
    return np.unique(np.clip(edges, low, high))
