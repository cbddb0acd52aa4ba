"""Grades each self-harm signal by its age and by later negative answers."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import ceil
from typing import NamedTuple

from cds_service.clinical.safety.self_harm_signals import (
    NegativeScreen,
    SelfHarmSignal,
    find_condition_signals,
    find_disclosures,
    find_negative_screens,
)
from cds_service.clinical.scoring import compute_minimum_total
from cds_service.content.catalog import Content
from cds_service.domain.chart import IDEATION_GROUPS, Chart
from cds_service.domain.course import Score
from cds_service.domain.findings.base import Indicator
from cds_service.domain.results import INDICATORS
from cds_service.domain.values import PartialDate

_PHQ9_INSTRUMENTS = ("phq-9", "phq-9-teen")


class SelfHarmAlert(NamedTuple):
    indicator: Indicator
    """`info` is a line of the `progress` card, and gives no `selfharm` card."""
    signal: SelfHarmSignal
    negative: NegativeScreen | None = None
    """The latest negative answer that came after the signal."""
    has_unordered_screen: bool = False
    """A dedicated screen of the same day was negative, and no time shows which came first."""


def find_self_harm_alerts(
    chart: Chart, scores: Sequence[Score], content: Content, as_of: date
) -> list[SelfHarmAlert]:
    """Returns the alerts that are current on `as_of`, most urgent first."""
    signals = find_disclosures(chart, content)
    signals += find_condition_signals(chart, IDEATION_GROUPS, content, as_of)
    unanswered_signals = list(_find_unanswered_signals(scores, content, as_of))
    if not (signals or unanswered_signals):
        return []
    negatives = sorted(
        find_negative_screens(chart, content),
        key=lambda screen: screen.effective_date,
        reverse=True,
    )
    alerts = [
        alert
        for signal in set(signals)
        if (alert := _grade_signal(signal, negatives, content, as_of))
    ]
    answer_days = {
        signal.effective_date.first_day
        for signal in signals
        if signal.effective_date and signal.kind != "condition"
    }
    last_negative_day = negatives[0].effective_date.first_day if negatives else date.min
    alerts += [
        SelfHarmAlert("warning", signal)
        for signal in unanswered_signals
        if signal.effective_date
        and signal.effective_date.first_day > last_negative_day
        and signal.effective_date.first_day not in answer_days
    ]
    return sorted(alerts, key=_get_priority, reverse=True)


def _grade_signal(
    signal: SelfHarmSignal, negatives: Sequence[NegativeScreen], content: Content, as_of: date
) -> SelfHarmAlert | None:
    """Returns the alert for `signal`, or None if it is older than `self_harm_warning_days`.

    `negatives` are sorted newest first. A later negative lowers the level by one step.
    """
    if (signal_date := signal.effective_date) is None:
        return SelfHarmAlert("info" if signal.is_resolved else "warning", signal)
    age_days = (as_of - signal_date.last_day).days
    if age_days > content.rule_values["self_harm_warning_days"]:
        return None
    # The day before is included, since a later instant can have an earlier date in its time zone.
    candidates = [
        screen
        for screen in negatives
        if (screen.effective_date.first_day - signal_date.last_day).days >= -1
    ]
    negative = next(
        (screen for screen in candidates if _is_later_negative(screen, signal_date, content)), None
    )
    is_lowered = not signal.is_urgent and (signal.is_resolved or negative is not None)
    is_old = age_days > content.rule_values["self_harm_critical_days"]
    has_unordered_screen = any(
        is_dedicated_screen(candidate, content)
        and candidate.effective_date.first_day == signal_date.last_day
        and (
            not (candidate.effective_date.epoch_seconds and signal_date.epoch_seconds)
            or candidate.effective_date.epoch_seconds == signal_date.epoch_seconds
        )
        for candidate in candidates
    )
    # INDICATORS starts at `critical`. Age and a later negative each lower the level by one.
    return SelfHarmAlert(INDICATORS[is_old + is_lowered], signal, negative, has_unordered_screen)


def is_dedicated_screen(negative: NegativeScreen, content: Content) -> bool:
    rule = content.instruments[negative.instrument].self_harm
    return bool(rule and rule.dedicated)


def _is_later_negative(
    negative: NegativeScreen, positive_date: PartialDate, content: Content
) -> bool:
    """Returns whether `negative` came long enough after `positive_date` to lower its level.

    A dedicated screen counts immediately, and any other answer only after a minimum interval.
    """
    is_dedicated = is_dedicated_screen(negative, content)
    minimum_hours = 0 if is_dedicated else content.rule_values["self_harm_negative_after_hours"]
    if negative.effective_date.epoch_seconds and positive_date.epoch_seconds:
        seconds_apart = negative.effective_date.epoch_seconds - positive_date.epoch_seconds
        return seconds_apart >= max(minimum_hours * 3600, 1)
    # Without both times, consecutive days may be minutes apart.
    days_apart = (negative.effective_date.first_day - positive_date.last_day).days
    return days_apart >= ceil(minimum_hours / 24) + 1


def _get_priority(alert: SelfHarmAlert) -> tuple[object, ...]:
    signal = alert.signal
    urgency = -INDICATORS.index(alert.indicator)
    is_critical_attempt = alert.indicator == "critical" and signal.is_urgent
    return urgency, is_critical_attempt, signal.kind != "unanswered", signal.sort_key


def _find_unanswered_signals(
    scores: Sequence[Score], content: Content, as_of: date
) -> Iterator[SelfHarmSignal]:
    """Yields the last day's PHQ-9s that are severe and lack item 9, including unscored ones."""
    severe_threshold = content.rule_values["self_harm_unanswered_phq9"]
    last_day = None
    for score in reversed(scores):
        if score.instrument not in _PHQ9_INSTRUMENTS:
            continue
        day, minimum_total = score.date, score.total
        if not day or day != (last_day or day):
            return
        if minimum_total is None:
            minimum_total = compute_minimum_total(score, content.instruments[score.instrument])
            if minimum_total < severe_threshold:
                continue
        last_day = day
        is_current = (as_of - day).days <= content.rule_values["score_current_days"]
        if is_current and minimum_total >= severe_threshold and "9" not in score.items:
            yield SelfHarmSignal(
                "unanswered",
                score.instrument,
                PartialDate(day, day),
                total=minimum_total,
                is_minimum_total=score.total is None,
            )
