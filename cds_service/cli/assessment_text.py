"""Prints an assessment to the terminal."""

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from cds_service.advice.rendering.finding_text import render_finding
from cds_service.advice.rendering.formatting import format_percent_range, lowercase_label
from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.advice.rendering.reassurance import NOT_JUDGED, get_band, mask_verdict
from cds_service.content.catalog import Content
from cds_service.domain.course import Score, Trial
from cds_service.domain.results import Assessment, Prediction

_COLOURS = {"critical": "red", "warning": "yellow", "info": "blue"}
_PHASE_LABELS = {
    "none": "no depression on record",
    "suspected": "a positive screen, with no diagnosis",
    "acute": "in an episode",
    "remission": "in remission",
    "unmeasured": "diagnosed, with no recent score",
    NOT_JUDGED: "assess self-harm before judging progress",
}
_MAX_SCORE_ROWS = 12


def print_assessment(assessment: Assessment, content: Content) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, 100)
    is_withheld = assessment.withholds_reassurance
    phase = _PHASE_LABELS[mask_verdict(assessment.phase, is_withheld=is_withheld)]
    phase = "deceased" if assessment.course.is_deceased else phase
    console.print(
        f"Patient {assessment.patient_id}, as of {assessment.as_of}: {phase}", style="bold"
    )
    for finding in assessment.findings:
        text = render_finding(finding, content)
        body = Table.grid(padding=(1, 0))
        body.add_row(Text(text.summary, style="bold"))
        body.add_row(Markdown(text.detail))
        colour = _COLOURS[finding.indicator]
        console.print(Panel(body, title=finding.indicator, title_align="left", border_style=colour))

    scores = assessment.scores
    other_patient_resource_count = assessment.other_patient_resource_count
    title_suffix = (
        f" (latest {_MAX_SCORE_ROWS} of {len(scores)})" if len(scores) > _MAX_SCORE_ROWS else ""
    )
    notes = [
        *assessment.notes,
        *(f"{gap.resource or gap.source}: {describe_gap(gap)}." for gap in assessment.gaps),
    ]
    if unavailable_model_ids := [
        model_id
        for model_id, prediction in assessment.predictions.items()
        if prediction.status == "unavailable"
    ]:
        notes.append(f"No released coefficients: {', '.join(unavailable_model_ids)}.")
    if other_patient_resource_count:
        notes.append(f"Left out {other_patient_resource_count} resources about other patients.")
    sections: dict[str, list[tuple[str, ...]]] = {
        f"Scores{title_suffix}": [
            _format_score_row(score, content, is_withheld) for score in scores[-_MAX_SCORE_ROWS:]
        ],
        "Drug trials (from orders, not intake)": [
            _format_trial_row(trial, is_withheld) for trial in assessment.course.trials
        ],
        "Models": [
            (content.models[model_id].title, _format_prediction(prediction, content))
            for model_id, prediction in assessment.predictions.items()
            if prediction.status != "unavailable"
        ],
        "Notes": [(note,) for note in notes],
    }
    for title, rows in sections.items():
        if rows:
            console.print(f"\n{title}", style="bold")
            table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
            for row in rows:
                table.add_row(*map(Text, row))
            console.print(table)


def _format_score_row(score: Score, content: Content, is_withheld: bool) -> tuple[str, ...]:
    instrument = content.instruments[score.instrument]
    if score.total is None:
        result = ", ".join(f"{name} {value:.1f}" for name, value in score.subscales.items()), ""
    else:
        result = str(score.total), get_band(instrument, score.total, is_withheld=is_withheld) or ""
    return (
        str(score.date or "undated"),
        instrument.name,
        *result,
        "" if score.is_counted else "not used",
    )


def _format_trial_row(trial: Trial, is_withheld: bool) -> tuple[str, ...]:
    dose = trial.daily_mg
    return (
        f"{trial.start} to {trial.end or 'now'}" + ("" if trial.is_end_known else " (assumed)"),
        trial.ingredient,
        "dose unknown" if dose is None else f"{dose:g} mg a day",
        mask_verdict(trial.outcome or "", is_withheld=is_withheld),
    )


def _format_prediction(prediction: Prediction, content: Content) -> str:
    if prediction.low is None or prediction.high is None:
        return f"{prediction.status.replace('-', ' ').capitalize()}. {prediction.reason}"
    risk_range = format_percent_range(prediction.low, prediction.high)
    if prediction.estimate is None:
        missing_labels = "; ".join(
            lowercase_label(content.all_inputs[name].label) for name in prediction.missing_inputs
        )
        return f"{risk_range} in 100." + (
            f" Unknown, most useful first: {missing_labels}." if missing_labels else ""
        )
    risk = format_percent_range(prediction.estimate, prediction.estimate)
    return f"{risk} in 100" + (
        "." if risk_range == risk else f" ({risk_range} across readings of the paper)."
    )
