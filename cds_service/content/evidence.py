"""The schema of `release.json`, which records the validation that a released model passed."""

from datetime import date
from typing import Literal

from cds_service.content.base import ContentSchema


class Release(ContentSchema):
    format: Literal[1] = 1
    model: str
    day: date
    model_sha256: str
    validation_sha256: str
    validated: date
    patients: int
    evidence: str
    """The metric that passed the gate, as text: `AUC 0.71 (95% interval 0.66 to 0.76)`."""

    @property
    def version(self) -> str:
        return self.model_sha256[:12]
