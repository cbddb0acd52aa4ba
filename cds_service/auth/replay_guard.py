"""Records each JWT's `jti`, to reject replayed tokens."""

import threading
from hashlib import sha256

from cachetools import TLRUCache

from cds_service.store.database import Database, StoreError
from cds_service.store.expiring import ExpiringStore

_MAX_CACHED_JTI_COUNT = 100_000


class ReplayGuard:
    """Checks the database that all processes share, and an in-memory cache in case it fails."""

    def __init__(self, database: Database) -> None:
        self._store = ExpiringStore(database)
        self._used_jtis: TLRUCache[str, float] = TLRUCache(
            _MAX_CACHED_JTI_COUNT, lambda _, ttl_seconds, now: now + ttl_seconds
        )
        self._lock = threading.Lock()

    def claim_jti(self, issuer: str, jti: str, ttl_seconds: float) -> bool:
        """Records `jti` for `ttl_seconds`. Returns False if it was already used."""
        key = sha256(ascii((issuer, jti)).encode()).hexdigest()
        with self._lock:
            if key in self._used_jtis:
                return False
            self._used_jtis[key] = ttl_seconds
        try:
            return self._store.claim_key(f"jti:{key}", ttl_seconds)
        except StoreError:
            return True
