"""Groups answers into administrations of instruments, and scores them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from cds_service.content.catalog import Content
from cds_service.content.instruments import ROUNDING_TOLERANCE, Instrument, Scale
from cds_service.domain.chart import Answer
from cds_service.domain.course import Score
from cds_service.domain.values import Basis, Interval


class _Administration(Struct):
    """The answers attributed to one administration. An invalid answer is None in `values`."""

    instant: float
    """`PartialDate.epoch_seconds` of the answers, or 0 if they have no time."""
    values: dict[str, float | None]
    sources: set[str]
    is_single_form: bool = False
    """True if the items came from one resource."""
    conflicting_totals: frozenset[float] = frozenset()
    """Totals recorded for the same instant that may differ from the one in `values`."""
    has_merged_items: bool = False
    """True if some item had several answers, of which `values` holds the most severe."""

    def merge_from(self, administration: _Administration) -> None:
        self.values.update(administration.values)
        self.sources |= administration.sources
        self.is_single_form |= administration.is_single_form
        self.conflicting_totals |= administration.conflicting_totals
        self.has_merged_items |= administration.has_merged_items


def score_answers(
    answers: Iterable[Answer], content: Content
) -> tuple[tuple[Score, ...], tuple[str, ...]]:
    """Returns every administration, oldest first, and notes on incomplete or conflicting ones.

    Of an instrument's scored administrations on one day, only the last has `is_counted` set.
    """
    resources_by_day: dict[date | None, dict[str, dict[str, _Administration]]] = defaultdict(dict)
    instruments, slots = content.instruments, content.scored_slots
    for answer in answers:
        if not (answer.is_final and answer.slot in slots):
            continue
        (instrument_id, part, instrument), answer_date = slots[answer.slot], answer.effective_date
        day = answer_date.first_day if answer_date else None
        resource_by_source = resources_by_day[day].setdefault(instrument_id, {})
        value = _get_exact_value(answer, instrument, part)
        if administration := resource_by_source.get(answer.source):
            administration.values[part] = (
                value if administration.values.get(part, value) == value else None
            )
        else:
            instant = answer_date.epoch_seconds if answer_date else 0
            resource_by_source[answer.source] = _Administration(
                instant, {part: value}, {answer.source}
            )

    scores: list[Score] = []
    notes: list[str] = []
    for day in sorted(resources_by_day, key=lambda day: day or date.min):
        administrations_by_instrument, has_missing_total = {}, False
        for instrument_id, resource_by_source in sorted(resources_by_day[day].items()):
            administrations_by_instrument[instrument_id] = _group_administrations(
                resource_by_source.values(), instruments[instrument_id], day, notes
            )
            for administration in administrations_by_instrument[instrument_id]:
                has_missing_total |= administration.values.get("total") is None
        # If every administration has a total, that total's code already identifies the instrument.
        if has_missing_total:
            _reassign_shared_items(administrations_by_instrument, content)
        for instrument_id, administrations in administrations_by_instrument.items():
            instrument = instruments[instrument_id]
            same_day_scores = [
                _score_administration(instrument_id, instrument, administration, day, notes)
                for administration in administrations
                if administration.values
                and administration.values.keys() != instrument.lookalike_items
            ]
            scores += (
                _mark_counted_score(same_day_scores, instrument, notes)
                if len(same_day_scores) > 1
                else same_day_scores
            )
    return tuple(scores), tuple(notes)


def _mark_counted_score(
    same_day_scores: list[Score], instrument: Instrument, notes: list[str]
) -> list[Score]:
    """Marks only the most severe score as `is_counted`, and sorts it last.

    The most severe one is used so that a conflict never makes the patient look well.
    """
    sign = -1 if instrument.higher_is_better else 1
    incomplete_scores = [
        score for score in same_day_scores if score.total is None and not score.subscales
    ]
    complete_scores = sorted(
        (score for score in same_day_scores if score.total is not None or score.subscales),
        key=lambda score: (
            score.total is not None,
            sign * (score.total or 0),
            len(score.subscales),
            sign * sum(score.subscales.values()),
            len(score.items),
            sorted(score.items.items()),
        ),
    )
    # Undated administrations are not known to share a day.
    if len(complete_scores) < 2 or complete_scores[0].date is None:
        return incomplete_scores + complete_scores
    *uncounted_scores, worst_score = complete_scores
    totals = {*(score.total, *score.conflicting_totals) for score in complete_scores}
    conflicting_totals = sorted(
        total for total in totals if total is not None and total != worst_score.total
    )
    if conflicting_totals:
        totals_text = " and ".join(map(str, sorted([*conflicting_totals, worst_score.total or 0])))
        title = _format_title(instrument, worst_score.date)
        notes.append(f"{title}: totals of {totals_text}; {worst_score.total} counts.")
    return [
        *incomplete_scores,
        *(replace(score, is_counted=False, conflicting_totals=()) for score in uncounted_scores),
        replace(worst_score, conflicting_totals=tuple(conflicting_totals)),
    ]


def _get_exact_value(answer: Answer, instrument: Instrument, part: str) -> float | None:
    """Returns the value of `answer` if it is one number that is valid for `part`, or else None."""
    value = answer.value
    if not isinstance(value, Interval) or value.low != value.high:
        return None
    low, high = instrument.ranges[part]
    has_valid_precision = part in instrument.scales or value.low % 1 == 0
    return value.low if has_valid_precision and low <= value.low <= high else None


def _group_administrations(
    resources: Iterable[_Administration], instrument: Instrument, day: date | None, notes: list[str]
) -> list[_Administration]:
    """Merges one day's `resources` into administrations, wherever their values do not conflict."""
    forms = []
    observations_by_instant: dict[float, list[_Administration]] = {}
    for administration in resources:
        if len(administration.values) > 1:
            administration.is_single_form = True
            forms.append(administration)
        elif not administration.instant and "total" in administration.values:
            # A total with no time cannot be linked to the day's other Observations.
            forms.append(administration)
        else:
            observations_by_instant.setdefault(administration.instant, []).append(administration)
    for instant in sorted(observations_by_instant):
        forms.append(_merge_observations(observations_by_instant[instant], instrument, day, notes))
    administrations = _join_forms(forms, instrument) if len(forms) > 1 else forms
    for administration in administrations:
        _drop_unsafe_total(administration, instrument, day, notes)
    return administrations


