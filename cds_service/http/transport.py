"""Sends one HTTP request with time and size limits, no redirects and no cookies."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies

from cds_service.domain.errors import InputError
from cds_service.http.retry import retry_once
from cds_service.settings import is_loopback, validate_secure_url

MAX_CONNECTION_COUNT = 64
MAX_RESPONSE_BYTES = 32 * 2**20
RequestBody = bytes | Mapping[str, str] | None

_session = requests.Session()
# The session is shared by all patients and users, so it keeps no cookies and ignores ~/.netrc.
_session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
_session.trust_env = False
for _scheme in ("http://", "https://"):
    _session.mount(_scheme, HTTPAdapter(pool_maxsize=MAX_CONNECTION_COUNT))


class FetchError(Exception):
    """A failed request. The message is safe to show and log: it has no URL, token or body text."""

    def __init__(self, message: str, status: int | None = None, issue: str = "") -> None:
        super().__init__(message)
        self.status, self.issue = status, issue


@dataclass(frozen=True)
class HttpResponse:
    status: int
    location: str | None = field(repr=False)
    body: bytes = field(repr=False)


def is_unauthorized(error: BaseException) -> bool:
    return isinstance(error, FetchError) and error.status == 401


def get_origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def is_under_base(url: str, base: str) -> bool:
    try:
        parts, is_same_origin = urlsplit(url), get_origin(url) == get_origin(base)
    except ValueError:
        return False
    path = unquote(parts.path).replace("\\", "/")
    # Java servers interpret the segment `..;x` as `..`.
    has_parent_segment = any(segment.partition(";")[0] == ".." for segment in path.split("/"))
    is_unambiguous = (
        url.isprintable() and "@" not in parts.netloc and "\\" not in url and not has_parent_segment
    )
    return (
        is_unambiguous and is_same_origin and f"{parts.path}/".startswith(f"{urlsplit(base).path}/")
    )


def is_same_base(first_url: str, second_url: str) -> bool:
    first_url, second_url = first_url.rstrip("/"), second_url.rstrip("/")
    return is_under_base(first_url, second_url) and is_under_base(second_url, first_url)


def is_permitted_url(url: str, base: str) -> bool:
    """Checks a `url` that the server at `base` supplied: HTTPS, and loopback only if `base` is."""
    try:
        host = urlsplit(validate_secure_url(url)).hostname
    except ValueError:
        return False
    return not is_loopback(host or "") or is_loopback(urlsplit(base).hostname or "")


@cache
def _get_proxies(scheme: str, host: str | None, port: int) -> dict[str, str]:
    """Returns no proxies for loopback, where plain HTTP would expose the token to the proxy."""
    return {} if is_loopback(host or "") else get_environ_proxies(f"{scheme}://{host}:{port}")


def get_ca_bundle() -> str | bool:
    path = os.environ.get("REQUESTS_CA_BUNDLE")
    if path and not os.access(path, os.R_OK):
        raise InputError(f"REQUESTS_CA_BUNDLE: cannot read {path}.")
    return path or True


def send_request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    timeout_seconds: float,
    body: RequestBody = None,
) -> requests.Response:
    """Returns the response with its body unread. `Location` is in `response.raw.headers`."""
    return _session.request(
        method,
        url,
        data=body,
        headers=headers,
        timeout=timeout_seconds,
        verify=get_ca_bundle(),
        proxies=_get_proxies(*get_origin(url)),
        allow_redirects=False,
        stream=True,
        hooks={"response": _hide_redirect},
    )


def fetch_response(
    server_name: str,
    url: str,
    deadline: float,
    headers: Mapping[str, str],
    body: RequestBody = None,
) -> HttpResponse:
    """Sends a GET, or a POST if `body` is given, and reads the response by `deadline`.

    `deadline` is on the monotonic clock. `server_name` is used in FetchError messages. Only a GET
    is retried after a dropped connection.
    """
    timeout_error = FetchError(f"{server_name} did not answer in time")

    def attempt_request() -> requests.Response:
        if (remaining_seconds := deadline - time.monotonic()) <= 0:
            raise timeout_error
        return send_request(
            "GET" if body is None else "POST", url, headers, remaining_seconds, body
        )

    try:
        if body is None:
            response = retry_once(attempt_request, _is_dropped_connection)
        else:
            response = attempt_request()
        with response:
            response_body = bytearray()
            # read1 returns as soon as any bytes arrive, so a slow stream cannot exceed `deadline`.
            while chunk := response.raw.read1(2**16, decode_content=True):
                response_body += chunk
                if time.monotonic() > deadline:
                    raise timeout_error
                if len(response_body) > MAX_RESPONSE_BYTES:
                    raise FetchError(f"the answer from {server_name} is too large")
            return HttpResponse(
                response.status_code, response.raw.headers.get("Location"), bytes(response_body)
            )
    except requests.Timeout, urllib3.exceptions.TimeoutError:
        raise timeout_error from None
    except requests.exceptions.SSLError:
        raise FetchError(f"the TLS certificate of {server_name} could not be verified") from None
    except InputError as error:
        raise FetchError(str(error).rstrip(".")) from None
    except requests.RequestException, urllib3.exceptions.HTTPError, ValueError:
        raise FetchError(f"{server_name} could not be reached") from None


def _is_dropped_connection(error: BaseException) -> bool:
    """Detects a keep-alive connection that a server or firewall closed while it was idle."""
    if not isinstance(error, requests.ConnectionError):
        return False
    return isinstance(error.args[0], urllib3.exceptions.ProtocolError)


def _hide_redirect(response: requests.Response, **_: object) -> None:
    """Removes `Location`, or requests reads a redirect's whole body even without following it."""
    response.headers.pop("Location", None)
