"""The watches of one stream. It reads at its own pace, so a slow one holds nobody up."""

import asyncio
import time
from itertools import islice
from typing import NamedTuple

from scurry import v1
from scurry_service.games.access import Caller, admit, hide_user_ids
from scurry_service.games.history import Update
from scurry_service.games.telling import set_time
from scurry_service.live.hub import Hub, Watch
from scurry_service.refusal import Refusal
from scurry_service.store.base import GameKey

HEARTBEAT_SECONDS = 15.0
_BEAT_GRID = 0.25  # Heartbeats go up to this much early, to share wake-ups and socket writes.
_RETRY_SECONDS = 0.5
_MAX_AT_ONCE = 128
_MAX_UPDATES_HELD = 4


class Ended(NamedTuple):
    game_id: str
    refusal: Refusal | None = None  # None if the game is over.


class Watcher:
    def __init__(self, hub: Hub, caller: Caller) -> None:
        self._hub = hub
        self._caller = caller
        self.watches: dict[str, Watch] = {}
        # The watches with news: this process's own commits, each with the etag that it follows,
        # until one with no update says that the rest must be read from the store.
        self._behind: dict[Watch, list[tuple[str, Update | None]]] = {}
        self._to_read: list[Watch] = []
        self._news = asyncio.Event()
        self.stopped: Refusal | None = None
        self._loop = asyncio.get_running_loop()
        self._last_sent = time.monotonic()
        self._heartbeat_due = False
        self._beat()

    def add(self, request: v1.WatchGameRequest) -> None:
        self.remove(request.game_id)
        version = request.after_version if request.HasField("after_version") else None
        key = GameKey(self._caller.owner, request.game_id)
        watch = self.watches[key.game_id] = Watch(key, version, request.etag, self._wake)
        self._hub.add(watch)
        self._wake(watch)

    def remove(self, game_id: str) -> None:
        if watch := self.watches.pop(game_id, None):
            self._behind.pop(watch, None)
            self._hub.remove(watch)

    def stop(self, refusal: Refusal) -> None:
        """Make `next` raise."""
        self.stopped = refusal
        self._news.set()

    def close(self) -> None:
        self._pulse.cancel()
        for game_id in list(self.watches):
            self.remove(game_id)

    async def next(self) -> list[v1.WatchGameResponse | Ended]:
        """Wait for something to send. A watch that ends is removed."""
        while True:
            if self.stopped:
                raise self.stopped
            messages = (
                await self._collect_from_store() if self._to_read else self._collect_at_hand()
            )
            if not messages and self._heartbeat_due:
                messages = [self._message(GameKey(self._caller.owner, ""))]
            if messages:
                self._last_sent, self._heartbeat_due = time.monotonic(), False
                return messages
            if not (self._behind or self._to_read or self.stopped):
                self._news.clear()
                await self._news.wait()

    def _wake(self, watch: Watch, previous_etag: str = "", update: Update | None = None) -> None:
        if self._is_open(watch):
            news = self._behind.setdefault(watch, [])
            if not news or news[-1][1]:
                news.append((previous_etag, update if len(news) < _MAX_UPDATES_HELD else None))
            self._news.set()

    def _beat(self) -> None:
        now = time.monotonic()
        due = self._last_sent + HEARTBEAT_SECONDS
        if due - now < 1.5 * _BEAT_GRID:
            due, self._heartbeat_due = now + HEARTBEAT_SECONDS, True
            self._news.set()
        self._pulse = self._loop.call_later(due - due % _BEAT_GRID - now, self._beat)

    def _collect_at_hand(self) -> list[v1.WatchGameResponse | Ended]:
        messages: list[v1.WatchGameResponse | Ended] = []
        for watch in list(islice(self._behind, _MAX_AT_ONCE)):
            for previous_etag, update in self._behind.pop(watch):
                if not self._is_open(watch):
                    break
                if not (update and watch.begun and previous_etag == watch.etag):
                    self._to_read.append(watch)
                    break
                messages += self._advance(watch, update)
        return messages

    async def _collect_from_store(self) -> list[v1.WatchGameResponse | Ended]:
        reads = {watch: self._hub.read(watch) for watch in self._to_read if self._is_open(watch)}
        self._to_read.clear()
        if reads:
            await asyncio.wait(reads.values())
        return [
            message
            for watch, read in reads.items()
            if self._is_open(watch)
            for message in self._advance(watch, read.result())
        ]

    def _advance(
        self, watch: Watch, update: Update | Refusal
    ) -> list[v1.WatchGameResponse | Ended]:
        if isinstance(update, Refusal):
            if update.reason == "STORE_UNAVAILABLE" and watch.begun:
                self._loop.call_later(_RETRY_SECONDS, self._wake, watch)
                return []
            return [self._end(watch, update)]
        try:
            admit(self._caller, update.stored, "WatchGame")
        except Refusal as refusal:
            return [self._end(watch, refusal)]
        game = update.game
        if watch.begun and game.etag == watch.etag:
            return []
        watch.version, watch.etag, watch.begun = game.version, game.etag, True
        message = self._message(watch.key, update.news)
        message.restarted = update.restarted
        if game.version < update.stored.game.version:
            self._wake(watch)
        elif game.phase == v1.PHASE_FINISHED:
            return [message, self._end(watch)]
        return [message]

    def _message(self, key: GameKey, news: bytes = b"") -> v1.WatchGameResponse:
        message = v1.WatchGameResponse.FromString(news)
        set_time(message.server_time, self._hub.store.now(key))
        if self._caller.secret and news:
            hide_user_ids(message.game, message.events)
        return message

    def _end(self, watch: Watch, refusal: Refusal | None = None) -> Ended:
        self.remove(watch.key.game_id)
        return Ended(watch.key.game_id, refusal)

    def _is_open(self, watch: Watch) -> bool:
        return self.watches.get(watch.key.game_id) is watch
