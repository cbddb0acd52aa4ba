"""Counts the patients in a sample of charts that the mappings and models cover."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.assessment import assess
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart


@dataclass
class ModelCoverage:
    """Patient counts for one model."""

    status_counts: Counter[str] = field(default_factory=Counter)
    missing_input_counts: Counter[str] = field(default_factory=Counter)
    reason_counts: Counter[str] = field(default_factory=Counter)


@dataclass
class Coverage:
    """Patient counts for a sample of charts."""

    patient_count: int = 0
    with_finding_count: int = 0
    phase_counts: Counter[str] = field(default_factory=Counter)
    instrument_counts: Counter[str] = field(default_factory=Counter)
    gap_counts: Counter[str] = field(default_factory=Counter)
    models: dict[str, ModelCoverage] = field(default_factory=lambda: defaultdict(ModelCoverage))


def measure_coverage(charts: Iterable[Chart], content: Content, as_of: date) -> Coverage:
    coverage = Coverage()
    for chart in charts:
        # Text matches would hide the codes that still need a mapping.
        assessment = assess(replace(chart, text_answers=(), text_diagnoses=()), content, as_of)
        coverage.patient_count += 1
        coverage.with_finding_count += any(
            finding.code != "incompletedata" for finding in assessment.findings
        )
        coverage.phase_counts[assessment.phase] += 1
        coverage.instrument_counts.update({score.instrument for score in assessment.scores})
        coverage.gap_counts.update(
            {f"{gap.source}: {describe_gap(gap)}" for gap in assessment.gaps}
        )
        for model_id, prediction in assessment.predictions.items():
            model_coverage = coverage.models[model_id]
            model_coverage.status_counts[prediction.status] += 1
            model_coverage.missing_input_counts.update(prediction.missing_inputs)
            if prediction.reason:
                model_coverage.reason_counts[prediction.reason] += 1
    return coverage
