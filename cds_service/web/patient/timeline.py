"""Selects the timeline's data: scores, self-harm, drug trials and sessions."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from cds_service.clinical.course.treatment import TREATMENT_GROUPS
from cds_service.clinical.safety.self_harm_signals import SelfHarmSignal
from cds_service.content.catalog import Content
from cds_service.content.instruments import Instrument
from cds_service.domain.chart import HISTORY_GROUPS, Chart
from cds_service.domain.course import Course, Score, Trial
from cds_service.web.patient.figure_sizes import get_timeline_panel_heights
from cds_service.web.patient.treatment_record import get_therapy_label

SELF_HARM_LANE = "Self-harm"
_MIN_SPAN = timedelta(days=35)

DatedTotals = list[tuple[date, int]]


class Timeline(NamedTuple):
    start: date
    end: date
    instrument: Instrument | None
    scores: DatedTotals
    other_scores: dict[str, DatedTotals]
    """Totals by instrument name, for the instruments other than `instrument`."""
    self_harm_days: list[date]
    trials: list[Trial]
    """Antidepressant trials, then augmentations."""
    sessions: dict[str, list[date]]

    @property
    def lanes(self) -> list[str]:
        drug_lanes = dict.fromkeys(trial.ingredient.capitalize() for trial in self.trials)
        self_harm_lanes = [SELF_HARM_LANE] if self.self_harm_days else []
        return [*self.other_scores, *self_harm_lanes, *drug_lanes, *self.sessions]

    @property
    def panel_heights(self) -> list[int]:
        return get_timeline_panel_heights(
            has_scores=self.instrument is not None, lane_count=len(self.lanes)
        )


def build_timeline(
    chart: Chart,
    course: Course,
    scores: Sequence[Score],
    signals: Sequence[SelfHarmSignal],
    content: Content,
    since: date,
    end: date,
) -> Timeline:
    instruments = content.instruments
    totals_by_instrument: dict[str, DatedTotals] = {}
    for score in scores:
        if score.date and score.date >= since and score.total is not None:
            totals_by_instrument.setdefault(score.instrument, []).append((score.date, score.total))
    primary_instrument = max(
        (
            instrument_id
            for instrument_id in totals_by_instrument
            if instruments[instrument_id].tracking
        ),
        key=lambda instrument_id: len(totals_by_instrument[instrument_id]),
        default=None,
    )
    sessions: dict[str, list[date]] = {}
    for procedure in chart.procedures:
        if procedure.group in TREATMENT_GROUPS and procedure.day and since <= procedure.day <= end:
            sessions.setdefault(get_therapy_label(procedure.group), []).append(procedure.day)
    trials = [
        trial for trial in (*course.trials, *course.augmentations) if (trial.end or end) >= since
    ]
    # The date of a history code is when it was recorded, not when the event occurred.
    self_harm_days = {
        signal.effective_date.first_day
        for signal in signals
        if signal.effective_date and signal.effective_date.first_day >= since
        if signal.kind != "lifetime" and signal.subject not in HISTORY_GROUPS.values()
    }
    plotted_totals = {
        instrument_id: points
        for instrument_id, points in totals_by_instrument.items()
        if instruments[instrument_id].tracking
        or instruments[instrument_id].screen_from
        or instrument_id == "gad-7"
    }
    days = [day for points in plotted_totals.values() for day, _ in points]
    days += [*self_harm_days, *(trial.start for trial in trials), *map(min, sessions.values())]
    return Timeline(
        max(min([*days, end - _MIN_SPAN]), since),
        end,
        instruments[primary_instrument] if primary_instrument else None,
        plotted_totals.pop(primary_instrument) if primary_instrument else [],
        {
            instruments[instrument_id].name: points
            for instrument_id, points in plotted_totals.items()
        },
        sorted(self_harm_days),
        trials,
        sessions,
    )
