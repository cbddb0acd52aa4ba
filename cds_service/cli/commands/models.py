"""The `models` commands."""

from pathlib import Path
from typing import Annotated

import typer

from cds_service.domain.errors import InputError
lazy from cds_service.cli.model_text import describe_model_status, iter_model_lines
lazy from cds_service.content.loading import get_site_directory, load_site_content
lazy from cds_service.learning.release import publishing

app = typer.Typer()
models_app = typer.Typer(
    description="List, show, release and withdraw models.", no_args_is_help=True
)
app.add_typer(models_app, name="models")

ModelId = Annotated[str, typer.Argument(metavar="ID", help="Such as trd-perlis-2013.")]
_RESTART_NOTICE = "Restart the service and its workers: until then they use what they had."


@models_app.command(name="list")
def list_models() -> None:
    """List the models, and whether each reaches this site's cards."""
    models = load_site_content().models
    width = max(map(len, models), default=0)
    for model_id, model in models.items():
        typer.echo(f"{model_id:<{width}}  {describe_model_status(model)}")


@models_app.command(name="show")
def show_model(model_id: ModelId) -> None:
    """Show a model's population, evidence, limits, inputs and coefficients."""
    content = load_site_content()
    typer.echo("\n".join(iter_model_lines(content.get_model(model_id), content)))


@models_app.command(name="release")
def release_model(
    model_directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="A directory that was validated.")
    ],
) -> None:
    """Admit a validated model to this site's cards, or say why not."""
    record = publishing.release_model(
        model_directory, _require_site_directory(), load_site_content()
    )
    typer.echo(
        f"Released {record.model}, version {record.version}: {record.evidence}.\n{_RESTART_NOTICE}"
    )


@models_app.command(name="withdraw")
def withdraw_model(model_id: ModelId) -> None:
    """Take a released model off the cards. The published one, if any, returns."""
    archive_directory = publishing.withdraw_model(model_id, _require_site_directory())
    typer.echo(f"Withdrew {model_id}. Its files are in {archive_directory}.\n{_RESTART_NOTICE}")


def _require_site_directory() -> Path:
    if site := get_site_directory():
        return site
    raise InputError("Set CDS_SITE to the site's directory, where released models are kept.")
