"""The `demo` command."""

import os
from typing import Annotated
lazy import tempfile
lazy import threading
lazy import webbrowser

import typer

from cds_service.cli.options import Port
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.logs import LoggingSettings
lazy from cds_service.web.server import check_port, run_server

_LOOPBACK = "127.0.0.1"


app = typer.Typer()


@app.command(name="demo")
def run_demo(
    port: Port = 8000,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Try the cards and the app on simulated patients, in a browser."""
    load_site_content()  # Reports an invalid overlay before the web process starts.
    check_port(_LOOPBACK, port)
    url = f"http://{_LOOPBACK}:{port}/"
    typer.echo(f"The demonstration is at {url} (Ctrl-C stops it)")
    if not no_browser:
        threading.Timer(1.5, webbrowser.open, [url]).start()
    # The web process inherits this environment. Without the site's settings, simulated cards
    # cannot reach its database, and CDS_SILENT_MODE cannot hide them.
    for name in [name for name in os.environ if name.upper().startswith("CDS_")]:
        if name != "CDS_SITE":
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="depression-cds-demo-") as directory:
        os.environ["CDS_DATABASE_URL"] = f"sqlite:///{directory}/demo.db"
        run_server(
            "cds_service.web.demo.app:create_demo_app",
            _LOOPBACK,
            port,
            process_count=1,
            logging_settings=LoggingSettings.load(),
        )
