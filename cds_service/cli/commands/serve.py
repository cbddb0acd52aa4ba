"""The `serve` command."""

import os
from typing import Annotated

import typer

from cds_service.cli.options import Port
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.web.server import check_port, run_server
lazy from cds_service.web.settings import WebSettings
lazy from cds_service.web.startup import check_server_configuration

app = typer.Typer()


@app.command(name="serve")
def serve_app(
    port: Port = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen: 0.0.0.0 in a container.")
    ] = "127.0.0.1",
    process_count: Annotated[
        int, typer.Option("--workers", min=1, metavar="N", help="Web processes.")
    ] = 1,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Trust any caller. Works on loopback only.")
    ] = False,
) -> None:
    """Run the CDS Hooks service."""
    # The web processes read their settings from the environment.
    if no_auth:
        os.environ["CDS_NO_AUTH"] = "true"
    host = "127.0.0.1" if host == "localhost" else host
    settings = WebSettings.load()
    check_server_configuration(settings, host)
    load_site_content()  # Reports an invalid overlay before the web processes start.
    check_port(host, port)
    listen_url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    url = os.environ["CDS_PUBLIC_URL"] = settings.public_url or listen_url
    typer.echo(f"Discovery is at {url}/cds-services", err=True)
    run_server("cds_service.web.app:create_app", host, port, process_count, settings)
