"""Sends Bulk Data requests: restricts the token's origins, follows redirects, classifies errors."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from threading import Event
from urllib.parse import urljoin, urlsplit

import requests

from cds_service.auth.backend_services import BackendTokenProvider
from cds_service.auth.scopes import GrantedScopes
from cds_service.domain.errors import InputError
from cds_service.fhir.client.fhir_client import resolve_url
from cds_service.fhir.decoding import decode
from cds_service.fhir.resources import OperationOutcome
from cds_service.http.retry import parse_retry_after, retry_with_backoff
from cds_service.http.transport import FetchError, get_origin, is_permitted_url, send_request
from cds_service.json_decoding import DECODE_ERRORS

_SOCKET_TIMEOUT_SECONDS = 300
_MAX_REDIRECT_COUNT = 5
_FHIR_HEADERS = {"Accept": "application/fhir+json"}
_TRANSIENT_ISSUE_CODES = (
    "transient",
    "lock-error",
    "no-store",
    "exception",
    "timeout",
    "incomplete",
    "throttled",
)


class BulkError(FetchError):
    """A failed Bulk Data request, with the attributes of the `RequestFailure` protocol."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        is_transient: bool = False,
        retry_after_seconds: float | None = None,
        issue: str = "",
    ) -> None:
        super().__init__(message, status, issue)
        self.is_transient, self.retry_after_seconds = is_transient, retry_after_seconds


def is_transient_error(error: FetchError) -> bool:
    return isinstance(error, BulkError) and error.is_transient


class BulkHttpClient:
    def __init__(
        self, base: str, token_provider: BackendTokenProvider | None, extra_origins: Collection[str]
    ) -> None:
        self.base, self._token_provider = base, token_provider
        self._trusted_origins = {get_origin(url) for url in (base, *extra_origins)}
        self.stop_event = Event()

    def fetch_scopes(self) -> GrantedScopes:
        if self._token_provider:
            self._token_provider.get_token()
        return self.get_latest_scopes()

    def get_latest_scopes(self) -> GrantedScopes:
        return GrantedScopes.from_text(self._token_provider.scope if self._token_provider else None)

    def pause(self, seconds: float) -> None:
        """Sleeps for `seconds`. Raises BulkError as soon as `stop_event` is set."""
        if self.stop_event.wait(seconds):
            raise BulkError("the download was stopped")

    def fetch_fhir_json(self, location: str) -> bytes:
        """Returns the body of a FHIR read or search. `location` must be under the base."""
        url = resolve_url(self.base, location)
        return self.request_with_retries(url, _FHIR_HEADERS, lambda response: response.content)

    def request_with_retries[T](
        self,
        url: str,
        headers: Mapping[str, str],
        read_response: Callable[[requests.Response], T],
        method: str = "GET",
        with_token: bool = True,
        retry_statuses: Collection[int] | None = None,
    ) -> T:
        """Calls `request_once`, retrying transient failures or else only `retry_statuses`."""
        attempt_request = partial(
            self.request_once, url, headers, read_response, method, with_token
        )
        return retry_with_backoff(attempt_request, self.pause, retry_statuses)

    def request_once[T](
        self,
        url: str,
        headers: Mapping[str, str],
        read_response: Callable[[requests.Response], T],
        method: str = "GET",
        with_token: bool = True,
    ) -> T:
        """Returns `read_response` applied to a 2xx response. Raises BulkError on any failure."""
        try:
            self._check_url(url)
            if with_token and self._token_provider and get_origin(url) not in self._trusted_origins:
                raise BulkError(
                    f"the server requires the access token at {urlsplit(url).netloc[:100]}; "
                    "to allow that, list its origin in CDS_BULK_ORIGINS"
                )
            for _ in range(_MAX_REDIRECT_COUNT + 1):
                with self._send_request(method, url, headers, with_token) as response:
                    location = response.raw.headers.get("Location")
                    if response.status_code < 300:
                        return read_response(response)
                    if not location:
                        raise _build_response_error(response)
                previous_url, url = url, urljoin(url, location)
                self._check_url(url)
                with_token &= get_origin(url) == get_origin(previous_url)
        except requests.exceptions.SSLError:
            raise BulkError("the server's TLS certificate could not be verified") from None
        except InputError, BulkError:
            raise
        except FetchError as error:  # from the token endpoint
            raise BulkError(str(error), is_transient=True) from None
        except ValueError:
            raise BulkError("the server gave an address that is neither https nor usable") from None
        except requests.RequestException:
            raise BulkError("the connection to the server failed", is_transient=True) from None
        raise BulkError("the server redirects too many times")

    def _check_url(self, url: str) -> None:
        """Raises ValueError, which `request_once` converts, if `url` is not permitted."""
        if not is_permitted_url(url, self.base):
            raise ValueError

    def _send_request(
        self, method: str, url: str, headers: Mapping[str, str], with_token: bool
    ) -> requests.Response:
        def send_with_token(token: str | None) -> requests.Response:
            authorization = {"Authorization": f"Bearer {token}"} if token else {}
            response = send_request(
                method, url, {**headers, **authorization}, _SOCKET_TIMEOUT_SECONDS
            )
            if response.status_code >= 400:
                with response:
                    raise _build_response_error(response)
            return response

        if with_token and self._token_provider:
            return self._token_provider.send_with_token(send_with_token)
        return send_with_token(None)


def _build_response_error(response: requests.Response) -> BulkError:
    status = response.status_code
    try:
        issues = decode(next(response.iter_content(2**16), b""), OperationOutcome).issue
    except DECODE_ERRORS:
        issues = ()
    # Keep only values shaped like FHIR issue codes, because free text could name a patient.
    codes = [
        issue.code
        for issue in issues
        if issue.code.replace("-", "").isalpha() and len(issue.code) < 20
    ]
    has_transient_cause = (
        any(code in _TRANSIENT_ISSUE_CODES for code in codes) if codes else status >= 500
    )
    message = f"the server answered {status}" + (f" ({codes[0]})" if codes else "")
    is_transient = status in (408, 429, 502, 503, 504) or (
        has_transient_cause and status not in (401, 403, 404, 410)
    )
    return BulkError(
        message,
        status,
        is_transient,
        parse_retry_after(response.headers),
        codes[0] if codes else "",
    )
