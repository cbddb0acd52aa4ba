"""The schema of the `hooks` directory: the services, and the wording of their cards."""

from string import Formatter
from typing import Annotated, Literal

from cds_service.content.base import ContentSchema, build_literal_schema
from cds_service.domain.resource_types import SOURCE_TYPES

SourceKey = Annotated[str, build_literal_schema(SOURCE_TYPES)]


class Service(ContentSchema):
    hook: Literal["patient-view", "order-select", "order-sign"]
    title: str
    description: str
    prefetch: tuple[SourceKey, ...]
    findings: tuple[str, ...]


class Card(ContentSchema):
    topic: str
    source: str
    url: str | None = None
    safety: bool = False
    """Safety cards come first and do not count towards the limit on cards."""
    text: dict[str, str]


def parse_placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}
