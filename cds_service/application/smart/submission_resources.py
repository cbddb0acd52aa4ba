"""Builds the resources of one submission: its responses, scores and risks."""

import uuid
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from cds_service.application.smart.chart_review import ChartReview
from cds_service.application.smart.sessions import LaunchContext
from cds_service.fhir.serialization.form_responses import (
    build_questionnaire_response,
    build_score_observations,
)
from cds_service.fhir.serialization.questionnaires import Resource
from cds_service.fhir.serialization.risk_assessment import build_risk_assessment
from cds_service.forms.completed_form import CompletedForm

# The elements in which a resource refers to an earlier one of the same submission.
_LINK_ELEMENTS = ("derivedFrom", "basis")


class PendingResource(NamedTuple):
    key: uuid.UUID
    """Equal for each submission of the same content from one page. `key.urn` refers to it."""
    resource: Resource

    def resolve_references(self, references: Mapping[str, str]) -> Resource:
        """Returns a copy in which each URN of `references` is replaced by its `Type/id`.

        A reference is omitted if its value is empty: the EHR did not return that resource's id.
        """
        resource = dict(self.resource)
        for element in _LINK_ELEMENTS:
            links = (link["reference"] for link in resource.get(element, ()))
            resolved_links = {references.get(link, link) for link in links}
            if targets := sorted(filter(None, resolved_links)):
                resource[element] = [{"reference": target} for target in targets]
            else:
                resource.pop(element, None)
        return resource


def build_pending_resources(
    review: ChartReview, model_ids: Collection[str], context: LaunchContext, page_id: str
) -> list[PendingResource]:
    """Returns the resources in write order: each refers only to earlier ones."""
    patient_id, content = context.patient_id, review.content
    pending_resources: list[PendingResource] = []

    def add_resource(resource: Resource, key_parts: Iterable[object], *, is_today: bool) -> str:
        key = uuid.uuid5(uuid.NAMESPACE_URL, repr((page_id, patient_id, *key_parts)))
        if is_today and context.encounter_id:
            resource["encounter"] = {"reference": f"Encounter/{context.encounter_id}"}
        resource |= _build_provenance(resource["resourceType"], key, context.user_reference)
        pending_resources.append(PendingResource(key, resource))
        return key.urn

    form_keys, response_urns = [], {}
    for completed_form in review.form_state.completed_forms:
        form_key = _get_form_key(completed_form)
        is_today = isinstance(completed_form.administered_at, datetime)
        response = build_questionnaire_response(completed_form, patient_id, content)
        urn = add_resource(response, [form_key], is_today=is_today)
        form_keys.append(form_key)
        response_urns[completed_form.source] = urn
        if score := review.form_scores[completed_form.form.id]:
            for slot, observation in build_score_observations(
                completed_form, score, urn, patient_id, content
            ):
                add_resource(observation, [form_key, slot], is_today=is_today)
    for model_id in model_ids:
        risk_resource = build_risk_assessment(review.assessment, model_id, content, response_urns)
        add_resource(risk_resource, [*form_keys, model_id, review.as_of], is_today=True)
    return pending_resources


def _get_form_key(completed_form: CompletedForm) -> object:
    """Returns the form's id, values and day. The time is omitted: it differs on each save."""
    values = sorted(completed_form.values.items())
    return completed_form.form.id, values, completed_form.timestamp[:10]


def _build_provenance(resource_type: str, key: uuid.UUID, user_reference: str | None) -> Resource:
    """Returns the identifier and author elements, whose names and cardinality vary by type."""
    is_response = resource_type == "QuestionnaireResponse"
    identifier = {"system": "urn:ietf:rfc:3986", "value": key.urn}
    elements: Resource = {"identifier": identifier if is_response else [identifier]}
    if user_reference:
        author = {"reference": user_reference}
        element_name = "author" if is_response else "performer"
        elements[element_name] = [author] if resource_type == "Observation" else author
    return elements
