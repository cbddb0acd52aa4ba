"""Downloads a Bulk Data export, or resumes an interrupted download."""

import re
import shutil
import time
from collections.abc import Callable, Collection
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Struct, json
from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from cds_service.atomic_files import write_private_file
from cds_service.auth.backend_services import find_token_provider
from cds_service.bulk_data import export_job
from cds_service.bulk_data.file_download import download_files, save_manifest
from cds_service.bulk_data.http_client import BulkError, BulkHttpClient, is_transient_error
from cds_service.bulk_data.manifests import DataLoss
from cds_service.bulk_data.questionnaire_responses import fetch_responses
from cds_service.bulk_data.referenced_resources import fetch_references
from cds_service.bulk_data.request_pool import OUTAGE_FAILURE_COUNT
from cds_service.bulk_data.scope_check import find_scope_losses
from cds_service.content.catalog import Content
from cds_service.domain.errors import InputError
from cds_service.domain.resource_types import SUPPLEMENTARY_TYPES
from cds_service.fhir.client.searches import list_readable_types
from cds_service.http.retry import compute_delay_seconds
from cds_service.http.transport import FetchError, is_same_base
from cds_service.settings import CommaSeparated, EnvSettings, Origin, Settings

_MAX_POLL_DELAY_SECONDS = 86_400
_MAX_EXPORT_AGE_SECONDS = 12 * 3600
_MAX_LISTED_FAILURES = 10
_RESPONSE_TYPE = "QuestionnaireResponse"
_RESUME_ADVICE = "Run the same command again to resume."
_REMEDY_BY_STATUS = {
    401: " Check CDS_BACKEND_CLIENT_ID and CDS_BACKEND_KEY.",
    403: " Check CDS_BACKEND_SCOPE, and that the client may export this group.",
    404: " Check the FHIR base and --group.",
    429: " Another export of this group may still be running.",
}


class BulkSettings(EnvSettings):
    bulk_wait_hours: float = Field(default=20, gt=0)
    bulk_origins: Annotated[tuple[Origin, ...], NoDecode, CommaSeparated] = ()
    bulk_type_filters: str = ""

    @field_validator("bulk_type_filters")
    @classmethod
    def _validate_type_filters(cls, text: str) -> str:
        for type_filter in text.split():
            is_search = re.fullmatch(r"[A-Z]\w+\?.+=.+", type_filter)
            if not is_search or re.search("_include|_revinclude|_sort", type_filter):
                raise ValueError(
                    "give searches such as Observation?category=survey, without _include or _sort"
                )
        return text


class DownloadedExport(NamedTuple):
    directory: Path
    """Holds the NDJSON files, including `error` and `deleted`, and a manifest for the scan."""
    problems: tuple[str, ...]
    """Messages for the report. Any message means that the export is partial."""


class _ExportRequest(Struct, frozen=True):
    base: str
    group: str | None
    types: tuple[str, ...]
    filters: tuple[str, ...]
    optional_types: frozenset[str] = frozenset()


class _DownloadState(Struct):
    """The stored format of `state.json`. `began`, `next_poll` and `ended` are Unix times."""

    request: _ExportRequest
    status_url: str = ""
    """Empty before the kick-off, and after the export is deleted from the server."""
    began: float = 0
    accepted_types: tuple[str, ...] = ()
    scope_losses: tuple[DataLoss, ...] = ()
    """Computed from the kick-off's token. A later token's scopes do not change the export."""
    next_poll: float = 0
    failed_before: bool = False
    problems: tuple[str, ...] | None = None
    """None until the download has finished."""
    ended: float = 0


