"""The deployment that docker-compose.yml describes. No container is built or run."""

import base64
import json
import re
import signal
import subprocess
import sys
import threading
import zlib
from contextlib import contextmanager
from datetime import date

import psycopg
import pytest
import requests
from redis import Redis

from cds_service.demo.charts import SimulatedChart
from cds_service.demo.population import write_export
from tests.support.card_rules import assert_valid_cards
from tests.support.charts import build_perlis_chart
from tests.support.hooks import remove_prefetch
from tests.support.processes import ROOT, run_command, wait_until

HOOK_PATH = "/cds-services/depression-patient-view"
FAMILY_NAME, ANSWER, TOKEN, PATIENT_ID = "Quillfeather", "zebrawood", "tokenmarmalade", "mrn8675309"
# The card log keeps a hookInstance as it was sent.
NON_UUID_HOOK_INSTANCE = "visit-of-thistlewood"


@pytest.mark.parametrize("variable", ["REDIS_PASSWORD", "POSTGRES_PASSWORD"])
def test_no_password_has_a_default(run_compose_config, variable):
    result = run_compose_config(**{variable: "x"})

    assert result.returncode != 0
    assert "_PASSWORD" in result.stderr


def test_only_the_web_service_is_published_and_only_to_this_host(services):
    published_ports = {
        name: service["ports"] for name, service in services.items() if "ports" in service
    }

    assert [
        (name, port["host_ip"]) for name in published_ports for port in published_ports[name]
    ] == [("web", "127.0.0.1")]
    assert services["hapi"]["profiles"] == ["hapi"]


def test_the_image_runs_as_a_user_and_copies_only_what_exists():
    lines = [line.split() for line in (ROOT / "Dockerfile").read_text().splitlines() if line]
    copied_paths = [
        source
        for instruction, *arguments in lines
        if instruction == "COPY" and not arguments[0].startswith("--from")
        for source in arguments[:-1]
    ]
    ignore_patterns = (ROOT / ".dockerignore").read_text().split()

    assert [line[1] for line in lines if line[0] == "USER"] == ["10001"]
    assert "cds_service" in copied_paths
    assert [
        name
        for name in copied_paths
        if not (ROOT / name).exists() or f"!{name}" not in ignore_patterns
    ] == []


def test_the_stack_returns_cards_scored_by_a_worker(stack, services):
    response = stack.post(HOOK_PATH, json=build_perlis_chart(date.today()).build_hook_request())

    assert_valid_cards(response.json())
    assert "22 in 100" in response.text
    assert response.headers["X-Scored-By"] == "worker"
    health_check = map(stack.localize_value, services["web"]["healthcheck"]["test"][2:])
    subprocess.run([sys.executable, *health_check], check=True, timeout=60)


def test_the_stack_runs_a_batch_job_and_passes_doctor(stack):
    export, output_directory = stack.directory / "export", stack.directory / "output"
    write_export(export, patient_count=20, seed=1, as_of=date.today())

    population_run = run_command(
        "population", export, "--out", output_directory, **stack.environment
    )
    doctor_run = run_command("doctor", **stack.environment)

    assert "Patients assessed: 20" in population_run.stdout, population_run.stderr
    assert doctor_run.returncode == 0, doctor_run.stdout + doctor_run.stderr
    passed_subjects = {
        line[6:20].strip() for line in doctor_run.stdout.splitlines() if line.startswith("ok")
    }
    assert passed_subjects >= {
        "Callers",
        "FHIR server",
        "Database",
        "Hook workers",
        "Batch workers",
        "Service",
    }
    assert not any(password in doctor_run.stdout for password in stack.passwords)


def test_a_worker_with_the_wrong_password_exits_with_an_error_message(stack):
    wrong_password_url = stack.environment["CDS_BROKER_URL"].replace("@", "x@")
    result = run_command("worker", **stack.environment | {"CDS_BROKER_URL": wrong_password_url})

    assert (result.returncode, "refuses the password" in result.stderr) == (2, True)


@contextmanager
def capture_redis_commands(url):
    """Yields a list of the commands that Redis receives, with Celery's message bodies decoded."""
    redis, commands = Redis.from_url(url), []
    with redis.monitor() as monitor:

        def record_commands():
            while "end of test" not in (command := monitor.next_command()["command"]):
                bodies = re.findall(r'"body": "([^"]+)"', command)
                commands.extend([command, *(base64.b64decode(body).decode() for body in bodies)])

        listener = threading.Thread(target=record_commands, daemon=True)
        listener.start()
        yield commands
        redis.echo("end of test")
        listener.join(60)
        assert not listener.is_alive()


def dump_database(url):
    with psycopg.connect(url) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        rows = [connection.execute(f'TABLE "{name}"').fetchall() for (name,) in tables]
        compressed_rows = connection.execute("SELECT inputs FROM calls WHERE inputs IS NOT NULL")
        return str([rows, [zlib.decompress(inputs) for (inputs,) in compressed_rows]])


