"""The schema of `method.settings` in a model file. The defaults are the papers' values."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt

from cds_service.content.base import ContentSchema

FoldCount = Annotated[int, Field(ge=2, le=20)]
Proportion = Annotated[float, Field(gt=0, le=1)]
PermutationCount = Annotated[int, Field(ge=0)]
Counts = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
Proportions = Annotated[tuple[Proportion, ...], Field(min_length=1)]
ClassifierName = Literal["elastic-net", "random-forest", "svm", "boosting"]
_DEFAULT_PERMUTATION_COUNTS: dict[ClassifierName, int] = {
    "elastic-net": 1000,
    "random-forest": 1000,
    "svm": 100,
    "boosting": 100,
}


class MethodSettings(ContentSchema):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    folds: FoldCount = 5


class ChoiceSettings(MethodSettings):
    therapy_arm: str = "cbt"
    medication_arms: tuple[str, ...] = ()
    """Arm labels that count as medication, in addition to the names of antidepressants."""
    max_components: Annotated[int, Field(ge=1, le=200)] = 50
    outer_folds: FoldCount = 10
    scale: bool = False
    remission_at_most: float = 7
    item_counts: tuple[PositiveInt, ...] = (5, 10, 20, 40, 80)
    items: PositiveInt | None = None
    permutations: PermutationCount = 199


class PrognosisSettings(MethodSettings):
    area: Literal["trapezoid", "spline"] = "trapezoid"
    imputation_trees: PositiveInt = 100
    trees: PositiveInt = 10_000
    alpha: Proportion = 0.1
    min_node: Annotated[int, Field(ge=2)] = 15
    subsample: Annotated[float, Field(ge=0.1, le=0.9)] = 0.632
    bootstraps: PositiveInt = 1000
    keep_share: Proportion = 0.6
    permutations: PermutationCount = 199
    permutation_trees: PositiveInt = 300
    permutation_bootstraps: PositiveInt = 100


class ClassifierSettings(MethodSettings):
    classifiers: Annotated[tuple[ClassifierName, ...], Field(min_length=1)] = tuple(
        _DEFAULT_PERMUTATION_COUNTS
    )
    repeats: PositiveInt = 25
    inner_folds: FoldCount = 5
    elastic_net_steps: Annotated[int, Field(ge=2, le=30)] = 10
    forest_mtry: Counts = (2, 3, 4, 5)
    forest_trees: Counts = (1000, 1500, 2000, 2500)
    svm_costs: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (0.25, 0.5, 1, 2, 4)
    boosting_depths: Counts = (1, 2)
    boosting_rates: Proportions = (0.3, 0.4)
    boosting_column_shares: Proportions = (0.6, 0.8)
    boosting_row_shares: Proportions = (0.5, 1)
    boosting_rounds: Counts = (50, 100)
    permutations: PermutationCount | dict[ClassifierName, PermutationCount] = (
        _DEFAULT_PERMUTATION_COUNTS
    )
    bootstraps: Annotated[int, Field(ge=100)] = 1000
    not_harmonized: tuple[str, ...] = ()

    def get_permutation_count(self, name: ClassifierName) -> int:
        configured_counts = self.permutations
        return (
            configured_counts
            if isinstance(configured_counts, int)
            else (_DEFAULT_PERMUTATION_COUNTS | configured_counts)[name]
        )


class RiskSettings(MethodSettings):
    selection: Literal["wrapper", "stepwise", "none"] = "wrapper"
    folds: FoldCount = 10
    inner_folds: FoldCount = 5
    screen_p: Proportion = 0.005
    enter_p: Proportion = 0.05
    always: tuple[str, ...] = ()
    squares: tuple[str, ...] = ()
    interactions: bool = False
    max_interactions: Annotated[int, Field(ge=1, le=6)] = 4
    shrinkage: bool = False
    compare: tuple[Literal["naive-bayes", "random-forest", "svm"], ...] = (
        "naive-bayes",
        "random-forest",
        "svm",
    )
    risk_bands: Proportions = (0.2, 0.5)
