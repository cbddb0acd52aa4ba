"""Formats the report of `mappings profile`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from cds_service.content.catalog import Content
from cds_service.onboarding.candidates import Candidate
from cds_service.onboarding.coverage import Coverage, ModelCoverage
from cds_service.onboarding.draft_overlay import format_evidence, sanitize_text

_MAX_INPUT_COUNT, _MAX_REASON_COUNT, _MAX_CANDIDATE_COUNT, _MAX_TYPE_COUNT = 8, 3, 15, 40
_MAX_IDENTIFIER_LENGTH = 40


def _rank_counts(counts: Counter[str], limit: int | None = None) -> list[tuple[str, int]]:
    """Returns up to `limit` items, by descending count and then by name."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]


def _format_counts(counts: Counter[str], limit: int | None = None) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in _rank_counts(counts, limit)) or "none"


def format_coverage(coverage: Coverage, as_of: date) -> Iterator[str]:
    yield f"Patients: {coverage.patient_count:,}, as of {as_of}"
    yield f"  With a finding: {coverage.with_finding_count:,}"
    yield f"  By phase: {_format_counts(coverage.phase_counts)}"
    yield f"  With a score on: {_format_counts(coverage.instrument_counts)}"
    for model_id, model in coverage.models.items():
        if not model.status_counts["unavailable"]:
            yield from _format_model_coverage(model_id, model)
    if unavailable_ids := [
        model_id
        for model_id, model in coverage.models.items()
        if model.status_counts["unavailable"]
    ]:
        yield f"\nNo released coefficients: {', '.join(unavailable_ids)}"
    if coverage.gap_counts:
        yield "\nPatients with records that could not be read"
        yield from (
            f"  {count:,}  {sanitize_text(gap)}" for gap, count in _rank_counts(coverage.gap_counts)
        )


def _format_model_coverage(model_id: str, model: ModelCoverage) -> Iterator[str]:
    estimated_count = model.status_counts["estimated"]
    bounded_count = model.status_counts["bounded"]
    yield f"\n{model_id}"
    yield (
        f"  Applies to {estimated_count + bounded_count:,}: "
        f"an estimate for {estimated_count:,}, only a range for {bounded_count:,}"
    )
    if model.missing_input_counts:
        yield f"  Missing most: {_format_counts(model.missing_input_counts, _MAX_INPUT_COUNT)}"
    for reason, count in _rank_counts(model.reason_counts, _MAX_REASON_COUNT):
        yield f"  Not for {count:,}: {reason}"


def format_resource_counts(type_counts: Counter[str]) -> str:
    """Returns the count of each resource type, which reveals a missing or misspelled type."""
    entries = (
        f"{sanitize_text(name)[:_MAX_IDENTIFIER_LENGTH] or '(no type)'} {count:,}"
        for name, count in _rank_counts(type_counts, _MAX_TYPE_COUNT)
    )
    return f"Resources: {', '.join(entries)}"


def format_candidates(candidates: Sequence[Candidate], content: Content) -> Iterator[str]:
    if not candidates:
        yield "\nNo unmapped code, form, answer or drug looks like one of ours."
    candidates_by_title: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        title = f"Unmapped {candidate.section} that look like ours"
        if not candidate.key:
            title = "Names sent with no code (ask for one; a drug's can go in `ingredients`)"
        candidates_by_title.setdefault(title, []).append(candidate)
    for title, group in candidates_by_title.items():
        yield f"\n{title}: {len(group):,}"
        group.sort(key=lambda candidate: -candidate.record_count)
        for candidate in group[:_MAX_CANDIDATE_COUNT]:
            code = (
                f"{sanitize_text(candidate.key[-1])[:_MAX_IDENTIFIER_LENGTH]} "
                if candidate.key
                else ""
            )
            evidence = format_evidence(candidate, content)
            yield f"  {code}-> {candidate.guess.target}  ({evidence})"
        if len(group) > _MAX_CANDIDATE_COUNT:
            yield f"  and {len(group) - _MAX_CANDIDATE_COUNT:,} more"
