"""Moves the answers that a correction replaces out of `Chart.answers`.

The app may create resources but not update them, so a correction is a new resource that references
those it replaces. It applies only between resources that one author saved through the app.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from cds_service.content.terminology import INTERNAL_CODE_SYSTEM
from cds_service.domain.chart import Answer, AppEntry, Chart
from cds_service.domain.values import PartialDate
from cds_service.fhir import resources
from cds_service.fhir.datatypes import Coding, Element, Reference
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.serialization.questionnaires import EXTENSION_BASE_URL, build_canonical_url
from cds_service.json_decoding import DECODE_ERRORS

REPLACES_EXTENSION = f"{EXTENSION_BASE_URL}/observation-replaces"
REPLACES_TAG = "urn:depression-cds:replaces"
"""The tag system for a QuestionnaireResponse, which `REPLACES_EXTENSION` does not cover.

The tag's code is a reference to the replaced resource.
"""

_CORRECTION_STATUSES = frozenset({"amended", "corrected"})
_FORM_PREFIX = build_canonical_url("")
# The app identifies each resource by a version 5 UUID.
_APP_IDENTIFIER = re.compile(r"urn:uuid:\w{8}-\w{4}-5\w{3}-\w{4}-\w{12}")


class _Identifier(Element):
    value: str = ""


class _Extension(Element):
    url: str = ""
    value_reference: Reference | None = None


class _Meta(Element):
    tag: tuple[Coding, ...] = ()


class _Provenance(Element):
    """The fields of an Observation or a QuestionnaireResponse that only corrections need."""

    identifier: _Identifier | tuple[_Identifier, ...] = ()
    author: Reference | None = None
    performer: tuple[Reference, ...] = ()
    meta: _Meta | None = None
    extension: tuple[_Extension, ...] = ()

    @property
    def authors(self) -> set[str]:
        references = (self.author, *self.performer)
        return {
            reference.reference.partition("/_history/")[0] for reference in references if reference
        }


class _AppResource(NamedTuple):
    author: str
    form_id: str
    identifier: str
    replaced_sources: frozenset[str]


def apply_corrections(chart: Chart, reader: ChartReader) -> Chart:
    """Fills `app_entries` and `replaced_answers`. `reader` holds the chart's resources."""
    dates = {answer.source: answer.effective_date for answer in chart.answers}
    observations = reader.resources.get("Observation", {})
    responses = reader.resources.get("QuestionnaireResponse", {})
    resource_by_source = {
        source: resource
        for source in dates
        if (resource := observations.get(source) or responses.get(source))
    }
    app_resources = {
        source: app_resource
        for source, resource in resource_by_source.items()
        if (app_resource := _read_app_resource(source, resource, reader))
    }
    replaced_answers = _find_superseded_answers(chart, resource_by_source, app_resources.keys())
    # Keep self-harm answers. No reference links the `final` Observation to the corrected one,
    # which may therefore be a separate denial.
    replaced_answers = {
        answer for answer in replaced_answers if answer.slot not in reader.content.self_harm_slots
    }
    if not app_resources:
        return mark_answers_replaced(chart, replaced_answers)
    replaced_sources = {
        target
        for source, correction in app_resources.items()
        for target in correction.replaced_sources & app_resources.keys()
        if (app_resources[target].author, app_resources[target].form_id)
        == (correction.author, correction.form_id)
        and source not in app_resources[target].replaced_sources
    }
    entries = []
    for entry in _group_entries(app_resources, resource_by_source, dates, reader):
        if any(source in replaced_sources and source in responses for source in entry.sources):
            replaced_sources.update(entry.sources)
        else:
            entries.append(entry)
    replaced_answers.update(answer for answer in chart.answers if answer.source in replaced_sources)
    entries.sort(key=lambda entry: (entry.effective_date, entry.sources))
    return replace(mark_answers_replaced(chart, replaced_answers), app_entries=tuple(entries))


def mark_answers_replaced(chart: Chart, answers: Collection[Answer]) -> Chart:
    """Moves `answers` to `replaced_answers`, and drops the gaps of resources left with none."""
    if not answers:
        return chart
    remaining_answers = tuple(answer for answer in chart.answers if answer not in answers)
    replaced_answers = tuple(answer for answer in chart.answers if answer in answers)
    emptied_sources = {answer.source for answer in replaced_answers} - {
        answer.source for answer in remaining_answers
    }
    return replace(
        chart,
        answers=remaining_answers,
        replaced_answers=chart.replaced_answers + replaced_answers,
        gaps=tuple(gap for gap in chart.gaps if gap.resource not in emptied_sources),
    )


