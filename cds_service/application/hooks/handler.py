"""Handles one hook call: loads the chart, assesses it and delivers the cards."""

from dataclasses import dataclass
from typing import NamedTuple

from cds_service.application.errors import MissingDataError
from cds_service.application.hooks.card_delivery import CardDelivery
from cds_service.application.hooks.cards import Card
from cds_service.application.hooks.chart_loading import FhirServers, load_hook_chart
from cds_service.application.hooks.request import HookRequest
from cds_service.application.waiting import WaitGuard
from cds_service.content.catalog import Content
from cds_service.workers.scorer import Scorer, ScoringLocation


class HookResult(NamedTuple):
    cards: list[Card]
    scoring_location: ScoringLocation | None = None
    """None if the call needed no assessment."""
    dropped_draft_count: int = 0
    """Draft orders about another patient, which `Chart.other_patient_resource_count` omits."""


@dataclass(frozen=True)
class HookHandler:
    content: Content
    scorer: Scorer
    delivery: CardDelivery
    fhir_deadline_seconds: float
    wait_guard: WaitGuard
    observation_categories: tuple[str, ...]

    def handle_call(
        self,
        call: HookRequest,
        service_id: str,
        *,
        issuer: str,
        fhir_servers: FhirServers,
        public_url: str,
    ) -> HookResult:
        """Returns the cards to show. `fhir_servers` are those that `issuer` is allowed to use."""
        if not call.context.is_clinician_user:
            return HookResult(self.delivery.deliver_no_cards(issuer, service_id))
        request, dropped_draft_count = load_hook_chart(
            call,
            self.content.services[service_id],
            self.content,
            fhir_servers,
            self.fhir_deadline_seconds,
            self.wait_guard,
            self.observation_categories,
        )
        if request is None:
            return HookResult(
                self.delivery.deliver_no_cards(issuer, service_id), None, dropped_draft_count
            )
        assessment, scoring_location = self.scorer.score_request(request)
        try:
            cards = self.delivery.deliver_cards(
                issuer, service_id, call, request, assessment, public_url
            )
        except MissingDataError as error:
            error.dropped_draft_count = dropped_draft_count
            raise
        return HookResult(cards, scoring_location, dropped_draft_count)
