"""The FHIR queries that fill each prefetch key, derived from the mappings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from cds_service.content.catalog import Content
from cds_service.content.terminology import INTERNAL_CODE_SYSTEM, SNOMED
from cds_service.domain.resource_types import (
    MEDICATION_RECORD_TYPES,
    PREFETCH_TYPES,
    SOURCE_TYPES,
)
from cds_service.http.transport import FetchError

CONDITION_CATEGORIES = ("problem-list-item", "encounter-diagnosis", "health-concern")
DEFAULT_OBSERVATION_CATEGORIES = ("survey", "social-history")
MAX_URL_LENGTH = 2048
_MAX_CODE_LIST_LENGTH = 1600  # leaves room for the base URL and a long Epic patient id
_PAGE_SIZE_PARAMETER = "&_count=200"
_SURVEY_PARAMETER = "&category=survey"
_PATIENT_TOKEN = "{{context.patientId}}"
_ORDER_INTENT_SUBTYPES = "original-order,reflex-order,filler-order,instance-order"


def is_refusal(error: FetchError) -> bool:
    """Returns whether the server rejected this query's form, so that a fallback may succeed."""
    return error.status in (400, 403, 404, 405, 413, 414, 422, 431, 501)


def is_unsupported(error: FetchError) -> bool:
    """Returns whether the server lacks the resource or feature. A 403 means that it exists."""
    return error.status in (404, 405, 501) or (error.status, error.issue) == (400, "not-supported")


@dataclass(frozen=True)
class Search:
    resource_type: str
    parameters: str = ""
    replacements: tuple[Search, ...] = ()
    """The searches that together replace this one if the server refuses it."""
    is_empty_result: Callable[[FetchError], bool] = lambda _: False
    """Whether the error that remains after `replacements` means that no resource matches."""
    partial_fallbacks: tuple[Search, ...] = ()
    """Sent together with `replacements`. If those fail, these return part of the results."""
    has_optional_parameters: bool = False
    """Whether `replacements` holds this same search without `_count` and `_include`."""

    @property
    def fallbacks(self) -> tuple[Search, ...]:
        return self.replacements + self.partial_fallbacks

    def build_url(self, patient_id: str) -> str:
        return f"{self.resource_type}?patient={quote(patient_id, safe='')}{self.parameters}"


def build_patient_url(patient_id: str) -> str:
    return f"Patient/{quote(patient_id, safe='')}"


def _build_search(
    resource_type: str,
    parameters: str = "",
    *replacements: Search,
    is_empty_result: Callable[[FetchError], bool] = Search.is_empty_result,
    partial_fallbacks: tuple[Search, ...] = (),
) -> Search:
    """Returns a search with `_count` and `_include`, which save round trips.

    If the server refuses it, the search is retried without them, and then as `replacements`.
    """
    include_parameter = (
        f"&_include={resource_type}:medication" if resource_type in MEDICATION_RECORD_TYPES else ""
    )
    basic_search = Search(
        resource_type, parameters, replacements, partial_fallbacks=partial_fallbacks
    )
    extended_parameters = f"{parameters}{_PAGE_SIZE_PARAMETER}{include_parameter}"
    return Search(
        resource_type,
        extended_parameters,
        (basic_search,),
        is_empty_result,
        has_optional_parameters=True,
    )


@cache
def build_searches(
    prefetch_key: str, content: Content, declared_categories: tuple[str, ...]
) -> tuple[Search, ...]:
    """Returns the searches for `prefetch_key`.

    No search uses `_sort`, a date or a status, because results are sorted and filtered locally.
    """
    resource_type = PREFETCH_TYPES[prefetch_key]
    if prefetch_key == "observations":
        return tuple(_build_observation_searches(content, declared_categories))
    if prefetch_key == "surveyObservations":
        basic_search = Search(resource_type, _SURVEY_PARAMETER, is_empty_result=is_refusal)
        return (
            Search(
                resource_type,
                _SURVEY_PARAMETER + _PAGE_SIZE_PARAMETER,
                (basic_search,),
                has_optional_parameters=True,
            ),
        )
    if prefetch_key == "conditions":
        problems, diagnoses, concerns = (
            f"&category={category}" for category in CONDITION_CATEGORIES
        )
        category_searches = (
            _build_search(resource_type, problems),
            _build_search(resource_type, diagnoses),
            _build_search(resource_type, concerns, is_empty_result=is_refusal),
        )
        return (_build_search(resource_type, "", *category_searches),)
    if prefetch_key == "medicationRequests":
        # US Core requires support for the `patient` parameter only together with `intent`.
        intent_searches = (
            _build_search(resource_type, "&intent=order,plan"),
            _build_search(
                resource_type, f"&intent={_ORDER_INTENT_SUBTYPES}", is_empty_result=is_refusal
            ),
        )
        return (_build_search(resource_type, "", *intent_searches),)
    return (_build_search(resource_type),)


