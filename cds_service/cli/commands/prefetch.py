"""The `prefetch` command."""

from enum import StrEnum
from typing import Annotated

import typer

lazy from cds_service.content.loading import load_site_content
lazy from cds_service.fhir.client.searches import (
    MAX_URL_LENGTH,
    build_prefetch_template,
    get_requested_keys,
    list_readable_types,
)
lazy from cds_service.settings import Settings

app = typer.Typer()


class Vendor(StrEnum):
    EPIC = "epic"
    ORACLE = "oracle"


@app.command(name="prefetch")
def print_prefetch_templates(
    vendor: Annotated[
        Vendor | None,
        typer.Option(case_sensitive=False, help="Leave out what this EHR does not support."),
    ] = None,
) -> None:
    """Print the URLs, prefetch templates and scopes for an EHR."""
    content, url = load_site_content(), Settings.load().public_url or "{CDS_PUBLIC_URL}"
    keys: dict[str, None] = {}
    for service_id, service in content.services.items():
        if vendor != Vendor.ORACLE or service.hook == "patient-view":
            requested_keys = get_requested_keys(service.prefetch, content)
            keys |= dict.fromkeys(requested_keys)
            typer.echo(f"{service.hook}\n  URL and JWT aud: {url}/cds-services/{service_id}")
            typer.echo(f"  Prefetch keys:   {', '.join(requested_keys)}\n")
    typer.echo("Prefetch templates")
    for key in keys:
        template = build_prefetch_template(key, content, include_internal_system=vendor is None)
        typer.echo(f"  {key}\n    {template}")
        if len(template) > MAX_URL_LENGTH:
            typer.echo(f"    ({len(template):,} characters, which may be too long for a URL)")
    scopes = " ".join(
        f"user/{resource_type}.read" for resource_type in list_readable_types(content)
    )
    typer.echo(f"\nScopes (system/ in place of user/ for Backend Services)\n  {scopes}")
    typer.echo(
        "\nLeave out any key whose template the EHR refuses. The service then fetches it from a "
        "server\nin CDS_FHIR_SERVERS, in several short searches."
    )
