"""The SMART client repeats a write only after a 401, and only once."""

import json
import time
from unittest.mock import Mock

import pytest
from werkzeug import Response

from cds_service.application.smart.ehr_client import SmartEhrClient
from cds_service.application.smart.sessions import LaunchContext, SmartSession
from cds_service.auth.smart_discovery import SmartConfiguration
from cds_service.auth.smart_oauth import LaunchGrant, LaunchTokens
from cds_service.http.transport import FetchError
from cds_service.web.settings import WebSettings
from tests.support.scripted_server import start_scripted_server

OBSERVATION = {"resourceType": "Observation", "identifier": [{"system": "urn:a", "value": "1"}]}


@pytest.fixture
def request_log():
    """The bearer token of each write, and "refresh" for each token request, in order."""
    return []


@pytest.fixture
def write_observation(content, request_log):
    def write_with_responses(statuses, refresh_token="refresh-token", expires_in_seconds=3600):
        remaining_statuses = iter(statuses)

        def handle_request(request):
            if request.path == "/token":
                request_log.append("refresh")
                body = json.dumps({"access_token": "new", "token_type": "Bearer"})
                return Response(body, mimetype="application/json")
            request_log.append(request.authorization.token)
            return Response(None, next(remaining_statuses), {"Location": "Observation/1"})

        with start_scripted_server(handle_request) as origin:
            tokens = LaunchTokens("old", time.time() + expires_in_seconds, refresh_token)
            grant = LaunchGrant(origin, SmartConfiguration(origin, f"{origin}/token"), tokens)
            session = SmartSession("id", Mock(), LaunchContext("p", None), time.time(), grant)
            client = SmartEhrClient(session, content, WebSettings(no_auth=True), ())
            return client.create_resource(OBSERVATION)

    return write_with_responses


def test_a_write_is_repeated_with_a_new_token_after_a_401(write_observation, request_log):
    assert write_observation([401, 201]) == "Observation/1"
    assert request_log == ["old", "refresh", "new"]


def test_a_write_is_not_repeated_after_a_second_401(write_observation, request_log):
    with pytest.raises(FetchError):
        write_observation([401, 401, 201])
    assert request_log == ["old", "refresh", "new"]


@pytest.mark.parametrize("status", [400, 403, 408, 429, 500, 502, 503, 504])
def test_a_write_is_not_repeated_after_any_other_status(write_observation, request_log, status):
    with pytest.raises(FetchError):
        write_observation([status, 201])
    assert request_log == ["old"]


@pytest.mark.parametrize(
    ("token_options", "expected_log"),
    [
        pytest.param({"refresh_token": None}, ["old"], id="no refresh token"),
        pytest.param({"expires_in_seconds": 1}, ["refresh", "new"], id="already refreshed"),
    ],
)
def test_a_401_is_final_if_a_refresh_cannot_help(
    write_observation, request_log, token_options, expected_log
):
    with pytest.raises(FetchError, match="permission has expired"):
        write_observation([401, 201], **token_options)
    assert request_log == expected_log
