"""Simulated tables of a model's inputs. They prove nothing clinical."""

import numpy as np
import polars as pl

from cds_service.content.loading import load_content


def simulate_complete_rows(model_id, row_count, seed=1):
    """Draws every input from its valid values, with SF-12 scores to one decimal as sites report."""
    content, rng = load_content(), np.random.default_rng(seed)
    columns = {
        "patient": f"simulated-{seed}-" + pl.int_range(row_count, eager=True).cast(pl.String)
    }
    for name in content.models[model_id].input_names:
        spec = content.all_inputs[name]
        if not spec.range:
            columns[name] = pl.Series(spec.levels).gather(
                rng.integers(len(spec.levels), size=row_count)
            )
        elif name.startswith("sf12"):
            columns[name] = rng.uniform(20, 65, row_count).round(1)
        else:
            low, high = map(int, spec.range)
            columns[name] = rng.integers(low, (6 if name == "episodes" else high) + 1, row_count)
    frame = pl.DataFrame(columns)
    if "qids_total" not in columns:
        return frame
    # Sleep and energy are two of the total's nine domains, each worth up to 3.
    low = pl.max_horizontal("qids_middle_insomnia", "qids_late_insomnia") + pl.col("qids_energy")
    high = 24 + pl.col("qids_energy")
    return frame.with_columns(qids_total=low + pl.col("qids_total") % (high - low + 1))
