"""Renders the `next_steps` column of a patient's row."""

from collections.abc import Sequence

from cds_service.advice.rendering.finding_text import FindingText
from cds_service.advice.rendering.formatting import to_plain_text
from cds_service.advice.rendering.incomplete_data_text import describe_unchecked, render_check_step
from cds_service.content.catalog import Content
from cds_service.domain.findings.data_gaps import CheckRecord
from cds_service.domain.results import Assessment
from cds_service.population.assessment.worklist_reasons import list_drug_notices


def list_next_steps(
    assessment: Assessment, texts: Sequence[FindingText], content: Content
) -> list[str]:
    """Returns the steps about self-harm and then treatment, as plain text.

    `texts` contains the rendering of each of `assessment.findings`.
    """

    def list_steps(code: str) -> list[str]:
        finding_texts = zip(assessment.findings, texts, strict=True)
        return [*text.next_steps for finding, text in finding_texts if finding.code == code]

    steps = list_steps("selfharm")
    if assessment.withholds_reassurance and any(gap.is_self_harm_answer for gap in assessment.gaps):
        steps.append(render_check_step(CheckRecord("self_harm_answer"), content))
    steps += list_steps("progress")
    if assessment.course.current_drugs and steps and (notices := list_drug_notices(assessment)):
        steps.append(describe_unchecked(notices, content))
    return [to_plain_text(step) for step in steps]
