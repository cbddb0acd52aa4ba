"""Selects the suggestions of one call's cards, so that none creates a duplicate order.

`advice` omits actions that the chart records as ordered. Most EHRs send no ServiceRequests, so
feedback is often the only record that a suggestion was accepted.
"""

from collections.abc import Collection

from cds_service.domain.results import Action, Assessment, Finding
from cds_service.store.card_ids import build_advice_key, generate_id


class SuggestionSelector:
    def __init__(
        self, assessment: Assessment, audience: str, accepted_keys: Collection[str]
    ) -> None:
        self._assessment, self._audience = assessment, audience
        self._used_keys = set(accepted_keys)

    def select_suggestions(self, finding: Finding) -> dict[Action, str]:
        """Returns a new UUID for each action that was neither accepted nor on an earlier card."""
        suggestion_ids = {}
        for action in finding.actions:
            key = build_advice_key(
                self._audience, action.kind, action.target, self._format_basis(action)
            )
            is_always_suggested = finding.indicator == "critical" or action.kind == "remove_draft"
            if is_always_suggested or key not in self._used_keys:
                suggestion_ids[action] = generate_id(key)
                self._used_keys.add(key)
        return suggestion_ids

    def _format_basis(self, action: Action) -> str:
        """Returns the value whose change makes an accepted `action` due again.

        Stored feedback holds hashes of this text, so its format must not change.
        """
        if action.kind == "request_questionnaire":
            scores = reversed(self._assessment.scores)
            days = (score.date for score in scores if score.instrument == action.target)
            return str(next(days, None))
        if action.kind == "save_risk":
            risk = self._assessment.predictions[action.target]
            return f"{risk.low} {risk.high}"
        return ""
