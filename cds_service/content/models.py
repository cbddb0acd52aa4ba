"""The schema of a file in the models directory."""

from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from cds_service.content.base import ContentKeyError, ContentSchema, require_known_name
from cds_service.content.evidence import Release
from cds_service.content.inputs import BOOLEAN_LEVELS, Input

MODEL_FORMAT_VERSION = 1
UNRELEASED_REASON = "This site has not released it. Validate it, then run `models release`."
MethodName = Literal[
    "plsr-treatment-choice", "prognostic-index", "nested-classifiers", "logistic-risk"
]
Treatment = Literal["cbt", "medication"]


class Feature(ContentSchema):
    """A number computed from one input."""

    input: str
    levels: dict[str, float] = {}
    """The number for each level. An unlisted level gives 0."""
    steps: dict[float, float] = {}
    """The number from each threshold up to the next. A value below the first gives 0."""
    round: int | None = None

    @model_validator(mode="after")
    def _check_single_kind(self) -> Self:
        if self.levels and self.steps:
            raise ValueError("give levels or steps, not both")
        return self


class Term(ContentSchema):
    coefficient: float
    of: tuple[str, ...]
    """Features, numeric inputs or yes/no inputs, multiplied together."""


class Output(ContentSchema):
    label: str
    link: Literal["identity", "logit", "square"]
    intercept: float
    terms: tuple[Term, ...]


class TherapyResponse(ContentSchema):
    """A BDI-II under `below`, or one under `improved_below` that fell by `improved_by`."""

    below: int
    improved_below: int
    improved_by: int
    baseline_days: tuple[int, int]
    """The baseline window, in days from the first session."""
    shortest_days: int
    longest_break_days: int
    score_current_days: int


class Applicability(ContentSchema):
    phase: Literal["acute", "remission"] | None = None
    ages: tuple[int, int] = (18, 110)
    excludes: tuple[Literal["bipolar", "psychosis", "minor", "pregnancy"], ...] = ()
    max_failed_trials: int | None = None
    min_remission_days: int = 0
    untreated: bool = False
    responded_to_psychotherapy: TherapyResponse | None = None


class ModelCard(ContentSchema):
    finding: str
    instrument: str
    """The model gets its own card once this instrument is on record."""
    warn_from: float | None = None
    """A risk, or for a prognosis the points above today's score, that makes the card a warning."""
    cohort_rate: float | None = None
    source: str


class TrainingMethod(ContentSchema):
    """The method by which a site trains this model."""

    name: MethodName
    candidates: tuple[str, ...] = ()
    """The inputs that `cohort` writes. `qids-sr.*` stands for each of that instrument's items."""
    settings: dict[str, str | tuple[str, ...] | dict[str, str]] = {}
    """Validated by the training method."""


class CohortRule(ContentSchema):
    """The rule by which `cohort` derives the outcome."""

    outcome: Literal["resistance", "recurrence", "end_of_treatment_score", "mean_follow_up_score"]
    instrument: str | None = None
    """The outcome's instrument. For recurrence, it must be on record at the index date."""
    follow_up_days: tuple[int, int]
    """The minimum and maximum length of follow-up."""


class TrainingProvenance(ContentSchema):
    """The provenance of a site's coefficients."""

    model: str
    """The id under which it is released."""
    method: MethodName | Literal["recalibration"]
    day: date
    patients: int
    seed: int | None = None
    simulated: bool
    randomized: bool = False
    ids_sha256: str
    """The digest of the file of hashed training patient ids."""


class TreatmentChoice(ContentSchema):
    """Cut-points on the output `difference`, beside the outputs `cbt` and `medication`."""

    cbt_below: float
    medication_above: float
    arms: dict[str, Treatment]
    """Maps each label in the training table's arm column to its treatment."""

    @model_validator(mode="after")
    def _check_cut_point_order(self) -> Self:
        if self.cbt_below > self.medication_above:
            raise ValueError("cbt_below cannot be above medication_above")
        return self

    def recommend_treatment(self, low: float, high: float) -> Treatment | Literal["either"] | None:
        """Returns the recommendation, or None if `low` to `high` spans a cut-point."""
        if high < self.cbt_below:
            return "cbt"
        if low > self.medication_above:
            return "medication"
        return "either" if self.cbt_below <= low and high <= self.medication_above else None


