"""Builds the plain-text note to paste into the chart. It never includes a trauma answer."""

from collections.abc import Iterator

from cds_service.advice.rendering.formatting import format_count, format_date, lowercase_label
from cds_service.advice.rendering.incomplete_data_text import describe_unchecked
from cds_service.forms.answer_text import is_sensitive
from cds_service.web.models.panels import PredictionPanel
from cds_service.web.patient.question_selection import describe_scale_result
from cds_service.web.patient.view import PatientView

_MAX_TRIAL_COUNT = 6


def build_note(view: PatientView) -> str:
    return "\n".join(_generate_lines(view))


def _generate_lines(view: PatientView) -> Iterator[str]:
    course = view.course
    yield f"Depression review for {view.snapshot.identity.name}, {format_date(view.as_of)}"
    yield from (f"ALERT: {finding.summary}." for finding in view.safety_findings)
    yield f"Status: {course.phase_label}."
    for fact in course.facts:
        yield f"{fact.label}: {fact.value} ({fact.detail})." + (fact.caveat and f" {fact.caveat}.")
    yield from (f"{label}: {text}." for label, text in course.prescribing_facts)
    if self_harm_lines := course.self_harm_lines:
        latest_line = lowercase_label(self_harm_lines[0])
        count_text = format_count(len(self_harm_lines), "record")
        yield f"Self-harm history: {count_text}. Latest: {latest_line}."
    for row in reversed(course.trial_rows[:_MAX_TRIAL_COUNT]):
        yield f"Ordered: {row.drug} {row.doses}, {row.dates}. {row.outcome}."
    if omitted_count := len(course.trial_rows[_MAX_TRIAL_COUNT:]):
        yield f"Not listed: {format_count(omitted_count, 'earlier drug trial')}."
    for completed_form in view.form_state.completed_forms:
        if completed_form.form.id in view.content.instruments:
            is_private_form = is_sensitive(completed_form.form.id, view.content)
            result = (
                "recorded"
                if is_private_form
                else describe_scale_result(completed_form.form.id, view.review)
            )
            verb = "Corrected" if completed_form.replaced_entry else "Entered"
            date_text = format_date(completed_form.administered_at)
            yield f"{verb}: {completed_form.form.title} of {date_text}: {result}."
    yield from (f"{finding.summary}." for finding in view.advice_findings)
    if unchecked_text := describe_unchecked(view.assessment.gaps, view.content):
        yield unchecked_text
    yield from map(_describe_prediction, view.panels)


def _describe_prediction(panel: PredictionPanel) -> str:
    model, missing_inputs = panel.model, panel.prediction.missing_inputs
    source = "SIMULATED MODEL" if model.simulated else model.short_citation
    if panel.is_risk:
        sentences = [
            f"Estimated risk of {lowercase_label(model.outcome)}: "
            f"{panel.headline} in 100 similar patients ({source})."
        ]
        if panel.is_too_wide:
            sentences.append("The range is too wide to act on.")
        if panel.has_other_readings:
            sentences.append(f"Other readings of the paper give {panel.percent_range}.")
        if panel.cohort_percent is not None:
            sentences.append(f"Study cohort: {panel.cohort_percent} in 100.")
    else:
        sentences = [f"{model.title} ({source}):"]
        if model.choice or not panel.score_chart:
            sentences.append(f"{lowercase_label(panel.summary)}.")
        if score_chart := panel.score_chart:
            bar_texts = ", ".join(
                f"{bar.text} {lowercase_label(bar.label)}" for bar in score_chart.bars
            )
            sentences.append(f"{score_chart.instrument_name} {bar_texts} (predicted).")
    if missing_inputs:
        sentences.append(f"{format_count(len(missing_inputs), 'input')} unknown.")
    if panel.uses_race:
        sentences.append("The model uses race.")
    return " ".join(sentences)
