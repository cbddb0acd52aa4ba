"""Calls the hooks as an EHR does."""

import re

import pytest
import requests
from flask import request, request_finished

from cds_service.web.app import create_app
from cds_service.web.settings import WebSettings
from tests.support.card_rules import assert_valid_cards


@request_finished.connect
def _check_cards(_, response):
    """Validates the hook responses of every Flask application in this process."""
    is_hook = request.method == "POST" and re.fullmatch("/cds-services/[^/]+", request.path)
    if is_hook and response.status_code == 200:
        try:
            assert_valid_cards(response.json)
        except Exception as error:
            # A BaseException, so that Flask does not convert it to a 500 response.
            raise pytest.fail.Exception(f"The cards break a rule: {response.json}") from error


def create_test_client(content=None, **settings):
    return create_app(WebSettings(**{"no_auth": True} | settings), content).test_client()


def post_hook(client, body):
    return client.post(f"/cds-services/depression-{body['hook']}", json=body)


def request_cards(client, body):
    """Posts the hook request `body`, and returns the cards by finding code."""
    response = post_hook(client, body)
    assert response.status_code == 200, response.text
    return {card["source"]["topic"]["code"]: card for card in response.json["cards"]}


def remove_prefetch(body, base_url):
    return {key: value for key, value in body.items() if key != "prefetch"} | {
        "fhirServer": base_url
    }


def prepare_fetching_call(server, chart, **settings):
    """Returns a test client that may read `server`, and a hook request without prefetch."""
    defaults = {"fhir_servers": server.base_url, "fhir_deadline_seconds": 30}
    return create_test_client(**defaults | settings), remove_prefetch(
        chart.build_hook_request(), server.base_url
    )


def put_resources(base_url, *resources):
    for resource in resources:
        url = f"{base_url}/{resource['resourceType']}/{resource['id']}"
        headers = {"Content-Type": "application/fhir+json"}
        response = requests.put(url, json=resource, headers=headers, timeout=30)
        assert response.ok, response.text
