"""A SMART session: one launch of the app for one patient, with its own id and encryption key."""

import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec import Struct

from cds_service.application.errors import SESSION_EXPIRED_MESSAGE, SessionExpiredError
from cds_service.application.smart.encrypted_store import EncryptedSessionStore, generate_secret
from cds_service.auth.smart_oauth import LaunchGrant
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.store.expiring import ExpiringStore

_RECORD_NAME = "session"


class LaunchContext(Struct, frozen=True):
    patient_id: str
    user_reference: str | None
    """The clinician, as `Type/id` or a URL on another server. None without a `fhirUser`."""
    encounter_id: str | None = None
    finding_code: str = ""
    """The finding code of the card whose link launched the app."""
    return_path: str | None = None
    """The path of the page that the "Back to the cards" link opens."""


class _SessionRecord(Struct):
    context: LaunchContext
    expires_at: float
    grant: LaunchGrant | None


class EhrClient(Protocol):
    """Each method raises FetchError with a message that is safe to show."""

    def read_chart(self, reader: ChartReader) -> bytes:
        """Adds the chart's resources to `reader`, and returns the Patient as JSON."""

    def create_resource(self, resource: Mapping[str, Any], is_retry: bool = False) -> str:
        """Returns `Type/id`. `is_retry` means that an earlier request may have written it."""


@dataclass
class SmartSession:
    id: str
    store: EncryptedSessionStore
    context: LaunchContext
    expires_at: float
    grant: LaunchGrant | None

    @property
    def csrf_token(self) -> str:
        return self.store.derive_token("csrf")

    @property
    def remaining_seconds(self) -> float:
        return self.expires_at - time.time()

    def put_value(self, name: str, value: object) -> None:
        """Stores `value` until the session expires."""
        self.store.put_value(name, value, self.remaining_seconds)

    def save_record(self) -> None:
        self.put_value(_RECORD_NAME, _SessionRecord(self.context, self.expires_at, self.grant))


@dataclass
class SessionManager:
    store: ExpiringStore
    lifetime_seconds: float
    connect_ehr: Callable[[SmartSession], EhrClient]
    fingerprint: str
    """From `compute_fingerprint`. A session loads only under the fingerprint that created it."""

    def create_session(self, context: LaunchContext, grant: LaunchGrant | None) -> tuple[str, str]:
        """Returns the session's id and its secret, which is not stored."""
        session_id, secret = secrets.token_urlsafe(12), generate_secret()
        store = self._open_store(session_id, secret)
        expires_at = time.time() + self.lifetime_seconds
        SmartSession(session_id, store, context, expires_at, grant).save_record()
        return session_id, secret

    def load_session(self, session_id: str, secret: str) -> SmartSession:
        store = self._open_store(session_id, secret)
        record = load_required_value(store, _RECORD_NAME, _SessionRecord)
        return SmartSession(session_id, store, record.context, record.expires_at, record.grant)

    def _open_store(self, session_id: str, secret: str) -> EncryptedSessionStore:
        return EncryptedSessionStore(self.store, f"{session_id} {secret}", self.fingerprint)


def load_required_value[T](store: EncryptedSessionStore, name: str, value_type: type[T]) -> T:
    """Raises SessionExpiredError if `store` has no value under `name`."""
    value = store.get_value(name, value_type)
    if value is None:
        raise SessionExpiredError(SESSION_EXPIRED_MESSAGE)
    return value
