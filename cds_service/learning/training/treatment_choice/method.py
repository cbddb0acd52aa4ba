"""`plsr-treatment-choice`: fits LoParo's rule, and evaluates it on held-out patients only."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cds_service.content.base import format_suggestion
from cds_service.content.inputs import normalize_name
from cds_service.content.models import Treatment, TreatmentChoice
from cds_service.domain.errors import InputError
from cds_service.learning.arrays import (
    BoolArray,
    FloatArray,
    IndexArray,
    assign_stratified_folds,
    compute_permutation_p_value,
    create_rng,
    impute_means,
    iter_test_masks,
)
from cds_service.learning.benefit import compare_matched_groups, estimate_treatment_benefit
from cds_service.learning.dataset import check_outcome
from cds_service.learning.design_matrix import build_linear_output
from cds_service.learning.metrics import estimate_correlation
from cds_service.learning.training.interface import (
    SIGNIFICANCE_LEVEL,
    MethodResult,
    TrainingContext,
    can_reject_null,
)
from cds_service.learning.training.settings import ChoiceSettings
from cds_service.learning.training.treatment_choice import report
from cds_service.learning.training.treatment_choice.rule import (
    RECOMMENDATIONS,
    ChoiceRules,
    TrialData,
    fit_rules,
    rank_inputs,
    refit_on_top_inputs,
    select_component_counts,
)

_MIN_CLASS_COUNT = 5
_PERMUTATION_BATCH_SIZE = 20
_MEDICATION_WORDS = ("medication", "antidepressant", "adm", "ssri", "snri")
_OUTPUT_LABELS = {
    "difference": "CBT minus medication, standardised",
    "cbt": "Predicted score after CBT",
    "medication": "Predicted score after medication",
}


@dataclass(frozen=True)
class _ChoiceTrainer:
    x: FloatArray
    y: FloatArray
    arm_indices: IndexArray
    column_input_indices: IndexArray
    settings: ChoiceSettings
    seed: int

    def split_rows(
        self, outcomes: FloatArray, train_mask: BoolArray
    ) -> tuple[TrialData, FloatArray]:
        x, x_test = impute_means(self.x[train_mask], self.x[~train_mask])
        fold_indices = assign_stratified_folds(
            self.arm_indices[train_mask], self.settings.folds, create_rng(self.seed, 1)
        )
        return TrialData(
            x, outcomes[:, train_mask], self.arm_indices[train_mask], fold_indices
        ), x_test

    def fit_by_item_count(
        self, trial_data: TrialData, item_counts: list[int | None]
    ) -> list[ChoiceRules]:
        full_rules = fit_rules(trial_data, self.settings)
        return [
            refit_on_top_inputs(
                full_rules, trial_data, self.column_input_indices, item_count, self.settings
            )
            for item_count in item_counts
        ]

    def cross_validate(
        self, outcomes: FloatArray, item_counts: list[int | None]
    ) -> tuple[IndexArray, FloatArray]:
        """Returns held-out recommendations and arm predictions, by item count and outcome."""
        recommendations = np.empty((len(item_counts), *outcomes.shape), dtype=np.intp)
        predicted = np.empty((len(item_counts), len(outcomes), 2, len(self.x)))
        for test_mask in iter_test_masks(
            assign_stratified_folds(
                self.arm_indices, self.settings.outer_folds, create_rng(self.seed, 0)
            )
        ):
            trial_data, x_test = self.split_rows(outcomes, ~test_mask)
            for index, rules in enumerate(self.fit_by_item_count(trial_data, item_counts)):
                recommendations[index][:, test_mask] = rules.recommend_arms(x_test)
                predicted[index][..., test_mask] = rules.predict(x_test)[:, 1:]
        return recommendations, predicted

    def compute_test_statistic(self, recommendations: IndexArray, outcome: FloatArray) -> float:
        """Returns the test statistic: the benefit divided by its interval's half-width."""
        benefit = estimate_treatment_benefit(
            RECOMMENDATIONS[recommendations], RECOMMENDATIONS[2 * (self.arm_indices > 0)], outcome
        ).overall
        return benefit.value / (benefit.high - benefit.value) if benefit else -np.inf

    def compute_null_statistics(self, permutation_indices: range) -> list[float]:
        """Permutes outcomes within arms, so that the null distribution keeps the main effect."""
        outcomes = np.tile(self.y, (len(permutation_indices), 1))
        for outcome, permutation_index in zip(outcomes, permutation_indices, strict=True):
            rng = create_rng(self.seed, 2, permutation_index)
            for arm_mask in iter_test_masks(self.arm_indices):
                outcome[arm_mask] = rng.permutation(outcome[arm_mask])
        recommendations = self.cross_validate(outcomes, [self.settings.items])[0][0]
        return [
            self.compute_test_statistic(*pair)
            for pair in zip(recommendations, outcomes, strict=True)
        ]


