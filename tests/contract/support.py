"""Runs the installed `depression-cds` command, and calls a `serve` process over HTTP."""

import csv
import json
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import requests

from tests.support.jwts import JwtIssuer
from tests.support.processes import (
    reserve_port,
    run_process,
    start_process,
    start_redis_server,
    wait_until,
)
from tests.support.scripted_server import start_scripted_server

__all__ = ["JwtIssuer", "start_scripted_server", "wait_until"]

EXECUTABLE = Path(sys.executable).with_name("depression-cds")
TIMEOUT_SECONDS = 120
# A loaded test host can exceed the default timeouts.
LONG_TIMEOUTS = {"CDS_DATABASE_WAIT_SECONDS": "30", "CDS_FHIR_DEADLINE_SECONDS": "30"}


def run_command(*arguments, expected_status=0, **options):
    result = run_process(EXECUTABLE, *arguments, **options)
    assert result.returncode == expected_status, result.stdout + result.stderr
    return result


def start_command(*arguments, log_file, port=None, **settings):
    return start_process([EXECUTABLE, *arguments], log_file, port, **settings)


@contextmanager
def start_redis(directory):
    """Yields the value for CDS_BROKER_URL."""
    port = reserve_port()
    with start_redis_server(directory, port):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def start_service(directory, *options, issuer=None, command="serve", **settings):
    """Yields a ServiceClient. `issuer` signs its requests; `settings` must trust that issuer."""
    port, log_file = reserve_port(), directory / "service.log"
    # The process is killed, so its temporary files must be in a directory that pytest removes.
    paths = {"CDS_DATABASE_URL": f"sqlite:///{directory / 'cds.db'}", "TMPDIR": directory}
    settings = LONG_TIMEOUTS | paths | settings
    arguments = [command, "--port", port, *options]
    with start_command(*arguments, log_file=log_file, port=port, **settings):
        yield ServiceClient(f"http://127.0.0.1:{port}", log_file, issuer, settings)


def get_issuer_settings(issuer):
    return {"CDS_ISSUER": issuer.iss, "CDS_ISSUER_JWKS": issuer.jwks_file}


class ServiceClient:
    def __init__(self, url, log_file, issuer, settings):
        self.url, self.log_file, self.issuer, self.settings = url, log_file, issuer, settings
        self.public_url = settings.get("CDS_PUBLIC_URL", url)

    def send_request(self, method, path, body=None, *, signed=True, headers=None, **options):
        if signed and self.issuer:
            headers = self.issuer.build_auth_headers(self.public_url + urlsplit(path).path) | (
                headers or {}
            )
        return requests.request(
            method,
            self.url + path,
            json=body,
            headers=headers,
            allow_redirects=False,
            timeout=TIMEOUT_SECONDS,
            **options,
        )

    def get_json(self, path, body=None):
        """Sends a GET or, with `body`, a POST, which must succeed."""
        response = self.send_request("GET" if body is None else "POST", path, body)
        assert response.status_code == 200, response.text
        return response.json()

    def call_hook(self, body, **options):
        return self.send_request(
            "POST", f"/cds-services/depression-{body['hook']}", body, **options
        )

    def get_cards(self, body):
        """Returns the cards by finding code."""
        cards = self.get_json(f"/cds-services/depression-{body['hook']}", body)["cards"]
        return {card["source"]["topic"]["code"]: card for card in cards}

    def send_feedback(self, card, outcome, **fields):
        timestamp = datetime.now(UTC).isoformat()
        item = {"card": card["uuid"], "outcome": outcome, "outcomeTimestamp": timestamp} | fields
        path = "/cds-services/depression-patient-view/feedback"
        return self.send_request("POST", path, {"feedback": [item]})

    def start_launch(self, fhir_base):
        """Returns the authorization request's parameters, and the launch response's cookies."""
        query = {"iss": fhir_base, "launch": "launch-1"}
        response = self.send_request("GET", "/smart/launch", params=query, signed=False)
        assert response.is_redirect, response.text
        parameters = dict(parse_qsl(urlsplit(response.headers["Location"]).query))
        return parameters, response.cookies.get_dict()

    def complete_launch(self, fhir_base):
        """Returns the response of the redirect URI."""
        parameters, cookies = self.start_launch(fhir_base)
        query = {"state": parameters["state"], "code": "code-1"}
        return self.send_request(
            "GET", "/smart/callback", params=query, cookies=cookies, signed=False
        )

    def read_log(self):
        complete_lines = self.log_file.read_text().split("\n")[:-1]
        return [json.loads(line) for line in complete_lines if line.startswith("{")]

    def wait_for_log_record(self, **fields):
        def find_record():
            matches = (record for record in self.read_log() if fields.items() <= record.items())
            return next(matches, None)

        return wait_until(find_record, f"a log record with {fields}", timeout_seconds=15)


def write_files(directory, texts_by_path):
    for relative_path, text in texts_by_path.items():
        (directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        (directory / relative_path).write_text(text)
    return directory


def read_json(path):
    return json.loads(path.read_bytes())


def read_csv(path):
    """Returns the column names and the rows."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        return list(reader.fieldnames), list(reader)


def write_csv(path, rows, delimiter=","):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def select_fields(record, names):
    """Returns only the fields in `names`, so that a comparison allows additional fields."""
    return {name: record[name] for name in names}
