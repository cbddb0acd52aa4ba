"""Renders the timeline and the risk history as SVG. One point is one CSS pixel."""

import math
import threading
from datetime import date
from itertools import pairwise
from typing import Any

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cds_service.advice.rendering.reassurance import mask_verdict
from cds_service.content.instruments import Instrument
from cds_service.domain.course import Trial
from cds_service.plots import (
    AMBER,
    BLUE,
    BORDER_COLOR,
    GREEN,
    MUTED_COLOR,
    RED,
    TEXT_COLOR,
    render_svg,
)
from cds_service.web.patient.course import RiskHistory
from cds_service.web.patient.figure_sizes import RISK_PANEL_HEIGHTS, TOP_MARGIN, get_figure_height
from cds_service.web.patient.timeline import SELF_HARM_LANE, DatedTotals, Timeline
from cds_service.web.patient.treatment_record import format_daily_dose, format_milligrams

_BAND_COLORS = ("#ebf5ee", "#f8f9fa", "#fef8ea", "#fdf0e3", "#fbe9e7")
_TRIAL_COLOR, _RISK_RANGE_COLOR = "#cfe0f1", "#9dbfe0"
_FONT_SIZE, _CHARACTER_WIDTH = 12, 7
_MIN_WIDTH_FOR_BAND_LABELS = 600
_MAX_DAYS_FOR_WEEKLY_TICKS = 125
_MAX_SOLID_LINE_DAYS = 180
_LABELLED_OUTCOMES = ("failed", "remitted", "responded", "relapsed")
# matplotlib's text and font caches are not thread-safe.
_render_lock = threading.Lock()


def _to_x(day: date) -> float:
    return float(dates.date2num(day))  # type: ignore[no-untyped-call]


