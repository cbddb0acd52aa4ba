"""Signs the JWT that authenticates this service at a token endpoint (RFC 7523)."""

from typing import Any

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc7523 import PrivateKeyJWT
from joserfc.jwk import Key

# SMART allows five minutes. The margin covers a server whose clock is behind.
_LIFETIME_SECONDS = 240


def create_assertion_signer(key: Key) -> PrivateKeyJWT:
    """Returns Authlib's `private_key_jwt` client authentication method for `key`."""
    header = {"kid": key.kid, "typ": "JWT"}
    return PrivateKeyJWT(headers=header, alg=key.alg, expires_in=_LIFETIME_SECONDS)


def build_assertion_fields(client_id: str, key: Key, token_url: str) -> dict[str, str]:
    """Returns the form fields that authenticate one token request."""
    secret: Any = key  # Authlib annotates `client_secret` as `str`, but accepts a key.
    assertion = create_assertion_signer(key).sign(ClientAuth(client_id, secret), token_url)
    return {
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "client_assertion": assertion,
    }
