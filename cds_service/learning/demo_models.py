"""Fits the demonstration's models to simulated cohorts, so that `demo` needs no `learn` extra."""

import shutil
import tempfile
from pathlib import Path

from cds_service.content.loading import load_content
from cds_service.content.releases import MODEL_FILE
from cds_service.demo.trained import DEMO_MODELS_DIRECTORY
from cds_service.learning.simulation import simulate_cohort
from cds_service.learning.training.runner import METHODS, train_model

_PATIENT_COUNT, _SEED = 400, 1
# Reduced settings, because a test refits these models.
_SETTINGS: dict[str, dict[str, object]] = {
    "plsr-treatment-choice": {"max_components": 8, "item_counts": [], "permutations": 39},
    "prognostic-index": {"trees": 60, "bootstraps": 100, "permutations": 0},
}


def fit_demo_models(output_directory: Path) -> None:
    content = load_content()
    for method, settings in _SETTINGS.items():
        cohort = simulate_cohort(method, patient_count=_PATIENT_COUNT, seed=_SEED)
        has_arms = "arm" in cohort.columns
        with tempfile.TemporaryDirectory() as temporary_path:
            training_directory = Path(temporary_path)
            cohort.write_csv(training_directory / "cohort.csv")
            train_model(
                method,
                training_directory / "cohort.csv",
                outcome="outcome",
                id_column="patient",
                output_directory=training_directory,
                arm="arm" if has_arms else None,
                randomized=has_arms,
                settings=settings,
                cores=1,
                content=content,
            )
            shutil.copyfile(
                training_directory / MODEL_FILE,
                output_directory / f"{METHODS[method].model_id}.yaml",
            )


if __name__ == "__main__":
    fit_demo_models(DEMO_MODELS_DIRECTORY)
