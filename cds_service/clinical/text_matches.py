"""Adds the records that were matched by text alone to a chart."""

from operator import lt

from msgspec.structs import replace

from cds_service.clinical.course.pregnancy import list_pregnancy_record_dates
from cds_service.clinical.safety.self_harm_signals import is_disclosure
from cds_service.content.catalog import Content
from cds_service.domain.chart import DEPRESSION_GROUPS, LIFELONG_GROUPS, Answer, Chart
from cds_service.domain.course import Course


def include_text_matches(chart: Chart) -> Chart | None:
    """Returns the chart with its text matches as coded records, or None if they add nothing.

    `text_answers` and `text_diagnoses` of the result hold the matches that were added.
    """
    if not (chart.text_answers or chart.text_diagnoses):
        return None
    coded_groups = {diagnosis.group for diagnosis in chart.diagnoses}
    # A text match adds nothing to a coded record of the same lifelong illness.
    redundant_groups = coded_groups & LIFELONG_GROUPS
    # Text can end only a pregnancy that is itself known from text alone.
    if list_pregnancy_record_dates(chart) or all(
        diagnosis.group != "pregnancy" for diagnosis in chart.text_diagnoses
    ):
        redundant_groups.add("pregnancy_ended")
    if not coded_groups.isdisjoint(DEPRESSION_GROUPS):
        redundant_groups.update(DEPRESSION_GROUPS)
    coded_events = {
        (diagnosis.group, diagnosis.recorded_day, diagnosis.event_date)
        for diagnosis in chart.diagnoses
    }
    diagnoses = tuple(
        diagnosis
        for diagnosis in chart.text_diagnoses
        if diagnosis.group not in redundant_groups
        and (diagnosis.group, diagnosis.recorded_day, diagnosis.event_date) not in coded_events
    )
    coded_answers = {(answer.slot, answer.value, answer.effective_day) for answer in chart.answers}
    answers = tuple(
        answer
        for answer in chart.text_answers
        if (answer.slot, answer.value, answer.effective_day) not in coded_answers
    )
    if not (answers or diagnoses):
        return None
    return replace(
        chart,
        answers=chart.answers + answers,
        diagnoses=chart.diagnoses + diagnoses,
        text_answers=answers,
        text_diagnoses=diagnoses,
    )


def is_more_reassuring(text_course: Course, coded_course: Course) -> bool:
    """Returns whether text matches remove an illness, screen, warning or failure that is coded."""

    def list_concerns(course: Course) -> tuple[int, ...]:
        has_warning = bool(course.progress and course.progress.should_warn)
        return (
            course.is_ill or course.phase == "suspected",
            has_warning,
            course.failed_trial_count or 0,
        )

    return any(map(lt, list_concerns(text_course), list_concerns(coded_course), strict=True))


def keep_text_disclosures(chart: Chart, content: Content) -> Chart:
    """Returns `chart` without the text answers that disclose no self-harm."""
    dropped_answers = {
        answer for answer in chart.text_answers if not is_disclosure(answer, content)
    }
    return _drop_answers(chart, dropped_answers)


def drop_text_denials(chart: Chart, content: Content) -> Chart:
    """Removes denials matched by text, which must not lower the level of a coded answer."""
    slots = content.self_harm_slots
    denials = {
        answer
        for answer in chart.text_answers
        if answer.slot in slots and not is_disclosure(answer, content)
    }
    return _drop_answers(chart, denials)


def _drop_answers(chart: Chart, dropped_answers: set[Answer]) -> Chart:
    return replace(
        chart,
        answers=tuple(answer for answer in chart.answers if answer not in dropped_answers),
        text_answers=tuple(
            answer for answer in chart.text_answers if answer not in dropped_answers
        ),
    )
