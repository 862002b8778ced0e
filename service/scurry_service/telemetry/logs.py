"""Logs on standard error: readable on a terminal, and JSON lines anywhere else."""

import json
import logging
import sys
from collections.abc import Callable
from datetime import UTC, datetime

import orjson
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger


def configure(level: str, style: str) -> None:
    if style == "text" or (style == "auto" and sys.stderr.isatty()):
        processors: list[Processor] = [
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S", utc=False),
            _escape_values,
            structlog.dev.ConsoleRenderer(
                colors=sys.stderr.isatty(),
                # The fancier formatters print local variables, which hold secrets.
                exception_formatter=structlog.dev.plain_traceback,
            ),
        ]
        factory: Callable[..., WrappedLogger] = structlog.WriteLoggerFactory(sys.stderr)
    else:
        processors, factory = [_render_json], structlog.BytesLoggerFactory(sys.stderr.buffer)
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=factory,
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)


def _render_json(logger: WrappedLogger, level: str, entry: EventDict) -> bytes:
    """All in one processor, as every move pays for it."""
    entry["level"], entry["timestamp"] = (
        "error" if level == "exception" else level,
        datetime.now(UTC),
    )
    if "exc_info" in entry:
        entry = structlog.processors.format_exc_info(logger, level, entry)
    try:
        line = orjson.dumps(entry, repr, orjson.OPT_UTC_Z)
    except TypeError:  # A file name that is not Unicode.
        return json.dumps(entry, default=str).encode()
    # orjson leaves the controls beyond ASCII as they are, and a terminal would obey them.
    return line if line.isascii() else json.dumps(json.loads(line)).encode()


def _escape_values(_: WrappedLogger, __: str, entry: EventDict) -> EventDict:
    """Keep a caller's text from steering the terminal or forging a line."""
    return {
        key: repr(value) if isinstance(value, str) and not value.isprintable() else value
        for key, value in entry.items()
    }


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and type(record.exc_info[1]).__name__ == "ExecuteBatchError":
            return  # gRPC's way of saying that a client left just as its answer was sent.
        structlog.get_logger().log(
            record.levelno, record.getMessage(), library=record.name, exc_info=record.exc_info
        )
