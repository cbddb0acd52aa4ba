"""Caches an EHR's public keys, and reloads them when they may have been rotated."""

import json
import logging
import threading
from contextlib import suppress
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any

from joserfc.jwk import ECKey, Key, RSAKey, import_key

from cds_service.auth.signing_keys import JOSE_ERRORS
from cds_service.auth.trusted_clients import is_url
from cds_service.http.transport import FetchError, fetch_response

CACHE_TTL_SECONDS = 300
MAX_STALE_SECONDS = 3600
"""How long cached keys stay valid while their source is unreadable."""
MIN_REFRESH_INTERVAL_SECONDS = 5
"""Limits reloads, so that tokens with unknown `kid` values cannot flood the EHR with requests."""
_TIMEOUT_SECONDS = 2
_MIN_RSA_BITS = 2048
_TO_BASE64URL = str.maketrans("+/", "-_", "=")
_log = logging.getLogger(__name__)


class IssuerKeyCache:
    def __init__(self, source: str) -> None:
        self._source = source
        self._keys: list[Key] = []
        self._fetched_at = self._attempted_at = -inf
        self._lock = threading.Lock()

    def find_keys(self, kid: str) -> list[Key]:
        """Returns every key with this `kid`, since keys of different types may share one."""
        cached_keys = self._get_cached_keys(kid)
        if cached_keys and monotonic() - self._fetched_at < CACHE_TTL_SECONDS:
            return cached_keys
        # If a cached key is usable, do not block on another thread's reload.
        if self._lock.acquire(timeout=0 if cached_keys else _TIMEOUT_SECONDS):
            try:
                self._refresh_keys()
            finally:
                self._lock.release()
        return self._get_cached_keys(kid)

    def fetch_keys(self) -> list[Key]:
        """Returns the usable keys from the source, bypassing the cache. Raises FetchError."""
        try:
            jwks_entries = json.loads(self._fetch_jwks())["keys"]
            return [key for key in map(_parse_verification_key, jwks_entries) if key]
        except JOSE_ERRORS:
            raise FetchError('the keys are not a JWKS, as in {"keys": [...]}') from None

    def _get_cached_keys(self, kid: str) -> list[Key]:
        is_usable = monotonic() - self._fetched_at < MAX_STALE_SECONDS
        return [key for key in self._keys if key.kid == kid] if is_usable else []

    def _refresh_keys(self) -> None:
        if monotonic() - self._attempted_at < MIN_REFRESH_INTERVAL_SECONDS:
            return
        try:
            self._keys = self.fetch_keys()
            self._fetched_at = monotonic()
        except FetchError as error:
            _log.warning("Cannot read an issuer's keys at %s: %s", self._source, error)
        self._attempted_at = monotonic()

    def _fetch_jwks(self) -> bytes:
        if not is_url(self._source):
            try:
                return Path(self._source).read_bytes()
            except OSError as error:
                raise FetchError(f"the file cannot be read ({error.strerror})") from None
        deadline, headers = monotonic() + _TIMEOUT_SECONDS, {"Accept": "application/json"}
        response = fetch_response("the key server", self._source, deadline, headers)
        if response.status != 200:
            raise FetchError(f"the key server answered {response.status}")
        return response.body


def _parse_verification_key(fields: Any) -> Key | None:
    """Returns None for an unusable key, so that the other keys of its JWKS still load."""
    with suppress(*JOSE_ERRORS):
        # Servers publish nulls and plain base64, both of which joserfc refuses.
        non_null_fields = {name: value for name, value in fields.items() if value is not None}
        # These hold RSA's modulus and exponent, and an elliptic curve point's coordinates.
        base64url_fields = {
            name: non_null_fields[name].translate(_TO_BASE64URL)
            for name in ("n", "e", "x", "y")
            if name in non_null_fields
        }
        key = import_key(non_null_fields | base64url_fields)
        is_strong_rsa_key = isinstance(key, RSAKey) and key.public_key.key_size >= _MIN_RSA_BITS
        if key.kid and (is_strong_rsa_key or isinstance(key, ECKey)):
            return key
    return None
