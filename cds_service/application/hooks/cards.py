"""Builds CDS Hooks cards from findings."""

from collections.abc import Iterable, Mapping
from functools import cache
from textwrap import shorten
from typing import Any

from msgspec import json

from cds_service.advice.rendering.finding_text import render_finding
from cds_service.content.catalog import Content
from cds_service.domain.chart import Draft
from cds_service.domain.results import Action, Assessment, Finding
from cds_service.fhir.decoding import is_resolvable_reference
from cds_service.fhir.serialization.draft_orders import (
    build_questionnaire_request,
    build_referral_request,
)
from cds_service.fhir.serialization.risk_assessment import build_risk_assessment, has_risk_estimate

TOPIC_SYSTEM = "urn:depression-cds:finding"
OVERRIDE_SYSTEM = "urn:depression-cds:override-reason"
_MAX_SUMMARY_LENGTH = 139

Card = dict[str, Any]


def apply_card_limit(findings: Iterable[Finding], content: Content) -> list[Finding]:
    """Returns every safety finding, and other findings up to the rule value `most_cards`."""
    selected_findings, remaining_count = [], content.rule_values["most_cards"]
    for finding in findings:
        is_safety = content.cards[finding.code].safety
        if is_safety or remaining_count > 0:
            selected_findings.append(finding)
            remaining_count -= not is_safety
    return selected_findings


@cache
def _build_source(code: str, content: Content) -> dict[str, Any]:
    card_spec = content.cards[code]
    topic = {"system": TOPIC_SYSTEM, "code": code, "display": card_spec.topic}
    source = {"label": card_spec.source, "topic": topic}
    return source | {"url": card_spec.url} if card_spec.url else source


@cache
def _build_override_reasons(content: Content) -> list[dict[str, str]]:
    reasons = content.cards["overrides"].text.items()
    return [{"system": OVERRIDE_SYSTEM, "code": code, "display": text} for code, text in reasons]


class CardBuilder:
    """Builds the cards of one assessment."""

    def __init__(
        self, assessment: Assessment, drafts: Iterable[Draft], content: Content, public_url: str
    ) -> None:
        self._assessment, self._drafts, self._content = assessment, drafts, content
        self._launch_url = f"{public_url}/smart/launch"
        self._templates = content.cards["suggestions"].text

    def build_card(self, finding: Finding, uuid: str, suggestion_ids: Mapping[Action, str]) -> Card:
        """Returns the card. `suggestion_ids` maps each action to suggest to its UUID."""
        text = render_finding(finding, self._content)
        summary = text.summary
        if len(summary) > _MAX_SUMMARY_LENGTH:
            summary = shorten(summary, _MAX_SUMMARY_LENGTH, placeholder="…")
        app_context = {"patient": self._assessment.patient_id, "finding": finding.code}
        link = {"label": self._templates["open_app"], "url": self._launch_url, "type": "smart"}
        card: Card = {
            "uuid": uuid,
            "summary": summary,
            "detail": text.detail,
            "indicator": finding.indicator,
            "source": _build_source(finding.code, self._content),
            "links": [link | {"appContext": json.encode(app_context).decode()}],
        }
        # Epic supports only `any` and one action per suggestion, and displays its description.
        suggestions = [
            {"uuid": suggestion_id, "label": card_action["description"], "actions": [card_action]}
            for action, suggestion_id in suggestion_ids.items()
            if (card_action := self._build_action(action))
        ]
        if suggestions:
            card |= {"selectionBehavior": "any", "suggestions": suggestions}
        if finding.indicator != "info":
            card["overrideReasons"] = _build_override_reasons(self._content)
        return card

    def _build_action(self, action: Action) -> dict[str, Any] | None:
        content, patient = self._content, self._assessment.patient_id
        template, day = self._templates[action.kind], self._assessment.as_of
        if action.kind == "remove_draft":
            return self._build_delete_action(action.target, template)
        if action.kind == "request_questionnaire":
            resource = build_questionnaire_request(action.target, patient, day, content)
        elif action.kind != "save_risk":
            resource = build_referral_request(action.kind, patient, day)
        elif has_risk_estimate(self._assessment, action.target, content):
            resource = build_risk_assessment(self._assessment, action.target, content)
        else:
            return None
        description = template.format(instrument=resource.get("code", {}).get("text"))
        return {"type": "create", "description": description, "resource": resource}

    def _build_delete_action(self, reference: str, template: str) -> dict[str, Any] | None:
        drugs = [
            draft.prescription
            for draft in self._drafts
            if draft.source == reference and draft.prescription
        ]
        if not drugs or not is_resolvable_reference(reference):
            return None
        description = template.format(drug=" and ".join(drug.ingredient for drug in drugs))
        return {"type": "delete", "description": description, "resourceId": reference}
