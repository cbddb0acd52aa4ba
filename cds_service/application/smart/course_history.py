"""Derives the patient page's history: text matches, saved scores and earlier predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from cds_service.assessment import assess
from cds_service.clinical.course.derivation import derive_course
from cds_service.clinical.point_in_time import restrict_chart_to_date
from cds_service.clinical.safety.self_harm_signals import SelfHarmSignal, list_self_harm_history
from cds_service.clinical.scoring import score_answers
from cds_service.clinical.text_matches import include_text_matches
from cds_service.content.catalog import Content
from cds_service.domain.chart import Answer, Chart
from cds_service.domain.course import Course, Score
from cds_service.domain.results import Assessment, Prediction

MAX_EARLIER_ASSESSMENT_COUNT = 24


class RiskSchedule(NamedTuple):
    model_id: str
    """The id of a model that has `horizon_years`."""
    dates: list[date]
    """The dates of the scores on that model's `card.instrument`, oldest first."""


@dataclass(frozen=True)
class CourseHistory:
    """Each value is computed on first use, since a request needs only some of them."""

    chart: Chart
    assessment: Assessment
    content: Content
    saved_chart: Chart
    """The chart without unsaved changes, for figures: image requests carry no form data."""
    unsaved_answers: Sequence[Answer]

    @cached_property
    def _coded_chart(self) -> Chart:
        return restrict_chart_to_date(self.chart, self.assessment.as_of)

    @cached_property
    def _text_matched_chart(self) -> Chart | None:
        return include_text_matches(self._coded_chart)

    @property
    def chart_with_text_matches(self) -> Chart:
        return self._text_matched_chart or self._coded_chart

    @cached_property
    def _coded_scores(self) -> Sequence[Score]:
        if self._text_matched_chart is None:
            return self.assessment.scores
        return score_answers((*self._coded_chart.answers, *self.unsaved_answers), self.content)[0]

    @cached_property
    def coded_course(self) -> Course:
        """The course without text matches, which the assessment's course includes."""
        if self._text_matched_chart is None:
            return self.assessment.course
        as_of = self.assessment.as_of
        return derive_course(self._coded_chart, self._coded_scores, self.content, as_of)

    @cached_property
    def _coded_totals(self) -> set[tuple[str, date | None, int | None]]:
        return {(score.instrument, score.date, score.total) for score in self._coded_scores}

    def is_from_text(self, score: Score) -> bool:
        return (score.instrument, score.date, score.total) not in self._coded_totals

    @cached_property
    def self_harm_signals(self) -> list[tuple[SelfHarmSignal, bool]]:
        """Each signal, and whether it is a text match."""
        coded_signals = set(list_self_harm_history(self._coded_chart, self.content))
        signals = list_self_harm_history(self.chart_with_text_matches, self.content)
        return [(signal, signal not in coded_signals) for signal in signals]

    @property
    def has_text_matches(self) -> bool:
        """Whether any score or self-harm signal is a text match."""
        return self._text_matched_chart is not None and (
            any(map(self.is_from_text, self.assessment.scores))
            or any(is_from_text for _, is_from_text in self.self_harm_signals)
        )

    @cached_property
    def _saved_chart_with_text_matches(self) -> Chart:
        chart = restrict_chart_to_date(self.saved_chart, self.assessment.as_of)
        return include_text_matches(chart) or chart

    @cached_property
    def saved_scores(self) -> list[Score]:
        scores = self.assessment.scores
        if self.unsaved_answers:
            scores, _ = score_answers(self._saved_chart_with_text_matches.answers, self.content)
        return [
            score
            for score in scores
            if score.is_counted and (score.total is not None or score.subscales)
        ]

    @cached_property
    def saved_self_harm_signals(self) -> Sequence[SelfHarmSignal]:
        return list_self_harm_history(self._saved_chart_with_text_matches, self.content)

    @cached_property
    def risk_schedule(self) -> RiskSchedule | None:
        for model_id, model in self.content.models.items():
            if model.horizon_years and model.card and not model.unavailable:
                score_dates = {
                    score.date
                    for score in self.saved_scores
                    if score.date and score.instrument == model.card.instrument
                }
                if len(score_dates) > 1 and self.assessment.course.diagnosis == "mdd":
                    return RiskSchedule(
                        model_id, sorted(score_dates)[-MAX_EARLIER_ASSESSMENT_COUNT:]
                    )
        return None

    @cached_property
    def earlier_predictions(self) -> dict[date, Prediction]:
        """For each date in `risk_schedule`, the prediction from the chart as of that date."""
        if self.risk_schedule is None:
            return {}
        model_id, score_dates = self.risk_schedule
        return {
            as_of: assess(self.saved_chart, self.content, as_of).predictions[model_id]
            for as_of in score_dates
        }
