"""Every setting that a web process uses."""

from typing import Self

from pydantic import model_validator

from cds_service.auth.smart_settings import SmartSettings
from cds_service.http.transport import is_same_base
from cds_service.logs import LoggingSettings
from cds_service.settings import Settings
from cds_service.store.settings import CardLogSettings, StoreSettings


class WebSettings(SmartSettings, CardLogSettings, StoreSettings, LoggingSettings, Settings):
    """Loaded once, and passed wherever one of its base classes is expected."""

    @model_validator(mode="after")
    def _check_smart_client_servers(self) -> Self:
        for base in self.smart_clients:
            if not any(is_same_base(base, server) for server in self.fhir_servers):
                raise ValueError(
                    f"CDS_SMART_CLIENTS: {base} is not in CDS_FHIR_SERVERS, "
                    "so its client would not be used"
                )
        return self
