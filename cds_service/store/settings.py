"""The settings of the database, the card log and overrides."""

from pydantic import Field

from cds_service.settings import DatabaseUrl, EnvSettings

DAY_SECONDS = 86_400


class StoreSettings(EnvSettings):
    database_url: DatabaseUrl | None = Field(default=None, repr=False)
    database_wait_seconds: float = Field(default=0.2, gt=0, le=600)


class CardLogSettings(EnvSettings):
    silent_mode: bool = False
    override_days: float = Field(default=30, ge=0, le=365)
    retention_days: float = Field(default=365, gt=0, le=36_500)
