"""The `doctor` checks of settings, issuers and the public URL.

They import `web`, which `onboarding`, the package with the other checks, must not.
"""

import os
import time
from collections.abc import Iterator

from cds_service.auth.smart_settings import SmartSettings
from cds_service.auth.trusted_clients import load_trust
from cds_service.bulk_data.download import BulkSettings
from cds_service.content.base import format_suggestion
from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.http.transport import FetchError, fetch_response
from cds_service.logs import LoggingSettings
from cds_service.onboarding.checks import CheckResult
from cds_service.population.runner import BatchSettings
from cds_service.settings import EnvSettings, Settings
from cds_service.store.settings import CardLogSettings, StoreSettings
from cds_service.web.settings import WebSettings
from cds_service.web.startup import check_issuer_keys, require_trusted_issuer

SETTINGS_CLASSES: tuple[type[EnvSettings], ...] = (
    Settings,
    LoggingSettings,
    StoreSettings,
    CardLogSettings,
    SmartSettings,
    BatchSettings,
    BulkSettings,
    WebSettings,
)
_TIMEOUT_SECONDS = 5


def get_setting_names() -> set[str]:
    fields = (*settings_class.model_fields for settings_class in SETTINGS_CLASSES)
    return {"CDS_SITE", *(f"CDS_{name.upper()}" for name in fields)}


def check_settings() -> Iterator[CheckResult]:
    known_names, problems = get_setting_names(), []
    for name in sorted(os.environ):
        if name.startswith("CDS_") and name not in known_names:
            problems.append(
                f"{name} is not a setting, and is ignored. {format_suggestion(name, known_names)}"
            )
    for settings_class in SETTINGS_CLASSES:
        try:
            settings_class.load()
        except InputError as error:
            problems.append(str(error))
    # WebSettings repeats an error of its base classes.
    yield from (CheckResult("FAIL", "Settings", problem) for problem in dict.fromkeys(problems))
    if not problems:
        yield CheckResult("ok", "Settings", "Every CDS_ variable is known and valid.")


def check_time_zone(content: Content) -> Iterator[CheckResult]:
    if content.site.time_zone:
        yield CheckResult("ok", "Time zone", f"Days are counted in {content.site.time_zone}.")
        return
    problem = "None is set, so an evening record sent in UTC can fall on the next day."
    remedy = "Set `site.time_zone` in the overlay to an IANA name, such as America/Chicago."
    yield CheckResult("note", "Time zone", f"{problem} {remedy}")


def check_callers(settings: Settings) -> Iterator[CheckResult]:
    require_trusted_issuer(settings)
    if settings.no_auth:
        yield CheckResult("note", "Callers", "CDS_NO_AUTH is on: only this machine is served.")
    for issuer in load_trust(settings).issuers:
        try:
            check_issuer_keys(issuer)
        except InputError as error:
            yield CheckResult("FAIL", "Callers", str(error))
        else:
            yield CheckResult("ok", "Callers", f"The keys of {issuer.iss} can be read.")


def check_public_url(url: str | None) -> Iterator[CheckResult]:
    if url is None:
        yield CheckResult("note", "Service", "Set CDS_PUBLIC_URL before an EHR elsewhere calls.")
        return
    try:
        response = fetch_response("it", f"{url}/healthz", time.monotonic() + _TIMEOUT_SECONDS, {})
        problem = None if b'"alive"' in response.body else f"it answered {response.status}"
    except FetchError as error:
        problem = str(error)
    if problem:
        # Only a note: the service may be stopped, or its URL may be unreachable from here.
        remedy = "Start `depression-cds serve`, and check the proxy."
        yield CheckResult("note", "Service", f"{url}/healthz: {problem}. {remedy}")
    else:
        yield CheckResult("ok", "Service", f"It answers at {url}.")
