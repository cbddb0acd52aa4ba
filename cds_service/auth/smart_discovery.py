"""Reads and validates a FHIR server's `.well-known/smart-configuration`."""

import time
from typing import Any
from urllib.parse import urljoin

from msgspec import Struct, convert, json
from msgspec.structs import replace

from cds_service.http.transport import FetchError, fetch_response, get_origin, is_permitted_url
from cds_service.json_decoding import DECODE_ERRORS

_ENDPOINT_FIELDS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class SmartConfiguration(Struct, frozen=True):
    """The fields that App Launch and Backend Services use. An absent field is empty."""

    authorization_endpoint: str = ""
    token_endpoint: str = ""
    issuer: str = ""
    jwks_uri: str = ""
    capabilities: tuple[str, ...] = ()
    token_endpoint_auth_methods_supported: tuple[str, ...] = ()


class _InvalidConfigurationError(FetchError):
    """The server responded, but not with a usable SMART configuration."""


def discover_launch_configuration(base: str, timeout_seconds: float) -> SmartConfiguration:
    """Returns the configuration for App Launch, whose endpoints may be on any origin."""
    configuration = _fetch_configuration(base, time.monotonic() + timeout_seconds)
    if not configuration.authorization_endpoint:
        raise FetchError("its SMART configuration has no `authorization_endpoint`")
    for name, url in _get_endpoints(configuration).items():
        if not is_permitted_url(url, base):
            raise FetchError(f"its SMART configuration's `{name}` is not a permitted HTTPS URL")
    return configuration


def discover_backend_configuration(base: str, deadline: float) -> SmartConfiguration:
    """Returns the configuration for Backend Services, whose token endpoint has `base`'s origin."""
    try:
        configuration = _fetch_configuration(base, deadline)
    except _InvalidConfigurationError:
        raise FetchError(
            "the FHIR server names no token endpoint; set CDS_BACKEND_TOKEN_URL"
        ) from None
    url = configuration.token_endpoint
    # Otherwise a server could name another server's endpoint, and receive that server's token.
    if not is_permitted_url(url, base) or get_origin(url) != get_origin(base):
        raise FetchError(
            "the token endpoint is on another origin; allow it with CDS_BACKEND_TOKEN_URL"
        )
    return configuration


def _fetch_configuration(base: str, deadline: float) -> SmartConfiguration:
    """Returns a configuration that has a `token_endpoint`, with every endpoint made absolute."""
    discovery_url = f"{base}/.well-known/smart-configuration"
    response = fetch_response(
        "the FHIR server", discovery_url, deadline, {"Accept": "application/json"}
    )
    if response.status != 200:
        raise _InvalidConfigurationError(f"its SMART configuration answered {response.status}")
    try:
        document = json.decode(response.body, type=dict[str, Any])
        fields = {name: value for name, value in document.items() if value is not None}
        configuration = convert(fields, SmartConfiguration)
        endpoints = {
            name: urljoin(f"{base}/", url) for name, url in _get_endpoints(configuration).items()
        }
    except (*DECODE_ERRORS, ValueError):
        raise _InvalidConfigurationError("its SMART configuration cannot be read") from None
    if not configuration.token_endpoint:
        raise _InvalidConfigurationError("its SMART configuration has no `token_endpoint`")
    return replace(configuration, **endpoints)


def _get_endpoints(configuration: SmartConfiguration) -> dict[str, str]:
    return {name: url for name in _ENDPOINT_FIELDS if (url := getattr(configuration, name))}
