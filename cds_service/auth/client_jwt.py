"""Verifies the JWT that a CDS client signs each call with."""

import time
from collections.abc import Sequence
from typing import Annotated

from joserfc import jws
from msgspec import Meta, Struct, ValidationError, convert, json

from cds_service.auth.issuer_keys import IssuerKeyCache
from cds_service.auth.replay_guard import ReplayGuard
from cds_service.auth.signing_keys import JOSE_ERRORS
from cds_service.auth.trusted_clients import Issuer, is_url
from cds_service.store.database import Database

CLOCK_SKEW_SECONDS = 60
MAX_LIFETIME_SECONDS = 3600
MAX_TOKEN_LENGTH = 16 * 2**10
_NonEmptyString = Annotated[str, Meta(min_length=1)]


class JwtVerificationError(Exception):
    """A rejected JWT. The message is for the log, and quotes nothing from the token."""


class _Header(Struct):
    alg: _NonEmptyString
    kid: _NonEmptyString
    typ: Annotated[str, Meta(pattern="^(?i:(application/)?jwt)$")]
    jku: str | None = None


class _Claims(Struct):
    iss: _NonEmptyString
    aud: str | list[str]
    exp: float
    iat: float
    jti: _NonEmptyString
    nbf: float = 0
    tenant: str | None = None


class Caller(Struct, frozen=True):
    name: str
    """`iss`, or `iss#tenant`. Stored data is partitioned by this value."""
    fhir_servers: tuple[str, ...]


class ClientJwtVerifier:
    def __init__(self, issuers: Sequence[Issuer], database: Database) -> None:
        self._issuers = {(issuer.iss, issuer.tenant): issuer for issuer in issuers}
        self._key_caches = {issuer.jwks: IssuerKeyCache(issuer.jwks) for issuer in issuers}
        self._replay_guard = ReplayGuard(database)
        # Epic and Azure add header fields of their own.
        self._registries = {
            issuer: jws.JWSRegistry(algorithms=issuer.algorithms, strict_check_header=False)
            for issuer in issuers
        }
        self._parsing_registry = jws.JWSRegistry(strict_check_header=False)
        for registry in (self._parsing_registry, *self._registries.values()):
            registry.max_header_length = MAX_TOKEN_LENGTH  # room for an x5c certificate chain

    def verify_token(self, token: str, audience: str) -> Caller:
        signature, header, claims = self._parse_token(token)
        issuer = self._issuers.get((claims.iss, claims.tenant))
        issuer = issuer or self._issuers.get((claims.iss, None))
        if issuer is None:
            raise JwtVerificationError("`iss`, or its `tenant`, is not trusted")
        self._check_signature(signature, header, issuer)
        if audience not in ([claims.aud] if isinstance(claims.aud, str) else claims.aud):
            raise JwtVerificationError("`aud` is not CDS_PUBLIC_URL plus the path that was called")
        if not self._replay_guard.claim_jti(claims.iss, claims.jti, _validate_lifetime(claims)):
            raise JwtVerificationError("`jti` was used before")
        name = f"{claims.iss}#{claims.tenant}" if claims.tenant else claims.iss
        return Caller(name, issuer.fhir_servers)

    def _parse_token(self, token: str) -> tuple[jws.CompactSignature, _Header, _Claims]:
        if len(token) > MAX_TOKEN_LENGTH:
            raise JwtVerificationError(f"the token exceeds MAX_TOKEN_LENGTH={MAX_TOKEN_LENGTH}")
        try:
            signature = jws.extract_compact(token.encode(), registry=self._parsing_registry)
            header = convert(signature.protected, _Header)
            return signature, header, json.decode(signature.payload, type=_Claims)
        except ValidationError as error:
            # For these types, msgspec names the field and never its value.
            raise JwtVerificationError(f"a claim or header field is wrong: {error}") from None
        except JOSE_ERRORS:
            raise JwtVerificationError("the token is not a JWT") from None

    def _check_signature(
        self, signature: jws.CompactSignature, header: _Header, issuer: Issuer
    ) -> None:
        if header.alg not in issuer.algorithms:
            raise JwtVerificationError(f"`alg` is not one of {', '.join(issuer.algorithms)}")
        if header.jku and is_url(issuer.jwks) and header.jku != issuer.jwks:
            raise JwtVerificationError("`jku` is not the issuer's listed JWKS URL")
        keys = self._key_caches[issuer.jwks].find_keys(header.kid)
        if not keys:
            raise JwtVerificationError("`kid` is not among the issuer's keys")
        for key in keys:
            try:
                if jws.validate_compact(signature, key, registry=self._registries[issuer]):
                    return
            except JOSE_ERRORS:
                continue
        raise JwtVerificationError("the signature is wrong, or the key's `use` or `alg` forbids it")


def _validate_lifetime(claims: _Claims) -> float:
    """Returns the seconds until the token expires. Raises if it is not currently valid."""
    now = time.time()
    if claims.exp + CLOCK_SKEW_SECONDS <= now:
        raise JwtVerificationError("`exp` has passed")
    if max(claims.iat, claims.nbf) - CLOCK_SKEW_SECONDS > now:
        raise JwtVerificationError("`iat` or `nbf` is in the future")
    if claims.exp - CLOCK_SKEW_SECONDS > now + MAX_LIFETIME_SECONDS:
        raise JwtVerificationError(f"`exp` exceeds MAX_LIFETIME_SECONDS={MAX_LIFETIME_SECONDS}")
    return claims.exp + CLOCK_SKEW_SECONDS - now
