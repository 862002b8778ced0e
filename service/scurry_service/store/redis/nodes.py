"""Keeps a link to the master of each shard, and an eye on its health and its clock."""

import asyncio
import time
from typing import Any

import structlog
from redis import exceptions
from redis.asyncio import Connection

from scurry_service.store.base import SECOND
from scurry_service.store.redis.link import FAILURES, Command, Link
from scurry_service.store.redis.scripts import SHARDS
from scurry_service.store.redis.topology import Topology
from scurry_service.store.redis.url import Address, RedisUrl

log = structlog.get_logger()


class _Node:
    def __init__(self, url: RedisUrl, address: Address, confirmations: int) -> None:
        self.address = address
        self.link = Link(url.connection(address), url.mode)
        # Writes that wait for replicas get a connection of their own, so that reads go on.
        self.write_link = (
            Link(url.connection(address), url.mode, confirmations) if confirmations else self.link
        )
        self.clock_offset = time.time_ns() // 1000 - _ticks()
        self.up = False

    async def probe(self) -> Exception | None:
        sent = _ticks()
        reply = await self.link.send(("TIME",))
        was_up, self.up = self.up, not isinstance(reply, Exception)
        if isinstance(reply, Exception):
            return reply
        # Redis read its clock between the two ticks. Err late, so that no deadline is early.
        its_time = int(reply[0]) * SECOND + int(reply[1])
        if not its_time - _ticks() <= self.clock_offset <= its_time - sent:
            self.clock_offset = its_time - sent
        if not was_up:
            await self._warn_of_eviction()
        return None

    async def close(self) -> None:
        await self.link.close()
        await self.write_link.close()

    async def _warn_of_eviction(self) -> None:
        info = await self.link.send(("INFO", "memory"))
        if isinstance(info, bytes):
            policy = info.decode().partition("maxmemory_policy:")[2].partition("\r")[0]
            if policy != "noeviction":
                log.warning(
                    "Redis may evict games in play; set maxmemory-policy to noeviction",
                    policy=policy,
                )


class Nodes:
    def __init__(self, url: RedisUrl, confirmations: int) -> None:
        self._url = url
        self._confirmations = confirmations
        self._topology = Topology(url)
        self._by_shard: list[_Node] = []
        self._by_address: dict[Address, _Node] = {}
        self._changing_over: set[int] = set()  # Shards whose old master may yet answer a read.

    def send(self, shard: int, command: Command, *, confirm: bool = False) -> asyncio.Future[Any]:
        """The reply to come, which may be an exception."""
        # A new master must not seem to confirm what was read from the old one, and lost with it.
        if not self._by_shard or (confirm and self._confirmations and shard in self._changing_over):
            unsent = asyncio.get_running_loop().create_future()
            unsent.set_result(exceptions.ConnectionError("no master has been found yet"))
            return unsent
        node = self._by_shard[shard]
        return (node.write_link if confirm else node.link).send(command)

    def now(self, shard: int) -> int:
        if not self._by_shard:
            return time.time_ns() // 1000
        return _ticks() + self._by_shard[shard].clock_offset

    def spare_connection(self) -> Connection | None:
        """To any master that answers: a cluster passes published messages to all of them."""
        node = next((node for node in self._by_address.values() if node.up), None)
        return self._url.connection(node.address) if node else None

    async def check(self) -> Exception | None:
        """Follow any failover. Returns why, if no master answers."""
        try:
            await self._route(await self._topology.masters())
        except FAILURES as failure:
            if not self._by_shard:
                return failure
        failures = await asyncio.gather(*(node.probe() for node in self._by_address.values()))
        return failures[0] if all(failures) else None

    async def close(self) -> None:
        await asyncio.gather(*(node.close() for node in self._by_address.values()))

    async def _route(self, masters: list[Address]) -> None:
        retired = [node for address, node in self._by_address.items() if address not in masters]
        if retired:
            log.warning("Redis has a new master")
        self._by_address = {
            address: self._by_address.get(address) or _Node(self._url, address, self._confirmations)
            for address in set(masters)
        }
        self._changing_over = {i for i, node in enumerate(self._by_shard) if node in retired}
        self._by_shard = [self._by_address[masters[shard]] for shard in range(SHARDS)]
        if retired:
            await asyncio.gather(*(node.close() for node in retired))
            await asyncio.sleep(0.05)  # For those who got its last replies to act on them.
            self._changing_over.clear()


def _ticks() -> int:
    return time.monotonic_ns() // 1000
