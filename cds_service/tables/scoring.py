"""Scores a table with a row for each patient."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.prediction.evaluator import get_evaluator
from cds_service.prediction.possible_values import find_stated_totals, is_integer_input
from cds_service.tables.reading import read_table
from cds_service.tables.values import create_cell_error, parse_input_column

_BATCH_SIZE = 262_144


class ScoringResult(NamedTuple):
    table: pl.DataFrame
    missing_inputs: list[str]
    """The model inputs that have no column in the table."""
    validated_columns: list[str]
    """The headings of the columns that hold no free text."""
    high_total_rows: list[int]
    """The rows whose total exceeds what its items allow. They are scored with the stated total."""


def score_table(model_id: str, path: Path, content: Content) -> ScoringResult:
    model = content.get_model(model_id)
    if not model.outputs:
        raise InputError(f"{model_id} cannot be scored. {model.unavailable}")
    evaluator = get_evaluator(content, model_id)
    table = read_table(path, evaluator.inputs)
    column_by_input = {
        name: column for name in evaluator.inputs if (column := table.find_column(name)) is not None
    }

    declared_inputs = [name for name in column_by_input if name not in model.columns]
    integer_inputs = [name for name in declared_inputs if is_integer_input(name, content)]
    high_total_rows: set[int] = set()

    def score_batch(start_index: int) -> pl.DataFrame:
        batch = table.slice_rows(start_index, _BATCH_SIZE)
        columns = {
            name: parse_input_column(batch, batch.cells[column.name], evaluator.inputs[name])
            for name, column in column_by_input.items()
        }
        for name in integer_inputs:
            if (is_fractional := np.floor(columns[name]) < columns[name]).any():
                cells, index = batch.cells[column_by_input[name].name], int(is_fractional.argmax())
                raise create_cell_error(batch, cells, index, "is not a whole number")
        for total in find_stated_totals({name: columns[name] for name in declared_inputs}, content):
            if total.is_too_low.any():
                cells = batch.cells[column_by_input[total.name].name]
                index = int(total.is_too_low.argmax())
                cause = f"is below the sum of its items. {total.describe_bounds(index)}"
                raise create_cell_error(batch, cells, index, cause)
            high_total_rows.update(batch.row_numbers.filter(total.is_too_high))
        ranges = next(iter(evaluator.predict_table(columns, len(batch.cells)).values()))
        return pl.DataFrame(ranges._asdict(), nan_to_null=True)

    # Polars and numpy release the GIL, and batches of _BATCH_SIZE rows reuse their memory.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        results = pl.concat(pool.map(score_batch, range(0, len(table.cells) or 1, _BATCH_SIZE)))
    status = (
        pl.when(pl.col("estimate").is_null()).then(pl.lit("bounded")).otherwise(pl.lit("estimated"))
    )
    results = results.select(status.alias("status"), pl.all())
    # Prefix `input_` to any input heading that collides with a result column.
    output_headings = {name: name for name in table.cells.columns}
    for name in results.columns:
        while name in output_headings and (
            output_headings[name] == name or output_headings[name] in table.cells.columns
        ):
            output_headings[name] = f"input_{output_headings[name]}"
    return ScoringResult(
        table.cells.rename(output_headings).hstack(results),
        [name for name in evaluator.inputs if name not in column_by_input],
        ["status", *(column.name for column in column_by_input.values())],
        sorted(high_total_rows),
    )