def train_treatment_choice(context: TrainingContext, settings: ChoiceSettings) -> MethodResult:
    y, input_names = context.dataset.outcome, context.input_names
    labels, arm_indices = _encode_arms(context, settings)
    trainer = _ChoiceTrainer(
        context.design.matrix, y, arm_indices, context.column_input_indices, settings, context.seed
    )
    item_counts = sorted(
        {count for count in settings.item_counts if count < len(input_names)} | {len(input_names)}
    )
    ((recommendations, predicted),) = context.runner.run_tasks(
        "Cross-validating",
        partial(trainer.cross_validate, y[None]),
        [[settings.items, *item_counts]],
    )
    permutation_indices = range(settings.permutations)
    batches = [
        permutation_indices[start : start + _PERMUTATION_BATCH_SIZE]
        for start in permutation_indices[::_PERMUTATION_BATCH_SIZE]
    ]
    null_statistics = context.runner.run_tasks(
        "Shuffling outcomes", trainer.compute_null_statistics, batches
    )
    p_value = (
        compute_permutation_p_value(
            trainer.compute_test_statistic(recommendations[0, 0], y),
            np.concatenate(null_statistics),
        )
        if null_statistics
        else None
    )

    trial_data = trainer.split_rows(y[None], np.ones(len(y), dtype=bool))[0]
    full_rules, final_rules = trainer.fit_by_item_count(trial_data, [None, settings.items])
    received = RECOMMENDATIONS[2 * (arm_indices > 0)]
    benefit, *short_form_benefits = (
        estimate_treatment_benefit(RECOMMENDATIONS[form_recommendations[0]], received, y)
        for form_recommendations in recommendations
    )
    received_predictions = np.where(arm_indices > 0, predicted[0, 0, 1], predicted[0, 0, 0])
    statistics = report.ChoiceStatistics(
        arms=[
            report.ArmStatistics(
                label,
                int((arm_indices == arm_index).sum()),
                int(select_component_counts(errors)[0]),
                errors[0],
                estimate_correlation(
                    received_predictions[arm_indices == arm_index], y[arm_indices == arm_index]
                ),
            )
            for arm_index, (label, errors) in enumerate(
                zip(labels, final_rules.errors, strict=True)
            )
        ],
        recommended={
            name: int((recommendations[0, 0] == index).sum())
            for index, name in enumerate(RECOMMENDATIONS.tolist())
        },
        benefit=benefit,
        permutation_p=p_value,
        comparison=compare_matched_groups(
            RECOMMENDATIONS[recommendations[0, 0]], received, y, y <= settings.remission_at_most
        ),
        benefit_by_questions={
            count: form_benefit.overall
            for count, form_benefit in zip(item_counts, short_form_benefits, strict=True)
        },
        ranking=[
            input_names[index]
            for index in rank_inputs(
                full_rules.slopes[0, 0], trial_data.x, trainer.column_input_indices
            )
        ],
    )
    arm_treatments: dict[str, Treatment] = dict.fromkeys(labels, "medication")
    arm_treatments[labels[0]] = "cbt"
    choice = TreatmentChoice(
        cbt_below=final_rules.cut_points[0, 0],
        medication_above=final_rules.cut_points[0, 1],
        arms=arm_treatments,
    )
    output_coefficients = zip(
        _OUTPUT_LABELS.items(), final_rules.intercepts[0], final_rules.slopes[0], strict=True
    )
    return MethodResult(
        outputs={
            name: build_linear_output(
                label, "identity", intercept, dict(zip(context.design.names, slopes, strict=True))
            )
            for (name, label), intercept, slopes in output_coefficients
        },
        skill=bool(
            p_value is not None
            and p_value < SIGNIFICANCE_LEVEL
            and benefit.overall
            and benefit.overall.low > 0
        ),
        performance=[
            report.summarize_performance(statistics),
            report.describe_randomization(context.randomized),
        ],
        sections=report.build_sections(statistics, choice, settings),
        statistics=vars(statistics),
        is_tested=can_reject_null(settings.permutations),
        choice=choice,
    )


def _list_medication_labels(context: TrainingContext, settings: ChoiceSettings) -> set[str]:
    content = context.content
    drugs = (
        name
        for name, ingredient in content.main_ingredient_by_drug_name.items()
        if content.ingredients[ingredient].role == "antidepressant"
    )
    return set(map(normalize_name, [*_MEDICATION_WORDS, *drugs, *settings.medication_arms]))


def _encode_arms(
    context: TrainingContext, settings: ChoiceSettings
) -> tuple[list[str], IndexArray]:
    arms, y, path = context.dataset.arms, context.dataset.outcome, context.dataset.table.path
    assert arms is not None
    present_labels, therapy_label = sorted(set(arms.tolist())), normalize_name(settings.therapy_arm)
    if therapy_label not in present_labels:
        raise InputError(
            f"{path}: no patient's arm is {therapy_label!r}. Name the CBT arm with "
            f"--set therapy_arm=LABEL. {format_suggestion(therapy_label, present_labels)}"
        )
    if len(present_labels) < 2:
        raise InputError(
            f"{path} has only the arm {therapy_label!r}. A medication arm is needed too."
        )
    labels = [therapy_label, *(label for label in present_labels if label != therapy_label)]
    # A placebo arm, combined arm or misspelt CBT label would otherwise count as medication.
    if unknown_labels := sorted(set(labels[1:]) - _list_medication_labels(context, settings)):
        raise InputError(
            f"{path}: the arm {unknown_labels[0][:40]!r} is not known to be an antidepressant. "
            "Correct or remove its rows, or name the drug arms with --set 'medication_arms=[A, B]'."
        )
    for label in labels:
        description = f"{path}: patients with an outcome in the arm {label[:40]!r}"
        check_outcome(y[arms == label], binary=False, description=description)
    for treatment, row_mask in (
        ("CBT", arms == therapy_label),
        ("medication", arms != therapy_label),
    ):
        remitted_count = int((y[row_mask] <= settings.remission_at_most).sum())
        if min(remitted_count, int(row_mask.sum()) - remitted_count) < _MIN_CLASS_COUNT:
            raise InputError(
                f"{path}: {remitted_count} of {row_mask.sum()} patients on {treatment} remitted, "
                f"with an outcome of at most {settings.remission_at_most:g}. A cut-point needs "
                f"{_MIN_CLASS_COUNT} who did and {_MIN_CLASS_COUNT} who did not. "
                "For another scale, use --set remission_at_most=N."
            )
    return labels, np.array([labels.index(label) for label in arms])
