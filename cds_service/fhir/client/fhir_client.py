"""A client whose requests all stay under one FHIR base URL and share one deadline."""

import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin

from msgspec import json

from cds_service.auth.backend_services import BackendTokenProvider
from cds_service.auth.scopes import GrantedScopes
from cds_service.fhir.datatypes import to_relative_reference
from cds_service.fhir.decoding import decode
from cds_service.fhir.projections import TypeProjection
from cds_service.fhir.resources import OperationOutcome
from cds_service.http.transport import FetchError, HttpResponse, fetch_response, is_under_base
from cds_service.json_decoding import DECODE_ERRORS

TIMEOUT_MESSAGE = "the FHIR server did not answer in time"
MAX_REDIRECT_COUNT = 3
_FHIR_JSON = "application/fhir+json"
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)


class FhirClient:
    """A `location` is relative to the base, or an absolute URL under it."""

    def __init__(
        self,
        base: str,
        token: str | BackendTokenProvider | None,
        timeout_seconds: float,
        scope: str | None = None,
    ) -> None:
        """Starts the timeout. `scope` is the granted scope of `token`, if that is a string."""
        self.base, self._token, self._scope = base, token, scope
        self._deadline = time.monotonic() + timeout_seconds

    @property
    def scopes(self) -> GrantedScopes:
        """The granted scopes. For a Backend Services token, known only after the first request."""
        token = self._token
        return GrantedScopes.from_text(
            token.scope if isinstance(token, BackendTokenProvider) else self._scope
        )

    @property
    def remaining_seconds(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def get(self, location: str) -> bytes:
        url = resolve_url(self.base, location)
        for _ in range(MAX_REDIRECT_COUNT + 1):
            response = self._send_request(url, {})
            if response.status == 200:
                return response.body
            if response.status not in _REDIRECT_STATUSES or not response.location:
                raise _build_response_error(response)
            url = resolve_url(self.base, response.location, relative_to=url)
        raise FetchError("the FHIR server redirects too many times")

    def post(
        self, location: str, resource: Mapping[str, Any], headers: Mapping[str, str] | None = None
    ) -> str:
        """Returns the `Type/id` that was created or matched, or "" if the response omits it."""
        url = resolve_url(self.base, location) if location else self.base
        request_headers = {"Content-Type": _FHIR_JSON, **(headers or {})}
        response = self._send_request(url, request_headers, json.encode(resource))
        if not 200 <= response.status < 300:
            raise _build_response_error(response)
        return _get_written_reference(response)

    def _send_request(
        self, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> HttpResponse:
        def send_with_token(token: str | None) -> HttpResponse:
            authorization = {"Authorization": f"Bearer {token}"} if token else {}
            request_headers = {"Accept": _FHIR_JSON, **headers, **authorization}
            response = fetch_response("the FHIR server", url, self._deadline, request_headers, body)
            if response.status >= 400:
                raise _build_response_error(response)
            return response

        if isinstance(self._token, BackendTokenProvider):
            return self._token.send_with_token(send_with_token, self._deadline)
        return send_with_token(self._token)


def resolve_url(base: str, location: str, relative_to: str | None = None) -> str:
    """Returns `location` as an absolute URL. Raises FetchError unless it is under `base`."""
    is_absolute = "://" in location.partition("?")[0]
    try:
        url = location if is_absolute else urljoin(relative_to or f"{base}/", location)
    except ValueError:
        url = ""
    if not is_under_base(url, base):
        raise FetchError("a link leads away from the FHIR server")
    return url


def _get_written_reference(response: HttpResponse) -> str:
    if response.location:
        return to_relative_reference(response.location)
    try:
        resource = decode(response.body, TypeProjection)
    except DECODE_ERRORS:
        return ""
    is_created_resource = resource.id and resource.resource_type != "OperationOutcome"
    return f"{resource.resource_type}/{resource.id}" if is_created_resource else ""


def _build_response_error(response: HttpResponse) -> FetchError:
    try:
        issues = decode(response.body, OperationOutcome).issue
    except DECODE_ERRORS:
        issues = ()
    issue = issues[0].code if issues else ""
    return FetchError(f"the FHIR server answered {response.status}", response.status, issue)
