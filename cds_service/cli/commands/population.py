"""The `population` and `simulate` commands."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from cds_service.cli.options import AsOf
from cds_service.domain.errors import InputError
lazy from cds_service.bulk_data.download import BulkSettings
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.demo.population import write_export
lazy from cds_service.population.runner import BatchSettings, is_remote_source, run_population
lazy from cds_service.settings import Settings

app = typer.Typer()
_INCOMPLETE_EXIT_CODE = 3


@app.command(name="population")
def assess_population(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A directory of NDJSON or Bundles, gzipped or not, or a FHIR base.",
        ),
    ],
    output_directory: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Where the results go.")
    ],
    as_of: AsOf = None,
    measure_year: Annotated[
        int | None,
        typer.Option(min=2000, max=2999, metavar="YEAR", help="Also calculate CMS159."),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="ID", help="The Group to export from a FHIR base.")
    ] = None,
) -> None:
    """Assess a Bulk Data export, and write a worklist.

    Run it again to resume. It exits with 3 if the results rest on a partial export.
    """
    summary = run_population(
        source,
        output_directory,
        load_site_content(),
        as_of,
        measure_year,
        group,
        settings=Settings.load(),
        batch_settings=BatchSettings.load(),
        bulk_settings=BulkSettings.load() if is_remote_source(source) else None,
    )
    for label, lines in (("Note", summary.notes), ("Incomplete", summary.problems)):
        for line in lines:
            typer.echo(f"{label}: {line}", err=True)
    simulated_note = (
        f" ({summary.simulated_patient_count:,} simulated)"
        if summary.simulated_patient_count
        else ""
    )
    typer.echo(
        f"Patients assessed: {summary.patient_count:,}{simulated_note}."
        f" On the worklist: {summary.listed_patient_count:,}."
        f" With a safety finding: {summary.reason_counts['unsafe']:,}."
        f"\nOpen {output_directory / 'report.html'}"
    )
    if measure := summary.cms159:
        rate = measure.remission
        typer.echo(
            f"CMS159 for {measure.year}, not certified: {rate.numerator:,} of {rate.denominator:,}"
            f" in remission. See {output_directory / 'cms159.csv'}"
        )
    if not summary.is_complete:
        raise typer.Exit(_INCOMPLETE_EXIT_CODE)


@app.command(name="simulate")
def simulate_export(
    output_directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new or empty directory.")
    ],
    patient_count: Annotated[
        int, typer.Option("--patients", min=1, metavar="N", help="About 60 KB each.")
    ] = 2000,
    seed: Annotated[int, typer.Option(metavar="N")] = 1,
    as_of: AsOf = None,
) -> None:
    """Write simulated patients as an export for `population`."""
    try:
        # Simulated files have the same names as a real export's, and would overwrite them.
        if output_directory.exists() and any(output_directory.iterdir()):
            raise InputError(f"{output_directory} is not empty. Give a new directory.")
        write_export(
            output_directory, patient_count=patient_count, seed=seed, as_of=as_of or date.today()
        )
    except OSError as error:
        raise InputError(f"Cannot write to {output_directory}: {error.strerror}.") from None
    except OverflowError:
        raise InputError("--as-of leaves no room for a patient's history.") from None
    typer.echo(
        f"Wrote {patient_count:,} simulated patients to {output_directory}. None is a real person."
    )
