"""SMART App Launch, from the EHR or standalone: the authorization request and its response."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct, convert, json

from cds_service.application.errors import (
    RELAUNCH_ADVICE,
    AccessDeniedError,
    EhrError,
    InvalidRequestError,
    LaunchCookieError,
    PatientMismatchError,
)
from cds_service.application.smart.encrypted_store import EncryptedSessionStore, generate_secret
from cds_service.application.smart.scopes import build_scope_parameter
from cds_service.application.smart.sessions import LaunchContext
from cds_service.auth.smart_discovery import SmartConfiguration, discover_launch_configuration
from cds_service.auth.smart_oauth import (
    LaunchGrant,
    LaunchTokens,
    SmartOAuthClient,
    append_error_code,
)
from cds_service.auth.smart_settings import SmartSettings
from cds_service.content.catalog import Content
from cds_service.fhir.datatypes import to_relative_reference
from cds_service.http.transport import FetchError, is_same_base, is_under_base
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.store.expiring import ExpiringStore
from cds_service.workers.assessment_request import compute_fingerprint

SIGN_IN_TIMEOUT_SECONDS = 600
_CLINICIAN_PREFIXES = ("Practitioner/", "PractitionerRole/")


class AuthorizationRequest(NamedTuple):
    url: str
    state: str
    verifier: str
    """The PKCE verifier. Only the browser stores it."""


class AuthorizationResponse(NamedTuple):
    """The query parameters with which the EHR redirects the browser back."""

    state: str
    code: str | None
    error: str | None
    issuer: str | None


class AppContext(Struct):
    """The `appContext` of a card's SMART link."""

    patient: str | None = None
    finding: str = ""


class _PendingLaunch(Struct):
    """Stored under the `state` until the EHR redirects the browser back."""

    fhir_base: str
    launch_token: str | None
    configuration: SmartConfiguration
    nonce: str
    verifier_hash: str
    """The SHA-256 of the PKCE verifier, which is stored only in the browser's cookie."""


@dataclass(frozen=True)
class SmartLauncher:
    store: ExpiringStore
    content: Content
    fhir_servers: Sequence[str]
    settings: SmartSettings

    def start_launch(
        self, issuer: str, launch_token: str | None, redirect_uri: str
    ) -> AuthorizationRequest:
        """Stores a pending launch. `launch_token` is None for a standalone launch."""
        if not (issuer_base := issuer.rstrip("/")):
            raise InvalidRequestError("The EHR sent `launch` without `iss`.")
        fhir_base = next((url for url in self.fhir_servers if is_same_base(issuer_base, url)), None)
        if fhir_base is None:
            raise AccessDeniedError(
                "This EHR may not launch the app: CDS_FHIR_SERVERS does not list it."
            )
        try:
            configuration = discover_launch_configuration(
                fhir_base, self.settings.smart_deadline_seconds
            )
        except FetchError as error:
            raise EhrError(f"The EHR cannot launch the app: {error}.") from None
        state, verifier, nonce = generate_secret(), generate_secret(), generate_secret()
        pending_launch = _PendingLaunch(
            fhir_base, launch_token, configuration, nonce, hash_secret(verifier)
        )
        self._open_store(state).put_value("launch", pending_launch, SIGN_IN_TIMEOUT_SECONDS)
        url = self._create_oauth_client(pending_launch).build_authorization_url(
            redirect_uri,
            verifier,
            state=state,
            nonce=nonce,
            aud=issuer,
            scope=build_scope_parameter(
                self.content, configuration.capabilities, is_standalone=not launch_token
            ),
            **({"launch": launch_token} if launch_token else {}),
        )
        return AuthorizationRequest(url, state, verifier)

    def complete_launch(
        self, response: AuthorizationResponse, verifier: str, redirect_uri: str
    ) -> tuple[LaunchContext, LaunchGrant]:
        """Exchanges the code for tokens, and verifies the user. Each `state` is single-use."""
        pending_launch = self._open_store(response.state).pop_value("launch", _PendingLaunch)
        if pending_launch is None:
            raise InvalidRequestError(
                f"This sign-in has expired or was already used. {RELAUNCH_ADVICE}"
            )
        if response.error is not None or not response.code:
            error_message = append_error_code("The EHR did not grant access", response.error)
            raise AccessDeniedError(f"{error_message}, so no chart was read. {RELAUNCH_ADVICE}")
        if not secrets.compare_digest(hash_secret(verifier), pending_launch.verifier_hash):
            raise LaunchCookieError(pending_launch.fhir_base, pending_launch.launch_token)
        expected_issuer = pending_launch.configuration.issuer
        if expected_issuer and response.issuer not in (None, expected_issuer):
            raise AccessDeniedError("The answer came from another authorization server.")
        oauth_client = self._create_oauth_client(pending_launch)
        try:
            tokens = oauth_client.exchange_code(response.code, verifier, redirect_uri)
            fhir_user = oauth_client.verify_user(tokens, pending_launch.nonce)
        except FetchError as error:
            raise EhrError(f"The EHR did not complete the launch: {error}.") from None
        if fhir_user is None and not pending_launch.launch_token:
            raise AccessDeniedError("The EHR did not say who you are. Open the app from a chart.")
        context = build_launch_context(tokens, fhir_user, pending_launch.fhir_base)
        return context, LaunchGrant(pending_launch.fhir_base, pending_launch.configuration, tokens)

    def _open_store(self, state: str) -> EncryptedSessionStore:
        return EncryptedSessionStore(self.store, state, compute_fingerprint(self.content))

    def _create_oauth_client(self, pending_launch: _PendingLaunch) -> SmartOAuthClient:
        registration = self.settings.get_registration(pending_launch.fhir_base)
        return SmartOAuthClient(
            pending_launch.configuration, registration, self.settings.smart_deadline_seconds
        )


def parse_app_context(value: object) -> AppContext:
    """Returns the defaults for an unreadable `value`: it is only a hint, and some EHRs drop it."""
    with suppress(*DECODE_ERRORS):
        return convert(json.decode(value) if isinstance(value, str) else value, AppContext)
    return AppContext()


def build_launch_context(
    tokens: LaunchTokens, fhir_user: str | None, fhir_base: str
) -> LaunchContext:
    user_reference = to_relative_reference(fhir_user) if fhir_user else None
    if user_reference and not user_reference.startswith(_CLINICIAN_PREFIXES):
        raise AccessDeniedError("This app is for clinicians. Please talk to your care team.")
    if fhir_user and "://" in fhir_user and not is_under_base(fhir_user, fhir_base):
        # Keep the absolute URL: at `fhir_base`, the same id may identify another person.
        user_reference = fhir_user
    if not tokens.patient:
        raise InvalidRequestError(f"The EHR did not say which patient is meant. {RELAUNCH_ADVICE}")
    patient_id = tokens.patient.removeprefix("Patient/")
    app_context = parse_app_context(tokens.appContext)
    if app_context.patient not in (None, patient_id):
        raise PatientMismatchError(
            f"The card was about another patient than the open chart. {RELAUNCH_ADVICE}"
        )
    encounter_id = tokens.encounter and tokens.encounter.removeprefix("Encounter/")
    return LaunchContext(patient_id, user_reference, encounter_id, app_context.finding)


def hash_secret(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
