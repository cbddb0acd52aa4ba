"""Builds a patient's row of `patients.csv`."""

from datetime import date

from msgspec import Struct, field

from cds_service.advice.rendering.finding_text import render_finding
from cds_service.content.catalog import Content
from cds_service.domain.results import Assessment
from cds_service.population.assessment.next_steps import list_next_steps
from cds_service.population.assessment.worklist_reasons import list_worklist_reasons

URGENCIES = ("critical", "warning", "info", "none")


class PatientRow(Struct, array_like=True, gc=False):
    """The encoded field names are the documented column names."""

    patient_id: str = field(name="patient")
    phase: str
    finding_codes: str = field(name="findings")
    record_number: str | None
    urgency: str
    worklist_reasons: str = field(name="reasons")
    finding_summaries: str = field(name="summaries")
    next_steps: str = ""
    instrument: str | None = None
    score: int | None = None
    score_date: date | None = None
    failed_trial_count: int | None = field(default=None, name="failed_trials")
    withholds_reassurance: bool | None = None
    prediction_values: tuple[str | float | None, ...] = ()
    """The status, estimate, low and high of each model, flattened. It must be the last field."""


def build_row(assessment: Assessment, record_number: str | None, content: Content) -> PatientRow:
    findings, measurements = assessment.findings, assessment.course.measurements
    texts = [render_finding(finding, content) for finding in findings]
    indicators = (finding.indicator for finding in findings)
    row = PatientRow(
        patient_id=assessment.patient_id,
        phase=assessment.phase,
        finding_codes=";".join(finding.code for finding in findings),
        record_number=record_number,
        urgency=min(indicators, key=URGENCIES.index, default="none"),
        worklist_reasons=";".join(list_worklist_reasons(assessment, content)),
        finding_summaries="\n".join(text.summary for text in texts),
        next_steps="\n".join(list_next_steps(assessment, texts, content)),
        failed_trial_count=assessment.failed_trial_count,
        withholds_reassurance=assessment.withholds_reassurance,
        prediction_values=tuple(
            *(prediction.status, prediction.estimate, prediction.low, prediction.high)
            for prediction in assessment.predictions.values()
        ),
    )
    progress = assessment.course.progress
    if measurements:
        latest_score = (progress and progress.latest_score) or measurements[-1]
        row.instrument = latest_score.instrument
        row.score, row.score_date = latest_score.total, latest_score.day
    return row


def build_failure_row(patient_id: str, record_number: str | None, content: Content) -> PatientRow:
    """Returns the row of a patient whose assessment raised an exception."""
    return PatientRow(
        patient_id=patient_id,
        phase="unknown",
        finding_codes="incompletedata",
        record_number=record_number,
        urgency="warning",
        worklist_reasons="incomplete",
        finding_summaries="The assessment failed: check this chart yourself",
        prediction_values=("unavailable", None, None, None) * len(content.models),
    )
