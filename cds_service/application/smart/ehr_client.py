"""Reads and writes the chart of a SMART launch, refreshing the access token when it expires."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from msgspec import Raw
from msgspec.structs import replace

from cds_service.application.smart.scopes import list_chart_prefetch_keys
from cds_service.application.smart.sessions import SmartSession
from cds_service.auth.smart_oauth import SmartOAuthClient
from cds_service.auth.smart_settings import SmartSettings
from cds_service.content.catalog import Content
from cds_service.fhir.client.chart_fetching import fetch_chart_resources
from cds_service.fhir.client.fhir_client import FhirClient
from cds_service.fhir.client.searches import build_patient_url
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.http.retry import retry_once
from cds_service.http.transport import FetchError, is_unauthorized

# The statuses with which servers refuse a conditional create whose search is unsupported or is
# outside the granted scope.
_CONDITIONAL_CREATE_REFUSAL_STATUSES = (400, 403, 412, 422, 501)


class SmartEhrClient:
    def __init__(
        self,
        session: SmartSession,
        content: Content,
        settings: SmartSettings,
        observation_categories: tuple[str, ...],
    ) -> None:
        assert session.grant
        self._session, self._grant = session, session.grant
        self._content, self._settings = content, settings
        self._observation_categories = observation_categories

    def read_chart(self, reader: ChartReader) -> bytes:
        patient_id = self._session.context.patient_id
        patient_json = self._send_with_token(
            lambda client: client.get(build_patient_url(patient_id))
        )
        prefetch_keys = list_chart_prefetch_keys(self._content)
        fetch_chart_resources(
            reader,
            patient_id,
            prefetch_keys,
            {"patient": Raw(patient_json)},
            self._create_client(),
            observation_categories=self._observation_categories,
        )
        return patient_json

    def create_resource(self, resource: Mapping[str, Any], is_retry: bool = False) -> str:
        resource_type, identifiers = resource["resourceType"], resource["identifier"]
        if is_retry:
            identifier = identifiers[0] if isinstance(identifiers, list) else identifiers
            search_token = quote(f"{identifier['system']}|{identifier['value']}", safe=":|")
            headers = {"If-None-Exist": f"identifier={search_token}"}
            try:
                return self._send_with_token(
                    lambda client: client.post(resource_type, resource, headers)
                )
            except FetchError as error:
                if error.status not in _CONDITIONAL_CREATE_REFUSAL_STATUSES:
                    raise
        return self._send_with_token(lambda client: client.post(resource_type, resource))

    def _send_with_token[T](self, send: Callable[[FhirClient], T]) -> T:
        """Calls `send`, and again with a refreshed token if it raises a 401 FetchError.

        No other failure is retried, because the EHR may have processed a write.
        """
        is_token_fresh = self._grant.tokens.is_expiring and self._refresh_tokens()
        is_first_attempt = True

        def attempt_request() -> T:
            nonlocal is_first_attempt
            if not is_first_attempt and (is_token_fresh or not self._refresh_tokens()):
                raise FetchError("the EHR's permission has expired")
            is_first_attempt = False
            return send(self._create_client())

        return retry_once(attempt_request, is_unauthorized)

    def _refresh_tokens(self) -> bool:
        """Stores new tokens in the session. Returns False if there is no refresh token."""
        grant, settings = self._grant, self._settings
        if not grant.tokens.refresh_token:
            return False
        registration = settings.get_registration(grant.base)
        oauth_client = SmartOAuthClient(
            grant.configuration, registration, settings.smart_deadline_seconds
        )
        tokens = oauth_client.refresh_tokens(grant.tokens)
        if tokens.patient not in (None, grant.tokens.patient, self._session.context.patient_id):
            raise FetchError("the EHR renewed its permission for another patient")
        self._grant = self._session.grant = replace(grant, tokens=tokens)
        self._session.save_record()
        return True

    def _create_client(self) -> FhirClient:
        tokens, timeout_seconds = self._grant.tokens, self._settings.smart_deadline_seconds
        return FhirClient(self._grant.base, tokens.access_token, timeout_seconds, tokens.scope)
