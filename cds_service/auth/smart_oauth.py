"""SMART App Launch against one EHR's authorization server."""

import re
import time
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from msgspec import Struct, convert
from msgspec.structs import replace

from cds_service.auth.client_assertion import create_assertion_signer
from cds_service.auth.issuer_keys import IssuerKeyCache
from cds_service.auth.signing_keys import read_keys
from cds_service.auth.smart_discovery import SmartConfiguration
from cds_service.auth.smart_settings import ClientRegistration
from cds_service.http.transport import FetchError
from cds_service.json_decoding import DECODE_ERRORS

_ID_TOKEN_ALGORITHMS = ["RS256", "RS384", "ES256", "ES384"]
_CLOCK_SKEW_SECONDS = 60
_EARLY_REFRESH_SECONDS = 30
_ERROR_CODE = re.compile("[a-z]{2,15}(_[a-z]{2,15}){1,3}")


class LaunchTokens(Struct, frozen=True):
    """A token response."""

    access_token: str
    expires_at: float | None = None
    refresh_token: str | None = None
    id_token: str | None = None
    scope: str | None = None
    patient: str | None = None
    encounter: str | None = None
    appContext: Any = None
    """Only a hint, so it is untyped: a value of an unexpected type must not fail the launch."""

    def __repr__(self) -> str:
        return "LaunchTokens(...)"

    @property
    def is_expiring(self) -> bool:
        return time.time() + _EARLY_REFRESH_SECONDS > (self.expires_at or float("inf"))


class LaunchGrant(Struct, frozen=True):
    base: str
    configuration: SmartConfiguration
    tokens: LaunchTokens


def append_error_code(message: str, code: object) -> str:
    """Appends an OAuth or JOSE error code, such as `invalid_client`, for the integrator."""
    return f"{message} ({code})" if _ERROR_CODE.fullmatch(str(code)) else message


@contextmanager
def _convert_errors(message: str) -> Generator[None]:
    """Converts library exceptions to FetchError, dropping messages that may quote a token."""
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        raise FetchError(append_error_code(message, error.error)) from None
    except requests.RequestException:
        raise FetchError("its authorization server gave no usable answer") from None
    except (*DECODE_ERRORS, ValueError):
        raise FetchError(message) from None


class SmartOAuthClient:
    def __init__(
        self,
        configuration: SmartConfiguration,
        registration: ClientRegistration,
        timeout_seconds: float,
    ) -> None:
        self._configuration = configuration
        self._registration = registration
        self._timeout_seconds = timeout_seconds

    def build_authorization_url(
        self, redirect_uri: str, code_verifier: str, **parameters: str
    ) -> str:
        with self._create_session() as session:
            url, _ = session.create_authorization_url(
                self._configuration.authorization_endpoint,
                code_verifier=code_verifier,
                redirect_uri=redirect_uri,
                **parameters,
            )
        return str(url)

    def exchange_code(self, code: str, code_verifier: str, redirect_uri: str) -> LaunchTokens:
        with self._create_session() as session, _convert_errors("it did not grant access"):
            response = session.fetch_token(
                self._configuration.token_endpoint,
                grant_type="authorization_code",
                code=code,
                code_verifier=code_verifier,
                redirect_uri=redirect_uri,
                allow_redirects=False,
            )
            return convert(dict(response), LaunchTokens, strict=False)

    def refresh_tokens(self, tokens: LaunchTokens) -> LaunchTokens:
        with self._create_session() as session, _convert_errors("the EHR's permission has expired"):
            response = session.refresh_token(
                self._configuration.token_endpoint, tokens.refresh_token, allow_redirects=False
            )
            new_tokens = convert(dict(response), LaunchTokens, strict=False)
        # RFC 6749, section 6: a refresh that names no scope keeps the original grant.
        return replace(new_tokens, scope=new_tokens.scope or tokens.scope)

    def verify_user(self, tokens: LaunchTokens, nonce: str) -> str | None:
        """Returns the ID token's verified `fhirUser`, or None if the EHR does not supply it."""
        issuer, jwks_uri = self._configuration.issuer, self._configuration.jwks_uri
        if not (tokens.id_token and issuer and jwks_uri):
            return None
        with _convert_errors("its statement of who you are could not be verified"):
            keys = KeySet(IssuerKeyCache(jwks_uri).fetch_keys())
            claims = jwt.decode(tokens.id_token, keys, _ID_TOKEN_ALGORITHMS).claims
            jwt.JWTClaimsRegistry(
                leeway=_CLOCK_SKEW_SECONDS,
                iss={"essential": True, "value": issuer},
                aud={"essential": True, "value": self._registration.client_id},
                azp={"value": self._registration.client_id},
                sub={"essential": True},
                exp={"essential": True},
                iat={"essential": True},
                nonce={"essential": True, "value": nonce},
            ).validate(claims)
        user = claims.get("fhirUser")
        return user if isinstance(user, str) else None

    def _create_session(self) -> Any:
        registration = self._registration
        supported_methods = self._configuration.token_endpoint_auth_methods_supported
        secret: Any = registration.client_secret
        method: Any = "none"
        if registration.private_key_file:
            secret = read_keys(registration.private_key_file)[0]
            method = create_assertion_signer(secret)
        elif secret:
            is_secret_in_body = (
                "client_secret_post" in supported_methods
                and "client_secret_basic" not in supported_methods
            )
            method = "client_secret_post" if is_secret_in_body else "client_secret_basic"
        return OAuth2Session(
            registration.client_id,
            secret,
            token_endpoint_auth_method=method,
            code_challenge_method="S256",
            default_timeout=self._timeout_seconds,
        )