def _join_forms(forms: list[_Administration], instrument: Instrument) -> list[_Administration]:
    """Merges each form into the compatible one that is nearest in time. Returns earliest first."""
    forms.sort(key=lambda form: (form.instant, -len(form.values), str(sorted(form.values.items()))))
    administrations: list[_Administration] = []
    for form in forms:
        candidates = [
            administration
            for administration in administrations
            if _can_join(administration, form, instrument)
        ]
        if candidates:
            nearest = min(candidates, key=lambda candidate: abs(candidate.instant - form.instant))
            nearest.merge_from(form)
        else:
            administrations.append(form)
    return administrations


def _can_join(left: _Administration, right: _Administration, instrument: Instrument) -> bool:
    """Returns whether `left` and `right` can be parts of one administration.

    A stated score that differs from the other's items is joined only if their instants are equal.
    """
    if any(left.values.get(part, value) != value for part, value in right.values.items()):
        return False
    if len(left.values) == len(right.values) == 1 or (
        left.instant and left.instant == right.instant
    ):
        return True
    combined = _Administration(0, left.values | right.values, set())
    valid_values = {part: value for part, value in combined.values.items() if value is not None}
    points = _compute_item_points(instrument, valid_values, combined)
    return not any(
        name in valid_values
        and (computed_value := _compute_scale(scale, points, instrument)) is not None
        and abs(valid_values[name] - computed_value) > ROUNDING_TOLERANCE
        and not any(
            administration.values.keys() >= {name, *scale.items} for administration in (left, right)
        )
        for name, scale in instrument.scales.items()
    )


