"""Runs the service with JWTs, Redis, a worker, SQLite and a FHIR server, and injects faults."""

import os
import signal
import sqlite3
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil

from tests.support.jwts import JwtIssuer
from tests.support.numbered_patients import NumberedPatientServer
from tests.support.processes import (
    COMMAND,
    is_listening,
    reserve_port,
    start_process,
    start_redis_server,
    wait_until,
)
from tests.support.scripted_server import start_scripted_server
from tests.support.traffic import TrafficGenerator


class Deployment:
    def __init__(self, directory, *, web_process_count, **settings):
        self.directory = directory
        self.ehr = JwtIssuer(directory, alg="RS384")
        self.fhir = NumberedPatientServer()
        self.port = reserve_port()
        self._redis_port = reserve_port()
        self._fhir_port = reserve_port()
        self.fhir_base_url = f"http://127.0.0.1:{self._fhir_port}"
        self.database = directory / "db/cds.db"
        self._web_process_count, self.processes = web_process_count, {}
        self._exit_stacks = {name: ExitStack() for name in ("fhir", "redis", "worker", "web")}
        self._settings = self.ehr.build_environment() | {
            "CDS_BROKER_URL": f"redis://127.0.0.1:{self._redis_port}/0",
            "CDS_DATABASE_URL": f"sqlite:///{self.database}",
            "CDS_FHIR_SERVERS": self.fhir_base_url,
            **settings,
        }

    @contextmanager
    def start(self):
        with ExitStack() as stack:
            for name, component_stack in self._exit_stacks.items():
                stack.enter_context(component_stack)
                self._start_component(name)
            yield self

    def _start_component(self, name):
        log_file = self.directory / f"{name}.log"
        serve_arguments = ["serve", "--workers", self._web_process_count]
        if name == "fhir":
            component = start_scripted_server(self.fhir.handle_request, self._fhir_port)
        elif name == "redis":
            component = start_redis_server(self.directory, self._redis_port)
        elif name == "worker":
            component = start_process([*COMMAND, "worker"], log_file, **self._settings)
        else:
            component = start_process(
                [*COMMAND, *serve_arguments, "--port", self.port],
                log_file,
                self.port,
                **self._settings,
            )
        self.processes[name] = self._exit_stacks[name].enter_context(component)

    def generate_traffic(self, *, client_count=3, pause_seconds=0.1, fetch_every=3):
        return TrafficGenerator(self, client_count, pause_seconds, fetch_every).start()

    def find_web_processes(self):
        """Returns the request-serving processes. Granian helpers and zombies have one thread."""
        processes = []
        for child in psutil.Process(self.processes["web"].pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if child.num_threads() > 1:
                    processes.append(child)
        return processes

    def measure_memory_mib(self):
        """Returns the resident memory in MiB of the web processes, and of the worker."""
        worker = psutil.Process(self.processes["worker"].pid)
        groups = (self.find_web_processes(), [worker])
        return [sum(process.memory_info().rss for process in group) / 2**20 for group in groups]

    def read_feedback_card_ids(self):
        with closing(sqlite3.connect(self.database, timeout=60)) as connection:
            return {card for (card,) in connection.execute("SELECT card FROM feedback")}

    @contextmanager
    def kill_component(self, name):
        """Kills the component `name`, and restarts it on exit as a supervisor would."""
        self._exit_stacks[name].close()
        if name == "fhir":
            wait_until(lambda: not is_listening(self._fhir_port), "the FHIR server to stop")
        try:
            yield
        finally:
            self._start_component(name)

    @contextmanager
    def suspend_component(self, name):
        """Suspends the component `name` with SIGSTOP, and resumes it on exit."""
        os.kill(self.processes[name].pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.processes[name].pid, signal.SIGCONT)

    @contextmanager
    def lock_database(self):
        with closing(sqlite3.connect(self.database, timeout=60)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def intercept_fhir_requests(self, interceptor):
        previous_interceptor, self.fhir.interceptor = self.fhir.interceptor, interceptor
        try:
            yield
        finally:
            self.fhir.interceptor = previous_interceptor

    @contextmanager
    def block_fhir_requests(self, resource_type=""):
        unblock_event = threading.Event()

        def block_matching_request(request):
            if resource_type in request.path:
                unblock_event.wait()

        try:
            with self.intercept_fhir_requests(block_matching_request):
                yield
        finally:
            unblock_event.set()
