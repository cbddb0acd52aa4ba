"""Estimates whether patients who received the recommended treatment had better outcomes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cds_service.learning.arrays import BoolArray, StringArray
from cds_service.learning.metrics import (
    IntervalEstimate,
    build_interval_estimate,
    estimate_hedges_g,
    estimate_proportion,
)
from cds_service.prediction.blocks import Array

TREATMENT_NAMES = {"cbt": "CBT", "medication": "medication"}
TREATMENTS = tuple(TREATMENT_NAMES)


@dataclass(frozen=True)
class TreatmentBenefit:
    overall: IntervalEstimate | None
    """The recommended treatment's advantage in points. None if it cannot be estimated."""
    by_recommendation: dict[str, IntervalEstimate | None]
    """The benefit per recommendation that occurs. None if an arm has under two patients."""
    balanced: IntervalEstimate | None = None
    """The unweighted mean of the two benefits: zero if one treatment is better for everyone."""


def estimate_treatment_benefit(
    recommended: StringArray, received: StringArray, outcome: Array
) -> TreatmentBenefit:
    """Estimates the benefit, where a lower outcome is better. `either` rows are excluded.

    Arms are compared within each recommendation. Pooling matched against mismatched patients, as
    the paper does, gives a purely prognostic model a spurious benefit if the arms differ in size.
    """
    cells = {
        recommendation: [
            outcome[(recommended == recommendation) & (received == arm)] for arm in TREATMENTS
        ]
        for recommendation in TREATMENTS
        if (recommended == recommendation).any()
    }
    estimable_cells = {
        recommendation: arm_outcomes
        for recommendation, arm_outcomes in cells.items()
        if min(map(len, arm_outcomes)) >= 2
    }
    return TreatmentBenefit(
        _estimate_contrast(estimable_cells) if estimable_cells else None,
        {
            recommendation: _estimate_contrast({recommendation: cells[recommendation]})
            if recommendation in estimable_cells
            else None
            for recommendation in cells
        },
        _estimate_contrast(estimable_cells, balanced=True)
        if len(estimable_cells) == len(TREATMENTS)
        else None,
    )


def _estimate_contrast(
    cells: dict[str, list[Array]], *, balanced: bool = False
) -> IntervalEstimate:
    """Estimates the contrast with a variance per arm and Satterthwaite's degrees of freedom."""
    sizes = np.array(
        [[len(outcomes) for outcomes in arm_outcomes] for arm_outcomes in cells.values()]
    )
    sums_of_squares = np.array(
        [
            [outcomes.var() * len(outcomes) for outcomes in arm_outcomes]
            for arm_outcomes in cells.values()
        ]
    )
    differences = [
        (medication.mean() - cbt.mean()) * (1 if recommendation == "cbt" else -1)
        for recommendation, (cbt, medication) in cells.items()
    ]
    weights = np.full(2, 0.5) if balanced else sizes.sum(axis=1) / sizes.sum()
    df = (sizes - 1).sum(axis=0)
    variance_components = np.maximum(
        sums_of_squares.sum(axis=0) / df * (weights**2 @ (1 / sizes)), 1e-24
    )
    return build_interval_estimate(
        weights @ differences,
        variance_components.sum() ** 0.5,
        variance_components.sum() ** 2 / (variance_components**2 / df).sum(),
    )


@dataclass(frozen=True)
class MatchedComparison:
    """LoParo's analysis, in which `either` always counts as matched."""

    matched: int
    mismatched: int
    matched_mean: float
    mismatched_mean: float
    hedges_g: IntervalEstimate
    matched_remission: IntervalEstimate
    mismatched_remission: IntervalEstimate
    number_needed_to_assess: float | None
    """The reciprocal of the matched remission rate minus the overall rate. None if not positive."""
    interaction_f: float | None
    interaction_p: float | None