def download_export(
    base: str,
    group: str | None,
    directory: Path,
    content: Content,
    settings: Settings,
    bulk_settings: BulkSettings,
    report_progress: Callable[[str], None],
    extra_types: Collection[str] = (),
) -> DownloadedExport:
    """Downloads an export into `directory`, which also stores the state needed to resume it.

    Raises InputError if the export cannot be completed in this run.
    """
    base = _find_allowed_base(base, settings)
    readable_types = tuple(dict.fromkeys((*list_readable_types(content), *sorted(extra_types))))
    token_provider = find_token_provider(
        base, settings, (*readable_types, "Group") if group else readable_types, SUPPLEMENTARY_TYPES
    )
    types = tuple(
        resource_type for resource_type in readable_types if resource_type != "Questionnaire"
    )
    # An unread Medication is reported on the chart of each order that references it.
    optional_types = frozenset({*SUPPLEMENTARY_TYPES, "Medication"}).difference(extra_types)
    filters = tuple(bulk_settings.bulk_type_filters.split())
    request = _ExportRequest(
        base, group and group.removeprefix("Group/"), types, filters, optional_types
    )
    http = BulkHttpClient(base, token_provider, bulk_settings.bulk_origins)
    timeout_seconds = bulk_settings.bulk_wait_hours * 3600
    return _ExportDownloader(
        http, request, directory, timeout_seconds, report_progress
    ).run_download()


def _find_allowed_base(base: str, settings: Settings) -> str:
    if re.search(r"[$?]|%24|/Group/", base):
        raise InputError("Give the FHIR base alone as SOURCE, and the group's id with --group.")
    for allowed_base in settings.fhir_servers:
        if is_same_base(base, allowed_base):
            return allowed_base
    raise InputError("SOURCE is not a server that may be contacted. List it in CDS_FHIR_SERVERS.")


