"""Logs as one JSON object a line, on standard error."""

import logging
import re
import traceback
from datetime import UTC, datetime
from logging.config import dictConfig
from typing import Any, Literal

from msgspec import json
from pydantic import field_validator

from cds_service.settings import EnvSettings

_PACKAGE_LOGGER_NAME = "cds_service"
_PLACEHOLDER = re.compile(r"%(\(\w+\))?[srd]")


class LoggingSettings(EnvSettings):
    log_level: Literal["info", "warning", "error"] = "info"

    @field_validator("log_level", mode="before")
    @classmethod
    def _normalize_log_level(cls, value: str) -> str:
        return value.strip().lower()


def get_error_fields(error: BaseException) -> dict[str, object]:
    """Returns the exception's type and stack frames, but not its message."""
    frames = [
        f"{frame.f_code.co_filename}:{line_number} {frame.f_code.co_name}"
        for frame, line_number in traceback.walk_tb(error.__traceback__)
    ]
    return {"error": type(error).__name__, "frames": frames}


class JsonFormatter(logging.Formatter):
    """Formats a record as JSON, including `extra["fields"]`.

    Omits exception messages and the arguments of libraries' log messages, because they may quote
    a chart or a token.
    """

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _format_safe_message(record),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry |= get_error_fields(error)
        return json.encode(entry, enc_hook=str).decode()


def _format_safe_message(record: logging.LogRecord) -> str:
    if record.name.startswith(_PACKAGE_LOGGER_NAME):
        return record.getMessage()
    return _PLACEHOLDER.sub("...", str(record.msg).strip().partition("\n")[0])


def _create_handler() -> logging.Handler:
    logging.captureWarnings(True)
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    return handler


def build_log_config(settings: LoggingSettings) -> dict[str, Any]:
    """Returns the argument for `dictConfig`, which granian calls in each process that it starts."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"()": f"{__name__}.{_create_handler.__name__}"}},
        # Below WARNING, libraries log URLs, SQL and task arguments.
        "root": {"level": "WARNING", "handlers": ["json"]},
        "loggers": {_PACKAGE_LOGGER_NAME: {"level": settings.log_level.upper()}},
    }


def configure_logs(settings: LoggingSettings) -> None:
    dictConfig(build_log_config(settings))
