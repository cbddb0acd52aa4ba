"""Decides whether a patient belongs to a model's target population."""

from datetime import date

from cds_service.clinical.course.psychotherapy import explain_missing_response
from cds_service.content.models import Applicability
from cds_service.domain.chart import Chart
from cds_service.domain.course import Course
from cds_service.domain.resource_types import REQUIRED_SOURCES

NO_DIAGNOSIS_REASON = "No diagnosis of major depression is on record."
_CAUTION_REASONS = {
    "bipolar": "Bipolar illness is on record.",
    "psychosis": "Psychotic illness is on record.",
    "minor": "The patient is under age.",
    "pregnancy": "A pregnancy is on record.",
}
_PHASE_DESCRIPTIONS = {"acute": "in an acute episode", "remission": "in remission"}


def explain_inapplicability(
    applicability: Applicability, chart: Chart, course: Course, as_of: date
) -> str | None:
    """Returns the reason why the model does not apply to the patient, or None if it applies."""
    if chart.person.is_deceased:
        return "The patient has died."
    if chart.has_unavailable_source(*REQUIRED_SOURCES):
        return "The chart could not be read."
    if course.diagnosis != "mdd":
        return NO_DIAGNOSIS_REASON
    for caution in applicability.excludes:
        if caution in course.cautions:
            return _CAUTION_REASONS[caution]
    min_age, max_age = applicability.ages
    if course.age is None:
        return "The date of birth is not on record."
    if not min_age <= course.age <= max_age:
        return f"It is for ages {min_age} to {max_age}."
    if applicability.phase and course.phase != applicability.phase:
        unmeasured_suffix = ", and there is no recent score" if course.phase == "unmeasured" else ""
        return f"It is for patients {_PHASE_DESCRIPTIONS[applicability.phase]}{unmeasured_suffix}."
    max_failed_trials = applicability.max_failed_trials
    if max_failed_trials is not None and (course.failed_trial_count or 0) > max_failed_trials:
        return f"{course.failed_trial_count} drug trials have already failed in this episode."
    if applicability.min_remission_days:
        remitted_since = course.remitted_since
        if (
            remitted_since is None
            or (as_of - remitted_since).days < applicability.min_remission_days
        ):
            return f"It needs {applicability.min_remission_days} days of remission on record."
    if rule := applicability.responded_to_psychotherapy:
        return explain_missing_response(rule, chart, course, as_of)
    if applicability.untreated and (
        course.first_treatment_day or chart.has_unavailable_source("medicationRequests")
    ):
        return "It is for patients known to be untreated in this episode."
    return None
