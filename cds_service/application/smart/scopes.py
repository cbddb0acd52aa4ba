"""Builds the minimal OAuth scopes that the SMART app requests."""

from collections.abc import Collection, Iterator, Sequence

from cds_service.content.catalog import Content
from cds_service.domain.resource_types import PREFETCH_TYPES
from cds_service.fhir.client.searches import get_requested_keys

_WRITTEN_RESOURCE_TYPES = ("QuestionnaireResponse", "Observation", "RiskAssessment")


def list_chart_prefetch_keys(content: Content) -> Sequence[str]:
    """Returns the patient-view hook's prefetch keys, so that the page and the cards agree."""
    patient_view_services = [
        service for service in content.services.values() if service.hook == "patient-view"
    ]
    services = patient_view_services or content.services.values()
    return tuple(dict.fromkeys(*service.prefetch for service in services))


def build_scope_parameter(
    content: Content, capabilities: Collection[str], *, is_standalone: bool
) -> str:
    prefetch_keys = get_requested_keys(list_chart_prefetch_keys(content), content)
    searched_types = [PREFETCH_TYPES[key] for key in prefetch_keys if key != "patient"]
    # SMART v2 permissions: `c` is create, `r` is read and `s` is search.
    permissions_by_type = {"Patient": "r", "Medication": "r", "Questionnaire": "rs"}
    permissions_by_type |= dict.fromkeys(searched_types, "rs")
    permissions_by_type |= {
        resource_type: f"c{permissions_by_type.get(resource_type, '')}"
        for resource_type in _WRITTEN_RESOURCE_TYPES
    }
    context_scopes = ["launch/patient" if is_standalone else "launch", "openid", "fhirUser"]
    if "permission-online" in capabilities and not is_standalone:
        context_scopes.append("online_access")
    elif "permission-offline" in capabilities:
        context_scopes.append("offline_access")
    iter_scopes = _iter_v2_scopes if "permission-v2" in capabilities else _iter_v1_scopes
    return " ".join([*context_scopes, *iter_scopes(permissions_by_type)])


def _iter_v2_scopes(permissions_by_type: dict[str, str]) -> Iterator[str]:
    for resource_type, permissions in permissions_by_type.items():
        yield f"patient/{resource_type}.{permissions}"


def _iter_v1_scopes(permissions_by_type: dict[str, str]) -> Iterator[str]:
    for resource_type, permissions in permissions_by_type.items():
        if "r" in permissions:
            yield f"patient/{resource_type}.read"
        if "c" in permissions:
            yield f"patient/{resource_type}.write"
