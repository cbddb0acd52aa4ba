"""Runs the current release on copies of stored data, through the command line and HTTP only."""

import csv
import json
import os
import re
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import requests
from joserfc import jwt
from joserfc.jwk import ECKey

from tests.support.processes import COMMAND, reserve_port, run_process, start_process, wait_until

DIRECTORY = Path(__file__).parent
STORED = DIRECTORY / "stored/356fbd3"
PUBLIC_URL = "https://cds.example.org"

# A few hours after each set of files was written, and on the same day in the site's time zone.
ANONYMOUS_TIMESTAMP = datetime.fromisoformat("2027-01-06T12:00Z").timestamp()
AUTHENTICATED_TIMESTAMP = datetime.fromisoformat("2027-01-08T12:00Z").timestamp()

NORTH_ISSUER = {"iss": "https://north.example.org/fhir"}
SOUTH_ISSUER = {"iss": "https://vendor.example.org", "tenant": "south"}


def read_json(path):
    return json.loads(path.read_bytes())


def read_ndjson(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def select_fields(actual, expected):
    """Returns `actual` without the keys that `expected` lacks: a release may add fields."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: select_fields(actual[key], expected[key]) for key in expected if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return [select_fields(*pair) for pair in zip(actual, expected, strict=True)]
    return actual


@dataclass(frozen=True)
class Installation:
    """A working directory, an overlay in it, a database, and the time at which processes start."""

    directory: Path
    site: str = "site"
    database_url: str = "sqlite:///cds.db"
    timestamp: float = AUTHENTICATED_TIMESTAMP

    @property
    def variables(self):
        import_paths = filter(None, [str(DIRECTORY / "clock"), os.environ.get("PYTHONPATH")])
        return {
            "CDS_SITE": self.site,
            "CDS_DATABASE_URL": self.database_url,
            "PYTHONPATH": os.pathsep.join(import_paths),
            "TEST_CLOCK_TIMESTAMP": str(self.timestamp),
        }

    def run_command(self, *arguments):
        """Runs `depression-cds`, which must exit with 0."""
        return self._run_process(*COMMAND, *arguments)

    def assess_chart(self, path, as_of):
        result = self.run_command("assess", path, "--as-of", as_of, "--format", "json")
        return json.loads(result.stdout)

    def export_csv(self, *arguments):
        """Returns the rows that the command writes to `--out`."""
        output_path = self.directory / f"{uuid.uuid4()}.csv"
        self.run_command(*arguments, "--out", output_path)
        return read_csv(output_path)

    def explain_cards(self, card_ids):
        result = self._run_process(sys.executable, "-P", DIRECTORY / "explain_cards.py", *card_ids)
        remainder, explanations = result.stdout, []
        while remainder := remainder.lstrip():
            explanation, end_index = json.JSONDecoder().raw_decode(remainder)
            explanations.append(explanation)
            remainder = remainder[end_index:]
        return explanations

    @contextmanager
    def start_server(self, *, authenticated):
        """Yields a `HookClient` once `serve` has opened the database."""
        port = reserve_port()
        arguments = [*COMMAND, "serve", "--port", port]
        # A database timeout on a busy machine would show a silenced card.
        variables = self.variables | {"CDS_DATABASE_WAIT_SECONDS": "10"}
        signing_key = None
        if authenticated:
            signing_key = ECKey.generate_key("P-384", auto_kid=True)
            trust_path = self._write_trust_file(signing_key)
            variables |= {"CDS_TRUST_FILE": str(trust_path), "CDS_PUBLIC_URL": PUBLIC_URL}
        else:
            arguments.append("--no-auth")
        with start_process(
            arguments, self.directory / "serve.log", port, self.directory, **variables
        ):
            base_url = f"http://127.0.0.1:{port}"
            wait_until(
                lambda: requests.get(f"{base_url}/readyz?strict", timeout=60).ok,
                "the database",
                timeout_seconds=30,
            )
            yield HookClient(self, base_url, signing_key)

    def _write_trust_file(self, signing_key):
        jwks = {"keys": [signing_key.as_dict(private=False)]}
        (self.directory / "jwks.json").write_text(json.dumps(jwks))
        issuers = [issuer | {"jwks": "jwks.json"} for issuer in (NORTH_ISSUER, SOUTH_ISSUER)]
        trust_path = self.directory / "trust.yaml"
        trust_path.write_text(json.dumps({"issuers": issuers}))
        return trust_path

    def _run_process(self, *arguments):
        result = run_process(*arguments, cwd=self.directory, **self.variables)
        assert result.returncode == 0, result.stderr
        return result


@dataclass(frozen=True)
class HookClient:
    installation: Installation
    base_url: str
    signing_key: ECKey | None

    def get_cards(self, request, issuer=None):
        body = request | {"hookInstance": str(uuid.uuid4())}
        path = f"/cds-services/depression-{request['hook']}"
        return self.post_json(path, body, issuer).json()["cards"]

    def post_json(self, path, body, issuer=None):
        headers = {"Authorization": f"Bearer {self._sign_token(path, issuer)}"} if issuer else {}
        response = requests.post(self.base_url + path, json=body, headers=headers, timeout=60)
        assert response.status_code == 200, response.text
        return response

    def _sign_token(self, path, issuer):
        issued_at = int(self.installation.timestamp)
        claims = issuer | {
            "aud": PUBLIC_URL + path,
            "iat": issued_at,
            "exp": issued_at + 1800,
            "jti": str(uuid.uuid4()),
        }
        header = {"alg": "ES384", "kid": self.signing_key.kid}
        return jwt.encode(header, claims, self.signing_key, algorithms=["ES384"])


def get_finding_codes(cards):
    return [card["source"]["topic"]["code"] for card in cards]


def get_model_status(installation, model_id):
    """Returns the rest of the line that `models list` prints for `model_id`."""
    listing = installation.run_command("models", "list").stdout
    (status,) = re.findall(rf"^{re.escape(model_id)} +(.*)$", listing, re.MULTILINE)
    return status
