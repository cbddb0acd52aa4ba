"""The settings, content and services that the routes share."""

from collections.abc import Callable
from dataclasses import dataclass

from cds_service.application.smart.ehr_client import SmartEhrClient
from cds_service.application.smart.sessions import EhrClient, SessionManager, SmartSession
from cds_service.content.catalog import Content
from cds_service.store.database import Database, open_database
from cds_service.store.expiring import ExpiringStore
from cds_service.web.concurrency_limiter import ConcurrencyLimiter
from cds_service.web.observability.metrics import Metrics
from cds_service.web.settings import WebSettings
from cds_service.workers.assessment_request import compute_fingerprint
from cds_service.workers.scorer import Scorer


@dataclass(frozen=True)
class Runtime:
    """Built once in each web process."""

    settings: WebSettings
    content: Content
    database: Database
    scorer: Scorer
    sessions: SessionManager
    metrics: Metrics
    limiter: ConcurrencyLimiter


def create_runtime(
    settings: WebSettings,
    content: Content,
    connect_ehr: Callable[[SmartSession], EhrClient] | None = None,
) -> Runtime:
    """Opens the shared services. The demo passes `connect_ehr` to replace the SMART client."""

    def connect_smart_ehr(session: SmartSession) -> EhrClient:
        return SmartEhrClient(session, content, settings, settings.observation_categories)

    database = open_database(settings)
    session_seconds = settings.smart_session_minutes * 60
    return Runtime(
        settings=settings,
        content=content,
        database=database,
        scorer=Scorer(content, settings.broker_url, settings.worker_wait_seconds),
        sessions=SessionManager(
            ExpiringStore(database),
            session_seconds,
            connect_ehr or connect_smart_ehr,
            compute_fingerprint(content),
        ),
        metrics=Metrics(content.version),
        limiter=ConcurrencyLimiter(),
    )
