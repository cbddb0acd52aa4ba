"""Selects the cards that one clinician is shown, and logs every card."""

import logging
from functools import partial

from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.application.errors import MissingDataError
from cds_service.application.hooks.cards import Card, CardBuilder, apply_card_limit
from cds_service.application.hooks.override_keys import OverrideKeyBuilder
from cds_service.application.hooks.overrides import apply_overrides, can_be_silenced
from cds_service.application.hooks.request import HookRequest
from cds_service.application.hooks.suggestions import SuggestionSelector
from cds_service.content.catalog import Content
from cds_service.domain.chart import Chart
from cds_service.domain.resource_types import REQUIRED_SOURCES
from cds_service.domain.results import Assessment, Finding
from cds_service.fhir.datatypes import to_relative_reference
from cds_service.schema.card_log import LoggedInputs
from cds_service.store.card_ids import build_audience_key, generate_id
from cds_service.store.card_log import CardLog, CardLogEntry, CardState
from cds_service.store.database import Database, StoreError
from cds_service.store.feedback import FeedbackStore, RecentFeedback
from cds_service.store.settings import DAY_SECONDS, CardLogSettings
from cds_service.workers.assessment_request import AssessmentRequest, compute_fingerprint

_log = logging.getLogger(__name__)


class CardDelivery:
    """Applies overrides, the card limit and silent mode to an assessment's findings."""

    def __init__(self, content: Content, database: Database, settings: CardLogSettings) -> None:
        self._content, self._settings = content, settings
        self._feedback_store = FeedbackStore(database)
        code_version = compute_fingerprint(content).partition("-")[0]
        self._card_log = CardLog(database, settings, code_version, content.version)
        if settings.silent_mode:
            _log.warning("Silent mode: cards are logged and not shown, critical ones included")

    def deliver_no_cards(self, issuer: str, service_id: str) -> list[Card]:
        self._card_log.record_call(issuer, service_id, None)
        return []

    def deliver_cards(
        self,
        issuer: str,
        service_id: str,
        call: HookRequest,
        request: AssessmentRequest,
        assessment: Assessment,
        public_url: str,
    ) -> list[Card]:
        """Returns the cards to show. Raises `MissingDataError` if a required source is missing."""
        chart, drafts, content = request.chart, request.drafts, self._content
        findings = self._select_findings(service_id, chart, assessment)
        if not findings:
            return self.deliver_no_cards(issuer, service_id)
        clinician, patient = to_relative_reference(call.context.user_id), call.context.patient
        audience = build_audience_key(issuer, clinician, patient)
        key_builder = OverrideKeyBuilder(
            audience, chart, drafts, assessment.course.current_drugs, content
        )
        overridable_findings = [finding for finding in findings if can_be_silenced(finding, chart)]
        feedback = (
            self._get_feedback(issuer, audience) if overridable_findings else RecentFeedback()
        )
        silenced_findings, converted_keys = apply_overrides(
            overridable_findings, feedback.outcomes, key_builder
        )
        active_state: CardState = "silent" if self._settings.silent_mode else "shown"
        findings_by_state: dict[CardState, list[Finding]] = {
            active_state: apply_card_limit(
                (finding for finding in findings if finding not in silenced_findings), content
            ),
            "silenced": silenced_findings,
        }

        card_builder = CardBuilder(assessment, drafts, content, public_url)
        suggestion_selector = SuggestionSelector(assessment, audience, feedback.accepted_keys)
        cards: list[tuple[CardState, Card]] = []
        for state, state_findings in findings_by_state.items():
            for finding in state_findings:
                card_id = generate_id(key_builder.build_card_key(finding))
                suggestion_ids = suggestion_selector.select_suggestions(finding)
                cards.append((state, card_builder.build_card(finding, card_id, suggestion_ids)))
        build_inputs = partial(
            LoggedInputs.from_domain,
            request.as_of,
            assessment.phase,
            assessment.predictions,
            drafts,
            chart,
        )
        entry = CardLogEntry(
            call.hook_instance, clinician, patient, build_inputs, cards, converted_keys
        )
        self._card_log.record_call(issuer, service_id, entry)
        return [card for state, card in cards if state == "shown"]

    def _select_findings(
        self, service_id: str, chart: Chart, assessment: Assessment
    ) -> list[Finding]:
        service_codes = self._content.services[service_id].findings
        findings = [finding for finding in assessment.findings if finding.code in service_codes]
        if chart.has_unavailable_source(*REQUIRED_SOURCES):
            findings = [finding for finding in findings if self._content.cards[finding.code].safety]
            if all(finding.code == "incompletedata" for finding in findings):
                raise MissingDataError(_describe_missing_sources(assessment))
        return findings

    def _get_feedback(self, issuer: str, audience: str) -> RecentFeedback:
        """Returns no feedback during a database outage, so that every card is shown."""
        max_age_seconds = self._settings.override_days * DAY_SECONDS
        try:
            return self._feedback_store.get_recent_feedback(issuer, audience, max_age_seconds)
        except StoreError:
            return RecentFeedback()


def _describe_missing_sources(assessment: Assessment) -> str:
    descriptions = (
        f"`{gap.source}`: {describe_gap(gap)}"
        for gap in assessment.gaps
        if gap.kind == "unavailable" and gap.source in REQUIRED_SOURCES
    )
    return (
        f"Required data is missing. {'; '.join(descriptions)}. "
        "Send it as prefetch, or send a `fhirServer` that CDS_FHIR_SERVERS lists."
    )
