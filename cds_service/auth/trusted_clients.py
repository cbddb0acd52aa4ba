"""Loads the trusted JWT issuers, and the Backend Services registration for each FHIR server."""

from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from cds_service.domain.errors import InputError
from cds_service.http.transport import is_same_base, is_under_base
from cds_service.settings import (
    BaseUrl,
    SecureUrl,
    Settings,
    describe_validation_error,
    validate_secure_url,
)

Algorithm = Literal["ES256", "ES384", "ES512", "RS256", "RS384", "RS512"]


def is_url(source: str) -> bool:
    return "://" in source


def _validate_key_source(source: str) -> str:
    return validate_secure_url(source) if is_url(source) else source


class _TrustModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Issuer(_TrustModel):
    iss: str = Field(min_length=1)
    jwks: Annotated[str, AfterValidator(_validate_key_source)]
    """The URL or file of its public keys."""
    fhir_servers: tuple[BaseUrl, ...] = ()
    tenant: str | None = None
    algorithms: tuple[Algorithm, ...] = Field(default=("ES384", "RS384"), min_length=1)


class BackendRegistration(_TrustModel):
    fhir_server: BaseUrl
    client_id: str
    token_url: SecureUrl | None = None
    scope: str | None = None


class TrustConfiguration(_TrustModel):
    issuers: tuple[Issuer, ...] = ()
    backends: tuple[BackendRegistration, ...] = ()


def load_trust(settings: Settings) -> TrustConfiguration:
    file_trust = (
        _read_trust_file(settings.trust_file) if settings.trust_file else TrustConfiguration()
    )
    trust = TrustConfiguration(
        issuers=(*_build_issuers_from_settings(settings, file_trust), *file_trust.issuers),
        backends=(*_build_backends_from_settings(settings), *file_trust.backends),
    )
    _validate_trust(trust, settings)
    return trust


def _read_trust_file(path: Path) -> TrustConfiguration:
    try:
        trust = TrustConfiguration.model_validate(yaml.safe_load(path.read_bytes()) or {})
    except OSError as error:
        raise InputError(f"CDS_TRUST_FILE: cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}.") from None
    except ValidationError as error:
        location = ".".join(map(str, error.errors()[0]["loc"])) or "the top"
        raise InputError(f"{path}, at {location}: {describe_validation_error(error)}.") from None
    resolved_issuers = (
        issuer
        if is_url(issuer.jwks)
        else issuer.model_copy(update={"jwks": str(path.parent / issuer.jwks)})
        for issuer in trust.issuers
    )
    return TrustConfiguration(issuers=tuple(resolved_issuers), backends=trust.backends)


def _build_issuers_from_settings(
    settings: Settings, file_trust: TrustConfiguration
) -> list[Issuer]:
    if not (settings.issuer or settings.issuer_jwks):
        return []
    if not (settings.issuer and settings.issuer_jwks):
        raise InputError("Set both CDS_ISSUER and CDS_ISSUER_JWKS.")
    if file_trust.issuers:
        raise InputError(
            "CDS_ISSUER may use every FHIR server, so it must be the only issuer. "
            "Move it into CDS_TRUST_FILE."
        )
    try:
        servers = settings.fhir_servers
        return [Issuer(iss=settings.issuer, jwks=settings.issuer_jwks, fhir_servers=servers)]
    except ValidationError as error:
        raise InputError(f"CDS_ISSUER_JWKS: {describe_validation_error(error)}.") from None


def _build_backends_from_settings(settings: Settings) -> list[BackendRegistration]:
    if not settings.backend_client_id:
        return []
    if len(settings.fhir_servers) != 1:
        raise InputError(
            "CDS_BACKEND_CLIENT_ID needs exactly one base in CDS_FHIR_SERVERS. "
            "For several, list `backends` in CDS_TRUST_FILE."
        )
    backend = BackendRegistration(
        fhir_server=settings.fhir_servers[0],
        client_id=settings.backend_client_id,
        token_url=settings.backend_token_url,
        scope=settings.backend_scope,
    )
    return [backend]


def _validate_trust(trust: TrustConfiguration, settings: Settings) -> None:
    issuer_bases = [*issuer.fhir_servers for issuer in trust.issuers]
    for base in (*issuer_bases, *(backend.fhir_server for backend in trust.backends)):
        if not any(is_same_base(base, allowed_base) for allowed_base in settings.fhir_servers):
            raise InputError(f"CDS_TRUST_FILE names {base}. Add it to CDS_FHIR_SERVERS too.")
        for nested_base in settings.fhir_servers:
            if is_under_base(nested_base, base) and not is_same_base(nested_base, base):
                raise InputError(f"CDS_FHIR_SERVERS: {base} contains {nested_base}. Drop one.")
    names = [(issuer.iss, issuer.tenant) for issuer in trust.issuers]
    if duplicate_names := [name for name in names if names.count(name) > 1]:
        raise InputError(f"CDS_TRUST_FILE lists the issuer {duplicate_names[0][0]} twice.")
    if trust.backends and not settings.backend_key:
        raise InputError(
            "Backend Services needs CDS_BACKEND_KEY. "
            "Make one with `depression-cds keys create FILE`."
        )