def _find_superseded_answers(
    chart: Chart, resource_by_source: Mapping[str, Any], app_sources: Collection[str]
) -> set[Answer]:
    """Returns the answers of `final` Observations that the EHR has corrected.

    A correction is an amended or corrected Observation with the same slot and instant.
    """
    correction_sources = {
        source
        for source, resource in resource_by_source.items()
        if resource.status in _CORRECTION_STATUSES
        and isinstance(resource, resources.Observation)
        and source not in app_sources
    }
    if not correction_sources:
        return set()
    # Require a time, because two administrations can share a date.
    corrected_keys = {
        (answer.slot, answer.effective_date)
        for answer in chart.answers
        if answer.source in correction_sources
        and answer.value
        and answer.effective_date
        and answer.effective_date.epoch_seconds
    }
    final_sources = {
        source for source, resource in resource_by_source.items() if resource.status == "final"
    }
    return {
        answer
        for answer in chart.answers
        if answer.source in final_sources and (answer.slot, answer.effective_date) in corrected_keys
    }


def _read_provenance(source: str, reader: ChartReader) -> _Provenance | None:
    try:
        return decode(reader.versions.get_raw(source), _Provenance)
    except DECODE_ERRORS:
        return None


def _get_form_id(resource: resources.Observation | resources.QuestionnaireResponse) -> str:
    """Returns the form's id, or "" unless `resource` has the app's canonical URL or code system."""
    if isinstance(resource, resources.QuestionnaireResponse):
        url = resource.questionnaire
        return unquote(url.removeprefix(_FORM_PREFIX)) if url.startswith(_FORM_PREFIX) else ""
    for coding in resource.code.coding:
        if coding.system == INTERNAL_CODE_SYSTEM:
            return coding.code.partition(".")[0]
    return ""


def _read_app_resource(
    source: str,
    resource: resources.Observation | resources.QuestionnaireResponse,
    reader: ChartReader,
) -> _AppResource | None:
    """Returns None unless the app saved `resource` with exactly one author."""
    form_id = _get_form_id(resource)
    provenance = _read_provenance(source, reader) if form_id else None
    if provenance is None or len(provenance.authors) != 1:
        return None
    identifiers = provenance.identifier
    if not isinstance(identifiers, tuple):
        identifiers = (identifiers,)
    identifier_values = (identifier.value for identifier in identifiers)
    [author] = provenance.authors
    identifier = next(filter(_APP_IDENTIFIER.fullmatch, identifier_values), "")
    if not (author and identifier):
        return None
    targets = [tag.code for tag in (provenance.meta or _Meta()).tag if tag.system == REPLACES_TAG]
    targets += [
        extension.value_reference.reference
        for extension in provenance.extension
        if extension.url == REPLACES_EXTENSION and extension.value_reference
    ]
    replaced_sources = (
        map(reader.resolve_reference, targets) if resource.status in _CORRECTION_STATUSES else ()
    )
    return _AppResource(author, form_id, identifier, frozenset(replaced_sources))


def _group_entries(
    app_resources: Mapping[str, _AppResource],
    resource_by_source: Mapping[str, Any],
    dates: Mapping[str, PartialDate | None],
    reader: ChartReader,
) -> Iterator[AppEntry]:
    """Yields each response with its duplicates from a retried save and its derived Observations."""
    duplicates: dict[tuple[str, str], list[str]] = defaultdict(list)
    derived_observations: dict[str, set[str]] = defaultdict(set)
    unlinked_observations: dict[tuple[str, PartialDate | None], set[str]] = defaultdict(set)
    for source, resource in sorted(resource_by_source.items()):
        if isinstance(resource, resources.QuestionnaireResponse):
            if app_resource := app_resources.get(source):
                duplicates[app_resource.author, app_resource.identifier].append(source)
        elif len(resource.derived_from) == 1:
            response_source = reader.resolve_reference(resource.derived_from[0].reference)
            derived_observations[response_source].add(source)
        elif source in app_resources:
            # No `derivedFrom`: the EHR returned no id when it created the QuestionnaireResponse.
            unlinked_observations[app_resources[source].form_id, dates[source]].add(source)
    for (author, _), responses in duplicates.items():
        form_id, response_date = app_resources[responses[0]].form_id, dates[responses[0]]
        if response_date is None:
            continue
        candidates = {*derived_observations[response] for response in responses}
        if response_date.epoch_seconds:
            candidates |= unlinked_observations[form_id, response_date]
        # An EHR may itself extract Observations from a response, and name no performer.
        members = [
            source
            for source in sorted(candidates)
            if (provenance := _read_provenance(source, reader)) and provenance.authors <= {author}
        ]
        yield AppEntry(author, form_id, response_date, (*responses, *members))
