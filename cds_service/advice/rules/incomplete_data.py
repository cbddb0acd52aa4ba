"""The `warning` level of the `incompletedata` finding."""

from collections.abc import Iterator
from datetime import date

from cds_service.advice.context import AssessmentContext
from cds_service.clinical.course.derivation import is_recent_gap
from cds_service.clinical.scoring import compute_minimum_total
from cds_service.domain.chart import Gap
from cds_service.domain.findings.data_gaps import CheckRecord, UnreadRecords
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import FILE_SOURCE, MEDICATION_SOURCES, REQUIRED_SOURCES
from cds_service.domain.results import Finding

# A gap in any of these could hide depression or self-harm in a patient who otherwise looks well.
_ILLNESS_SOURCES = REQUIRED_SOURCES | {"questionnaireResponses", "mergedRecords", FILE_SOURCE}
# A warning for these would reach every well patient of a site.
_COMMON_REASONS = (GapReason.UNREAD_PREGNANCY_STATUS, GapReason.UNSUPPORTED_TYPE)


def find_incomplete_data(
    context: AssessmentContext, *, has_other_findings: bool
) -> Iterator[Finding]:
    has_concern = has_other_findings or context.course.phase != "none" or bool(context.drafts)
    gaps = [
        gap for gap in context.chart.gaps if _is_relevant(gap, context, has_concern=has_concern)
    ]
    gaps += _find_unfinished_forms(context)
    if not gaps:
        return
    # The card lists only the first gaps, and must not omit one that could hide self-harm.
    gaps.sort(key=lambda gap: not gap.is_self_harm_answer)
    is_order_unchecked = any(gap.source in MEDICATION_SOURCES for gap in gaps) and (
        bool(context.drafts) or any(gap.is_draft for gap in gaps)
    )
    steps = [CheckRecord("self_harm_answer")] if gaps[0].is_self_harm_answer else []
    steps.append(CheckRecord("interactions" if is_order_unchecked else "chart"))
    yield Finding("incompletedata", "warning", (UnreadRecords(tuple(gaps)),), tuple(steps))


def _find_unfinished_forms(context: AssessmentContext) -> Iterator[Gap]:
    """Yields a gap for each form that has no total, but whose answered items show illness."""
    instruments = context.content.instruments
    totals = {
        (score.date, score.instrument): score.total
        for score in context.scores
        if score.date and score.total is not None and instruments[score.instrument].tracking
    }
    last_scored_on = max((day for day, _ in totals), default=date.min)
    for score in context.scores:
        instrument = instruments[score.instrument]
        is_unscored = score.total is None
        if instrument.tracking and is_unscored and score.date and score.date >= last_scored_on:
            min_total = compute_minimum_total(score, instrument)
            same_day_total = totals.get((score.date, score.instrument))
            is_redundant = same_day_total is None or min_total <= same_day_total
            if score.date == last_scored_on and is_redundant:
                continue
            gap = Gap(
                "questionnaireResponses",
                "partial",
                GapReason.INCOMPLETE_FORM,
                parameters=(instrument.name, str(min_total)),
                day=score.date,
            )
            shows_illness = min_total >= instrument.tracking.episode_from
            if shows_illness and _is_relevant(gap, context, has_concern=True):
                yield gap


def _is_relevant(gap: Gap, context: AssessmentContext, *, has_concern: bool) -> bool:
    """Returns whether `gap` needs a warning.

    `has_concern` is true if the patient has depression, a finding or a draft order.
    """
    if gap.is_notice:
        return False
    if gap.is_draft or (gap.is_active_drug and context.drafts):
        return True
    could_hide_illness = gap.source in _ILLNESS_SOURCES and gap.reason not in _COMMON_REASONS
    if not (has_concern or could_hide_illness):
        return False
    return is_recent_gap(gap, context.content, context.as_of)
