"""Arranges a ChartReview for the patient page."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from cds_service.advice.rendering.formatting import format_date
from cds_service.application.smart.chart_review import ChartReview
from cds_service.application.smart.chart_snapshot import ChartSnapshot
from cds_service.content.catalog import Content
from cds_service.domain.results import Assessment
from cds_service.forms.input_validation import FormState
from cds_service.schema.assessment import Finding
from cds_service.web.models.input_rows import InputRow, build_input_rows
from cds_service.web.models.panels import PredictionPanel
from cds_service.web.patient.course import CourseView
from cds_service.web.patient.question_selection import QuestionSelection, select_questions


@dataclass(frozen=True)
class PatientView:
    review: ChartReview

    @property
    def snapshot(self) -> ChartSnapshot:
        return self.review.snapshot

    @property
    def form_state(self) -> FormState:
        return self.review.form_state

    @property
    def content(self) -> Content:
        return self.review.content

    @property
    def as_of(self) -> date:
        return self.review.as_of

    @property
    def assessment(self) -> Assessment:
        return self.review.assessment

    @cached_property
    def course(self) -> CourseView:
        return CourseView(self.review.history, self.assessment, self.content)

    @cached_property
    def birth_date_text(self) -> str:
        birth_date = self.snapshot.chart.person.birth_date
        return (
            format_date(birth_date.first_day)
            if birth_date and birth_date.first_day == birth_date.last_day
            else self.snapshot.identity.birth_date
        )

    @cached_property
    def safety_findings(self) -> list[Finding]:
        return [
            Finding.from_domain(finding, self.content)
            for finding in self.assessment.findings
            if self.content.cards[finding.code].safety
        ]

    @cached_property
    def advice_findings(self) -> list[Finding]:
        """The findings that are neither about safety nor shown with their model."""
        panel_findings = [panel.finding for panel in self.panels]
        return [
            Finding.from_domain(finding, self.content)
            for finding in self.assessment.findings
            if not self.content.cards[finding.code].safety and finding not in panel_findings
        ]

    @cached_property
    def panels(self) -> list[PredictionPanel]:
        findings_by_code = {finding.code: finding for finding in self.assessment.findings}
        latest_totals = {
            measurement.instrument: measurement.total
            for measurement in self.assessment.course.measurements
        }
        panels = []
        for model_id, prediction in self.assessment.predictions.items():
            if prediction.outputs:
                model = self.content.models[model_id]
                values = {name: value.allowed_values for name, value in prediction.inputs.items()}
                finding = findings_by_code.get(model.card.finding) if model.card else None
                latest_total = latest_totals.get(model.card.instrument) if model.card else None
                panels.append(
                    PredictionPanel(
                        model_id,
                        model,
                        prediction,
                        values,
                        self.content,
                        finding,
                        latest_total,
                        is_from_chart=True,
                    )
                )
        return panels

    def sort_panels(self, finding_code: str) -> list[PredictionPanel]:
        """Returns `panels`, beginning with that of the card that launched the app."""
        return sorted(
            self.panels,
            key=lambda panel: not (panel.model.card and panel.model.card.finding == finding_code),
        )

    @cached_property
    def omitted_models(self) -> dict[str, list[tuple[str, str]]]:
        """The id and title of each model that has no result, grouped by the reason."""
        models_by_reason: dict[str, list[tuple[str, str]]] = {}
        for status in ("not-applicable", "unavailable"):
            for model_id, prediction in self.assessment.predictions.items():
                if prediction.status == status:
                    title = self.content.models[model_id].title
                    models_by_reason.setdefault(prediction.reason or "", []).append(
                        (model_id, title)
                    )
        return models_by_reason

    @cached_property
    def question_selection(self) -> QuestionSelection:
        return select_questions(self.review)

    @cached_property
    def input_rows(self) -> list[InputRow]:
        unsaved_sources = {
            completed_form.source for completed_form in self.form_state.completed_forms
        }
        return build_input_rows(self.assessment, unsaved_sources, self.content)
