"""The `mappings` commands."""

from pathlib import Path
from typing import Annotated

import typer

from cds_service.cli.options import AsOf
from cds_service.domain.errors import InputError
lazy from cds_service.bulk_data.export_files import iter_resources
lazy from cds_service.content.loading import load_content, load_site_content
lazy from cds_service.onboarding.coverage import measure_coverage
lazy from cds_service.onboarding.draft_overlay import render_draft, sanitize_text, write_draft
lazy from cds_service.onboarding.overlay_checks import review_overlay
lazy from cds_service.onboarding.profile_text import (
    format_candidates,
    format_coverage,
    format_resource_counts,
)
lazy from cds_service.onboarding.unmapped_codes import find_unmapped_codes
lazy from cds_service.population.assessment.chart_loading import iter_charts

app = typer.Typer(name="mappings", description="Map a site's local codes.", no_args_is_help=True)


@app.command(name="profile")
def profile_export(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A file or directory of NDJSON or Bundles.")
    ],
    output_path: Annotated[
        Path, typer.Option("--out", metavar="FILE", help="Where the draft goes.")
    ] = Path("mappings-draft.yaml"),
    as_of: AsOf = None,
) -> None:
    """Report what a sample export can score, and draft an overlay for review."""

    if output_path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(
            f"--out names a file ending in .yaml, such as {output_path / 'draft.yaml'}."
        )
    content = load_site_content()
    assessment_date = as_of or content.get_today()
    coverage = measure_coverage(iter_charts(source, content), content, assessment_date)
    if not coverage.patient_count:
        raise InputError(f"{source} holds no patient. Give a FHIR export: NDJSON or Bundles.")
    candidates, resource_types = find_unmapped_codes(iter_resources(source), content)
    typer.echo(format_resource_counts(resource_types))
    typer.echo(
        "\n".join(
            (*format_coverage(coverage, assessment_date), *format_candidates(candidates, content))
        )
    )
    if any(candidate.key for candidate in candidates):
        draft_path = write_draft(render_draft(candidates, content), output_path)
        typer.echo(f"\nReview each line of {draft_path}, then move it into $CDS_SITE/mappings/.")


@app.command(name="check")
def check_overlay(
    overlay_directory: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", envvar="CDS_SITE", help="The overlay."),
    ] = None,
) -> None:
    """Check an overlay, and list what it changes."""
    if overlay_directory is None:
        version = load_content().version
        typer.echo(f"No overlay: CDS_SITE is not set. The shipped content is valid ({version}).")
        return
    review = review_overlay(overlay_directory)
    for path, _, value in review.changes:
        typer.echo(
            sanitize_text(f"{' > '.join(path)}: {'(removed)' if value is None else value}")[:200]
        )
    for warning in review.warnings:
        typer.echo(f"Warning: {sanitize_text(warning)}", err=True)
    typer.echo(f"The overlay is valid. Changes: {len(review.changes):,}.")
