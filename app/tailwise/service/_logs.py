"""The log: one JSON object a line, on standard error. It holds no row and no key."""

import logging
from datetime import UTC, datetime
from typing import Any

import orjson

from tailwise.usecases import fault_fields


class JsonFormatter(logging.Formatter):
    """A record, with the mapping given as ``extra={"fields": ...}``."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "event": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            entry |= fault_fields(record.exc_info[1])
        return orjson.dumps(entry, str, orjson.OPT_UTC_Z).decode()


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
