"""The few ASGI shapes that the HTTP edge needs."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, Self

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes = b""

    @classmethod
    def error(cls, status: int, code: str, message: str, **headers: str) -> Self:
        """In the shape of a Connect error, so that a client reads every refusal alike."""
        body = json.dumps({"code": code, "message": message}).encode()
        return cls(status, {"content-type": "application/json", **headers}, body)

    async def send(self, send: Send) -> None:
        length = {"content-length": str(len(self.body))} if self.body else {}
        headers = encode_headers({**self.headers, **length})
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


def encode_headers(headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


def with_headers(send: Send, headers: Mapping[str, str]) -> Send:
    async def send_with_headers(message: dict[str, Any]) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], *encode_headers(headers)]
        await send(message)

    return send_with_headers
