"""The `assess` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec import json

from cds_service.cli.options import AsOf
lazy from cds_service import assessment
lazy from cds_service.application.bundle_assessment import read_chart
lazy from cds_service.bulk_data.export_files import iter_chart_documents
lazy from cds_service.cli.assessment_text import print_assessment
lazy from cds_service.content.loading import load_site_content
lazy from cds_service.fhir.serialization.risk_assessment import build_risk_assessments
lazy from cds_service.schema.assessment import Assessment

app = typer.Typer()


class OutputFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    FHIR = "fhir"


@app.command(name="assess")
def assess_chart(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Bundles, resources and Questionnaires, as JSON or NDJSON."
        ),
    ],
    as_of: AsOf = None,
    output_format: Annotated[OutputFormat, typer.Option("--format")] = OutputFormat.TEXT,
    patient: Annotated[
        str | None, typer.Option(help="Which id, if the files hold several.")
    ] = None,
) -> None:
    """Assess one patient's chart."""
    content = load_site_content()
    documents = (*iter_chart_documents(file) for file in files)
    chart, assessment_date = read_chart(documents, content, as_of, patient)
    result = assessment.assess(chart, content, assessment_date)
    if output_format == OutputFormat.TEXT:
        print_assessment(result, content)
        return
    document = Assessment.from_domain(result, content)
    body: object = document
    if output_format == OutputFormat.FHIR:
        entries = [{"resource": resource} for resource in build_risk_assessments(result, content)]
        body = {"resourceType": "Bundle", "type": "collection"} | (
            {"entry": entries} if entries else {}
        )
        # RiskAssessment cannot represent safety findings, so they go to standard error.
        for finding in document.findings:
            if content.cards[finding.code].safety:
                typer.echo(f"{finding.indicator}: {finding.summary}", err=True)
    typer.echo(json.format(json.encode(body), indent=2))
