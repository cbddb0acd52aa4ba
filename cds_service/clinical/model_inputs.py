"""Finds the possible values of each model input in a chart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import get_args

from msgspec.structs import replace

from cds_service.clinical.course.derivation import compute_age
from cds_service.clinical.course.trials import is_subtherapeutic
from cds_service.content.catalog import Content
from cds_service.content.inputs import Input
from cds_service.domain.chart import Answer, Chart
from cds_service.domain.course import Course, Score
from cds_service.domain.resource_types import FILE_SOURCE
from cds_service.domain.results import InputValue
from cds_service.domain.values import (
    AllowedValues,
    Basis,
    Interval,
    format_allowed_values,
    has_overlap,
)

YES, NO = frozenset({"true"}), frozenset({"false"})
_BASIS_RANKS = {basis: rank for rank, basis in enumerate(get_args(Basis))}
_YEAR = timedelta(365)


class InputFinder:
    def __init__(
        self, chart: Chart, scores: Sequence[Score], course: Course, content: Content, as_of: date
    ) -> None:
        self._chart, self._course, self._content, self._as_of = chart, course, content, as_of
        self._scores: dict[str, list[Score]] = defaultdict(list)
        for score in scores:
            if score.is_counted:
                self._scores[score.instrument].append(score)
        self._answers: dict[str, list[Answer]] = defaultdict(list)
        declared_inputs = content.inputs
        for answer in chart.answers:
            if answer.slot in declared_inputs and answer.is_final:
                self._answers[answer.slot].append(answer)

    def find_values(self, names: Iterable[str]) -> dict[str, InputValue]:
        """Returns the value of each input in `names` for which the chart has information."""
        is_withheld = self._content.is_withheld
        return {
            name: value
            for name in names
            if not is_withheld(name) and (value := self._select_best_value(name))
        }

    def _select_best_value(self, name: str) -> InputValue | None:
        spec = self._content.all_inputs[name]
        candidates = list(self._generate_answer_values(name, spec)) if name in self._answers else []
        if trait := self._chart.person.traits.get(name):
            candidates.append(InputValue(trait, "recorded", "patient"))
        candidates += self._generate_source_values(spec)
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        candidates.sort(
            key=lambda candidate: (
                _BASIS_RANKS[candidate.basis],
                -(candidate.date or date.min).toordinal(),
            )
        )
        best_value = candidates[0]
        # Report each conflict, except with an older value of the same origin, which is superseded.
        conflicting_values = [
            candidate
            for candidate in candidates[1:]
            if not has_overlap(best_value.allowed_values, candidate.allowed_values)
            and candidate.basis != "assumed"
            and (candidate.origin != best_value.origin or candidate.date == best_value.date)
        ]
        conflicting_sources = tuple(
            source
            for candidate in conflicting_values
            for source in candidate.sources or (candidate.origin,)
        )
        return replace(best_value, conflicting_sources=conflicting_sources)

    def _generate_answer_values(self, name: str, spec: Input) -> Iterator[InputValue]:
        for answer in sorted(self._answers[name], key=_get_recency_key, reverse=True):
            day = answer.effective_day
            is_valid = answer.value is not None and has_overlap(answer.value, spec.full_range)
            if answer.value is not None and is_valid and self._is_unexpired(day, spec):
                yield InputValue(answer.value, "recorded", "answer", day, (answer.source,))

    def _generate_source_values(self, spec: Input) -> Iterator[InputValue]:
        for source, value_map in zip(spec.all_sources, spec.source_maps, strict=True):
            if source.course:
                if allowed := _DERIVATIONS[source.course](self):
                    yield InputValue(allowed, source.basis, "course")
            elif source.diagnosis:
                diagnoses = [
                    diagnosis
                    for diagnosis in self._chart.diagnoses
                    if diagnosis.group == source.diagnosis
                ]
                # An input that expires is about the present, which excludes a resolved diagnosis.
                if spec.expires_days is not None:
                    diagnoses = [
                        diagnosis for diagnosis in diagnoses if diagnosis.status != "ended"
                    ]
                if diagnoses:
                    latest_day = max(
                        (
                            diagnosis.recorded_day
                            for diagnosis in diagnoses
                            if diagnosis.recorded_day
                        ),
                        default=None,
                    )
                    sources = tuple(sorted({diagnosis.source for diagnosis in diagnoses}))
                    yield InputValue(YES, source.basis, "diagnosis", latest_day, sources)
                elif spec.assume_absent and self._are_diagnoses_complete():
                    yield InputValue(NO, "assumed", "diagnosis")
            elif source.score:
                instrument, _, part = source.score.partition(".")
                for score in self._list_usable_scores(instrument, spec):
                    if allowed := _map_score_value(score.get_value(part), value_map):
                        basis = source.basis
                        if basis == "recorded" and part == "total":
                            basis = score.basis
                        yield InputValue(allowed, basis, source.score, score.date, score.sources)

    def _are_diagnoses_complete(self) -> bool:
        return not any(gap.source in ("conditions", FILE_SOURCE) for gap in self._chart.gaps)

    def _is_unexpired(self, day: date | None, spec: Input) -> bool:
        if spec.expires_days is None:
            return True
        return day is not None and (self._as_of - day).days <= spec.expires_days

    def _list_usable_scores(self, instrument: str, spec: Input) -> list[Score]:
        """Returns the administrations that can supply the input `spec`, newest first."""
        if instrument not in self._scores:
            return []
        scores = self._scores[instrument][::-1]
        if spec.window == "latest":
            return [score for score in scores if self._is_unexpired(score.date, spec)]
        if spec.window == "episode":
            windows = [
                (episode.start, episode.remitted_since or episode.end or self._as_of)
                for episode in self._course.episodes
            ]
        else:
            windows = [self._course.baseline_window] if self._course.baseline_window else []
        scores = [
            score
            for score in scores
            if score.date
            and any(first_day <= score.date <= last_day for first_day, last_day in windows)
        ]
        scores_with_total = [score for score in scores if score.total is not None]
        if spec.window == "episode" or not scores_with_total:
            return scores
        # Items must come from the same administration as the total.
        is_treated = self._course.first_treatment_day is not None
        selected_score = (
            max(scores_with_total, key=lambda score: score.total or 0)
            if is_treated
            else scores_with_total[0]
        )
        return [
            selected_score,
            *(score for score in scores if score.total is None and not selected_score.items),
        ]

    def _derive_age(self) -> AllowedValues | None:
        birth_date = self._chart.person.birth_date
        if birth_date is None:
            return None
        return Interval(
            compute_age(birth_date.last_day, self._as_of),
            compute_age(birth_date.first_day, self._as_of),
        )

    def _derive_episode_count(self) -> AllowedValues | None:
        coded_episodes = {
            diagnosis.episode for diagnosis in self._chart.diagnoses if diagnosis.group == "mdd"
        }
        observed_count = 1 + sum(episode.is_recurrence for episode in self._course.episodes[1:])
        if "recurrent" in coded_episodes or observed_count > 1:
            limits = self._content.inputs["episodes"].range or (1, observed_count)
            return Interval(max(observed_count, 2), limits[1])
        return (
            Interval(1, 1)
            if "single" in coded_episodes and len(self._course.episodes) < 2
            else None
        )

    def _derive_mdd_past_year(self) -> AllowedValues | None:
        episode, year_ago = self._course.episode, self._as_of - _YEAR
        if episode is None:
            return None
        if episode.last_ill_day and episode.last_ill_day >= year_ago:
            return YES
        return NO if episode.remitted_since and episode.remitted_since < year_ago else None

    def _derive_took_medication(self) -> AllowedValues | None:
        is_treated = any(
            not is_subtherapeutic(trial, self._content) for trial in self._course.trials
        )
        return YES if is_treated else None


_DERIVATIONS: dict[str, Callable[[InputFinder], AllowedValues | None]] = {
    "age": InputFinder._derive_age,
    "episodes": InputFinder._derive_episode_count,
    "mdd_past_year": InputFinder._derive_mdd_past_year,
    "took_medication": InputFinder._derive_took_medication,
}


def _get_recency_key(answer: Answer) -> tuple[float, str, str]:
    """Returns a sort key by time. Ties are broken by value, so that resource ids have no effect."""
    value = format_allowed_values(answer.value) if answer.value else ""
    return answer.effective_date.epoch_seconds if answer.effective_date else 0, value, answer.source


def _map_score_value(
    value: float | None, value_map: Sequence[tuple[Interval, AllowedValues]]
) -> AllowedValues | None:
    if value is None:
        return None
    if not value_map:
        return Interval(value, value)
    return next(
        (allowed for interval, allowed in value_map if interval.low <= value <= interval.high), None
    )
