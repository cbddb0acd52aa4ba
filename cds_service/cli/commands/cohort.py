"""The `cohort` command."""

from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console

from cds_service.cli.options import AsOf
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.learning.cohorts.builder import build_cohort
lazy from cds_service.learning.cohorts.files import check_output_path, describe_cohort, write_cohort
lazy from cds_service.population.assessment.chart_loading import iter_charts

app = typer.Typer()


@app.command(name="cohort")
def export_cohort(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Such as trd-perlis-2013.")],
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A directory or file of NDJSON or Bundles.")
    ],
    output_path: Annotated[
        Path, typer.Option("--out", metavar="TABLE", help="A .csv, .tsv or .parquet file.")
    ],
    as_of: AsOf = None,
) -> None:
    """Turn a FHIR export into a table for `train` and `validate`.

    Inputs are as of each patient's index date, and the outcome is the paper's.
    Give --as-of the day of the export, if that was not recent.
    """
    content = load_site_content()
    check_output_path(output_path)
    with Console(stderr=True).status("Reading the export"):
        cohort = build_cohort(
            model, iter_charts(source, content), content, as_of or content.get_today()
        )
    write_cohort(cohort, output_path)
    typer.echo("\n".join([*describe_cohort(cohort), f"Wrote {output_path}"]))
