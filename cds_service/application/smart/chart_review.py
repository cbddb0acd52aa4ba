"""Assesses a SMART session's chart together with the answers that are not yet saved."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from cds_service.advice.rules.risk import is_range_too_wide
from cds_service.application.errors import RELAUNCH_ADVICE, EhrError
from cds_service.application.smart.chart_snapshot import ChartSnapshot, take_snapshot
from cds_service.application.smart.course_history import CourseHistory
from cds_service.application.smart.sessions import EhrClient, SmartSession, load_required_value
from cds_service.assessment import assess
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart
from cds_service.domain.course import Score
from cds_service.domain.results import Assessment, Estimate
from cds_service.fhir.parsing.corrections import mark_answers_replaced
from cds_service.fhir.serialization.risk_assessment import has_risk_estimate
from cds_service.forms.input_validation import FormFields, FormState, parse_form_state
from cds_service.http.transport import FetchError


@dataclass(frozen=True)
class ChartReview:
    """The results that the patient page shows and saves. Each is computed once, on first use."""

    snapshot: ChartSnapshot
    form_state: FormState
    content: Content
    as_of: date

    @cached_property
    def chart(self) -> Chart:
        """The snapshot's chart, without the entries that the unsaved answers replace."""
        chart, replaced_sources = self.snapshot.chart, self.form_state.replaced_sources
        replaced_answers = {answer for answer in chart.answers if answer.source in replaced_sources}
        return mark_answers_replaced(chart, replaced_answers)

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.chart, self.content, self.as_of, answers=self.form_state.answers)

    @cached_property
    def history(self) -> CourseHistory:
        return CourseHistory(
            self.chart, self.assessment, self.content, self.snapshot.chart, self.form_state.answers
        )

    @cached_property
    def form_scores(self) -> dict[str, Score | None]:
        """By form id, the score computed from that completed form's answers alone."""
        return {
            completed_form.form.id: completed_form.compute_score(self.content)
            for completed_form in self.form_state.completed_forms
        }

    @cached_property
    def savable_risks(self) -> dict[str, Estimate]:
        """By model id, each risk that passes the same `is_range_too_wide` check as a card."""
        return {
            model_id: next(iter(prediction.outputs.values()))
            for model_id, prediction in self.assessment.predictions.items()
            if has_risk_estimate(self.assessment, model_id, self.content)
            and not is_range_too_wide(prediction, self.content.models[model_id].card, self.content)
        }


def start_review(session: SmartSession, ehr: EhrClient, content: Content) -> ChartReview:
    """Reads the chart from `ehr`, and stores it in `session` for `resume_review`."""
    try:
        snapshot = take_snapshot(ehr, session.context.patient_id, content)
    except FetchError as error:
        raise EhrError(
            f"The chart could not be read: {error}. Nothing is known about this patient. "
            f"{RELAUNCH_ADVICE}"
        ) from None
    session.put_value("snapshot", snapshot)
    return _build_review(session, snapshot, {}, content)


def resume_review(session: SmartSession, fields: FormFields, content: Content) -> ChartReview:
    """Combines the stored chart with the answers in `fields`, with no request to the EHR."""
    snapshot = load_required_value(session.store, "snapshot", ChartSnapshot)
    return _build_review(session, snapshot, fields, content)


def _build_review(
    session: SmartSession, snapshot: ChartSnapshot, fields: FormFields, content: Content
) -> ChartReview:
    now = datetime.now(content.time_zone) if content.time_zone else datetime.now().astimezone()
    form_state = parse_form_state(
        fields, snapshot.chart, session.context.user_reference, content, now
    )
    return ChartReview(snapshot, form_state, content, now.date())
