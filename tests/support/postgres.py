"""A real PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg
import pytest

from tests.support.processes import reserve_port


class PostgresServer:
    def __init__(self, bin_directory, directory):
        self._bin_directory = bin_directory
        self._directory = directory
        self._database_numbers = count()
        self.port = reserve_port()

    def run(self, program, *arguments):
        # The server refuses to run as root.
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        command = [self._bin_directory / program, "-D", self._directory / "data", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd="/", timeout=120, **user)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F"
        self.run("pg_ctl", "start", "-o", options, "-l", self._directory / "log")

    def stop(self):
        self.run("pg_ctl", "stop", "-m", "immediate")

    @property
    def pid(self):
        return int((self._directory / "data/postmaster.pid").read_text().split()[0])

    def create_database(self, options=""):
        server_url = f"postgresql://cds@127.0.0.1:{self.port}"
        name = f"test{next(self._database_numbers)}"
        with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{server_url}/{name}"


@contextmanager
def start_postgres():
    initdb_path = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not initdb_path:
        pytest.skip("PostgreSQL is not installed; .ci/run installs it")
    with tempfile.TemporaryDirectory() as directory:
        if os.geteuid() == 0:
            shutil.chown(directory, "nobody")
        server = PostgresServer(Path(initdb_path).parent, Path(directory))
        server.run("initdb", "-U", "cds", "-A", "trust", "-E", "UTF8", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()
