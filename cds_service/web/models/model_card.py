"""Presents a model file as the text of its model card."""

from dataclasses import dataclass
from typing import NamedTuple

from werkzeug.exceptions import NotFound

from cds_service.advice.rendering.formatting import format_count
from cds_service.content.catalog import Content
from cds_service.content.inputs import Input
from cds_service.content.models import Feature, Model
from cds_service.domain.values import format_allowed_values
from cds_service.forms.definitions import format_level_label
from cds_service.web.models.input_rows import UNBOUNDED_MAX, format_input_value

_UNBOUNDED_AGE = 110
_PHASE_LABELS = {"acute": "In an acute episode", "remission": "In remission"}
_EXCLUSION_LABELS = {
    "bipolar": "No bipolar illness",
    "psychosis": "No psychotic illness",
    "minor": "Not under age",
    "pregnancy": "Not pregnant",
}
_LINK_DESCRIPTIONS = {
    "logit": "The result is 1 / (1 + exp(-sum)).",
    "square": "The result is the sum squared, or 0 where the sum is negative.",
    "identity": "The result is the sum.",
}


class InputSpecRow(NamedTuple):
    label: str
    values: str
    reference: str
    proxies: str


class Equation(NamedTuple):
    label: str
    link_description: str
    terms: list[tuple[str, float]]


def find_model(model_id: str, content: Content) -> Model:
    if model_id not in content.models:
        raise NotFound(f"No such model. Use one of: {', '.join(content.models)}.")
    return content.models[model_id]


def _format_possible_values(spec: Input) -> str:
    if not spec.range:
        return ", ".join(map(format_level_label, spec.levels)).capitalize()
    low, high = spec.range
    return f"{low:g} or more" if high == UNBOUNDED_MAX else format_allowed_values(spec.full_range)


@dataclass(frozen=True)
class ModelCardView:
    id: str
    model: Model
    content: Content

    @property
    def eligibility(self) -> list[str]:
        criteria = self.model.applies
        min_age, max_age = criteria.ages
        max_failed_trials, remission_days = criteria.max_failed_trials, criteria.min_remission_days
        age_suffix = "or more" if max_age >= _UNBOUNDED_AGE else f"to {max_age}"
        phase_suffix = f" for {remission_days} days or more" if remission_days else ""
        lines = (
            "Major depression",
            f"Aged {min_age} {age_suffix}",
            criteria.phase and _PHASE_LABELS[criteria.phase] + phase_suffix,
            criteria.untreated and "Not yet treated in this episode",
            criteria.responded_to_psychotherapy and "Responded to psychotherapy",
            max_failed_trials is not None
            and f"At most {format_count(max_failed_trials, 'failed drug trial')}",
            *(_EXCLUSION_LABELS[exclusion] for exclusion in criteria.excludes),
        )
        return [line for line in lines if line]

    @property
    def inputs(self) -> list[InputSpecRow]:
        rows = []
        for name in self.model.input_names:
            spec = self._get_spec(name)
            values = _format_possible_values(spec)
            reference = format_input_value(
                spec.parse_value(self.model.reference_patient[name]), spec
            )
            rows.append(
                InputSpecRow(spec.label, values, reference, "; ".join(self._list_proxies(spec)))
            )
        return rows

    @property
    def race_inputs(self) -> list[str]:
        return [spec.label for spec in map(self._get_spec, self.model.input_names) if spec.race]

    @property
    def protected_inputs(self) -> list[str]:
        """The inputs besides race whose use a US provider must identify (45 CFR 92.210)."""
        return [name for name in ("sex", "age") if name in self.model.input_names]

    @property
    def equations(self) -> list[Equation]:
        return [
            Equation(
                output.label,
                _LINK_DESCRIPTIONS[output.link],
                [
                    ("Constant", output.intercept),
                    *(
                        (
                            " \N{MULTIPLICATION SIGN} ".join(map(self._describe_feature, term.of)),
                            term.coefficient,
                        )
                        for term in output.terms
                    ),
                ],
            )
            for output in self.model.outputs.values()
        ]

    def _get_spec(self, name: str) -> Input:
        return self.model.columns.get(name) or self.content.all_inputs[name]

    def _list_proxies(self, spec: Input) -> list[str]:
        labels = []
        for source in spec.sources:
            if source.basis != "proxy":
                continue
            if source.score:
                labels.append(self.content.all_inputs[source.score].label.replace("_", " "))
            elif source.diagnosis:
                labels.append(f"{self.content.condition_groups[source.diagnosis]} on record")
            else:
                labels.append("Drug orders")
        return labels

    def _describe_feature(self, name: str) -> str:
        feature: Feature = self.model.get_feature(name)
        codes = [
            f"{format_level_label(level).lower()} = {code:g}"
            for level, code in feature.levels.items()
        ]
        codes += [f"from {start:g} = {code:g}" for start, code in feature.steps.items()]
        label = self._get_spec(feature.input).label
        return f"{label} [{', '.join(codes)}]" if codes else label
