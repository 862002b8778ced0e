"""Logs on standard error: readable on a terminal, and JSON lines anywhere else."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger


def configure(level: str, style: str) -> None:
    readable = style == "text" or (style == "auto" and sys.stderr.isatty())
    renderer: list[Processor] = (
        [
            _escape_values,
            structlog.dev.ConsoleRenderer(
                colors=sys.stderr.isatty(),
                # The fancier formatters print local variables, which hold secrets.
                exception_formatter=structlog.dev.plain_traceback,
            ),
        ]
        if readable
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S" if readable else "iso", utc=not readable),
            *renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)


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
