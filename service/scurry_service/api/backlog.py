"""Measures the queue that gRPC keeps out of Python's sight, by standing in it.

grpc.aio hands over one call for each turn of the event loop. Under overload the rest wait in its
core, unnoticed by any count of calls in flight. A call of our own shows how long they wait.
"""

import asyncio
import secrets
import sys
import tempfile
from typing import Any

import grpc

from scurry_service.api.limits import Limits

_PAUSE = 0.05
# A burst may queue this long. Once shedding has begun, the queue is kept much shorter.
_PATIENCE, _PATIENCE_WHEN_SHEDDING = 0.5, 0.05
_LEAST_BACKLOG = 100  # With fewer calls ahead, the wait was a stall, and shedding would not help.
_SMALLEST_GROUP, _LARGEST_GROUP = 4, 32  # A group is half of the queue.
_GROUP_WAIT = 0.005


class Backlog:
    def __init__(self, server: grpc.aio.Server, limits: Limits) -> None:
        self._limits = limits
        self._arrivals = 0
        self._group_size = 0
        self._group: list[asyncio.Future[None]] = []
        place = "unix-abstract:" if sys.platform == "linux" else f"unix:{tempfile.gettempdir()}/"
        self._address = f"{place}scurry-{secrets.token_hex(8)}"
        server.add_insecure_port(self._address)
        handlers: dict[str, Any] = {"Probe": grpc.unary_unary_rpc_method_handler(self._arrive)}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Backlog", handlers)])

    def join_group(self) -> asyncio.Future[None] | None:
        """What a unary call should wait for before it runs, if anything.

        Taken one by one, each call has a round trip to Redis to itself. When there is a queue
        anyway, calls are let in by groups, which share one, and the queue moves faster.
        """
        self._arrivals += 1
        if self._group_size < _SMALLEST_GROUP:
            return None
        loop = asyncio.get_running_loop()
        if not self._group:
            self._timer = loop.call_later(_GROUP_WAIT, self._release_group)
        self._group.append(turn := loop.create_future())
        if len(self._group) >= self._group_size:
            self._release_group()
        return turn

    def _release_group(self) -> None:
        self._timer.cancel()
        for turn in self._group:
            if not turn.done():
                turn.set_result(None)
        self._group.clear()

    async def run(self) -> None:
        limits, patience, begun = self._limits, _PATIENCE, 0
        async with grpc.aio.insecure_channel(self._address, [("grpc.enable_http_proxy", 0)]) as own:
            send: Any = own.unary_unary("/Backlog/Probe")
            while True:
                await asyncio.sleep(_PAUSE)
                if limits.calls_begun < begun + _LEAST_BACKLOG and not (
                    limits.backlogged or self._group_size
                ):
                    continue
                begun, arrivals = limits.calls_begun, self._arrivals
                probe = asyncio.ensure_future(send(b"").code())
                late = False
                while not (await asyncio.wait([probe], timeout=patience))[0]:
                    if not late and limits.calls_begun >= begun + _LEAST_BACKLOG:
                        late = limits.backlogged = True
                self._group_size = min((self._arrivals - arrivals) // 2, _LARGEST_GROUP)
                # If gRPC turned it away, the queue is as long as it can get.
                limits.backlogged = probe.result() is grpc.StatusCode.CANCELLED
                patience = _PATIENCE_WHEN_SHEDDING if late or limits.backlogged else _PATIENCE

    async def _arrive(self, request: bytes, context: object) -> bytes:
        return b""
