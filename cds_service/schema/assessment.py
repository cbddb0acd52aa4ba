"""The JSON of an assessment."""

from datetime import date as Date
from typing import Literal, Self

from msgspec import Struct

from cds_service.advice.rendering.facts_text import render_facts
from cds_service.advice.rendering.finding_text import render_finding
from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.content.catalog import Content
from cds_service.domain import chart, results
from cds_service.schema.course import Course, Phase, Score
from cds_service.schema.predictions import Prediction

Indicator = Literal["critical", "warning", "info"]
Notice = Literal["", "routine", "expected"]


class Gap(Struct, frozen=True):
    """Something that should have been read and was not."""

    source: str
    """A prefetch key, such as `observations`."""
    kind: Literal["unavailable", "partial", "unreadable", "unrecognised"]
    reason: str
    resource: str = ""
    day: Date = Date.min
    """The resource's date, where it has one that could be read."""
    active: bool = False
    """It is a drug still marked active, which could interact however old its order."""
    notice: Notice = ""
    """Set where the EHR leaves this gap for every patient. `expected`: the overlay names it."""
    self_harm: bool = False
    """It is an answer about self-harm, and is not known to be negative."""

    @classmethod
    def from_domain(cls, gap: chart.Gap) -> Self:
        return cls(
            source=gap.source,
            kind=gap.kind,
            reason=describe_gap(gap),
            resource=gap.resource,
            day=gap.day,
            active=gap.is_active_drug,
            notice=gap.notice,
            self_harm=gap.is_self_harm_answer,
        )


class Action(Struct, frozen=True):
    """A step that the clinician can take in one click."""

    kind: Literal[
        "refer_psychiatry", "refer_cbt", "request_questionnaire", "remove_draft", "save_risk"
    ]
    target: str = ""
    """The instrument, the draft's reference or the model's id."""

    @classmethod
    def from_domain(cls, action: results.Action) -> Self:
        return cls(kind=action.kind, target=action.target)


class Finding(Struct, frozen=True):
    code: str
    indicator: Indicator
    summary: str
    detail: str
    """Markdown, with any text from the chart escaped."""
    actions: tuple[Action, ...] = ()
    facts: str = ""
    """What it rests on. This changes with new facts, and not with the passing of days."""

    @classmethod
    def from_domain(cls, finding: results.Finding, content: Content) -> Self:
        text = render_finding(finding, content)
        return cls(
            code=finding.code,
            indicator=finding.indicator,
            summary=text.summary,
            detail=text.detail,
            actions=tuple(map(Action.from_domain, finding.actions)),
            facts=render_facts(finding, content),
        )


class Assessment(Struct, frozen=True):
    patient: str
    as_of: Date
    phase: Phase
    failed_trials: int | None
    unresolved_trials: int | None
    scores: tuple[Score, ...]
    predictions: dict[str, Prediction]
    findings: tuple[Finding, ...]
    course: Course
    notes: tuple[str, ...]
    """Inconsistencies in the record, such as a stated total that its items contradict."""
    gaps: tuple[Gap, ...]
    other_patients: int
    content_version: str
    withholds_reassurance: bool
    """Self-harm needs assessing, so no display may call the patient better or well."""

    @classmethod
    def from_domain(cls, assessment: results.Assessment, content: Content) -> Self:
        return cls(
            patient=assessment.patient_id,
            as_of=assessment.as_of,
            phase=assessment.phase,
            failed_trials=assessment.failed_trial_count,
            unresolved_trials=assessment.unresolved_trial_count,
            scores=tuple(map(Score.from_domain, assessment.scores)),
            predictions={
                model_id: Prediction.from_domain(prediction)
                for model_id, prediction in assessment.predictions.items()
            },
            findings=tuple(
                Finding.from_domain(finding, content) for finding in assessment.findings
            ),
            course=Course.from_domain(assessment.course),
            notes=assessment.notes,
            gaps=tuple(map(Gap.from_domain, assessment.gaps)),
            other_patients=assessment.other_patient_resource_count,
            content_version=assessment.content_version,
            withholds_reassurance=assessment.withholds_reassurance,
        )
