"""Reads a game's past from its log."""

import asyncio
from typing import NamedTuple

from scurry import v1
from scurry_service.games import storage
from scurry_service.games.commands import check_reached
from scurry_service.games.replay import Replay, Unplayable
from scurry_service.games.table import MAX_VERSIONS
from scurry_service.games.telling import news_of, tell, timestamp
from scurry_service.refusal import game_not_found, game_unreadable
from scurry_service.store.base import GameKey, Store
from scurry_service.stored.v1 import LogEntry, StoredGame

PAGE_BYTES = 1 << 20  # Well under the 4 MiB that a client accepts by default.
_PAGE_VERSIONS = 1000
_VERSIONS_PER_BREATH = 50  # A long game must not hold up the event loop.


class Log(NamedTuple):
    """A game, and a run of its log entries that starts at version `first`."""

    key: GameKey
    stored: StoredGame
    first: int
    entries: list[LogEntry]


class Update(NamedTuple):
    """What a watcher needs to go from one state to a later one, as the owner sees it."""

    stored: StoredGame  # The game now, which `game` is behind only if the events did not fit.
    game: v1.Game
    news: bytes  # `game` and the events up to it; see `news_of`.
    restarted: bool = False


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def read(self, key: GameKey, first: int = 1, last: int = MAX_VERSIONS) -> Log:
        found = await self._store.read(key, first, last)
        if found is None:
            raise game_not_found(key.game_id)
        stored = storage.decode_game(found[0])
        if len(found[1]) != max(min(last, stored.game.version) - first + 1, 0):
            raise game_unreadable()
        return Log(key, stored, first, [storage.decode_entry(entry) for entry in found[1]])

    async def read_more(self, key: GameKey, stored: StoredGame, first: int, last: int) -> Log:
        """More of a game that is already in hand, and not of another made since under its id."""
        log = await self.read(key, first, last)
        if log.stored.host_secret != stored.host_secret:
            raise game_not_found(key.game_id)
        return log

    async def page(self, log: Log) -> tuple[list[bytes], int]:
        """The events of as many whole versions as fit in a page, and the last such version."""
        events: list[bytes] = []
        names = await self._names_at_start(log) if log.entries else []
        size, version = 0, log.first - 1
        for version, entry in enumerate(log.entries, log.first):
            names = list(entry.names) or names
            told = tell(entry.events, version, timestamp(entry.time), names)
            events += told
            size += sum(map(len, told))
            if size >= PAGE_BYTES:
                break
        return events, version

    async def since(self, key: GameKey, version: int | None, etag: str) -> Update:
        """What has happened since a version, or just the game as it is."""
        if version is None:
            stored = (await self.read(key, MAX_VERSIONS + 1, MAX_VERSIONS + 1)).stored
            return Update(stored, stored.game, news_of(stored.game, []))
        log = await self.read(key, max(version, 1), version + _PAGE_VERSIONS)
        restarted = bool(version and etag) and [e.etag for e in log.entries[:1]] != [etag]
        if restarted:
            log = await self.read(key, 1, _PAGE_VERSIONS)
        elif version:
            check_reached(log.stored.game, version)
            log = log._replace(first=version + 1, entries=log.entries[1:])
        game = log.stored.game
        events, reached = await self.page(log)
        if reached < game.version:
            game = await game_at(await self.read(key, 1, reached))
        return Update(log.stored, game, news_of(game, events), restarted)

    async def _names_at_start(self, log: Log) -> list[str]:
        seated_at = log.entries[0].seated_at
        if seated_at == log.stored.seated_at:
            return [player.name for player in log.stored.game.players]
        seating = await self.read_more(log.key, log.stored, seated_at, seated_at)
        return list(seating.entries[0].names)


async def game_at(log: Log) -> v1.Game:
    """The game as it was after the last entry of a log that starts at the beginning."""
    stored = log.stored
    if len(log.entries) == stored.game.version:
        return stored.game
    try:
        created = v1.Event.FromString(log.entries[0].events[0])
        replay = Replay(stored.board, stored.game, stored.dice_secret, created)
        for version, entry in enumerate(log.entries, 1):
            replay.play([v1.Event.FromString(e) for e in entry.events], entry.etag, entry.time)
            if version % _VERSIONS_PER_BREATH == 0:
                await asyncio.sleep(0)
    except Unplayable:
        raise game_unreadable() from None
    replay.game.labels.update(stored.game.labels)
    return replay.game


async def record_of(log: Log) -> v1.GameRecord:
    record = v1.GameRecord(
        format_version=storage.FORMAT_VERSION,
        rules_version=log.stored.rules_version,
        board=v1.Board.FromString(log.stored.board),
        game=log.stored.game,
    )
    for version, entry in enumerate(log.entries, 1):
        told = tell(entry.events, version, timestamp(entry.time), names=None)
        record.events.extend(map(v1.Event.FromString, told))
        if version % _VERSIONS_PER_BREATH == 0:
            await asyncio.sleep(0)
    return record
