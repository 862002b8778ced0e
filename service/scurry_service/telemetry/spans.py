"""Spans for calls and for Redis. They wrap methods, so the path of a move has no word of them."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any

from google.rpc import code_pb2 as codes
from google.rpc.status_pb2 import Status
from opentelemetry import context, propagate, trace
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.trace import Link, Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

Headers = Mapping[str, str]

# The other codes are the caller's fault, which does not mark a server's span as failed.
_FAULTS = (codes.INTERNAL, codes.UNAVAILABLE, codes.DATA_LOSS)
_STORE_METHODS = ("load", "read", "states", "commit", "delete", "listings", "results")

# The RPC that the running task serves, and its span.
_rpc: ContextVar[tuple[str, Span]] = ContextVar("rpc", default=("", trace.INVALID_SPAN))


class Spans:
    def __init__(self, exporter: str, status_of: Callable[[Exception], Status]) -> None:
        defaults = Resource.create({"service.name": "scurry", "service.version": version("scurry")})
        self._provider = TracerProvider(
            resource=defaults.merge(OTELResourceDetector().detect()), shutdown_on_exit=False
        )
        self._provider.add_span_processor(BatchSpanProcessor(_make_exporter(exporter)))
        self._tracer = self._provider.get_tracer("scurry")
        self._status_of = status_of

    def close(self) -> None:
        self._provider.shutdown()

    def wrap_calls(self, api: Any, dispatcher: Any) -> None:
        call, stream, run, let_in = api.call, api.stream, dispatcher.run, dispatcher.open

        async def traced_call(method: Any, headers: Headers, *rest: Any) -> Any:
            with self._serving(method, propagate.extract(headers)) as span, _current(span):
                _rpc.set((method.name, span))
                return await call(method, _naming(span, headers), *rest)

        async def traced_stream(
            method: Any, headers: Headers, *rest: Any
        ) -> AsyncGenerator[Any, None]:
            # Never the current span: a stream may last for hours, and its trace would have no end.
            with self._serving(method, propagate.extract(headers)) as span:
                _rpc.set((method.name, span))
                async with aclosing(stream(method, _naming(span, headers), *rest)) as responses:
                    async for response in responses:
                        yield response

        async def traced_run(caller: Any, method: Any, given: Any, seen: Any) -> Any:
            name, outer = _rpc.get()
            if name == method.name:
                with _describing(outer, seen):
                    return await run(caller, method, given, seen)
            # A batch's calls are its children. Each call on Play is a trace, linked to the stream.
            links = [] if name == "RunBatch" else [Link(outer.get_span_context())]
            with self._serving(method, None, links) as span, _current(span):
                seen.trace_id = trace.format_trace_id(span.get_span_context().trace_id)
                with _describing(span, seen):
                    return await run(caller, method, given, seen)

        async def traced_open(caller: Any, method: Any, given: Any, seen: Any) -> Any:
            name, outer = _rpc.get()
            with _describing(outer if name == method.name else trace.INVALID_SPAN, seen):
                return await let_in(caller, method, given, seen)

        api.call, api.stream = traced_call, traced_stream
        dispatcher.run, dispatcher.open = traced_run, traced_open

    def wrap_redis(self, store: Any) -> None:
        for name in _STORE_METHODS:
            setattr(store, name, self._in_redis_span(name, getattr(store, name)))

    def _in_redis_span(
        self, name: str, operation: Callable[..., Awaitable[Any]]
    ) -> Callable[..., Awaitable[Any]]:
        attributes = {"db.system.name": "redis", "db.operation.name": name}

        async def traced(*args: Any, **keywords: Any) -> Any:
            if not trace.get_current_span().is_recording():  # Not sampled, or background work.
                return await operation(*args, **keywords)
            with self._tracer.start_as_current_span(
                f"redis {name}", kind=SpanKind.CLIENT, attributes=attributes
            ):
                return await operation(*args, **keywords)

        return traced

    @contextmanager
    def _serving(
        self, method: Any, parent: context.Context | None, links: list[Link] | None = None
    ) -> Iterator[Span]:
        span = self._tracer.start_span(
            f"{method.service}/{method.name}",
            parent,
            SpanKind.SERVER,
            {"rpc.system": "grpc", "rpc.service": method.service, "rpc.method": method.name},
            links,
        )
        code: int = codes.OK
        try:
            yield span
        except (asyncio.CancelledError, GeneratorExit):
            code = codes.CANCELLED
            raise
        except Exception as error:
            code = self._status_of(error).code
            reason = getattr(error, "reason", type(error).__name__)
            span.set_attribute("scurry.reason", str(reason))
            if code in _FAULTS and reason != "SHUTTING_DOWN":
                span.set_status(StatusCode.ERROR)
            raise
        finally:
            span.set_attribute("rpc.grpc.status_code", code)
            span.end()


@contextmanager
def _current(span: Span) -> Iterator[None]:
    """Unlike `trace.use_span`, this does not take every refusal for a failure."""
    token = context.attach(trace.set_span_in_context(span))
    try:
        yield
    finally:
        context.detach(token)


@contextmanager
def _describing(span: Span, seen: Any) -> Iterator[None]:
    """Copy what the log line has learnt by the end."""
    try:
        yield
    finally:
        span.set_attributes({"scurry.owner": seen.owner, "scurry.game_id": seen.game_id})


def _naming(span: Span, headers: Headers) -> Headers:
    """The log takes its trace id from the headers, and the trace may have begun only here."""
    named = dict(headers)
    TraceContextTextMapPropagator().inject(named, trace.set_span_in_context(span))
    return named


def _make_exporter(name: str) -> SpanExporter:
    if name == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

        return over_grpc.OTLPSpanExporter()
    if name == "http/protobuf":
        from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

        return over_http.OTLPSpanExporter()
    return ConsoleSpanExporter()
