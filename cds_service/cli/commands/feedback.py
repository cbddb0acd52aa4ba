"""The `feedback` commands, which read and purge the card log."""

from collections.abc import Generator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from cds_service.cli.options import parse_iso_date
from cds_service.domain.errors import InputError
lazy from cds_service.cli import feedback_text
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.store import retention
lazy from cds_service.store.database import Database, StoreError, open_existing_database
lazy from cds_service.store.reports import (
    build_usage_report,
    get_card_explanation,
    list_logged_cards,
)
lazy from cds_service.store.settings import CardLogSettings, StoreSettings

app = typer.Typer()
feedback_app = typer.Typer(
    description="Read the card log and clinicians' feedback.", no_args_is_help=True
)
app.add_typer(feedback_app, name="feedback")

Since = Annotated[
    date | None, typer.Option(parser=parse_iso_date, metavar="YYYY-MM-DD", help="The first day.")
]
Until = Annotated[
    date | None, typer.Option(parser=parse_iso_date, metavar="YYYY-MM-DD", help="The last day.")
]
OutputPath = Annotated[
    Path | None,
    typer.Option("--out", metavar="CSV", help="Write a CSV file, instead of the table."),
]


@contextmanager
def _open_card_log_database() -> Generator[Database]:
    try:
        yield open_existing_database(StoreSettings.load())
    except StoreError as error:
        raise InputError(f"{error} Check CDS_DATABASE_URL.") from None


@feedback_app.command(name="report")
def report_usage(since: Since = None, until: Until = None, output_path: OutputPath = None) -> None:
    """How often each card is raised, accepted and overridden."""
    # Only a date needs the site's time zone, so only then does the overlay have to load.
    zone = load_site_content().time_zone if since or until else None
    with _open_card_log_database() as database:
        feedback_text.show_usage(
            build_usage_report(database, feedback_text.build_period(since, until, zone)),
            output_path,
        )


@feedback_app.command(name="list")
def list_cards(
    patient: Annotated[str | None, typer.Option(metavar="ID", help="Only this patient.")] = None,
    finding: Annotated[
        str | None, typer.Option(metavar="CODE", help="Only this finding, such as selfharm.")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="N", help="[default: 20; all with --out]"),
    ] = None,
    output_path: OutputPath = None,
) -> None:
    """Logged cards, newest first."""
    content = load_site_content()
    code = finding and feedback_text.parse_finding_code(finding, content)
    patient = patient and patient.strip().removeprefix("Patient/")
    period = feedback_text.build_period(since, until, content.time_zone)
    max_card_count = limit or (None if output_path else 20)
    with _open_card_log_database() as database:
        # One extra row shows whether older cards exist.
        rows = list_logged_cards(
            database, period, patient, code, max_card_count and max_card_count + 1
        )
    feedback_text.show_cards(rows[:max_card_count], output_path, content.time_zone)
    if max_card_count and len(rows) > max_card_count:
        typer.echo("There are older cards: raise --limit.", err=True)


@feedback_app.command(name="explain")
def explain_card(
    card_id: Annotated[
        str, typer.Argument(metavar="UUID", help="From the EHR, or `feedback list`.")
    ],
    output_format: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
) -> None:
    """One logged card, with its feedback and the chart facts that it rested on."""
    with _open_card_log_database() as database:
        card_record = get_card_explanation(database, card_id.strip().lower())
    if card_record is None:
        raise InputError("The log holds no such card. `feedback list` shows those that it holds.")
    feedback_text.show_explanation(card_record, output_format, load_site_content().time_zone)


@feedback_app.command(name="purge")
def purge_old_records() -> None:
    """Delete now what is older than CDS_RETENTION_DAYS. A running service does this hourly."""
    settings = CardLogSettings.load()
    # With the default value, a purge could delete rows that the service is configured to retain.
    if "retention_days" not in settings.model_fields_set:
        raise InputError("Set CDS_RETENTION_DAYS to the number of days to keep.")
    with _open_card_log_database() as database:
        deleted_counts, is_erased = retention.purge_old_rows(database, settings, is_automatic=False)
    typer.echo(
        f"Deleted what was older than {settings.retention_days:g} days. "
        f"Calls: {deleted_counts['calls']}. Cards: {deleted_counts['cards']}. "
        f"Feedback: {deleted_counts['feedback']}."
    )
    if not is_erased:
        raise InputError(
            "The deleted rows are still in the SQLite file or its WAL, because another program "
            "holds a transaction open. End it, and run `feedback purge` again."
        )
