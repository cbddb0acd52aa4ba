"""Dates the acts of self-harm that diagnoses record."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from cds_service.content.catalog import Content
from cds_service.domain.chart import HISTORY_GROUPS, Diagnosis
from cds_service.domain.values import PartialDate


def find_self_harm_events(
    diagnoses: Sequence[Diagnosis], content: Content, as_of: date
) -> Iterator[tuple[Diagnosis, PartialDate | None]]:
    """Yields each attempt or act of self-harm, with the date of the act and not of its record.

    A follow-up record takes the date of the act that precedes it, or its own date if there is none.
    """
    follow_up_period = timedelta(content.rule_values["self_harm_follow_up_days"])
    acts = [
        (diagnosis, _get_event_date(diagnosis, as_of))
        for diagnosis in diagnoses
        if diagnosis.group in HISTORY_GROUPS
    ]
    yield from ((diagnosis, None) for diagnosis, event_date in acts if event_date is None)
    dated_acts = [(diagnosis, event_date) for diagnosis, event_date in acts if event_date]
    act_date: PartialDate | None = None
    last_record_day = date.min
    dated_acts.sort(key=lambda dated_act: (dated_act[1].last_day, dated_act[0].is_follow_up))
    for diagnosis, event_date in dated_acts:
        is_within_follow_up = event_date.last_day - last_record_day <= follow_up_period
        if not (diagnosis.is_follow_up and act_date and is_within_follow_up):
            act_date = event_date
        last_record_day = event_date.last_day
        yield diagnosis, act_date


def _get_event_date(diagnosis: Diagnosis, as_of: date) -> PartialDate | None:
    event = diagnosis.event_date
    return event if event and event.first_day <= as_of else diagnosis.recorded_date