def _drop_unsafe_total(
    administration: _Administration, instrument: Instrument, day: date | None, notes: list[str]
) -> None:
    """Discards a stated total that is below the sum of the items, or is an abandoned form's sum.

    Forms often sum the items answered so far, which understates the severity.
    """
    scale, total = instrument.scales.get("total"), administration.values.get("total")
    if scale is None or total is None or len(administration.values) == 1:
        return
    items = scale.items
    answered_items = {
        part: value
        for part, value in administration.values.items()
        if part in items and value is not None
    }
    points = _compute_item_points(instrument, answered_items, administration)
    if not answered_items or items <= points.keys():
        return
    minimum_total = scale.sum_points(points)
    # Many sites send a valid total with only a few items, most often the self-harm item.
    has_several_items = len(answered_items) > 1
    lacks_last_item = str(instrument.items) not in answered_items
    if administration.is_single_form:
        is_abandoned = has_several_items or (lacks_last_item and "1" in answered_items)
    else:
        is_abandoned = has_several_items and lacks_last_item and "1" in answered_items
    if total < minimum_total:
        notes.append(
            f"{_format_title(instrument, day)}: the stated total is {total:g} but the items that "
            f"were answered already give {minimum_total:g}."
        )
    if total < minimum_total or (total == minimum_total and is_abandoned):
        administration.values["total"] = None


def compute_minimum_total(score: Score, instrument: Instrument) -> int:
    """Returns the sum of the answered items of an unscored form."""
    scale = instrument.scales.get("total")
    points = _compute_item_points(instrument, score.items, _Administration(0, {}, set()))
    return int(scale.sum_points(points)) if scale else 0


def _merge_observations(
    observations: list[_Administration], instrument: Instrument, day: date | None, notes: list[str]
) -> _Administration:
    """Merges single-value Observations with the same instant into one administration."""
    merged_administration, *remaining_observations = observations
    values = merged_administration.values
    conflicts: dict[str, set[float]] = {}
    for administration in remaining_observations:
        merged_administration.sources |= administration.sources
        [(part, value)] = administration.values.items()
        if (existing_value := values.get(part)) is None:
            values[part] = value
        elif value is not None and value != existing_value:
            conflicts.setdefault(part, {existing_value}).add(value)
    mildest_values: dict[str, float] = {}
    for part, conflicting_values in sorted(conflicts.items()):
        values_text = " and ".join(f"{value:g}" for value in sorted(conflicting_values))
        notes.append(f"{_format_title(instrument, day)}: {part} is recorded as both {values_text}.")
        if part in instrument.scales:
            values[part] = (
                min(conflicting_values) if instrument.higher_is_better else max(conflicting_values)
            )
        elif "total" in values or not (instrument.tracking or instrument.screen_from):
            values[part] = None
        else:
            # With no stated total, dropping the item would leave the whole administration unscored.
            value_by_points = {}
            for value in conflicting_values:
                points = _compute_item_points(instrument, {part: value}, merged_administration)
                value_by_points[points[part]] = value
            values[part] = value_by_points[max(value_by_points)]
            mildest_values[part] = value_by_points[min(value_by_points)]
    merged_administration.conflicting_totals = frozenset(conflicts.get("total", ()))
    if mildest_values:
        mildest_administration = _Administration(0, values | mildest_values, set())
        total = _score_administration("", instrument, mildest_administration, day, []).total
        merged_administration.conflicting_totals = frozenset(() if total is None else (total,))
        merged_administration.has_merged_items = True
    return merged_administration


