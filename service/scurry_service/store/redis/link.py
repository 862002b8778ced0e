"""One connection to one Redis master, shared by every call that needs it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, cast

import hiredis
from redis import exceptions
from redis.asyncio import Connection

from scurry_service.store.redis.scripts import SOURCES
from scurry_service.telemetry import metrics

TIMEOUT = 2.0  # Seconds for a round trip, connecting included.
FAILURES = (exceptions.RedisError, OSError)  # OSError includes TimeoutError.

_CONFIRM_TIMEOUT_MS = 1000
_MAX_PIPELINE = 512

Command = tuple[str | bytes | int, ...]
pack = cast(Callable[[Command], bytes], hiredis.pack_command)


class UnsuitableRedis(exceptions.RedisError):
    """Waiting will not help: it is too old, or not what the URL says."""


class Link:
    """Commands that arrive together share a round trip.

    One task owns the socket and reads every reply, so a caller that is cancelled cannot leave
    its reply for the next. A failure is a future's result, as nobody may be left to hear of it.
    """

    def __init__(self, connection: Connection, mode: str, confirmations: int = 0) -> None:
        self._connection = connection
        self._mode = mode or "standalone"
        self._confirmations = confirmations
        self._commands: list[bytes] = []
        self._futures: list[asyncio.Future[Any]] = []
        self._loop = asyncio.get_running_loop()
        self._pump: asyncio.Task[None] | None = None

    def send(self, command: Command) -> asyncio.Future[Any]:
        future = self._loop.create_future()
        self._commands.append(pack(command))
        self._futures.append(future)
        if self._pump is None:
            self._pump = self._loop.create_task(self._run())
        return future

    async def close(self) -> None:
        while self._pump:
            await asyncio.wait([self._pump])
        await self._connection.disconnect(nowait=True)

    async def _run(self) -> None:
        try:
            while self._commands:
                commands = self._commands[:_MAX_PIPELINE]
                started = time.perf_counter()
                try:
                    async with asyncio.timeout(TIMEOUT):
                        replies = await self._deliver(commands)
                except FAILURES as failure:
                    await self._connection.disconnect(nowait=True)
                    # Those waiting behind fail too, so that none waits out two timeouts.
                    replies = [failure] * len(self._commands)
                metrics.STORE_SECONDS.observe(time.perf_counter() - started)
                for future, reply in zip(self._futures, replies, strict=False):
                    if not future.done():
                        future.set_result(reply)
                del self._commands[: len(replies)], self._futures[: len(replies)]
        finally:
            self._pump = None

    async def _deliver(self, commands: list[bytes]) -> list[Any]:
        if not self._connection.is_connected:
            await self._connect()
            return await self._run_all(commands)
        try:
            return await self._run_all(commands)
        except exceptions.ConnectionError as lost:
            # It may only have closed while idle, and every script is safe to run twice.
            await self._connection.disconnect(nowait=True)
            await self._connect()
            replies = await self._run_all(commands)
            # An error now would hide that the first run may have worked.
            return [lost if isinstance(reply, Exception) else reply for reply in replies]

    async def _run_all(self, commands: list[bytes]) -> list[Any]:
        replies = await self._exchange(commands)
        unrun = [i for i, reply in enumerate(replies) if type(reply) is exceptions.NoScriptError]
        if unrun:
            await self._load_scripts()
            for i, reply in zip(
                unrun, await self._exchange([commands[i] for i in unrun]), strict=True
            ):
                replies[i] = reply
        if any(type(reply) is exceptions.ReadOnlyError for reply in replies):
            raise exceptions.ReadOnlyError("this node is no longer the master")
        if self._confirmations:
            confirmed = await self._ask("WAIT", self._confirmations, _CONFIRM_TIMEOUT_MS)
            if confirmed < self._confirmations:
                doubt = exceptions.RedisError(
                    f"{confirmed} of {self._confirmations} replicas confirmed"
                )
                return [reply if isinstance(reply, Exception) else doubt for reply in replies]
        return replies

    async def _connect(self) -> None:
        await self._connection.connect()
        hello = await self._ask("HELLO", 2)
        facts = dict(zip(hello[::2], hello[1::2], strict=True))
        version, mode = facts[b"version"].decode(), facts[b"mode"].decode()
        if int(version.partition(".")[0]) < 7:
            raise UnsuitableRedis(f"it is version {version}, and Scurry needs 7.0 or later")
        if mode not in ("standalone", self._mode):
            raise UnsuitableRedis(f"it is in {mode} mode, so the URL must be redis+{mode}://")
        if facts[b"role"] != b"master":
            raise exceptions.ReadOnlyError("this node is not the master")
        await self._load_scripts()

    async def _load_scripts(self) -> None:
        await self._exchange([pack(("SCRIPT", "LOAD", text)) for text in SOURCES])

    async def _ask(self, *command: str | int) -> Any:
        await self._connection.send_packed_command(pack(command), False)
        return await self._connection.read_response()

    async def _exchange(self, commands: list[bytes]) -> list[Any]:
        await self._connection.send_packed_command(b"".join(commands), False)
        replies = []
        for _ in commands:
            try:
                replies.append(await self._connection.read_response())
            except exceptions.ResponseError as error:
                replies.append(error)
        return replies