def _build_observation_searches(
    content: Content, declared_categories: Iterable[str]
) -> Iterator[Search]:
    resource_type = "Observation"
    unfiltered_search = _build_search(resource_type)
    surveys, social_history = (
        f"&category={category}" for category in DEFAULT_OBSERVATION_CATEGORIES
    )
    default_searches = (
        _build_search(resource_type, surveys, unfiltered_search),
        _build_search(resource_type, social_history, is_empty_result=is_refusal),
    )
    category_searches = [
        _build_search(resource_type, f"&category={quote(category)}")
        for category in declared_categories
    ]
    # One search per code system, so that a refusal of one does not lose another's results.
    for system, codes in content.observations.items():
        for code_list in _join_code_lists(
            f"{_escape_value(system)}|{_escape_value(code)}" for code in codes
        ):
            if category_searches:
                yield _build_search(resource_type, f"&code={code_list}", *category_searches)
            elif system == SNOMED:
                # US Core codes scores in LOINC, so a conformant server may refuse SNOMED codes.
                yield _build_search(resource_type, f"&code={code_list}", *default_searches)
            else:
                yield _build_search(
                    resource_type,
                    f"&code={code_list}",
                    unfiltered_search,
                    partial_fallbacks=default_searches,
                )
    # List internal codes with no system: a server without `system|` may return an empty Bundle.
    for code_list in _join_code_lists(map(_escape_value, content.slot_by_internal_code)):
        yield _build_search(
            resource_type,
            f"&code={code_list}",
            *(category_searches or default_searches),
            is_empty_result=is_refusal,
        )


def _escape_value(text: str) -> str:
    """Applies FHIR's search parameter escapes, and then URL percent-encoding."""
    return quote(
        text.translate({ord(character): f"\\{character}" for character in "\\,|$"}), safe=":/"
    )


def _join_code_lists(tokens: Iterable[str]) -> list[str]:
    """Joins `tokens` into comma-separated lists of at most `_MAX_CODE_LIST_LENGTH` characters."""
    code_lists: list[str] = []
    for token in (token.replace("|", "%7C") for token in tokens):
        if code_lists and len(code_lists[-1]) + len(token) < _MAX_CODE_LIST_LENGTH:
            code_lists[-1] += f",{token}"
        else:
            code_lists.append(token)
    return code_lists


def build_prefetch_template(
    prefetch_key: str, content: Content, include_internal_system: bool = True
) -> str:
    if prefetch_key == "patient":
        return f"Patient/{_PATIENT_TOKEN}"
    template = f"{PREFETCH_TYPES[prefetch_key]}?patient={_PATIENT_TOKEN}"
    if prefetch_key == "surveyObservations":
        return template + _SURVEY_PARAMETER
    if prefetch_key != "observations":
        return template
    tokens = [
        f"{_escape_value(system)}|{_escape_value(code)}"
        for system, codes in content.observations.items()
        for code in codes
    ]
    # `system|` matches every internal code. A list of those codes would not fit in one URL.
    internal_tokens = [f"{INTERNAL_CODE_SYSTEM}|"] if include_internal_system else []
    return f"{template}&code={','.join(internal_tokens + tokens)}"


def get_requested_keys(listed_keys: Iterable[str], content: Content) -> tuple[str, ...]:
    """Returns the prefetch keys to request from the EHR, given the services' `listed_keys`."""
    # Always request surveys: a search by code cannot return an unmapped self-harm question.
    keys = dict.fromkeys((*listed_keys, "surveyObservations"))
    return tuple(key for key in keys if key not in content.site.absent_sources)


def get_all_requested_keys(content: Content) -> tuple[str, ...]:
    return get_requested_keys((*service.prefetch for service in content.services.values()), content)


def list_readable_types(content: Content) -> tuple[str, ...]:
    """Returns the resource types that the services read, and so need scopes for."""
    keys = get_all_requested_keys(content)
    listed_types = (resource_type for key, resource_type in SOURCE_TYPES.items() if key in keys)
    form_types = ("Questionnaire",) if "questionnaireResponses" in keys else ()
    return (*listed_types, "Medication", *form_types)
