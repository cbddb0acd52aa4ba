"""Assesses one chart. Every interface calls `assess`."""

from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from cds_service.advice.context import AssessmentContext
from cds_service.advice.findings import find_findings
from cds_service.advice.text_findings import merge_text_findings
from cds_service.clinical.course.derivation import derive_course
from cds_service.clinical.model_applicability import explain_inapplicability
from cds_service.clinical.model_inputs import InputFinder
from cds_service.clinical.point_in_time import restrict_chart_to_date
from cds_service.clinical.safety.self_harm_alerts import find_self_harm_alerts
from cds_service.clinical.scoring import score_answers
from cds_service.clinical.text_matches import (
    drop_text_denials,
    include_text_matches,
    is_more_reassuring,
    keep_text_disclosures,
)
from cds_service.content.catalog import Content
from cds_service.domain.chart import Answer, Chart, Draft
from cds_service.domain.course import Course, Score
from cds_service.domain.results import Assessment, Prediction
from cds_service.prediction.evaluator import get_evaluator


def assess(
    chart: Chart,
    content: Content,
    as_of: date,
    drafts: Sequence[Draft] = (),
    answers: Sequence[Answer] = (),
) -> Assessment:
    """Returns the assessment of `chart` on `as_of`, with no side effects.

    `drafts` are unsigned orders, and `answers` are answers that are not yet saved.
    """
    chart = restrict_chart_to_date(replace(chart, answers=(*chart.answers, *answers)), as_of)
    scores, notes = score_answers(chart.answers, content)
    course = derive_course(chart, scores, content, as_of)

    predictions = {}
    for model_id, model in content.models.items():
        if model.unavailable:
            predictions[model_id] = Prediction("unavailable", reason=model.unavailable)
        elif reason := explain_inapplicability(model.applies, chart, course, as_of):
            predictions[model_id] = Prediction("not-applicable", reason=reason)
        else:
            input_finder = InputFinder(chart, scores, course, content, as_of)
            inputs = input_finder.find_values(model.input_names)
            allowed_values = {name: value.allowed_values for name, value in inputs.items()}
            prediction = get_evaluator(content, model_id).predict(allowed_values)
            predictions[model_id] = replace(prediction, inputs=inputs)

    def build_context(chart: Chart, scores: Sequence[Score], course: Course) -> AssessmentContext:
        alerts = find_self_harm_alerts(chart, scores, content, as_of)
        return AssessmentContext(content, as_of, chart, course, drafts, scores, predictions, alerts)

    def build_text_context(chart: Chart) -> tuple[AssessmentContext, tuple[str, ...]]:
        scores, notes = score_answers(chart.answers, content)
        return build_context(chart, scores, derive_course(chart, scores, content, as_of)), notes

    context = text_context = build_context(chart, scores, course)
    findings = find_findings(context)
    if text_chart := include_text_matches(chart):
        # A second pass, so that text can add to the findings but cannot suppress one.
        if context.self_harm_alerts:
            text_chart = drop_text_denials(text_chart, content)
        text_context, text_notes = build_text_context(text_chart)
        if is_more_reassuring(text_context.course, course):
            text_context, text_notes = build_text_context(
                keep_text_disclosures(text_chart, content)
            )
        findings = merge_text_findings(findings, find_findings(text_context), text_context)
        if not is_more_reassuring(text_context.course, course):
            scores, course, notes = tuple(text_context.scores), text_context.course, text_notes

    return Assessment(
        patient_id=chart.patient_id,
        as_of=as_of,
        phase=course.phase,
        failed_trial_count=course.failed_trial_count,
        unresolved_trial_count=course.unresolved_trial_count,
        scores=tuple(score for score in scores if score.total is not None or score.subscales),
        predictions=predictions,
        findings=findings,
        course=course,
        notes=notes,
        gaps=chart.gaps,
        other_patient_resource_count=chart.other_patient_resource_count,
        content_version=content.version,
        withholds_reassurance=text_context.withholds_reassurance or context.withholds_reassurance,
    )
