"""Decides from diagnoses and the pregnancy status whether a patient is pregnant."""

from datetime import date, timedelta

from cds_service.clinical.course.episodes import is_ongoing_diagnosis
from cds_service.content.catalog import Content
from cds_service.domain.chart import PREGNANCY_STATUS, Chart, Diagnosis
from cds_service.domain.values import PartialDate

_PREGNANT, _NOT_PREGNANT = frozenset({"pregnant"}), frozenset({"not_pregnant"})


def is_pregnant(chart: Chart, content: Content, as_of: date) -> bool:
    """Returns whether some pregnancy record has neither lapsed nor been followed by an end."""
    record_dates = list_pregnancy_record_dates(chart)
    if not record_dates:
        return False
    # Pregnancy codes are often left active for years.
    earliest_valid_day = as_of - timedelta(content.rule_values["pregnancy_lapses_days"])
    coding_delay = timedelta(content.rule_values["pregnancy_coding_delay_days"])
    last_end_day = max(filter(None, map(_get_end_date, chart.diagnoses)), default=None)
    denial_dates = (
        answer.effective_date
        for answer in chart.answers
        if answer.slot == PREGNANCY_STATUS and answer.value == _NOT_PREGNANT and answer.is_final
    )
    last_denial_date = max(filter(None, denial_dates), default=None)

    def has_ended(record_date: PartialDate) -> bool:
        has_lapsed = record_date.last_day < earliest_valid_day
        # A delivery admission carries pregnancy codes until discharge.
        has_end_code = (
            last_end_day is not None and record_date.last_day <= last_end_day + coding_delay
        )
        is_denied = last_denial_date is not None and _is_before(record_date, last_denial_date)
        return has_lapsed or has_end_code or is_denied

    return any(record_date is None or not has_ended(record_date) for record_date in record_dates)


def list_pregnancy_record_dates(chart: Chart) -> list[PartialDate | None]:
    """Returns the date of each record that states a pregnancy, or None for an undated one."""
    diagnosis_dates = [
        diagnosis.recorded_date
        or (
            PartialDate(diagnosis.last_updated, diagnosis.last_updated)
            if diagnosis.last_updated
            else None
        )
        for diagnosis in chart.diagnoses
        if diagnosis.group == "pregnancy" and is_ongoing_diagnosis(diagnosis)
    ]
    return diagnosis_dates + [
        answer.effective_date
        for answer in chart.answers
        if answer.slot == PREGNANCY_STATUS and answer.value == _PREGNANT
    ]


def _get_end_date(diagnosis: Diagnosis) -> date | None:
    if diagnosis.group != "pregnancy_ended" or diagnosis.event_date is None:
        return None
    # A resolved entry with only a recorded date may belong to an earlier pregnancy.
    if diagnosis.status == "ended" and not (diagnosis.onset_date or diagnosis.abatement_date):
        return None
    return diagnosis.event_date.first_day


def _is_before(left: PartialDate, right: PartialDate) -> bool:
    if left.epoch_seconds and right.epoch_seconds:
        return left.epoch_seconds < right.epoch_seconds
    return left.last_day < right.first_day
