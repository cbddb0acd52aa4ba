"""The `keys` commands."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

lazy from cds_service.auth.signing_keys import (
    build_public_jwks,
    generate_key,
    read_keys,
    write_keys,
)

app = typer.Typer()
keys_app = typer.Typer(description="Our key pair for SMART Backend Services.", no_args_is_help=True)
app.add_typer(keys_app, name="keys")


class Algorithm(StrEnum):
    RS384 = "RS384"
    ES384 = "ES384"


@keys_app.command(name="create")
def create_key(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The private key file to make.")],
    algorithm: Annotated[Algorithm, typer.Option(case_sensitive=False)] = Algorithm.RS384,
    previous_key_file: Annotated[
        Path | None,
        typer.Option(
            "--keep", metavar="FILE", help="To rotate: go on publishing this file's signing key."
        ),
    ] = None,
) -> None:
    """Make a key pair, and print the public JWKS to register with the EHR."""
    keys = [
        generate_key(algorithm.value),
        *(read_keys(previous_key_file)[:1] if previous_key_file else []),
    ]
    write_keys(file, keys)
    typer.echo(json.dumps(build_public_jwks(keys), indent=2))
    typer.echo(
        f"Keep {file} secret, and set CDS_BACKEND_KEY to it. "
        "The service then publishes the keys above at /.well-known/jwks.json.",
        err=True,
    )


@keys_app.command(name="show")
def show_public_keys(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A private key file.")],
) -> None:
    """Print a key file's public JWKS."""
    typer.echo(json.dumps(build_public_jwks(read_keys(file)), indent=2))
