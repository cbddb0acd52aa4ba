"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer
lazy import yaml

from cds_service.cli.extras import require_learn_extra
from cds_service.domain.errors import InputError
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.learning.training import runner

app = typer.Typer()
_METHOD_HELP = "plsr-treatment-choice, prognostic-index, nested-classifiers or logistic-risk."
_TABLE_HELP = (
    "CSV, TSV, xlsx or Parquet; or a directory with one such table and its FreeSurfer tables."
)
_OUTCOME_HELP = "The outcome's column, or follow-up scores with their months: bdi_3@3,bdi_8@8."
_PREDICTORS_HELP = "Comma-separated; * is a wildcard. [default: every other column]"


@app.command(name="train")
def train_model(
    method: Annotated[str, typer.Argument(metavar="METHOD", help=_METHOD_HELP)],
    table: Annotated[Path, typer.Argument(metavar="TABLE", help=_TABLE_HELP)],
    outcome: Annotated[str, typer.Option(metavar="COL", help=_OUTCOME_HELP)],
    id_column: Annotated[str, typer.Option("--id", metavar="COL", help="The patient's id.")],
    output_directory: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="For the model and its report.")
    ],
    arm: Annotated[str | None, typer.Option(metavar="COL", help="The treatment received.")] = None,
    randomized: Annotated[
        bool, typer.Option("--randomized", help="Treatment was assigned at random.")
    ] = False,
    predictors: Annotated[
        list[str] | None, typer.Option(metavar="COLS", help=_PREDICTORS_HELP)
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLS", help="Leave out, such as later scores.")
    ] = None,
    external: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Another site, for nested-classifiers.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Whose settings to use, such as recurrence-wang-2014."),
    ] = None,
    setting_overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N")] = 0,
    core_count: Annotated[
        int | None, typer.Option("--cores", min=1, metavar="N", help="[default: all]")
    ] = None,
) -> None:
    """Train a model on a table with a row per patient.

    Every predictor must be known before the outcome. The model reaches no card until `validate`
    has tested it on other patients and `models release` has admitted it.
    """
    require_learn_extra()
    report = runner.train_model(
        method,
        table,
        outcome=outcome,
        id_column=id_column,
        output_directory=output_directory,
        arm=arm,
        randomized=randomized,
        model_id=model,
        settings=dict(map(_parse_setting, setting_overrides or ())),
        seed=seed,
        predictors=_split_column_names(predictors),
        ignore=_split_column_names(ignore),
        external=external,
        cores=core_count,
        progress=True,
        content=load_site_content(),
    ).report
    for warning in report.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(f"Simulated data. {report.verdict}" if report.simulated else report.verdict)
    typer.echo(f"Wrote {output_directory / 'model.yaml'} and {output_directory / 'training.html'}.")


def _split_column_names(options: list[str] | None) -> list[str]:
    return [name.strip() for option in options or () for name in option.split(",") if name.strip()]


def _parse_setting(text: str) -> tuple[str, object]:
    key, _, value = text.partition("=")
    try:
        if value.strip():
            return key.strip().replace("-", "_"), yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        pass
    raise InputError(f"--set {text}: write KEY=VALUE, as in folds=5 or 'item_counts=[5, 10]'.")
