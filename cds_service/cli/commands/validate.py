"""The `validate` command."""

from pathlib import Path
from typing import Annotated

import typer

from cds_service.cli.extras import require_learn_extra
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.learning.validation.report import format_verdict
lazy from cds_service.learning.validation.runner import RECALIBRATED_DIRECTORY, validate_table

app = typer.Typer()


@app.command(name="validate")
def validate_model(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL_OR_DIR", help="A model's id, or a directory from `train`."),
    ],
    table: Annotated[
        Path,
        typer.Argument(metavar="TABLE", help="CSV, TSV, xlsx, Parquet or a FreeSurfer directory."),
    ],
    outcome: Annotated[str, typer.Option(metavar="COL", help="The outcome's column.")],
    id_column: Annotated[str, typer.Option("--id", metavar="COL", help="The patient's id.")],
    output_directory: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Where to write the report.")
    ],
    arm: Annotated[str | None, typer.Option(metavar="COL", help="The treatment received.")] = None,
    randomized: Annotated[
        bool, typer.Option("--randomized", help="Declare that the arm was assigned at random.")
    ] = False,
    recalibrate: Annotated[
        bool, typer.Option("--recalibrate", help="Also fit a new version, in DIR/recalibrated.")
    ] = False,
) -> None:
    """Test on your patients whether a model can be released."""
    require_learn_extra()
    validation, refusals, report_path = validate_table(
        model,
        table,
        load_site_content(),
        outcome=outcome,
        id_column=id_column,
        output_directory=output_directory,
        arm=arm,
        randomized=randomized,
        recalibration=recalibrate,
    )
    typer.echo("\n- ".join([format_verdict(validation, refusals), *refusals]))
    counts = validation.completeness
    if counts.without_outcome or counts.without_prediction:
        typer.echo(
            f"Left out: {counts.without_outcome:,} without an outcome{' or arm' if arm else ''}, "
            f"{counts.without_prediction:,} with missing inputs."
        )
    typer.echo(f"Report: {report_path}")
    if recalibrate:
        typer.echo(
            f"New version: {output_directory / RECALIBRATED_DIRECTORY}. "
            "Validate it on other patients."
        )
    if not refusals:
        typer.echo(f"To release it: depression-cds models release {output_directory}")
