"""The log line and the metrics of one call."""

import asyncio
import time
from functools import cache
from types import TracebackType
from typing import Self, cast

import structlog
from google.rpc.code_pb2 import Code
from prometheus_client import Counter, Histogram
from structlog.typing import FilteringBoundLogger

from scurry_service.api.status import CODES
from scurry_service.refusal import Refusal
from scurry_service.telemetry import metrics


class Observation:
    """Wraps a call. Whoever learns its owner or its game sets them here."""

    __slots__ = ("_method", "_request_id", "_started", "_timed", "game_id", "owner", "trace_id")

    def __init__(self, method: str, trace_id: str, *, timed: bool = True) -> None:
        self._method = method
        self.trace_id = trace_id
        self._timed = timed
        self.owner = self.game_id = self._request_id = ""

    def describe(self, request: object) -> None:
        self.game_id = getattr(request, "game_id", "")[:64]
        self._request_id = getattr(request, "request_id", "")[:128]

    def __enter__(self) -> Self:
        self._started = time.perf_counter()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        seconds = time.perf_counter() - self._started
        log = _logger()
        write = log.info
        extra: dict[str, object] = {}
        if error is None:
            code = "OK"
        elif isinstance(error, Refusal):
            code, extra["reason"] = Code.Name(CODES[error.reason]), error.reason
        elif isinstance(error, asyncio.CancelledError | GeneratorExit):
            code = "CANCELLED"
        else:
            code, write, extra["exc_info"] = "INTERNAL", log.error, error
        _calls(self._method, code).inc()
        if self._timed:
            _seconds(self._method).observe(seconds)
        write(
            "call",
            method=self._method,
            code=code,
            duration_ms=round(seconds * 1000, 2),
            owner=self.owner,
            game=self.game_id,
            request_id=self._request_id,
            trace_id=self.trace_id,
            **extra,
        )


@cache
def _logger() -> FilteringBoundLogger:
    """Bound once logging is set up, to spare each call the lazy proxy."""
    return cast(FilteringBoundLogger, structlog.get_logger().bind())


@cache
def _calls(method: str, code: str) -> Counter:
    return metrics.CALLS.labels(method, code)


@cache
def _seconds(method: str) -> Histogram:
    return metrics.CALL_SECONDS.labels(method)
