"""Starts and terminates subprocesses that listen on loopback ports."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "cds_service"]


def reserve_port():
    """Returns a loopback port that the kernel will not assign to any other socket for a minute.

    Closing the accepted side of a connection first leaves the port in TIME_WAIT. Binding to port 0
    skips such a port, while a server that sets SO_REUSEADDR can still bind to it explicitly.
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        with socket.create_connection(address):
            server.accept()[0].close()
        return address[1]


def find_program(name, tool=""):
    """Returns the path of `name` on PATH, or in `.tools/{tool}`. Skips the test if absent."""
    path = shutil.which(name, path=ROOT / ".tools" / tool / "bin" if tool else None)
    if not path:
        pytest.skip(f"{name} is not installed; .ci/run installs it")
    return path


def wait_until(predicate, description, *, timeout_seconds=90):
    deadline = time.monotonic() + timeout_seconds
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def build_process_environment(**settings):
    inherited_variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("CDS_") or name == "CDS_DATABASE_URL"
    }
    return inherited_variables | {name: str(value) for name, value in settings.items()}


def assert_no_deprecation(output):
    """Catches warnings that fail no process: in a thread, or where a library resets the filter."""
    warning_lines = re.findall(r"(?m)^.*(?:Deprecation|Future)Warning.*", output)
    assert not warning_lines, warning_lines


@contextmanager
def start_process(arguments, log, port=None, cwd=None, startup_timeout_seconds=90, **settings):
    with open(log, "ab") as output:
        process = subprocess.Popen(
            list(map(str, arguments)),
            stdout=output,
            stderr=subprocess.STDOUT,
            env=build_process_environment(**settings),
            cwd=cwd,
            start_new_session=True,
        )
    try:
        if port:
            wait_until(
                lambda: is_listening(port) or process.poll() is not None,
                arguments[0],
                timeout_seconds=startup_timeout_seconds,
            )
            assert process.poll() is None, Path(log).read_text()
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert_no_deprecation(Path(log).read_text(errors="replace"))


@contextmanager
def start_redis_server(directory, port):
    arguments = [find_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with start_process(arguments, directory / "redis.log", port, cwd=directory) as process:
        yield process


@contextmanager
def start_sekmet(directory, extra_config=""):
    """Starts sekmet, a third-party FHIR server, and yields its base URL."""
    port = reserve_port()
    base_url = f"http://127.0.0.1:{port}/fhir"
    config = directory / "sekmet.yaml"
    config.write_text(
        f"host: 127.0.0.1\nport: {port}\nbase_url: {base_url}\ndb_path: {directory / 'fhir.db'}\n"
        f"simulator: {{enabled: false}}\n{extra_config}"
    )
    arguments = [find_program("sekmet", "sekmet"), "serve", "--config", config]
    # Deprecation warnings in third-party code must not fail a test.
    with start_process(
        arguments, directory / "sekmet.log", port, cwd=directory, PYTHONWARNINGS="ignore"
    ):
        yield base_url


def run_command(*arguments, **options):
    return run_process(*COMMAND, *arguments, **options)


def run_process(*arguments, cwd=None, **settings):
    result = subprocess.run(
        list(map(str, arguments)),
        capture_output=True,
        text=True,
        env=build_process_environment(**settings),
        cwd=cwd,
        timeout=300,
    )
    assert_no_deprecation(result.stderr)
    return result
