"""Finds self-harm disclosures, diagnoses and negative answers in a chart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from typing import Literal, NamedTuple

from cds_service.clinical.safety.self_harm_events import find_self_harm_events
from cds_service.clinical.scoring import score_answers
from cds_service.content.catalog import Content
from cds_service.domain.chart import HISTORY_GROUPS, IDEATION_GROUPS, Answer, Chart
from cds_service.domain.course import Score
from cds_service.domain.values import ZERO, Interval, PartialDate, drop_time

_PAST_ACT_GROUPS = frozenset(HISTORY_GROUPS.values())
_LIFETIME_BEHAVIOUR_SLOT = "c-ssrs.6"
_UNDATED = PartialDate(date.min, date.min)


class SelfHarmSignal(NamedTuple):
    kind: Literal["answer", "implied", "condition", "unanswered", "lifetime"]
    subject: str
    """An instrument or a condition group."""
    effective_date: PartialDate | None
    is_urgent: bool = False
    """An attempt, intent, a plan or recent behaviour, which no later answer lowers."""
    total: float | None = None
    """The score that implies a positive answer, or that lacks the answer."""
    is_minimum_total: bool = False
    """The form is incomplete, so its score is `total` or more."""
    highest_item: tuple[float, str] | None = None
    """The value and slot of the highest positive item."""
    is_resolved: bool = False

    @property
    def last_day(self) -> date:
        return self.effective_date.last_day if self.effective_date else date.min

    @property
    def sort_key(self) -> tuple[object, ...]:
        """A total order by `last_day` and then every field, so that ties are deterministic."""
        return (
            self.last_day,
            self.kind,
            self.subject,
            self.effective_date or _UNDATED,
            self.is_urgent,
            self.total or 0,
            self.is_minimum_total,
            self.highest_item or (),
            self.is_resolved,
        )


class NegativeScreen(NamedTuple):
    instrument: str
    effective_date: PartialDate


def list_self_harm_history(chart: Chart, content: Content) -> list[SelfHarmSignal]:
    """Returns every positive answer and condition on record, of any age, newest first."""
    signals = set(find_disclosures(chart, content))
    signals.update(
        find_condition_signals(chart, IDEATION_GROUPS | _PAST_ACT_GROUPS, content, date.max)
    )
    signals |= {
        SelfHarmSignal("lifetime", "c-ssrs", drop_time(answer.effective_date))
        for answer in chart.answers
        if answer.slot == _LIFETIME_BEHAVIOUR_SLOT and _get_minimum_value(answer) > 0
    }
    return sorted(signals, key=lambda signal: signal.sort_key, reverse=True)


def has_self_harmed(chart: Chart, content: Content) -> bool:
    """Returns whether any record shows an attempt, a plan or intent, or a history of self-harm."""
    return any(
        signal.is_urgent or signal.kind == "lifetime" or signal.subject in _PAST_ACT_GROUPS
        for signal in list_self_harm_history(chart, content)
    )


def is_disclosure(answer: Answer, content: Content) -> bool:
    """Returns whether `answer` is a positive self-harm item, or a total that implies one."""
    if answer.slot in content.self_harm_slots:
        return _get_minimum_value(answer) > 0
    max_total = _get_max_totals_without_self_harm(content).get(answer.slot)
    return max_total is not None and _get_minimum_value(answer) > max_total


def find_disclosures(chart: Chart, content: Content) -> list[SelfHarmSignal]:
    positive_signals = _find_positive_answers(chart, content)
    return [*positive_signals, *_find_implied_signals(chart, positive_signals, content)]


def _find_positive_answers(chart: Chart, content: Content) -> list[SelfHarmSignal]:
    """Returns one signal per instrument and day, timed at that day's last positive answer."""
    self_harm_slots = content.self_harm_slots
    answers_by_day: dict[tuple[str, PartialDate | None], list[Answer]] = defaultdict(list)
    for answer in chart.answers:
        if answer.slot in self_harm_slots and _get_minimum_value(answer) > 0:
            instrument, _, _ = self_harm_slots[answer.slot]
            answers_by_day[instrument, drop_time(answer.effective_date)].append(answer)
    signals = []
    for (instrument, _), answers in answers_by_day.items():
        item_rules = (self_harm_slots[answer.slot] for answer in answers)
        signals.append(
            SelfHarmSignal(
                "answer",
                instrument,
                _get_latest_date(answer.effective_date for answer in answers),
                is_urgent=any(item in rule.urgent for _, item, rule in item_rules),
                highest_item=max((_get_minimum_value(answer), answer.slot) for answer in answers),
            )
        )
    return signals


