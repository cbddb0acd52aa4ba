"""Formats a model's status and details for the `models` commands."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from cds_service.content.catalog import Content
from cds_service.content.models import Feature, Model


def describe_model_status(model: Model) -> str:
    if release := model.release:
        return (
            f"released {release.day}, version {release.version}: "
            f"{release.evidence} in {release.patients:,} patients"
        )
    if model.is_imaging:
        return "research only; never on a card"
    if model.is_unreleased:
        return "not released; it can be scored and validated"
    if not model.unavailable:
        return "in use as published; not validated at this site"
    return "unavailable" + (f"; train it with {model.method.name}" if model.method else "")


def iter_model_lines(model: Model, content: Content) -> Iterator[str]:
    yield f"{model.title} ({model.short_citation})"
    sections: dict[str, Sequence[str]] = {
        "Status": [describe_model_status(model), *filter(None, [model.unavailable])],
        "Source": [model.citation, *filter(None, [model.url])],
        "Outcome": [model.outcome],
        "Population": [model.population],
        "Performance": model.performance,
        "Limits": model.limits,
        **{heading: [text] for heading, text in model.transparency.items()},
        "Inputs": [
            f"{name}: {content.all_inputs[name].expected_description}" for name in model.input_names
        ],
        "Features": [
            f"{name}: {_format_feature_coding(feature)}" for name, feature in model.features.items()
        ],
    }
    if training := model.training:
        sections["Training"] = [
            f"{training.method} on {training.day}, {training.patients:,} patients"
        ]
    for name, output in model.outputs.items():
        terms = [f"{term.coefficient:+} {' x '.join(term.of)}" for term in output.terms]
        sections[f"Output {name} ({output.link} link)"] = [f"{output.intercept:+}", *terms]
    if choice := model.choice:
        sections["Recommendation"] = [
            f"CBT where the difference is below {choice.cbt_below:g}, "
            f"medication above {choice.medication_above:g}, and otherwise either"
        ]
    if method := model.method:
        sections[f"Settings of {method.name}"] = [
            f"{name}: {_format_setting(value)}" for name, value in method.settings.items()
        ]
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from (
                fill(line, 100, initial_indent="  ", subsequent_indent="    ") for line in lines
            )


def _format_feature_coding(feature: Feature) -> str:
    codes = [f"{code:g} if {level}" for level, code in feature.levels.items()]
    codes += [f"{code:g} from {start:g}" for start, code in sorted(feature.steps.items())]
    return ", ".join([feature.input, *codes])


def _format_setting(value: str | tuple[str, ...] | dict[str, str]) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {item}" for key, item in value.items())
    return value if isinstance(value, str) else ", ".join(value)