def _reassign_shared_items(
    administrations_by_instrument: dict[str, list[_Administration]], content: Content
) -> None:
    """Moves administrations that use another instrument's item codes to their own instrument.

    The PHQ-2 and the adolescent PHQ-9 are sent under the PHQ-9's item codes.
    """
    if all(
        len(administration.values) < 2
        for administrations in administrations_by_instrument.values()
        for administration in administrations
    ):
        return
    for instrument_id, code_owner_id in content.item_code_sharing_pairs:
        if code_owner_id not in administrations_by_instrument:
            continue
        instrument = content.instruments[instrument_id]
        items = instrument.scales["total"].items
        is_shorter = instrument.items < content.instruments[code_owner_id].items
        for administration in list(administrations_by_instrument[code_owner_id]):
            answered_items = {
                part for part, value in administration.values.items() if value is not None
            }
            if is_shorter:
                is_match = answered_items == items
            else:
                has_own_resource = instrument_id in administrations_by_instrument
                is_match = has_own_resource and answered_items <= items
            if is_match:
                administrations_by_instrument[code_owner_id].remove(administration)
                administration.values = {
                    part: administration.values[part] for part in answered_items
                }
                target_administrations = administrations_by_instrument.setdefault(instrument_id, [])
                if target_administrations and _can_join(
                    target_administrations[-1], administration, instrument
                ):
                    target_administrations[-1].merge_from(administration)
                else:
                    target_administrations.append(administration)


def _score_administration(
    instrument_id: str,
    instrument: Instrument,
    administration: _Administration,
    day: date | None,
    notes: list[str],
) -> Score:
    scales, items = instrument.scales, {}
    for part, item_value in sorted(administration.values.items()):
        if item_value is not None and part not in scales:
            items[part] = item_value
    points = _compute_item_points(instrument, items, administration)
    scale_values: dict[str, float] = {}
    basis: Basis = "derived" if administration.has_merged_items else "recorded"
    for name, scale in scales.items():
        stated_value = administration.values.get(name)
        computed_value = _compute_scale(scale, points, instrument)
        value = stated_value if computed_value is None else computed_value
        if value is None:
            continue
        if stated_value is not None and abs(stated_value - value) > ROUNDING_TOLERANCE:
            notes.append(
                f"{_format_title(instrument, day)}: the stated {name} is {stated_value:g} but the "
                f"items give {value:g}, which is used."
            )
        if name == "total" and value % 1:
            value, basis = math.floor(value + 0.5), "derived"
        scale_values[name] = value
    total = scale_values.pop("total", None)
    if total is None and not scale_values and scales.keys() - {"risk"}:
        notes.append(
            f"{_format_title(instrument, day)}: incomplete or out of range, so not scored."
        )
    integer_total = None if total is None else int(total)
    score = Score(
        instrument_id,
        day,
        integer_total,
        tuple(sorted(administration.sources)),
        basis,
        items,
        scale_values,
    )
    stated_value = administration.values.get("total")
    if integer_total is None or (
        not administration.conflicting_totals and stated_value in (None, integer_total)
    ):
        return score
    recorded_totals = {
        math.floor(recorded_total + 0.5)
        for recorded_total in (stated_value, *administration.conflicting_totals)
        if recorded_total is not None
    }
    return replace(score, conflicting_totals=tuple(sorted(recorded_totals - {integer_total})))


def _compute_item_points(
    instrument: Instrument, items: dict[str, float], administration: _Administration
) -> dict[str, float]:
    """Returns the points for `items`, after reversal, recoding and filling `either` pairs."""
    if not (items and (instrument.reversed or instrument.recode or instrument.either)):
        return items
    points = dict(items)
    for item in instrument.reversed & items.keys():
        points[item] = sum(instrument.ranges[item]) - items[item]
    for item in instrument.recode.keys() & items.keys():
        points[item] = instrument.recode[item].get(int(items[item]), items[item])
    for pair in instrument.either:
        blank_items = [item for item in pair if item not in administration.values]
        if len(blank_items) == 1:
            points[blank_items[0]] = instrument.ranges[blank_items[0]][0]
    return points


def _compute_scale(scale: Scale, points: dict[str, float], instrument: Instrument) -> float | None:
    if not scale.items or not scale.items <= points.keys():
        return None
    weighted_sum = sum(
        weights[int(points[item] - instrument.ranges[item][0])]
        for item, weights in scale.weights.items()
    )
    return scale.constant + weighted_sum + scale.sum_points(points)


def _format_title(instrument: Instrument, day: date | None) -> str:
    return f"{instrument.name} of {day or 'unknown date'}"
