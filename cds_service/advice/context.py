"""The input of every rule."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from cds_service.clinical.safety.context import SafetyContext
from cds_service.clinical.safety.self_harm_alerts import SelfHarmAlert
from cds_service.domain.course import Score
from cds_service.domain.results import Prediction


class AssessmentContext(SafetyContext, frozen=True):
    """Everything that a rule may read."""

    scores: Sequence[Score]
    predictions: Mapping[str, Prediction]
    self_harm_alerts: Sequence[SelfHarmAlert]

    @property
    def needs_risk_assessment(self) -> bool:
        """True if there is a `selfharm` finding."""
        return any(alert.indicator != "info" for alert in self.self_harm_alerts)

    @property
    def withholds_reassurance(self) -> bool:
        """True if there is a `selfharm` finding, or a recent self-harm answer was not read."""
        earliest_day = self.as_of - timedelta(self.content.rule_values["self_harm_critical_days"])
        return self.needs_risk_assessment or any(
            gap.is_self_harm_answer and (gap.day >= earliest_day or gap.day == date.min)
            for gap in self.chart.gaps
        )
