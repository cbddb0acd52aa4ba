"""Simulates training cohorts with a known effect size. They prove nothing clinical."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from cds_service.content.loading import load_content

ColumnsByName = dict[str, NDArray[Any]]

_ITEM_SCALES = ("qids-sr", "ham-d-17", "madrs", "ham-a", "bdi-i", "ctq-sf", "q-les-q-sf", "sds")
_SLEEP_AND_APPETITE_ITEMS = ("qids-sr.1", "qids-sr.2", "qids-sr.3", "qids-sr.6")
_MOOD_AND_OUTLOOK_ITEMS = ("qids-sr.5", "qids-sr.11", "qids-sr.13")


def simulate_cohort(
    method: str, patient_count: int, seed: int, effect_size: float = 1.0, column_count: int = 0
) -> pl.DataFrame:
    """Returns a cohort, padded with noise to `column_count` inputs. Effect size 0 is pure noise."""
    rng = np.random.default_rng(seed)
    cohort_columns = _SIMULATORS[method](rng, patient_count, effect_size, column_count)
    input_count = len(cohort_columns.keys() - {"outcome", "arm"})
    noise_columns = {
        f"noise_{index + 1}": rng.normal(size=patient_count).round(3)
        for index in range(column_count - input_count)
    }
    ids = [f"simulated-{seed}-{row}" for row in range(patient_count)]
    return pl.DataFrame(
        {"patient": ids, **cohort_columns, **noise_columns, "simulated": [True] * patient_count}
    )


def _simulate_score(
    rng: Generator, trait: NDArray[Any], mean: float, sd: float, limits: tuple[float, float]
) -> NDArray[np.int64]:
    """Draws integer scores that correlate about 0.6 with `trait`, a standard normal variable."""
    latent_score = 0.6 * trait + 0.8 * rng.normal(size=len(trait))
    return np.asarray(np.clip(np.rint(mean + sd * latent_score), *limits), dtype=np.int64)


def _standardize(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray((values - values.mean()) / values.std())


def _simulate_demographics(rng: Generator, patient_count: int) -> ColumnsByName:
    return {
        "age": rng.integers(18, 66, patient_count),
        "sex": rng.choice(["female", "male"], patient_count, p=[0.65, 0.35]),
    }


@cache
def _load_item_ranges() -> dict[str, tuple[float, float]]:
    inputs = load_content().all_inputs
    return {
        name: spec.range
        for scale in _ITEM_SCALES
        for name, spec in inputs.items()
        if spec.range and name.removeprefix(f"{scale}.").isdigit()
    }


def _simulate_treatment_choice(
    rng: Generator, patient_count: int, effect_size: float, column_count: int
) -> ColumnsByName:
    """Simulates moderators: sleep and appetite favour medication; mood and outlook favour CBT."""
    severity, somatic, outlook = rng.normal(size=(3, patient_count))
    traits = dict.fromkeys(_SLEEP_AND_APPETITE_ITEMS, somatic) | dict.fromkeys(
        _MOOD_AND_OUTLOOK_ITEMS, outlook
    )
    cohort_columns: ColumnsByName = {
        name: _simulate_score(
            rng, traits.get(name, severity), (low + high) / 2, (high - low) / 3, (low, high)
        )
        for name, (low, high) in list(_load_item_ranges().items())[: max(column_count - 1, 16)]
    }
    arm = rng.permutation(np.resize(["cbt", "escitalopram", "duloxetine"], patient_count))
    moderator = _standardize(
        np.sum([cohort_columns[name] for name in _SLEEP_AND_APPETITE_ITEMS], axis=0)
        - np.sum([cohort_columns[name] for name in _MOOD_AND_OUTLOOK_ITEMS], axis=0)
    )
    signal = np.where(arm == "cbt", 3, -3) * moderator + severity
    outcome = np.clip(9 + effect_size * signal + rng.normal(0, 4, patient_count), 0, 52).round(1)
    return {
        "sex": _simulate_demographics(rng, patient_count)["sex"],
        **cohort_columns,
        "arm": arm,
        "outcome": outcome,
    }


def _simulate_prognosis(
    rng: Generator, patient_count: int, effect_size: float, column_count: int
) -> ColumnsByName:
    """Simulates the paper's three predictors, with its signs and arbitrary effect sizes."""
    distress = rng.normal(size=patient_count)
    cohort_columns = _simulate_demographics(rng, patient_count) | {
        "episodes": 1 + rng.poisson(0.8, patient_count),
        "bdi-ii.total": _simulate_score(rng, distress, 8, 5, (0, 19)),
        "bhs.total": _simulate_score(rng, distress, 5, 3.3, (0, 20)),
        "slcs-r.total": _simulate_score(rng, -distress, 47, 11, (16, 80)),
    }
    signal = 0.45 * _standardize(cohort_columns["bdi-ii.total"]) + 0.35 * _standardize(
        cohort_columns["bhs.total"]
    )
    signal -= 0.35 * _standardize(cohort_columns["slcs-r.total"])
    sqrt_outcome = np.clip(3 + effect_size * signal + rng.normal(0, 0.8, patient_count), 0, 63**0.5)
    return cohort_columns | {"outcome": (sqrt_outcome**2).round(2)}


def _simulate_risk(
    rng: Generator, patient_count: int, effect_size: float, column_count: int
) -> ColumnsByName:
    """Simulates a risk that increases with severity, PTSD and being unmarried."""
    severity = rng.normal(size=patient_count)
    cohort_columns = _simulate_demographics(rng, patient_count) | {
        "episodes": 1 + rng.poisson(1.2, patient_count),
        "education_years": rng.integers(8, 21, patient_count),
        "marital_status": rng.choice(["married", "divorced", "never_married"], patient_count),
        "qids_total": _simulate_score(rng, severity, 15, 4.8, (0, 27)),
        "qids_energy": _simulate_score(rng, severity, 1.7, 1, (0, 3)),
        "ptsd": rng.random(patient_count) < 0.2,
        "family_impact": rng.integers(1, 8, patient_count),
    }
    signal = 0.8 * _standardize(cohort_columns["qids_total"]) + 1.0 * (cohort_columns["ptsd"] - 0.2)
    signal -= 0.8 * ((cohort_columns["marital_status"] == "married") - 1 / 3)
    event = rng.random(patient_count) < expit(-0.65 + effect_size * signal)
    return cohort_columns | {"outcome": event.astype(int)}


def _simulate_imaging(
    rng: Generator, patient_count: int, effect_size: float, column_count: int
) -> ColumnsByName:
    """Simulates responders with a thicker cortex in the first four regions."""
    response = rng.permutation(np.arange(patient_count) < 0.58 * patient_count)
    global_thickness = rng.normal(size=patient_count)
    cohort_columns = _simulate_demographics(rng, patient_count)
    for region in range(max(column_count - 2, 12)):
        regional_thickness = (
            0.5 * global_thickness
            + 0.87 * rng.normal(size=patient_count)
            + effect_size * response * (region < 4)
        )
        cohort_columns[f"region_{region + 1}_thickness"] = (2.5 + 0.15 * regional_thickness).round(
            3
        )
    return cohort_columns | {"outcome": response.astype(int)}


_SIMULATORS: dict[str, Callable[[Generator, int, float, int], ColumnsByName]] = {
    "plsr-treatment-choice": _simulate_treatment_choice,
    "prognostic-index": _simulate_prognosis,
    "logistic-risk": _simulate_risk,
    "nested-classifiers": _simulate_imaging,
}
