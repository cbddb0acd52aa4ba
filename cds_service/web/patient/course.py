"""Presents the course of the illness as facts, a timeline and the risk at earlier assessments."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from cds_service.advice.rendering.formatting import (
    format_count,
    format_date,
    format_list,
    get_fall_percent,
)
from cds_service.advice.rendering.reassurance import NOT_JUDGED, get_band, mask_verdict
from cds_service.application.smart.course_history import CourseHistory
from cds_service.clinical.course.progress import list_current_trials
from cds_service.content.catalog import Content
from cds_service.content.models import Model
from cds_service.domain.course import Measurement, Score
from cds_service.domain.resource_types import REQUIRED_SOURCES
from cds_service.domain.results import Assessment
from cds_service.forms.answer_text import format_score
from cds_service.web.models.panels import PredictionPanel
from cds_service.web.patient.figure_sizes import RISK_PANEL_HEIGHTS, get_figure_height
from cds_service.web.patient.timeline import Timeline, build_timeline
from cds_service.web.patient.treatment_record import (
    TrialRow,
    build_trial_rows,
    describe_replaced_answers,
    describe_self_harm,
    format_daily_dose,
    list_prescribing_facts,
    mark_text_match,
)

_RECENT_PERIOD = timedelta(days=365)
_PHASE_LABELS = {
    "none": "No depression on record",
    "suspected": "Positive screen, no diagnosis",
    "acute": "Acute episode",
    "remission": "In remission",
    "unmeasured": "No recent score",
    NOT_JUDGED: "Assess self-harm first",
}


class CourseFact(NamedTuple):
    label: str
    value: str
    detail: str
    caveat: str = ""


class RiskHistory(NamedTuple):
    model: Model
    panels: list[tuple[date, PredictionPanel | None]]
    """The panel is None on a day when the model did not apply."""


def _describe_change(baseline_total: int, latest_total: int, is_withheld: bool) -> str:
    if latest_total < baseline_total and is_withheld:
        return f"{baseline_total} → {latest_total}"
    if latest_total < baseline_total:
        return f"Down {get_fall_percent(baseline_total, latest_total)}%"
    increase = latest_total - baseline_total
    return f"Up {format_count(increase, 'point')}" if increase else "No change"


def _describe_conflict(score: Score) -> str:
    totals = format_list([str(total) for total in score.conflicting_totals])
    return totals and f"Also recorded as {totals} that day"


@dataclass(frozen=True)
class CourseView:
    history: CourseHistory
    assessment: Assessment
    content: Content

    @property
    def _is_withheld(self) -> bool:
        return self.assessment.withholds_reassurance

    @property
    def phase_class(self) -> str:
        """The CSS class that colours the badge. Empty where the badge does not give the phase."""
        if (
            self.history.chart.has_unavailable_source(*REQUIRED_SOURCES)
            or self.assessment.course.is_deceased
        ):
            return ""
        phase = mask_verdict(self.assessment.phase, is_withheld=self._is_withheld)
        return "" if phase == NOT_JUDGED else phase

    @property
    def phase_label(self) -> str:
        if self.history.chart.has_unavailable_source(*REQUIRED_SOURCES):
            return "Unknown: the chart is incomplete"
        if self.assessment.course.is_deceased:
            return "Deceased"
        phase = mask_verdict(self.assessment.phase, is_withheld=self._is_withheld)
        is_from_text = phase not in (NOT_JUDGED, self.history.coded_course.phase)
        return self._mark_source(_PHASE_LABELS[phase], is_from_text=is_from_text)

    def _mark_source(self, text: str, *, is_from_text: bool) -> str:
        return mark_text_match(text, self.content) if is_from_text else text

    def _describe_measurement(self, measurement: Measurement) -> tuple[str, str]:
        """Returns the date, marked if the score is a text match, and any conflict on that date."""
        score = next(
            score
            for score in reversed(self.assessment.scores)
            if (score.instrument, score.date) == (measurement.instrument, measurement.day)
        )
        is_from_text = self.history.is_from_text(score)
        date_text = self._mark_source(format_date(measurement.day), is_from_text=is_from_text)
        return date_text, _describe_conflict(score)

    @cached_property
    def facts(self) -> list[CourseFact]:
        course, facts = self.assessment.course, []
        if course.measurements:
            facts.append(self._build_latest_score_fact())
            if change_fact := self._build_change_fact():
                facts.append(change_fact)
        if course.diagnosis or course.trials:
            facts.append(self._build_medication_fact())
        if course.diagnosis and course.failed_trial_count is not None:
            unresolved_count = course.unresolved_trial_count
            qualifier = "more unresolved" if course.failed_trial_count else "unresolved"
            detail = (
                f"{unresolved_count} {qualifier}" if unresolved_count else "in the latest episode"
            )
            facts.append(CourseFact("Failed drug trials", str(course.failed_trial_count), detail))
        return facts

    def _build_latest_score_fact(self) -> CourseFact:
        course = self.assessment.course
        latest_score = course.measurements[-1]
        # If several instruments were taken on the last day, use the one on the `progress` card.
        card_measurement = course.progress and course.progress.latest_score
        if card_measurement and card_measurement.day == latest_score.day:
            latest_score = card_measurement
        instrument = self.content.instruments[latest_score.instrument]
        band = get_band(instrument, latest_score.total, is_withheld=self._is_withheld)
        value = ", ".join(filter(None, (str(latest_score.total), band)))
        return CourseFact(
            f"Latest {instrument.name}", value, *self._describe_measurement(latest_score)
        )

    def _build_change_fact(self) -> CourseFact | None:
        """Returns None unless the baseline's instrument has a later score."""
        course = self.assessment.course
        if not (baseline := course.baseline):
            return None
        latest_score = next(
            measurement
            for measurement in reversed(course.measurements)
            if measurement.instrument == baseline.instrument
        )
        if latest_score.day <= baseline.day:
            return None
        change = _describe_change(baseline.total, latest_score.total, self._is_withheld)
        instrument_name = self.content.instruments[baseline.instrument].name
        date_text, conflict = self._describe_measurement(baseline)
        detail = f"{instrument_name} {baseline.total} on {date_text}"
        return CourseFact("From baseline", change, detail, conflict)

    def _build_medication_fact(self) -> CourseFact:
        course, label = self.assessment.course, "Antidepressant"
        if self.history.chart.has_unavailable_source("medicationRequests"):
            return CourseFact(label, "Unknown", "the orders could not be read")
        if trials := list_current_trials(course):
            drugs = ", ".join(
                f"{trial.ingredient} {format_daily_dose(trial.daily_mg)}" for trial in trials
            )
            detail = f"ordered since {format_date(max(trial.doses[-1].start for trial in trials))}"
            detail += "" if course.are_medications_complete else "; some orders could not be read"
            return CourseFact(label, drugs.capitalize(), detail)
        if not course.are_medications_complete:
            return CourseFact(label, "Unknown", "some orders could not be read")
        roles = {self.content.ingredients[drug.ingredient].role for drug in course.current_drugs}
        if "antidepressant" in roles:
            return CourseFact(label, "No trial counted", "see other relevant drugs")
        return CourseFact(label, "None", "no current order")

    @cached_property
    def prescribing_facts(self) -> list[tuple[str, str]]:
        chart = self.history.chart_with_text_matches
        coded_cautions = self.history.coded_course.cautions
        course, as_of = self.assessment.course, self.assessment.as_of
        return list(list_prescribing_facts(chart, course, coded_cautions, self.content, as_of))

    @cached_property
    def self_harm_lines(self) -> list[str]:
        return [
            self._mark_source(describe_self_harm(signal, self.content), is_from_text=is_from_text)
            for signal, is_from_text in self.history.self_harm_signals
        ]

    @cached_property
    def replaced_entries(self) -> list[str]:
        """The saved entries that a saved correction has replaced, newest first."""
        return describe_replaced_answers(self.history.saved_chart.replaced_answers, self.content)

    def describe_score(self, score: Score) -> str:
        text = format_score(score, self.content, is_withheld=self._is_withheld)
        text = self._mark_source(text, is_from_text=self.history.is_from_text(score))
        remark = (
            _describe_conflict(score) if score.is_counted else "Not used: another counts that day"
        )
        return f"{text}. {remark}" if remark else text

    @cached_property
    def trial_rows(self) -> list[TrialRow]:
        return build_trial_rows(self.assessment.course, is_withheld=self._is_withheld)

    @cached_property
    def full_timeline(self) -> Timeline:
        return self._build_timeline(since=date.min)

    @cached_property
    def recent_timeline(self) -> Timeline:
        return self._build_timeline(since=self.assessment.as_of - _RECENT_PERIOD)

    def _build_timeline(self, since: date) -> Timeline:
        end, course = self.assessment.as_of, self.assessment.course
        scores, signals = self.history.saved_scores, self.history.saved_self_harm_signals
        return build_timeline(self.history.chart, course, scores, signals, self.content, since, end)

    def get_timeline(self, figure_name: str) -> Timeline:
        return self.recent_timeline if figure_name == "recent" else self.full_timeline

    def get_image_height(self, figure_name: str) -> int:
        if figure_name == "risk":
            return get_figure_height(RISK_PANEL_HEIGHTS)
        return get_figure_height(self.get_timeline(figure_name).panel_heights)

    @property
    def is_empty(self) -> bool:
        timeline = self.full_timeline
        return not (
            timeline.scores or timeline.other_scores or timeline.trials or timeline.sessions
        )

    @property
    def has_recent_figure(self) -> bool:
        """Whether the timeline is long enough to also offer a figure of `_RECENT_PERIOD` alone."""
        timeline = self.full_timeline
        has_recent_score = any(day >= timeline.end - _RECENT_PERIOD for day, _ in timeline.scores)
        return timeline.end - timeline.start > 2 * _RECENT_PERIOD and has_recent_score

    @property
    def legend(self) -> list[str]:
        """A sentence for each kind of mark that the timeline contains."""
        trials = self.full_timeline.trials
        text_match_note = mark_text_match("Includes records with no mapped code", self.content)
        is_shown_by_sentence = {
            "Amber: a trial that failed in the latest episode.": any(
                trial.outcome == "failed" for trial in trials
            ),
            "Grey: not tolerated.": any(trial.is_not_tolerated for trial in trials),
            "Dashed: the end is assumed.": any(not trial.is_end_known for trial in trials),
            "A white strip: a gap in supply.": any(trial.supply_gaps for trial in trials),
            "Doses are daily, as ordered.": bool(trials),
            "Each green tick is a session.": bool(self.full_timeline.sessions),
            "A day with differing scores shows the one that counts.": any(
                score.conflicting_totals for score in self.history.saved_scores
            ),
            f"{text_match_note}.": self.history.has_text_matches,
        }
        return [sentence for sentence, is_shown in is_shown_by_sentence.items() if is_shown]

    @property
    def timeline_alt_text(self) -> str:
        timeline = self.full_timeline
        score_count = len(timeline.scores) + sum(map(len, timeline.other_scores.values()))
        return (
            f"Timeline of {format_count(score_count, 'score')} "
            f"and {format_count(len(timeline.trials), 'drug trial')}. "
            "The same data follows as tables."
        )

    @cached_property
    def risk_history(self) -> RiskHistory | None:
        if self.history.risk_schedule is None:
            return None
        model_id = self.history.risk_schedule.model_id
        model = self.content.models[model_id]
        panels = [
            (
                day,
                PredictionPanel(model_id, model, prediction, {}, self.content)
                if prediction.outputs
                else None,
            )
            for day, prediction in self.history.earlier_predictions.items()
        ]
        return RiskHistory(model, panels)
