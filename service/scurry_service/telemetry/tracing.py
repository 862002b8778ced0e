"""Turns OpenTelemetry on, where the OTEL_ variables ask for it. Off, none of it is imported."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

import structlog
from google.rpc.status_pb2 import Status

from scurry_service.refusal import StartupError

log = structlog.get_logger()


@contextmanager
def traced(
    api: object, dispatcher: object, redis: object | None, status_of: Callable[[Exception], Status]
) -> Iterator[None]:
    """Wrap the methods of these objects in spans, and send the last of them on leaving."""
    exporter = _chosen_exporter()
    if exporter and not _is_installed():
        log.warning('the OTEL_ variables ask for traces, which need "scurry[otel]"')
        exporter = ""
    if not exporter:
        yield
        return
    from scurry_service.telemetry.spans import Spans

    try:
        spans = Spans(exporter, status_of)
    except (OSError, ValueError) as error:
        raise StartupError(f"cannot use the OTEL_ variables: {error}") from None
    with closing(spans):
        spans.wrap_calls(api, dispatcher)
        if redis:
            spans.wrap_redis(redis)
        yield


def _chosen_exporter() -> str:
    """One of grpc, http/protobuf and console; or nothing, for no tracing."""
    exporter = _variable("TRACES_EXPORTER") or ("otlp" if _otlp("ENDPOINT") else "none")
    if exporter == "none" or _variable("SDK_DISABLED") == "true":
        return ""
    if exporter == "console":
        return exporter
    if exporter != "otlp":
        raise StartupError(f"OTEL_TRACES_EXPORTER must be otlp, console or none, not {exporter!r}")
    protocol = _otlp("PROTOCOL") or "http/protobuf"
    if protocol not in ("grpc", "http/protobuf"):
        raise StartupError(
            f"OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf, not {protocol!r}"
        )
    return protocol


def _otlp(name: str) -> str:
    return _variable(f"EXPORTER_OTLP_TRACES_{name}") or _variable(f"EXPORTER_OTLP_{name}")


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def _is_installed() -> bool:
    try:
        return all(map(find_spec, ("opentelemetry.sdk", "opentelemetry.exporter.otlp")))
    except ModuleNotFoundError:
        return False
