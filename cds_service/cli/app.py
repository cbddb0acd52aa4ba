"""The Typer application, with every command."""

from typing import Annotated

import typer

from cds_service import __version__
from cds_service.cli.commands import (
    assess,
    cohort,
    demo,
    doctor,
    feedback,
    keys,
    mappings,
    models,
    population,
    prefetch,
    score,
    serve,
    train,
    validate,
    worker,
)

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.add_typer(assess.app)
app.add_typer(cohort.app)
app.add_typer(demo.app)
app.add_typer(doctor.app)
app.add_typer(feedback.app)
app.add_typer(keys.app)
app.add_typer(mappings.app)
app.add_typer(models.app)
app.add_typer(population.app)
app.add_typer(prefetch.app)
app.add_typer(score.app)
app.add_typer(serve.app)
app.add_typer(train.app)
app.add_typer(validate.app)
app.add_typer(worker.app)


@app.callback(invoke_without_command=True)
def handle_global_options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Depression decision support from a FHIR chart.

    Start with `demo`. Each command has its own --help.
    """
    if version:
        typer.echo(f"depression-cds {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())
