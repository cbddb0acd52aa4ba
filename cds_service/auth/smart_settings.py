"""The SMART app's settings, with its client registration at each EHR."""

from typing import Annotated, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_settings import NoDecode

from cds_service.auth.signing_keys import read_keys
from cds_service.http.transport import is_same_base
from cds_service.settings import CommaSeparated, EnvSettings, describe_validation_error

FrameAncestor = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^https?://(\*\.)?[\w.-]+(:\d+)?/?$")
]


class ClientRegistration(BaseModel):
    """The app's OAuth client at one EHR. With neither a secret nor a key, it is a public client."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    client_id: str
    client_secret: str | None = Field(default=None, repr=False)
    private_key_file: FilePath | None = None

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        if self.client_secret and self.private_key_file:
            raise ValueError("give client_secret or private_key_file, not both")
        if self.private_key_file:
            read_keys(self.private_key_file)
        return self


def _parse_clients(value: object) -> object:
    """Parses CDS_SMART_CLIENTS. An error names the invalid key but not its value, a secret."""
    if not isinstance(value, str):
        return value
    try:
        return TypeAdapter(dict[str, ClientRegistration]).validate_json(value)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        problem = describe_validation_error(error).rstrip(".")
        raise ValueError(": ".join((*map(str, location), problem))) from None


class SmartSettings(EnvSettings):
    smart_client_id: str = "depression-cds"
    smart_clients: Annotated[
        dict[str, ClientRegistration], NoDecode, BeforeValidator(_parse_clients)
    ] = {}
    """Keyed by FHIR base, so that one EHR's secret is never sent to another."""
    smart_frame_ancestors: Annotated[tuple[FrameAncestor, ...], NoDecode, CommaSeparated] = ()
    smart_session_minutes: float = Field(default=120, gt=0)
    smart_deadline_seconds: float = Field(default=15, gt=0)

    def get_registration(self, base: str) -> ClientRegistration:
        registrations = (
            registration
            for client_base, registration in self.smart_clients.items()
            if is_same_base(client_base, base)
        )
        return next(registrations, ClientRegistration(client_id=self.smart_client_id))
