"""Runs an application under granian."""

import signal
import socket
import sys
from pkgutil import resolve_name
from typing import Any

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from cds_service.domain.errors import InputError
from cds_service.logs import LoggingSettings, build_log_config
from cds_service.web.concurrency_limiter import THREAD_COUNT
from cds_service.web.observability.metrics_directory import create_metrics_directory


def check_port(host: str, port: int) -> None:
    """Raises InputError if `port` is in use: granian would share it with another granian."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        problem = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}:{port}: {problem}. Try another --port."
        ) from None


def _load_app(factory: str) -> Any:
    """Calls the app factory named `factory`. Runs in each web process."""
    if sys.platform != "win32":
        # Ctrl-C also reaches the parent, which sends SIGTERM. With both signals at once, granian's
        # process can hang until `workers_kill_timeout`.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    return resolve_name(factory)()


def run_server(
    factory: str, host: str, port: int, process_count: int, logging_settings: LoggingSettings
) -> None:
    with create_metrics_directory():
        Granian(
            factory,
            address=host,
            port=port,
            interface=Interfaces.WSGI,
            workers=process_count,
            blocking_threads=THREAD_COUNT,
            websockets=False,
            # Granian exits instead if a replacement process dies within 5.5 seconds of starting.
            respawn_failed_workers=True,
            workers_kill_timeout=10,
            log_level=LogLevels.error,
            log_dictconfig=build_log_config(logging_settings),
        ).serve(target_loader=_load_app)
