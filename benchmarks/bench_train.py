"""Times each training method at its paper's size, and two inner loops against library code."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers import plain_statistics
from benchmarks.rows import Row
from cds_service.content.loading import load_site_content
from cds_service.learning.simulation import simulate_cohort
from cds_service.learning.training.prognostic_index.elimination import (
    draw_bootstrap_indices,
    eliminate_backward,
)
from cds_service.learning.training.runner import train_model
from cds_service.learning.training.treatment_choice import pls

# From a model id to its paper's method, patient count and candidate predictor count.
STUDY_DESIGNS = {
    "treatment-choice-loparo-2025": ("plsr-treatment-choice", 248, 151),
    "prognosis-van-bronswijk-2019": ("prognostic-index", 85, 29),
    "trd-perlis-2013": ("logistic-risk", 1571, 48),
    # The paper gives no candidate predictor count, so this uses Perlis's.
    "recurrence-wang-2014": ("logistic-risk", 1518, 48),
    "mri-response-beliveau-2022": ("nested-classifiers", 79, 93),
}
_REDUCED_SETTINGS = {"repeats": 1, "permutations": 0}
_REDUCED_SETTINGS_LABEL = "cut to 1 of 25 repeats and no permutations, full tuning grid"


def train_simulated_model(directory, model_id, settings, *, seed=11, core_count=None):
    method, patient_count, column_count = STUDY_DESIGNS[model_id]
    table_path = directory / "simulated.csv"
    simulate_cohort(
        method, patient_count=patient_count, seed=seed, effect_size=1, column_count=column_count
    ).write_csv(table_path)
    return train_model(
        method,
        table_path,
        outcome="outcome",
        id_column="patient",
        arm="arm" if method == "plsr-treatment-choice" else None,
        output_directory=directory / "model",
        model_id=model_id,
        settings=settings,
        seed=seed,
        cores=core_count,
        content=load_site_content(),
    )


def _time_call(function, *arguments, repeat_count=1, **keywords):
    """Returns the minimum duration in seconds, and the last call's result."""
    durations_seconds = []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        result = function(*arguments, **keywords)
        durations_seconds.append(time.perf_counter() - start_time)
    return min(durations_seconds), result


def _build_comparison_row(label, seconds, peer_name, peer_seconds, agreement):
    return Row(
        label,
        f"{seconds * 1000:,.1f} ms",
        f"{peer_name}: {peer_seconds * 1000:,.0f} ms",
        f"{peer_seconds / seconds:.1f}x faster; {agreement}",
    )


def _measure_pls():
    table = simulate_cohort("plsr-treatment-choice", patient_count=92, seed=11, column_count=151)
    x = table.drop("patient", "sex", "arm", "outcome", "simulated").to_numpy().astype(float)
    y, folds, component_count = table["outcome"].to_numpy(), np.arange(92) % 5, 50
    seconds, predictions = _time_call(
        pls.cross_validate, x, y[None], folds, component_count, repeat_count=5
    )
    for peer_name, predict_with_peer in (
        ("scikit-learn, a fit for each size", plain_statistics.predict_pls_by_refitting),
        ("scikit-learn, one fit read at every size", plain_statistics.predict_pls),
    ):
        peer_seconds, expected = _time_call(
            predict_with_peer, x, y, folds, component_count, repeat_count=3
        )
        max_error = np.abs(predictions[0] - expected).max()
        assert max_error < 1e-6, max_error
        label = f"PLS, 5-fold cross-validation of 1-50 components, 92 x {x.shape[1]}, one core"
        agreement = f"predictions within {max_error:.0e}"
        yield _build_comparison_row(label, seconds, peer_name, peer_seconds, agreement)


def _measure_elimination():
    table = simulate_cohort("prognostic-index", patient_count=85, seed=11, column_count=11)
    x = table.drop("patient", "sex", "outcome", "simulated").to_numpy().astype(float)
    y, column_variables = np.sqrt(table["outcome"].to_numpy()), np.arange(x.shape[1])
    resample_indices = draw_bootstrap_indices(85, 1000, np.random.default_rng(0))
    seconds, (retained_masks, _) = _time_call(
        eliminate_backward, x, y, resample_indices, column_variables, repeat_count=5
    )
    peer_seconds, expected = _time_call(
        lambda: [
            plain_statistics.eliminate_backward_by_aic(x[rows], y[rows], column_variables)
            for rows in resample_indices
        ]
    )
    assert (retained_masks == expected).all()
    label = "Backward elimination, 1,000 bootstrap samples, 85 x 10, one core"
    agreement = "the same variables in every sample"
    return _build_comparison_row(label, seconds, "statsmodels", peer_seconds, agreement)


def run_benchmark(directory, core_count=None):
    with threadpool_limits(1):
        yield from _measure_pls()
        yield _measure_elimination()
    for model_id, (method, patient_count, column_count) in STUDY_DESIGNS.items():
        settings_by_label = {"the paper's settings, nothing cut": {}}
        if method == "nested-classifiers":
            settings_by_label = {
                f"{name}, {_REDUCED_SETTINGS_LABEL}": {"classifiers": [name], **_REDUCED_SETTINGS}
                for name in ("elastic-net", "svm", "boosting", "random-forest")
            }
        shape = f"{patient_count:,} x {column_count}"
        for settings_label, settings in settings_by_label.items():
            seconds, _ = _time_call(
                train_simulated_model, directory, model_id, settings, core_count=core_count
            )
            label = f"train {method} for {model_id}, {shape} simulated: {settings_label}"
            yield Row(label, f"{seconds:.1f} s")
