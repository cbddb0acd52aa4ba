"""The `doctor` command."""

import logging
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from cds_service.domain.errors import InputError
from cds_service.onboarding.checks import CheckResult
lazy from cds_service.cli.setup_checks import (
    check_callers,
    check_public_url,
    check_settings,
    check_time_zone,
)
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.onboarding.fhir_checks import check_fhir_servers
lazy from cds_service.onboarding.infrastructure_checks import (
    check_broker,
    check_database,
    check_silent_mode,
)
lazy from cds_service.settings import Settings
lazy from cds_service.store.settings import CardLogSettings, StoreSettings

app = typer.Typer()


@app.command(name="doctor")
def run_doctor(
    patient: Annotated[
        str | None, typer.Option(metavar="ID", help="Also read this test patient's chart.")
    ] = None,
) -> None:
    """Check a live set-up, and say what to fix. Exits with 1 if a check fails."""
    has_failure = False
    for check in _run_checks(patient):
        typer.echo(f"{check.status:<5} {check.subject:<14} {check.text}")
        has_failure |= check.status == "FAIL"
    raise typer.Exit(int(has_failure))


def _run_checks(patient: str | None) -> Iterator[CheckResult]:
    # The checks report every error that would be logged, with its remedy.
    logging.disable()
    yield from check_settings()
    try:
        settings = Settings.load()
    except InputError:
        return
    try:
        content = load_site_content()
    except InputError as error:
        yield CheckResult("FAIL", "Content", str(error))
        return
    yield CheckResult(
        "ok", "Content", f"Mappings, models and hooks load (version {content.version})."
    )
    checks_by_subject: dict[str, Callable[[], Iterator[CheckResult]]] = {
        "Time zone": lambda: check_time_zone(content),
        "Callers": lambda: check_callers(settings),
        "FHIR server": lambda: check_fhir_servers(settings, content, patient),
        "Database": lambda: check_database(StoreSettings.load()),
        "Card log": lambda: check_silent_mode(CardLogSettings.load()),
        "Broker": lambda: check_broker(settings.broker_url, content),
        "Service": lambda: check_public_url(settings.public_url),
    }
    for subject, run_check in checks_by_subject.items():
        try:
            yield from run_check()
        except InputError as error:
            yield CheckResult("FAIL", subject, str(error))
