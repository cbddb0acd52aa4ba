"""The service's settings, from `CDS_*` environment variables."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import SplitResult, parse_qs, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
lazy from redis import ConnectionPool, RedisError

from cds_service.domain.errors import InputError


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _split_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.port  # `urlsplit` validates the port only when it is read.
    except ValueError:
        # The ValueError's message may quote part of a password.
        raise ValueError("check the port, and percent-encode any password") from None
    return parts


def validate_secure_url(url: str) -> str:
    parts = _split_url(url)
    is_loopback_http = parts.scheme == "http" and is_loopback(parts.hostname or "")
    if not (is_loopback_http or (parts.scheme == "https" and parts.hostname)) or parts.port == 0:
        raise ValueError("use an https:// address, or http:// on loopback")
    if "@" in parts.netloc:
        raise ValueError("leave the user name and password out of the address")
    return url


def _validate_base_url(url: str) -> str:
    if "?" in url or "#" in url:
        raise ValueError("give the base address, without ? or #")
    return validate_secure_url(url.strip().rstrip("/"))


def _validate_origin(url: str) -> str:
    if urlsplit(url).path or "*" in url:
        raise ValueError("list each origin in full and without a path, as https://ehr.example.org")
    return url.lower().removesuffix(":443")


def _validate_broker_url(url: str) -> str:
    """Returns `url`, with certificate verification enabled by default for rediss://."""
    parts = _split_url(url)
    # An unescaped / ? or # ends the password, and libraries log the remainder as host or path.
    if "@" in parts.path + parts.query + parts.fragment:
        raise ValueError("percent-encode the password")
    if parts.scheme not in ("redis", "rediss") or not re.fullmatch(r"/?\d*", parts.path):
        raise ValueError("use redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS")
    if parts.query:
        _check_redis_options(url)
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in parse_qs(parts.query):
        # Without `ssl_cert_reqs`, Celery does not verify the server's certificate.
        return parts._replace(query=f"ssl_cert_reqs=required&{parts.query}").geturl().rstrip("&")
    return url


def _check_redis_options(url: str) -> None:
    try:
        # This constructs a Connection, but opens no socket.
        ConnectionPool.from_url(url).make_connection()
    except TypeError, ValueError, RedisError:
        raise ValueError(
            "an option after the ? is unknown to redis-py, or has a wrong value"
        ) from None


def _validate_database_url(url: str) -> str:
    """Rejects an unescaped @ in the password: SQLAlchemy would parse the remainder as the host."""
    if re.match(r"postgres[^:]*://[^:/]*:[^@]*@.*@", url):
        raise ValueError("write each @ in the password as %40")
    return url


def _split_on_commas(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [item.strip() for item in value.split(",") if item.strip()]


SecureUrl = Annotated[str, AfterValidator(validate_secure_url)]
BaseUrl = Annotated[str, AfterValidator(_validate_base_url)]
Origin = Annotated[BaseUrl, AfterValidator(_validate_origin)]
BrokerUrl = Annotated[str, AfterValidator(_validate_broker_url)]
DatabaseUrl = Annotated[str, AfterValidator(_validate_database_url)]
CommaSeparated = BeforeValidator(_split_on_commas)


def describe_validation_error(error: ValidationError) -> str:
    """Returns the first error's message, without pydantic's prefix or the invalid value."""
    return error.errors()[0]["msg"].removeprefix("Value error, ")


class EnvSettings(BaseSettings):
    """Each component declares its settings in a subclass, which only an entry point loads."""

    model_config = SettingsConfigDict(env_prefix="CDS_", env_ignore_empty=True, frozen=True)

    @classmethod
    def load(cls) -> Self:
        """Reads the environment. Raises InputError naming the first invalid variable."""
        try:
            return cls()
        except ValidationError as error:
            location = error.errors()[0]["loc"]
            prefix = f"CDS_{str(location[0]).upper()}: " if location else ""
            raise InputError(f"{prefix}{describe_validation_error(error)}.") from None


class Settings(EnvSettings):
    no_auth: bool = False
    broker_url: BrokerUrl | None = Field(default=None, repr=False)
    public_url: BaseUrl | None = None
    fhir_servers: Annotated[tuple[BaseUrl, ...], NoDecode, CommaSeparated] = ()
    fhir_deadline_seconds: float = Field(default=2.0, gt=0, le=600)
    observation_categories: Annotated[tuple[str, ...], NoDecode, CommaSeparated] = ()
    worker_wait_seconds: float = Field(default=0.1, gt=0)
    max_body_bytes: int = Field(default=32 * 2**20, gt=0)

    issuer: str | None = None
    issuer_jwks: str | None = None
    trust_file: Path | None = None
    open_discovery: bool = False
    cors_origins: Annotated[tuple[Origin, ...], NoDecode, CommaSeparated] = ()

    backend_key: Path | None = None
    backend_client_id: str | None = None
    backend_token_url: SecureUrl | None = None
    backend_scope: str | None = None