class Model(ContentSchema):
    format: int = Field(default=MODEL_FORMAT_VERSION, ge=1, le=MODEL_FORMAT_VERSION)
    title: str
    short_citation: str
    citation: str
    url: str | None = None
    outcome: str
    horizon_years: int | None = None
    population: str
    performance: tuple[str, ...]
    limits: tuple[str, ...]
    transparency: dict[str, str] = {}
    """The other sections of the model card, by heading."""
    unavailable: str | None = None
    """The reason why the model gives no prediction for a chart."""
    research_only: bool = False
    published: bool = False
    """True if the coefficients were fitted elsewhere, on none of this site's patients."""
    method: TrainingMethod | None = None
    cohort: CohortRule | None = None
    training: TrainingProvenance | None = None
    release: Release | None = None
    """Set by `merge_released_models` on loading, and never in a file."""
    choice: TreatmentChoice | None = None
    harmonization: dict[str, tuple[float, float]] = {}
    """The training mean and SD of each imaging column, to which ComBat aligns another site's."""
    columns: dict[str, Input] = {}
    """Inputs that only the training table had. No chart can supply them."""
    applies: Applicability = Applicability()
    card: ModelCard | None = None
    reference_patient: dict[str, str] = {}
    features: dict[str, Feature] = {}
    other_readings: dict[str, dict[str, Feature]] = {}
    """Other plausible codings of some features. The range spans them; the estimate ignores them."""
    outputs: dict[str, Output] = {}
    """The first is the one that `estimate`, `low` and `high` report."""

    def get_feature(self, name: str, reading: str | None = None) -> Feature:
        overrides = self.other_readings[reading] if reading else {}
        return overrides.get(name) or self.features.get(name) or Feature(input=name)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        terms = [*output.terms for output in self.outputs.values()]
        return tuple(
            dict.fromkeys(self.get_feature(name).input for term in terms for name in term.of)
        )

    @property
    def is_risk(self) -> bool:
        """True if the first output is a probability."""
        return bool(self.outputs) and next(iter(self.outputs.values())).link == "logit"

    @property
    def is_imaging(self) -> bool:
        methods = (self.method and self.method.name, self.training and self.training.method)
        return self.research_only or "nested-classifiers" in methods

    @property
    def is_unreleased(self) -> bool:
        """True for a site's own model that `models release` has not admitted."""
        return self.unavailable == UNRELEASED_REASON

    @property
    def simulated(self) -> bool:
        return bool(self.training and self.training.simulated)

    def list_candidate_inputs(self, inputs: Mapping[str, Input]) -> tuple[str, ...]:
        """Returns the names of the inputs that the model uses or can be trained on."""
        names = []
        for name in self.method.candidates if self.method else ():
            prefix = name.removesuffix("*")
            items = [
                input_name for input_name in inputs if input_name.removeprefix(prefix).isdigit()
            ]
            names += items if prefix != name and items else [name]
        return tuple(dict.fromkeys([*names, *self.input_names]))

    def check_references(self, inputs: Mapping[str, Input], *path: str) -> None:
        if not self.outputs and not self.unavailable:
            raise ContentKeyError(
                path, "give `outputs`, or say in `unavailable` why there are none."
            )
        inputs = {**inputs, **self.columns}
        if self.release and (self.simulated or self.is_imaging or self.columns):
            raise ContentKeyError(path, "this model cannot be released. Withdraw it.")
        if self.choice and list(self.outputs)[:3] != ["difference", "cbt", "medication"]:
            raise ContentKeyError((*path, "outputs"), "begin with difference, cbt and medication.")
        if self.method:
            for name in self.list_candidate_inputs(inputs):
                require_known_name(name, inputs, "input", *path, "method", "candidates")
        for name, feature in self.features.items():
            _check_feature(feature, inputs, *path, "features", name)
        for reading, overrides in self.other_readings.items():
            for name, feature in overrides.items():
                key_path = (*path, "other_readings", reading, name)
                require_known_name(name, self.features, "feature", *key_path)
                require_known_name(
                    feature.input, [self.features[name].input], "input of this feature", *key_path
                )
                _check_feature(feature, inputs, *key_path)
        for key, output in self.outputs.items():
            for index, term in enumerate(output.terms):
                key_path = (*path, "outputs", key, "terms", str(index), "of")
                if not term.of:
                    raise ContentKeyError(key_path, "name at least one feature or input.")
                for name in term.of:
                    require_known_name(
                        name, self.features.keys() | inputs.keys(), "feature or input", *key_path
                    )
                    _check_feature(self.get_feature(name), inputs, *key_path)
        for name in self.input_names:
            try:
                inputs[name].parse_value(self.reference_patient.get(name, ""))
            except ValueError as error:
                raise ContentKeyError((*path, "reference_patient", name), str(error)) from None


def _check_feature(feature: Feature, inputs: Mapping[str, Input], *path: str) -> None:
    require_known_name(feature.input, inputs, "input", *path)
    spec = inputs[feature.input]
    if spec.range:
        if feature.levels:
            raise ContentKeyError(path, f"{feature.input} is a number. Use `steps`, not `levels`.")
        return
    if feature.steps or not (feature.levels or spec.levels == BOOLEAN_LEVELS):
        raise ContentKeyError(
            path, f"{feature.input} is a choice. Declare a feature with `levels`."
        )
    for level in feature.levels:
        require_known_name(level, spec.levels, "level", *path, "levels")
