"""Enforces each route's declared access level before its view runs."""

from typing import NoReturn
from urllib.parse import urlsplit

from flask import Flask, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from cds_service.auth.backend_services import find_token_provider
from cds_service.auth.client_jwt import Caller, ClientJwtVerifier, JwtVerificationError
from cds_service.auth.trusted_clients import load_trust
from cds_service.domain.resource_types import SUPPLEMENTARY_TYPES
from cds_service.fhir.client.searches import list_readable_types
from cds_service.settings import is_loopback
from cds_service.web.access import Access, get_request_access, is_client_request
from cds_service.web.runtime import Runtime

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def register_authentication(app: Flask, runtime: Runtime) -> None:
    settings = runtime.settings
    verifier = ClientJwtVerifier(load_trust(settings).issuers, runtime.database)
    readable_types = list_readable_types(runtime.content)
    token_providers = {
        base: find_token_provider(base, settings, readable_types, SUPPLEMENTARY_TYPES)
        for base in settings.fhir_servers
    }

    @app.before_request
    def authenticate_request() -> None:
        """Sets `g.issuer` and `g.fhir_servers` for a CDS client.

        `g.fhir_servers` maps each FHIR base that the service may read for this client to the
        service's `BackendTokenProvider` for that base, or to None.
        """
        access = get_request_access()
        if access is None:
            g.refusal = f"the endpoint {request.endpoint} lacks @declare_access"
            raise Forbidden("This route declares no access level.")
        if settings.no_auth:
            _require_direct_loopback_request()
            if is_client_request() and not _is_preflight():
                _require_allowed_origin(settings.cors_origins)
            # An anonymous caller must not read charts with the Backend Services tokens.
            g.issuer, g.fhir_servers = "", dict.fromkeys(settings.fhir_servers)
        elif access is Access.CLIENT_JWT and not _is_preflight():
            caller = _verify_client_jwt(verifier, settings.public_url)
            g.issuer = caller.name
            g.fhir_servers = {base: token_providers.get(base) for base in caller.fhir_servers}


def _is_preflight() -> bool:
    """Returns whether this is an OPTIONS request that Flask answers without calling a view."""
    return request.method == "OPTIONS" and getattr(
        request.url_rule, "provide_automatic_options", True
    )


def _verify_client_jwt(verifier: ClientJwtVerifier, public_url: str | None) -> Caller:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        _raise_unauthorized("there is no bearer token")
    if not public_url:
        _raise_unauthorized("CDS_PUBLIC_URL is not set")
    try:
        # The expected audience never comes from the Host header, which the caller controls.
        return verifier.verify_token(token.strip(), f"{public_url}{request.path}")
    except JwtVerificationError as error:
        _raise_unauthorized(str(error))


def _raise_unauthorized(reason: str) -> NoReturn:
    """Raises 401. `reason` goes to the request log only."""
    g.refusal = reason
    raise Unauthorized("Not authorized.", www_authenticate=WWWAuthenticate("bearer")) from None


def _require_direct_loopback_request() -> None:
    """Rejects DNS rebinding and reverse proxies, which both expose a loopback listener."""
    is_proxied = any(header in request.headers for header in _PROXY_HEADERS)
    if is_proxied or not _is_loopback_request():
        raise Forbidden("Without authentication, only direct calls to localhost are answered.")


def _is_loopback_request() -> bool:
    try:
        host = urlsplit(f"//{request.host}").hostname or ""
    except ValueError:
        return False
    return is_loopback(host) and is_loopback(request.remote_addr or host)


def _require_allowed_origin(cors_origins: tuple[str, ...]) -> None:
    """Rejects cross-site requests: a browser sends them to loopback and only hides the response."""
    origin = request.origin
    if origin is not None and origin not in (request.host_url.rstrip("/"), *cors_origins):
        raise Forbidden("Calls from that web page are refused. List it in CDS_CORS_ORIGINS.")
