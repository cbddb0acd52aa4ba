"""Measures the false-positive rates of training and the release gate, on cohorts with no effect.

Each cohort has its paper's size. This is too slow for `make bench`, so run it separately:
`python -m benchmarks.noise [SEED_COUNT [MODEL_ID...]]`.
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.bench_train import STUDY_DESIGNS
from cds_service.content.loading import load_content
from cds_service.learning.dataset import read_dataset
from cds_service.learning.metrics import estimate_proportion
from cds_service.learning.simulation import simulate_cohort
from cds_service.learning.training import runner
from cds_service.learning.validation.evaluation import evaluate_model, load_candidate_model
from cds_service.learning.validation.release_gate import find_refusal_reasons

# With 20 permutations, p < 0.05 has a nominal rate of 1 in 21, close to the default's 9 in 200.
SETTINGS_BY_METHOD = {
    "plsr-treatment-choice": {
        "permutations": 20,
        "item_counts": [],
        "max_components": 5,
        "outer_folds": 3,
        "folds": 3,
    },
    "prognostic-index": {
        "permutations": 20,
        "trees": 300,
        "bootstraps": 100,
        "permutation_trees": 50,
        "permutation_bootstraps": 20,
        "folds": 3,
    },
    "logistic-risk": {"compare": [], "folds": 5, "inner_folds": 2},
    "nested-classifiers": {
        "classifiers": ["elastic-net"],
        "repeats": 1,
        "permutations": 20,
        "elastic_net_steps": 2,
        "folds": 3,
        "inner_folds": 2,
    },
}
_EXTERNAL_SEED_OFFSET = 1_000_000


def run_null_trial(directory, content, model_id, seed):
    """Returns whether training claimed skill, and whether the model passed external validation."""
    method, patient_count, column_count = STUDY_DESIGNS[model_id]
    training_path, external_path = directory / "training.csv", directory / "external.csv"
    # The release gate must decide on performance alone. It also rejects the `simulated` label and
    # undeclared columns, so the label is dropped here and the model's `columns` are cleared below.
    for path, cohort_seed in ((training_path, seed), (external_path, _EXTERNAL_SEED_OFFSET + seed)):
        simulate_cohort(
            method,
            patient_count=patient_count,
            seed=cohort_seed,
            effect_size=0,
            column_count=column_count,
        ).drop("simulated").write_csv(path)
    arm_column = "arm" if method == "plsr-treatment-choice" else None
    is_imaging = method == "nested-classifiers"
    with patch.object(runner, "render_report", return_value={}):
        result = runner.train_model(
            method,
            training_path,
            outcome="outcome",
            id_column="patient",
            arm=arm_column,
            output_directory=directory,
            external=external_path if is_imaging else None,
            model_id=model_id,
            settings=SETTINGS_BY_METHOD[method],
            seed=seed,
            cores=1,
            content=content,
        ).result
    if is_imaging:
        return result.statistics["internal_skill"], result.statistics["external_skill"]
    if not result.outputs:
        return result.skill, False
    candidate = load_candidate_model(str(directory), content)
    dataset = read_dataset(
        external_path,
        outcome="outcome",
        id_column="patient",
        arm=arm_column,
        binary=candidate.is_binary,
    )
    validation, _ = evaluate_model(candidate, dataset, content, randomized=bool(arm_column))
    model_without_columns = candidate.model.model_copy(update={"columns": {}})
    return result.skill, not find_refusal_reasons(model_without_columns, validation, content)


if __name__ == "__main__":
    seed_count, content = int(sys.argv[1]) if sys.argv[1:] else 100, load_content()
    print(f"| Model | Claimed skill, of {seed_count} | Passed in other patients |\n|---|---|---|")
    for model_id in sys.argv[2:] or STUDY_DESIGNS:
        with tempfile.TemporaryDirectory() as directory:
            results = [
                run_null_trial(Path(directory), content, model_id, seed)
                for seed in range(seed_count)
            ]
        counts = map(sum, zip(*results, strict=True))
        cells = (
            f"{count}: {estimate_proportion(count, seed_count).to_text(1, 100)}%"
            for count in counts
        )
        print(f"| {model_id} | {' | '.join(cells)} |", flush=True)
