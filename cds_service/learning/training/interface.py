"""The input and result types of every training method, and the helpers that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cds_service.content.catalog import Content
from cds_service.content.models import Output, TreatmentChoice
from cds_service.learning.arrays import FloatArray, IndexArray
from cds_service.learning.dataset import Dataset
from cds_service.learning.design_matrix import DesignMatrix
from cds_service.learning.html_report import ReportSection
from cds_service.learning.training.parallel import ParallelRunner

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class ExternalTestSet:
    matrix: FloatArray
    """The external table's predictors, with the columns of the training design matrix."""
    outcome: FloatArray


@dataclass(frozen=True)
class TrainingContext:
    dataset: Dataset
    design: DesignMatrix
    content: Content
    seed: int
    runner: ParallelRunner
    randomized: bool = False
    external: ExternalTestSet | None = None

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.design.inputs))

    @property
    def column_input_indices(self) -> IndexArray:
        indices_by_name = {name: index for index, name in enumerate(self.input_names)}
        return np.array([indices_by_name[name] for name in self.design.inputs])


@dataclass(frozen=True)
class MethodResult:
    outputs: Mapping[str, Output]
    """Empty when no predictor was selected."""
    skill: bool
    """Whether the model performed better than chance on held-out patients."""
    performance: Sequence[str]
    sections: Sequence[ReportSection]
    statistics: Mapping[str, object]
    warnings: Sequence[str] = ()
    is_tested: bool = True
    """False if there were too few permutations to reach `SIGNIFICANCE_LEVEL`."""
    choice: TreatmentChoice | None = None
    harmonization: Mapping[str, tuple[float, float]] = frozendict()


def can_reject_null(permutation_count: int, significance_level: float = SIGNIFICANCE_LEVEL) -> bool:
    return 1 / (permutation_count + 1) < significance_level


def build_coefficient_table(output: Output) -> list[tuple[str, str]]:
    return [
        ("Term", "Coefficient"),
        ("Intercept", f"{output.intercept:.4g}"),
        *((" * ".join(term.of), f"{term.coefficient:.4g}") for term in output.terms),
    ]