def find_negative_screens(chart: Chart, content: Content) -> list[NegativeScreen]:
    """Returns a screen for each instrument and day on which all self-harm answers were no."""
    self_harm_slots = content.self_harm_slots
    zero_items_by_day: dict[tuple[str, date], dict[str, PartialDate]] = defaultdict(dict)
    non_negative_days: set[tuple[str, date]] = set()
    for answer in chart.answers:
        if answer.slot not in self_harm_slots or not (answer_date := answer.effective_date):
            continue
        instrument, item, _ = self_harm_slots[answer.slot]
        if answer.value != ZERO:
            non_negative_days.add((instrument, answer_date.first_day))
        elif answer.is_final:
            date_by_item = zero_items_by_day[instrument, answer_date.first_day]
            date_by_item[item] = max(answer_date, date_by_item.get(item, answer_date))
    negatives = []
    for (instrument, day), date_by_item in zero_items_by_day.items():
        rule = content.instruments[instrument].self_harm
        required_items = (rule.negative_needs or rule.items) if rule else ()
        if date_by_item.keys() >= {*required_items} and (instrument, day) not in non_negative_days:
            negatives.append(
                NegativeScreen(instrument, min(date_by_item[item] for item in required_items))
            )
    return negatives


def find_condition_signals(
    chart: Chart, groups: frozenset[str], content: Content, as_of: date
) -> Iterator[SelfHarmSignal]:
    """Yields a signal for every act of self-harm, and for each diagnosis in `groups`."""
    for diagnosis, signal_date in find_self_harm_events(chart.diagnoses, content, as_of):
        yield SelfHarmSignal("condition", diagnosis.group, signal_date, is_urgent=True)
    for diagnosis in chart.diagnoses:
        if diagnosis.group in groups:
            signal_date = diagnosis.recorded_date
            # An old entry on the problem list is often reopened by giving it a new onset.
            if (
                signal_date
                and diagnosis.onset_date
                and signal_date.last_day < diagnosis.onset_date <= as_of
            ):
                signal_date = PartialDate(diagnosis.onset_date, diagnosis.onset_date)
            yield SelfHarmSignal(
                "condition", diagnosis.group, signal_date, is_resolved=diagnosis.status == "ended"
            )


def _find_implied_signals(
    chart: Chart, positive_signals: Sequence[SelfHarmSignal], content: Content
) -> Iterator[SelfHarmSignal]:
    """Yields a signal for each total, final or not, that is unreachable without self-harm items."""
    max_totals = _get_max_totals_without_self_harm(content)
    scores_by_day: dict[PartialDate | None, Sequence[Score]] = {}
    for answer in chart.answers:
        if answer.slot not in max_totals or not is_disclosure(answer, content):
            continue
        instrument_id, day = answer.slot.partition(".")[0], drop_time(answer.effective_date)
        related_instruments = (instrument_id, content.instruments[instrument_id].shares_items_with)
        if any(
            signal.subject in related_instruments and drop_time(signal.effective_date) == day
            for signal in positive_signals
        ):
            continue
        if day not in scores_by_day:
            same_day_answers = (
                candidate
                for candidate in chart.answers
                if drop_time(candidate.effective_date) == day
            )
            scores_by_day[day], _ = score_answers(same_day_answers, content)
        is_recomputed = any(
            score.instrument == instrument_id
            and answer.source in score.sources
            and score.items.keys() >= content.instruments[instrument_id].scales["total"].items
            for score in scores_by_day[day]
        )
        if not is_recomputed:
            yield SelfHarmSignal(
                "implied", instrument_id, answer.effective_date, total=_get_minimum_value(answer)
            )


@cache
def _get_max_totals_without_self_harm(content: Content) -> dict[str, float]:
    """Maps the slot of each total to its maximum when every self-harm item is 0."""
    return {
        f"{instrument_id}.total": scale.range[1]
        - sum(instrument.ranges[item][1] for item in instrument.self_harm.items)
        for instrument_id, instrument in content.instruments.items()
        if instrument.self_harm
        and (scale := instrument.scales.get("total"))
        and all((item,) in scale.groups for item in instrument.self_harm.items)
    }


def _get_minimum_value(answer: Answer) -> float:
    return answer.value.low if isinstance(answer.value, Interval) else 0


def _get_latest_date(same_day_dates: Iterable[PartialDate | None]) -> PartialDate | None:
    """Returns the latest of one day's dates, treating a date with no time as the latest."""
    return max(
        filter(None, same_day_dates),
        key=lambda partial_date: (not partial_date.epoch_seconds, partial_date.epoch_seconds),
        default=None,
    )
