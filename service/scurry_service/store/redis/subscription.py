"""The one pub/sub connection that wakes all of a replica's watchers."""

import asyncio
from collections.abc import Callable

from redis.asyncio import Connection

from scurry_service.store.base import GameKey
from scurry_service.store.redis.link import FAILURES, TIMEOUT, pack

_PING_EVERY = 2.0
_RECONNECT_AFTER = 0.2


class Subscription:
    """Redis's word that a channel is subscribed counts as a wake-up.

    That covers whatever was published before it, on first subscribing and after a reconnection.
    """

    def __init__(
        self,
        connect: Callable[[], Connection | None],
        on_change: Callable[[GameKey], None],
        own_name: str,
    ) -> None:
        self._connect = connect
        self._on_change = on_change
        self._own_name = own_name.encode()
        self._games: dict[bytes, GameKey] = {}
        self._unsent: set[bytes] = set()  # Channels that Redis may be wrong about.
        self._has_unsent = asyncio.Event()
        self._heard = False

    def add(self, channel: str, key: GameKey) -> None:
        self._games[channel.encode()] = key
        self._changed(channel)

    def remove(self, channel: str) -> None:
        del self._games[channel.encode()]
        self._changed(channel)

    async def run(self) -> None:
        while True:
            self._unsent.clear()
            if connection := self._connect():
                try:
                    await self._listen_on(connection)
                except* FAILURES:
                    pass  # The store's health check reports it.
                finally:
                    await connection.disconnect(nowait=True)
            await asyncio.sleep(_RECONNECT_AFTER)

    def _changed(self, channel: str) -> None:
        self._unsent.add(channel.encode())
        self._has_unsent.set()

    async def _listen_on(self, connection: Connection) -> None:
        async with asyncio.timeout(TIMEOUT):
            await connection.connect()
        self._unsent = set(self._games)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._read(connection))
            tasks.create_task(self._write(connection))
            tasks.create_task(self._check_pulse())

    async def _read(self, connection: Connection) -> None:
        while True:
            kind, *rest = await connection.read_response()
            self._heard = True
            news = kind == b"subscribe" or (kind == b"message" and rest[1] != self._own_name)
            if news and (key := self._games.get(rest[0])):
                self._on_change(key)

    async def _write(self, connection: Connection) -> None:
        while True:
            commands = [
                pack(("SUBSCRIBE" if name in self._games else "UNSUBSCRIBE", name))
                for name in self._unsent
            ]
            self._unsent.clear()
            self._has_unsent.clear()
            await connection.send_packed_command(b"".join(commands) or b"PING\r\n", False)
            await self._has_unsent.wait()

    async def _check_pulse(self) -> None:
        while True:
            self._heard = False
            self._has_unsent.set()
            await asyncio.sleep(_PING_EVERY)
            if not self._heard:
                raise TimeoutError