class _ExportDownloader:
    def __init__(
        self,
        http: BulkHttpClient,
        request: _ExportRequest,
        directory: Path,
        timeout_seconds: float,
        report_progress: Callable[[str], None],
    ) -> None:
        self._http, self._request, self._report_progress = http, request, report_progress
        self._files_directory, self._state_path = directory / "files", directory / "state.json"
        self._deadline = time.time() + timeout_seconds
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._state = _DownloadState(request)
        if self._state_path.exists():
            self._state = json.decode(self._state_path.read_bytes(), type=_DownloadState)

    def run_download(self) -> DownloadedExport:
        # A timestamp before `stale_before` belongs to an earlier nightly run.
        stale_before = time.time() - _MAX_EXPORT_AGE_SECONDS
        if self._state.request != self._request or 0 < self._state.ended < stale_before:
            self._abandon_export()
        if self._state.problems is None:
            self._state.problems = self._download_resources(self._fetch_file_list())
            self._state.ended = time.time()
            self._save_state()
        self._release_export()
        problems = self._state.problems or ()
        if self._state.began < stale_before:
            request_time = f"{datetime.fromtimestamp(self._state.began):%Y-%m-%d at %H:%M}"
            problems += (
                f"The export was requested on {request_time}, and may hold nothing later.",
            )
        return DownloadedExport(self._files_directory, problems)

    def _save_state(self) -> None:
        write_private_file(self._state_path, json.encode(self._state))

    def _release_export(self) -> None:
        if self._state.status_url and self._state.request.base == self._request.base:
            export_job.delete_export(self._http, self._state.status_url, self._report_progress)
        self._state.status_url = ""
        self._save_state()

    def _abandon_export(self) -> None:
        self._release_export()
        self._state = _DownloadState(self._request)
        self._save_state()

    def _start_export(self) -> None:
        request = self._request
        shutil.rmtree(self._files_directory, ignore_errors=True)
        self._files_directory.mkdir(mode=0o700)
        try:
            scopes = self._http.fetch_scopes()
            types = [
                resource_type
                for resource_type in request.types
                if scopes.get_access(resource_type) != "none"
            ]
            if "Patient" not in types:
                raise BulkError("the access token has no scope for Patient", 403)
            url, accepted_types = export_job.start_export(
                self._http,
                request.group,
                types,
                request.optional_types & SUPPLEMENTARY_TYPES,
                request.filters,
                self._report_progress,
            )
        except FetchError as error:
            remedy = _REMEDY_BY_STATUS.get(error.status or 0, "")
            raise InputError(f"The export could not be started: {error}.{remedy}") from None
        losses = tuple(find_scope_losses(scopes, request.types, request.optional_types))
        self._state = _DownloadState(request, url, time.time(), accepted_types, losses)
        self._save_state()

    def _fetch_file_list(self) -> list[export_job.ExportFile]:
        is_resuming = bool(self._state.status_url)
        self._report_progress("Resuming the export." if is_resuming else "Starting the export.")
        if not is_resuming:
            self._start_export()
        try:
            return self._wait_for_completion()
        except FetchError as error:
            # These statuses do not mean that the export failed. Keep it: it may have taken days.
            if error.status in (None, 401, 403, 408, 502, 503, 504):
                message = f"The export's status is unknown: {error}."
                raise InputError(
                    f"{message}{_REMEDY_BY_STATUS.get(error.status or 0, '')} {_RESUME_ADVICE}"
                ) from None
            self._abandon_export()
            if is_resuming and error.status in (404, 410):
                self._report_progress("The server no longer has that export.")
                return self._fetch_file_list()
            raise InputError(
                f"The export failed: {error}. The next run starts a new one."
            ) from None

    def _wait_for_completion(self) -> list[export_job.ExportFile]:
        for attempt_index in count():
            if self._state.next_poll > self._deadline:
                break
            self._http.pause(max(self._state.next_poll - time.time(), 0))
            status = export_job.poll_export(self._http, self._state.status_url)
            if not isinstance(status, export_job.InProgressStatus):
                return status
            delay_seconds = min(
                compute_delay_seconds(attempt_index, status.retry_after_seconds),
                _MAX_POLL_DELAY_SECONDS,
            )
            self._state.next_poll = time.time() + delay_seconds
            self._save_state()
            progress_note = f" ({status.progress})" if status.progress else ""
            self._report_progress(f"Waiting {delay_seconds:,.0f} s for the export{progress_note}.")
        raise InputError(f"The export is not ready within CDS_BULK_WAIT_HOURS. {_RESUME_ADVICE}")

    def _download_resources(self, files: list[export_job.ExportFile]) -> tuple[str, ...]:
        if not files:
            self._abandon_export()
            raise InputError("The export is empty. Check --group, and the client's scopes.")
        # List no type as covered yet, in case an interrupted download is assessed.
        save_manifest(files, self._files_directory, (), self._state.scope_losses)
        failures = download_files(self._http, files, self._files_directory, self._report_progress)
        if any(error.status in (400, 401, 403, 404, 410) for error in failures.values()):
            # Signed URLs expire, and a new manifest may carry new signatures.
            files = self._fetch_file_list()
            failures = download_files(
                self._http, files, self._files_directory, self._report_progress
            )
        if failures:
            self._raise_unless_partial(list(failures.values()))
        problems = [
            f"{name} could not be downloaded: {reason}." for name, reason in failures.items()
        ]
        if len(problems) > _MAX_LISTED_FAILURES:
            problems[_MAX_LISTED_FAILURES:] = [
                f"Other files missing: {len(problems) - _MAX_LISTED_FAILURES:,}."
            ]
        types, losses = list(self._state.accepted_types), list(self._state.scope_losses)
        has_response_loss = any(loss.type == _RESPONSE_TYPE for loss in losses)
        if _RESPONSE_TYPE in self._request.types and not has_response_loss:
            search = fetch_responses(self._http, self._files_directory, self._report_progress)
            losses += search.losses
            if search.is_covered is not None:
                types = [type_name for type_name in types if type_name != _RESPONSE_TYPE]
            if search.is_covered:
                types.append(_RESPONSE_TYPE)
        losses += fetch_references(self._http, self._files_directory, self._report_progress)
        save_manifest(files, self._files_directory, types, losses)
        return (*problems, *(loss.message for loss in losses))

    def _raise_unless_partial(self, errors: list[FetchError]) -> None:
        """Raises InputError unless the run should continue without the files that failed.

        Outside an outage, transient failures stop only the first run. Otherwise one file could
        block the report indefinitely.
        """
        transient_count = sum(map(is_transient_error, errors))
        has_failed_before = self._state.failed_before
        has_no_files = not any(self._files_directory.iterdir())
        message = f"Files that could not be downloaded: {len(errors):,} ({errors[0]})."
        if has_no_files and all(error.status in (404, 410) for error in errors):
            self._abandon_export()
            raise InputError(f"{message} The next run starts a new export.")
        if (
            has_no_files
            or transient_count >= OUTAGE_FAILURE_COUNT
            or (transient_count and not has_failed_before)
        ):
            self._state.failed_before = True
            self._save_state()
            raise InputError(f"{message} {_RESUME_ADVICE}")
