"""The `score` command."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from cds_service.domain.errors import InputError
lazy from cds_service.atomic_files import open_output_file
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.tables.scoring import score_table
lazy from cds_service.tables.writing import check_csv_name, write_csv

app = typer.Typer()


@app.command(name="score")
def score_rows(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Such as trd-perlis-2013.")],
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, TSV, xlsx or Parquet.")],
    output_path: Annotated[
        Path | None, typer.Option("--out", metavar="CSV", help="[default: standard output]")
    ] = None,
) -> None:
    """Score a table with a row per patient and a column per input.

    An empty cell is unknown, and gives a range instead of an estimate.
    """
    if output_path:
        check_csv_name(output_path)
    scored_table, missing_columns, validated_columns, high_total_rows = score_table(
        model, table, load_site_content()
    )
    if missing_columns:
        typer.echo(f"No column for {', '.join(missing_columns)}: taken as unknown.", err=True)
    if high_total_rows:
        typer.echo(
            f"Warning: a total is above what its items allow, and is scored as given. "
            f"Rows: {len(high_total_rows):,}, first at row {high_total_rows[0]}.",
            err=True,
        )
    with open_output_file(output_path) if output_path else nullcontext(sys.stdout.buffer) as file:
        try:
            write_csv(scored_table, file, validated_columns=validated_columns)
        except OSError as error:
            # Polars gives no errno. A reader such as `head` may stop early.
            if "Broken pipe" not in str(error):
                raise InputError(f"Cannot write {output_path or 'the output'}: {error}.") from None
