"""The store for one process. No method awaits while it works, so each is atomic."""

import asyncio
import time
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush

from scurry_service.refusal import Refusal
from scurry_service.store import base
from scurry_service.store.alarm import Alarm
from scurry_service.store.base import SECOND, Commit, DueGame, GameKey, Loaded, Store


@dataclass(slots=True)
class _Game:
    listing: str
    latest: Commit
    log: list[bytes] = field(default_factory=list)
    requests: dict[bytes, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Owner:
    listings: list[str] = field(default_factory=list)
    bots_only: set[str] = field(default_factory=set)
    results: list[tuple[int, bytes]] = field(default_factory=list)
    results_dropped_to: int = 0


class _Timetable:
    """At most one time for each game, earliest first."""

    def __init__(self) -> None:
        self._times: dict[GameKey, int] = {}
        self._heap: list[tuple[int, GameKey]] = []

    def set(self, key: GameKey, when: int) -> None:
        if not when:
            self._times.pop(key, None)
            return
        self._times[key] = when
        heappush(self._heap, (when, key))
        if len(self._heap) > 2 * len(self._times) + 100:  # Mostly times since replaced.
            self._heap = [(when, key) for key, when in self._times.items()]
            heapify(self._heap)

    def earliest(self) -> int | None:
        while self._heap and self._times.get(self._heap[0][1]) != self._heap[0][0]:
            heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def take(self, now: int, limit: int) -> list[GameKey]:
        keys: list[GameKey] = []
        while len(keys) < limit and (when := self.earliest()) and when <= now:
            keys.append(heappop(self._heap)[1])
            del self._times[keys[-1]]
        return keys


class MemoryStore(Store):
    cursor_length = 1

    def __init__(self, max_games: int) -> None:
        super().__init__()
        self._max_games = max_games  # For each owner, and as many results again.
        self._games: dict[GameKey, _Game] = {}
        self._owners: defaultdict[str, _Owner] = defaultdict(_Owner)
        self._due = _Timetable()
        self._expiry = _Timetable()
        self._alarm = Alarm()

    async def open(self) -> None:
        pass

    async def close(self) -> None:
        pass

    async def maintain(self) -> bool:
        now = _now()
        for key in self._expiry.take(now, limit=10_000):
            self._remove(key)
        for owner in self._owners.values():
            _drop_results(owner, _count_until(owner, now - base.RESULTS_KEPT))
        return True

    def now(self, key: GameKey) -> int:
        return _now()

    async def load(self, key: GameKey, request_key: bytes = b"") -> Loaded | None:
        game = self._find(key)
        return Loaded(game.latest.state, game.requests.get(request_key, 0)) if game else None

    async def read(self, key: GameKey, first: int, last: int) -> tuple[bytes, list[bytes]] | None:
        game = self._find(key)
        return (game.latest.state, game.log[first - 1 : last]) if game else None

    async def states(self, keys: Sequence[GameKey]) -> list[bytes | None]:
        return [game.latest.state if game else None for game in map(self._find, keys)]

    async def etags(self, keys: Sequence[GameKey]) -> list[str]:
        return [game.latest.etag if game else "" for game in map(self._find, keys)]

    async def commit(self, commit: Commit) -> bool:
        key = commit.key
        game, owner = self._find(key), self._owners[key.owner]
        if commit.previous_etag != (game.latest.etag if game else ""):
            return False
        if game is None:
            game = self._add(commit, owner)
        elif commit.request_key in game.requests:
            return False
        game.latest = commit
        game.log.append(commit.entry)
        if commit.request_key:
            game.requests[commit.request_key] = commit.version
        self._expiry.set(key, commit.expire_time)
        self._due.set(key, commit.due_time)
        if commit.due_time:
            self._alarm.set((commit.due_time - _now()) / SECOND)
        if commit.bots_only:
            owner.bots_only.add(key.game_id)
        else:
            owner.bots_only.discard(key.game_id)
        if commit.result:
            last = owner.results[-1][0] if owner.results else owner.results_dropped_to
            owner.results.append((max(commit.time, last + 1), commit.result))
            _drop_results(owner, len(owner.results) - self._max_games)
        return True

    async def confirm(self, key: GameKey) -> None:
        pass

    async def delete(self, key: GameKey, etag: str) -> bool:
        if game := self._find(key):
            if etag and etag != game.latest.etag:
                return False
            self._remove(key)
        return True

    async def listings(self, owner: str, before: str, limit: int) -> tuple[list[str], bool]:
        listings = self._owners[owner].listings
        end = bisect_left(listings, before) if before else len(listings)
        return listings[max(end - limit, 0) : end][::-1], end > limit

    async def results(
        self, owner: str, cursor: Sequence[int], limit: int
    ) -> tuple[list[bytes], list[int]]:
        kept = self._owners[owner]
        after = cursor[0] if cursor else kept.results_dropped_to
        if after < kept.results_dropped_to:
            raise base.cursor_expired()
        start = _count_until(kept, after)
        page = kept.results[start : start + limit]
        return [game for _, game in page], [page[-1][0] if page else after]

    async def count_bots_only(self, owner: str) -> int:
        return len(self._owners[owner].bots_only)

    async def claim_due(self, limit: int) -> list[DueGame]:
        await asyncio.sleep(0)  # Bots with no delay would otherwise never let a call in.
        while not (keys := self._due.take(_now(), limit)):
            if when := self._due.earliest():
                self._alarm.set((when - _now()) / SECOND)
            await self._alarm.wait()
        for key in keys:
            self._due.set(key, _now() + base.LEASE)
        return [DueGame(key, self._games[key].latest.etag) for key in keys]

    def subscribe(self, key: GameKey) -> None:
        pass

    def unsubscribe(self, key: GameKey) -> None:
        pass

    def _find(self, key: GameKey) -> _Game | None:
        game = self._games.get(key)
        if game and 0 < game.latest.expire_time <= _now():
            self._remove(key)
            return None
        return game

    def _add(self, commit: Commit, owner: _Owner) -> _Game:
        if len(owner.listings) >= self._max_games:
            raise Refusal(
                "STORE_FULL",
                f"this server keeps {self._max_games} games in memory for each owner; "
                "delete some, raise SCURRY_MAX_MEMORY_GAMES or use Redis",
            )
        game = self._games[commit.key] = _Game(base.listing_of(commit), commit)
        insort(owner.listings, game.listing)
        return game

    def _remove(self, key: GameKey) -> None:
        game, owner = self._games.pop(key), self._owners[key.owner]
        del owner.listings[bisect_left(owner.listings, game.listing)]
        owner.bots_only.discard(key.game_id)
        self._due.set(key, 0)
        self._expiry.set(key, 0)
        self.on_change(key)


def _now() -> int:
    return time.time_ns() // 1000


def _count_until(owner: _Owner, when: int) -> int:
    return bisect_right(owner.results, when, key=lambda result: result[0])


def _drop_results(owner: _Owner, count: int) -> None:
    if count > 0:
        owner.results_dropped_to = owner.results[count - 1][0]
        del owner.results[:count]
