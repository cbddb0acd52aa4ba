"""Assesses a simulated chart with unsigned orders, as the order hooks do."""

from msgspec import json

from cds_service.assessment import assess
from cds_service.content.loading import load_site_content
from cds_service.demo.charts import build_bundle
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.chart_loading import load_chart
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.resources import Bundle
from cds_service.schema.assessment import Finding


def assess_drafts(chart, *drafts, selected=None, gaps=(), live=True, content=None):
    """Returns the domain's Assessment. `selected` lists draft ids; by default all are selected."""
    reader = ChartReader(
        content or load_site_content(), Calendar(None, chart.today if live else None)
    )
    reader.add_resource(json.encode(chart.to_bundle()))
    reader.add_drafts(decode(json.encode(build_bundle(drafts)), Bundle))
    parsed_drafts, draft_gaps = reader.read_drafts(
        selected and [f"MedicationRequest/{draft_id}" for draft_id in selected]
    )
    for gap in (*gaps, *draft_gaps):
        reader.report_gap(gap)
    return assess(
        load_chart(reader, chart.id, "server"), reader.content, chart.today, parsed_drafts
    )


def get_order_findings(chart, *drafts, **options):
    """Returns the rendered findings by code."""
    findings = assess_drafts(chart, *drafts, **options).findings
    return {finding.code: Finding.from_domain(finding, load_site_content()) for finding in findings}
