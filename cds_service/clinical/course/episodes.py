"""Divides scores and diagnoses into episodes of depression."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from cds_service.content.catalog import Content
from cds_service.domain.chart import Diagnosis
from cds_service.domain.course import Episode, Measurement


class EventKind(IntEnum):
    """Events of one day are applied in this order, so that a score overrides a diagnosis."""

    TREATED = 0
    DIAGNOSED = 1
    REMISSION_CODED = 2
    NEGATIVE = 3
    REMITTED = 4
    RESIDUAL = 5
    DEPRESSED = 6


class EpisodeEvent(Struct, frozen=True, order=True, gc=False):
    day: date
    kind: EventKind
    since: date
    """The day on which the reported state began, which can precede `day`."""


def find_episodes(
    measurements: Sequence[Measurement],
    diagnoses: Sequence[Diagnosis],
    treatment_days: Iterable[date],
    content: Content,
    as_of: date,
) -> tuple[Episode, ...]:
    worst_kind_by_day = _find_worst_kind_by_day(measurements)
    events = [EpisodeEvent(day, kind, day) for day, kind in worst_kind_by_day.items()]
    events += [EpisodeEvent(day, EventKind.TREATED, day) for day in treatment_days]
    events += _generate_diagnosis_events(
        diagnoses, worst_kind_by_day, timedelta(content.rule_values["score_current_days"])
    )
    builder = _EpisodeBuilder(content)
    for event in sorted(events):
        if event.day <= as_of:
            builder.apply_event(event)
    builder.close_expired_episode(as_of)
    # Drop episodes that ended before the first diagnosis: they come from an earlier screen.
    first_diagnosis_day = min(
        diagnosis.onset_date or diagnosis.recorded_day or date.min for diagnosis in diagnoses
    )
    return tuple(
        episode
        for episode in builder.episodes
        if episode.end is None or episode.end >= first_diagnosis_day
    )


def _find_worst_kind_by_day(measurements: Sequence[Measurement]) -> dict[date, EventKind]:
    worst_kind_by_day: dict[date, EventKind] = {}
    for measurement in measurements:
        kind = EventKind[measurement.level.upper()]
        if kind >= worst_kind_by_day.get(measurement.day, kind):
            worst_kind_by_day[measurement.day] = kind
    return worst_kind_by_day


def _generate_diagnosis_events(
    diagnoses: Sequence[Diagnosis],
    score_kind_by_day: dict[date, EventKind],
    score_validity: timedelta,
) -> Iterator[EpisodeEvent]:
    """Yields the onset and remission events of `diagnoses`.

    For `score_validity` after its day, a score overrides a diagnosis code that contradicts it.
    """
    score_days = sorted(score_kind_by_day)

    def find_last_score_day(until: date) -> date | None:
        index = bisect_right(score_days, until)
        return score_days[index - 1] if index else None

    def generate_remission_events(day: date) -> Iterator[EpisodeEvent]:
        score_day = find_last_score_day(day)
        if (
            score_day is None
            or score_kind_by_day[score_day] <= EventKind.REMITTED
            or day - score_day > score_validity
        ):
            yield EpisodeEvent(day, EventKind.REMISSION_CODED, day)
        elif score_day < day:
            # A symptomatic score overrides the code until it expires, unless another follows it.
            expiry_day = score_day + score_validity + timedelta(1)
            if find_last_score_day(expiry_day) == score_day:
                yield EpisodeEvent(expiry_day, EventKind.REMISSION_CODED, day)

    active_days = [
        candidate.recorded_day or date.min
        for candidate in diagnoses
        if is_ongoing_diagnosis(candidate) and candidate.status == "active"
    ]
    first_active_day = min(active_days, default=date.max)
    for diagnosis in diagnoses:
        recorded_day = (
            diagnosis.recorded_day
            or diagnosis.abatement_date
            or (score_days[0] if score_days else None)
        )
        if recorded_day is None:
            continue
        if diagnosis.remission == "full":
            yield from generate_remission_events(recorded_day)
            continue
        onset_day = min(diagnosis.onset_date or recorded_day, recorded_day)
        end_day = diagnosis.abatement_date or (
            recorded_day if diagnosis.status == "ended" else None
        )
        for day in {onset_day, min(recorded_day, end_day or recorded_day)}:
            score_day = find_last_score_day(day)
            if (
                score_day
                and score_kind_by_day[score_day] == EventKind.REMITTED
                and day - score_day <= score_validity
            ):
                yield EpisodeEvent(day, EventKind.REMISSION_CODED, day)
            else:
                yield EpisodeEvent(day, EventKind.DIAGNOSED, onset_day)
        if end_day and end_day < first_active_day:
            yield from generate_remission_events(end_day)


def is_ongoing_diagnosis(diagnosis: Diagnosis) -> bool:
    """Returns whether neither the code nor the status of `diagnosis` indicates remission."""
    return (
        diagnosis.remission != "full"
        and diagnosis.status != "ended"
        and not diagnosis.abatement_date
    )


class _EpisodeBuilder:
    """Builds `episodes` from events that are applied in date order."""

    def __init__(self, content: Content) -> None:
        self.episodes: list[Episode] = []
        self._recovery_period = timedelta(content.rule_values["episode_ends_after_remission_days"])
        self._lapse_period = timedelta(content.rule_values["episode_lapses_days"])
        self._last_event_day = date.min

    def close_expired_episode(self, day: date) -> None:
        """Ends the open episode if, by `day`, remission has lasted long enough or it has lapsed."""
        if not self.episodes or self.episodes[-1].end:
            return
        episode = self.episodes[-1]
        remitted_since = episode.remitted_since
        if remitted_since and day - remitted_since >= self._recovery_period:
            self.episodes[-1] = replace(episode, end=remitted_since + self._recovery_period)
        elif day - self._last_event_day > self._lapse_period:
            self.episodes[-1] = replace(episode, end=self._last_event_day + self._lapse_period)

    def apply_event(self, event: EpisodeEvent) -> None:
        self.close_expired_episode(event.day)
        self._last_event_day = event.day
        episode = self.episodes[-1] if self.episodes else None
        if event.kind in (EventKind.REMITTED, EventKind.REMISSION_CODED):
            if episode and not episode.remitted_since:
                self.episodes[-1] = replace(episode, remitted_since=event.since)
            elif not episode and event.kind == EventKind.REMISSION_CODED:
                self.episodes.append(Episode(event.since, remitted_since=event.since))
        elif event.kind not in (EventKind.TREATED, EventKind.NEGATIVE):
            self._apply_symptom_event(event, episode)

    def _apply_symptom_event(self, event: EpisodeEvent, episode: Episode | None) -> None:
        ill_day = None if event.kind == EventKind.RESIDUAL else event.day
        if episode is None:
            if ill_day:
                self.episodes.append(Episode(event.day, last_ill_day=ill_day))
        elif episode.end is None:
            is_carried_forward = event.kind == EventKind.DIAGNOSED and event.since < event.day
            if not (is_carried_forward and episode.remitted_since):
                last_ill_day = ill_day or episode.last_ill_day
                self.episodes[-1] = replace(episode, remitted_since=None, last_ill_day=last_ill_day)
        elif episode.remitted_since is None:
            self.episodes.append(Episode(event.day, last_ill_day=ill_day))
        elif ill_day and event.since >= episode.end:
            is_recurrence = event.kind == EventKind.DEPRESSED
            self.episodes.append(
                Episode(event.day, last_ill_day=ill_day, is_recurrence=is_recurrence)
            )
