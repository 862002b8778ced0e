"""Every unary and server-streaming RPC as a Connect endpoint."""

import math
from collections.abc import AsyncIterator
from typing import Any

from connectrpc.code import Code
from connectrpc.errors import ConnectError, ErrorDetail
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf import any_pb2, descriptor_pool
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import code_pb2
from protobuf import wkt

from scurry_service.api.json_request import JsonRequest
from scurry_service.api.methods import METHODS, Method
from scurry_service.api.service import Api
from scurry_service.api.status import status_of
from scurry_service.api.validation import MAX_REQUEST_BYTES
from scurry_service.refusal import Refusal, invalid

Context = RequestContext[Any, Any]

ROUTES = {f"/{method.service}/{method.name}": method for method in METHODS.values()}

_ENVELOPE_BYTES = 5


def content_types(method: Method) -> tuple[str, str]:
    prefix = "application/connect+" if method.server_streams else "application/"
    return f"{prefix}json", f"{prefix}proto"


class ConnectApplication(ConnectASGIApplication[Api]):
    def __init__(self, api: Api) -> None:
        super().__init__(
            service=api,
            endpoints=lambda api: {
                path: _endpoint(api, method)
                for path, method in ROUTES.items()
                if not method.client_streams
            },
            interceptors=[_Refusals()],
            read_max_bytes=MAX_REQUEST_BYTES,
            codecs=[_BinaryCodec(), _JsonCodec()],
        )

    @property
    def path(self) -> str:
        return "/"


def _endpoint(api: Api, method: Method) -> Any:
    async def unary(request: Any, context: Context) -> Message:
        return await api.call(method, context.request_headers, request)

    def stream(request: Any, context: Context) -> AsyncIterator[Message]:
        """The library closes this when the client goes away."""
        return api.stream(method, context.request_headers, request)

    info = MethodInfo(
        name=method.name,
        service_name=method.service,
        input=method.request_type,
        output=method.response_type,
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=StreamType.SERVER_STREAM if method.server_streams else StreamType.UNARY,
    )
    if method.server_streams:
        return Endpoint.server_stream(info, stream)
    return Endpoint.unary(info, unary)


class _BinaryCodec:
    """Both codecs leave the reading to the API, which judges the credential first."""

    def name(self) -> str:
        return "proto"

    def encode(self, message: Message) -> bytes:
        return message.SerializeToString()

    def decode(self, data: bytes | bytearray, message_class: type[Any]) -> Any:
        return bytes(data)


class _JsonCodec:
    def name(self) -> str:
        return "json"

    def encode(self, message: Message) -> bytes:
        return MessageToJson(message, indent=None, ensure_ascii=False).encode()

    def decode(self, data: bytes | bytearray, message_class: type[Any]) -> Any:
        return JsonRequest(data)


class _Refusals:
    """Gives the API's refusals, and the library's own, the details that they have over gRPC."""

    async def on_start(self, ctx: Context) -> None:
        if int(ctx.request_headers.get("content-length", 0)) > MAX_REQUEST_BYTES + _ENVELOPE_BYTES:
            raise _connect_error(_too_large())

    async def on_end(self, token: None, ctx: Context, error: Exception | None, /) -> None:
        if isinstance(error, ConnectError):
            if error.code in (Code.CANCELED, Code.DEADLINE_EXCEEDED):
                return
            unreadable = invalid([("request", f"cannot be read: {error.message}")])
            error = _too_large() if error.code is Code.RESOURCE_EXHAUSTED else unreadable
        if isinstance(error, Refusal) and error.retry_after:
            ctx.response_headers["retry-after"] = str(math.ceil(error.retry_after))
        if error:
            raise _connect_error(error)


def _too_large() -> Refusal:
    return invalid([("request", f"must be at most {MAX_REQUEST_BYTES >> 20} MiB, unzipped")])


def _connect_error(error: Exception) -> ConnectError:
    status = status_of(error)
    code = Code[code_pb2.Code.Name(status.code)]
    return ConnectError(code, status.message, map(_ReadableDetail, status.details))


class _ReadableDetail(ErrorDetail):
    """A detail that also travels as JSON, under "debug", for callers with no protobuf."""

    def __init__(self, packed: any_pb2.Any) -> None:
        super().__init__(wkt.Any(type_url=packed.type_url, value=packed.value))

    def value(self, *_: Any) -> Any:
        descriptor = descriptor_pool.Default().FindMessageTypeByName(self.type_name)
        detail = GetMessageClass(descriptor).FromString(self.message_bytes)
        return wkt.Struct.from_json(MessageToJson(detail))
