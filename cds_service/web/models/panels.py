"""Presents a model's prediction, for both the patient page and the calculator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cds_service.advice.rendering.finding_text import render_finding
from cds_service.advice.rendering.formatting import format_percent_range, to_percent
from cds_service.advice.rules.risk import is_range_too_wide, select_instrument_inputs
from cds_service.advice.rules.trained_models import is_against_scores
from cds_service.content.catalog import Content
from cds_service.content.models import Model
from cds_service.domain.results import Estimate, Finding, Prediction
from cds_service.domain.values import AllowedValues
from cds_service.forms.answer_text import is_sensitive
from cds_service.web.models.input_rows import format_input_value
from cds_service.web.models.score_bars import ScoreChart, build_score_chart

_MAX_FACTOR_COUNT = 8
_MIN_EFFECT = 0.005
_PRIVATE_FACTOR_LABEL = "Personal history"
_RECOMMENDATION_LABELS = {
    "cbt": "Favours CBT",
    "medication": "Favours medication",
    "either": "Favours neither",
    None: "Undecided",
}
_TREATMENT_EFFECT_LABELS = {
    "lowers": "to CBT",
    "raises": "to drug",
    "may lower": "maybe CBT",
    "may raise": "maybe drug",
}


class Factor(NamedTuple):
    """An input's contribution relative to the reference patient, from `low` to `high`."""

    label: str
    value: str
    low: float
    high: float

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    @property
    def is_exact(self) -> bool:
        return self.high - self.low < _MIN_EFFECT

    @property
    def effect(self) -> str:
        if self.low > -_MIN_EFFECT:
            return "raises" if self.low > _MIN_EFFECT or self.is_exact else "may raise"
        if self.high < _MIN_EFFECT:
            return "lowers" if self.high < -_MIN_EFFECT or self.is_exact else "may lower"
        return "either way"

    @property
    def treatment_effect(self) -> str:
        """The effect on CBT's predicted score minus medication's, where lower is better."""
        return _TREATMENT_EFFECT_LABELS.get(self.effect, self.effect)

    @property
    def odds_ratio(self) -> str:
        return f"{math.exp(self.low):.2f}"


def _get_displayed_bounds(result: Estimate) -> tuple[float, float]:
    return (result.low, result.high) if result.estimate is None else (result.estimate,) * 2


@dataclass(frozen=True)
class PredictionPanel:
    id: str
    model: Model
    prediction: Prediction
    values: Mapping[str, AllowedValues]
    content: Content
    finding: Finding | None = None
    latest_total: int | None = None
    """The latest total on the instrument whose score the model predicts."""
    is_from_chart: bool = False

    @property
    def next_step(self) -> str:
        return render_finding(self.finding, self.content).next_steps[0] if self.finding else ""

    @property
    def result(self) -> Estimate:
        return next(iter(self.prediction.outputs.values()))

    @property
    def is_risk(self) -> bool:
        return self.model.is_risk

    @property
    def headline(self) -> str:
        return self._format_output(next(iter(self.model.outputs)))

    @cached_property
    def score_chart(self) -> ScoreChart | None:
        if self.is_risk or not self.model.card:
            return None
        instrument = self.content.instruments[self.model.card.instrument]
        return build_score_chart(self.model, self.prediction, instrument, self.latest_total)

    @property
    def summary(self) -> str:
        if choice := self.model.choice:
            return _RECOMMENDATION_LABELS[
                choice.recommend_treatment(self.result.low, self.result.high)
            ]
        if self.missing_instrument_text:
            return self.missing_instrument_text
        if self.score_chart:
            return f"{self.score_chart.instrument_name} {self.score_chart.bars[-1].text}"
        return f"{self.headline} in 100" if self.is_risk else self.headline

    @property
    def is_against_scores(self) -> bool:
        """Whether the favoured treatment has the worse predicted score."""
        return is_against_scores(self.model, self.prediction)

    @property
    def percent_range(self) -> str:
        return format_percent_range(self.result.low, self.result.high)

    @property
    def percent_bounds(self) -> tuple[int, int]:
        """The lowest and highest percentage of `headline`."""
        low, high = _get_displayed_bounds(self.result)
        return to_percent(low), to_percent(high)

    @property
    def has_other_readings(self) -> bool:
        """Whether other readings of the paper give a wider range than `headline`."""
        return self.percent_bounds != (to_percent(self.result.low), to_percent(self.result.high))

    @property
    def is_undecided(self) -> bool:
        choice, result = self.model.choice, self.result
        return choice is not None and choice.recommend_treatment(result.low, result.high) is None

    @property
    def cohort_percent(self) -> int | None:
        rate = self.model.card.cohort_rate if self.model.card else None
        return None if rate is None else round(rate * 100)

    @property
    def is_too_wide(self) -> bool:
        return self.is_risk and is_range_too_wide(self.prediction, self.model.card, self.content)

    @property
    def missing_instrument_text(self) -> str:
        """Replaces a range that is too wide because the chart lacks the model's instrument."""
        card = self.model.card
        if not (card and self.is_from_chart and self.is_too_wide):
            return ""
        if select_instrument_inputs(self.prediction, card):
            return ""
        return f"No estimate without the {self.content.instruments[card.instrument].name}"

    @property
    def has_interactions(self) -> bool:
        outputs = self.model.outputs.values()
        return any(len(set(term.of)) > 1 for output in outputs for term in output.terms)

    @property
    def uses_race(self) -> bool:
        return self.content.uses_race(self.model)

    def _format_output(self, name: str) -> str:
        low, high = _get_displayed_bounds(self.prediction.outputs[name])
        if self.model.outputs[name].link == "logit":
            return format_percent_range(low, high)
        # Adding 0 turns -0.0 into 0.0.
        return " to ".join(dict.fromkeys(f"{round(bound, 1) + 0:.1f}" for bound in (low, high)))

    @property
    def factors(self) -> list[Factor]:
        """The largest effects, exact ones first.

        Trauma answers are summed into one factor, since the patient may see the screen.
        """
        factors_by_input: dict[str | None, Factor] = {}
        for contribution in self.prediction.contributions:
            spec = self.content.all_inputs[contribution.input]
            value = self.values.get(contribution.input)
            value_text = format_input_value(value, spec) if value else "Unknown"
            is_private_input = is_sensitive(contribution.input, self.content)
            label = _PRIVATE_FACTOR_LABEL if is_private_input else spec.label
            key = None if is_private_input else spec.same_as or contribution.input
            factor = factors_by_input.get(
                key, Factor(label, "" if is_private_input else value_text, 0, 0)
            )
            factors_by_input[key] = factor._replace(
                low=factor.low + contribution.low, high=factor.high + contribution.high
            )
        visible_factors = sorted(
            (factor for factor in factors_by_input.values() if factor.magnitude > _MIN_EFFECT),
            key=lambda factor: -factor.magnitude,
        )
        return sorted(visible_factors[:_MAX_FACTOR_COUNT], key=lambda factor: not factor.is_exact)

    @property
    def reference_values(self) -> list[tuple[str, str]]:
        specs = {name: self.content.all_inputs[name] for name in self.model.input_names}
        return [
            (
                spec.label,
                format_input_value(spec.parse_value(self.model.reference_patient[name]), spec),
            )
            for name, spec in specs.items()
        ]
