"""Stores a session's values under storage keys and an encryption key derived from its secret."""

import logging
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from msgspec import json

from cds_service.application.errors import SESSION_EXPIRED_MESSAGE, SessionExpiredError
from cds_service.json_decoding import DECODE_ERRORS
from cds_service.store.expiring import ExpiringStore

_KEY_BYTES = 32
_NONCE_BYTES = 12
_log = logging.getLogger(__name__)


def generate_secret() -> str:
    return secrets.token_urlsafe(32)


class EncryptedSessionStore:
    """Only the browser stores `secret`, so a copy of the database reveals no token or chart.

    Every key also depends on `fingerprint`, from `compute_fingerprint`, so a process cannot find
    or overwrite a value that other code or content wrote. Decoding alone would not detect such a
    value: a renamed field would take its default, and a chart could appear to have no findings.
    """

    def __init__(self, store: ExpiringStore, secret: str, fingerprint: str) -> None:
        self._store = store
        self._secret, self._salt = secret.encode(errors="replace"), fingerprint.encode()
        self._cipher = AESGCM(self._derive_bytes("encryption key"))

    def derive_token(self, purpose: str) -> str:
        return self._derive_bytes(f"token {purpose}").hex()

    def put_value(self, name: str, value: object, ttl_seconds: float) -> None:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        ciphertext = self._cipher.encrypt(nonce, json.encode(value), name.encode())
        self._store.put_value(self._derive_storage_key(name), nonce + ciphertext, ttl_seconds)

    def get_value[T](self, name: str, value_type: type[T]) -> T | None:
        """Returns None for an absent value. Raises SessionExpiredError for an unreadable one."""
        stored_bytes = self._store.get_value(self._derive_storage_key(name))
        return self._decrypt_value(name, stored_bytes, value_type)

    def pop_value[T](self, name: str, value_type: type[T]) -> T | None:
        """Deletes the value, and returns it as `get_value` does."""
        stored_bytes = self._store.pop_value(self._derive_storage_key(name))
        return self._decrypt_value(name, stored_bytes, value_type)

    def claim_key(self, name: str, ttl_seconds: float) -> bool:
        return self._store.claim_key(self._derive_storage_key(name), ttl_seconds)

    def release_key(self, name: str) -> None:
        self._store.pop_value(self._derive_storage_key(name))

    def _decrypt_value[T](
        self, name: str, stored_bytes: bytes | None, value_type: type[T]
    ) -> T | None:
        if not stored_bytes:
            return None
        nonce, ciphertext = stored_bytes[:_NONCE_BYTES], stored_bytes[_NONCE_BYTES:]
        try:
            plaintext = self._cipher.decrypt(nonce, ciphertext, name.encode())
            return json.decode(plaintext, type=value_type)
        except (InvalidTag, ValueError, *DECODE_ERRORS) as error:
            # Returning None would make a written resource look unwritten. The error's message is
            # not logged, because it can quote the chart.
            _log.warning("A stored session value is unreadable: %s", type(error).__name__)
            raise SessionExpiredError(SESSION_EXPIRED_MESSAGE) from None

    def _derive_storage_key(self, name: str) -> str:
        return f"smart:{self._derive_bytes(f'storage key {name}').hex()}"

    def _derive_bytes(self, purpose: str) -> bytes:
        return HKDF(SHA256(), _KEY_BYTES, self._salt, purpose.encode()).derive(self._secret)
