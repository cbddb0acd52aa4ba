"""Validates the configuration before any web process starts, so that an error prints once."""

from cds_service.auth.issuer_keys import IssuerKeyCache
from cds_service.auth.signing_keys import read_keys
from cds_service.auth.trusted_clients import Issuer, is_url, load_trust
from cds_service.domain.errors import InputError
from cds_service.http.transport import FetchError, get_ca_bundle
from cds_service.settings import Settings, is_loopback
from cds_service.store.database import check_database_url
from cds_service.web.settings import WebSettings


def require_trusted_issuer(settings: Settings) -> None:
    if not (settings.no_auth or load_trust(settings).issuers):
        raise InputError(
            "No caller is trusted. Set CDS_ISSUER to the `iss` of your EHR's JWTs, and "
            "CDS_ISSUER_JWKS to the URL or file of its public keys; for several EHRs, set "
            "CDS_TRUST_FILE. To try the service on this machine only, pass --no-auth."
        )


def check_issuer_keys(issuer: Issuer) -> None:
    try:
        keys = IssuerKeyCache(issuer.jwks).fetch_keys()
    except FetchError as error:
        raise InputError(
            f"Cannot read the keys of {issuer.iss} at {issuer.jwks}: {error}."
        ) from None
    if not keys:
        raise InputError(
            f"{issuer.jwks} holds no usable key. "
            "Each needs a `kid`, and must be EC, or RSA of 2048 bits or more."
        )


def check_server_configuration(settings: WebSettings, host: str) -> None:
    if settings.no_auth and not is_loopback(host):
        raise InputError(
            f"--no-auth and CDS_NO_AUTH work on loopback only, not on {host}. "
            "Trust your EHR with CDS_ISSUER and CDS_ISSUER_JWKS instead."
        )
    require_trusted_issuer(settings)
    check_database_url(settings)
    get_ca_bundle()
    if not (settings.public_url or is_loopback(host)):
        raise InputError("Set CDS_PUBLIC_URL to the https:// address at which the EHR calls us.")
    # Only JWKS files are checked: one unreachable JWKS URL must not block the other issuers.
    for issuer in load_trust(settings).issuers:
        if not is_url(issuer.jwks):
            check_issuer_keys(issuer)
    if settings.backend_key:
        read_keys(settings.backend_key)
