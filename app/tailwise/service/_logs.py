"""The log: one JSON object a line, on standard error. It holds no row and no key."""

import json
import logging
import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

import orjson

from tailwise.usecases import fault_fields

_log = logging.getLogger("tailwise")


def log_request(fields: dict[str, Any], level: Literal["debug", "info"]) -> None:
    """Log a request. This bypasses ``logging``, whose records cost as much as a prediction."""
    if _log.isEnabledFor(logging.INFO if level == "info" else logging.DEBUG):
        with suppress(OSError):  # a full disk must not fail the request
            os.write(2, _line(level, "request", fields) + b"\n")


class JsonFormatter(logging.Formatter):
    """A record, with the mapping given as ``extra={"fields": ...}``."""

    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", {})
        if record.exc_info and record.exc_info[1]:
            fields = fields | fault_fields(record.exc_info[1])
        line = _line(record.levelname.lower(), record.getMessage().strip(), fields)
        # orjson leaves DEL and the C1 controls as they are, and a terminal may be showing the log.
        return json.dumps(orjson.loads(line), separators=(",", ":"))


def log_config(level: str) -> dict[str, Any]:
    """A ``logging`` configuration for tailwise and uvicorn."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {name: {"level": level.upper()} for name in ("tailwise", "uvicorn")},
    }


def _line(level: str, event: str, fields: dict[str, Any]) -> bytes:
    entry = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
    return orjson.dumps(entry, str, orjson.OPT_UTC_Z)
