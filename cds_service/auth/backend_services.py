"""Obtains SMART Backend Services access tokens, and caches them in memory only."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct, json

from cds_service.auth.client_assertion import build_assertion_fields
from cds_service.auth.signing_keys import read_keys
from cds_service.auth.smart_discovery import SmartConfiguration, discover_backend_configuration
from cds_service.auth.trusted_clients import BackendRegistration, load_trust
from cds_service.http.retry import retry_once
from cds_service.http.transport import FetchError, fetch_response, is_same_base, is_unauthorized
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.settings import Settings

_SERVER_NAME = "the authorization server"
_JSON_HEADERS = {"Accept": "application/json"}
_TIMEOUT_SECONDS = 30
_FAILURE_CACHE_SECONDS = 1
# A token is renewed after this fraction of its lifetime.
_RENEWAL_FRACTION = 0.9
_REMEDY_BY_OAUTH_ERROR = {
    "invalid_client": "check the client id, and that our public key is registered",
    "invalid_scope": "set the scope to what the client is registered for",
}


class _TokenResponse(Struct):
    access_token: str = ""
    expires_in: float = 60
    error: str = ""
    scope: str | None = None


class BackendTokenProvider:
    """Caches one server's token. Thread-safe: concurrent callers share one token request."""

    def __init__(
        self,
        backend: BackendRegistration,
        key_file: Path,
        resource_types: Sequence[str],
        optional_types: Collection[str],
    ) -> None:
        self._backend = backend
        self._resource_types, self._optional_types = resource_types, optional_types
        self._configuration = (
            SmartConfiguration(token_endpoint=backend.token_url) if backend.token_url else None
        )
        self._key = read_keys(key_file)[0]
        self._token, self._error_message, self._expires_at = "", "", 0.0
        self._lock = threading.Lock()
        self.scope: str | None = None
        """The scope granted to the latest token."""

    def get_token(self, deadline: float | None = None) -> str:
        """Returns an unexpired token, or raises FetchError. `deadline` is a monotonic time."""
        deadline = deadline or time.monotonic() + _TIMEOUT_SECONDS
        if not self._lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            raise FetchError(f"{_SERVER_NAME} did not answer in time")
        try:
            if time.monotonic() >= self._expires_at:
                self._renew_token(deadline)
            if self._error_message:
                raise FetchError(self._error_message)
            return self._token
        finally:
            self._lock.release()

    def send_with_token[T](self, send: Callable[[str], T], deadline: float | None = None) -> T:
        """Calls `send` with a token, and again with a new one if it raises a 401 FetchError."""
        token = ""

        def attempt_request() -> T:
            nonlocal token
            # Another thread may already have replaced the token that the server rejected.
            if token and token == self._token and not self._error_message:
                self._expires_at = 0
            token = self.get_token(deadline=deadline)
            return send(token)

        return retry_once(attempt_request, is_unauthorized)

    def _renew_token(self, deadline: float) -> None:
        requested_at = time.monotonic()
        try:
            token_response = self._request_token(deadline)
        except FetchError as error:
            self._error_message = str(error)
            self._expires_at = time.monotonic() + _FAILURE_CACHE_SECONDS
        else:
            self._token, self._error_message = token_response.access_token, ""
            self.scope = token_response.scope
            self._expires_at = requested_at + token_response.expires_in * _RENEWAL_FRACTION

    def _request_token(self, deadline: float) -> _TokenResponse:
        self._configuration = self._configuration or discover_backend_configuration(
            self._backend.fhir_server, deadline
        )
        url, capabilities = self._configuration.token_endpoint, self._configuration.capabilities
        is_v2_only = "permission-v2" in capabilities and "permission-v1" not in capabilities
        permission = "rs" if is_v2_only else "read"
        # List each resource type, because Oracle rejects wildcard scopes.
        default_scopes = {
            resource_type: f"system/{resource_type}.{permission}"
            for resource_type in self._resource_types
        }
        scope = self._backend.scope or " ".join(default_scopes.values())
        status, token_response = self._post_assertion(url, scope, deadline)
        if token_response.error == "invalid_scope" and not self._backend.scope:
            # Some servers refuse the whole request for one scope that the client lacks.
            scope = " ".join(
                default_scopes[resource_type]
                for resource_type in default_scopes
                if resource_type not in self._optional_types
            )
            status, token_response = self._post_assertion(url, scope, deadline)
        if status != 200 or not token_response.access_token:
            remedy = _REMEDY_BY_OAUTH_ERROR.get(token_response.error)
            advice = f" ({token_response.error}: {remedy})" if remedy else ""
            raise FetchError(f"{_SERVER_NAME} answered {status} and gave no token{advice}")
        # RFC 6749, section 5.1: a response without `scope` grants what was requested.
        token_response.scope = token_response.scope or scope
        return token_response

    def _post_assertion(self, url: str, scope: str, deadline: float) -> tuple[int, _TokenResponse]:
        form = {
            "grant_type": "client_credentials",
            "scope": scope,
            **build_assertion_fields(self._backend.client_id, self._key, url),
        }
        response = fetch_response(_SERVER_NAME, url, deadline, _JSON_HEADERS, form)
        try:
            return response.status, json.decode(response.body, type=_TokenResponse, strict=False)
        except DECODE_ERRORS:
            return response.status, _TokenResponse()


_get_shared_provider = cache(BackendTokenProvider)


def find_token_provider(
    base: str, settings: Settings, resource_types: Sequence[str], optional_types: Collection[str]
) -> BackendTokenProvider | None:
    """Returns the token provider for `base`, or None if no client is registered there.

    The default scope covers `resource_types`. If the server rejects it with `invalid_scope`, it is
    requested again without `optional_types`.
    """
    for backend in load_trust(settings).backends:
        if settings.backend_key and is_same_base(base, backend.fhir_server):
            return _get_shared_provider(
                backend, settings.backend_key, tuple(resource_types), frozenset(optional_types)
            )
    return None