class _Canvas:
    """A figure whose panels are stacked on one time axis."""

    def __init__(
        self, width: int, panel_heights: list[int], timeline: Timeline, start: date
    ) -> None:
        left_margin = _get_left_margin(timeline)
        self.right_margin = _get_right_margin(timeline, width)
        self.height = get_figure_height(panel_heights)
        self.figure = Figure((width / 72, self.height / 72))
        self.plot_width = width - left_margin - max(self.right_margin, 2)
        start_x, end_x = _to_x(start), _to_x(timeline.end)
        padding_days = (end_x - start_x) * min(28, self.plot_width / 14) / self.plot_width
        self.x_limits = start_x - padding_days, end_x + padding_days
        self.pixels_per_day = self.plot_width / (self.x_limits[1] - self.x_limits[0])
        self.panels, bottom = [], self.height - TOP_MARGIN
        for panel_height in panel_heights:
            bottom -= panel_height
            rectangle = (
                left_margin / width,
                bottom / self.height,
                self.plot_width / width,
                panel_height / self.height,
            )
            axes = self.figure.add_axes(rectangle, xlim=self.x_limits, facecolor="none")
            axes.spines[["left", "bottom"]].set_visible(False)
            axes.tick_params(length=0, labelsize=_FONT_SIZE, pad=6)
            axes.set_xticks([])
            self.panels.append(axes)
        self._draw_time_axis(self.panels[-1], end_x)

    def _draw_time_axis(self, axes: Axes, end_x: float) -> None:
        untyped_dates: Any = dates
        max_tick_count = max(self.plot_width // 85, 4)
        span_days = self.x_limits[1] - self.x_limits[0]
        locator = untyped_dates.AutoDateLocator(minticks=2, maxticks=max_tick_count + 1)
        if span_days < _MAX_DAYS_FOR_WEEKLY_TICKS:
            interval_weeks = math.ceil(span_days / 7 / max_tick_count)
            locator = untyped_dates.WeekdayLocator(untyped_dates.MO, interval=interval_weeks)
        axes.xaxis.set_major_locator(locator)
        # A tick after `end_x` would be a future date, and its label would be clipped.
        ticks = [tick for tick in locator() if self.x_limits[0] <= tick <= end_x]
        tick_days = [untyped_dates.num2date(tick).date() for tick in ticks]
        axes.set_xticks(ticks, _format_tick_labels(tick_days))
        axes.tick_params(axis="x", length=4, color=MUTED_COLOR)
        axes.spines["bottom"].set_visible(True)

    def select_labelled_days(self, days: list[date], label_width: float) -> set[date]:
        """Returns the `days` whose labels do not overlap, preferring later days."""
        labelled_days: list[date] = []
        for day in sorted(days, reverse=True):
            if (
                not labelled_days
                or (labelled_days[-1] - day).days * self.pixels_per_day >= label_width
            ):
                labelled_days.append(day)
        return set(labelled_days)

    def to_svg(self) -> bytes:
        # No font is embedded, so use the browser's system font.
        return render_svg(self.figure).replace(b"'DejaVu Sans',", b"system-ui,")


def _format_tick_labels(days: list[date]) -> list[str]:
    if any(day.day != 1 for day in days):
        return [f"{day.day} {day:%b}" for day in days]
    labels = [str(day.year) if day.month == 1 else f"{day:%b}" for day in days]
    if days and all(day.month != 1 for day in days):
        labels[0] += f" {days[0].year}"
    return labels


def _get_left_margin(timeline: Timeline) -> int:
    return max([46, *(len(lane) * _CHARACTER_WIDTH + 10 for lane in timeline.lanes)])


def _get_right_margin(timeline: Timeline, width: int) -> int:
    """Returns the width of the band labels, or 0 if the page lists them below the figure."""
    instrument = timeline.instrument
    if not (instrument and instrument.bands) or width < _MIN_WIDTH_FOR_BAND_LABELS:
        return 0
    return max(map(len, instrument.bands.values())) * (_CHARACTER_WIDTH - 1) + 14


def render_timeline(timeline: Timeline, width: int, *, is_withheld: bool) -> bytes:
    with _render_lock:
        canvas = _Canvas(width, timeline.panel_heights, timeline, timeline.start)
        if timeline.instrument:
            _draw_bands(canvas, timeline.instrument, is_withheld)
            _draw_scores(canvas, timeline.scores)
        if timeline.lanes:
            _draw_lanes(canvas, timeline, is_withheld)
        return canvas.to_svg()


def _draw_bands(canvas: _Canvas, instrument: Instrument, is_withheld: bool) -> None:
    axes, max_score = canvas.panels[0], instrument.ranges["total"][1]
    band_starts = sorted(instrument.bands)
    inner_edges = (start - 0.5 for start in band_starts[1:])
    edges = [-1.5, *inner_edges, max_score + 2.5] if band_starts else []
    for index, (low, high) in enumerate(pairwise(edges)):
        color = _BAND_COLORS[round(index * (len(_BAND_COLORS) - 1) / max(len(band_starts) - 1, 1))]
        if index or not is_withheld:  # The lowest band is green, which would reassure.
            axes.axhspan(low, high, color=color, linewidth=0)
        if canvas.right_margin:
            axes.text(
                1 + 6 / canvas.plot_width,
                (low + high) / 2,
                instrument.bands[band_starts[index]],
                transform=axes.get_yaxis_transform(),
                va="center_baseline",
                fontsize=_FONT_SIZE - 1,
                color=MUTED_COLOR,
            )
    axes.set(ylim=(-1.5, max_score + 2.5), yticks=[*(band_starts or [0]), max_score])
    axes.set_ylabel(instrument.name, fontsize=_FONT_SIZE, fontweight="bold", color=TEXT_COLOR)


def _draw_scores(canvas: _Canvas, scores: DatedTotals) -> None:
    axes, points = canvas.panels[0], [(_to_x(day), total) for day, total in scores]
    is_dense = len(scores) * 14 > canvas.plot_width
    # A solid line across a long gap would imply scores that were not measured. NaN breaks it.
    line_points: list[tuple[float, float]] = [*points[:1]]
    for (start_x, start_total), (end_x, end_total) in pairwise(points):
        if end_x - start_x > _MAX_SOLID_LINE_DAYS:
            axes.plot([start_x, end_x], [start_total, end_total], ":", color=BLUE, linewidth=1)
            line_points.append((end_x, math.nan))
        line_points.append((end_x, end_total))
    axes.plot(
        *zip(*line_points, strict=True),
        marker="o",
        markersize=3 if is_dense else 7,
        markeredgewidth=0 if is_dense else 1,
        markeredgecolor="white",
        color=BLUE,
        linewidth=1.3 if is_dense else 2,
    )
    labelled_days = canvas.select_labelled_days([day for day, _ in scores], label_width=20)
    can_label_all = len(labelled_days) == len(scores) and not is_dense
    for day, total in scores if can_label_all else scores[-1:]:
        _draw_label(axes, day, total, str(total), y_offset=8, fontweight="bold")


def _draw_lanes(canvas: _Canvas, timeline: Timeline, is_withheld: bool) -> None:
    axes, lanes = canvas.panels[-1], timeline.lanes
    axes.set_yticks(range(len(lanes)), lanes, color=TEXT_COLOR)
    axes.set_ylim(len(lanes) - 0.45, -0.75)
    axes.hlines(range(len(lanes)), *canvas.x_limits, color=BORDER_COLOR, linewidth=0.6, zorder=0)

    def draw_markers(lane: str, days: list[date], marker: str, color: str, size: int) -> None:
        y_values = [lanes.index(lane)] * len(days)
        axes.plot(list(map(_to_x, days)), y_values, marker, color=color, markersize=size, mew=1.6)

    for lane, scores in timeline.other_scores.items():
        labelled_days = canvas.select_labelled_days([day for day, _ in scores], label_width=26)
        unlabelled_days = [day for day, _ in scores if day not in labelled_days]
        draw_markers(lane, unlabelled_days, ".", MUTED_COLOR, size=3)
        box_style = {
            "boxstyle": "round,pad=0.25",
            "facecolor": "white",
            "edgecolor": MUTED_COLOR,
            "lw": 0.7,
        }
        for day, total in dict(scores).items():
            if day in labelled_days:
                _draw_label(axes, day, lanes.index(lane), str(total), bbox=box_style)
    if timeline.self_harm_days:
        draw_markers(SELF_HARM_LANE, timeline.self_harm_days, "^", RED, size=7)
    for lane, days in timeline.sessions.items():
        draw_markers(lane, days, "|", GREEN, size=13)
    for trial in timeline.trials:
        _draw_trial(
            canvas, trial, lanes.index(trial.ingredient.capitalize()), timeline, is_withheld
        )


def _draw_trial(
    canvas: _Canvas, trial: Trial, lane_index: int, timeline: Timeline, is_withheld: bool
) -> None:
    axes = canvas.panels[-1]
    verdict = mask_verdict(trial.outcome or "", is_withheld=is_withheld)
    outcome = verdict if verdict in _LABELLED_OUTCOMES else None
    fill_color, edge_color = ("#fbebdb", AMBER) if outcome == "failed" else (_TRIAL_COLOR, BLUE)
    if trial.is_not_tolerated:
        fill_color, edge_color, outcome = "#e6eaef", MUTED_COLOR, "not tolerated"
    step_ends = [*(step.start for step in trial.doses[1:]), trial.end or timeline.end]
    for step, end in zip(trial.doses, step_ends, strict=True):
        start, is_last_step = max(step.start, timeline.start), step is trial.doses[-1]
        if end < start:
            continue
        bar_days = max((end - start).days, 2 / canvas.pixels_per_day)
        axes.barh(
            lane_index,
            bar_days,
            height=0.7,
            left=_to_x(start),
            color=fill_color,
            edgecolor=edge_color,
            linewidth=0.6,
            linestyle="--" if is_last_step and not trial.is_end_known else "-",
        )
        # Use the longest label that fits in the bar.
        dose_text = format_daily_dose(step.daily_mg)
        labels = [f"{dose_text}, {outcome}"] if outcome and is_last_step else []
        labels += [dose_text, format_milligrams(step.daily_mg) if step.daily_mg else "?"]
        bar_width = bar_days * canvas.pixels_per_day
        fitting_labels = (text for text in labels if len(text) * _CHARACTER_WIDTH + 2 <= bar_width)
        if label := next(fitting_labels, None):
            _draw_label(axes, start + (end - start) / 2, lane_index, label)
    gaps = [
        (_to_x(gap_start), (gap_end - gap_start).days) for gap_start, gap_end in trial.supply_gaps
    ]
    if gaps:
        axes.broken_barh(gaps, (lane_index - 0.31, 0.62), color="white", linewidth=0)


def _draw_label(
    axes: Axes, day: date, y: float, text: str, y_offset: int = 0, **style: Any
) -> None:
    axes.annotate(
        text,
        (_to_x(day), y),
        (0, y_offset),
        textcoords="offset points",
        ha="center",
        va="baseline" if y_offset else "center_baseline",
        fontsize=_FONT_SIZE if y_offset else _FONT_SIZE - 1,
        **style,
    )


def render_risk_history(history: RiskHistory, timeline: Timeline, width: int) -> bytes:
    """Uses the time axis of `timeline`, since the page shows this figure directly below it."""
    first_day = history.panels[0][0]
    with _render_lock:
        canvas = _Canvas(width, RISK_PANEL_HEIGHTS, timeline, min(timeline.start, first_day))
        (axes,) = canvas.panels
        axes.set(ylim=(0, 118), yticks=[0, 50, 100])
        axes.set_ylabel("in 100", fontsize=_FONT_SIZE)
        axes.grid(axis="y", color=BORDER_COLOR, linewidth=0.6)
        risk_days = [day for day, panel in history.panels if panel]
        label_count = len(canvas.select_labelled_days(risk_days, label_width=46))
        can_label_all = label_count == len(risk_days)
        labelled_days = risk_days if can_label_all else risk_days[-1:]
        for day, panel in history.panels:
            if panel is None:
                axes.plot(_to_x(day), 4, "x", color=MUTED_COLOR, markersize=5)
                continue
            risk = panel.result
            axes.vlines(
                _to_x(day), risk.low * 100, risk.high * 100, color=_RISK_RANGE_COLOR, linewidth=8
            )
            if risk.estimate is not None:
                axes.plot(_to_x(day), risk.estimate * 100, "o", color=BLUE, markersize=7)
            if day in labelled_days:
                label = "\N{EN DASH}".join(map(str, dict.fromkeys(panel.percent_bounds)))
                _draw_label(axes, day, risk.high * 100, label, y_offset=8, fontweight="bold")
        if history.model.card and (cohort_rate := history.model.card.cohort_rate):
            axes.axhline(cohort_rate * 100, color=MUTED_COLOR, linewidth=1, linestyle="--")
        return canvas.to_svg()