def compare_matched_groups(
    recommended: StringArray, received: StringArray, outcome: Array, remitted_mask: BoolArray
) -> MatchedComparison | None:
    """Returns LoParo's comparison, or None with under two matched or mismatched patients."""
    matched_mask = (recommended == received) | (recommended == "either")
    matched_count, mismatched_count = int(matched_mask.sum()), int((~matched_mask).sum())
    if min(matched_count, mismatched_count) < 2:
        return None
    remission_difference = float(remitted_mask[matched_mask].mean() - remitted_mask.mean())
    return MatchedComparison(
        matched_count,
        mismatched_count,
        float(outcome[matched_mask].mean()),
        float(outcome[~matched_mask].mean()),
        estimate_hedges_g(outcome[~matched_mask], outcome[matched_mask]),
        estimate_proportion(int(remitted_mask[matched_mask].sum()), matched_count),
        estimate_proportion(int(remitted_mask[~matched_mask].sum()), mismatched_count),
        1 / remission_difference if remission_difference > 1e-12 else None,
        *_test_interaction(recommended, received, outcome),
    )


def _test_interaction(
    recommended: StringArray, received: StringArray, outcome: Array
) -> tuple[float, float] | tuple[None, None]:
    """Returns F and p for the treatment-by-recommendation interaction in a two-way ANOVA."""
    recommendation_indicators = (recommended[:, None] == np.unique(recommended)).astype(float)
    cbt_indicator = (received == "cbt")[:, None]

    def fit_least_squares(design: Array) -> tuple[float, int]:
        coefficients, _, rank, _ = np.linalg.lstsq(design, outcome)
        return float(((outcome - design @ coefficients) ** 2).sum()), len(outcome) - int(rank)

    additive_rss, additive_df = fit_least_squares(
        np.hstack([recommendation_indicators, cbt_indicator])
    )
    full_rss, full_df = fit_least_squares(
        np.hstack([recommendation_indicators, recommendation_indicators * cbt_indicator])
    )
    if additive_df == full_df or not full_df or full_rss < 1e-12:
        return None, None
    f_statistic = max(additive_rss - full_rss, 0) / (additive_df - full_df) / (full_rss / full_df)
    return f_statistic, float(special.fdtrc(additive_df - full_df, full_df, f_statistic))


def build_comparison_table(
    benefit: TreatmentBenefit, comparison: MatchedComparison | None
) -> list[tuple[str, str]]:
    def format_points(estimate: IntervalEstimate | None) -> str:
        return estimate.to_text(1) if estimate else "too few patients"

    rows = [
        ("Measure", "Result (95% interval)"),
        (
            "Benefit of the recommended treatment over the other, in points",
            format_points(benefit.overall),
        ),
        *(
            (
                f"Benefit where {TREATMENT_NAMES[recommendation]} was recommended",
                format_points(estimate),
            )
            for recommendation, estimate in benefit.by_recommendation.items()
        ),
        ("Mean of the two recommendations' benefits", format_points(benefit.balanced)),
    ]
    if not comparison:
        return rows
    number_needed = comparison.number_needed_to_assess
    has_interaction_test = comparison.interaction_p is not None
    return [
        *rows,
        (
            "Patients matched (with either) and mismatched",
            f"{comparison.matched:,} and {comparison.mismatched:,}",
        ),
        (
            "Their mean outcomes",
            f"{comparison.matched_mean:.1f} and {comparison.mismatched_mean:.1f}",
        ),
        ("Hedges' g", comparison.hedges_g.to_text()),
        ("Remission when matched, %", comparison.matched_remission.to_text(0, 100)),
        ("Remission when mismatched, %", comparison.mismatched_remission.to_text(0, 100)),
        ("Number needed to assess", f"{number_needed:.1f}" if number_needed else "no gain"),
        (
            "Treatment by recommendation interaction",
            f"F = {comparison.interaction_f:.2f}, p = {comparison.interaction_p:.2g}"
            if has_interaction_test
            else "not testable",
        ),
    ]
