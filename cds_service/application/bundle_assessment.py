"""Assesses one patient from FHIR JSON documents, with no request to a server."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from msgspec import json

from cds_service.assessment import assess
from cds_service.content.catalog import Content
from cds_service.content.loading import load_site_content
from cds_service.domain.chart import Chart, Gap
from cds_service.domain.errors import InputError
from cds_service.domain.gap_reasons import GapReason
from cds_service.fhir.dates import Calendar
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.chart_loading import load_chart
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.projections import TypeProjection
from cds_service.fhir.resources import BundleLink, RawBundleEntries
from cds_service.json_decoding import DECODE_ERRORS, describe_decode_error
from cds_service.schema.assessment import Assessment

_SUPPORTED_YEARS = range(1900, 2200)


class _DocumentHeader(TypeProjection):
    link: tuple[BundleLink, ...] | None = None


class _BundlePage(RawBundleEntries):
    total: int | None = None


class NotFhirError(InputError):
    """A document is not a FHIR resource or Bundle in JSON."""


def assess_bundle(
    *documents: Mapping[str, Any] | bytes | str,
    as_of: date | str | None = None,
    patient: str | None = None,
    content: Content | None = None,
) -> Assessment:
    """Assesses the one patient in some Bundles or resources, given as dicts or as JSON.

    `as_of` is today by default. `patient` is an id, required only if there are several patients.
    Raises InputError, a ValueError, for a document that is not FHIR JSON.
    """
    content = content or load_site_content()
    if isinstance(as_of, str):
        as_of = date.fromisoformat(as_of)
    elif isinstance(as_of, datetime):
        as_of = as_of.date()
    named_documents = (
        (
            f"Document {document_number}",
            document if isinstance(document, bytes | str) else json.encode(document),
        )
        for document_number, document in enumerate(documents, 1)
    )
    chart, assessment_date = read_chart(named_documents, content, as_of, patient)
    return Assessment.from_domain(assess(chart, content, assessment_date), content)


def read_chart(
    documents: Iterable[tuple[str, bytes | str]],
    content: Content,
    as_of: date | None,
    patient_id: str | None = None,
) -> tuple[Chart, date]:
    """Returns the chart and its assessment date.

    `documents` holds (name, JSON) pairs. The name is used in error messages.
    """
    if as_of and as_of.year not in _SUPPORTED_YEARS:
        raise InputError(
            f"The date must be in the years {_SUPPORTED_YEARS[0]} to {_SUPPORTED_YEARS[-1]}."
        )
    urls_by_relation: dict[str, set[str]] = defaultdict(set)
    declared_total = entry_count = 0
    calendar = (
        Calendar(content.time_zone, as_of=as_of)
        if as_of
        else Calendar.from_current_date(content.time_zone)
    )
    reader = ChartReader(content, calendar)
    for document_name, document in documents:
        document_bytes = document.encode() if isinstance(document, str) else document
        raw_json = document_bytes.removeprefix(BOM_UTF8)
        try:
            header = decode(raw_json, _DocumentHeader)
        except DECODE_ERRORS as error:
            cause = describe_decode_error(error)
            raise NotFhirError(
                f"{document_name} is not a FHIR resource or Bundle in JSON: {cause}."
            ) from None
        reader.add_resource(raw_json)
        if header.resource_type == "Bundle":
            for link in header.link or ():
                urls_by_relation[link.relation].add(link.url)
            # The substring test avoids a second decode of a Bundle that has no `total`.
            if b'"total"' in raw_json:
                with suppress(*DECODE_ERRORS):  # `add_resource` has recorded the gap.
                    page = decode(raw_json, _BundlePage)
                    declared_total = max(declared_total, page.total or 0)
                    entry_count = entry_count + len(page.entry or ())
    page_urls = urls_by_relation["self"]
    missing_page_urls = urls_by_relation["next"] - page_urls
    if missing_page_urls:
        reader.report_gap(Gap("file", "partial", GapReason.BUNDLE_PAGE_MISSING))
    elif declared_total > entry_count and len(page_urls) < 2:
        reader.report_gap(Gap("file", "partial", GapReason.BUNDLE_BELOW_TOTAL))
    if patient_id and reader.get_merged_ids(patient_id).isdisjoint(reader.list_patient_ids()):
        raise InputError("No patient has the id that was given.")
    chart = load_chart(reader, patient_id or reader.get_only_patient_id(), "files")
    return chart, as_of or calendar.today or date.today()
