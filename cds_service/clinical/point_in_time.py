"""Reconstructs a chart as it was on a past day."""

from collections.abc import Iterable
from datetime import date

from msgspec.structs import replace

from cds_service.domain.chart import Answer, Chart, Diagnosis, Prescription


def restrict_chart_to_date(chart: Chart, as_of: date) -> Chart:
    """Drops records dated after `as_of`, and undoes a later death, abatement or stop."""
    person = chart.person
    if person.death_date and person.death_date > as_of:
        person = replace(person, is_deceased=False, death_date=None)
    return replace(
        chart,
        person=person,
        answers=_filter_answers(chart.answers, as_of),
        text_answers=_filter_answers(chart.text_answers, as_of),
        diagnoses=_filter_diagnoses(chart.diagnoses, as_of),
        text_diagnoses=_filter_diagnoses(chart.text_diagnoses, as_of),
        # Keep an order that is signed but has not started, since it can interact.
        prescriptions=tuple(
            record if record.status == "active" else _undo_later_stop(record, as_of)
            for record in chart.prescriptions
            if (record.authored_date or record.start or as_of) <= as_of
        ),
        procedures=tuple(record for record in chart.procedures if (record.day or as_of) <= as_of),
        intolerances=tuple(
            intolerance for intolerance in chart.intolerances if (intolerance.day or as_of) <= as_of
        ),
        requested_procedures=tuple(
            request for request in chart.requested_procedures if (request.day or as_of) <= as_of
        ),
        gaps=tuple(gap for gap in chart.gaps if gap.day <= as_of),
    )


def _filter_answers(answers: Iterable[Answer], as_of: date) -> tuple[Answer, ...]:
    return tuple(
        answer
        for answer in answers
        if answer.effective_date is None or answer.effective_date.first_day <= as_of
    )


def _filter_diagnoses(diagnoses: Iterable[Diagnosis], as_of: date) -> tuple[Diagnosis, ...]:
    return tuple(
        replace(diagnosis, abatement_date=None, status="active")
        if diagnosis.abatement_date and diagnosis.abatement_date > as_of
        else diagnosis
        for diagnosis in diagnoses
        if (diagnosis.recorded_day or as_of) <= as_of
    )


def _undo_later_stop(record: Prescription, as_of: date) -> Prescription:
    """Reactivates `record` if it ended after `as_of`.

    The end of a completed course is kept, since it was planned in advance. A stop date is removed.
    """
    is_planned = record.status == "completed"
    if (record.end or (record.supply_end if is_planned else None) or as_of) <= as_of:
        return record
    end = record.end if is_planned else None
    return replace(record, status="active", end=end, latest_stop_date=None, is_not_tolerated=False)
