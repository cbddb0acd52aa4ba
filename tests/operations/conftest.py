"""The services of docker-compose.yml, run as plain processes on loopback."""

import json
import os
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests
from werkzeug import Response

from tests.support.jwts import JwtIssuer
from tests.support.postgres import start_postgres
from tests.support.processes import (
    COMMAND,
    ROOT,
    find_program,
    reserve_port,
    start_process,
    wait_until,
)
from tests.support.scripted_server import start_scripted_server

PASSWORDS = {"REDIS_PASSWORD": "planted1redis", "POSTGRES_PASSWORD": "planted2postgres"}


@pytest.fixture(scope="session")
def run_compose_config(tmp_path_factory):
    """Runs `docker-compose config` in an empty directory, so that no .env file applies."""
    directory = tmp_path_factory.mktemp("compose")

    def run_config(**variables):
        options = [
            "-f",
            ROOT / "docker-compose.yml",
            "--project-directory",
            directory,
            "--profile=*",
        ]
        return subprocess.run(
            [find_program("docker-compose", "compose"), *options, "config", "--format", "json"],
            env={"PATH": os.environ["PATH"], "HOME": str(directory)} | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run_config


@pytest.fixture(scope="session")
def services(run_compose_config):
    result = run_compose_config(**PASSWORDS)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def echo_request_in_error(request):
    """Responds with a 500 whose body repeats the request's URL and token."""
    if request.path == "/metadata":
        return Response('{"resourceType": "CapabilityStatement", "fhirVersion": "4.0.1"}')
    issue = {"severity": "error", "diagnostics": f"{request.url} {request.authorization}"}
    return Response(json.dumps({"resourceType": "OperationOutcome", "issue": [issue]}), 500)


@pytest.fixture(scope="module")
def stack(services, tmp_path_factory):
    directory = tmp_path_factory.mktemp("stack")
    (directory / "site").mkdir()
    redis_port, web_port, ehr = reserve_port(), reserve_port(), JwtIssuer(directory)
    url = f"http://127.0.0.1:{web_port}"
    with ExitStack() as exit_stack:
        postgres = exit_stack.enter_context(start_postgres())
        fhir = exit_stack.enter_context(start_scripted_server(echo_request_in_error))
        local_values = {
            "redis:6379": f"127.0.0.1:{redis_port}",
            "postgres:5432/cds": postgres.create_database().partition("@")[2],
            "/site": str(directory / "site"),
            "/tmp/": f"{directory}/",
            "0.0.0.0": "127.0.0.1",
            "8000": str(web_port),
        }

        def localize_value(text):
            match = next(
                (container_value for container_value in local_values if container_value in text),
                None,
            )
            return text.replace(match, local_values[match]) if match else text

        def build_environment(name):
            dot_env = {"CDS_FHIR_SERVERS": fhir, "CDS_WORKER_WAIT_SECONDS": "3"}
            dot_env |= {"CDS_DATABASE_WAIT_SECONDS": "10"} | ehr.build_environment(url)
            dot_env |= {"CDS_BATCH_PATIENCE_SECONDS": "60"}
            return dot_env | {
                key: localize_value(value) for key, value in services[name]["environment"].items()
            }

        def start_service(name, port=None):
            command = [*COMMAND, *map(localize_value, services[name]["command"])]
            log = directory / f"{name}.log"
            return exit_stack.enter_context(
                start_process(command, log, port, directory, **build_environment(name))
            )

        redis_program, *options = services["redis"]["command"]
        redis = [find_program(redis_program), *options, "--bind", "127.0.0.1", "--port", redis_port]
        exit_stack.enter_context(
            start_process(redis, directory / "redis.log", redis_port, directory)
        )
        processes = {name: start_service(name) for name in ("hook-worker", "batch-worker")}
        processes["web"] = start_service("web", web_port)
        wait_until(lambda: requests.get(f"{url}/readyz?strict", timeout=60).ok, "the stack")

        def post_signed(path, **request_options):
            headers = request_options.pop("headers", None) or ehr.build_auth_headers(
                url + path.partition("?")[0]
            )
            return requests.post(url + path, headers=headers, timeout=60, **request_options)

        yield SimpleNamespace(
            directory=directory,
            url=url,
            fhir=fhir,
            ehr=ehr,
            post=post_signed,
            localize_value=localize_value,
            processes=processes,
            environment=build_environment("cli"),
            passwords=PASSWORDS.values(),
        )
