"""Finds the master that holds each shard."""

import asyncio
from typing import Any

from redis import exceptions

from scurry_service.store.redis.link import FAILURES, UnsuitableRedis
from scurry_service.store.redis.scripts import SHARDS, TAGS, slot_of
from scurry_service.store.redis.url import Address, RedisUrl

_TIMEOUT = 0.5  # For each node asked, so that a dead one does not hide the next for long.


class Topology:
    def __init__(self, url: RedisUrl) -> None:
        self._url = url
        self._informants = list(url.addresses)

    async def masters(self) -> list[Address]:
        """By shard. A node that fails to answer goes to the back of the queue."""
        if not self._url.mode:
            return [self._url.addresses[0]] * SHARDS
        locate = self._ask_sentinel if self._url.mode == "sentinel" else self._ask_cluster
        for _ in self._informants[1:]:
            try:
                return await locate(self._informants[0])
            except FAILURES:
                self._informants.append(self._informants.pop(0))
        return await locate(self._informants[0])

    async def _ask_sentinel(self, sentinel: Address) -> list[Address]:
        name = self._url.master_name
        master = await self._ask(sentinel, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", name)
        if master is None:
            raise UnsuitableRedis(f'Sentinel knows no master named "{name}"')
        return [(master[0].decode(), int(master[1]))] * SHARDS

    async def _ask_cluster(self, node: Address) -> list[Address]:
        ranges = [
            (first, last, ((host or b"").decode() or node[0], port))
            for first, last, (host, port, *_), *_ in await self._ask(node, "CLUSTER", "SLOTS")
        ]
        masters = [
            master
            for tag in TAGS
            for first, last, master in ranges
            if first <= slot_of(tag) <= last
        ]
        if len(masters) != SHARDS:
            raise exceptions.RedisError("some of the cluster's slots have no master")
        self._informants = list(dict.fromkeys([node, *masters, *self._url.addresses]))
        return masters

    async def _ask(self, address: Address, *command: str) -> Any:
        connection = self._url.connection(address, to_sentinel=self._url.mode == "sentinel")
        try:
            async with asyncio.timeout(_TIMEOUT):
                await connection.send_command(*command)
                return await connection.read_response()
        finally:
            await connection.disconnect(nowait=True)