def send_valid_and_invalid_requests(stack):
    """Returns the JWTs that were sent, and a call's hookInstance."""
    chart = SimulatedChart(date.today(), PATIENT_ID, name=f"Ann {FAMILY_NAME}")
    chart.add_condition("F33.1", days_ago=30).add_phq9(19, days_ago=2, item9=2).add_observation(
        "44260-8", ANSWER, days_ago=1
    )
    chart.add_answers({"phq-9.1": ANSWER}, days_ago=1).add_observation(
        "44261-6", 7, days_ago=1, effectiveDateTime=ANSWER
    )
    chart.add_observation("44261-6", None, days_ago=1, valueQuantity=ANSWER)
    for index, resource in enumerate(chart.resources):
        resource["id"] = f"r{index}"  # resource ids reach Redis, and by default hold the patient id
    call = chart.build_hook_request() | {"fhirAuthorization": {"access_token": TOKEN}}
    call_without_prefetch, jwts = remove_prefetch(call, stack.fhir), []

    def send_request(status, path, claims=None, **request_options):
        headers = stack.ehr.build_auth_headers(stack.url + path.partition("?")[0], **(claims or {}))
        jwts.append(headers["Authorization"].rpartition(".")[2])
        response = stack.post(path, headers=headers, **request_options)
        assert response.status_code == status, response.text
        return response

    card = send_request(200, HOOK_PATH, json=call).json()["cards"][0]
    send_request(200, HOOK_PATH, json=call | {"hookInstance": NON_UUID_HOOK_INSTANCE})
    send_request(412, HOOK_PATH, json=call_without_prefetch)
    send_request(
        412,
        HOOK_PATH,
        json=call_without_prefetch | {"fhirServer": f"{stack.fhir}/../{FAMILY_NAME}"},
    )
    send_request(400, HOOK_PATH, json=call | {"hook": FAMILY_NAME})
    send_request(400, HOOK_PATH, data=json.dumps(call)[:-30])
    send_request(401, HOOK_PATH, {"exp": 1, "sub": FAMILY_NAME}, json=call)
    send_request(401, HOOK_PATH, {"iss": FAMILY_NAME}, json=call)
    send_request(404, f"/cds-services/{FAMILY_NAME}?access_token={TOKEN}", json=call)
    feedback = {"card": card["uuid"], "outcome": "overridden", "outcomeTimestamp": FAMILY_NAME}
    send_request(400, f"{HOOK_PATH}/feedback", json={"feedback": [feedback]})
    send_request(200, f"/api/v1/assess?patient={PATIENT_ID}", json=chart.to_bundle())
    send_request(
        400, "/api/v1/models/trd-perlis-2013/score", json={"inputs": {FAMILY_NAME: ANSWER}}
    )
    for path in (f"/{FAMILY_NAME}", f"/smart/callback?code={TOKEN}&state={FAMILY_NAME}"):
        assert not requests.get(stack.url + path, timeout=60).ok

    worker = stack.processes["hook-worker"]
    worker.send_signal(signal.SIGSTOP)
    try:
        assert send_request(200, HOOK_PATH, json=call).headers["X-Scored-By"] == "fallback"
    finally:
        worker.send_signal(signal.SIGCONT)
    wait_until(
        lambda: send_request(200, HOOK_PATH, json=call).headers["X-Scored-By"] == "worker",
        "the worker",
    )
    return jwts, call["hookInstance"]


def test_a_patient_name_answer_and_token_reach_no_log_metric_or_store(stack):
    with capture_redis_commands(stack.environment["CDS_BROKER_URL"]) as commands:
        jwts, hook_instance = send_valid_and_invalid_requests(stack)
    outputs = {
        "logs": "".join(log.read_text() for log in stack.directory.glob("*.log")),
        "metrics": requests.get(f"{stack.url}/metrics", timeout=60).text,
        "redis": "\n".join(commands),
        "database": dump_database(stack.environment["CDS_DATABASE_URL"]),
    }

    # Each output was captured, so the search below can fail.
    assert hook_instance in outputs["logs"]
    assert 'status="412"' in outputs["metrics"]
    assert "phq-9.total" in outputs["redis"]
    assert all(text in outputs["database"] for text in ("selfharm", "phq-9.total"))
    for output_name, text in outputs.items():
        markers = [FAMILY_NAME, ANSWER, TOKEN, *jwts]
        if output_name != "database":
            markers += [PATIENT_ID]
        if output_name in ("logs", "metrics"):
            markers += [NON_UUID_HOOK_INSTANCE, "phq-9", "selfharm", *stack.passwords]
        assert [marker for marker in markers if marker.lower() in text.lower()] == [], output_name


def test_each_process_exits_cleanly_on_sigterm(stack):
    for process in stack.processes.values():
        process.send_signal(signal.SIGTERM)

    assert [process.wait(60) for process in stack.processes.values()] == [0, 0, 0]
